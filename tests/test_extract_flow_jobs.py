"""extract-flow's jobs: how they share GPUs and threads, and how they stop. Mocks stand in for the GPUs."""

import os
import pty
import signal
import subprocess
from collections import Counter
from contextlib import suppress
from pathlib import Path

import pytest

from support.builds import CPU, ENVIRONMENT
from support.videos import (
    EXTRACT_FLOW,
    SETTINGS,
    causes,
    clip,
    contents,
    extract,
    needs_programs,
    wait_until,
    write,
    write_program,
)

pytestmark = needs_programs


def set_up(folder, videos, action):
    """Videos, three GPUs, and a tool that does `action` on each video. Returns the arguments and environment."""
    for number in range(videos):
        write(folder / f"videos/{number}.y4m", clip())
    write_program(folder / "bin/nvidia-smi", "printf 'GPU %d: Mock (UUID: GPU-0)\\n' 0 1 2")
    real = CPU.folder / "cv-farneback"
    tool = write_program(
        folder / "bin/tool", f'[[ $* == *" -j "* ]] || exec "{real}" "$@" -d cpu\nreal="{real}"\n{action}'
    )
    env = {**SETTINGS, "PATH": f"{folder}/bin:{SETTINGS['PATH']}", "HOME": str(folder), "TMPDIR": str(folder)}
    return ["--tool", tool, "videos", "-o", "flow"], env


def start(folder, arguments, env, under=(), **options):
    inherited = {name: value for name, value in ENVIRONMENT.items() if name != "CUDA_VISIBLE_DEVICES"}
    return subprocess.Popen(
        [*under, EXTRACT_FLOW, *arguments], cwd=folder, env={**inherited, **env}, start_new_session=True, **options
    )


def is_running(pid):
    with suppress(FileNotFoundError, ProcessLookupError):
        return Path(f"/proc/{pid}/stat").read_text().rsplit(") ", 1)[1][0] != "Z"
    return False


@pytest.mark.parametrize(
    ("options", "env", "jobs"),
    [
        ("-d auto -j 6", {}, {f"{gpu} -d auto -j 1": 2 for gpu in range(3)}),
        ("-d cuda -j 16", {"CUDA_VISIBLE_DEVICES": "5,GPU-b,-1,2"}, {"5 -d cuda -j 2": 4, "GPU-b -d cuda -j 2": 4}),
        ("-d cuda:1 -j 5 --jobs 2", {}, {"all -d cuda:1 -j 3": 1, "all -d cuda:1 -j 2": 1}),
        ("-d auto -j 4", {"CUDA_VISIBLE_DEVICES": ""}, {" -d auto -j 2": 2}),
        ("", {"SLURM_CPUS_PER_TASK": "1"}, {"all -d cpu -j 1": 1}),
    ],
)
def test_jobs_share_the_gpus_and_threads(tmp_path, options, env, jobs):
    count = sum(jobs.values())
    # Each waits for the others, so the run succeeds only if all are running at once.
    action = f"""echo "${{CUDA_VISIBLE_DEVICES-all}} ${{*: -5:4}}" | tee seen >>~/started
        until (($(wc -l <~/started) == {count})); do ((SECONDS < 60)) && sleep 0.1 || exit 1; done"""
    arguments, mocks = set_up(tmp_path, count, action)
    assert start(tmp_path, [*arguments, *options.split()], {**mocks, **env}).wait(600) == 0
    assert Counter(seen.decode().rstrip() for seen in contents(tmp_path / "flow").values()) == jobs


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_run_leaves_whole_videos_and_is_resumed(tmp_path, stop):
    action = """"$real" "$@"
        [[ $PWD == */0 || -e ~/resumed ]] && exit
        touch surplus && echo $$ >~/next && mv ~/next ~/stuck && exec sleep 600"""
    arguments, env = set_up(tmp_path, 3, action)
    run = start(tmp_path, [*arguments, "--jobs", "1"], env)
    wait_until((tmp_path / "stuck").exists)
    tool = int((tmp_path / "stuck").read_text())
    if stop == signal.SIGTERM:
        run.terminate()
    else:
        os.killpg(run.pid, stop)
    if stop == signal.SIGKILL:
        os.killpg(os.getpgid(tool), stop)
    assert run.wait(60) == -stop
    wait_until(lambda: not is_running(tool))
    assert sorted(os.listdir(tmp_path / "flow")) == [".extract-flow", "0"]
    if stop != signal.SIGKILL:
        assert [*tmp_path.glob("flow/.extract-flow/*/work"), *tmp_path.glob("extract-flow.*")] == []

    (tmp_path / "resumed").touch()
    assert "2 done, 0 failed, 1 finished before" in extract(tmp_path, *arguments, "-v", env=env).stderr.decode()
    assert contents(tmp_path / "flow/0") == contents(tmp_path / "flow/1") == contents(tmp_path / "flow/2")
    assert not list(tmp_path.glob("flow/.extract-flow/*/work"))


def test_a_run_under_nohup_outlasts_a_hangup(tmp_path):
    arguments, env = set_up(tmp_path, 2, 'touch ~/started; until [[ -e ~/hung ]]; do sleep 0.1; done; "$real" "$@"')
    run = start(tmp_path, [*arguments, "--jobs", "1"], env, under=["nohup"])
    wait_until((tmp_path / "started").exists)
    os.killpg(run.pid, signal.SIGHUP)
    (tmp_path / "hung").touch()
    assert run.wait(600) == 0
    assert len(contents(tmp_path / "flow")) == 8


def test_a_killed_tool_or_job_is_a_failure(tmp_path):
    action = '"$real" "$@"\ncase $PWD in */0) kill -9 $$ ;; */1) kill -9 $PPID ;; *) echo a warning >&2 ;; esac'
    arguments, env = set_up(tmp_path, 3, action)
    said = causes(extract(tmp_path, *arguments, env=env, status=1))
    assert said["videos/0.y4m"] == "tool ended with status 137"
    assert "killed" in said["videos/1.y4m"]
    assert said["videos/2.y4m"] == "a warning"
    assert sorted(os.listdir(tmp_path / "flow")) == [".extract-flow", "2"]


def test_two_runs_at_once_do_a_video_once(tmp_path):
    arguments, env = set_up(tmp_path, 1, 'echo >>~/started; sleep 1; exec "$real" "$@"')
    runs = [start(tmp_path, arguments, env) for _ in range(2)]
    assert [run.wait(600) for run in runs] == [0, 0]
    assert (tmp_path / "started").read_text() == "\n"
    assert len(contents(tmp_path / "flow")) == 4


def test_a_terminal_gets_progress(tmp_path):
    arguments, env = set_up(tmp_path, 1, 'exec "$real" "$@"')
    screen, terminal = pty.openpty()
    run = start(tmp_path, arguments, env, stderr=terminal)
    os.close(terminal)
    shown = b""
    with suppress(OSError), open(screen, "rb", buffering=0) as reader:
        while piece := reader.read(4096):
            shown += piece
    assert run.wait(600) == 0
    assert b"100%" in shown
    assert b"1 done, 0 failed" in shown
