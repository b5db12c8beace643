"""cv-eval on flow and disparity: figures worked out by hand, and by plain numpy."""

import os
from pathlib import Path

import cv2
import numpy as np
import pytest

from support import builds, files

HOLE = np.inf


def field_bytes(*fields):
    fields = [np.array(field, float) for field in fields]
    return b"".join(files.flo_bytes(field) if field.ndim == 3 else files.pfm_bytes(field) for field in fields)


def put(path, *fields):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(field_bytes(*fields))
    return path


def picture(path, levels, dtype="u1"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cv2.imencode(".png", np.array(levels, dtype))[1].tobytes())
    return path


def figures(row, *names):
    return pytest.approx([float(row[name]) for name in names], abs=6e-5, nan_ok=True)


@pytest.fixture
def rows(checked):
    return lambda *arguments, **options: files.read_table(checked.run("cv-eval", *arguments, **options))


@pytest.fixture
def score(rows, tmp_path):
    """The overall row of one result and its truth."""
    return lambda result, truth, *options: rows(put(tmp_path / "r", result), put(tmp_path / "t", truth), *options)[-1]


@pytest.fixture
def folders(tmp_path):
    """Two items: 1 of 1 pixels is off by 8, and 0 of 3 are."""
    for name, result, truth in (("2", [[9]], [[1]]), ("10", [[1, 1, 1]], [[1, 1, 1]])):
        put(tmp_path / "result" / f"{name}.pfm", result)
        picture(tmp_path / "truth" / f"{name}.png", 256 * np.array(truth), "u2")
    return tmp_path / "result", tmp_path / "truth"


def test_the_columns(checked, tmp_path):
    put(tmp_path / "d", [[1]])
    put(tmp_path / "f", [[(1, 1)]])
    start = "item\tresult\ttruth\tpixels\tdensity\t"
    assert checked.run("cv-eval", "f", "f", cwd=tmp_path).decode().splitlines()[0] == (
        start + "epe\tangular_error\tfl_all\tbad0.5\tbad1\tbad2\tbad3\tbad4\tbad5"
    )
    assert checked.run("cv-eval", "-p", "middlebury", "--thresholds", "2", "d", "d", cwd=tmp_path).decode() == (
        start + "mean_error\td1_all\tbad2\tinvalid\ttotal_bad2\n"
        "0\td\td\t1\t100.0000" + "\t0.0000" * 5 + "\noverall\td\td\t1\t100.0000" + "\t0.0000" * 5 + "\n"
    )


def test_flow_by_hand(score):
    row = score([[(3, 4), (1, 0), (7, 7), (50, 50)]], [[(0, 0), (0, 0), (7, 7), (1e10, 1e10)]])
    angle = (np.degrees(np.arctan(5)) + 45) / 3
    assert figures(row, "pixels", "density", "epe", "angular_error") == [3, 100, 2, angle]
    assert figures(row, "bad0.5", "bad1", "bad4", "bad5", "fl_all") == [200 / 3, 100 / 3, 100 / 3, 0, 100 / 3]


def test_an_outlier_is_strictly_beyond_both_limits(score):
    truth, errors = np.array([[10, 10, 80, 80, 200]]), np.array([[3, -3.25, 4, 4.25, 9]])
    assert figures(score(truth + errors, truth), "d1_all", "bad3") == [40, 80]
    along = np.array([0, -1])
    assert figures(score((truth + errors)[..., None] * along, truth[..., None] * along), "fl_all", "bad3") == [40, 80]


