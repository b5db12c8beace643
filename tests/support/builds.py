"""Where the programs under test are, and how to run them."""

import functools
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
DATA = ROOT / "data"
RELEASE = Path(os.environ.get("CV_BUILD", ROOT / "build")).resolve()
SANITIZED = Path(os.environ.get("CV_SANITIZED_BUILD", ROOT / "build-sanitize")).resolve()
THREADS = Path(os.environ.get("CV_THREADS_BUILD", ROOT / "build-threads")).resolve()
# By name: "frames" on a device, other input on a "device", the "host" alone, or a "script".
KINDS = dict(line.split("\t")[:2] for line in (ROOT / "tools/list.tsv").read_text().splitlines()[1:])
PROGRAMS = sorted(KINDS)
TOOLS = [name for name in PROGRAMS if KINDS[name] != "script"]
SKIPPED = 77
SANITIZER_FINDING = 99
ENVIRONMENT = {
    **{name: value for name, value in os.environ.items() if name != "CV_DEVICE"},
    # Fresh memory reads as NaN. The shim's fibres need their frames on their own stacks.
    "ASAN_OPTIONS": f"exitcode={SANITIZER_FINDING}:malloc_fill_byte=255:max_malloc_fill_size=268435456:"
    "allocator_may_return_null=1:detect_stack_use_after_return=0",
    "TSAN_OPTIONS": f"exitcode={SANITIZER_FINDING}:halt_on_error=1:atexit_sleep_ms=0",
    "UBSAN_OPTIONS": f"exitcode={SANITIZER_FINDING}:halt_on_error=1:print_stacktrace=1",
}


def execute(argv, stdin=b"", env=None, **options):
    return subprocess.run(
        [str(word) for word in argv],
        input=stdin,
        capture_output=True,
        env={**ENVIRONMENT, **(env or {})},
        timeout=600,
        check=False,
        **options,
    )


@functools.cache
def why_no_gpu():
    """None where the release build can use a GPU."""
    probe = execute([RELEASE / "tests" / "device_test", "cuda", "small"])
    return probe.stderr.decode().strip() if probe.returncode == SKIPPED else None


@dataclass(frozen=True)
class Tools:
    """One build of the tools, on one device."""

    folder: Path
    device: str

    def attempt(self, tool, *arguments, env=None, **options):
        """Run a tool, whatever comes of it short of a crash."""
        done = execute([self.folder / tool, *arguments], env={"CV_DEVICE": self.device, **(env or {})}, **options)
        assert done.returncode in (0, 1, 2), done.stderr.decode(errors="replace")
        return done

    def run(self, tool, *arguments, **options):
        """Run a tool that must succeed, and return its stdout."""
        done = self.attempt(tool, *arguments, **options)
        assert done.returncode == 0, done.stderr.decode(errors="replace")
        return done.stdout

    def refuse(self, status, tool, *arguments, **options):
        """Run a tool that must exit with `status` and one line on stderr, and return that line."""
        done = self.attempt(tool, *arguments, **options)
        lines = done.stderr.decode(errors="replace").splitlines()
        assert (done.returncode, len(lines)) == (status, 1), lines
        assert lines[0].startswith(f"{tool}: ")
        return lines[0]


CPU = Tools(RELEASE / "tools", "cpu")
CUDA = Tools(RELEASE / "tools", "cuda")
CHECKED = Tools(SANITIZED / "tools", "cpu")
RACING = Tools(THREADS / "tools", "cpu")
SHIM = Tools(SANITIZED / "tests" / "shim", "cuda")
