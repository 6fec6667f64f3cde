"""The Gestalt laws, as parts from which to build an interaction for `syncline.group`.

>>> import syncline
>>> law = proximity([0, 1, 2, 3], 5) * (similarity([10, 10, 90, 90], 20) - 0.5)
>>> syncline.group(law).labels
array([0, 0, 1, 1], dtype=int32)
"""

from collections.abc import Callable
from typing import Any

from syncline import _arrays, _core, _inputs
from syncline._core import Law as Law
from syncline.devices import shared_context
from syncline.options import Array
from syncline.results import make_sparse


def _points(values: Array, name: str) -> _core.Array:
    points = _arrays.numbers(values, name)
    return _arrays.matrix(points[:, None] if points.ndim == 1 else points, name, None)


def proximity(positions: Array, scale: float) -> Law:
    """exp(-d^2 / (2 scale^2)) for the distance d of two rows, and 0 from three times the scale on.

    So whatever it multiplies is computed for near pairs only.
    """
    return _core.proximity(_points(positions, "positions"), scale)


def similarity(attributes: Array, scale: float) -> Law:
    """The same Gaussian as `proximity` of two rows, such as colours, but without the cut."""
    return _core.similarity(_points(attributes, "attributes"), scale)


def continuation(edges: Array, tolerance: float = 0.2, bend: float = 0.6) -> Law:
    """How smoothly two oriented elements, rows of x, y and an angle, continue each other.

    With a and b their angles to the line that joins them, it is a Gaussian of a + b, which is 0 on
    a common circle, times one of a - b, which is how far that circle turns. All is in radians.
    """
    return _core.continuation(_inputs.edges(edges, None), tolerance, bend)


def closure(edges: Array, *, device: str | None = "auto", threads: int | None = None) -> Law:
    """1 for two oriented elements on one closed contour, and else 0. This finds the contours."""
    context = shared_context({"device": device, "threads": threads})
    return _core.closure(context, _inputs.edges(edges, context))


def custom(count: int, function: Callable[[int, int], float]) -> Law:
    """Your function of two of `count` features. It is called once per pair, lower index first."""
    return _core.custom(count, lambda a, b: float(function(a, b)))


def evaluate(
    law: Law, *, device: str | None = "auto", threads: int | None = None
) -> tuple[Any, float]:
    """A law's interaction: a SciPy `csr_array`, and the separation to subtract from every pair."""
    parts, separation = _core.evaluate(shared_context({"device": device, "threads": threads}), law)
    return make_sparse(parts), separation
