"""cv-match: matches against brute force, models against their truth, and its ways to take input."""

import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest

from support.builds import DATA, ENVIRONMENT
from support.files import read_table, save

SIZES = {"bad256": 32, "bad512": 64, "sift": 128}
COLUMNS = ["a", "b", "xa", "ya", "xb", "yb", "distance"]
HEADER = "\t".join(COLUMNS).encode() + b"\n"
TRANSFORMS = {
    "similarity": [[0.8, -0.6, 200], [0.6, 0.8, -90], [0, 0, 1]],
    "affine": [[1.2, 0.3, -50], [-0.1, 0.7, 40], [0, 0, 1]],
    "homography": [[0.9, 0.2, 10], [-0.1, 1.1, 30], [4e-4, -2e-4, 1]],
}


def table(*frames, kind="bad256", numbers=None):
    """Each frame is its places and its descriptors."""
    lines = [f"frame\tx\ty\tsize\tangle\tresponse\tlevel\t{kind}"]
    for number, frame in zip(numbers or range(len(frames)), frames, strict=True):
        for (x, y), descriptor in zip(*frame, strict=True):
            lines.append(f"{number}\t{x:.3f}\t{y:.3f}\t31.00\t0.00\t1\t0\t{descriptor.tobytes().hex()}")
    return "\n".join([*lines, ""]).encode()


def view(seed, count=40, kind="bad256"):
    """Some of the same things in any view: shuffled, damaged more or less, and a few of them twice."""
    things = np.random.default_rng(0).integers(0, 256, (count, SIZES[kind]), "u1")
    random = np.random.default_rng(seed + 1)
    seen = things[random.integers(0, count, count)]
    damaged = random.random(seen.shape) < random.choice([0, 0.1, 0.4, 0.7], (count, 1))
    seen[damaged] = random.integers(0, 256, damaged.sum())
    return random.uniform(0, 640, (count, 2)).round(3), seen


