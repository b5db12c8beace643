"""Bands, axes and no-data values of TIFF, and the stacks that cv-convert writes."""

import resource
import shutil

import cv2
import numpy as np
import pytest

from support import files, tiff
from support.builds import execute
from support.convert import convert, decode, luma, noise, npy, read, read_all, reads_tiff, refusal, upright
from support.tiff import DESCRIPTION, EXTRAS, NO_DATA, PHOTOMETRIC, page
from test_tiff import assert_frames

GREY, FRAMES = noise(19, 21), noise(6, 19, 21)


@pytest.fixture(autouse=True, scope="module")
def needs_libtiff():
    if not reads_tiff():
        pytest.skip("this build has no libtiff")


def stack(description, frames=FRAMES):
    return tiff.file(page(frames[0], {DESCRIPTION: description}), *map(page, frames[1:]))


def ome(channels, slices, moments):
    return f'<Image><Pixels SizeC="{channels}" SizeT="{moments}" SizeZ="{slices}" PhysicalSizeZ="2"/></Image>'


@pytest.mark.parametrize(
    ("description", "cause"),
    [
        ("ImageJ=1\nimages=6\nchannels=2\nframes=3\n", "2 channels, 1 slices and 3 frames"),
        ("ImageJ=1\nimages=6\nslices=2\nframes=3\n", "1 channels, 2 slices and 3 frames"),
        ("ImageJ=1\nimages=6\nchannels=6\nmode=composite\n", "6 channels"),
        ("ImageJ=1\nimages=2\nchannels=2\nmode=grayscale\n", "2 channels"),
        (ome(2, 3, 1), "2 channels, 3 slices"),
        (ome(1, 3, 2), "3 slices and 2 frames"),
        (ome(1, 1, 3) * 2, "several images"),
        ('{"shape": [1, 3, 2, 19, 21]}', "3 x 2 pages"),
    ],
)
def test_pages_of_several_axes_are_no_sequence(checked, tmp_path, description, cause):
    line = checked.refuse(1, "cv-lk", "-", stdin=stack(description))
    assert cause in line
    assert "cv-convert FILE -o %05d.tif" in line
    assert cause in checked.refuse(1, "cv-convert", "-o", tmp_path / "all.tif", stdin=stack(description))
    checked.run("cv-convert", "-o", tmp_path / "%05d.tif", stdin=stack(description))
    assert_frames(read_all(tmp_path), FRAMES)


def test_a_hyperstack_with_one_directory_is_no_sequence_but_its_page_is_a_picture():
    tags = {DESCRIPTION: "ImageJ=1\nimages=6\nchannels=2\nframes=3\n"}
    assert "2 channels" in refusal(tiff.file(page(FRAMES[0], tags, after=FRAMES[1:].tobytes()), directory_first=True))
    assert_frames(read_all(tiff.file(page(GREY, tags))), [GREY])


@pytest.mark.parametrize(
    ("description", "frames", "warnings"),
    [
        ("ImageJ=1\nimages=6\nchannels=1\nframes=6\nhyperstack=true\n", FRAMES, 0),
        (ome(1, 6, 1), FRAMES, 0),
        (ome(3, 1, 2), noise(2, 19, 21, 3), 0),
        ('{"shape": [1, 6, 1, 19, 21]}', FRAMES, 0),
        ("ImageJ=1\nimages=6\nchannels=6\nmode=grayscale\n", FRAMES, 1),
    ],
)
def test_pages_of_one_axis_are_frames(checked, description, frames, warnings):
    done = checked.attempt("cv-convert", "-fnpy", stdin=stack(description, frames))
    assert done.stdout == convert(b"".join(map(npy, frames)), "image", "npy")
    assert done.stderr.count(b"\n") == done.stderr.count(b"labelled as channels") == warnings


@pytest.mark.parametrize(("count", "photometric"), [(2, 1), (3, 1), (4, 2), (5, 1), (200, 1)])
def test_bands_are_copied_and_not_computed_with(checked, count, photometric):
    bands = noise(19, 21, count, most=65535)
    tags = {PHOTOMETRIC: photometric, EXTRAS: [0] * (count + 1 - 2 * photometric)}
    data = tiff.file(page(bands, tags, planar=True))
    copy = convert(data, "image", "tiff")
    assert_frames([read(data), read(copy)], [bands] * 2)
    assert f"cannot hold {count} bands" in refusal(data, "image", "png")
    assert f"{count} bands, not a picture" in checked.refuse(1, "cv-features", "-", stdin=copy)


def test_premultiplied_alpha_stays_what_it_is():
    copy = convert(tiff.file(page(noise(3, 3, 4), {EXTRAS: 1})), "image", "tiff")
    assert "alpha; use tiff" in refusal(copy, "image", "png")


def assert_no_data(stored, missing, grey):
    """As the tools see the page, and its copy."""
    data = tiff.file(stored)
    for each in (data, convert(data, "image", "tiff")):
        assert np.array_equal(decode(each, "grey"), np.where(missing, np.nan, grey), equal_nan=True)


@pytest.mark.parametrize(("kind", "mark"), [("u1", 0), ("u1", 255), ("u2", 100)])
def test_no_colour_mixes_to_no_data(kind, mark):
    step = 1 if mark == 0 else -1
    rgb = np.array([[[mark] * 3, [mark, mark, mark + step], [mark, 50, 50]]], kind)
    assert_no_data(page(rgb, {NO_DATA: str(mark)}), [[True, False, False]], [[0, mark + step, luma(rgb)[0, 2]]])


