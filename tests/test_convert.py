"""cv-convert: which kind it takes an input for, what it writes, and what it refuses."""

import os
import shutil

import cv2
import numpy as np
import pytest

from support import files
from support.builds import execute
from support.convert import (
    convert,
    distance,
    load_pnm,
    luma,
    noise,
    npy,
    opencv_read,
    opencv_write,
    read,
    read_greys,
    reads_tiff,
    refusal,
    smooth,
)

GREY, RGB, DEEP = noise(9, 7), noise(9, 7, 3), noise(9, 7, most=4095)
FLOW = np.float32([[[1.5, -2], [np.nan, np.nan], [0, 40]]])
DISPARITY = np.float32([[1.5, np.inf, 200]])
KITTI_FLOW = np.uint16([[[32864, 32640, 1], [0, 0, 0], [32768, 35328, 1]]])
KITTI_DISPARITY = np.uint16([[384, 0, 51200]])


@pytest.mark.parametrize(
    ("picture", "forms"),
    [
        (GREY, "png ppm bmp pfm tiff"),
        (RGB, "png ppm bmp pfm tiff"),
        (DEEP, "png pgm pfm"),
        (noise(9, 7, 3, most=65535), "png ppm"),
        (DEEP.astype("i4"), "png"),
        (GREY.astype("f4"), "bmp"),
        (GREY.astype("i8") % 2, "png"),
    ],
)
def test_pictures_keep_their_values(picture, forms):
    for form in forms.split():
        assert distance(opencv_read(convert(npy(picture), "image", form)), picture) == 0, form


def test_pgm_is_grey_and_ppm_keeps_colour(checked, tmp_path):
    for options, expected in [(["-o", "a.pgm"], luma(RGB)), (["-oa.ppm"], RGB), (["-oa.fpgm", "-qfppm"], RGB)]:
        checked.run("cv-convert", *options, stdin=npy(RGB), cwd=tmp_path)
        (path,) = tmp_path.iterdir()
        assert distance(opencv_read(path.read_bytes()), expected) == 0
        path.unlink()
    assert checked.run("cv-convert", "--format=PGM", stdin=npy(RGB)) == files.pgm_bytes(luma(RGB).astype("u1"))


def test_white_of_floats_stays_white():
    ((picture, white),) = load_pnm(convert(npy(np.float32([[0, 0.25, 1]])), "image", "pgm"))
    assert (picture.tolist(), white) == ([[0, 16384, 65535]], 65535)


@pytest.mark.parametrize(
    ("picture", "form", "words"),
    [
        ([[0, 1.5]], "png", "1.5 at (1, 0); use tiff"),
        ([[0], [-0.5]], "pgm", "-0.5 at (0, 1); use tiff"),
        ([[np.nan]], "png", "nan at (0, 0)"),
        ([[65536]], "png", "65536"),
        *((DEEP, form, "more than 8 bits; use png") for form in ("jpg", "bmp", "y4m")),
    ],
)
def test_what_a_format_cannot_hold_names_one_that_can(picture, form, words):
    assert words in refusal(npy(np.array(picture)), "image", form)


def test_flow_passes_through_all_its_formats():
    data = npy(FLOW)
    for form in ("flo", "pfm", "png"):
        data = convert(data, "flow", form)
    assert np.array_equal(read(data, "flow"), FLOW, equal_nan=True)
    assert convert(data, "flow", "tiff").endswith(FLOW.tobytes())


def test_flow_as_two_pictures(checked, tmp_path):
    flow = files.flo_bytes(np.full((8, 8, 2), [5, -30]))
    done = checked.attempt("cv-convert", "--bound", 20, "-o", tmp_path / "%a.jpg", stdin=flow)
    assert [opencv_read((tmp_path / f"{axis}.jpg").read_bytes())[0, 0] for axis in "xy"] == [159, 0]
    assert done.returncode == 0
    assert b"64 values of v were clipped" in done.stderr