def write(path, *frames, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(table(*frames, **options))
    return path


def numbers(data):
    return np.array([[float(row[name]) for name in COLUMNS] for row in read_table(data)]).reshape(-1, 7)


def brute_force(a, b, kind, ratio=0.8, cross_check=True, most=np.inf):
    if kind == "sift":
        distances = np.linalg.norm(a[1][:, None].astype(float) - b[1], axis=2)
    else:
        distances = np.unpackbits(a[1][:, None] ^ b[1], axis=2).sum(axis=2)
    rows = []
    for i, j in enumerate(distances.argmin(axis=1)):
        nearest, second = np.sort(distances[i])[:2]
        mutual = distances[:, j].argmin() == i
        if (ratio == 1 or nearest < ratio * second) and (mutual or not cross_check) and nearest <= most:
            rows.append([i, j, *a[0][i], *b[0][j], nearest])
    return np.array(rows)


def project(matrix, points):
    return cv2.perspectiveTransform(np.array([points], float), np.array(matrix, float))[0]


def fit(tools, folder, kind, *arguments):
    """The row of the model, its matrix, and the matches that were kept."""
    output = folder / "inliers.tsv"
    (row,) = read_table(tools.run("cv-match", "--model", kind, "--model-output", "-", "-o", output, *arguments))
    matrix = np.array([[float(row[f"m{i}{j}"]) for j in "123"] for i in "123"])
    inliers = numbers(output.read_bytes())
    assert len(inliers) == int(row["inliers"])
    return row, matrix, inliers


def placed_pair(folder, a, b):
    """Two tables whose rows match one to one."""
    descriptors = np.random.default_rng(0).integers(0, 256, (len(a), 32), "u1")
    return write(folder / "a.tsv", (a, descriptors)), write(folder / "b.tsv", (b, descriptors))


@pytest.fixture
def tables(tmp_path):
    return [write(tmp_path / "points" / f"{i}.png.tsv", view(i), numbers=[i]) for i in range(3)]


@pytest.mark.parametrize("kind", SIZES)
def test_matches_are_those_of_brute_force(checked_or_gpu, tmp_path, kind):
    a, b = view(0, 150, kind), view(1, 270, kind)
    paths = write(tmp_path / "a.tsv", a, kind=kind), write(tmp_path / "b.tsv", b, kind=kind)
    most = 600 if kind == "sift" else 60
    for options, rules in (
        ([], {}),
        (["--ratio", 1], {"ratio": 1}),
        (["-p", "classic", "--max-distance", most], {"cross_check": False, "most": most}),
    ):
        data = checked_or_gpu.run("cv-match", *options, *paths)
        expected = brute_force(a, b, kind, **rules)
        assert data.startswith(HEADER)
        assert 20 < len(expected) < 150
        assert numbers(data) == pytest.approx(expected, abs=6e-4)


def test_the_ratio_is_strict_and_a_lone_point_passes_it(checked, tmp_path):
    def with_bits(*counts):
        return np.zeros((len(counts), 2)), np.packbits(np.arange(256) < np.array(counts)[:, None], axis=1)

    a = write(tmp_path / "a.tsv", with_bits(0))
    for bits, rows in (((40, 50), 0), ((39, 50), 1), ((0, 0), 0), ((256,), 1)):
        assert len(numbers(checked.run("cv-match", a, "-", stdin=table(with_bits(*bits))))) == rows


def test_places_are_written_as_they_were_read(checked, tmp_path):
    places = np.array([(0, -0.0), (-0.004, 0.062), (9.999, 10), (8191.999, -1234.5), (65535.5, 2.0**70)])
    rows = read_table(checked.run("cv-match", *placed_pair(tmp_path, places, places)))
    assert [row[name] for row in rows for name in ("xa", "yb")] == [f"{value:.3f}" for value in places.flat]


def test_the_bytes_depend_on_neither_threads_nor_instruction_set(cpu, tmp_path):
    command = ["cv-match", "--ratio", 1, *(write(tmp_path / f"{i}.tsv", view(i, 1500)) for i in range(2))]
    assert cpu.run(*command, "-j", 5) == cpu.run(*command, "-j", 1, env={"CV_CPU": "baseline"})


@pytest.mark.gpu
@pytest.mark.parametrize("kind", SIZES)
def test_a_hundred_gpu_runs_give_the_bytes_of_the_cpu(cpu, real_gpu, tmp_path, kind):
    paths = [write(tmp_path / f"{i}.tsv", view(i, 9000 + 777 * i, kind), kind=kind) for i in range(2)]
    pairs = f"{paths[0]}\t{paths[1]}\n".encode() * 100
    real_gpu.run("cv-match", "--ratio", 1, "-l", "-", "-o", tmp_path / "out" / "%d.tsv", stdin=pairs)
    results = [path.read_bytes() for path in (tmp_path / "out").iterdir()]
    assert results == [cpu.run("cv-match", "--ratio", 1, *paths)] * 100
    assert real_gpu.run("cv-match", *paths) == cpu.run("cv-match", *paths)


def test_tables_without_rows_give_no_matches(checked_or_gpu, tmp_path, tables):
    empty = write(tmp_path / "empty.tsv")
    for pair in ((empty, tables[0]), (tables[0], empty), (empty, empty)):
        assert checked_or_gpu.run("cv-match", *pair) == HEADER
    assert fit(checked_or_gpu, tmp_path, "homography", empty, empty)[0]["status"] == "few"


def test_a_batch_may_change_its_counts_and_types(checked_or_gpu, cpu, tmp_path):
    shapes = [(5, "bad256"), (300, "bad256"), (20, "sift"), (9, "bad256")]
    for i, (count, kind) in enumerate(shapes):
        for side in range(2):
            write(tmp_path / str(side) / f"{i}.tsv", view(side, count, kind), kind=kind)
    checked_or_gpu.run("cv-match", "0", "1", "-o", "out/%f", cwd=tmp_path)
    for i in range(len(shapes)):
        assert (tmp_path / f"out/{i}.tsv").read_bytes() == cpu.run("cv-match", f"0/{i}.tsv", f"1/{i}.tsv", cwd=tmp_path)


@pytest.mark.parametrize("kind", TRANSFORMS)
def test_a_transform_is_found_among_mismatches(checked, tmp_path, kind):
    random = np.random.default_rng(2)
    a = random.uniform(0, 640, (300, 2))
    b = project(TRANSFORMS[kind], a) + random.normal(0, 0.3, a.shape)
    b[100:] = random.uniform(0, 640, (200, 2))
    paths = placed_pair(tmp_path, a, b)
    row, matrix, inliers = fit(checked, tmp_path, kind, *paths)
    assert (row["model"], row["status"], row["matches"], row["m33"]) == (kind, "ok", "300", "1")
    assert inliers[:, 0].tolist() == list(range(100))
    assert float(row["rms"]) == pytest.approx(0.3 * np.sqrt(2), abs=0.06)
    assert np.abs(project(matrix, a) - project(TRANSFORMS[kind], a)).max() < 0.5
    assert fit(checked, tmp_path, kind, "-j", 3, *paths)[0] == row
    assert 20 < len(fit(checked, tmp_path, kind, "--model-tolerance", 0.3, *paths)[2]) < 60


def test_no_model_is_said_plainly(checked, tmp_path):
    a, b = np.random.default_rng(3).uniform(0, 640, (2, 30, 2))
    for kind, pair, status, kept, words in (
        ("homography", (a[:4], a[:4]), "few", 0, "4 matches are too few"),
        ("homography", (a, b), "chance", 0, "by chance"),
        ("affine", (a[:, [0, 0]], a[:, [0, 0]] + 5), "degenerate", 0, "on a line"),
        ("fundamental", (a, project(TRANSFORMS["homography"], a)), "planar", 30, "one plane"),
    ):
        paths = placed_pair(tmp_path, *pair)
        row, matrix, inliers = fit(checked, tmp_path, kind, *paths)
        assert (row["status"], len(inliers)) == (status, kept)
        assert np.isnan(matrix).all()
        assert words in checked.refuse(0, "cv-match", "--model", kind, *paths)


@pytest.mark.parametrize("descriptor", ["bad256", "sift"])
def test_the_homography_of_a_warped_photograph(device, tmp_path, descriptor):
    photograph = cv2.imread(str(DATA / "photos" / "coffee.png"), cv2.IMREAD_GRAYSCALE)
    truth = np.array(TRANSFORMS["homography"])
    save(tmp_path / "in" / "0.pgm", photograph)
    save(tmp_path / "in" / "1.pgm", cv2.warpPerspective(photograph, truth, photograph.shape[::-1]))
    device.run("cv-features", "-n", 1000, "--descriptor", descriptor, tmp_path / "in", "-o", tmp_path / "%d.tsv")
    row, matrix, inliers = fit(device, tmp_path, "homography", tmp_path / "0.tsv", tmp_path / "1.tsv")
    assert len(inliers) > max(150, 0.85 * int(row["matches"]))
    assert np.abs(project(matrix, inliers[:, 2:4]) - project(truth, inliers[:, 2:4])).max() < 1


def test_the_epipolar_lines_of_a_rectified_pair_are_rows(device, tmp_path):
    views = [DATA / "motorcycle" / name for name in ("left.png", "right.png")]
    device.run("cv-features", "-n", 2000, *views, "-o", tmp_path / "%d.tsv")
    row, matrix, inliers = fit(device, tmp_path, "fundamental", tmp_path / "0.tsv", tmp_path / "1.tsv")
    assert (row["status"], np.linalg.matrix_rank(matrix, 1e-8)) == ("ok", 2)
    assert len(inliers) > 300
    lines = np.c_[inliers[:, 2:4], np.ones(len(inliers))] @ matrix.T
    rows = -(lines[:, 0] * inliers[:, 4] + lines[:, 2]) / lines[:, 1]
    assert np.median(np.abs(rows - inliers[:, 3])) < 0.2


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (table(view(0, 3, "sift"), kind="sift"), "its sift descriptors cannot be matched with the bad256 ones of "),
        (table(kind="bad512"), "its bad512 descriptors"),
        (b"frame\tx\ty\tsize\n0\t1\t2\t3\n", "has no descriptors"),
        (b"x\ty\tsift\tbad256\n", "has both bad256 and sift"),
        (HEADER, "not a table of cv-features"),
        (b"", "the table is empty"),
        (b"P5\n1 1\n255\n\0", "PNM, not a table of points"),
        (table(view(0, 3))[:-9], "of 56 characters, not 64 hex digits"),
        (table(view(0, 3))[:-2] + b"g", "line 4: bad256 is '"),
        (table(([[np.nan, 0]], view(0, 1)[1])), "line 2: x is 'nan', not a number"),
        (table(view(0, 2), view(0, 2), numbers=[1, 0]), "line 4: goes back to frame 0"),
        (table(view(0, 1), view(0, 1), numbers=[10**9, 10**10]), "frames without points"),
    ],
    ids=range(12),
)
def test_faulty_tables(checked, tmp_path, tables, data, cause):
    (tmp_path / "bad.tsv").write_bytes(data)
    line = checked.refuse(1, "cv-match", "bad.tsv", tables[0], "-o", "out.tsv", cwd=tmp_path)
    assert line.startswith("cv-match: bad.tsv: ")
    assert cause in line
    assert not (tmp_path / "out.tsv").exists()


