import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import syncline
from problems import PHOTO, TRUTH, circles, halves, noise, planted, support_of, vectors
from syncline import gestalt


@pytest.mark.parametrize("method", ["kuramoto", "clm"])
def test_a_matrix_gives_its_groups_and_their_support(method):
    result = syncline.group(planted(), method=method, device="cpu", threads=1)
    assert_array_equal(result.labels, TRUTH, strict=True)
    assert result.support == support_of(planted(), TRUTH)
    assert (result.groups, result.converged, result.device) == (3, True, "cpu")
    assert result.steps > 0


def test_options_reach_the_core():
    f = noise(60)
    assert syncline.group(f, separation=100).groups == 60
    assert syncline.group(f, ground=np.float32(1e4)).groups == 0
    cut = syncline.group(f, max_steps=np.int64(1), finish=np.False_, labels=2)
    assert (cut.steps, cut.converged) == (1, False)
    assert cut.groups <= 4
    supports = [syncline.group(f, seed=seed, effort="fast").support for seed in (0, None, 1)]
    assert supports[0] == supports[1] != supports[2]


@pytest.mark.parametrize(
    ("option", "value", "message"),
    [
        ("method", "CLM", "method is 'CLM'; it must be one of 'kuramoto', 'clm'"),
        ("seed", -1, "seed is -1; it must be a whole number"),
        ("max_steps", 1.5, "max_steps is 1.5"),
        ("separation", "1", "separation is '1'; it must be a number"),
        ("finish", "no", "finish is 'no'"),
        ("progress", 3, "progress is 3"),
        ("device", "gpu", "the device is 'gpu'"),
        ("threads", -2, "threads is -2"),
        ("start", [0.5] * 33, "start holds 0.5"),
        ("start", [2**32] * 33, "start holds 4294967296"),
        ("significance", [0] * 33, r"significance\[0\] is 0"),
        *[(name, np.nan, name) for name in ("coupling", "time_step", "base_frequency")],
        *[(name, -1, name) for name in ("update_share", "inhibition", "cooling", "labels")],
        *[(name, "x", name) for name in ("storage", "normalization", "effort")],
    ],
)
def test_a_bad_option_is_named(option, value, message):
    with pytest.raises(ValueError, match=message):
        syncline.group(planted(), **{option: value})


def test_the_typed_options_are_those_of_the_core():
    with pytest.raises(TypeError, match="there is no option 'sed'") as error:
        syncline.group(planted(), sed=1)
    listed = str(error.value).split("the options are ")[1].split(", ")
    assert set(listed) == set(syncline.GroupingOptions.__annotations__)


def test_errors_keep_their_kind_and_text():
    with pytest.raises(ValueError, match="not symmetric: row 0, column 1 holds 1"):
        syncline.group([[0, 1], [2, 0]])
    with pytest.raises(MemoryError, match="GB of memory"):
        syncline.group(gestalt.similarity(np.arange(2e6), 1))
    with pytest.raises(RuntimeError, match="cannot use the device 'cuda:99'"):
        syncline.group(planted(), device="cuda:99")


def test_a_start_keeps_its_labels():
    before = syncline.group(planted(), start=TRUTH + 5)
    assert_array_equal(before.labels, TRUTH + 5)
    merged = syncline.group(planted(np.minimum(TRUTH, 1)), start=pickle.loads(pickle.dumps(before)))
    again = syncline.group(planted(), start=merged)
    assert_array_equal(again.labels, np.array([5, 6, 8])[TRUTH])


@pytest.mark.parametrize("metric", ["cosine", "euclidean"])
def test_vectors(metric):
    x = vectors()
    result = syncline.group_features(x, metric=metric)
    assert_array_equal(result.labels, TRUTH)
    unit = x / np.linalg.norm(x, axis=1, keepdims=True)
    alike = unit @ unit.T if metric == "cosine" else -((x[:, None] - x) ** 2).sum(axis=2)
    assert_allclose(result.support, support_of(alike - result.separation, TRUTH), 1e-4)


