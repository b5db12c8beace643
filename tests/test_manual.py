"""The manual against itself and the tools: links lead somewhere, and the options that it shows exist."""

import itertools
import re
import shlex

import pytest

from support.builds import CPU, ROOT, TOOLS, execute
from support.markdown import PAGES, anchors, blocks, command_lines, links
from support.videos import EXTRACT_FLOW, SETTINGS, needs_programs

USAGE = 2
# test_examples.py runs these in earnest.
RUN_ELSEWHERE = [ROOT / "README.md", ROOT / "docs/recipes.md"]


def name_of(page):
    return str(page.relative_to(ROOT))


def help_of(tool):
    return CPU.run(tool, "-h").decode()


def own_options(tool):
    """The spellings of each option that is not shared by all tools."""
    table = help_of(tool).split("\nOptions:\n")[1].split("\n\n")[0]
    rows = re.findall(r"^  (?:(-\w), |    )--(?:\[no-\])?([\w-]+)", table, re.MULTILINE)
    return [{letter, f"--{name}"} - {""} for letter, name in rows]


def commands(script, programs):
    """The words of each command that runs one of the programs, also behind a launcher such as sbatch."""
    for line in command_lines(script):
        if "[OPTION...]" in line or not any(program in line for program in programs):
            continue
        lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
        lexer.whitespace_split = True
        words = list(lexer)
        for k in (k for k, word in enumerate(words) if word in programs and words[k - 1] != "--tool"):
            yield list(itertools.takewhile(lambda word: word.strip("|&;<>()"), words[k:]))


def examples(programs):
    shown = [block for page in PAGES if page not in RUN_ELSEWHERE for block in blocks(page)]
    scripts = [block.text for block in shown if block.language == "sh" or block.text.startswith("    ")]
    helps = [help_of(tool) for tool in TOOLS] + [execute([EXTRACT_FLOW, "-h"]).stdout.decode()]
    scripts += [text.split("\nExamples:\n")[1].split("\n\n")[0] for text in helps]
    return sorted({tuple(words) for script in scripts for words in commands(script, programs)})


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_resolve(page):
    def resolves(link):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        return target.exists() and (not anchor or anchor in anchors(target))

    assert [link for link in links(page) if "://" not in link and not resolves(link)] == []


def test_the_list_of_tools_is_whole():
    assert sorted(path.stem for path in (ROOT / "tools").glob("cv-*.c")) == TOOLS
    assert [tool for tool in TOOLS if f"](docs/{tool}.md)" not in (ROOT / "README.md").read_text()] == []


def test_the_tools_accept_the_examples(tmp_path):
    """The inputs are missing, so a command that is right fails after its options were read."""
    found = examples(TOOLS)
    assert {words[0] for words in found} == set(TOOLS)
    outcomes = [(words, CPU.attempt(*words, cwd=tmp_path)) for words in found]
    assert [(words, done.stderr) for words, done in outcomes if done.returncode == USAGE] == []


@needs_programs
def test_extract_flow_accepts_the_examples(tmp_path):
    found = examples(["extract-flow"])
    assert found
    for words in found:
        done = execute([EXTRACT_FLOW, *words[1:]], cwd=tmp_path, env={**SETTINGS, "HOME": str(tmp_path)})
        assert done.returncode == 1, (words, done.stderr)


@pytest.mark.parametrize("tool", TOOLS)
def test_a_tools_page_has_all_its_options(tool):
    pages = [tool, "flow"] if tool in ("cv-farneback", "cv-hsflow") else [tool]
    text = "".join((ROOT / f"docs/{page}.md").read_text() for page in pages)
    shown = set(re.findall(r"`(--?[\w-]+)", text.replace("--[no-]", "--").replace("`--no-", "`--")))
    options = own_options(tool)
    assert options
    assert [spellings for spellings in options if not spellings & shown] == []


def test_the_options_in_the_tools_pages_exist():
    helps = "".join(map(help_of, TOOLS)) + execute([EXTRACT_FLOW, "-h"]).stdout.decode()
    known = set(re.findall(r"--(?:\[no-\])?([\w-]+)", helps))
    pages = [ROOT / f"docs/{page}.md" for page in (*TOOLS, "flow", "extract-flow", "coming-from")]
    shown = {name for page in pages for name in re.findall(r"[ `]--(?:no-)?([\w-]+)", page.read_text())}
    assert len(shown) > len(TOOLS)
    assert shown - known <= {"NAME"}  # of --no-NAME
