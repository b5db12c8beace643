"""Writes the files that each fuzz target starts from, into FOLDER/TARGET/.

usage: PYTHONPATH=tests python3 -m fuzz.seeds FOLDER
"""

import struct
import sys
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

import test_bmp
from fuzz import headers
from fuzz.findings import FINDINGS
from support import files
from support import tiff as tiffs
from support.convert import npy, opencv_write
from test_formats import chunk, segment
from test_points import FAULTS, FORMS, as_bytes

RANDOM = np.random.default_rng(1)
COLOUR = RANDOM.integers(0, 256, (3, 5, 3), "u1")
GREY = COLOUR[..., 0]
FLOW = np.array([[[0.5, -3], [np.nan, 1], [1e10, 1e10]], [[np.inf, 0], [0, 0], [-500, 7]]], "f4")


def pnm() -> Iterator[bytes]:
    for binary in (0, 1):
        for extension, image in [(".pbm", GREY // 128), (".pgm", GREY), (".ppm", COLOUR.astype("u2") * 257)]:
            yield opencv_write(image, extension, cv2.IMWRITE_PXM_BINARY, binary)
    yield b"P5#a\n2#b\r\t1 #c\n15\n\0\x0f\n\0P6 1 1 1023\n\3\xff\0\0\1\0P4 9 1\n\x80\x80"
    yield files.pfm_bytes(FLOW[..., 0]) * 2
    yield b"PF\r\n3 2\r\n1.5e0\r\n" + np.dstack([FLOW, np.zeros((2, 3))]).astype(">f4").tobytes()


def y4m() -> Iterator[bytes]:
    """Frames of 3x3 samples."""
    counts = {"mono": 9, "411": 15, "420jpeg": 17, "420mpeg2": 17, "420paldv": 17, "422": 21, "444alpha": 36}
    counts |= {"mono12": 18, "420p10": 34, "420p9": 30, "422p16": 42, "444p14 XCOLORRANGE=FULL": 54}
    for layout, count in counts.items():
        samples = RANDOM.integers(0, 2, count, "u1").tobytes()
        yield f"YUV4MPEG2 W3 H3 F25:1 Ip C{layout}\nFRAME\n".encode() + samples + b"FRAME Ip\n" + samples
    yield files.y4m_bytes([GREY]) + files.y4m_bytes([GREY.T])


def arrays() -> Iterator[bytes]:
    yield files.flo_bytes(FLOW) * 2
    yield from (npy(GREY.astype(kind)) for kind in ("?", "i1", ">u2", "<i2", ">i4", "<u8", "<i8", "<f2", ">f8"))
    yield from map(npy, [FLOW, FLOW.T, FLOW[None], COLOUR, COLOUR.transpose(2, 0, 1).copy(), np.ones((2, 2, 4), "u2")])
    yield b"\x93NUMPY\2\0" + struct.pack("<I", 55) + b"{'shape':(2L,1L),'descr':'|u1','fortran_order':True}  \n\1\2"


def directory(order: str, tag: int, kind: int, count: int, value: bytes) -> bytes:
    """TIFF's header and a directory of one entry, as EXIF and MPF have them."""
    start = {"<": b"II", ">": b"MM"}[order] + struct.pack(order + "HIHHHI", 42, 8, 1, tag, kind, count)
    return start + value.ljust(8, b"\0")


def png_jpeg() -> Iterator[bytes]:
    yield from (opencv_write(image, ".png") for image in (GREY, GREY.astype("u2"), COLOUR.astype("u2")))
    palette = chunk(b"PLTE", bytes(range(12))) + chunk(b"tRNS", b"\0")
    yield headers.png(9, 5, 2, 3, interlaced=True, extra=palette)
    yield headers.png(3, 2, 16, 6, extra=chunk(b"eXIf", directory(">", 0x112, 3, 1, b"\0\6")))
    yield headers.png(5, 3, 8, 4, extra=chunk(b"acTL", struct.pack(">II", 1, 0)))
    yield headers.png(5, 3, 1) * 2 + b"a note" + headers.png(1, 1)

    for option in (cv2.IMWRITE_JPEG_PROGRESSIVE, cv2.IMWRITE_JPEG_RST_INTERVAL):
        yield opencv_write(np.tile(COLOUR, (1, 4, 1)), ".jpg", cv2.IMWRITE_JPEG_OPTIMIZE, 1, option, 1)
    yield headers.jpeg(9, 3, 4, extra=segment(0xEE, b"Adobe\0\x64" + bytes(5)))
    yield headers.jpeg(9, 3, 3, process=0xC9)
    yield opencv_write(GREY, ".jpg", cv2.IMWRITE_JPEG_OPTIMIZE, 1)[:-2] + bytes(20) + b"\xff\xd9"
    small = headers.jpeg(1, 1)
    for orientation in (3, 7):
        exif = b"Exif\0\0" + directory("<", 0x112, 4, 1, bytes([orientation])) + small
        yield headers.jpeg(9, 3, extra=segment(0xE1, exif)) + b"\0\0" + small + b"a note" + small

    def photo(preview_offset: int) -> bytes:
        index = directory("<", 0xB002, 7, 32, b"\x1a") + struct.pack("<16x4xII4x", len(small), preview_offset)
        return headers.jpeg(8, 8, extra=segment(0xE2, b"MPF\0" + index))

    yield photo(len(photo(0)) - 10) + small + small


def bmp() -> Iterator[bytes]:
    yield opencv_write(COLOUR, ".bmp") * 2
    make, palette = test_bmp.bmp, test_bmp.PALETTE[:16]
    for bits, header, height in [(1, 40, -3), (4, 12, 3), (16, 16, 3)]:
        yield make(test_bmp.rows_of(GREY >> 4, bits), bits, header, (5, height), palette=palette)
    for bits, header, masks in [(16, 40, (0xF800, 0x7E0, 0x1F)), (32, 124, (0x3FF << 20, 0x3FF << 10, 0x3FF, 3))]:
        profile = b"profile" * (header == 124)
        yield make(test_bmp.rows_of(GREY, bits), bits, header, compression=test_bmp.MASKS, masks=masks, after=profile)
    for bits, compression, literal in [(8, test_bmp.RLE8, b"\1\2\3\0"), (4, test_bmp.RLE4, b"\x12\x30")]:
        yield make(b"\2\7\0\3" + literal + b"\0\0\0\2\1\1\4\1\0\1", bits, compression=compression, palette=palette)


def tiff() -> Iterator[bytes]:
    for compression, image in [(5, COLOUR.astype("u2")), (tiffs.JPEG, np.tile(GREY, (3, 1)))]:
        yield opencv_write(image, ".tif", cv2.IMWRITE_TIFF_COMPRESSION, compression)
    file, page = tiffs.file, tiffs.page
    preview = page(GREY[:1], {tiffs.FLAGS: 1})
    yield file(
        page(GREY, rows=2, reduced=preview), preview, page(GREY.astype("u2"), {tiffs.ORIENTATION: 6}), gap=b"gap"
    )
    yield file(page(FLOW, {tiffs.NO_DATA: "7", tiffs.COMPRESSION: tiffs.DEFLATE, tiffs.PREDICTOR: 3}), big=True) * 2
    yield file(page(COLOUR, planar=True, order=">"), page(np.dstack([COLOUR, GREY]), {tiffs.PHOTOMETRIC: 5}, order=">"))
    yield file(preview, page(GREY.astype("i2"), {tiffs.PHOTOMETRIC: 0}, bits=12), page(GREY / 7), directory_first=True)
    yield file(page(GREY >> 6, {tiffs.PHOTOMETRIC: 3, tiffs.PALETTE: range(0, 60000, 5000)}, bits=2))
    yield file(page(np.tile(GREY, 4), {tiffs.COMPRESSION: tiffs.PACKBITS}, bits=1, tile=16))
    yield file(page(COLOUR, {tiffs.PHOTOMETRIC: 6, tiffs.SUBSAMPLING: [2, 1]}))
    inks = np.dstack([COLOUR, GREY, GREY])
    yield file(page(inks, {tiffs.PHOTOMETRIC: 5, tiffs.EXTRAS: 2, tiffs.NO_DATA: "0", tiffs.ORIENTATION: 7}))
    yield file(page(COLOUR.astype("i8") << 40, {tiffs.NO_DATA: "0"}), page(COLOUR, {tiffs.NO_DATA: "9"}))
    ome = '<Pixels SizeC="3" SizeZ="1" SizeT="2">'
    yield file(page(COLOUR, {tiffs.DESCRIPTION: ome}), page(COLOUR[..., :2], {tiffs.EXTRAS: 1}))
    for description in ("ImageJ=1\nimages=3\nslices=3\nchannels=1\n", '{"shape": [3, 3, 5], "truncated": true}'):
        yield file(page(GREY, {tiffs.DESCRIPTION: description}, after=RANDOM.bytes(30)), directory_first=True)


def points() -> Iterator[bytes]:
    yield from map(as_bytes, [*FORMS.values(), *FAULTS])
    yield b"frame\tx\ty\tsize\tangle\tresponse\n0\t1\t2\t31\t90.5\t1e-3\n1\t1\t2\t31\t0\t1\n"


def tables() -> Iterator[bytes]:
    for name, size in [("bad256", 32), ("bad512", 64), ("sift", 128)]:
        rows = [f"{frame}\t1.5\t-2e1\t31\t90\t0\t{RANDOM.bytes(size).hex()}\n" for frame in (1, 1, 4)[: 128 // size]]
        yield "".join([f"frame\tx\ty\tsize\tangle\tlevel\t{name}\n", *rows]).encode()
    yield f'"y"\t"X"\tbad256\r\n\r\n1\t 2 \t"{"aF" * 32}"'.encode("utf-16")
    yield b"frame\tid\tx\ty\tstatus\n" + b"0\t0\t1\t2\tnew\n1\t0\t2\t3\tok\n2\t0\t2\t3\tlost\n" * 2
    yield b"frame\tid\tx\ty\n0\t1\t3\t2\n0\t0\t0\t0\n1\t1\t2.5\t1\n2\t1\t2\t1\n"
    yield b"Run 3\nframe;id;x;y\n0;1;3,125;2\n# a remark\n1;1;2,5;1;\n"
    yield b"xa\tya\txb\tyb\n1,125\t2\t3\t4\n1,5\t2\t3\t4\n"
    yield b"pair\ta\tb\txa\tya\txb\tyb\tdistance\n0\t0\t1\t1\t2\t3\t4\t17\n2\t0\t1\t1\t2\t3\t4\t17\n"


def geometry() -> Iterator[bytes]:
    cameras = "cam0=[90 0 20.5; 0 90 15; 0 0 1]\r\ncam1=[90 0 24; 0 90 15; 0 0 1]\r\n"
    yield f"{cameras}doffs=3.5\r\nbaseline=193 # mm\r\nwidth=40\r\nheight=30\r\nndisp=16\r\nisint=0".encode()
    yield f"{cameras}baseline=1e2".encode("utf-16")
    yield b"# H1to2p\n  8.7e-01 0.31 -39\n -0.18 0.93 153\n 1.9e-04 -1.6e-05 1\n"
    yield b"a matrix\r\n1;0;2,5;0;1;0;0;0;1\r\n"
    for key, more in [("P", ""), ("P_rect_0", "calib_time: 09-Jan 13:57\nS_rect_00: 9 8\nS_rect_02: 1.2e+03 375\n")]:
        lines = [f"{key}{camera}: 7e2 0 600 {-300 * camera} 0 7e2 170 0 0 0 1 0\n" for camera in range(4)]
        yield "".join([more, *lines]).encode()


def arguments() -> Iterator[bytes]:
    yield b'# left and right\r\n"a b.png"\t-c.png\r\n\r\n./#1.png\t../d/%s.png\r\n'
    yield "ä/1.png\n😀.png\n".encode("utf-16")
    yield b"out/%p/%05d_%a.jpg\n./.a.b\n%S-%F-%P-%s-%f-%%\n-\n"
    yield b"340x256\n1.5GiB\n-8\nauto\n"
    yield b"sift\n512M\n2.5e3\n65535X2\n"
    yield b"3/16\n%03k.tsv\n"
    yield b"0.5, 1,3\nbad0.5=10,Fl-all = 2\n1\ndensity=90"


def batch() -> Iterator[bytes]:
    yield b"".join(b"\n1" + b" %016x" % number * 7 for number in (1, 2, 1)) + b"\n1 00"
    yield b"left_1.png\nleft_2.png\nright_0.png\nright_1.png"
    yield b"000000_10.png\n000001_10.png\n000001_11.png\n000002_10.png"
    yield b"a/0\na/2\na/3\na/4\na/5\na/7"
    yield b"1.1.png\n1.05.png\n1.15.png\n1305031102.175304.png"


FRAME_GENERATORS = (pnm, y4m, arrays, png_jpeg, bmp, tiff)
GENERATORS = (*FRAME_GENERATORS, points, tables, geometry, arguments, batch)
TARGETS = [generator.__name__ for generator in GENERATORS]


def write(target: str, folder: Path) -> list[Path]:
    """The target's seeds, the inputs of its past findings, and headers that promise too much."""
    inputs = list(GENERATORS[TARGETS.index(target)]())
    inputs += [finding.data for finding in FINDINGS if finding.target == target]
    inputs += [data for name, data in headers.claims(30000, 30000).items() if name.startswith(f"{target}/")]
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"seed-{number}" for number in range(len(inputs))]
    for path, data in zip(paths, inputs, strict=True):
        path.write_bytes(data)
    return paths


if __name__ == "__main__":
    for name in TARGETS:
        write(name, Path(sys.argv[1]) / name)
