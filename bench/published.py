"""Oscillators against the CLM: under inverted signs, and after ten groups split into twenty."""

import json
from itertools import product
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np

from harness import make_parser, read_lines

METHODS = {"kuramoto": ("Oscillators", "tab:blue"), "clm": ("CLM", "tab:orange")}
AXES = {
    "inverted": "Inverted signs (%)",
    "limit": "Steps allowed after the split",
    "ari": "Adjusted Rand index",
    "steps": "Steps of the dynamics",
    "seconds": "Seconds",
}


def mean_curve(runs: list[dict[str, Any]], x: str, y: str, **wanted: object) -> dict[int, float]:
    chosen = [run for run in runs if x in run and wanted.items() <= run.items()]
    places = sorted({run[x] for run in chosen})
    return {at: float(np.mean([run[y] for run in chosen if run[x] == at])) for at in places}


def draw(runs: list[dict[str, Any]], x: str, panels: list[str], file: Path) -> None:
    figure, axes = plt.subplots(1, len(panels), figsize=(3.7 * len(panels), 3.2), layout="tight")
    for panel, y in zip(axes, panels, strict=True):
        print(f"\n{AXES[y]} against: {AXES[x]}")
        for method, finish in product(METHODS, (False, True)):
            name, colour = METHODS[method]
            name += ", finished" if finish else " alone"
            curve = mean_curve(runs, x, y, method=method, finish=finish, effort="normal")
            style = "o-" if finish else "--"
            panel.plot(list(curve), list(curve.values()), style, color=colour, ms=3, label=name)
            print(f"{name:<22}" + "  ".join(f"{at}: {value:.3g}" for at, value in curve.items()))
        panel.set(xlabel=AXES[x], ylabel=AXES[y], yscale="log" if y == "seconds" else "linear")
        panel.grid(alpha=0.3)
    axes[0].legend(fontsize="small")
    figure.savefig(file, dpi=100)


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--output", type=Path, help="a folder (default: BUILD/results)")
    parser.add_argument("--seeds", type=int, default=20, help="half as many follow a split")
    arguments = parser.parse_args()
    folder = arguments.output or arguments.build / "results"
    folder.mkdir(parents=True, exist_ok=True)
    runs = read_lines([arguments.build / "published", arguments.device, str(arguments.seeds)])
    (folder / "published.json").write_text(json.dumps(runs))
    draw(runs, "inverted", ["ari", "steps", "seconds"], folder / "noise.png")
    draw(runs, "limit", ["ari", "seconds"], folder / "split.png")
    best = [run["ari"] for run in runs if run["effort"] == "best"]
    print(f"\nBest effort at 40% inverted: mean index {np.mean(best):.3f}, least {min(best):.3f}")
    print(f"The runs and the plots are in {folder}")


if __name__ == "__main__":
    main()
