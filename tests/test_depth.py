"""cv-depth: calibrations, units and point clouds."""

import io

import cv2
import numpy as np
import pytest

from support.builds import DATA
from support.files import pfm_bytes, read_pfm, save

DISPARITY = np.float32([[10, 20, np.inf], [0, -30, 2.5]])
MIDDLEBURY = "cam0=[200 0 1.5; 0 250 0.25; 0 0 1]\ncam1=[200 0 6.5; 0 250 0.25; 0 0 1]\ndoffs=5\nbaseline=300\n"
KITTI_SHIFTS = [0, -100, 12, -48]


def kitti(key="P{}", cameras=range(4)):
    return "".join(f"{key.format(i)}: 2e+02 0 1.5 {KITTI_SHIFTS[i]} 0 250 0.25 0 0 0 1 0\n" for i in cameras)


def expected_depth(baseline, doffs, focal=200):
    parallax = DISPARITY + doffs
    known = np.isfinite(parallax) & (parallax > 0)
    return np.where(known, baseline * focal / np.where(known, parallax, 1), np.inf)


def read_ply(data):
    header, body = data.split(b"end_header\n", 1)
    lines = [line.split() for line in header.decode().splitlines()]
    assert lines[:2] == [["ply"], ["format", "binary_little_endian", "1.0"]]
    fields = [(line[2], {"float": "<f4", "uchar": "u1"}[line[1]]) for line in lines if line[0] == "property"]
    vertices = np.frombuffer(body, fields)
    assert ["element", "vertex", str(len(vertices))] in lines
    return vertices


@pytest.fixture
def depth(checked, tmp_path):
    def run(calibration, *options, status=0):
        path = tmp_path / "calib.txt"
        path.write_bytes(calibration if isinstance(calibration, bytes) else calibration.encode())
        if status:
            return checked.refuse(status, "cv-depth", "-c", path, *options, stdin=pfm_bytes(DISPARITY))
        return checked.run("cv-depth", "-c", path, *options, stdin=pfm_bytes(DISPARITY))

    return run


@pytest.mark.parametrize(
    ("calibration", "options", "baseline", "doffs"),
    [
        (MIDDLEBURY + "width=3\nheight=2\nndisp=70\n", [], 0.3, 5),
        (MIDDLEBURY.replace("doffs=5\n", ""), [], 0.3, 5),
        (("# rig 2\n\n" + MIDDLEBURY.replace("=", " = ")).replace("\n", "\r\n").encode("utf-16"), [], 0.3, 5),
        (MIDDLEBURY.replace("=", '="').replace("\n", '"\n'), [], 0.3, 5),
        (MIDDLEBURY, ["--baseline", 2, "--doffs", 0], 2, 0),
        (MIDDLEBURY, ["--unit", "mm"], 300, 5),
        (kitti() + "Tr: 1 2 3\n", [], 0.3, 0),
        (kitti(), ["--cameras", "grey"], 0.5, 0),
        (kitti(cameras=[0, 1]), [], 0.5, 0),
        ("calib_time: 01-Feb-2020 10:20:30\nS_02: 9 9\nS_rect_02: 3e0 2e0\n" + kitti("P_rect_0{}"), [], 0.3, 0),
    ],
)
def test_calibrations(depth, calibration, options, baseline, doffs):
    np.testing.assert_allclose(read_pfm(depth(calibration, *options))[0], expected_depth(baseline, doffs), rtol=1e-6)


@pytest.mark.parametrize(
    ("calibration", "words"),
    [
        ("", "not a calibration"),
        (MIDDLEBURY.replace("baseline=300\n", ""), "no baseline"),
        (MIDDLEBURY.replace("300", "300,5"), "line 4: '300,5' in baseline is not a number"),
        (MIDDLEBURY.replace("; 0 0 1]", "]", 1), "line 1: cam0 has 6 numbers instead of 9"),
        (MIDDLEBURY + "doffs=6\n", "line 5: doffs is given twice"),
        (MIDDLEBURY.replace("300", "-300"), "baseline of -0.3 m"),
        (MIDDLEBURY.replace("200", "0"), "focal length"),
        (MIDDLEBURY + "width=6\nheight=4\n", "is for 6x4"),
        (MIDDLEBURY + "width=1e30\nheight=4\n", "not an image size"),
        (kitti(cameras=[0, 1, 2]), "camera 3"),
    ],
)
def test_bad_calibrations(depth, calibration, words):
    line = depth(calibration, status=1)
    assert words in line
    assert "calib.txt" in line


