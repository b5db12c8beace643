"""Small videos, and how to run extract-flow on them."""

import os
import shutil
import time

import pytest

from support.builds import CPU, ENVIRONMENT, ROOT, execute
from support.files import y4m_bytes
from support.scenes import texture

EXTRACT_FLOW = ROOT / "scripts" / "extract-flow"
needs_programs = pytest.mark.skipif(
    not (shutil.which("ffmpeg") and shutil.which("parallel")), reason="ffmpeg or GNU parallel is not installed"
)
# The tools are those of the build under test, and no setting of the user's reaches GNU parallel.
SETTINGS = {"PATH": f"{CPU.folder}{os.pathsep}{ENVIRONMENT['PATH']}", "CV_DEVICE": "cpu", "PARALLEL": ""}


def clip(count=3, seed=0):
    return y4m_bytes([texture(48, 32, (k, k / 2), seed) for k in range(count)])


def write(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


def write_program(path, body):
    write(path, f"#!/usr/bin/env bash\n{body}\n".encode()).chmod(0o755)
    return path


def ffmpeg(*arguments, **options):
    done = execute(["ffmpeg", "-v", "error", *arguments], **options)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout


def extract(folder, *arguments, status=0, env=None, program=EXTRACT_FLOW, **options):
    """Run extract-flow in `folder`, where it must exit with `status`."""
    done = execute([program, *arguments], cwd=folder, env={**SETTINGS, "HOME": str(folder), **(env or {})}, **options)
    assert done.returncode == status, done.stderr.decode(errors="replace")
    return done


def causes(done):
    """What extract-flow said of each video."""
    lines = done.stderr.decode(errors="surrogateescape").splitlines()
    return dict(line.removeprefix("extract-flow: ").split(": ", 1) for line in lines)


def results(folder):
    """The files below `folder`, less the records of extract-flow and of -r."""
    paths = (
        path for path in folder.rglob("*") if path.is_file() and not {".extract-flow", ".cv-tools"} & set(path.parts)
    )
    return {str(path.relative_to(folder)): path for path in paths}


def contents(folder):
    return {name: path.read_bytes() for name, path in results(folder).items()}


def versions(folder):
    """For each file, something that changes when it is written again."""
    return {name: (path.stat().st_ino, path.stat().st_mtime_ns) for name, path in results(folder).items()}


def rewritten(folder, before):
    return {name for name, version in versions(folder).items() if before.get(name) != version}


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.2)
