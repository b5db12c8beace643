"""Black and white of 16-bit, signed and float pictures."""

import re

import cv2
import numpy as np
import pytest

from support.convert import npy
from support.files import read_table, save
from support.results import FLOW_TOOLS, field, keypoints, length, share_found, tracks
from support.scenes import texture

WIDTH, HEIGHT = 320, 240
PAN = (-3.4, 0)  # also a disparity of 3.4


def store(folder, *pictures):
    paths = [folder / f"{index}.npy" for index in range(len(pictures))]
    for path, picture in zip(paths, pictures, strict=True):
        path.write_bytes(npy(picture))
    return paths


def ranges(tools, tool, *arguments):
    """What -v prints."""
    done = tools.attempt(tool, "-v", *arguments)
    assert done.returncode == 0, done.stderr
    return [(float(a), float(b)) for a, b in re.findall(r": black (\S+), white (\S+)", done.stderr.decode())]


def range_of(tools, folder, picture, *options):
    return ranges(tools, "cv-features", *options, *store(folder, picture))[0]


def scene(shift=(0, 0), seed=0):
    """From 0 to 1, without the steps of 8 bits."""
    return cv2.GaussianBlur(texture(WIDTH, HEIGHT, shift, seed) / 255, (0, 0), 0.6)


def thermal(shift=(0, 0)):
    return np.rint(29000 + 400 * scene(shift)).astype(np.uint16)


def stars(count, sigma, shift=(0, 0), noise=3):
    x, y = np.arange(WIDTH) - shift[0], np.arange(HEIGHT)[:, None] - shift[1]
    places = np.random.default_rng(1).uniform((20, 20, 1500), (WIDTH - 20, HEIGHT - 20, 4000), (count, 3))
    light = sum(peak * np.exp(-((x - a) ** 2 + (y - b) ** 2) / (2 * sigma**2)) for a, b, peak in places)
    return (100 + light + np.random.default_rng(int(shift[0] != 0)).normal(0, noise, light.shape)).astype("f4")


@pytest.mark.parametrize("seed", range(8))
def test_scale_offset_and_wild_pixels_change_no_result(device, tmp_path, seed):
    """The tolerances are those that docs/formats.md states."""
    random = np.random.default_rng(seed)
    scale = [1e-8, 1e8, *10 ** random.uniform(-8, 8, 6)][seed]
    # A 32-bit float holds only an offset that is in proportion to the scale.
    kind = "f4" if seed % 4 in (1, 2) else "f8"
    offset = scale * random.uniform(-100, 100) if kind == "f4" else random.choice([-1, 1]) * min(1e8, scale * 1e10)
    clean = [scene(seed=seed), scene(PAN, seed)]
    changed = [picture * scale + offset for picture in clean]
    for picture in changed:
        count = 20 if seed % 2 else random.integers(0, 20)
        wildness = random.choice([-1, 1], count) * 10 ** random.uniform(1, 12, count)
        picture.flat[random.integers(0, picture.size, count)] = offset + scale * wildness

    def results(pair):
        paths = store(tmp_path, *(picture.astype(kind) for picture in pair))
        flows = [field(device, tool, *paths) for tool in FLOW_TOOLS]
        disparity = np.nan_to_num(field(device, "cv-sgm", "-D", 16, *paths), posinf=-9)
        return flows, disparity, keypoints(device, "-n", 500, paths[0]), tracks(device, "--grid", 10, *paths)[1]

    flows, disparity, points, motions = results(clean)
    got_flows, got_disparity, got_points, got_motions = results(changed)
    for flow, got in zip(flows, got_flows, strict=True):
        assert np.median(length(flow - PAN)) < 0.1
        assert np.mean(length(got - flow) < 0.1) > 0.95
    assert np.median(disparity) == pytest.approx(-PAN[0], abs=0.3)
    assert np.mean(abs(got_disparity - disparity) < 0.1) > 0.95
    assert len(points) == 500
    assert share_found(points, got_points, 0.1) > 0.9
    followed = np.isfinite(motions[:, 0])
    assert followed.mean() > 0.9
    assert np.mean(length(got_motions - motions)[followed] < 0.1) > 0.95


