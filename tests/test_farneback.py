"""cv-farneback as a whole: against exact truth, against OpenCV, and between back ends."""

import cv2
import numpy as np
import pytest

from support.builds import DATA
from support.files import flo_bytes, read_flo, save, y4m_bytes
from support.scenes import texture

TOOL = "cv-farneback"
PRESETS = ["default", "classic"]
CLASSIC = {"scale": 0.5, "levels": 6, "window": 13, "iterations": 10, "poly-n": 5, "poly-sigma": 1.1}


def flow(tools, folder, first, second, *options):
    (field,) = read_flo(tools.run(TOOL, *options, save(folder / "a.pnm", first), save(folder / "b.pnm", second)))
    assert field.shape == (*first.shape, 2)
    return field


def moved(width, height, shift=(1.6, -0.7)):
    return texture(width, height), texture(width, height, shift)


def camera():
    return cv2.imread(str(DATA / "photos" / "camera.png"), cv2.IMREAD_GRAYSCALE)


def distance(a, b):
    return np.linalg.norm(a - np.asarray(b), axis=2)


def opencv_flow(first, second, params, gaussian=False):
    scale, levels, window, iterations, poly_n, poly_sigma = params.values()
    flags = cv2.OPTFLOW_FARNEBACK_GAUSSIAN if gaussian else 0
    return cv2.calcOpticalFlowFarneback(
        first, second, None, scale, levels - 1, window, iterations, poly_n, poly_sigma, flags
    )


@pytest.fixture(scope="module")
def motorcycle():
    """A real pair with occlusions, at a size that no level divides evenly."""
    views = (cv2.imread(str(DATA / "motorcycle" / name), cv2.IMREAD_GRAYSCALE) for name in ("left.png", "right.png"))
    return [cv2.resize(view, (403, 271), interpolation=cv2.INTER_AREA) for view in views]


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("shift", [(0.3, 0), (0, 2.8), (-11.5, 7.25)])
def test_finds_a_known_shift(device, tmp_path, shift, preset):
    error = distance(flow(device, tmp_path, *moved(320, 260, shift), "-p", preset), shift)[24:-24, 24:-24]
    assert error.mean() < 0.05


def test_follows_large_motion_out_of_the_frame(device, tmp_path):
    photo, (u, v) = camera(), (45, -20)
    error = distance(flow(device, tmp_path, photo[60:460, 60:460], photo[60 - v : 460 - v, 60 - u : 460 - u]), (u, v))
    assert np.median(error) < 0.05
    assert np.median(error[:, -u:]) < 5


@pytest.mark.parametrize(("first_gain", "second_gain"), [(1 / 16, 1 / 16), (1, 0.7)], ids=["faint", "darker"])
def test_finds_a_shift_in_poor_light(device, tmp_path, first_gain, second_gain):
    first, second = moved(200, 150, (2.8, 0))
    frames = [np.rint(frame * gain).astype(np.uint8) for frame, gain in ((first, first_gain), (second, second_gain))]
    assert distance(flow(device, tmp_path, *frames), (2.8, 0)).mean() < 0.15


@pytest.mark.parametrize("preset", PRESETS)
def test_identical_frames_give_exactly_zero(device, tmp_path, motorcycle, preset):
    assert not flow(device, tmp_path, motorcycle[0], motorcycle[0], "-p", preset).any()


@pytest.mark.parametrize("size", [(1, 1), (1, 9), (9, 1), (37, 20)], ids=str)
def test_identical_small_frames_give_exactly_zero(checked_or_gpu, tmp_path, size):
    assert not flow(checked_or_gpu, tmp_path, texture(*size), texture(*size)).any()


def test_the_defaults_additions_help_on_a_real_pair(cpu, tmp_path):
    views = [cv2.imread(str(DATA / "motorcycle" / name), cv2.IMREAD_GRAYSCALE) for name in ("left.png", "right.png")]
    disparity = cv2.imread(str(DATA / "motorcycle" / "truth.png"), cv2.IMREAD_UNCHANGED) / 256

    def error(*options):
        field = flow(cpu, tmp_path, *views, *options)
        return np.hypot(field[..., 0] + disparity, field[..., 1])[disparity > 0].mean()

    default = error()
    assert default < 2.9
    for option in ("--contrast-sigma=0", "--propagations=0", "--inertia=0", "--no-skip-outside"):
        assert error(option) > default, option


def starting_field(folder, size, vector):
    path = folder / "start.flo"
    path.write_bytes(flo_bytes(np.full((*size[::-1], 2), vector, np.float32)))
    return f"--initial={path}"


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("levels", [1, 2])
def test_a_starting_field_reaches_what_the_levels_cannot(device, tmp_path, preset, levels):
    size, shift = (200, 150), (31.5, -22)

    def error(*options):
        field = flow(device, tmp_path, *moved(*size, shift), "-p", preset, f"--levels={levels}", *options)
        return distance(field, shift)[40:-10, 10:-50].mean()

    assert error(starting_field(tmp_path, size, (31, -21.5))) < 0.1
    assert error() > 5


