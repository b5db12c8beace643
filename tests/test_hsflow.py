"""cv-hsflow as a whole: against exact motion, against the method in NumPy, and CPU against GPU."""

import cv2
import numpy as np
import pytest

from support.builds import DATA
from support.files import read_flo, save, y4m_bytes
from support.scenes import texture

CLASSIC = {"alpha": 0.2, "levels": 5, "min-side": 8, "warps": 3, "iterations": 500}
QUICK = ("--iterations", 20, "--warps", 2)


def estimate(tools, folder, earlier, later, *options):
    (flow,) = read_flo(tools.run("cv-hsflow", *options, save(folder / "a", earlier), save(folder / "b", later)))
    assert flow.shape == (*earlier.shape, 2)
    return flow


def moved_pair(width, height, shift=(1.5, -0.75)):
    return texture(width, height), texture(width, height, shift)


def distance(flow, other):
    return np.linalg.norm(flow - other, axis=2)


def sample(image, x, y):
    """Bilinear, with the edges repeated."""
    height, width = image.shape
    x, y = x.clip(0, width - 1), y.clip(0, height - 1)
    left, top = x.astype(int), y.astype(int)
    padded = np.pad(image, (0, 1), "edge")
    upper, lower = ((1 - x % 1) * padded[row, left] + x % 1 * padded[row, left + 1] for row in (top, top + 1))
    return (1 - y % 1) * upper + y % 1 * lower


def sum_of_neighbours(field):
    return cv2.filter2D(field, -1, np.array([[0, 1, 0], [1, 0, 1], [0, 1, 0]]), borderType=cv2.BORDER_CONSTANT)


def plain_increment(earlier, later, x, y, params):
    """One warp, to the positions (x, y) of the later image."""
    height, width = earlier.shape
    warped = sample(later, x, y)
    visible = np.interp(x, [-1, 0, width - 1, width], [0, 1, 1, 0])
    visible *= np.interp(y, [-1, 0, height - 1, height], [0, 1, 1, 0])
    taps = np.array([[1, -8, 0, 8, -1]]) / 12
    ix, iy = (
        visible * cv2.filter2D((earlier + warped) / 2, -1, k, borderType=cv2.BORDER_REPLICATE) for k in (taps, taps.T)
    )
    it = visible * (warped - earlier)
    du, dv, neighbours = np.zeros_like(it), np.zeros_like(it), sum_of_neighbours(np.ones_like(it))
    for _ in range(params["iterations"]):
        du, dv = sum_of_neighbours(du) / neighbours, sum_of_neighbours(dv) / neighbours
        step = (ix * du + iy * dv + it) / (params["alpha"] + ix**2 + iy**2)
        du, dv = du - ix * step, dv - iy * step
    return du, dv


def plain_flow(earlier, later, params):
    """The method as its manual page states it."""
    y, x = np.indices(earlier.shape, float)
    u = v = np.zeros_like(x)
    if params["levels"] > 1 and (min(earlier.shape) + 1) // 2 >= params["min-side"]:
        coarse = plain_flow(cv2.pyrDown(earlier), cv2.pyrDown(later), {**params, "levels": params["levels"] - 1})
        u, v = (2 * sample(coarse[..., axis], x / 2, y / 2) for axis in (0, 1))
    for _ in range(params["warps"]):
        du, dv = plain_increment(earlier, later, x + u, y + v, params)
        u, v = u + du, v + dv
    return np.dstack([u, v])


@pytest.mark.parametrize("shift", [(0.4, 0), (0, 2.8), (-7.3, 5.6)])
def test_finds_a_shift(device, tmp_path, shift):
    error = distance(estimate(device, tmp_path, *moved_pair(211, 157, shift)), shift)
    assert np.median(error) < 0.1
    assert error.mean() < 0.15


