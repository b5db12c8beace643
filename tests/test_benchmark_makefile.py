"""scripts/benchmark.mk, on small generated trees in each layout."""

import os
import shutil
import time

import cv2
import numpy as np
import pytest

from support import files, scenes
from support.builds import CPU, ROOT, execute

pytestmark = pytest.mark.skipif(not shutil.which("make"), reason="needs GNU Make")
WIDTH, HEIGHT = 64, 32
SHAPE = (HEIGHT, WIDTH)
LEFT_QUARTER = np.tile(np.arange(WIDTH) < WIDTH // 4, (HEIGHT, 1))
PIXELS = WIDTH * HEIGHT


def put(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data if isinstance(data, bytes) else cv2.imencode(".png", data)[1].tobytes())


def view(path, shift=0):
    put(path, scenes.texture(WIDTH, HEIGHT, (shift, 0)))


def flow_to_the_right(pixels):
    return files.flo_bytes(np.full((*SHAPE, 2), (pixels, 0)))


def kitti(data, left="image_2", right="image_3", ending="_0", items=(0, 1)):
    for item in items:
        name, shift = f"{item:06}_10.png", 2 + item
        view(data / "training" / left / name)
        view(data / "training" / left / name.replace("_10", "_11"), shift)
        view(data / "training" / right / name, -shift)
        for region, known in (("occ", np.ones(SHAPE, bool)), ("noc", ~LEFT_QUARTER)):
            put(data / "training" / f"disp_{region}{ending}" / name, (256 * shift * known).astype("u2"))
            flow = known[..., None] * np.array([1, 32768, 32768 + 64 * shift])
            put(data / "training" / f"flow_{region}" / name, flow.astype("u2"))


def middlebury_scene(folder, shift, ndisp, truth="disp0GT.pfm"):
    view(folder / "im0.png")
    view(folder / "im1.png", -shift)
    put(folder / "calib.txt", f"width={WIDTH}\r\nndisp={ndisp}\r\nisint=0\r\n".encode())
    files.save(folder / truth, np.full(SHAPE, float(shift)))


class Bench:
    def __init__(self, folder):
        self.folder, self.data, self.out = folder, folder / "data", folder / "benchmark"

    def attempt(self, *words):
        make = ["make", "-j8", "-f", ROOT / "scripts" / "benchmark.mk", "DATA=data", f"BIN={CPU.folder}"]
        # A session of its own, as one test kills Make's whole process group.
        environment = {"CV_DEVICE": "cpu", "MAKEFLAGS": ""}
        return execute([*make, *words], cwd=self.folder, env=environment, start_new_session=True)

    def ages(self):
        return {str(p.relative_to(self.out)): p.stat().st_mtime_ns for p in self.out.rglob("*") if p.is_file()}

    def make(self, *words):
        """The results, pictures and tables that a run writes. A second run must have nothing to do."""
        before, done = self.ages(), self.attempt(*words)
        assert done.returncode == 0, done.stderr.decode()
        assert self.attempt("--question", *words).returncode == 0
        time.sleep(0.02)  # so that the test's next change is seen to be later
        changed = {name for name, age in self.ages().items() if before.get(name) != age}
        return {name for name in changed if name.endswith((".pfm", ".flo", ".png", ".tsv"))}

    def fail(self, *words):
        done = self.attempt(*words)
        assert done.returncode == 2
        assert not (self.out / "scores.tsv").exists()
        return done.stderr.decode()

    def scores(self, name):
        rows = files.read_table((self.out / "scores.tsv").read_bytes())
        return {f"{row['set']} {row['tool']} {row['region']}": float(row[name]) for row in rows}


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path)


@pytest.mark.parametrize(("year", "folders"), [(2015, ()), (2012, ("image_0", "image_1", ""))])
def test_kitti(bench, year, folders):
    kitti(bench.data, *folders)
    written = bench.make()
    runs = f"kitti{year}-stereo sgm", f"kitti{year}-flow farneback", f"kitti{year}-flow hsflow"
    sizes = {"all": 2 * PIXELS, "noc": 1.5 * PIXELS}
    assert bench.scores("pixels") == {f"{run} {region}": size for run in runs for region, size in sizes.items()}
    assert set(bench.scores("items").values()) == {2}
    assert max(bench.scores("bad1").values()) < 10
    assert {f"{run.replace(' ', '/')}/errors/00000{i}_10.png" for run in runs for i in (0, 1)} <= written
    results, truth = bench.out / f"kitti{year}-flow/hsflow/results", bench.data / "training/flow_noc"
    overall = files.read_table(CPU.run("cv-eval", "-p", f"kitti{year}", results, truth))[-1]
    assert bench.scores("epe")[f"{runs[2]} noc"] == float(overall["epe"])
    assert bench.make() == set()


