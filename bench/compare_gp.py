"""Gaussian processes: whole fits beside scikit-learn's, and the evidence beside GPyTorch's."""

import warnings
from collections.abc import Callable
from pathlib import Path

import gpytorch
import numpy as np
import torch
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, Matern, WhiteKernel
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import syncline
from harness import make_parser, timed
from regression_data import Table, arm, error

Split = tuple[Table, Table, Table, Table]


def median_seconds(work: Callable[[], object], budget: float = 2) -> float:
    times = [timed(work)[1]]
    while sum(times) < budget and len(times) < 9:
        times.append(timed(work)[1])
    return float(np.median(times))


def compare_fit(name: str, split: Split, smooth: bool, device: str) -> None:
    x, y, queries, truth = split
    ours = syncline.GaussianProcess(syncline.kernels.gaussian() if smooth else None, device=device)
    # Standardised, and from the same first guess.
    lengths = np.full(x.shape[1], np.sqrt(x.shape[1]))
    kernel = 1 * (RBF(lengths) if smooth else Matern(lengths, nu=2.5)) + WhiteKernel(0.1)
    peer = make_pipeline(StandardScaler(), GaussianProcessRegressor(kernel, normalize_y=True))
    own, other = median_seconds(lambda: ours.fit(x, y)), median_seconds(lambda: peer.fit(x, y))
    evidence = peer[-1].log_marginal_likelihood_value_ - len(y) * np.log(y.std())
    print(
        f"{name:<10}{len(x):>6} {'Gaussian' if smooth else 'Matern':<9}{own:>9.3f}{other:>9.2f}"
        f"{other / own:>7.1f}{error(ours.predict(queries), truth):>9.4f}"
        f"{error(peer.predict(queries), truth):>9.4f}{ours.log_evidence_:>10.1f}{evidence:>10.1f}",
        flush=True,
    )


def compare_evidence(rows: int, device: str) -> None:
    """In float64, with the data on the device, and with GPyTorch held to its exact path."""
    x, y = (torch.from_numpy(part).to(device) for part in arm(rows, 0))
    kernel = syncline.kernels.gaussian([2] * 8) * 1
    peer = gpytorch.kernels.ScaleKernel(gpytorch.kernels.RBFKernel(ard_num_dims=8)).to(x)
    noise = gpytorch.likelihoods.GaussianLikelihood().to(x)
    peer.base_kernel.lengthscale, peer.outputscale, noise.noise = 2, 1, 0.01

    def run_peer() -> float:
        with gpytorch.settings.fast_computations(False, False, False):
            prior = gpytorch.distributions.MultivariateNormal(torch.zeros_like(y), peer(x))
            value = noise(prior).log_prob(y)
            value.backward()
        return float(value.detach())

    def run_own() -> float:
        return syncline.log_evidence(x, y, kernel, 0.01, center=False, device=device).value

    assert np.isclose(run_own(), run_peer(), 1e-5)
    own, other = median_seconds(run_own), median_seconds(run_peer)
    print(f"Evidence and gradient, {rows} rows: {own:.3f} s, GPyTorch {other:.3f} s")

    with torch.no_grad():
        matrix = peer(x).add_jitter(0.01).to_dense()
    fixed = syncline.GaussianProcess(kernel, noise=0.01, optimize=False, device=device)
    own = median_seconds(lambda: fixed.fit(x, y))
    other = median_seconds(lambda: float(torch.linalg.cholesky(matrix)[-1, -1]))
    print(f"A fit with a fixed kernel: {own:.3f} s, PyTorch's bare Cholesky {other:.3f} s")


def show_fit(name: str, split: Split, process: syncline.GaussianProcess) -> None:
    x, y, queries, truth = split
    seconds = timed(process.fit, x, y)[1]
    found = error(process.predict(queries), truth)
    print(f"{name}, {len(x)} rows: {seconds:.1f} s, test RMSE {found:.4f}", flush=True)


def show_co2(table: Table) -> None:
    """The kernel of Rasmussen and Williams (2006, section 5.4.3)."""
    k = syncline.kernels
    kernel = 66**2 * k.gaussian(67) + 2.4**2 * k.gaussian(90) * k.periodic(1, 1.3)
    kernel += 0.66**2 * k.rational_quadratic(0.78, 1.2) + 0.18**2 * k.gaussian(0.134)
    given = syncline.log_evidence(table[:, 0], table[:, 1], kernel, 0.19**2).value
    tuned = syncline.GaussianProcess(kernel).fit(table[:, 0], table[:, 1]).log_evidence_
    print(f"CO2: log evidence {given:.4f}, and {tuned:.2f} after tuning")


def split_table(train: Table, test: Table) -> Split:
    return train[:, :-1], train[:, -1], test[:, :-1], test[:, -1]


def read_table(file: Path) -> Table:
    return np.loadtxt(file, delimiter=",", skiprows=1)


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("folder", type=Path, nargs="?", help="with kin40k.npy, and other tables")
    parser.add_argument("--rows", type=int, nargs="*", default=[300, 1000, 4000])
    parser.add_argument("--large", type=int, help="default: 4096 on the CPU, 24576 on a GPU")
    parser.add_argument("--inducing-rows", type=int, default=1_000_000)
    parser.add_argument("--inducing", type=int, default=100)
    arguments = parser.parse_args()
    device, folder = arguments.device, arguments.folder
    large = arguments.large or (4096 if device == "cpu" else 24576)
    warnings.simplefilter("ignore")  # Of lengths at their bounds.

    print(f"{'Each: Syncline, scikit-learn':<28}{'seconds':>16}{'ratio':>7}", end="")
    print(f"{'test RMSE':>18}{'log evidence':>20}")
    for rows in arguments.rows:
        for smooth in (False, True):
            compare_fit("arm", (*arm(rows, 0), *arm(2000, 1)), smooth, device)
    if folder and (folder / "concrete_train.csv").exists():
        parts = (read_table(folder / f"concrete_{part}.csv") for part in ("train", "test"))
        compare_fit("concrete", split_table(*parts), False, device)

    if folder and (folder / "co2.csv").exists():
        show_co2(read_table(folder / "co2.csv"))
    compare_evidence(large, device)
    if folder:
        table = np.load(folder / "kin40k.npy").astype(np.float64)
        rows = min(len(table) * 9 // 10, 36000 if device == "cuda" else 2 * large)
        split = split_table(table[:rows], table[-len(table) // 10 :])
        show_fit("kin40k, exact", split, syncline.GaussianProcess(device=device))
    sparse = syncline.GaussianProcess(inducing=arguments.inducing, device=device)
    show_fit(
        f"arm, {arguments.inducing} inducing points",
        (*arm(arguments.inducing_rows, 0), *arm(2000, 1)),
        sparse,
    )


if __name__ == "__main__":
    main()
