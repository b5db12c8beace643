"""-r ends with the bytes of a fresh run, and keeps what its record vouches for."""

import fcntl
import os
import random
import shutil
import signal
import time

import numpy as np
import pytest

from support.batches import (
    FLOW,
    RECORD,
    contents,
    files_in,
    frame,
    frames,
    identities,
    in_own_mounts,
    rewritten,
    save_sequence,
    start,
)
from support.builds import execute
from support.files import pgm_bytes, read_table, save, y4m_bytes

COUNT = 6
FIELDS = [*FLOW, "in", "-o", "OUT/%d.flo"]
ALL_FIELDS = [f"{i}.flo" for i in range(COUNT - 1)]
LONG_AGO = (1e9, 1e9)


class Tree:
    """Frames of one size and one date in in/, and commands that write to OUT."""

    def __init__(self, tools, folder):
        self.tools, self.folder, self.out = tools, folder, folder / "out"
        self.frames = save_sequence(folder / "in", COUNT, (64, 64))
        for path in self.frames:
            os.utime(path, LONG_AGO)

    def run(self, command, *options, out="out", stdin=b""):
        words = [str(word).replace("OUT", out) for word in command]
        return self.tools.run(*words, *options, cwd=self.folder, stdin=stdin)

    def resume(self, command, **options):
        """Returns what -r wrote, after holding the result to that of a fresh run."""
        before = identities(self.out)
        self.run(command, "-r", **options)
        shutil.rmtree(self.folder / "fresh", ignore_errors=True)
        self.run(command, out="fresh", **options)
        assert contents(self.folder / "fresh").items() <= contents(self.out).items()
        return rewritten(before, self.out)


@pytest.fixture
def tree(checked, tmp_path):
    return Tree(checked, tmp_path)


def replace_unseen(path, data):
    """As `cp -p` does, with another file of the same size and date."""
    status = path.stat()
    assert len(data) == status.st_size
    path.write_bytes(data)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def test_only_a_resumed_run_keeps_a_record_and_nothing_else_counts(tree):
    tree.run(FIELDS)
    assert sorted(os.listdir(tree.out)) == ALL_FIELDS
    assert tree.resume(FIELDS) == ALL_FIELDS
    assert sorted(os.listdir(tree.out)) == [RECORD, *ALL_FIELDS]
    assert tree.resume(FIELDS) == []
    assert tree.run(FIELDS, "-r", "-d", "cuda:9") == b""


def test_one_record_serves_the_folders_that_a_template_makes(tree):
    tree.resume([*FLOW, "in", "-o", "OUT/%s/flow.flo", "--occlusion", "OUT/%d.png"])
    assert list(tree.out.rglob(RECORD)) == [tree.out / RECORD]


@pytest.mark.parametrize(
    ("other", "redone"),
    [
        (["cv-hsflow", *FIELDS[3:]], True),
        ([*FIELDS, "--window", 9], True),
        ([*FIELDS, "--inertia", "0.006000001"], True),
        ([*FIELDS, "--step", -1], True),
        ([*FIELDS, "--white", 300], True),
        ([*FIELDS, "-f", "npy"], True),
        ([*FIELDS, "-m", "in/000.pgm"], True),
        ([*FIELDS, "-p", "default", "--window", 7, "-j", 3, "-q", "-f", "flo"], False),
    ],
)
def test_other_parameters(tree, other, redone):
    tree.resume(FIELDS)
    assert tree.resume(other) == ALL_FIELDS * redone
    assert tree.resume(FIELDS) == ALL_FIELDS * redone


def test_a_bound_on_memory_is_no_other_parameter(tree):
    command = ["cv-sgm", "-D", 8, "in", "in", "-o", "OUT/%s.pfm"]
    tree.resume(command)
    assert tree.resume([*command, "--memory", "1G"]) == []


