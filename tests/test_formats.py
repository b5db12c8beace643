"""Pictures and fields from other writers, read through common/io, and its own files read by others."""

import io
import shutil
import struct
import zlib

import cv2
import numpy as np
import pytest
from PIL import Image, ImageOps

from support import files
from support.builds import SANITIZED, Tools, execute

PROBE = Tools(SANITIZED / "tests" / "unit", "cpu")
ADAM7 = [(0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4), (0, 2, 2, 4), (1, 0, 2, 2), (0, 1, 1, 2)]
needs_ffmpeg = pytest.mark.skipif(not shutil.which("ffmpeg"), reason="ffmpeg is not installed")


def noise(*shape, most=255):
    return np.random.default_rng(1).integers(0, most + 1, shape).astype("u1" if most < 256 else "u2")


def smooth(height=21, width=33):
    return cv2.resize(noise(3, 3, 3) // 2 + 64, (width, height), interpolation=cv2.INTER_CUBIC)


def luma(rgb):
    return (rgb.astype(int) @ [9798, 19235, 3735] + 16384) >> 15


def distance(a, b):
    assert a.shape == b.shape
    return np.abs(a.astype(float) - b).max()


def unpack(output):
    stream, frames = io.BytesIO(output), []
    while header := stream.readline().split():
        width, height, channels = map(int, header[:3])
        kind = np.dtype(header[3].decode())
        samples = np.frombuffer(stream.read(width * height * channels * kind.itemsize), kind)
        frames.append((samples.reshape((height, width, channels)[: 2 + (channels > 1)]), float(header[4])))
    return frames


def read_all(data, content="grey"):
    return [image for image, _ in unpack(PROBE.run("io_probe", content, "-", stdin=data))]


def read_with_white(data, content="grey"):
    (frame,) = unpack(PROBE.run("io_probe", content, "-", stdin=data))
    return frame


def read(data, content="grey"):
    return read_with_white(data, content)[0]


def write(data, content, form):
    return PROBE.run("io_probe", content, "-", form, stdin=data)


def refusal(data, content="grey", *form):
    return PROBE.refuse(1, "io_probe", content, "-", *form, stdin=data)


def pillow(image, form, **options):
    out = io.BytesIO()
    (image if isinstance(image, Image.Image) else Image.fromarray(image)).save(out, form, **options)
    return out.getvalue()


def opencv_read(data):
    image = cv2.imdecode(np.frombuffer(data, "u1"), cv2.IMREAD_UNCHANGED)
    return image[..., ::-1] if image.ndim == 3 else image


def npy(array):
    out = io.BytesIO()
    np.save(out, array)
    return out.getvalue()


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


def with_segment(jpeg, marker, data):
    return jpeg[:2] + struct.pack(">BBH", 0xFF, marker, len(data) + 2) + data + jpeg[2:]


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
    assert distance(read(data, "colour"), expected) == 0
    assert distance(read(data), luma(expected) if expected.ndim == 3 else expected) == 0


@pytest.mark.parametrize("value", range(10))
def test_orientation_is_applied(value):
    tiff = orientation_tiff(value, "<>"[value % 2])
    jpeg = with_segment(pillow(smooth(70, 90), "JPEG"), 0xE1, b"Exif\0\0" + tiff)
    jpeg = with_segment(jpeg, 0xE1, b"http://ns.adobe.com/xap/1.0/\0<x/>")
    expected = np.array(ImageOps.exif_transpose(Image.open(io.BytesIO(jpeg))))
    assert distance(read(jpeg, "colour"), expected) <= 1
    stored = np.array(Image.open(io.BytesIO(jpeg)))
    assert distance(read(png(stored, 2, 8, extra=chunk(b"eXIf", tiff))), luma(expected)) == 0


@pytest.mark.parametrize(("mode", "options"), [("L", {}), ("RGB", {}), ("RGB", {"progressive": True}), ("CMYK", {})])
def test_jpeg(mode, options):
    picture = Image.fromarray(noise(21, 33, 4), "CMYK") if mode == "CMYK" else Image.fromarray(smooth()).convert(mode)
    data = pillow(picture, "JPEG", **options)
    opened = Image.open(io.BytesIO(data))
    if mode == "CMYK":
        paper = 255.0 - np.array(opened)
        expected = np.round(paper[..., :3] * paper[..., 3:] / 255)
    else:
        expected = np.array(opened)
    assert distance(read(data, "colour"), expected) <= 1
    assert distance(read(data), expected if mode == "L" else luma(expected)) <= 1


def test_jpeg_that_lost_data_is_refused_even_with_an_end_marker():
    data = pillow(noise(64, 64), "JPEG")
    assert "premature end" in refusal(data[:-500] + b"\xff\xd9")
    assert "truncated" in refusal(data[:-500] + data)


def test_thumbnails_and_padding_do_not_split_a_jpeg_stream():
    frames = [smooth()[..., channel] for channel in range(3)]
    thumbnail = b"Exif\0\0" + orientation_tiff(1, "<") + pillow(noise(4, 4), "JPEG")
    parts = [with_segment(pillow(frame, "JPEG", quality=98), 0xE1, thumbnail) for frame in frames]
    assert distance(np.array(read_all(bytes(37).join(parts))), np.array(frames)) <= 3


def test_what_phones_append_is_no_frame(tmp_path):
    main, preview = pillow(smooth(), "JPEG"), pillow(noise(4, 4), "JPEG")
    index = b"MPF\0II" + struct.pack("<HIHHHIII", 42, 8, 1, 0xB002, 7, 32, 26, 0)
    size = len(main) + 4 + len(index) + 32
    index += struct.pack("<IIII", 0, size, 0, 0) + struct.pack("<IIII", 0, len(preview), size - 10, 0)
    photo = with_segment(main, 0xE2, index) + preview
    assert [frame.shape for frame in read_all(photo + photo)] == [(21, 33)] * 2

    video = b"\0\0\0\x18ftypmp42" + noise(5000).tobytes()
    assert read(main + video).shape == (21, 33)
    (tmp_path / "a.jpg").write_bytes(main + video + preview)
    assert len(unpack(PROBE.run("io_probe", "grey", tmp_path / "a.jpg"))) == 1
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
        (b"Pf\n1 2\n-0.003922\n" + struct.pack("<2f", 0.25, 2), [[2], [0.25]], 1),
        (b"Pf\r\n1 1\r\n1.0\r\n" + struct.pack(">f", 0.5), [[0.5]], 1),
        (b"PF\n1 1\n-1\n" + struct.pack("<3f", 1, 0, 0), [[9798 / 32768]], 1),
        (npy(np.array([[[255, 0, 0, 9]]], "u1")), [[76]], 255),
        (npy(np.array([[1, 258]], ">u2")), [[1, 258]], 65535),
        (npy(np.array([[-3, 300]], "i8")), [[-3, 300]], 1),
    ],
)
def test_small_files(data, expected, white):
    image, declared = read_with_white(data)
    assert (image.tolist(), declared) == (expected, white)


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
    decoded = unpack(PROBE.run("io_probe", "grey", "-", stdin=data))
    assert [(image.tolist(), white) for image, white in decoded] == [(f.tolist(), 2**depth - 1) for f in frames]
    assert np.array(read_all(data, "colour")).shape == ((3, 3, 5, 3) if chroma else (3, 3, 5))


