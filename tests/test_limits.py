"""What a header claims costs no memory until the data is there, and text has limits."""

import pytest

from fuzz import headers
from support import convert
from support.builds import DATA, execute

MEMORY_CAP = 256_000_000
LONGEST_LINE = 16 << 20


def refusal_under_cap(cpu, data, tool, *arguments):
    """The sanitizers cannot start under the cap. A shell sets it, as forking Python to do so is slow."""
    capped = ["sh", "-c", f'ulimit -v {MEMORY_CAP // 1024} && exec "$@"', "sh"]
    done = execute([*capped, cpu.folder / tool, "-dcpu", "-j2", *arguments], stdin=data)
    assert (done.returncode, done.stderr.count(b"\n")) == (1, 1), done.stderr
    return done.stderr.decode()


def refusals(cpu, folder, data):
    """From a file and from a pipe."""
    (folder / "claim").write_bytes(data)
    return [refusal_under_cap(cpu, data, "cv-features", operand) for operand in (folder / "claim", "-")]


@pytest.mark.parametrize("size", [(100000, 100000), (65536, 8), (8, 65536), (32769, 32768)], ids=str)
def test_a_size_beyond_the_limits_is_refused_by_name(cpu, tmp_path, size):
    for kind, data in headers.claims(*size).items():
        for line in refusals(cpu, tmp_path, data):
            assert "{}x{} is too large".format(*size) in line or "build reads no TIFF" in line, kind


@pytest.mark.parametrize("size", [(32768, 32768), (65500, 16384)], ids=str)
def test_a_size_within_the_limits_is_refused_for_its_missing_data(cpu, tmp_path, size):
    for kind, data in headers.claims(*size).items():
        for line in refusals(cpu, tmp_path, data):
            assert any(cause in line for cause in ("truncated", "too little data", "build reads no TIFF")), kind


def test_a_point_array_is_refused_for_its_missing_data(cpu):
    line = refusal_under_cap(cpu, headers.npy(10**10, 2), "cv-lk", "-P", "-", "/dev/null")
    assert "truncated .npy" in line


def test_the_longest_line():
    comment = b"#" * LONGEST_LINE
    assert "line 2: longer than the limit of 16 MiB" in convert.refusal(b"%b\n#%b\n" % (comment, comment), "points")


@pytest.mark.parametrize("lines", [b"x,y\n", b"y,x\nx,y\n"])
def test_a_repeated_header_does_not_search_the_file_again(lines):
    """As where the tables of many blank frames are joined. A search for each would take hours."""
    assert convert.read(lines * 200000 + b"1,2\n", "points").tolist() == [[1, 2]]


def piped(cpu, folder, writer, reader):
    """`writer` is a shell command. The tools' memory is capped well below the largest limit."""
    (folder / "matches.tsv").write_text("xa\tya\txb\tyb\n1\t2\t3\t4\n")
    (folder / "H").write_text("1 0 0 0 1 0 0 0 1\n")
    (folder / "a.png").symlink_to(DATA / "motorcycle" / "truth.png")
    script = f"({writer}) | (ulimit -v 800000 && exec {cpu.folder}/{reader})"
    return execute(["sh", "-c", script], env={"CV_DEVICE": "cpu", "MALLOC_ARENA_MAX": "1"}, cwd=folder)


POINTS, PATHS = "cv-convert -j2 -t points - -f tsv", "cv-features -j2 -l -"
SMALL = ["cv-depth -j2 -c - a.png -f pfm", "cv-eval -j2 -c - a.png a.png", "cv-eval -j2 matches.tsv -"]
KEYPOINTS, MATCHES, TRACKS = "cv-match -j2 - matches.tsv", "cv-eval -j2 - H", "cv-viz -j2 - a.png -f ppm"
WIDE = "$(printf %4000s)"
DESCRIPTOR = "0" * 64


@pytest.mark.parametrize(
    ("writer", "reader", "limit"),
    [
        *[("yes 1 | tr -d '\\n'", reader, "16 MiB") for reader in (POINTS, PATHS, KEYPOINTS, TRACKS)],
        *[(writer, reader, "1 MiB") for reader in SMALL for writer in ("yes '# a'", "yes 1 | tr -d '\\n'")],
        ("yes 1,2", POINTS, "10,000,000 lines"),
        ("yes ''", POINTS, "1,000,000 lines"),
        ("yes x,y", POINTS, "1,000,000 lines"),
        (f'yes "1,2{WIDE}"', POINTS, "256 MiB"),
        ("yes a.png", PATHS, "10,000,000 lines"),
        (f'yes "a.png{WIDE}"', PATHS, "256 MiB"),
        (f'echo x,y,bad256,note; yes "1,2,{DESCRIPTOR},$(printf %04000d 0)"', KEYPOINTS, "1024 MiB"),
        ("echo xa,ya,xb,yb; yes 1,2,3,4", MATCHES, "10,000,000 lines"),
        ("echo id,x,y; yes ''", TRACKS, "10,000,000 lines"),
    ],
)
def test_text_without_end_is_refused(cpu, tmp_path, writer, reader, limit):
    done = piped(cpu, tmp_path, writer, reader)
    assert done.returncode == 1
    assert b": stdin: line " in done.stderr
    assert f"the limit of {limit}".encode() in done.stderr


def test_the_limits_hold_for_each_frame_of_a_table(cpu, tmp_path):
    frames = f"for i in 0 1 2; do echo $i,1,2,{DESCRIPTOR}; yes '' | head -n 6000000; done"
    (tmp_path / "three.tsv").write_text("frame,x,y,bad256\n" + "".join(f"{i},3,4,{DESCRIPTOR}\n" for i in range(3)))
    done = piped(cpu, tmp_path, f"echo frame,x,y,bad256; {frames}", "cv-match -j2 --ratio 1 - three.tsv")
    assert (done.returncode, done.stdout.count(b"\n")) == (0, 4), done.stderr


def test_the_first_frame_of_a_table_without_end_is_a_point_list(cpu, tmp_path):
    done = piped(cpu, tmp_path, "echo frame,x,y; echo 0,30,20; yes 1,5,6", "cv-features -j2 -P - a.png")
    assert [row.split(b"\t")[1][:3] for row in done.stdout.splitlines()] == [b"x", b"30."], done.stderr
