"""Files pair by their place, and their names are checked for what a missing one would do to that."""

import pytest

from support.batches import FLOW, files_in, frame, save_frames
from support.files import read_table, save

TIMES = [1403636579763555584 + 50_000_000 * i for i in range(5)]


def planned(tools, folder, *command):
    """The items that would be done, and the names of the files whose items fail."""
    done = tools.attempt(*command, "--dry-run", cwd=folder)
    failed = [line.split(": ")[1].rpartition("/")[2].removesuffix(".pgm") for line in done.stderr.decode().splitlines()]
    assert done.returncode == bool(failed)
    return [int(row["item"]) for row in read_table(done.stdout)], failed


@pytest.mark.parametrize(
    ("left", "right", "failed"),
    [
        ("1 2 4", "1 3 4", [1]),
        ("1 2", "2 3", [0, 1]),
        ("left_1 left_2 left_3", "right_0 right_1 right_2", [0, 1, 2]),
        ("8_L 9_L 11_L 12_L 13_L", "08_R 09_R 10_R 11_R 13_R", [2, 3]),
        ("cam0_10 cam0_11 cam0_13", "cam1_10 cam1_12 cam1_13", [1]),
        ("a_1_0 a_1_1", "a_1_1 a_2_0", [0, 1]),
        ("ant bee dog", "ant cat dog", [1]),
        (TIMES[:4], [time + 1234 for time in TIMES[1:]], [0, 1, 2, 3]),
        (TIMES, [time + 1234 for time in TIMES], []),
        ("1_1033 2_1066 4_1132", "1_1034 3_1100 4_1133", [1]),
        ("1_1033 2_1066 3_1099 4_1132", "1_1033 2_1067 3_1099 4_1132", []),
        ("0_10 0_11 1_11 2_10 2_11", "0_10 0_11 1_10 1_11 2_11", [2, 3]),
        ("1 2", "a b", []),
        ("left_7 left_8", "right_007 right_008", []),
        ("IMG_0101 IMG_0102 IMG_0103", "IMG_5560 IMG_5561 IMG_5562", []),
        ("0 2 4", "1 3 5", []),
    ],
)
def test_two_folders(checked, tmp_path, left, right, failed):
    left, right = (names.split() if isinstance(names, str) else list(map(str, names)) for names in (left, right))
    for folder, stems in (("left", left), ("right", right)):
        save_frames(tmp_path / folder, {f"{stem}.pgm": 0 for stem in stems})
    done = [i for i in range(len(left)) if i not in failed]
    assert planned(checked, tmp_path, "cv-sgm", "left", "right") == (done, [left[i] for i in failed])


def test_a_slipped_pair_gets_no_output_and_the_rest_do(checked, tmp_path):
    for folder, stems in (("left", "124"), ("right", "134")):
        save_frames(tmp_path / folder, {f"{stem}.pgm": 0 for stem in stems})
    line = checked.refuse(1, "cv-sgm", "-q", "-D", 8, "left", "right", "-o", "out/%s.pfm", cwd=tmp_path)
    assert "left/2.pgm: its place pairs it with right/3.pgm" in line
    assert files_in(tmp_path / "out") == ["1.pfm", "4.pfm"]


def test_results_that_count_from_zero_go_with_frames_of_any_numbers(checked, tmp_path):
    for i in range(3):
        save(tmp_path / f"disparity/{i}.pfm", frame(0) / 9)
        save(tmp_path / f"left/{i + 1}.pgm", frame(0))
    command = ["cv-depth", "--focal", 9, "--baseline", 1, "-f", "ply", "disparity", "--colour", "left"]
    assert planned(checked, tmp_path, *command) == ([0, 1, 2], [])


@pytest.mark.parametrize("loose", [False, True])
@pytest.mark.parametrize(
    ("names", "failed"),
    [
        ("0_10 1_10 1_11 2_10 2_11 3_10", [0, 1, 2]),
        ("0_10 0_11 1_10 2_11 3_10 3_11", [1]),
        ("01a 01b 02b 03a 03b 04a 05a 05b", [1, 2]),
        ("ant_after ant_before bee_after cat_before", [1]),
        ("1_img1 2_img1 2_img2 3_img2", [0, 1]),
        ("0 1 2 4 5 6 7 9 10 11", [1, 2, 3]),
        ("0 1 3 4 5 6", [1, 2]),
        ("10 11 20 30 31 40", [1, 2]),
        ("0 10 20 40 50 60 70 90 100 110", [1, 2, 3]),
        ("1000 1003 1100 1200 1203 1300 1400 1403 1500 1503", [1, 2]),
        ("0 33 67 100 133 167 200 233", []),
        ("0 7 19 50 54 90 131 140", []),
        ("0_10 0_11 7_10 7_11", []),
        ("1 2 3 4", []),
        ("1 2 4 5 7 8", []),
        ("0 5 10 15 20 25", []),
        ("10 11 12 13 37 38 50 52", []),
        ("a_1 a_2 a_3 a_4 b_1 b_2 b_3 b_4", []),
        ("9_58 9_59 10_00 10_01 10_02 10_03 10_04 10_05", []),
        ("ant bee cat dog", []),
    ],
)
def test_files_taken_two_by_two(checked, tmp_path, names, failed, loose):
    names = names.split()
    paths = save_frames(tmp_path / "in", {f"{name}.pgm": 0 for name in names})
    done = [i for i in range(len(names) // 2) if i not in failed]
    operands = paths if loose else ["in"]
    assert planned(checked, tmp_path, *FLOW, "--pairs", *operands) == (done, [names[2 * i] for i in failed])


def test_pairs_in_an_order_of_the_users_own_are_not_checked(checked, tmp_path):
    paths = save_frames(tmp_path, {f"{i}.pgm": 0 for i in range(4)})
    operands = [paths[i] for i in (0, 1, 0, 2, 3, 1)]
    assert planned(checked, tmp_path, *FLOW, "--pairs", *operands) == ([0, 1, 2], [])


@pytest.mark.parametrize(
    ("names", "swap"),
    [
        ("1.05 1.1 1.15 1.2 1.25", "1.2.pgm is taken before 1.05.pgm"),
        ("t5.9658000 t5.45788000", "t5.9658000.pgm is taken before t5.45788000.pgm"),
        ("1.05 1.10 1.15 2.00", None),
        ("0.5 1 1.5 10.25", None),
        ("take.9 take.10", None),
    ],
)
def test_names_that_sort_otherwise_as_decimals(checked, tmp_path, names, swap):
    save_frames(tmp_path, {f"{name}.pgm": 0 for name in names.split()})
    done = checked.attempt(*FLOW, "--dry-run", tmp_path)
    assert (done.returncode, done.stderr.count(b"\n")) == (0, bool(swap))
    assert (swap or "") in done.stderr.decode()


@pytest.mark.parametrize("output", ["new/../in/%s.pgm", "in/new/../%s.pgm"])
def test_no_output_reaches_an_input_through_a_missing_folder(checked, tmp_path, output):
    paths = save_frames(tmp_path / "in", {"0.pgm": 0, "1.pgm": 1})
    before = [path.read_bytes() for path in paths]
    assert "does not exist" in checked.refuse(2, "cv-convert", "in", "-o", output, cwd=tmp_path)
    assert [path.read_bytes() for path in paths] == before
