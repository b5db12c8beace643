"""Runs the examples of README.md and docs/recipes.md as a reader would paste them, and looks at what they make."""

import re
import shutil
import sqlite3
from contextlib import closing

import cv2
import numpy as np
import pytest

from support.builds import CPU, DATA, ENVIRONMENT, RELEASE, ROOT, execute
from support.cluster import running_cluster, why_no_cluster
from support.files import read_flo, read_pfm, read_table
from support.markdown import blocks, command_lines
from support.videos import ffmpeg

RECIPES = list(blocks(ROOT / "docs/recipes.md"))
PREAMBLE = "Recipes"
SHELL = ["bash", "-euo", "pipefail", "-c"]
FRAMES = 8
# The README's commands that build, test or install the project. Running them from a test would start it all again.
SET_UP = ("scripts/demo", "scripts/test", "scripts/package", "meson ")


def need(*programs):
    if absent := [name for name in programs if not shutil.which(name)]:
        pytest.skip(f"{', '.join(absent)} is not installed")


@pytest.fixture
def checkout(tmp_path):
    """What the examples see of a built checkout. The space finds paths that lack their quotes."""
    folder = tmp_path / "cv tools"
    folder.mkdir()
    for name, target in {"data": DATA, "scripts": ROOT / "scripts", "build": RELEASE}.items():
        (folder / name).symlink_to(target)
    return folder


def settings(folder):
    return {"CV_DEVICE": "cpu", "HOME": str(folder.parent), "PARALLEL": "", "QT_QPA_PLATFORM": "offscreen"}


def paste(script, folder, **env):
    done = execute([*SHELL, script], cwd=folder, env={**settings(folder), **env})
    assert done.returncode == 0, f"{script}\n{done.stderr.decode(errors='replace')}"
    assert not re.search(rb"^(cv-\w+|extract-flow): warning", done.stderr, re.MULTILINE), done.stderr.decode()
    return done.stdout


def recipe(heading):
    return "".join(block.text for block in RECIPES if block.heading in (PREAMBLE, heading))


def table(path):
    return read_table(path.read_bytes())


def column(rows, name):
    return np.array([float(row[name]) for row in rows])


def picture(path):
    image = cv2.imread(str(path), cv2.IMREAD_UNCHANGED)
    assert image is not None, path
    assert image.min() < image.max(), path
    return image


def coloured_share(path):
    """A plot's axes are grey, so only its data has colour."""
    return (np.ptp(picture(path)[..., :3], axis=2) > 60).mean()


def frame_count(video):
    count = ["-count_frames", "-show_entries", "stream=nb_read_frames", "-of", "csv=p=0"]
    return int(execute(["ffprobe", "-v", "error", *count, video]).stdout)


def cloud_depths(path):
    header, body = path.read_bytes().split(b"end_header\n", 1)
    vertex = [("xyz", "<f4", 3)] + [("rgb", "u1", 3)] * (b"red" in header)
    return np.frombuffer(body, vertex)["xyz"][:, 2]


def true_flow(k):
    return (picture(DATA / f"sequence/flow/{k:03}.png")[..., :0:-1] - 32768.0) / 64


def assert_flow_of_the_sequence(folder):
    fields = [read_flo(path.read_bytes())[0] for path in sorted(folder.glob("[!.]*"))]
    assert len(fields) == FRAMES - 1
    assert max(np.linalg.norm(field - true_flow(k), axis=2).mean() for k, field in enumerate(fields)) < 0.3


def check_video(out):
    assert_flow_of_the_sequence(out / "clip-flow")
    assert frame_count(out / "clip-flow.mp4") == FRAMES - 1


def check_videos(out):
    expected = np.median(true_flow(3)[..., 0]) * 256 / 288
    for direction, sign in (("forward", 1), ("backward", -1)):
        folder = out / "video-flow" / direction / "cat"
        names = [f"flow_{axis}_{k:05}.jpg" for axis in "xy" for k in range(FRAMES - 1)]
        assert sorted(path.name for path in folder.iterdir()) == names
        u = picture(folder / "flow_x_00003.jpg") / 255 * 40 - 20
        assert u.shape == (256, 384)
        assert np.median(u) == pytest.approx(sign * expected, abs=0.3)


def check_tracks(out):
    assert [picture(path).shape for path in (out / "tracks").iterdir()] == [(288, 432, 3)] * FRAMES
    groups = (out / "paths.txt").read_text().strip().split("\n\n")
    paths = [np.loadtxt(group.splitlines(), usecols=(0, 1), ndmin=2) for group in groups]
    assert len(paths) == sum(row["status"] == "new" for row in table(out / "tracks.tsv")) > 300
    assert all((np.diff(path, axis=0) == (1, 0)).all() for path in paths)
    assert coloured_share(out / "paths.png") > 0.03
    assert [row["status"] for row in table(out / "two-points.tsv")] == ["new"] * 2 + ["ok"] * 2 * (FRAMES - 1)


def check_shake(out):
    rows, n = table(out / "shake.tsv"), np.arange(40)
    # ffmpeg moves its window by whole pixels.
    assert column(rows, "dx") == pytest.approx(-np.diff(2 * n + 4 * np.sin(n)), abs=1.1)
    assert column(rows, "dy") == pytest.approx(-np.diff(3 * np.sin(1.7 * n)), abs=1.1)
    assert coloured_share(out / "shake.png") > 0.005


