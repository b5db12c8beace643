"""OpenCV's CPU methods, each giving its result as a file that cv-eval reads."""

import io
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from cases import Image, farneback, lucas_kanade, sgbm_matcher
from run import Skipped

KEYPOINTS = 2000
NOTES = f"""OpenCV {cv2.__version__}, on grey pictures. Farneback and PyrLK have the settings of the classic presets.
SGBM has 8 paths and 5x5 blocks, and its left border is padded so that it answers there too."""


@dataclass(frozen=True)
class Input:
    images: list[Image]
    points: Path | None
    disparities: int


Peer = Callable[[Input], bytes]


def as_npy(field: object) -> bytes:
    stream = io.BytesIO()
    np.save(stream, np.asarray(field, np.float32))
    return stream.getvalue()


def as_table(header: str, rows: Iterable[Iterable[object]]) -> bytes:
    return "".join("\t".join(map(str, row)) + "\n" for row in [header.split(), *rows]).encode()


def padded_sgbm(given: Input) -> bytes:
    padded = [np.pad(image, ((0, 0), (given.disparities, 0)), "edge") for image in given.images]
    sixteenths = sgbm_matcher(cv2.STEREO_SGBM_MODE_HH, given.disparities).compute(*padded)[:, given.disparities :]
    return as_npy(np.where(sixteenths < 0, np.inf, sixteenths / 16))


def dis(preset: int, given: Input) -> bytes:
    return as_npy(cv2.DISOpticalFlow_create(preset).calc(*given.images, None))


def deepflow(given: Input) -> bytes:
    if not hasattr(cv2, "optflow"):
        raise Skipped("this OpenCV lacks the optflow module")
    return as_npy(cv2.optflow.createOptFlow_DeepFlow().calc(*given.images, None))


def pyramid_lk(given: Input) -> bytes:
    assert given.points
    ends, found, _ = lucas_kanade(given.images, given.points)()
    rows = [(0, track, x, y) for track, (x, y) in enumerate(np.loadtxt(given.points, ndmin=2))]
    height, width = given.images[0].shape
    for track, (x, y) in enumerate(ends):
        if found[track] and 0 <= x <= width - 1 and 0 <= y <= height - 1:
            rows.append((1, track, x, y))
    return as_table("frame id x y", rows)


def matches(name: str, norm: int, given: Input) -> bytes:
    detector = getattr(cv2, f"{name}_create")(nfeatures=KEYPOINTS)
    (first, described_first), (second, described_second) = (
        detector.detectAndCompute(image, None) for image in given.images
    )
    pairs = cv2.BFMatcher(norm, crossCheck=True).match(described_first, described_second)
    return as_table("xa ya xb yb", ((*first[pair.queryIdx].pt, *second[pair.trainIdx].pt) for pair in pairs))


STEREO: dict[str, Peer] = {"OpenCV SGBM": padded_sgbm}
FLOW: dict[str, Peer] = {
    "OpenCV DeepFlow": deepflow,
    "OpenCV DIS, medium": partial(dis, cv2.DISOPTICAL_FLOW_PRESET_MEDIUM),
    "OpenCV DIS, fast": partial(dis, cv2.DISOPTICAL_FLOW_PRESET_FAST),
    "OpenCV Farneback": lambda given: as_npy(farneback(given.images, None)()),
}
TRACKS: dict[str, Peer] = {"OpenCV PyrLK": pyramid_lk}
MATCHES: dict[str, Peer] = {
    "OpenCV ORB": partial(matches, "ORB", cv2.NORM_HAMMING),
    "OpenCV SIFT": partial(matches, "SIFT", cv2.NORM_L2),
}
