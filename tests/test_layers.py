"""The lint of dependencies finds each kind of breach, and nothing else."""

import sys

import pytest

from support.builds import ROOT, execute


def lint(folder, path, line):
    (folder / path).parent.mkdir(parents=True)
    (folder / path).write_text(f"// First line.\n{line}\n")
    return execute([sys.executable, ROOT / "scripts/layers.py", folder])


@pytest.mark.parametrize(
    ("path", "line"),
    [
        ("common/base/a.c", '#include "common/io/reader.h"'),
        ("common/io/a.h", '#include "common/cli/report.h"'),
        ("common/cli/a.c", '#include "kernels/device/device.h"'),
        ("common/cli/a.c", '#include "common/batch/batch.h"'),
        ("common/new/a.c", '#include "common/base/error.h"'),
        ("kernels/device/a.cu", '#include "kernels/shared/frame.h"'),
        ("kernels/shared/a.c", '#include "kernels/lk/lk.h"'),
        ("kernels/hsflow/robust/a.c", '#include "kernels/farneback/farneback.h"'),
        ("kernels/sgm/a.c", '#include "common/io/reader.h"'),
        ("kernels/sgm/a.c", '#include "../lk/lk.h"'),
        ("tools/support/a.c", '#include "kernels/sgm/sgm.h"'),
        ("tools/eval/a.c", '#include "tools/viz/colour.h"'),
        ("tools/a.c", '#include "tests/support/check.h"'),
        ("kernels/sgm/a.cu", 'printf("x");'),
        ("common/io/a.c", "exit(1);"),
        ("tools/sgm/a.c", "#include <cuda_runtime.h>"),
        ("kernels/sgm/a.cuh", "#include <vector>"),
    ],
)
def test_a_breach_is_named_with_its_line(tmp_path, path, line):
    done = lint(tmp_path, path, line)
    assert done.returncode == 1
    assert done.stdout.decode().startswith(f"{path}:2: ")


@pytest.mark.parametrize(
    ("path", "line"),
    [
        ("kernels/hsflow/robust/a.c", '#include "kernels/hsflow/hsflow.h"'),
        ("tools/lk/a.c", '#include "kernels/features/features.h"'),
        ("kernels/sgm/a.c", 'static_assert(1, "exit(1)"); snprintf(a, b, c); // printf()'),
    ],
)
def test_what_is_allowed_passes(tmp_path, path, line):
    assert lint(tmp_path, path, line).returncode == 0


def test_a_circle_of_modules_is_named(tmp_path):
    (tmp_path / "common/cli").mkdir(parents=True)
    (tmp_path / "common/cli/a.c").write_text('#include "common/cli/b.h"\n')
    (tmp_path / "common/cli/b.h").write_text('#include "common/cli/a.h"\n')
    done = execute([sys.executable, ROOT / "scripts/layers.py", tmp_path])
    assert (done.returncode, b"common/cli/a <- common/cli/b" in done.stdout) == (1, True)
