"""A multilayer perceptron for regression."""

from collections.abc import Sequence
from typing import Self

from syncline import _core
from syncline.estimator import Regressor
from syncline.options import Array, Progress


class MLP(Regressor[_core.MLP]):
    """A network trained by backpropagation. It standardises inputs and targets itself.

    Args:
        hidden: The rectified units of each hidden layer.
        steps: Of Adam, each on a random batch. None takes 200 passes' worth, from 3,000 to 50,000.
        batch_size: A multiple of 64.
        learning_rate: At its peak. It falls to 0.
        weight_decay: How fast the weights shrink, as a share of the learning rate. With None,
            trials on four fifths of the rows choose it by the rest.
    """

    _model_type = _core.MLP

    def __init__(
        self,
        hidden: int | Sequence[int] = (64, 64),
        *,
        steps: int | None = None,
        batch_size: int = 64,
        learning_rate: float = 0.01,
        weight_decay: float | None = None,
        seed: int | None = 0,
        device: str = "auto",
        threads: int | None = None,
    ) -> None:
        self.hidden, self.steps, self.batch_size = hidden, steps, batch_size
        self.learning_rate, self.weight_decay, self.seed = learning_rate, weight_decay, seed
        self.device, self.threads = device, threads

    def fit(self, X: Array, y: Array, *, progress: Progress = None) -> Self:
        """Trains a new network on the squared error."""
        names = ("hidden", "steps", "batch_size", "learning_rate", "weight_decay", "seed")
        return self._fit(
            X, y, {name: getattr(self, name) for name in names} | {"progress": progress}
        )