@needs_ffmpeg
@pytest.mark.parametrize("layout", ["yuv444p", "yuvj444p", "yuv420p", "yuv422p10"])
def test_y4m_colours_from_ffmpeg(layout):
    picture = smooth(120, 160)
    command = f"ffmpeg -v error -i - -pix_fmt {layout} -strict -1 -f yuv4mpegpipe -".split()
    image, white = read_with_white(execute(command, pillow(picture, "PPM")).stdout, "colour")
    assert distance(image * (255 / white), picture) <= 4


@needs_ffmpeg
@pytest.mark.parametrize("picture", [smooth(120, 160), smooth(121, 160), smooth(120, 161), noise(5, 7)])
def test_y4m_output_reaches_mp4(picture, tmp_path):
    video = write(pillow(picture, "PPM") * 2, "colour", "y4m")
    back = execute(["ffmpeg", "-v", "error", "-i", "-", "-frames", "1", "-f", "image2pipe", "-c", "png", "-"], video)
    assert distance(opencv_read(back.stdout), picture) <= 5
    assert execute(["ffmpeg", "-i", "-", tmp_path / "out.mp4"], video).returncode == 0


@pytest.mark.parametrize("form", ["png", "ppm"])
@pytest.mark.parametrize("picture", [noise(9, 7), noise(9, 7, 3), noise(9, 7, most=65535), noise(9, 7, 3, most=65535)])
def test_pictures_are_written_exactly(picture, form):
    assert distance(opencv_read(write(npy(picture), "colour", form)), picture) == 0


