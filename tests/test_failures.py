"""What the machine can do to a run: full disks, closed pipes, signals and failed allocations."""

import os
import resource
import signal
import time

import cv2
import numpy as np
import pytest

from support import builds
from support.batches import FLOW, contents, files_in, frame, frames, in_own_mounts, motions, save_sequence, start
from support.files import pgm_bytes, y4m_bytes

FIELD_BYTES = 12 + 48 * 40 * 8


@pytest.mark.parametrize("output", ["%d.flo", "all.tsv"])
def test_a_full_disk(cpu, tmp_path, output):
    save_sequence(tmp_path / "in", 30, (64, 64))
    command = [*FLOW, "-j", 4] if output == "%d.flo" else ["cv-features", "--descriptor", "sift"]
    cpu.run(*command, tmp_path / "in", "-o", tmp_path / "whole" / output)
    (tmp_path / "disk").mkdir()
    done = in_own_mounts(
        'cd "$1"; shift; mount -t tmpfs -o size=160k none disk && echo earlier >disk/all.tsv &&'
        ' { "$@"; status=$?; cp -r disk kept; exit $status; }',
        *(tmp_path, cpu.folder / command[0], *command[1:], "in", "-o", f"disk/{output}"),
    )
    assert done.returncode == 1
    assert done.stderr.endswith(b": cannot write: No space left on device\n")
    assert done.stderr.count(b"\n") == 1
    kept = contents(tmp_path / "kept")
    assert kept.pop("all.tsv") == b"earlier\n"
    assert kept.items() <= contents(tmp_path / "whole").items()
    assert bool(kept) == (output == "%d.flo")


def test_a_read_only_folder(cpu, tmp_path):
    save_sequence(tmp_path / "in", 30)
    (tmp_path / "disk").mkdir()
    for output in ("disk/%d.flo", "disk/new/%d.flo"):
        command = [cpu.folder / FLOW[0], "in", "-o", output]
        done = in_own_mounts('cd "$1"; shift; mount -t tmpfs -o ro none disk && "$@"', tmp_path, *command)
        assert (done.returncode, done.stderr.count(b"\n")) == (1, 1)
        assert b"0.flo: cannot " in done.stderr
        assert b"Read-only file system" in done.stderr


def test_a_file_in_the_place_of_a_folder(checked, tmp_path):
    save_sequence(tmp_path, 3)
    assert "Not a directory" in checked.refuse(1, *FLOW, tmp_path, "-o", tmp_path / "000.pgm/%d.flo")


def test_a_limit_on_file_size(cpu, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (FIELD_BYTES - 1,) * 2)

    line = cpu.refuse(1, *FLOW, "-", "-o", tmp_path / "%d.flo", stdin=y4m_bytes(frames(9)), preexec_fn=limit)
    assert line.endswith("0.flo: cannot write: File too large")
    assert files_in(tmp_path) == []


def test_a_failed_write_ends_the_run_though_the_pipe_is_open(checked):
    with start(checked, *FLOW, "-", "-o", "/dev/full") as process:
        process.stdin.write(y4m_bytes([frame(0), frame(1)]))
        process.stdin.flush()
        assert process.wait(timeout=60) == 1
        assert process.stderr.read() == b"cv-farneback: /dev/full: cannot write: No space left on device\n"


@pytest.mark.parametrize("ignored", [False, True])
def test_a_closed_pipe(device, tmp_path, ignored):
    save_sequence(tmp_path / "in", 60, (96, 96))
    command = ["cv-lk", tmp_path / "in", "--grid", 4, "--motion", "affine", "-o", tmp_path / "out/motion.tsv"]
    with start(device, *command, "--tracks", "-", restore_signals=not ignored) as process:
        assert process.stdout.readline().startswith(b"frame\t")
        process.stdout.close()
        outcome = (process.wait(timeout=60), process.stderr.read())
    assert outcome == ((1, b"cv-lk: stdout: cannot write: Broken pipe\n") if ignored else (-signal.SIGPIPE, b""))
    assert files_in(tmp_path / "out") == []


@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGINT, signal.SIGTERM, signal.SIGUSR1])
def test_a_signal_leaves_the_earlier_file(device, tmp_path, number):
    (tmp_path / "points.tsv").write_text("earlier")
    with start(device, "cv-features", "-", "-o", tmp_path / "points.tsv") as process:
        process.stdin.write(pgm_bytes(frame(0)))
        process.stdin.flush()
        while len(files_in(tmp_path)) < 2:
            assert process.poll() is None
            time.sleep(0.01)
        process.send_signal(number)
        assert process.wait(timeout=60) == -number
    assert contents(tmp_path) == {"points.tsv": b"earlier"}


