"""Holds today's tools to the record of every release. docs/compatibility.md has the promises."""

import re
import shutil

import numpy as np
import pytest

from compatibility import options
from compatibility.contents import check_files, columns, samples
from compatibility.record import (
    SEAL,
    checksums,
    copy_release,
    files_below,
    link_inputs,
    read_cases,
    read_rows,
    releases,
    run_case,
    settings,
)
from support.builds import CPU, PROGRAMS, execute
from support.videos import contents, needs_programs, rewritten, versions

# By "RELEASE/NAME": why a recorded result was wrong. Such a case is held to its form alone.
CORRECTED = {}
# Defaults that gave wrong results. The changelog has their upgrade steps.
NEW_DEFAULTS = {("cv-convert", "--fps")}

CASES = [case for release in releases() for case in read_cases(release)]
ON_A_DEVICE = re.compile(r"cv-(sgm|farneback|hsflow|features|match|lk)\b|extract-flow")
each_release = pytest.mark.parametrize("release", releases(), ids=lambda release: release.name)


def each_case(wanted):
    chosen = [case for case in CASES if wanted(case)]
    assert chosen
    marked = [pytest.param(case, marks=[needs_programs] * decodes_video(case)) for case in chosen]
    return pytest.mark.parametrize("case", marked, ids=str)


def decodes_video(case):
    return "extract-flow" in case.command and "--dry-run" not in case.command and case.status == 0


def computes(case):
    return case.status == 0 and "--dry-run" not in case.command and ON_A_DEVICE.search(case.command)


@pytest.fixture(scope="session")
def copies(tmp_path_factory):
    folder = tmp_path_factory.mktemp("records")
    return {release: copy_release(release, folder / release.name) for release in releases()}


@pytest.fixture
def enter(copies, tmp_path):
    """Gives the folder in which to run the commands of a release."""

    def folder_for(release):
        (tmp_path / "work").mkdir()
        link_inputs(copies[release], tmp_path / "work")
        return tmp_path / "work"

    return folder_for


def skip_without_tiff(*names):
    if any(re.search(r"stored/\S+\.tiff", str(name)) for name in names):
        done = CPU.attempt("cv-convert", "-f", "npy", next(releases()[0].rglob("*.tiff")))
        if b"libtiff" in done.stderr:
            pytest.skip("this build has no libtiff")


def option_rows(release):
    """Options that no release has yet are tried on the inputs of the last."""
    coming = read_rows(release.parent, "coming.tsv") if release == releases()[-1] else []
    return [*read_rows(release, "options.tsv"), *coming]


# The records themselves


@each_release
def test_a_record_is_as_it_was_sealed(release):
    assert checksums(release).splitlines() == (release / SEAL).read_text().splitlines()


@pytest.mark.parametrize("program", PROGRAMS)
def test_every_option_is_on_record(program):
    rows = [row for release in releases() for row in option_rows(release) if row["program"] == program]
    recorded = {words for row in rows for words in options.spellings(row)}
    offered = {words for row in options.read_options(program) for words in options.spellings(row)}
    assert offered
    assert offered - recorded == set(), "add these to compatibility/coming.tsv"


# Scripts keep working


@each_release
@pytest.mark.parametrize("program", PROGRAMS)
def test_recorded_options_are_accepted(release, program, enter):
    folder = enter(release)
    array = {f"SLURM_ARRAY_TASK_{name}": "1" for name in ("ID", "MIN", "MAX", "COUNT")}
    refused = {}
    for row in option_rows(release):
        for words in options.spellings(row) if row["program"] == program else []:
            argv = [options.program_path(program), *words, *row["with"].split()]
            done = execute(argv, cwd=folder, env=settings(CPU, folder) | array)
            if done.returncode != 0:
                refused[words] = done.stderr.decode()
    assert refused == {}


@each_release
def test_recorded_programs_keep_their_letters_and_classic_settings(release):
    today = {(name, row["option"]): row for name in PROGRAMS for row in options.read_options(name)}
    for row in read_rows(release, "options.tsv"):
        now = today[row["program"], row["option"]]
        assert row["letter"] in ("", now["letter"]), row
        assert row["classic"] == now["classic"] or (row["program"], row["option"]) in NEW_DEFAULTS, row


