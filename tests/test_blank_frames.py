"""A table of several frames has a row of nan for a frame without points, and all its readers know it."""

import numpy as np
import pytest

from support.batches import contents, frame
from support.files import flo_bytes, pgm_bytes, read_table, y4m_bytes

SIZE = (64, 64)


def clip(shown):
    return y4m_bytes([frame(i, SIZE) * int(digit) for i, digit in enumerate(shown)])


def blank_rows(table):
    rows = read_table(table)
    assert all(list(row.values())[1:] == ["nan"] * (len(row) - 1) for row in rows if row["x"] == "nan")
    return [int(row["frame"]) for row in rows if row["x"] == "nan"]


@pytest.mark.parametrize(("shown", "blank"), [("01", [0]), ("110", [2]), ("101", [1]), ("00", [0, 1]), ("0", [])])
def test_keypoints(checked, tmp_path, shown, blank):
    (tmp_path / "clip").write_bytes(clip(shown))
    done = checked.attempt("cv-features", "-", stdin=clip(shown))
    assert (done.returncode, done.stderr, blank_rows(done.stdout)) == (0, b"", blank)
    shards = [checked.run("cv-features", "-s", f"{k}/3", tmp_path / "clip") for k in range(3)]
    assert b"".join(part.partition(b"\n")[2] for part in shards) == done.stdout.partition(b"\n")[2]
    checked.run("cv-features", tmp_path / "clip", "-o", tmp_path / "each/%d.tsv")
    assert not any(map(blank_rows, contents(tmp_path / "each").values()))


@pytest.mark.parametrize("missing", [b"nan", b"NaN", b"NA", b""])
def test_blank_frames_keep_their_place_in_matching(checked, tmp_path, missing):
    for name, shown in (("a", "10"), ("b", "01"), ("c", "01100")):
        (tmp_path / name).write_bytes(checked.run("cv-features", "-", stdin=clip(shown)).replace(b"nan", missing))
    assert read_table(checked.run("cv-match", "a", "b", cwd=tmp_path)) == []
    checked.run("cv-match", "--sequence", "c", "-o", "out/%d.tsv", cwd=tmp_path)
    assert [bool(read_table(table)) for table in contents(tmp_path / "out").values()] == [False, True, False, False]
    given = [read_table(checked.run("cv-features", "-P", name, "-", stdin=clip("1"), cwd=tmp_path)) for name in "ab"]
    assert [bool(rows) for rows in given] == [True, False]


def test_tracks(checked, tmp_path):
    tracks = checked.run("cv-lk", "-", stdin=clip("00110000"))
    assert blank_rows(tracks) == [0, 1, 5, 6, 7]
    (tmp_path / "flow").write_bytes(flo_bytes(np.full((*SIZE, 2), (1.0, 0))) * 7)
    without = b"".join(line for line in tracks.splitlines(keepends=True) if b"nan" not in line)
    scores = [checked.run("cv-eval", "-", tmp_path / "flow", stdin=table) for table in (tracks, without)]
    assert scores[0] == scores[1]
    assert [row["points"] != "0" for row in read_table(scores[0])] == [False] * 2 + [True] * 2 + [False] * 3 + [True]


def test_the_tracks_of_a_second_sequence_are_not_drawn_on_a_blank_first(checked, tmp_path):
    paths = [tmp_path / name for name in "ab"]
    for path, shown in zip(paths, ("00", "11"), strict=True):
        path.write_bytes(clip(shown))
    drawn = checked.run("cv-viz", "-f", "pgm", "-", *paths, stdin=checked.run("cv-lk", *paths))
    assert drawn.startswith(pgm_bytes(np.zeros(SIZE, np.uint8)) * 2)
    assert pgm_bytes(frame(0, SIZE)) not in drawn
