"""Inputs that a parser once got wrong. Each is a seed of its target, and a test holds it to its cause."""

from typing import NamedTuple

from fuzz import headers


class Finding(NamedTuple):
    target: str
    data: bytes
    cause: str  # part of the message that refuses it


FINDINGS = [
    Finding("pnm", b"P2 2 1 255\n200 12", "last sample, 12"),
    Finding("y4m", b"YUV4MPEG2 W2 H2\0 Cmono\nFRAME\n123456", "not text"),
    Finding("png_jpeg", headers.png(30000, 30000, 1), "too little data"),
    Finding("png_jpeg", headers.jpeg(30000, 30000, process=0xC2), "too little data"),
    Finding("png_jpeg", headers.jpeg(65535, 65535), "65535x65535"),
    Finding("bmp", headers.bmp(30000, 30000, 8, 1, bytes(4), b"\0\1"), "too little data"),
    Finding("tiff", headers.tiff(({256: 30000, 257: 30000, 259: 8}, [b"x"])), "too little data"),
    Finding("tiff", headers.tiff(({256: 1, 257: 1, 258: 1, 339: 2}, [b"x"])), "1-bit integers"),
    Finding("tiff", headers.tiff(({254: 1}, [b"x"]))[:-4] + b"\x09\0\0\0", "loop"),
    Finding("points", "1 2\n3 45".encode("utf-16")[:-1], "line 2: truncated"),
    Finding("points", b"x y\ny x\n" * 60, "line 101: over 100 differing headers"),
    Finding("geometry", b"cam0=1 0 -1e308 0 1 0 0 0 1\ncam1=1 0 1e308 0 1 0 0 0 1\nbaseline=1", "too far apart"),
]
