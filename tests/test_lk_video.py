"""cv-lk over whole videos: its own points, why tracks end, scene cuts, drift and --motion."""

import itertools
import re
import subprocess
from pathlib import Path

import cv2
import numpy as np
import pytest

from support.builds import DATA, ENVIRONMENT
from support.files import read_table, save, y4m_bytes
from support.scenes import texture

WIDTH, HEIGHT = 320, 240
CENTRE = np.array(((WIDTH - 1) / 2, (HEIGHT - 1) / 2))
PHOTOS = ["photos/camera.png", "photos/cat.png", "photos/coffee.png", "motorcycle/left.png"]
MATRIX = [f"m{row}{column}" for row in "123" for column in "123"]
LIVE = ("new", "ok")


def photo(name):
    return cv2.imread(str(DATA / name), cv2.IMREAD_GRAYSCALE)


def similarity(shift=(0, 0), degrees=0, zoom=1):
    """Turns clockwise on the screen and zooms about the frame's centre, and then shifts."""
    matrix = np.vstack([cv2.getRotationMatrix2D(tuple(CENTRE), -degrees, zoom), (0, 0, 1)])
    matrix[:2, 2] += shift
    return matrix


def moved(points, matrix):
    return cv2.perspectiveTransform(np.array(points, float)[None], matrix)[0]


def film(name, poses):
    """The middle of a photograph under each transform, with noise of one grey level."""
    picture, random = photo(name).astype("f4"), np.random.default_rng(0)
    crop = similarity(CENTRE - (np.array(picture.shape[::-1]) - 1) / 2)
    options = {"flags": cv2.INTER_LANCZOS4, "borderMode": cv2.BORDER_REFLECT}
    frames = [cv2.warpPerspective(picture, pose @ crop, (WIDTH, HEIGHT), **options) for pose in poses]
    return [np.rint(frame + random.normal(size=frame.shape)).clip(0, 255).astype(np.uint8) for frame in frames]


def run(tools, frames, *arguments):
    return read_table(tools.run("cv-lk", *arguments, "-", stdin=y4m_bytes(frames)))


def select(rows, frame, *statuses):
    return [row for row in rows if row["frame"] == str(frame) and row["status"] in statuses]


def places(rows):
    return np.array([(row["x"], row["y"]) for row in rows], float).reshape(-1, 2)


def gaps(a, b):
    return np.linalg.norm(a[:, None] - b, axis=2)


def errors(rows, poses, frame):
    """Of the tracks that have lasted from frame 0."""
    start = {row["id"]: row for row in select(rows, 0, "new")}
    lasting = [row for row in select(rows, frame, "ok") if row["id"] in start]
    truth = moved(places(start[row["id"]] for row in lasting), poses[frame] @ np.linalg.inv(poses[0]))
    return np.linalg.norm(places(lasting) - truth, axis=1)


def panning(count, step=(9.3, -4.1), size=(WIDTH, HEIGHT)):
    return [texture(*size, k * np.array(step)) for k in range(count)]


def check_lifetimes(rows):
    """Rows are in order, and each id is new once, then ok in every frame, and ends at most once."""
    keys = [(int(row["frame"]), int(row["id"])) for row in rows]
    assert keys == sorted(set(keys))
    births = [int(row["id"]) for row in rows if row["status"] == "new"]
    assert births == list(range(len(births)))
    for _, group in itertools.groupby(sorted(rows, key=lambda row: int(row["id"])), lambda row: row["id"]):
        own = list(group)
        first = int(own[0]["frame"])
        assert [int(row["frame"]) for row in own] == list(range(first, first + len(own)))
        assert [row["status"] for row in own[:-1]] == (["new"] + ["ok"] * len(own))[: len(own) - 1]
        assert (own[-1]["status"] not in LIVE) or int(own[-1]["frame"]) == keys[-1][0]


def test_ended_tracks_are_replaced_away_from_the_live_ones(device):
    rows = run(device, panning(12), "-n", 150, "--radius", 12)
    check_lifetimes(rows)
    assert sum(row["status"] == "outside" for row in rows) > 50
    for frame in range(12):
        live, new = places(select(rows, frame, *LIVE)), places(select(rows, frame, "new"))
        assert len(live) == 150
        assert ((live >= 0) & (live <= (WIDTH - 1, HEIGHT - 1))).all()
        assert (np.sort(gaps(new, live))[:, 1] > 11.999).all()


