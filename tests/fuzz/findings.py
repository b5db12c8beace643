"""Inputs that a parser once got wrong. Each is a seed of its target, and a test holds it to its cause."""

from typing import NamedTuple

from fuzz import headers
from support import tiff


class Finding(NamedTuple):
    target: str
    data: bytes
    cause: str  # part of the message that refuses it


FINDINGS = [
    Finding("pnm", b"P2 2 1 255\n200 12", "last sample, 12"),
    Finding("y4m", b"YUV4MPEG2 W2 H2\0 Cmono\nFRAME\n123456", "not text"),
    Finding("png_jpeg", headers.png(30000, 30000, 1), "too little data"),
    Finding("png_jpeg", headers.jpeg(30000, 30000, process=0xC2), "too little data"),
    Finding("png_jpeg", headers.jpeg(65535, 65535), "65500 pixels"),
    Finding("bmp", headers.claims(30000, 30000)["bmp/runs"], "too little data"),
    Finding("tiff", headers.tiff_file(30000, 30000, {}), "too little data"),
    Finding("tiff", headers.tiff_file(1, 1, {tiff.BITS: 1, tiff.SAMPLE_FORMAT: 2}), "1-bit integers"),
    # After a failed allocation the first hung, and the second gave a page twice.
    Finding("tiff", headers.tiff_file(1, 1, {tiff.FLAGS: 1}, loop=True), "loop"),
    Finding("tiff", headers.tiff_file(8, 8, {}, loop=True), "loop"),
    Finding("tiff", headers.tiff_file(8, 8, {}) + b"x" * 62 + headers.tiff_file(8, 8, {}), "between two frames"),
    Finding("points", "1 2\n3 45".encode("utf-16")[:-1], "line 2: truncated"),
    Finding("geometry", b"cam0=1 0 -1e308 0 1 0 0 0 1\ncam1=1 0 1e308 0 1 0 0 0 1\nbaseline=1", "too far apart"),
]