def test_holes_fill_as_kitti_says(score):
    empty = [HOLE] * 5
    sparse = [empty, [HOLE, 7, HOLE, 4, HOLE], empty, [2, HOLE, HOLE, 6, 9], empty, empty]
    filled = [[7, 7, 4, 4, 4]] * 2 + [[-1] * 5] + [[2, 2, 2, 6, 9]] * 3
    assert figures(score(sparse, filled, "--holes", "fill"), "mean_error", "density") == [0, 100 * 5 / 30]
    gap = (HOLE, HOLE)
    sparse = [[(1, -9), gap, (-8, 2)], [gap] * 3, [gap, (5, 6), gap]]
    filled = [[(1, -9), (-8, -9), (-8, 2)], [(0, 0)] * 3, [(5, 6)] * 3]
    assert figures(score(sparse, filled, "--holes", "fill"), "epe", "density") == [0, 100 / 3]
    assert figures(score([empty], [[2] * 5], "--holes", "fill"), "mean_error", "density") == [3, 0]


def test_the_three_rules_for_holes(score):
    result, truth = [[10, HOLE, HOLE, 20]], [[10, 10, 12, 14]]
    names = "density", "mean_error", "bad1", "d1_all"
    assert figures(score(result, truth), *names) == [50, 2, 75, 75]
    assert figures(score(result, truth, "--holes", "fill"), *names) == [50, 2, 50, 25]
    assert figures(score(result, truth, "--holes", "apart"), *names, "invalid", "total_bad1") == [50, 3, 25, 25, 50, 75]


def plainly_filled(field):
    valid, filled = np.isfinite(field[..., 0]), field.copy()
    for y, x in np.argwhere(~valid):
        neighbours = [*field[y, :x][valid[y, :x]][-1:], *field[y, x:][valid[y, x:]][:1]]
        filled[y, x] = np.min(neighbours, axis=0) if neighbours else -1 if field.shape[2] == 1 else 0
    first, last = np.flatnonzero(valid.any(axis=1))[[0, -1]]
    return filled[np.arange(len(field)).clip(first, last)]


@pytest.mark.parametrize(("channels", "mean", "outliers"), [(1, "mean_error", "d1_all"), (2, "epe", "fl_all")])
def test_kitti_on_random_holes(checked, rows, tmp_path, channels, mean, outliers):
    random, errors, wrong, known = np.random.default_rng(channels), [], [], []
    for item in range(12):
        shape = (random.integers(6, 20), random.integers(5, 30))
        truth = (random.uniform(-110, 110, channels) + random.normal(0, 2, (*shape, channels))).astype("f4")
        result = (truth + random.normal(0, 3, truth.shape)).astype("f4")
        result[random.random(shape) < random.uniform(0.1, 0.8)] = HOLE
        result[[0, 3, -1][: item % 4]] = HOLE
        counted = random.random(shape) < 0.6
        errors.append(np.linalg.norm(plainly_filled(result).astype(float) - truth, axis=2)[counted])
        wrong.append((errors[-1] > 3) & (errors[-1] > 0.05 * np.linalg.norm(truth, axis=2)[counted]))
        known.append(np.isfinite(result[counted, 0]))
        truth[~counted] = HOLE
        put(tmp_path / "r" / str(item), result.squeeze())
        put(tmp_path / "t" / str(item), truth.squeeze())
    both = tmp_path / "r", tmp_path / "t"
    *items, overall = rows("-p", "kitti2015", *both)
    for row, error, outlier, valid in zip(items, errors, wrong, known, strict=True):
        expected = [len(error), error.mean(), 100 * outlier.mean(), 100 * valid.mean()]
        assert figures(row, "pixels", mean, outliers, "density") == expected
    item_mean = np.mean([error.mean() for error in errors])
    assert figures(overall, mean, outliers) == [item_mean, 100 * np.concatenate(wrong).mean()]
    shares = [100 * np.mean([(error > limit).mean() for error in errors]) for limit in (2, 3)]
    assert figures(rows("-p", "kitti2012", *both)[-1], mean, "bad2", "bad3") == [item_mean, *shares]
    assert checked.run("cv-eval", "-j", 1, *both) == checked.run("cv-eval", "-j", 8, *both)


@pytest.mark.parametrize(("average", "expected"), [("pooled", [2, 25]), ("items", [4, 50]), ("mixed", [4, 25])])
def test_averages(rows, folders, average, expected):
    assert figures(rows("--average", average, *folders)[-1], "pixels", "mean_error", "bad1") == [4, *expected]