def test_follows_the_sample_sequence(device):
    frames = DATA / "sequence" / "frames"
    (flow,) = read_flo(device.run("cv-hsflow", "-p", "classic", frames / "000.png", frames / "001.png"))
    stored = cv2.imread(str(DATA / "sequence" / "flow" / "000.png"), cv2.IMREAD_UNCHANGED)
    truth, known = (stored[..., [2, 1]] - 32768.0) / 64, stored[..., 0] > 0
    assert distance(flow, truth)[known].mean() < 0.25 * distance(truth, 0)[known].mean()


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"alpha": 0.01},
        {"levels": 2},
        {"levels": 100, "min-side": 3},
        {"min-side": 20},
        {"warps": 1},
        {"iterations": 7},
    ],
    ids=str,
)
def test_computes_the_stated_method(device, tmp_path, changes):
    # Motion that varies makes the result depend on every parameter, and on how the levels align.
    earlier, later = moved_pair(141, 115, (3, -2))
    later[:, 70:] = texture(141, 115, (-1, 2.5))[:, 70:]
    options = [f"--{name}={value}" for name, value in changes.items()]
    flow = estimate(device, tmp_path, earlier, later, "-p", "classic", *options)
    assert distance(flow, plain_flow(earlier / 255, later / 255, CLASSIC | changes)).max() < 0.002


@pytest.mark.parametrize(
    ("size", "options"), [((150, 101), QUICK), ((31, 22), ("--warps", 1)), ((3, 200), QUICK), ((1, 1), QUICK)]
)
def test_gpu_agrees_with_cpu(cpu, gpu, tmp_path, size, options):
    flows = (estimate(tools, tmp_path, *moved_pair(*size), *options) for tools in (cpu, gpu))
    assert distance(*flows).max() < 0.001


def test_threads_do_not_change_the_bytes(cpu, tmp_path):
    pair = moved_pair(331, 215)
    assert len({estimate(cpu, tmp_path, *pair, *QUICK, "-j", threads).tobytes() for threads in (1, 2, 5)}) == 1


def test_a_sequence_gives_the_flow_of_its_pairs(device, tmp_path):
    frames = [texture(90, 61, (k * k / 2, -k)) for k in range(5)]
    fields = read_flo(device.run("cv-hsflow", *QUICK, "-", stdin=y4m_bytes(frames)))
    pairs = [estimate(device, tmp_path, *frames[k : k + 2], *QUICK) for k in range(4)]
    np.testing.assert_array_equal(fields, pairs)


@pytest.mark.parametrize("size", [(1, 1), (2, 1), (1, 9), (17, 13), (3, 5000), (5000, 3)])
def test_any_size_gives_finite_flow(checked, tmp_path, size):
    assert np.isfinite(estimate(checked, tmp_path, *moved_pair(*size), *QUICK, "--levels", 100)).all()


def test_no_motion_gives_zero(device, tmp_path):
    picture, black = texture(75, 50), np.zeros((50, 75), np.uint8)
    for pair in [(picture, picture), (black, black), (black, black + 200)]:
        assert not estimate(device, tmp_path, *pair).any()


@pytest.mark.parametrize("alpha", ["1e-6", "1e6"])
def test_extreme_alpha_gives_finite_flow(checked, tmp_path, alpha):
    unrelated = texture(40, 33), texture(40, 33, seed=1) // 8
    assert np.isfinite(estimate(checked, tmp_path, *unrelated, "--alpha", alpha)).all()


@pytest.mark.parametrize(("kind", "white"), [(np.uint16, 4095), (np.uint16, 65535), (np.float32, 1)])
def test_deep_input_gives_the_same_flow(device, tmp_path, kind, white):
    pair = moved_pair(97, 64)
    deep = [(frame * (white / 255)).astype(kind) for frame in pair]
    assert distance(estimate(device, tmp_path, *deep), estimate(device, tmp_path, *pair)).max() < 0.005


@pytest.mark.parametrize(
    "option", ["--alpha=0", "--alpha=nan", "--levels=0", "--min-side=1", "--warps=0", "--iterations=0"]
)
def test_refuses_bad_parameters(checked, option):
    assert option.split("=")[0] in checked.refuse(2, "cv-hsflow", option, "a.png", "b.png")
