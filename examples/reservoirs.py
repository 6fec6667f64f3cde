"""Four things that reservoirs do: generate, spike, follow a change, and invert."""

import matplotlib.pyplot as plt
import numpy as np

import syncline

random = np.random.default_rng(0)
figure, panels = plt.subplots(1, 4, figsize=(14, 3), layout="tight")

# The chaotic Mackey-Glass series, continued by a network that hears only itself.
history = [1.2] * 171
for _ in range(45_000):
    delayed = history[-171]
    history.append(history[-1] + 0.02 * delayed / (1 + delayed**10) - 0.01 * history[-1])
series = np.array(history[5000::10])
generated = syncline.EchoStateNetwork().fit(None, series[:3000]).generate(500)
panels[0].plot(series[3000:3500], "k", linewidth=2.5, alpha=0.3, label="true")
panels[0].plot(generated, linewidth=1, label="generated")
panels[0].set(title="A free run", xlabel="step")

steps, neurons = syncline.Liquid(100, ticks=1).fit(series).spikes(series[:80].repeat(5)).nonzero()
panels[1].plot(steps, neurons, "k.", markersize=1)
panels[1].set(title="A liquid's spikes", xlabel="millisecond", ylabel="neuron")

u = random.uniform(-1, 1, 8000)
y = np.r_[(np.roll(u, 1) + u**2)[:4000], (np.sin(2 * u) - np.roll(u, 2))[4000:]]
for name, model in {
    "RLS": syncline.EchoStateNetwork(forgetting=0.995),
    "BPDC": syncline.BPDC(),
}.items():
    squares = (model.learn(u, y) - y) ** 2  # type: ignore[attr-defined]
    panels[2].semilogy(np.arange(0, 8000, 100), squares.reshape(-1, 100).mean(axis=1), label=name)
panels[2].set(title="A system that changes midway", xlabel="step", ylabel="squared error")

angles = random.uniform([-1.5, -2.5], [2.5, 2.5], (3000, 2))
tips = np.exp(1j * angles.cumsum(axis=1)).sum(axis=1)
arm = syncline.AssociativeReservoir().fit(angles, np.c_[tips.real, tips.imag])
circle = 1.1 + 0.6j + 0.45 * np.exp(2j * np.pi * np.arange(8) / 8)
for bend, color in ((1, "tab:blue"), (-1, "tab:orange")):
    found = arm.inverse(np.c_[circle.real, circle.imag], near=[np.nan, 2 * bend])
    joints = np.c_[np.zeros(8), np.exp(1j * found.cumsum(axis=1)).cumsum(axis=1)].T
    panels[3].plot(joints.real, joints.imag, color=color, linewidth=0.8)
panels[3].plot(circle.real, circle.imag, "k.")
panels[3].set(title="Both inverses of an arm", aspect="equal")

panels[0].legend(loc="lower right")
panels[2].legend()
figure.savefig("reservoirs.png", dpi=70)
print(f"The arm errs by {abs(joints[-1] - circle).max():.3f} at most, drawn in reservoirs.png")
