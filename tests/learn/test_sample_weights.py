import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import cluster
from sklearn.base import clone
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsRegressor

from gostyle.learn import (
    KMeans,
    RBFCommitteeClassifier,
    RBFCommitteeRegressor,
    RBFNetwork,
    RPropRegressor,
    sample_weights,
)

X = np.random.default_rng(0).normal(size=(60, 3))
Y = (X[:, 0] * X[:, 1] > 0).astype(float)
PREDICTORS = [
    RPropRegressor((8,), max_iter=60, weight_decay=0.1, random_state=0),
    RBFNetwork(20, random_state=0),
    RBFCommitteeClassifier(workers=1, random_state=0),
    RBFCommitteeRegressor(workers=1, random_state=0),
    RBFCommitteeRegressor(20, 0.7, network=Ridge(0.01), random_state=0),
    RBFCommitteeRegressor(20, 0.7, network=KNeighborsRegressor(), random_state=0),
]
each_estimator = pytest.mark.parametrize(
    "estimator", [KMeans(5, random_state=0), *PREDICTORS], ids=lambda estimator: type(estimator).__name__
)


def fit_and_apply(estimator, features, targets, weights=None):
    model = clone(estimator).fit(features, targets, sample_weight=weights)
    method = next(name for name in ("transform", "decision_function", "predict") if hasattr(model, name))
    return getattr(model, method)(X)


@each_estimator
@pytest.mark.parametrize("limits", [(1, 2), (0, 2), (0, 4)], ids=["ones", "mask", "counts"])
def test_integer_weights_equal_repeated_rows(estimator, limits):
    counts = np.random.default_rng(1).integers(*limits, size=len(X))
    expected = fit_and_apply(estimator, X.repeat(counts, axis=0), Y.repeat(counts))
    assert_allclose(fit_and_apply(estimator, X, Y, counts), expected, atol=1e-7)


@pytest.mark.parametrize("estimator", PREDICTORS, ids=lambda estimator: type(estimator).__name__)
def test_heavier_of_two_conflicting_labels_wins(estimator):
    labels = (X[:, 0] > 0).astype(float)
    features, targets = np.vstack([X, X + 1e-3]), np.r_[labels, 1 - labels]
    for weights, expected in (([2.5, 0.01], labels), ([0.01, 2.5], 1 - labels)):
        model = clone(estimator).fit(features, targets, sample_weight=np.repeat(weights, len(X)))
        assert np.mean(np.round(model.predict(X)) == expected) > 0.8


@each_estimator
@pytest.mark.parametrize("weights", [-np.ones(60), np.full(60, np.nan), np.zeros(60), np.ones(59), 1e300])
def test_invalid_weights_raise(estimator, weights):
    with pytest.raises(ValueError, match="sample_weight"):
        clone(estimator).fit(X, Y, sample_weight=weights)


@pytest.mark.parametrize("max_exponent", [1, 14])
def test_weighted_kmeans_matches_scikit_learn(max_exponent):
    weights = 10 ** np.random.default_rng(1).uniform(-1, max_exponent, len(X))
    weights[-5:] = 0
    actual = KMeans(4, init=X[:4], min_cluster_size=1, tol=0).fit(X, sample_weight=weights)
    expected = cluster.KMeans(4, init=X[:4], tol=0).fit(X, sample_weight=weights)
    assert_array_equal(actual.labels_, expected.labels_)
    assert_allclose(actual.cluster_centers_, expected.cluster_centers_)
    assert actual.inertia_ == pytest.approx(expected.inertia_)
    assert actual.score(X, sample_weight=weights) == pytest.approx(-expected.inertia_)


def test_class_with_zero_weight_is_dropped():
    labels = np.array(["a", "b", "c"])[np.arange(60) % 3]
    model = RBFCommitteeClassifier(5, 1).fit(X, labels, sample_weight=labels != "b")
    assert model.classes_.tolist() == ["a", "c"]


def test_rows_with_equal_hashes_are_not_merged(monkeypatch):
    monkeypatch.setattr(sample_weights, "hash_rows", lambda *_: None)
    rows, weights = sample_weights.merge_duplicate_rows(None, X[[0, 0, 1, 2]])
    assert rows.tolist() == [0, 2, 3] and weights.tolist() == [2, 1, 1]
