"""Matches in COLMAP's import format, and COLMAP's own verdict on them and on the keypoints."""

import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest

from support.builds import DATA, execute
from support.files import read_table

NAMES = ["left.png", "right.png"]
HEADER = "frame\tx\ty\tbad256\n"


def write(path, *values, frame=0):
    path.parent.mkdir(exist_ok=True)
    path.write_text(HEADER + "".join(f"{frame}\t1\t2\t{value * 64}\n" for value in values))
    return path


def test_each_pair_has_its_names_and_ends_with_an_empty_line(checked, tmp_path):
    tables = [write(tmp_path / "a.jpg.tsv", *"0f"), write(tmp_path / "b.1.png.tsv", *"3f0"), write(tmp_path / "c.tsv")]
    done = checked.attempt("cv-match", "--sequence", *tables, "-f", "colmap", "-o", tmp_path / "matches.txt")
    assert (done.returncode, done.stderr) == (0, b"")
    assert (tmp_path / "matches.txt").read_text() == "a.jpg b.1.png\n0 2\n1 1\n\nb.1.png c\n\n"


def test_image_names(checked, tmp_path):
    tables = [write(tmp_path / side / "7.tsv", "0") for side in ("left", "right")]
    command = ["cv-match", "-f", "colmap"]
    assert checked.run(*command, "--image-name", "%p/%s.jpg", *tables) == b"left/7.jpg right/7.jpg\n0 0\n\n"
    assert "both images of the pair" in checked.refuse(1, *command, "--image-name", "%s.jpg", *tables)
    assert "'7' has no extension" in checked.refuse(0, *command, tables[0], write(tmp_path / "8.tsv"))
    assert "--image-name" in checked.refuse(2, *command, "--image-name", "%d.jpg", *tables)
    spaced = write(tmp_path / "my photo.jpg.tsv", "0")
    assert "'my photo.jpg', which holds white space" in checked.refuse(1, *command, spaced, tables[0])
    several = f"{HEADER}0\t1\t2\t{'0' * 64}\n1\t1\t2\t{'0' * 64}\n".encode()
    assert "a table for each image" in checked.refuse(1, *command, "--sequence", "-", stdin=several)


def colmap(*arguments):
    done = execute(["colmap", *arguments], env={"QT_QPA_PLATFORM": "offscreen"})
    assert done.returncode == 0, (done.stdout + done.stderr).decode(errors="replace")


def stored(database, table, dtype):
    with closing(sqlite3.connect(database)) as connection:
        blobs = connection.execute(f"SELECT rows, cols, data FROM {table}").fetchall()
    return [np.frombuffer(data, dtype).reshape(rows, columns) for rows, columns, data in blobs]


@pytest.mark.skipif(not shutil.which("colmap"), reason="colmap is not installed")
@pytest.mark.parametrize("descriptor", ["bad256", "sift"])
def test_colmap_imports_and_verifies_a_real_pair(cpu, tmp_path, descriptor):
    images, database = tmp_path / "images", tmp_path / "database.db"
    images.mkdir()
    for name in NAMES:
        shutil.copy(DATA / "motorcycle" / name, images)
    features = ["cv-features", "-n", 2000, "--descriptor", descriptor, images]
    cpu.run(*features, "-o", tmp_path / "%f.tsv")
    cpu.run(*features, "-f", "colmap", "-o", tmp_path / "keypoints" / "%f.txt")
    tables = [tmp_path / f"{name}.tsv" for name in NAMES]
    cpu.run("cv-match", *tables, "-f", "colmap", "-o", tmp_path / "matches.txt")

    into = ["--database_path", database]
    colmap("feature_importer", *into, "--image_path", images, "--import_path", tmp_path / "keypoints")
    raw = ["--match_type", "raw", "--SiftMatching.use_gpu", 0]
    colmap("matches_importer", *into, "--match_list_path", tmp_path / "matches.txt", *raw)

    ours = np.array([list(map(float, row.values())) for row in read_table(cpu.run("cv-match", *tables))])
    left, right = stored(database, "keypoints", "f4")
    (imported,) = stored(database, "matches", "u4")
    (verified,) = stored(database, "two_view_geometries", "u4")
    assert np.array_equal(imported, ours[:, :2])
    assert np.c_[left[imported[:, 0], :2], right[imported[:, 1], :2]] == pytest.approx(ours[:, 2:6] + 0.5, abs=0.002)
    assert len(verified) > max(300, 0.9 * len(ours))
