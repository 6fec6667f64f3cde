"""Fixed features of the inputs, on which a linear model fits a curved function.

Each is a scikit-learn transformer. As the `expansion` of a `BayesianLinearRegression`, its features
are made in batches and never held whole.

>>> PolynomialTerms(2).fit_transform([[2, 3]])
array([[1., 2., 3., 4., 6., 9.]])
"""

from typing import Any, Self

from syncline import _arrays, _core
from syncline._frameworks import in_kind
from syncline.devices import Context
from syncline.estimator import Estimator
from syncline.kernels import Lengths
from syncline.options import Array

_ARRAYS = {"bank": 2, "centres": 2, "lengths": 1}


class Expansion(Estimator[_core.Expansion]):
    """The base of the expansions."""

    _model_type = _core.Expansion

    def fit(self, X: Array, y: object = None) -> Self:
        """Takes from X what the parameters leave to the data. y is ignored."""
        context = Context(vars(self))
        model = _core.Expansion.fit(context, _arrays.table(X, "x", context), choice_of(self))
        return self._adopt(model, context, X)

    def transform(self, X: Array) -> Array:
        """A row of features for each row."""
        rows = self._rows(X)
        return in_kind(self._state.use(lambda model: model.transform(rows)), X)

    def fit_transform(self, X: Array, y: object = None) -> Array:
        """`fit`, and then `transform`."""
        return self.fit(X).transform(X)

    @property
    def n_features_out_(self) -> int:
        """The number of features."""
        return self._state.model.features()

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import TransformerTags

        tags = super().__sklearn_tags__()
        tags.transformer_tags = TransformerTags()
        return tags


def choice_of(expansion: Expansion) -> _core.ExpansionChoice:
    if not isinstance(expansion, Expansion):
        raise ValueError(f"expansion is {expansion!r}; use one of the module syncline.expansions")
    options = expansion._stored_params()
    for name, dimensions in _ARRAYS.items():
        if options.get(name) is not None:
            values = _arrays.numbers(options[name], name)
            # One filter, or centres on one input.
            if values.ndim == 1 and dimensions == 2:
                values = values[None] if name == "bank" else values[:, None]
            options[name] = _arrays.doubles(values, name, dimensions)
    kind = next(own for own in type(expansion).__mro__ if own.__module__ == __name__)
    choice: _core.ExpansionChoice = getattr(_core.ExpansionChoice, kind.__name__)(options)
    return choice


class PolynomialTerms(Expansion):
    """Every product of up to `degree` inputs, from the constant on, in order of degree.

    Args:
        match_kernel: Weighs them so that two rows' dot product is (x . x' + 1)^degree.
    """

    def __init__(
        self,
        degree: int = 2,
        *,
        match_kernel: bool = False,
        device: str = "auto",
        threads: int | None = None,
    ) -> None:
        self.degree, self.match_kernel = degree, match_kernel
        self.device, self.threads = device, threads


class TimeHistory(Expansion):
    """x(t), x(t - 1), ..., x(t - lags). Before the first row of a call, that row is repeated."""

    def __init__(self, lags: int = 1, *, device: str = "auto", threads: int | None = None) -> None:
        self.lags = lags
        self.device, self.threads = device, threads


class TemporalFilters(Expansion):
    """Each filter's convolution with each input. Before a call's first row, that is repeated.

    Args:
        bank: A row for each filter: the weights of x(t), x(t - 1), and so on.
    """

    def __init__(
        self, bank: Array = None, *, device: str = "auto", threads: int | None = None
    ) -> None:
        self.bank = bank
        self.device, self.threads = device, threads


class RadialBases(Expansion):
    """Gaussians around centres.

    Args:
        count: Of centres from k-means. Fewer distinct rows give fewer.
        centres: Or these.
        lengths: The deviation along all inputs, or along each. None follows the centres' spacing.
    """

    def __init__(
        self,
        count: int = 50,
        *,
        centres: Array | None = None,
        lengths: Lengths = None,
        seed: int | None = 0,
        device: str = "auto",
        threads: int | None = None,
    ) -> None:
        self.count, self.centres, self.lengths, self.seed = count, centres, lengths, seed
        self.device, self.threads = device, threads


class RandomFeatures(Expansion):
    """Random sines, whose dot product nears the kernel `gaussian(lengths)`."""

    def __init__(
        self,
        count: int = 500,
        *,
        lengths: Lengths = None,
        seed: int | None = 0,
        device: str = "auto",
        threads: int | None = None,
    ) -> None:
        self.count, self.lengths, self.seed = count, lengths, seed
        self.device, self.threads = device, threads


class RandomUnits(Expansion):
    """The hidden layer of an extreme learning machine: tanh of random sums of the scaled inputs.

    Args:
        gain: On the weights. More follows finer detail.
    """

    def __init__(
        self,
        count: int = 500,
        *,
        gain: float = 1,
        seed: int | None = 0,
        device: str = "auto",
        threads: int | None = None,
    ) -> None:
        self.count, self.gain, self.seed = count, gain, seed
        self.device, self.threads = device, threads
