"""The loop that all tools share: sequences, names, whole files, and failures within a batch."""

import os

import numpy as np
import pytest

from support.batches import FLOW, files_in, frame, motions, save_frames, start
from support.builds import execute
from support.files import pgm_bytes, read_pfm, read_table, save, y4m_bytes


def test_a_folder_goes_in_natural_order_without_other_files(checked, tmp_path):
    save_frames(tmp_path, {"10.pgm": 3, "2.pgm": 1, "001.pgm": 0, "11": 2, ".hidden.pgm": 9, "sub/3.pgm": 9})
    (tmp_path / "notes.txt").write_text("no picture")
    assert motions(checked.run(*FLOW, tmp_path)) == [1, 2, -1]


def test_folders_streams_and_loose_images_are_separate_sequences(checked, tmp_path):
    save_frames(tmp_path / "folder", {"a.pgm": 0, "b.pgm": 1})
    (tmp_path / "clip").write_bytes(y4m_bytes([frame(5), frame(3), frame(4)]))
    loose = save_frames(tmp_path, {"x": 0, "y": 2})
    data = checked.run(*FLOW, tmp_path / "folder", tmp_path / "clip", *loose, "-", stdin=pgm_bytes(frame(1)))
    assert motions(data) == [1, -2, 1, 2, -1]


def test_sizes_and_depths_may_change_within_a_run(cpu, gpu, tmp_path):
    frames = [frame(0), frame(1), frame(3).astype(np.uint16) * 257, frame(2), frame(4), frame(5), frame(7)]
    small = y4m_bytes([frame(shift, (40, 33)) for shift in (0, 2)])
    paths = [save(tmp_path / f"{i}.pgm", image) for i, image in enumerate(frames)]
    for tools in (cpu, gpu):
        assert motions(tools.run(*FLOW, *paths, "-", stdin=small)) == [1, 2, -1, 2, 1, 2, 2]


def test_a_pair_does_not_depend_on_its_neighbours_white(checked, tmp_path):
    frames = [frame(shift).astype(np.uint16) * gain for shift, gain in enumerate([16, 4, 4])]
    paths = [save(tmp_path / f"{i}.pgm", image) for i, image in enumerate(frames)]
    assert checked.run(*FLOW, *paths) == checked.run(*FLOW, *paths[:2]) + checked.run(*FLOW, *paths[1:])
    assert checked.run(*FLOW, "--white", 4095, *paths) != checked.run(*FLOW, *paths)


@pytest.mark.parametrize(
    ("template", "names"),
    [
        ("%03d.flo", ["000.flo", "001.flo"]),
        ("%p/deep/%s_%d%%.flo", ["my %d/deep/a %s.b_0%.flo", "my %d/deep/b_1%.flo"]),
    ],
)
def test_templates(checked, tmp_path, template, names):
    save_frames(tmp_path / "my %d", {"a %s.b.pgm": 0, "b.pgm": 1, "c.pgm": 3})
    checked.run(*FLOW, ".", "-o", f"../out/{template}", cwd=tmp_path / "my %d")
    assert files_in(tmp_path / "out") == names
    assert [motions((tmp_path / "out" / name).read_bytes()) for name in names] == [[1], [2]]


def test_two_results_never_share_a_name(checked, tmp_path):
    clip = y4m_bytes([frame(0)] * 3)
    assert "%d" in checked.refuse(2, *FLOW, "-", "-o", tmp_path / "all.flo", stdin=clip)
    assert files_in(tmp_path) == []
    assert checked.run(*FLOW, "-", "-o", "/dev/null", stdin=clip) == b""


@pytest.mark.parametrize("template", ["%s.png", "%d.png", "1.png"])
def test_inputs_are_not_overwritten(checked, tmp_path, template):
    paths = save_frames(tmp_path, {"0.png": 0, "1.png": 1})
    assert "overwrite an input" in checked.refuse(2, *FLOW, tmp_path, "-o", tmp_path / template)
    assert [path.read_bytes() for path in paths] == [pgm_bytes(frame(0)), pgm_bytes(frame(1))]


def test_a_bad_frame_is_named_once_and_the_batch_goes_on(checked, tmp_path):
    paths = save_frames(tmp_path / "in", {f"{i}.pgm": i for i in range(6)})
    paths[2].write_bytes(b"")
    assert "2.pgm: " in checked.refuse(1, *FLOW, tmp_path / "in", "-o", tmp_path / "out" / "%s.flo")
    assert files_in(tmp_path / "out") == ["0.flo", "3.flo", "4.flo"]
    checked.refuse(1, "cv-features", tmp_path / "in", "-o", tmp_path / "all.tsv")
    assert {row["frame"] for row in read_table((tmp_path / "all.tsv").read_bytes())} == set("01345")


