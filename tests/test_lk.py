"""cv-lk as a whole: against exact truth and OpenCV, over sequences, and its command line."""

import cv2
import numpy as np
import pytest

from support.builds import DATA
from support.files import read_table, save, y4m_bytes
from support.scenes import texture

HEADER = b"frame\tid\tx\ty\tstatus\tresidual\n"
WIDTH, HEIGHT = 240, 200
PRESETS = ["default", "classic"]


def listing(points):
    return "".join(f"{x} {y}\n" for x, y in points).encode()


def scatter(count, margin, width=WIDTH, height=HEIGHT):
    random = np.random.default_rng(1)
    return random.uniform(margin, (width - 1 - margin, height - 1 - margin), (count, 2)).round(2)


def save_all(folder, frames):
    return [save(folder / f"{index}.pnm", frame) for index, frame in enumerate(frames)]


def shifted_pair(folder, shift, width=WIDTH, height=HEIGHT):
    return save_all(folder, [texture(width, height), texture(width, height, shift)])


def track(tools, points, *arguments):
    return tools.run("cv-lk", "-P", "-", *arguments, stdin=listing(points))


def rows_of(output, frame=1):
    return [row for row in read_table(output) if row["frame"] == str(frame)]


def positions(output, frame=1):
    """NaN where a track is not ok."""
    rows = rows_of(output, frame)
    return np.array([(row["x"], row["y"]) if row["status"] == "ok" else ("nan", "nan") for row in rows], float)


def statuses(output, frame=1):
    return [row["status"] for row in rows_of(output, frame)]


def distances(a, b):
    return np.nan_to_num(np.linalg.norm(a - b, axis=1), nan=1e9)


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("shift", [(0.3, -0.45), (-3.5, 2.25), (14.6, -11.2)])
def test_finds_a_known_shift(device, tmp_path, preset, shift):
    points = scatter(200, 16)
    error = distances(positions(track(device, points, "-p", preset, *shifted_pair(tmp_path, shift))), points + shift)
    assert np.median(error) < 0.035
    assert error.max() < 0.15


def test_still_frames_give_the_exact_table(checked, tmp_path):
    assert track(checked, [(10, 20), (100.25, 7.5)], *shifted_pair(tmp_path, (0, 0))) == HEADER + (
        b"0\t0\t10.0000\t20.0000\tnew\t0.000\n"
        b"0\t1\t100.2500\t7.5000\tnew\t0.000\n"
        b"1\t0\t10.0000\t20.0000\tok\t0.000\n"
        b"1\t1\t100.2500\t7.5000\tok\t0.000\n"
    )


@pytest.mark.parametrize("preset", PRESETS)
def test_still_points_on_the_edge_stay_inside(device, tmp_path, preset):
    points = np.array([(x, y) for x in (0, WIDTH - 1) for y in range(0, HEIGHT, 7)], float)
    output = track(device, points, "-p", preset, *shifted_pair(tmp_path, (0, 0)))
    assert distances(positions(output), points).max() < 0.001
    assert b"-" not in output


def test_the_edge_does_not_bias_a_window_that_crosses_it(device, tmp_path):
    points = np.array([(x, y) for x in (4, WIDTH - 1) for y in range(0, HEIGHT - 3, 7)], float)
    output = track(device, points, *shifted_pair(tmp_path, (-3, 2)))
    assert distances(positions(output), points + np.array((-3, 2))).max() < 0.05


def test_agrees_with_opencv_on_a_photograph(device, tmp_path):
    earlier = cv2.imread(str(DATA / "motorcycle" / "left.png"), cv2.IMREAD_GRAYSCALE)
    motion = cv2.getRotationMatrix2D((300, 200), 1.5, 1.01)
    later = cv2.warpAffine(earlier, motion, earlier.shape[::-1], borderMode=cv2.BORDER_REFLECT)
    points = cv2.goodFeaturesToTrack(earlier, 500, 0.01, 7)[:, 0]
    theirs, found, residuals = cv2.calcOpticalFlowPyrLK(earlier, later, points, None)
    output = track(device, points, "-p", "classic", *save_all(tmp_path, [earlier, later]))
    gap = distances(positions(output), theirs)[found[:, 0] == 1]
    assert np.median(gap) < 0.002
    assert (gap < 0.05).mean() > 0.93
    assert np.median(np.abs([float(row["residual"]) for row in rows_of(output)] - residuals[:, 0])) < 0.02


def test_min_eigenvalue_has_opencvs_unit(cpu, tmp_path):
    frame, points = texture(WIDTH, HEIGHT), scatter(100, 16)
    flags = cv2.OPTFLOW_LK_GET_MIN_EIGENVALS
    theirs = cv2.calcOpticalFlowPyrLK(frame, frame, points.astype("f4"), None, flags=flags)[2][:, 0]
    threshold = np.median(theirs)
    output = track(cpu, points, "-p", "classic", "--min-eigenvalue", threshold, *save_all(tmp_path, [frame, frame]))
    clear = np.abs(theirs / threshold - 1) > 0.01
    assert (np.array(statuses(output)) == np.where(theirs < threshold, "flat", "ok"))[clear].all()


