"""PyTorch, JAX and CuPy, on the host and on a real GPU."""

import os
from importlib import import_module

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import syncline
from problems import TRUTH, halves, planted, vectors

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")


def library(name):
    return (
        import_module(name)
        if os.environ.get("CI") and name != "cupy"
        else pytest.importorskip(name)
    )


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    if request.param == "cuda":
        request.getfixturevalue("real_gpu")
    return request.param


def test_pytorch(device):
    torch = library("torch")
    f = torch.from_numpy(planted()).to(device)
    forms = [f, f.T, f.double(), f.half(), f.bfloat16(), f.clone().requires_grad_()]
    forms += [
        f.repeat_interleave(2, 1)[:, ::2],
        f.to_sparse(),
        f.to_sparse_csr(),
        f.to_sparse_bsr(3),
    ]
    for form in forms:
        result = syncline.group(form)
        assert (result.labels.device, result.labels.dtype) == (f.device, torch.int32)
        assert_array_equal(result.labels.cpu(), TRUTH)
    assert_array_equal(syncline.group(f, start=result.labels + 3).labels.cpu(), TRUTH + 3)
    assert syncline.group(f, device=f.device).device == str(f.device)

    x = torch.from_numpy(vectors()).to(device)
    assert_array_equal(syncline.group_features(x).labels.cpu(), TRUTH)
    assert_array_equal(syncline.Clusterer().fit_predict(x.bfloat16()), TRUTH)
    image, truth = halves()
    planes = torch.from_numpy(image).permute(2, 0, 1).contiguous().to(device)
    assert_array_equal(syncline.group_image(planes.permute(1, 2, 0)).labels.cpu(), truth)


def test_jax(device):
    jax = library("jax")
    f = jax.device_put(planted(), jax.devices(device)[0])
    for form in (f, f.astype(jax.numpy.bfloat16), f.astype(np.int8)):
        labels = syncline.group(form).labels
        assert labels.device == f.device
        assert_array_equal(labels, TRUTH)


def test_cupy(real_gpu):
    cupy = library("cupy")
    f = cupy.asarray(planted())
    for form in (f, f.T, f.astype(np.float64), import_module("cupyx.scipy.sparse").csr_matrix(f)):
        assert_array_equal(syncline.group(form).labels.get(), TRUTH)


def test_work_on_another_stream_comes_first(real_gpu):
    torch = library("torch")
    syncline.group(torch.zeros(2, 2, device="cuda"))
    source, f = torch.from_numpy(planted()).cuda(), torch.zeros(33, 33, device="cuda")
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(200_000_000)
        f.copy_(source)
        assert_array_equal(syncline.group(f).labels.cpu(), TRUTH)
