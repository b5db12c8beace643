"""cv-viz: colours against their definitions, marks against their geometry."""

import io

import cv2
import numpy as np
import pytest

from support import files
from support.convert import luma

KEYPOINTS = "frame\tx\ty\tsize\tangle\tresponse\tlevel\n"
TRACKS = "frame\tid\tx\ty\tstatus\tresidual\n"
MATCHES = "a\tb\txa\tya\txb\tyb\tdistance\n"
BLACK = np.zeros((48, 64), "u1")


def pictures(data):
    stream, found = io.BytesIO(data), []
    while magic := stream.readline():
        assert magic == b"P6\n"
        width, height = map(int, stream.readline().split())
        assert stream.readline() == b"255\n"
        found.append(np.frombuffer(stream.read(3 * width * height), "u1").reshape(height, width, 3).astype(int))
    return found


def field_bytes(*fields):
    return b"".join(files.flo_bytes(field) if field.ndim == 3 else files.pfm_bytes(field) for field in fields)


def lightness_of(colours):
    return cv2.cvtColor(np.array([colours], "f4") / 255, cv2.COLOR_RGB2Lab)[0, :, 0]


def table(header, *rows):
    return (header + "".join("\t".join(map(str, row)) + "\n" for row in rows)).encode()


@pytest.fixture
def draw(checked):
    return lambda data, *arguments: pictures(checked.run("cv-viz", "-f", "ppm", *arguments, stdin=data))


@pytest.fixture
def clip(tmp_path):
    """Makes a video of so many black frames."""

    def make(count):
        path = tmp_path / f"clip{count}.y4m"
        path.write_bytes(files.y4m_bytes([BLACK] * count))
        return path

    return make