def test_middlebury_enlarges_clips_and_rounds(checked, score, tmp_path):
    result, truth = [[-3, 2.2, 30, HOLE]], np.kron([[0, 4, 16, 7]], np.ones((2, 2)))
    names = "pixels", "mean_error", "invalid"
    assert figures(score(result, truth, "-p", "middlebury"), *names) == [16, 44.4 / 3, 25]
    assert figures(score(result, truth, "-p", "middlebury", "--max-disparity", 8), *names) == [16, 0.4 / 3, 25]
    for text in ("width=4\nndisp=8\nisint=1\n", "cam0=[1 0 2]\r\nisint = 1\r\nndisp = 16\r\nwidth = 8"):
        (tmp_path / "calib.txt").write_text(text)
        assert figures(score(result, truth, "-p", "middlebury", "-c", tmp_path / "calib.txt"), *names) == [16, 0, 25]
    assert figures(score([[(1, -2)]], np.full((4, 4, 2), (4, -8)), "--enlarge"), "pixels", "epe") == [16, 0]
    assert "--enlarge" in checked.refuse(1, "cv-eval", tmp_path / "r", tmp_path / "t")
    uneven = put(tmp_path / "uneven", np.ones((4, 3, 2)))
    assert "whole factor" in checked.refuse(1, "cv-eval", "--enlarge", tmp_path / "r", uneven)
    assert "ndisp" in checked.refuse(1, "cv-eval", "-c", "-", uneven, uneven, stdin=b"P0: 1 2 3\n")


def test_truth_scale(checked, rows, tmp_path):
    result = put(tmp_path / "r" / "a.pfm", [[9, 2, 60]])
    truth = picture(tmp_path / "t" / "a.png", [[0, 6, 183]])
    for pair in ((result, truth), (result.parent, truth.parent)):
        assert figures(rows("--truth-scale", 3, *pair)[-1], "pixels", "mean_error", "bad1") == [2, 0.5, 0]
    unscaled = checked.attempt("cv-eval", result, truth)
    assert (unscaled.returncode, unscaled.stdout) == (1, b"")
    assert b"--truth-scale" in unscaled.stderr
    assert "floats" in checked.refuse(1, "cv-eval", "--truth-scale", 3, result, result)
    assert "colour" in checked.refuse(1, "cv-eval", "--truth-scale", 3, result, picture(truth, [[(1, 2, 3)] * 3]))


def test_masks(score, tmp_path):
    mask, invalid = picture(tmp_path / "m.png", [[255, 128, 0, 0]]), picture(tmp_path / "i.png", [[0, 0, 0, 1]])

    def kept(*options):
        row = score([[1, 2, 4, 8]], [[0, 0, 0, 0]], *options)
        return float(row["mean_error"]) * int(row["pixels"])

    assert kept("-m", mask) == 1 + 2
    assert kept("-m", mask, "-p", "middlebury") == 1
    assert kept("-m", mask, "--mask-keeps", "zero") == 4 + 8
    assert kept("-m", mask, "--mask-keeps", "zero", "--exclude", invalid) == 4
    assert kept("-m", picture(tmp_path / "50%.png", [[(0, 0, 0), (1, 0, 0), (0, 0, 0), (0, 0, 9)]])) == 2 + 8
    filled_from_under_the_mask = score([[5, 5, 5, HOLE]], [[0, 0, 0, 5]], "-m", invalid, "--holes", "fill")
    assert figures(filled_from_under_the_mask, "mean_error", "density") == [0, 0]