@pytest.mark.parametrize(
    ("data", "options", "kind", "form"),
    [
        (npy(RGB), [], "image", "png"),
        (npy(GREY / 255), ["-f", "png"], "image", "png"),
        (npy(DEEP.astype("i2")), ["-f", "png"], "image", "png"),
        (opencv_write(DEEP, ".png"), ["-f", "npy"], "image", "npy"),
        (opencv_write(KITTI_FLOW * np.uint16([1, 1, 0]), ".png"), ["-f", "npy"], "image", "npy"),
        (npy(FLOW), [], "flow", "flo"),
        (files.flo_bytes(FLOW) * 2, ["-f", "png"], "flow", "png"),
        (opencv_write(KITTI_FLOW, ".png"), ["-f", "npy"], "flow", "npy"),
        (npy(DISPARITY), [], "disparity", "pfm"),
        (files.pfm_bytes(DISPARITY), ["-f", "png"], "disparity", "png"),
        (opencv_write(KITTI_DISPARITY, ".png"), ["-f", "pfm"], "disparity", "pfm"),
        (b"1,5;2\n", [], "points", "tsv"),
        (npy(np.ones((3, 2))), ["-f", "csv"], "points", "csv"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_kind_follows_from_input_and_format(checked, data, options, kind, form):
    assert checked.run("cv-convert", *options, stdin=data) == convert(data, kind, form)


def test_the_first_readable_file_sets_the_kind(checked, tmp_path):
    (tmp_path / "1.pfm").write_bytes(b"Pf\n9 9\n-1\n")
    files.save(tmp_path / "2.pfm", DISPARITY)
    files.save(tmp_path / "10.pfm", np.float32([[0.5]]))
    assert "1.pfm: truncated" in checked.refuse(1, "cv-convert", "-q", tmp_path, "-o", tmp_path / "out/%s.png")
    written = {path.name: opencv_read(path.read_bytes()).tolist() for path in (tmp_path / "out").iterdir()}
    assert written == {"2.png": KITTI_DISPARITY.tolist(), "10.png": [[128]]}


def test_a_stream_keeps_its_size_unless_each_picture_gets_a_file(checked, tmp_path):
    data = files.pgm_bytes(GREY) + files.pgm_bytes(GREY.T)
    assert "frame 1: its size 9x7 differs" in refusal(data)
    checked.run("cv-convert", "-o", tmp_path / "%d.pgm", stdin=data)
    assert checked.run("cv-convert", "-f", "pgm", tmp_path) == data


def test_video_has_the_rate_asked_for(checked):
    video = checked.run("cv-convert", "-f", "y4m", "--fps", 12, stdin=npy(GREY) * 2)
    assert video.startswith(b"YUV4MPEG2 W7 H9 F12:1 ")
    assert np.array_equal(read_greys(video), [GREY] * 2)


def test_points_are_written_exactly(checked, tmp_path):
    assert convert(b"0.1 16777216\n-2.50 1e-3\n", "points", "csv") == b"x,y\n0.1,16777216\n-2.5,0.001\n"
    points = np.random.default_rng(1).normal(0, 500, (70000, 2)).astype("f4")
    np.save(tmp_path / "many.npy", points)
    (tmp_path / "one.txt").write_text("1 2")
    checked.run("cv-convert", "many.npy", "one.txt", "-o", "%s.tsv", cwd=tmp_path)
    assert np.array_equal(np.loadtxt(tmp_path / "many.tsv", "f4", skiprows=1), points)
    assert (tmp_path / "one.tsv").read_text() == "x\ty\n1\t2\n"


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["-t", "disparity", "-f", "flo"], "cannot write disparity as flo; its formats are pfm, png, tiff, npy"),
        (["-t", "flow", "-o", "a.pgm"], "cannot write flow as pgm"),
        (["-t", "flow", "-o", "a.jpg"], "%a"),
        (["-o", "a.pbm"], "cannot write .pbm"),
        (["-f", "pbm"], "'pbm' is not one of"),
        (["-o", "a.mp4"], "pipe -f y4m into ffmpeg"),
        (["-f", "tsv", "."], "is a folder"),
    ],
)
def test_usage(checked, tmp_path, options, words):
    assert words in checked.refuse(2, "cv-convert", *options, stdin=npy(GREY), cwd=tmp_path)


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="ffmpeg is not installed")
def test_the_command_for_a_video_runs_whatever_its_name(checked, tmp_path):
    frames = [smooth(32, 48)[..., channel] for channel in range(3)]
    # The gap in time makes ffmpeg repeat frames, unless it is told to pass them through.
    encode = ["ffmpeg", "-v", "error", "-i", "-", "-vf", "setpts=N*N*5", "-fps_mode", "vfr", "-c", "ffv1", "clip.mkv"]
    assert execute(encode, files.y4m_bytes(frames), cwd=tmp_path).returncode == 0
    names = ["-", "-i", '12:30 it\'s "50%d" $HOME `x` ! größe\\.mkv', "tab\tline\n'.mkv", os.fsdecode(b"\xe9.mkv")]
    for name in names:
        shutil.copy(tmp_path / "clip.mkv", tmp_path / name)
        line = checked.refuse(1, "cv-convert", "--", "./-" if name == "-" else name, cwd=tmp_path)
        piped = execute(["bash", "-c", line[line.index("ffmpeg -v") :]], cwd=tmp_path)
        assert np.array_equal(read_greys(piped.stdout), frames), (line, piped.stderr)


