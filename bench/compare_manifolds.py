"""UKR's error and gradient beside PyTorch, and the PSOM's inversions beside SciPy."""

import argparse
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.optimize import least_squares

import syncline
from harness import best_of, make_parser, timed

Table = NDArray[np.float64]
Loss = Callable[[torch.Tensor, torch.Tensor], torch.Tensor]
LIMITS = np.array([(-0.8, 0.8), (-0.2, 0.9), (-1.9, -0.7)])


def torch_error(x: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
    # A row's own squared norm cancels in the softmax.
    scores = torch.addmm(-0.5 * (x * x).sum(dim=1), x, x.T)
    scores.fill_diagonal_(-torch.inf)
    return (scores.softmax(dim=1) @ y - y).square().sum(dim=1).mean()


def torch_error_to_fuse(x: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
    rows = torch.arange(len(x), device=x.device)
    scores = -0.5 * (x[:, None] - x).square().sum(dim=2)
    weights = scores.masked_fill(rows[:, None] == rows, -torch.inf).softmax(dim=1)
    return (weights @ y - y).square().sum(dim=1).mean()


def torch_step(loss: Loss, x: torch.Tensor, y: torch.Tensor) -> Table:
    return np.asarray(torch.autograd.grad(loss(x, y), x)[0].cpu())


def error_and_gradient(arguments: argparse.Namespace) -> None:
    on_gpu = arguments.device == "cuda"
    rows = arguments.rows or (32_768 if on_gpu else 8192)
    peers: dict[str, Loss] = {"autograd": torch_error}
    if arguments.compile:
        peers["torch.compile"] = torch.compile(torch_error_to_fuse, dynamic=False)
    random = np.random.default_rng(0)

    def own_step(x: object, y: object) -> Table:
        return np.asarray(
            torch.as_tensor(syncline.ukr_error(x, y, device=arguments.device)[1]).cpu()
        )

    # At a deviation of 1 no tile can be skipped. Fits end at about 20.
    for columns, spread in ((16, 1), (256, 1), (16, 20)):
        x, y = (
            torch.tensor(values, dtype=torch.float32, device=arguments.device)
            for values in (
                spread * random.normal(size=(rows, 2)),
                random.normal(size=(rows, columns)),
            )
        )
        found, seconds = best_of(5, own_step, x, y)
        print(f"{rows:,} x {columns}, latent deviation {spread}: {1e3 * seconds:.1f} ms")
        for name, loss in peers.items():
            expected, peer = best_of(3, torch_step, loss, x.clone().requires_grad_(), y)
            gap = abs(found - expected).max() / abs(expected).max()
            print(f"  {name:14} {1e3 * peer:8.1f} ms {peer / seconds:6.1f} x, differs by {gap:.0e}")
    for spread in (1, 200) if on_gpu else (200,):
        latent, data = (
            spread * random.normal(size=(arguments.large, 2)),
            random.normal(size=(arguments.large, 16)),
        )
        seconds = timed(own_step, latent, data)[1]
        print(f"{arguments.large:,} x 16, latent deviation {spread}: {seconds:.2f} s")


def tip(angles: Table) -> Table:
    turn, shoulder, elbow = angles.T
    reach = np.cos(shoulder) + np.cos(shoulder + elbow)
    height = np.sin(shoulder) + np.sin(shoulder + elbow)
    return np.stack([reach * np.cos(turn), reach * np.sin(turn), height], axis=1)


def scipy_inverses(psom: syncline.PSOM, targets: Table) -> Table:
    """On the same polynomials, with their Jacobian, from the nearest node."""
    nodes, grid = psom.nodes_[..., 3:], psom.grid()
    for axis in psom.axes_:  # To the coefficients of powers.
        nodes = np.moveaxis(
            np.tensordot(np.linalg.inv(np.vander(axis, increasing=True)), nodes, 1), 0, 2
        )
    powers, images = np.arange(len(nodes)), psom.nodes_[..., 3:].reshape(-1, 3)
    flat = nodes.reshape(len(nodes), -1)

    def contract(a: Table, b: Table, c: Table) -> Table:
        return np.asarray(c @ (b @ (a @ flat).reshape(len(b), -1)).reshape(len(c), -1))

    def miss(s: Table, target: Table) -> Table:
        return contract(*s[:, None] ** powers) - target

    def jacobian(s: Table, _: Table) -> Table:
        (a, b, c), (da, db, dc) = (
            s[:, None] ** powers,
            powers * s[:, None] ** np.maximum(powers - 1, 0),
        )
        return np.array([contract(da, b, c), contract(a, db, c), contract(a, b, dc)]).T

    starts = (grid[((images - target) ** 2).sum(axis=1).argmin()] for target in targets)
    pairs = zip(starts, targets, strict=True)
    return np.array([least_squares(miss, s, jacobian, method="lm", args=(t,)).x for s, t in pairs])


def inversions(count: int, device: str) -> None:
    targets = tip(np.random.default_rng(0).uniform(LIMITS[:, 0], LIMITS[:, 1], (count, 3)))
    queries, size = np.c_[np.full_like(targets, np.nan), targets], np.ptp(targets, axis=0).max()
    for side in (3, 4, 5):
        psom = syncline.PSOM((side,) * 3, bounds=LIMITS, device=device)
        psom.fit(np.c_[psom.grid(), tip(psom.grid())])
        found, seconds = best_of(3, psom.complete, queries)
        expected, peer = timed(scipy_inverses, psom, targets[:1000])
        error = np.linalg.norm(tip(found.coordinates) - targets, axis=1).mean() / size
        gap = np.median(abs(expected - found.coordinates[:1000]))
        rate, peer_rate = count / seconds, len(expected) / peer
        print(f"{side}^3 nodes: errs by {error:.4%} of the workspace, at {rate:,.0f} a second")
        print(f"  SciPy: {peer_rate:,.0f} a second, {rate / peer_rate:.0f} x, differs by {gap:.0e}")


def oil_flow(file: Path, device: str) -> None:
    table = np.loadtxt(file, delimiter=",", skiprows=1)
    ukr, seconds = timed(syncline.UKR(device=device).fit, table[:, :-1])
    squares = ((ukr.embedding_[:, None] - ukr.embedding_) ** 2).sum(axis=2)
    np.fill_diagonal(squares, np.inf)
    wrong = np.sum(table[squares.argmin(axis=1), -1] != table[:, -1])
    print(f"Oil flow: error {ukr.error_:.4f}, {wrong} nearest-neighbour errors, in {seconds:.2f} s")


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("tables", type=Path, nargs="?", help="with oil_flow.csv")
    parser.add_argument("--rows", type=int, help="8192, or 32768 on a GPU")
    parser.add_argument("--large", type=int, default=1_000_000)
    parser.add_argument("--inversions", type=int, default=100_000)
    parser.add_argument("--compile", action=argparse.BooleanOptionalAction, default=True)
    arguments = parser.parse_args()
    # Else its tiny weights slow the peer down.
    torch.set_flush_denormal(True)
    error_and_gradient(arguments)
    inversions(arguments.inversions, arguments.device)
    if arguments.tables:
        oil_flow(arguments.tables / "oil_flow.csv", arguments.device)


if __name__ == "__main__":
    main()
