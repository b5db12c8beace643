"""Which items a run does: lists, shards, resuming and dry runs."""

import fcntl
import os
import random
import signal
import time

import numpy as np
import pytest

from support.batches import FLOW, contents, files_in, frame, frames, save_frames, save_sequence, start
from support.files import pgm_bytes, read_table, save, y4m_bytes

COUNT = 12
# Each runs in `inputs`, with OUT standing for the output folder.
BATCHES = {
    "folder": [*FLOW, "a", "-o", "OUT/%d.flo"],
    "two sequences": [*FLOW, "a", "clip.y4m", "-o", "OUT/%s-%d.flo", "--occlusion", "OUT/%d.png"],
    "step": [*FLOW, "--step", -3, "clip.y4m", "-o", "OUT/%a%d.jpg", "--start-number", 1],
    "loose step": [*FLOW, "--step", 2, "-l", "singles.txt", "-o", "OUT/%s.flo"],
    "two by two": [*FLOW, "--pairs", "clip.y4m", "-o", "OUT/%d.flo"],
    "pipe": ["cv-hsflow", "-", "-o", "OUT/%d.npy"],
    "flow list": [*FLOW, "-l", "pairs.txt", "-o", "OUT/%s-%S.flo"],
    "stereo": ["cv-sgm", "-D", 8, "a", "clip.y4m", "-o", "OUT/%s.png"],
    "stereo list": ["cv-sgm", "-D", 8, "-l", "pairs.txt", "-o", "OUT/%s.pfm"],
    "features": ["cv-features", "a", "-o", "OUT/%s.tsv"],
    "a table per folder": ["cv-features", "a", "b", "-o", "OUT/%p.tsv"],
    "a table per clip": ["cv-features", "clip.y4m", "-", "-o", "OUT/%s.tsv"],
    "tracks": ["cv-lk", "a", "b", "-o", "OUT/%p.tsv"],
    "tracks by frame": ["cv-lk", "a", "b", "-o", "OUT/%d.tsv"],
    "matches": ["cv-match", "--sequence", "points", "-o", "OUT/%s.tsv"],
    "matches of a table": ["cv-match", "--sequence", "points.tsv", "-o", "OUT/%d.tsv"],
    "depth": ["cv-depth", "--focal", 9, "--baseline", 1, "disparity", "-o", "OUT/%s.pfm"],
}


@pytest.fixture
def inputs(cpu, tmp_path):
    folder = tmp_path / "in"
    pictures = frames(COUNT + 4, (64, 64))
    for i, picture in enumerate(pictures):
        save(folder / ("a" if i < COUNT else "b") / f"{i}.pgm", picture)
        save(folder / "disparity" / f"{i}.pfm", np.full((2, 2), i + 1.0))
    (folder / "clip.y4m").write_bytes(y4m_bytes(pictures[2 : COUNT + 2]))
    (folder / "singles.txt").write_text("".join(f"a/{i}.pgm\n" for i in range(COUNT)))
    (folder / "pairs.txt").write_text("".join(f"a/{i}.pgm\ta/{(i + 5) % COUNT}.pgm\n" for i in range(COUNT)))
    cpu.run("cv-features", "a", "-o", "points/%s.tsv", cwd=folder)
    cpu.run("cv-features", "a", "-o", "points.tsv", cwd=folder)
    return folder


def run_batch(tools, name, inputs, out, *options):
    words = [str(word).replace("OUT", str(out)) for word in BATCHES[name]]
    return tools.run(*words, *options, cwd=inputs, stdin=(inputs / "clip.y4m").read_bytes())


def identities(folder):
    return {name: ((folder / name).stat().st_ino, (folder / name).stat().st_mtime_ns) for name in files_in(folder)}


def rewritten(before, folder):
    return sorted(name for name, identity in identities(folder).items() if before.get(name) != identity)


def make_newer(path):
    os.utime(path, (time.time() + 100,) * 2)


@pytest.mark.parametrize("name", BATCHES)
def test_seven_shards_make_up_the_whole(checked, inputs, tmp_path, name):
    run_batch(checked, name, inputs, tmp_path / "whole")
    for shard in range(7):
        run_batch(checked, name, inputs, tmp_path / f"part{shard}", "-s", f"{shard}/7")
    parts = [contents(tmp_path / f"part{shard}") for shard in range(7)]
    assert sorted(item for part in parts for item in part.items()) == sorted(contents(tmp_path / "whole").items())
    assert sum(map(bool, parts)) == (2 if name.startswith(("tracks", "a table")) else 6 if name == "two by two" else 7)


