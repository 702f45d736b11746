"""Conventions of every estimator in gostyle.learn. To cover a new one, add it to ESTIMATORS."""

import _thread
import threading

import numpy as np
import pytest
from command_line import EXAMPLES
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import gostyle
from gostyle.learn import (
    PCA,
    KMeans,
    KNNRegressor,
    KohonenMap,
    RBFCommitteeClassifier,
    RBFCommitteeRegressor,
    RBFNetwork,
    RPropRegressor,
)

ESTIMATORS = [
    PCA(),
    KNNRegressor(),
    KohonenMap((4, 3), n_iter=300, random_state=0),
    RPropRegressor((8,), max_iter=50, random_state=0),
    KMeans(random_state=0),
    RBFNetwork(random_state=0),
    RBFCommitteeClassifier(radius_scales=[1.5, 0.5], max_members=4, workers=1, random_state=0),
    RBFCommitteeRegressor(radius_scales=[1.5, 0.5], max_members=4, workers=1, random_state=0),
]

# Fits that take far longer than the test waits.
SLOW_ESTIMATORS = [
    KohonenMap((200, 200), n_iter=10**12),
    RPropRegressor(max_iter=10**12, tol=0, weight_decay=1),
    KMeans(3000, tol=0),
    RBFNetwork(np.eye(8), max_iter=10**12, tune_units=True),
    RBFCommitteeRegressor(20, [1] * 100, noise=0.1, workers=2),
]

each_estimator = pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda e: type(e).__name__)


def make_data(dtype=np.float64):
    X = np.random.default_rng(0).normal(size=(60, 5)).astype(dtype)
    return X, (X[:, 0] + X[:, 1] > 0).astype(dtype)


def compute_output(estimator, X):
    return estimator.transform(X) if hasattr(estimator, "transform") else estimator.predict(X)


@parametrize_with_checks(ESTIMATORS)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@each_estimator
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_result_independent_of_memory_order(estimator, dtype):
    X, y = make_data(dtype)
    expected = compute_output(clone(estimator).fit(X, y), X)
    for layout in (X.copy(), np.asfortranarray(X), np.repeat(X, 2, axis=1)[:, ::2]):
        np.testing.assert_array_equal(compute_output(clone(estimator).fit(layout, y), layout), expected)


@each_estimator
@pytest.mark.parametrize(("fit_dtype", "query_dtype"), [(np.float32, np.float64), (np.float64, np.float32)])
def test_query_dtype_may_differ_from_fit_dtype(estimator, fit_dtype, query_dtype):
    X, y = make_data(fit_dtype)
    model = clone(estimator).fit(X, y)
    np.testing.assert_allclose(
        compute_output(model, (X + 0.5).astype(query_dtype)), compute_output(model, X + 0.5), atol=1e-3
    )


@each_estimator
@pytest.mark.parametrize(
    ("X", "message"),
    [
        (np.full((60, 5), np.nan), "NaN"),
        (np.full((60, 5), np.inf), "infinity"),
        (np.full((60, 5), 1e30, np.float32), "overflow float32"),
        (np.empty((0, 5)), "0 sample"),
        (np.empty((60, 0)), "0 feature"),
        (np.ones(60), "2D array"),
        (np.ones((60, 5, 2)), "dim 3"),
    ],
)
def test_invalid_input_raises(estimator, X, message):
    with pytest.raises(ValueError, match=message):
        clone(estimator).fit(X, make_data()[1][: len(X)])
    with pytest.raises(ValueError, match=message):
        compute_output(clone(estimator).fit(*make_data()), X)


@each_estimator
def test_unfitted_estimator_raises(estimator):
    with pytest.raises(NotFittedError):
        compute_output(clone(estimator), make_data()[0])


@each_estimator
def test_constant_features_give_finite_output(estimator):
    X, y = make_data()
    assert np.isfinite(compute_output(clone(estimator).fit(np.ones_like(X), y), X)).all()


@pytest.mark.parametrize("estimator", SLOW_ESTIMATORS, ids=lambda e: type(e).__name__)
def test_fit_releases_gil_and_is_interruptible(estimator):
    model, X = clone(estimator), np.random.default_rng(0).normal(size=(100_000, 8))
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.2, _thread.interrupt_main).start()
        model.fit(X, np.sin(X[:, 0]))
    with pytest.raises(NotFittedError):
        compute_output(model, X)


@each_estimator
def test_pipeline_with_pattern_vectorizer(estimator):
    sides = gostyle.read_games(EXAMPLES).both_sides()
    samples, y = [sides[[index]] for index in range(len(sides))], sides.sides
    pipeline = make_pipeline(gostyle.PatternVectorizer(30), clone(estimator)).fit(samples, y)
    vectors = gostyle.PatternVectorizer(30).fit_transform(samples)
    np.testing.assert_allclose(
        compute_output(pipeline, samples), compute_output(clone(estimator).fit(vectors, y), vectors)
    )
