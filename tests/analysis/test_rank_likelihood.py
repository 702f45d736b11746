from dataclasses import replace

import numpy as np
import pytest
from synthetic_ranks import draw_sides, estimate_players

from gostyle.analysis.rank.likelihood import combine_posteriors, marginalize_outputs
from gostyle.analysis.rank.observations import COVARIATE_COUNT, RankObservations
from gostyle.analysis.rank.scale import load_bundled_scale

REFERENCE, LEAGUE, BOT_OPPONENTS = range(3)


@pytest.fixture(scope="module")
def likelihood():
    return load_bundled_scale("kgs").whole_game


def observe_outputs(outputs, weight=10.0):
    outputs = np.atleast_2d(outputs)
    covariates = np.eye(COVARIATE_COUNT)[np.zeros(len(outputs), int)]
    return RankObservations(outputs, covariates, np.full(len(outputs), weight))


@pytest.mark.parametrize(("name", "ranks"), [("kgs", [-20, -12, -3, 3, 8]), ("fox", [-3, 0, 3, 8])])
@pytest.mark.parametrize("span", range(4))
def test_interval_for_mean_outputs_of_a_rank_contains_that_rank(name, ranks, span):
    likelihood = load_bundled_scale(name).likelihoods[span]
    indices = np.abs(np.array(ranks)[:, None] - likelihood.grid).argmin(axis=1)
    values, lows, highs = likelihood.estimate_ranks(observe_outputs(likelihood.means[0, indices, 0])).T
    assert (lows < likelihood.grid[indices]).all() and (likelihood.grid[indices] < highs).all()
    assert (np.diff(values) > 1.5).all()


def test_interval_narrows_with_total_weight_to_a_positive_limit(likelihood):
    outputs = likelihood.means[0, np.searchsorted(likelihood.grid, -5), 0]
    estimates = [likelihood.estimate_ranks(observe_outputs(outputs, weight))[0] for weight in (0.5, 5, 1e4)]
    one, ten, many = (high - low for _, low, high in estimates)
    assert one > ten > many > 2


@pytest.mark.parametrize("population", [REFERENCE, LEAGUE, BOT_OPPONENTS])
def test_intervals_cover_players_of_every_population(likelihood, population):
    ranks = np.linspace(-18, 4, 200)
    values, lows, highs = estimate_players(
        likelihood, draw_sides(likelihood, ranks, 10, population=population)
    )
    assert np.mean((lows <= ranks) & (ranks <= highs)) > 0.8
    assert abs(np.mean(values - ranks)) < 1.5
    assert np.mean(highs - lows) < 14


def test_kyus_who_play_bots_are_not_estimated_as_dans(likelihood):
    sides = draw_sides(likelihood, np.linspace(-20, -8, 50), 20, population=BOT_OPPONENTS)
    assert estimate_players(likelihood, sides)[0].max() < 1


@pytest.mark.parametrize("name", ["kgs", "fox"])
def test_outputs_that_fit_no_rank_give_a_wide_interval(name):
    scale, rng = load_bundled_scale(name), np.random.default_rng(0)
    for likelihood in scale.likelihoods:
        means = likelihood.means[0, rng.integers(len(likelihood.grid), size=50), 0]
        estimates = likelihood.estimate_ranks(observe_outputs(means + rng.normal(size=means.shape)))
        _, lows, highs = np.clip(estimates, *scale.rank_range).T
        assert (highs - lows > 0.8 * np.ptp(scale.rank_range)).all()


def test_posteriors_are_normalized_and_independent_of_the_batch(likelihood):
    observations = draw_sides(likelihood, np.linspace(-25, 9, 120), 1).observations
    posteriors = likelihood.compute_posteriors(observations)
    np.testing.assert_allclose(posteriors.sum(axis=1), 1)
    np.testing.assert_allclose(
        likelihood.compute_posteriors(observations.take([117])), posteriors[[117]], atol=1e-9
    )


def test_marginal_has_the_leading_block_of_the_covariances(likelihood):
    marginal = marginalize_outputs(likelihood, 6)
    np.testing.assert_array_equal(marginal.means, likelihood.means[..., :6])
    expected = likelihood.compute_covariances()[1][..., :6, :6]
    np.testing.assert_allclose(marginal.compute_covariances()[1], expected, atol=1e-5)


def test_pool_is_the_weighted_mean_of_each_group():
    observations = RankObservations(np.array([[1.0], [4], [7]]), np.ones((3, 1)), np.array([2.0, 5, 1]))
    pooled = observations.pool(np.array([0, 1, 0]))
    np.testing.assert_allclose(pooled.outputs, [[3], [4]])
    np.testing.assert_allclose(pooled.weights, [3, 5])


@pytest.mark.parametrize(
    ("field", "value", "message"),
    [
        ("grid", 0, "strictly increasing"),
        ("knot_indices", 1000, "knot_indices must be in"),
        ("rotations", 0, "invertible"),
        ("player_variances", -1, ">= 0"),
        ("temperatures", 0, "temperatures must be > 0"),
        ("misfit_threshold", 0, "misfit_threshold must be >= 1"),
        ("max_misfit_ratio", 0.5, "max_misfit_ratio must be > 1"),
    ],
)
def test_invalid_parameters_are_refused(likelihood, field, value, message):
    with pytest.raises(ValueError, match=message):
        replace(likelihood, **{field: np.full_like(getattr(likelihood, field), value)})


@pytest.mark.parametrize(("other_mean", "expected"), [(-10, (-11.2, -8.8)), (5, (-11.3, 6.3))])
def test_combined_interval_is_narrower_for_agreeing_evidence_and_spans_conflicting_evidence(
    other_mean, expected
):
    grid = np.arange(-30, 12, 0.05)
    posterior, other = (np.exp(-0.5 * (grid - mean) ** 2)[None] for mean in (-10, other_mean))
    combined = combine_posteriors(grid, posterior / posterior.sum(), other / other.sum())
    assert np.interp([0.05, 0.95], np.cumsum(combined), grid) == pytest.approx(expected, abs=0.1)
