"""PI² per episode in JAX, with the rollouts as an unrolled scan and all updates in one program."""

from collections.abc import Callable
from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np

JOINTS, BASES, STEPS = 7, 20, 500
STIFFNESS, VIA_STEP, SMOOTHNESS = 156.25, 150, 1e-6
VIA_POINT = np.linspace(-0.5, 1, JOINTS)
# A seven-joint arm, and a ball that its tip would go through.
TWISTS = np.pi / 2 * np.array([-1, 1, 1, -1, -1, 1, 0])
OFFSETS = np.array([0.34, 0, 0.4, 0, 0.4, 0, 0.13])
CENTRE, RADIUS, AVOIDANCE = np.array([0.3, 0.0, 1.15]), 0.15, 10.0

State = tuple[jax.Array, jax.Array, jax.Array]


@dataclass(frozen=True)
class Form:
    """One way to write it."""

    unroll: int
    forces_first: bool  #: One product gives all forces, which then take memory.


def basis_table() -> jax.Array:
    phase = np.exp(-4.6 * (np.arange(STEPS)[:, None] + 0.5) / STEPS)
    centres = np.exp(-4.6 * np.linspace(0, 1, BASES))
    bells = np.exp(-(((phase - centres) / np.gradient(centres)) ** 2))
    return jnp.asarray(phase / centres * bells / bells.sum(axis=1, keepdims=True), jnp.float32)


def depth_in_ball(angles: jax.Array) -> jax.Array:
    """The twists are constants, so the compiler drops their products."""
    x = y = z = 0.0
    for j in reversed(range(JOINTS)):
        if TWISTS[j] != 0:
            y, z = (-z, y) if TWISTS[j] > 0 else (z, -y)
        z = z + float(OFFSETS[j])
        cosine, sine = jnp.cos(angles[j]), jnp.sin(angles[j])
        x, y = cosine * x - sine * y, sine * x + cosine * y
    a, b, c = CENTRE.tolist()
    return jnp.maximum(RADIUS - jnp.sqrt((x - a) ** 2 + (y - b) ** 2 + (z - c) ** 2), 0)


def costs_of(weights: jax.Array, form: Form, avoids: bool) -> jax.Array:
    """The weights are [basis, joint, rollout]. Euler's steps are cheaper than exact ones."""

    def step(state: State, row: jax.Array) -> tuple[State, None]:
        x, v, cost = state
        force = row if form.forces_first else (row[:, None, None] * weights).sum(axis=0)
        a = STIFFNESS * (1 + force - x) - 2 * STIFFNESS**0.5 * v
        v = v + a / STEPS
        x = x + v / STEPS
        cost = cost + SMOOTHNESS / STEPS * a * a
        if avoids:
            cost = cost + AVOIDANCE / (STEPS * JOINTS) * depth_in_ball(x)
        return (x, v, cost), None

    def go(state: State, table: jax.Array) -> State:
        rows = jnp.tensordot(table, weights, 1) if form.forces_first else table
        after: State = jax.lax.scan(step, state, rows, unroll=form.unroll)[0]
        return after

    table, rest = basis_table(), jnp.zeros(weights.shape[1:])
    x, v, cost = go((rest, rest, rest), table[:VIA_STEP])
    cost = cost + (x - jnp.asarray(VIA_POINT, jnp.float32)[:, None]) ** 2
    return go((x, v, cost), table[VIA_STEP:])[2].sum(axis=0)


def compile_search(rollouts: int, updates: int, form: Form, avoids: bool) -> Callable[[], float]:
    """What it returns makes the updates, and gives the last one's least cost."""

    def update(mean: jax.Array, key: jax.Array) -> tuple[jax.Array, jax.Array]:
        noise = 0.1 * jax.random.normal(key, (BASES, JOINTS, rollouts))
        costs = costs_of(mean[..., None] + noise, form, avoids)
        shares = jax.nn.softmax(-10 * (costs - costs.min()) / jnp.ptp(costs))
        return mean + noise @ shares, costs.min()

    def search(key: jax.Array) -> jax.Array:
        start = jnp.zeros((BASES, JOINTS))
        return jax.lax.scan(update, start, jax.random.split(key, updates))[1][-1]

    key = jax.random.key(0, impl="rbg")
    compiled = jax.jit(search).lower(key).compile()
    return lambda: float(compiled(key))
