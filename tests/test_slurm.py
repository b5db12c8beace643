"""The recipes of docs/clusters.md: cv-slurm alone, on a real Slurm, and shards under GNU parallel."""

import re
import shlex

import pytest

from support.builds import CPU, ROOT, execute
from support.cluster import PATH, running_cluster, why_no_cluster
from support.files import read_table, save
from support.scenes import texture
from support.videos import (
    clip,
    contents,
    extract,
    needs_programs,
    rewritten,
    versions,
    wait_until,
    write,
    write_program,
)

CV_SLURM = ROOT / "scripts" / "cv-slurm"
PAIRS = 32
SETTINGS = {"PATH": f"{CPU.folder}:{CV_SLURM.parent}:{PATH}", "CV_DEVICE": "cpu", "PARALLEL": ""}


def example(*words):
    """The first line of the page that has all the words."""
    lines = (ROOT / "docs/clusters.md").read_text().splitlines()
    return next(line for line in lines if all(word in line for word in words))


def stereo_set(folder):
    """Write pairs.txt and its pictures, and return what one run makes of them."""
    for k in range(PAIRS):
        save(folder / f"left/{k}.pgm", texture(40, 12, seed=k))
        save(folder / f"right/{k}.pgm", texture(40, 12, (-1 - k % 5, 0), seed=k))
    (folder / "pairs.txt").write_text("".join(f"left/{k}.pgm\tright/{k}.pgm\n" for k in range(PAIRS)))
    CPU.run("cv-sgm", "-l", "pairs.txt", "-o", "whole/%s.png", cwd=folder)
    whole = contents(folder / "whole")
    assert len(whole) == PAIRS
    return whole


def run_task(task, array, arguments):
    numbers = {"ID": task, "MIN": min(array), "MAX": max(array), "COUNT": len(array)}
    return execute([CV_SLURM, *arguments.split()], env={f"SLURM_ARRAY_TASK_{k}": str(n) for k, n in numbers.items()})


@pytest.mark.parametrize(
    ("array", "options", "shards"),
    [
        ([0], "", "0/1"),
        ([0, 1, 2], "", "0/3 1/3 2/3"),
        ([1, 2, 3], "", "1/3 2/3 0/3"),
        ([3, 7, 16], "--shards 16", "3/16 7/16 0/16"),
        ([0, 2, 4], "--shards=6", "0/6 2/6 4/6"),
    ],
)
def test_tasks_become_shards(array, options, shards):
    commands = [run_task(task, array, f"{options} echo -o %s -- -s").stdout.decode() for task in array]
    assert commands == [f"-s {shard} -r -o %s -- -s\n" for shard in shards.split()]


@pytest.mark.parametrize("option", ["-o ", "-qo", "--output ", "--output="])
def test_an_output_can_be_named_after_its_shard(option):
    done = run_task(3, [3], f"--shards 16 echo {option}%%k/%k.tsv %k")
    assert done.stdout.decode() == f"-s 3/16 -r {option}%%k/%k.tsv %k\n"


@pytest.mark.parametrize(
    ("array", "arguments", "words"),
    [
        ([3, 7], "echo -o %s", "--shards"),
        ([3, 4], "echo -o %s", "--shards"),
        ([0, 2, 4], "echo -o %s", "--shards"),
        ([3, 9], "--shards 8 echo -o %s", "more than 8 shards"),
        ([0, 8], "--shards 8 echo -o %s", "more than 8 shards"),
        ([0], "--shards 0 echo -o %s", "whole number"),
        ([0, 1], "echo -o all.tsv", "the same file"),
        ([0, 1], "echo --output=100%%s.tsv", "the same file"),
        ([0, 1], "echo -o %k.tsv", "%k needs --shards"),
        ([0, 1], "echo -o %s -s 0/2", "leave out -s"),
        ([0, 1], "", "name a tool"),
    ],
)
def test_what_would_go_wrong_is_refused(array, arguments, words):
    done = run_task(array[0], array, arguments)
    assert (done.returncode, done.stdout) == (2, b"")
    assert words in done.stderr.decode()


@needs_programs
def test_the_line_for_gnu_parallel(tmp_path):
    whole = stereo_set(tmp_path)
    write_program(tmp_path / "bin/cv-sgm", f'echo $CUDA_VISIBLE_DEVICES >>gpus; exec "{CPU.folder}/cv-sgm" "$@"')
    env = {**SETTINGS, "PATH": f"{tmp_path}/bin:{PATH}", "HOME": str(tmp_path)}
    done = execute(["bash", "-c", example("| parallel")], cwd=tmp_path, env=env)
    assert done.returncode == 0, done.stderr.decode()
    assert contents(tmp_path / "out") == whole
    assert set((tmp_path / "gpus").read_text().split()) == set("0123")


