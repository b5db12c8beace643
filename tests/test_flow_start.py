"""Where the dense flow tools start from: --initial and --warm-start."""

import cv2
import numpy as np
import pytest

from support.builds import DATA
from support.files import flo_bytes, read_flo, save, y4m_bytes
from support.scenes import texture

SIZE = (120, 90)
SHIFT = (13, -9)
# One level alone finds a motion of a pixel or two, so more must come from the start.
SHORT_SIGHTED = ["--levels", 1]
both_tools = pytest.mark.parametrize("tool", ["cv-farneback", "cv-hsflow"])


def clip(*shifts):
    return y4m_bytes([texture(*SIZE, shift) for shift in shifts])


def uniform(vector, size=SIZE):
    return np.full((*size[::-1], 2), vector, np.float32)


def initial(folder, field):
    (folder / "start").write_bytes(flo_bytes(field))
    return ["--initial", folder / "start"]


def error(flow, vector):
    return np.median(np.linalg.norm(flow - vector, axis=2))


@both_tools
def test_every_pair_starts_from_the_given_field(device, tmp_path, tool):
    frames = clip((0, 0), SHIFT, np.multiply(SHIFT, 2))
    assert error(read_flo(device.run(tool, *SHORT_SIGHTED, "-", stdin=frames))[0], SHIFT) > 5
    options = [*initial(tmp_path, uniform((12.5, -8.6))), "--occlusion", tmp_path / "%d.pgm"]
    for flow in read_flo(device.run(tool, *SHORT_SIGHTED, *options, "-", stdin=frames)):
        assert error(flow, SHIFT) < 0.1
    occlusion = np.frombuffer((tmp_path / "1.pgm").read_bytes()[-SIZE[0] * SIZE[1] :], np.uint8)
    assert (occlusion > 0).mean() < 0.3, "the backward flow must start from the opposite field"


def test_unknown_vectors_are_filled_from_the_known(checked_or_gpu, tmp_path):
    sparse = uniform(1e10)
    sparse[:40], sparse[50::9, ::7] = np.nan, SHIFT
    options = [*SHORT_SIGHTED, *initial(tmp_path, sparse)]
    (flow,) = read_flo(checked_or_gpu.run("cv-farneback", *options, "-", stdin=clip((0, 0), SHIFT)))
    assert error(flow[:40], SHIFT) < 0.1


@pytest.mark.parametrize("field", [uniform(SHIFT), uniform((6.5, -6), (60, 60))], ids=["frames", "resized"])
def test_the_field_may_have_either_size(cpu, tmp_path, field):
    options = [*SHORT_SIGHTED, *initial(tmp_path, field), "--size", "60x60"]
    (flow,) = read_flo(cpu.run("cv-farneback", *options, "-", stdin=clip((0, 0), SHIFT)))
    assert error(flow, (6.5, -6)) < 0.1


@both_tools
def test_absurd_vectors_give_finite_flow(checked, tmp_path, tool):
    field = np.random.default_rng(0).uniform(-9e8, 9e8, (20, 30, 2))
    (flow,) = read_flo(checked.run(tool, *initial(tmp_path, field), "-", stdin=y4m_bytes([texture(30, 20)] * 2)))
    assert (np.abs(flow) < 1e4).all()


@both_tools
def test_a_warm_start_follows_a_motion_that_grows(device, tool):
    frames = clip(*((0.4 * k * (k + 1), 0) for k in range(16)))
    cold, warm = (
        read_flo(device.run(tool, *SHORT_SIGHTED, *options, "-", stdin=frames)) for options in ([], ["--warm-start"])
    )
    np.testing.assert_array_equal(warm[0], cold[0])
    assert error(warm[-1], (12, 0)) < 0.2 < 3 < error(cold[-1], (12, 0))


