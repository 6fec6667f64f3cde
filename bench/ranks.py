"""One rank beside several, each on one thread; their memory; and the cost model of a step."""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import syncline
from harness import best_of, make_parser
from syncline import costs
from syncline.options import DeviceOptions

MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n"]
#: Bytes that a step of the oscillators exchanges for each feature.
TALLY_BYTES = 20


def noisy_columns(size: int, columns: range) -> NDArray[np.int8]:
    """Ten groups with 30% of the signs inverted, by a symmetric hash of the two features."""
    keys = np.random.default_rng(0).integers(2**32, size=size, dtype=np.uint32) | 1
    f, own = np.empty((size, len(columns)), np.int8), keys[columns]
    groups = own // 2 % 10
    for row in range(size):
        inverted = keys[row] * own < 2**32 * 3 // 10
        f[row] = 2 * ((groups == keys[row] // 2 % 10) != inverted).view(np.int8) - 1
    return f


def measure(size: int, device: str) -> None:
    """Runs on each rank."""
    from mpi4py import MPI

    comm = MPI.COMM_WORLD
    options: DeviceOptions = {"device": device, "threads": 1}

    def own(count: int) -> range:
        return range(count * comm.rank // comm.size, count * (comm.rank + 1) // comm.size)

    def seconds(work: Callable[[], object]) -> float:
        return best_of(3, work)[1]

    def step_of(f: NDArray[np.int8]) -> float:
        stamps: list[float] = []

        def stamp(stage: str, step: int) -> None:
            stamps.append(time.perf_counter())

        syncline.group(f, comm=comm, finish=False, progress=stamp, **options)
        return float(np.diff(stamps).min())

    found = {}
    for count in (size // 8, size // 2, size):
        f = noisy_columns(count, own(count))
        found[f"A step on {count:,} features"] = min(step_of(f) for _ in range(3))
    found["The whole grouping"] = seconds(lambda: syncline.group(f, comm=comm, **options))
    smaller = noisy_columns(size // 4, own(size // 4))
    found[f"The CLM on {size // 4:,}"] = seconds(
        lambda: syncline.group(smaller, comm=comm, method="clm", **options)
    )

    random, rows = np.random.default_rng(0), own(32 * size)
    x = random.standard_normal((80, 96), np.float32)[np.arange(rows.start, rows.stop) % 80]
    x += 0.5 * np.random.default_rng(comm.rank).standard_normal(x.shape, np.float32)
    found[f"{32 * size:,} vectors"] = seconds(
        lambda: syncline.group_features(x, comm=comm, **options)
    )

    dmp = syncline.DMP(20).reach(np.zeros(7), np.ones(7))
    arm = syncline.Arm(0.2, [np.pi / 2, -np.pi / 2] * 3 + [0], 0.1)
    cost = costs.acceleration() + costs.obstacle([0.3, 0.2, 0.5], 0.1, arm=arm)
    search = syncline.PolicySearch(
        dmp, cost, rollouts=size // 8, steps=500, comm=comm, device=device, threads=1
    )
    found[f"Ten updates of {size // 8:,} rollouts"] = seconds(lambda: search.run(10))

    tallies = np.zeros((comm.size, size // comm.size * TALLY_BYTES), np.uint8)
    found["Exchanging a step's tallies"] = best_of(50, comm.Allgather, MPI.IN_PLACE, tallies)[1]
    if comm.rank == 0:
        print(json.dumps(found))


def compare_times(arguments: argparse.Namespace) -> None:
    words = [sys.executable, __file__, "--size", str(arguments.size), "--device", arguments.device]
    alone, shared = (
        json.loads(subprocess.check_output([*MPIRUN, str(ranks), *words, "--as-rank"]))
        for ranks in (1, arguments.ranks)
    )
    exchange = shared.pop("Exchanging a step's tallies")
    print(f"{'ms':<36}{'1 rank':>10}{f'{arguments.ranks} ranks':>10}{'speed-up':>10}")
    for name, seconds in shared.items():
        print(f"{name:<36}{1e3 * alone[name]:10.2f}{1e3 * seconds:10.2f}", end="")
        print(f"{alone[name] / seconds:10.2f}")

    # The two constants come from one rank alone.
    sizes = np.array([arguments.size // 8, arguments.size // 2, arguments.size])
    steps = [f"A step on {size:,} features" for size in sizes]
    terms = np.c_[sizes**2.0, sizes] / [[alone[name]] for name in steps]
    per_entry, per_feature = np.linalg.lstsq(terms, np.ones(3))[0]
    print(f"\n{1e-9 / per_entry:.1f} GB/s, {1e9 * per_feature:.0f} ns for each feature, ", end="")
    print(f"{1e9 * exchange / arguments.size:.1f} ns to exchange it")
    for size, name in zip(sizes, steps, strict=True):
        model = (
            per_entry * size**2 / arguments.ranks + (per_feature + exchange / arguments.size) * size
        )
        print(f"{name}: the model says {1e3 * model:.2f} ms, measured {1e3 * shared[name]:.2f}")


def compare_memory(arguments: argparse.Namespace) -> None:
    size, ranks = arguments.size, arguments.ranks
    with tempfile.TemporaryDirectory() as folder:
        np.save(f"{folder}/f.npy", noisy_columns(size, range(size)))
        timed = ["time", "--format=%M", "--append", "--output=peaks", arguments.build / "syncline"]
        words = ["group", "--matrix", "f.npy", "-o", "labels.npy", "--device", arguments.device]
        subprocess.run([*MPIRUN, str(ranks), *timed, *words], cwd=folder, check=True)
        peak = 1024 * np.loadtxt(Path(folder) / "peaks").max()
    share = size**2 / ranks
    print(f"A rank's peak memory: {peak / 1e6:.0f} MB, its share plus {peak / share - 1:.0%}")


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--size", type=int, default=40_000)
    parser.add_argument("--ranks", type=int, default=2)
    parser.add_argument("--as-rank", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.as_rank:
        measure(arguments.size, arguments.device)
        return
    arguments.build = arguments.build.resolve()
    compare_times(arguments)
    compare_memory(arguments)


if __name__ == "__main__":
    main()