@pytest.mark.parametrize("seeds", [(), ("--grid", 20)])
def test_no_replenish_starts_tracks_in_the_first_frame_alone(cpu, seeds):
    rows = run(cpu, panning(4), "--no-replenish", *seeds)
    assert {row["frame"] for row in rows if row["status"] == "new"} == {"0"}


def test_a_chessboard_gives_its_crossings(device):
    x, y = np.arange(WIDTH) // 20, np.arange(HEIGHT)[:, None] // 20
    board = cv2.GaussianBlur(((x + y) % 2 * 200 + 20).astype(np.uint8), (0, 0), 1)
    found = places(select(run(device, [board, board]), 1, "ok"))
    crossings = np.array(list(itertools.product(range(20, WIDTH, 20), range(20, HEIGHT, 20)))) - 0.5
    assert len(found) == len(crossings)
    assert gaps(crossings, found).min(axis=1).max() < 2.5


@pytest.mark.parametrize(("square", "radius"), [(8, 10), (20, 25), (6, 40)])
def test_a_pattern_finer_than_the_radius_is_covered_with_tracks(device, square, radius):
    x, y = np.arange(WIDTH) // square, np.arange(HEIGHT)[:, None] // square
    board = cv2.GaussianBlur(((x + y) % 2 * 200 + 20).astype(np.uint8), (0, 0), 1)
    found = places(select(run(device, [board, board], "--radius", radius), 0, "new"))
    crossings = np.array(list(itertools.product(range(square, WIDTH - 8, square), range(square, HEIGHT - 8, square))))
    assert gaps(crossings - 0.5, found).min(axis=1).max() < radius + 2.5
    assert np.sort(gaps(found, found))[:, 1].min() > radius - 0.001


def test_templates_name_the_frames_of_each_step(checked, tmp_path):
    paths = [save(tmp_path / f"{k}.pgm", frame) for k, frame in enumerate(panning(3, (1, 0), (50, 40)))]
    for field, names in (("s", "01"), ("S", "12")):
        checked.run("cv-lk", *paths, "-o", tmp_path / field / f"%{field}.tsv")
        tables = {path.stem: read_table(path.read_bytes()) for path in (tmp_path / field).iterdir()}
        frames = {name: {row["frame"] for row in rows} for name, rows in tables.items()}
        assert frames == {names[0]: {"0", "1"}, names[1]: {"2"}}


def test_a_grid_is_regular_and_fills_the_gaps_that_open(device):
    rows = run(device, panning(8), "--grid", 16)
    check_lifetimes(rows)
    nodes = np.array([(x, y) for y in range(8, HEIGHT, 16) for x in range(8, WIDTH, 16)])
    assert np.array_equal(places(select(rows, 0, "new")), nodes)
    for frame in range(1, 8):
        assert (places(select(rows, frame, "new")) % 16 == 8).all()
        assert gaps(nodes, places(select(rows, frame, *LIVE))).min(axis=1).max() < 12
        assert len(select(rows, frame, *LIVE)) < 1.15 * len(nodes)


@pytest.mark.parametrize("seeds", [(), ("--grid", 12)])
def test_no_track_starts_or_goes_on_under_the_mask(device, tmp_path, seeds):
    mask = np.full((HEIGHT, WIDTH), 255, np.uint8)
    mask[:, 200:] = 0
    rows = run(device, panning(4), "-m", save(tmp_path / "mask.pgm", mask), *seeds)
    assert 190 < places(row for row in rows if row["status"] in LIVE)[:, 0].max() < 199.5
    masked = places(row for row in rows if row["status"] == "masked")
    assert len(masked) > 10
    assert (masked[:, 0] + 9.3 > 199.4).all()


def test_a_given_point_under_the_mask_ends_at_once(checked_or_gpu, tmp_path):
    mask = np.full((40, 50), 255, np.uint8)
    mask[20, 20] = 0
    (tmp_path / "points.txt").write_text("20.4 19.6\n20.6 19.6\n")
    options = ["-P", tmp_path / "points.txt", "-m", save(tmp_path / "mask.pgm", mask)]
    rows = run(checked_or_gpu, panning(2, (2, 1), (50, 40)), *options)
    assert [row["status"] for row in rows] == ["new", "new", "masked", "ok"]