def test_a_changed_input_redoes_the_items_that_need_it(tree):
    tree.resume(FIELDS)
    os.utime(tree.frames[0], (5e8, 5e8))
    replace_unseen(tree.frames[3], pgm_bytes(frame(9, (64, 64))))
    assert [row["item"] for row in read_table(tree.run(FIELDS, "-r", "--dry-run"))] == ["0", "2", "3"]
    assert tree.resume(FIELDS) == ["0.flo", "2.flo", "3.flo"]


def test_another_folder_with_the_same_names_sizes_and_dates(tree):
    tree.resume(FIELDS)
    other = shutil.copytree(tree.folder / "in", tree.folder / "other")
    replace_unseen(other / "005.pgm", tree.frames[0].read_bytes())
    assert tree.resume([*FLOW, "other", "-o", "OUT/%d.flo"]) == ["4.flo"]


def test_a_changed_output_is_made_again(tree):
    tree.resume(FIELDS)
    replace_unseen(tree.out / "1.flo", (tree.out / "0.flo").read_bytes())
    (tree.out / "2.flo").write_bytes(b"")
    tree.run([*FLOW, "--window", 9, *tree.frames[3:5], "-o", "OUT/3.flo"])
    (tree.out / "4.flo").chmod(0o600)
    assert tree.resume(FIELDS) == ["1.flo", "2.flo", "3.flo"]


@pytest.mark.parametrize(
    ("command", "redone"),
    [
        ([*FLOW, "in", "-o", "OUT/%s.flo"], ["001.flo"]),
        (FIELDS, ["1.flo", "2.flo", "3.flo"]),
        (["cv-features", "in", "-o", "OUT/%s.tsv"], ["003.tsv", "004.tsv", "005.tsv"]),
        (["cv-lk", "in", "-o", "OUT/all.tsv"], ["all.tsv"]),
        (["cv-viz", "points.tsv", "in", "-o", "OUT/%s.ppm"], ["003.ppm", "004.ppm", "005.ppm"]),
    ],
)
def test_a_frame_is_removed(tree, command, redone):
    (tree.folder / "points.tsv").write_text("frame\tx\ty\n0\t9\t9\n3\t20\t20\n")
    tree.resume(command)
    tree.frames[2].unlink()
    assert tree.resume(command) == redone


@pytest.mark.parametrize(
    "command", [["cv-features", "in"], ["cv-features", "-l", "list"], ["cv-lk", "in"], [*FLOW, "in"]], ids=str
)
def test_a_shared_file_is_redone_whole_or_not_at_all(tree, command):
    (tree.folder / "list").write_text("".join(f"in/{path.name}\n" for path in tree.frames))
    command = [*command, "-o", "OUT/all.tsv"]
    tree.run(command, "-r", "-s", "0/5")
    assert tree.resume(command) == (["all.tsv"] if command[0] != "cv-lk" else [])
    assert tree.resume(command) == []
    replace_unseen(tree.frames[-1], tree.frames[0].read_bytes())
    assert tree.resume(command) == ["all.tsv"]


def test_a_table_that_lacks_an_item_is_never_current(tree):
    sound = tree.frames[3].read_bytes()
    replace_unseen(tree.frames[3], bytes(len(sound)))
    for _ in range(2):
        assert "003.pgm: " in tree.tools.refuse(1, "cv-features", "in", "-r", "-o", "out/all.tsv", cwd=tree.folder)
    assert (tree.out / "all.tsv").stat().st_mtime == 0
    os.utime(tree.out / "all.tsv")
    replace_unseen(tree.frames[3], sound)
    assert tree.resume(["cv-features", "in", "-o", "OUT/all.tsv"]) == ["all.tsv"]


def test_tracks_depend_on_all_frames_before_them(tree):
    """As where a run that redoes a sequence is killed after its first item."""
    tracks = ["cv-lk", "-o", "OUT/%d.tsv"]
    tree.resume([*tracks, "in"])
    replace_unseen(tree.frames[0], tree.frames[4].read_bytes())
    tree.resume([*tracks, *tree.frames[:2]])
    assert len(tree.resume([*tracks, "in"])) == COUNT - 1


