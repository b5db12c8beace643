"""The points of cv-features: against exact truth and OpenCV, on each back end, and its command line."""

import cv2
import numpy as np
import pytest

from support.builds import DATA
from support.files import read_table, save, y4m_bytes
from support.scenes import texture

HEADER = b"frame\tx\ty\tsize\tangle\tresponse\tlevel\n"
CAMERA = DATA / "photos" / "camera.png"
BARE = ("--descriptor", "none")
CLASSIC = ("-p", "classic")
PRESETS = pytest.mark.parametrize("preset", ["default", "classic"])
EVERY_CORNER = ("-n", "all", "--radius", 0)


def camera():
    return cv2.imread(str(CAMERA), cv2.IMREAD_GRAYSCALE)


def detect(tools, *arguments, **options):
    """The table as a record array, with `xy` for both coordinates."""
    output = tools.run("cv-features", *BARE, *arguments, **options)
    assert output.startswith(HEADER)
    names = HEADER.decode().split()
    rows = [(*(row[name] for name in names), (row["x"], row["y"])) for row in read_table(output)]
    return np.array(rows, [*((name, float) for name in names), ("xy", float, 2)]).view(np.recarray)


def distances(a, b):
    return np.linalg.norm(np.asarray(a)[:, None] - np.asarray(b), axis=2)


def turn_between(a, b):
    return np.abs((a - b + 180) % 360 - 180)


def squares(side, step, count):
    """Equal bright squares, each in the middle of a cell, and where their corners are."""
    margin = (step - side) // 2
    image = np.tile(np.pad(np.full((side, side), 200, np.uint8), margin, constant_values=40), (count, count))
    edges = [cell * step + margin + offset - 0.5 for cell in range(count) for offset in (0, side)]
    return image, np.array([(x, y) for y in edges for x in edges])


@PRESETS
def test_equal_corners_all_stay_and_point_inwards(device, tmp_path, preset):
    image, corners = squares(32, 80, 4)
    points = detect(device, "-p", preset, "--levels", 1, save(tmp_path / "a.pgm", image))
    assert len(points) == len(corners)
    assert distances(corners, points.xy).min(axis=1).max() < 3
    inwards = 39.5 - points.xy % 80
    assert turn_between(points.angle, np.degrees(np.arctan2(inwards[:, 1], inwards[:, 0]))).max() < 10


def test_ties_go_in_reading_order(device, tmp_path):
    image = np.zeros((100, 140), np.uint8)
    image[20:90:20, 20:130:20] = 255
    dots = [[x, y] for y in range(20, 90, 20) for x in range(20, 130, 20)]
    path = save(tmp_path / "a.pgm", image)
    assert detect(device, "--levels", 1, "--radius", 20, path).xy.tolist() == dots
    assert detect(device, "--levels", 1, "--radius", 21, path).xy.tolist() == dots[:1]
    assert detect(device, "--levels", 1, "-n", 8, path).xy.tolist() == dots[:8]


def chessboard(side):
    """A board, and its crossings that have a whole patch around them."""
    y, x = np.mgrid[:192, :256] // side
    crossings = np.array([(x, y) for x in range(side, 256, side) for y in range(side, 192, side)]) - 0.5
    return ((x + y) % 2 * 255).astype(np.uint8), crossings[((crossings > 15) & (crossings < (240, 176))).all(axis=1)]


@pytest.mark.parametrize(("side", "blur"), [(8, 0), (15, 0), (20, 0), (20, 1), (50, 0)])
def test_a_chessboard_keeps_its_corners(device, tmp_path, side, blur):
    board, crossings = chessboard(side)
    points = detect(device, save(tmp_path / "a.pgm", cv2.GaussianBlur(board, (0, 0), blur) if blur else board))
    assert distances(crossings, points.xy).min(axis=1).max() < 0.05


def test_classic_finds_wide_squares_on_coarse_levels(device, tmp_path):
    board, crossings = chessboard(32)
    points = detect(device, *CLASSIC, save(tmp_path / "a.pgm", board))
    assert distances(crossings, points.xy).min(axis=1).max() < 6


