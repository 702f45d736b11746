import _thread
import threading

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.base import clone

from gostyle._core.learn import lapack
from gostyle.learn import PCA, RBFNetwork, linalg
from gostyle.learn.ridge import Moments, RidgeSolver

X = np.random.default_rng(0).normal(size=(40, 60))
each_estimator = pytest.mark.parametrize("estimator", [PCA(3), RBFNetwork(10, random_state=0)], ids=str)


@each_estimator
def test_interrupt_does_not_wait_for_lapack(estimator, monkeypatch):
    released, finished = threading.Event(), threading.Event()

    def block_until_released(*_):
        _thread.interrupt_main()
        released.wait(10)
        finished.set()

    monkeypatch.setattr(linalg, "_MIN_BACKGROUND_WORK", 0)
    monkeypatch.setattr(lapack, "diagonalize", block_until_released)
    monkeypatch.setattr(lapack, "compute_largest_eigenpairs", block_until_released)
    with pytest.raises(KeyboardInterrupt):
        clone(estimator).fit(X, X[:, 0])
    assert not finished.is_set()
    released.set()


@each_estimator
def test_background_thread_gives_same_result(estimator, monkeypatch):
    method = "transform" if isinstance(estimator, PCA) else "predict"
    expected = getattr(clone(estimator).fit(X, X[:, 0]), method)(X)
    monkeypatch.setattr(linalg, "_MIN_BACKGROUND_WORK", 0)
    assert_array_equal(getattr(clone(estimator).fit(X, X[:, 0]), method)(X), expected)
    with pytest.raises(np.linalg.LinAlgError, match="posv"):
        linalg.solve_positive_definite(-np.eye(2), np.ones((1, 2)))


@pytest.mark.parametrize(
    ("function", "arguments", "message"),
    [
        (lapack.diagonalize, [np.ones((2, 3))], "square"),
        (lapack.diagonalize, [np.ones((0, 0))], "square"),
        (lapack.diagonalize_generalized, [np.eye(2), np.eye(3)], "metric must be 2 x 2"),
        (lapack.compute_largest_eigenpairs, [np.eye(2), 3], "count"),
        (lapack.solve_positive_definite, [np.eye(2), np.ones((1, 3))], "cannot solve"),
    ],
)
def test_kernels_check_sizes(function, arguments, message):
    with pytest.raises(ValueError, match=message):
        function(*arguments)


def test_removing_rows_matches_recomputed_moments():
    hidden, targets, weights = X[:, :7] + 3, X[:, 7:9] - 2, np.linspace(1, 3, 40)
    actual = Moments.compute(hidden, targets, weights).remove_rows(hidden[:9], targets[:9], weights[:9])
    for name, expected in vars(Moments.compute(hidden[9:], targets[9:], weights[9:])).items():
        assert_allclose(getattr(actual, name), expected, atol=1e-10)


def test_loo_error_with_kernel_penalty_matches_refits():
    kernel = np.exp(-cdist(X[:8, :3], X[:8, :3], "sqeuclidean") / 4)
    hidden, targets = np.exp(-cdist(X[:, :3], X[:8, :3], "sqeuclidean") / 4), np.sin(X[:, :2])
    weights, decay = np.linspace(1, 3, 40), 0.01
    design = np.c_[hidden, np.ones(40)]
    penalty = np.pad(kernel, (0, 1)) * decay * (1 - kernel.mean()) * weights.sum()

    def fit_reference(row_weights):
        return np.linalg.solve(design.T * row_weights @ design + penalty, design.T * row_weights @ targets)

    held_out = np.array([design[row] @ fit_reference(weights * (np.arange(40) != row)) for row in range(40)])
    expected = np.average(np.square(held_out - targets).mean(axis=1), weights=weights)
    solver = RidgeSolver(Moments.compute(hidden, targets, weights), kernel)
    assert_allclose(solver.solve(decay)(hidden), design @ fit_reference(weights), atol=1e-8)
    assert_allclose(solver.compute_loo_errors(hidden, targets, weights, weights, [decay]), [expected])
