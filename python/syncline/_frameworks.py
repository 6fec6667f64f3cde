"""What differs between the libraries of arrays. None of them is imported unless it is in use."""

import sys
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np
from numpy.typing import NDArray

# DLPack's numbers for the host, and for CUDA's own and managed memory.
_HOST = 1
_GPU_MEMORY = (2, 13)


class Framework:
    """A library that follows the array API standard, as JAX does, or has DLPack at least."""

    def gpu(self, array: Any) -> int | None:
        try:
            kind, number = array.__dlpack_device__()
        except BufferError:  # It is spread over several devices.
            return None
        return int(number) if kind in _GPU_MEMORY else None

    def on_device_of(self, array: Any) -> AbstractContextManager[object]:
        return nullcontext()

    def plain(self, array: Any) -> Any:
        """Without what DLPack cannot carry."""
        return array

    def as_float32(self, array: Any) -> Any:
        library = array.__array_namespace__()
        return library.astype(array, library.float32)

    def packed(self, array: Any) -> Any:
        """A copy in C order, on the same device."""
        library = array.__array_namespace__()
        return library.reshape(library.reshape(array, (-1,), copy=True), array.shape)

    def to_numpy(self, array: Any) -> NDArray[Any]:
        if hasattr(array, "__array__"):
            return np.asarray(array)
        if array.__dlpack_device__()[0] == _HOST:
            return np.from_dlpack(array)
        return np.from_dlpack(array, device="cpu")

    def from_numpy(self, values: NDArray[Any], like: Any) -> Any:
        if not hasattr(like, "__array_namespace__"):
            return values
        # JAX gives the layout of an array on several devices here, which suits no other shape.
        device = None if hasattr(like.device, "device_set") else like.device
        return like.__array_namespace__().asarray(values, device=device)


class _PyTorch(Framework):
    def gpu(self, array: Any) -> int | None:
        return super().gpu(array) if array.is_cuda else None

    def on_device_of(self, array: Any) -> AbstractContextManager[object]:
        scope: AbstractContextManager[object] = sys.modules["torch"].cuda.device_of(array)
        return scope

    def plain(self, array: Any) -> Any:
        return array.detach().to_dense().resolve_conj().resolve_neg()

    def as_float32(self, array: Any) -> Any:
        return array.float()

    def packed(self, array: Any) -> Any:
        return array.clone(memory_format=sys.modules["torch"].contiguous_format)

    def to_numpy(self, array: Any) -> NDArray[Any]:
        array, torch = self.plain(array), sys.modules["torch"]
        if array.is_floating_point() and array.itemsize < 4 and array.dtype != torch.float16:
            array = array.float()
        values: NDArray[Any] = array.numpy(force=True)
        return values

    def from_numpy(self, values: NDArray[Any], like: Any) -> Any:
        return sys.modules["torch"].from_numpy(values).to(like.device)


class _CuPy(Framework):
    def on_device_of(self, array: Any) -> AbstractContextManager[object]:
        scope: AbstractContextManager[object] = sys.modules["cupy"].cuda.Device(array.device.id)
        return scope

    def as_float32(self, array: Any) -> Any:
        return array.astype(np.float32)

    def packed(self, array: Any) -> Any:
        return array.copy(order="C")

    def to_numpy(self, array: Any) -> NDArray[Any]:
        values: NDArray[Any] = array.get()
        return values

    def from_numpy(self, values: NDArray[Any], like: Any) -> Any:
        with self.on_device_of(like):
            return sys.modules["cupy"].asarray(values)


_STANDARD, _PYTORCH, _CUPY = Framework(), _PyTorch(), _CuPy()


def is_instance(value: object, module: str, name: str) -> bool:
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def framework_of(array: object) -> Framework | None:
    """None for NumPy's arrays, and for what is no array."""
    if isinstance(array, np.ndarray) or not hasattr(array, "__dlpack__"):
        return None
    if is_instance(array, "torch", "Tensor"):
        return _PYTORCH
    return _CUPY if is_instance(array, "cupy", "ndarray") else _STANDARD


def in_kind(values: NDArray[Any], like: object) -> Any:
    """`values` as an array of the library and on the device of `like`."""
    if isinstance(like, np.ndarray):
        return values
    if is_instance(like, "cupyx.scipy.sparse", "spmatrix"):
        like = like.tocsr().data  # type: ignore[attr-defined]
    framework = framework_of(like)
    return values if framework is None else framework.from_numpy(values, like)