@pytest.mark.parametrize("build", ["cpu", "racing"])
def test_a_signal_amid_many_writers(request, tmp_path, build):
    tools = request.getfixturevalue(build)
    (tmp_path / "clip").write_bytes(y4m_bytes(frames(2) * 2000))
    for attempt in range(8):
        out, number = tmp_path / str(attempt), (signal.SIGINT, signal.SIGTERM)[attempt % 2]
        out.mkdir()
        with start(tools, *FLOW, "-j", 8, tmp_path / "clip", "-o", out / "%d.flo") as process:
            while len(os.listdir(out)) <= 9 * attempt:
                assert process.poll() is None
            process.send_signal(number)
            assert (process.wait(timeout=60), process.stderr.read()) == (-number, b"")
        assert all(path.suffix == ".flo" and path.stat().st_size == FIELD_BYTES for path in out.iterdir())


def test_a_fifo_and_a_pipe_that_does_not_block(checked, tmp_path):
    (tmp_path / "clip").write_bytes(y4m_bytes([frame(i % 2) for i in range(21)]))
    os.mkfifo(tmp_path / "fifo")
    with start(checked, *FLOW, tmp_path / "clip", "-o", tmp_path / "fifo") as process:
        assert motions((tmp_path / "fifo").read_bytes()) == [1, -1] * 10
        assert process.wait(timeout=60) == 0
    ours, theirs = os.pipe()
    os.set_blocking(theirs, False)
    with start(checked, *FLOW, tmp_path / "clip", stdout=theirs), open(ours, "rb") as pipe:
        os.close(theirs)
        time.sleep(0.3)
        assert motions(pipe.read()) == [1, -1] * 10


def test_a_fifos_reader_sees_the_end_when_all_items_fail(checked, tmp_path):
    os.mkfifo(tmp_path / "fifo")
    with start(checked, *FLOW, tmp_path / "missing.png", "-o", tmp_path / "fifo") as process:
        assert builds.execute(["timeout", 60, "cat", tmp_path / "fifo"]).returncode == 0
        assert process.wait(timeout=60) == 1


def test_the_longest_file_name(checked, tmp_path):
    name = "n" * 251 + ".flo"
    checked.run(*FLOW, "-", "-o", tmp_path / name, stdin=y4m_bytes(frames(2)))
    assert files_in(tmp_path) == [name]


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    (folder / "in").mkdir()
    for name, image in zip(("0.png", "1.jpg", "2.pgm"), frames(3, (64, 64)), strict=True):
        cv2.imwrite(str(folder / "in" / name), image)
    (folder / "pairs.txt").write_text("in/0.png\tin/1.jpg\nin/1.jpg\tin/2.pgm\n")
    (folder / "points.csv").write_text("x,y\n30,30\n")
    builds.CPU.run("cv-features", "-n", 20, "in", "-o", "points.tsv", cwd=folder)
    builds.CPU.run("cv-sgm", "-q", "-D", 8, "-l", "pairs.txt", "-o", "disparity/%s.png", cwd=folder)
    return folder


ON_A_DEVICE = [
    [*FLOW, "in", "-m", "in/2.pgm", "--size", "24x24", "-o", "OUT/%a%s.jpg", "--occlusion", "OUT/%s.png"],
    ["cv-hsflow", "in", "--size", "16x16", "-r", "-o", "OUT/%s.png"],
    ["cv-sgm", "-D", 8, "-l", "pairs.txt", "-o", "OUT/%s.png"],
    ["cv-features", "-n", 20, "in", "-o", "OUT/%s.tsv"],
    ["cv-lk", "-P", "points.csv", "in", "-o", "OUT/tracks.tsv"],
    ["cv-match", "--sequence", "points.tsv", "--model", "affine", "-o", "OUT/%d.tsv"],
]
ON_THE_HOST = [
    ["cv-depth", "--focal", 9, "--baseline", 1, "disparity", "-o", "OUT/%s.npy"],
    ["cv-viz", "points.tsv", "in", "-o", "OUT/%s.png"],
]


def check_outcomes(tools, command, inputs, folder, environments):
    """Each run either succeeds in full or says why not, and leaves whole files alone."""

    def attempt(out, env):
        words = [str(word).replace("OUT", str(folder / out)) for word in command]
        return tools.attempt(*words, "-q", "-j", 2, cwd=inputs, env=env), contents(folder / out)

    whole, failures = attempt("whole", {})[1], 0
    for number, env in enumerate(environments):
        done, files = attempt(str(number), env)
        assert files == whole if done.returncode == 0 else files.items() <= whole.items(), (env, done.stderr)
        assert done.returncode == 0 or (done.returncode == 1 and done.stderr), (env, done.stderr)
        assert b"damaged" not in done.stderr, env
        failures += done.returncode
    assert failures > 0


@pytest.mark.parametrize("command", ON_A_DEVICE + ON_THE_HOST, ids=lambda command: command[0])
def test_any_host_allocation_may_fail(cpu, inputs, tmp_path, command):
    preload = {"LD_PRELOAD": str(builds.RELEASE / "tests" / "failing_malloc.so")}
    words = [str(word).replace("OUT", str(tmp_path / "counted")) for word in command]
    count = int(cpu.attempt(*words, "-q", "-j", 2, cwd=inputs, env=preload).stderr)
    orders = [*map(str, range(1, count + 1)), *(f"{number}+" for number in range(1, count, 5))]
    check_outcomes(cpu, command, inputs, tmp_path, [{**preload, "FAILING_ALLOCATION": order} for order in orders])


