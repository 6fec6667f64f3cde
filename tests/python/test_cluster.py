import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import check_estimator

from problems import TRUTH, planted, vectors
from syncline import Clusterer


@pytest.mark.parametrize(
    "options", [{}, {"method": "clm"}, {"metric": "cosine"}], ids=lambda options: str(options)
)
def test_scikit_learn_accepts_it(options):
    results = check_estimator(Clusterer(**options), on_skip=None)
    assert "check_clustering" in {r["check_name"] for r in results if r["status"] == "passed"}


@pytest.mark.parametrize("centres", [[[0, 0], [10, 0], [20, 0]], 12 * np.eye(7)])
def test_it_finds_blobs_and_their_number(centres):
    x, truth = make_blobs(600, centers=centres, random_state=0)
    clusterer = Clusterer().fit(x + 1000)
    assert clusterer.n_clusters_ == len(centres)
    assert adjusted_rand_score(clusterer.labels_, truth) == 1


@pytest.mark.parametrize("shape", [(200, 1), (500, 2), (5000, 2), (500, 5), (500, 40)])
def test_a_single_cloud_is_one_cluster(shape):
    x = np.random.default_rng(0).normal(size=shape) * np.linspace(1, 3, shape[1])
    assert Clusterer().fit(x).n_clusters_ == 1


def test_the_other_metrics():
    lengths = np.geomspace(1, 1000, len(TRUTH))[:, None]
    assert_array_equal(Clusterer(metric="cosine").fit_predict(lengths * vectors()), TRUTH)
    for f in (planted(), sparse.coo_array(planted())):
        assert_array_equal(Clusterer(metric="precomputed").fit_predict(f), TRUTH)
    with pytest.raises(ValueError, match="metric is 'l1'"):
        Clusterer(metric="l1").fit(vectors())
