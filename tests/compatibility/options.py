"""The options that today's programs list in their help, as rows of a record's options.tsv."""

import re

from support.builds import CPU, KINDS, ROOT, execute

COLUMNS = ["program", "option", "letter", "values", "classic", "with"]

# What a program needs to be content with its command line. A dry run spares the work of extreme values.
ARGUMENTS = {
    "cv-convert": "--dry-run stored/convert-points/points.npy",
    "cv-depth": "--dry-run -c inputs/calib.txt inputs/truth.png",
    "cv-eval": "--dry-run inputs/truth.png inputs/truth.png",
    "cv-farneback": "--dry-run inputs/frames",
    "cv-features": "--dry-run inputs/photos/a.png",
    "cv-hsflow": "--dry-run inputs/frames",
    "cv-lk": "--dry-run inputs/frames",
    "cv-match": "--dry-run stored/features-bad256/a.tsv stored/features-bad256/b.tsv",
    "cv-sgm": "--dry-run inputs/left.png inputs/right.png",
    "cv-viz": "--dry-run --max 8 inputs/truth.png",
    "extract-flow": "--dry-run -o flow inputs/clip.y4m",
    "cv-slurm": "true -o %s",
}

# By "PROGRAM OPTION" or by option: the arguments where those above do not suit. {} stands for them.
COMPARING = "--dry-run --error inputs/truth.png inputs/truth.png"
OTHER_ARGUMENTS = {
    "--list": "--dry-run",
    "--resume": "{} -o out/%d",
    "--colour": "{} -f ply",
    "--model-output": "{} --model affine",
    "--p1": "{} --p2 4000",
    "--p2": "{} --p1 0",
    "--pairs": "--dry-run inputs/photos",
    "--scheme": "{} -p classic",
    "--step": "{} -s 1/2",  # an empty shard needs no 10,001 frames
    "--tracks": "{} --motion affine",
    "cv-convert --format": "--dry-run -s 1/2 -o %d inputs/colour.png",
    "cv-depth --list": "--dry-run -c inputs/calib.txt",
    "cv-viz --list": "--dry-run --error",
    "cv-viz --error": COMPARING,
    **{f"cv-viz --{name}": COMPARING for name in ["mask", "mask-keeps", "exclude", "holes", "truth-scale"]},
    **{f"cv-viz --{name}": COMPARING for name in ["enlarge", "max-disparity", "calibration"]},
    "extract-flow --list": "--dry-run -o flow",
    "extract-flow --resume": "{}",
}

# Likewise: the values of options whose help gives no range and no choices.
VALUES = {
    "--benchmark": "1 1000000",
    "--black": "-1e+30 0 100",
    "--calibration": "inputs/calib.txt",
    "--colour": "inputs/left.png",
    "--confidence": "confidence.pfm confidence.png confidence.tiff confidence.npy",
    "--device": "auto cpu cuda cuda:0",
    "--exclude": "inputs/mask.png",
    "--fail-above": "d1_all=6 bad1=5,bad2=1",
    "--fail-below": "density=90",
    "--image-name": "%f %p/%s.jpg",
    "--initial": "inputs/flow/0.png",
    "--jobs": "1",
    "--list": "inputs/singles.txt",
    "--mask": "inputs/mask.png",
    "--max": "0.5",
    "--memory": "1000000 512K 512M 1.5G 2GB 2GiB 1T",
    "--min": "auto -2.5",
    "--model-output": "model.tsv",
    "--name": "%a_%06d.jpg",
    "--occlusion": "occlusion/%d.png occlusion/%d.pgm",
    "--output": "- out/%d",
    "--points": "inputs/points.csv",
    "--shard": "0/1 15/16",
    "--shards": "1 999999999",
    "--size": "1x1 340x256",
    "--threads": "1 1024",
    "--thresholds": "1 0.5,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15",
    "--tool": "cv-farneback cv-hsflow",
    "--tracks": "tracks.tsv",
    "--white": "1e-06 1e+12",
    **{f"{name} --list": "inputs/pairs.txt" for name in ["cv-eval", "cv-sgm", "cv-viz"]},
    "cv-match --list": "inputs/tables.txt",
    "extract-flow --format": "jpg flo png npy tsv",
    "extract-flow --list": "inputs/videos.txt",
    "extract-flow --output": "flow/%p/%s",
}

ENTRY = re.compile(r"(?:-(\w), )?--(?:\[no-\])?([\w-]+)( [A-Z][\w/=,.]*(?= ))? +(.*)")
RANGE = re.compile(r"([-+\d.e]+) to ([-+\d.e]+)(?:, or (\w+))?")
CHOICES = re.compile(r"[\w-]+(, [\w-]+)+")


def program_path(name):
    return (ROOT / "scripts" if KINDS[name] == "script" else CPU.folder) / name


def entries(text):
    """The help's indented entries, each on one line."""
    return [line.strip() for line in re.sub(r"\n {20,}", " ", text).splitlines() if line.startswith("  ")]


def section(text, title):
    return text.partition(f"\n{title}")[2].partition("\n\n")[0]


def read_notes(description):
    """From "... (0 to 9, or all; default 1; classic 2)": the values, and that of `classic`."""
    found = re.search(r"\(([^()]*)\)$", description)
    notes = found[1].split("; ") if found else [""]
    presets = dict(note.split(" ", 1) for note in notes if note.startswith(("default ", "classic ")))
    ends = RANGE.fullmatch(notes[0])
    values = filter(None, ends.groups()) if ends else notes[0].split(", ") if CHOICES.fullmatch(notes[0]) else []
    return " ".join(values), presets.get("classic", presets.get("default", ""))


def look_up(table, program, option, otherwise):
    return table.get(f"{program} {option}", table.get(option, otherwise))


def read_options(program):
    text = execute([program_path(program), "-h"]).stdout.decode()
    own_switches = entries(section(text, "Options:")) if "Options of all tools:" in text else []
    listed = {
        "--format": section(text, "Formats:").replace(",", "").strip(),
        "--preset": " ".join(entry.split()[0] for entry in entries(section(text, "Presets:"))),
    }
    for entry in entries(text):
        if not (found := ENTRY.fullmatch(entry)):
            continue
        letter, name, takes_value, description = found.groups()
        option = f"--{name}"
        values, classic = read_notes(description)
        values = values or listed.get(option) or (look_up(VALUES, program, option, None) if takes_value else "")
        assert values is not None, f"{program} {option}: give it some values in {__name__}.VALUES"
        arguments = look_up(OTHER_ARGUMENTS, program, option, "{}").format(ARGUMENTS.get(program))
        is_own_switch = not takes_value and entry in own_switches
        classic = classic or ("off" if is_own_switch else "")
        yield dict(
            zip(COLUMNS, [program, option, f"-{letter}" if letter else "", values, classic, arguments], strict=True)
        )
        if is_own_switch:
            yield dict(zip(COLUMNS, [program, f"--no-{name}", "", "", "", ARGUMENTS.get(program)], strict=True))


def spellings(row):
    """Each way of giving the option that a row promises, as a tuple of words."""
    values = [(value,) for value in row["values"].split()] or [()]
    return [(row["option"], *value) for value in values] + ([(row["letter"], *values[0])] if row["letter"] else [])
