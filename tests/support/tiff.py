"""A TIFF writer for the layouts that OpenCV's cannot make."""

import struct
import zlib
from dataclasses import dataclass

import numpy as np

TEXT, SHORT, LONG = 2, 3, 4
FLAGS, WIDTH, HEIGHT, BITS, COMPRESSION, PHOTOMETRIC, DESCRIPTION = 254, 256, 257, 258, 259, 262, 270
STRIP_OFFSETS, ORIENTATION, SAMPLES, STRIP_ROWS, STRIP_SIZES, PLANAR = 273, 274, 277, 278, 279, 284
PREDICTOR, PALETTE, TILE_WIDTH, TILE_HEIGHT, TILE_OFFSETS, TILE_SIZES = 317, 320, 322, 323, 324, 325
SUBDIRECTORIES, EXTRAS, SAMPLE_FORMAT, SUBSAMPLING, NO_DATA = 330, 338, 339, 530, 42113
LONG_TAGS = {FLAGS, WIDTH, HEIGHT, STRIP_OFFSETS, STRIP_ROWS, STRIP_SIZES, TILE_OFFSETS, TILE_SIZES, SUBDIRECTORIES}
JPEG, DEFLATE, PACKBITS = 7, 8, 32773


@dataclass
class Page:
    tags: dict  # a number, a list of numbers or text for each
    blocks: list  # the bytes of its strips or tiles
    order: str = "<"
    after: bytes = b""  # follows the blocks
    reduced: "Page | None" = None  # in a subdirectory


def row_bytes(row, bits, order, predictor):
    """`row` is (pixels, samples)."""
    if bits % 8:
        all_bits = np.unpackbits(row.astype(">u2").reshape(-1, 1).view("u1"), axis=1)
        return np.packbits(all_bits[:, 16 - bits :]).tobytes()
    if predictor == 3:
        by_byte = row.astype(row.dtype.newbyteorder(">")).reshape(-1, 1).view("u1").T
        row = by_byte.reshape(-1, row.shape[1])
    if predictor > 1:
        row = np.diff(row, axis=0, prepend=np.zeros_like(row[:1]))
    return row.astype(row.dtype.newbyteorder(order)).tobytes()


def compress(rows, compression):
    if compression == PACKBITS:
        return b"".join(
            bytes([257 - len(row), row[0]]) if len(set(row)) == 1 else bytes([len(row) - 1]) + row for row in rows
        )
    return zlib.compress(b"".join(rows)) if compression == DEFLATE else b"".join(rows)


def page(samples, tags=None, *, bits=None, order="<", rows=None, tile=None, planar=False, **more):
    samples = np.atleast_3d(samples)
    height, width, count = samples.shape
    bits = bits or 8 * samples.itemsize
    tags = {
        WIDTH: width,
        HEIGHT: height,
        BITS: [bits] * count,
        PHOTOMETRIC: 1 if count < 3 else 2,
        SAMPLES: count,
        PLANAR: 1 + planar,
        SAMPLE_FORMAT: [" uif".index(samples.dtype.kind)] * count,
        **({TILE_WIDTH: tile, TILE_HEIGHT: tile} if tile else {STRIP_ROWS: rows} if rows else {}),
        **(tags or {}),
    }
    if tile:
        samples = np.pad(samples, [(0, -height % tile), (0, -width % tile), (0, 0)])
    down, across = tile or rows or height, tile or width
    parts = [
        plane[y : y + down, x : x + across]
        for plane in (np.dsplit(samples, count) if planar else [samples])
        for y in range(0, height, down)
        for x in range(0, width, across)
    ]
    coded = [[row_bytes(row, bits, order, tags.get(PREDICTOR, 1)) for row in part] for part in parts]
    return Page(tags, [compress(part, tags.get(COMPRESSION)) for part in coded], order, **more)


class Writer:
    def __init__(self, order, big, directory_first, gap):
        self.order, self.directory_first, self.gap = order, directory_first, gap
        self.offset, self.count = (order + "Q",) * 2 if big else (order + "I", order + "H")
        self.width = struct.calcsize(self.offset)
        version = struct.pack(order + "3H", 43, 8, 0) if big else struct.pack(order + "H", 42)
        self.data = bytearray({"<": b"II", ">": b"MM"}[order] + version + bytes(self.width))

    def directory(self, tags, start):
        """Its values come first, so that it ends with the link to the next. Returns its offset too."""
        entries, values = b"", b""
        for tag, value in sorted(tags.items()):
            kind = TEXT if isinstance(value, str) else LONG if tag in LONG_TAGS else SHORT
            items = np.frombuffer(value.encode() + b"\0", "u1") if kind == TEXT else np.ravel(value)
            held = items.astype(self.order + {TEXT: "u1", SHORT: "u2", LONG: "u4"}[kind]).tobytes()
            if len(held) > self.width:
                held, values = struct.pack(self.offset, start + len(values)), values + held
            entries += struct.pack(self.order + "2H", tag, kind) + struct.pack(self.offset, len(items))
            entries += held.ljust(self.width, b"\0")
        return values + struct.pack(self.count, len(tags)) + entries + bytes(self.width), start + len(values)

    def add(self, page):
        """Returns the offsets of the directory and of its link."""
        offsets, sizes = (TILE_OFFSETS, TILE_SIZES) if TILE_WIDTH in page.tags else (STRIP_OFFSETS, STRIP_SIZES)
        tags = {sizes: [len(block) for block in page.blocks], offsets: [0] * len(page.blocks), **page.tags}
        if page.reduced:
            tags[SUBDIRECTORIES] = 0
        blocks = self.gap.join(page.blocks) + page.after
        start, size = len(self.data), len(self.directory(tags, 0)[0])
        steps = [len(block) + len(self.gap) for block in page.blocks[:-1]]
        tags[offsets] = start + size * self.directory_first + np.cumsum([0, *steps])
        place = start if self.directory_first else start + len(blocks)
        self.data += bytes(size) + blocks if self.directory_first else blocks + bytes(size)
        if page.reduced:
            tags[SUBDIRECTORIES] = self.add(page.reduced)[0]
        self.data[place : place + size], offset = self.directory(tags, place)
        return offset, place + size - self.width


def file(*pages, big=False, directory_first=False, gap=b"", loop=False):
    writer = Writer(pages[0].order, big, directory_first, gap)
    places = [writer.add(each) for each in pages]
    links = [writer.width, *(link for _, link in places)]
    for link, (offset, _) in zip(links, places + places[:loop], strict=False):
        struct.pack_into(writer.offset, writer.data, link, offset)
    return bytes(writer.data)
