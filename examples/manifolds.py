"""Unrolls a spiral and a swiss roll by UKR, and inverts a three-joint arm by a PSOM."""

import matplotlib.pyplot as plt
import numpy as np
from numpy.typing import NDArray

import syncline


def tip(angles: NDArray[np.float64]) -> NDArray[np.float64]:
    turn, shoulder, elbow = angles.T
    reach = np.cos(shoulder) + np.cos(shoulder + elbow)
    height = np.sin(shoulder) + np.sin(shoulder + elbow)
    return np.stack([reach * np.cos(turn), reach * np.sin(turn), height], axis=1)


random = np.random.default_rng(0)
figure, panels = plt.subplots(1, 3, figsize=(11, 3.2), layout="tight")

t = random.uniform(2, 2 + 4 * np.pi, 1500)
roll = np.c_[t * np.cos(t), t * np.sin(t), random.uniform(0, 30, len(t))]
roll += 0.3 * random.normal(size=roll.shape)
spiral = syncline.UKR(n_components=1).fit(roll[:400, :2])
x = spiral.embedding_[:, 0]
panels[0].scatter(*roll[:400, :2].T, c=x, s=8)
panels[0].plot(*spiral.inverse_transform(np.linspace(x.min(), x.max(), 600)).T, "k", linewidth=0.7)
panels[0].set(title="A spiral, by its latent coordinate", aspect="equal")
panels[1].scatter(*syncline.UKR().fit_transform(roll).T, c=t, s=4)
panels[1].set(title="A swiss roll's latent points, by angle")

limits = np.array([(-0.8, 0.8), (-0.2, 0.9), (-1.9, -0.7)])
targets = tip(random.uniform(limits[:, 0], limits[:, 1], (1000, 3)))
sides, errors = range(3, 8), []
for side in sides:
    psom = syncline.PSOM((side,) * 3, bounds=limits)
    psom.fit(np.c_[psom.grid(), tip(psom.grid())])
    found = psom.complete(np.c_[np.full_like(targets, np.nan), targets]).coordinates
    errors.append(np.linalg.norm(tip(found) - targets, axis=1).mean())
panels[2].semilogy([f"{side}³" for side in sides], errors, "o-")
panels[2].set(title="An arm's inverse kinematics", xlabel="nodes", ylabel="error, in links")

figure.savefig("manifolds.png", dpi=75)
print(f"With 125 nodes the arm errs by {errors[2]:.5f} links, drawn in manifolds.png")
