"""TIFF in its many layouts, from files and pipes."""

import resource
import shutil

import cv2
import numpy as np
import pytest

from support import tiff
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
    read_all,
    read_greys,
    reads_tiff,
    refusal,
    smooth,
    upright,
)
from support.tiff import COMPRESSION, DEFLATE, DESCRIPTION, EXTRAS, FLAGS, PHOTOMETRIC, PREDICTOR, page

GREY, RGB, DEEP = noise(19, 21), noise(19, 21, 3), noise(19, 21, 3, most=65535)
FRAMES = noise(3, 19, 21, most=65535)


@pytest.fixture(autouse=True, scope="module")
def needs_libtiff():
    if not reads_tiff():
        pytest.skip("this build has no libtiff")


@pytest.fixture(params=["file", "pipe"])
def given(request, tmp_path):
    """Turns bytes into what cv-convert is given."""

    def save(data):
        (tmp_path / "a.tif").write_bytes(data)
        return tmp_path / "a.tif"

    return save if request.param == "file" else bytes


def assert_frames(got, expected):
    assert len(got) == len(expected)
    for frame, samples in zip(got, expected, strict=True):
        assert np.array_equal(frame, samples, equal_nan=True)


@pytest.mark.parametrize("kind", ["u1", "u2", "i1", "i2", "u4", "i4", "f2", "f4", "f8"])
def test_layouts_keep_the_stored_values(kind, given):
    offset, unit = {"u": (0, 1), "i": (-100, 1), "f": (-100, 0.25)}[kind[0]]
    samples = ((RGB.astype(int) % 200 + offset) * (unit if kind in ("u1", "i1", "f2") else 257 * unit)).astype(kind)
    predicted = {COMPRESSION: DEFLATE, PREDICTOR: 3 if kind[0] == "f" else 2}
    layouts = [{}, {"rows": 4}, {"rows": 1000}, {"tile": 16}, {"planar": True, "rows": 7}, {"planar": True, "tile": 16}]
    cases = [(picture, layout) for picture in (samples, samples[..., 0]) for layout in layouts]
    data = b"".join(
        tiff.file(*(page(picture, tags, order=order, **layout) for picture, layout in cases), **options)
        for order, tags, options in [
            ("<", {}, {"directory_first": True}),
            (">", {}, {"big": True, "gap": b"\xff" * 9}),
            ("<", predicted, {"big": True}),
            (">", predicted, {}),
        ]
    )
    assert_frames(read_all(given(data)), [picture for picture, _ in cases] * 4)


@pytest.mark.parametrize("bits", [1, 2, 4, 6, 10, 12, 14])
def test_packed_depths(bits):
    most = 2**bits - 1
    gain = 255 // most if bits <= 4 else 1
    grey, rgb = noise(19, 21, most=most), noise(19, 21, 3, most=most)
    pages = page(grey, bits=bits), page(grey, {PHOTOMETRIC: 0}, bits=bits, tile=16), page(rgb, bits=bits, rows=5)
    pictures, whites = zip(*load_pnm(convert(tiff.file(*pages), "image", "ppm")), strict=True)
    assert_frames(pictures, [grey * gain, (most - grey) * gain, rgb * gain])
    assert set(whites) == {most * gain}


def without_alpha(picture):
    return picture if picture.ndim == 2 else picture[..., 0] if picture.shape[2] == 2 else picture[..., :3]


def test_colours_and_extra_samples():
    palette, inks = noise(256, 3).astype("u2"), noise(19, 21, 4)
    deep_palette, flat_rows = noise(16, 3, most=65535), np.repeat(GREY[:, :1], 21, axis=1)
    paper = 255.0 - inks
    cases = [
        (page(GREY, {PHOTOMETRIC: 0}), 255 - GREY),
        (page(FRAMES[0], {PHOTOMETRIC: 0}), 65535 - FRAMES[0]),
        (page(DEEP), DEEP),
        (page(inks, {EXTRAS: 2}), inks),
        (page(inks, {EXTRAS: 1}, planar=True), inks),
        (page(inks[..., :2], {EXTRAS: 2}), inks[..., :2]),
        (page(inks), inks),  # as OpenCV writes alpha
        (page(inks, {PHOTOMETRIC: 5}), np.round(paper[..., :3] * paper[..., 3:] / 255)),
        *((page(GREY, {PHOTOMETRIC: 3, tiff.PALETTE: palette.T * gain}), palette[GREY]) for gain in (1, 256, 257)),
        (page(GREY % 16, {PHOTOMETRIC: 3, tiff.PALETTE: deep_palette.T}, bits=4), deep_palette[GREY % 16]),
        (page(flat_rows, {COMPRESSION: tiff.PACKBITS}), flat_rows),
        (page(GREY, {COMPRESSION: tiff.PACKBITS}), GREY),
    ]
    data = tiff.file(*(each for each, _ in cases))
    assert_frames(read_all(data), [expected for _, expected in cases])
    assert_frames(read_greys(data), [luma(without_alpha(expected)) for _, expected in cases])