def middlebury(flow, most):
    corners = np.array([(1, 0, 0), (1, 1, 0), (0, 1, 0), (0, 1, 1), (0, 0, 1), (1, 0, 1), (1, 0, 0)])
    wheel = [
        255 * corners[run] + (corners[run + 1] - corners[run]) * (255 * step // steps)
        for run, steps in enumerate([15, 6, 4, 11, 13, 6])
        for step in range(steps)
    ]
    place = (np.arctan2(-flow[..., 1], -flow[..., 0]) / np.pi + 1) / 2 * 54
    colour = np.dstack([np.interp(place, range(55), channel) for channel in np.transpose(wheel)])
    radius = np.linalg.norm(flow, axis=2, keepdims=True) / most
    return np.floor(np.where(radius <= 1, 255 - radius * (255 - colour), 0.75 * colour))


def test_flow_follows_the_wheel(draw):
    flow = np.random.default_rng(1).normal(0, 5, (37, 301, 2)).astype("f4")
    difference = np.abs(draw(field_bytes(flow), "--max", 8)[0] - middlebury(flow.astype(float), 8))
    assert difference.max() <= 1
    assert difference.mean() < 0.01


def test_landmarks_of_the_wheel(draw):
    flow = np.array([[(3, 0), (0, 3), (-3, 0), (0, -3), (0, 0), (1e10, 0), (3, -0.0)]])
    expected = [[255, 0, 0], [255, 229, 0], [0, 209, 255], [88, 0, 255], [255, 255, 255], [0, 0, 0], [255, 0, 0]]
    assert draw(field_bytes(flow))[0][0].tolist() == expected


def test_disparity_lightens_evenly_and_stays_clear_of_unknown(draw):
    ramp = np.append(np.linspace(-5, 20, 33), np.inf)[None]
    (picture,) = draw(field_bytes(ramp))
    lightness = lightness_of(picture[0, :-1])
    steps = np.diff(lightness)
    assert picture[0, -1].tolist() == [0, 0, 0]
    assert lightness[0] > 15
    assert lightness[-1] > 90
    assert 0.7 * steps.mean() < steps.min() <= steps.max() < 1.4 * steps.mean()


def test_given_bounds(draw):
    values = np.array([[-9.0, 0, 2, 5, 10, 99]])
    (plain,) = draw(field_bytes(values), "--max", 10)
    assert np.array_equal(plain[0, [0, 5]], plain[0, [1, 4]])
    assert np.array_equal(plain, draw(field_bytes(values - 30), "--min", -30, "--max", -20)[0])
    assert np.array_equal(plain[:, 2:5], draw(field_bytes(values[:, 2:5]), "--min", 0)[0])


@pytest.mark.parametrize("shape", [(300, 400), (300, 400, 2)])
def test_outliers_do_not_set_the_scale(draw, shape):
    field = np.random.default_rng(1).uniform(5, 25, shape)
    (clean,) = draw(field_bytes(field))
    field[0, :200], field[1, :200] = 5000, -5000
    assert np.abs(draw(field_bytes(field))[0][2:] - clean[2:]).mean() < 45


def test_a_sequence_keeps_the_scale_of_its_first_telling_field(draw, checked, tmp_path):
    still, slow, fast = (np.full((2, 2, 2), (speed, 0.0)) for speed in (0, 2, 4))
    greens = [picture[0, 0, 1] for picture in draw(field_bytes(still, still + np.nan, fast, slow))]
    assert greens == [255, 0, 0, 127]

    (tmp_path / "a.flo").write_bytes(field_bytes(fast, slow))
    (tmp_path / "b.flo").write_bytes(field_bytes(slow, slow))
    assert [picture[0, 0, 1] for picture in draw(b"", tmp_path / "a.flo", tmp_path / "b.flo")] == [0, 127, 0, 0]

    warnings = checked.attempt("cv-viz", stdin=field_bytes(slow, fast, fast)).stderr.decode().splitlines()
    assert len(warnings) == 1
    assert "frame 1" in warnings[0]
    assert "--max" in warnings[0]


def test_formats_and_threads(checked, draw, tmp_path):
    data = field_bytes(*(np.tile(np.linspace(0, 9 - i, 33), (21, 1)) for i in range(5)))
    expected = draw(data, "-j", 1)
    assert np.array_equal(draw(data, "-j", 4), expected)
    for extension, tolerance in (("png", 0), ("jpg", 12)):
        checked.run("cv-viz", "-", "-o", tmp_path / f"%d.{extension}", stdin=data)
        assert np.abs(cv2.imread(str(tmp_path / f"4.{extension}"))[..., ::-1] - expected[4]).max() <= tolerance
    assert checked.run("cv-viz", stdin=data).startswith(b"\x89PNG")
    header, video = checked.run("cv-viz", "-f", "y4m", "--fps", 29.97, stdin=data).split(b"\n", 1)
    assert header == b"YUV4MPEG2 W33 H21 F30000:1001 Ip A1:1 C444 XCOLORRANGE=LIMITED"
    assert len(video) == 5 * (6 + 3 * 33 * 21)


def test_a_dot_is_centred_to_a_fraction_of_a_pixel(draw, clip):
    ink = draw(b"x\ty\n20.3\t30.6\n", "-", clip(1))[0].sum(axis=2)
    rows, columns = np.indices(ink.shape)
    assert np.average(columns, weights=ink) == pytest.approx(20.3, abs=0.03)
    assert np.average(rows, weights=ink) == pytest.approx(30.6, abs=0.03)
    assert len(np.unique(ink)) > 8


@pytest.mark.parametrize("degrees", [0, 30, 90, 200, 315])
def test_a_keypoint_shows_its_size_and_angle(draw, clip, degrees):
    ink = draw(table(KEYPOINTS, (0, 30, 24, 40, degrees, 1, 0)), "-", clip(1))[0].max(axis=2)
    rows, columns = np.indices(ink.shape)
    offset = (columns - 30 + 1j * (rows - 24)) * np.exp(-1j * np.radians(degrees))
    distance = np.minimum(np.abs(np.abs(offset) - 20), np.abs(offset - np.clip(offset.real, 0, 20)))
    assert ink[distance < 0.5].min() > 100
    assert ink[distance > 1.2].max() == 0


def test_tracks_have_tails_and_keep_their_colours(draw, clip):
    rows = [(t, 7, 10 + 10 * t, 10, "ok" if t else "new", 0) for t in range(5)]
    rows += [(0, 2, 10, 30, "new", 0), (1, 2, 20, 30, "ok", 0), (2, 2, 30, 30, "flat", 0)]
    frames = draw(table(TRACKS, *sorted(rows, key=lambda row: row[0])), "--tail", 2, "-", clip(6))
    steps_drawn = [np.flatnonzero(frame[10, 5::10].any(axis=1)).tolist() for frame in frames]
    assert steps_drawn == [[], [1], [1, 2], [2, 3], [3, 4], []]
    assert len({tuple(frames[t][10, 10 + 10 * t]) for t in range(5)}) == 1
    assert np.abs(frames[0][10, 10] - frames[0][30, 10]).max() > 60
    assert frames[2][33, 33].any()  # the tip of the cross
    assert not frames[3][20:].any()


def test_descriptors_and_any_word_for_an_end_change_nothing(draw, clip):
    row = (0, 30, 24, 20, 45, 1, 0)
    described = table(KEYPOINTS.replace("\n", "\tsift\n"), (*row, "a7" * 128))
    assert np.array_equal(draw(described, "-", clip(1)), draw(table(KEYPOINTS, row), "-", clip(1)))
    for status in ("outside", "masked", "residual", "backward"):
        assert draw(table(TRACKS, (0, 0, 30, 30, status, "nan")), "-", clip(1))[0][33, 33].any()


def test_a_match_joins_two_pictures_of_any_sizes(draw, tmp_path):
    sides = files.save(tmp_path / "a.pgm", BLACK), files.save(tmp_path / "b.pgm", np.full((30, 40), 9, "u1"))
    (plain,) = draw(table(MATCHES), "-", *sides)
    assert np.array_equal(plain[..., 0], np.block([[BLACK[:30], np.full((30, 40), 9)], [np.zeros((18, 104))]]))
    ink = draw(table(MATCHES, (0, 0, 10, 40, 26, 8, 3)), "-", *sides)[0].max(axis=2)
    rows, columns = np.indices(ink.shape)
    offset, span = columns - 10 + 1j * (rows - 40), 64 + 26 - 10 + 1j * (8 - 40)
    distance = np.abs(offset - span * np.clip((offset / span).real, 0, 1))
    assert ink[distance < 0.4].min() > 100
    assert ink[distance > 3].max() == 9


def test_matches_go_to_their_own_pairs(checked, draw, clip):
    data = table("xa\tya\txb\tyb\tpair\n", (5, 10, 5, 10, 0), (5, 20, 5, 20, 2), (5, 30, 5, 30, 2))
    for frames in ([clip(4)], [clip(3), clip(3)]):
        lines = [np.flatnonzero(picture[::10, 30].any(axis=1)).tolist() for picture in draw(data, "-", *frames)]
        assert lines == [[1], [], [2, 3]]
    assert "line 3: a row for pair 2" in checked.refuse(1, "cv-viz", "-", clip(2), stdin=data)
    assert "goes back to pair 1" in checked.refuse(1, "cv-viz", "-", clip(4), stdin=data + b"1\t1\t1\t1\t1\n")
    assert "a pair needs at least two" in checked.refuse(1, "cv-viz", "-", clip(1), stdin=data)
    assert "cv-viz - A B" in checked.refuse(2, "cv-viz", stdin=data)


def test_frames_count_through_sequences_or_anew_in_each(draw, clip):
    def dotted(*frames):
        data = table("frame\tid\tx\ty\n", *((frame, 0, 10 * i, 5) for i, frame in enumerate(frames)))
        return [np.flatnonzero(picture[5, ::10].any(axis=1)).tolist() for picture in draw(data, "-", clip(2), clip(3))]

    assert dotted(0, 3) == [[0], [], [], [1], []]
    assert dotted(0, 1, 0, 1) == [[0], [0, 1], [2], [2, 3], []]


def test_a_table_saved_again_elsewhere(draw, clip):
    saved = '"Frame"\t"ID"\t X\t"Y"\t"Status"\r\n0.0\t"3"\t 9\t8.5\t"OK"\r\n\r\n'.encode("utf-16")
    assert np.array_equal(draw(saved, "-", clip(1)), draw(table(TRACKS, (0, 3, 9, 8.5, "ok", 0)), "-", clip(1)))


def test_marks_far_outside_are_harmless(draw, clip):
    keypoints = table(
        KEYPOINTS, (0, -3e38, 3e38, 3e38, 1e30, 0, 0), (0, 5, 5, 1e9, 180, 0, 0), (0, 99, 99, -1, -1, 0, 0)
    )
    (picture,) = draw(keypoints, "-", clip(1))
    assert picture[5, :5].any(axis=1).all()
    assert not picture[8:].any()
    tracks = table(TRACKS, (0, 0, -1e9, -1e9, "new", 0), (1, 0, 1e9, 1e9, "outside", 0))
    assert draw(tracks, "-", clip(2))[1][20, 20].any()


def test_frames_keep_their_colours_at_any_depth(draw, tmp_path):
    colour = np.random.default_rng(1).integers(0, 256, (9, 7, 3)).astype("u1")
    colour[0, :2] = [[0], [255]]  # a deep picture's own extremes become black and white
    cv2.imwrite(str(tmp_path / "0.png"), colour[..., ::-1])
    files.save(tmp_path / "1.pgm", np.round(colour[..., 0] * (4095 / 255)).astype("u2"))
    files.save(tmp_path / "2.pfm", colour[..., 0] / 255)
    assert np.array_equal(draw(table(KEYPOINTS), "-", tmp_path), [colour, colour[..., [0] * 3], colour[..., [0] * 3]])


def test_a_damaged_frame_costs_only_its_own_picture(checked, tmp_path):
    paths = [files.save(tmp_path / f"{i}.pgm", BLACK) for i in range(3)]
    paths[1].write_bytes(b"P5 9 9 255\n")
    data = table("frame\tx\ty\n", (1, 10, 5), (2, 20, 5))
    done = checked.attempt("cv-viz", "-f", "ppm", "-", *paths, stdin=data)
    assert done.returncode == 1
    assert [np.flatnonzero(p[5, ::10].any(axis=1)).tolist() for p in pictures(done.stdout)] == [[], [2]]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (
            table("frame\tx\ty\n", (0, 1, 1), (9, 1, 1)),
            "stdin: line 3: a row for frame 9, but the frames given end at 3",
        ),
        (table("frame\tx\ty\n", (1, 1, 1), (0, 1, 1)), "line 3: goes back to frame 0"),
        (table("frame\tx\ty\n", (0, 1, 1), (0, "1,500", 1)), "line 3: x is '1,500', not clear"),
        (table("frame\tx\ty\n", (0, 1, 1), (0, 1)), "line 3: 2 columns"),
        (b"1 2\n", "header names x and y"),
        (b"", "stdin: the table is empty"),
    ],
)
def test_faulty_tables(checked, clip, data, cause):
    assert cause in checked.refuse(1, "cv-viz", "-", clip(4), stdin=data)