def test_a_mask_for_each_item(checked, rows, folders, tmp_path):
    first = picture(tmp_path / "masks" / "2.png", [[0]])
    picture(tmp_path / "masks" / "10.png", [[9, 0, 9]])
    for masks in (first.parent, first.parent / "%S.png"):
        empty, _, overall = rows("-m", masks, "--average", "items", *folders)
        assert figures(empty, "pixels", "density", "mean_error") == [0, np.nan, np.nan]
        assert figures(overall, "pixels", "density", "mean_error") == [2, 100, 0]
    assert "is 1x1, but the truth is 3x1" in checked.refuse(1, "cv-eval", "-m", first, *folders)
    first.unlink()
    assert "no mask named like" in checked.refuse(1, "cv-eval", "-m", first.parent, *folders)


def test_folders_pair_by_name(checked, folders):
    result, _ = folders
    put(result / "1.pfm", [[50]])
    done = checked.attempt("cv-eval", "result", "truth/", cwd=result.parent)
    pairs = [(row["result"], row["truth"]) for row in files.read_table(done.stdout)]
    assert pairs == [("result/2.pfm", "truth/2.png"), ("result/10.pfm", "truth/10.png"), ("result", "truth/")]
    assert (done.returncode, done.stderr) == (0, b"cv-eval: warning: result: no truth for 1 of its 3 files\n")
    put(result / "2.npy", [[1]])
    assert "have one name" in checked.refuse(1, "cv-eval", "-q", *folders)
    assert "no file is named like" in checked.refuse(1, "cv-eval", put(result / "x" / "7", [[1]]).parent, folders[1])


@pytest.mark.parametrize("name", ["2", "10"])
@pytest.mark.parametrize("content", [None, b"Pf\n3 1\n-1\n", field_bytes([[1, 1]]), field_bytes([[(1, 1)]])])
def test_no_overall_row_without_every_item(checked, folders, name, content):
    path = folders[0] / f"{name}.pfm"
    path.write_bytes(content) if content else path.unlink()
    done = checked.attempt("cv-eval", *folders)
    assert done.returncode == 1
    assert f"result/{name}." in done.stderr.decode()
    assert [row["item"] for row in files.read_table(done.stdout)] == ["1" if name == "2" else "0"]


def test_streams_go_in_step(checked, rows, folders, tmp_path):
    both = field_bytes([[9]], [[1, 1, 1]])
    for truth in (folders[1], put(tmp_path / "stream", [[1]], [[1, 1, 1]])):
        assert [row["mean_error"] for row in rows("-", truth, stdin=both)] == ["8.0000", "0.0000", "2.0000"]
        for stream in (field_bytes([[9]]), both[:-1], both + field_bytes([[1]])):
            for output in ("-", tmp_path / "out.tsv"):
                done = checked.attempt("cv-eval", "-", truth, "-o", output, stdin=stream)
                assert done.returncode == 1
                assert b"overall" not in done.stdout + b"".join(map(Path.read_bytes, tmp_path.glob("*.tsv")))
    checked.run("cv-eval", "-", truth, "-o", tmp_path / "out.tsv", stdin=both)
    assert (tmp_path / "out.tsv").read_bytes() == checked.run("cv-eval", "-", truth, stdin=both)


def test_shards_resume_and_dry_run(checked, rows, folders, tmp_path):
    assert [row for k in range(3) for row in rows("-s", f"{k}/3", *folders)] == rows(*folders)[:-1]
    output = tmp_path / "scores.tsv"
    planned = rows("--dry-run", *folders, "-o", output, "--fail-above", "bad1=0")
    assert [Path(row["partner"]).name for row in planned] == ["2.png", "10.png"]
    assert not output.exists()
    checked.run("cv-eval", "-r", *folders, "-o", output)
    written = output.stat()
    checked.run("cv-eval", "-r", *folders, "-o", output)
    assert output.stat().st_ino == written.st_ino
    os.utime(put(folders[0] / "2.pfm", [[1]]), (written.st_mtime + 1,) * 2)
    checked.run("cv-eval", "-r", *folders, "-o", output)
    assert figures(files.read_table(output.read_bytes())[-1], "pixels", "bad1") == [4, 0]


