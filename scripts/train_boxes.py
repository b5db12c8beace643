"""Train the box pairs of cv-features' bad256 and bad512 descriptors, and write data/box_pairs.inc.

The method is that of Suárez, Buenaposada and Baumela, "Revisiting binary local image description for
resource limited devices" (2021): bits are chosen one at a time to bring a patch nearer to its twin in
another view than to its hardest rival. Needs a built cv-features, and Debian's python3-skimage and
python3-opencv. data/README.md credits the photographs.
"""

import argparse
import io
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import skimage.data
from numpy.typing import NDArray

Array = NDArray[Any]

ROOT = Path(__file__).resolve().parents[1]
SEED = 2021
PHOTOGRAPHS = ("astronaut", "brick", "camera", "chelsea", "coffee", "coins", "grass", "gravel", "rocket", "text")
VIEW_PAIRS, MOST_TWINS = 16, 500  # of a photograph; from a pair of views

# As in kernels/features/features_stages.h.
PATCH_SIDE, BITS, THRESHOLD_UNIT = 20, 512, 16
SUMS_SIDE = PATCH_SIDE + 1

# Spelt out, so that another default preset leaves the table alone.
LEVELS, SCALE, PATCH = 8, 1.2, 31
DETECTOR = (
    f"-d cpu -j 1 -n 1500 --descriptor none --detector harris --radius 3 --levels {LEVELS} --scale {SCALE} "
    f"--threshold 10 --harris-k 0.04 --harris-window 5 --patch {PATCH} --taper"
)

# Points of two views are twins within these pixels, ratio of sizes and degrees.
TWIN_DISTANCE, TWIN_RATIO, TWIN_TURN = 2.5, 1.25, 30
RIVAL_DISTANCE = 5  # nearer points of a photograph show the same thing

GROUP = 512  # twins among which a rival is sought
HARD_SHARE, TRIPLETS = 0.7, 14000  # each bit is fitted to so many triplets, from this hardest share
DRAWS, REFINEMENTS, NUDGES = 160, 3, 30
MAX_SIDE, MAX_THRESHOLD = 10, 64


@dataclass(frozen=True)
class View:
    """The points of a warped photograph, mapped back into the photograph."""

    places: Array  # x + iy
    sizes: Array
    directions: Array  # complex
    patches: Array


def turn(angle: float) -> Array:
    return np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])


def random_motion(random: np.random.Generator, shape: tuple[int, ...], tilt: float) -> Array:
    """A 2x3 turn, zoom and foreshortening about the picture's centre."""
    before, after = random.uniform(0, 2 * np.pi, 2)
    linear = random.uniform(0.7, 1.2) * turn(after) @ np.diag([1, 1 / random.uniform(1, tilt)]) @ turn(before)
    centre = np.array(shape[::-1]) / 2
    return np.column_stack([linear, centre - linear @ centre])


def warp(photograph: Array, motion: Array) -> Array:
    """Drawn at twice the size and then halved, as a sensor averages light."""
    height, width = photograph.shape
    doubled = 2 * motion + [0, 0, 0.5]
    large = cv2.warpAffine(photograph, doubled, (2 * width, 2 * height), None, cv2.INTER_CUBIC, cv2.BORDER_REFLECT)
    return np.asarray(cv2.resize(large, (width, height), interpolation=cv2.INTER_AREA))


def relight(random: np.random.Generator, picture: Array) -> Array:
    """Another focus, tone curve, uneven light and noise."""
    blurred = cv2.GaussianBlur(picture, (0, 0), 0.2 + random.exponential(0.4)) / 255
    light = cv2.resize(random.uniform(0.55, 1.15, (8, 8)), picture.shape[::-1], interpolation=cv2.INTER_CUBIC)
    lit = 255 * light * blurred ** np.exp(random.uniform(-0.4, 0.4))
    return np.asarray(np.rint(lit + random.normal(0, random.uniform(0.5, 4), lit.shape)).clip(0, 255), np.uint8)