def test_middlebury_stereo(bench):
    for name, shift, ndisp in (("Near", 20, 24), ("Far", 3, 8)):
        middlebury_scene(bench.data / "trainingQ" / name, shift, ndisp)
        put(bench.data / "trainingQ" / name / "mask0nocc.png", np.where(LEFT_QUARTER, 128, 255).astype("u1"))
    bench.make()
    assert bench.scores("pixels") == {"middlebury-Q sgm all": 2 * PIXELS, "middlebury-Q sgm nocc": 1.5 * PIXELS}
    assert bench.scores("total_bad1")["middlebury-Q sgm nocc"] < 10
    middlebury_scene(bench.folder / "narrow", 20, 8)
    shutil.copy(bench.folder / "narrow/calib.txt", bench.data / "trainingQ/Near")
    assert {name for name in bench.make() if name.endswith(".pfm")} == {"middlebury-Q/sgm/results/Near.pfm"}
    assert bench.scores("total_bad1")["middlebury-Q sgm nocc"] >= 50


def test_middlebury_at_full_size(bench):
    middlebury_scene(bench.data / "trainingH" / "A", 3, 8)
    full = bench.data / "trainingF" / "A"
    files.save(full / "disp0GT.pfm", np.full((2 * HEIGHT, 2 * WIDTH), 6.0))
    bench.make()
    assert bench.scores("pixels") == {"middlebury-H sgm all": PIXELS, "middlebury-H sgm all-full": 4 * PIXELS}
    assert bench.scores("mean_error")["middlebury-H sgm all-full"] < 0.5


def test_middlebury_2014_and_flow(bench):
    middlebury_scene(bench.data / "A-perfect", 3, 8, "disp0.pfm")
    for name in ("Known", "Hidden"):
        view(bench.data / "other-data" / name / "frame10.png")
        view(bench.data / "other-data" / name / "frame11.png", 2)
    put(bench.data / "other-gt-flow/Known/flow10.flo", flow_to_the_right(2))
    assert "middlebury-flow/hsflow/errors/Known.png" in bench.make("TOOLS=sgm hsflow")
    assert bench.scores("items") == {"middlebury-2014 sgm all": 1, "middlebury-flow hsflow all": 1}
    assert max(bench.scores("bad1").values()) < 10


