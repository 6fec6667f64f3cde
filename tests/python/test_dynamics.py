import gc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import syncline
from problems import TRUTH, noise, planted, support_of, vectors

both = pytest.mark.parametrize("kind", [syncline.KuramotoNetwork, syncline.CompetitiveLayerModel])


def without_diagonal(f):
    return f - np.diag(np.diag(f))


def test_a_step_of_the_oscillators_follows_the_equation():
    f = without_diagonal(noise(33))
    network = syncline.KuramotoNetwork(f, coupling=2, time_step=0.1, base_frequency=0.5)
    network.phases = phases = np.random.default_rng(0).uniform(1, 5, 33)
    network.labels = TRUTH.tolist()
    assert network.step() == pytest.approx(support_of(f, TRUTH), 1e-4)
    torque = (f * np.sin(phases - phases[:, None])).sum(axis=1) / abs(f).sum(axis=1)
    assert_allclose(network.phases, phases + 0.1 * (0.5 * TRUTH + 2 * torque), atol=1e-5)
    assert network.labels.max() < network.label_count


def test_a_step_of_the_layers_follows_the_equation():
    f = without_diagonal(noise(33))
    model = syncline.CompetitiveLayerModel(f, labels=4)
    model.activity = x = np.random.default_rng(0).uniform(0, 0.4, (33, 4))
    temperature = model.critical_temperature() / 2
    assert 2 * temperature == pytest.approx(np.linalg.eigvalsh(f)[-1], 0.1)
    model.step(temperature=temperature)
    drive = model.inhibition * (1 - x.sum(axis=1, keepdims=True)) + f @ x - temperature * x
    expected = x + model.stable_time_step(temperature) * (drive.clip(0) - x)
    assert_allclose(model.activity, expected, atol=1e-5)
    assert_array_equal(model.labels, expected.argmax(axis=1))


def test_the_state_is_set_whole_or_not_at_all():
    model = syncline.CompetitiveLayerModel(planted(), labels=4)
    with pytest.raises(ValueError, match="read-only"):
        model.activity[0, 0] = 1
    with pytest.raises(ValueError, match=r"shape \(4, 33\), but needs \(n, 4\)"):
        model.activity = model.activity.T


@both
def test_a_run_follows_a_new_interaction(kind):
    dynamics = kind(planted(np.minimum(TRUTH, 1)).tolist())
    gc.collect()
    assert dynamics.run().groups == 2
    dynamics.set_interaction(sparse.csr_array(planted()))
    assert_array_equal(dynamics.run().labels, np.array([1, 0, 2])[TRUTH])
    assert_array_equal(kind(vectors(), metric="cosine").run().labels, TRUTH)


@both
def test_the_owner_of_a_sparse_matrix_may_do_anything_to_it(kind):
    f = sparse.diags_array([1, 1], offsets=[-1, 1], shape=(50, 50), dtype=np.float32).tocsr()
    dynamics = kind(f)
    f.indices[:] = 2**30
    assert dynamics.run().support == 49


@both
def test_during_a_run_the_state_can_be_read_but_not_changed(kind):
    dynamics, stages = kind(noise(80), labels=2), set()

    def look(stage, step):
        stages.add(stage)
        assert dynamics.labels.shape == (80,)
        with pytest.raises(RuntimeError, match="in use by another call"):
            dynamics.set_interaction(noise(80))
        with ThreadPoolExecutor(1) as other, pytest.raises(RuntimeError, match="in use"):
            other.submit(lambda: dynamics.labels).result()

    with pytest.raises(RuntimeError, match="cancelled"):
        dynamics.run(progress=lambda stage, step: step < 2)
    assert dynamics.run(progress=look).support > 0
    assert len(stages) == 2
