"""cv-eval on tracks and matches."""

import numpy as np
import pytest

from support import files

TRACKS = "frame\tid\tx\ty\tstatus\n"
MATCHES = "xa\tya\txb\tyb\n"
# Doubles x and y, and halves them again where x is 10.
MATRIX = "  2.0e+00 0 0\n  0 2 0\n  1.0e-01 0 1\n"


def table(header, *rows):
    return (header + "".join("\t".join(map(str, row)) + "\n" for row in rows)).encode()


def put(path, data):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(data.encode() if isinstance(data, str) else data)
    return path


def column(output, name):
    return pytest.approx([float(row[name]) for row in files.read_table(output)], abs=6e-5)


@pytest.fixture
def flow(tmp_path):
    """Two fields: 1 px to the right, 2 px in column 3 and unknown in column 7; then 1 px down."""
    first = np.full((4, 8, 2), (1.0, 0))
    first[:, 3], first[:, 7] = (2, 0), 1e10
    put(tmp_path / "flow" / "1.flo", files.flo_bytes(np.full((4, 8, 2), (0, 1.0))))
    return put(tmp_path / "flow" / "0.flo", files.flo_bytes(first)).parent


STEP = [
    *((0, i, x, 1, "new") for i, x in enumerate([0, 2.6, 4, 5, 7, 1])),
    (1, 1, 4.6, 1, "ok"),  # right, by the nearest pixel's truth
    (1, 0, 2, 1, "ok"),  # off by exactly 1
    (1, 2, 5, 3, "ok"),  # off by 2
    (1, 3, 5, 1, "flat"),
    (1, 4, 6, 1, "ok"),  # has no truth; and id 5 has vanished
]


def test_tracks_by_hand(checked, flow, tmp_path):
    ends = [(2, 0, 2, 2, "ok"), (2, 1, 4.6, 2, "ok"), (2, 2, 5, 3, "outside"), (2, 4, 6, 2, "ok"), (2, 9, 0, 0, "new")]
    data = table(TRACKS, *STEP, *ends)
    output = checked.run("cv-eval", "--thresholds", 1, "-", flow, stdin=data)
    assert output.startswith(b"item\tresult\ttruth\tpoints\tdensity\tepe\tright1\tprecision1\n")
    assert column(output, "points") == [5, 4, 9]
    assert column(output, "density") == [60, 75, 600 / 9]
    assert column(output, "epe") == [1, 0, 0.5]
    assert column(output, "right1") == [40, 75, 500 / 9]
    assert column(output, "precision1") == [200 / 3, 100, 500 / 6]
    stream = b"".join(path.read_bytes() for path in sorted(flow.iterdir()))
    assert column(checked.run("cv-eval", put(tmp_path / "t.tsv", data), "-", stdin=stream), "points") == [5, 4, 9]
    mask = files.save(tmp_path / "mask.pgm", np.tile(np.arange(8) > 3, (4, 1)).astype("u1"))
    assert column(checked.run("cv-eval", "-m", mask, "-", flow, stdin=data), "points") == [2, 3, 5]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (STEP, "no rows for frame 2"),
        ([*STEP, (2, 0, 2, 2, "ok"), (3, 0, 2, 2, "ok")], "stdin: frame 2: has no partner"),
        ([*STEP, (0, 0, 2, 2, "new")], "goes back to frame 0"),
        ([*STEP, (1, 0, 2, 2, "ok")], "two rows with id 0"),
        ([(0, 0, 1, 1, "1"), (1, 0, 2, 1, "ok")], "neither new nor ok"),
        ([(0, 0, 7.5, 0, "new"), (1, 0, 0, 0, "ok")], "(7.5, 0) lies outside"),
        ([(0, 0, "?", 0, "new")], "line 2: x is '?'"),
    ],
)
def test_faulty_tracks(checked, flow, rows, cause):
    done = checked.attempt("cv-eval", "-", flow, stdin=table(TRACKS, *rows))
    assert done.returncode == 1
    assert cause in done.stderr.decode()
    assert b"overall" not in done.stdout


def test_matches_by_hand(checked, tmp_path):
    data = table(MATCHES, (10, 7, 10, 7), (0, 4, 0, 11), (0, 1, 3, 6), (-10, 1, 0, 0))
    truth = put(tmp_path / "H", MATRIX)
    assert checked.run("cv-eval", "--thresholds", "1,3", "-", "H", stdin=data, cwd=tmp_path) == (
        b"item\tresult\ttruth\tmatches\tcorrect1\tcorrect3\tprecision1\tprecision3\n"
        b"0\t-\tH\t4\t1\t2\t25.0000\t50.0000\noverall\t-\tH\t4\t1\t2\t25.0000\t50.0000\n"
    )
    assert "below 51" in checked.refuse(1, "cv-eval", "-", truth, "--fail-below", "precision3=51", stdin=data)
    mask = files.save(tmp_path / "mask.pgm", np.tile(np.arange(12) > 3, (8, 1)).astype("u1"))
    inside = b"".join(data.splitlines(keepends=True)[:-1])
    assert column(checked.run("cv-eval", "-m", mask, "-", truth, stdin=inside), "matches") == [1, 1]


