"""Check that dependencies point one way, and that each layer keeps to its own work."""

import argparse
import re
import sys
from collections.abc import Iterator
from fnmatch import fnmatch
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

SUFFIXES = {".c", ".h", ".cu", ".cuh"}
# What a folder may include beside itself. The first pattern that fits the folder counts.
MAY_INCLUDE = {
    "common/base": [],
    "common/io": ["common/base"],
    "common/cli": ["common/base", "common/io"],
    "common/batch": ["common/base", "common/io", "common/cli"],
    "kernels/device": ["common/base"],
    "kernels/shared": ["common/base", "kernels/device"],
    "kernels/*": ["common/base", "kernels/device", "kernels/shared", "data"],
    "tools/support": ["common/*", "kernels/device", "kernels/shared"],
    "tools/viz": ["common/*", "tools/eval"],
    "tools/*": ["common/*", "kernels/*", "tools/support"],
    "tools": ["common/*", "kernels/*", "tools/*"],
}
WITHOUT_CIRCLES = {"common/base", "common/cli", "common/batch", "tools/support"}
PRINTING = r"\b(stdout|stderr)\b|\b(printf|puts|perror|exit)\s*\("
# Files, what they may not hold outside comments and strings, and why.
FORBIDDEN = [
    (
        "kernels/*",
        r"\b(v?f?printf|f?puts|putchar|perror|f?open|getenv|_?exit|abort|assert)\s*\(",
        "kernels never print, exit or look outside",
    ),
    ("common/base/*", PRINTING, "this layer returns its errors, and never prints or exits"),
    ("common/io/*", PRINTING, "this layer returns its errors, and never prints or exits"),
    ("*.[ch]", r"<cuda\w*\.h>|\bcuda[A-Z]\w*\s*\(", "only .cu and .cuh files call CUDA"),
    ("*.cu*", r"\bstd::|#\s*include\s*<\w+>", "the binaries link no C++ library"),
]
INCLUDE = re.compile(r'^\s*#\s*include\s*"([^"]*)"', re.MULTILINE)
COMMENT_OR_LITERAL = re.compile(r"""//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'""", re.DOTALL)


def layer_of(path: str) -> str:
    return "/".join(path.split("/")[:-1][:2])


def findings(path: str, text: str) -> Iterator[str]:
    def place(match: re.Match[str]) -> str:
        line = match.string.count("\n", 0, match.end()) + 1
        return f"{path}:{line}"

    layer = layer_of(path)
    allowed = next((folders for pattern, folders in MAY_INCLUDE.items() if fnmatch(layer, pattern)), [])
    for include in INCLUDE.finditer(text):
        if ".." in include[1] or "/" not in include[1]:
            yield f"{place(include)}: name {include[1]} from the project's root"
        elif not any(fnmatch(layer_of(include[1]), pattern) for pattern in (layer, *allowed)):
            yield f"{place(include)}: {layer} may not include {include[1]}"
    code = COMMENT_OR_LITERAL.sub(lambda match: "\n" * match[0].count("\n"), text)
    for files, pattern, reason in FORBIDDEN:
        if fnmatch(path, files):
            yield from (f"{place(match)}: {match[0]} {reason}" for match in re.finditer(pattern, code))


def circles(texts: dict[str, str]) -> Iterator[str]:
    """A source and its header count as one module."""
    uses: dict[str, set[str]] = {}
    for path, text in texts.items():
        module = path.rpartition(".")[0]
        uses.setdefault(module, set()).update({name.rpartition(".")[0] for name in INCLUDE.findall(text)} - {module})
    try:
        TopologicalSorter(uses).prepare()
    except CycleError as circle:
        yield f"{' <- '.join(circle.args[1])}: these include each other"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", type=Path, help="the top of the source tree")
    root = parser.parse_args().root
    sources = [path for top in ("common", "kernels", "tools") for path in (root / top).rglob("*")]
    texts = {str(path.relative_to(root)): path.read_text() for path in sorted(sources) if path.suffix in SUFFIXES}
    found = [finding for path, text in texts.items() for finding in findings(path, text)]
    found += circles({path: text for path, text in texts.items() if layer_of(path) in WITHOUT_CIRCLES})
    print(*found, f"{len(found)} findings", sep="\n")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
