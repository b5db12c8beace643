"""What the dense flow tools do around their methods: resizing, masks and occlusion."""

import cv2
import numpy as np
import pytest

from support.builds import DATA
from support.files import flo_bytes, read_flo, read_table, save, y4m_bytes
from support.scenes import texture

FLOW = "cv-farneback"
both_tools = pytest.mark.parametrize("tool", ["cv-farneback", "cv-hsflow"])


def estimate(tools, folder, pair, *options, tool=FLOW):
    (flow,) = read_flo(tools.run(tool, *options, save(folder / "a", pair[0]), save(folder / "b", pair[1])))
    return flow


def moved_pair(width, height, shift):
    return [texture(width, height), texture(width, height, shift)]


def distance(flow, other):
    return np.linalg.norm(flow - other, axis=2)


def read_picture(path):
    return cv2.imread(str(path), cv2.IMREAD_UNCHANGED)


def box_mask(folder, shape, box):
    """The option that masks `box`, and the pixels that it keeps."""
    kept = np.ones(shape, bool)
    kept[box] = False
    return ["-m", save(folder / "mask", kept.astype(np.uint8))], kept


@both_tools
@pytest.mark.parametrize(
    ("options", "size"),
    [(["--short-side", 50], (67, 50)), (["--size", "80x30"], (80, 30)), (["--short-side", 150], (200, 150))],
)
def test_flow_is_in_resized_pixels(device, tmp_path, tool, options, size):
    flow = estimate(device, tmp_path, moved_pair(160, 120, (-2, 3)), *options, tool=tool)
    assert flow.shape[1::-1] == size
    np.testing.assert_allclose(np.median(flow, (0, 1)), (-2 * size[0] / 160, 3 * size[1] / 120), atol=0.1)


def test_the_short_side_of_an_upright_frame_is_its_width(checked, tmp_path):
    assert estimate(checked, tmp_path, moved_pair(20, 45, (1, 0)), "--short-side", 8).shape == (18, 8, 2)


def test_the_frames_own_size_changes_nothing(cpu, tmp_path):
    pair = moved_pair(50, 40, (1, 0))
    np.testing.assert_array_equal(estimate(cpu, tmp_path, pair, "--size", "50x40"), estimate(cpu, tmp_path, pair))


def test_fine_detail_does_not_alias(cpu, tmp_path):
    # Sampled at every fourth pixel, this still grating would be a coarse one that pins the flow.
    grating = 60 * np.sin(2 * np.pi * np.arange(320) / 3.6)
    pair = [np.rint(64 + frame / 2 + grating).astype(np.uint8) for frame in moved_pair(320, 200, (4, 0))]
    assert np.median(distance(estimate(cpu, tmp_path, pair, "--short-side", 50), (1, 0))) < 0.1


@both_tools
def test_a_deep_picture_keeps_its_fine_levels(cpu, tmp_path, tool):
    # All the texture lies within one 8-bit level.
    pair = [frame.astype(np.uint16) + 0xC000 for frame in moved_pair(96, 64, (1.5, 2))]
    assert np.median(distance(estimate(cpu, tmp_path, pair, tool=tool), (1.5, 2))) < 0.1


@both_tools
def test_a_deep_scene_gives_the_same_flow_at_each_depth(cpu, tmp_path, tool):
    scene = [cv2.GaussianBlur(frame / 255, (0, 0), 0.6) for frame in moved_pair(160, 120, (1.3, 2.2))]
    expected = estimate(cpu, tmp_path, [frame.astype(np.float32) for frame in scene], tool=tool)
    for kind, white in [(np.uint8, 255), (np.uint16, 4095), (np.uint16, 65535)]:
        flow = estimate(cpu, tmp_path, [np.rint(frame * white).astype(kind) for frame in scene], tool=tool)
        assert np.percentile(distance(flow, expected), 99) < 0.05