@pytest.mark.parametrize(("kind", "offset"), [("i4", 2**30), ("i8", 2**60), ("f8", 1e12)])
def test_wide_numbers_keep_their_detail(checked, tmp_path, kind, offset):
    pair = [thermal()[:64, :96].astype("i8"), thermal(PAN)[:64, :96].astype("i8") + 30]
    for picture in pair:
        picture[9] = 0
    expected = field(checked, "cv-farneback", *store(tmp_path, *pair))
    moved = [np.where(picture > 0, picture + offset, 0).astype(kind) for picture in pair]
    assert np.percentile(length(field(checked, "cv-farneback", *store(tmp_path, *moved)) - expected), 99) < 0.001


@pytest.mark.parametrize(("kind", "fill"), [("i4", 2**31 - 1), ("f8", -9999.9), ("f8", 1e20)])
def test_a_wide_fill_value_is_no_offset(checked, tmp_path, kind, fill):
    picture = thermal().astype(kind)
    picture[:, :200] = fill
    assert range_of(checked, tmp_path, picture) == (picture[:, 200:].min(), picture[:, 200:].max())


def test_a_wild_pixel_in_one_frame_ends_no_track_elsewhere(device, tmp_path):
    frames = [thermal((index, index / 2)) for index in range(5)]

    def survivors():
        rows = read_table(device.run("cv-lk", "--no-replenish", *store(tmp_path, *frames)))
        last = [row for row in rows if (row["frame"], row["status"]) == ("4", "ok")]
        return {row["id"] for row in last if np.hypot(float(row["x"]) - 200, float(row["y"]) - 100) > 20}

    expected = survivors()
    frames[2][100, 200] = 65535
    assert len(expected) > 200
    assert survivors() == expected


def noisy_values(level, shape):
    return np.random.default_rng(2).integers(level, level + 50, shape)


