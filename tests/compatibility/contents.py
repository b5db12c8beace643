"""What an output holds, read by other code than the tools', and whether another holds the same."""

import io
import struct
import tarfile

import cv2
import numpy as np

from support.files import read_flo

DESCRIPTORS = {"bad256", "bad512", "sift"}
# `close`: this share of the values lies within so many pixels, or steps of an integer format.
CLOSE_SHARE, CLOSE_PIXELS, CLOSE_STEPS = 0.98, 0.02, 1


def read_plain_tiff(data):
    """One uncompressed strip, as the tools write. OpenCV does not read two samples a pixel."""
    (start,) = struct.unpack_from("<I", data, 4)
    tags = {}
    for k in range(struct.unpack_from("<H", data, start)[0]):
        tag, kind, count, value = struct.unpack_from("<HHII", data, start + 2 + 12 * k)
        is_short = kind == 3
        tags[tag] = data[value] if is_short and count > 2 else value & 0xFFFF if is_short else value
    width, height, bits, offset, channels = (tags[tag] for tag in (256, 257, 258, 273, 277))
    kind = f"<{'f' if tags.get(339) == 3 else 'u'}{bits // 8}"
    return np.frombuffer(data, kind, width * height * channels, offset).reshape(height, width, channels).squeeze()


def samples(name, data):
    """The stored values of a picture or field, top row first and red first. None for any other file."""
    suffix = name.rpartition(".")[2]
    if suffix == "npy":
        return np.load(io.BytesIO(data))
    if suffix == "flo":
        return np.concatenate(read_flo(data))
    if suffix == "tiff":
        return read_plain_tiff(data)
    if suffix in ("png", "jpg", "bmp", "pgm", "ppm", "pfm"):
        picture = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
        return picture[..., ::-1] if picture.ndim == 3 else picture
    return None


def columns(data):
    header, *rows = (line.split("\t") for line in data.decode().splitlines())
    return {name: [row[k] for row in rows] for k, name in enumerate(header)}


def members(data):
    with tarfile.open(fileobj=io.BytesIO(data)) as archive:
        return {member.name: archive.extractfile(member).read() for member in archive if member.isfile()}


def check_close(new, old, tolerance, subject):
    near = np.isclose(new.astype(float), old.astype(float), rtol=0, atol=tolerance, equal_nan=True)
    assert near.mean() >= CLOSE_SHARE, f"{subject}: only {near.mean():.1%} of the values are within {tolerance}"


def check_table(name, new, old, hold):
    assert list(new)[: len(old)] == list(old), f"{name}: the columns were {list(old)}, and are {list(new)}"
    assert not DESCRIPTORS & set(old) or len(new) == len(old), f"{name}: the descriptor is no longer last"
    for column, cells in old.items():
        subject = f"{name}, column {column}"
        if hold == "form":
            assert new[column], f"{subject}: no rows"
        elif hold == "close" and any("." in cell for cell in cells):
            assert len(new[column]) == len(cells), f"{subject}: {len(new[column])} rows, not {len(cells)}"
            check_close(np.array(new[column]), np.array(cells), CLOSE_PIXELS, subject)
        else:
            assert new[column] == cells, f"{subject}: was {cells}, and is {new[column]}"


def check_samples(name, new, old, hold):
    assert (new.shape, new.dtype) == (old.shape, old.dtype), f"{name}: is {new.shape} of {new.dtype}"
    if hold == "exact":
        np.testing.assert_array_equal(new, old, name)
    elif hold == "close":
        check_close(new, old, CLOSE_PIXELS if old.dtype.kind == "f" else CLOSE_STEPS, name)


def check_files(new, old, hold):
    """Hold files to the stored ones. Both are dicts from names to bytes."""
    assert hold in ("exact", "close", "form")
    assert sorted(new) == sorted(old), f"the files were {sorted(old)}, and are {sorted(new)}"
    for name, data in old.items():
        if name.endswith(".tar"):
            check_files(members(new[name]), members(data), hold)
        elif name.endswith(".tsv"):
            check_table(name, columns(new[name]), columns(data), hold)
        elif (values := samples(name, data)) is not None:
            assert new[name][:2] == data[:2], f"{name}: is of another format"
            check_samples(name, samples(name, new[name]), values, hold)
        elif hold == "form":
            assert new[name].split(b"\n")[0] == data.split(b"\n")[0], f"{name}: starts with another line"
        else:
            assert new[name] == data, f"{name}: has other bytes"
