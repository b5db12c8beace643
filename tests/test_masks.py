"""A mask is read as its author drew it."""

import cv2
import numpy as np
import pytest

from support import tiff
from support.convert import decode, noise, npy, opencv_write, reads_tiff
from test_bmp import MASKS, bmp, rows_of
from test_formats import chunk, jpeg, png

DISC = cv2.circle(np.zeros((90, 130), "u1"), (41, 44), 30, 255, -1)
PHOTO = noise(90, 130, 3) * (noise(90, 130, 1) > 20)  # with black pixels
BRUSHES = {"white": np.full_like(PHOTO, 255), "black": np.zeros_like(PHOTO), "photograph": PHOTO}


def kept(data):
    if data.startswith(b"II") and not reads_tiff():
        pytest.skip("this build has no libtiff")
    return np.atleast_3d(decode(data, "mask")).any(axis=2)


def bmp_with_alpha(rgba, **options):
    packed = rgba.astype(int) @ [1 << 16, 1 << 8, 1, 1 << 24]
    return bmp(rows_of(packed[::-1], 32), 32, size=(130, 90), **options)


WRITERS = {
    "png": lambda rgba: png(rgba, 6, 8),
    "deep png": lambda rgba: png(rgba.astype("u2") * 257, 6, 16),
    "grey png": lambda rgba: png(rgba[..., 2:], 4, 8),
    "tiff": lambda rgba: tiff.file(tiff.page(rgba, {tiff.EXTRAS: 2})),
    "float tiff": lambda rgba: tiff.file(tiff.page(rgba / np.float32(255), {tiff.EXTRAS: 1}, planar=True)),
    "opencv tiff": lambda rgba: cv2.imencode(".tif", rgba)[1].tobytes(),
    "plain bmp": bmp_with_alpha,
    "bmp": lambda rgba: bmp_with_alpha(
        rgba, header=124, compression=MASKS, masks=(255 << 16, 255 << 8, 255, 255 << 24)
    ),
    "npy": npy,
}


@pytest.mark.parametrize("writer", WRITERS)
def test_alpha_keeps_what_is_opaque(writer):
    for name, brush in BRUSHES.items():
        assert np.array_equal(kept(WRITERS[writer](np.dstack([brush, DISC]))), DISC > 0), name


@pytest.mark.parametrize("writer", WRITERS)
def test_opaque_alpha_changes_nothing(writer):
    assert np.array_equal(kept(WRITERS[writer](np.dstack([DISC // 255] * 3 + [DISC | 250]))), DISC > 0)


def test_a_translucent_brush_and_an_empty_layer():
    assert np.array_equal(kept(png(np.dstack([DISC * 0, DISC // 4 + 1]), 4, 8)), DISC > 0)
    assert not kept(png(np.dstack([DISC, DISC * 0]), 4, 8)).any()
    assert np.array_equal(kept(bmp_with_alpha(np.dstack([DISC] * 3 + [DISC * 0]))), DISC > 0)


def test_a_transparent_colour():
    palette = chunk(b"PLTE", b"\xff\xff\xff\0\0\0") + chunk(b"tRNS", b"\0")
    assert np.array_equal(kept(png(DISC // 255, 3, 1, extra=palette)), DISC > 0)
    assert np.array_equal(kept(png(255 - DISC, 0, 8, extra=chunk(b"tRNS", b"\0\xff"))), DISC > 0)


@pytest.mark.parametrize("quality", [50, 75, 95])
@pytest.mark.parametrize("colour", [(255, 255, 255), (255, 0, 0), (90, 90, 90)], ids=str)
def test_jpeg_loses_its_ringing(colour, quality):
    picture = (DISC[..., None] // 255 * colour).astype("u1")
    wrong = kept(jpeg(picture, cv2.IMWRITE_JPEG_QUALITY, quality)) != (DISC > 0)
    edge = cv2.morphologyEx(DISC, cv2.MORPH_GRADIENT, np.ones((3, 3))) > 0
    assert not wrong[~edge].any()
    assert wrong.sum() <= (0 if min(colour) == 255 else edge.sum() // 20)


def test_jpeg_keeps_its_white_and_its_dim_shapes():
    picture = DISC.copy()
    picture[20:70, 100:125] = 60
    mask = decode(jpeg(picture, cv2.IMWRITE_JPEG_QUALITY, 85), "mask")
    assert np.array_equal(mask == 255, DISC > 0)
    assert np.array_equal(mask > 0, picture > 0)


def test_lossless_masks_keep_their_levels():
    for picture in (DISC // 255, np.dstack([DISC * 0, DISC * 0, DISC // 255]), noise(9, 7)):
        assert np.array_equal(decode(opencv_write(picture, ".png"), "mask"), picture)


def test_what_has_no_data_is_not_kept():
    assert np.array_equal(kept(npy(np.where(DISC, 1, np.nan))), DISC > 0)
    for kind in ("u1", "i2", "f8"):
        marked = tiff.page(np.where(DISC, 1, 99).astype(kind), {tiff.NO_DATA: "99"})
        assert np.array_equal(kept(tiff.file(marked)), DISC > 0)
