"""The manual's plots are those of its tables."""

import sys

from support.builds import ROOT, execute


def test_the_plots_are_current(tmp_path):
    done = execute([sys.executable, ROOT / "scripts/make_plots.py", tmp_path])
    assert done.returncode == 0, done.stderr.decode()
    drawn = {path.name: path.read_text() for path in tmp_path.iterdir()}
    assert drawn == {path.name: path.read_text() for path in ROOT.glob("docs/images/*.svg")}, "run make_plots.py"