def test_a_damaged_table_leaves_no_partial_video(checked, clip, tmp_path):
    data = table("frame\tx\ty\n", (0, 1, 1), (2, 1, 1), (2, "?", 1))
    checked.refuse(1, "cv-viz", "-", clip(4), "-o", tmp_path / "out" / "a.y4m", stdin=data)
    assert not list(tmp_path.glob("out/*"))


def test_no_picture_follows_a_damaged_row(checked, clip, tmp_path):
    data = table("frame\tx\ty\n", (0, 1, 1), (0, "?", 1), *((frame, 1, 1) for frame in range(1, 30)))
    checked.refuse(1, "cv-viz", "-j", 8, "-", clip(30), "-o", tmp_path / "out" / "%d.ppm", stdin=data)
    assert not list(tmp_path.glob("out/*"))


def test_pgm_is_the_grey_of_the_picture(checked):
    flow = field_bytes(np.random.default_rng(0).normal(size=(5, 7, 2)))
    (colour,) = pictures(checked.run("cv-viz", "-f", "ppm", stdin=flow))
    assert checked.run("cv-viz", "-f", "pgm", stdin=flow) == files.pgm_bytes(luma(colour).astype("u1"))


def test_misuse(checked, clip):
    assert "FRAMES" in checked.refuse(2, "cv-viz", stdin=table(KEYPOINTS))
    assert "table comes first" in checked.refuse(2, "cv-viz", clip(1), "points.tsv")
    assert "cannot both" in checked.refuse(2, "cv-viz", "-", "-")
    assert "--max" in checked.refuse(2, "cv-viz", "--max", "wide")
    assert "not above" in checked.refuse(2, "cv-viz", "--min", 5, "--max", 5)
    assert "missing.tsv" in checked.refuse(1, "cv-viz", "missing.tsv", clip(1))
    assert "not flow or disparity" in checked.refuse(1, "cv-viz", clip(1))


