"""Learns six primitive costs from unlabelled demonstrations, and imitates new tasks with them."""

import matplotlib.pyplot as plt
import numpy as np
from numpy.typing import NDArray

import syncline

Doubles = NDArray[np.float64]
random = np.random.default_rng(0)
centres = 1.3 * np.array([[np.cos(angle), np.sin(angle)] for angle in np.arange(6) * np.pi / 3])
times = np.linspace(0, 2, 40)


def draw_task() -> Doubles:
    count = random.integers(2, 4)
    return random.uniform(0.5, 1.5, 6) * (random.permutation(6) < count)


def show(task: Doubles, noise: float = 0.01) -> Doubles:
    """Each primitive is log(1 + |q - centre|²)."""

    def gradient(q: Doubles) -> Doubles:
        return np.asarray(2 * task / (1 + ((q - centres) ** 2).sum(axis=1)) @ (q - centres))

    start, seed = random.uniform(-2, 2, 2), int(random.integers(2**31))
    return syncline.descend(gradient, start, times, noise=noise, seed=seed)


dictionary = syncline.ObjectiveDictionary(n_primitives=6, sparse=True)
dictionary.fit([(times, show(draw_task())) for _ in range(600)])

axis = np.linspace(-1.8, 1.8, 60)
grid = np.stack(np.meshgrid(axis, axis), axis=-1).reshape(-1, 2)
true, learned = np.log1p(((grid[:, None] - centres) ** 2).sum(axis=2)), dictionary.costs(grid)
likeness = np.corrcoef(true.T, learned.T)[:6, 6:]

figure, panels = plt.subplots(3, 6, figsize=(10, 5.2), layout="tight")
for k, (top, middle, bottom) in enumerate(panels.T):
    top.contourf(axis, axis, true[:, k].reshape(60, 60), 12)
    middle.contourf(axis, axis, learned[:, likeness[k].argmax()].reshape(60, 60), 12)
    task = draw_task()
    shown = [(times, show(task)) for _ in range(3)]
    coefficients = dictionary.infer(shown)
    for _, path in shown:
        bottom.plot(*path.T, color="0.75")
    for path in (show(task, noise=0) for _ in range(4)):
        bottom.plot(*dictionary.imitate(coefficients, path[0], times).T, "C1")
        bottom.plot(*path.T, "k--", linewidth=0.8)
    bottom.set(xlim=(-2, 2), ylim=(-2, 2))
for panel in panels.flat:
    panel.set(xticks=[], yticks=[], aspect="equal")
for panel, label in zip(panels[:, 0], ("True", "Learned", "New tasks"), strict=True):
    panel.set_ylabel(label)
figure.savefig("objectives.png", dpi=75)

print(f"The worst primitive correlates {likeness.max(axis=1).min():.2f}; drawn in objectives.png")
