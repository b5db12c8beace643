"""cv-sgm as a whole. Its stages are held to a plain reference in stage/sgm_test.c."""

import io
import re

import cv2
import numpy as np
import pytest

from support.builds import DATA
from support.files import pgm_bytes, read_pfm, save, y4m_bytes

MOTORCYCLE = [DATA / "motorcycle" / name for name in ("left.png", "right.png")]


def noise(width, height, seed=0):
    """Texture with no period, so that only one disparity fits."""
    random = np.random.default_rng(seed)
    layers = (cv2.GaussianBlur(random.normal(size=(height, width)), (0, 0), s) * s for s in (0.8, 3, 9))
    return np.rint(128 + 70 * sum(layers)).clip(0, 255).astype(np.uint8)


def shifted_views(width, height, disparity):
    scene = noise(width + abs(disparity), height)
    views = scene[:, :width], scene[:, abs(disparity) :]
    return views if disparity >= 0 else views[::-1]


def save_pair(folder, views):
    return [save(folder / name, view) for name, view in zip(("left", "right"), views, strict=True)]


def disparity_of(tools, *arguments, **options):
    (disparity,) = read_pfm(tools.run("cv-sgm", *arguments, **options))
    return disparity


def motorcycle_views():
    return [cv2.cvtColor(cv2.imread(str(path)), cv2.COLOR_BGR2GRAY) for path in MOTORCYCLE]


def motorcycle_truth():
    truth = cv2.imread(str(DATA / "motorcycle" / "truth.png"), cv2.IMREAD_UNCHANGED) / 256
    return truth, truth > 0


@pytest.mark.parametrize("preset", ["default", "classic"])
@pytest.mark.parametrize(
    ("shift", "options"),
    [(0, []), (7, []), (31, ["-D", 32]), (-40, ["--min-disparity", -64]), (90, ["--min-disparity", 90, "-D", 1])],
)
def test_shift_is_found_up_to_the_borders(device, tmp_path, preset, shift, options):
    pair = save_pair(tmp_path, shifted_views(300, 80, shift))
    found = np.abs(disparity_of(device, "-p", preset, *options, *pair) - shift) < 0.5
    assert found.mean() > 0.9
    assert found[:, :5].mean() > 0.6
    assert found[:, -5:].mean() > 0.6


def test_fractions_of_a_pixel(cpu, tmp_path):
    scene = noise(300, 80).astype(np.float32) / 255
    moved = cv2.warpAffine(scene, np.float32([[1, 0, -5.5], [0, 1, 0]]), (300, 80), flags=cv2.INTER_CUBIC)
    pair = save_pair(tmp_path, (scene, moved.clip(0, 1)))
    assert np.median(np.abs(disparity_of(cpu, "-D", 16, *pair) - 5.5)) < 0.4
    assert np.median(np.abs(disparity_of(cpu, "-D", 16, "--subpixel", "none", *pair) - 5.5)) == 0.5


def test_fewer_errors_than_opencv_and_than_classic(device):
    truth, known = motorcycle_truth()
    matcher = cv2.StereoSGBM_create(0, 64, 5, 200, 800, 1, mode=cv2.STEREO_SGBM_MODE_HH)
    theirs = matcher.compute(*motorcycle_views()) / 16
    default, classic = (disparity_of(device, "-D", 64, "-p", name, *MOTORCYCLE) for name in ("default", "classic"))
    wrong = [(np.abs(result - truth) > 2)[known].mean() for result in (default, classic, theirs)]
    assert wrong == sorted(wrong)
    both = np.isfinite(classic) & (theirs >= 0)
    assert np.median(np.abs(classic - theirs)[both]) < 0.25


OPTION_SETS = [
    [],
    ["-p", "classic"],
    ["--fill", "--census", "5x5", "--paths", 8, "--min-disparity", -9],
    ["--p2", 300, "--subpixel", "parabola", "--no-median", "--lr-tolerance", 0, "--speckle-size", 9],
    ["--p1", 0, "--p2", 4000, "--edge-gain", 2, "--uniqueness", 1, "--lr-tolerance", -1, "--no-edge-median"],
]


def assert_same_on_both(cpu, gpu, folder, arguments):
    outputs = []
    for tools in (cpu, gpu):
        disparity = tools.run("cv-sgm", "-q", "--confidence", folder / "confidence.pfm", *arguments)
        outputs.append((disparity, (folder / "confidence.pfm").read_bytes()))
    assert outputs[0] == outputs[1]