def test_a_failure_leaves_the_earlier_file(checked, tmp_path):
    out = tmp_path / "out.flo"
    out.write_text("earlier")
    line = checked.refuse(1, *FLOW, "-", "-o", out, stdin=y4m_bytes([frame(0)] * 3)[:-5])
    assert "stdin: frame 2: truncated" in line
    assert (files_in(tmp_path), out.read_text()) == (["out.flo"], "earlier")


def test_too_few_frames(checked, tmp_path):
    assert "no images" in checked.refuse(1, *FLOW, tmp_path)
    assert "only one frame" in checked.refuse(1, *FLOW, save(tmp_path / "a.pgm", frame(0)))


def test_a_name_cannot_break_the_error_line(checked):
    assert "-a\\x0ab.png: No such file" in checked.refuse(1, "cv-features", "--", "-a\nb.png")


def test_views_of_unequal_length(checked, tmp_path):
    save_frames(tmp_path / "left", {"a.pgm": 0, "b.pgm": 0})
    save_frames(tmp_path / "right", {"b.pgm": 0})
    assert "left has 2 images but right has 1" in checked.refuse(1, "cv-sgm", "left", "right", cwd=tmp_path)
    done = checked.attempt("cv-sgm", "left", "-", stdin=pgm_bytes(frame(0)), cwd=tmp_path)
    assert (done.returncode, len(read_pfm(done.stdout))) == (1, 1)
    assert b"left/b.pgm: has no partner" in done.stderr


def test_two_fifos_from_one_writer(checked, tmp_path):
    for name in ("left", "right"):
        os.mkfifo(tmp_path / name)
    with start(checked, "cv-sgm", "-D", 8, tmp_path / "left", tmp_path / "right") as process:
        with open(tmp_path / "left", "wb") as left, open(tmp_path / "right", "wb") as right:
            left.write(y4m_bytes([frame(2), frame(3)]))
            right.write(y4m_bytes([frame(0)] * 2))
        maps = read_pfm(process.communicate(timeout=60)[0])
    assert [round(float(np.median(disparity))) for disparity in maps] == [2, 3]


def test_results_arrive_while_the_pipe_is_open(checked):
    with start(checked, *FLOW, "-") as process:
        process.stdin.write(y4m_bytes([frame(0), frame(1)]))
        process.stdin.flush()
        assert motions(process.stdout.read(12 + 48 * 40 * 8)) == [1]
        assert process.communicate(timeout=60) == (b"", b"")


def test_output_through_a_link(checked, tmp_path):
    (tmp_path / "real.flo").write_text("earlier")
    (tmp_path / "link.flo").symlink_to("real.flo")
    checked.run(*FLOW, "-", "-o", tmp_path / "link.flo", stdin=y4m_bytes([frame(0), frame(1)]))
    assert (tmp_path / "link.flo").is_symlink()
    assert motions((tmp_path / "real.flo").read_bytes()) == [1]


@pytest.mark.parametrize(
    ("command", "content"),
    [
        (["cv-sgm", "-q", "a", "a", "-m"], pgm_bytes(frame(0))),
        (["cv-lk", "a", "a", "-P"], b"20 20\n"),
        (["cv-depth", "d", "-c"], b"cam0=[9 0 1; 0 9 1; 0 0 1]\ndoffs=0\nbaseline=5\n"),
    ],
    ids=["mask", "points", "calibration"],
)
def test_files_named_by_options_are_not_overwritten(checked, tmp_path, command, content):
    save(tmp_path / "a", frame(0))
    save(tmp_path / "d", np.ones((2, 2)))
    (tmp_path / "side").write_bytes(content)
    assert "overwrite an input" in checked.refuse(2, *command, "side", "-o", "./side", cwd=tmp_path)
    assert (tmp_path / "side").read_bytes() == content


def test_inputs_with_one_stem_do_not_share_a_table(checked, tmp_path):
    paths = save_frames(tmp_path, {"left/0.pgm": 0, "right/0.pgm": 1})
    assert "two results" in checked.refuse(2, "cv-features", *paths, "-o", tmp_path / "%s.tsv")
    assert files_in(tmp_path) == ["left/0.pgm", "right/0.pgm"]