def sample_patches(picture: Array, places: Array, directions: Array, levels: Array) -> Array:
    """The patches that the descriptor sees, but for rounding."""
    height, width = picture.shape
    steps = (np.arange(PATCH_SIDE) - (PATCH_SIDE - 1) / 2) * PATCH / PATCH_SIDE
    grid = (steps + 1j * steps[:, None]).ravel()
    patches = np.zeros((len(places), grid.size), np.float32)
    level = picture.astype(np.float32)
    for index in range(int(levels.max()) + 1):
        level = cv2.resize(level, (round(width / SCALE**index), round(height / SCALE**index)))
        own = levels == index
        offsets = directions[own, None] * grid
        x = (places[own, None].real + 0.5) * level.shape[1] / width - 0.5 + offsets.real
        y = (places[own, None].imag + 0.5) * level.shape[0] / height - 0.5 + offsets.imag
        if own.any():
            patches[own] = cv2.remap(
                level, x.astype("f4"), y.astype("f4"), cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE
            )
    return patches


def make_view(random: np.random.Generator, tool: Path, photograph: Array, tilt: float) -> View:
    motion = random_motion(random, photograph.shape, tilt)
    picture = relight(random, warp(photograph, motion))
    pgm = cv2.imencode(".pgm", picture)[1].tobytes()
    table = subprocess.run([str(tool), *DETECTOR.split(), "-"], input=pgm, stdout=subprocess.PIPE, check=True).stdout
    _, x, y, sizes, angles, _, levels = np.loadtxt(io.BytesIO(table), skiprows=1, ndmin=2).T
    places, directions = x + 1j * y, np.exp(1j * np.radians(angles))
    back = cv2.invertAffineTransform(motion)
    along_x, along_y, origin = back[0] + 1j * back[1]
    return View(
        places=along_x * x + along_y * y + origin,
        sizes=sizes * np.sqrt(abs(np.linalg.det(back[:, :2]))),
        directions=along_x * directions.real + along_y * directions.imag,
        patches=sample_patches(picture, places, directions, levels),
    )


def find_twins(a: View, b: View) -> tuple[Array, Array]:
    """Indices into both views."""
    first, second = np.nonzero(np.abs(a.places[:, None] - b.places) < TWIN_DISTANCE)
    alike = np.abs(np.log(a.sizes[first] / b.sizes[second])) < np.log(TWIN_RATIO)
    alike &= np.abs(np.angle(a.directions[first] / b.directions[second], deg=True)) < TWIN_TURN
    return first[alike], second[alike]


def integrate(patches: Array) -> Array:
    """Integral images, a row each, in THRESHOLD_UNITs to their patch's contrast."""
    centred = patches - patches.mean(axis=1, keepdims=True)
    scaled = THRESHOLD_UNIT * centred / np.maximum(np.abs(centred).mean(axis=1, keepdims=True), 0.01)
    sums = scaled.reshape(-1, PATCH_SIDE, PATCH_SIDE).cumsum(axis=1).cumsum(axis=2)
    return np.asarray(np.pad(sums, ((0, 0), (1, 0), (1, 0))).reshape(len(patches), -1))


def collect_twins(random: np.random.Generator, tool: Path) -> tuple[Array, Array, Array]:
    """Integral images of the anchors and of their twins, and where they lie, in whole GROUPs."""
    anchors, twins, places = [], [], []
    for name in PHOTOGRAPHS:
        photograph = getattr(skimage.data, name)()
        photograph = photograph if photograph.ndim == 2 else cv2.cvtColor(photograph, cv2.COLOR_RGB2GRAY)
        for _ in range(VIEW_PAIRS):
            a, b = make_view(random, tool, photograph, 1.1), make_view(random, tool, photograph, 1.7)
            first, second = find_twins(a, b)
            # Beyond the photograph lies its mirror image, where a rival could be a twin.
            x, y = a.places[first].real, a.places[first].imag
            within = (x >= 0) & (x < photograph.shape[1]) & (y >= 0) & (y < photograph.shape[0])
            kept = random.permutation(np.flatnonzero(within))[:MOST_TWINS]
            anchors.append(integrate(a.patches[first[kept]]))
            twins.append(integrate(b.patches[second[kept]]))
            places.append(a.places[first[kept]])
    count = sum(map(len, places)) // GROUP * GROUP
    return np.concatenate(anchors)[:count], np.concatenate(twins)[:count], np.concatenate(places)[:count]


