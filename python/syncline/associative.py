"""The associative reservoir: one network for a map, its inverse, and all between."""

import warnings
from dataclasses import KW_ONLY, dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from syncline import _arrays, _core
from syncline._frameworks import in_kind
from syncline.devices import Context
from syncline.estimator import Regressor, column_names
from syncline.options import Array, Progress


class Completion(NamedTuple):
    """A row for each query."""

    values: Array  #: The known components are as they were given.
    mismatch: NDArray[np.float64]  #: The most by which it misses those, in standard deviations.
    converged: NDArray[np.bool_]  #: False where they are out of reach.


def _require_names(frame: Array, known: list[str] | None, name: str) -> None:
    if known and (names := column_names(frame)) and len(names) == len(known) and names != known:
        raise ValueError(f"{name} has the columns {names}, but the model has {known}")


def _per_row(near: Array, shape: tuple[int, ...]) -> NDArray[np.float64]:
    values = _arrays.numbers(near, "near")
    if values.size not in (shape[1], shape[0] * shape[1]) or (
        values.ndim > 1 and values.shape[1] != shape[1]
    ):
        raise ValueError(f"near has the shape {values.shape}, but needs ({shape[1]},) or {shape}")
    return np.broadcast_to(values.reshape(-1, shape[1]), shape).astype(np.float64, "C")


@dataclass(repr=False, eq=False)
class AssociativeReservoir(Regressor[_core.AssociativeReservoir]):
    """All components of a vector drive a reservoir, and all are read out of it.

    To complete a vector, it feeds the unknown components back until they settle.

    Args:
        input_scaling: Larger follows sharper bends, and needs more examples.
        noise: What it learns to remove, in standard deviations. Larger suits noisy or few examples.
    """

    _model_type = _core.AssociativeReservoir

    units: int = 400
    _: KW_ONLY
    input_scaling: float = 1.5
    noise: float = 0.01
    seed: int | None = 0
    device: str = "auto"
    threads: int | None = None

    def fit(self, X: Array, y: Array | None = None, *, progress: Progress = None) -> Self:
        """Each row of X, followed by that of y if there is one, is an example."""
        parts = [_arrays.columns(X, "x")] + ([] if y is None else [_arrays.columns(y, "y")])
        if len(parts[0]) != len(parts[-1]):
            raise ValueError(f"x has {len(parts[0])} rows, but y has {len(parts[-1])}")
        options = {
            name: getattr(self, name) for name in ("units", "input_scaling", "noise", "seed")
        }
        context = Context(vars(self))
        model = _core.AssociativeReservoir.fit(
            context, _arrays.table(np.hstack(parts), "x", context), options | {"progress": progress}
        )
        split = None if y is None else parts[0].shape[1]
        vectors = [np.ndim(X) < 2, y is None or np.ndim(y) < 2]
        return self._adopt(
            model, context, X, split=split, vectors=vectors, y_columns=column_names(y)
        )

    def complete(self, partial: Array, *, near: Array | None = None) -> Completion:
        """Fills in each row's NaNs. Of several solutions it takes one near that row of `near`."""
        notes = self._state.notes
        _require_names(
            partial, (notes.get("columns") or []) + (notes.get("y_columns") or []), "the query"
        )
        rows = _arrays.partial_rows(partial, self._state.inputs)
        hints = np.empty((0, 0))
        if near is not None:
            hints = _per_row(near, rows.shape)
        values, mismatch, converged = self._state.use(lambda model: model.complete(rows, hints))
        values = values.reshape(np.shape(partial))
        return Completion(in_kind(values, partial), mismatch, converged.astype(bool))

    def predict(self, X: Array) -> Array:
        """Recalls y from X. It warns of rows that are out of reach."""
        self._require_columns(X, "x")
        return self._recall(X, 0, None)

    def inverse(self, y: Array, *, near: Array | None = None) -> Array:
        """Recalls X from y. Of several solutions it takes one near `near`, such as the last one."""
        _require_names(y, self._state.notes.get("y_columns"), "y")
        return self._recall(y, 1, near)

    @property
    def n_features_in_(self) -> int:
        """The columns of X."""
        return self._state.notes.get("split") or self._state.inputs

    def _recall(self, known: Array, side: int, near: Array | None) -> Any:
        notes, width = self._state.notes, self._state.inputs
        if notes.get("split") is None:
            raise ValueError("it was fitted without y; use complete, with NaN for what is unknown")
        sides = np.split(np.arange(width), [notes["split"]])
        name, given, wanted = "xy"[side], sides[side], sides[1 - side]
        table = _arrays.columns(known, name, len(given))
        if not np.isfinite(table).all():
            raise ValueError(
                f"{name} holds NaN or infinity; to leave components open, use complete"
            )
        rows, hints = np.full((2, len(table), width), np.nan)
        rows[:, given] = table
        if near is not None:
            hints[:, wanted] = _per_row(near, (len(table), len(wanted)))
        values, _, converged = self.complete(rows, near=None if near is None else hints)
        if not converged.all():
            warnings.warn(
                f"{np.sum(~converged)} rows of {name} are out of reach, first row "
                f"{converged.argmin()}; complete says which",
                RuntimeWarning,
                stacklevel=3,
            )
        return in_kind(values[:, wanted[0] if notes["vectors"][1 - side] else wanted], known)