@pytest.mark.parametrize("command", ON_A_DEVICE, ids=lambda command: command[0])
def test_any_device_allocation_may_fail(inputs, tmp_path, command):
    orders = [{"SHIM_FAILING_ALLOCATION": f"{number}+"} for number in range(1, 7)]
    check_outcomes(builds.SHIM, command, inputs, tmp_path, orders)


def test_a_name_does_not_steer_an_error(checked, tmp_path):
    for path in save_sequence(tmp_path / "out of memory", 12)[:9]:
        path.write_bytes(b"P5 9 9 255\n")
    assert checked.attempt("cv-convert", "out of memory", "-o", "out/%s.pgm", cwd=tmp_path).returncode == 1
    assert files_in(tmp_path / "out") == ["009.pgm", "010.pgm", "011.pgm"]


def in_a_cgroup(cpu, folder, membership, files, *command):
    """The tool is shown these lines in /proc/self/cgroup, and these files under /sys/fs/cgroup."""
    (folder / "membership").write_text(membership)
    for name, text in files.items():
        (folder / "groups" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "groups" / name).write_text(f"{text}\n")
    script = 'cd "$1"; shift; mount --bind groups /sys/fs/cgroup && mount --bind membership /proc/$$/cgroup || exit 77'
    done = in_own_mounts(script + '; exec "$@"', folder, cpu.folder / command[0], *command[1:])
    if done.returncode == builds.SKIPPED:
        pytest.skip("cannot stand in for a cgroup here")
    return done


@pytest.mark.parametrize(
    ("controllers", "mounted"),
    [("cpu", "cpu"), ("cpu,cpuacct", "cpu"), ("cpuacct,cpu", "cpu"), ("cpuacct,cpu", "cpuacct,cpu"), ("", ".")],
)
def test_threads_follow_the_cgroup(cpu, tmp_path, controllers, mounted):
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("one core is the least anyway")
    quota = {"cpu.cfs_quota_us": 50000, "cpu.cfs_period_us": 100000} if controllers else {"cpu.max": "50000 100000"}
    files = {f"{mounted}/job/{name}": text for name, text in quota.items()}
    membership = f"5:cpuset:/other\n3:{controllers}:/job/step\n"
    done = in_a_cgroup(cpu, tmp_path, membership, files, *FLOW, "-v", *save_sequence(tmp_path, 2))
    assert b", 1 thread)" in done.stderr


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize(("cached", "status"), [(0, 1), (990 << 20, 0)])
def test_a_plan_beyond_what_the_cgroup_has_left_is_refused(cpu, tmp_path, version, cached, status):
    names, key = (["max", "current"], "") if version == 2 else (["limit_in_bytes", "usage_in_bytes"], "total_")
    values = dict(zip(names, (1024 << 20, 1000 << 20), strict=True), stat=f"{key}inactive_file {cached}")
    files = {f"{'.' if version == 2 else 'memory'}/job/memory.{name}": text for name, text in values.items()}
    command = [*FLOW, "--size", "1000x1000", *save_sequence(tmp_path, 2), "-o", "out.flo"]
    done = in_a_cgroup(cpu, tmp_path, "0::/job\n" if version == 2 else "4:memory:/job\n", files, *command)
    assert (done.returncode, (tmp_path / "out.flo").exists()) == (status, status == 0)
    assert (b" MiB needed, 24 free)" in done.stderr) == (status == 1)


def test_a_batch_without_memory_gives_up(tmp_path):
    clip = y4m_bytes(frames(2) * 50)
    done = builds.SHIM.attempt(*FLOW, "-", "-o", tmp_path / "%d.flo", stdin=clip, env={"SHIM_FAILING_ALLOCATION": "1+"})
    lines = done.stderr.decode().splitlines()
    assert (done.returncode, len(lines), files_in(tmp_path)) == (1, 9, [])
    assert lines[0].startswith("cv-farneback: stdin: out of GPU memory")
    assert "giving up" in lines[-1]


@pytest.mark.gpu
def test_a_pair_too_large_for_the_gpu(real_gpu, tmp_path):
    (tmp_path / "big.pgm").write_bytes(pgm_bytes(np.zeros((16, 16), np.uint8)) * 2)
    command = ["cv-hsflow", "-p", "accurate", "--occlusion", tmp_path / "o.png", "--size", "32768x32768"]
    assert "out of GPU memory" in real_gpu.refuse(1, *command, tmp_path / "big.pgm", "-o", tmp_path / "f.flo")
    assert files_in(tmp_path) == ["big.pgm"]


@pytest.mark.parametrize("limit", [resource.RLIMIT_DATA, resource.RLIMIT_AS])
def test_many_threads_fit_under_a_memory_cap(cpu, tmp_path, limit):
    def cap():
        resource.setrlimit(limit, (256 << 20,) * 2)

    save_sequence(tmp_path, 120)
    assert len(cpu.run(*FLOW, "-j", 32, tmp_path, preexec_fn=cap, stdin=b"")) == 119 * FIELD_BYTES
