"""Print a program's manual page, made from its -h, which the tools make from their option tables."""

import argparse
import re
from collections.abc import Iterator
from pathlib import Path

OPTION = re.compile(r"  (?:(-\w), |    )?(--\S+)(?: ([A-Z]\S*))? *(.*)")
# Entries' texts start beyond this column, and so do the lines that continue them.
CONTINUATION = " " * 12
ENVIRONMENT = {
    "CV_DEVICE": "The default of -d.",
    "CV_CPU": "baseline keeps the CPU back end from using AVX2. The results are the same.",
}


def escaped(text: str) -> str:
    """Every character prints as typed, so that a command can be copied from the page."""
    names = {"\\": r"\e", "-": r"\-", "'": r"\(aq", "`": r"\(ga", "^": r"\(ha", "~": r"\(ti"}
    plain = "".join(names.get(letter, letter) for letter in text)
    return rf"\&{plain}" if plain.startswith(".") else plain


def bold(text: str) -> str:
    return rf"\fB{escaped(text)}\fR"


def prose(lines: list[str]) -> Iterator[str]:
    """Indented lines are a table, and keep their columns."""
    yield ".PP"
    for line in lines:
        yield f".nf\n{escaped(line)}\n.fi" if line.startswith(" ") else escaped(line)


def entries(lines: list[str]) -> Iterator[str]:
    joined: list[str] = []
    for line in lines:
        if line.startswith(CONTINUATION):
            joined[-1] += " " + line.strip()
        else:
            joined.append(line)
    for entry in joined:
        if option := OPTION.fullmatch(entry):
            letter, name, value, text = option.groups()
            term = ", ".join(bold(spelling) for spelling in (letter, name) if spelling)
            term += rf" \fI{escaped(value)}\fR" if value else ""
        else:
            name, text = entry.split(maxsplit=1)
            term = bold(name)
        yield f".TP\n{term}\n{escaped(text)}"


def block(lines: list[str]) -> Iterator[str]:
    """One paragraph of the help: a titled section, or more of the section before it."""
    title = re.fullmatch(r"([A-Z][a-z ]+):(?: (.*))?", lines[0])
    if title and title[1] == "Usage":
        program, _, operands = title[2].partition(" ")
        yield f".SH SYNOPSIS\n{bold(program)} {escaped(operands)}\n.SH DESCRIPTION"
    elif title and title[1] in ("Formats", "Exit status"):
        yield f".SH {title[1].upper()}\n{escaped(title[2])}"
    elif title and title[1] == "Examples":
        yield from [".SH EXAMPLES", ".EX", *(escaped(line.strip()) for line in lines[1:]), ".EE"]
    elif title and not title[2]:
        yield from [f".SH {title[1].upper()}", *entries(lines[1:])]
    else:
        yield from prose(lines)


def tool_sections(help_text: str) -> Iterator[str]:
    for paragraph in help_text.strip().split("\n\n"):
        yield from block(paragraph.splitlines())
    yield f".SH SEE ALSO\n{bold('cv-tools')}(7), which lists the other tools and says where the full manual is."


def overview_sections(purposes: list[str]) -> Iterator[str]:
    yield ".SH DESCRIPTION"
    yield "Each program does one job, and they compose through files and pipes."
    for name, _, purpose in (pair.partition("=") for pair in purposes):
        yield f".TP\n{bold(name)}(1)\n{escaped(purpose)}"
    yield ".SH ENVIRONMENT"
    for name, meaning in ENVIRONMENT.items():
        yield f".TP\n{bold(name)}\n{escaped(meaning)}"
    yield ".SH FILES\nUnder the prefix of the installation, such as /usr:"
    yield f".TP\n{bold('share/doc/cv-tools/')}\nThe manual: methods, formats and recipes. Start at README.md."
    yield f".TP\n{bold('share/cv-tools/data/')}\nSample pictures, with their truth."


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name")
    parser.add_argument("purpose")
    parser.add_argument("--version", required=True)
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--help-text", type=Path, help="a file that holds what -h prints")
    source.add_argument("--overview", nargs="+", metavar="NAME=PURPOSE", help="list these programs instead")
    arguments = parser.parse_args()
    section = 1 if arguments.help_text else 7
    lines = [
        f'.TH {arguments.name.upper()} {section} "" "cv-tools {arguments.version}"',
        # Hyphenation would break options and file names.
        ".nh\n.ad l",
        ".SH NAME",
        escaped(f"{arguments.name} - {arguments.purpose}"),
    ]
    if arguments.help_text:
        lines += tool_sections(arguments.help_text.read_text())
    else:
        lines += overview_sections(arguments.overview)
    print("\n".join(lines))


if __name__ == "__main__":
    main()
