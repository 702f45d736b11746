from itertools import pairwise

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from threadpoolctl import threadpool_limits

from gostyle._core.learn import rprop
from gostyle.learn.rprop import RPropRegressor, _add_mixtures, _Rows

NETWORKS = [(4, 1), (4, 3), (5, 8, 1), (3, 6, 4, 2), (3, 5, 1, 4, 1)]


def make_network(widths, rows=130, dtype=np.float64):
    rng = np.random.default_rng(0)
    shapes = (sum(a * b for a, b in pairwise(widths)), (rows, widths[0]), (rows, widths[-1]))
    return [rng.normal(size=shape).astype(dtype) for shape in shapes]


def predict_reference(widths, parameters, X):
    for layer, (inputs, outputs) in enumerate(pairwise(widths)):
        if layer:
            X = np.tanh(X)
            X[:, -1] = 1
        X = X @ parameters[: inputs * outputs].reshape(inputs, outputs)
        parameters = parameters[inputs * outputs :]
    return X


def compute_numerical_gradient(widths, parameters, X, Y, weights):
    def error(point):
        return np.mean(weights[:, None] * (predict_reference(widths, point, X) - Y) ** 2)

    return (
        np.array([error(parameters + h) - error(parameters - h) for h in 1e-6 * np.eye(len(parameters))])
        / 2e-6
    )


@pytest.mark.parametrize("widths", NETWORKS)
@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 1e-7), (np.float32, 1e-4)])
def test_outputs_and_gradient_agree_with_numpy(widths, dtype, tolerance):
    network = make_network(widths, dtype=dtype)
    parameters, X, Y = (array.astype(np.float64) for array in network)
    expected = predict_reference(widths, parameters, X)
    weights = np.linspace(0, 2, len(X))
    error, gradient = rprop.compute_error_and_gradient(widths, *network, weights.astype(dtype))
    assert_allclose(rprop.predict(widths, *network[:2]), expected, atol=tolerance)
    assert error == pytest.approx(np.mean(weights[:, None] * (expected - Y) ** 2), rel=tolerance)
    assert_allclose(gradient, compute_numerical_gradient(widths, parameters, X, Y, weights), atol=tolerance)


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 1e-13), (np.float32, 1e-6)])
def test_activation_matches_tanh(dtype, tolerance):
    x = np.concatenate([np.linspace(-25, 25, 20_001), [1e-20, -1e30, 1e30]]).astype(dtype)[:, None]
    assert_allclose(rprop.predict((1, 2, 1), np.array([1, 0, 1, 0], dtype), x), np.tanh(x), rtol=tolerance)


def test_training_follows_the_rprop_rule():
    widths = (3, 6, 4, 2)
    parameters, X, Y = make_network(widths)
    expected, steps, previous_gradient = (
        parameters.copy(),
        np.full_like(parameters, 0.05),
        np.zeros_like(parameters),
    )
    decay = np.linspace(0, 0.1, len(parameters))
    ones = np.ones(len(X))
    rprop.train_network(
        widths, parameters, X, Y, ones, X[:0], Y[:0], ones[:0], steps.copy(), decay, 0.1, 25, 0, 1
    )
    for _ in range(25):
        gradient = rprop.compute_error_and_gradient(widths, expected, X, Y, ones)[1] + decay * expected
        steps = np.minimum(
            steps
            * np.select([gradient * previous_gradient > 0, gradient * previous_gradient < 0], [1.2, 0.5], 1),
            0.1,
        )
        previous_gradient = np.where(gradient * previous_gradient < 0, 0, gradient)
        expected -= np.sign(previous_gradient) * steps
    assert_allclose(parameters, expected, atol=1e-12)


def test_kernel_checks_sizes():
    parameters, X, Y = make_network((5, 8, 1))
    ones = np.ones(len(X))
    for arguments in [
        ((5, 7, 1), parameters, X, Y),
        ((5,), parameters, X, Y),
        ((5, 8, 1), parameters, X[:, :4].copy(), Y),
        ((5, 8, 1), parameters, X, Y[1:]),
        ((5, 8, 1), parameters, X[:0], Y[:0]),
    ]:
        with pytest.raises(ValueError, match=r"widths|shapes"):
            rprop.compute_error_and_gradient(*arguments, ones)
    with pytest.raises(ValueError, match="130 row weights"):
        rprop.compute_error_and_gradient((5, 8, 1), parameters, X, Y, ones[1:])
    with pytest.raises(ValueError, match="each parameter"):
        rprop.train_network((5, 8, 1), parameters, X, Y, ones, X, Y, ones, np.ones(3), np.ones(3), 1, 1, 0, 1)


