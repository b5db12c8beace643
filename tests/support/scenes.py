"""Generated pictures whose motion is known exactly."""

import numpy as np


def texture(width, height, shift=(0, 0), seed=0):
    """An 8-bit sum of waves at many scales, its content moved by `shift` pixels."""
    random = np.random.default_rng(seed)
    x, y = np.arange(width) - shift[0], np.arange(height)[:, None] - shift[1]
    total = np.zeros((height, width))
    waves = 48
    for period in np.geomspace(4, 90, waves):
        angle, phase = random.uniform(0, 2 * np.pi, 2)
        total += np.sin(2 * np.pi * (x * np.cos(angle) + y * np.sin(angle)) / period + phase)
    return np.rint(128 + 64 * total / np.sqrt(waves)).clip(0, 255).astype(np.uint8)
