"""The kernel trick: linear methods on the features that a kernel stands for."""

from typing import Self

import numpy as np
from numpy.typing import NDArray

from syncline import _arrays, _core
from syncline.devices import Context
from syncline.estimator import Classifier, Regressor, class_vector
from syncline.kernels import Kernel, core_of, from_core
from syncline.options import Array, Progress


class KernelRidge(Regressor[_core.KernelRidge]):
    """Kernel ridge regression: a Gaussian process's mean, which keeps no N x N matrix.

    Args:
        kernel: From `syncline.kernels`. By default Gaussian, with a length per input.
        ridge: Added to the kernel matrix's diagonal. With None, it and the kernel are tuned as a
            `GaussianProcess`'s are.
        center: Whether it fits the targets less their mean.
    """

    _model_type = _core.KernelRidge

    def __init__(
        self,
        kernel: Kernel | None = None,
        *,
        ridge: float | None = None,
        center: bool = True,
        device: str = "auto",
        threads: int | None = None,
    ) -> None:
        self.kernel, self.ridge, self.center = kernel, ridge, center
        self.device, self.threads = device, threads

    def fit(self, X: Array, y: Array, *, progress: Progress = None) -> Self:
        """Finds a weight for each row."""
        kernel = None if self.kernel is None else core_of(self.kernel)
        options = {"kernel": kernel, "ridge": self.ridge, "center": self.center}
        return self._fit(X, y, options | {"progress": progress})

    @property
    def kernel_(self) -> Kernel:
        """With all its parameters."""
        return from_core(self._state.model.kernel())

    @property
    def ridge_(self) -> float:
        """The one that was used."""
        return self._state.model.ridge()

    @property
    def jitter_(self) -> float:
        """What had to be added beyond the ridge."""
        return self._state.model.jitter()

    @property
    def dual_coef_(self) -> NDArray[np.float64]:
        """The weight of each row."""
        weights: NDArray[np.float64] = self._shaped(
            self._state.use(lambda model: model.dual_weights()), None
        )
        return weights


class KernelPerceptron(Classifier[_core.KernelPerceptron]):
    """A perceptron for any number of classes, which may be whole numbers or names.

    If no epoch is free of mistakes, its weights are their mean over the training.

    Args:
        kernel: From `syncline.kernels`. By default Gaussian, with a length per input. 1 is added
            to it, for the bias.
        seed: For the order of the examples.

    >>> from syncline.kernels import polynomial
    >>> corners = [[-1, -1], [-1, 1], [1, -1], [1, 1]]
    >>> KernelPerceptron(polynomial(2)).fit(corners, [0, 1, 1, 0]).predict(corners)
    array([0, 1, 1, 0])
    """

    _model_type = _core.KernelPerceptron

    def __init__(
        self,
        kernel: Kernel | None = None,
        *,
        max_epochs: int = 50,
        seed: int | None = 0,
        device: str = "auto",
        threads: int | None = None,
    ) -> None:
        self.kernel, self.max_epochs, self.seed = kernel, max_epochs, seed
        self.device, self.threads = device, threads

    def fit(self, X: Array, y: Array, *, progress: Progress = None) -> Self:
        """Goes through the examples until it makes no mistake, or for `max_epochs`."""
        classes, codes = np.unique(class_vector(y), return_inverse=True)
        kernel = None if self.kernel is None else core_of(self.kernel)
        options = {"kernel": kernel, "max_epochs": self.max_epochs, "seed": self.seed}
        context = Context(vars(self))
        rows = _arrays.table(X, "x", context)
        model = _core.KernelPerceptron.fit(
            context, rows, codes.astype(np.int32), options | {"progress": progress}
        )
        return self._adopt(model, context, X, classes=classes)

    @property
    def n_iter_(self) -> int:
        """The epochs that it took."""
        return self._state.model.epochs()

    @property
    def converged_(self) -> bool:
        """Whether the last epoch was free of mistakes."""
        return self._state.model.converged()

    @property
    def n_support_(self) -> int:
        """How many examples it has kept."""
        return self._state.model.support_size()

    def _scores(self, X: Array) -> NDArray[np.float64]:
        rows = self._rows(X)
        return self._state.use(lambda model: model.scores(rows))
