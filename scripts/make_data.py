"""Make the samples in data/ from the pictures that ship with scikit-image.

Needs Debian's python3-skimage and python3-opencv. data/README.md describes the result.
"""

import argparse
import cmath
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import skimage.data
from numpy.typing import NDArray
from scipy.ndimage import map_coordinates

Array = NDArray[Any]

# From the docstring of skimage.data.stereo_motorcycle: pixels, and millimetres for the baseline.
FOCAL_LENGTH, CENTRE_X, CENTRE_Y, CENTRE_OFFSET, BASELINE = 994.978, 311.193, 254.877, 31.086, 193.001

KITTI_DISPARITY_SCALE, KITTI_FLOW_SCALE, KITTI_FLOW_ZERO = 256, 64, 32768

WIDTH, HEIGHT, FRAMES = 432, 288, 8
DISC_RADIUS = 72
NOISE_SIGMA, NOISE_SEED = 1.0, 1


@dataclass(frozen=True)
class Layer:
    """A photograph that slides, turns and grows at a steady rate. A position is x + iy."""

    photograph: Array
    pivot: complex  # in the photograph
    start: complex  # where frame 0 shows the pivot
    velocity: complex
    twist: complex  # a frame's growth and turn about the pivot, as one factor

    def source(self, positions: Array, frame: int) -> Array:
        """Where in the photograph the frame's positions lie."""
        return (positions - self.start - frame * self.velocity) / self.twist**frame + self.pivot

    def render(self, positions: Array, frame: int) -> Array:
        source = self.source(positions, frame)
        return np.asarray(map_coordinates(self.photograph, [source.imag, source.real], float, order=3, mode="mirror"))

    def flow(self, positions: Array, frame: int) -> Array:
        return self.velocity + (positions - self.start - frame * self.velocity) * (self.twist - 1)


def write_png(path: Path, image: Array) -> None:
    """Write a grey or RGB picture."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if not cv2.imwrite(str(path), image if image.ndim == 2 else image[..., ::-1], [cv2.IMWRITE_PNG_COMPRESSION, 9]):
        raise OSError(f"cannot write {path}")


def write_motorcycle(folder: Path) -> None:
    left, right, disparity = skimage.data.stereo_motorcycle()
    disparity = np.where(np.isfinite(disparity), disparity, 0)
    write_png(folder / "left.png", left)
    write_png(folder / "right.png", right)
    write_png(folder / "truth.png", np.rint(KITTI_DISPARITY_SCALE * disparity).astype(np.uint16))
    (folder / "calib.txt").write_text(
        f"cam0=[{FOCAL_LENGTH} 0 {CENTRE_X}; 0 {FOCAL_LENGTH} {CENTRE_Y}; 0 0 1]\n"
        f"cam1=[{FOCAL_LENGTH} 0 {CENTRE_X + CENTRE_OFFSET:.3f}; 0 {FOCAL_LENGTH} {CENTRE_Y}; 0 0 1]\n"
        f"doffs={CENTRE_OFFSET}\n"
        f"baseline={BASELINE}\n"
        f"width={left.shape[1]}\n"
        f"height={left.shape[0]}\n"
        f"ndisp={16 * math.ceil((disparity.max() + 1) / 16)}\n"
    )


def write_photographs(folder: Path) -> None:
    write_png(folder / "camera.png", skimage.data.camera())
    write_png(folder / "cat.png", skimage.data.chelsea())
    write_png(folder / "coffee.png", skimage.data.coffee())


def kitti_flow(flow: Array) -> Array:
    u, v = (KITTI_FLOW_SCALE * part + KITTI_FLOW_ZERO for part in (flow.real, flow.imag))
    return np.asarray(np.rint(np.dstack([u, v, np.ones_like(u)])), np.uint16)


def write_sequence(folder: Path) -> None:
    gravel = skimage.data.gravel()
    cat = cv2.pyrDown(cv2.cvtColor(skimage.data.chelsea(), cv2.COLOR_RGB2GRAY))
    background = Layer(gravel, 256 + 256j, 224 + 141j, -2.3 + 0.8j, cmath.rect(1.004, math.radians(-0.15)))
    disc = Layer(cat, 122 + 75j, 170 + 160j, 3.6 - 1.7j, cmath.rect(1, math.radians(1.2)))
    positions = np.arange(WIDTH) + 1j * np.arange(HEIGHT)[:, None]
    random = np.random.default_rng(NOISE_SEED)
    for frame in range(FRAMES):
        name = f"{frame:03}.png"
        cover = np.clip(DISC_RADIUS + 0.5 - np.abs(disc.source(positions, frame) - disc.pivot), 0, 1)
        picture = cover * disc.render(positions, frame) + (1 - cover) * background.render(positions, frame)
        picture += random.normal(0, NOISE_SIGMA, picture.shape)
        write_png(folder / "frames" / name, np.rint(picture).clip(0, 255).astype(np.uint8))
        if frame + 1 < FRAMES:
            flow = np.where(cover >= 0.5, disc.flow(positions, frame), background.flow(positions, frame))
            write_png(folder / "flow" / name, kitti_flow(flow))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=Path(__file__).resolve().parents[1] / "data")
    folder = parser.parse_args().folder
    write_motorcycle(folder / "motorcycle")
    write_photographs(folder / "photos")
    write_sequence(folder / "sequence")


if __name__ == "__main__":
    main()