def check_stereo(out):
    (disparity,) = read_pfm((out / "disparity.pfm").read_bytes())
    truth, known = picture(DATA / "motorcycle/truth.png") / 256, np.isfinite(disparity)
    assert known.mean() > 0.85
    assert np.median(np.abs(disparity - truth)[known & (truth > 0)]) < 0.5
    assert picture(out / "disparity.png").shape == (500, 741, 3)
    depths = cloud_depths(out / "cloud.ply")
    assert 2 < np.median(depths) < 4
    assert np.allclose(np.load(out / "depth.npy")[known], depths, rtol=1e-5)
    assert np.allclose(picture(out / "depth-mm.png")[known], 1000 * depths, atol=0.51)


def check_colmap(out):
    with closing(sqlite3.connect(out / "colmap.db")) as database:
        ((imported,),) = database.execute("SELECT rows FROM matches")
        ((verified,),) = database.execute("SELECT rows FROM two_view_geometries")
    assert verified > max(1000, 0.9 * imported)


def check_scores(out):
    overall = table(out / "flow-scores.tsv")[-1]
    assert overall["item"] == "overall"
    assert 0 < float(overall["epe"]) < 0.2
    assert [picture(path).shape for path in (out / "errors").iterdir()] == [(288, 432, 3)] * (FRAMES - 1)
    windows, errors = np.loadtxt(out / "windows.txt").T
    assert len(set(errors)) == len(windows) > 1
    assert errors.max() < 0.3
    assert 0 < float(table(out / "stereo-scores.tsv")[-1]["d1_all"]) < 8


def check_benchmark(out):
    (default,), (classic,) = (table(out / name / "scores.tsv") for name in ("default", "classic"))
    assert 0 < float(default["d1_all"]) < float(classic["d1_all"]) < 12


# By heading: what to look at, and the programs that the recipe needs.
CHECKS = {
    "A video to flow": (check_video, ["ffmpeg"]),
    "Many videos to flow": (check_videos, ["ffmpeg", "parallel"]),
    "Tracking and plotting": (check_tracks, ["gnuplot"]),
    "Camera shake": (check_shake, ["ffmpeg", "gnuplot"]),
    "Stereo to a point cloud": (check_stereo, []),
    "Features and matches into COLMAP": (check_colmap, ["colmap"]),
    "Scoring against truth": (check_scores, []),
    "A whole benchmark": (check_benchmark, ["make"]),
}
SLURM = "A Slurm job array"


def test_no_block_of_the_recipes_is_left_out():
    assert {block.heading for block in RECIPES} == {PREAMBLE, *CHECKS, SLURM}
    assert {block.language for block in RECIPES} == {"sh"}


@pytest.mark.parametrize("heading", CHECKS)
def test_recipe(checkout, heading):
    check, programs = CHECKS[heading]
    need(*programs)
    paste(recipe(heading), checkout)
    check(checkout / "out")


def test_the_slurm_recipe(checkout, tmp_path_factory):
    if reason := why_no_cluster():
        pytest.skip(reason)
    with running_cluster(tmp_path_factory.mktemp("slurm"), settings(checkout)) as cluster:
        said = cluster.run(*SHELL, recipe(SLURM), cwd=checkout)
        job = re.search(r"Submitted batch job (\d+)", said)[1]
        assert cluster.statuses(job) == dict.fromkeys(range(4), 0)
    assert_flow_of_the_sequence(checkout / "out/cluster")


def has_rows(path):
    rows = table(path)
    return rows and all(None not in row and None not in row.values() for row in rows)


# By extension: whether a file of the README holds a result.
HOLDS_A_RESULT = {
    ".png": lambda path: picture(path).size,
    ".jpg": lambda path: picture(path).size,
    ".tsv": has_rows,
    ".flo": lambda path: 0.5 < np.abs(read_flo(path.read_bytes())[0]).mean() < 100,
    ".pfm": lambda path: np.isfinite(read_pfm(path.read_bytes())[0]).mean() > 0.8,
    ".ply": lambda path: 2 < np.median(cloud_depths(path)) < 4,
    ".mp4": lambda path: frame_count(path) in (FRAMES - 1, FRAMES),
}


def files(folder):
    """Less hidden ones, and what lies behind the checkout's links."""
    return {path for path in folder.rglob("*") if path.is_file() and "/." not in f"/{path.relative_to(folder)}"}


def test_the_readme(checkout):
    need("ffmpeg")
    found = list(blocks(ROOT / "README.md"))
    assert {block.language for block in found} == {"sh"}
    pipelines = [line for block in found for line in command_lines(block.text) if not line.startswith(SET_UP)]
    assert len(pipelines) >= 5

    ffmpeg("-i", DATA / "sequence/frames/%03d.png", "-pix_fmt", "yuv420p", checkout / "clip.mp4")
    for line in pipelines:
        before = files(checkout)
        printed = paste(line, checkout, PATH=f"{CPU.folder}:{ENVIRONMENT['PATH']}")
        made = files(checkout) - before
        assert made or read_table(printed), line
        assert [file for file in made if not HOLDS_A_RESULT[file.suffix](file)] == [], line
