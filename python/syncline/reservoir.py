"""Reservoirs: recurrent networks with fixed random weights. They compute in float32.

A sequence is an array of (steps,) or (steps, channels), in any units. Several are a list of
arrays, or one array of (sequences, steps, channels). Results come in the same form.
"""

import os
from dataclasses import KW_ONLY, dataclass, fields
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from syncline import _arrays, _core, _sequences
from syncline._inputs import sparse_parts
from syncline.devices import Context, shared_context
from syncline.estimator import Classifier, Estimator
from syncline.options import Array

_Model = TypeVar("_Model")
_LONG_AGO = 2**40


class ReservoirState(NamedTuple):
    """Where a network stands. The values start with the units' activities."""

    values: NDArray[np.float32]
    age: int  #: Steps since rest.


class ReservoirWeights(NamedTuple):
    """Of x <- (1 - leak) x + leak tanh(recurrent x + input u + feedback y + bias), in raw units."""

    recurrent: Any
    input: NDArray[np.float64]
    feedback: NDArray[np.float64]
    bias: NDArray[np.float64]
    leak: float


@dataclass(frozen=True)
class EchoStateTest:
    """Whether all starts came together, after how many steps, and how far apart they were then."""

    forgets: bool
    steps: int
    distance: float

    def __bool__(self) -> bool:
        return self.forgets


def core_state(state: ReservoirState | Array | None) -> _core.ReservoirState:
    if state is None:
        return _core.ReservoirState()
    if isinstance(state, ReservoirState):
        return _core.ReservoirState.of(_arrays.floats(state.values, "state", (None,)), state.age)
    values = _arrays.floats(state, "state", (None,))
    return _core.ReservoirState.of(values, _LONG_AGO if values.any() else 0)


def python_state(state: _core.ReservoirState) -> ReservoirState:
    return ReservoirState(state.values(), state.age)


def _square(weights: Array, name: str) -> _core.SparseMatrix:
    if (parts := sparse_parts(weights)) is None:
        return _core.SparseMatrix.of_dense(_arrays.doubles(weights, name, 2))
    offsets, columns, values = (_arrays.numbers(part, name) for part in parts)
    return _core.SparseMatrix.of_rows(
        offsets.astype(np.int64), columns.astype(np.int32), values.astype(np.float32)
    )


def spectral_radius(weights: Array, *, threads: int | None = None) -> float:
    """The largest magnitude of an eigenvalue of a dense or sparse matrix, to a relative 1e-6.

    >>> round(spectral_radius([[0, 2], [-0.5, 0]]), 6)
    1.0
    """
    return _square(weights, "weights").spectral_radius(shared_context({"threads": threads}))


