"""The descriptors of cv-features: how they match, their promised bytes, given points, and COLMAP's text."""

import hashlib
import re

import cv2
import numpy as np
import pytest

from support.builds import DATA
from support.files import pgm_bytes, read_table, save, y4m_bytes
from support.scenes import texture

SIZES = {"bad256": 32, "bad512": 64, "sift": 128}
KINDS = pytest.mark.parametrize("kind", SIZES)
# The box pairs were not trained on this scene.
MOTORCYCLE = DATA / "motorcycle" / "left.png"


def motorcycle():
    return cv2.imread(str(MOTORCYCLE), cv2.IMREAD_GRAYSCALE)[:, :740]


def columns(rows, *names):
    return np.array([[float(row[name]) for name in names] for row in rows])


def descriptors(rows, kind):
    return np.array([np.frombuffer(bytes.fromhex(row[kind]), np.uint8) for row in rows])


def describe(tools, kind, *arguments, **options):
    rows = read_table(tools.run("cv-features", "--descriptor", kind, *arguments, **options))
    return columns(rows, "x", "y"), descriptors(rows, kind)


def right_matches(a, b, kind, motion):
    """Whether each mutual nearest pair is within 3 pixels of the truth."""
    pairs = cv2.BFMatcher(cv2.NORM_L2 if kind == "sift" else cv2.NORM_HAMMING, crossCheck=True).match(a[1], b[1])
    moved = cv2.transform(a[0][None], motion)[0]
    return np.array([np.linalg.norm(moved[pair.queryIdx] - b[0][pair.trainIdx]) <= 3 for pair in pairs])


def turned(image):
    return np.rot90(image), np.array([[0, 1, 0], [-1, 0, image.shape[1] - 1]], float)


def halved(image):
    half = cv2.resize(image, None, None, 0.5, 0.5, cv2.INTER_AREA)
    return half, np.array([[0.5, 0, -0.25], [0, 0.5, -0.25]])


def slanted_and_relit(image):
    motion = np.array([[0.62, 0.38, 40], [-0.33, 0.85, 160]])
    dim = 150 * (cv2.warpAffine(image, motion, image.shape[::-1]) / 255) ** 1.4
    return (dim + np.random.default_rng(0).normal(10, 2, dim.shape)).clip(0, 255).astype(np.uint8), motion


@KINDS
@pytest.mark.parametrize(
    ("change", "count", "share"), [(turned, 980, 0.99), (halved, 280, 0.7), (slanted_and_relit, 400, 0.85)]
)
def test_a_changed_image_still_matches(device, tmp_path, kind, change, count, share):
    changed, motion = change(motorcycle())
    a, b = (describe(device, kind, "-n", 1000, save(tmp_path / "a.pgm", image)) for image in (motorcycle(), changed))
    right = right_matches(a, b, kind, motion)
    assert right.sum() >= count
    assert right.mean() >= share


def test_more_matches_are_right_than_with_opencv_orb(cpu, tmp_path):
    changed, motion = slanted_and_relit(motorcycle())
    images = motorcycle(), changed
    ours = right_matches(
        *(describe(cpu, "bad256", "-n", 1000, save(tmp_path / "a.pgm", i)) for i in images), "", motion
    )
    found = (cv2.ORB_create(1000).detectAndCompute(image, None) for image in images)
    theirs = right_matches(*((cv2.KeyPoint_convert(points), bits) for points, bits in found), "", motion)
    assert ours.sum() > 1.1 * theirs.sum()
    assert ours.mean() > theirs.mean()


@KINDS
def test_the_descriptor_is_a_last_column_in_hex(cpu, kind):
    bare = cpu.run("cv-features", "--descriptor", "none", "-n", 50, MOTORCYCLE).decode().splitlines()
    lines = cpu.run("cv-features", "--descriptor", kind, "-n", 50, MOTORCYCLE).decode().splitlines()
    starts, cells = zip(*(line.rsplit("\t", 1) for line in lines), strict=True)
    assert list(starts) == bare
    assert cells[0] == kind
    assert all(re.fullmatch("[0-9a-f]{2}" * SIZES[kind], cell) for cell in cells[1:])


def test_bad256_is_the_default_and_the_start_of_bad512(cpu):
    short = descriptors(read_table(cpu.run("cv-features", MOTORCYCLE)), "bad256")
    assert (short == describe(cpu, "bad512", MOTORCYCLE)[1][:, :32]).all()