def check_case(case, tools, folder):
    skip_without_tiff(case.command)
    run_case(case, tools, folder)
    check_files(contents(folder), contents(case.stored), "form" if str(case) in CORRECTED else case.hold)


@each_case(computes)
def test_results_are_reproduced_on_each_device(case, device, enter):
    check_case(case, device, enter(case.release))


@each_case(lambda case: not computes(case))
def test_other_commands_do_as_recorded(case, enter):
    check_case(case, CPU, enter(case.release))


# Stored files keep opening. The tables are read by the recorded commands.


def each_stored(pattern):
    """The names of stored files tell what they hold."""
    paths = [path for release in releases() for path in files_below(release / "stored").values()]
    paths = [path for path in paths if re.fullmatch(pattern, path.name)]
    assert paths
    return pytest.mark.parametrize("path", paths, ids=lambda path: str(path).rpartition("compatibility/")[2])


def converted(path, kind):
    skip_without_tiff(path)
    return samples(".npy", CPU.run("cv-convert", "-t", kind, "-f", "npy", path))


def field_of(path):
    """A field by the rules of docs/formats.md, with NaN where it is unknown."""
    values = samples(path.name, path.read_bytes()).astype(np.float32)
    if path.suffix == ".png" and values.ndim == 2:
        return np.where(values > 0, values / 256, np.nan)
    if path.suffix == ".png":
        return np.where(values[..., 2:] > 0, (values[..., :2] - 32768) / 64, np.nan)
    values = np.where(np.abs(values) <= 1e9, values, np.nan)
    return values if values.ndim == 2 else values[..., :2]


def check_field(path, kind, folder):
    field = field_of(path)
    known = np.isfinite(np.atleast_3d(field)).all(axis=2)
    np.testing.assert_array_equal(np.nan_to_num(converted(path, kind), nan=np.nan, posinf=np.nan), field)
    np.save(folder / "truth.npy", field)
    scores = columns(CPU.run("cv-eval", "--thresholds", "0.0001", path, folder / "truth.npy"))
    assert [float(scores[name][0]) for name in ("pixels", "density", "bad0.0001")] == [known.sum(), 100, 0]
    np.testing.assert_array_equal(samples(".ppm", CPU.run("cv-viz", "-f", "ppm", path)).any(axis=2), known)
    return field


@each_stored(r"flow.*\.(flo|png|npy|tiff|pfm)")
def test_stored_flow_is_read_whole(path, tmp_path):
    check_field(path, "flow", tmp_path)


@each_stored(r"disparity.*")
def test_stored_disparity_is_read_whole(path, tmp_path):
    disparity = check_field(path, "disparity", tmp_path)
    depth = samples(".npy", CPU.run("cv-depth", "--focal=10", "--baseline=2", "--doffs=1", "-f", "npy", path))
    np.testing.assert_allclose(depth, np.nan_to_num(20 / (disparity + 1), nan=np.inf), rtol=1e-6)


@each_stored(r"(picture|depth|confidence|occlusion).*(?<!y4m)|flow.*\.jpg")
def test_stored_pictures_are_read_whole(path):
    np.testing.assert_array_equal(converted(path, "image"), samples(path.name, path.read_bytes()))


@each_stored(r".*\.y4m")
def test_stored_video_is_read_whole(path):
    header, *frames = path.read_bytes().split(b"FRAME\n")
    width, height = map(int, re.search(rb"W(\d+) H(\d+)", header).groups())
    assert CPU.run("cv-convert", "-f", "pgm", path) == b"".join(
        b"P5\n%d %d\n255\n" % (width, height) + frame[: width * height] for frame in frames
    )


# Unfinished work can be resumed


def restore(case, folder):
    """Put a case's outputs back, as the release left them."""
    shutil.copytree(case.stored, folder, dirs_exist_ok=True, copy_function=shutil.copyfile)


@each_case(lambda case: " -r " in case.command)
def test_stored_outputs_are_made_again_once(case, enter):
    folder = enter(case.release)
    restore(case, folder)
    for redone in (set(versions(folder)), set()):
        before = versions(folder)
        run_case(case, CPU, folder)
        assert rewritten(folder, before) == redone


@each_case(decodes_video)
def test_extract_flow_knows_its_stored_results(case, enter):
    folder = enter(case.release)
    restore(case, folder)
    before = versions(folder)
    run_case(case, CPU, folder)
    assert before
    assert rewritten(folder, before) == set()
