"""How time and memory grow with the pixels, on the CPU, and how soon a picture beyond the limits is refused."""

import resource
import subprocess
import time
from collections import Counter
from functools import partial
from pathlib import Path

import cv2

from batches import COLUMNS, run_watched
from cases import KITTI, tiled
from run import Bench, Failed, Measurement, Table

SIZES = [(1242, 375), (3928, 1186)]
MOST_GROWTH, RUNS = 12, 3
MEMORY_CAP, MOST_REFUSAL_SECONDS = 256 << 20, 0.1
# In this order, since later ones read what earlier ones wrote.
COMMANDS = [
    "cv-sgm -D 128 a.png b.png -o d.pfm",
    "cv-farneback a.png b.png -o f.flo",
    "cv-hsflow a.png b.png -o h.flo",
    "cv-features a.png -o p.tsv",
    "cv-lk a.png b.png -o t.tsv",
    "cv-depth --focal 700 --baseline 0.5 d.pfm -o z.pfm",
    "cv-convert f.flo -o f.png",
    "cv-eval f.flo h.flo",
    "cv-viz f.flo -o v.png",
]


def growth(bench: Bench, command: str) -> Measurement:
    tool, *words = command.split()
    seconds, mebibytes = [], []
    for width, height in SIZES:
        folder = bench.scratch / str(width)
        if not folder.exists():
            views = bench.images(KITTI)
            folder.mkdir()
            for name, view in zip("ab", views, strict=True):
                if not cv2.imwrite(str(folder / f"{name}.png"), tiled(view, width, height)):
                    raise Failed(f"cannot write in {folder}")
        argv = ["env", "CV_DEVICE=cpu", str(bench.program(tool)), "-q", "-j", "1", *words]
        runs = [run_watched(argv, folder) for _ in range(RUNS)]
        seconds.append(min(run[0] for run in runs))
        mebibytes.append(max(run[1] for run in runs))
    slower, larger = seconds[1] / seconds[0], mebibytes[1] / mebibytes[0]
    return Measurement([f"{slower:.1f}x, {larger:.1f}x", f"{MOST_GROWTH}x"], max(slower, larger) <= MOST_GROWTH)


def cap_memory() -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))


def refusal(bench: Bench) -> Measurement:
    """The slower of a file and a pipe, on whichever device `auto` would take."""
    path, seconds = Path(bench.scratch, "huge.pgm"), 0.0
    path.write_bytes(b"P5 100000 100000 255\n")
    for operand in (str(path), "-"):
        argv = [str(bench.program("cv-features")), "-d", "auto", operand]
        start = time.perf_counter()
        done = subprocess.run(argv, input=path.read_bytes(), capture_output=True, preexec_fn=cap_memory, check=False)
        seconds = max(seconds, time.perf_counter() - start)
        if b"too large" not in done.stderr:
            raise Failed(done.stderr.decode(errors="replace").strip() or "it was not refused")
    return Measurement([f"{seconds:.3f} s", f"{MOST_REFUSAL_SECONDS} s"], seconds <= MOST_REFUSAL_SECONDS)


def growth_table(bench: Bench) -> Counter[str]:
    print("## Growth on the CPU\n")
    print("Time, and peak memory, at ten times the pixels of a KITTI frame. One thread, from command to exit.\n")
    table = Table(COLUMNS)
    table.print_head()
    for command in COMMANDS:
        table.print_row([command], partial(growth, bench, command))
    table.print_row(["Refusing 100000x100000 under a cap of 256 MiB"], partial(refusal, bench))
    print()
    return table.results