def test_one_picture_takes_a_table_of_any_one_frame(checked, draw, clip, tmp_path):
    picture = files.save(tmp_path / "b.pgm", BLACK)
    first, later = (table("frame\tx\ty\n", (number, 10, 5)) for number in (0, 7))
    (tmp_path / "b.tsv").write_bytes(later)
    expected = draw(first, "-", picture)
    assert np.array_equal(draw(later, "-", picture), expected)
    assert np.array_equal(draw(picture.read_bytes(), tmp_path / "b.tsv", "-"), expected)
    assert [frame.any() for frame in draw(later, "-", clip(8))] == [False] * 7 + [True]
    line = checked.refuse(1, "cv-viz", "-", picture, "-o", tmp_path / "out.png", stdin=later + b"8\t1\t1\n")
    assert "a row for frame 8" in line
    assert not (tmp_path / "out.png").exists()


# The error classes as docs/cv-viz.md lists them: their ends, and their colours.
ERROR_ENDS = [0.25, 0.5, 1, 2, 3, 5, 10, 20]
ERROR_CODES = "152569 143c7e 125492 106ba5 1384b7 f36d32 ff9201 ffb920 fcdf25"
ERROR_COLOURS = [list(bytes.fromhex(code)) for code in ERROR_CODES.split()]


