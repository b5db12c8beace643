"""extract-flow: its outputs, names, reruns and damaged videos. Y4M clips keep most tests clear of ffmpeg."""

import os
import re
import shutil
import tarfile

import cv2
import numpy as np
import pytest

from support.builds import CPU, RELEASE, ROOT, execute
from support.files import pgm_bytes, read_flo, read_table
from support.scenes import texture
from support.videos import (
    causes,
    clip,
    contents,
    extract,
    ffmpeg,
    needs_programs,
    rewritten,
    versions,
    write,
    write_program,
)

pytestmark = needs_programs


def plan(folder, *arguments, **options):
    rows = read_table(extract(folder, "--dry-run", *arguments, **options).stdout)
    return [(row["input"], row["output"]) for row in rows]


def folders(names):
    return {os.path.dirname(name) for name in names}


def test_a_dataset_gets_the_tools_own_bytes_under_denseflows_names(cpu, tmp_path):
    for seed, name in enumerate(["run/a", "walk/a"]):
        write(
            tmp_path / "videos" / f"{name}.mkv",
            ffmpeg("-i", "-", "-c", "ffv1", "-f", "matroska", "-", stdin=clip(3, seed)),
        )
        cpu.run("cv-farneback", "-", "-o", tmp_path / "expected" / name / "flow_%a_%05d.jpg", stdin=clip(3, seed))
    write(tmp_path / "videos/run/._a.mkv", b"a Mac's metadata")
    write(tmp_path / "videos/labels.csv", b"run,walk")
    assert extract(tmp_path, "videos", "-o", "flow").stderr == b""
    assert contents(tmp_path / "flow") == contents(tmp_path / "expected")
    assert sorted(os.listdir(tmp_path / "flow/run/a")) == [f"flow_{a}_0000{k}.jpg" for a in "xy" for k in (0, 1)]


