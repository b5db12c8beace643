"""Which items a run does: lists, shards and dry runs, and that each kind of batch resumes."""

import numpy as np
import pytest

from support.batches import FLOW, contents, files_in, frame, frames, identities, rewritten, save_frames, save_sequence
from support.builds import execute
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


@pytest.mark.parametrize("name", BATCHES)
def test_seven_shards_make_up_the_whole(checked, inputs, tmp_path, name):
    run_batch(checked, name, inputs, tmp_path / "whole")
    for shard in range(7):
        run_batch(checked, name, inputs, tmp_path / f"part{shard}", "-s", f"{shard}/7")
    parts = [contents(tmp_path / f"part{shard}") for shard in range(7)]
    assert sorted(item for part in parts for item in part.items()) == sorted(contents(tmp_path / "whole").items())
    assert sum(map(bool, parts)) == (2 if name.startswith(("tracks", "a table")) else 6 if name == "two by two" else 7)


@pytest.mark.parametrize("name", BATCHES)
def test_other_shards_resume_a_copy_of_the_tree(checked, inputs, tmp_path, name):
    """A table of a pipe is made again, as its end cannot be known in advance."""
    for shard in range(3):
        run_batch(checked, name, inputs, "../out", "-r", "-s", f"{shard}/3")
    copy = tmp_path / "copy"
    copy.mkdir()
    assert execute(["cp", "-a", inputs, tmp_path / "out", copy]).returncode == 0
    before = identities(copy / "out")
    for shard in range(2):
        run_batch(checked, name, copy / "in", copy / "out", "-r", "-s", f"{shard}/2")
    assert len(rewritten(before, copy / "out")) == (2 if name == "a table per clip" else 0)
    assert contents(copy / "out") == contents(tmp_path / "out") != {}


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


def test_resuming_needs_files(checked, inputs):
    assert "not stdout" in checked.refuse(2, *FLOW, "a", "-r", cwd=inputs)
    assert "not /dev/null" in checked.refuse(2, *FLOW, "a", "-r", "-o", "/dev/null", cwd=inputs)


def test_a_dry_run_keeps_names_as_text(checked, tmp_path):
    save_frames(tmp_path, {"-a\tb%d.pgm": 0, 'c "d"\n.pgm': 1})
    (tmp_path / "clip").write_bytes(y4m_bytes([frame(0)] * 3))
    names = ["-a\tb%d.pgm", 'c "d"\n.pgm', "clip"]
    assert checked.run(*FLOW, "--dry-run", "-o", "%s-%d.flo", "--", *names, cwd=tmp_path).decode().split("\n") == [
        "item\tinput\tframe\tpartner\tpartner_frame\toutput",
        '0\t./-a\\tb%d.pgm\t0\tc "d"\\n.pgm\t0\t./-a\\tb%d-0.flo',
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


def test_a_stream_among_many_single_files_is_a_sequence(checked, tmp_path):
    paths = save_sequence(tmp_path, 40)
    paths[36].write_bytes(paths[36].read_bytes() * 3)
    rows = read_table(checked.run(*FLOW, "-j", 4, *paths, "-f", "tsv"))
    assert [int(row["from"]) for row in rows] == [*range(35), 0, 1, 0, 1]