def test_a_starting_field_stays_where_nothing_corrects_it(checked_or_gpu, tmp_path):
    blank = np.full((35, 50), 90, np.uint8)
    field = flow(checked_or_gpu, tmp_path, blank, blank, starting_field(tmp_path, (50, 35), (3, -7)))
    assert distance(field, (3, -7)).max() < 1e-3


def test_the_median_filters_the_result(cpu, tmp_path, motorcycle):
    def median_of_5(field, axis):
        padded = np.pad(field, [(2, 2) if i == axis else (0, 0) for i in range(3)], "edge")
        return np.median(np.lib.stride_tricks.sliding_window_view(padded, 5, axis), axis=3)

    plain, filtered = (flow(cpu, tmp_path, *motorcycle, "--levels=1", switch) for switch in ("--no-median", "--median"))
    assert np.array_equal(filtered, median_of_5(median_of_5(plain, 0), 1))


@pytest.mark.parametrize(
    "options",
    [["--no-cascade"], ["--scale=0.9"], ["--gaussian", "--window=13"], ["--window=31"], ["--contrast-sigma=4"]],
    ids=" ".join,
)
def test_the_default_works_with_other_options(cpu, tmp_path, options):
    assert distance(flow(cpu, tmp_path, *moved(150, 110, (6.3, -4)), *options), (6.3, -4)).mean() < 0.1


def test_classic_gives_opencvs_result(device, tmp_path, motorcycle):
    difference = distance(flow(device, tmp_path, *motorcycle, "-p", "classic"), opencv_flow(*motorcycle, CLASSIC))
    assert np.median(difference) < 0.01


@pytest.mark.parametrize(
    ("changes", "gaussian"),
    [
        ({"iterations": 10}, False),
        ({"levels": 1}, False),
        ({"levels": 32, "scale": 0.8}, False),
        ({"scale": 0.3}, False),
        ({"window": 5}, False),
        ({"window": 41}, False),
        ({"window": 21}, True),
        ({"poly-n": 7, "poly-sigma": 1.5}, False),
        ({"poly-n": 2}, False),
    ],
    ids=str,
)
def test_options_mean_what_opencvs_do(device, tmp_path, motorcycle, changes, gaussian):
    params = {**CLASSIC, "iterations": 3, **changes}
    options = ["--preset=classic"] + [f"--{name}={value}" for name, value in params.items()] + ["--gaussian"] * gaussian
    margin = 160  # of flat grey, as the two weigh the pixels at a level's edge differently
    frames = [np.pad(view, margin, constant_values=128) for view in motorcycle]
    difference = distance(flow(device, tmp_path, *frames, *options), opencv_flow(*frames, params, gaussian))
    difference = difference[margin:-margin, margin:-margin]
    assert np.median(difference) < 1e-4
    assert np.percentile(difference, 95) < 1e-2