@pytest.mark.parametrize("count", [1, 100, 257, 1024])
@pytest.mark.parametrize("options", OPTION_SETS, ids=range(len(OPTION_SETS)))
def test_gpu_gives_the_same_bytes_on_a_tiny_pair(cpu, gpu, tmp_path, count, options):
    pair = save_pair(tmp_path, shifted_views(17, 13, 2))
    assert_same_on_both(cpu, gpu, tmp_path, ["-D", count, "--speckle-size", 5, *options, *pair])


@pytest.mark.parametrize("count", [1, 100, 257, 1024])
@pytest.mark.parametrize("options", OPTION_SETS, ids=range(len(OPTION_SETS)))
@pytest.mark.gpu
def test_gpu_gives_the_same_bytes_on_a_real_pair(cpu, real_gpu, tmp_path, count, options):
    pair = save_pair(tmp_path, [cv2.resize(view, (1242, 375)) for view in motorcycle_views()])
    assert_same_on_both(cpu, real_gpu, tmp_path, ["-D", count, *options, *pair])


def test_gpu_gives_the_same_bytes_in_strips_with_a_mask_and_deep_input(cpu, gpu, tmp_path):
    left, right = (view[100:300, 300:340].astype(np.uint16) * 13 for view in motorcycle_views())
    mask = save(tmp_path / "mask", (noise(40, 200) > 100).astype(np.uint8))
    frame = save(tmp_path / "both", np.hstack([left, right]))
    arguments = ["-D", 100, "--memory", "3M", "-m", mask, "--side-by-side", frame]
    assert_same_on_both(cpu, gpu, tmp_path, arguments)


@pytest.mark.parametrize("preset", ["default", "classic"])
def test_bytes_do_not_depend_on_threads_or_instruction_set(cpu, preset):
    arguments = ["cv-sgm", "-p", preset, "-D", 70, *MOTORCYCLE]
    expected = cpu.run(*arguments, "-j", 1)
    assert cpu.run(*arguments, "-j", 7) == expected
    assert cpu.run(*arguments, "-j", 64, env={"CV_CPU": "baseline"}) == expected


def test_deep_input_gives_the_8_bit_result(device, tmp_path):
    views = [view[150:300] for view in motorcycle_views()]
    expected = disparity_of(device, "-D", 64, *save_pair(tmp_path, views))
    sixteen = save_pair(tmp_path, [view.astype(np.uint16) * 257 for view in views])
    assert np.array_equal(disparity_of(device, "-D", 64, "--white", 65535, *sixteen), expected)
    for deepen in (lambda view: view.astype(np.uint16) * 16, lambda view: view.astype(np.float32) / 255):
        got = disparity_of(device, "-D", 64, *save_pair(tmp_path, [deepen(view) for view in views]))
        assert np.isclose(got, expected, atol=0.25).mean() > 0.98