def test_a_guess_that_changes_values_is_told(checked):
    png = cv2.imencode(".png", np.full((2, 2), 512, np.uint16))[1].tobytes()
    assert b"divided by 256" in checked.attempt("cv-convert", "-f", "pfm", "-", stdin=png).stderr
    assert checked.attempt("cv-convert", "-t", "disparity", "-f", "pfm", "-", stdin=png).stderr == b""


@pytest.mark.parametrize("kind", ["i1", "i2", "u4", ">i4", "i8", "u8", "f2", "f8"])
def test_arrays_keep_their_type_and_every_value(checked, kind):
    values = np.float64([[0.1, -1e300, np.nan]]) if kind == "f8" else np.float16([[0.1, -3]])
    if "f" not in kind:
        values = np.array([[np.iinfo(kind).min, np.iinfo(kind).max - 1]], kind)
    for form in ("npy", "tiff") if reads_tiff() else ("npy",):
        copy = read(checked.run("cv-convert", "-f", form, stdin=npy(values)))
        assert copy.dtype == values.dtype.newbyteorder("=")
        assert np.array_equal(copy, values, equal_nan=True)


def test_what_a_float_cannot_hold_is_not_rounded_in_silence(checked):
    assert "1073741825 at (1, 0); use tiff or npy" in refusal(npy(np.int32([[4, 2**30 + 1]])), "image", "pfm")
    assert "0.1 at (0, 0); use tiff or npy" in refusal(npy(np.float64([[0.1]])), "image", "pfm")
    assert "3.000000001 at" in refusal(npy(np.float64([[3.000000001]])), "image", "png")
    assert b"rounded to 32 bits" in checked.attempt("cv-convert", "-fpfm", stdin=npy(np.float64([[7.1]]))).stderr


def test_alpha_is_dropped_only_where_it_is_opaque():
    for form in ("bmp", "ppm", "pfm"):
        assert "alpha; use png or tiff" in refusal(npy(noise(9, 7, 4)), "image", form)
        assert np.array_equal(read(convert(npy(np.dstack([RGB, GREY | 255])), "image", form)), RGB)


@pytest.mark.parametrize(
    ("tags", "size"),
    [("F60000:1001 It A4:3 C420mpeg2 XCOLORRANGE=FULL", 12), ("F30:1 Im Cmono", 8), ("C422p10 XOTHER=1", 32)],
)
def test_y4m_is_copied_exactly(checked, tmp_path, tags, size):
    head = f"YUV4MPEG2 W4 H2 {tags}\n".encode()
    frames = b"".join(b"FRAME Itii\n" + frame.tobytes() for frame in noise(3, size, most=3))
    (tmp_path / "a.y4m").write_bytes(head + frames)
    done = checked.attempt("cv-convert", "-f", "y4m", tmp_path / "a.y4m")
    assert (done.stdout, done.stderr) == (head + frames, b"")
    line, _, rest = checked.run("cv-convert", "-f", "y4m", "--fps", 12, stdin=head + frames).partition(b"\n")
    assert sorted(line.split()) == sorted([b"F12:1", *(tag for tag in head.split() if tag[:1] != b"F")])
    assert rest == frames


def test_a_new_rate_makes_a_copy_stale(checked, tmp_path):
    for rate in (b"F25:1", b"F30:1"):
        video = b"YUV4MPEG2 W1 H1 %b Cmono\nFRAME\n1" % rate
        checked.run("cv-convert", "-r", "-o", tmp_path / "%d.y4m", stdin=video)
        assert (tmp_path / "0.y4m").read_bytes() == video
