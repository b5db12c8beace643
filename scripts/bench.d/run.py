"""What the benchmark's tables share: running the tools, and printing rows."""

import csv
import re
import subprocess
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np

from cases import CpuCase, GpuCase, Image, Scene


class Skipped(Exception):
    """A case lacks something that it needs."""


class Failed(Exception):
    """A tool could not do its case."""


@dataclass(frozen=True)
class Measurement:
    cells: list[str]
    met: bool | None  # None where there is no target
    remark: str = ""


@dataclass(frozen=True)
class Bench:
    build: Path
    data: Path
    scratch: Path
    runs: int | None

    def program(self, name: str, folder: str = "tools") -> Path:
        if not (self.build / folder / name).is_file():
            raise Skipped(f"{name} is not built")
        return self.build / folder / name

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
        argv = [str(self.program(tool)), *options, *arguments]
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
            cells, remark = measured.cells, measured.remark
            result = {True: "met", False: "MISSED", None: "no target"}[measured.met]
        except (Skipped, Failed) as problem:
            cells = [""] * (len(self.columns) - len(labels) - 1)
            result, remark = "skipped" if isinstance(problem, Skipped) else "FAILED", str(problem)
        self.results[result] += 1
        self.print_cells([*labels, *cells, f"{result}: {remark}" if remark else result])


def tool_of(case: GpuCase | CpuCase) -> str:
    return case.command.split()[0]