@pytest.mark.parametrize(
    "text",
    ["-2 0 0 0 -2 0 -0.1 0 -1", "# H\r\n2;0;0\r\n0;2;0\r\n0,1;0;1\r\n", "[[2. 0. 0.]\n [0. 2. 0.]\n [.1 0. 1.]]"],
)
def test_a_homography_written_in_other_ways(checked, tmp_path, text):
    output = checked.run("cv-eval", "-", put(tmp_path / "H", text), stdin=table(MATCHES, (10, 7, 10, 7)))
    assert column(output, "correct0.5") == [1, 1]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1 0 0\n0 1 0\n", "6 numbers"),
        ("1 0 0 0\n0 1 0 0\n0 0 1 0\n", "line 1"),
        (MATRIX * 2, "line 4"),
        ("1 0 0\n0 1 O\n0 0 1\n", "line 2: 'O' is not a number"),
        ("1 2 3\n2 4 6\n0 0 1\n", "singular"),
    ],
)
def test_faulty_homographies(checked, tmp_path, text, cause):
    assert cause in checked.refuse(1, "cv-eval", "-", put(tmp_path / "H", text), stdin=table(MATCHES))


@pytest.fixture
def sequence(tmp_path):
    """A folder as HPatches has them."""
    files.save(tmp_path / "truth" / "1.pgm", np.zeros((2, 2), "u1"))
    put(tmp_path / "truth" / "README.txt", "Taken in 2017\n")
    put(tmp_path / "truth" / "H_1_10", "1 0 5\n0 1 0\n0 0 1\n")
    return put(tmp_path / "truth" / "H_1_2", MATRIX).parent


def test_folders_of_matches(checked, sequence, tmp_path):
    empty = put(tmp_path / "result" / "H_1_2.tsv", table(MATCHES))
    put(tmp_path / "result" / "H_1_10.tsv", table(MATCHES, (0, 0, 5, 0)))
    both = empty.parent, sequence
    assert column(checked.run("cv-eval", *both), "precision1") == [0, 100, 100]
    assert column(checked.run("cv-eval", "--average", "items", *both), "precision1") == [0, 100, 50]
    listed = f"{empty}\t{sequence / 'H_1_10'}\n".encode()
    assert column(checked.run("cv-eval", "-l", "-", stdin=listed), "matches") == [0, 0]
    for victim in (empty, sequence / "H_1_2"):
        assert "overwrite" in checked.refuse(2, "cv-eval", *both, "-o", victim)
    for _ in range(2):
        checked.run("cv-eval", *both, "-r", "-o", tmp_path / "%s.tsv")
    assert column((tmp_path / "H_1_10.tsv").read_bytes(), "precision1") == [100]
    assert column(checked.run("cv-eval", *both, "-s", "1/2"), "item") == [1]
    assert len(files.read_table(checked.run("cv-eval", *both, "--dry-run"))) == 2
    assert "No space" in checked.refuse(1, "cv-eval", *both, "-o", "/dev/full")
    stray = put(sequence / "damaged.txt", "1 0")
    assert b"damaged.*" in checked.attempt("cv-eval", *both).stderr
    stray.unlink()
    empty.unlink()
    assert "H_1_2.*" in checked.refuse(1, "cv-eval", *both, "-o", tmp_path / "100%%.tsv")
    assert [row["item"] for row in files.read_table((tmp_path / "100%.tsv").read_bytes())] == ["1"]


def test_one_table_of_several_pairs(checked, sequence):
    header, first, second = "xa\tya\txb\tyb\tpair\n", (0, 4, 0, 8, 0), (0, 0, 5, 0, 1)
    data = table(header, first, second, second)
    assert column(checked.run("cv-eval", "-", sequence, stdin=data), "correct1") == [1, 2, 3]
    assert "no rows for pair 1" in checked.refuse(1, "cv-eval", "-", sequence, stdin=table(header, first))
    assert "stdin: frame 1: has no partner" in checked.refuse(1, "cv-eval", "-", sequence / "H_1_2", stdin=data)
    assert "overwrite" in checked.refuse(2, "cv-eval", "-", sequence, "-o", sequence / "H_1_10", stdin=data)
    assert "stdin: the result is empty" in checked.refuse(1, "cv-eval", "-", sequence)
    assert "not a table of tracks or matches" in checked.refuse(1, "cv-eval", "-", sequence, stdin=b"x\ty\n1\t2\n")