@pytest.mark.parametrize("window", [13, 21, 35])
def test_gpu_agrees_with_cpu_over_a_sequence(cpu, gpu, tmp_path, window):
    frames = save_all(tmp_path, [texture(100, 90, (2.7 * k, -1.4 * k)) for k in range(4)])
    outputs = [track(tools, scatter(16, 0, 100, 90), "--window", window, *frames) for tools in (cpu, gpu)]
    for frame in (1, 2, 3):
        assert statuses(outputs[0], frame) == statuses(outputs[1], frame)
        assert np.nanmedian(np.linalg.norm(np.subtract(*(positions(o, frame) for o in outputs)), axis=1)) <= 0.001


def test_tracks_last_until_they_leave_the_frame(device, tmp_path):
    step, count, points = np.array((4.5, -2.25)), 8, scatter(300, 0)
    save_all(tmp_path, [texture(WIDTH, HEIGHT, k * step) for k in range(count)])
    rows = read_table(track(device, points, tmp_path))
    keys = [(int(row["frame"]), int(row["id"])) for row in rows]
    assert keys == sorted(set(keys))
    ended = 0
    for index, start in enumerate(points):
        own = [row for row in rows if row["id"] == str(index)]
        places = np.array([(row["x"], row["y"]) for row in own], float)
        truth = start + np.arange(len(own))[:, None] * step
        assert [int(row["frame"]) for row in own] == list(range(len(own)))
        assert ((places >= 0) & (places <= (WIDTH - 1, HEIGHT - 1))).all()
        if own[-1]["status"] == "outside":
            ended += 1
            assert truth[-1, 0] > WIDTH - 1.3 or truth[-1, 1] < 0.3
            assert (places[-1] == places[-2]).all()
            own, places, truth = own[:-1], places[:-1], truth[:-1]
        else:
            assert len(own) == count
        assert [row["status"] for row in own] == ["new"] + ["ok"] * (len(own) - 1)
        assert distances(places, truth).max() < 0.3
    assert ended > 30


def test_every_sequence_starts_from_the_given_points(device, tmp_path):
    points, folders = scatter(20, 0, 90, 70), [tmp_path / name for name in "abc"]
    for seed, (folder, width) in enumerate(zip(folders, (90, 90, 120), strict=True)):
        save_all(folder, [texture(width, 70, (2 * k, k), seed) for k in range(4)])
    alone = [track(device, points, folder).removeprefix(HEADER) for folder in folders]
    assert track(device, points, *folders) == HEADER + b"".join(alone)


def test_frames_come_from_a_pipe(checked, tmp_path):
    frames, points = [texture(60, 50, (k, 0)) for k in range(3)], scatter(5, 5, 60, 50)
    (tmp_path / "points.txt").write_bytes(listing(points))
    piped = checked.run("cv-lk", "-P", tmp_path / "points.txt", "-", stdin=y4m_bytes(frames))
    assert piped == track(checked, points, *save_all(tmp_path, frames))


def test_a_bad_frame_ends_its_sequence(checked, tmp_path):
    paths = save_all(tmp_path, [texture(60, 50, (k, 0)) for k in range(5)])
    paths[2].write_bytes(paths[2].read_bytes()[:100])
    done = checked.attempt("cv-lk", "-P", "-", *paths, stdin=b"30 25\n")
    assert done.returncode == 1
    assert b"2.pnm" in done.stderr
    assert [row["frame"] for row in read_table(done.stdout)] == ["0", "1"]


def test_points_outside_the_first_frame_end_at_once(checked, tmp_path):
    points = [(-0.01, 50), (50, HEIGHT - 0.99), (1e30, -1e30), (50, 50)]
    output = track(checked, points, *shifted_pair(tmp_path, (2, -2)))
    assert statuses(output, 0) == ["new"] * 4
    assert statuses(output) == ["outside"] * 3 + ["ok"]


@pytest.mark.parametrize("threshold", [1e-4, 0])
def test_blank_areas_and_straight_edges_are_flat(device, tmp_path, threshold):
    frame = np.full((80, 160), 30, np.uint8)
    frame[40:, 80:] = 220
    points = [(20.3, 20.7), (120.5, 40.2), (80, 40)]
    output = track(device, points, "--min-eigenvalue", threshold, *save_all(tmp_path, [frame] * 3))
    assert statuses(output) == ["flat", "flat", "ok"]
    assert [row["id"] for row in rows_of(output, 2)] == ["2"]


def test_residual_is_the_mean_difference_in_grey_levels(device, tmp_path):
    x, y = np.arange(41) - 20, np.arange(41)[:, None] - 20
    blob = np.rint(200 * np.exp(-(x * x + y * y) / 40)).astype(np.uint8)
    (row,) = rows_of(track(device, [(20, 20)], *save_all(tmp_path, [blob, blob + 7])))
    assert (row["x"], row["y"], row["residual"]) == ("20.0000", "20.0000", "7.000")