def test_png_holds_millimetres(depth):
    picture = cv2.imdecode(np.frombuffer(depth(MIDDLEBURY, "-f", "png"), np.uint8), cv2.IMREAD_UNCHANGED)
    assert picture.tolist() == [[4000, 2400, 0], [12000, 0, 8000]]
    assert "pfm" in depth(MIDDLEBURY, "-f", "png", "--baseline", 2, status=1)


def test_max_depth(depth):
    got = np.load(io.BytesIO(depth(MIDDLEBURY, "-f", "npy", "--max-depth", 5)))
    np.testing.assert_allclose(got, [[4, 2.4, np.inf], [np.inf] * 3], rtol=1e-6)


def test_cloud_has_the_known_pixels_in_colour(depth, tmp_path):
    rgb = np.arange(18, dtype=np.uint8).reshape(2, 3, 3) * 10
    cv2.imwrite(str(tmp_path / "left.png"), rgb[..., ::-1])
    data = depth(MIDDLEBURY, "-f", "ply", "--colour", tmp_path / "left.png")
    assert b"\ncomment metres" in data
    z = expected_depth(0.3, 5)
    y, x = np.nonzero(np.isfinite(z))
    expected = np.column_stack([(x - 1.5) * z[y, x] / 200, (y - 0.25) * z[y, x] / 250, z[y, x], rgb[y, x]])
    np.testing.assert_allclose(read_ply(data).tolist(), expected, rtol=1e-6)


def test_options_alone_centre_the_cloud(checked):
    data = checked.run("cv-depth", "--focal", 4, "--baseline", 1, "-f", "ply", stdin=pfm_bytes(np.full((2, 3), 2.0)))
    assert read_ply(data).tolist() == [(x, y, 2) for y in (-0.25, 0.25) for x in (-0.5, 0, 0.5)]


def test_folders_go_in_step(checked, tmp_path):
    for name, grey in (("a", 10), ("b", 200)):
        save(tmp_path / "disparity" / f"{name}.pfm", DISPARITY)
        save(tmp_path / "left" / f"{name}.pgm", np.full((2, 3), grey, np.uint8))
    checked.run(
        "cv-depth", "--focal", 4, "--baseline", 1, "--colour", "left", "disparity", "-o", "%s.ply", cwd=tmp_path
    )
    assert [set(read_ply((tmp_path / f"{name}.ply").read_bytes())["blue"]) for name in "ab"] == [{10}, {200}]


@pytest.mark.parametrize(
    ("options", "words"),
    [([], "--focal"), (["--focal", 5], "--baseline"), (["-c", "-"], "stdin"), (["-c", "c", "--colour", "l"], "ply")],
)
def test_usage(checked, options, words):
    assert words in checked.refuse(2, "cv-depth", *options)


def test_motorcycle_lies_at_its_true_depth(device):
    folder = DATA / "motorcycle"
    disparity = device.run("cv-sgm", folder / "left.png", folder / "right.png")
    cloud = read_ply(device.run("cv-depth", "-c", folder / "calib.txt", "-f", "ply", "-", stdin=disparity))
    truth = (cv2.imread(str(folder / "truth.png"), cv2.IMREAD_UNCHANGED) / 256)[np.isfinite(read_pfm(disparity)[0])]
    error = np.abs(cloud["z"] / (0.193001 * 994.978 / (truth + 31.086)) - 1)[truth > 0]
    assert np.median(error) < 0.005
    assert (error < 0.03).mean() > 0.92


def test_another_size_needs_every_pixel_value_replaced(depth):
    larger = MIDDLEBURY + "width=6\nheight=4\n"
    assert "is for 6x4" in depth(larger, "--focal", 100, status=1)
    assert "is for 6x4" in depth(larger, "--focal", 100, "--doffs", 2.5, "-f", "ply", status=1)
    got = read_pfm(depth(larger, "--focal", 100, "--doffs", 2.5))[0]
    np.testing.assert_allclose(got, expected_depth(0.3, 2.5, 100), rtol=1e-6)