@pytest.mark.parametrize("shift", [(0.25, -0.4), (0.5, 0.5)])
def test_points_follow_a_shift_of_part_of_a_pixel(device, tmp_path, shift):
    a, b = (
        detect(device, "-n", 400, save(tmp_path / "a.pgm", texture(320, 240, moved))).xy for moved in ((0, 0), shift)
    )
    errors = distances(a + shift, b).min(axis=1)
    assert (errors < 1).mean() > 0.8
    assert np.median(errors) < 0.25  # whole pixels would be off by 0.47 or more


def test_default_angles_are_steadier_than_classic(cpu, tmp_path):
    motion = cv2.getRotationMatrix2D((256, 256), 35, 1)
    turned = save(tmp_path / "b.pgm", cv2.warpAffine(camera(), motion, (512, 512)))

    def error(preset):
        a, b = (detect(cpu, "-p", preset, "--radius", 3, "-n", 800, path) for path in (CAMERA, turned))
        apart = distances(cv2.transform(a.xy[None], motion)[0], b.xy) + 9 * (a.level[:, None] != b.level)
        return np.median(turn_between(a.angle - 35, b.angle[apart.argmin(axis=1)])[apart.min(axis=1) < 1])

    assert error("default") < min(1, 0.8 * error("classic"))


@PRESETS
def test_the_threshold_is_the_contrast_of_a_right_angle(cpu, tmp_path, preset):
    path = save(tmp_path / "a.pgm", squares(32, 80, 1)[0])
    counts = [len(detect(cpu, "-p", preset, "--levels", 1, "--threshold", grey, path)) for grey in (158, 162)]
    assert counts == [4, 0]


@PRESETS
def test_a_strong_corner_under_the_mask_changes_nothing_outside_it(device, tmp_path, preset):
    plain, mask = camera() // 2, np.full((512, 512), 255, np.uint8)
    mask[:260, 100:400] = 0
    marked = plain.copy()
    marked[80:180, 180:320] = squares(10, 20, 7)[0][:100] // 200 * 255
    paths = save(tmp_path / "plain.pgm", plain), save(tmp_path / "marked.pgm", marked)
    options = ("-p", preset, "-n", 150, "--radius", 30, "--threshold", 5)
    masked = (*options, "-m", save(tmp_path / "mask.pgm", mask))
    assert device.run("cv-features", *masked, paths[0]) == device.run("cv-features", *masked, paths[1])
    assert device.run("cv-features", *options, paths[0]) != device.run("cv-features", *options, paths[1])
    x, y = np.rint(detect(device, *masked, paths[1]).xy).astype(int).T
    assert len(x) > 50
    assert mask[y, x].all()


@PRESETS
def test_a_masked_corner_neither_suppresses_nor_counts(checked_or_gpu, tmp_path, preset):
    image, mask = np.zeros((2, 50, 60), np.uint8)
    image[25, 24], image[25, 34], mask[:, 30:] = 255, 100, 1
    options = ("-p", preset, "-n", 1, "--radius", 15, "--levels", 1, save(tmp_path / "a.pgm", image))
    assert detect(checked_or_gpu, *options).xy.tolist() == [[24, 25]]
    assert detect(checked_or_gpu, *options, "-m", save(tmp_path / "mask.pgm", mask)).xy.tolist() == [[34, 25]]


def test_a_mask_must_fit(checked, tmp_path):
    mask = save(tmp_path / "mask.pgm", np.ones((20, 30), np.uint8))
    line = checked.refuse(1, "cv-features", "-m", mask, CAMERA)
    assert all(word in line for word in ("camera.png", "512x512", "mask.pgm", "30x20"))
    assert "missing.png" in checked.refuse(1, "cv-features", "-m", tmp_path / "missing.png", CAMERA)


def test_the_densest_corners_are_all_found(device, tmp_path):
    image = np.full((200, 300), 128, np.uint8)
    image[::2, ::4], image[::2, 2::4] = 255, 0
    points = detect(device, *CLASSIC, *EVERY_CORNER, "--levels", 1, "--patch", 9, save(tmp_path / "a.pgm", image))
    assert sorted(points.xy.tolist()) == [[x, y] for x in range(4, 296, 2) for y in range(4, 196, 2)]