def test_a_mask_of_another_size_is_named(checked, tmp_path):
    mask, clip = save(tmp_path / "mask.pgm", texture(30, 20)), y4m_bytes(panning(3, size=(40, 20)))
    assert "mask.pgm is 30x20" in checked.refuse(1, "cv-lk", "-m", mask, "-", stdin=clip)


def test_each_check_names_itself_where_an_object_covers_the_scene(device):
    frames = panning(2, (2, 1))
    frames[1][60:180, 100:220] = texture(120, 120, seed=1)

    def covered(*options):
        rows = select(run(device, frames, "--grid", 8, *options), 1, "ok", "residual", "backward")
        hidden = [row for row in rows if (abs(places([row]) - CENTRE) < 45).all()]
        assert all(float(row["residual"]) > 3 for row in hidden)
        return [row["status"] for row in hidden]

    assert covered().count("ok") < 0.02 * len(covered())
    assert set(covered("--backward-tolerance", "none")) - {"ok"} == {"residual"}
    assert set(covered("--min-correlation", "none")) - {"ok"} == {"backward"}
    assert set(covered("-p", "classic")) == {"ok"}


@pytest.mark.parametrize(("before", "after"), list(itertools.combinations(PHOTOS, 2)))
def test_a_scene_cut_ends_the_tracks(device, before, after):
    frames = [photo(name)[:300, :450] for name in (before, after, after)]
    rows = run(device, frames)
    assert len(select(rows, 1, "ok")) < 0.01 * len(select(rows, 0, "new"))
    assert len(select(rows, 2, "ok")) > 150
    assert [row["status"] == "ok" for row in run(device, frames, "--motion", "affine")] == [False, True]