def test_the_tool_and_its_options_can_be_chosen(cpu, tmp_path):
    write(tmp_path / "a.y4m", clip(4))
    mask = write(tmp_path / "mask.pgm", pgm_bytes(texture(48, 32) // 128))
    options = ["--step", -2, "-p", "accurate", "--alpha=3", "-m", "mask.pgm", "--occlusion", "hidden_%d.png"]
    arguments = [*options, "a.y4m", "--tool", "cv-hsflow", "-f", "npy", "-o", "flow"]
    extract(tmp_path, *arguments)
    cpu.run(
        "cv-hsflow",
        *options[:-1],
        "expected/hidden_%d.png",
        "--start-number",
        2,
        "a.y4m",
        "-o",
        "expected/flow_m2_%05d.npy",
        cwd=tmp_path,
    )
    assert contents(tmp_path / "flow/a") == contents(tmp_path / "expected")

    assert plan(tmp_path, *arguments) == []
    mask.write_bytes(pgm_bytes(texture(48, 32) // 100))
    assert plan(tmp_path, *arguments) == [("a.y4m", "flow/a")]


@pytest.mark.parametrize("old", [False, True])
def test_each_frame_of_a_variable_rate_clip_passes_once(cpu, tmp_path, old):
    # Long gaps, and then frames that come faster than the nominal rate.
    times = "settb=1/1000,setpts='if(lt(N,8),N*N*40,2000+N*2)'"
    ffmpeg(
        "-i",
        "-",
        "-vf",
        times,
        "-enc_time_base",
        "1/1000",
        "-vsync",
        0,
        "-c",
        "ffv1",
        tmp_path / "a.mkv",
        stdin=clip(12),
    )
    env = {}
    if old:
        refusal = '[[ " $* " != *" -fps_mode "* ]] || exit 1'
        write_program(tmp_path / "bin/ffmpeg", f'{refusal}\nexec {shutil.which("ffmpeg")} "$@"')
        env = {"PATH": f"{tmp_path}/bin:{CPU.folder}:{os.environ['PATH']}"}
    extract(tmp_path, "a.mkv", "--name", "%02d.flo", "-o", "flow", env=env)
    fields = [field for _, field in sorted(contents(tmp_path / "flow").items())]
    assert b"".join(fields) == cpu.run("cv-farneback", "-", stdin=clip(12))


def test_deep_video_is_not_cut_to_8_bits(cpu, tmp_path):
    frames = b"".join(pgm_bytes(texture(48, 32, (k, 0)).astype(np.uint16) * 3) for k in range(2))
    ffmpeg("-f", "pgm_pipe", "-i", "-", "-c", "ffv1", tmp_path / "a.mkv", stdin=frames)
    extract(tmp_path, "a.mkv", "-f", "flo", "-o", "flow")
    flow = (tmp_path / "flow/a/flow_00000.flo").read_bytes()
    assert flow == cpu.run("cv-farneback", "-", stdin=frames)
    assert np.median(read_flo(flow)[0][..., 0]) == pytest.approx(1, abs=0.1)


def test_damaged_videos_are_named_and_the_others_done(tmp_path):
    kinds = ["mp4", "mkv", "avi", "ts", "flv", "wmv", "ogv", "gif", "y4m"]
    outputs = [word for kind in kinds for word in ("-r", 5, "-pix_fmt", "yuv420p", f"whole.{kind}")]
    ffmpeg("-r", 5, "-i", "-", "-movflags", "faststart", *outputs, stdin=clip(40), cwd=tmp_path)
    for kind in kinds:
        data = (tmp_path / f"whole.{kind}").read_bytes()
        write(tmp_path / f"half.{kind}", data[: len(data) // 2 | 1])
    # A cut between two frames leaves nothing for a decoder to object to.
    avi, flv = (tmp_path / "whole.avi").read_bytes(), (tmp_path / "whole.flv").read_bytes()
    write(tmp_path / "clean.avi", avi[: avi.index(b"00dc", len(avi) // 2)])
    end = len(flv)
    while end > len(flv) // 2:
        end -= 4 + int.from_bytes(flv[end - 4 : end], "big")
    write(tmp_path / "clean.flv", flv[:end])
    (tmp_path / "half.mkv").rename(tmp_path / "Broken pipe.mkv")
    write(tmp_path / "one.y4m", clip(1))
    write(tmp_path / "list.txt", b"whole.mp4\n" * 500)

    bad = [path.name for path in tmp_path.iterdir() if path.stem != "whole"] + ["absent.mp4"]
    good = [f"whole.{kind}" for kind in kinds]
    said = causes(extract(tmp_path, *bad, *good, "-f", "tsv", "-o", "flow/%f", status=1))
    assert sorted(said) == sorted(bad)
    assert "ended prematurely" in said["Broken pipe.mkv"]
    assert said["clean.avi"] == said["clean.flv"] == "the file is cut short"
    assert "only one frame" in said["one.y4m"]
    assert "-l" in said["list.txt"]
    assert "No such file" in said["absent.mp4"]
    assert {name: len(read_table(table)) for name, table in contents(tmp_path / "flow").items()} == {
        f"{name}/flow.tsv": 39 for name in good
    }
    assert sorted(os.listdir(tmp_path / "flow")) == [".extract-flow", *sorted(good)]
    assert not list(tmp_path.glob("flow/.extract-flow/*/work"))


def test_a_rerun_does_only_what_is_out_of_date(tmp_path):
    flow, names = tmp_path / "flow", ["same", "shorter", "removed", "thinned", "spoiled"]
    for name in names:
        write(tmp_path / f"videos/{name}.y4m", clip(4))
    extract(tmp_path, "videos", "-o", "flow", "--bound", 20)
    first, before = contents(flow), versions(flow)
    extract(tmp_path, "-r", "-j", 1, "--bound=20", "-o", flow, tmp_path / "videos")
    assert rewritten(flow, before) == set()

    write(tmp_path / "videos/shorter.y4m", clip(2))
    write(tmp_path / "videos/spoiled.y4m", clip(4)[:-9])
    shutil.rmtree(flow / "removed")
    (flow / "thinned/flow_y_00001.jpg").unlink()
    assert list(causes(extract(tmp_path, "videos", "-o", "flow", "--bound", 20, status=1))) == ["videos/spoiled.y4m"]
    assert folders(rewritten(flow, before)) == {"shorter", "removed", "thinned"}
    gone = ("spoiled/", *(f"shorter/flow_{axis}_0000{k}" for axis in "xy" for k in (1, 2)))
    assert contents(flow) == {name: data for name, data in first.items() if not name.startswith(gone)}

    assert plan(tmp_path, "videos/same.y4m", "-o", "flow", "--bound", 21) == [("videos/same.y4m", "flow/same")]
    extract(tmp_path, "videos/same.y4m", "-o", "flow", "--step", 3, "-f", "png")
    assert os.listdir(flow / "same") == ["flow_p3_00000.png"]
    assert cv2.imread(str(flow / "same/flow_p3_00000.png")).shape == (32, 48, 3)


def test_what_it_did_not_make_stays(tmp_path):
    flow = tmp_path / "flow"
    for name in ["noted", "theirs", "file", "link", "empty", "taken", "other/taken"]:
        write(tmp_path / f"{name}.y4m", clip(seed=len(name)))
    extract(tmp_path, "noted.y4m", "other/taken.y4m", "-o", "flow")
    for name in ["noted/notes.txt", "theirs/flow_x_00000.jpg", "file"]:
        write(flow / name, b"mine")
    (flow / "link").symlink_to("nowhere")
    (flow / "empty").mkdir()
    assert plan(tmp_path, "noted.y4m", "-o", "flow") == []

    before = contents(flow)
    said = causes(
        extract(tmp_path, *sorted(path.name for path in tmp_path.glob("*.y4m")), "-o", "flow", "--bound", 9, status=1)
    )
    assert "another video" in said.pop("taken.y4m")
    assert {name: cause.split()[0] for name, cause in said.items()} == {
        "noted.y4m": "flow/noted/notes.txt",
        "theirs.y4m": "flow/theirs/flow_x_00000.jpg",
        "file.y4m": "flow/file",
        "link.y4m": "flow/link",
    }
    assert before.items() < contents(flow).items()
    assert (flow / "link").is_symlink()
    assert len(os.listdir(flow / "empty")) == 4


def test_archives_hold_the_folder_and_have_the_same_bytes_each_time(tmp_path):
    write(tmp_path / "-a\\t:b.y4m", clip())
    extract(tmp_path, ".", "-o", "flow")
    extract(tmp_path, ".", "-o", "one", "--tar")
    extract(tmp_path, ".", "-o", "two:2", "--tar", umask=0o077)
    assert contents(tmp_path / "one") == contents(tmp_path / "two:2")
    with tarfile.open(tmp_path / "one/-a\\t:b.tar") as archive:
        held = [(member.name, archive.extractfile(member).read()) for member in archive if member.isfile()]
        assert {(member.mtime, member.uid, member.uname) for member in archive} == {(0, 0, "")}
    assert held == sorted(contents(tmp_path / "flow").items())
    assert plan(tmp_path, ".", "-o", "one", "--tar") == []


def test_awkward_names_stay_names(tmp_path):
    stems = [
        "-i a  b",
        "100%d %s",
        'it\'s "x" \\n &',
        "a\tb\nc",
        "{} {1} {%} {= 1 =}",
        "$(touch made) `x`;*",
        "pipe:0",
        "é\udcaf",
    ]
    video = ffmpeg("-i", "-", "-c", "ffv1", "-f", "matroska", "-", stdin=clip(2))
    home = tmp_path / "{} %d $HOME's"
    names = [write(home / f"{stem}.mkv", video).name for stem in stems]
    arguments = ["-f", "flo", "-o", "-5%% {}", "--", *names]
    assert "a\\tb\\nc.mkv\t" in extract(home, "--dry-run", *arguments).stdout.decode(errors="replace")
    assert extract(home, *arguments, env={"TMPDIR": str(home)}).stderr == b""
    assert sorted(contents(home / "-5% {}")) == sorted(f"{stem}/flow_00000.flo" for stem in stems)
    assert not list(tmp_path.rglob("made"))
    assert plan(home, *arguments) == []


@pytest.mark.parametrize(
    ("encoding", "end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-8", "\r")]
)
def test_lists_as_people_save_them(tmp_path, encoding, end):
    lines = ["a/é 1.mp4", "", "# a\tcomment", '  "b/ 2.avi"\t', "  ", "a/é 1.mp4", "./#3.x.mkv"]
    for name in ("a/é 1.mp4", "b/ 2.avi", "#3.x.mkv"):
        write(tmp_path / name, b"")
    listed = plan(tmp_path, "-l", "-", "-o", "flow/", stdin=end.join(lines).encode(encoding))
    assert listed == [("a/é 1.mp4", "flow/é 1"), ("b/ 2.avi", "flow/ 2"), ("./#3.x.mkv", "flow/#3.x")]


def test_shards_are_runs_of_the_whole_list_in_natural_order(tmp_path):
    for number in (1, 2, 10):
        write(tmp_path / f"videos/{number}.MP4", b"")
    shards = [plan(tmp_path, "videos", "-o", "flow/%p-%f", "-s", f"{k}/4") for k in range(4)]
    assert shards == [*([(f"videos/{number}.MP4", f"flow/videos-{number}.MP4")] for number in (1, 2, 10)), []]
    assert os.listdir(tmp_path) == ["videos"]


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ("a/x.mp4 b/x.mp4 -s 0/2", 2, "a/x.mp4 and b/x.mp4 would both become flow/x"),
        ("x.mp4 x.avi -o %p/%s", 2, "would both become"),
        ("nested", 2, "would lie within"),
        ("x.mp4 --bound 0", 2, "--bound"),
        ("x.mp4 --alpha 1", 2, "--alpha"),
        ("x.mp4 --name %d.jpg", 2, "%a"),
        ("x.mp4 --name ../%d.flo", 2, "within each video's folder"),
        ("x.mp4 --occlusion /%d.png", 2, "within each video's folder"),
        ("x.mp4 --tool cv-absent", 2, "cannot find cv-absent"),
        ("x.mp4 -o %05d", 2, "a template knows"),
        ("x.mp4 -s 2/2", 2, "K/N"),
        ("x.mp4 --jobs 0", 2, "--jobs"),
        ("x.mp4 -d gpu", 2, "not one of"),
        ("x.mp4 -d cuda:99", 1, "cv-farneback: "),
        ("x.mp4 -l pairs", 2, "either"),
        ("-l pairs", 1, "pairs: line 2: several columns"),
        ("-l absent", 1, "absent: No such file"),
        ("-l nested/x.mp4", 1, "not text"),
        ("empty", 1, "holds no videos"),
    ],
)
def test_refusals_come_before_any_work(tmp_path, arguments, status, words):
    write(tmp_path / "nested/x.mp4", b"\0\0\0\x20ftyp")
    write(tmp_path / "nested/x/y.mp4", b"")
    write(tmp_path / "pairs", b"\na.mp4\tb.mp4\n")
    (tmp_path / "empty").mkdir()
    (line,) = extract(tmp_path, "-o", "flow", *arguments.split(), status=status).stderr.decode().splitlines()
    assert words in line
    assert sorted(os.listdir(tmp_path)) == ["empty", "nested", "pairs"]


def test_flow_of_another_version_is_kept_with_a_warning(tmp_path):
    write(tmp_path / "a.y4m", clip())
    extract(tmp_path, "a.y4m", "-o", "flow")
    record, before = tmp_path / "flow/.extract-flow/a/record", versions(tmp_path / "flow")
    record.write_text(re.sub(r"\(cv-tools\) \S+", "(cv-tools) 0.9", record.read_text()))
    assert b"flow/a is from version 0.9" in extract(tmp_path, "a.y4m", "-o", "flow").stderr
    assert extract(tmp_path, "a.y4m", "-o", "flow", "-q").stderr == b""
    assert versions(tmp_path / "flow") == before
    extract(tmp_path, "a.y4m", "-o", "flow", "--bound", "9")
    assert rewritten(tmp_path / "flow", before) == set(before)


def test_it_finds_the_tools_in_a_build_folder_and_once_installed(tmp_path):
    bare = {"PATH": os.defpath, "CV_BUILD": str(RELEASE)}
    assert extract(tmp_path, "-V", env=bare).stdout.split()[1:] == CPU.run("cv-hsflow", "-V").split()[1:]

    installed = execute(["meson", "install", "-C", RELEASE, "--no-rebuild", "--destdir", tmp_path / "root"])
    assert installed.returncode == 0, installed.stdout.decode()
    (program,) = tmp_path.glob("root/**/bin/extract-flow")
    assert os.access(program.with_name("cv-slurm"), os.X_OK)
    (tmp_path / "link").symlink_to(program)
    write(tmp_path / "a.y4m", clip())
    extract(
        tmp_path, "a.y4m", "-o", "flow", program=tmp_path / "link", env={"PATH": os.environ["PATH"], "CV_BUILD": "none"}
    )
    assert len(contents(tmp_path / "flow")) == 4


def test_the_manual_has_every_option(tmp_path):
    options = extract(tmp_path, "-h").stdout.decode().split("Options:\n")[1].split("\n\n")[0]
    manual = (ROOT / "docs/extract-flow.md").read_text()
    names = [line.split()[0].rstrip(",") for line in options.splitlines() if line.lstrip().startswith("-")]
    assert names
    assert [name for name in names if f"`{name}" not in manual] == []


@pytest.mark.parametrize(
    ("mistake", "status"), [(["-m", "notes"], 1), (["--initial", "notes"], 1), (["--name", "one.flo"], 2)]
)
def test_a_mistake_costs_no_earlier_result(tmp_path, mistake, status):
    write(tmp_path / "a.y4m", clip(3))
    write(tmp_path / "notes", b"no picture")
    extract(tmp_path, "a.y4m", "-o", "flow")
    before = contents(tmp_path / "flow")
    extract(tmp_path, "a.y4m", "-o", "flow", *mistake, status=status)
    assert contents(tmp_path / "flow") == before


def test_an_emptied_file_is_made_again(tmp_path):
    write(tmp_path / "a.y4m", clip(3))
    extract(tmp_path, "a.y4m", "-o", "flow")
    before = contents(tmp_path / "flow")
    os.truncate(tmp_path / "flow/a/flow_x_00001.jpg", 0)
    extract(tmp_path, "a.y4m", "-o", "flow")
    assert contents(tmp_path / "flow") == before


def test_a_dry_run_names_a_missing_video(tmp_path):
    assert b"no.mp4: No such file" in extract(tmp_path, "--dry-run", "no.mp4", "-o", "flow", status=1).stderr