@pytest.fixture
def error_map(draw, tmp_path):
    def make(result, truth, *options):
        (tmp_path / "truth").write_bytes(field_bytes(np.array(truth, float)))
        return draw(field_bytes(np.array(result, float)), "--error", "-", tmp_path / "truth", *options)[0]

    return make


def test_errors_have_fixed_classes(error_map):
    errors = np.array([[0, *ERROR_ENDS], [*ERROR_ENDS, 1e6], [0, *np.add(ERROR_ENDS, 0.01)]])
    picture = error_map(30 - errors, np.full_like(errors, 30))
    assert picture[1].tolist() == picture[2].tolist() == ERROR_COLOURS
    assert picture[0].tolist() == ERROR_COLOURS[:1] + ERROR_COLOURS[:-1]
    assert error_map([[(4, 5), (4, 5.1)]], [[(1, 1)] * 2])[0].tolist() == ERROR_COLOURS[5:7]


def test_the_order_of_errors_shows_without_colour():
    assert np.diff(lightness_of([(0, 0, 0), *ERROR_COLOURS, (255, 255, 255)])).min() > 6


def test_an_error_map_shows_holes_masks_and_missing_truth(error_map, tmp_path):
    result, truth = [[1, np.inf, 1, 1]], [[1, 1, np.inf, 1]]
    right, white, black = ERROR_COLOURS[0], [255] * 3, [0] * 3
    assert error_map(result, truth)[0].tolist() == [right, white, black, right]
    mask = files.save(tmp_path / "mask.pgm", np.array([[1, 1, 1, 0]], "u1"))
    assert error_map(result, truth, "--holes", "fill", "-m", mask)[0].tolist() == [right, right, black, black]
    assert error_map([[1]], [[2, 2], [2, 2]], "--enlarge").tolist() == [[right] * 2] * 2