@pytest.mark.parametrize("given", [False, True])
def test_a_warm_start_begins_anew_with_each_sequence_and_after_a_failure(cpu, tmp_path, given):
    command = ["cv-hsflow", *SHORT_SIGHTED, "--warm-start", *(initial(tmp_path, uniform((1, 0))) if given else [])]
    paths = [save(tmp_path / "in" / f"{k}.pgm", texture(*SIZE, (2 * k, 0))) for k in range(6)]
    assert cpu.run(*command, tmp_path / "in", tmp_path / "in") == 2 * cpu.run(*command, tmp_path / "in")
    paths[2].write_bytes(b"")
    assert cpu.attempt(*command, tmp_path / "in").stdout == cpu.run(*command, *paths[:2]) + cpu.run(
        *command, *paths[3:]
    )


@pytest.mark.parametrize(
    ("status", "options", "words"),
    [
        (1, ["--initial", "start", "--size", "9x9"], "the flow is 9x9 but the starting field start is 3x2"),
        (1, ["--initial", "a"], "a: "),
        (2, ["--initial", "start", "--size", "3x2", "-o", "start"], "overwrite an input"),
    ],
)
def test_refusals(checked, tmp_path, status, options, words):
    save(tmp_path / "a", texture(30, 20))
    initial(tmp_path, uniform(0, (3, 2)))
    assert words in checked.refuse(status, "cv-hsflow", "a", "a", *options, cwd=tmp_path)


def view(name, shift=0):
    return cv2.imread(str(DATA / "photos" / f"{name}.png"), cv2.IMREAD_GRAYSCALE)[40:280, 60 - shift : 380 - shift]


@pytest.mark.parametrize("tool", ["cv-farneback", "cv-hsflow"])
@pytest.mark.parametrize("noise", [0, 2])
def test_a_black_frame_gives_zero_and_does_not_spoil_a_warm_start(cpu, tmp_path, tool, noise):
    black = np.random.default_rng(0).integers(16, 17 + noise, (240, 320)).astype(np.uint8)
    frames = y4m_bytes([view("coffee"), black, view("coffee"), view("coffee", 2)])
    done = cpu.attempt(tool, "--warm-start", "--occlusion", tmp_path / "%d.png", "-", stdin=frames)
    into, out_of, after = read_flo(done.stdout)
    assert (done.returncode, done.stderr.count(b"frame 1: blank")) == (0, 2)
    assert not into.any()
    assert not out_of.any()
    assert cv2.imread(str(tmp_path / "0.png")).all()
    assert np.abs(after - (2, 0)).mean() < 0.05


def test_a_lone_speck_is_not_blank(cpu):
    frames = np.zeros((2, 120, 160), np.uint8)
    frames[0, 60, 80] = frames[1, 60, 81] = 255
    (flow,) = read_flo(cpu.run("cv-hsflow", "-", stdin=y4m_bytes(frames)))
    assert flow[60, 80, 0] == pytest.approx(1, abs=0.2)


@pytest.mark.parametrize("tool", ["cv-farneback", "cv-hsflow"])
@pytest.mark.parametrize(("before", "after"), [("camera", "cat"), ("cat", "coffee"), ("coffee", "camera")])
def test_a_warm_start_recovers_from_a_cut(cpu, tool, before, after):
    frames = y4m_bytes([view(before), *(view(after, 2 * k) for k in range(5))])
    last = read_flo(cpu.run(tool, "--warm-start", "-", stdin=frames))[-1]
    assert np.median(np.abs(last - (2, 0))) < 0.05


def test_a_field_that_leaves_the_frame_is_not_continued(cpu):
    frames = [view("coffee", shift)[:, :160] for shift in (0, 48, 50)]
    first, second = read_flo(cpu.run("cv-hsflow", "--warm-start", "-", stdin=y4m_bytes(frames)))
    assert np.median(first[..., 0]) == pytest.approx(48, abs=1)
    np.testing.assert_array_equal([second], read_flo(cpu.run("cv-hsflow", "-", stdin=y4m_bytes(frames[1:]))))