@pytest.mark.parametrize("name", BATCHES)
def test_resuming_redoes_what_is_missing(checked, inputs, tmp_path, name):
    out = tmp_path / "out"
    planned = read_table(run_batch(checked, name, inputs, out, "--dry-run"))
    assert not out.exists()
    run_batch(checked, name, inputs, out, "-r")
    whole = contents(out)
    assert {row["output"] for row in planned} == {str(out / file) for file in whole}
    before = identities(out)
    lost = files_in(out)[-1]
    (out / lost).unlink()
    run_batch(checked, name, inputs, out, "-r")
    assert contents(out) == whole
    together = {"two sequences": 2, "step": 2, "a table per clip": 2, "tracks by frame": COUNT - 1}
    assert len(rewritten(before, out)) == together.get(name, 1)


def test_shards_of_a_shared_table_follow_each_other(checked, inputs):
    header, _, rows = checked.run("cv-features", "a", cwd=inputs).partition(b"\n")
    for shard in range(3):
        checked.run("cv-features", "a", "-s", f"{shard}/3", "-o", "../part-%k.tsv", cwd=inputs)
    parts = [(inputs.parent / f"part-{shard}-of-3.tsv").read_bytes() for shard in range(3)]
    assert b"".join(part.removeprefix(header + b"\n") for part in parts) == rows


@pytest.mark.parametrize("shard", ["3/3", "0/0", "1", "1/", "/2", "-1/2", "0/2x", " 0/2", "0/99999999999999999999"])
def test_bad_shards(checked, shard):
    assert "-s/--shard" in checked.refuse(2, "cv-features", "-s", shard, "a")


@pytest.mark.parametrize("option", [["-r"], ["-s", "0/2"]])
def test_what_cannot_be_split_or_resumed(checked, inputs, option):
    assert "--warm-start" in checked.refuse(2, *FLOW, "a", "--warm-start", *option, "-o", "%d.flo", cwd=inputs)
    assert "-b" in checked.refuse(2, *FLOW, "a", "-b", 1, *option, cwd=inputs)
    assert "outside the input folder" in checked.refuse(2, *FLOW, "a", *option, "-o", "a/%s.flo", cwd=inputs)


def test_resuming_needs_files(checked, inputs):
    assert "not stdout" in checked.refuse(2, *FLOW, "a", "-r", cwd=inputs)
    assert "not /dev/null" in checked.refuse(2, *FLOW, "a", "-r", "-o", "/dev/null", cwd=inputs)


def test_a_newer_input_redoes_the_items_that_need_it(checked, inputs, tmp_path):
    out = tmp_path / "out"
    save(inputs / "mask.pgm", np.full((64, 64), 255, np.uint8))
    run_batch(checked, "folder", inputs, out, "-m", "mask.pgm")
    before = identities(out)
    os.utime(inputs / "a/0.pgm", ns=(before["0.flo"][1],) * 2)
    make_newer(inputs / "a/5.pgm")
    (out / "8.flo").write_bytes(b"")
    planned = read_table(run_batch(checked, "folder", inputs, out, "-m", "mask.pgm", "-r", "--dry-run"))
    assert [row["item"] for row in planned] == ["4", "5", "8"]
    run_batch(checked, "folder", inputs, out, "-m", "mask.pgm", "-r")
    assert rewritten(before, out) == ["4.flo", "5.flo", "8.flo"]
    before = identities(out)
    make_newer(inputs / "mask.pgm")
    run_batch(checked, "folder", inputs, out, "-m", "mask.pgm", "-r")
    assert rewritten(before, out) == files_in(out)


@pytest.mark.parametrize(
    ("command", "changed"),
    [
        (["cv-features", "a"], "a/7.pgm"),
        (["cv-features", "-l", "singles.txt"], "singles.txt"),
        (["cv-lk", "a"], "a/0.pgm"),
        (["cv-match", "--sequence", "points.tsv"], "points.tsv"),
    ],
)
def test_a_shared_file_is_redone_whole_or_not_at_all(checked, inputs, tmp_path, command, changed):
    out = tmp_path / "out"
    checked.run(*command, "-o", out / "all.tsv", cwd=inputs)
    whole, before = contents(out), identities(out)
    checked.run(*command, "-r", "-o", out / "all.tsv", cwd=inputs)
    assert rewritten(before, out) == []
    make_newer(inputs / changed)
    checked.run(*command, "-r", "-o", out / "all.tsv", cwd=inputs)
    assert (rewritten(before, out), contents(out)) == (["all.tsv"], whole)