def test_sintel(bench):
    training = bench.data / "training"
    for scene, speed in (("alley_1", 1), ("cave_2", -2)):
        for frame in (1, 2, 3):
            for rendering in ("clean", "final"):
                view(training / rendering / scene / f"frame_{frame:04}.png", speed * frame)
        for name in (f"{scene}/frame_0001", f"{scene}/frame_0002"):
            put(training / "flow" / f"{name}.flo", flow_to_the_right(speed))
            put(training / "occlusions" / f"{name}.png", 255 * LEFT_QUARTER.astype("u1"))
            put(training / "invalid" / f"{name}.png", np.repeat([255, 0], PIXELS // 2).reshape(SHAPE).astype("u1"))
    assert "sintel-final/farneback/errors/cave_2/frame_0002.png" in bench.make("TOOLS=farneback")
    sizes = {"all": 4, "valid": 2, "matched": 1.5, "unmatched": 0.5}
    assert bench.scores("pixels") == {
        f"sintel-{rendering} farneback {region}": size * PIXELS
        for rendering in ("clean", "final")
        for region, size in sizes.items()
    }
    assert max(bench.scores("epe").values()) < 0.5
    (training / "clean/cave_2/frame_0003.png").touch()
    redone = {name for name in bench.make("TOOLS=farneback") if name.endswith(".flo")}
    assert redone == {"sintel-clean/farneback/results/cave_2/frame_0002.flo"}
    before = bench.scores("epe")
    view(training / "clean/cave_2/frame_0002_small.png", 9)
    bench.make("TOOLS=farneback")
    assert bench.scores("epe") == before
    (training / "final/cave_2/frame_0003.png").unlink()
    assert "frame_0003.png: No such file" in bench.fail("TOOLS=farneback")
    (training / "final/cave_2/frame_0002.png").unlink()
    assert "frame_0002.png: no such file" in bench.fail("TOOLS=farneback")


def test_only_what_changed_is_redone(bench):
    def stereo(*names):
        return {"scores.tsv", *(f"kitti2015-stereo/sgm/{name}" for name in names)}

    def item(number):
        return "all.tsv", "noc.tsv", f"results/00000{number}_10.pfm", f"errors/00000{number}_10.png"

    kitti(bench.data)
    (bench.folder / "my tools").mkdir()
    for name in ("cv-sgm", "cv-farneback", "cv-eval", "cv-viz"):
        shutil.copy(CPU.folder / name, bench.folder / "my tools")
    words = ["BIN=my tools", "TOOLS=sgm farneback"]
    bench.make(*words)
    (bench.data / "training/image_3/000001_10.png").touch()
    assert bench.make(*words) == stereo(*item(1))
    (bench.data / "training/disp_noc_0/000000_10.png").touch()
    assert bench.make(*words) == stereo("noc.tsv")
    (bench.out / "kitti2015-stereo/sgm/results/000000_10.pfm").unlink()
    assert bench.make(*words) == stereo(*item(0))
    words.append("SGM_OPTIONS=--p1 '12' --fill")
    assert bench.make(*words) == stereo(*item(0), *item(1))
    with (bench.folder / "my tools/cv-sgm").open("ab") as program:
        program.write(b"another build")
    os.utime(bench.folder / "my tools/cv-sgm", (1, 1))
    assert bench.make(*words) == stereo(*item(0), *item(1))
    words[1] = "TOOLS=sgm"
    assert bench.make(*words) == stereo()
    words.append("EVAL_OPTIONS=--thresholds 1,7")
    assert bench.make(*words) == stereo("all.tsv", "noc.tsv")
    kitti(bench.data, items=[2])
    assert bench.make(*words) == stereo(*item(2))
    (bench.data / "training/disp_occ_0/000002_10.png").unlink()
    assert bench.make(*words) == stereo("all.tsv", "noc.tsv")
    assert bench.scores("items")["kitti2015-stereo sgm noc"] == 2


def test_a_failed_step_does_not_pass_for_done(bench):
    kitti(bench.data)
    bench.make("TOOLS=sgm")
    table = (bench.out / "scores.tsv").read_bytes()
    for name in ("image_3/000001_10.png", "disp_noc_0/000001_10.png"):
        path = bench.data / "training" / name
        whole = path.read_bytes()
        for removed in (False, True):
            path.unlink() if removed else path.write_bytes(whole[:60])
            assert name in bench.fail("TOOLS=sgm")
            assert name in bench.fail("TOOLS=sgm")
            path.write_bytes(whole)
            assert "kitti2015-stereo/sgm/results/000000_10.pfm" not in bench.make("TOOLS=sgm")
            assert (bench.out / "scores.tsv").read_bytes() == table
    for _ in range(2):
        assert "below 101" in bench.fail("TOOLS=sgm", "EVAL_OPTIONS=--fail-below density=101")


def test_a_killed_run_is_finished_by_the_next(bench):
    kitti(bench.data)
    wrapper = bench.folder / "bin" / "cv-sgm"
    real = CPU.folder / "cv-sgm"
    put(
        wrapper, f'#!/bin/sh\n[ -e killed ] && exec "{real}" "$@"\n"{real}" -s 0/2 "$@"\n:>killed\nkill -9 0\n'.encode()
    )
    wrapper.chmod(0o755)
    for name in ("cv-eval", "cv-viz"):
        wrapper.with_name(name).symlink_to(CPU.folder / name)
    assert bench.attempt("BIN=bin", "TOOLS=sgm").returncode == -9
    assert not list(bench.out.rglob("*.tsv"))
    redone = {name for name in bench.make("BIN=bin", "TOOLS=sgm") if name.endswith(".pfm")}
    assert redone == {"kitti2015-stereo/sgm/results/000001_10.pfm"}


@pytest.mark.parametrize(
    ("word", "cause"),
    [
        ("DATA=my data", "DATA=my data: Make cannot handle"),
        ("OUT=out ", "OUT=out : Make cannot handle"),
        ("OUT=100%", "Make cannot handle"),
        ("OUT=it's", "Make cannot handle"),
        ("OUT=-o", "Make cannot handle"),
        ("DATA=", "give DATA=FOLDER"),
        ("DATA=.", "no KITTI, Middlebury or Sintel"),
        ("BIN=data", "cannot find cv-eval"),
        ("TOOLS=hsflow", "none of TOOLS"),
    ],
)
def test_refusals(bench, word, cause):
    middlebury_scene(bench.data / "A", 3, 8)
    assert cause in bench.fail(word)
    assert [path.name for path in bench.folder.iterdir()] == ["data"]


def test_a_scene_with_a_space_is_refused(bench):
    middlebury_scene(bench.data / "A copy", 3, 8)
    assert "Make cannot handle" in bench.fail()
