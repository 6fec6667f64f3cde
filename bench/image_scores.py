"""Scores of a label image against the truth."""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

Labels = NDArray[np.int64]
Table = NDArray[np.float64]


def count_shared(found: Labels, truth: Labels) -> Table:
    """The pixels that each found label (rows) has in common with each true one."""
    table = np.zeros((found.max() + 1, truth.max() + 1))
    np.add.at(table, (found, truth), 1)
    return table


def intersection_over_union(shared: Table) -> Table:
    ratios: Table = shared / np.maximum(np.add.outer(shared.sum(1), shared.sum(0)) - shared, 1)
    return ratios


def score_regions(shared: Table) -> dict[str, float]:
    """The truth's covering, the Rand index, and the variation of information in bits."""
    pixels = shared.sum()
    rows, columns = shared.nonzero()
    both, of_found, of_truth = shared[rows, columns], shared.sum(1)[rows], shared.sum(0)[columns]
    return {
        "covering": float(intersection_over_union(shared).max(0) @ shared.sum(0) / pixels),
        "Rand": 1 - both @ (of_found + of_truth - 2 * both) / pixels / (pixels - 1),
        "VOI": both @ np.log2(of_found / both * of_truth / both) / pixels,
    }


def score_cells(shared: Table) -> dict[str, float]:
    """Label 0 is the background, and a cell is found if it overlaps by more than half."""
    hits = np.count_nonzero(intersection_over_union(shared)[1:, 1:] > 0.5)
    cells = np.count_nonzero(shared[1:].sum(1)) + np.count_nonzero(shared[:, 1:].sum(0))
    return {"F1": float(2 * hits / cells) if cells else 1}


def score_mosaic(shared: Table) -> dict[str, float]:
    """The share of the pixels that the best one-to-one matching of labels gets right."""
    return {"accuracy": shared[linear_sum_assignment(shared, maximize=True)].sum() / shared.sum()}
