"""Readers and writers that share no code with the tools."""

import csv
import io

import numpy as np


def read_flo(data):
    """All fields of a .flo stream."""
    fields = []
    while data:
        assert data[:4] == b"PIEH"
        width, height = (int(side) for side in np.frombuffer(data, "<i4", 2, 4))
        fields.append(np.frombuffer(data, "<f4", 2 * width * height, 12).reshape(height, width, 2))
        data = data[12 + fields[-1].nbytes :]
    return fields


def read_pfm(data):
    """All maps of a PFM stream, top row first."""
    stream, maps = io.BytesIO(data), []
    while magic := stream.readline():
        assert magic == b"Pf\n"
        width, height = map(int, stream.readline().split())
        order = "<f4" if float(stream.readline()) < 0 else ">f4"
        maps.append(np.frombuffer(stream.read(4 * width * height), order).reshape(height, width)[::-1])
    return maps


def read_table(data):
    return list(csv.DictReader(data.decode().splitlines(), delimiter="\t"))


def flo_bytes(flow):
    return b"PIEH" + np.array(flow.shape[1::-1], "<i4").tobytes() + flow.astype("<f4").tobytes()


def pfm_bytes(image):
    return b"Pf\n%d %d\n-1\n" % image.shape[::-1] + image[::-1].astype("<f4").tobytes()


def pgm_bytes(image):
    white, order = (255, "u1") if image.dtype == np.uint8 else (65535, ">u2")
    return b"P5\n%d %d\n%d\n" % (*image.shape[::-1], white) + image.astype(order).tobytes()


def y4m_bytes(frames):
    header = b"YUV4MPEG2 W%d H%d F25:1 Cmono\n" % frames[0].shape[::-1]
    return header + b"".join(b"FRAME\n" + frame.tobytes() for frame in frames)


def save(path, image):
    """Write a grey image, as PFM where it is float and else as PGM, and return its path."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(pfm_bytes(image) if image.dtype.kind == "f" else pgm_bytes(image))
    return path
