"""cv-hsflow as a whole: against exact motion, the textbook scheme against NumPy, and CPU against GPU."""

import cv2
import numpy as np
import pytest

from support.builds import DATA
from support.files import read_flo, save, y4m_bytes
from support.scenes import texture

CLASSIC = {"alpha": 0.2, "levels": 5, "min-side": 8, "warps": 3, "iterations": 500}
PRESETS = {
    "default": (),
    "accurate": ("-p", "accurate"),
    "classic": ("-p", "classic", "--iterations", 20, "--warps", 2),
}
each_preset = pytest.mark.parametrize("preset", PRESETS.values(), ids=PRESETS)
each_robust_preset = pytest.mark.parametrize("preset", ["default", "accurate"])


def estimate(tools, folder, earlier, later, *options):
    (flow,) = read_flo(tools.run("cv-hsflow", *options, save(folder / "a", earlier), save(folder / "b", later)))
    assert flow.shape == (*earlier.shape, 2)
    return flow


def moved_pair(width, height, shift=(1.5, -0.75)):
    return texture(width, height), texture(width, height, shift)


def photo(name):
    return cv2.imread(str(DATA / "photos" / f"{name}.png"), cv2.IMREAD_GRAYSCALE)


def shifted_photo(name, shift):
    """Two floating-point views of 300x200."""
    picture = photo(name).astype(np.float32)
    moved = cv2.warpAffine(picture, np.c_[np.eye(2), shift], picture.shape[::-1], flags=cv2.INTER_LANCZOS4)
    return picture[50:250, 75:375], moved[50:250, 75:375]


def as_bytes(picture):
    return np.rint(picture).clip(0, 255).astype(np.uint8)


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


@pytest.mark.parametrize(("preset", "bound"), [("default", 0.04), ("accurate", 0.04), ("classic", 0.15)])
@pytest.mark.parametrize("shift", [(0.4, 0), (0, 2.8), (-7.3, 5.6)])
def test_finds_a_shift(device, tmp_path, preset, bound, shift):
    assert distance(estimate(device, tmp_path, *moved_pair(211, 157, shift), "-p", preset), shift).mean() < bound


@each_robust_preset
@pytest.mark.parametrize("shift", [(2.8, -1.3), (6, 10)])
def test_fine_texture_does_not_drive_the_edges_out_of_the_frame(device, tmp_path, preset, shift):
    assert distance(estimate(device, tmp_path, *moved_pair(320, 240, shift), "-p", preset), shift).max() < 3


@each_robust_preset
@pytest.mark.parametrize("name", ["camera", "cat", "coffee"])
@pytest.mark.parametrize(("earlier_gain", "later_gain"), [(1 / 16, 1 / 16), (1, 0.7)], ids=["faint", "darker"])
def test_light_does_not_hide_a_shift(device, tmp_path, preset, name, earlier_gain, later_gain):
    earlier, later = shifted_photo(name, (2.8, 0))
    flow = estimate(device, tmp_path, as_bytes(earlier * earlier_gain), as_bytes(later * later_gain), "-p", preset)
    assert np.median(distance(flow, (2.8, 0))) < 0.15


@pytest.mark.parametrize("name", ["camera", "cat", "coffee"])
@pytest.mark.parametrize("shift", [(60, 0), (-45, 35), (10, -45)])
def test_finds_a_fifth_of_the_frame(device, tmp_path, name, shift):
    flow = estimate(device, tmp_path, *map(as_bytes, shifted_photo(name, shift)))
    assert np.median(distance(flow, shift)) < 0.1


def test_the_search_finds_an_object_that_outruns_its_surroundings(device, tmp_path):
    frames = [photo("coffee")[:256, :384].copy() for _ in range(2)]
    for frame, left in zip(frames, (120, 160), strict=True):
        frame[96:160, left : left + 64] = texture(64, 64)
    errors = [
        np.median(distance(estimate(device, tmp_path, *frames, *options)[96:160, 120:184], (40, 0)))
        for options in ((), ("--search", 0))
    ]
    assert errors[0] < 0.2
    assert errors[1] > 10


def test_each_refinement_helps_on_a_real_scene(device):
    """A stereo pair's disparity is flow, with many occlusions."""
    folder = DATA / "motorcycle"
    truth = cv2.imread(str(folder / "truth.png"), cv2.IMREAD_UNCHANGED) / 256

    def share_wrong(*options):
        (flow,) = read_flo(device.run("cv-hsflow", *options, folder / "left.png", folder / "right.png"))
        return (distance(flow, np.dstack([-truth, 0 * truth]))[truth > 0] > 1).mean()

    default = share_wrong()
    assert share_wrong("-p", "accurate") < share_wrong("--edge-median") < default < 0.2
    assert default < share_wrong("--propagations", 0)
    assert default < share_wrong("--robust-levels", 0)


@pytest.mark.parametrize(("preset", "share"), [("default", 0.1), ("accurate", 0.08), ("classic", 0.25)])
def test_follows_the_sample_sequence(device, preset, share):
    frames = DATA / "sequence" / "frames"
    (flow,) = read_flo(device.run("cv-hsflow", "-p", preset, frames / "000.png", frames / "001.png"))
    stored = cv2.imread(str(DATA / "sequence" / "flow" / "000.png"), cv2.IMREAD_UNCHANGED)
    truth, known = (stored[..., [2, 1]] - 32768.0) / 64, stored[..., 0] > 0
    assert distance(flow, truth)[known].mean() < share * distance(truth, 0)[known].mean()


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