def test_no_data_follows_what_is_done_to_samples():
    small = GREY % 16
    assert_no_data(page(small, {NO_DATA: "3", PHOTOMETRIC: 0}, bits=4), small == 3, 255 - 17 * small)
    assert_no_data(page(small.astype("i2"), {NO_DATA: "3", PHOTOMETRIC: 0}), small == 3, -1.0 - small)
    for kind in ("f4", "f8"):
        assert_no_data(page(small.astype(kind), {NO_DATA: "3", PHOTOMETRIC: 0}), small == 3, 1.0 - small)
    assert_no_data(page(small, {NO_DATA: "3", tiff.ORIENTATION: 6}), upright(small, 6) == 3, upright(small, 6))
    for impossible in ("-1", "2.5", "300", "nan", "none"):
        assert_no_data(page(small, {NO_DATA: impossible}), False, small)


def test_no_data_in_a_palette_or_in_inks_is_not_its_colour():
    indices, palette = np.uint8([[0, 1, 2, 3]]), np.array([[0, 0, 0], [0, 0, 0], [1, 1, 1], [200, 9, 9]])
    tags = {PHOTOMETRIC: 3, tiff.PALETTE: palette.T * 257, NO_DATA: "1"}
    assert_no_data(page(indices, tags, bits=2), indices == 1, luma(palette[indices]))
    inks = np.uint8([[[255] * 4, [0, 0, 0, 255]]])
    assert_no_data(page(inks, {PHOTOMETRIC: 5, NO_DATA: "255"}), [[True, False]], [[0, 0]])


@pytest.mark.parametrize(
    ("kind", "text", "mark", "neighbour"),
    [
        ("i4", "2147483647", 2**31 - 1, 2**31 - 2),
        ("u8", "18446744073709551615", 2**64 - 1, 2**64 - 2),
        ("f8", "-9999.9", -9999.9, -9999.9000001),
        ("f8", "-1.79769313486232e+308", np.finfo("f8").min, 0),
        ("f4", "-3.4028235e38", np.finfo("f4").min, 0),
        ("f4", "-3.40282e+38", np.finfo("f4").min, 0),
    ],
)
def test_no_data_is_compared_before_narrowing(kind, text, mark, neighbour):
    values = np.array([[mark, neighbour, 5]], kind)
    assert_no_data(page(values, {NO_DATA: text}), [[True, False, False]], np.float32([[0, neighbour, 5]]))


def test_no_data_becomes_nan_or_is_refused():
    data = tiff.file(page(np.uint16([[7, 9]]), {NO_DATA: "9"}))
    assert_frames([read(data), read(convert(data, "image", "pfm"))], [[[7, np.nan]]] * 2)
    assert "no data; use tiff" in refusal(data, "image", "png")
    unused = tiff.file(page(np.uint16([[7, 8]]), {NO_DATA: "9"}))
    assert read(convert(unused, "image", "png")).tolist() == [[7, 8]]


def test_stray_bytes_in_a_jpeg_strip_are_damage():
    coded = cv2.imencode(".jpg", noise(64, 64), [cv2.IMWRITE_JPEG_RST_INTERVAL, 8])[1].tobytes()
    stored = page(noise(64, 64), {tiff.COMPRESSION: tiff.JPEG})
    stored.blocks = [coded.replace(b"\xff\xd1", b"stray" * 9 + b"\xff\xd1")]
    assert "extraneous bytes" in refusal(tiff.file(stored))


def test_a_stack_is_written_as_one_file_of_pages(checked, tmp_path):
    stacks = {"grey": FRAMES, "colour": noise(3, 5, 7, 3, most=65535), "alone": FRAMES[:1]}
    for name, frames in stacks.items():
        (tmp_path / f"{name}.npy").write_bytes(b"".join(map(npy, frames)))
    checked.run("cv-convert", *(f"{name}.npy" for name in stacks), "-o", "%s.tif", cwd=tmp_path)
    for name, frames in stacks.items():
        pages = cv2.imreadmulti(str(tmp_path / f"{name}.tif"), flags=cv2.IMREAD_UNCHANGED)[1]
        assert_frames(pages, frames[..., ::-1] if name == "colour" else frames)
        assert_frames(read_all((tmp_path / f"{name}.tif").read_bytes() * 2), [*frames] * 2)


def test_a_copied_stack_is_current(checked, tmp_path):
    (tmp_path / "a.y4m").write_bytes(files.y4m_bytes(FRAMES))
    command = "cv-convert", "-r", "a.y4m", "-o", "out/a.tif"
    checked.run(*command, cwd=tmp_path)
    (tmp_path / "out").rename(tmp_path / "old")
    shutil.copytree(tmp_path / "old", tmp_path / "out")
    before = (tmp_path / "out/a.tif").stat()
    checked.run(*command, cwd=tmp_path)
    assert (tmp_path / "out/a.tif").stat().st_ino == before.st_ino


def test_a_stack_is_not_held_whole_to_be_written(cpu, tmp_path):
    def limit_memory():
        resource.setrlimit(resource.RLIMIT_DATA, (96 << 20, 96 << 20))

    (tmp_path / "list").write_text("a.npy\n" * 150)
    np.save(tmp_path / "a.npy", noise(1000, 1000))
    cpu.run("cv-convert", "-j2", "-l", "list", "-o", "a.tif", cwd=tmp_path, preexec_fn=limit_memory)
    assert cv2.imcount(str(tmp_path / "a.tif")) == 150


def test_tiffs_piled_up_in_a_file_on_stdout_are_named(checked, tmp_path):
    script = f"'{checked.folder}/cv-convert' -f tiff >a.tif"
    done = execute(["sh", "-c", script], files.y4m_bytes(FRAMES), cwd=tmp_path)
    assert done.stderr.count(b"-o FILE.tif") == 1
    assert_frames(read_all(tmp_path / "a.tif"), FRAMES)
