"""Our PNG writer, held to zlib and to OpenCV's libpng."""

import struct
import zlib

import cv2
import numpy as np
import pytest

from support.builds import DATA

RANDOM = np.random.default_rng(0)


def with_residuals(residuals):
    """A row whose Paeth residuals are these."""
    return np.cumsum(residuals).astype(np.uint8)[None]


PICTURES = {
    "one pixel": np.zeros((1, 1), np.uint8),
    "blank": np.full((700, 500), 7, np.uint8),
    "one column": RANDOM.integers(0, 256, (3000, 1), np.uint8),
    "noise": RANDOM.integers(0, 65536, (150, 333, 3), np.uint16),
    "a row beyond a block": RANDOM.integers(0, 3, (2, 65535, 3), np.uint16),
    "every length of run": with_residuals(np.repeat(np.arange(340) % 5, np.arange(340) + 1)),
    "too deep a tree": with_residuals(
        RANDOM.permutation(np.repeat(np.arange(21) + 9, (1.65 ** np.arange(21)).astype(int)))
    ),
    "a run into the end": with_residuals([1, 2] + [0] * 259),
}


def encode(tools, picture):
    pnm = cv2.imencode(".ppm" if picture.ndim == 3 else ".pgm", picture)[1].tobytes()
    return tools.run("cv-convert", "-t", "image", "-f", "png", "-", stdin=pnm)


def filtered_rows(png):
    """Checks both kinds of checksum on the way."""
    stream, at = b"", 8
    while at < len(png):
        (length,) = struct.unpack_from(">I", png, at)
        chunk = png[at + 4 : at + 8 + length]
        assert struct.unpack_from(">I", png, at + 8 + length) == (zlib.crc32(chunk),)
        stream += chunk[4:] if chunk.startswith(b"IDAT") else b""
        at += length + 12
    return zlib.decompress(stream)


@pytest.mark.parametrize("name", PICTURES)
def test_others_read_what_we_write(checked, name):
    picture = PICTURES[name]
    png = encode(checked, picture)
    assert len(filtered_rows(png)) == picture.nbytes + len(picture)
    assert np.array_equal(cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_UNCHANGED), picture)


@pytest.mark.parametrize("path", ["photos/coffee.png", "motorcycle/left.png", "motorcycle/truth.png"])
def test_it_is_about_as_small_as_zlibs_run_length_coding(checked, path):
    png = encode(checked, cv2.imread(str(DATA / path), cv2.IMREAD_UNCHANGED))
    packer = zlib.compressobj(strategy=zlib.Z_RLE)
    assert len(png) < 1.04 * len(packer.compress(filtered_rows(png)) + packer.flush())
