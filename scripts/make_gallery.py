"""Make docs/images/results.jpg, the README's picture, with the tools on PATH and the samples in data/."""

import subprocess
import tempfile
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

ROOT = Path(__file__).resolve().parents[1]
WIDTH, HEIGHT, GAP = 480, 320, 6
PAIR, FRAMES = "data/motorcycle/left.png data/motorcycle/right.png", "data/sequence/frames"
# Each panel's width in tiles, and the pipeline whose last picture it shows.
ROWS = [
    [
        (1, f"cv-sgm -D 64 --fill {PAIR} | cv-viz"),
        (2, f"cv-features -n 400 --radius 12 {PAIR} | cv-match --sequence --model fundamental - | cv-viz - {PAIR}"),
    ],
    [
        (1, f"cv-hsflow {FRAMES}/00[01].png | cv-viz --max 6"),
        (1, f"cv-lk --radius 18 {FRAMES} | cv-viz - {FRAMES}"),
        (1, "cv-features -n 120 --radius 15 --levels 3 data/photos/coffee.png | cv-viz - data/photos/coffee.png"),
    ],
]


def panel(tiles: int, pipeline: str) -> NDArray[np.uint8]:
    with tempfile.TemporaryDirectory() as folder:
        command = ["bash", "-o", "pipefail", "-c", f'{pipeline} -o "$1"', "bash", f"{folder}/%03d.png"]
        subprocess.run(command, cwd=ROOT, check=True)
        picture = cv2.imread(str(max(Path(folder).iterdir())))
    fitted = cv2.resize(picture, (tiles * (WIDTH + GAP) - GAP, HEIGHT), interpolation=cv2.INTER_AREA)
    return np.pad(fitted, ((0, GAP), (0, GAP), (0, 0)), constant_values=255)


def main() -> None:
    sheet = np.vstack([np.hstack([panel(*each) for each in row]) for row in ROWS])[:-GAP, :-GAP]
    (ROOT / "docs/images/results.jpg").write_bytes(cv2.imencode(".jpg", sheet, [cv2.IMWRITE_JPEG_QUALITY, 85])[1])


if __name__ == "__main__":
    main()