def test_edges_by_position_and_by_name():
    edges, truth = circles()
    assert_array_equal(syncline.group_edges(edges).labels, truth)
    frame = pd.DataFrame({"Theta": edges[:, 2], "id": "a", "Y": edges[:, 1], "X": edges[:, 0]})
    assert_array_equal(syncline.group_edges(frame).labels, truth)
    assert_array_equal(syncline.group(syncline.contour_interaction(edges)).labels, truth)


def test_laws_combine_as_their_values_do():
    places, shades = np.random.default_rng(0).random((2, 20, 2))
    near = np.exp(-((places[:, None] - places) ** 2).sum(axis=2) / 2)
    alike = np.exp(-((shades[:, None, 0] - shades[:, 0]) ** 2) / (2 * 0.3**2))
    law = np.float64(2) * gestalt.proximity(places, 1) * (1 - gestalt.similarity(shades[:, 0], 0.3))
    law = sum([law, -gestalt.custom(20, lambda a, b: a + b > 20)]) - 0.25
    expected = 2 * near * (1 - alike) - (np.add.outer(range(20), range(20)) > 20) - 0.25
    matrix, separation = gestalt.evaluate(law)
    assert_allclose(np.triu(matrix.toarray() - separation, 1), np.triu(expected, 1), atol=1e-5)
    result = syncline.group(law)
    assert_allclose(result.support, support_of(expected, result.labels), 1e-4)


def test_the_laws_of_contours():
    edges, truth = circles()
    smooth = gestalt.continuation(edges) * gestalt.proximity(edges[:, :2], 15) - 1e-3
    assert_array_equal(syncline.group(smooth).labels, truth)
    assert_array_equal(syncline.group(gestalt.closure(edges) - 0.5).labels, truth)
    with pytest.raises(ZeroDivisionError):
        syncline.group(gestalt.custom(3, lambda a, b: b / a))


def test_an_image_and_its_overlay():
    image, truth = halves()
    result = syncline.group_image(image)
    assert_array_equal(result.labels, truth)
    assert_array_equal(syncline.group_image(image, start=truth + 4).labels, truth + 4)
    overlay = syncline.draw_overlay(image, result)
    assert (overlay.shape, overlay.dtype) == (image.shape, np.uint8)
    assert (overlay[:, 38] != overlay[:, 50]).any()
    with pytest.raises(ValueError, match=r"start has the shape \(64, 48\), but needs \(48, 64\)"):
        syncline.group_image(image, start=truth.T)
    with pytest.raises(ValueError, match="channels last"):
        syncline.group_image(image.transpose(2, 0, 1))
    with pytest.raises(ValueError, match="not the name of a file"):
        syncline.group_image(PHOTO)


@pytest.mark.parametrize("mode", ["P", "CMYK", "YCbCr", "RGBA", "L"])
def test_a_pillow_image_is_read_by_its_colours(mode):
    image = Image.open(PHOTO).reduce(8).convert(mode)
    expected = syncline.group_image(np.asarray(image.convert("RGB")))
    assert_array_equal(syncline.group_image(image).labels, expected.labels)


@pytest.mark.parametrize("cue", ["color", "texture", "cells", "contour"])
def test_a_photo_gives_what_the_command_does(cue, tmp_path):
    command = ["syncline", "group", PHOTO, "--cue", cue, "--seed", "3", "-o", tmp_path / "l.npy"]
    subprocess.run(command, check=True)
    result = syncline.group_image(Image.open(PHOTO), cue=cue, seed=3)
    assert_array_equal(result.labels, np.load(tmp_path / "l.npy"))


def test_the_import_loads_nothing_optional():
    code = "import sys, syncline; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"sklearn", "scipy", "pandas", "torch", "PIL"} & set(loaded)


@pytest.mark.parametrize("seed", range(20, 30))
def test_refinement_terminates_on_tied_affinities(seed):
    random = np.random.default_rng(seed)
    classes = random.integers(0, 4, 1025)
    values = 40 * random.normal(size=(4, 1))[classes] + 4 * random.normal(size=(1025, 1))
    remaining_calls = iter(range(2000, -1, -1))
    result = syncline.group_features(
        np.trunc(values), progress=lambda *_: next(remaining_calls) > 0
    )
    signs = np.sign(np.trunc(values[:, 0]))
    assert not set(result.labels[signs > 0]) & set(result.labels[signs < 0])