def test_a_table_saved_again_elsewhere(checked, tables):
    cells = [line.split("\t") for line in tables[0].read_text().upper().splitlines()]
    saved = "".join(f'"{row[7]}"\t{row[2]}\t {row[1]}\r\n' for row in cells).encode("utf-16")
    assert checked.run("cv-match", "-", tables[1], stdin=saved) == checked.run("cv-match", *tables[:2])


@pytest.mark.parametrize(
    ("above", "separator", "mark", "ending"),
    [
        ("", ",", ".", ""),
        ("", ";", ",", ";"),
        ("", "\t", ",", ""),
        ("", "  ", ".", " "),
        ("Run 3, camera 2\n# x, y, and more\n,,\n", ",", ".", ""),
        ("# ", "\t", ".", ""),
    ],
)
def test_a_table_with_other_separators(checked, tables, above, separator, mark, ending):
    text = tables[0].read_text().replace(".", mark).replace("\t", separator).replace("\n", ending + "\n")
    saved = f"{above}{text}# the end\n".encode()
    assert checked.run("cv-match", "-", tables[1], stdin=saved) == checked.run("cv-match", *tables[:2])


def test_fifos_that_are_written_one_after_the_other(checked, tmp_path):
    data = table(view(0)).replace(b"\n", b" " * 30000 + b"\n"), table(view(1, 3))
    assert len(data[0]) > 1 << 20  # more than a pipe holds
    fifos = [tmp_path / name for name in "ab"]
    for fifo in fifos:
        os.mkfifo(fifo)
    with ThreadPoolExecutor(1) as writer:
        writer.map(lambda fifo, text: fifo.write_bytes(text), fifos, data)
        command = [checked.folder / "cv-match", *fifos]
        done = subprocess.run(command, env=ENVIRONMENT, capture_output=True, timeout=60, check=True)
    assert done.stdout.startswith(HEADER)