FAULTS = {
    "stuck pixels": (np.s_[::13, ::17], 65535),
    "dead pixels": (np.s_[::13, ::17], 0),
    "a dead row": (np.s_[50], 0),
    "a noisy hot column": (np.s_[:, 51], noisy_values(50000, HEIGHT)),
    "a dead band": (np.s_[:, 51:58], 65535),
    "an undeclared border": (np.s_[:, :200], 0),
    "a hot spot": (np.s_[40:56, 60:76], noisy_values(33000, (16, 16))),
    "telemetry rows": (np.s_[:2], np.random.default_rng(3).integers(40000, 65536, (2, WIDTH))),
    "overscan": (np.s_[:, :4], noisy_values(500, (HEIGHT, 4))),
    "a cluster": (np.s_[40:44, 60:65], noisy_values(60000, (4, 5))),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_faults_have_no_say(checked, tmp_path, fault):
    picture, sound = thermal(), np.ones((HEIGHT, WIDTH), bool)
    where, value = FAULTS[fault]
    picture[where], sound[where] = value, False
    assert range_of(checked, tmp_path, picture) == (picture[sound].min(), picture[sound].max())


def test_a_resampled_border_has_little_say(checked, tmp_path):
    turn = cv2.getRotationMatrix2D((160, 120), 3, 0.9)
    assert range_of(checked, tmp_path, cv2.warpAffine(thermal(), turn, (WIDTH, HEIGHT)))[0] > 28700


def test_a_border_has_no_say_in_a_quiet_scene(checked, tmp_path):
    picture = np.rint(8000 + 20 * cv2.GaussianBlur(scene(), (0, 0), 4)).astype(np.uint16)
    picture[:, :40] = 0
    assert range_of(checked, tmp_path, picture)[0] >= 8000


def test_a_hot_pixel_has_no_say_after_enlarging(checked, tmp_path):
    picture = thermal()
    picture[99, 99] = 65535
    assert range_of(checked, tmp_path, picture.repeat(2, 0).repeat(2, 1))[1] <= 29400


def test_a_soft_hot_spot_leaves_the_scene_its_corners(cpu, tmp_path):
    spot = cv2.GaussianBlur(cv2.circle(np.zeros((HEIGHT, WIDTH)), (160, 120), 5, 1, -1), (0, 0), 1)
    assert len(keypoints(cpu, *store(tmp_path, (thermal() + 30000 * spot).astype(np.uint16)))) > 500


@pytest.mark.parametrize("fault", ["stuck pixels", "a dead band"])
def test_faults_have_no_say_at_low_counts(checked, tmp_path, fault):
    picture = np.random.default_rng(0).poisson((stars(30, 1.5, noise=0) - 100) / 300 + 0.02).astype(np.uint16)
    picture[FAULTS[fault][0]] = 65535
    assert 4 < range_of(checked, tmp_path, picture)[1] < 30


def test_crossing_lines_have_no_say_in_pure_grain(checked, tmp_path):
    picture = np.random.default_rng(0).integers(1000, 1256, (HEIGHT, WIDTH)).astype(np.uint16)
    picture[7], picture[:, 100], picture[30, ::16] = 65535, 65535, 50000
    assert range_of(checked, tmp_path, picture) == (1000, 1255)


def test_a_glint_in_a_large_picture_has_no_say(cpu, tmp_path):
    picture = np.tile(scene(), (4, 4)).astype("f4")
    picture[100:120, 100:120] = noisy_values(100, (20, 20))
    assert range_of(cpu, tmp_path, picture)[1] <= 1


@pytest.mark.parametrize(("count", "sigma", "noise"), [(15, 1.2, 3), (15, 1.2, 0), (1, 1.2, 3), (100, 0.6, 3)])
@pytest.mark.parametrize("sign", [1, -1])
def test_stars_are_the_scene(cpu, tmp_path, count, sigma, noise, sign):
    pair = [sign * stars(count, sigma, shift, noise) for shift in [(0, 0), PAN]]
    black, white = range_of(cpu, tmp_path, pair[0])
    assert white - black > 700, "the noise is one level at most"
    _, motions = tracks(cpu, *store(tmp_path, *pair))
    assert count / 3 <= len(motions) <= 2 * count
    assert np.nanmedian(length(motions - PAN)) < 0.1


@pytest.mark.parametrize("count", [2, 20])
@pytest.mark.parametrize("blur", [0.6, 1])
def test_stars_on_smooth_noise_are_the_scene(cpu, tmp_path, count, blur):
    picture = cv2.GaussianBlur(stars(count, 1.2, noise=10), (0, 0), blur)
    black, white = range_of(cpu, tmp_path, picture)
    assert white - black > 400


def test_stars_of_one_pixel_are_the_scene(cpu, tmp_path):
    random = np.random.default_rng(0)
    picture = random.normal(100, 3, (HEIGHT, WIDTH))
    picture.flat[random.integers(0, picture.size, 200)] = random.uniform(1500, 4000, 200)
    assert range_of(cpu, tmp_path, picture.astype("f4"))[1] > 700


def test_one_very_bright_star_does_not_crush_the_others(cpu, tmp_path):
    picture = stars(30, 1.2)
    picture[100:103, 100:103] += np.outer([0.5, 1, 0.5], [0.5, 1, 0.5]) * 1e6
    assert 1500 < range_of(cpu, tmp_path, picture)[1] < 8000


@pytest.mark.parametrize("shift", [0, 0.5])
def test_a_drawn_pattern_keeps_its_levels(checked, tmp_path, shift):
    board = (np.indices((HEIGHT, WIDTH)) // 16).sum(axis=0) % 2 * 1000.0
    picture = cv2.warpAffine(board, np.float32([[1, 0, shift], [0, 1, 0.3]]), (WIDTH, HEIGHT)).astype("f4")
    picture[9, 9] = 1e6
    assert range_of(checked, tmp_path, picture) == (0, 1000)


@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (9, 1), (2, 2), (5, 7), (6, 6), (3, 1031)])
def test_tiny_pictures(checked, tmp_path, shape):
    picture = np.arange(np.prod(shape), dtype="i2").reshape(shape) - 5
    found = ranges(checked, "cv-features", *store(tmp_path, picture))
    assert picture.size == 1 or found[0][0] < found[0][1] <= picture.max()
    assert picture.size > 1 or found == []