@pytest.mark.parametrize(("kind", "gain", "glare"), [(np.uint8, 1, 255), (np.uint16, 16, 65535), (float, 1 / 255, 9)])
@pytest.mark.parametrize("options", [[], ["--short-side", 20]])
def test_what_a_mask_hides_has_no_effect(checked, tmp_path, options, kind, gain, glare):
    mask, kept = box_mask(tmp_path, (40, 60), np.s_[10:22, 30:48])
    pair = [frame.astype(kind) * gain for frame in moved_pair(60, 40, (2, 1))]
    flow = estimate(checked, tmp_path, pair, *mask, *options)
    np.testing.assert_array_equal(flow[..., 0] < 1e9, kept[1::2, 1::2] if options else kept)
    pair[0][~kept], pair[1][~kept] = glare, 0
    np.testing.assert_array_equal(estimate(checked, tmp_path, pair, *mask, *options), flow)


@both_tools
def test_a_masked_caption_does_not_drag_the_flow_beside_it(device, tmp_path, tool):
    shift, box = (2.5, -1.5), np.s_[50:74, 40:130]
    pair = moved_pair(170, 120, shift)
    for frame in pair:
        frame[box] = 0
        cv2.putText(frame, "12:34:56", (44, 68), cv2.FONT_HERSHEY_SIMPLEX, 0.6, 255, 2)
    mask, kept = box_mask(tmp_path, (120, 170), box)
    beside = kept & (cv2.erode(kept.astype(np.uint8), np.ones((17, 17))) == 0)
    plain, masked = (distance(estimate(device, tmp_path, pair, *m, tool=tool), shift)[beside] for m in ([], mask))
    assert masked.mean() < 0.6 * plain.mean()


def test_statistics_leave_masked_pixels_out(checked, tmp_path):
    clip = y4m_bytes(moved_pair(60, 40, (0, 2)))
    mask, kept = box_mask(tmp_path, (40, 60), np.s_[:, :30])
    (flow,) = read_flo(checked.run(FLOW, "-", *mask, stdin=clip))
    (row,) = read_table(checked.run(FLOW, "-", *mask, "-f", "tsv", stdin=clip))
    assert float(row["mean_v"]) == pytest.approx(flow[kept][:, 1].mean(), abs=1e-4)
    mask, _ = box_mask(tmp_path, (40, 60), np.s_[:])
    (row,) = read_table(checked.run(FLOW, "-", *mask, "-f", "tsv", stdin=clip))
    assert list(row.values())[3:] == ["nan"] * 4


def test_masked_flow_is_no_motion_in_pictures(checked, tmp_path):
    mask, _ = box_mask(tmp_path, (40, 60), np.s_[:, :32])
    options = [*mask, "--bound", 8, "-o", tmp_path / "%a.jpg"]
    assert not checked.attempt(FLOW, "-", *options, stdin=y4m_bytes(moved_pair(60, 40, (0, 2)))).stderr
    assert (read_picture(tmp_path / "y.jpg")[:, :32] == 128).all()


@both_tools
def test_occlusion_lies_ahead_of_a_moving_patch(device, tmp_path, tool):
    photograph = cv2.imread(str(DATA / "sequence" / "frames" / "000.png"), cv2.IMREAD_GRAYSCALE)
    pair = [photograph[:160, left : left + 220].copy() for left in (0, 3)]
    for frame, left in zip(pair, (70, 75), strict=True):
        frame[45:115, left : left + 70] = texture(70, 70, seed=1)
    hidden = np.zeros((160, 220), bool)
    hidden[45:115, 140:148] = True
    options = ["--occlusion", tmp_path / "occlusion.png"]
    flow = estimate(device, tmp_path, pair, *options, tool=tool)
    np.testing.assert_array_equal(flow, estimate(device, tmp_path, pair, tool=tool))
    occlusion = read_picture(tmp_path / "occlusion.png")
    assert set(np.unique(occlusion)) == {0, 255}
    assert (occlusion[hidden] > 0).mean() > 0.6
    assert (occlusion[:, :3] > 0).mean() > 0.7, "these pixels leave the frame"
    assert (occlusion[:, 3:][~hidden[:, 3:]] > 0).mean() < 0.06


def test_occlusion_has_its_own_template_beside_x_and_y(checked, tmp_path):
    mask, kept = box_mask(tmp_path, (40, 60), np.s_[10:20, 20:30])
    outputs = ["-o", tmp_path / "out/%a%d.jpg", "--occlusion", tmp_path / "out/o%d.pgm", "--start-number", 1]
    checked.run(FLOW, "-", *mask, *outputs, stdin=y4m_bytes([texture(60, 40)] * 3))
    names = sorted(path.name for path in (tmp_path / "out").iterdir())
    assert names == ["o1.pgm", "o2.pgm", "x1.jpg", "x2.jpg", "y1.jpg", "y2.jpg"]
    np.testing.assert_array_equal(read_picture(tmp_path / "out/o2.pgm") == 0, kept)


