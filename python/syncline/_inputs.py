"""The forms of input: interactions, images and oriented elements."""

from typing import Any

import numpy as np

from syncline import _arrays, _core
from syncline._frameworks import is_instance
from syncline.devices import Context

_ANGLE_NAMES = ("angle", "theta", "orientation", "phi", "direction")
_PLAIN_IMAGE_MODES = ("1", "L", "LA", "RGB", "RGBA", "I", "F")
_MOST_CHANNELS = 4


def sparse_parts(f: Any) -> tuple[Any, Any, Any] | None:
    """The offsets, columns and values of SciPy's, CuPy's and PyTorch's sparse matrices."""
    in_torch = is_instance(f, "torch", "Tensor") and "sparse" in str(f.layout)
    if not in_torch and not hasattr(f, "tocsr"):
        return None
    if len(f.shape) != 2 or f.shape[0] != f.shape[1]:
        raise ValueError(f"the matrix is not square: it has the shape {tuple(f.shape)}")
    if in_torch:
        rows = (f.to_sparse_coo() if "sparse_b" in str(f.layout) else f).detach().to_sparse_csr()
        return rows.crow_indices(), rows.col_indices(), rows.values()
    rows = f.tocsr()
    return rows.indptr, rows.indices, rows.data


def interaction(
    f: Any, metric: str | None, context: Context, lasting: bool = False
) -> _core.Interaction:
    """A `lasting` one copies the indices that its owner could change to anything later."""
    if metric not in ("precomputed", None):
        return _core.Interaction.vectors(_arrays.matrix(f, "x", context), metric)
    if isinstance(f, np.ndarray) or (parts := sparse_parts(f)) is None:
        return _core.Interaction.dense(_arrays.matrix(f, "the matrix", context))
    arrays = (_arrays.numbers(part, "the matrix") for part in parts)
    return _core.Interaction.sparse(
        *(
            _arrays.borrow(array.copy() if lasting else array, "the matrix", None)
            for array in arrays
        )
    )


def image(pixels: Any, context: Context) -> _core.Array:
    if is_instance(pixels, "PIL.Image", "Image") and (
        pixels.mode.split(";")[0] not in _PLAIN_IMAGE_MODES
    ):
        pixels = pixels.convert("RGBA" if pixels.mode[0] == "P" or "a" in pixels.mode else "RGB")
    array = _arrays.borrow(pixels, "the image", context)
    shape = tuple(array.shape)
    if len(shape) not in (2, 3) or (len(shape) == 3 and shape[2] > _MOST_CHANNELS):
        raise ValueError(
            f"the image has the shape {shape}, but needs (height, width), or (height, width, "
            f"channels) with up to {_MOST_CHANNELS} channels last"
        )
    return array


def edges(elements: Any, context: Context | None) -> _core.Array:
    if is_instance(elements, "pandas", "DataFrame"):
        headings = {str(heading).strip().lower(): heading for heading in elements.columns}
        angles = [name for name in _ANGLE_NAMES if name in headings]
        if "x" in headings and "y" in headings and len(angles) == 1:
            elements = elements[[headings["x"], headings["y"], headings[angles[0]]]]
    return _arrays.matrix(elements, "edges", context)