@pytest.mark.parametrize("shard", [[], ["-s", "0/2"], ["--dry-run"]])
def test_a_late_clash_is_refused_before_work_starts(checked, tmp_path, shard):
    paths = save_frames(tmp_path, {f"a/{i}.pgm": 0 for i in range(40)} | {"b/7.pgm": 0})
    line = checked.refuse(2, "cv-features", *paths, *shard, "-o", tmp_path / "out/%s.tsv")
    assert "7.tsv: two results" in line
    assert not (tmp_path / "out").exists()


def test_digits_of_a_stem_and_of_the_number_can_clash(checked, tmp_path):
    paths = save_frames(tmp_path, {f"{name}.pgm": 0 for name in ["a1", *"bcdefghij", "a"]})
    assert "a10.tsv: two results" in checked.refuse(2, "cv-features", *paths, "-o", tmp_path / "%s%d.tsv")


def test_names_clash_through_a_linked_folder(checked, tmp_path):
    paths = save_frames(tmp_path, {"in/left/0.pgm": 0, "in/right/0.pgm": 1})
    (tmp_path / "left").mkdir()
    (tmp_path / "right").symlink_to("left")
    assert "two results" in checked.refuse(2, "cv-features", *paths, "-o", tmp_path / "%p/%s.tsv")


@pytest.mark.parametrize(
    ("motion", "tracks"),
    [
        ("%s_m.tsv", "a_m.tsv"),
        ("b.tsv", "../out/%s.tsv"),
        ("%S.tsv", "%s.tsv"),
        ("%d.tsv", "0.tsv"),
        ("1.tsv", "%d.tsv"),
        ("%d_%s.tsv", "%01d_a.tsv"),
        ("%d_%s.tsv", "0_a.tsv"),
    ],
)
def test_two_outputs_never_share_a_name(checked, tmp_path, motion, tracks):
    paths = save_frames(tmp_path, {"a.pgm": 0, "b.pgm": 1, "c.pgm": 2})
    out = tmp_path / "out"
    out.mkdir()
    line = checked.refuse(2, "cv-lk", *paths, "--motion", "affine", "-o", motion, "--tracks", tracks, cwd=out)
    assert "two outputs" in line
    assert files_in(out) == []


def test_numbered_outputs_clash_only_where_their_names_meet(checked, tmp_path):
    video = y4m_bytes([frame(0)] * 12)
    command = ("cv-lk", "-", "--motion", "affine", "--tracks", "%d.tsv", "-o")
    for _ in range(2):
        checked.run(*command, "%03d.tsv", stdin=video, cwd=tmp_path)
        checked.run(*command, "11.tsv", stdin=video, cwd=tmp_path)
    assert "10.tsv: two outputs" in checked.refuse(2, *command, "1%d.tsv", stdin=video, cwd=tmp_path)
    assert "inliers" in read_table((tmp_path / "10.tsv").read_bytes())[0]


def test_a_refused_format_lists_pgm(checked):
    assert "png, pgm, ppm" in checked.refuse(2, *FLOW, "--occlusion", "x.jpg", "a", "b")


@pytest.mark.parametrize("output", ["real/%S.png", "real/%d.png", "real/2.png"])
def test_files_that_an_input_folder_links_to_are_not_overwritten(checked, tmp_path, output):
    (tmp_path / "links").mkdir()
    for path in save_frames(tmp_path / "real", {"1.png": 0, "2.png": 1, "3.png": 2}):
        (tmp_path / "links" / f"{int(path.stem) + 1}.png").symlink_to(path)
    assert "overwrite an input" in checked.refuse(2, *FLOW, "links", "-o", output, cwd=tmp_path)


@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1", "/proc/self/fd/1"])
def test_a_named_descriptor_is_appended_to(checked, tmp_path, name):
    (tmp_path / "log").write_bytes(b"earlier\n")
    with open(tmp_path / "log", "ab") as log, start(checked, "cv-features", "-", "-o", name, stdout=log) as process:
        assert process.communicate(pgm_bytes(frame(0)), timeout=60) == (None, b"")
    assert (tmp_path / "log").read_bytes().startswith(b"earlier\nframe\t")


def in_a_shell(tools, folder, script):
    env = {"PATH": f"{tools.folder}:{os.environ['PATH']}", "CV_DEVICE": tools.device}
    return execute(["bash", "-c", script], cwd=folder, env=env)