class OnReservoir(Estimator[_Model]):
    """The base of the models that have a reservoir or a liquid."""

    def states(
        self,
        u: Array,
        *,
        teacher: Array | None = None,
        state: ReservoirState | Array | None = None,
        return_state: bool = False,
    ) -> Any:
        """The float32 state after each step. Of a liquid, the traces of its spikes.

        Args:
            teacher: The outputs y, which a network with feedback needs.
            state: Where each sequence starts. By default rest.
            return_state: Whether to return the state at the last sequence's end too.
        """
        own = core_state(state)
        found = self._record(u, teacher, own, spikes=False)
        return (found, python_state(own)) if return_state else found

    @classmethod
    def load(
        cls, path: str | os.PathLike[str], *, device: str = "auto", threads: int | None = None
    ) -> Self:
        """Reads a file that Python or C++ has saved. Nothing in it is executed."""
        loaded = super().load(path, device=device, threads=threads)
        is_liquid = loaded._state.use(loaded._reservoir).is_liquid()
        if is_liquid != isinstance(loaded, SpikingUnits):
            kind = "a liquid" if is_liquid else "tanh units"
            raise ValueError(f"{path}: it has {kind}, so it is no {cls.__name__}")
        return loaded

    def _one_step(self, u: Array) -> NDArray[np.float64]:
        if type(u) is not np.ndarray and self._fitted is not None:
            self._require_columns(u, "u", as_row=True)
        return _sequences.one_step(u, "u")

    def _units(self) -> _core.Units:
        raise NotImplementedError

    def _reservoir(self, model: Any) -> _core.Reservoir:
        reservoir: _core.Reservoir = model.reservoir()
        return reservoir

    def _read(
        self, u: Array, y: Array | None, context: Context
    ) -> tuple[_core.Steps, _core.Array | None, _sequences.Sequences]:
        """The input, the targets, and whichever of them shows the results' form."""
        targets = None if y is None else _sequences.read(y, "y", context)
        if u is None:
            if targets is None:
                raise ValueError("u is None; to run without input, call generate")
            steps = _core.Steps.without_input(sum(targets.lengths), targets.lengths)
            return steps, targets.rows, targets
        inputs = _sequences.read(u, "u", context)
        if not isinstance(self, Classifier):
            inputs.require_unambiguous()
        if targets is not None and inputs.form != "one" and targets.form == "one":
            if targets.rows.ndim == 1:
                raise ValueError("y is one vector, but each of u's sequences needs one of its own")
            targets = _sequences.read(_arrays.numbers(y, "y")[..., None], "y", context)
        if targets is not None:
            targets.require_lengths_of(inputs)
        return inputs.steps, None if targets is None else targets.rows, inputs

    def _read_known(
        self, u: Array, y: Array | None = None
    ) -> tuple[_core.Steps, _core.Array | None, _sequences.Sequences]:
        steps, targets, form = self._read(u, y, self._state.context)
        if u is not None:
            self._require_columns(form.first, "u")
        return steps, targets, form

    def _record(self, u: Array, y: Array | None, state: _core.ReservoirState, spikes: bool) -> Any:
        steps, teacher, form = self._read_known(u, y)
        return form.shaped(
            self._state.use(lambda model: self._reservoir(model).run(steps, state, teacher, spikes))
        )


@dataclass(repr=False, eq=False)
class TanhUnits(OnReservoir[_Model]):
    """The parameters of a reservoir of leaky tanh units, which `Reservoir` explains."""

    units: int = 300
    _: KW_ONLY
    density: float | None = None
    spectral_radius: float | None = None
    leak: float | None = None
    input_scaling: float | None = None
    bias_scaling: float | None = None
    weights: Array | None = None
    input_weights: Array | None = None
    bias: Array | None = None
    standardize: bool | None = None
    plasticity: float | None = None
    parallel_in_time: bool = True
    seed: int | None = 0
    device: str = "auto"
    threads: int | None = None

    def get_weights(self, *, sparse: bool = False) -> ReservoirWeights:
        """The reservoir's weights. If `sparse`, the recurrent ones are a SciPy array."""
        reservoir = self._state.use(self._reservoir)
        (values, columns, offsets), inputs, feedback, bias = reservoir.weights()
        shape = (len(bias), len(bias))
        if sparse:
            from scipy.sparse import csr_array

            recurrent = csr_array((values.astype(np.float64), columns, offsets), shape)
        else:
            recurrent = np.zeros(shape)
            recurrent[np.repeat(np.arange(len(bias)), np.diff(offsets)), columns] = values
        return ReservoirWeights(recurrent, inputs, feedback, bias, reservoir.leak())

    def test_echo_state(self, u: Array) -> EchoStateTest:
        """Drives rest and 15 other states with one sequence, to see if they come within 1e-5."""
        steps, _, form = self._read_known(u)
        if len(form.lengths) > 1:
            raise ValueError("the echo state test takes one sequence")
        found = self._state.use(lambda model: self._reservoir(model).test_echo_state(steps))
        return EchoStateTest(*found)

    def _units(self, **more: Any) -> _core.Units:
        options = {field.name: getattr(self, field.name) for field in fields(TanhUnits)} | more
        if options["weights"] is not None:
            options["weights"] = _square(options["weights"], "weights")
        for name in ("input_weights", "feedback_weights", "bias"):
            if options.get(name) is None:
                continue
            values = np.ascontiguousarray(_arrays.numbers(options[name], name), np.float64)
            if values.ndim > 2 or (name == "bias" and values.size != max(values.shape)):
                raise ValueError(f"{name} has the shape {values.shape}; give a row for each unit")
            options[name] = values[:, None] if values.ndim == 1 else values
        return _core.Units.tanh(options)


