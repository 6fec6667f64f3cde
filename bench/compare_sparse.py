"""Groups noisy grids with long-range edges, beside GAEC, the mutex watershed and Leiden."""

import tempfile
from collections.abc import Callable
from pathlib import Path

import bioimage_cpp as peers
import igraph
import numpy as np
from numpy.typing import NDArray
from scipy.io import mmwrite
from scipy.sparse import coo_array
from scipy.spatial import KDTree

from harness import Command, make_parser, timed

# The first two link neighbours.
OFFSETS = ((0, 1), (1, 0), (0, 3), (3, 0), (0, 9), (9, 0), (6, 6), (6, -6))

Floats = NDArray[np.float64]
# From the true signs, unit noise, and whether the edges link neighbours.
KINDS: dict[str, Callable[[Floats, Floats, bool], Floats]] = {
    "noisy signs": lambda signs, noise, near: signs + 2 * noise,
    "far edges repel": lambda signs, noise, near: (
        signs + 0.8 * noise if near else -np.abs(np.where(signs < 0, 1, 0.02) + 0.03 * noise)
    ),
    "no regions": lambda signs, noise, near: 0.4 + noise if near else -0.15 * np.abs(noise),
}


class Grid:
    """Pixels in Voronoi regions of about 2,500, with a weight for each pixel and offset."""

    def __init__(self, side: int, kind: str) -> None:
        random = np.random.default_rng(7)
        y, x = np.mgrid[:side, :side]
        seeds = side * random.random((side * side // 2500 + 2, 2))
        truth = KDTree(seeds).query(np.stack([y, x], axis=-1))[1]
        channels, pairs, weights = [], [], []
        for k, (dy, dx) in enumerate(OFFSETS):
            signs = np.where(np.roll(truth, (-dy, -dx), (0, 1)) == truth, 1.0, -1.0)
            channel = KINDS[kind](signs, random.normal(size=signs.shape), k < 2)
            channels.append(channel.astype(np.float32))
            first = np.flatnonzero((y + dy < side) & (x + dx >= 0) & (x + dx < side))
            pairs.append(np.stack([first, first + dy * side + dx], axis=-1))
            weights.append(channels[-1].ravel()[first])
        order = np.lexsort(np.concatenate(pairs).T[::-1])
        self.size = side * side
        self.channels = np.stack(channels)
        self.pairs = np.concatenate(pairs)[order].astype(np.uint64)
        self.weights = np.concatenate(weights)[order]

    def support(self, labels: NDArray[np.int32]) -> float:
        ends = labels.ravel()[self.pairs]
        return float(self.weights[ends[:, 0] == ends[:, 1]].sum(dtype=np.float64))

    def save(self, file: Path) -> None:
        lower = (self.pairs[:, 1], self.pairs[:, 0])
        mmwrite(file, coo_array((self.weights, lower), (self.size,) * 2), symmetry="symmetric")


def run_peers(grid: Grid) -> dict[str, tuple[NDArray[np.int32], float]]:
    """Building their graphs is not timed."""
    whole = peers.graph.UndirectedGraph.from_unique_edges(grid.size, grid.pairs)
    objective = peers.graph.multicut.MulticutObjective(whole, grid.weights.astype(np.float64))
    attracts = grid.weights > 0
    attracting = peers.graph.UndirectedGraph.from_unique_edges(grid.size, grid.pairs[attracts])
    edges = grid.weights[attracts], grid.pairs[~attracts], -grid.weights[~attracts]
    strengths = np.concatenate([grid.channels[:2], -grid.channels[2:]])
    signed = igraph.Graph(grid.size, grid.pairs.astype(np.int64))
    signed.es["weight"] = grid.weights.tolist()

    def leiden() -> NDArray[np.int32]:
        return np.array(signed.community_leiden("CPM", "weight", resolution=0).membership)

    return {
        "Leiden": timed(leiden),
        "GAEC": timed(peers.graph.multicut.GreedyAdditiveMulticut().optimize, objective),
        "Mutex watershed, graph": timed(
            peers.graph.mutex_watershed.mutex_watershed_clustering, attracting, *edges
        ),
        "Mutex watershed, grid": timed(peers.segmentation.mutex_watershed, strengths, OFFSETS, 2),
    }


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--side", type=int, default=1000)
    arguments = parser.parse_args()
    for kind in KINDS:
        grid = Grid(arguments.side, kind)
        runs = run_peers(grid)
        with tempfile.TemporaryDirectory() as name:
            file = Path(name) / "grid.mtx"
            grid.save(file)
            for effort, repeats in (("fast", 3), ("normal", 3), ("best", 1)):
                command = Command(arguments, Path(name) / "labels.npy")
                result = command.run("--matrix", file, "--effort", effort, repeats=repeats)
                runs[f"Syncline {effort}, {result.steps} steps"] = result.labels, result.seconds
        greedy = grid.support(runs["GAEC"][0])
        print(f"\n{kind:<28}{'support over GAEC':>18}{'seconds':>9}")
        for solver, (labels, seconds) in runs.items():
            print(f"{solver:<28}{grid.support(labels) / greedy - 1:>+18.2%}{seconds:>9.2f}")


if __name__ == "__main__":
    main()