def test_a_closed_descriptor_becomes_no_output(checked, tmp_path):
    for i in range(12):
        save(tmp_path / f"in/{i}.pgm", frame(i) * (i != 8))
    expected = checked.run("cv-farneback", "in", "-f", "tsv", cwd=tmp_path)
    for closed in ("2>&-", ">&- 2>&-", "<&- >&- 2>&-"):
        assert in_a_shell(checked, tmp_path, f"cv-farneback in -o all.tsv {closed}").returncode == 0
        assert (tmp_path / "all.tsv").read_bytes() == expected
    for ending in ("--tracks - -o m.tsv >&-", "-o m.tsv --tracks /dev/fd/3", "-o m.tsv --tracks /dev/fd/4"):
        done = in_a_shell(checked, tmp_path, f"cv-lk in --motion affine {ending}")
        assert (done.returncode, b"cannot write" in done.stderr, (tmp_path / "m.tsv").exists()) == (1, True, False)


@pytest.mark.parametrize("output", ["0.flo", "%d.flo", "link.flo"])
def test_a_write_protected_file_stays(checked, tmp_path, output):
    (tmp_path / "0.flo").write_text("earlier")
    (tmp_path / "0.flo").chmod(0o444)
    (tmp_path / "link.flo").symlink_to("0.flo")
    line = checked.refuse(1, *FLOW, "-", "-o", output, stdin=y4m_bytes([frame(0)] * 2), cwd=tmp_path)
    assert line.endswith(".flo: cannot write: the file is write-protected")
    assert (files_in(tmp_path), (tmp_path / "0.flo").read_text()) == (["0.flo", "link.flo"], "earlier")


@pytest.mark.parametrize("mode", [0o600, 0o664, 0o750])
@pytest.mark.parametrize("output", ["0.flo", "%d.flo"])
def test_a_replaced_file_keeps_its_mode_and_owner(checked, tmp_path, mode, output):
    path = tmp_path / "0.flo"
    path.touch()
    path.chmod(mode)
    if os.geteuid() == 0:
        os.chown(path, 12345, 23456)
    before = path.stat()
    checked.run(*FLOW, "-", "-o", tmp_path / output, stdin=y4m_bytes([frame(0), frame(1)]))
    after = path.stat()
    assert (after.st_mode, after.st_uid, after.st_gid) == (before.st_mode, before.st_uid, before.st_gid)
    assert motions(path.read_bytes()) == [1]


@pytest.mark.parametrize("output", ["in/%s_flow.png", "in/%d.npy", "./in/../in/flow_%s", "link/%s.png"])
def test_an_output_does_not_join_the_frames(checked, tmp_path, output):
    save_frames(tmp_path / "in", {"a.pgm": 0, "b.pgm": 1})
    (tmp_path / "link").symlink_to("in")
    options = ["-f", "png"] if output.endswith("%s") else []
    assert "the next run would take" in checked.refuse(2, *FLOW, "in", *options, "-o", output, cwd=tmp_path)
    assert files_in(tmp_path / "in") == ["a.pgm", "b.pgm"]


def test_what_is_no_frame_may_lie_beside_the_frames(checked, tmp_path):
    save_frames(tmp_path, {"a.pgm": 0, "b.pgm": 1})
    for output in ("%s.flo", "%s.flo", "all.tsv", "flow/%s.png"):
        checked.run(*FLOW, ".", "-o", output, cwd=tmp_path)
    assert motions(checked.run(*FLOW, tmp_path)) == [1]


@pytest.mark.parametrize("output", ["x.pcd", "x.XYZ", "x.h5", "x.pfm.gz", "x.txt", "out/%f"])
def test_an_extension_does_not_promise_another_format(checked, tmp_path, output):
    np.save(tmp_path / "d.npy", np.ones((2, 2), "f4"))
    command = ["cv-depth", "--focal", 9, "--baseline", 1, "d.npy", "-o"]
    checked.refuse(2, *command, output, cwd=tmp_path)
    assert files_in(tmp_path) == ["d.npy"]
    for allowed in ([output, "-f", "pfm"], ["x.tmp"], ["x.v2"], ["x"]):
        checked.run(*command, *allowed, cwd=tmp_path)


@pytest.mark.parametrize("options", [[], ["-r"], ["-s", "1/2"]])
def test_files_of_a_longer_run_are_named(checked, tmp_path, options):
    def warning(count):
        (tmp_path / "clip").write_bytes(y4m_bytes([frame(0)] * count))
        return checked.attempt(*FLOW, "clip", *options, "-o", "out/%03d.flo", cwd=tmp_path).stderr.decode()

    checked.run(*FLOW, "-", "-o", tmp_path / "out/%03d.flo", stdin=y4m_bytes([frame(0)] * 9))
    assert warning(9) == ""
    assert "out/007.flo is left from an earlier, longer run" in warning(8)
    (tmp_path / "out/005.flo").unlink()
    assert "out/004.flo and 2 more are left" in warning(5)
