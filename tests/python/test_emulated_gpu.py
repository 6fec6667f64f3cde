"""Arrays in a GPU's memory, from a small library of arrays on the emulated device."""

import ctypes
import os
import weakref
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import syncline
from problems import TRUTH, circles, halves, planted, vectors

MODULE = os.environ["SYNCLINE_EMULATED_MODULE"]
CUDA = 2

emulator = ctypes.CDLL(MODULE)
emulator.emulated_copy_to_gpu.restype = ctypes.c_void_p
emulator.emulated_copy_to_gpu.argtypes = (ctypes.c_int, ctypes.c_void_p, ctypes.c_size_t)
emulator.emulated_free.argtypes = (ctypes.c_void_p,)
open_capsule = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class TensorStart(ctypes.Structure):
    _fields_ = (("data", ctypes.c_void_p), ("kind", ctypes.c_int32), ("number", ctypes.c_int32))


class GpuArray:
    def __init__(self, values, device=0):
        self.host = values.copy(order="K")
        self.shape, self.dtype, self.device, self.streams = values.shape, values.dtype, device, []
        self.data = emulator.emulated_copy_to_gpu(device, self.host.ctypes.data, self.host.nbytes)
        # A capsule holds `host`, and so the memory on the device.
        weakref.finalize(self.host, emulator.emulated_free, self.data)

    def __dlpack_device__(self):
        return CUDA, self.device

    def __dlpack__(self, *, stream=None, dl_device=None, **_):
        capsule = self.host.__dlpack__()
        if dl_device is None:
            self.streams.append(stream)
            tensor = TensorStart.from_address(open_capsule(capsule, b"dltensor"))
            tensor.data, tensor.kind, tensor.number = self.data, CUDA, self.device
        return capsule

    def __array_namespace__(self):
        def reshape(array, shape, copy=None):
            return GpuArray(array.host.reshape(shape), array.device)

        return SimpleNamespace(asarray=GpuArray, reshape=reshape)


@pytest.fixture
def call(monkeypatch):
    """Calls on a new thread, whose contexts load the emulated module."""
    monkeypatch.setenv("SYNCLINE_CUDA_MODULE", MODULE)
    with ThreadPoolExecutor(1) as thread:
        yield lambda *words, **options: thread.submit(*words, **options).result()


def test_the_work_and_the_labels_stay_on_the_gpu_of_the_input(call):
    for gpu in (1, 0):
        f = GpuArray(planted(), gpu)
        result = call(syncline.group, f)
        assert (result.device, result.labels.device) == (f"cuda:{gpu}", gpu)
        assert_array_equal(result.labels.host, TRUTH)
        context = call(syncline.devices.shared_context, {})
        assert f.streams == [context.stream(gpu)] != [0]
    assert_array_equal(call(syncline.group, f, start=result).labels.host, TRUTH)


def test_another_device_than_that_of_the_input(call):
    assert call(syncline.hardware).gpus[1].name == "Emulated GPU"
    assert call(syncline.group, planted(), device="cuda:1").device == "cuda:1"
    assert call(syncline.group, GpuArray(planted()), device="cpu").device == "cpu"
    with pytest.raises(ValueError, match="the input is on cuda:0, but the device is cuda:1"):
        call(syncline.group, GpuArray(planted()), device="cuda:1")


def test_without_a_back_end_the_library_fetches_the_array(call, monkeypatch):
    monkeypatch.setenv("SYNCLINE_CUDA_MODULE", "/no/module.so")
    result = call(syncline.group, GpuArray(planted()))
    assert result.device == "cpu"
    assert_array_equal(result.labels.host, TRUTH)


def test_other_layouts_and_inputs(call):
    x = GpuArray(np.asfortranarray(vectors()))
    assert_array_equal(call(syncline.group_features, x).labels.host, TRUTH)
    image, truth = halves()
    assert_array_equal(call(syncline.group_image, GpuArray(image), device="cpu").labels.host, truth)
    edges, truth = circles()
    assert_array_equal(call(syncline.group_edges, GpuArray(edges), device="cpu").labels.host, truth)
    law = syncline.gestalt.similarity(GpuArray(TRUTH), 0.1) - 0.5
    assert_array_equal(syncline.group(law).labels, TRUTH)


def test_a_regressor_reads_its_own_gpu_and_fetches_for_the_cpu(call):
    x = vectors()
    on_host = call(syncline.BayesianLinearRegression().fit, x, TRUTH)
    on_gpu = call(syncline.BayesianLinearRegression().fit, GpuArray(x, 1), GpuArray(TRUTH, 1))
    assert (on_host.device_, on_gpu.device_) == ("cpu", "cuda:1")
    for model in (on_host, on_gpu):
        assert model.predict(GpuArray(x, 1)).host == pytest.approx(on_host.predict(x))
    with pytest.raises(ValueError, match="x is on cuda:0, but the model is on cuda:1"):
        on_gpu.predict(GpuArray(x, 0))


def test_dynamics_keep_their_matrix_alive(call):
    truth = TRUTH[:32]
    network = call(syncline.KuramotoNetwork, GpuArray(np.asfortranarray(0.3 * planted(truth))))
    network.labels = GpuArray(truth)
    assert network.step() == pytest.approx(0.3 * (planted(truth) > 0).sum() / 2 - 0.3 * 16)
