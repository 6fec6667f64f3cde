"""Learns a movement, puts an obstacle in its path, and lets PI² mend it.

Give it a .npy file of (demonstrations, steps, 2). Without one, it takes a drawn letter.
"""

import sys

import matplotlib.pyplot as plt
import numpy as np

import syncline
from syncline import costs

if len(sys.argv) > 1:
    shown = np.load(sys.argv[1])[0]
else:
    s = np.sin(np.linspace(0, np.pi / 2, 400)) ** 2
    shown = np.c_[s + 0.3 * np.sin(2 * np.pi * s), np.sin(np.pi * s) ** 2]
t, size = np.linspace(0, 4, len(shown)), np.ptp(shown, axis=0).max()
dmp = syncline.DMP(n_basis=30).fit(t, shown)

centre, radius = shown[len(shown) // 3], 0.12 * size
cost = 100 / size * costs.obstacle(centre, 1.1 * radius) + costs.deviation() * size**-2
cost += 1e-4 * size**-2 * costs.acceleration()
searches = {
    name: syncline.PolicySearch(dmp, cost, optimizer=name, rollouts=256).run(150)
    for name in ("pi_bb", "cma", "power", "pi2")
}
mended = searches["pi2"].best.rollout(t).positions

figure, (goals, detour, curves) = plt.subplots(1, 3, figsize=(10, 3.3), layout="tight")
for turn in np.linspace(0, 2 * np.pi, 8, endpoint=False):
    goal = dmp.goal_ + 0.15 * size * np.array([np.cos(turn), np.sin(turn)])
    goals.plot(*dmp.rollout(t, goal=goal).positions.T, linewidth=0.8)
detour.add_patch(plt.Circle(centre, radius, color="0.8"))
detour.plot(*mended.T)
for panel, title in ((goals, "New goals"), (detour, "Mended by PI²")):
    panel.plot(*shown.T, "k--", linewidth=1)
    panel.set(title=title, xticks=[], yticks=[])
    panel.axis("equal")
for name, search in searches.items():
    curves.semilogy(search.curve.mean, label=name, linewidth=1)
curves.set(title="Cost", xlabel="Update")
curves.legend()
figure.savefig("motion.png", dpi=75)

clearance = np.linalg.norm(mended - centre, axis=1).min() / radius
print(f"It passes at {clearance:.2f} radii; drawn in motion.png")
