"""The two dynamics behind `group`, for stepping and inspecting."""

from typing import Any, Generic, Literal, TypeVar, Unpack

import numpy as np
from numpy.typing import NDArray

from syncline import _arrays, _core, _inputs
from syncline.devices import Context
from syncline.options import Array, DynamicsOptions, Metric, Progress, for_core
from syncline.results import Grouping, make_grouping

_Core = TypeVar("_Core", _core.KuramotoNetwork, _core.CompetitiveLayerModel)


def _snapshot(state: NDArray[Any]) -> NDArray[Any]:
    # Writing to a copy of the state would have no effect, so it fails.
    state.flags.writeable = False
    return state


class _Dynamics(Generic[_Core]):
    _core_type: type[_Core]

    def __init__(
        self,
        f: Array,
        *,
        metric: Literal["precomputed"] | Metric = "precomputed",
        **options: Unpack[DynamicsOptions],
    ) -> None:
        """Starts from a random state, or from the option `start`.

        Args:
            f: A dense or sparse interaction matrix, or with a `metric` a row for each feature. It
                may be read in place: after changing it, call `set_interaction`.
            **options: See `GroupingOptions`.
        """
        self._context, self._metric, self._input = Context(options), metric, f
        self._core: _Core = self._core_type(self._context, self._borrow(f), for_core(options))

    def _borrow(self, f: Array) -> _core.Interaction:
        return _inputs.interaction(f, self._metric, self._context, lasting=True)

    def run(self, *, progress: Progress = None) -> Grouping:
        """Runs from the present state to a grouping. A `progress` function may read the state."""
        return make_grouping(self._core.run(progress), self._input)

    def set_interaction(self, f: Array) -> None:
        """Replaces the interaction by another of as many features, and keeps the state.

        The groups of the last run that persist in the next keep their labels.
        """
        self._core.set_interaction(self._context, self._borrow(f))
        self._input = f


class KuramotoNetwork(_Dynamics[_core.KuramotoNetwork]):
    """Oscillators, one per feature, whose labels set their frequencies.

        d phase[r] / dt = label[r] w0 + K / n[r] * sum over s of f[r, s] sin(phase[s] - phase[r])
        label[r] = the a with the largest sum, over the s != r that have label a,
                   of f[r, s] (cos(phase[s] - phase[r]) + 1) / 2

    The state is read as NumPy arrays, and set by assigning whole ones.
    """

    _core_type = _core.KuramotoNetwork

    def step(self) -> float:
        """Takes one Euler step and updates every label. Returns the support before the step."""
        return self._core.step()

    @property
    def phases(self) -> NDArray[np.float32]:
        """From 0 to 2 pi."""
        return _snapshot(self._core.phases())

    @phases.setter
    def phases(self, phases: Array) -> None:
        self._core.set_phases(_arrays.floats(phases, "phases", (None,)))

    @property
    def labels(self) -> NDArray[np.int32]:
        """Each is below `label_count`."""
        return _snapshot(self._core.labels())

    @labels.setter
    def labels(self, labels: Array) -> None:
        self._core.set_labels(_arrays.labels(labels, "labels", (None,)))

    @property
    def label_count(self) -> int:
        """The number of frequencies. Only `run` raises it."""
        return self._core.label_count()


class CompetitiveLayerModel(_Dynamics[_core.CompetitiveLayerModel]):
    """Layers that compete for each feature, which has an activity x in every one.

        dx[r, a] / dt = -x[r, a] + max(0, J (h[r] - sum over b of x[r, b])
                                          + sum over s of f[r, s] x[s, a] - T x[r, a])

    With the option `ground` = m there is one more layer, the last, where m x[r, a] takes the place
    of the sum over s. The state is read as NumPy arrays, and set by assigning whole ones.
    """

    _core_type = _core.CompetitiveLayerModel

    def step(self, time_step: float | None = None, temperature: float = 0) -> None:
        """Takes one Euler step at the temperature T, by default of the stable length."""
        temperature = temperature or 0
        if time_step is None:
            time_step = self.stable_time_step(temperature)
        self._core.step(time_step, temperature)

    def stable_time_step(self, temperature: float = 0) -> float:
        """A time step at which `step` does not overshoot. The equation is stiff, so it is small."""
        return self._core.stable_time_step(temperature)

    def critical_temperature(self) -> float:
        """Estimates the largest eigenvalue of f without its diagonal, where annealing starts."""
        return self._core.critical_temperature()

    @property
    def inhibition(self) -> float:
        """The J that `step` uses."""
        return self._core.inhibition()

    @property
    def layer_count(self) -> int:
        """With the ground layer. Only `run` raises it."""
        return self._core.layer_count()

    @property
    def activity(self) -> NDArray[np.float32]:
        """A row for each feature, and a column for each layer."""
        return _snapshot(self._core.activity().reshape(-1, self.layer_count))

    @activity.setter
    def activity(self, activity: Array) -> None:
        self._core.set_activity(_arrays.floats(activity, "activity", (None, self.layer_count)))

    @property
    def labels(self) -> NDArray[np.int32]:
        """Each feature's most active layer, or -1 for the ground."""
        return _snapshot(self._core.labels())
