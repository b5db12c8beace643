"""Small files whose headers claim any size, whatever data follows."""

import struct
import zlib


def png_chunk(name: bytes, data: bytes) -> bytes:
    return struct.pack(">I4s", len(data), name) + data + zlib.crc32(name + data).to_bytes(4, "big")


def png(width: int, height: int, depth: int = 8, kind: int = 0, interlaced: bool = False, extra: bytes = b"") -> bytes:
    """Black, with data enough for a few dozen pixels."""
    header = png_chunk(b"IHDR", struct.pack(">IIBBxxB", width, height, depth, kind, interlaced))
    return (
        b"\x89PNG\r\n\x1a\n" + header + extra + png_chunk(b"IDAT", zlib.compress(bytes(400))) + png_chunk(b"IEND", b"")
    )


def jpeg_segment(marker: int, data: bytes) -> bytes:
    return struct.pack(">BBH", 0xFF, marker, len(data) + 2) + data


def jpeg(width: int, height: int, components: int = 1, process: int = 0xC0, extra: bytes = b"") -> bytes:
    """Flat, with data enough for 16 blocks: each Huffman table has one code, a single 0 bit."""
    numbers = range(1, components + 1)
    frame = struct.pack(">BHHB", 8, height, width, components) + b"".join(bytes([n, 0x11, 0]) for n in numbers)
    tables = b"".join(bytes([table, 1]) + bytes(16) for table in (0x00, 0x10))
    last_coefficient = 0 if process == 0xC2 else 63
    scan = bytes([components]) + b"".join(bytes([n, 0]) for n in numbers) + bytes([0, last_coefficient, 0])
    segments = [(0xDB, b"\0" + b"\1" * 64), (process, frame), (0xC4, tables), (0xDA, scan)]
    return b"\xff\xd8" + extra + b"".join(jpeg_segment(*segment) for segment in segments) + bytes(4) + b"\xff\xd9"


def npy(*shape: int) -> bytes:
    text = f"{{'descr': '<f4', 'fortran_order': False, 'shape': {shape}, }}\n".encode()
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(text)) + text + bytes(64)


def bmp(width: int, height: int, bits: int, compression: int, table: bytes, pixels: bytes, size: int = 40) -> bytes:
    """`table` is the palette or the masks, and `size` that of the header."""
    header = struct.pack("<IiiHHII", size, width, height, 1, bits, compression, len(pixels)).ljust(40, b"\0")
    if size == 12:
        header = struct.pack("<IHHHH", size, width, height, 1, bits)
    header = (header + table).ljust(size, b"\0")
    return struct.pack("<2sI4xI", b"BM", 14 + len(header) + len(pixels), 14 + len(header)) + header + pixels


Fields = dict[int, int | list[int] | bytes]


def tiff(*pages: tuple[Fields, list[bytes]], order: str = "<", big: bool = False) -> bytes:
    """Each page is its fields and its strips or tiles. Numbers are stored as LONG, and bytes as text."""
    offset, count = (f"{order}Q",) * 2 if big else (f"{order}I", f"{order}H")
    room = struct.calcsize(offset)
    file = bytearray(b"II" if order == "<" else b"MM")
    file += struct.pack(f"{order}3H8x", 43, 8, 0) if big else struct.pack(f"{order}H4x", 42)
    link = room

    def append(data: bytes) -> int:
        file.extend(data)
        return len(file) - len(data)

    for fields, blocks in pages:
        offsets_tag, sizes_tag = (324, 325) if 322 in fields else (273, 279)
        places = {offsets_tag: list(map(append, blocks)), sizes_tag: list(map(len, blocks))}
        entries = []
        for tag, value in sorted((places | fields).items()):
            values = [value] if isinstance(value, int) else value
            data = values if isinstance(values, bytes) else struct.pack(f"{order}{len(values)}I", *values)
            held = data.ljust(room, b"\0") if len(data) <= room else struct.pack(offset, append(data))
            kind = 2 if isinstance(values, bytes) else 4
            entries.append(struct.pack(f"{order}HH", tag, kind) + struct.pack(offset, len(values)) + held)
        struct.pack_into(offset, file, link, append(struct.pack(count, len(entries)) + b"".join(entries)))
        link = append(bytes(room))
    return bytes(file)


def claims(width: int, height: int) -> dict[str, bytes]:
    """A file of each kind, by the name of its fuzz target and its own."""
    size, data = b"%d %d" % (width, height), b"0 " * 32
    page: Fields = {256: width, 257: height, 258: 8, 262: 1}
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
        "bmp/plain": bmp(width, height, 24, 0, b"", data),
        "bmp/runs": bmp(width, height, 8, 1, bytes(4), b"\1\0\0\1"),
        **{f"tiff/compression {kind}": tiff((page | {259: kind}, [data])) for kind in (1, 5, 8, 32773)},
        "tiff/tiles": tiff((page | {322: 4096, 323: 4096}, [data]), big=True),
        "tiff/YCbCr": tiff((page | {262: 6, 277: 3}, [data])),
    }
    if max(width, height) < 1 << 16:  # JPEG's fields hold no more
        files["png_jpeg/jpeg"] = jpeg(width, height)
        files["png_jpeg/progressive jpeg"] = jpeg(width, height, 3, process=0xC2)
    return files