def every_option(folder, shape):
    (folder / "start").write_bytes(flo_bytes(np.full((*shape, 2), 0.5)))
    mask, _ = box_mask(folder, shape, np.s_[5:9, 2:7])
    return [*mask, "--initial", folder / "start", "--warm-start", "--step", -2, "--occlusion", folder / "%d.pgm"]


@both_tools
def test_gpu_agrees_with_cpu(cpu, gpu, tmp_path, tool):
    clip = y4m_bytes([texture(50, 37, (k / 2, 0)) for k in range(4)])
    options = [*every_option(tmp_path, (37, 50)), "--short-side", 24, "-p", "classic", "--iterations", 2]
    flows, occlusions = [], []
    for tools in (cpu, gpu):
        flows.append(read_flo(tools.run(tool, *options, "-", stdin=clip))[1])
        occlusions.append(read_picture(tmp_path / "1.pgm"))
    assert np.median(distance(*flows)) < 0.001
    assert (occlusions[0] != occlusions[1]).mean() < 0.01


def test_bytes_depend_on_neither_threads_nor_instruction_set(cpu, tmp_path):
    clip = y4m_bytes([texture(150, 140, (k, 0)) for k in range(4)])
    command = [FLOW, *every_option(tmp_path, (140, 150)), "--short-side", 99, "-"]
    assert cpu.run(*command, "-j", 3, stdin=clip) == cpu.run(*command, "-j", 1, stdin=clip, env={"CV_CPU": "baseline"})


@both_tools
def test_identical_frames_give_zero_through_every_stage(device, tmp_path, tool):
    mask, _ = box_mask(tmp_path, (50, 70), np.s_[10:20, 20:30])
    options = [*mask, "--short-side", 37, "--warm-start", "-f", "tsv"]
    rows = read_table(device.run(tool, *options, "-", stdin=y4m_bytes([texture(70, 50)] * 3)))
    assert [float(row["max_magnitude"]) for row in rows] == [0, 0]


@both_tools
@pytest.mark.parametrize(("size", "resized"), [((1, 1), "17x13"), ((17, 13), "1x1"), ((3, 5000), "2x3000")])
def test_blank_frames_of_any_size(checked, tmp_path, tool, size, resized):
    clip = y4m_bytes([np.full(size[::-1], 200, np.uint8)] * 3)
    options = [*every_option(tmp_path, size[::-1]), "--size", resized, "--iterations", 1]
    (flow,) = read_flo(checked.run(tool, *options, "-", stdin=clip))
    assert np.isfinite(flow).all()
    assert (np.abs(flow) < 1000).any()


@pytest.mark.parametrize(
    ("status", "options", "words"),
    [
        *((2, ["--size", text], "such as 340x256") for text in ["340", "340x", "x9", "0x10", "9x-9", "9x9x9", "9.5x9"]),
        (2, ["--size", "70000x9"], "70000x9"),
        (2, ["--size", "9x9", "--short-side", 9], "not both"),
        (1, ["--short-side", 60000], "after resizing"),
        (1, ["-m", "small"], "the frame is 30x20 but the mask small is 3x2"),
        (1, ["-m", "absent"], "absent: No such file"),
        (2, ["-m", "-", "--initial", "-"], "both come from stdin"),
        (2, ["-m", "mask", "-o", "mask"], "overwrite an input"),
        (2, ["--occlusion", "o.flo"], "cannot write .flo"),
        (2, ["--occlusion", "o.pbm"], "cannot write .pbm"),
        (2, ["--occlusion", "%a.png"], "%a is only for"),
        (2, ["--occlusion", "-"], "two outputs"),
    ],
)
def test_refusals(checked, tmp_path, status, options, words):
    for name, size in {"a": (30, 20), "mask": (30, 20), "small": (3, 2)}.items():
        save(tmp_path / name, texture(*size))
    assert words in checked.refuse(status, FLOW, "a", "a", *options, cwd=tmp_path)
