"""Time whole batches from command to exit, with their files in the page cache."""

import os
import re
import shutil
import statistics
import subprocess
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from cases import HAWK, KITTI, Image, resized
from run import Bench, Failed, Measurement, Skipped, Table

COLUMNS = {"Work": -58, "Measured": 14, "Target": 14, "Result": -6}
RUNS, SINGLE_RUNS = 3, 9
STEREO_PAIRS, PEER_PAIRS, VIDEO_FRAMES, SMALL_FRAMES = 2000, 50, 2000, 10000
FEW_FRAMES, MANY_FRAMES = 200, 20000
VIEWS = 16  # of a scene, which a long input repeats
NOTES = f"""Medians of {RUNS} runs ({SINGLE_RUNS} for one pair). The codecs alone are tests/bench/codec_rate.c.
The Python loop runs imread, StereoSGBM in its fastest mode on all threads, and imwrite, over {PEER_PAIRS} pairs."""


def swaying(scene: Image) -> list[Image]:
    """Views that move by two pixels a frame, there and back."""
    return [np.roll(scene, 2 * abs(view - VIEWS // 2), axis=1) for view in range(VIEWS)]


def run_watched(argv: list[str], folder: Path) -> tuple[float, float]:
    """Seconds and peak MiB. The peak is read from /proc, since getrusage() would count this process too."""
    peak, start = 0, time.perf_counter()
    with subprocess.Popen(argv, cwd=folder, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(OSError):
                found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
                peak = int(found[1]) if found else peak
            time.sleep(0.0005)
    if process.returncode != 0:
        raise Failed(f"exit status {process.returncode}")
    return time.perf_counter() - start, peak / 1024


@dataclass(frozen=True)
class Batches:
    """Each case makes its input in `folder`, where its commands run."""

    bench: Bench
    device: str
    folder: Path

    def argv(self, command: str) -> list[str]:
        tool, *words = command.split()
        return [str(self.bench.program(tool)), "-d", self.device, *words]

    def seconds(self, command: str, runs: int = RUNS) -> tuple[float, str]:
        """The median, and the stage that was the limit."""
        times, limit = [], ""
        for _ in range(runs):
            shutil.rmtree(self.folder / "out", ignore_errors=True)
            start = time.perf_counter()
            done = subprocess.run(
                [*self.argv(command), "-v"], cwd=self.folder, capture_output=True, text=True, check=False
            )
            times.append(time.perf_counter() - start)
            if done.returncode != 0:
                raise Failed(" ".join(done.stderr.split()))
            limit = done.stderr.rpartition("the limit was ")[2].partition(":")[0]
        return statistics.median(times), limit

    def rate(self, command: str, items: int, target: int) -> Measurement:
        seconds, limit = self.seconds(command)
        rate = items / seconds
        return Measurement([f"{rate:.0f} pairs/s", f"{target} pairs/s"], rate >= target, f"the limit is {limit}")

    def copy_stereo_pairs(self, count: int) -> list[str]:
        self.bench.images(KITTI)
        names = [f"{view}/{index:06}.png" for index in range(count) for view in ("left", "right")]
        for name in names:
            view = name.partition("/")[0]
            (self.folder / view).mkdir(exist_ok=True)
            shutil.copyfile(self.bench.data / KITTI.folder / f"{view}.png", self.folder / name)
        return names

    def write_small_frames(self, name: str, count: int) -> None:
        views = [cv2.imencode(".jpg", view)[1] for view in swaying(resized(self.bench.images(HAWK)[0], 340, 256))]
        (self.folder / name).mkdir()
        for index in range(count):
            (self.folder / name / f"{index:05}.jpg").write_bytes(views[index % VIEWS].tobytes())

    def codec_rate(self, names: list[str]) -> float:
        argv = [str(self.bench.program("codec_rate", "tests")), "out/000000.png", *names]
        done = subprocess.run(argv, cwd=self.folder, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            raise Failed(done.stderr.strip())
        return float(done.stdout)

    def python_loop_rate(self, names: list[str]) -> float:
        cv2.setNumThreads(len(os.sched_getaffinity(0)))
        matcher = cv2.StereoSGBM.create(0, 128, 5, 200, 800, mode=cv2.STEREO_SGBM_MODE_SGBM_3WAY)
        start = time.perf_counter()
        for index in range(PEER_PAIRS):
            left, right = (cv2.imread(str(self.folder / name), 0) for name in names[2 * index : 2 * index + 2])
            if left is None or right is None:
                raise Failed("OpenCV cannot read the pair")
            sixteenths = np.asarray(matcher.compute(left, right))
            if not cv2.imwrite(str(self.folder / f"out/peer{index}.png"), sixteenths.clip(0).astype(np.uint16) * 16):
                raise Failed("OpenCV cannot write its result")
        return PEER_PAIRS / (time.perf_counter() - start)

    def stereo(self) -> Measurement:
        names = self.copy_stereo_pairs(STEREO_PAIRS)
        seconds, limit = self.seconds("cv-sgm -D 128 left right -o out/%s.png")
        ours, loop = STEREO_PAIRS / seconds, self.python_loop_rate(names)
        codecs = statistics.median(self.codec_rate(names) for _ in range(RUNS))
        target = max(0.8 * codecs, 5 * loop)
        remark = (
            f"{100 * ours / codecs:.0f}% of the codecs' {codecs:.0f}, target 80; "
            f"{ours / loop:.1f}x the Python loop's {loop:.1f}, target 5; the limit is {limit}"
        )
        return Measurement([f"{ours:.0f} pairs/s", f"{target:.0f} pairs/s"], ours >= target, remark)

    def video(self) -> Measurement:
        chroma = bytes([128]) * (1920 * 1080 // 2)
        views = [b"FRAME\n" + view.tobytes() + chroma for view in swaying(self.bench.images(HAWK)[0])]
        with open(self.folder / "clip.y4m", "wb") as clip:
            clip.write(b"YUV4MPEG2 W1920 H1080 F25:1 C420jpeg\n")
            clip.writelines(views[index % VIEWS] for index in range(VIDEO_FRAMES))
        return self.rate("cv-farneback clip.y4m -o /dev/null", VIDEO_FRAMES - 1, 500)

    def small_frames(self) -> Measurement:
        self.write_small_frames("frames", SMALL_FRAMES)
        return self.rate("cv-farneback frames -o out/flow_%a_%05d.jpg", SMALL_FRAMES - 1, 2000)

    def one_pair(self) -> Measurement:
        left, right = self.copy_stereo_pairs(1)
        seconds, limit = self.seconds(f"cv-sgm -D 128 {left} {right} -o out/disparity.png", SINGLE_RUNS)
        return Measurement([f"{seconds:.3f} s", "0.4 s"], seconds <= 0.4, f"the limit is {limit}")

    def memory(self) -> Measurement:
        peaks = []
        for count in (FEW_FRAMES, MANY_FRAMES):
            self.write_small_frames(str(count), count)
            peaks.append(run_watched(self.argv(f"cv-farneback {count} -o out/%s_%a.jpg"), self.folder)[1])
        growth = 100 * (peaks[1] / peaks[0] - 1)
        return Measurement([f"{growth:+.1f}%", "10%"], growth <= 10, f"{peaks[0]:.1f} and {peaks[1]:.1f} MiB")


MEMORY_CASE = f"Peak memory, {MANY_FRAMES:,} frames of 340x256 against {FEW_FRAMES}"
CASES: dict[str, tuple[str, Callable[[Batches], Measurement]]] = {
    f"cv-sgm -D 128, {STEREO_PAIRS:,} KITTI PNG pairs to PNG": ("cv-sgm", Batches.stereo),
    f"cv-farneback, {VIDEO_FRAMES:,} frames of 1080p Y4M to /dev/null": ("cv-farneback", Batches.video),
    f"cv-farneback, {SMALL_FRAMES:,} JPEGs of 340x256 to x and y JPEGs": ("cv-farneback", Batches.small_frames),
    "cv-sgm -D 128, one KITTI pair": ("cv-sgm", Batches.one_pair),
    MEMORY_CASE: ("cv-farneback", Batches.memory),
}


def measure(bench: Bench, device: str, case: Callable[[Batches], Measurement]) -> Measurement:
    folder = bench.scratch / "batch"
    folder.mkdir()
    try:
        return case(Batches(bench, device, folder))
    except OSError as problem:
        raise Skipped(f"its input cannot be written: {problem.strerror}") from problem
    finally:
        shutil.rmtree(folder)


def batch_table(bench: Bench, tools: list[str], device: str) -> Counter[str]:
    """The speed targets are for a GPU, so the CPU runs the memory case alone."""
    print(f"## Batches on {'the CPU' if device == 'cpu' else 'a GPU'}\n")
    print(f"{len(os.sched_getaffinity(0))} threads. From command to exit, with the files in the page cache.\n")
    table = Table(COLUMNS)
    table.print_head()
    for title, (tool, case) in CASES.items():
        if tool in tools and (device != "cpu" or title == MEMORY_CASE):
            table.print_row([title], partial(measure, bench, device, case))
    print("" if device == "cpu" else f"\n{NOTES}\n")
    return table.results
