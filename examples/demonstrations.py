"""Makes a surface of demonstrations, and blends them.

Give it a .npy file of (demonstrations, steps, components), whose first three are a position.
"""

import sys

import matplotlib.pyplot as plt
import numpy as np

import syncline

if len(sys.argv) > 1:
    recordings = np.load(sys.argv[1])
else:
    t = np.linspace(0, 1, 300)
    recordings = np.array(
        [np.c_[side * (1 - t) ** 2, t, side * t * (1 - t)] for side in (1, 3, 2, 5)]
    )

surface = syncline.UKR(standardize=True).fit_demonstrations(recordings)
times = np.linspace(0, 1, recordings.shape[1])
places = surface.demonstrations_
figure, panels = plt.subplots(1, 2, figsize=(9, 3.2), layout="tight")
for place in np.linspace(places.min(), places.max(), 120):
    blend = surface.replay([place], times)
    for panel, component in zip(panels, (0, 2), strict=True):
        panel.plot(
            blend[:, 1],
            blend[:, component],
            color=plt.cm.viridis(place / places.max()),
            linewidth=0.5,
        )
for panel, component in zip(panels, (0, 2), strict=True):
    panel.plot(recordings[..., 1].T, recordings[..., component].T, "k--", linewidth=0.7)
    panel.set(xlabel="y", ylabel="xyz"[component])
figure.suptitle("Recordings (dashed) and the surface through them")
figure.savefig("demonstrations.png", dpi=75)

replays = np.array([surface.replay(place, times) for place in places])
error = np.linalg.norm((replays - recordings)[..., :3], axis=2).mean()
print(f"Replays err by {error:.3f} on average, drawn in demonstrations.png")
