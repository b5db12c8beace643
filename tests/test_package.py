"""scripts/package on the release build as it is, and the tools from what it makes. Nothing is compiled or installed."""

import gzip
import io
import os
import re
import shutil
import tarfile

import pytest

from support.builds import CPU, DATA, RELEASE, ROOT, Tools, execute

DATE = 1_700_000_000
PACKAGER = {
    "CV_BUILD": str(RELEASE),
    "CV_PREBUILT": "1",
    "DEBFULLNAME": "The tests",
    "DEBEMAIL": "tests@example.org",
    "SOURCE_DATE_EPOCH": str(DATE),
    "XZ_OPT": "-0",
    "DPKG_DEB_COMPRESSOR_TYPE": "none",
    "CV_CUDA_LICENCE": "",
}
FRAMES = ["sequence/frames/000.png", "sequence/frames/001.png"]
RUNS = [
    ["cv-sgm", "-D", "64", "motorcycle/left.png", "motorcycle/right.png"],
    ["cv-hsflow", *FRAMES],
    ["cv-farneback", *FRAMES],
    ["cv-features", "photos/cat.png"],
    ["cv-lk", *FRAMES],
]

needs_dpkg = pytest.mark.skipif(not shutil.which("dpkg-shlibdeps"), reason="dpkg-dev is not installed")


def output_of(*argv, **options):
    done = execute(argv, **options)
    assert done.returncode == 0, done.stderr.decode(errors="replace")
    return done.stdout


def refusal(script, *arguments, status=1, env=None):
    done = execute([ROOT / "scripts" / script, *arguments], env={**PACKAGER, **(env or {})})
    assert done.returncode == status, done.stderr.decode()
    (line,) = done.stderr.decode().splitlines()
    return line


def check_members(archive):
    """Nothing tells of the user, the umask, the clock or the file system that made it."""
    with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        members = tar.getmembers()
    assert {(member.uid, member.gid, member.uname, member.mtime) for member in members} == {(0, 0, "root", DATE)}
    names = [member.name.split("/") for member in members if not member.issym()]
    assert names == sorted(names)
    for member in members:
        if member.isdir() or "/bin/" in member.name:
            assert member.mode == 0o755, member.name
        elif member.isfile():
            assert member.mode in (0o644, 0o755), member.name


def check_prefix(prefix, results):
    tools = Tools(prefix / "bin", "cpu")
    for run, result in zip(RUNS, results, strict=True):
        assert tools.run(*run, cwd=prefix / "share/cv-tools/data") == result, run[0]
    # Its version comes through its parts, from the tool beside it.
    alone = {"PATH": os.defpath, "CV_BUILD": "none"}
    assert output_of(prefix / "bin/extract-flow", "-V", env=alone).split()[1:] == CPU.run("cv-lk", "-V").split()[1:]
    assert b".symtab" not in output_of("readelf", "-S", prefix / "bin/cv-sgm")
    assert [path for path in prefix.rglob("*") if not path.resolve().is_relative_to(prefix) or not path.exists()] == []

    program = (prefix / "bin/cv-sgm").read_bytes()
    shared = output_of("readelf", "-d", prefix / "bin/cv-sgm")
    notices = prefix / "share/doc/cv-tools/notices"
    assert (notices / "libcudart_static.txt").exists() == (b"libcuda.so" in program)
    assert (notices / "libpng16.txt").exists() == (b"libpng" not in shared)


def check_control(deb, folder):
    output_of("dpkg-deb", "-e", deb, folder / "DEBIAN")
    control = (folder / "DEBIAN/control").read_text()
    assert "\nMaintainer: The tests <tests@example.org>\n" in control
    symbols = output_of("readelf", "-V", *(folder / "usr/bin" / run[0] for run in RUNS)).decode()
    needed = max(map(int, re.findall(r"GLIBC_2\.(\d+)", symbols)))
    assert int(re.search(r"^Depends: .*libc6 \(>= 2\.(\d+)", control, re.MULTILINE)[1]) >= needed

    checked = output_of("md5sum", "-c", "DEBIAN/md5sums", cwd=folder).splitlines()
    assert len(checked) == len(output_of("find", folder / "usr", "-type", "f").splitlines())


# One test, so that parallel workers do not each make the packages.
@needs_dpkg
def test_the_tools_run_from_both_packages(tmp_path):
    dist = tmp_path / "the 'dist' folder"
    output_of(ROOT / "scripts/package", dist, env=PACKAGER, umask=0o077)
    (tarball,), (deb,), (sums,) = (list(dist.glob(pattern)) for pattern in ("*.tar.xz", "*.deb", "*.sha256"))
    assert output_of("sha256sum", "-c", sums, cwd=dist).count(b": OK") == 2
    results = [CPU.run(*run, cwd=DATA) for run in RUNS]

    archive = output_of("xz", "-dc", tarball)
    check_members(archive)
    place = tmp_path.resolve() / "any place"
    place.mkdir()
    output_of("tar", "-x", "-C", place, stdin=archive)
    check_prefix(place / tarball.name.removesuffix(".tar.xz"), results)

    archive = output_of("dpkg-deb", "--fsys-tarfile", deb)
    check_members(archive)
    output_of("tar", "-x", "-C", place, stdin=archive)
    check_prefix(place / "usr", results)
    check_control(deb, place)
    assert b"semi" in gzip.decompress((place / "usr/share/man/man1/cv-sgm.1.gz").read_bytes())
    assert (place / "usr/share/doc/cv-tools/copyright").read_text().startswith((ROOT / "LICENSE").read_text())


@needs_dpkg
def test_a_codec_gets_its_package_s_notice(tmp_path):
    library = output_of("cc", "-print-file-name=libjpeg.a").decode().strip()
    output_of(ROOT / "scripts/package.d/notices", tmp_path, library)
    assert "Independent JPEG Group" in (tmp_path / "libjpeg.txt").read_text()
    assert "Independent JPEG Group" in (tmp_path / "README").read_text()


def test_a_library_without_a_notice_is_refused(tmp_path):
    library = tmp_path / "cuda 13/targets/x86_64-linux/lib/libcudart_static.a"
    library.parent.mkdir(parents=True)
    library.touch()
    line = refusal("package.d/notices", tmp_path / "notices", library)
    assert f"{library}: found no licence notice; set CV_CUDA_LICENCE" in line

    for notice, env in [("cuda 13/EULA.txt", {}), ("terms", {"CV_CUDA_LICENCE": str(tmp_path / "terms")})]:
        (tmp_path / notice).write_text(notice)
        output_of(ROOT / "scripts/package.d/notices", tmp_path / "notices", library, env={**PACKAGER, **env})
        assert (tmp_path / "notices/libcudart_static.txt").read_text() == notice


@pytest.mark.parametrize(
    ("arguments", "env", "status", "words"),
    [
        (["--cuda"], {}, 2, "usage:"),
        (["one", "two"], {}, 2, "usage:"),
        (["dist"], {"DEBEMAIL": "nobody"}, 1, "needs a maintainer"),
        (["dist"], {"SOURCE_DATE_EPOCH": "today"}, 1, "need a date"),
        (["dist"], {"CV_BUILD": "none"}, 1, "none: not a build folder"),
    ],
)
def test_wrong_use_makes_nothing(tmp_path, monkeypatch, arguments, env, status, words):
    monkeypatch.chdir(tmp_path)
    assert words in refusal("package", *arguments, status=status, env=env)
    assert os.listdir(tmp_path) == []
