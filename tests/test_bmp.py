"""BMP in all its variants."""

import struct

import numpy as np
import pytest

from support.convert import convert, distance, load_pnm, luma, noise, opencv_write, read_all, read_greys, refusal

RGB, PALETTE = noise(3, 5, 3), noise(256, 3)
RLE8, RLE4, MASKS = 1, 2, 3


def rows_of(values, bits):
    """Whole pixels are little-endian, and smaller ones are packed from the high bit."""
    if bits < 8:
        rows = [np.packbits(np.unpackbits(row[:, None], axis=1)[:, 8 - bits :]) for row in values]
    else:
        rows = [row.astype("<u4")[:, None].view("u1")[:, : bits // 8] for row in values]
    return b"".join(row.tobytes() + bytes(-row.size % 4) for row in rows)


def bmp(pixels, bits, header=40, size=(5, 3), compression=0, palette=PALETTE[:0], count=0, masks=(), gap=0, after=b""):
    info = struct.pack("<IHHHH", 12, *size, 1, bits) if header == 12 else b""
    if not info:
        info = struct.pack("<IiiHHII8xI4x", header, *size, 1, bits, compression, len(pixels) * (compression > 0), count)
        info = (info[:header] + struct.pack(f"<{len(masks)}I", *masks)).ljust(header, b"\0")
    info += np.pad(palette[:, ::-1], [(0, 0), (0, int(header > 12))]).tobytes() + b"\xee" * gap
    if after:
        info = info[:112] + struct.pack("<2I", len(info) + len(pixels), len(after)) + info[120:]
    return (
        b"BM" + struct.pack("<I4sI", 14 + len(info + pixels + after), b"misc", 14 + len(info)) + info + pixels + after
    )


def assert_stream(cases):
    """Back to back, as ffmpeg's image2pipe writes them."""
    data = b"".join(file for file, _ in cases)
    for colours, grey, (_, expected) in zip(read_all(data), read_greys(data), cases, strict=True):
        assert distance(colours, expected) == distance(grey, luma(expected)) == 0


def test_headers_and_row_orders():
    packed = RGB.astype(int) @ [1 << 16, 1 << 8, 1]
    rows = rows_of(packed[::-1], 24)
    assert_stream(
        [
            *((bmp(rows, 24, header), RGB) for header in (12, 16, 40, 52, 56, 64, 108, 124)),
            (bmp(rows_of(packed, 24), 24, size=(5, -3)), RGB),
            (bmp(rows_of(packed[::-1], 32), 32, gap=10), RGB),
            (bmp(rows, 24, 124, after=b"\0\0\1\2 a colour profile"), RGB),
            *((opencv_write(picture, ".bmp"), picture) for picture in (RGB, RGB[..., 0])),
        ]
    )


@pytest.mark.parametrize("bits", [1, 2, 4, 8])
def test_palettes(bits):
    indices, palette = noise(3, 5, most=2**bits - 1), PALETTE[: 2**bits]
    rows, greys = rows_of(indices[::-1], bits), palette[:, [0, 0, 0]]
    assert_stream(
        [
            *((bmp(rows, bits, header, palette=palette), palette[indices]) for header in (12, 40, 124)),
            (bmp(rows, bits, palette=greys), greys[indices, 0]),
            (bmp(rows_of(indices[::-1] % 2, bits), bits, palette=palette[:2], count=2), palette[indices % 2]),
        ]
    )


@pytest.mark.parametrize(
    ("bits", "masks", "stated"),
    [
        (16, (0x7C00, 0x3E0, 0x1F), False),
        (16, (0xF800, 0x7E0, 0x1F), True),
        (16, (0xF, 0xF0, 0xF00), True),
        (32, (0xFF00, 0xFF0000, 0xFF000000), True),
        (32, (0x3FF00000, 0xFFC00, 0x3FF), True),
    ],
)
def test_masks(bits, masks, stated):
    packed = noise(3, 5, most=2**bits - 1)
    shares = (packed[..., None] & masks) / masks
    options = {"compression": MASKS, "masks": masks} if stated else {}
    data = b"".join(bmp(rows_of(packed[::-1], bits), bits, header, **options) for header in (40, 108))
    frames = load_pnm(convert(data, "image", "ppm"))
    assert [white for _, white in frames] == [1023 if masks[2] == 0x3FF else 255] * 2
    assert all(distance(picture, np.round(shares * white)) == 0 for picture, white in frames)


def runs(codes, compression=RLE8):
    bits = 8 // compression
    return bmp(bytes.fromhex(codes), bits, compression=compression, palette=PALETTE[: 2**bits])


def test_runs():
    cases = [
        # A literal of odd length; a run over the row's padding; a move; an early end.
        ("0003 010203 00 0509 0000  0002 0201 0207 0001", RLE8, [[0, 0, 7, 7, 0], [0] * 5, [1, 2, 3, 9, 9]]),
        ("0501 0000 0502 0000 0503", RLE8, [[3] * 5, [2] * 5, [1] * 5]),
        ("0512 0000 0005 345670 00 0000 0003 abc0 02de 0001", RLE4, [range(10, 15), range(3, 8), [1, 2, 1, 2, 1]]),
    ]
    assert_stream([(runs(codes, compression), PALETTE[np.array(indices)]) for codes, compression, indices in cases])


REFUSALS = [
    (bmp(bytes(48), 24)[:-1], "truncated BMP"),
    (runs("0501 0000 0502"), "truncated"),
    (runs("0901 0001"), "leaves the picture"),
    (runs("0000 0000 0000 0101 0001"), "a run of pixels"),
    (bmp(b"", 24, size=(100000, 100000)), "100000x100000"),
    (bmp(b"\2" * 24, 8, palette=PALETTE[:2], count=2), "colour 2 of a palette of 2"),
    (bmp(bytes(36), 16, compression=MASKS, masks=(0x505, 0xF0, 0xF)), "0x505"),
    (bmp(bytes(48), 0, compression=5), "compression 5"),
    (bmp(bytes(48), 24) + b"junk" + bmp(bytes(48), 24), "between two frames"),
]


@pytest.mark.parametrize(("data", "cause"), REFUSALS, ids=[cause for _, cause in REFUSALS])
def test_refusals_name_their_cause(data, cause):
    assert cause in refusal(data)