def test_orientation_is_applied(checked, tmp_path):
    data = tiff.file(*(page(RGB, {tiff.ORIENTATION: value}) for value in range(10)))
    checked.run("cv-convert", "-o", tmp_path / "%d.npy", stdin=data)
    assert_frames([np.load(tmp_path / f"{i}.npy") for i in range(10)], [upright(RGB, i) for i in range(10)])


def test_opencv_writes_lzw():
    pictures = [GREY, RGB, DEEP, GREY / np.float32(7)]
    assert_frames(read_all(b"".join(opencv_write(picture, ".tiff") for picture in pictures)), pictures)


def jpeg_page(picture, lost=0):
    coded = opencv_write(picture, ".jpg", cv2.IMWRITE_JPEG_QUALITY, 98)
    stored = page(picture, {COMPRESSION: tiff.JPEG, PHOTOMETRIC: 6 if picture.ndim == 3 else 1})
    stored.blocks = [coded[: -lost - 2] + coded[-2:]]
    return stored


def test_jpeg_compression():
    pictures = smooth(), smooth()[..., 0]
    for got, picture in zip(read_all(tiff.file(*map(jpeg_page, pictures))), pictures, strict=True):
        assert distance(got, opencv_read(jpeg_page(picture).blocks[0])) <= 1
    for picture in (noise(64, 64), noise(64, 64, 3)):
        assert "premature end" in refusal(tiff.file(jpeg_page(picture, lost=500)))


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="ffmpeg is not installed")
def test_ffmpeg_pipes_subsampled_ycbcr():
    picture = smooth(121, 162)
    command = ["ffmpeg", "-f", "image2pipe", "-i", "-", "-pix_fmt", "yuv420p", "-c", "tiff", "-f", "image2pipe", "-"]
    frames = read_all(execute(command, opencv_write(picture, ".ppm") * 2).stdout)
    assert distance(np.array(frames), np.array([picture] * 2)) <= 8


def test_reduced_copies_and_masks_are_no_frames(given):
    small = jpeg_page(smooth(8, 8))
    pages = page(GREY[:4], {FLAGS: 1}), page(FRAMES[0], {FLAGS: 2}), page(GREY, {FLAGS: 4}), page(FRAMES[1])
    pyramid = tiff.file(page(FRAMES[2], reduced=small))
    data = tiff.file(*pages, page(GREY[:4], {FLAGS: 1})) + pyramid + pyramid
    assert_frames(read_all(given(data)), FRAMES[[0, 1, 2, 2]])


@pytest.mark.parametrize(
    ("tags", "first"),
    [
        ({DESCRIPTION: "ImageJ=1.54f\nimages=3\nslices=3\n"}, True),
        ({DESCRIPTION: '{"shape": [3, 19, 21], "truncated": true}'}, True),
        ({33629: [0, 0, 0]}, False),
    ],
    ids=["imagej", "tifffile", "metamorph"],
)
def test_stacks_with_one_directory(tags, first, given):
    stack = page(FRAMES[0], tags, order=">", rows=5, after=FRAMES[1:].astype(">u2").tobytes())
    split_off = tiff.file(page(FRAMES[0], tags), directory_first=first)
    data = tiff.file(stack, directory_first=first)
    assert_frames(read_all(given(data + split_off * 2)), FRAMES[[0, 1, 2, 0, 0]])
    assert "truncated TIFF" in refusal(given(data[:-1]))


def test_a_stack_is_not_loaded_whole(cpu, tmp_path):
    def limit_memory():
        resource.setrlimit(resource.RLIMIT_DATA, (128 << 20, 128 << 20))

    count, frame = 300, noise(1000, 1000)
    with (tmp_path / "stack.tif").open("wb") as stack:
        stack.write(tiff.file(page(frame, {DESCRIPTION: f"ImageJ=1\nimages={count}\n"}), directory_first=True))
        stack.truncate(stack.tell() + (count - 1) * frame.size)
    done = cpu.attempt("cv-convert", "-vj2", "-fpgm", "-o/dev/null", stack.name, preexec_fn=limit_memory)
    assert done.returncode == 0, done.stderr
    assert b"%d items" % count in done.stderr


def test_a_cut_keeps_the_pages_before_it(checked, given):
    for directory_first in (False, True):
        data = given(tiff.file(*map(page, FRAMES), directory_first=directory_first)[:-200])
        piped = isinstance(data, bytes)
        done = checked.attempt("cv-convert", "-fpgm", "-" if piped else data, stdin=data if piped else b"")
        assert_frames([picture for picture, _ in load_pnm(done.stdout)], FRAMES[:2])
        assert done.returncode == 1
        assert done.stderr.endswith(b"frame 2: truncated TIFF\n")


