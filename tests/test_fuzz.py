"""The fuzz targets, replayed on their seeds and on seeded mutations. scripts/fuzz runs them at length."""

import numpy as np
import pytest

from fuzz import seeds
from fuzz.findings import FINDINGS
from support import convert, files
from support.builds import SANITIZED, execute

MUTATIONS = 600  # for each target


def skip_without_library(target):
    if target == "tiff" and not convert.reads_tiff():
        pytest.skip("this build has no libtiff")


@pytest.mark.parametrize("target", seeds.TARGETS)
def test_target(target, tmp_path):
    paths = seeds.write(target, tmp_path)
    done = execute([SANITIZED / "tests" / "fuzz" / "replay", f"--target={target}", MUTATIONS // len(paths), *paths])
    assert done.returncode == 0, done.stderr.decode(errors="replace")


@pytest.mark.parametrize(("target", "data", "cause"), FINDINGS, ids=[finding.cause for finding in FINDINGS])
def test_past_findings_are_refused(checked, tmp_path, target, data, cause):
    skip_without_library(target)
    if target == "geometry":
        disparity = files.save(tmp_path / "d.pfm", np.ones((1, 1), "f4"))
        assert cause in checked.refuse(1, "cv-depth", "-c", "-", disparity, stdin=data)
    else:
        assert cause in convert.refusal(data, "points" if target == "points" else "image")


@pytest.mark.parametrize("generator", seeds.FRAME_GENERATORS)
def test_a_cut_file_never_gives_other_pixels(generator, tmp_path):
    skip_without_library(generator.__name__)
    for number, data in enumerate(generator()):
        (tmp_path / str(number)).write_bytes(data)
    convert.PROBE.run("cuts_probe", *sorted(tmp_path.iterdir()))


@pytest.mark.parametrize(
    ("data", "samples"),
    [
        (b"P5\r\n2 1\r\n255\r\n\7\0", b"\7\0"),
        (b"P5\r\n2 1\r\n255\n\n\7", b"\n\7"),
        (b"P5\n2 1\n255\r\n\7", b"\n\7"),
        (b"P4\r\n2 1# a remark\r\n\x80", b"\0\xff"),
        (b"Pf\r\n1 1\r\n-1\n\n\0\0\0", b"\n\0\0\0"),
        (b"P2 2 1 255 7 26", b"\7\x1a"),
        (b"P2 2 1 255 7 25\n", b"\7\x19"),
    ],
)
def test_where_a_pnm_header_and_its_samples_end(data, samples):
    assert convert.read(data).tobytes() == samples