def test_the_frames_of_a_pair_share_their_range(checked, tmp_path):
    frames = [thermal(), thermal() + 50, np.zeros_like(thermal())]
    low, high = frames[0].min(), frames[1].max()
    paths = store(tmp_path, *frames)
    assert ranges(checked, "cv-lk", *paths[:2]) == [(low, high)] * 2
    assert ranges(checked, "cv-lk", *paths[1:]) == [(low + 50, high)] * 2, "a blank frame has no say"


def test_a_deep_frame_follows_an_8_bit_partner(device, tmp_path):
    pair = [texture(WIDTH, HEIGHT, shift) // 3 + 60 for shift in [(0, 0), PAN]]
    paths = store(tmp_path, pair[0], pair[1].astype(np.uint16) * 16 + 7000)
    assert np.median(length(field(device, "cv-hsflow", "-p", "classic", *paths) - PAN)) < 0.2


def test_8_bit_pictures_are_left_alone(checked, tmp_path):
    faint = texture(WIDTH, HEIGHT) // 64 + 100
    assert ranges(checked, "cv-features", *store(tmp_path, faint)) == []
    assert len(keypoints(checked, "-f", "tsv", tmp_path / "0.npy")) == 0
    assert len(keypoints(checked, "--black", 99, "--white", 104, tmp_path / "0.npy")) > 100


def test_options_override_the_range(checked, tmp_path):
    picture = (scene() * 20 - 30).astype("f4")
    white = range_of(checked, tmp_path, picture)[1]
    assert range_of(checked, tmp_path, picture, "--black", -40, "--white", -5) == (-40, -5)
    assert range_of(checked, tmp_path, picture, "--black", -40) == (-40, white)
    assert range_of(checked, tmp_path, picture, "--white", 4095) == (0, 4095)
    path = tmp_path / "0.npy"
    assert "above --black, which is 0" in checked.refuse(2, "cv-features", "--white", -5, path)
    assert f"{path}: --black 7 is not below its white" in checked.refuse(1, "cv-features", "--black", 7, path)


def test_depths_may_alternate_in_a_batch(device, tmp_path):
    """A recorded run must not be replayed on frames that have moved."""
    lines = []
    for index, deep in enumerate([1, 1, 1, 0, 0, 0, 1, 0] * 4):
        pair = [texture(96, 64, (-shift, 0), index) for shift in (0, 2 + index % 7)]
        pair = [picture.astype(np.uint16) * 9 + 500 if deep else picture for picture in pair]
        paths = [save(tmp_path / f"{index}{side}.pgm", picture) for side, picture in zip("lr", pair, strict=True)]
        lines.append(f"{paths[0]}\t{paths[1]}\n")
    (tmp_path / "pairs").write_text("".join(lines))
    device.run("cv-sgm", "-D", 16, "-j", 1, "-l", tmp_path / "pairs", "-o", tmp_path / "out%d.npy")
    found = [round(float(np.median(np.load(tmp_path / f"out{index}.npy")))) for index in range(len(lines))]
    assert found == [2 + index % 7 for index in range(len(lines))]


def test_marks_are_drawn_on_a_visible_frame(checked, tmp_path):
    picture = thermal()
    picture[5, 5] = 65535
    (path,) = store(tmp_path, picture)
    (tmp_path / "points.tsv").write_bytes(checked.run("cv-features", "-n", 1, path))
    checked.run("cv-viz", tmp_path / "points.tsv", path, "-o", tmp_path / "seen.png")
    assert cv2.imread(str(tmp_path / "seen.png"), 0).std() > 30
