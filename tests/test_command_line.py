"""What all tools share: options, devices, help and the benchmark."""

import os
import pty
import subprocess

import pytest

from support.builds import KINDS, TOOLS, why_no_gpu
from support.files import read_table, save
from support.scenes import texture

DEVICE_TOOLS = [name for name in TOOLS if KINDS[name] == "frames"]


@pytest.fixture
def pair(tmp_path):
    return [save(tmp_path / "in" / f"{i}.pgm", texture(48, 40, (-i, 0))) for i in range(2)]


@pytest.fixture(params=DEVICE_TOOLS)
def command(request, tmp_path):
    """A tool with the options that it cannot do without."""
    (tmp_path / "points.txt").write_text("20 20\n")
    return [request.param, *(["-P", tmp_path / "points.txt"] if request.param == "cv-lk" else [])]


@pytest.mark.parametrize("tool", TOOLS)
def test_help_and_version(checked, tool):
    text = checked.run(tool, "-h").decode()
    assert text.startswith(f"Usage: {tool} ")
    assert "Examples:" in text
    assert max(map(len, text.splitlines())) <= 100
    assert checked.run(tool, "--version").decode().startswith(f"{tool} (cv-tools) ")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--bogus"], "unknown or ambiguous option --bogus"),
        (["-Z"], "unknown option -Z"),
        (["-j"], "-j/--threads: needs a value"),
        (["-j", "0"], "-j/--threads: '0' is not a whole number from 1 to 1024"),
        (["-j", "2x"], "'2x'"),
        (["-j", "1.5"], "'1.5'"),
        (["--white", "nan"], "'nan'"),
        (["--fill=yes"], "--fill: takes no value"),
        (["--paths", "5"], "one of 4, 8"),
        (["-p", "fast"], "one of default, classic"),
        (["-d", "gpu"], "auto, cpu, cuda"),
        (["-d", "cuda:x"], "auto, cpu, cuda"),
        (["-f", "flo"], "one of pfm, png, tiff, npy"),
        (["-o", "a.jpg"], "cannot write .jpg"),
        (["-o", "a.bmp"], "cannot write .bmp"),
        (["-o", "50%.pfm"], "%% for a percent sign"),
        (["-o", "."], "is a folder"),
        (["-o", ""], "empty"),
    ],
)
def test_usage_errors(checked, pair, tmp_path, options, words):
    assert words in checked.refuse(2, "cv-sgm", *pair, *options, cwd=tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["in"]


def test_options_override_the_preset_wherever_they_stand(checked, pair):
    expected = checked.run("cv-sgm", "-p", "classic", "--p1", 3, *pair)
    assert expected != checked.run("cv-sgm", "-p", "classic", *pair)
    assert checked.run("cv-sgm", "--p1=3", pair[0], "-pclassic", pair[1], env={"POSIXLY_CORRECT": "1"}) == expected


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda path: path.unlink(), "No such file"),
        (lambda path: path.write_bytes(path.read_bytes()[:-9]), "truncated"),
        (lambda path: save(path, texture(47, 40)), "47x40"),
    ],
    ids=["missing", "truncated", "mismatched"],
)
def test_a_bad_image_gives_one_line_and_no_file(checked, command, pair, tmp_path, damage, cause):
    damage(pair[1])
    if command[0] == "cv-features":
        if cause == "47x40":
            assert checked.run(*command, *pair).startswith(b"frame\t")
            return
        pair = pair[1:]
    line = checked.refuse(1, *command, *pair, "-o", tmp_path / "out" / "result")
    assert "1.pgm: " in line
    assert cause in line
    assert not list(tmp_path.glob("out/*")) + list(tmp_path.glob("out/.*"))


def test_a_template_knows_both_inputs_of_a_pair(checked, pair, tmp_path):
    right = pair[1].rename(tmp_path / "in" / "%s.b.pgm")
    checked.run("cv-sgm", "-D", 8, pair[0], right, "-o", tmp_path / "out" / "%p %s %f %P %S %F.pfm")
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["in 0 0.pgm in %s.b %s.b.pgm.pfm"]
    assert "second input of a pair" in checked.refuse(2, "cv-features", pair[0], "-o", tmp_path / "%S.tsv")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_list_stands_for_the_operands(checked, pair, tmp_path, encoding):
    spaced = pair[1].rename(tmp_path / "in" / "caf\u00e9 #1.pgm")
    text = f'# frames\r\n\r\n in/0.pgm \r\n\t\r\n"in/{spaced.name}"\t'
    (tmp_path / "list").write_bytes(text.encode(encoding))
    assert checked.run("cv-farneback", "-l", "list", cwd=tmp_path) == checked.run("cv-farneback", pair[0], spaced)


@pytest.mark.parametrize(
    ("text", "options", "status", "words"),
    [
        ("# nothing\n", [], 1, "list: the list names no inputs"),
        ("a\tb\tc\n", [], 1, "list: line 1: 3 paths"),
        ("a\tb\n\nc d\n", [], 1, "list: line 3: one path, where earlier lines have two with a tab between"),
        ("a\tb\n", [], 2, "list: lists pairs, where cv-features takes one path"),
        ("a\n", ["b"], 2, "either -l or operands"),
        ("a\n", ["-o", "./list"], 2, "overwrite an input"),
        ("a\n", ["-l", "missing"], 1, "missing: No such file"),
        ("-\n", ["-l", "-"], 1, "stdin: line 1: stdin (-) is taken"),
    ],
)
def test_faulty_lists(checked, tmp_path, text, options, status, words):
    (tmp_path / "list").write_text(text)
    assert words in checked.refuse(status, "cv-features", "-l", "list", *options, cwd=tmp_path, stdin=text.encode())


def test_cuda_never_falls_back_and_auto_does(cpu, command, pair, tmp_path):
    hidden = {"CUDA_VISIBLE_DEVICES": ""}
    line = cpu.refuse(1, *command, "-d", "cuda", *pair, "-o", tmp_path / "out", env=hidden)
    assert "no usable GPU" in line or "no CUDA back end" in line
    assert not (tmp_path / "out").exists()
    assert cpu.run(*command, "-d", "auto", *pair, env=hidden) == cpu.run(*command, *pair)


def test_auto_takes_a_gpu_where_there_is_one(cpu, pair):
    expected = "cpu" if why_no_gpu() else "cuda"
    assert f"device: {expected}" in cpu.attempt("cv-sgm", "-v", *pair, env={"CV_DEVICE": ""}).stderr.decode()


def test_a_wrong_device_number_lists_the_devices(gpu, pair):
    assert "has cuda:0 (" in gpu.refuse(1, "cv-sgm", "-d", "cuda:99", *pair)


def test_threads_follow_slurm(checked, pair):
    assert b", 1 thread)" in checked.attempt("cv-sgm", "-v", *pair, env={"SLURM_CPUS_PER_TASK": "1"}).stderr


def test_benchmark_table(device, command, pair):
    (row,) = read_table(device.run(*command, "-b", 3, *pair))
    assert list(row) == ["tool", "device", "width", "height", "runs", "median_ms"]
    assert list(row.values())[:5] == [command[0], device.device, "48", "40", "3"]
    assert float(row["median_ms"]) > 0


def test_binary_data_is_not_written_to_a_terminal(cpu, pair):
    leader, follower = pty.openpty()
    done = subprocess.run([cpu.folder / "cv-sgm", *pair], stdout=follower, stderr=subprocess.PIPE, check=False)
    os.close(leader)
    os.close(follower)
    assert done.returncode == 2
    assert b"terminal" in done.stderr
