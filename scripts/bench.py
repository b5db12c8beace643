"""Time the tools: on the GPU beside the peers' recorded times, on the CPU beside OpenCV.

Prints Markdown tables. A missed target is marked; the exit status is 1 only if a tool fails.
CV_BUILD names the build folder; with CV_PREBUILT=1 it is used as it is.
"""

import argparse
import csv
import os
import platform
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from bench_cases import CPU_CASES, CPU_NOTES, GPU_CASES, GPU_NOTES, CpuCase, GpuCase, Image, Scene, Work

GPU_RUNS, CPU_RUNS = 101, 5

# Titles and widths; a negative width aligns left.
GPU_COLUMNS = {"Command": -31, "Input": -29, "ms": 7, "Target": 6, "Peer, its ms, our speed-up": -45, "Result": -6}
CPU_COLUMNS = {
    "Command": -31,
    "Input": -29,
    "Threads": 7,
    "ms": 7,
    "OpenCV": -9,
    "Its ms": 7,
    "Speed-up": 8,
    "Target": 6,
    "Result": -6,
}


class Skipped(Exception):
    """A case lacks something that it needs."""


class Failed(Exception):
    """A tool could not do its case."""


@dataclass(frozen=True)
class Measurement:
    cells: list[str]
    met: bool
    remark: str = ""


@dataclass(frozen=True)
class Bench:
    tools: Path
    data: Path
    scratch: Path
    runs: int | None

    def images(self, scene: Scene) -> list[Image]:
        """The scene's pictures, grey and at their timed size."""
        for path in scene.files():
            if not (self.data / path).is_file():
                raise Skipped(f"no {path}")
        images = []
        for name in scene.images:
            colour = cv2.imread(str(self.data / scene.folder / name))
            if colour is None:
                raise Failed(f"cannot read {scene.folder}/{name}")
            grey = cv2.cvtColor(colour, cv2.COLOR_BGR2GRAY)
            images.append(scene.derive(grey) if scene.derive else grey)
        return images

    def points(self, scene: Scene) -> Path | None:
        return self.data / scene.folder / scene.points if scene.points else None

    def operands(self, scene: Scene, images: list[Image], points: Path | None) -> list[str]:
        paths = [str(self.scratch / f"{index}.pgm") for index in range(len(images))]
        for path, image in zip(paths, images, strict=True):
            if not cv2.imwrite(path, image):
                raise Failed(f"cannot write {path}")
        if scene.described_by:
            self.run(scene.described_by, *paths, "-o", f"{str(self.scratch).replace('%', '%%')}/%f.tsv")
            return [f"{path}.tsv" for path in paths]
        return ["-P", str(points), *paths] if points else paths

    def run(self, command: str, *arguments: str) -> subprocess.CompletedProcess[str]:
        tool, *options = command.split()
        if not (self.tools / tool).is_file():
            raise Skipped(f"{tool} is not built")
        argv = [str(self.tools / tool), *options, *arguments]
        done = subprocess.run(argv, capture_output=True, text=True, errors="replace", check=False)
        if done.returncode == 0:
            return done
        raise Failed(" ".join(done.stderr.split()) or f"exit status {done.returncode}")

    def milliseconds(self, command: str, runs: int, *arguments: str) -> float:
        table = self.run(command, "-b", str(runs), *arguments).stdout
        return float(next(csv.DictReader(table.splitlines(), delimiter="\t"))["median_ms"])

    def mebibytes(self, command: str, *arguments: str) -> float:
        found = re.search(r": memory: ([0-9.]+) MiB", self.run(command, "-b", "1", "-v", *arguments).stderr)
        if not found:
            raise Failed("-v gave no memory figure")
        return float(found[1])

    def why_no_gpu(self, cases: list[GpuCase]) -> str | None:
        """Tries the cases' tools on blank images: if none can use the GPU, the first one's complaint."""
        complaints = []
        for tool, scene in {tool_of(case): case.scene for case in cases}.items():
            blanks = [np.zeros((64, 64), np.uint8)] * len(scene.images)
            points = self.scratch / "points.txt"
            points.write_text("32 32\n")
            try:
                self.run(tool, "-d", "cuda", "-b", "1", *self.operands(scene, blanks, points if scene.points else None))
            except (Skipped, Failed) as complaint:
                complaints.append(str(complaint))
            else:
                return None
        return complaints[0]

    def on_gpu(self, case: GpuCase) -> Measurement:
        arguments = ["-d", "cuda", *self.operands(case.scene, self.images(case.scene), self.points(case.scene))]
        ours = self.milliseconds(case.command, self.runs or GPU_RUNS, *arguments)
        peers = "; ".join(f"{name} {theirs:.2f} {theirs / ours:.1f}x" for name, theirs in case.peers)
        cells = [f"{ours:.3f}", f"{case.target_ms:.2f}", peers]
        if case.target_mib is None:
            return Measurement(cells, ours <= case.target_ms)
        memory = self.mebibytes(case.command, *arguments)
        met = ours <= case.target_ms and memory <= case.target_mib
        return Measurement(cells, met, f"{memory:.0f} MiB, target {case.target_mib}")

    def on_cpu(self, case: CpuCase, threads: int) -> Measurement:
        images, points, runs = self.images(case.scene), self.points(case.scene), self.runs or CPU_RUNS
        ours = self.milliseconds(
            case.command, runs, "-d", "cpu", "-j", str(threads), *self.operands(case.scene, images, points)
        )
        cv2.setNumThreads(threads)
        theirs = median_milliseconds(case.prepare_peer(images, points), runs)
        cells = [f"{ours:.1f}", case.peer, f"{theirs:.1f}", f"{theirs / ours:.2f}x", f"{case.target_ratio:g}x"]
        return Measurement(cells, theirs / ours >= case.target_ratio)


