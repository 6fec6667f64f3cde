"""The peers of the dense dynamics, in NumPy and PyTorch."""

import math
import statistics
import time
from collections.abc import Callable

import numpy as np
import torch
from numpy.typing import NDArray

LABELS = 100


def median_seconds(work: Callable[[], object], device: torch.device | None = None) -> float:
    """Repeats for about two seconds, after a warm-up."""
    times: list[float] = []
    while len(times) < 4 or sum(times) < 2:
        start = time.perf_counter()
        work()
        if device is not None and device.type == "cuda":
            torch.cuda.synchronize(device)
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])


def as_graph(work: Callable[[], object], device: torch.device) -> Callable[[], object]:
    """On a GPU, records the work as a CUDA graph, so that launches cost nothing."""
    if device.type != "cuda":
        return work
    side = torch.cuda.Stream(device)
    side.wait_stream(torch.cuda.current_stream(device))
    with torch.cuda.stream(side):
        work()
    torch.cuda.synchronize(device)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        work()
    replay: Callable[[], object] = graph.replay
    return replay


def step_factor(size: int) -> NDArray[np.float32]:
    """[H, H cos, H sin], with H the one-hot labels. Its product with f is a step's bulk."""
    random = np.random.default_rng(0)
    one_hot = np.eye(LABELS, dtype=np.float32)[random.integers(LABELS, size=size)]
    phases = random.uniform(0, 2 * np.pi, (size, 1)).astype(np.float32)
    return np.hstack([one_hot, one_hot * np.cos(phases), one_hot * np.sin(phases)])


def numpy_step_seconds(signs: NDArray[np.int8]) -> float:
    f, factor = signs.astype(np.float32), step_factor(len(signs))
    sums = np.empty_like(factor)
    return median_seconds(lambda: np.matmul(f, factor, out=sums))


def torch_step_seconds(f: torch.Tensor) -> float:
    factor = torch.from_numpy(step_factor(len(f))).to(f)
    if f.is_cuda:  # Tensor cores want multiples of 8.
        factor = torch.nn.functional.pad(factor, (0, -factor.shape[1] % 8))
    return median_seconds(as_graph(lambda: f @ factor, f.device), f.device)


def torch_read_seconds(f: torch.Tensor) -> float:
    return median_seconds(as_graph(f.sum, f.device), f.device)


def extreme_eigenvalues(f: torch.Tensor, steps: int = 6) -> tuple[float, float]:
    basis = torch.zeros(steps + 1, len(f), device=f.device)
    basis[0] = torch.nn.functional.normalize(torch.randn(len(f), device=f.device), dim=0)
    images = torch.zeros_like(basis[:steps])
    for i in range(steps):
        images[i] = f @ basis[i].to(f.dtype)
        residual = images[i] - (basis @ images[i]) @ basis
        basis[i + 1] = torch.nn.functional.normalize(residual, dim=0)
    values = torch.linalg.eigvalsh((basis[:steps] @ images.T).cpu())
    return float(values[0]), float(values[-1])


def project_on_simplex(rows: torch.Tensor) -> torch.Tensor:
    counts = torch.arange(1, rows.shape[1] + 1, device=rows.device)
    thresholds = (rows.sort(descending=True).values.cumsum(1) - 1) / counts
    return (rows - thresholds.amax(1, keepdim=True)).clamp_min(0)


def support_of(f: torch.Tensor, labels: torch.Tensor) -> float:
    sums = f @ torch.nn.functional.one_hot(labels, LABELS).to(f.dtype)
    return float(sums.gather(1, labels[:, None]).double().sum()) / 2


def annealing_seconds(f: torch.Tensor, support: float, blocks: int, cooling: float) -> float:
    """The time in which an annealed, projected CLM reaches the support, or infinity.

    Neither recording the graph nor checking the support is counted.
    """
    torch.manual_seed(0)
    size = len(f)
    start = torch.nn.functional.one_hot(torch.randint(LABELS, (size,)), LABELS)
    x = torch.nn.functional.pad(start, (0, -LABELS % 8 if f.is_cuda else 0)).to(f)
    lowest, highest = extreme_eigenvalues(f)
    seconds = median_seconds(lambda: extreme_eigenvalues(f), f.device)
    temperature = torch.tensor(highest, device=f.device)

    def sweep() -> None:
        inertia = (-lowest / blocks - temperature / 2).clamp_min(0)
        for rows, block in zip(f.chunk(blocks), x.chunk(blocks), strict=True):
            drive = (rows @ x)[:, :LABELS].float() + inertia * block[:, :LABELS]
            block[:, :LABELS] = project_on_simplex(drive / (temperature + inertia))
        temperature.mul_(cooling)

    recorded = as_graph(sweep, f.device)
    x[:, :LABELS] = start
    temperature.fill_(highest)
    while float(temperature) > 0.01 * highest:
        began = time.perf_counter()
        recorded()
        float(temperature)  # Waits for the device.
        seconds += time.perf_counter() - began
        if support_of(f, x.argmax(1)) >= support:
            return seconds
    return math.inf
