"""Pictures and fields from other writers, and the tools' own files read by others."""

import re
import shutil
import struct
import zlib

import cv2
import numpy as np
import pytest

from support import files
from support.builds import execute
from support.convert import (
    convert,
    decode,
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
    refusal,
    smooth,
    upright,
)

ADAM7 = [(0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4), (0, 2, 2, 4), (1, 0, 2, 2), (0, 1, 1, 2)]
needs_ffmpeg = pytest.mark.skipif(not shutil.which("ffmpeg"), reason="ffmpeg is not installed")


def read_grey(data):
    (picture,) = read_greys(data)
    return picture


def chunk(name, data):
    return struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))


def png(samples, kind, depth, interlaced=False, extra=b"", size=None):
    def packed(row):
        bits = np.unpackbits(row.astype(">u2").reshape(-1, 1).view("u1"), axis=1)
        return b"\0" + np.packbits(bits[:, 16 - depth :]).tobytes()

    passes = [samples[y::down, x::across] for x, y, across, down in ADAM7] if interlaced else [samples]
    rows = b"".join(packed(row) for part in passes if part.size for row in part)
    header = struct.pack(">IIBBBBB", *(size or samples.shape[1::-1]), depth, kind, 0, 0, interlaced)
    body = chunk(b"IHDR", header) + extra + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")
    return b"\x89PNG\r\n\x1a\n" + body


def segment(marker, data):
    return struct.pack(">BBH", 0xFF, marker, len(data) + 2) + data


def with_segment(jpeg, marker, data):
    return jpeg[:2] + segment(marker, data) + jpeg[2:]


def jpeg(picture, *options):
    return opencv_write(picture, ".jpg", *options)


def flat_jpeg(levels, transform=None):
    """One block of a level in each component. `transform` is what an Adobe segment says of them."""
    components = range(1, len(levels) + 1)
    # The offset from 128 is coded by its length, in 4 bits, and its digits. A 0 then ends the block.
    bits = ""
    for offset in (level - 128 for level in levels):
        size = offset.bit_length()
        bits += f"{size:04b}{offset if offset > 0 else offset + 2**size - 1:0{size}b}0"
    scan = np.packbits([int(bit) for bit in bits + "1" * (-len(bits) % 8)]).tobytes()
    parts = [
        segment(0xEE, b"Adobe\0\x64\0\0\0\0%c" % transform) if transform is not None else b"",
        segment(0xDB, b"\0" + b"\x08" * 64),
        segment(0xC0, b"\x08\0\x08\0\x08%c" % len(levels) + b"".join(b"%c\x11\0" % i for i in components)),
        segment(0xC4, b"\0\0\0\0\x09" + bytes(12) + bytes(range(9)) + b"\x10\1" + bytes(16)),
        segment(0xDA, b"%c" % len(levels) + b"".join(b"%c\0" % i for i in components) + b"\0\x3f\0"),
    ]
    return b"\xff\xd8" + b"".join(parts) + scan.replace(b"\xff", b"\xff\0") + b"\xff\xd9"


def orientation_tiff(value, order):
    return {"<": b"II", ">": b"MM"}[order] + struct.pack(order + "HIHHHIHHI", 42, 8, 1, 0x112, 3, 1, value, 0, 0)


