"""What a grouping returns."""

from dataclasses import dataclass
from typing import Any

from syncline._frameworks import in_kind


@dataclass(frozen=True, eq=False)
class Grouping:
    """A grouping of features or pixels.

    Attributes:
        labels: An int32 array, larger groups first unless they continue a `start`. Features count
            from 0, with -1 for the ground. Pixels count from 1, with 0 for the ground. For a
            PyTorch, CuPy or JAX input it is of that library and on that device, and else NumPy's.
        groups: Their number, without the ground.
        support: The sum of the interaction, less the separation, over the pairs within groups.
        separation: The one that was used.
        steps: The steps that the dynamics took.
        converged: False if `max_steps` cut them short.
        device: "cpu" or "cuda:N".
        next_label: Above every label of this grouping, and of those that it continues.
        ranks: The processes that shared the work.
    """

    labels: Any
    groups: int
    support: float
    separation: float
    steps: int
    converged: bool
    device: str
    next_label: int
    ranks: int = 1


def make_grouping(fields: dict[str, Any], like: object) -> Grouping:
    fields["labels"] = in_kind(fields["labels"], like)
    # The constructor of a frozen class takes a third as long as a tiny grouping.
    result = object.__new__(Grouping)
    object.__setattr__(result, "__dict__", fields)
    return result


def make_sparse(parts: tuple[Any, ...]) -> Any:
    from scipy.sparse import csr_array

    size = len(parts[-1]) - 1
    return csr_array(parts, shape=(size, size))
