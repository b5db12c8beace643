"""Batches long enough for all the engine's threads and workers, and what they say of themselves."""

import os
import pty
import re
import time

import pytest

from support import builds
from support.batches import FLOW, contents, files_in, frame, frames, save_sequence, start
from support.files import pgm_bytes, save, y4m_bytes

COUNT = 100
COMMANDS = {
    "farneback": [*FLOW, "in", "-o", "OUT/%a%d.jpg", "--occlusion", "OUT/%d.png"],
    "step": [*FLOW, "--step", 2, "clip.y4m", "-f", "tsv", "-o", "OUT/all.tsv"],
    "warm start": [*FLOW, "--warm-start", "-", "-o", "OUT/%d.flo"],
    "hsflow": ["cv-hsflow", "-", "-o", "OUT/%d.flo"],
    "sgm": ["cv-sgm", "-D", 8, "in", "clip.y4m", "-o", "OUT/%s.png"],
    "features": ["cv-features", "in", "-o", "OUT/all.tsv"],
    "lk": ["cv-lk", "in", "--motion", "affine", "-o", "OUT/motion.tsv", "--tracks", "OUT/tracks.tsv"],
    "match": ["cv-match", "--sequence", "points", "--model", "affine", "-o", "OUT/%d.tsv"],
    "resumed": [*FLOW, "-r", "--step", 20, "-", "-o", "OUT/%d.flo"],
    "eval": ["cv-eval", "-r", "flow", "flow", "-o", "OUT/scores.tsv"],
    "viz": ["cv-viz", "flow", "-o", "OUT/all.y4m"],
}


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    save_sequence(folder / "in", COUNT, (64, 56))
    (folder / "clip.y4m").write_bytes(y4m_bytes(frames(COUNT + 1, (64, 56))[1:]))
    builds.CPU.run("cv-features", "in", "-o", "points/%s.tsv", cwd=folder)
    builds.CPU.run(*FLOW, "in", "-o", "flow/%s.flo", cwd=folder)
    return folder


def results(tools, name, inputs, out, threads):
    words = [str(word).replace("OUT", str(out)) for word in COMMANDS[name]]
    tools.run(*words, "-j", threads, cwd=inputs, stdin=(inputs / "clip.y4m").read_bytes())
    assert files_in(out)
    return contents(out)


def workers_of(done):
    return int(re.search(rb"workers: (\d+)", done.stderr)[1])


@pytest.mark.parametrize("name", COMMANDS)
def test_the_bytes_do_not_depend_on_threads(device, inputs, tmp_path, name):
    assert results(device, name, inputs, tmp_path / "8", 8) == results(device, name, inputs, tmp_path / "1", 1)


@pytest.mark.parametrize("name", COMMANDS)
def test_no_data_race(cpu, racing, inputs, tmp_path, name):
    assert results(racing, name, inputs, tmp_path / "8", 8) == results(cpu, name, inputs, tmp_path / "1", 1)


@pytest.fixture(params=["checked", "racing", pytest.param("real_gpu", marks=pytest.mark.gpu)])
def watched(request):
    return request.getfixturevalue(request.param)


def test_one_bad_file_among_a_hundred(watched, tmp_path):
    paths = save_sequence(tmp_path / "in", COUNT)
    watched.run(*FLOW, "-j", 1, tmp_path / "in", "-o", tmp_path / "whole/%s.flo")
    paths[70].write_bytes(paths[70].read_bytes()[:-1])
    line = watched.refuse(1, *FLOW, "-j", 8, tmp_path / "in", "-o", tmp_path / "out/%s.flo")
    assert line.endswith("070.pgm: truncated PNM")
    whole = contents(tmp_path / "whole")
    assert contents(tmp_path / "out") == {name: whole[name] for name in whole.keys() - {"069.flo", "070.flo"}}


def test_workers_give_way_to_large_frames_and_come_back(watched, tmp_path):
    sizes = [(48, 40)] * 50 + [(400, 300), (50, 41)] * 3 + [(48, 40)] * 130
    for view in range(2):
        (tmp_path / str(view)).write_bytes(
            b"".join(pgm_bytes(frame(i % 5 * (1 - view), s)) for i, s in enumerate(sizes))
        )
    command = ["cv-sgm", "-D", 8, "-v", tmp_path / "0", tmp_path / "1", "-j"]
    alone, together = watched.attempt(*command, 1), watched.attempt(*command, 8)
    assert (together.returncode, together.stdout) == (0, alone.stdout)
    assert workers_of(alone) == 1 < workers_of(together)


