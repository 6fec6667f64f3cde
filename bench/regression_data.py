"""A regression problem of any size."""

import numpy as np
from numpy.typing import NDArray

Table = NDArray[np.float64]
NOISE = 0.05


def arm(rows: int, seed: int) -> tuple[Table, Table]:
    """Eight joint angles of a planar arm, and its tip's noisy distance from a point."""
    random = np.random.default_rng(seed)
    angles = random.uniform(-1, 1, (rows, 8))
    links = np.geomspace(1, 0.1, 8)
    tips = (links * np.exp(1j * angles.cumsum(axis=1))).sum(axis=1)
    return angles, abs(tips - (1 + 1j)) + NOISE * random.normal(size=rows)


def error(found: Table, wanted: Table) -> float:
    return float(np.sqrt(np.mean((found - wanted) ** 2)))
