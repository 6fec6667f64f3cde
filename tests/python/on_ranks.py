"""Tests that each rank runs, from test_ranks.py. They compare with what one process finds."""

import os
import signal
import sys

import numpy as np
import pytest
from mpi4py import MPI
from numpy.testing import assert_allclose, assert_array_equal

import syncline
from problems import noise, noisy_signs, planted, vectors
from syncline import DMP, PolicySearch, costs

WORLD = MPI.COMM_WORLD
IS_LAST = WORLD.rank == WORLD.size - 1
TRUTH = np.random.default_rng(1).integers(0, 9, 3001) ** 2 // 8
DEVICES = ["cpu", "cuda"]


def own(array):
    """Stretches of very different lengths."""
    ends = np.linspace(0, 1, WORLD.size + 1) ** 2 * len(array)
    return array[int(ends[WORLD.rank]) : int(ends[WORLD.rank + 1])]


def assert_same(found, expected):
    assert_array_equal(found.labels, expected.labels)
    assert (found.steps, found.ranks) == (expected.steps, WORLD.size)
    assert_allclose(found.support, expected.support, rtol=1e-6)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"method": "clm"},
        {"separation": 0.25, "ground": 12},
        {"finish": False, "max_steps": 3},
        {"start": np.arange(1009) % 5, "storage": "float16"},
    ],
)
def test_an_integer_matrix_gives_the_same_labels(options):
    f = noisy_signs(1009)
    expected = syncline.group(f, device="cpu", **options)
    for part in (f, own(f), own(f).T.astype(np.int64), own(f.astype(np.float32))):
        assert_same(syncline.group(part, comm=WORLD, device="cpu", **options), expected)


@pytest.mark.parametrize("method", ["kuramoto", "clm"])
@pytest.mark.parametrize("dtype", [np.int8, np.float64])
def test_each_rank_takes_a_gpu(method, dtype):
    f = noisy_signs(83, inverted=0.2).astype(dtype)
    options = {"method": method, "labels": 8, "device": "cuda"}
    found = syncline.group(own(f), comm=WORLD, **options)
    assert_same(found, syncline.group(f, **options))
    assert found.device == f"cuda:{WORLD.rank % len(syncline.hardware().gpus)}"


def test_a_matrix_without_structure_and_of_extreme_range():
    f = np.rint(3 * noise(211)).astype(np.float64) * 1e200
    f[5, 200] = f[200, 5] = -1e300
    assert_same(syncline.group(own(f), comm=WORLD, device="cpu"), syncline.group(f, device="cpu"))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"metric": "euclidean"},
        {"method": "clm", "ground": 3},
        {"effort": "best", "separation": 0.9},
        {"start": TRUTH // 3},
    ],
)
@pytest.mark.parametrize("order", [np.arange(3001), np.argsort(TRUTH)])
def test_vectors_give_the_same_labels(options, order):
    x = vectors(TRUTH)[order]
    found = syncline.group_features(own(x), comm=WORLD, device="cpu", **options)
    assert_same(found, syncline.group_features(x, device="cpu", **options))


def test_vectors_on_gpus():
    x, options = vectors(TRUTH[:90]), {"device": "cuda", "start": TRUTH[:90] // 3, "labels": 8}
    found = syncline.group_features(own(x), comm=WORLD, **options)
    assert_same(found, syncline.group_features(x, **options))


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("optimizer", ["pi_bb", "pi2", "cma", "power"])
def test_a_search_finds_the_same_policy(optimizer, device):
    dmp, seen = DMP(6).reach([0, 0], [1, 0]), []

    def height(batch):
        seen.append(len(batch.positions))
        return (batch.positions[:, :, 1] - 0.1) ** 2

    cost = costs.via_point(0.5, [0.4, 0.3]) + height
    options = {"optimizer": optimizer, "rollouts": 71, "steps": 10, "device": device}
    found = PolicySearch(dmp, cost, comm=WORLD, **options).run(3)
    assert WORLD.allreduce(seen[0]) == 71
    assert_array_equal(found.mean.weights_, PolicySearch(dmp, cost, **options).run(3).mean.weights_)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(("row", "column"), [(0, 28), (30, 1), (17, 16), (32, 31), (9, 20)])
@pytest.mark.parametrize("fault", [np.nan, 5])
def test_all_name_a_faulty_entry_as_one_process_does(row, column, fault, device):
    f = planted()
    f[row, column] = fault
    with pytest.raises(ValueError, match="the matrix") as alone:
        syncline.group(f, device=device)
    with pytest.raises(ValueError, match="the matrix") as shared:
        syncline.group(f, device=device, comm=WORLD)
    assert str(shared.value) == str(alone.value)


def test_an_error_on_one_rank_is_raised_on_all():
    x = vectors()
    x[-1, 2] = np.inf
    with pytest.raises(ValueError, match="infinity at row 32, column 2"):
        syncline.group_features(own(x), comm=WORLD)
    with pytest.raises(ValueError, match="must be an array"):
        syncline.group("f.npy" if IS_LAST else planted(), comm=WORLD)
    with pytest.raises(RuntimeError, match="cancelled at step 1"):
        syncline.group(noise(50), comm=WORLD, progress=lambda _, step: not (IS_LAST and step == 1))
    with pytest.raises(RuntimeError, match="cuda:99"):
        syncline.group(planted(), comm=WORLD, device="cuda:99" if IS_LAST else "cpu")
    with pytest.raises(ValueError, match="different options"):
        syncline.group(planted(), comm=WORLD, seed=WORLD.rank)
    with pytest.raises(ValueError, match="effort best"):
        syncline.group(planted(), comm=WORLD, effort="best")
    with pytest.raises(ValueError, match="use fewer ranks"):
        syncline.group([[0]], comm=WORLD)


def test_a_search_outlives_a_failed_cost():
    failures = [ZeroDivisionError("no robot")] if IS_LAST else []

    def cost(batch):
        if failures:
            raise failures.pop()
        return batch.positions[:, 50, 0] ** 2

    search = PolicySearch(DMP(6).reach([0], [1]), cost, comm=WORLD)
    with pytest.raises(ZeroDivisionError if IS_LAST else RuntimeError, match="no robot"):
        search.run(2)
    assert len(search.run(2).curve.best) == 2


def test_parts_of_the_world_work_apart():
    half = WORLD.Split(WORLD.rank % 2)
    found = syncline.group(planted(TRUTH[: 30 + WORLD.rank % 2]), comm=half)
    assert (found.ranks, len(found.labels)) == (half.size, 30 + WORLD.rank % 2)


def die_midway(method):
    def progress(stage, step):
        if IS_LAST and step == 3:
            os.kill(os.getpid(), signal.SIGKILL)

    options = {"checkpoint": "state.npz", "checkpoint_seconds": 0, "progress": progress}
    syncline.group(np.load("f.npy"), comm=WORLD, method=method, device="cpu", **options)


if __name__ == "__main__":
    die_midway(sys.argv[1])
