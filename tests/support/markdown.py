"""The project's Markdown pages: their blocks of code, headings and links."""

import re
from dataclasses import dataclass

from support.builds import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *(p for top in ("data", "docs", "tests") for p in (ROOT / top).rglob("*.md"))])
PART = re.compile(
    r"^ *```(?P<language>\w*)\n(?P<fenced>(?s:.*?))^ *```$|(?<=\n\n)(?P<indented>(?:    .*\n)+)|^#+ (?P<heading>.*)",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Block:
    heading: str  # the nearest one above
    language: str  # empty where the block is indented, or names none
    text: str


def blocks(page):
    heading = ""
    for part in PART.finditer(page.read_text()):
        if part["heading"]:
            heading = part["heading"]
        else:
            yield Block(heading, part["language"] or "", part["fenced"] or part["indented"])


def command_lines(script):
    """The lines of a script less comments, with continued lines and pipelines joined."""
    script = re.sub(r"(^|\s)#.*", "", script, flags=re.MULTILINE)
    script = re.sub(r"\\\n|(?<=[|&])\s*\n", " ", script)
    return [line.strip() for line in script.splitlines() if line.strip()]


def anchors(page):
    """Those that GitHub gives the headings, where a repeated one gets a number."""
    headings = [part["heading"] for part in PART.finditer(page.read_text()) if part["heading"]]
    names = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
    return {f"{name}-{n}" if (n := names[:k].count(name)) else name for k, name in enumerate(names)}


def links(page):
    prose = PART.sub(lambda part: part["heading"] or "", page.read_text())
    return re.findall(r"\]\(([^)\s]+)\)", prose) + re.findall(r'<\w+ [^>]*(?:src|href)="([^"]+)"', prose)