def test_sift_has_a_length_of_512(cpu):
    assert np.linalg.norm(describe(cpu, "sift", MOTORCYCLE)[1], axis=1) == pytest.approx(512, abs=3)


def test_the_box_pairs_never_change():
    numbers = re.findall(r"-?\d+", (DATA / "box_pairs.inc").read_text())
    assert len(numbers) == 6 * 512
    assert hashlib.sha256(" ".join(numbers).encode()).hexdigest()[:16] == "fd66a63429b13a2f"


@pytest.mark.parametrize(
    ("kind", "digest"), [("bad256", "d1df4675ff8fc06f"), ("bad512", "03eca084a9afe47e"), ("sift", "fb9b34fdd161733e")]
)
def test_a_name_stands_for_the_same_bytes_for_ever(checked_or_gpu, tmp_path, kind, digest):
    camera = cv2.imread(str(DATA / "photos" / "camera.png"), cv2.IMREAD_GRAYSCALE)
    image = save(tmp_path / "a.pgm", camera[80:240, 160:340])
    points = "x y size angle\n" + "".join(f"{9.3 * i} {150 - 7.7 * i} {25 + 4 * i} {37.5 * i}\n" for i in range(20))
    _, found = describe(checked_or_gpu, kind, "-P", "-", image, stdin=points.encode())
    assert hashlib.sha256(found.tobytes()).hexdigest()[:16] == digest


@KINDS
def test_gain_and_offset_leave_descriptors_alone(cpu, tmp_path, kind):
    table = cpu.run("cv-features", "-n", 200, MOTORCYCLE)
    images = motorcycle(), 30000 + 16 * motorcycle().astype(np.uint16)
    a, b = (describe(cpu, kind, "-P", "-", save(tmp_path / "a.pgm", image), stdin=table)[1] for image in images)
    assert (np.abs(a.astype(int) - b) if kind == "sift" else np.unpackbits(a ^ b)).mean() < (
        0.5 if kind == "sift" else 0.01
    )


@pytest.mark.gpu
@KINDS
def test_100_gpu_runs_give_the_bytes_of_the_cpu(cpu, real_gpu, kind):
    video = y4m_bytes([motorcycle()] * 100)
    options = ("--descriptor", kind, "-n", 1000, "-")
    assert real_gpu.run("cv-features", *options, stdin=video) == cpu.run("cv-features", *options, stdin=video)


@KINDS
@pytest.mark.parametrize("options", [(), ("-p", "classic"), ("--scale", 1.5, "--patch", 21)])
def test_a_table_given_back_is_written_again(device, kind, options):
    command = ("cv-features", "--descriptor", kind, *options, MOTORCYCLE)
    table = device.run(*command)
    assert device.run(*command, "-P", "-", stdin=table) == table


def test_plain_points_get_the_patch_and_each_images_angle(device, tmp_path):
    paths = [save(tmp_path / f"{i}.pgm", image) for i, image in enumerate([motorcycle(), 255 - motorcycle()])]
    found = read_table(device.run("cv-features", "--levels", 1, "-n", 40, paths[0]))[::-1]
    listed = "".join(f"{row['x']},{row['y']}\n" for row in found).encode()
    rows = read_table(device.run("cv-features", "-P", "-", *paths, stdin=listed))
    assert rows[:40] == [{**row, "response": "0"} for row in found]
    assert (columns(rows[40:], "frame", "x", "y") == columns(found, "frame", "x", "y") + np.array([1, 0, 0])).all()
    assert (columns(rows[40:], "angle") - columns(found, "angle")) % 360 == pytest.approx(180, abs=0.1)


