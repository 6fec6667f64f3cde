"""Times the dense dynamics and their peers on one matrix, and prints them side by side."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

import matrix_peers as peers
from harness import Command, make_parser

Runs = dict[str, dict[str, float]]

STORAGES = ("float32", "float16", "int8")
# The annealing peer's numbers of blocks and rates of cooling.
SCHEDULES = ((1, 0.9), (4, 0.8), (16, 0.9), (16, 0.8))


def planted_signs(size: int, inverted: float) -> NDArray[np.int8]:
    """Ten groups: 1 within and -1 between, with a share of the signs inverted."""
    random = np.random.default_rng(0)
    truth = random.integers(10, size=size)
    signs = np.zeros((size, size), np.int8)
    for first in range(0, size, 1024):
        rows = slice(first, first + 1024)
        together = truth[rows, None] == truth[first:]
        together ^= random.random(together.shape, np.float32) < inverted
        band = np.triu(2 * together.astype(np.int8) - 1, 1)
        signs[rows, first:] += band
        signs[first:, rows] += band.T
    return signs


def run_benchmarks(program: Path, matrix: Path, device: str) -> Runs:
    options = ["--benchmark_format=json", "--benchmark_repetitions=3", "--benchmark_min_time=1"]
    options.append("--benchmark_enable_random_interleaving")
    output = subprocess.check_output([program, matrix, device, *options])
    return {
        run["run_name"].removesuffix("/manual_time"): run
        for run in json.loads(output)["benchmarks"]
        if run.get("aggregate_name") == "median"
    }


def print_row(name: str, own: float, peer_name: str = "", peer: float = 0) -> None:
    beside = f"{peer_name:<26}{peer:>10.2f}{peer / own:>10.2f}x" if peer_name else ""
    print(f"{name:<26}{own:>10.2f}   {beside}", flush=True)


def compare_steps(runs: Runs, signs: NDArray[np.int8], f: torch.Tensor) -> None:
    products = {"PyTorch product": 1e3 * peers.torch_step_seconds(f)}
    if f.is_cuda:
        products["PyTorch product, half"] = 1e3 * peers.torch_step_seconds(f.half())
        read = 1e3 * peers.torch_read_seconds(f)
        reads = dict(zip(STORAGES, (read, read / 2, read / 4), strict=True))
    else:
        products["NumPy product"] = 1e3 * peers.numpy_step_seconds(signs)
        reads = {name: runs[f"step/{name}"]["read_ms"] for name in STORAGES}
    for storage in STORAGES:
        own = runs[f"step/{storage}"]["real_time"]
        for peer_name, peer in {"plain read": reads[storage], **products}.items():
            print_row(f"Kuramoto step, {storage}", own, peer_name, peer)


def compare_annealing(runs: Runs, f: torch.Tensor) -> None:
    """Each side gets the fastest of its schedules that reaches the support."""
    schedules = [run for name, run in runs.items() if name.startswith("annealing")]
    own, support = min(run["real_time"] for run in schedules), schedules[0]["target_support"]
    forms = {"PyTorch CLM": f, "PyTorch CLM, half": f.half()} if f.is_cuda else {"PyTorch CLM": f}
    for name, form in forms.items():
        fastest = min(peers.annealing_seconds(form, support, *schedule) for schedule in SCHEDULES)
        print_row("CLM annealing", own, name, 1e3 * fastest)


def compare_memory(command: Command, signs: NDArray[np.int8], folder: Path) -> None:
    print("\nPeak memory of the whole command, over the matrix's size")
    for storage in STORAGES:
        matrix = folder / "stored.npy"
        np.save(matrix, signs.astype(storage))
        for method in ("kuramoto", "clm"):
            options = ["--storage", storage, "--method", method]
            peak = command.peak_bytes("--matrix", matrix, *options)
            print_row(f"{method}, {storage}", peak / matrix.stat().st_size)


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--size", type=int, help="default: 16384 on the CPU, 65536 on a GPU")
    parser.add_argument("--inverted", type=float, default=0.3, help="share of inverted signs")
    arguments = parser.parse_args()
    size = arguments.size or (16384 if arguments.device == "cpu" else 65536)
    torch.set_float32_matmul_precision("high" if arguments.device == "cuda" else "highest")

    signs = planted_signs(size, arguments.inverted)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        np.save(folder / "signs.npy", signs)
        runs = run_benchmarks(
            arguments.build / "matrix_speed", folder / "signs.npy", arguments.device
        )
        f = torch.from_numpy(signs).to(arguments.device).float()

        hardware = (
            torch.cuda.get_device_name() if f.is_cuda else f"{len(os.sched_getaffinity(0))} cores"
        )
        print(f"N = {size}, {peers.LABELS} labels, {arguments.inverted:.0%} inverted, {hardware}\n")
        print(f"{'Syncline':<26}{'ms':>10}   {'Peer':<26}{'ms':>10}{'speed-up':>11}")
        compare_steps(runs, signs, f)
        compare_annealing(runs, f)
        for method in ("kuramoto", "clm"):
            print_row(f"Whole call, {method}", runs[f"group/{method}"]["real_time"])
        if not f.is_cuda:
            compare_memory(Command(arguments, folder / "labels.npy"), signs, folder)


if __name__ == "__main__":
    main()
