"""What a header claims costs no memory until the data is there."""

import pytest

from fuzz import headers
from support import convert
from support.builds import execute

MEMORY_CAP = 256_000_000
LONGEST_LINE = 16 << 20


def refusal_under_cap(cpu, data, tool, *arguments):
    """The sanitizers cannot start under the cap. A shell sets it, as forking Python to do so is slow."""
    capped = ["sh", "-c", f'ulimit -v {MEMORY_CAP // 1024} && exec "$@"', "sh"]
    done = execute([*capped, cpu.folder / tool, "-dcpu", "-j2", *arguments], stdin=data)
    assert (done.returncode, done.stderr.count(b"\n")) == (1, 1), done.stderr
    return done.stderr.decode()


def refusals(cpu, folder, data):
    """From a file and from a pipe."""
    (folder / "claim").write_bytes(data)
    return [refusal_under_cap(cpu, data, "cv-features", operand) for operand in (folder / "claim", "-")]


@pytest.mark.parametrize("size", [(100000, 100000), (65536, 8), (8, 65536), (32769, 32768)], ids=str)
def test_a_size_beyond_the_limits_is_refused_by_name(cpu, tmp_path, size):
    for kind, data in headers.claims(*size).items():
        for line in refusals(cpu, tmp_path, data):
            assert "{}x{} is too large".format(*size) in line or "build reads no TIFF" in line, kind


@pytest.mark.parametrize("size", [(32768, 32768), (65500, 16384)], ids=str)
def test_a_size_within_the_limits_is_refused_for_its_missing_data(cpu, tmp_path, size):
    for kind, data in headers.claims(*size).items():
        for line in refusals(cpu, tmp_path, data):
            assert any(cause in line for cause in ("truncated", "too little data", "build reads no TIFF")), kind


def test_a_point_array_is_refused_for_its_missing_data(cpu):
    line = refusal_under_cap(cpu, headers.npy(10**10, 2), "cv-lk", "-P", "-", "/dev/null")
    assert "truncated .npy" in line


def test_the_longest_line():
    comment = b"#" * LONGEST_LINE
    assert "line 2: longer than the limit of 16 MiB" in convert.refusal(b"%b\n#%b\n" % (comment, comment), "points")


def test_a_repeated_header_does_not_search_the_file_again():
    """As where the tables of many blank frames are joined. A search for each would take hours."""
    assert convert.read(b"x,y\n" * 200000 + b"1,2\n", "points").tolist() == [[1, 2]]