def test_the_frames_of_a_pipe_are_compared(tree):
    pictures, command = frames(COUNT), [*FLOW, "-", "-o", "OUT/%d.flo"]
    tree.resume(command, stdin=y4m_bytes(pictures[:3]))
    assert tree.resume(command, stdin=y4m_bytes(pictures)) == ALL_FIELDS[2:]
    assert tree.resume(command, stdin=y4m_bytes([pictures[1], *pictures[1:]])) == ["0.flo"]


def test_half_a_pipe_does_not_pass_for_the_whole(tree):
    command = ["cv-lk", "-", "-o", "OUT/all.tsv"]
    tree.resume(command, stdin=y4m_bytes(frames(3)))
    assert tree.resume(command, stdin=y4m_bytes(frames(COUNT))) == ["all.tsv"]


def test_side_inputs_count_by_their_content(tree):
    mask = save(tree.folder / "mask.pgm", np.full((64, 64), 255, np.uint8))
    tree.resume([*FIELDS, "-m", mask])
    moved = mask.rename(tree.folder / "moved.pgm")
    assert tree.resume([*FIELDS, "-m", moved]) == []
    replace_unseen(moved, pgm_bytes(np.eye(64, dtype=np.uint8) * 255))
    assert tree.resume([*FIELDS, "-m", moved]) == ALL_FIELDS
    points = ["cv-lk", "-P", "-", "in", "-o", "OUT/tracks.tsv"]
    assert [tree.resume(points, stdin=text) for text in (b"20 20", b"30 30")] == [["tracks.tsv"]] * 2


@pytest.mark.parametrize(("masks", "redone"), [("masks/%S.pgm", ["1.png"]), ("masks", ["0.png", "1.png"])])
def test_a_mask_for_each_item(tree, masks, redone):
    for i in range(2):
        save(tree.folder / f"disparity/{i}.pfm", np.ones((2, 2)))
        mask = save(tree.folder / f"masks/{i}.pgm", np.full((2, 2), 255, np.uint8))
    command = ["cv-viz", "--error", "disparity", "disparity", "-m", masks, "-o"]
    assert "overwrite an input" in tree.tools.refuse(2, *command, "masks/%s.pgm", cwd=tree.folder)
    tree.resume([*command, "OUT/%s.png"])
    replace_unseen(mask, pgm_bytes(np.zeros((2, 2), np.uint8)))
    assert tree.resume([*command, "OUT/%s.png"]) == redone


def test_a_table_that_shows_paths_follows_them(tree):
    tree.run(["cv-features", "in", "-o", "a/%s.tsv"])
    for folder in "ab":
        assert tree.resume(["cv-match", "--sequence", folder, "-o", "OUT/all.tsv"]) == ["all.tsv"]
        (tree.folder / folder).rename(tree.folder / chr(ord(folder) + 1))


@pytest.mark.parametrize("program", [["mv"], ["cp", "-a"]], ids=str)
def test_a_moved_tree_is_read_once_and_resumes(checked, tmp_path, program):
    tree = Tree(checked, tmp_path / "here")
    tree.resume(FIELDS)
    assert execute([*program, tree.folder, tmp_path / "there"]).returncode == 0
    tree.folder, tree.out = tmp_path / "there", tmp_path / "there/out"
    time.sleep(0.05)  # a file that has just changed may change again unseen
    assert tree.resume([*FLOW, tree.folder / "in", "-o", tree.folder / "OUT/%d.flo"]) == []
    record = (tree.out / RECORD).read_bytes()
    assert (tree.resume(FIELDS), (tree.out / RECORD).read_bytes()) == ([], record)


