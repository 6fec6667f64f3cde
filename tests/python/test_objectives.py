import gc
import pickle
import weakref

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.integrate import solve_ivp
from sklearn.base import clone

import syncline
from syncline import Objective, ObjectiveDictionary, OwnFeatures, UnderdeterminedWarning
from syncline.expansions import PolynomialTerms, RandomUnits

T = np.linspace(0, 2, 120)
GOALS = np.array([[1.0, 0], [-1, 1], [0, -2]])
RANDOM = np.random.default_rng(0)
TASKS = RANDOM.uniform(0.1, 1, (30, 3))


def show(task, start):
    """Each primitive is half the squared distance from its goal."""
    goal = task @ GOALS / task.sum()
    return T, goal + np.exp(-task.sum() * T)[:, None] * (start - goal)


SHOWN = [show(task, RANDOM.normal(size=2)) for task in TASKS]


def bowl_slopes(points):
    return points[:, None] - GOALS


def bowls(points):
    return (bowl_slopes(points) ** 2).sum(axis=2) / 2


def test_a_descent_agrees_with_scipy():
    def gradient(q):
        return [np.sin(3 * q[0]) + q[1], q[0] + q[1] ** 3]

    def velocity(_, q):
        return -2 * np.array(gradient(q))

    expected = solve_ivp(velocity, (0, 2), [1, 0.5], t_eval=T[::17], rtol=1e-11, atol=1e-12)
    assert_allclose(syncline.descend(gradient, [1, 0.5], T[::17], rate=2), expected.y.T, atol=1e-6)


def test_the_short_way_imitates_a_new_task_from_a_new_start():
    dictionary = ObjectiveDictionary(n_primitives=3, features=PolynomialTerms(2)).fit(SHOWN)
    task = np.array([0.2, 0.9, 0.4])
    coefficients = dictionary.infer([show(task, [2, 2]), show(task, [-2, 0])])
    assert_allclose(dictionary.imitate(coefficients, [0, 3], T), show(task, [0, 3])[1], atol=2e-3)
    assert dictionary.coefficients_.shape == (30, 3)
    assert dictionary.converged_
    assert (np.diff(dictionary.losses_) <= 0).all()


def test_known_coefficients_give_back_the_primitives():
    dictionary = ObjectiveDictionary(features=OwnFeatures(bowl_slopes, bowls)).fit(SHOWN, TASKS)
    assert_allclose(dictionary.weights_, np.eye(3), atol=1e-3)
    assert_allclose(dictionary.infer(SHOWN[4]), TASKS[4], atol=1e-3)
    points = SHOWN[0][1]
    assert_allclose(dictionary.costs(points), bowls(points), atol=5e-3)
    assert_allclose(dictionary.gradients(points), bowl_slopes(points), atol=5e-3)
    assert dictionary.gradients(points[:0]).shape == (0, 3, 2)


@pytest.mark.parametrize(
    "convert",
    [
        lambda shown: ((t.tolist(), x.tolist()) for t, x in shown),
        lambda shown: [[t[:, None], np.asfortranarray(x)] for t, x in shown],
        lambda shown: tuple((pd.Series(t), pd.DataFrame(x, columns=["a", "b"])) for t, x in shown),
    ],
)
def test_demonstrations_come_in_many_forms(convert):
    expected = Objective().fit(SHOWN[:2]).weights_
    assert_array_equal(Objective().fit(convert(SHOWN[:2])).weights_, expected)


def test_columns_in_another_order_are_refused():
    frame = pd.DataFrame(SHOWN[0][1], columns=["a", "b"])
    with pytest.raises(ValueError, match=r"demonstration 1: .*\['b', 'a'\]"):
        Objective().fit([(T, frame), (T, frame[["b", "a"]])])
    with pytest.raises(ValueError, match=r"\['b', 'a'\]"):
        Objective().fit((T, frame)).imitate(frame[["b", "a"]].iloc[0], T)


def test_it_says_when_coefficients_stay_open():
    still, step = (T, np.ones((120, 2))), (T[:2], SHOWN[0][1][:2])
    with pytest.warns(UnderdeterminedWarning, match="2 of the demonstrations, first number 30"):
        dictionary = ObjectiveDictionary(3, restarts=1).fit([*SHOWN, still, step])
    assert dictionary.underdetermined_ == [30, 31]
    with pytest.warns(UnderdeterminedWarning, match="stands still"):
        assert not dictionary.infer(still).any()
    with pytest.warns(UnderdeterminedWarning, match="only 2 combinations of its 3"):
        assert_allclose(dictionary.infer(step), dictionary.coefficients_[31], rtol=1e-4)
    with pytest.warns(UnderdeterminedWarning, match="nothing moves"):
        assert_array_equal(Objective().fit(still).imitate([3, 4], [0, 1]), [[3, 4], [3, 4]])


@pytest.mark.parametrize("features", [None, PolynomialTerms(3), OwnFeatures(bowl_slopes)])
def test_models_are_saved_and_pickled(features, tmp_path):
    model = clone(ObjectiveDictionary(2, features=features, sparse=True, restarts=1)).fit(SHOWN)
    model.save(tmp_path / "model.npz")
    own = features if isinstance(features, OwnFeatures) else None
    loaded = ObjectiveDictionary.load(tmp_path / "model.npz", features=own)
    for copy in (loaded, pickle.loads(pickle.dumps(model))):
        assert repr(copy) == repr(model)
        assert_array_equal(copy.infer(SHOWN[0]), model.infer(SHOWN[0]))
    if own:
        with pytest.raises(ValueError, match="a saved model does not hold them"):
            ObjectiveDictionary.load(tmp_path / "model.npz").infer(SHOWN[0])


def test_a_model_in_a_cycle_with_its_features_is_collected():
    class Robot:
        def slopes(self, points):
            return bowl_slopes(points)

    robot = Robot()
    robot.model = Objective(OwnFeatures(robot.slopes)).fit(SHOWN[0])
    robot = weakref.ref(robot)
    gc.collect()
    assert robot() is None


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Objective().fit([]), "no demonstrations"),
        (lambda: Objective().fit([x for _, x in SHOWN]), "demonstration 0 is not a pair"),
        (lambda: Objective(RandomUnits()).fit(SHOWN), "use RadialBases"),
        (lambda: Objective(OwnFeatures(lambda q: q[:, :, None])).fit(SHOWN), r"features, 2\)"),
        (lambda: Objective(OwnFeatures(lambda q: int("x"))).fit(SHOWN), "invalid literal"),
        (lambda: Objective(OwnFeatures(bowl_slopes)).fit(SHOWN).costs([[0, 0]]), "values"),
        (lambda: Objective().fit(SHOWN).imitate([0], T), "has 1 numbers, but needs 2"),
        (lambda: ObjectiveDictionary(0).fit(SHOWN), "use 1 to 64"),
        (lambda: ObjectiveDictionary().fit(SHOWN, TASKS[1:]), "29 rows of coefficients"),
        (lambda: syncline.descend(lambda q: [1], [0, 0], T), "1 numbers, not 2"),
    ],
)
def test_errors_name_their_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()
