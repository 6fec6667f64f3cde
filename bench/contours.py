"""Five crossing curves of oriented elements, in three times as much clutter."""

import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import adjusted_rand_score, f1_score

from harness import Command, make_parser

SIDE, CURVES, ELEMENTS, CLUTTER = 512, 5, 60, 900

Reals = NDArray[np.float64]
# Places in the complex plane, for a parameter from 0 to 1.
Curve = Callable[[np.random.Generator, Reals], NDArray[np.complex128]]


def ellipse(random: np.random.Generator, t: Reals, squash: float = 1) -> NDArray[np.complex128]:
    turn = 2 * np.pi * t
    return np.asarray(random.uniform(60, 160) * (np.cos(turn) + 1j * squash * np.sin(turn)))


def wave(random: np.random.Generator, t: Reals) -> NDArray[np.complex128]:
    phase = 2 * np.pi * (random.uniform(0.5, 1.5) * t + random.random())
    return np.asarray(440 * (t - 0.5) + 1j * random.uniform(15, 45) * np.sin(phase))


KINDS: dict[str, Curve] = {
    "circles": ellipse,
    "ellipses": lambda random, t: ellipse(random, t, random.uniform(0.5, 0.9)),
    "open waves": wave,
}


def plant(curve: Curve, seed: int) -> tuple[Reals, NDArray[np.int64]]:
    """Elements are shaken by half a unit and by 0.05 radians."""
    random = np.random.default_rng(seed)
    rows = []
    for _ in range(CURVES):
        places = curve(random, np.arange(-1, ELEMENTS + 1) / ELEMENTS)
        places = places * np.exp(2j * np.pi * random.random()) + complex(
            *random.uniform(170, 342, 2)
        )
        angles = np.angle(places[2:] - places[:-2])
        exact = np.column_stack([places[1:-1].real, places[1:-1].imag, angles])
        rows.append(random.normal(exact, [0.5, 0.5, 0.05]))
    rows.append(random.random((CLUTTER, 3)) * [SIDE, SIDE, np.pi])
    return np.concatenate(rows), np.repeat([*range(CURVES), -1], [len(part) for part in rows])


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--seeds", type=int, default=20)
    arguments = parser.parse_args()
    print(f"{'':<12}{'figure F1':>10}{'ARI':>8}{'of figure':>11}{'ms':>7}")
    with tempfile.TemporaryDirectory() as name:
        file = Path(name) / "edges.npy"
        command = Command(arguments, Path(name) / "labels.npy")
        for kind, curve in KINDS.items():
            scores = []
            for seed in range(arguments.seeds):
                rows, truth = plant(curve, seed)
                np.save(file, rows)
                result = command.run("--edges", file)
                figure = truth >= 0
                scores.append(
                    (
                        f1_score(figure, result.labels >= 0),
                        adjusted_rand_score(truth, result.labels),
                        adjusted_rand_score(truth[figure], result.labels[figure]),
                        1e3 * result.seconds,
                    )
                )
            print("{:<12}{:>10.3f}{:>8.3f}{:>11.3f}{:>7.1f}".format(kind, *np.mean(scores, 0)))


if __name__ == "__main__":
    main()
