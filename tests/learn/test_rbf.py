import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.linear_model import Ridge, RidgeCV

from gostyle._core.learn.bcm import Objective
from gostyle.learn.rbf import RBFNetwork

SAMPLES, FEATURES, UNITS, OUTPUTS, DECAY = 150, 3, 5, 2, 0.1
each_mode = pytest.mark.parametrize("tune", [False, True], ids=["weights", "centres and radii"])


def compute_gaussians(X, centers, radii):
    return np.exp(-0.5 * (cdist(X, centers) / radii) ** 2)


def make_problem(tune):
    """The kernel's objective, some parameters, and a reference implementation of its two losses."""
    generator = np.random.default_rng(0)
    X, targets = generator.normal(size=(SAMPLES, FEATURES)), generator.uniform(size=(SAMPLES, OUTPUTS))
    fixed, fractions = compute_gaussians(X, X[:UNITS], 1.5), generator.dirichlet(np.ones(SAMPLES))

    def compute_losses(parameters):
        weights, biases, centers, logs = np.split(
            parameters, np.cumsum([OUTPUTS * UNITS, OUTPUTS, UNITS * FEATURES])
        )
        hidden = compute_gaussians(X, centers.reshape(UNITS, -1), np.exp(logs)) if tune else fixed
        c = hidden @ weights.reshape(OUTPUTS, -1).T + biases
        error = fractions @ np.square(c - targets).sum(axis=1) / 2 + DECAY * weights @ weights / 2
        return np.array([error, -(fractions @ c**3 / 3 - (fractions @ c**2) ** 2 / 4).sum()])

    objective = Objective(X if tune else fixed, targets.T.copy(), fractions, UNITS, DECAY, tune)
    return objective, 0.5 * generator.normal(size=objective.size), compute_losses


def make_waves(samples=200):
    generator = np.random.default_rng(samples)
    X = generator.uniform(-3, 3, (samples, 2))
    return X, np.sin(X[:, 0]) * np.cos(X[:, 1] / 2) + 0.05 * generator.normal(size=samples)


@each_mode
def test_gradients_match_finite_differences(tune):
    objective, parameters, compute_losses = make_problem(tune)
    values, gradients = objective.evaluate(parameters)
    np.testing.assert_allclose(values, compute_losses(parameters))
    differences = [
        (compute_losses(parameters + h) - compute_losses(parameters - h)) / 2e-6
        for h in 1e-6 * np.eye(len(parameters))
    ]
    np.testing.assert_allclose(gradients, np.transpose(differences), atol=1e-8)


@each_mode
@pytest.mark.parametrize("bcm", [0, 0.5, 1])
def test_descent_matches_reference(tune, bcm):
    objective, parameters, compute_losses = make_problem(tune)
    expected, rate, rejected_count = parameters.copy(), 8.0, 0
    for _ in range(25):
        gradients = objective.evaluate(expected)[1]
        mix = np.array([1, bcm * np.linalg.norm(gradients[0]) / np.linalg.norm(gradients[1])])
        trial = expected - rate * mix @ gradients
        if mix @ compute_losses(trial) < mix @ compute_losses(expected):
            expected, rate = trial, rate * 1.2
        else:
            rate, rejected_count = rate / 2, rejected_count + 1
    assert 0 < rejected_count < 20
    assert objective.descend(parameters, bcm, 8.0, 25) == 25
    np.testing.assert_allclose(parameters, expected, atol=1e-8)


def test_descent_stops_at_the_minimum_when_the_rate_vanishes():
    objective, parameters, _ = make_problem(tune=False)
    assert objective.descend(parameters, 0, 0.1, 10**6) < 2000
    np.testing.assert_allclose(objective.evaluate(parameters)[1][0], 0, atol=1e-6)


def test_kernels_check_sizes():
    with pytest.raises(ValueError, match="do not match"):
        Objective(np.zeros((4, 2)), np.zeros((1, 5)), np.ones(4), 2, 0, False)
    with pytest.raises(ValueError, match="cannot train"):
        Objective(np.zeros((4, 2)), np.zeros((0, 4)), np.ones(4), 2, 0, False)
    with pytest.raises(ValueError, match="expected 12 parameters"):
        make_problem(tune=False)[0].descend(np.zeros(3), 1, 1, 1)
    with pytest.raises(ValueError, match="fractions must have 4"):
        Objective(np.zeros((4, 2)), np.zeros((1, 4)), np.ones(3), 2, 0, False)


def test_initial_weights_match_ridge_cv():
    X, y = make_waves()
    network = RBFNetwork(X[:60], 1.5, init_noise=0, max_iter=0).fit(X, y)
    hidden = compute_gaussians(X, X[:60], 1.5)
    np.testing.assert_allclose(network.activations(X), hidden)
    scatter = hidden.var(axis=0).sum() * len(X)
    alpha = RidgeCV(np.array(network.weight_decay) * scatter).fit(hidden, y).alpha_
    assert network.weight_decay_ == pytest.approx(alpha / scatter)
    np.testing.assert_allclose(network.predict(X), Ridge(alpha).fit(hidden, y).predict(hidden), atol=1e-7)


def test_descent_removes_initial_noise():
    X, y = make_waves()
    start, end = (RBFNetwork(init_noise=1, max_iter=n, bcm=0, random_state=0).fit(X, y) for n in (0, 300))
    assert start.score(X, y) < 0.9 < 0.97 < end.score(X, y)


def test_bcm_lowers_the_risk():
    X, y = make_waves()

    def compute_risk(bcm):
        c = RBFNetwork(bcm=bcm, init_noise=0.3, random_state=0).fit(X, y > 0).predict(X)
        return -((c**3).mean() / 3 - (c**2).mean() ** 2 / 4)

    assert compute_risk(2) < compute_risk(1) < compute_risk(0)


@pytest.mark.parametrize("unit", [1, 1000])
def test_tuning_recovers_center_and_radius(unit):
    X = unit * np.linspace(-5, 5, 100)[:, None]
    y = compute_gaussians(X, [[unit]], 0.7 * unit)[:, 0]
    network = RBFNetwork([[0]], 1.5 * unit, tune_units=True, bcm=0, max_iter=500, random_state=0).fit(X, y)
    assert network.centers_.item() == pytest.approx(unit, rel=0.01)
    assert network.radii_.item() == pytest.approx(0.7 * unit, rel=0.01)


def test_tuning_improves_score_with_bcm():
    X, y = make_waves()
    fixed, tuned = (
        RBFNetwork(X[:5], 1, tune_units=t, random_state=0).fit(X, y).score(X, y) for t in (False, True)
    )
    assert tuned > fixed + 0.2


def test_defaults_fit_several_targets():
    X, y = make_waves()
    network = RBFNetwork(random_state=0).fit(X, np.c_[y, 100 - 5 * y])
    X, y = make_waves(150)
    assert network.score(X, np.c_[y, 100 - 5 * y]) > 0.95


@pytest.mark.parametrize(
    "options",
    [
        {"centers": 0},
        {"centers": np.zeros((3, 5))},
        {"radii": 0},
        {"radii": [1, 2]},
        {"weight_decay": []},
        {"weight_decay": [-1]},
        {"bcm": -1},
        {"init_noise": np.nan},
        {"max_iter": 1.5},
    ],
    ids=lambda options: next(iter(options)),
)
def test_invalid_option_error_names_option(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        RBFNetwork(**options).fit(*make_waves())
