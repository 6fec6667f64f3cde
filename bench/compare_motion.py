"""Movement primitives beside the package movement_primitives, and PI² beside JAX's scan."""

import argparse
import subprocess
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path
from typing import Literal

import jax
import numpy as np

import motion_peers as peers
import syncline
from harness import best_of, make_parser
from syncline import costs

OPTIMIZERS: tuple[Literal["pi_bb", "pi2", "cma", "power"], ...] = ("pi_bb", "pi2", "cma", "power")
UPDATES = 10


def fit_and_roll_out(samples: int, joints: int, bases: int) -> None:
    from movement_primitives.dmp import DMP

    t = np.linspace(0, 1, samples)
    x = np.sin(np.outer(t * t * (3 - 2 * t), np.arange(2, joints + 2)))

    def peer(method: str) -> float:
        dmp = DMP(joints, dt=t[1], int_dt=t[1], n_weights_per_dim=bases)
        dmp.imitate(t, x)
        return float(np.std(dmp.open_loop(step_function=method)[1][:samples] - x))

    def own() -> float:
        return float(np.std(syncline.DMP(bases).fit(t, x).rollout(t).positions - x))

    error, seconds = best_of(50, own)
    trials = (best_of(5, peer, method) for method in ("euler-cython", "rk4-cython"))
    peer_error, peer_seconds = min(trials, key=lambda trial: trial[1])
    print(
        f"Fit and rollout, {samples} x {joints}, {bases} bases: {1e3 * seconds:.3f} ms, "
        f"movement_primitives {1e3 * peer_seconds:.2f} ms, {peer_seconds / seconds:.1f} x; "
        f"errors {error:.1e} and {peer_error:.1e}"
    )


def time_updates(arguments: argparse.Namespace) -> None:
    on_gpu = arguments.device == "cuda"
    jax.config.update("jax_platforms", "cuda" if on_gpu else "cpu")
    sizes = arguments.rollouts or ([1024, 65_536] if on_gpu else [4096])
    forms = [peers.Form(*form) for form in product(arguments.unroll, (False, True))]
    cases = list(product(sizes, (False, True)))
    with ThreadPoolExecutor() as pool:
        compiling = {
            (size, avoids): [
                pool.submit(peers.compile_search, size, UPDATES, form, avoids) for form in forms
            ]
            for size, avoids in cases
        }

    dmp = syncline.DMP(peers.BASES).reach(np.zeros(peers.JOINTS), np.ones(peers.JOINTS))
    plain = costs.via_point(peers.VIA_STEP / peers.STEPS, peers.VIA_POINT)
    plain += peers.SMOOTHNESS * costs.acceleration()
    arm = syncline.Arm(0, peers.TWISTS, peers.OFFSETS)
    ball = peers.AVOIDANCE * costs.obstacle(peers.CENTRE, peers.RADIUS, arm=arm)
    print(f"\n{'ms for an update':<24}{'JAX':>8}{'ratio':>7}", *(f"{o:>7}" for o in OPTIMIZERS))
    for size, avoids in cases:
        peer = min(best_of(3, form.result())[1] for form in compiling[size, avoids]) / UPDATES
        own = []
        for optimizer in OPTIMIZERS:
            search = syncline.PolicySearch(
                dmp,
                plain + ball if avoids else plain,
                optimizer=optimizer,
                rollouts=size,
                steps=peers.STEPS,
                device=arguments.device,
            )
            own.append(best_of(5, search.run, UPDATES)[1] / UPDATES)
        name = f"{size:,}{', with an obstacle' if avoids else ''}"
        print(f"{name:<24}{1e3 * peer:8.3f}{peer / own[0]:7.1f}", *(f"{1e3 * s:7.3f}" for s in own))


def compare_optimizers(device: str, seeds: int) -> None:
    line = syncline.DMP(20).reach([0, 0], [1, 1])
    smooth = 1e-6 * costs.acceleration()
    tasks = {
        "via point": (line, costs.via_point(0.3, [0.6, -0.2]) + smooth),
        "10-link arm": (
            syncline.DMP(10).reach(np.zeros(10), np.full(10, np.pi / 10)),
            costs.via_point(0.3, [0.5, 0.5], arm=syncline.Arm([0.1] * 10)) + smooth,
        ),
        "obstacle": (line, 100 * costs.obstacle([0.5, 0.52], 0.2) + costs.deviation()),
    }
    print("\nThe median cost after 10 and 100 updates, in % of the first")
    print(f"{'':<18}", *(f"{optimizer:>14}" for optimizer in OPTIMIZERS))
    for (name, (dmp, cost)), rollouts in product(tasks.items(), (16, 256)):
        cells = []
        for optimizer in OPTIMIZERS:
            searches = (
                syncline.PolicySearch(
                    dmp, cost, optimizer=optimizer, rollouts=rollouts, seed=seed, device=device
                )
                for seed in range(seeds)
            )
            curve = np.median([search.run(101).curve.mean for search in searches], axis=0)
            cells.append(f"{100 * curve[10] / curve[0]:8.2f}{100 * curve[100] / curve[0]:6.2f}")
        print(f"{name:<13}{rollouts:>5}", *cells)


def letters(folder: Path) -> None:
    for name in ("o", "h"):
        errors, strays = [], []
        for x in np.load(folder / f"{name}.npy"):
            t, size = np.linspace(0, 1, len(x)), np.ptp(x, axis=0).max()
            dmp = syncline.DMP().fit(t, x)
            errors.append(np.sqrt(((dmp.rollout(t).positions - x) ** 2).sum(axis=1).mean()) / size)
            strays.append(abs(dmp.rollout(t, goal=x[-1] + size / 10).positions - x).max() / size)
        print(f"{name}: errs by up to {max(errors):.2%}; follows a goal by up to {max(strays):.1%}")


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("robot", type=Path, nargs="?", help="a folder with o.npy and h.npy")
    parser.add_argument("--rollouts", type=int, nargs="+", help="4096; on a GPU 1024 and 65536")
    parser.add_argument("--unroll", type=int, nargs="+", default=[1, 10, 25], help="for JAX")
    parser.add_argument("--seeds", type=int, default=9)
    arguments = parser.parse_args()
    if arguments.device == "cpu":
        for shape in ((100, 2, 10), (1000, 2, 30), (1000, 7, 30), (10_000, 30, 100)):
            fit_and_roll_out(*shape)
        subprocess.run([arguments.build / "movement_step"], check=True, stderr=subprocess.DEVNULL)
    time_updates(arguments)
    compare_optimizers(arguments.device, arguments.seeds)
    if arguments.robot:
        letters(arguments.robot)


if __name__ == "__main__":
    main()
