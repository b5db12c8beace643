"""What the tools read from a file, as cv-convert shows it, and pictures to try."""

import io

import cv2
import numpy as np

from support.builds import CHECKED, SANITIZED, Tools

PROBE = Tools(SANITIZED / "tests" / "unit", "cpu")


def noise(*shape, most=255):
    kind = "u1" if most < 256 else "u2" if most < 65536 else "u4"
    return np.random.default_rng(1).integers(0, most + 1, shape).astype(kind)


def smooth(height=21, width=33):
    return cv2.resize(noise(3, 3, 3) // 2 + 64, (width, height), interpolation=cv2.INTER_CUBIC)


def luma(picture):
    return picture if picture.ndim == 2 else (picture.astype(int) @ [9798, 19235, 3735] + 16384) >> 15


def distance(a, b):
    assert a.shape == b.shape
    return np.abs(a.astype(float) - b).max()


def upright(stored, orientation):
    turns = {2: stored[:, ::-1], 3: stored[::-1, ::-1], 4: stored[::-1], 5: stored.swapaxes(0, 1)}
    turns |= {6: np.rot90(stored, -1), 7: stored[::-1, ::-1].swapaxes(0, 1), 8: np.rot90(stored)}
    return turns.get(orientation, stored)


def npy(array):
    out = io.BytesIO()
    np.save(out, array)
    return out.getvalue()


def load_arrays(data):
    stream, arrays = io.BytesIO(data), []
    while stream.tell() < len(data):
        arrays.append(np.load(stream))
    return arrays


def load_pnm(data):
    """Each picture of a stream, with its maxval."""
    stream, frames = io.BytesIO(data), []
    while magic := stream.readline():
        shape = [*map(int, stream.readline().split()[::-1]), *{b"P5\n": [], b"P6\n": [3]}[magic]]
        white = int(stream.readline())
        kind = np.dtype("u1" if white < 256 else ">u2")
        frames.append((np.frombuffer(stream.read(np.prod(shape) * kind.itemsize), kind).reshape(shape), white))
    return frames


def opencv_write(picture, extension, *options):
    return cv2.imencode(extension, picture[..., ::-1] if picture.ndim == 3 else picture, options)[1].tobytes()


def opencv_read(data):
    image = cv2.imdecode(np.frombuffer(data, "u1"), cv2.IMREAD_UNCHANGED)
    return image[..., ::-1] if image.ndim == 3 else image


def convert(data, kind, form):
    """`data` is bytes for a pipe, or a path."""
    piped = isinstance(data, bytes)
    return CHECKED.run("cv-convert", "-t", kind, "-f", form, "-" if piped else data, stdin=data if piped else b"")


def refusal(data, kind="image", form="npy"):
    piped = isinstance(data, bytes)
    arguments = "-t", kind, "-f", form, "-" if piped else data
    return CHECKED.refuse(1, "cv-convert", *arguments, stdin=data if piped else b"")


def read_all(data, kind="image"):
    return load_arrays(convert(data, kind, "npy"))


def read(data, kind="image"):
    (array,) = read_all(data, kind)
    return array


def read_greys(data):
    return [picture for picture, _ in load_pnm(convert(data, "image", "pgm"))]


def decode(data, content):
    """What a computing tool gets as "grey" or as a "mask", in floats and with NaN for no data."""
    return np.load(io.BytesIO(PROBE.run("decode_probe", content, stdin=data)))


def reads_tiff():
    return b"reads no TIFF" not in CHECKED.attempt("cv-convert", stdin=b"II*\0").stderr