def test_no_points_give_blank_rows(checked_or_gpu, tmp_path):
    frames = save_all(tmp_path, [texture(30, 20)] * 3)
    blank_rows = b"".join(b"%d%b\n" % (frame, b"\tnan" * 5) for frame in range(3))
    assert checked_or_gpu.run("cv-lk", "-P", "-", *frames, stdin=b"frame\tx\ty\n") == HEADER + blank_rows


def test_follows_the_points_of_cv_features(cpu, tmp_path):
    frames = shifted_pair(tmp_path, (2, 1))
    table = cpu.run("cv-features", frames[0])
    points = np.array([(row["x"], row["y"]) for row in read_table(table)], float)
    output = cpu.run("cv-lk", "-P", "-", *frames, stdin=table)
    assert len(points) > 10
    assert distances(positions(output), points + np.array((2, 1))).max() < 0.05


@pytest.mark.parametrize("option", [("--levels", 1), ("--iterations", 1), ("--epsilon", 10), ("--window", 3)])
def test_weaker_settings_miss_a_large_shift(cpu, tmp_path, option):
    points, shift = scatter(100, 16), (14.6, -11.2)
    output = track(cpu, points, "-p", "classic", *option, *shifted_pair(tmp_path, shift))
    assert (distances(positions(output), points + shift) > 0.15).mean() > 0.2


def test_bytes_do_not_depend_on_threads(cpu, tmp_path):
    frames = shifted_pair(tmp_path, (5.2, 3.1))
    assert len({track(cpu, scatter(500, 0), "-j", threads, *frames) for threads in (1, 2, 7)}) == 1


@pytest.mark.parametrize(("dtype", "white"), [("u2", 4095), ("u2", 65535), ("f4", 1)])
def test_deep_frames_give_the_8_bit_result(device, tmp_path, dtype, white):
    frames, points = [texture(WIDTH, HEIGHT), texture(WIDTH, HEIGHT, (2.5, 1.5))], scatter(50, 10)
    deep = [(frame * (white / 255) + (0.5 if dtype == "u2" else 0)).astype(dtype) for frame in frames]
    results = [positions(track(device, points, *save_all(tmp_path, pair))) for pair in (frames, deep)]
    assert distances(*results).max() < 0.01


@pytest.mark.parametrize(("width", "height"), [(1, 1), (2, 2), (17, 13), (3, 5000), (5000, 3)])
def test_any_size_gives_finite_rows(checked_or_gpu, tmp_path, width, height):
    points = [(0, 0), (width - 1, height - 1), ((width - 1) / 2, (height - 1) / 2)]
    frames = shifted_pair(tmp_path, (0.2, 0.1), width, height)
    rows = rows_of(track(checked_or_gpu, points, *frames))
    values = np.array([(row["x"], row["y"], row["residual"]) for row in rows], float)
    assert values.shape == (3, 3)
    assert ((values >= 0) & (values <= (width - 1, height - 1, 255))).all()


def test_benchmark_prints_one_row(cpu, tmp_path):
    (row,) = read_table(track(cpu, scatter(10, 0), "-b", 3, *shifted_pair(tmp_path, (1, 1))))
    assert (row["tool"], row["width"], row["height"], row["runs"]) == ("cv-lk", str(WIDTH), str(HEIGHT), "3")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["-P", "p.txt", "--grid", "8", "a.png", "b.png"], "not both"),
        (["--backward-tolerance", "0", "a.png", "b.png"], "or none"),
        (["--min-correlation", "0", "a.png", "b.png"], "or none"),
        (["--tracks", "t.tsv", "a.png", "b.png"], "--motion"),
        (["--motion", "affine", "--tracks", "-", "a.png", "b.png"], "two outputs"),
        (["--motion", "fundamental", "a.png", "b.png"], "homography"),
        (["-P", "-", "-m", "-", "a.png", "b.png"], "stdin"),
        (["-P", "-", "-"], "stdin"),
        (["-P", "p.txt", "--window", "20", "a.png", "b.png"], "odd"),
        (["-P", "p.txt", "--window", "129", "a.png", "b.png"], "window"),
        (["-P", "p.txt", "--levels", "0", "a.png", "b.png"], "levels"),
        (["-P", "p.txt", "--epsilon", "nan", "a.png", "b.png"], "epsilon"),
    ],
)
def test_usage_errors(checked, arguments, words):
    assert words in checked.refuse(2, "cv-lk", *arguments)


@pytest.mark.parametrize("content", [None, b"", b"1 2\n3 oops\n"])
def test_a_bad_point_list_is_named(checked, tmp_path, content):
    points, output = tmp_path / "points.txt", tmp_path / "tracks.tsv"
    if content is not None:
        points.write_bytes(content)
    assert "points.txt" in checked.refuse(1, "cv-lk", "-P", points, "-o", output, *shifted_pair(tmp_path, (0, 0)))
    assert not output.exists()