@pytest.mark.parametrize("scale", [1.2, 1.5, 2])
@PRESETS
def test_every_level_maps_to_the_frame_without_bias(cpu, tmp_path, scale, preset):
    image = camera()[:401, :467]
    options = ("-p", preset, *EVERY_CORNER, "--scale", scale, "--levels", 3)
    points = detect(cpu, *options, save(tmp_path / "a.pgm", image))
    turned = detect(cpu, *options, save(tmp_path / "b.pgm", image[::-1, ::-1]))
    for level in range(3):
        a, b = points[points.level == level], turned[turned.level == level]
        apart = distances(a.xy, (466, 400) - b.xy)
        same = apart.min(axis=1) < 0.04
        assert same.mean() > 0.9
        assert np.median(turn_between(a.angle + 180, b.angle[apart.argmin(axis=1)])[same]) < 0.02
        assert a["size"] == pytest.approx(31 * scale**level, rel=0.01)


def test_the_first_level_of_classic_agrees_with_opencv(cpu):
    points = detect(cpu, *CLASSIC, *EVERY_CORNER, "--levels", 1, CAMERA)
    ours = {(point.x, point.y): point for point in points}
    theirs = cv2.ORB_create(10**5, nlevels=1, edgeThreshold=15).detect(camera())
    passing = {point.pt for point in cv2.FastFeatureDetector_create(20, False).detect(camera())}
    assert len(theirs) > 1000
    assert {point.pt for point in theirs} <= ours.keys() <= passing
    # OpenCV's slopes are twice ours, and the rim of its disc differs by a few pixels.
    responses = [16 * ours[point.pt].response for point in theirs]
    assert responses == pytest.approx([point.response for point in theirs], rel=1e-3, abs=1e-9)
    assert np.median([turn_between(ours[point.pt].angle, point.angle) for point in theirs]) < 1


@pytest.mark.parametrize(("angle", "zoom"), [(30, 1), (90, 0.8), (10, 0.5)])
@PRESETS
def test_points_repeat_about_as_well_as_opencv_orb(cpu, tmp_path, angle, zoom, preset):
    motion = cv2.getRotationMatrix2D((256, 256), angle, zoom)
    images = [camera(), cv2.warpAffine(camera(), motion, (512, 512), borderValue=128)]

    def repeated(a, b):
        return (distances(cv2.transform(np.array(a)[None], motion)[0], b).min(axis=1) <= 2).mean()

    orb = cv2.ORB_create(500, edgeThreshold=15)
    theirs = repeated(*([point.pt for point in orb.detect(image)] for image in images))
    options = ("-p", preset, "-n", 500, "--radius", 0)
    ours = repeated(*(detect(cpu, *options, save(tmp_path / "a.pgm", i)).xy for i in images))
    assert ours > theirs - 0.05 > 0.4


@pytest.mark.parametrize("radius", [4, 15, 40])
def test_suppression_drops_just_the_points_near_a_stronger_one(cpu, radius):
    corners = detect(cpu, *CLASSIC, *EVERY_CORNER, "--levels", 1, CAMERA).xy
    alone = ~np.tril(distances(corners, corners) < radius, -1).any(axis=1)
    assert detect(cpu, *CLASSIC, "--radius", radius, "--levels", 1, CAMERA).xy.tolist() == corners[alone].tolist()


def test_the_count_takes_the_strongest_of_each_level(cpu):
    every = detect(cpu, "-n", "all", "--radius", 3, CAMERA)
    for count in (1, 7, 600, len(every) - 1, len(every) + 1):
        points = detect(cpu, "-n", count, "--radius", 3, CAMERA)
        assert len(points) == min(count, len(every))
        assert (np.diff(points.response) <= 0).all()
        for level in range(8):
            kept = points.xy[points.level == level]
            assert kept.tolist() == every.xy[every.level == level][: len(kept)].tolist()
    sides = 1.2 ** -np.arange(8)
    shares = np.bincount(detect(cpu, "-n", 600, "--radius", 3, CAMERA).level.astype(int))
    assert shares == pytest.approx(600 * sides / sides.sum(), abs=2)


@pytest.mark.parametrize(
    "option",
    [
        ("--threshold", 40),
        ("--harris-k", 0.1),
        ("--harris-window", 3),
        ("--patch", 15),
        ("--scale", 1.3),
        ("--detector", "fast"),
        ("--no-taper",),
    ],
)
def test_each_parameter_counts(cpu, option):
    assert cpu.run("cv-features", *option, CAMERA) != cpu.run("cv-features", CAMERA)