def make_data(samples, noise=0.0, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.uniform(-2, 2, (samples, 3))
    return X, np.column_stack([X[:, 0] * X[:, 1], np.cos(X[:, 2])]) + noise * rng.normal(size=(samples, 2))


@pytest.mark.parametrize("hidden", [(30,), 16, (12, 8)])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_learns_two_nonlinear_targets_in_any_units(hidden, dtype):
    X, Y = make_data(800)
    X, Y = (X * [1e-4, 1, 1e5] + [0, 300, 0]).astype(dtype), (Y * [1e6, 1e-3] + [0, 1]).astype(dtype)
    model = RPropRegressor(hidden, random_state=0).fit(X[:500], Y[:500])
    assert model.score(X[500:], Y[500:]) > 0.97


def test_no_hidden_layer_matches_ridge():
    X, Y = make_data(50, noise=0.1)
    model = RPropRegressor((), weight_decay=20, tol=0, random_state=0).fit(X, Y)
    X, Y = ((rows - rows.mean(axis=0)) / rows.std(axis=0) for rows in (X, Y))
    assert_allclose(model.coefs_[0], np.linalg.solve(X.T @ X + 20 * np.eye(3), X.T @ Y), atol=1e-5)


def test_loss_curve_ends_at_training_error():
    X, Y = make_data(40)
    model = RPropRegressor((5,), max_iter=1500, tol=0, random_state=0).fit(X, Y)
    assert model.n_iter_ == len(model.loss_curve_) - 1 == 1500
    assert model.loss_curve_[-1] == pytest.approx(1 - model.score(X, Y))


def test_stops_at_the_target_error():
    curve = RPropRegressor(tol=0.05, random_state=0).fit(*make_data(100)).loss_curve_
    assert curve[-1] <= 0.05 < curve[:-1].min()


def test_early_stopping_keeps_the_best_epoch():
    X, Y = make_data(120, noise=1)
    model = RPropRegressor(early_stopping=True, n_iter_no_change=7, random_state=0).fit(X, Y)
    best = int(model.validation_curve_.argmin())
    assert model.n_iter_ == best + 7
    predictions = model.predict(X)
    assert_array_equal(model.set_params(max_iter=best).fit(X, Y).predict(X), predictions)


def test_mixtures_use_the_same_convex_coefficients_on_both_sides():
    targets = np.random.default_rng(0).normal(size=(10, 2))
    rows = _Rows(np.eye(10), targets, np.arange(1.0, 11))
    coefficients, mixed, weights = _add_mixtures(rows, 200, 3, np.random.default_rng(1))
    assert_allclose(weights, coefficients @ rows.weights)
    assert_array_equal(coefficients[:10], np.eye(10))
    assert (
        len(coefficients) == 210
        and coefficients.min() == 0
        and np.count_nonzero(coefficients, axis=1).max() == 3
    )
    assert_allclose(coefficients.sum(axis=1), 1)
    assert_allclose(mixed, coefficients @ targets)


def test_augmentation_improves_linear_interpolation():
    X = np.random.default_rng(0).normal(size=(12, 4))
    y = np.random.default_rng(1).normal(size=12)
    midpoints, expected = (X[1:] + X[:-1]) / 2, (y[1:] + y[:-1]) / 2
    plain, augmented = (
        np.mean(
            (
                RPropRegressor(augment=n, augment_parents=2, random_state=0).fit(X, y).predict(midpoints)
                - expected
            )
            ** 2
        )
        for n in (0, 1000)
    )
    assert augmented < plain / 2


@pytest.mark.parametrize("hidden", [30, 300])
def test_result_independent_of_blas_threads(hidden):
    X = np.random.default_rng(0).normal(size=(500, 400)).astype(np.float32)
    predictions = []
    for threads in (1, 2):
        with threadpool_limits(threads):
            predictions.append(RPropRegressor(hidden, max_iter=5, random_state=0).fit(X, X[:, 0]).predict(X))
    assert_array_equal(*predictions)


@pytest.mark.parametrize(
    "options",
    [
        {"hidden": (3, 0)},
        {"hidden": 2.5},
        {"max_iter": 0},
        {"tol": -1},
        {"weight_decay": np.inf},
        {"augment": -1},
        {"augment_parents": 1},
        {"validation_fraction": 1, "early_stopping": True},
        {"n_iter_no_change": 0},
    ],
)
def test_invalid_option_error_names_option(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        RPropRegressor(**options).fit(*make_data(20))
