"""Run clang-tidy, on all cores, over what a build folder compiles.

The .cu files are read as the tests' CUDA shim compiles them, so no CUDA toolkit is needed.
"""

import argparse
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
# At its own limit of 225,000 steps a function, the analyzer takes four times as long.
ANALYZER_LIMIT = ["-Xclang", "-analyzer-config", "-Xclang", "max-nodes=40000"]


@dataclass(frozen=True)
class Unit:
    source: Path
    folder: Path
    flags: list[str]


def read_units(build: Path) -> list[Unit]:
    """Each source once per instruction set, though the build compiles many again for the shim."""
    units: dict[tuple[Path, bool], Unit] = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        folder = Path(entry["directory"])
        source = (folder / entry["file"]).resolve()
        flags = [word for word in shlex.split(entry["command"]) if word.startswith(("-I", "-D", "-std=", "-m"))]
        units.setdefault((source, "-mavx2" in flags), Unit(source, folder, flags + ANALYZER_LIMIT))
    return list(units.values())


def findings(unit: Unit) -> str:
    command = ["clang-tidy", "--quiet", f"--config-file={ROOT / '.clang-tidy'}", str(unit.source), "--", *unit.flags]
    done = subprocess.run(command, cwd=unit.folder, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode == 0:
        return ""
    return done.stdout or f"{unit.source}: clang-tidy failed\n{done.stderr}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("names", nargs="*", help="check only the sources whose path holds one of these")
    arguments = parser.parse_args()
    names = arguments.names or [""]
    units = [
        unit
        for unit in read_units(arguments.build)
        if any(name in os.path.relpath(unit.source, ROOT) for name in names)
    ]
    if not units:
        parser.error("no source to check")

    failures = 0
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for text in pool.map(findings, units):
            print(text, end="", flush=True)
            failures += bool(text)
    print(f"findings in {failures} of {len(units)} translation units")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
