"""The regressors other than Gaussian processes, each beside the usual way to get it."""

import warnings
from typing import Protocol, Self

import numpy as np
import torch
from scipy import linalg
from sklearn.kernel_approximation import RBFSampler
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import BayesianRidge, Ridge
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures

import syncline
from harness import make_parser, timed
from regression_data import Table, arm, error
from syncline import expansions

STEPS, BATCH, UNITS = 10_000, 64, 64


class Model(Protocol):
    def fit(self, x: Table, y: Table, /) -> object: ...
    def predict(self, x: Table, /) -> Table: ...


class NumPyElm:
    def fit(self, x: Table, y: Table) -> Self:
        random = np.random.default_rng(0)
        self.weights, self.biases = (
            random.normal(0, 0.6, (x.shape[1], 500)),
            random.uniform(-2, 2, 500),
        )
        hidden = self.expand(x)
        self.readout = linalg.solve(
            hidden.T @ hidden + 1e-3 * np.eye(500), hidden.T @ y, assume_a="pos"
        )
        return self

    def expand(self, x: Table) -> Table:
        sums: Table = x @ self.weights
        sums += self.biases
        return np.tanh(sums, out=sums)

    def predict(self, x: Table) -> Table:
        return np.asarray(self.expand(x) @ self.readout)


class TorchMlp:
    def fit(self, x: Table, y: Table) -> Self:
        torch.manual_seed(0)
        layers = [
            torch.nn.Linear(*sides) for sides in ((x.shape[1], UNITS), (UNITS, UNITS), (UNITS, 1))
        ]
        self.network = torch.nn.Sequential(
            layers[0], torch.nn.ReLU(), layers[1], torch.nn.ReLU(), layers[2]
        )
        optimizer = torch.optim.AdamW(self.network.parameters(), 0.01, fused=True)
        schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, STEPS)
        rows, targets = torch.from_numpy(x).float(), torch.from_numpy(y).float()[:, None]
        for batch in torch.randint(len(x), (STEPS, BATCH)):
            optimizer.zero_grad()
            torch.nn.functional.mse_loss(self.network(rows[batch]), targets[batch]).backward()
            optimizer.step()
            schedule.step()
        return self

    def predict(self, x: Table) -> Table:
        with torch.inference_mode():
            return np.asarray(self.network(torch.from_numpy(x).float())[:, 0])


def contests(rows: int, device: str) -> list[tuple[str, int, Model, Model]]:
    linear = syncline.BayesianLinearRegression
    few = max(BATCH, rows // 25)
    network = syncline.MLP((UNITS, UNITS), steps=STEPS, weight_decay=0.01, device=device)
    passes = STEPS * BATCH // few
    return [
        (
            "Bayesian, degree 4: BayesianRidge",
            rows,
            linear(expansions.PolynomialTerms(4), device=device),
            make_pipeline(PolynomialFeatures(4), BayesianRidge(copy_X=False)),
        ),
        (
            "500 random features: Ridge",
            rows,
            linear(expansions.RandomFeatures(500, lengths=2), ridge=1e-3, device=device),
            make_pipeline(
                RBFSampler(gamma=1 / 8, n_components=500, random_state=0), Ridge(1e-3, copy_X=False)
            ),
        ),
        (
            "ELM: NumPy",
            rows,
            syncline.ExtremeLearningMachine(ridge=1e-3, device=device),
            NumPyElm(),
        ),
        (
            "Kernel ridge: KernelRidge",
            few,
            syncline.KernelRidge(syncline.kernels.gaussian(2), ridge=0.01, device=device),
            KernelRidge(0.01, kernel="rbf", gamma=1 / 8),
        ),
        (
            "MLP: MLPRegressor",
            few,
            network,
            MLPRegressor(
                hidden_layer_sizes=(UNITS, UNITS),
                batch_size=BATCH,
                max_iter=passes,
                n_iter_no_change=passes,
                random_state=0,
            ),
        ),
        ("MLP: PyTorch", few, network, TorchMlp()),
    ]


def measure(model: Model, rows: int, repeats: int) -> tuple[float, float, float]:
    (x, y), (queries, truth) = arm(rows, 0), arm(10_000, 1)
    fitting = np.median([timed(model.fit, x, y)[1] for _ in range(repeats)])
    predicting = np.median([timed(model.predict, queries)[1] for _ in range(3 * repeats)])
    return 1e3 * float(fitting), 1e3 * float(predicting), error(model.predict(queries), truth)


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--repeats", type=int, default=2)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")  # Of the MLP's fixed number of passes.
    print(f"{'Each: Syncline, the peer':<36}{'rows':>7}{'fit, ms':>18}", end="")
    print(f"{'10,000 queries, ms':>20}{'test RMSE':>16}")
    for name, rows, *models in contests(arguments.rows, arguments.device):
        own, peer = (measure(model, rows, arguments.repeats) for model in models)
        print(
            f"{name:<36}{rows:>7}{own[0]:>9.1f}{peer[0]:>9.1f}{own[1]:>10.1f}{peer[1]:>10.1f}{own[2]:>8.4f}{peer[2]:>8.4f}",
            flush=True,
        )


if __name__ == "__main__":
    main()