def test_classic_has_its_promised_values(cpu):
    spelt_out = "--levels 8 --scale 1.2 --threshold 20 --harris-window 7 --harris-k 0.04 --radius 15 --patch 31"
    expected = cpu.run("cv-features", *spelt_out.split(), "--detector", "fast", "--no-taper", CAMERA)
    assert cpu.run("cv-features", "-p", "classic", CAMERA) == expected


def test_depth_does_not_change_the_points(device, tmp_path):
    expected = device.run("cv-features", CAMERA)
    for name, image in [("a.pgm", camera().astype(np.uint16) * 257), ("a.pfm", camera() / np.float32(255))]:
        assert device.run("cv-features", save(tmp_path / name, image)) == expected


def test_detail_below_one_grey_level_is_kept(device, tmp_path):
    image, corners = squares(32, 80, 2)
    faint = save(tmp_path / "a.pgm", 40000 + image.astype(np.uint16) // 4)
    points = detect(device, "--levels", 1, "--threshold", 0.1, faint)
    assert len(points) == len(corners)
    assert distances(corners, points.xy).min(axis=1).max() < 3


def test_frames_are_numbered_and_independent(gpu):
    frames = [texture(90, 70), np.zeros((70, 90), np.uint8), texture(90, 70, seed=1), texture(90, 70)]
    points = detect(gpu, "--threshold", 5, "-", stdin=y4m_bytes(frames))
    assert list(dict.fromkeys(points.frame)) == [0, 1, 2, 3]
    assert np.isnan(points.xy[points.frame == 1]).tolist() == [[True, True]]
    assert points.xy[points.frame == 0].tolist() == points.xy[points.frame == 3].tolist()


@pytest.mark.parametrize("size", [(1, 1), (17, 13), (3, 5000), (5000, 3), (30, 30)])
def test_images_too_small_for_a_patch_give_the_header(checked, tmp_path, size):
    assert checked.run("cv-features", *BARE, save(tmp_path / "a.pgm", texture(*size))) == HEADER


@PRESETS
def test_a_blank_image_gives_the_header(device, tmp_path, preset):
    blank = save(tmp_path / "a.pgm", np.full((120, 160), 90, np.uint8))
    assert device.run("cv-features", "-p", preset, "--threshold", 0, blank) == HEADER[:-1] + b"\tbad256\n"


@pytest.mark.parametrize(
    ("size", "preset"), [((31, 31), "default"), ((65535, 31), "default"), ((31, 65535), "classic")]
)
def test_the_last_pixel_with_a_whole_patch_is_a_point(checked_or_gpu, tmp_path, size, preset):
    image = np.zeros(size[::-1], np.uint8)
    image[-16, -16] = 255
    path = save(tmp_path / "a.pgm", image)
    assert detect(checked_or_gpu, "-p", preset, "--levels", 1, path).xy.tolist() == [[size[0] - 16, size[1] - 16]]


def test_threads_do_not_change_the_bytes(cpu):
    assert len({cpu.run("cv-features", "-j", threads, "--radius", 3, CAMERA) for threads in (1, 2, 7)}) == 1


@pytest.mark.parametrize(
    ("options", "deep"),
    [
        (("-n", 200), False),
        ((*CLASSIC, "--descriptor", "bad512"), True),
        ((*CLASSIC, *EVERY_CORNER, *BARE), False),
        (("-n", 90, "--radius", 4, "--levels", 12, "--scale", 1.1, "--descriptor", "sift"), True),
    ],
)
def test_the_gpu_gives_the_bytes_of_the_cpu(cpu, gpu, tmp_path, options, deep):
    image = camera()[100:251, 150:353]
    path = save(tmp_path / "a.pnm", (image / np.float32(255)) ** 0.8 if deep else image)
    expected = cpu.run("cv-features", *options, path)
    assert expected.count(b"\n") > 30
    assert gpu.run("cv-features", *options, path) == expected


@pytest.mark.parametrize(
    ("option", "word"),
    [
        (("--descriptor", "orb"), "bad256"),
        (("-m", "mask.png", "-P", "points.txt"), "-P"),
        (("--patch", 30), "odd"),
        (("--harris-window", 4), "odd"),
        (("--scale", 1), "scale"),
        (("-n", -1), "count"),
    ],
)
def test_bad_options_are_usage_errors(checked, option, word):
    assert word in checked.refuse(2, "cv-features", *option, CAMERA)
