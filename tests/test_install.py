"""What `meson install` leaves: the tools and samples, the manual pages, and bash completion."""

import os
import re
import shutil

import pytest

from support.builds import PROGRAMS, RELEASE, ROOT, TOOLS, execute
from support.markdown import blocks


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Installed twice, as an upgrade is, and then moved."""
    folder = tmp_path_factory.mktemp("install")
    for _ in range(2):
        done = execute(["meson", "install", "-C", RELEASE, "--no-rebuild", "--destdir", folder / "root"])
        assert done.returncode == 0, done.stdout.decode()
    (programs,) = folder.glob("root/**/bin")
    return programs.parent.rename(folder / "some where")


def help_of(prefix, program):
    return execute([prefix / "bin" / program, "-h"]).stdout.decode()


def test_every_program_is_installed_and_no_link_dangles(prefix):
    assert sorted(path.name for path in (prefix / "bin").iterdir()) == sorted(PROGRAMS)
    assert [path for path in prefix.rglob("*") if not path.exists()] == []
    manual = prefix / "share/doc/cv-tools"
    assert {path.name for path in (manual / "docs").glob("*.md")} == {path.name for path in ROOT.glob("docs/*.md")}
    assert (manual / "data/motorcycle/left.png").read_bytes() == (ROOT / "data/motorcycle/left.png").read_bytes()


def test_the_examples_can_be_tried_with_installed_tools(prefix, tmp_path):
    (start,) = (block.text for block in blocks(ROOT / "docs/install.md") if block.heading == "Trying the examples")
    benchmark = "".join(
        block.text for block in blocks(ROOT / "docs/recipes.md") if block.heading == "A whole benchmark"
    )
    if not shutil.which("make"):
        pytest.skip("make is not installed")
    (tmp_path / "bin").symlink_to(prefix / "bin")
    env = {"PATH": f"{tmp_path}/bin:{os.defpath}", "CV_DEVICE": "cpu"}
    done = execute(["bash", "-ec", start + benchmark], env=env, cwd=tmp_path)
    assert done.returncode == 0, done.stderr.decode()
    assert b"d1_all" in done.stdout


def rendered(page):
    if not shutil.which("groff"):
        pytest.skip("groff is not installed")
    done = execute(["groff", "-man", "-ww", "-Tutf8", "-P-cbou", "-rLL=200n", page])
    assert (done.returncode, done.stderr) == (0, b"")
    return " ".join(done.stdout.decode().split())


@pytest.mark.parametrize("program", PROGRAMS)
def test_a_manual_page_says_all_that_the_help_does(prefix, program):
    page = rendered(prefix / f"share/man/man1/{program}.1")
    assert f"NAME {program} - " in page
    lines = help_of(prefix, program).splitlines()
    assert len(lines) > 10
    for line in lines:
        untitled = re.sub(r"^(Usage|Options[a-z ]*|Presets|Formats|Examples|Exit status):", "", line)
        assert " ".join(untitled.split()) in page


def test_the_overview_names_every_program(prefix):
    page = rendered(prefix / "share/man/man7/cv-tools.7")
    assert sorted(re.findall(r"(\S+)\(1\)", page)) == sorted(PROGRAMS)


def completions(prefix, tool, *words):
    """What bash offers for the last word, and whether it would go on to file names."""
    script = """
        source "$1" && complete -p "${2##*/}" >/dev/null || exit
        compopt() { files=no; }
        COMP_WORDS=("${@:2}") COMP_CWORD=$(($# - 2)) files=yes
        _cv_tools "$2" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
        echo "$files" "${COMPREPLY[@]}"
    """
    script_path = prefix / "share/bash-completion/completions" / tool
    typed = str(prefix / "bin" / tool).replace(" ", "\\ ")
    done = execute(["bash", "-c", script, "bash", script_path, typed, *words])
    assert (done.returncode, done.stderr) == (0, b"")
    files, *offered = done.stdout.decode().split()
    return offered, files == "yes"


@pytest.mark.parametrize("tool", TOOLS)
def test_completion_offers_every_option(prefix, tool):
    names = re.findall(r"^  (?:-.,|   ) --(\[no-\])?(\S+)", help_of(prefix, tool), re.MULTILINE)
    expected = {f"--{name}" for _, name in names} | {f"--no-{name}" for negatable, name in names if negatable}
    assert "--output" in expected
    assert set(completions(prefix, tool, "--")[0]) == expected


@pytest.mark.parametrize(
    ("words", "offered", "files"),
    [
        (["cv-sgm", "--no-"], ["--no-median", "--no-edge-median"], True),
        (["cv-sgm", "--census", ""], ["5x5-gradient", "5x5", "symmetric-9x7"], False),
        (["cv-sgm", "--subpixel", "=", "p"], ["parabola"], False),
        (["cv-sgm", "--paths", "="], ["4", "8"], False),
        (["cv-sgm", "-D", ""], ["auto"], False),
        (["cv-sgm", "--p1", ""], [], False),
        (["cv-sgm", "-f", "p"], ["pfm", "png"], False),
        (["cv-sgm", "-d", "c"], ["cpu", "cuda"], False),
        (["cv-hsflow", "-p", ""], ["default", "accurate", "classic"], False),
        (["cv-features", "--descriptor", "b"], ["bad256", "bad512"], False),
        (["extract-flow", "-f", "f"], ["flo"], False),
        (["extract-flow", "--sho"], ["--short-side"], True),
        (["extract-flow", "--b"], ["--black", "--bound"], True),
        (["extract-flow", "--ta"], ["--tar"], True),
        (["extract-flow", "--tool", "cv-hsflow", "-p", "a"], ["accurate"], False),
        (["cv-sgm", "-o", ""], [], True),
        (["cv-lk", "-P", ""], [], True),
        (["cv-depth", "--colour", ""], [], True),
        (["cv-sgm", "--fill", "le"], [], True),
        (["cv-sgm", "--", "--"], [], True),
    ],
)
def test_completion_knows_what_an_option_takes(prefix, words, offered, files):
    got, got_files = completions(prefix, *words)
    assert (sorted(got), got_files) == (sorted(offered), files)
