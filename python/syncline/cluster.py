"""Grouping as a scikit-learn clusterer."""

from typing import Any, Literal, Self

import numpy as np

try:
    from sklearn.base import BaseEstimator, ClusterMixin
    from sklearn.utils.validation import validate_data
except ImportError as error:
    error.add_note("The Clusterer needs scikit-learn 1.6 or later: pip install -U scikit-learn")
    raise

from syncline import _arrays
from syncline._frameworks import framework_of
from syncline.grouping import group, group_features
from syncline.learning import InteractionModel
from syncline.options import Array, Effort, GroupingOptions, Method, Metric


class Clusterer(ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """Clusters by `group_features` or `group`, and finds the number of clusters.

    Args:
        metric: "euclidean", "cosine", or "precomputed" if X is an interaction matrix: positive
            entries attract and negative ones repel. It is not a matrix of distances.
        model: From `learn`, in place of the metric.
        separation, ground, method, effort, max_steps, seed, device, threads: See `GroupingOptions`.

    Attributes:
        labels_: From 0, larger clusters first, and -1 for the ground.
        n_clusters_: Their number, without the ground.
        support_, separation_, converged_: See `Grouping`.
        n_iter_: The steps that the dynamics took.

    >>> Clusterer().fit_predict([[1.0], [1.1], [5.0], [5.2], [0.9]])
    array([0, 0, 1, 1, 0], dtype=int32)
    """

    def __init__(
        self,
        *,
        metric: Metric | Literal["precomputed"] = "euclidean",
        model: InteractionModel | None = None,
        separation: float | None = None,
        ground: float | None = None,
        method: Method = "kuramoto",
        effort: Effort = "normal",
        max_steps: int = 500,
        seed: int | None = 0,
        device: str = "auto",
        threads: int | None = None,
    ) -> None:
        self.metric = metric
        self.model = model
        self.separation = separation
        self.ground = ground
        self.method = method
        self.effort = effort
        self.max_steps = max_steps
        self.seed = seed
        self.device = device
        self.threads = threads

    def fit(self, X: Array, y: object = None) -> Self:
        """Clusters the rows of X. y is ignored."""
        metrics = ("euclidean", "cosine", "precomputed")
        if self.metric not in metrics:
            raise ValueError(f"metric is {self.metric!r}; it must be one of {metrics}")
        if self.metric == "precomputed" and self.model is not None:
            raise ValueError("a model judges vectors, so the metric cannot be 'precomputed'")
        # scikit-learn would copy another library's array to the host, or refuse it.
        x = validate_data(self, X, accept_sparse="csr", skip_check_array=bool(framework_of(X)))
        options = GroupingOptions(
            separation=self.separation,
            ground=self.ground,
            method=self.method,
            effort=self.effort,
            max_steps=self.max_steps,
            seed=self.seed,
            device=self.device,
            threads=self.threads,
        )
        if self.metric == "precomputed":
            result = group(x, **options)
        else:
            result = group_features(x, metric=self.metric, model=self.model, **options)
        self.labels_: np.ndarray[Any, np.dtype[np.int32]] = _arrays.to_numpy(
            result.labels, "labels"
        )
        self.n_clusters_ = result.groups
        self.support_ = result.support
        self.separation_ = result.separation
        self.converged_ = result.converged
        self.n_iter_ = result.steps
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.pairwise = self.metric == "precomputed"
        return tags
