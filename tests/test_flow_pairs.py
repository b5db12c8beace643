"""Which frames the dense flow tools pair: --step and --pairs."""

import numpy as np
import pytest

from support.files import read_flo, read_table, save, y4m_bytes
from support.scenes import texture

FLOW = ["cv-farneback", "-p", "classic", "--iterations", 1]
TOOLS = ["cv-farneback", "cv-hsflow"]


def frames(count, size=(24, 18)):
    return [texture(*size, (k / 4, k * k % 3 / 2)) for k in range(count)]


def numbers(table):
    return [(int(row["from"]), int(row["to"])) for row in read_table(table)]


def one_by_one(tools, command, pictures, pairs):
    """The flow of each pair with nothing kept between them."""
    return tools.run(*command, "--pairs", "-", stdin=y4m_bytes([pictures[k] for pair in pairs for k in pair]))


@pytest.mark.parametrize("tool", TOOLS)
@pytest.mark.parametrize(("count", "step"), [(2, 1), (2, -1), (513, 1), (513, -5), (1298, 1), (1298, 40)])
def test_n_frames_give_n_less_k_fields(device, tool, count, step):
    clip = y4m_bytes((frames(3, (5, 4)) * count)[:count])
    assert len(read_flo(device.run(tool, "--iterations", 1, "--step", step, "-", stdin=clip))) == count - abs(step)


@pytest.mark.parametrize(
    ("count", "step", "prepared"), [(4, -1, 4), (9, 2, 9), (9, -3, 9), (4, 3, 2), (35, 16, 35), (36, -17, 38)]
)
def test_a_step_gives_the_flow_of_its_pairs(checked_or_gpu, count, step, prepared):
    pictures = frames(count, (12, 9))
    pairs = [(k, k + step) for k in range(count) if 0 <= k + step < count]
    done = checked_or_gpu.attempt(*FLOW, "-v", "--step", step, "-", stdin=y4m_bytes(pictures))
    assert done.stdout == one_by_one(checked_or_gpu, FLOW, pictures, pairs)
    assert f" {prepared} frames prepared" in done.stderr.decode()


def test_both_methods_keep_frames_over_a_step(device):
    pictures = frames(8)
    expected = one_by_one(device, ["cv-hsflow"], pictures, [(k + 3, k) for k in range(5)])
    assert device.run("cv-hsflow", "--step", -3, "-", stdin=y4m_bytes(pictures)) == expected


def test_kept_frames_survive_changes_of_depth(checked, tmp_path):
    pictures = frames(9)
    pictures[4] = pictures[4].astype(np.uint16) * 16
    paths = [save(tmp_path / f"{k}.pgm", picture) for k, picture in enumerate(pictures)]
    apart = checked.run(*FLOW, "--pairs", *(paths[k + i] for k in range(7) for i in (0, 2)))
    assert checked.run(*FLOW, "--step", 2, tmp_path) == apart


@pytest.mark.parametrize("tool", TOOLS)
def test_a_negative_step_reverses_the_motion(device, tool):
    clip = y4m_bytes([texture(64, 48, (0, k)) for k in range(3)])
    for step in (2, -2):
        (flow,) = read_flo(device.run(tool, "--step", step, "-", stdin=clip))
        np.testing.assert_allclose(np.median(flow, (0, 1)), (0, step), atol=0.1)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["--step", 3], [(0, 3), (0, 3), (1, 4), (2, 5)]),
        (["--pairs"], [(0, 1), (2, 3), (0, 1), (2, 3), (4, 5)]),
        (["--pairs", "--step", -1], [(1, 0), (3, 2), (1, 0), (3, 2), (5, 4)]),
    ],
)
def test_pairs_stay_within_their_sequence(checked, tmp_path, options, expected):
    (tmp_path / "clip").write_bytes(y4m_bytes(frames(4)))
    table = checked.run(*FLOW, *options, "-f", "tsv", tmp_path / "clip", "-", stdin=y4m_bytes(frames(6)))
    assert numbers(table) == expected


@pytest.mark.parametrize(("step", "ending"), [(1, "10"), (-1, "11")])
def test_a_kitti_folder_whose_scenes_differ_in_size(checked, tmp_path, step, ending):
    for scene, width in enumerate([50, 47]):
        for k in range(2):
            save(tmp_path / "in" / f"00000{scene}_1{k}.pgm", texture(width, 40, (k, 0)))
    checked.run(*FLOW, "--pairs", "--step", step, tmp_path / "in", "-o", tmp_path / "%s.flo")
    for scene, width in enumerate([50, 47]):
        (flow,) = read_flo((tmp_path / f"00000{scene}_{ending}.flo").read_bytes())
        assert (flow.shape[1], round(np.median(flow[..., 0]))) == (width, step)


def test_a_frame_left_over_is_named_and_the_next_sequence_starts_afresh(checked, tmp_path):
    (tmp_path / "clip").write_bytes(y4m_bytes(frames(3)))
    done = checked.attempt(*FLOW, "--pairs", "-f", "tsv", "clip", "-", stdin=y4m_bytes(frames(2)), cwd=tmp_path)
    assert (done.returncode, numbers(done.stdout)) == (1, [(0, 1), (0, 1)])
    assert done.stderr == b"cv-farneback: clip: frame 2: has no partner, as 3 frames do not make whole pairs\n"


def test_a_bad_frame_costs_only_its_own_pairs(checked, tmp_path):
    paths = [save(tmp_path / f"{k}.pgm", picture) for k, picture in enumerate(frames(8))]
    whole = read_flo(checked.run(*FLOW, "--step", 2, tmp_path))
    paths[3].write_bytes(b"")
    done = checked.attempt(*FLOW, "--step", 2, tmp_path)
    assert (done.returncode, done.stderr.count(b"\n")) == (1, 1)
    np.testing.assert_array_equal(read_flo(done.stdout), [whole[k] for k in (0, 2, 4, 5)])


@pytest.mark.parametrize(
    ("count", "options", "words"),
    [
        (1, [], "stdin: only one frame; a pair needs at least two"),
        (1, ["--pairs"], "only one frame"),
        (3, ["--step", 3], "stdin: only 3 frames; a step of 3 needs at least 4"),
        (1, ["--step", -2], "only 1 frame; a step of 2 needs at least 3"),
    ],
)
def test_too_few_frames(checked, count, options, words):
    assert words in checked.refuse(1, *FLOW, *options, "-", stdin=y4m_bytes(frames(count)))


def test_a_stream_that_breaks_off_before_its_first_pair(checked):
    assert "frame 2: truncated" in checked.refuse(1, *FLOW, "--step", 5, "-", stdin=y4m_bytes(frames(3))[:-1])


@pytest.mark.parametrize("options", [["--step", 0], ["--step", "1.5"], ["--pairs", "--step", 2]])
def test_usage_errors(checked, options):
    assert "--step" in checked.refuse(2, *FLOW, *options, "a", "b")
