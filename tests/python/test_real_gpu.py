"""What only a real GPU can show: its arrays in every family, the command, and huge sizes."""

import json
import subprocess
from importlib import import_module

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from sklearn.metrics import adjusted_rand_score

import syncline
from problems import PHOTO, TRUTH, planted

pytestmark = pytest.mark.usefixtures("real_gpu")


@pytest.fixture
def torch():
    library = pytest.importorskip("torch")
    yield library
    library.cuda.empty_cache()


@pytest.fixture
def large_gpu(real_gpu):
    if syncline.hardware().gpus[0].memory_bytes < 60e9:
        pytest.skip("this needs a GPU of 60 GB")


@pytest.mark.parametrize("library", ["torch", "cupy"])
@pytest.mark.parametrize(
    "model",
    [
        syncline.BayesianLinearRegression,
        syncline.EchoStateNetwork,
        syncline.ExtremeLearningMachine,
        syncline.GaussianProcess,
        syncline.KernelRidge,
    ],
)
def test_models_take_and_give_arrays_on_the_gpu(library, model):
    pytest.importorskip(library)
    arrays = import_module(library)
    x = np.random.default_rng(0).uniform(-1, 1, (500, 2))
    y = np.sin(2 * x[:, 0]) + x[:, 1] ** 2 + 0.05 * np.random.default_rng(1).normal(size=500)
    there = {"device": "cuda"} if library == "torch" else {}
    rows, targets = arrays.asarray(x, **there), arrays.asarray(y, **there)
    fitted = model().fit(rows, targets)
    found = fitted.predict(rows)
    assert (fitted.device_, found.device) == ("cuda:0", rows.device)
    assert_allclose(found.tolist(), model(device="cpu").fit(x, y).predict(x), atol=0.02)


@pytest.mark.parametrize("cue", ["color", "texture", "cells", "contour"])
def test_the_command_groups_a_photo_as_the_cpu_does(cue, tmp_path):
    labels = {}
    for device in ("cpu", "cuda:0"):
        file = tmp_path / "labels.png"
        words = ["syncline", "group", PHOTO, "-o", file, "--cue", cue, "--device", device, "--json"]
        assert json.loads(subprocess.check_output(words))["device"] == device
        labels[device] = np.asarray(Image.open(file)).ravel()
    assert adjusted_rand_score(*labels.values()) > 0.9


@pytest.mark.usefixtures("large_gpu")
@pytest.mark.parametrize("method", ["kuramoto", "clm"])
def test_a_matrix_of_200000_features(torch, method):
    sizes = torch.tensor([80_000, 60_000, 40_000, 20_000], device="cuda")
    truth = torch.repeat_interleave(sizes)[torch.randperm(200_000, device="cuda")]
    f = (truth[:, None] == truth).view(torch.int8).mul_(2).sub_(1)
    result = syncline.group(f, method=method)
    assert torch.equal(result.labels, truth.int())
    assert result.support == int((sizes * (sizes - 1) // 2).sum())


@pytest.mark.usefixtures("large_gpu")
def test_a_gaussian_process_of_50000_rows():
    random = np.random.default_rng(0)
    x = random.uniform(-2, 2, (50_000, 2))
    truth = np.sin(2 * x[:, 0]) * x[:, 1]
    y = truth + 0.1 * random.normal(size=len(x))
    kernel = syncline.kernels.gaussian(0.7) * 1
    process = syncline.GaussianProcess(kernel, noise=0.01, optimize=False, device="cuda").fit(x, y)
    mean, deviation = process.predict(x[-1000:], return_std=True)
    assert (mean - truth[-1000:]).std() < 0.01
    assert 0.5 < ((mean - truth[-1000:]) / deviation).std() < 1.5

    def evidence(noise):
        return syncline.log_evidence(x, y, kernel, noise, device="cuda")

    slope = (evidence(0.02 * 1.001).value - evidence(0.02 / 1.001).value) / (2 * np.log(1.001))
    assert evidence(0.02).gradient[-1] == pytest.approx(slope, rel=1e-4)


def test_a_context_recovers_from_running_out_of_memory(torch):
    f = np.ones((20_000, 20_000), np.int8)
    assert_array_equal(syncline.group(planted(), device="cuda").labels, TRUTH)
    ballast = torch.empty(torch.cuda.mem_get_info()[0] - 2**28, dtype=torch.int8, device="cuda")
    with pytest.raises(MemoryError, match="MB on cuda:0, but only"):
        syncline.group(f, device="cuda")
    del ballast
    torch.cuda.empty_cache()
    assert syncline.group(f, device="cuda").groups == 1