@dataclass(frozen=True)
class Table:
    columns: dict[str, int]
    results: Counter[str] = field(default_factory=Counter)

    def print_cells(self, cells: list[str]) -> None:
        widths = self.columns.values()
        padded = (cell.rjust(width).ljust(-width) for cell, width in zip(cells, widths, strict=True))
        print("|", " | ".join(padded), "|", flush=True)

    def print_head(self) -> None:
        self.print_cells(list(self.columns))
        self.print_cells(["-" * -width if width < 0 else ":".rjust(width, "-") for width in self.columns.values()])

    def print_row(self, labels: list[str], measure: Callable[[], Measurement]) -> None:
        try:
            measured = measure()
            cells, result, remark = measured.cells, "met" if measured.met else "MISSED", measured.remark
        except (Skipped, Failed) as problem:
            cells = [""] * (len(self.columns) - len(labels) - 1)
            result, remark = "skipped" if isinstance(problem, Skipped) else "FAILED", str(problem)
        self.results[result] += 1
        self.print_cells([*labels, *cells, f"{result}: {remark}" if remark else result])


def tool_of(case: GpuCase | CpuCase) -> str:
    return case.command.split()[0]


def median_milliseconds(work: Work, runs: int) -> float:
    work()
    seconds = []
    for _ in range(runs):
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    return 1000 * statistics.median(seconds)


def cpu_name() -> str:
    found = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return found[1] if found else platform.machine()


def gpu_name() -> str:
    if not shutil.which("nvidia-smi"):
        return "unknown, as there is no nvidia-smi"
    query = ["nvidia-smi", "--query-gpu=name,memory.total,driver_version", "--format=csv,noheader"]
    return "; ".join(subprocess.run(query, capture_output=True, text=True, check=False).stdout.splitlines())


def gpu_table(bench: Bench, cases: list[GpuCase]) -> Counter[str]:
    print("## GPU\n")
    if reason := bench.why_no_gpu(cases):
        print(f"Skipped: {reason}\n")
        return Counter(skipped=len(cases))
    print(f"GPU, memory, driver: {gpu_name()}. Host: {cpu_name()}.")
    print(f"Medians of {bench.runs or GPU_RUNS} runs, from device memory to device memory.\n")
    table = Table(GPU_COLUMNS)
    table.print_head()
    for case in cases:
        table.print_row([case.command, case.scene.name], partial(bench.on_gpu, case))
    print(f"\n{GPU_NOTES}\n")
    return table.results


def cpu_table(bench: Bench, cases: list[CpuCase]) -> Counter[str]:
    cores = len(os.sched_getaffinity(0))
    print("## CPU\n")
    print(f"{cpu_name()}, {cores} threads. OpenCV {cv2.__version__}. Medians of {bench.runs or CPU_RUNS} runs.\n")
    table = Table(CPU_COLUMNS)
    table.print_head()
    for case in cases:
        for threads in sorted({1, cores}):
            table.print_row([case.command, case.scene.name, str(threads)], partial(bench.on_cpu, case, threads))
    print(f"\n{CPU_NOTES}\n")
    return table.results


def parse_arguments() -> argparse.Namespace:
    cases: list[GpuCase | CpuCase] = [*GPU_CASES, *CPU_CASES]
    tools = sorted({tool_of(case) for case in cases})
    files = sorted({f"  {path}" for case in cases for path in case.scene.files()})
    parser = argparse.ArgumentParser(
        prog="scripts/bench",
        description=__doc__,
        epilog="\n".join(["files read from DATA_DIR (a case whose files are missing is skipped):", *files]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("data", metavar="DATA_DIR", type=Path)
    parser.add_argument("-d", "--device", choices=["cpu", "cuda"], help="only this device's table")
    parser.add_argument(
        "-t", "--tool", action="append", choices=tools, metavar="TOOL", help="only this tool, such as cv-lk; may repeat"
    )
    parser.add_argument(
        "-b",
        "--runs",
        type=int,
        metavar="N",
        help=f"timed runs (default: {GPU_RUNS} on the GPU, {CPU_RUNS} on the CPU)",
    )
    arguments = parser.parse_args()
    if not arguments.data.is_dir():
        parser.error(f"{arguments.data} is not a folder")
    if arguments.runs is not None and arguments.runs < 1:
        parser.error("--runs must be at least 1")
    arguments.tool = arguments.tool or tools
    return arguments


def main() -> int:
    arguments = parse_arguments()
    results: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(os.environ["CV_BUILD"], "tools"), arguments.data, Path(scratch), arguments.runs)
        if arguments.device != "cpu":
            results += gpu_table(bench, [case for case in GPU_CASES if tool_of(case) in arguments.tool])
        if arguments.device != "cuda":
            results += cpu_table(bench, [case for case in CPU_CASES if tool_of(case) in arguments.tool])
    print(", ".join(f"{results[result]} {result.lower()}" for result in ("met", "MISSED", "FAILED", "skipped")))
    return 1 if results["FAILED"] else 0


if __name__ == "__main__":
    sys.exit(main())
