"""Inputs with known groups."""

from pathlib import Path

import numpy as np

PHOTO = Path(__file__).parents[2] / "examples" / "photos" / "coffee.png"

# Larger groups come first, so these are the very labels to expect.
TRUTH = np.random.default_rng(0).permutation(np.repeat([0, 1, 2], [14, 11, 8])).astype(np.int32)


def planted(truth=TRUTH):
    return np.where(truth[:, None] == truth, 1, -1).astype(np.float32)


def noise(size, seed=0):
    f = np.random.default_rng(seed).standard_normal((size, size), np.float32)
    return f + f.T


def noisy_signs(size, inverted=0.42):
    """So noisy that the result is one of many local optima."""
    random = np.random.default_rng(size)
    flips = np.triu(random.random((size, size)) < inverted, 1)
    return (planted(random.integers(0, 6, size)) * np.where(flips | flips.T, -1, 1)).astype(np.int8)


def vectors(truth=TRUTH, dimensions=12, seed=0):
    random = np.random.default_rng(seed)
    centres = random.normal(size=(truth.max() + 1, dimensions))
    return centres[truth] + 0.1 * random.normal(size=(len(truth), dimensions))


def halves(height=48, width=64):
    """An image of two colours, and its labels."""
    truth = np.where(np.arange(width) < 0.6 * width, 1, 2) * np.ones((height, 1), np.int32)
    return np.array([[0, 0, 0], [200, 40, 40], [30, 90, 220]], np.uint8)[truth], truth


def circles():
    """Oriented elements on two circles, and their labels."""
    rows = []
    for x, radius, count in ((100, 60, 50), (300, 45, 40)):
        turn = np.linspace(0, 2 * np.pi, count, endpoint=False)
        rows.append(np.c_[x + radius * np.cos(turn), radius * np.sin(turn), turn + np.pi / 2])
    return np.vstack(rows), np.repeat([0, 1], [50, 40])


def support_of(f, labels):
    return np.triu(f * (labels[:, None] == labels), 1).sum(dtype=np.float64)
