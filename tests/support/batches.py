"""Small sequences, and ways to look at what a batch has left."""

import functools
import subprocess

import numpy as np
import pytest

from support.builds import ENVIRONMENT, execute
from support.files import read_flo, save
from support.scenes import texture

RECORD = ".cv-tools"
FLOW = ["cv-farneback", "--iterations", 3]


@functools.cache
def frame(shift, size=(48, 40)):
    return texture(*size, (shift, 0))


def frames(count, size=(48, 40)):
    """No two are alike, nor are the results of any two pairs."""
    scene = texture(size[0] + 2, size[1] + count)
    return [scene[i : i + size[1], i % 3 : i % 3 + size[0]].copy() for i in range(count)]


def save_frames(folder, shifts_by_name):
    return [save(folder / name, frame(shift)) for name, shift in shifts_by_name.items()]


def save_sequence(folder, count, size=(48, 40)):
    return [save(folder / f"{i:03}.pgm", image) for i, image in enumerate(frames(count, size))]


def motions(data):
    return [round(float(np.median(field[..., 0]))) for field in read_flo(data)]


def files_in(folder):
    """Hidden ones too, but for the record of -r."""
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file() and path.name != RECORD)


def contents(folder):
    return {name: (folder / name).read_bytes() for name in files_in(folder)}


def identities(folder):
    return {name: ((folder / name).stat().st_ino, (folder / name).stat().st_mtime_ns) for name in files_in(folder)}


def rewritten(before, folder):
    return sorted(name for name, identity in identities(folder).items() if before.get(name) != identity)


def in_own_mounts(script, *arguments):
    """Runs a shell script that may mount file systems, which no one else sees."""
    unshare = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    if execute([*unshare, "mount -t tmpfs none /tmp"]).returncode != 0:
        pytest.skip("cannot mount a small file system here")
    return execute([*unshare, script, "sh", *arguments], env={"CV_DEVICE": "cpu"})


def start(tools, tool, *arguments, **options):
    argv = [str(word) for word in (tools.folder / tool, *arguments)]
    pipe, env = subprocess.PIPE, {**ENVIRONMENT, "CV_DEVICE": tools.device}
    return subprocess.Popen(argv, **{"stdin": pipe, "stdout": pipe, "stderr": pipe, "env": env, **options})
