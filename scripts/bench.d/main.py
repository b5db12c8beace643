"""Time the tools: on the GPU beside the peers' recorded times, on the CPU beside OpenCV, and in batches.
Score them against truth, beside OpenCV.

Prints Markdown tables. A missed target is marked; the exit status is 1 only if a tool fails.
The batches need 7 GB in TMPDIR.
CV_BUILD names the build folder; with CV_PREBUILT=1 it is used as it is.
"""

import argparse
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
from functools import partial
from pathlib import Path

import cv2

from accuracy import TASKS, accuracy_tables
from batches import batch_table
from cases import CPU_CASES, CPU_NOTES, GPU_CASES, GPU_NOTES, CpuCase, GpuCase, Work
from growth import growth_table
from run import Bench, Measurement, Table, tool_of

GPU_RUNS, CPU_RUNS = 101, 5
PARTS = ["items", "batches", "accuracy", "growth"]

# Titles and widths; a negative width aligns left.
GPU_COLUMNS = {"Command": -31, "Input": -29, "ms": 7, "Target": 6, "Peer, its ms, our speed-up": -45, "Result": -6}
CPU_COLUMNS = {
    "Command": -31,
    "Input": -29,
    "Threads": 7,
    "ms": 7,
    "OpenCV": -10,
    "Its ms": 7,
    "Speed-up": 8,
    "Target": 6,
    "Result": -6,
}


def on_gpu(bench: Bench, case: GpuCase) -> Measurement:
    arguments = ["-d", "cuda", *bench.operands(case.scene, bench.images(case.scene), bench.points(case.scene))]
    ours = bench.milliseconds(case.command, bench.runs or GPU_RUNS, *arguments)
    peers = "; ".join(f"{name} {theirs:.2f} {theirs / ours:.1f}x" for name, theirs in case.peers)
    cells = [f"{ours:.3f}", f"{case.target_ms:.2f}", peers]
    if case.target_mib is None:
        return Measurement(cells, ours <= case.target_ms)
    memory = bench.mebibytes(case.command, *arguments)
    met = ours <= case.target_ms and memory <= case.target_mib
    return Measurement(cells, met, f"{memory:.0f} MiB, target {case.target_mib}")


def on_cpu(bench: Bench, case: CpuCase, threads: int) -> Measurement:
    images, points, runs = bench.images(case.scene), bench.points(case.scene), bench.runs or CPU_RUNS
    ours = bench.milliseconds(
        case.command, runs, "-d", "cpu", "-j", str(threads), *bench.operands(case.scene, images, points)
    )
    cv2.setNumThreads(threads)
    theirs = median_milliseconds(case.prepare_peer(images, points), runs)
    cells = [f"{ours:.1f}", case.peer, f"{theirs:.1f}", f"{theirs / ours:.2f}x"]
    if case.target_ratio is None:
        return Measurement([*cells, ""], None)
    return Measurement([*cells, f"{case.target_ratio:g}x"], theirs / ours >= case.target_ratio)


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
    print(f"GPU, memory, driver: {gpu_name()}. Host: {cpu_name()}.")
    print(f"Medians of {bench.runs or GPU_RUNS} runs, from device memory to device memory.\n")
    table = Table(GPU_COLUMNS)
    table.print_head()
    for case in cases:
        table.print_row([case.command, case.scene.name], partial(on_gpu, bench, case))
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
            table.print_row([case.command, case.scene.name, str(threads)], partial(on_cpu, bench, case, threads))
    print(f"\n{CPU_NOTES}\n")
    return table.results


def parse_arguments() -> argparse.Namespace:
    cases: list[GpuCase | CpuCase] = [*GPU_CASES, *CPU_CASES]
    tools = sorted({tool_of(case) for case in cases})
    trials = [trial for task in TASKS for trial in task.trials]
    paths = {path for scene in (*(case.scene for case in cases), *(t.scene for t in trials)) for path in scene.files()}
    files = sorted(f"  {path}" for path in paths | {Path(trial.scene.folder, trial.truth) for trial in trials})
    parser = argparse.ArgumentParser(
        prog="scripts/bench",
        description=__doc__,
        epilog="\n".join(["files read from DATA_DIR (a case whose files are missing is skipped):", *files]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("data", metavar="DATA_DIR", type=Path)
    parser.add_argument("-d", "--device", choices=["cpu", "cuda"], help="only this device's tables")
    parser.add_argument("--only", choices=PARTS, action="append", help="only these tables; may repeat")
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
    arguments.only = arguments.only or (PARTS[:3] if arguments.tool else PARTS)
    arguments.tool = arguments.tool or tools
    return arguments


def main() -> int:
    arguments = parse_arguments()
    results: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(os.environ["CV_BUILD"]), arguments.data, Path(scratch), arguments.runs)
        on_gpu_cases = [case for case in GPU_CASES if tool_of(case) in arguments.tool]
        devices = [arguments.device] if arguments.device else ["cuda", "cpu"]
        if "cuda" in devices and (reason := bench.why_no_gpu(on_gpu_cases)):
            print(f"## GPU\n\nSkipped: {reason}\n")
            results["skipped"] += len(on_gpu_cases)
            devices.remove("cuda")
        if "cuda" in devices and "items" in arguments.only:
            results += gpu_table(bench, on_gpu_cases)
        if "cpu" in devices and "items" in arguments.only:
            results += cpu_table(bench, [case for case in CPU_CASES if tool_of(case) in arguments.tool])
        for device in devices if "batches" in arguments.only else []:
            results += batch_table(bench, arguments.tool, device)
        if devices and "accuracy" in arguments.only:
            results += accuracy_tables(bench, arguments.tool, devices[0])
        if "cpu" in devices and "growth" in arguments.only:
            results += growth_table(bench)
    print(", ".join(f"{results[result]} {result.lower()}" for result in ("met", "MISSED", "FAILED", "skipped")))
    return 1 if results["FAILED"] else 0


if __name__ == "__main__":
    sys.exit(main())
