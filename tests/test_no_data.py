"""NaN and a TIFF's no-data value act as a mask for their frame."""

import numpy as np
import pytest

from support import tiff
from support.files import read_table, save
from support.results import FLOW_TOOLS, field, keypoints, length, positions, share_found, tracks
from support.scenes import texture

WIDTH, HEIGHT = 200, 144
PAN = (-4, 0)  # also a disparity of 4
Y, X = np.mgrid[:HEIGHT, :WIDTH]
DISC, NONE = np.hypot(X - 110, Y - 70) < 30, X < 0
NEAR_DISC = np.hypot(X - 110, Y - 70) < 50

# The type of the samples, and the value that stands for no data.
MARKS = {"nan": ("f4", np.nan), "-inf": ("f4", -np.inf), "float": ("f4", -9999), "u1": ("u1", 0), "u2": ("u2", 65535)}
MARKS["i2"] = ("i2", -32768)


def holed(path, shift, hole, mark="nan"):
    kind, value = MARKS[mark]
    picture = np.where(hole, value, texture(WIDTH, HEIGHT, shift).clip(1).astype(float)).astype(kind)
    if not np.isfinite(value):
        return save(path, picture)
    path.write_bytes(tiff.file(tiff.page(picture, {tiff.NO_DATA: str(value)})))
    return path


def pair(folder, first, second, mark="nan"):
    return holed(folder / "a", (0, 0), first, mark), holed(folder / "b", PAN, second, mark)


def at(mask, points):
    return mask[np.rint(points[:, 1]).astype(int), np.rint(points[:, 0]).astype(int)]


@pytest.fixture(params=MARKS)
def mark(request, cpu, tmp_path):
    if b"libtiff" in cpu.attempt("cv-features", holed(tmp_path / "probe", (0, 0), NONE, request.param)).stderr:
        pytest.skip("this build reads no TIFF")
    return request.param


@pytest.mark.parametrize("tool", FLOW_TOOLS)
@pytest.mark.parametrize("holes", [(DISC, NONE), (NONE, DISC), (DISC, DISC)], ids=["first", "second", "both"])
def test_flow(device, tmp_path, tool, holes, mark):
    flow = field(device, tool, *pair(tmp_path, *holes, mark))
    assert np.array_equal(np.isnan(flow[..., 0]), DISC)
    assert np.percentile(length(flow - PAN)[~NEAR_DISC & (X > 8)], 99) < 0.2


@pytest.mark.parametrize("options", [[], ["--short-side", 72], ["--step", 3], ["--step", -1]])
def test_a_hole_masks_its_own_pairs_alone(device, tmp_path, options):
    holes = [NONE] * 4 + [DISC, X < 20] + [NONE] * 6
    frames = [holed(tmp_path / "in" / f"{index:02}.pfm", (index, 0), hole) for index, hole in enumerate(holes)]
    options = [*options, "-m", save(tmp_path / "mask.pgm", (Y > 9).astype(np.uint8))]
    step = options[1] if options[0] == "--step" else 1
    device.run("cv-farneback", *options, "-j", 1, tmp_path / "in", "-o", tmp_path / "%s.npy")
    alone = options[2:] if options[0] == "--step" else options
    for index in range(max(0, -step), len(frames) - max(0, step)):
        expected = field(device, "cv-farneback", *alone, frames[index], frames[index + step])
        assert np.array_equal(np.load(tmp_path / f"{index:02}.npy"), expected, equal_nan=True)
        unknown = holes[index] | holes[index + step] | (Y <= 9)
        assert np.isnan(expected[..., 0]).mean() == pytest.approx(unknown.mean(), abs=0.01)


def test_a_hole_is_occluded(device, tmp_path):
    device.run("cv-farneback", *pair(tmp_path, NONE, DISC), "--occlusion", tmp_path / "o.pgm")
    occluded = np.frombuffer((tmp_path / "o.pgm").read_bytes()[-DISC.size :], np.uint8).reshape(DISC.shape) > 0
    assert occluded[DISC | np.roll(DISC, -PAN[0], 1)].mean() > 0.99
    assert occluded[~NEAR_DISC & (X > 8)].mean() < 0.01


