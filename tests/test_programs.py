"""Runs the C tests: each unit test, and each stage test on every back end."""

import pytest

from support.builds import RELEASE, ROOT, SANITIZED, SKIPPED, execute

BACKENDS = {
    "baseline": (RELEASE / "tests", "baseline"),
    "avx2": (RELEASE / "tests", "avx2"),
    "shim": (RELEASE / "tests" / "shim", "cuda"),
    "sanitized-baseline": (SANITIZED / "tests", "baseline", "small"),
    "sanitized-avx2": (SANITIZED / "tests", "avx2", "small"),
    "sanitized-shim": (SANITIZED / "tests" / "shim", "cuda", "small"),
    "cuda": (RELEASE / "tests", "cuda"),
}


def programs(folder):
    return sorted(path.stem for path in (ROOT / "tests" / folder).glob("*_test.c"))


def check(*argv):
    done = execute(argv)
    if done.returncode == SKIPPED:
        pytest.skip(done.stderr.decode().strip())
    assert done.returncode == 0, done.stderr.decode(errors="replace")


@pytest.mark.parametrize("program", programs("stage"))
@pytest.mark.parametrize(
    "backend", [pytest.param(name, marks=[pytest.mark.gpu] if name == "cuda" else []) for name in BACKENDS]
)
def test_stage(program, backend):
    folder, *arguments = BACKENDS[backend]
    check(folder / program, *arguments)


@pytest.mark.parametrize("program", programs("unit"))
def test_unit(program):
    check(SANITIZED / "tests" / "unit" / program)