def measure(sums: Array, pair: Array) -> Array:
    """The pair's difference of means, rounded up. `sums` has a column for each patch."""
    first_x, first_y, second_x, second_y, side = (int(value) for value in pair)

    def box(x: int, y: int) -> Array:
        top, bottom = y * SUMS_SIDE + x, (y + side) * SUMS_SIDE + x
        return np.asarray(sums[bottom + side] - sums[bottom] - sums[top + side] + sums[top])

    means = (box(first_x, first_y) - box(second_x, second_y)) / side**2
    return np.asarray(np.ceil(means).clip(-MAX_THRESHOLD, MAX_THRESHOLD), np.int16)


def best_threshold(sums: Array, pair: Array) -> tuple[int, int]:
    """The most by which split rivals can outnumber split twins, and the threshold that does it."""
    anchors, twins, rivals = (measure(sums, pair) + MAX_THRESHOLD).reshape(3, -1)

    def count_split(others: Array) -> Array:
        lows, highs = (
            np.bincount(pick(anchors, others), minlength=2 * MAX_THRESHOLD + 1) for pick in (np.minimum, np.maximum)
        )
        return np.asarray(np.cumsum(lows - highs))

    gains = count_split(rivals) - count_split(twins)
    return int(gains.max()), int(gains.argmax()) - MAX_THRESHOLD


def fit_bit(random: np.random.Generator, sums: Array) -> tuple[Array, int]:
    """The best of some random pairs, nudged while that helps, and its threshold."""
    sides = random.integers(1, MAX_SIDE + 1, (DRAWS, 1))
    pairs = np.hstack([random.integers(0, PATCH_SIDE - sides + 1, (DRAWS, 4)), sides])
    for _ in range(REFINEMENTS + 1):
        fits = [best_threshold(sums, pair) for pair in pairs]
        best = max(range(len(fits)), key=lambda index: fits[index][0])
        pair, threshold = pairs[best], fits[best][1]
        pairs = np.vstack([pair, pair + random.integers(-1, 2, (NUDGES, 5))])
        pairs[:, 4] = pairs[:, 4].clip(1, MAX_SIDE)
        pairs[:, :4] = pairs[:, :4].clip(0, PATCH_SIDE - pairs[:, 4:])
    return pair, threshold


def train(random: np.random.Generator, anchors: Array, twins: Array, places: Array) -> list[tuple[int, ...]]:
    """The rows of the table."""
    count, grouped = len(places), places.reshape(-1, GROUP)
    # Hamming distances from each anchor to the twins of its group. Those of one place start out of reach.
    distances = np.stack([np.abs(group[:, None] - group) < RIVAL_DISTANCE for group in grouped]) * np.int16(2 * BITS)
    to_twin = np.zeros(count, np.int16)
    rows = []
    for _ in range(BITS):
        nearest = distances.reshape(count, GROUP).argmin(axis=1)
        margins = distances.reshape(count, GROUP)[np.arange(count), nearest] - to_twin
        hard = np.argsort(margins + random.random(count), kind="stable")[: int(HARD_SHARE * count)]
        chosen = random.permutation(hard)[:TRIPLETS]
        triplets = np.concatenate([anchors[chosen], twins[chosen], twins[chosen // GROUP * GROUP + nearest[chosen]]])
        pair, threshold = fit_bit(random, cv2.transpose(triplets))
        anchor_bits, twin_bits = (measure(sums.T, pair) > threshold for sums in (anchors, twins))
        distances += anchor_bits.reshape(-1, GROUP, 1) != twin_bits.reshape(-1, 1, GROUP)
        to_twin += anchor_bits != twin_bits
        rows.append((*map(int, pair), threshold * int(pair[4]) ** 2))
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", nargs="?", type=Path, default=ROOT / "data" / "box_pairs.inc")
    parser.add_argument("--tool", type=Path, default=ROOT / "build" / "tools" / "cv-features")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    cv2.setUseOptimized(False)  # its vector code rounds differently from one CPU to another
    random = np.random.default_rng(SEED)
    cells = [f"{{{', '.join(map(str, row))}}}," for row in train(random, *collect_twins(random, arguments.tool))]
    lines = [" ".join(cells[first : first + 2]) for first in range(0, BITS, 2)]
    title = "// Made by scripts/train_boxes.py: first x and y, second x and y, side, threshold."
    arguments.output.write_text("\n".join([title, *lines, ""]))


if __name__ == "__main__":
    main()