def test_error_maps_of_folders(checked, tmp_path):
    for name, level in (("a", 4), ("b", 200), ("c", 4)):
        files.save(tmp_path / "truth" / f"{name}.pgm", np.array([[level]], "u1"))
    for name in "bc":
        files.save(tmp_path / "result" / f"{name}.pfm", np.array([[1.0]]))
    both = tmp_path / "result", tmp_path / "truth"
    assert "a.*" in checked.refuse(1, "cv-viz", "--error", "--truth-scale", 4, *both, "-o", tmp_path / "%s.ppm")
    drawn = {path.stem: pictures(path.read_bytes())[0][0, 0].tolist() for path in tmp_path.glob("*.ppm")}
    assert drawn == {"b": ERROR_COLOURS[-1], "c": ERROR_COLOURS[0]}
    assert "fixed scale" in checked.refuse(2, "cv-viz", "--error", "--max", 3, *both)
    assert "RESULT TRUTH" in checked.refuse(2, "cv-viz", "--error", both[0])
    assert "--truth-scale goes with --error" in checked.refuse(2, "cv-viz", "--truth-scale", 4, *both)
    assert "--error" in checked.refuse(2, "cv-viz", "-l", "-", stdin=b"a\tb\n")


@pytest.mark.parametrize("kind", ["fields", "tracks", "matches"])
def test_shards_and_resumed_runs_draw_the_same(checked, clip, tmp_path, kind):
    source = tmp_path / "source"
    data, arguments = {
        "fields": (field_bytes(*(np.array([[1.0, i]]) for i in range(5))), ["--max", 4, source]),
        "tracks": (table(TRACKS, *((i, 0, 10 * i, 9, "ok", 0) for i in range(5))), [source, clip(5)]),
        "matches": (table("xa\tya\txb\tyb\tpair\n", *((5, 9 * i, 5, 5, i) for i in range(5))), [source, clip(6)]),
    }[kind]
    source.write_bytes(data)
    whole = checked.run("cv-viz", "-f", "ppm", *arguments)
    assert b"".join(checked.run("cv-viz", "-f", "ppm", "-s", f"{k}/3", *arguments) for k in range(3)) == whole
    for options in (["-s", "1/3"], ["-r"], ["-r"], ["--dry-run"]):
        checked.run("cv-viz", *options, *arguments, "-o", tmp_path / "out" / "%d.ppm")
    assert b"".join(path.read_bytes() for path in sorted((tmp_path / "out").glob("*.ppm"))) == whole


@pytest.mark.parametrize("option", ["-r", "-s0/2"])
def test_what_depends_on_skipped_items_is_refused(checked, clip, tmp_path, option):
    options = option, "-o", tmp_path / "%d.png"
    assert "give --max" in checked.refuse(2, "cv-viz", *options, stdin=field_bytes(np.ones((1, 1))))
    assert "one folder or stream" in checked.refuse(2, "cv-viz", *options, "-", clip(2), clip(3), stdin=table(TRACKS))
