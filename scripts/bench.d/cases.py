"""What scripts/bench times: the inputs, the targets and the peers."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Image = NDArray[Any]
Work = Callable[[], Any]


def resized(image: Image, width: int, height: int) -> Image:
    return np.asarray(cv2.resize(image, (width, height), interpolation=cv2.INTER_CUBIC))


def tiled(image: Image, width: int, height: int) -> Image:
    return np.tile(image, (height // image.shape[0] + 1, width // image.shape[1] + 1))[:height, :width].copy()


@dataclass(frozen=True)
class Scene:
    """Files in a folder of the data folder, and what is done to the images before timing."""

    name: str
    folder: str
    images: tuple[str, ...]
    points: str | None = None
    derive: Callable[[Image], Image] | None = None
    described_by: str | None = None  # a command whose tables are timed in place of the images

    def files(self) -> list[Path]:
        return [Path(self.folder, name) for name in (*self.images, self.points) if name]


STEREO_PAIR, HAWK_PAIR = ("left.png", "right.png"), ("000.png", "001.png")
KITTI = Scene("KITTI 1242x375", "stereo/kitti2015-000046", STEREO_PAIR)
MOTORCYCLE = Scene(
    "Motorcycle resized 1920x1080",
    "stereo/middlebury2014-motorcycle",
    STEREO_PAIR,
    derive=partial(resized, width=1920, height=1080),
)
URBAN = Scene("Urban2 640x480", "flow/middlebury-urban2", ("a.png", "b.png"))
HAWK = Scene("hawk 1920x1080", "sequence/hawk-1080p", HAWK_PAIR)
HAWK_POINTS = Scene("hawk 1920x1080, 10,000 points", "sequence/hawk-1080p", HAWK_PAIR, points="points.txt")
BOAT, BOAT_4K = (
    Scene(f"boat tiled {w}x{h}", "homography/oxford-boat", ("1.png",), derive=partial(tiled, width=w, height=h))
    for w, h in [(1920, 1080), (3840, 2160)]
)
BOAT_TABLES = Scene(
    "10,000 x 10,000 bad256",
    "homography/oxford-boat",
    ("1.png", "2.png"),
    derive=partial(tiled, width=1920, height=1080),
    described_by="cv-features -d cpu -n 10000",
)


@dataclass(frozen=True)
class GpuCase:
    command: str
    scene: Scene
    target_ms: float
    peers: tuple[tuple[str, float], ...] = ()  # name and recorded milliseconds
    target_mib: int | None = None


GPU_CASES = [
    GpuCase("cv-sgm -p classic -D 128", KITTI, 0.50, (("libSGM", 1.62),)),
    GpuCase("cv-sgm -D 128", KITTI, 0.60),
    GpuCase("cv-sgm -p classic -D 256", MOTORCYCLE, 3.0, (("libSGM", 6.32),), target_mib=2600),
    GpuCase("cv-hsflow -p classic", URBAN, 3.0, (("HSOpticalFlow", 29.9),)),
    GpuCase("cv-hsflow -p classic", HAWK, 9.0, (("HSOpticalFlow", 65.0),)),
    GpuCase("cv-hsflow", HAWK, 2.0),
    GpuCase("cv-hsflow -p accurate", HAWK, 12, (("hardware flow", 36.2),)),
    GpuCase("cv-farneback -p classic", URBAN, 0.40, (("OpenCV CUDA", 1.30),)),
    GpuCase("cv-farneback -p classic", HAWK, 1.25, (("OpenCV CUDA", 5.07),)),
    GpuCase("cv-farneback", HAWK, 1.0),
    GpuCase("cv-lk -p classic", HAWK_POINTS, 0.22, (("OpenCV CUDA", 0.74),)),
    GpuCase("cv-lk", HAWK_POINTS, 0.35),
    GpuCase("cv-features -n 10000 --radius 5", BOAT, 0.45, (("OpenCV CUDA ORB", 1.92), ("CEF", 3.76))),
    GpuCase("cv-features -n 40000 --radius 5", BOAT_4K, 1.1, (("OpenCV CUDA ORB", 3.43), ("CEF", 6.46))),
    GpuCase("cv-match", BOAT_TABLES, 0.5),
]

GPU_NOTES = """\
The peers were not run now. Their times were recorded on 2026-12-25 on one NVIDIA H100 80GB HBM3,
built for sm_90 with their allocations cached; the targets are for that GPU too.
- libSGM: commit e4c669b; it takes 4,086 MiB at 1920x1080.
- HSOpticalFlow: from NVIDIA's CUDA samples, commit c94ff36.
- hardware flow: NVIDIA's optical flow unit, at its slow setting, a vector per pixel.
- OpenCV CUDA: version 4.13.
- CEF: cuda-efficient-features, commit 761db2b, with BAD256."""


def sgbm_matcher(mode: int, disparities: int) -> Any:
    block = 5
    return cv2.StereoSGBM_create(
        numDisparities=disparities,
        blockSize=block,
        P1=8 * block**2,
        P2=32 * block**2,
        disp12MaxDiff=1,
        uniquenessRatio=5,
        mode=mode,
    )


def sgbm(mode: int, images: list[Image], _points: Path | None) -> Work:
    return partial(sgbm_matcher(mode, 128).compute, *images)


def dis(preset: int, images: list[Image], _points: Path | None) -> Work:
    return partial(cv2.DISOpticalFlow_create(preset).calc, *images, None)


def farneback(images: list[Image], _points: Path | None) -> Work:
    classic = dict(pyr_scale=0.5, levels=5, winsize=13, iterations=10, poly_n=5, poly_sigma=1.1, flags=0)
    return partial(cv2.calcOpticalFlowFarneback, *images, None, **classic)


def lucas_kanade(images: list[Image], points: Path | None) -> Work:
    assert points
    start = np.loadtxt(points, np.float32, ndmin=2)
    criteria = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 30, 0.01)
    return partial(cv2.calcOpticalFlowPyrLK, *images, start, None, winSize=(21, 21), maxLevel=3, criteria=criteria)


def orb(images: list[Image], _points: Path | None) -> Work:
    return partial(cv2.ORB_create(nfeatures=10000).detectAndCompute, *images, None)


@dataclass(frozen=True)
class CpuCase:
    command: str
    scene: Scene
    target_ratio: float | None  # OpenCV's time over ours
    peer: str
    prepare_peer: Callable[[list[Image], Path | None], Work]


CPU_CASES = [
    CpuCase("cv-sgm -D 128 --paths 8", KITTI, 3, "SGBM HH", partial(sgbm, cv2.STEREO_SGBM_MODE_HH)),
    CpuCase("cv-sgm -D 128 --paths 4", KITTI, 1, "SGBM 3WAY", partial(sgbm, cv2.STEREO_SGBM_MODE_SGBM_3WAY)),
    CpuCase("cv-farneback -p classic", HAWK, 3, "Farneback", farneback),
    CpuCase("cv-hsflow", HAWK, 2, "Farneback", farneback),
    CpuCase("cv-farneback", HAWK, None, "DIS medium", partial(dis, cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)),
    CpuCase("cv-farneback", HAWK, None, "DIS fast", partial(dis, cv2.DISOPTICAL_FLOW_PRESET_FAST)),
    CpuCase("cv-lk -p classic", HAWK_POINTS, 1, "PyrLK", lucas_kanade),
    CpuCase("cv-features -n 10000 --radius 5", BOAT, 1.5, "ORB", orb),
]

CPU_NOTES = """\
OpenCV was timed in this run, through its Python module, on the same grey images.
- Farneback and PyrLK have the settings of the classic presets; SGBM has 5x5 blocks.
- ORB is detectAndCompute."""
