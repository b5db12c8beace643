"""Score the tools and OpenCV's CPU methods on each scene, all through cv-eval."""

import csv
import statistics
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import peers
from cases import STEREO_PAIR, Scene
from run import Bench, Failed, Skipped, Table


@dataclass(frozen=True)
class Trial:
    title: str
    scene: Scene
    truth: str
    disparities: int = 0
    truth_scale: int = 0  # of an 8-bit picture of disparity


@dataclass(frozen=True)
class Task:
    """A table: a row for each method, and a column for each trial."""

    title: str
    trials: list[Trial]
    scoring: str
    columns: tuple[str, ...]
    run_ours: Callable[[Bench, str, Trial, Path], None]
    commands: list[str]
    peers: dict[str, peers.Peer]


def stereo_trial(title: str, folder: str, disparities: int, scale: int = 0, truth: str = "truth.png") -> Trial:
    return Trial(title, Scene(title, f"stereo/{folder}", STEREO_PAIR), truth, disparities, scale)


def flow_trial(title: str, folder: str, truth: str = "truth.flo") -> Trial:
    return Trial(title, Scene(title, f"flow/{folder}", ("a.png", "b.png"), points="points.txt"), truth)


def view_trial(name: str, view: int) -> Trial:
    scene = Scene(name, f"homography/oxford-{name}", ("1.png", f"{view}.png"))
    return Trial(f"{name} 1-{view}", scene, f"H1to{view}.txt")


STEREO = [
    stereo_trial("Tsukuba", "middlebury-tsukuba", 16, 16),
    stereo_trial("Venus", "middlebury-venus", 32, 8),
    stereo_trial("Teddy", "middlebury-teddy", 64, 4),
    stereo_trial("Art", "middlebury2005-art", 80, 3),
    stereo_trial("Motorcycle", "middlebury2014-motorcycle", 80, truth="truth.pfm"),
    stereo_trial("KITTI 2012", "kitti2012-000027", 128),
    stereo_trial("KITTI 2015", "kitti2015-000046", 128),
]
SMALL_MOTION = [
    flow_trial("RubberWhale", "middlebury-rubberwhale"),
    flow_trial("Urban2", "middlebury-urban2"),
    flow_trial("Venus", "middlebury-venus"),
    flow_trial("Sintel", "sintel-alley1-final"),
]
LARGE_MOTION = [
    flow_trial("KITTI 2012", "kitti2012-000027", "truth.png"),
    flow_trial("KITTI 2015", "kitti2015-sample", "truth.png"),
]
VIEWS = [view_trial(*view) for view in [("graf", 2), ("graf", 3), ("boat", 2), ("boat", 3), ("leuven", 4)]]


def paths(bench: Bench, trial: Trial) -> list[str]:
    return [str(bench.data / trial.scene.folder / name) for name in trial.scene.images]


def literal(path: Path) -> str:
    return str(path).replace("%", "%%")


def run_dense(bench: Bench, command: str, trial: Trial, result: Path) -> None:
    search = ["-D", str(trial.disparities)] if trial.disparities else []
    bench.run(command, *search, *paths(bench, trial), "-o", literal(result))


def run_tracks(bench: Bench, command: str, trial: Trial, result: Path) -> None:
    bench.run(command, "-P", str(bench.points(trial.scene)), *paths(bench, trial), "-o", literal(result))


def run_matches(bench: Bench, command: str, trial: Trial, result: Path) -> None:
    table = bench.scratch / "keypoints.tsv"
    bench.run(command, "-n", str(peers.KEYPOINTS), *paths(bench, trial), "-o", literal(table))
    bench.run("cv-match --sequence --ratio 1", str(table), "-o", literal(result))


FLOW_COMMANDS = [
    "cv-hsflow -p accurate",
    "cv-hsflow",
    "cv-farneback",
    "cv-hsflow -p classic",
    "cv-farneback -p classic",
]
TASKS = [
    Task(
        "Stereo: % off by over 2 px, holes filled / % known",
        STEREO,
        "--holes fill",
        ("bad2", "density"),
        run_dense,
        ["cv-sgm", "cv-sgm -p classic"],
        peers.STEREO,
    ),
    Task("Flow: endpoint error in px", SMALL_MOTION, "", ("epe",), run_dense, FLOW_COMMANDS, peers.FLOW),
    Task("Flow on KITTI: endpoint error in px", LARGE_MOTION, "", ("epe",), run_dense, FLOW_COMMANDS, peers.FLOW),
    Task(
        "Tracks: % within 1 px, of all / of those reported tracked",
        SMALL_MOTION + LARGE_MOTION,
        "",
        ("right1", "precision1"),
        run_tracks,
        ["cv-lk", "cv-lk -p classic"],
        peers.TRACKS,
    ),
    Task(
        f"Keypoints, {peers.KEYPOINTS:,} an image: cross-checked matches within 3 px / their % of all",
        VIEWS,
        "",
        ("correct3", "precision3"),
        run_matches,
        ["cv-features", "cv-features --descriptor sift"],
        peers.MATCHES,
    ),
]


def scores(bench: Bench, task: Task, method: str, device: str) -> Iterator[list[float]]:
    result = bench.scratch / "result"
    for trial in task.trials:
        images, truth = bench.images(trial.scene), bench.data / trial.scene.folder / trial.truth
        if method in task.peers:
            result.write_bytes(task.peers[method](peers.Input(images, bench.points(trial.scene), trial.disparities)))
        else:
            task.run_ours(bench, f"{method} -d {device}", trial, result)
        scale = f"--truth-scale {trial.truth_scale}" if trial.truth_scale else ""
        table = bench.run(f"cv-eval {task.scoring} {scale}", str(result), str(truth)).stdout
        row = next(csv.DictReader(table.splitlines(), delimiter="\t"))
        yield [float(row[column]) for column in task.columns]


def cell(figures: list[float]) -> str:
    return " / ".join(f"{figure:.3g}" if figure < 1000 else f"{figure:.0f}" for figure in figures)


def accuracy_tables(bench: Bench, tools: list[str], device: str) -> Counter[str]:
    """There are no targets here, so only what was skipped or failed is counted."""
    results: Counter[str] = Counter()
    print(f"## Accuracy, with -d {device}\n\n{peers.NOTES}\n")
    for task in TASKS:
        commands = [command for command in task.commands if command.split()[0] in tools]
        if not commands:
            continue
        print(f"{task.title}\n")
        table = Table({"Method": -29, **{trial.title: 11 for trial in task.trials}, "Mean": 11})
        table.print_head()
        for method in [*commands, *task.peers]:
            try:
                rows = list(scores(bench, task, method, device))
                cells = [*map(cell, rows), cell([statistics.mean(column) for column in zip(*rows, strict=True)])]
            except (Skipped, Failed) as problem:
                result = "skipped" if isinstance(problem, Skipped) else "FAILED"
                results[result] += 1
                cells = [*[""] * len(task.trials), f"{result}: {problem}"]
            table.print_cells([method, *cells])
        print()
    return results
