"""Echo state networks beside ReservoirPy and JAX's scan, on the same weights."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from numpy.typing import NDArray
from reservoirpy import nodes

import syncline
from harness import best_of, make_parser, timed

Series = NDArray[np.float64]
WASHOUT, RIDGE = 100, 1e-4


def report(name: str, own: float, peer: float, remark: str = "") -> None:
    print(f"  {name:38} {own:9.4f} s {peer:9.4f} s {peer / own:6.1f} x  {remark}", flush=True)


def peer_reservoir(weights: syncline.ReservoirWeights, dtype: type = np.float64) -> nodes.Reservoir:
    recurrent = weights.recurrent.astype(dtype)
    # Dense products win from about this density on.
    if recurrent.nnz > 0.15 * recurrent.shape[0] ** 2:
        recurrent = recurrent.toarray()
    node = nodes.Reservoir(
        W=recurrent, Win=weights.input.astype(dtype), bias=weights.bias.astype(dtype), dtype=dtype
    )
    node.initialize(np.zeros((1, 1)))
    node.state = {"out": np.zeros(len(weights.bias), dtype)}
    return node


def jax_scan(network: syncline.EchoStateNetwork, as_dense: bool) -> Callable[[Any], Any]:
    """With the readout inside, so that neither side stores the states."""
    weights = network.get_weights(sparse=True)
    units = len(weights.bias)
    drive, bias, readout = (
        jnp.asarray(a, jnp.float32) for a in (weights.input, weights.bias, network.readout_)
    )
    sources = jnp.asarray(weights.recurrent.indices.reshape(units, -1))
    values = weights.recurrent.toarray() if as_dense else weights.recurrent.data.reshape(units, -1)

    def run(w: jax.Array, u: jax.Array) -> jax.Array:
        def step(x: jax.Array, now: jax.Array) -> tuple[jax.Array, jax.Array]:
            x = jnp.tanh((w @ x if as_dense else (w * x[sources]).sum(axis=1)) + drive @ now + bias)
            return x, readout[:, :units] @ x + readout[:, units:-1] @ now + readout[:, -1]

        return jax.lax.scan(step, jnp.zeros(units), u, unroll=4)[1]

    w, compiled = jnp.asarray(values, jnp.float32), jax.jit(run)
    return lambda u: np.asarray(compiled(w, u))


def beside_reservoirpy(network: syncline.EchoStateNetwork, u: Series, y: Series) -> None:
    weights = network.get_weights(sparse=True)
    own, seconds = best_of(3, network.states, u)
    trials = {
        kind: timed(peer_reservoir(weights, kind).run, u[: len(u) // 20].astype(kind))[1]
        for kind in (np.float32, np.float64)
    }
    dtype = min(trials, key=lambda kind: trials[kind])
    states, running = timed(peer_reservoir(weights, dtype).run, u.astype(dtype))
    report("states, ReservoirPy", seconds, running, f"differ by {abs(own - states).max():.1e}")

    # This side also draws its weights anew, and fits its second readout.
    seconds = best_of(2, network.fit, u, y)[1]
    readout, solving = timed(nodes.Ridge(RIDGE).fit, states[WASHOUT:], y[WASHOUT:])
    errors = [(found - y)[WASHOUT:].std() for found in (network.predict(u), readout.run(states))]
    report("fit, ReservoirPy", seconds, running + solving, f"RMSE {errors[0]:.4f}, {errors[1]:.4f}")


def beside_jax(network: syncline.EchoStateNetwork, u: Series, y: Series) -> None:
    few = jnp.asarray(u[: len(u) // 20], jnp.float32)
    scans = [jax_scan(network, as_dense) for as_dense in (False, True)]
    scan = min(scans, key=lambda scan: best_of(2, scan, few)[1])
    expected, peer = best_of(2, scan, jnp.asarray(u, jnp.float32))
    found, seconds = best_of(3, network.predict, u)
    report("predict, JAX", seconds, peer, f"differ by {abs(found - expected)[WASHOUT:].max():.1e}")
    options: dict[str, Any] = network.get_params() | {"parallel_in_time": False}
    sequential = syncline.EchoStateNetwork(**options).fit(u[:1000], y[:1000])
    report("the same in sequence, JAX", best_of(2, sequential.predict, u)[1], peer)


def online(u: Series, y: Series) -> None:
    print(f"300 units, {len(u):,} steps")
    network = syncline.EchoStateNetwork(device="cpu").fit(u, y)
    weights = network.get_weights(sparse=True)

    def peer_learn(readout: nodes.RLS | nodes.LMS) -> None:
        readout.partial_fit(peer_reservoir(weights).run(u), y)

    def peer_fit() -> nodes.Ridge:
        reservoir = nodes.Reservoir(300, sr=0.8, seed=0)
        return nodes.Ridge(RIDGE).fit(reservoir.run(u)[WASHOUT:], y[WASHOUT:])

    def peer_steps(reservoir: nodes.Reservoir, readout: nodes.Ridge) -> object:
        return [readout.step(reservoir.step(now)) for now in u]

    report(
        "a fit that tunes itself, an untuned one",
        best_of(3, network.fit, u, y)[1],
        best_of(3, peer_fit)[1],
    )
    report("RLS", best_of(3, network.learn, u, y)[1], timed(peer_learn, nodes.RLS())[1])
    report("BPDC, LMS", best_of(3, syncline.BPDC().fit, u, y)[1], timed(peer_learn, nodes.LMS())[1])
    stepping = best_of(3, lambda: [network.step(now) for now in u])[1]
    report("step by step", stepping, best_of(3, peer_steps, peer_reservoir(weights), peer_fit())[1])


def read_vowels(file: Path) -> tuple[list[Series], list[int]]:
    table = np.loadtxt(file, delimiter=",", skiprows=1)
    sequences = np.split(table, np.flatnonzero(np.diff(table[:, 0])) + 1)
    return [rows[:, 3:] for rows in sequences], [int(rows[0, 1]) for rows in sequences]


def accuracy(folder: Path, device: str) -> None:
    laser = np.loadtxt(folder / "laser.csv", skiprows=1)
    u, y, errors = laser[:-1], laser[1:], []
    for seed in range(5):
        network = syncline.EchoStateNetwork(200, seed=seed, device=device).fit(u[:5000], y[:5000])
        errors.append(1 - network.score(u[5000:], y[5000:]))
    print(f"Laser, from rest: NMSE {np.mean(errors):.4f}, at worst {max(errors):.4f}")
    training, test = (read_vowels(folder / f"vowels_{name}.csv") for name in ("train", "test"))
    for kind in (syncline.EchoStateClassifier, syncline.LiquidStateClassifier):
        fits = [timed(kind(seed=seed, device=device).fit, *training) for seed in range(5)]
        scores = [model.score(*test) for model, _ in fits]
        print(
            f"Vowels, {kind.__name__}: {np.mean(scores):.1%}, at worst {min(scores):.1%}, "
            f"fitted in {fits[-1][1]:.2f} s"
        )


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("tables", type=Path, nargs="?", help="with laser.csv and vowels_*.csv")
    parser.add_argument("--units", type=int, nargs="+", help="1000, and on a GPU also 4000")
    parser.add_argument("--steps", type=int, default=100_000)
    arguments = parser.parse_args()
    on_gpu = arguments.device == "cuda"
    jax.config.update("jax_platforms", "cuda" if on_gpu else "cpu")
    jax.config.update("jax_default_matmul_precision", "float32")
    u = np.random.default_rng(0).normal(size=(arguments.steps, 1))
    y = np.tanh(u * np.roll(u, 1)) + np.roll(u, 5)

    for units in arguments.units or ([1000, 4000] if on_gpu else [1000]):
        for sources in (10, units // 10, units):
            print(f"{units:,} units with {sources} weights each, {len(u):,} steps")
            network = syncline.EchoStateNetwork(
                units, density=sources / units, device=arguments.device
            )
            network.set_params(leak=1, input_scaling=0.5, washout=WASHOUT, ridge=RIDGE).fit(u, y)
            if not on_gpu:
                beside_reservoirpy(network, u, y)
            beside_jax(network, u, y)
    online(u[:5000], y[:5000])
    if arguments.tables:
        accuracy(arguments.tables, arguments.device)


if __name__ == "__main__":
    main()
