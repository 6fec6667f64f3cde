"""Fits four regressors to a few noisy points with a gap, and plots what each believes."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np

import syncline
from syncline.estimator import Regressor
from syncline.expansions import RadialBases

random = np.random.default_rng(0)
x = np.r_[random.uniform(0, 4, 25), random.uniform(6, 9, 20)]
y = 20 + 5 * np.sin(x) + x + 0.5 * random.normal(size=len(x))
grid = np.linspace(-1, 11, 300)

process = syncline.GaussianProcess().fit(x, y)
linear = syncline.BayesianLinearRegression(RadialBases(12)).fit(x, y)
machine = syncline.ExtremeLearningMachine().fit(x, y)
network = syncline.MLP().fit(x, y)
models: list[Regressor[Any]] = [process, linear, machine, network]
bands = [
    process.predict(grid, return_std=True, include_noise=True),
    linear.predict(grid, return_std=True),
    machine.predict(grid, return_std=True),
]

figure, panels = plt.subplots(1, 4, figsize=(12, 2.8), sharey=True, layout="tight")
for panel, model in zip(panels, models, strict=True):
    panel.plot(grid, model.predict(grid))
    panel.plot(x, y, "k.", markersize=4)
    panel.set(title=type(model).__name__, ylim=(10, 40))
for panel, (mean, deviation) in zip(panels, bands, strict=False):
    panel.fill_between(grid, mean - 2 * deviation, mean + 2 * deviation, alpha=0.25)
panels[0].plot(grid, process.sample_y(grid, 3), color="tab:orange", linewidth=0.7)
figure.savefig("regression.png", dpi=80)
print(f"{process.kernel_} with noise {process.noise_:.2f}, drawn in regression.png")
