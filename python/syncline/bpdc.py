"""Backpropagation-decorrelation: a reservoir that learns online, in O(N) a step."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from syncline import _arrays, _core, _sequences
from syncline._online import OnlineLearner
from syncline.options import Array
from syncline.reservoir import TanhUnits

_NO_TARGET = np.empty(0)


@dataclass(repr=False, eq=False)
class BPDC(TanhUnits[_core.BPDC], OnlineLearner[_core.BPDC]):
    """A `Reservoir` whose output neurons learn at every step, and so follow a changing system.

    It takes `Reservoir`'s parameters, but an `input_scaling` of None is 1. `learn` and `step` go on
    from where the last call ended, and `predict` starts from rest. Each takes one sequence.

    Args:
        learning_rate: Under 2. Smaller averages more noise, and follows later.
        time_step: The leak of the output neurons.
        regularization: Added to the activities' squared norm.
    """

    _model_type = _core.BPDC

    _: KW_ONLY
    learning_rate: float = 0.5
    time_step: float = 1.0
    regularization: float = 0.01

    def fit(self, u: Array, y: Array) -> Self:
        """Starts anew, and learns from one pass through a sequence."""
        self._begin(u, y)
        self._state.beginning = None
        return self

    def learn(self, u: Array, y: Array) -> Array:
        """Learns from more steps. Returns the predictions made before each update."""
        return self._learn_online(u, y)

    def partial_fit(self, u: Array, y: Array) -> Self:
        """The same as `learn`, without its predictions."""
        self.learn(u, y)
        return self

    def step(
        self, u: Array, y: Array | None = None, *, out: NDArray[np.float64] | None = None
    ) -> Any:
        """Returns one step's output, in `out` if that is given. With y, it then learns."""
        values = self._one_step(u)
        target = _NO_TARGET if y is None else _sequences.one_step(y, "y")
        if y is not None and (self._fitted is None or self._fitted.beginning is not None):
            learned = self.learn(values.reshape(1, -1), target[None])
            return learned[0] if out is None else np.positive(learned[0], out=out)
        found = _sequences.room_for(out, self._state.model.outputs())
        self._state.use(lambda model: model.step(values, found, target))
        return found[0] if out is None and self._is_vector(len(found)) else found

    def reset(self) -> Self:
        """Brings its state to rest. What it has learned stays."""
        self._state.use(lambda model: model.reset())
        self._state.beginning = None
        return self

    @property
    def readout_(self) -> NDArray[np.float64]:
        """For each standardised output: the weights of units, inputs, a 1 and the outputs' tanh."""
        return self._state.use(lambda model: model.weights())

    def _prepare(self, u: Array, y: Array) -> Self:
        if _sequences.is_list(u) or np.ndim(u) > 2:
            raise ValueError("BPDC takes one sequence at a time; call reset between them")
        names = ("learning_rate", "time_step", "regularization")
        return self._fit(
            u, y, {name: getattr(self, name) for name in names} | {"reservoir": self._units()}
        )

    def _learn(self, u: Array, y: Array) -> Array:
        rows, targets = self._rows(u, "u"), _arrays.table(y, "y", self._state.context)
        return self._shaped(self._state.use(lambda model: model.learn(rows, targets)), u)
