"""The record of a release, as docs/compatibility.md lays it out, and how its commands are run."""

import hashlib
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from support.builds import ROOT, execute
from support.files import read_table

RECORDS = Path(__file__).parent
SEAL = "SHA256SUMS"
# extract-flow stores a video's time, which a checkout does not keep.
INPUT_TIME = 1_000_000_000


def releases():
    return sorted(folder for folder in RECORDS.glob("[0-9]*") if folder.is_dir())


def files_below(folder):
    return {str(path.relative_to(folder)): path for path in sorted(folder.rglob("*")) if path.is_file()}


def checksums(release):
    files = files_below(release)
    return "".join(
        f"{hashlib.sha256(files[name].read_bytes()).hexdigest()}  {name}\n" for name in files if name != SEAL
    )


def read_rows(release, name):
    return read_table((release / name).read_bytes())


@dataclass(frozen=True)
class Case:
    """A line of commands.txt."""

    release: Path
    name: str
    status: int
    hold: str
    command: str

    def __str__(self):
        return f"{self.release.name}/{self.name}"

    @property
    def stored(self):
        return self.release / "stored" / self.name


def read_cases(release):
    lines = (release / "commands.txt").read_text().splitlines()
    rows = [line.split(maxsplit=3) for line in lines if line and not line.startswith("#")]
    return [Case(release, name, int(status), hold, command) for name, status, hold, command in rows]


def copy_release(release, copy):
    """Commands read a copy, so that a faulty tool cannot harm the record."""
    shutil.copytree(release, copy)
    for path in files_below(copy).values():
        os.utime(path, (INPUT_TIME, INPUT_TIME))
    return copy


def link_inputs(copy, folder):
    """Make `folder` a place to run commands in. files_below() does not follow its links."""
    for name in ("inputs", "stored"):
        (folder / name).symlink_to(copy / name)


def settings(tools, folder):
    path = os.pathsep.join([str(tools.folder), str(ROOT / "scripts"), os.environ["PATH"]])
    cleared = {"PARALLEL": "", "SLURM_ARRAY_TASK_ID": ""}
    return {"PATH": path, "CV_DEVICE": tools.device, "HOME": str(folder.parent), **cleared}


def run_case(case, tools, folder):
    """Run the command, which must give its status and leave stdout empty."""
    done = execute(["bash", "-e", "-o", "pipefail", "-c", case.command], cwd=folder, env=settings(tools, folder))
    assert (done.returncode, done.stdout) == (case.status, b""), f"{case.command}\n{done.stderr.decode()}"
