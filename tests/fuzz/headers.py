"""Small files whose headers claim any size, whatever data follows."""

import struct
import zlib

from support import tiff
from test_bmp import PALETTE, RLE8, bmp
from test_formats import chunk, segment


def png(width: int, height: int, depth: int = 8, kind: int = 0, interlaced: bool = False, extra: bytes = b"") -> bytes:
    """Black, with data enough for a few dozen pixels."""
    header = chunk(b"IHDR", struct.pack(">IIBBxxB", width, height, depth, kind, interlaced))
    return b"\x89PNG\r\n\x1a\n" + header + extra + chunk(b"IDAT", zlib.compress(bytes(400))) + chunk(b"IEND", b"")


def jpeg(width: int, height: int, components: int = 1, process: int = 0xC0, extra: bytes = b"") -> bytes:
    """Flat, with data enough for 16 blocks: each Huffman table has one code, a single 0 bit."""
    numbers = range(1, components + 1)
    frame = struct.pack(">BHHB", 8, height, width, components) + b"".join(bytes([n, 0x11, 0]) for n in numbers)
    tables = b"".join(bytes([table, 1]) + bytes(16) for table in (0x00, 0x10))
    last_coefficient = 0 if process == 0xC2 else 63
    scan = bytes([components]) + b"".join(bytes([n, 0]) for n in numbers) + bytes([0, last_coefficient, 0])
    segments = [(0xDB, b"\0" + b"\1" * 64), (process, frame), (0xC4, tables), (0xDA, scan)]
    return b"\xff\xd8" + extra + b"".join(segment(*each) for each in segments) + bytes(4) + b"\xff\xd9"


def npy(*shape: int) -> bytes:
    text = f"{{'descr': '<f4', 'fortran_order': False, 'shape': {shape}, }}\n".encode()
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(text)) + text + bytes(64)


def tiff_file(width: int, height: int, tags: dict[int, int], **options: bool) -> bytes:
    """With one strip or tile of 64 bytes."""
    usual = {tiff.WIDTH: width, tiff.HEIGHT: height, tiff.BITS: 8, tiff.PHOTOMETRIC: 1}
    return tiff.file(tiff.Page(usual | tags, [bytes(64)]), **options)


def claims(width: int, height: int) -> dict[str, bytes]:
    """A file of each kind, by the name of its fuzz target and its own."""
    size, data = b"%d %d" % (width, height), b"0 " * 32
    files = {
        **{f"pnm/P{kind}": b"P%d %b\n%b" % (kind, size, data) for kind in (1, 4)},
        **{f"pnm/P{kind}": b"P%d %b 255\n%b" % (kind, size, data) for kind in (2, 3, 5, 6)},
        **{f"pnm/P{kind}": b"P%b %b -1\n%b" % (kind.encode(), size, data) for kind in "fF"},
        "y4m/420": b"YUV4MPEG2 W%d H%d\nFRAME\n%b" % (width, height, data),
        "arrays/flo": b"PIEH" + struct.pack("<ii", width, height) + data,
        "arrays/npy": npy(height, width),
        "arrays/planar npy": npy(2, height, width),
        "png_jpeg/png": png(width, height),
        "png_jpeg/interlaced png": png(width, height, 16, 2, interlaced=True),
        "bmp/plain": bmp(data, 24, size=(width, height)),
        "bmp/runs": bmp(b"\1\0\0\1", 8, size=(width, height), compression=RLE8, palette=PALETTE[:1]),
        **{f"tiff/codec {kind}": tiff_file(width, height, {tiff.COMPRESSION: kind}) for kind in (1, 5, 8, 32773)},
        "tiff/tiles": tiff_file(width, height, {tiff.TILE_WIDTH: 4096, tiff.TILE_HEIGHT: 4096}, big=True),
        "tiff/YCbCr": tiff_file(width, height, {tiff.PHOTOMETRIC: 6, tiff.SAMPLES: 3}),
    }
    if max(width, height) < 1 << 16:  # JPEG's fields hold no more
        files["png_jpeg/jpeg"] = jpeg(width, height)
        files["png_jpeg/progressive jpeg"] = jpeg(width, height, 3, process=0xC2)
    return files
