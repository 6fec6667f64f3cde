"""Working with other processes, through an mpi4py communicator."""

from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

import numpy as np

Communicator: TypeAlias = Any
_Result = TypeVar("_Result")


def handle_of(comm: Communicator) -> int | None:
    if comm is None:
        return None
    if not hasattr(comm, "py2f"):
        raise TypeError(f"comm is a {type(comm).__name__}, but must be an mpi4py communicator")
    return int(comm.py2f())


def together(comm: Communicator, work: Callable[[], _Result]) -> _Result:
    """If `work` raises on any rank, this does on all. Else they would wait for it in the core."""
    if comm is None:
        return work()
    try:
        result = work()
    except Exception as error:
        comm.allgather(str(error))
        raise
    for rank, message in enumerate(comm.allgather(None)):
        if message is not None:
            raise ValueError(f"on rank {rank}: {message}")
    return result


def own_columns(part: Any) -> Any:
    """Some rows of a symmetric matrix are as good as those columns."""
    part = np.asarray(part) if isinstance(part, list | tuple) else part
    shape: Any = getattr(part, "shape", ())
    return part.T if len(shape) == 2 and shape[0] < shape[1] else part