@pytest.mark.parametrize(("gain", "offset"), [(0.5, 10), (1.7, -60), (1, 40)])
def test_a_change_of_exposure_does_not_move_the_tracks(device, gain, offset):
    poses = [similarity(), similarity((6.3, -3.8))]
    frames = [frame // 2 + 40 for frame in film("photos/coffee.png", poses)]
    frames[1] = np.rint(frames[1] * float(gain) + offset).astype(np.uint8)
    rows = run(device, frames, "-n", 100)
    assert (errors(rows, poses, 1) < 0.2).sum() > 0.9 * len(select(rows, 0, "new")) > 50
    assert (errors(run(device, frames, "-n", 100, "-p", "classic"), poses, 1) < 0.2).sum() < 30


def test_the_pyramid_deepens_with_the_frame(device):
    picture = cv2.resize(photo("photos/coffee.png"), (1500, 1000), interpolation=cv2.INTER_CUBIC)
    rows = run(device, [picture[:, 150:], picture[:, :-150]], "-n", 100)
    assert (errors(rows, [similarity(), similarity((150, 0))], 1) < 0.05).sum() > 85


def test_retries_recover_tracks_from_their_neighbours(device):
    poses = [similarity(), similarity((4.2, 2.5))]
    frames = film("motorcycle/left.png", poses)
    once, retried = (errors(run(device, frames, "--levels", 1, o), poses, 1) for o in ("--no-retry", "--retry"))
    assert (retried < 0.3).sum() > 1.3 * (once < 0.3).sum()


def hand_held(k):
    """Sways by up to 25 pixels and 4 degrees, while it zooms in by a tenth over 100 frames."""
    return similarity((25 * np.sin(k / 9), 15 * np.sin(k / 6)), 4 * np.sin(k / 20), 1 + k / 1000)


@pytest.mark.parametrize("name", ["photos/coffee.png", "motorcycle/left.png"])
def test_drift_over_100_frames(device, name):
    poses = [hand_held(k) for k in range(100)]
    rows = run(device, film(name, poses), "-n", 200, "--no-replenish")
    drift = errors(rows, poses, 99)
    assert len(drift) > 50
    assert np.median(drift) < 0.25
    assert np.percentile(drift, 90) < 0.7


@pytest.mark.parametrize(
    ("model", "truth"),
    [
        ("similarity", similarity((5.5, -3.25), 1.5, 1.02)),
        ("affine", np.array([[1.02, 0.015, -3], [0.005, 0.985, 4], [0, 0, 1]])),
        ("homography", np.array([[1.01, 0.01, -3], [0, 1.02, 1], [6e-5, 8e-5, 1]])),
    ],
)
def test_motion_ignores_a_moving_object(device, model, truth):
    frames = film("motorcycle/left.png", [similarity(), truth])
    frames[0][40:140, 60:180] = frames[1][50:150, 50:170] = texture(120, 100)
    (row,) = run(device, frames, "--motion", model)
    assert (row["frame"], row["status"]) == ("1", "ok")
    assert 100 < int(row["inliers"]) < int(row["tracks"]) - 30
    assert float(row["rms"]) < 0.25
    corners = list(itertools.product((0, WIDTH), (0, HEIGHT)))
    matrix = np.array([row[name] for name in MATRIX], float).reshape(3, 3)
    assert abs(moved(corners, matrix) - moved(corners, truth)).max() < 0.15
    assert [float(row["dx"]), float(row["dy"])] == pytest.approx(moved([CENTRE], truth)[0] - CENTRE, abs=0.03)
    if model == "similarity":
        assert float(row["angle"]) == pytest.approx(1.5, abs=0.02)
        assert float(row["scale"]) == pytest.approx(1.02, abs=3e-4)


def test_motion_marks_blank_frames_and_can_keep_the_tracks(checked, tmp_path):
    frames = [np.zeros((60, 80), np.uint8), *panning(2, (2, 1), (80, 60))]
    blank, moving = run(checked, frames, "--motion", "similarity", "--tracks", tmp_path / "tracks.tsv")
    assert list(blank.values()) == ["1", "few", "0", "0"] + ["nan"] * 14
    assert (moving["status"], float(moving["dx"])) == ("ok", pytest.approx(2, abs=0.02))
    assert read_table((tmp_path / "tracks.tsv").read_bytes()) == run(checked, frames)


def test_every_sequence_counts_its_own_ids(checked, tmp_path):
    for name, size in (("a", (70, 50)), ("b", (70, 50)), ("c", (40, 60))):
        (tmp_path / name).write_bytes(y4m_bytes(panning(3, (4, ord(name) - 97), size)))
    clips = sorted(tmp_path.iterdir())
    alone = [row for clip in clips for row in read_table(checked.run("cv-lk", clip))]
    assert read_table(checked.run("cv-lk", *clips)) == alone


def test_gpu_starts_and_ends_the_same_tracks(cpu, gpu):
    ours, theirs = (run(tools, panning(3, (5.3, 2.1), (70, 60)), "-n", 12) for tools in (cpu, gpu))
    assert [(row["id"], row["status"]) for row in ours] == [(row["id"], row["status"]) for row in theirs]
    assert np.median(np.linalg.norm(places(ours) - places(theirs), axis=1)) <= 0.001


@pytest.mark.parametrize("seeds", [(), ("--grid", 1), ("--grid", 65535), ("-n", 1 << 30, "--radius", 1)])
@pytest.mark.parametrize("size", [(1, 1), (17, 13), (3, 500)])
def test_any_size_can_be_seeded(checked, seeds, size):
    rows = [row for row in run(checked, panning(3, (0.3, 0.2), size), *seeds) if row["id"] != "nan"]
    check_lifetimes(rows)
    assert ((places(rows) >= 0) & (places(rows) <= np.array(size) - 1)).all()
    assert rows or "--grid" not in seeds


def test_memory_does_not_grow_with_the_video(cpu, tmp_path):
    # Every frame is a cut, so all tracks are replaced.
    header, _, cuts = y4m_bytes([texture(64, 48, seed=k) for k in range(4)]).partition(b"\n")
    argv = [cpu.folder / "cv-lk", "-d", "cpu", "-j1", "--grid=5", "--levels=1", "-o", tmp_path / "tracks.tsv", "-"]
    peaks = []
    with subprocess.Popen(argv, stdin=subprocess.PIPE, env=ENVIRONMENT) as process:
        for data in (header + b"\n" + cuts * 150, cuts * 350):
            process.stdin.write(data)
            process.stdin.flush()
            peaks.append(int(re.search(r"VmHWM:\s*(\d+) kB", Path(f"/proc/{process.pid}/status").read_text())[1]))
    assert process.returncode == 0
    assert peaks[1] < peaks[0] + 1024