@pytest.mark.parametrize("size", [(150, 101), (31, 22), (3, 200), (1, 1)])
def test_textbook_gpu_agrees_with_cpu(cpu, gpu, tmp_path, size):
    flows = (estimate(tools, tmp_path, *moved_pair(*size), *PRESETS["classic"]) for tools in (cpu, gpu))
    assert distance(*flows).max() < 0.001


@pytest.mark.parametrize(
    ("size", "preset"), [((83, 41), "default"), ((37, 32), "accurate"), ((3, 70), "accurate"), ((1, 1), "accurate")]
)
def test_robust_gpu_gives_the_bytes_of_the_cpu(cpu, gpu, tmp_path, size, preset):
    pair = texture(*size), texture(*size, (2, 1)) // 2 + texture(*size, seed=1) // 4
    flows = [estimate(tools, tmp_path, *pair, "-p", preset, "--warps", 2).tobytes() for tools in (cpu, gpu)]
    assert flows[0] == flows[1]


@pytest.mark.gpu
@each_robust_preset
def test_robust_gpu_gives_the_bytes_of_the_cpu_on_a_real_scene(cpu, real_gpu, preset):
    pair = DATA / "motorcycle" / "left.png", DATA / "motorcycle" / "right.png"
    assert len({tools.run("cv-hsflow", "-p", preset, *pair) for tools in (cpu, real_gpu)}) == 1


@each_preset
def test_threads_and_instruction_set_do_not_change_the_bytes(cpu, tmp_path, preset):
    pair = [save(tmp_path / name, frame) for name, frame in zip("ab", moved_pair(331, 215), strict=True)]
    runs = [(1, "auto"), (2, "baseline"), (5, "auto")]
    assert len({cpu.run("cv-hsflow", *preset, "-j", j, *pair, env={"CV_CPU": isa}) for j, isa in runs}) == 1


@each_preset
def test_a_sequence_gives_the_flow_of_its_pairs(device, tmp_path, preset):
    frames = [texture(90, 61, (k * k / 2, -k)) for k in range(5)]
    fields = read_flo(device.run("cv-hsflow", *preset, "-", stdin=y4m_bytes(frames)))
    pairs = [estimate(device, tmp_path, *frames[k : k + 2], *preset) for k in range(4)]
    np.testing.assert_array_equal(fields, pairs)


@pytest.mark.parametrize("preset", [PRESETS["accurate"], PRESETS["classic"]], ids=["accurate", "classic"])
@pytest.mark.parametrize("size", [(1, 1), (2, 1), (1, 9), (17, 13), (3, 5000), (5000, 3)])
def test_any_size_gives_finite_flow(checked, tmp_path, preset, size):
    flow = estimate(checked, tmp_path, *moved_pair(*size), *preset, "--levels", 100, "--min-side", 2)
    assert np.isfinite(flow).all()


@each_preset
def test_no_motion_gives_zero(device, tmp_path, preset):
    picture, black = photo("cat")[:150, :175], np.zeros((50, 75), np.uint8)
    for pair in [(picture, picture), (black, black), (black + 255, black + 255)]:
        assert not estimate(device, tmp_path, *pair, *preset).any()
    assert np.abs(estimate(device, tmp_path, black, black + 200, *preset)).max() < 1e-6


@each_preset
@pytest.mark.parametrize("alpha", ["1e-6", "1e6"])
def test_extreme_parameters_give_finite_flow(checked, tmp_path, preset, alpha):
    unrelated = texture(40, 33), texture(40, 33, seed=1) // 8
    assert np.isfinite(estimate(checked, tmp_path, *unrelated, *preset, "--alpha", alpha, "--noise", 0.01)).all()


def test_the_widest_search_runs(checked, tmp_path):
    flow = estimate(checked, tmp_path, *moved_pair(48, 36), "--search", 8, "--propagations", 8)
    assert np.median(distance(flow, (1.5, -0.75))) < 0.1


@each_preset
@pytest.mark.parametrize(("kind", "white"), [(np.uint16, 4095), (np.uint16, 65535), (np.float32, 1)])
def test_deep_input_gives_the_same_flow(device, tmp_path, preset, kind, white):
    pair = moved_pair(97, 64)
    deep = [(frame * (white / 255) + (0.5 if white > 1 else 0)).astype(kind) for frame in pair]
    apart = distance(*(estimate(device, tmp_path, *frames, *preset) for frames in (pair, deep)))
    assert np.percentile(apart, 99) < 0.02


@pytest.mark.parametrize(
    "option",
    [
        "--alpha=0",
        "--alpha=nan",
        "--levels=0",
        "--min-side=1",
        "--warps=0",
        "--iterations=0",
        "--search=9",
        "--noise=0",
        "--scheme=textbook",
    ],
)
def test_refuses_bad_parameters(checked, option):
    assert option.split("=")[0].lstrip("-") in checked.refuse(2, "cv-hsflow", option, "a.png", "b.png")