def sbatch(line, *options):
    """The words of a command for the test's node, which has no GPU and few CPUs."""
    words = [word for word in shlex.split(line) if not word.startswith(("--gres", "--cpus-per-task"))]
    return [words[0], "--parsable", *options, *words[1:]]


def failed_tasks_are_run_again(cluster, folder):
    whole, out = stereo_set(folder), folder / "out"
    for name in ("6", "15"):
        (folder / f"right/{name}.pgm").rename(folder / name)
    first = cluster.attempt(*sbatch(example("--array=0-15", "cv-sgm"), "--wait"), cwd=folder)
    job = first.stdout.strip()
    assert first.returncode == 1
    assert cluster.statuses(job) == {task: int(task in (3, 7)) for task in range(16)}
    assert "right/6.pgm" in (folder / f"slurm-{job}_3.out").read_text()

    before = versions(out)
    for name in ("6", "15"):
        (folder / name).rename(folder / f"right/{name}.pgm")
    refused = cluster.run(*sbatch("sbatch --array=3,7 cv-slurm cv-sgm -l pairs.txt -o refused/%s.png"), cwd=folder)
    again = cluster.run(*sbatch(example("--array=3,7")), cwd=folder)
    assert cluster.statuses(refused) == {3: 2, 7: 2}
    assert cluster.statuses(again) == {3: 0, 7: 0}
    assert rewritten(out, before) == {"6.png", "15.png"}
    assert contents(out) == whole


def a_requeued_task_resumes(cluster, folder):
    whole, out = stereo_set(folder), folder / "out"
    # The first attempt at shard 1 lacks one result when Slurm stops it.
    stall = "[[ $2 != 1/* || -e stalled ]] || { rm out/12.png && touch stalled && exec sleep 600; }"
    write_program(folder / "tool", f'cv-sgm "$@" || exit\n{stall}')
    job = cluster.run(*sbatch("sbatch --array=1-3 cv-slurm ./tool -l pairs.txt -o out/%s.png"), cwd=folder)
    wait_until(lambda: (folder / "stalled").exists() and len(contents(out)) == PAIRS - 1)
    before = versions(out)
    cluster.run("scontrol", "requeue", f"{job}_1")
    assert cluster.statuses(job) == {1: 0, 2: 0, 3: 0}
    assert rewritten(out, before) == {"12.png"}
    assert contents(out) == whole


def a_task_keeps_to_its_cpus(cluster, folder):
    save(folder / "a.pgm", texture(40, 12))
    command = "sbatch --array=0 cv-slurm cv-sgm -v a.pgm a.pgm -o %s.png"
    job = cluster.run(*sbatch(command, "--cpus-per-task=1", "--output=log"), cwd=folder)
    assert cluster.statuses(job) == {0: 0}
    assert re.search(r"\b1 thread", (folder / "log").read_text())


def tables_and_videos_are_shared_out(cluster, folder):
    for k in range(3):
        save(folder / f"photos/{k}.pgm", texture(96, 96, seed=k))
        write(folder / f"videos/{k}.y4m", clip(seed=k))
    tables = example("cv-features", "%k").replace("0-15", "0-1").replace("16", "2")
    videos = example("cv-slurm extract-flow").replace("0-15", "0-1")
    for job in [cluster.run(*sbatch(line), cwd=folder) for line in (tables, videos)]:
        assert cluster.statuses(job) == {0: 0, 1: 0}
    rows = [row for k in (0, 1) for row in read_table((folder / f"features/{k}-of-2.tsv").read_bytes())]
    assert rows == read_table(CPU.run("cv-features", "photos/", cwd=folder)) != []
    extract(folder, "videos", "-o", "whole")
    assert contents(folder / "flow") == contents(folder / "whole") != {}


@needs_programs
def test_job_arrays_on_a_real_slurm(tmp_path_factory):
    """One test, so that the cluster starts once however the tests are spread over processes."""
    if reason := why_no_cluster():
        pytest.skip(reason)
    home = tmp_path_factory.mktemp("slurm")
    with running_cluster(home, {**SETTINGS, "HOME": str(home)}) as cluster:
        for case in (
            failed_tasks_are_run_again,
            a_requeued_task_resumes,
            a_task_keeps_to_its_cpus,
            tables_and_videos_are_shared_out,
        ):
            case(cluster, tmp_path_factory.mktemp(case.__name__))