@pytest.mark.parametrize("options", [[], ["--fill"], ["-D", "auto"]])
def test_disparity_in_the_left_view(device, tmp_path, mark, options):
    disparity = field(device, "cv-sgm", "-D", 16, *options, *pair(tmp_path, DISC, NONE, mark))
    assert np.isinf(disparity[DISC]).all()
    assert np.mean(abs(disparity - 4)[~DISC & (X > 8)] < 0.5) > 0.98


def test_disparity_in_the_right_view(device, tmp_path):
    disparity = field(device, "cv-sgm", "-D", 16, *pair(tmp_path, NONE, DISC))
    unseen = np.roll(DISC, 4, 1)
    assert np.isinf(disparity[unseen]).mean() > 0.95
    assert np.mean(abs(disparity - 4)[~unseen & (X > 8)] < 0.5) > 0.98


def test_disparity_side_by_side(checked_or_gpu, tmp_path):
    views = [np.where(hole, np.nan, texture(WIDTH, HEIGHT, shift)) for hole, shift in [(Y < 55, (0, 0)), (X > 60, PAN)]]
    joined = save(tmp_path / "joined", np.hstack([view[50:70, :80] for view in views]).astype("f4"))
    disparity = field(checked_or_gpu, "cv-sgm", "-D", 16, "--side-by-side", joined)
    assert np.isinf(disparity[:5]).all()
    assert np.isinf(disparity[:, 68:]).mean() > 0.95
    assert np.mean(abs(disparity[6:, 8:60] - 4) < 0.5) > 0.95


def test_keypoints(device, tmp_path, mark):
    whole = keypoints(device, "-n", "all", holed(tmp_path / "a", (0, 0), NONE, mark))
    points = keypoints(device, "-n", "all", holed(tmp_path / "a", (0, 0), DISC, mark))
    assert not at(DISC, points).any()
    assert share_found(whole[~at(NEAR_DISC, whole)], points, 0.1) > 0.98
    assert share_found(points, whole, 2) > 0.95, "the outline is no source of corners"


@pytest.mark.parametrize("options", [[], ["--grid", 8]])
def test_tracks(device, tmp_path, mark, options):
    starts, motions = tracks(device, *options, *pair(tmp_path, DISC, DISC, mark))
    followed = np.isfinite(motions[:, 0])
    assert not at(DISC, starts).any()
    assert not at(DISC, (starts + motions)[followed]).any()
    assert followed[~at(NEAR_DISC, starts) & (starts[:, 0] > 8)].mean() > 0.98
    assert np.mean(length(motions - PAN)[followed] < 0.3) > 0.97


def test_a_hole_ends_the_tracks_under_it_and_new_ones_follow(device, tmp_path):
    frames = [holed(tmp_path / f"{index}", (0, 0), DISC if index == 3 else NONE) for index in range(7)]
    rows = read_table(device.run("cv-lk", "--grid", 8, *frames))

    def inside(frame):
        here = [row for row in rows if row["frame"] == str(frame)]
        return {row["status"] for row, hidden in zip(here, at(DISC, positions(here)), strict=True) if hidden}

    assert [inside(frame) for frame in range(1, 7)] == [{"ok"}, {"ok"}, {"masked"}, set(), {"new"}, {"ok"}]


def test_scattered_holes_cost_little(device, tmp_path):
    holes = np.random.default_rng(0).random((2, HEIGHT, WIDTH)) < 0.01
    paths = pair(tmp_path, *holes)
    assert np.nanpercentile(length(field(device, "cv-hsflow", *paths) - PAN)[:, 8:], 99) < 0.3
    assert np.mean(length(tracks(device, *paths)[1] - PAN) < 0.2) > 0.9


def test_a_frame_without_any_data(checked, tmp_path):
    paths = pair(tmp_path, ~NONE, NONE)
    assert np.isnan(field(checked, "cv-farneback", *paths)).all()
    assert np.isinf(field(checked, "cv-sgm", "-D", 16, *paths)).all()
    assert len(keypoints(checked, paths[0])) == 0
