"""An iteration of the alternation in NumPy, on demonstrations that are reduced to G and b."""

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from objective_worlds import Doubles


def reduce(times: Doubles, paths: Doubles, centres: Doubles, length: float) -> tuple[Doubles, ...]:
    count, step = len(centres), times[1]
    squares, pulls = np.empty((len(paths), count, count)), np.empty((len(paths), count))
    for first in range(0, len(paths), 20):
        some = paths[first : first + 20]
        offsets = (centres.T - (some[:, 1:] + some[:, :-1])[..., None] / 2) / length
        bells = np.exp(-0.5 * np.einsum("ntcf,ntcf->ntf", offsets, offsets)) / length
        slopes = (offsets * bells[:, :, None]).reshape(len(some), -1, count)
        squares[first : first + 20] = step * (slopes.transpose(0, 2, 1) @ slopes)
        pulls[first : first + 20] = -(np.diff(some, axis=1).reshape(len(some), 1, -1) @ slopes)[
            :, 0
        ]
    return squares, pulls


class Alternation:
    """Both passes over the G are one matrix product each. If `packed`, they read only triangles."""

    def __init__(self, squares: Doubles, pulls: Doubles, primitives: int, packed: bool) -> None:
        self.pulls, self.packed, count = pulls, packed, pulls.shape[1]
        self.lower, self.pairs = np.tril_indices(count), np.tril_indices(primitives)
        flat = squares.reshape(len(squares), -1)
        self.squares = flat.take(self.lower[0] * count + self.lower[1], axis=1) if packed else flat
        self.dictionary = np.random.default_rng(0).normal(size=(count, primitives))

    def _project(self) -> Doubles:
        d, (k, j) = self.dictionary, self.pairs
        if not self.packed:
            halves = (self.squares.reshape(-1, len(d)) @ d).reshape(-1, *d.shape)
            return np.asarray(d.T @ halves)
        f, g = self.lower
        weights = d[f][:, k] * d[g][:, j] + d[g][:, k] * d[f][:, j]
        weights[f == g] /= 2
        products = np.empty((len(self.pulls), d.shape[1], d.shape[1]))
        products[:, k, j] = products[:, j, k] = (weights.T @ self.squares.T).T
        return products

    def iterate(self, ridge: float = 0.01) -> None:
        (count, primitives), (k, j) = self.dictionary.shape, self.pairs
        inverse = np.linalg.inv(self._project() + ridge * np.eye(primitives))
        a = (inverse @ (self.pulls @ self.dictionary)[:, :, None])[:, :, 0]
        sums = (ridge * inverse[:, k, j] + a[:, k] * a[:, j]).T @ self.squares
        blocks = np.empty((len(k), count, count))
        if self.packed:
            blocks[:, *self.lower] = blocks[:, *self.lower[::-1]] = sums
        else:
            blocks[:] = sums.reshape(blocks.shape)
        matrix = np.zeros((primitives, count, primitives, count))
        matrix[k, :, j] = blocks
        flat = matrix.reshape(count * primitives, -1)
        flat[np.diag_indices(len(flat))] += ridge
        factor = cho_factor(flat.T, overwrite_a=True, check_finite=False)
        solution = cho_solve(factor, (a.T @ self.pulls).ravel(), check_finite=False)
        self.dictionary = solution.reshape(primitives, count).T