def by_pair(data):
    pairs = {}
    for row in read_table(data):
        assert list(row) == [*COLUMNS, "pair", "table_a", "table_b"]
        pairs.setdefault(int(row["pair"]), []).append([float(row[name]) for name in COLUMNS])
    return pairs


def expected_pairs(pairs):
    return {index: brute_force(view(a), view(b), "bad256").tolist() for index, (a, b) in pairs.items()}


def test_frames_are_matched_in_step_and_a_missing_one_has_no_points(checked, tmp_path, tables):
    several = table(view(5), view(6), numbers=[1, 2])
    (tables[0].parent / "notes.txt").write_text("not a table\n")
    tables[2].rename(tables[2].with_suffix(".out"))
    data = checked.run("cv-match", "-", tables[0].parent, stdin=several)
    assert by_pair(data) == expected_pairs({1: (5, 1), 2: (6, 2)})
    assert "stdin: frame 1: has no partner" in checked.refuse(1, "cv-match", "-", tables[0], stdin=several)
    write(tmp_path / "fewer" / "0.tsv")
    assert "fewer has 1 tables but points has 3" in checked.refuse(1, "cv-match", "fewer", "points", cwd=tmp_path)


def test_a_sequence(checked, tables):
    expected = expected_pairs({0: (0, 1), 1: (1, 2)})
    assert by_pair(checked.run("cv-match", "--sequence", *tables)) == expected
    assert by_pair(checked.run("cv-match", "--sequence", tables[0].parent)) == expected
    assert by_pair(checked.run("cv-match", "--sequence", "-", stdin=table(*map(view, range(3))))) == expected
    gap = table(*map(view, range(3)), numbers=[0, 2, 3])
    assert by_pair(checked.run("cv-match", "--sequence", "-", stdin=gap)) == expected_pairs({2: (1, 2)})
    assert "only one frame" in checked.refuse(1, "cv-match", "--sequence", tables[0])


def test_a_pair_list(checked, tables):
    folder = tables[0].parent
    text = "\ufeff# pairs\r\n0.png.tsv\t1.png.tsv\r\n\r\n0.png.tsv\t2.png.tsv\t\r\n2.png.tsv\t1.png.tsv".encode()
    data = checked.run("cv-match", "-l", "-", stdin=text, cwd=folder)
    assert by_pair(data) == expected_pairs({0: (0, 1), 1: (0, 2), 2: (2, 1)})
    assert list(read_table(data)[-1].values())[-3:] == ["2", "2.png.tsv", "1.png.tsv"]

    checked.run("cv-match", "-l", "-", "-o", "../out/%s-%S.tsv", stdin=text, cwd=folder)
    assert (folder.parent / "out" / "0.png-2.png.tsv").read_bytes() == checked.run("cv-match", tables[0], tables[2])
    assert "put %d or %S" in checked.refuse(2, "cv-match", "-l", "-", "-o", "../out/%s.tsv", stdin=text, cwd=folder)
    assert "overwrite an input" in checked.refuse(2, "cv-match", "-l", "-", "-o", tables[2], stdin=text, cwd=folder)


