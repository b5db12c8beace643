"""What the dense flow tools write: fields, x and y pictures, and statistics."""

import cv2
import numpy as np
import pytest

from support.files import read_flo, read_table, y4m_bytes
from support.scenes import texture

FLOW = "cv-farneback"
CLIP = y4m_bytes([texture(64, 48, shift) for shift in [(0, 0), (1.5, -0.5), (1.5, 3)]])


def axis_picture(component, bound):
    codes = np.rint(255 * (component.astype(float) + bound) / (2 * bound)).clip(0, 255).astype(np.uint8)
    return cv2.imencode(".jpg", codes, [cv2.IMWRITE_JPEG_QUALITY, 95])[1]


def pixels(jpeg):
    return cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_UNCHANGED)


@pytest.mark.parametrize("tool", ["cv-farneback", "cv-hsflow"])
def test_the_field_formats_agree(cpu, tmp_path, tool):
    flow = read_flo(cpu.run(tool, "-", stdin=CLIP))[1]
    for extension in ("npy", "png"):
        cpu.run(tool, "-", "-o", tmp_path / f"%d.{extension}", stdin=CLIP)
    np.testing.assert_array_equal(np.load(tmp_path / "1.npy"), flow)
    stored = cv2.imread(str(tmp_path / "1.png"), cv2.IMREAD_UNCHANGED)
    assert np.abs((stored[..., [2, 1]] - 32768.0) / 64 - flow).max() <= 1 / 128
    assert stored[..., 0].all()


@pytest.mark.parametrize(("options", "bound", "first"), [([], 32, 0), (["--bound", 2, "--start-number", 1], 2, 1)])
def test_x_and_y_pictures(checked, tmp_path, options, bound, first):
    checked.run(FLOW, "-", *options, "-o", tmp_path / "flow_%a_%05d.jpg", stdin=CLIP)
    assert len(list(tmp_path.iterdir())) == 4
    for number, flow in enumerate(read_flo(checked.run(FLOW, "-", stdin=CLIP)), first):
        for axis, name in enumerate("xy"):
            got = pixels((tmp_path / f"flow_{name}_{number:05}.jpg").read_bytes())
            np.testing.assert_array_equal(got, pixels(axis_picture(flow[..., axis], bound)))


@pytest.mark.parametrize("bound", [32, 20, 0.7, 49])
def test_no_motion_is_128(cpu, tmp_path, bound):
    cpu.run(FLOW, "-", "--bound", bound, "-o", tmp_path / "%a.jpg", stdin=y4m_bytes([np.zeros((9, 19), np.uint8)] * 2))
    assert all((pixels((tmp_path / name).read_bytes()) == 128).all() for name in ("x.jpg", "y.jpg"))


def test_a_stream_gets_x_and_then_y(checked, tmp_path):
    checked.run(FLOW, "-", "-o", tmp_path / "%d%a.jpg", stdin=CLIP)
    files = b"".join(path.read_bytes() for path in sorted(tmp_path.iterdir()))
    assert checked.run(FLOW, "-", "-f", "jpg", stdin=CLIP) == files


def test_clipping_is_reported_once(checked):
    def warnings(*options):
        done = checked.attempt(FLOW, "-", "-f", "jpg", *options, stdin=CLIP)
        assert done.returncode == 0
        return done.stderr.decode().splitlines()

    (line,) = warnings("--bound", 0.01)
    assert "clipped to 0.01 px in " in line
    assert " of 4 pictures" in line
    assert warnings() == warnings("--bound", 0.01, "-q") == []


def test_statistics(checked, tmp_path):
    checked.run(FLOW, "-", "--start-number", 7, "-o", tmp_path / "motion.tsv", stdin=CLIP)
    rows = read_table((tmp_path / "motion.tsv").read_bytes())
    assert list(rows[0]) == ["pair", "from", "to", "mean_u", "mean_v", "mean_magnitude", "max_magnitude"]
    for k, (row, flow) in enumerate(zip(rows, read_flo(checked.run(FLOW, "-", stdin=CLIP)), strict=True)):
        lengths = np.linalg.norm(flow, axis=2)
        expected = [7 + k, k, k + 1, *flow.mean((0, 1), float), lengths.mean(), lengths.max()]
        np.testing.assert_allclose([float(cell) for cell in row.values()], expected, atol=1e-4)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["-o", "%d.jpg"], "put %a in the name"),
        (["-o", "%%a.jpg"], "put %a in the name"),
        (["-o", "%a%d.flo"], "%a is only for"),
        (["-o", "%2a.jpg"], "a template knows"),
        (["--bound", 0], "--bound"),
        (["--start-number", -1], "--start-number"),
    ],
)
def test_usage_errors(checked, tmp_path, options, words):
    assert words in checked.refuse(2, FLOW, "-", *options, stdin=CLIP, cwd=tmp_path)
    assert not list(tmp_path.iterdir())