def test_deep_input_is_not_cut_to_8_bits(device, tmp_path):
    faint = [view.astype(np.uint16) // 2 + 257 * 200 for view in shifted_views(200, 60, 9)]
    assert (np.abs(disparity_of(device, "-D", 32, *save_pair(tmp_path, faint)) - 9) < 0.5).mean() > 0.9


def test_black_pixels_match_like_any_others(device, tmp_path):
    views = [np.where(view > 128, 200, 0).astype(np.uint8) for view in shifted_views(200, 60, 6)]
    dark = disparity_of(device, "-D", 16, *save_pair(tmp_path, views))
    assert np.array_equal(dark, disparity_of(device, "-D", 16, *save_pair(tmp_path, [view + 50 for view in views])))
    assert (np.abs(dark - 6) < 0.5)[views[0] == 0].mean() > 0.9


def test_large_p2_never_wraps(device, tmp_path):
    pair = save_pair(tmp_path, shifted_views(200, 60, 6))
    for p2 in (127, 128, 255, 256, 300, 4000):
        assert (np.abs(disparity_of(device, "-D", 16, "--p2", p2, *pair) - 6) < 0.5).mean() > 0.99
    classic = ["cv-sgm", "-p", "classic", "-D", 64, *MOTORCYCLE, "--p2"]
    assert len({device.run(*classic, p2) for p2 in (300 - 256, 255, 300)}) == 3


def test_fill_and_confidence(device, tmp_path):
    truth, known = motorcycle_truth()
    sparse = disparity_of(device, "-D", 64, *MOTORCYCLE)
    dense = disparity_of(device, "-D", 64, "--fill", "--confidence", tmp_path / "c.npy", *MOTORCYCLE)
    matched, confidence = np.isfinite(sparse), np.load(tmp_path / "c.npy")
    assert np.isfinite(dense).all()
    assert np.array_equal(dense[matched], sparse[matched])
    assert not confidence[~matched].any()
    wrong = np.abs(dense - truth) > 2
    assert wrong[known & (confidence > 0.7)].mean() < wrong[known & matched & (confidence < 0.3)].mean() / 5
    device.run("cv-sgm", "-D", 64, "--confidence", tmp_path / "c.png", *MOTORCYCLE)
    assert np.abs(cv2.imread(str(tmp_path / "c.png"), cv2.IMREAD_UNCHANGED) / 65535 - confidence).max() < 1e-5


def test_masked_pixels_stay_unknown_and_sway_nothing(checked, tmp_path):
    left, right = shifted_views(120, 60, 5)
    mask = np.full((60, 120), 255, np.uint8)
    mask[10:50, 40:80] = 0
    arguments = ["-D", 16, "--fill", "-m", save(tmp_path / "mask", mask)]
    plain = disparity_of(checked, *arguments, *save_pair(tmp_path, (left, right)))
    assert np.array_equal(np.isinf(plain), mask == 0)
    left = left.copy()
    left[13:47, 43:77] = noise(34, 34, seed=5)
    assert np.array_equal(disparity_of(checked, *arguments, *save_pair(tmp_path, (left, right))), plain)


def test_side_by_side_stream(checked, tmp_path):
    pairs = [shifted_views(90, 40, shift) for shift in (3, 8)]
    stream = y4m_bytes([np.hstack(views) for views in pairs])
    expected = b"".join(checked.run("cv-sgm", "-D", 16, *save_pair(tmp_path, views)) for views in pairs)
    assert checked.run("cv-sgm", "-D", 16, "--side-by-side", "-", stdin=stream) == expected


def test_kitti_png_keeps_zero_and_refuses_what_it_cannot_hold(checked, tmp_path):
    out = tmp_path / "d.png"
    checked.run("cv-sgm", "-D", 8, "-o", out, *save_pair(tmp_path, shifted_views(60, 40, 0)))
    assert (cv2.imread(str(out), cv2.IMREAD_UNCHANGED) == 1).all()
    out.unlink()
    for shift in (-4, 260):
        pair = save_pair(tmp_path, shifted_views(600, 20, shift))
        assert "pfm" in checked.refuse(1, "cv-sgm", "-q", "--min-disparity", shift - 2, "-D", 5, "-o", out, *pair)
        assert not out.exists()
        assert (
            np.median(np.load(io.BytesIO(checked.run("cv-sgm", "--min-disparity", shift, "-D", 1, "-f", "npy", *pair))))
            == shift
        )


def test_automatic_range_covers_the_scene(device):
    done = device.attempt("cv-sgm", "-v", "-D", "auto", *MOTORCYCLE)
    top = int(re.search(rb"range: 0 to (\d+)", done.stderr)[1])
    assert motorcycle_truth()[0].max() < top < 100
    assert done.stdout == device.run("cv-sgm", "-D", top + 1, *MOTORCYCLE)


def test_automatic_range_follows_each_pair(device):
    shifts = [4, 70, 4]
    stream = b"".join(pgm_bytes(np.hstack(shifted_views(300, 60, shift))) for shift in shifts)
    maps = read_pfm(device.run("cv-sgm", "-D", "auto", "--side-by-side", "-", stdin=stream))
    assert [round(float(np.median(disparity))) for disparity in maps] == shifts


@pytest.mark.parametrize(
    ("views", "cause"),
    [
        (lambda: [np.full((100, 200), 90, np.uint8)] * 2, "cannot tell"),
        (lambda: [noise(300, 200, seed) for seed in (1, 2)], "cannot tell"),
        (lambda: shifted_views(9, 9, 1), "cannot tell"),
        (lambda: motorcycle_views()[::-1], "swapped"),
    ],
)
def test_automatic_range_fails_loudly(cpu, tmp_path, views, cause):
    assert cause in cpu.refuse(1, "cv-sgm", "-D", "auto", *save_pair(tmp_path, views()))


@pytest.mark.parametrize(
    ("arguments", "warning"),
    [
        (["-D", 64, *MOTORCYCLE], ""),
        (["-D", 32, *MOTORCYCLE], "too small"),
        (["-D", 32, "--fill", *MOTORCYCLE], "too small"),
        (["-D", 32, "-q", *MOTORCYCLE], ""),
        (["--min-disparity", 25, *MOTORCYCLE], "--min-disparity"),
        (MOTORCYCLE[::-1], "swapped"),
    ],
)
def test_warnings_about_the_range(cpu, arguments, warning):
    done = cpu.attempt("cv-sgm", *arguments)
    assert (done.returncode, len(done.stderr.splitlines())) == (0, 1 if warning else 0)
    assert warning in done.stderr.decode()


@pytest.mark.parametrize("preset", ["default", "classic"])
def test_strips_change_nothing(device, preset):
    arguments = ["-p", preset, "-D", 128, *MOTORCYCLE]
    least = re.search(r"--memory (\d+)M", device.refuse(1, "cv-sgm", "--memory", "1M", *arguments))[1]
    done = device.attempt("cv-sgm", "-v", "--memory", f"{least}M", *arguments)
    assert int(re.search(rb"strips: (\d+)", done.stderr)[1]) > 1
    assert int(re.search(rb"memory: (\d+) MiB", done.stderr)[1]) <= int(least)
    assert done.stdout == device.run("cv-sgm", *arguments)


@pytest.mark.parametrize("size", [(1, 1), (3, 500), (500, 3)])
def test_odd_sizes_and_blank_views(checked, tmp_path, size):
    blank = np.zeros(size[::-1], np.uint8)
    disparity = disparity_of(checked, "--fill", "-D", 40, *save_pair(tmp_path, (blank, blank)))
    assert disparity.shape == blank.shape
    assert ((disparity >= 0) & (disparity < 40)).all()


@pytest.mark.parametrize(
    ("status", "options", "words"),
    [
        (2, ["-D", 0], "1 to 1024, or auto"),
        (2, ["-D", 1025], "1 to 1024"),
        (2, ["--p2", 4001], "0 to 4000"),
        (2, ["--p1", 200], "must not be above p2"),
        (2, ["--memory", "lots"], "such as 512M"),
        (2, ["--confidence", "c.jpg"], "cannot write .jpg"),
        (2, ["--confidence", "-"], "two outputs"),
        (2, ["--confidence", "/dev/stdout"], "two outputs"),
        (2, ["-o", "new/d.pfm", "--confidence", "./new/d.pfm"], "two outputs"),
        (2, ["third.png"], "LEFT RIGHT"),
        (1, ["-m", "absent.png"], "absent.png: No such file"),
        (1, ["-m", MOTORCYCLE[0]], "is 741x500"),
    ],
)
def test_refusals(checked, tmp_path, status, options, words):
    assert words in checked.refuse(
        status, "cv-sgm", *save_pair(tmp_path, shifted_views(17, 13, 1)), *options, cwd=tmp_path
    )


def test_side_by_side_needs_an_even_width(checked):
    assert "even width" in checked.refuse(1, "cv-sgm", "--side-by-side", "-", stdin=pgm_bytes(noise(17, 13)))


@pytest.mark.parametrize("options", [[], ["--fill"]])
def test_a_later_pair_of_a_batch_can_raise_the_warning(cpu, options):
    stream = b"".join(pgm_bytes(np.hstack(shifted_views(300, 60, shift))) for shift in (4, 50, 60))
    done = cpu.attempt("cv-sgm", "-D", 32, "--side-by-side", *options, "-", stdin=stream)
    assert re.fullmatch(rb"cv-sgm: warning: stdin: frame 1: the range is too small.*\n", done.stderr)


@pytest.mark.parametrize("options", [[], ["--fill"]])
def test_unrelated_views_raise_a_warning(cpu, tmp_path, options):
    pair = save_pair(tmp_path, [np.random.default_rng(seed).integers(0, 256, (200, 300), np.uint8) for seed in (1, 2)])
    assert b"found no match" in cpu.attempt("cv-sgm", *options, *pair).stderr


def test_the_survey_honours_white_and_the_mask(cpu, tmp_path):
    views = [view.astype(np.uint16) for view in shifted_views(300, 80, 20)]
    views[0][0, 0] = 65535
    assert round(float(np.median(disparity_of(cpu, "--white", 255, "-D", "auto", *save_pair(tmp_path, views))))) == 20
    far = cv2.erode((np.abs(motorcycle_truth()[0] - 16) < 10).astype(np.uint8), np.ones((5, 5)))
    assert cpu.attempt("cv-sgm", "-D", 32, "-m", save(tmp_path / "mask", far), *MOTORCYCLE).stderr == b""


@pytest.mark.parametrize("joined", [False, True])
def test_masked_pixels_do_not_set_the_white(checked, tmp_path, joined):
    mask = np.ones((60, 120), np.uint8)
    mask[:, 70:] = 0
    views = [view.astype(np.uint16) * 15 for view in shifted_views(120, 60, 5)]

    def disparity():
        frames = ["--side-by-side", save(tmp_path / "both", np.hstack(views))] if joined else save_pair(tmp_path, views)
        return disparity_of(checked, "-D", 16, "-m", save(tmp_path / "mask", mask), *frames)

    plain = disparity()
    for view in views:
        view[20:40, 100:110] = 65535
    assert np.array_equal(disparity(), plain)