def test_any_allocation_may_fail(cpu, folders):
    preload = {"LD_PRELOAD": str(builds.RELEASE / "tests" / "failing_malloc.so")}
    arguments = "cv-eval", "-j", 2, *folders, "-m", folders[1], "--fail-above", "bad1=99"
    whole = cpu.attempt(*arguments, env=preload)
    assert b"overall" in whole.stdout
    for number in range(1, int(whole.stderr) + 1):
        done = cpu.attempt(*arguments, env={**preload, "FAILING_ALLOCATION": str(number)})
        assert done.returncode in (0, 1)
        assert done.stdout == whole.stdout if done.returncode == 0 else b"overall" not in done.stdout


def test_lists_and_odd_names(checked, rows, tmp_path):
    for name in ("a b%d", '-"c"', "d\te\nf"):
        put(tmp_path / "r" / name, [[3]])
        put(tmp_path / "t" / name, [[1]])
    lines = checked.run("cv-eval", "r", "t", cwd=tmp_path).decode().splitlines()
    assert [line.split("\t")[1] for line in lines] == ["result", 'r/-"c"', "r/a b%d", r"r/d\te\nf", "r"]
    listed = rows("-l", "-", stdin=b'r/a b%d\tt/-"c"\r\nr/a b%d\tr/a b%d\r\n', cwd=tmp_path)
    assert [row["mean_error"] for row in listed] == ["2.0000", "0.0000", "1.0000"]
    assert "a tab" in checked.refuse(2, "cv-eval", "-l", "-", stdin=b"r\nt\n")


def test_a_template_gives_rows_alone(checked, folders, tmp_path):
    checked.run("cv-eval", *folders, "-o", tmp_path / "%p.tsv")
    assert [row["item"] for row in files.read_table((tmp_path / "result.tsv").read_bytes())] == ["0", "1"]
    assert "overwrite" in checked.refuse(2, "cv-eval", *folders, "-f", "tsv", "-o", folders[1] / "2.png")


@pytest.mark.parametrize(
    ("options", "broken"),
    [
        ("--fail-above mean_error=2,D1-all=25 --fail-below density=100", []),
        ("--fail-above mean_error=1.99 --fail-above bad1=25", ["mean_error is 2, which is above 1.99"]),
        ("--fail-a=bad1=24,bad2=30,bad0.5=1", ["bad1 is 25, which is above 24", "bad0.5 is 25, which is above 1"]),
        ("--fail-below pixels=5 --fail-above bad1=99", ["pixels is 4, which is below 5"]),
    ],
)
def test_bounds_set_the_status(checked, folders, options, broken):
    done = checked.attempt("cv-eval", *folders, *options.split())
    assert done.stderr.decode().splitlines() == [f"cv-eval: {line}" for line in broken]
    assert done.returncode == (1 if broken else 0)
    assert b"overall" in done.stdout


def test_a_score_without_a_value_breaks_its_bound(checked, tmp_path):
    pair = put(tmp_path / "r", [[HOLE]]), put(tmp_path / "t", [[1]])
    assert "no value" in checked.refuse(1, "cv-eval", *pair, "--holes", "apart", "--fail-above", "mean_error=9")
    assert b"nothing was scored" in checked.attempt("cv-eval", *pair[::-1]).stderr


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--fail-above bad7=1", "no score is called 'bad7'"),
        ("--fail-above epe=1", "have no epe"),
        ("--fail-above density=90", "takes --fail-below"),
        ("--fail-below bad1=9", "takes --fail-above"),
        ("--fail-above bad1=0,5", "'5' is not a score and a number"),
        ("--fail-above bad1=9 -s 0/2", "judge all items"),
        ("--thresholds 2,1", "not above"),
        ("--thresholds 1,,2", "not a number"),
        ("-m masks/%q.png", "a template knows"),
    ],
)
def test_misuse(checked, folders, options, cause):
    assert cause in checked.refuse(2, "cv-eval", *folders, *options.split())
