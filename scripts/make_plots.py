"""Draw the plots of docs/performance.md from its own tables, as SVG."""

import argparse
import math
from collections.abc import Iterator
from dataclasses import dataclass
from html import escape
from pathlib import Path

DOCS = Path(__file__).resolve().parents[1] / "docs"
OURS, PEER, GRID = "#1f6fb5", "#9a9a9a", "#e2e2e2"
WIDTH = 860
Row = dict[str, str]


def table(page: str, column: str) -> list[Row]:
    """The first table that has this column."""
    for paragraph in page.split("\n\n"):
        head, *lines = [[cell.strip(" *`") for cell in line.split("|")[1:-1]] for line in paragraph.splitlines()]
        if column in head:
            return [dict(zip(head, line, strict=True)) for line in lines[1:]]
    raise SystemExit(f"no table has a column named {column}")


def first_number(cell: str) -> float:
    return float(cell.split(";")[0])


@dataclass(frozen=True)
class LogAxis:
    """Milliseconds from 0.1 to 100, across the plot."""

    left: float
    right: float

    def x(self, milliseconds: float) -> float:
        return self.left + (self.right - self.left) * (math.log10(milliseconds) + 1) / 3

    def draw(self, top: float, bottom: float, title: str) -> Iterator[str]:
        for tick in (0.1, 0.3, 1, 3, 10, 30, 100):
            yield line(self.x(tick), top, self.x(tick), bottom, GRID)
            yield text(self.x(tick), bottom + 14, f"{tick:g}", "middle")
        yield text((self.left + self.right) / 2, bottom + 34, title, "middle")


def line(x1: float, y1: float, x2: float, y2: float, colour: str) -> str:
    return f'<path d="M{x1:.0f} {y1:.0f}L{x2:.0f} {y2:.0f}" stroke="{colour}"/>'


def dot(x: float, y: float, colour: str) -> str:
    return f'<circle cx="{x:.0f}" cy="{y:.0f}" r="5" fill="{colour}"/>'


def text(x: float, y: float, words: str, anchor: str = "start", colour: str = "#222") -> str:
    return f'<text x="{x:.0f}" y="{y + 4:.0f}" text-anchor="{anchor}" fill="{colour}">{escape(words)}</text>'


def drawing(height: int, shapes: list[str]) -> str:
    head = f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" font-family="sans-serif" '
    paper = '<rect width="100%" height="100%" fill="#fff"/>'
    return "\n".join([head + 'font-size="12">', paper, *shapes, "</svg>\n"])


def speed_plot(page: str) -> str:
    rows = [row for row in table(page, "Speed-up") if row["Peer"]]
    axis, pitch = LogAxis(320, WIDTH - 90), 24
    bottom = pitch * (len(rows) + 1)
    shapes = list(axis.draw(10, bottom, "Milliseconds on an H100: ours in blue, the peer in grey"))
    for index, row in enumerate(rows, 1):
        y, ours, theirs = index * pitch, axis.x(float(row["ms"])), axis.x(first_number(row["Its ms"]))
        shapes += [
            text(axis.left - 8, y, f"{row['Command']}, {row['Input'].split()[-1]}", "end"),
            line(ours, y, theirs, y, PEER),
            dot(ours, y, OURS),
            dot(theirs, y, PEER),
            text(theirs + 10, y, row["Peer"].split(";")[0], colour="#555"),
        ]
    return drawing(bottom + 50, shapes)


def flow_plot(page: str) -> str:
    """Each method that has both a time at 1080p and an error."""
    timed = [row for row in table(page, "Speed-up") if row["Input"] == "hawk, 1920x1080"]
    times = {row["Command"]: float(row["ms"]) for row in timed} | {row["Peer"]: float(row["Its ms"]) for row in timed}
    axis, top, bottom, most_error = LogAxis(70, WIDTH - 90), 30, 330, 1.2

    def height(error: float) -> float:
        return bottom - (bottom - top) * error / most_error

    shapes = [*axis.draw(top, bottom, "Milliseconds for 1920x1080 on an H100"), text(10, 12, "Endpoint error, px")]
    for tick in (0, 0.3, 0.6, 0.9, most_error):
        shapes += [line(axis.left, height(tick), axis.right, height(tick), GRID)]
        shapes += [text(axis.left - 8, height(tick), f"{tick:g}", "end")]
    for row in table(page, "Middlebury and Sintel"):
        if (name := row["Method"]) in times:
            x, y, is_ours = axis.x(times[name]), height(float(row["Middlebury and Sintel"])), name.startswith("cv-")
            label = text(x - 9, y, name, "end", OURS) if times[name] < 1.5 else text(x + 9, y, name, "start", OURS)
            shapes += [dot(x, y, OURS), label] if is_ours else [dot(x, y, PEER), text(x + 9, y, name, colour="#555")]
    return drawing(bottom + 50, shapes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=DOCS / "images")
    folder, page = parser.parse_args().folder, (DOCS / "performance.md").read_text()
    (folder / "speed.svg").write_text(speed_plot(page))
    (folder / "flow.svg").write_text(flow_plot(page))


if __name__ == "__main__":
    main()