def test_a_table_that_lacks_an_item_is_never_current(checked, inputs):
    (inputs / "a/3.pgm").write_bytes(b"P5 9 9 255\n")
    for _ in range(2):
        assert "3.pgm: truncated" in checked.refuse(1, "cv-features", "a", "-r", "-o", "all.tsv", cwd=inputs)
    assert (inputs / "all.tsv").stat().st_mtime == 0


def test_nothing_to_do_needs_no_device(checked, inputs, tmp_path):
    run_batch(checked, "folder", inputs, tmp_path / "out")
    assert run_batch(checked, "folder", inputs, tmp_path / "out", "-r", "-d", "cuda:9") == b""


def test_resuming_removes_abandoned_files_but_not_a_running_writers(checked, inputs, tmp_path):
    out = tmp_path / "out"
    run_batch(checked, "folder", inputs, out)
    whole = contents(out)
    for name in ("1.flo", "2.flo"):
        (out / name).unlink()
    for name in (".0.flo.part", ".1.flo.part", ".2.flo.part"):
        (out / name).write_bytes(b"half")
    with open(out / ".2.flo.part", "rb") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        run_batch(checked, "folder", inputs, out, "-r")
    assert contents(out) == {**whole, ".2.flo.part": b"half"}


def test_kill_and_resume_twenty_times(device, tmp_path):
    (tmp_path / "clip.y4m").write_bytes(y4m_bytes(frames(160)))
    command = [*FLOW, "-j", 4, tmp_path / "clip.y4m", "-o"]
    device.run(*command, tmp_path / "whole/%d.flo")
    whole, out, moments = contents(tmp_path / "whole"), tmp_path / "out", random.Random(1)
    out.mkdir()
    for _ in range(20):
        for path in moments.sample(sorted(out.glob("*.flo")), len(list(out.glob("*.flo"))) * 9 // 10):
            path.unlink()
        goal = len(os.listdir(out)) + moments.randrange(1, 100)
        with start(device, *command, out / "%d.flo", "-r") as process:
            while len(os.listdir(out)) < goal and process.poll() is None:
                pass
            process.send_signal(signal.SIGKILL)
        assert all(whole[name] == data for name, data in contents(out).items() if not name.startswith("."))
        device.run(*command, out / "%d.flo", "-r")
        assert contents(out) == whole


def test_a_dry_run_keeps_names_as_text(checked, tmp_path):
    save_frames(tmp_path, {"-a\tb%d.pgm": 0, 'c "d"\n.pgm': 1})
    (tmp_path / "clip").write_bytes(y4m_bytes([frame(0)] * 3))
    names = ["-a\tb%d.pgm", 'c "d"\n.pgm', "clip"]
    assert checked.run(*FLOW, "--dry-run", "-o", "%s-%d.flo", "--", *names, cwd=tmp_path).decode().split("\n") == [
        "item\tinput\tframe\tpartner\tpartner_frame\toutput",
        '0\t-a\\tb%d.pgm\t0\tc "d"\\n.pgm\t0\t-a\\tb%d-0.flo',
        "1\tclip\t0\tclip\t1\tclip-1.flo",
        "2\tclip\t1\tclip\t2\tclip-2.flo",
        "",
    ]


def test_a_dry_run_names_missing_inputs(checked, inputs):
    (inputs / "a/4.pgm").unlink()
    done = checked.attempt("cv-sgm", "--dry-run", "-l", "pairs.txt", cwd=inputs)
    assert (done.returncode, len(read_table(done.stdout))) == (1, COUNT - 2)
    assert done.stderr == b"cv-sgm: a/4.pgm: No such file or directory\n"


@pytest.mark.parametrize("command", [["cv-sgm", "-D", 8], FLOW])
def test_a_list_of_pairs_of_any_sizes(checked, tmp_path, command):
    sizes = {"a b": (48, 40), "c": (33, 50), "d": (48, 40)}
    for name, size in sizes.items():
        for view in range(2):
            save(tmp_path / f"{name}{view}.pgm", frame(2 - 2 * view, size))
    text = "\ufeff# left\tright\r\n\r\n" + "\r\n".join(f"{name}0.pgm\t{name}1.pgm" for name in sizes)
    each = [checked.run(*command, f"{name}0.pgm", f"{name}1.pgm", cwd=tmp_path) for name in sizes]
    assert checked.run(*command, "-l", "-", stdin=text.encode(), cwd=tmp_path) == b"".join(each)


def test_a_long_list_may_name_streams(checked, tmp_path):
    for i in range(40):
        (tmp_path / f"{i}.pgm").write_bytes(pgm_bytes(frame(0)) * 2)
    rows = read_table(checked.run(*FLOW, "--dry-run", *sorted(tmp_path.iterdir())))
    assert [row["input"] == row["partner"] for row in rows] == [True] * 40


def test_a_stream_among_many_single_files_is_reported(checked, tmp_path):
    paths = save_sequence(tmp_path, 40)
    paths[36].write_bytes(paths[36].read_bytes() * 2)
    assert "036.pgm: holds several frames" in checked.refuse(1, *FLOW, *paths, "-o", "/dev/null")


@pytest.fixture
def keeps_origins(tmp_path):
    try:
        os.setxattr(tmp_path, "user.probe", b"1")
    except OSError:
        pytest.skip("this file system has no extended attributes")


@pytest.mark.usefixtures("keeps_origins")
@pytest.mark.parametrize(
    ("command", "redone"),
    [
        ([*FLOW, "a", "-o", "OUT/%s.flo"], ["4.flo"]),
        ([*FLOW, "a", "-o", "OUT/%d.flo"], [f"{i}.flo" for i in range(4, COUNT - 2)]),
        (["cv-features", "a", "b", "-o", "OUT/%p.tsv"], ["a.tsv", "b.tsv"]),
        (["cv-lk", "a", "-o", "OUT/all.tsv"], ["all.tsv"]),
    ],
)
def test_resuming_after_a_frame_is_removed(checked, inputs, tmp_path, command, redone):
    def run(out, *options):
        checked.run(*(str(word).replace("OUT", str(tmp_path / out)) for word in command), *options, cwd=inputs)

    run("out")
    before = identities(tmp_path / "out")
    (inputs / "a/5.pgm").unlink()
    run("out", "-r")
    run("fresh")
    assert rewritten(before, tmp_path / "out") == redone
    assert contents(tmp_path / "fresh").items() <= contents(tmp_path / "out").items()


@pytest.mark.usefixtures("keeps_origins")
def test_a_shards_table_does_not_pass_for_the_whole(checked, inputs):
    checked.run("cv-features", "a", "-s", "0/5", "-o", "all.tsv", cwd=inputs)
    checked.run("cv-features", "a", "-r", "-o", "all.tsv", cwd=inputs)
    assert (inputs / "all.tsv").read_bytes() == (inputs / "points.tsv").read_bytes()


@pytest.mark.usefixtures("keeps_origins")
def test_the_origin_stays_as_stored_and_outlives_a_move(checked, inputs, tmp_path):
    out = tmp_path / "out"
    run_batch(checked, "folder", inputs, out)
    assert os.getxattr(out / "0.flo", "user.cv-tools.origin") == b"0c4185855af2d8b5"
    os.removexattr(out / "1.flo", "user.cv-tools.origin")
    before = identities(out)
    checked.run(*FLOW, (inputs / "a").rename(tmp_path / "moved"), "-r", "-o", out / "%d.flo")
    assert rewritten(before, out) == []


def test_a_template_of_masks_counts_among_the_inputs(checked, inputs):
    for i in range(COUNT + 4):
        save(inputs / f"masks/{i}.png", np.full((2, 2), 255, np.uint8))
    command = ["cv-viz", "--error", "disparity", "disparity", "-m", "masks/%S.png", "-o"]
    assert "overwrite an input" in checked.refuse(2, *command, "masks/%s.png", cwd=inputs)
    checked.run(*command, "out/%s.png", cwd=inputs)
    before = identities(inputs / "out")
    make_newer(inputs / "masks/3.png")
    checked.run(*command, "out/%s.png", "-r", cwd=inputs)
    assert rewritten(before, inputs / "out") == ["3.png"]