def test_a_damaged_record_costs_only_its_damaged_entries(tree):
    tree.resume(FIELDS)
    record = tree.out / RECORD
    _, *lines = record.read_bytes().split(b"\n")
    record.write_bytes(b"\n".join([lines[0], bytes(999), lines[2], lines[3], lines[4][:40]]))
    assert tree.resume(FIELDS) == ["1.flo", "4.flo"]
    assert tree.resume(FIELDS) == []


def test_a_record_of_outdated_entries_shrinks_while_shards_add_to_it(tree):
    tree.resume(FIELDS)
    record = tree.out / RECORD
    record.write_bytes(record.read_bytes() * 1000)
    command = [*FLOW, "--window", 9, "in", "-o", "out/%d.flo", "-r", "-s"]
    shards = [start(tree.tools, *command, f"{k}/5", cwd=tree.folder) for k in range(5)]
    assert [(shard.communicate(timeout=60), shard.returncode) for shard in shards] == [((b"", b""), 0)] * 5
    assert record.read_bytes().count(b"\n") <= 3 * len(ALL_FIELDS)
    assert tree.resume([*FIELDS, "--window", 9]) == []


def test_a_record_that_cannot_be_written_is_named_once(tree):
    (tree.out / RECORD).mkdir(parents=True)
    assert "out/.cv-tools: cannot write" in tree.tools.refuse(0, *FLOW, "in", "-r", "-o", "out/%d.flo", cwd=tree.folder)
    assert files_in(tree.out) == ALL_FIELDS


def test_a_file_system_without_extended_attributes(cpu, tmp_path):
    save_sequence(tmp_path / "in", 3)
    script = (
        'cd "$1"; shift; mkdir disk && mount -t ramfs none disk && "$@" && "$@" --dry-run && "$@" --dry-run --step -1'
    )
    done = in_own_mounts(script, tmp_path, cpu.folder / FLOW[0], "in", "-r", "-o", "disk/%d.flo")
    assert [line.split(b"\t")[0] for line in done.stdout.splitlines()] == [b"item", b"item", b"0", b"1"]


def test_resuming_removes_abandoned_files_but_not_a_running_writers(tree):
    tree.resume(FIELDS)
    whole = contents(tree.out)
    for name in ("1.flo", "2.flo"):
        (tree.out / name).unlink()
    for name in (".0.flo.part", ".1.flo.part", ".2.flo.part"):
        (tree.out / name).write_bytes(b"half")
    with open(tree.out / ".2.flo.part", "rb") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        tree.run(FIELDS, "-r")
    assert contents(tree.out) == {**whole, ".2.flo.part": b"half"}


def test_kill_and_resume_twenty_times(device, tmp_path):
    """Each killed run has other parameters than the last whole one, and may be followed by either."""
    (tmp_path / "clip.y4m").write_bytes(y4m_bytes(frames(120)))
    command, out, moments = [*FLOW, "-j", 4, tmp_path / "clip.y4m", "--window"], tmp_path / "out", random.Random(1)
    for window in (5, 9):
        device.run(*command, window, "-o", tmp_path / f"{window}/%d.flo")
    wholes, window = {window: contents(tmp_path / str(window)) for window in (5, 9)}, 5
    device.run(*command, window, "-o", out / "%d.flo", "-r")
    for _ in range(20):
        watched = out / f"{moments.randrange(100)}.flo"
        inode = watched.stat().st_ino
        with start(device, *command, 14 - window, "-o", out / "%d.flo", "-r") as process:
            while watched.stat().st_ino == inode and process.poll() is None:
                pass
            process.send_signal(signal.SIGKILL)
        left = {name: data for name, data in contents(out).items() if not name.startswith(".")}
        assert all(data in (wholes[5][name], wholes[9][name]) for name, data in left.items())
        window = moments.choice((5, 9))
        device.run(*command, window, "-o", out / "%d.flo", "-r")
        assert contents(out) == wholes[window]
