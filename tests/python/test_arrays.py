"""Whatever holds the numbers, the groups are the same."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

import syncline
from problems import TRUTH, halves, planted, vectors


def unaligned(f):
    return np.frombuffer(b"x" + f.tobytes(), f.dtype, offset=1).reshape(f.shape)


def field(f):
    records = np.zeros(f.shape, [("tag", "u1"), ("value", "f4")])
    records["value"] = f
    return records["value"]


TYPES = ["e", "f", "d", "g", "b", "i2", "i4", "q", ">f4", ">i8", "O"]
FORMS = {
    **{name: lambda f, name=name: f.astype(name) for name in TYPES},
    "list": np.ndarray.tolist,
    "fortran": np.asfortranarray,
    "part": lambda f: np.pad(f, 2)[2:-2, 2:-2],
    "every other": lambda f: f.repeat(2, 0).repeat(2, 1)[::2, ::2],
    "backwards": lambda f: f[::-1, ::-1].copy()[::-1, ::-1],
    "unaligned": unaligned,
    "field": field,
    "read-only": lambda f: np.broadcast_to(f, f.shape),
    "masked": np.ma.masked_invalid,
    "memoryview": memoryview,
    "frame": pd.DataFrame,
    "nullable frame": lambda f: pd.DataFrame(f).convert_dtypes(),
    **{kind: getattr(sparse, kind) for kind in ("csr_array", "csc_matrix", "coo_array")},
    **{kind: getattr(sparse, kind) for kind in ("lil_array", "dok_matrix", "bsr_array")},
}


@pytest.mark.parametrize("form", FORMS)
def test_any_form_of_matrix_or_vectors(form):
    assert_array_equal(syncline.group(FORMS[form](planted())).labels, TRUTH, strict=True)
    x = (30 * vectors()).round().astype(np.float32)
    assert_array_equal(syncline.group_features(FORMS[form](x)).labels, TRUTH, strict=True)


def test_booleans_and_views_of_images():
    assert_array_equal(syncline.group(planted() > 0, separation=0.5).labels, TRUTH)
    image, truth = halves()
    assert_array_equal(syncline.group_image(image[:, ::-1, ::-1]).labels, truth[:, ::-1])
    assert_array_equal(syncline.group_image(truth == 1).labels, truth)


@pytest.mark.parametrize("form", ["f", "d", "part", "fortran", "read-only", "frame"])
def test_a_matrix_is_not_copied_on_its_way_in(form):
    f = FORMS[form](planted(np.arange(500) % 3))
    tracemalloc.start()
    labels = syncline.group(f).labels
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 500 * 500 / 4
    assert not labels.flags.owndata
    assert labels.flags.writeable


@pytest.mark.parametrize("form", ["f", "fortran", "nullable frame", "masked", "csc_matrix"])
def test_a_missing_entry_is_named(form):
    f = planted()
    f[5, 3] = np.nan
    with pytest.raises(ValueError, match="NaN at row 5, column 3"):
        syncline.group(FORMS[form](f))


@pytest.mark.parametrize(
    ("f", "message"),
    [
        (None, "must be an array, but is a NoneType"),
        ([1, 2], r"has the shape \(2,\)"),
        (3, r"has the shape \(\)"),
        ([[1, 2], [3]], "is not an array"),
        (np.zeros((0, 0)), "is empty"),
        (np.zeros((2, 3)), "not square"),
        (sparse.eye_array(2, 3), "not square"),
        (np.eye(2) * 1j, "real numbers"),
        (sparse.eye_array(2) * 1j, "real numbers"),
        ([["a"]], "real numbers"),
        (pd.DataFrame({"name": ["a", "b"], "x": [1, 2]}), "the column 'name'"),
        (np.ma.masked_equal([[0, 7], [7, 0]], 7), "NaN at row 0, column 1"),
    ],
)
def test_what_is_no_matrix_is_refused(f, message):
    with pytest.raises(ValueError, match=message):
        syncline.group(f)
