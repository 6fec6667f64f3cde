"""Kernel functions, for `GaussianProcess`, `KernelRidge` and `KernelPerceptron`.

>>> 4 * gaussian(50) + gaussian(90) * periodic(1, 1.3)
4 * gaussian(50) + gaussian(90) * periodic(1, 1.3)

With r the distance of two rows after each input is divided by its length, all but the polynomial
ones are 1 at r = 0. `lengths` is one number for all inputs, or one for each. None takes one for
each from the data, and an infinite length leaves its input out.
"""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from syncline import _arrays, _core
from syncline._frameworks import in_kind
from syncline.devices import shared_context
from syncline.options import Array

Lengths: TypeAlias = float | Sequence[float] | NDArray[Any] | None


class Factor(NamedTuple):
    """One of the functions that a kernel is made of.

    Attributes:
        kind: The name of the function that made it, or "polynomial" for `linear`.
        shape: The constant, alpha, the period, or the polynomial's offset.
        order: Matern's nu, or the polynomial's degree.
    """

    kind: str
    lengths: tuple[float, ...] = ()
    shape: float = 1
    order: float = 0
    fixed_lengths: bool = False
    fixed_shape: bool = False

    def __str__(self) -> str:
        lengths = ", ".join(f"{length:.3g}" for length in self.lengths)
        shape, order = f"{self.shape:.3g}", f"{self.order:g}"
        leading = {"matern": [order], "polynomial": [order, shape], "gaussian": []}
        arguments = leading.get(self.kind, [shape])
        if lengths:
            arguments.append(lengths if len(self.lengths) == 1 else f"[{lengths}]")
        text = shape if self.kind == "constant" else f"{self.kind}({', '.join(arguments)})"
        if self.fixed_lengths == self.fixed_shape:
            return f"fixed({text})" if self.fixed_shape else text
        return f"fixed({text}, {'lengths' if self.fixed_shape else 'shape'}=False)"


class Kernel:
    """A sum of products of factors. Kernels and positive numbers add and multiply.

    Args:
        factors: The fields of each `Factor`.
        products: For each, a number with a bit for each of its factors.
    """

    __array_ufunc__ = None  # Else NumPy would make arrays of kernels.

    def __init__(self, factors: Iterable[Sequence[Any]], products: Sequence[int] = (1,)) -> None:
        self._core = _core.Kernel.make([Factor(*fields) for fields in factors], products)

    @property
    def factors(self) -> tuple[Factor, ...]:
        """In the order in which they were written."""
        return tuple(Factor(kind, tuple(own), *rest) for kind, own, *rest in self._core.factors())  # type: ignore[arg-type]

    @property
    def products(self) -> tuple[int, ...]:
        """For each, a number with a bit for each of its factors."""
        return tuple(self._core.products())

    @property
    def parameters(self) -> NDArray[np.float64]:
        """What tuning may change: each factor's finite lengths, and then its shape."""
        return np.array(self._core.parameters())

    def with_parameters(self, values: Array) -> "Kernel":
        """The same kernel with other `parameters`."""
        return from_core(self._core.with_parameters(_arrays.doubles(values, "values", 1).tolist()))

    def __call__(
        self, a: Array, b: Array | None = None, *, device: str = "auto", threads: int | None = None
    ) -> Array:
        """Its matrix between the rows of `a` and of `b`, which by default is `a`."""
        context = shared_context({"device": device, "threads": threads})
        left = _arrays.table(a, "a", context)
        right = left if b is None else _arrays.table(b, "b", context)
        return in_kind(self._core.matrix(context, left, right), a)

    def __add__(self, other: "Kernel | float") -> "Kernel":
        return from_core(self._core + core_of(other))

    def __radd__(self, other: float) -> "Kernel":
        # `sum` starts from 0.
        return self if other == 0 else from_core(core_of(other) + self._core)

    def __mul__(self, other: "Kernel | float") -> "Kernel":
        return from_core(self._core * core_of(other))

    def __rmul__(self, other: float) -> "Kernel":
        return from_core(core_of(other) * self._core)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Kernel) and self.__reduce__() == other.__reduce__()

    def __hash__(self) -> int:
        return hash(self.__reduce__())

    def __reduce__(self) -> tuple[Any, ...]:
        return Kernel, (tuple(map(tuple, self.factors)), self.products)

    def __repr__(self) -> str:
        factors = self.factors
        chosen = ([f for k, f in enumerate(factors) if bits >> k & 1] for bits in self.products)
        ordered = (sorted(own, key=lambda factor: factor.kind != "constant") for own in chosen)
        return " + ".join(" * ".join(map(str, own)) for own in ordered)


def from_core(core: _core.Kernel) -> Kernel:
    return Kernel(core.factors(), core.products())


def core_of(kernel: Kernel | float) -> _core.Kernel:
    if isinstance(kernel, Kernel):
        return kernel._core
    if not isinstance(kernel, int | float | np.number):
        raise ValueError(f"the kernel is {kernel!r}; make one with the module syncline.kernels")
    return Kernel([Factor("constant", shape=float(kernel))])._core


def _single(kind: str, lengths: Lengths, shape: float = 1, order: float = 0) -> Kernel:
    own = () if lengths is None else _arrays.doubles(lengths, "lengths", 1).tolist()
    return Kernel([Factor(kind, tuple(own), float(shape), float(order))])


def gaussian(lengths: Lengths = None) -> Kernel:
    """exp(-r^2 / 2), which scikit-learn calls RBF."""
    return _single("gaussian", lengths)


def matern(nu: float = 2.5, lengths: Lengths = None) -> Kernel:
    """Rougher than the Gaussian. `nu` is 0.5, 1.5 or 2.5."""
    return _single("matern", lengths, order=nu)


def rational_quadratic(alpha: float = 1, lengths: Lengths = None) -> Kernel:
    """(1 + r^2 / (2 alpha))^-alpha: Gaussians of many lengths."""
    return _single("rational_quadratic", lengths, alpha)


def periodic(period: float, lengths: Lengths = 1) -> Kernel:
    """exp(-2 sum of sin^2(pi d / period) / length^2), over each input's difference d."""
    return _single("periodic", lengths, period)


def polynomial(degree: int, offset: float = 1, lengths: Lengths = 1) -> Kernel:
    """(x . x' + offset)^degree."""
    return _single("polynomial", lengths, offset, degree)


def linear(lengths: Lengths = 1) -> Kernel:
    """x . x'."""
    return polynomial(1, 0, lengths)


def fixed(kernel: Kernel | float, *, lengths: bool = True, shape: bool = True) -> Kernel:
    """The same kernel, whose lengths and shapes tuning leaves as they are.

    `fixed(periodic(1), lengths=False)` keeps the period alone.
    """
    whole = from_core(core_of(kernel))
    factors = (
        f._replace(fixed_lengths=bool(lengths), fixed_shape=bool(shape)) for f in whole.factors
    )
    return Kernel(factors, whole.products)
