"""Steps a Kuramoto network on a noisy matrix, and plots how its labels settle."""

import matplotlib.pyplot as plt
import numpy as np

import syncline

truth = np.arange(200) // 50
noise = np.random.default_rng(0).normal(size=(200, 200))
f = np.where(truth[:, None] == truth, 1, -1) + noise + noise.T

network = syncline.KuramotoNetwork(f, labels=20)
history = [network.labels]
for _ in range(15):
    network.step()
    history.append(network.labels)

plt.imshow(np.transpose(history), aspect="auto", cmap="tab20", interpolation="nearest")
plt.xlabel("Step")
plt.ylabel("Feature")
plt.savefig("oscillators.png")
print(f"{network.run().groups} groups, drawn in oscillators.png")