def test_junk_between_files_does_not_hide_frames(given):
    data = tiff.file(page(GREY))
    assert_frames(read_all(given(data + b"spare bytes" + data + b"a long note" * 20)), [GREY] * 2)
    assert "between two frames" in refusal(given(data * 2 + b"!" + data[1:] + data))


def test_floats_are_fields_with_no_data_unknown():
    values = np.array([[1.5, -9999.9], [np.nan, 40]])
    tags = {tiff.NO_DATA: "-9999.9"}
    data = tiff.file(page(values, tags), page(values.astype("f4"), tags))
    assert_frames(read_all(data, "disparity"), [[[1.5, np.inf], [np.inf, 40]]] * 2)
    flow = np.dstack([values, np.ones((2, 2))]).astype("f4")
    data = tiff.file(page(flow, {**tags, EXTRAS: 0}), page(flow, tags, planar=True))
    assert_frames(read_all(data, "flow"), [[[[1.5, 1], [np.nan] * 2], [[np.nan] * 2, [40, 1]]]] * 2)
    assert np.array_equal(read(tiff.file(page(np.int16([[7, -1]]), {tiff.NO_DATA: "-1"}))), [[7, np.nan]], True)


@pytest.mark.parametrize("picture", [GREY, RGB, DEEP, GREY / np.float32(7)], ids=["grey", "rgb", "deep", "float"])
def test_what_is_written_reads_back_as_a_sequence(picture):
    data = convert(npy(picture) + npy(picture[::-1]), "image", "tiff")
    assert_frames([opencv_read(data)], [picture])
    assert_frames(read_all(data), [picture, picture[::-1]])


def test_cv_sgm_writes_it_for_cv_depth(checked, tmp_path):
    paths = tmp_path / "left.tif", tmp_path / "right.tif"
    for path, shift in zip(paths, (0, 3), strict=True):
        path.write_bytes(tiff.file(page(noise(24, 60)[:, shift : shift + 50])))
    disparity = checked.run("cv-sgm", "-D", 16, "-f", "tiff", *paths)
    assert abs(np.median(opencv_read(disparity)) - 3) < 0.1
    depth = checked.run("cv-depth", "--focal", 6, "--baseline", 1, "-f", "tiff", stdin=disparity)
    assert abs(np.median(opencv_read(depth)) - 2) < 0.1


REFUSALS = [
    (b"II*\0\0\0\0\0", "image", "no directory"),
    (tiff.file(page(GREY), page(GREY), loop=True), "image", "loop"),
    (tiff.file(page(GREY, {tiff.WIDTH: 100000, tiff.HEIGHT: 100000})), "image", "100000x100000"),
    (tiff.file(page(GREY, {COMPRESSION: DEFLATE, tiff.TILE_WIDTH: 8192, tiff.TILE_HEIGHT: 32})), "image", "8192x32"),
    (tiff.file(page(GREY, {tiff.STRIP_SIZES: [210, 0]}, rows=10)), "image", "never written"),
    (tiff.file(page(GREY, {tiff.HEIGHT: 20})), "image", "damaged TIFF"),
    (tiff.file(page(GREY, {tiff.HEIGHT: 40, tiff.STRIP_ROWS: 19})), "image", "strip 1"),
    (tiff.file(page(GREY, {tiff.STRIP_SIZES: [200, 199]}, rows=10), gap=bytes(10)), "image", "too short"),
    (tiff.file(page(GREY, {COMPRESSION: DEFLATE, tiff.STRIP_SIZES: 300})), "image", "TIFF: Decoding error"),
    (tiff.file(page(GREY, {COMPRESSION: 34712})), "image", "compression 34712"),
    (tiff.file(page(GREY, {COMPRESSION: 6})), "image", "obsolete"),
    (tiff.file(page(GREY, {32997: 4})), "image", "volume"),
    (tiff.file(page(GREY, {FLAGS: 1}, reduced=page(GREY))), "image", "raw file"),
    (tiff.file(page(RGB, {PHOTOMETRIC: 6, tiff.SUBSAMPLING: [4, 4]})), "image", "YCbCr"),
    (tiff.file(page(RGB, {PHOTOMETRIC: 8})), "image", "Lab"),
    (tiff.file(page(GREY, {PHOTOMETRIC: 2})), "image", "3 samples"),
    (tiff.file(page(GREY.astype("f8"), {tiff.SAMPLE_FORMAT: 6})), "image", "complex"),
    (tiff.file(page(FRAMES[0])), "disparity", "integers"),
    (tiff.file(page(GREY.astype("f4"))), "flow", "holds disparity"),
]


@pytest.mark.parametrize(("data", "kind", "cause"), REFUSALS, ids=[cause for *_, cause in REFUSALS])
def test_refusals_are_one_line_with_the_cause(data, kind, cause):
    assert cause in refusal(data, kind)
