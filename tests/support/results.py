"""What each of the five tools makes of two pictures, as arrays."""

import io

import numpy as np

from support.files import read_table

FLOW_TOOLS = ["cv-farneback", "cv-hsflow"]


def field(tools, tool, *arguments):
    """Flow with NaN, or disparity with inf, where it is unknown."""
    return np.load(io.BytesIO(tools.run(tool, "-f", "npy", *arguments)))


def positions(rows):
    return np.array([(float(row["x"]), float(row["y"])) for row in rows]).reshape(-1, 2)


def keypoints(tools, *arguments):
    return positions(read_table(tools.run("cv-features", *arguments)))


def tracks(tools, *arguments):
    """Where each track of a pair starts, and its motion, which is NaN unless it was followed."""
    rows = read_table(tools.run("cv-lk", "--no-replenish", *arguments))
    starts = positions(row for row in rows if row["frame"] == "0")
    ends = [row for row in rows if row["frame"] == "1"]
    followed = np.array([row["status"] == "ok" for row in ends], bool)
    return starts, np.where(followed[:, None], positions(ends) - starts, np.nan)


def length(vectors):
    return np.hypot(vectors[..., 0], vectors[..., 1])


def share_found(points, among, tolerance):
    """The share of `points` that have one of `among` within `tolerance`."""
    return np.mean(length(points[:, None] - among).min(axis=1) <= tolerance)
