"""The five tools on the samples in data/, against their truth, alone and in pipelines."""

import os
import shutil

import cv2
import numpy as np
import pytest

from support.builds import DATA, execute
from support.files import read_flo, read_pfm, read_table

MOTORCYCLE = DATA / "motorcycle"
FRAMES = sorted((DATA / "sequence" / "frames").glob("*.png"))
PRESETS = ["default", "classic"]


def read_image(path):
    return cv2.imread(str(path), cv2.IMREAD_UNCHANGED)


def true_flow(frame):
    blue_green_red = read_image(DATA / "sequence" / "flow" / FRAMES[frame].name)
    return (blue_green_red[..., [2, 1]] - 32768.0) / 64


def carry(points, frames):
    """Where the true flow takes points of the first frame after that many frames."""
    for frame in range(frames):
        flow = true_flow(frame)
        x, y = np.rint(points).clip(0, np.array(flow.shape[1::-1]) - 1).astype(int).T
        points = points + flow[y, x]
    return points


def positions(rows):
    return np.array([(float(row["x"]), float(row["y"])) for row in rows])


def shell(tools, pipeline, folder):
    path = f"{tools.folder}{os.pathsep}{os.environ['PATH']}"
    done = execute(
        ["bash", "-o", "pipefail", "-c", pipeline], env={"PATH": path, "CV_DEVICE": tools.device}, cwd=folder
    )
    assert done.returncode == 0, done.stderr.decode(errors="replace")
    return done.stdout


@pytest.mark.parametrize("preset", PRESETS)
def test_sgm_finds_the_motorcycle(device, preset):
    (got,) = read_pfm(device.run("cv-sgm", "-p", preset, "-D", 64, MOTORCYCLE / "left.png", MOTORCYCLE / "right.png"))
    truth = read_image(MOTORCYCLE / "truth.png") / 256
    error = np.abs(got - truth)[truth > 0]
    answered = error[np.isfinite(error)]
    assert len(answered) / len(error) > 0.88
    assert (answered > 2).mean() < {"default": 0.04, "classic": 0.085}[preset]
    assert np.median(answered) < 0.25


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize(
    ("tool", "mean_bound", "median_bound"), [("cv-farneback", 0.24, 0.04), ("cv-hsflow", 0.28, 0.14)]
)
def test_flow_follows_the_sequence(device, preset, tool, mean_bound, median_bound):
    fields = read_flo(device.run(tool, "-p", preset, *FRAMES[:3]))
    assert len(fields) == 2
    for frame, field in enumerate(fields):
        error = np.linalg.norm(field - true_flow(frame), axis=2)
        assert error.mean() < mean_bound
        assert np.median(error) < median_bound


@pytest.mark.parametrize("preset", PRESETS)
def test_lk_tracks_through_the_sequence(device, preset, tmp_path):
    start = cv2.goodFeaturesToTrack(read_image(FRAMES[0]), 400, 0.01, 10)[:, 0]
    np.savetxt(tmp_path / "points.txt", start, "%g")
    rows = read_table(device.run("cv-lk", "-p", preset, "-P", tmp_path / "points.txt", FRAMES[0].parent))
    last = len(FRAMES) - 1
    tracked = [row for row in rows if (row["frame"], row["status"]) == (str(last), "ok")]
    error = np.linalg.norm(positions(tracked) - carry(start, last)[[int(row["id"]) for row in tracked]], axis=1)
    assert (error < 1).sum() / len(start) > 0.8
    assert np.median(error) < 0.15


@pytest.mark.parametrize("preset", PRESETS)
def test_features_recur_where_the_flow_leads(device, preset):
    rows = read_table(device.run("cv-features", "-p", preset, "-n", 200, *FRAMES[:2]))
    first, second = (positions(row for row in rows if row["frame"] == frame) for frame in "01")
    assert len(first) == len(second) == 200
    nearest = np.linalg.norm(carry(first, 1)[:, None] - second, axis=2).min(axis=1)
    # Points placed at random would score 0.02.
    assert (nearest < 2).mean() > 0.7


def test_features_pipe_into_lk(device, tmp_path):
    shutil.copy(FRAMES[0], tmp_path / "a.png")
    shutil.copy(FRAMES[1], tmp_path / "b.png")
    rows = read_table(shell(device, "cv-features a.png | cv-lk -P - a.png b.png", tmp_path))
    start = positions(row for row in rows if row["frame"] == "0")
    np.testing.assert_allclose(start, positions(read_table(device.run("cv-features", FRAMES[0]))), atol=0.01)
    tracked = [row for row in rows if (row["frame"], row["status"]) == ("1", "ok")]
    error = np.linalg.norm(positions(tracked) - carry(start, 1)[[int(row["id"]) for row in tracked]], axis=1)
    assert (error < 0.5).sum() / len(start) > 0.92


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="ffmpeg is not installed")
def test_video_pipes_through_flow_and_viz(device, tmp_path):
    shutil.copytree(FRAMES[0].parent, tmp_path / "frames")
    shell(device, "ffmpeg -i frames/%03d.png -c:v ffv1 -f matroska clip", tmp_path)
    pipeline = "ffmpeg -i clip -pix_fmt gray -f yuv4mpegpipe - | cv-farneback - | cv-viz -f y4m - | ffmpeg -i - out.mp4"
    shell(device, pipeline, tmp_path)

    video = np.frombuffer(shell(device, "ffmpeg -i out.mp4 -f rawvideo -pix_fmt rgb24 -", tmp_path), np.uint8)
    pictures = video.reshape(len(FRAMES) - 1, *read_image(FRAMES[0]).shape, 3)
    for frame, picture in enumerate(pictures):
        # On the Middlebury wheel, rightward motion is red and leftward is cyan.
        u = true_flow(frame)[..., 0]
        redder = picture[..., 0] > picture[..., 1]
        assert redder[u > 1].mean() > 0.8
        assert redder[u < -1].mean() < 0.05
