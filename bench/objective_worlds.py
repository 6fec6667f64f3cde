"""Six primitive costs in the plane, two or three in each task, as Mangin and Oudeyer have them."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Doubles = NDArray[np.float64]

#: A primitive's derivative by half its squared distance. The features represent none exactly.
SHAPES: dict[str, Callable[[Doubles], Doubles]] = {
    "log(1 + r²)": lambda square: 2 / (1 + square),
    "Gaussian wells": lambda square: 1.5 * np.exp(-square / 3),
    "Rounded cones": lambda square: 1 / np.sqrt(0.25 + square),
}


class World:
    def __init__(self, shape: str, seed: int, steps: int = 50) -> None:
        self.random, self._steepness = np.random.default_rng(seed), SHAPES[shape]
        self._centres = self.random.uniform(-1.5, 1.5, (6, 2))
        self.times = np.linspace(0, 2, steps + 1)

    def gradients(self, points: Doubles) -> Doubles:
        offsets = points[:, None] - self._centres
        return offsets * self._steepness((offsets**2).sum(axis=2, keepdims=True))

    def draw_tasks(self, count: int) -> Doubles:
        used = np.arange(6) < self.random.integers(2, 4, (count, 1))
        return self.random.permuted(used * self.random.uniform(0.5, 1.5, (count, 6)), axis=1)

    def show(self, tasks: Doubles, noise: float = 0.01) -> Doubles:
        """From random starts, with a random drift, by Heun's method in four parts to a step."""
        step, path = self.times[1] / 4, [self.random.uniform(-2, 2, (len(tasks), 2))]

        def move(q: Doubles) -> Doubles:
            return np.asarray(q - step * np.einsum("nk,nkc->nc", tasks, self.gradients(q)))

        for _ in range(4 * (len(self.times) - 1)):
            drift = noise * np.sqrt(step) * self.random.normal(size=(len(tasks), 2))
            path.append((path[-1] + move(move(path[-1]))) / 2 + drift)
        return np.stack(path[::4], axis=1)