def test_only_the_edges_are_weighted_down(device, tmp_path):
    """In low contrast the damping makes every pixel's weight show in its flow."""
    frames = [frame // 8 for frame in moved(40, 30)]
    field = flow(device, tmp_path, *frames, "-p", "classic", "--window=3", "--iterations=1")
    assert distance(field, opencv_flow(*frames, {**CLASSIC, "window": 3, "iterations": 1}))[8:-8, 8:-8].max() < 1e-3
    speed = distance(field, (0, 0))
    assert speed[0].mean() < speed[8:-8, 8:-8].mean() / 5


@pytest.mark.parametrize("preset", PRESETS)
def test_min_side_limits_the_levels(cpu, tmp_path, preset):
    def run(*options):
        return flow(cpu, tmp_path, *moved(100, 64), "-p", preset, *options)

    assert np.array_equal(run("--levels=32", "--min-side=17"), run("--levels=2"))
    assert not np.array_equal(run("--levels=32", "--min-side=16"), run("--levels=2"))


@pytest.mark.parametrize(
    "options",
    [
        [],
        ["-p", "classic"],
        ["-p", "classic", "--gaussian", "--window=19", "--iterations=2", "--scale=0.7", "--min-side=4", "--levels=32"],
        ["-p", "classic", "--window=33", "--iterations=2", "--poly-n=7"],
    ],
    ids=" ".join,
)
def test_gpu_agrees_with_cpu(cpu, gpu, tmp_path, options):
    frames = moved(97, 66)
    difference = distance(flow(gpu, tmp_path, *frames, *options), flow(cpu, tmp_path, *frames, *options))
    assert np.median(difference) < 1e-4
    assert np.percentile(difference, 95) < 1e-3


def check_sequence(tools):
    frames = [texture(70, 40, (0.9 * i * i, -0.5 * i)) for i in range(4)]
    options = (TOOL, "--iterations=2", "--min-side=16", "-")
    pairs = [tools.run(*options, stdin=y4m_bytes(frames[i : i + 2])) for i in range(3)]
    assert len(set(pairs)) == 3
    assert tools.run(*options, stdin=y4m_bytes(frames)) == b"".join(pairs)


def test_a_sequence_is_its_pairs_on_the_cpu(checked):
    check_sequence(checked)


def test_a_sequence_is_its_pairs_on_the_gpu(gpu):
    check_sequence(gpu)


@pytest.mark.parametrize("options", [[], ["-p", "classic"], ["--gaussian", "--window=9", "--iterations=15"]], ids=str)
def test_bytes_do_not_depend_on_threads(cpu, tmp_path, options):
    """One thread takes each tile through several iterations, so the frames are two tiles each way."""
    frames = moved(331, 203)
    assert len({flow(cpu, tmp_path, *frames, "-j", threads, *options).tobytes() for threads in (1, 2, 7)}) == 1


@pytest.mark.parametrize("size", [(1, 1), (2, 1), (1, 9), (17, 13), (3, 5000), (5000, 3)], ids=str)
@pytest.mark.parametrize("preset", PRESETS)
def test_any_size_gives_finite_flow(cpu, checked, tmp_path, size, preset):
    for tools in (cpu, checked):
        assert np.isfinite(flow(tools, tmp_path, *moved(*size), "-p", preset, "--iterations=2", "--min-side=4")).all()


@pytest.mark.gpu
def test_8k_frames(real_gpu, tmp_path):
    frame = np.tile(texture(960, 540), (8, 8))
    assert np.median(distance(flow(real_gpu, tmp_path, frame, np.roll(frame, 9, 0))[::8, ::8], (0, 9))) < 0.01


@pytest.mark.parametrize("size", [(2, 1), (1, 9), (3, 150), (150, 3)], ids=str)
def test_thin_frames_on_the_gpu(cpu, gpu, tmp_path, size):
    fields = [flow(tools, tmp_path, *moved(*size), "--iterations=2") for tools in (cpu, gpu)]
    assert distance(*fields).max() < 1e-3


@pytest.mark.parametrize("preset", PRESETS)
def test_blank_frames_are_at_rest(device, tmp_path, preset):
    blank = np.full((70, 90), 201, np.uint8)
    assert np.abs(flow(device, tmp_path, blank, blank // 2, "-p", preset)).max() < 1e-6


@pytest.mark.parametrize("preset", PRESETS)
def test_straight_edges_do_not_blow_up(device, tmp_path, preset):
    """Along diagonal stripes the equations are singular, and only rounding tells the rest."""
    diagonal = np.arange(120) + np.arange(120)[:, None]
    first, second = (np.where((diagonal - shift) % 12 < 6, 0, 255).astype(np.uint8) for shift in (0, 1))
    field = flow(device, tmp_path, first, second, "-p", preset, "--levels=1")
    assert distance(field, (0, 0))[30:-30, 30:-30].max() < 2


@pytest.mark.parametrize("preset", PRESETS)
def test_samples_far_beyond_white_give_finite_flow(device, tmp_path, preset):
    frames = [frame.astype(np.float32) * 1e20 for frame in moved(70, 66)]
    assert np.isfinite(flow(device, tmp_path, *frames, "-p", preset, "--white=1")).all()


@pytest.mark.parametrize(("kind", "white"), [(np.uint16, 4095), (np.uint16, 65535), (np.float32, 1)])
def test_deep_frames_give_the_same_flow(device, tmp_path, kind, white):
    frames = moved(320, 240, (2.8, 0))
    deep = [(frame * (white / 255) + (0.5 if white > 1 else 0)).astype(kind) for frame in frames]
    assert distance(flow(device, tmp_path, *deep), flow(device, tmp_path, *frames)).max() < 0.05


@pytest.mark.parametrize(
    "option",
    [
        "window=12",
        "window=257",
        "levels=0",
        "scale=1",
        "iterations=0",
        "poly-n=16",
        "poly-sigma=0",
        "contrast-sigma=0.1",
        "noise=0",
        "inertia=-1",
        "reach=0",
    ],
)
def test_a_bad_parameter_is_a_usage_error(checked, tmp_path, option):
    frame = save(tmp_path / "a.pgm", texture(8, 8))
    assert option.split("=")[0] in checked.refuse(2, TOOL, f"--{option}", frame, frame)