class _Bare(OnReservoir[_core.Reservoir]):
    _model_type = _core.Reservoir

    def fit(self, u: Array, y: object = None) -> Self:
        """Draws the weights. The input gives the channels' means and deviations."""
        context = Context(vars(self))
        _, _, inputs = self._read(u, None, context)
        model = _core.Reservoir.fit(context, inputs.steps, self._units())
        return self._adopt(model, context, inputs.first)

    def transform(self, u: Array) -> Any:
        """The same as `states`."""
        return self.states(u)

    def fit_transform(self, u: Array, y: object = None) -> Any:
        """Fits, and returns the states."""
        return self.fit(u).states(u)


class Reservoir(TanhUnits[_core.Reservoir], _Bare):
    """Leaky tanh units without a readout: x <- (1 - leak) x + leak tanh(W x + W_in u + bias).

    Args:
        units: How many there are, unless `weights` says.
        density: The share of the units that each one hears, but at least one. None is ten.
        spectral_radius: Of W. None is 0.8.
        leak: From above 0 to 1. Smaller is slower. None is 1.
        input_scaling: Input weights reach this, over the root of the number of inputs. Most are
            much smaller. None is 0.5.
        bias_scaling: Biases are uniform up to this. None is 0.3.
        weights: W, dense or sparse, in place of a drawn one. Given weights stay as they are unless
            their radius or scaling is set. With W or W_in given, there is no bias unless one is
            asked for.
        input_weights: W_in, with a row for each unit.
        bias: One for each unit.
        standardize: Whether each channel is brought to the mean 0 and the deviation 1. With None
            it is, unless its weights are given.
        plasticity: If set, intrinsic plasticity fits each unit's gain and bias to the training
            input, so that its tanh has the mean 0 and this deviation.
        parallel_in_time: Whether a long sequence may be cut into chunks that run at once.

    >>> Reservoir(units=50).fit_transform([0.1, 0.5, 0.2]).shape
    (3, 50)
    """


@dataclass(repr=False, eq=False)
class SpikingUnits(OnReservoir[_Model]):
    """The parameters of a liquid, which `Liquid` explains."""

    units: int = 400
    _: KW_ONLY
    ticks: int = 10
    encoders: int = 8
    inhibitory_share: float = 0.2
    reach: float = 2.0
    recurrent_scaling: float = 1.0
    input_scaling: float = 1.0
    trace_ticks: float = 30.0
    dynamic_synapses: bool = True
    seed: int | None = 0
    device: str = "auto"
    threads: int | None = None

    def spikes(self, u: Array, *, state: ReservoirState | None = None) -> Any:
        """How often each neuron fires in each step. The encoders come last, input by input."""
        return self._record(u, None, core_state(state), spikes=True)

    def _units(self) -> _core.Units:
        return _core.Units.spiking({f.name: getattr(self, f.name) for f in fields(SpikingUnits)})


class Liquid(SpikingUnits[_core.Reservoir], _Bare):
    """Leaky integrate-and-fire neurons on a lattice, without a readout.

    Args:
        ticks: Milliseconds of the neurons' time in each step.
        encoders: The neurons that turn each standardised input into spikes. With 0, the inputs are
            spike counts.
        reach: In lattice steps. At this distance, links are e times less likely.
        recurrent_scaling: Multiplies the weights between the neurons.
        input_scaling: Multiplies the weights from the encoders.
        trace_ticks: The time constant with which the traces of the spikes fade.
        dynamic_synapses: Whether synapses tire and facilitate.
    """