@pytest.mark.parametrize("interlaced", [False, True])
@pytest.mark.parametrize(
    ("kind", "depth"),
    [(0, 1), (0, 2), (0, 4), (3, 1), (3, 2), (3, 4), (3, 8), *((k, d) for k in (0, 2, 4, 6) for d in (8, 16))],
)
def test_png_types_keep_their_stored_values(kind, depth, interlaced):
    samples = noise(11, 13, {2: 3, 4: 2, 6: 4}.get(kind, 1), most=2**depth - 1)
    extra = chunk(b"gAMA", struct.pack(">I", 45455))
    if kind == 3:
        palette = noise(2**depth, 3)
        extra += chunk(b"PLTE", palette.tobytes()) + chunk(b"tRNS", b"\0")
        expected = palette[samples[..., 0]]
    else:
        expected = samples[..., :3] if kind & 2 else samples[..., 0] * max(1, 255 // (2**depth - 1))
    data = png(samples, kind, depth, interlaced, extra)
    alpha = [255 * (samples > 0)] if kind == 3 else [samples[..., -1]] if kind & 4 else []
    stored = np.dstack([expected, *alpha]) if alpha else expected
    assert distance(read(data), stored) == distance(read(convert(data, "image", "png")), stored) == 0
    assert distance(read_grey(data), luma(expected)) == 0


def test_what_describes_display_leaves_png_values_alone():
    picture = noise(5, 7, 3, most=4095)
    extras = [
        chunk(b"sBIT", b"\x0c" * 3),
        chunk(b"sRGB", b"\0") + chunk(b"cHRM", bytes(32)) + chunk(b"bKGD", bytes(6)),
        chunk(b"iCCP", b"broken\0\0" + zlib.compress(b"no profile")),
        chunk(b"tRNS", picture[0, 0].astype(">u2").tobytes()),
        chunk(b"tEXt", b"long\0" + b"x" * 8_000_001),
    ]
    stream = b"".join(png(picture, 2, 16, extra=extra) for extra in extras) + png(luma(picture), 0, 16)
    assert np.array_equal(read_greys(stream), [luma(picture)] * 6)


def test_tiny_interlaced_png_has_empty_passes():
    for shape in (1, 1), (3, 2):
        assert distance(read(png(noise(*shape), 0, 8, interlaced=True)), noise(*shape)) == 0


@pytest.mark.parametrize("value", range(10))
def test_orientation_is_applied(value):
    tiff, plain = orientation_tiff(value, "<>"[value % 2]), jpeg(smooth(70, 90))
    data = with_segment(plain, 0xE1, b"Exif\0\0" + tiff)
    for _ in range(2):
        data = with_segment(data, 0xE1, b"http://ns.adobe.com/xap/1.0/\0<x/>".ljust(60000))
    stored = opencv_read(plain)
    data += png(stored, 2, 8, extra=chunk(b"eXIf", tiff))
    assert distance(np.array(read_all(data)), np.array([upright(stored, value)] * 2)) <= 1


@pytest.mark.parametrize("picture", [noise(21, 33), noise(21, 33, 3)], ids=["grey", "colour"])
def test_jpeg_codings(picture):
    plain = jpeg(picture)
    without_tables = plain[: plain.index(b"\xff\xc4")] + plain[plain.index(b"\xff\xda") :]
    stray_bytes = plain.replace(b"\xff\xda", b"stray\xff\xda")
    others = jpeg(picture, cv2.IMWRITE_JPEG_PROGRESSIVE, 1) + jpeg(picture, cv2.IMWRITE_JPEG_RST_INTERVAL, 1)
    data = plain + without_tables + stray_bytes + others
    assert distance(np.array(read_all(data)), np.array([opencv_read(plain)] * 5)) <= 1
    stored_y = cv2.imdecode(np.frombuffer(plain, "u1"), cv2.IMREAD_GRAYSCALE)
    assert distance(np.array(read_greys(data)), np.array([stored_y] * 5)) <= 1


@pytest.mark.parametrize(
    ("levels", "transform", "rgb"),
    [
        ((200, 100, 50), 0, (200, 100, 50)),
        ((200, 100, 50, 153), 0, (120, 60, 30)),
        ((55, 155, 205, 102), None, (120, 60, 30)),
        ((131, 170, 74, 153), 2, (120, 60, 30)),
    ],
    ids=["rgb", "adobe cmyk", "plain cmyk", "ycck"],
)
def test_jpeg_colour_spaces(levels, transform, rgb):
    data, expected = flat_jpeg(levels, transform), np.full((8, 8, 3), rgb)
    assert distance(read(data), expected) <= 1
    assert distance(read_grey(data), luma(expected)) <= 1


@pytest.mark.parametrize("progressive", [0, 1])
def test_jpeg_that_lost_data_is_refused_even_with_an_end_marker(progressive):
    data = jpeg(noise(64, 64), cv2.IMWRITE_JPEG_PROGRESSIVE, progressive)
    assert "premature end" in refusal(data[:-200] + b"\xff\xd9")
    assert "truncated" in refusal(data[:-200] + data)


@pytest.mark.parametrize("option", [(), (cv2.IMWRITE_JPEG_PROGRESSIVE, 1), (cv2.IMWRITE_JPEG_RST_INTERVAL, 2)])
def test_zeros_after_a_scan_are_padding_and_other_bytes_are_damage(option):
    data = jpeg(noise(64, 64), *option)
    start = data.index(b"\xff\xda") + 2
    for count in (1, 3, 40):
        padded = data[:start] + re.sub(b"(?=\xff[\xc4\xd0-\xd9])", bytes(count), data[start:])
        assert distance(read(padded), read(data)) == 0
    for stray in (b"stray" * 8, b"stray" * 8 + bytes(20)):
        assert "stray bytes follow its scan data" in refusal(data[:-2] + stray + data[-2:])


def test_the_views_of_an_mpo_are_frames(tmp_path):
    left, right = jpeg(smooth()[..., 0]), jpeg(smooth()[..., 1])
    index = b"MPF\0II" + struct.pack("<HIHHHIII", 42, 8, 1, 0xB002, 7, 32, 26, 0)
    size = len(left) + 4 + len(index) + 32
    index += struct.pack("<8I", 0x20020002, size, 0, 0, 0x020002, len(right), size - 10, 0)
    (tmp_path / "a.mpo").write_bytes(with_segment(left, 0xE2, index) + right)
    assert np.array_equal(read_all(tmp_path / "a.mpo"), read_all(left + right))


def test_an_animated_png_is_refused_with_a_command():
    still, animated = (png(noise(4, 4), 0, 8, extra=chunk(b"acTL", struct.pack(">II", n, 0))) for n in (1, 2))
    assert distance(read(still), noise(4, 4)) == 0
    assert re.search("animated PNG .* ffmpeg -v error -i", refusal(animated))


def test_a_png_that_was_sent_as_text_is_named():
    data = png(noise(4, 4), 0, 8)
    text = [data.decode("latin-1").encode(), data.decode(errors="replace").encode(), bytes(b & 127 for b in data)]
    for mangled in (data.replace(b"\r\n", b"\n"), data.replace(b"\n", b"\r\n"), *text):
        assert "text mode" in refusal(mangled)


@pytest.mark.parametrize(("tag", "warnings"), [("It", 1), ("Ib", 1), ("Im", 1), ("Ip", 0), ("I?", 0)])
def test_interlacing_is_named_once(checked, tmp_path, tag, warnings):
    video = f"YUV4MPEG2 W32 H32 {tag} Cmono\n".encode() + (b"FRAME\n" + noise(32, 32).tobytes()) * 4
    (tmp_path / "a.y4m").write_bytes(video)
    for operand in ("-", tmp_path / "a.y4m"):
        done = checked.attempt("cv-farneback", "-ftsv", operand, stdin=video)
        assert (done.returncode, done.stderr.count(b"-vf yadif")) == (0, warnings)


def test_planes_of_an_array_are_named(checked):
    assert "4 bands" in checked.refuse(1, "cv-features", "-", stdin=npy(noise(4, 40, 40)))
    assert "flow field or 2 bands" in checked.refuse(1, "cv-features", "-", stdin=npy(FLOW))
    assert "numpy.save(file, each)" in refusal(npy(noise(9, 40, 40)))
    assert np.array_equal(read(npy(noise(4, 40, 40))), noise(4, 40, 40).transpose(1, 2, 0))
    for array, words in [(noise(3, 40, 40), b"three planes"), (noise(40, 40, 4, most=999), b"four channels")]:
        done = checked.attempt("cv-features", "-", stdin=npy(array) * 3)
        assert (done.returncode, done.stderr.count(words)) == (0, 1)


def test_the_tools_refuse_what_floats_would_flatten(checked):
    picture = noise(90, 90, most=1000).astype("i8")
    for lost in (picture * 1e60, picture * 1e-60):
        assert "do not fit the 32-bit floats" in checked.refuse(1, "cv-features", "-", stdin=npy(lost))
    for sound in (picture * 1000003, picture / 7 + 1e3, picture * 1e-30):
        assert np.array_equal(decode(npy(sound), "grey"), sound.astype("f4"))


def test_thumbnails_and_padding_do_not_split_a_jpeg_stream():
    frames = [smooth()[..., channel] for channel in range(3)]
    thumbnail = b"Exif\0\0" + orientation_tiff(1, "<") + jpeg(noise(4, 4))
    parts = [with_segment(jpeg(frame, cv2.IMWRITE_JPEG_QUALITY, 98), 0xE1, thumbnail) for frame in frames]
    assert distance(np.array(read_all(bytes(37).join(parts))), np.array(frames)) <= 3


def test_what_phones_append_is_no_frame(tmp_path):
    main, preview = jpeg(smooth()), jpeg(noise(4, 4))
    index = b"MPF\0II" + struct.pack("<HIHHHIII", 42, 8, 1, 0xB002, 7, 32, 26, 0)
    size = len(main) + 4 + len(index) + 32
    index += struct.pack("<IIII", 0, size, 0, 0) + struct.pack("<IIII", 0, len(preview), size - 10, 0)
    photo = with_segment(main, 0xE2, index) + preview
    assert [frame.shape for frame in read_greys(photo + photo)] == [(21, 33)] * 2

    video = b"\0\0\0\x18ftypmp42" + noise(5000).tobytes()
    assert read_grey(main + video).shape == (21, 33)
    (tmp_path / "a.jpg").write_bytes(main + video + preview)
    assert len(read_all(tmp_path / "a.jpg")) == 1
    without_jfif = main[:2] + main[20:]
    assert "between two frames" in refusal(main + video + without_jfif)


@pytest.mark.parametrize(
    ("data", "expected", "white"),
    [
        (b"P1 3 2\n10 1\n#c\n001", [[0, 255, 0], [255, 255, 0]], 255),
        (b"P4\n9 2\n\x80\x80\x7f\x00", [[0, *[255] * 7, 0], [255, *[0] * 7, 255]], 255),
        (b"P2\r\n2 1\r\n1023\r\n0 1023", [[0, 1023]], 1023),
        (b"P3 1 1 255 255 0 0\n", [[76]], 255),
        (b"P5 4 1 255\n\n #\r", [[10, 32, 35, 13]], 255),
        (b"P5#a\n2#b\n\t1 #c\n15\n\x00\x0f\n", [[0, 15]], 15),
        (b"P5 1 1 4095\n\x0a\x01", [[2561]], 4095),
        (b"P6 1 1 65535\n\xff\xff\xff\xff\xff\xff", [[65535]], 65535),
        (b"Pf\n1 2\n-0.003922\n" + struct.pack("<2f", 0.25, 1), [[65535], [16384]], 65535),
        (b"Pf\r\n1 1\r\n1.0\r\n" + struct.pack(">f", 0.75), [[49151]], 65535),
        (b"PF\n1 1\n-1\n" + struct.pack("<3f", 1, 0, 0), [[19596]], 65535),
        (npy(np.array([[[255, 0, 0, 9]]], "u1")), [[76]], 255),
        (npy(np.array([[1, 258]], ">u2")), [[1, 258]], 65535),
        (npy(np.array([[3, 300]], "i8")), [[3, 300]], 65535),
        (b"\x93NUMPY\2\0\x39\0\0\0{'shape': (1, 2), 'fortran_order': False, 'descr': '|u1'}ab", [[97, 98]], 255),
    ],
)
def test_small_files(data, expected, white):
    ((image, declared),) = load_pnm(convert(data, "image", "pgm"))
    assert (image.tolist(), declared) == (expected, white)


def test_each_pnm_of_a_stream_has_its_own_maxval():
    frames = load_pnm(convert(b"P5 1 1 255\n\nP5 1 1 1023\n\3\0\n\nP6 1 1 9\n\7\7\7", "image", "pgm"))
    assert [(image.item(), white) for image, white in frames] == [(10, 255), (768, 1023), (7, 9)]


def test_the_first_bytes_decide_and_not_the_name(tmp_path):
    picture = noise(5, 7)
    for name, form in [("1.JPG", ".png"), ("2", ".bmp"), ("3 (copy) 50%.png", ".pgm")]:
        (tmp_path / name).write_bytes(opencv_write(picture, form))
    assert np.array_equal(read_all(tmp_path), [picture] * 3)


@pytest.mark.parametrize(
    ("tag", "chroma", "depth"),
    [
        *((tag, 2 * 3 * 2, 8) for tag in ("", "C420", "C420jpeg", "C420mpeg2", "C420paldv", "C411")),
        ("C422", 2 * 3 * 3, 8),
        ("C444", 2 * 5 * 3, 8),
        ("C444alpha", 3 * 5 * 3, 8),
        ("Cmono", 0, 8),
        ("Cmono12", 0, 12),
        ("C420p10", 2 * 6 * 2, 10),
        ("C420p10", 2 * 5 * 2, 10),  # with the short rows of ffmpeg 5
        ("C444p16", 2 * 10 * 3, 16),
    ],
)
def test_y4m_layouts(tag, chroma, depth):
    frames = noise(3, 3, 5, most=2**depth - 1)
    data = f"YUV4MPEG2 H3 W5 {tag}\n".encode()
    data += b"".join(b"FRAME Ip\n" + frame.tobytes() + b"\1" * chroma for frame in frames)
    decoded = load_pnm(convert(data, "image", "pgm"))
    assert [(image.tolist(), white) for image, white in decoded] == [(f.tolist(), 2**depth - 1) for f in frames]
    assert np.array(read_all(data)).shape == ((3, 3, 5, 3 + ("alpha" in tag)) if chroma else (3, 3, 5))


@needs_ffmpeg
@pytest.mark.parametrize("layout", ["yuv444p", "yuvj444p", "yuv420p", "yuv422p10"])
def test_y4m_colours_from_ffmpeg(layout):
    picture = smooth(120, 160)
    command = f"ffmpeg -v error -i - -pix_fmt {layout} -strict -1 -f yuv4mpegpipe -".split()
    ((image, white),) = load_pnm(convert(execute(command, opencv_write(picture, ".ppm")).stdout, "image", "ppm"))
    assert distance(image * (255 / white), picture) <= 4


@needs_ffmpeg
@pytest.mark.parametrize("picture", [smooth(120, 160), smooth(121, 160), smooth(120, 161), noise(5, 7)])
def test_y4m_output_reaches_mp4(picture, tmp_path):
    video = convert(npy(picture) * 2, "image", "y4m")
    back = execute(["ffmpeg", "-v", "error", "-i", "-", "-frames", "1", "-f", "image2pipe", "-c", "png", "-"], video)
    assert distance(opencv_read(back.stdout), picture) <= 5
    assert execute(["ffmpeg", "-i", "-", tmp_path / "out.mp4"], video).returncode == 0


def test_jpeg_output_of_several_buffers():
    picture = smooth(600, 700) + noise(600, 700, 1, most=12)
    data = convert(npy(picture), "image", "jpg")
    assert len(data) > 1 << 16
    assert np.abs(opencv_read(data) - picture.astype(float)).mean() < 3


FLOW = np.array([[[1.5, -2], [-512, 511.75], [0, 0], [np.inf, np.inf], [3, 4]]] * 3, "f4")
DISPARITY = np.array([[1.5, 255.5], [np.inf, 1 / 256]], "f4")
KITTI_FLOW = np.where(np.isinf(FLOW[..., :1]), 0, np.dstack([FLOW * 64 + 32768, np.ones((3, 5))])).astype("u2")


@pytest.mark.parametrize(
    "data",
    [
        files.flo_bytes(np.where(np.isinf(FLOW), [0, 1e10], FLOW)),
        png(KITTI_FLOW, 2, 16),
        npy(np.where(np.isinf(FLOW), [np.nan, 1], FLOW)),
        npy(np.asfortranarray(FLOW.astype(">f8"))),
        npy(FLOW.astype("f2")),
        npy(FLOW.transpose(2, 0, 1)[None].copy()),
        b"PF\n5 3\n-1\n" + np.dstack([FLOW, np.zeros((3, 5), "f4")]).tobytes(),
    ],
    ids=["flo", "kitti", "npy", "fortran", "half", "batch", "pfm"],
)
def test_flow_is_read(data):
    assert np.array_equal(files.read_flo(convert(data * 2, "flow", "flo")), [np.minimum(FLOW, 1e10)] * 2)
    assert "holds flow, not disparity" in refusal(data, "disparity")


def test_flow_is_written():
    assert np.array_equal(opencv_read(convert(npy(FLOW), "flow", "png")), KITTI_FLOW)
    array = read(npy(FLOW), "flow")
    assert np.array_equal(array, np.where(np.isinf(FLOW), np.nan, FLOW), equal_nan=True)


def test_disparity_is_read_and_written():
    codes = np.array([[384, 65408], [0, 1]])
    holed = np.where(np.isinf(DISPARITY), np.nan, DISPARITY)
    for data in (files.pfm_bytes(holed), npy(holed), png(codes, 0, 16)):
        assert np.array_equal(read(data, "disparity"), DISPARITY)
    assert np.array_equal(files.read_pfm(convert(npy(holed), "disparity", "pfm"))[0], DISPARITY)
    assert np.array_equal(opencv_read(convert(npy(holed), "disparity", "png")), codes)
    assert opencv_read(convert(npy(np.zeros((1, 1))), "disparity", "png")).tolist() == [[1]]


def test_what_kitti_cannot_hold_names_a_format_that_can():
    for value in (256.0, -0.5):
        assert "use pfm" in refusal(npy(np.array([[value]])), "disparity", "png")
    for vector in ([512.0, 0], [0, -512.1]):
        assert "use flo" in refusal(npy(np.array([[vector]])), "flow", "png")


REFUSALS = [
    (b"", "image", "empty"),
    (b"YUV4MPEG2 W2 H2\n", "image", "no frame"),
    (b"YUV4MPEG2 W1 H1 Cmono\nFRAME\nabFRAME\nc", "image", "not a frame"),
    (b"YUV4MPEG2 W2 H2 C410\nFRAME\n", "image", "C410"),
    (b"P5 1 1 0\n\0", "image", "maxval 0"),
    (b"P5 1 1 100\n\xff", "image", "maximum, 100"),
    (b"P5 0 5 255\n", "image", "0x5"),
    (b"P5 -1 5 255\n", "image", "'-1'"),
    (b"P5 100000 100000 255\n", "image", "100000x100000"),
    (b"YUV4MPEG2 W40000 H40000\n", "image", "40000x40000"),
    (b"PIEH" + struct.pack("<2i", 100000, 1), "flow", "100000x1"),
    (png(noise(1, 1), 0, 8, size=(100000, 100000)), "image", "100000x100000"),
    (b"GIF89a\4\0\4\0", "image", "GIF"),
    (opencv_write(noise(4, 4), ".png") + b"GIF89a\4\0\4\0", "image", "GIF pictures"),
    (opencv_write(noise(4, 4), ".png") + b"\x89PN", "image", "truncated"),
    (png(noise(4, 4), 0, 8)[:-13] + b"!" + chunk(b"IEND", b""), "image", "CRC"),
    (b"YUV4MPEG2 W2 H1 Cmono\nFRAME\nabFRAME\nc", "image", "frame 1: truncated"),
    (b"\0\0\0\x18ftypheic", "image", "HEIC"),
    (b"PK\3\4", "flow", ".npz"),
    (b"RIFF\0\0\0\0WEBPVP8 ", "image", "WebP"),
    (b"\n<!DOCTYPE html>", "image", "HTML"),
    (b"version https://git-lfs.github.com/spec/v1\n", "image", "git lfs pull"),
    (b"\0\0\0\x20ftypisom", "image", "-i VIDEO -fps_mode passthrough"),
    (b"x y\n1 2\n", "image", "text"),
    (opencv_write(noise(4, 4, 3), ".png"), "flow", "8-bit"),
    (jpeg(noise(4, 4)), "disparity", "JPEG picture"),
    (files.flo_bytes(FLOW), "image", "flow field"),
    (npy(noise(4, 4).astype("i2")), "disparity", "integers"),
    (npy(np.zeros((5, 6, 7))), "flow", "(5, 6, 7)"),
    (npy(np.array([{}])), "flow", "objects"),
]


@pytest.mark.parametrize(("data", "kind", "cause"), REFUSALS, ids=[cause for *_, cause in REFUSALS])
def test_refusals_name_their_cause(data, kind, cause):
    assert cause in refusal(data, kind)
