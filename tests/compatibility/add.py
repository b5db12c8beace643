"""usage: PYTHONPATH=tests python3 -m compatibility.add RELEASE

Completes a new record, from its commands.txt and inputs/ and the tools of CV_BUILD, and seals it.
"""

import shutil
import sys
import tempfile
from pathlib import Path

from compatibility import options
from compatibility.record import (
    RECORDS,
    SEAL,
    checksums,
    copy_release,
    files_below,
    link_inputs,
    read_cases,
    run_case,
)
from support.builds import CPU, PROGRAMS


def write_table(path, header, rows):
    path.write_text("".join("\t".join(row) + "\n" for row in [header, *rows]))


def store_outputs(release, scratch):
    """Run each command, and keep what it writes."""
    copy = copy_release(release, scratch / "copy")
    for case in read_cases(release):
        folder = scratch / "runs" / case.name
        folder.mkdir(parents=True)
        link_inputs(copy, folder)
        run_case(case, CPU, folder)
        for name, path in files_below(folder).items():
            if path.name == ".cv-tools":  # another release makes its outputs anew
                continue
            # extract-flow notes where a video was, and lets it move.
            data = path.read_bytes().replace(bytes(folder), b"/moved")
            for target in (case.stored / name, copy / "stored" / case.name / name):
                target.parent.mkdir(parents=True, exist_ok=True)
                target.write_bytes(data)


def main():
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    release = RECORDS / sys.argv[1]
    if (release / SEAL).exists():
        sys.exit(f"{release} is sealed; a change needs a new record")
    if not (release / "commands.txt").is_file():
        sys.exit(f"{release} needs commands.txt and inputs/")
    shutil.rmtree(release / "stored", ignore_errors=True)
    with tempfile.TemporaryDirectory() as scratch:
        store_outputs(release, Path(scratch).resolve())
    rows = [row.values() for program in PROGRAMS for row in options.read_options(program)]
    write_table(release / "options.tsv", options.COLUMNS, rows)
    write_table(RECORDS / "coming.tsv", options.COLUMNS, [])
    (release / SEAL).write_text(checksums(release))


if __name__ == "__main__":
    main()