def test_a_bad_table_fails_only_its_own_pairs(checked, tmp_path, tables):
    several = write(tmp_path / "several.tsv", view(0), view(1))
    pairs = [(tables[0], "missing.tsv"), tables[:2], (several, tables[0]), tables[1:]]
    text = "".join(f"{a}\t{b}\n" for a, b in pairs).encode()
    done = checked.attempt("cv-match", "-l", "-", "-o", tmp_path / "all.tsv", stdin=text)
    assert done.returncode == 1
    assert b"missing.tsv: No such file" in done.stderr
    assert b"several.tsv: holds several frames" in done.stderr
    assert by_pair((tmp_path / "all.tsv").read_bytes()) == expected_pairs({1: (0, 1), 3: (1, 2)})


def test_a_name_cannot_break_a_row(checked, tmp_path):
    names = ["a\tb\n%s\\.tsv", "c d.tsv"]
    for name in names:
        write(tmp_path / name, view(0))
    row = read_table(checked.run("cv-match", "--sequence", *names, cwd=tmp_path))[0]
    assert (row["table_a"], row["table_b"]) == (r"a\tb\n%s\\.tsv", "c d.tsv")


def test_a_name_is_no_formula(checked, tmp_path):
    names = ["=1+1.tsv", "+A1.tsv", "-2+3.tsv", "@SUM.tsv"]
    for name in names:
        write(tmp_path / name, view(0))
    rows = read_table(checked.run("cv-match", "--sequence", "--", *names, cwd=tmp_path))
    assert {row[column] for row in rows for column in ("table_a", "table_b")} == {f"./{name}" for name in names}


def test_benchmark_table(device, tmp_path, tables):
    (row,) = read_table(device.run("cv-match", "-b", 3, tables[0], write(tmp_path / "b.tsv", view(1, 7))))
    assert list(row.values())[:5] == ["cv-match", device.device, "40", "7", "3"]


def test_misuse(checked, tables):
    for words, *arguments in (
        ("expected A B but got 1 operand", tables[0]),
        ("expected A B but got 3 operands", *tables),
        ("cannot both come from stdin", "-", "-"),
        ("--model-output needs --model", "--model-output", "m.tsv", *tables[:2]),
        ("two outputs are both -", "--model", "affine", "--model-output", "-", *tables[:2]),
        ("--ratio: '1.5'", "--ratio", 1.5, *tables[:2]),
        ("overwrite an input", "-o", tables[1], *tables[:2]),
        ("overwrite an input", "--sequence", "-o", tables[2], tables[0].parent),
    ):
        assert words in checked.refuse(2, "cv-match", *arguments)
    assert "two paths with a tab between" in checked.refuse(2, "cv-match", "-l", "-", stdin=b"a.tsv b.tsv\n")
    assert "not of pairs" in checked.refuse(2, "cv-match", "--sequence", "-l", "-", stdin=b"a\tb\n")


def test_a_table_of_one_frame_number_is_one_frame_until_it_has_blank_rows(checked, tmp_path):
    late = write(tmp_path / "late.tsv", view(1), numbers=[1])
    several = write(tmp_path / "several.tsv", view(2), view(3))
    for operands, side in (((late, several), b"A"), ((several, late), b"B")):
        done = checked.attempt("cv-match", *operands)
        assert (done.returncode, done.stdout) == (1, b"")
        assert b"table %b has only frame 1" % side in done.stderr
    upgraded = late.read_bytes().replace(b"\n", b"\n0" + b"\tnan" * 7 + b"\n", 1)
    assert by_pair(checked.run("cv-match", "-", several, stdin=upgraded)) == expected_pairs({1: (1, 3)})

    single = write(tmp_path / "single.tsv", view(2), numbers=[5])
    assert by_pair(checked.run("cv-match", "--sequence", late, single)) == expected_pairs({0: (1, 2)})
    assert numbers(checked.run("cv-match", late, single)).tolist() == expected_pairs({0: (1, 2)})[0]