@pytest.mark.parametrize("size", [(1, 1), (3, 500), (40, 30)])
@pytest.mark.parametrize("kind", ["bad256", "sift"])
def test_every_given_point_keeps_its_row(checked_or_gpu, tmp_path, size, kind):
    points = [(0, 0, 31, -90), (0, 0, 31, 270), (-7, 2.5, 0.01, 720), (1e9, -1e9, 1e30, 359.999), (0.25, 0, 400, 1e30)]
    listed = "x;y;Size;Angle\n" + "".join(";".join(map(str, point)).replace(".", ",") + "\n" for point in points)
    image = save(tmp_path / "a.pgm", texture(*size))
    done = checked_or_gpu.attempt("cv-features", "--descriptor", kind, "-P", "-", image, stdin=listed.encode())
    rows = read_table(done.stdout)
    assert columns(rows, "x", "y", "size") == pytest.approx(np.array(points)[:, :3])
    assert columns(rows, "angle")[:4, 0].tolist() == [270, 270, 0, 0]
    assert rows[0] == rows[1]
    assert (done.returncode, b"2 of the 5 given points lie outside" in done.stderr) == (0, True)


def test_an_empty_list_gives_the_header(checked_or_gpu):
    assert checked_or_gpu.run("cv-features", "-P", "-", MOTORCYCLE, stdin=b"x y\n").count(b"\n") == 1


@pytest.mark.parametrize(
    ("row", "cause"),
    [("1,2,0,5", "0 is not a size"), ("1,2,31,", "angle is missing"), ("1,2,big,5", "big"), ("1,2,31,1e99", "angle")],
)
def test_a_bad_size_or_angle_is_named(checked, tmp_path, row, cause):
    (tmp_path / "points.csv").write_text(f"x,y,size,angle\n5,6,31,0\n{row}\n")
    line = checked.refuse(1, "cv-features", "-P", tmp_path / "points.csv", MOTORCYCLE)
    assert "points.csv: line 3: " in line
    assert cause in line


@pytest.mark.parametrize("kind", ["sift", "bad512", "none"])
def test_colmap_text_holds_the_table(checked, tmp_path, kind):
    options = ("--descriptor", kind, "-n", 30, save(tmp_path / "a.pgm", texture(120, 90)))
    rows = read_table(checked.run("cv-features", *options))
    blank = save(tmp_path / "blank.pgm", np.zeros((40, 40), np.uint8))
    checked.run("cv-features", *options, blank, "-f", "colmap", "-o", tmp_path / "%f.txt")
    assert (tmp_path / "blank.pgm.txt").read_text() == "0 128\n"
    first, *lines = (tmp_path / "a.pgm.txt").read_text().splitlines()
    values = np.array([line.split(" ") for line in lines], float)
    assert (first, values.shape) == ("30 128", (30, 132))
    expected = columns(rows, "x", "y", "size", "angle") * (1, 1, 0.5, np.pi / 180) + (0.5, 0.5, 0, 0)
    assert values[:, :4] == pytest.approx(expected, abs=0.004)
    assert (values[:, 4:] == (descriptors(rows, kind) if kind == "sift" else 0)).all()


def test_colmap_text_takes_a_file_for_each_image(checked, tmp_path):
    paths = [save(tmp_path / name, texture(60, 50)) for name in ("a.pgm", "b.pgm")]
    assert "two results" in checked.refuse(2, "cv-features", *paths, "-f", "colmap", "-o", tmp_path / "all.txt")


def test_an_angle_or_a_size_alone_is_used(checked_or_gpu, tmp_path):
    path = save(tmp_path / "a.pgm", texture(160, 150))

    def describe(points):
        return read_table(checked_or_gpu.run("cv-features", "-P", "-", path, stdin=points.encode()))

    assert describe("x y angle\n30 20 77\n") == describe("x y size angle\n30 20 31 77\n")
    # Detected points of all levels, given without their angles, find them and their descriptors again.
    found = read_table(checked_or_gpu.run("cv-features", "-n", 40, path))
    assert len({row["level"] for row in found}) > 3
    again = describe("x y size\n" + "".join(f"{row['x']} {row['y']} {row['size']}\n" for row in found))
    assert [{**row, "response": 0} for row in again] == [{**row, "response": 0} for row in found]


def test_masked_pixels_do_not_set_the_white(device, tmp_path):
    image, mask = texture(200, 150).astype(np.uint16) * 15, np.ones((150, 200), np.uint8)
    mask[:, 100:] = 0
    command = ("cv-features", "--levels", 1, "-m", save(tmp_path / "mask.pgm", mask), "-")
    plain = device.run(*command, stdin=pgm_bytes(image))
    image[60:80, 170:190] = 65535
    assert len(read_table(plain)) > 20
    assert device.run(*command, stdin=pgm_bytes(image)) == plain
