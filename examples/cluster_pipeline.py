"""Clusters in a scikit-learn pipeline, without being told how many clusters there are."""

from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import syncline

x, truth = make_blobs([50_000, 20_000, 5_000, 1_000, 300], n_features=16, random_state=0)
pipeline = make_pipeline(StandardScaler(), syncline.Clusterer())
labels = pipeline.fit_predict(x)
print(f"{pipeline[-1].n_clusters_} clusters")
print(f"Adjusted Rand index: {adjusted_rand_score(truth, labels):.2f}")