def test_an_item_that_fails_on_a_worker_fails_once(watched, tmp_path):
    paths = save_sequence(tmp_path / "in", COUNT)
    save(paths[60], frame(0, (47, 40)))
    command = ["cv-features", "-j", 8, "-m", paths[0], tmp_path / "in", "-o", tmp_path / "out/%s.tsv"]
    assert "060.pgm: the image is 47x40" in watched.refuse(1, *command)
    assert len(files_in(tmp_path / "out")) == COUNT - 1


@pytest.mark.gpu
@pytest.mark.parametrize("size", [(340, 256), (1280, 960)])
def test_workers_and_pinned_memory_on_a_gpu(real_gpu, size):
    clip = y4m_bytes(frames(7, size) * 12)
    command = [*FLOW, "-v", "-f", "tsv", "-", "-j"]
    alone, together = real_gpu.attempt(*command, 1, stdin=clip), real_gpu.attempt(*command, 8, stdin=clip)
    assert (together.returncode, together.stdout) == (0, alone.stdout)
    assert workers_of(together) > 1


def test_a_worker_without_memory_hands_its_item_back(tmp_path):
    clip = y4m_bytes(frames(8, (16, 12)) * 5)
    command = ["cv-sgm", "-q", "-D", 4, "--side-by-side", "-j", 2, "-"]
    expected = builds.CPU.run(*command, stdin=clip)
    for failing in (4, 6):
        assert builds.SHIM.run(*command, stdin=clip, env={"SHIM_FAILING_ALLOCATION": str(failing)}) == expected


def test_a_warning_is_given_once_for_all_workers(checked, inputs):
    done = checked.attempt("cv-features", "-j", 8, "-P", "-", "in", "-o", "/dev/null", stdin=b"99 99\n", cwd=inputs)
    assert (done.returncode, done.stderr.count(b"outside")) == (0, 1)


def test_verbose_ends_with_the_limit(checked):
    with start(checked, *FLOW, "-v", "-", "-o", "/dev/null") as process:
        process.stdin.write(y4m_bytes([frame(0)] * 3))
        process.stdin.flush()
        while b"device:" not in process.stderr.readline():
            pass
        time.sleep(1)
        lines = process.communicate(timeout=60)[1].decode().splitlines()
    assert re.search(r"start-up [\d.]+, read [\d.]+, decode [\d.]+, compute [\d.]+, encode [\d.]+, write", lines[-2])
    assert lines[-1].startswith("cv-farneback: the limit was read: ")


def on_a_terminal(tools, *arguments, **options):
    """What stderr shows while stdout is read slowly."""
    ours, theirs = pty.openpty()
    with start(tools, *FLOW, *arguments, stderr=theirs, **options) as process:
        os.close(theirs)
        process.stdout.read(200000)
        time.sleep(0.3)
        process.communicate(timeout=60)
    shown = b""
    try:
        while True:
            shown += os.read(ours, 4096)
    except OSError:
        os.close(ours)
    return shown


def test_progress_on_a_terminal(checked, inputs):
    shown = on_a_terminal(checked, inputs / "in")
    assert re.match(rb"\rcv-farneback: \[=* *\] \d+/99, [\d.]+/s, 0:\d\d:\d\d left\x1b\[K", shown)
    assert shown.endswith(b"\r\x1b[K")
    assert on_a_terminal(checked, inputs / "in", "-q") == b""
    with open(inputs / "clip.y4m", "rb") as clip:
        assert re.match(rb"\rcv-farneback: \d+ done, [\d.]+/s", on_a_terminal(checked, "-", stdin=clip))


@pytest.mark.gpu
def test_eight_processes_share_a_gpu(real_gpu, inputs, tmp_path):
    command = [*FLOW, inputs / "in", "-o"]
    real_gpu.run(*command, tmp_path / "whole/%d.flo")
    processes = [start(real_gpu, *command, tmp_path / "out/%d.flo", "-s", f"{k}/8") for k in range(8)]
    assert [(process.communicate(timeout=300), process.returncode) for process in processes] == [((b"", b""), 0)] * 8
    assert contents(tmp_path / "out") == contents(tmp_path / "whole")