def test_jpeg_output_of_several_buffers():
    picture = smooth(600, 700) + noise(600, 700, 1, most=12)
    data = write(npy(picture), "colour", "jpg")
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
    assert [field.tolist() for field in read_all(data * 2, "field")] == [FLOW.tolist()] * 2
    assert "holds flow, not disparity" in refusal(data, "disparity")


def test_flow_is_written():
    assert np.array_equal(files.read_flo(write(npy(FLOW), "flow", "flo"))[0], np.minimum(FLOW, 1e10))
    assert np.array_equal(opencv_read(write(npy(FLOW), "flow", "png")), KITTI_FLOW)
    array = np.load(io.BytesIO(write(npy(FLOW), "flow", "npy")))
    assert np.array_equal(array, np.where(np.isinf(FLOW), np.nan, FLOW), equal_nan=True)


def test_disparity_is_read_and_written():
    codes = np.array([[384, 65408], [0, 1]])
    holed = np.where(np.isinf(DISPARITY), np.nan, DISPARITY)
    for data in (files.pfm_bytes(holed), npy(holed), png(codes, 0, 16)):
        assert np.array_equal(read(data, "disparity"), DISPARITY)
    assert np.array_equal(files.read_pfm(write(npy(holed), "disparity", "pfm"))[0], DISPARITY)
    assert np.array_equal(np.load(io.BytesIO(write(npy(holed), "disparity", "npy"))), DISPARITY)
    assert np.array_equal(opencv_read(write(npy(holed), "disparity", "png")), codes)
    assert opencv_read(write(npy(np.zeros((1, 1))), "disparity", "png")).tolist() == [[1]]


def test_what_kitti_cannot_hold_names_a_format_that_can():
    for value in (256.0, -0.5):
        assert "use pfm" in refusal(npy(np.array([[value]])), "disparity", "png")
    for vector in ([512.0, 0], [0, -512.1]):
        assert "use flo" in refusal(npy(np.array([[vector]])), "flow", "png")


REFUSALS = [
    (b"", "grey", "empty"),
    (b"YUV4MPEG2 W2 H2\n", "grey", "no frame"),
    (b"YUV4MPEG2 W1 H1 Cmono\nFRAME\nabFRAME\nc", "grey", "not a frame"),
    (b"YUV4MPEG2 W2 H2 C410\nFRAME\n", "grey", "C410"),
    (b"P5 1 1 0\n\0", "grey", "maxval 0"),
    (b"P5 1 1 100\n\xff", "grey", "maximum, 100"),
    (b"P5 0 5 255\n", "grey", "0x5"),
    (b"P5 -1 5 255\n", "grey", "'-1'"),
    (b"P5 100000 100000 255\n", "grey", "100000x100000"),
    (b"YUV4MPEG2 W40000 H40000\n", "grey", "40000x40000"),
    (b"PIEH" + struct.pack("<2i", 100000, 1), "flow", "100000x1"),
    (png(noise(1, 1), 0, 8, size=(100000, 100000)), "grey", "100000x100000"),
    (pillow(noise(4, 4), "GIF"), "grey", "GIF"),
    (pillow(noise(4, 4), "PNG") + pillow(noise(4, 4), "GIF"), "grey", "GIF pictures"),
    (pillow(noise(4, 4), "PNG") + b"\x89PN", "grey", "truncated"),
    (b"RIFF\0\0\0\0WEBPVP8 ", "grey", "WebP"),
    (b"\n<!DOCTYPE html>", "grey", "HTML"),
    (b"version https://git-lfs.github.com/spec/v1\n", "grey", "git lfs pull"),
    (b"\0\0\0\x20ftypisom", "grey", "-i VIDEO -fps_mode passthrough"),
    (b"x y\n1 2\n", "grey", "text"),
    (pillow(noise(4, 4, 3), "PNG"), "flow", "8-bit"),
    (pillow(noise(4, 4), "JPEG"), "disparity", "JPEG picture"),
    (files.flo_bytes(FLOW), "grey", "flow field"),
    (npy(noise(4, 4).astype("i2")), "disparity", "integers"),
    (npy(np.zeros((5, 6, 7))), "flow", "(5, 6, 7)"),
    (npy(np.array([{}])), "flow", "objects"),
]


@pytest.mark.parametrize(("data", "content", "cause"), REFUSALS, ids=[cause for *_, cause in REFUSALS])
def test_refusals_name_their_cause(data, content, cause):
    assert cause in refusal(data, content)
