"""Groups feature vectors in very uneven groups, beside k-means that is told their number."""

import tempfile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.cluster import KMeans, MiniBatchKMeans
from sklearn.metrics import adjusted_rand_score

from harness import Command, make_parser, timed

GROUPS = 80


def plant(count: int, dimensions: int) -> tuple[NDArray[np.float32], NDArray[np.int64]]:
    """Random centres, noise of 0.7 times their size, and a common component of twice that size."""
    random = np.random.default_rng(7)
    shares = np.arange(1, GROUPS + 1) ** -1.5
    truth = random.choice(GROUPS, count, p=shares / shares.sum())
    centres = random.normal(size=(GROUPS, dimensions)) + 2 * random.normal(size=dimensions)
    vectors = random.standard_normal((count, dimensions), np.float32)
    vectors *= 0.7
    vectors += centres.astype(np.float32)[truth]
    return vectors, truth


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--size", type=int, default=1_000_000)
    parser.add_argument("--dimensions", type=int, default=96)
    arguments = parser.parse_args()
    vectors, truth = plant(arguments.size, arguments.dimensions)

    def print_row(name: str, labels: NDArray[np.int32], seconds: float) -> None:
        score = adjusted_rand_score(truth, labels)
        print(f"{name:<28}{score:>8.4f}{len(np.unique(labels)):>8}{seconds:>9.2f}", flush=True)

    print(f"{'':<28}{'ARI':>8}{'groups':>8}{'seconds':>9}")
    with tempfile.TemporaryDirectory() as name:
        file = Path(name) / "vectors.npy"
        np.save(file, vectors)
        command = Command(arguments, Path(name) / "labels.npy")
        for options in ([], ["--method", "clm"], ["--effort", "fast"]):
            result = command.run("--features", file, *options, repeats=3)
            print_row(" ".join(["Syncline", *options]), result.labels, result.seconds)
        for peer in (KMeans, MiniBatchKMeans):
            model = peer(GROUPS, n_init=1, random_state=0)
            print_row(peer.__name__, *timed(model.fit_predict, vectors))
        peak = command.peak_bytes("--features", file) / vectors.nbytes
        print(f"\nPeak memory of the whole command: {peak:.2f} times the input")
        alone = command.run("--features", file, "--threads", "1").labels
        same = np.array_equal(alone, command.run("--features", file, "--threads", "7").labels)
        print(f"The same labels on 1 and 7 threads: {same}")


if __name__ == "__main__":
    main()
