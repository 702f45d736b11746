"""Fits the parameters of a population to sides of known rank, starting from those of another population."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gostyle.analysis.rank.likelihood import RankLikelihood, compute_rank_spacing, diagonalize_covariances
from gostyle.analysis.rank.observations import RankObservations, sum_groups
from gostyle.models.serialization import BoolArray, FloatArray, IntArray, to_float32_arrays

RANKS_PER_KNOT = 3  # grid points that share their covariances
MISFIT_THRESHOLD, MAX_MISFIT_RATIO = 1.3, 2.0  # see RankLikelihood
FULL_WEIGHT_MISFIT = 3.0  # the mean squared standardized residual above which a side is down-weighted
KYU_PRIOR_EXPONENT = 1.5  # the power of the rank spacing by which the prior density falls
PRIOR_ODDS_OUTSIDE = 0.05  # the prior density outside the usual range of ranks, relative to that inside
PLAYER_CORRELATION = 0.15  # between the residuals of two games of one player, for weighting them
MAX_PLAYER_VARIANCE_FRACTION = 0.7  # of the total variance of one game, in any direction

# Penalties on the differences of order 0, 1 and 2 of the corrections to the covariates' effects.
HANDICAP_PENALTIES = (1.0, 1000.0, 30000.0)
LENGTH_PENALTIES = (1.0, 100.0, 1000.0)
OFFSET_PENALTY = 0.001


class Regularization(NamedTuple):
    """The weight of the starting parameters against the data, in units of the evidence of one game."""

    slope_penalty: float = 2.0
    """On the first differences over ranks of the correction to the means."""
    curvature_penalty: float = 10.0
    """On its second differences."""
    covariance_weight: float = 400.0
    bandwidth: float = 1.25
    """Of the kernel that smooths the covariances over ranks, in dan ranks."""


class LabeledSides(NamedTuple):
    """Sides of known rank."""

    observations: RankObservations
    ranks: FloatArray
    players: IntArray
    importance: FloatArray

    def take(self, rows: IntArray | BoolArray) -> LabeledSides:
        return LabeledSides(
            self.observations.take(rows), self.ranks[rows], self.players[rows], self.importance[rows]
        )


class Population(NamedTuple):
    """One population of a `RankLikelihood`, with full covariances at every rank of the grid."""

    grid: FloatArray
    means: FloatArray
    player: FloatArray
    game: FloatArray
    player_fractions: FloatArray
    log_prior: FloatArray
    temperature: float


def split_populations(likelihood: RankLikelihood) -> list[Population]:
    player, game = (part[:, likelihood.knot_indices] for part in likelihood.compute_covariances())
    columns = likelihood.player_fractions, likelihood.log_priors, likelihood.temperatures.tolist()
    return [
        Population(likelihood.grid, *row)
        for row in zip(likelihood.means, player, game, *columns, strict=True)
    ]


def build_likelihood(populations: list[Population]) -> RankLikelihood:
    """Return the mixture of `populations`, which must have the same grid."""
    grids, means, player, game, fractions, log_priors, temperatures = map(
        np.array, zip(*populations, strict=True)
    )
    knot_indices = np.rint(np.arange(grids.shape[1]) / RANKS_PER_KNOT).astype(np.int32)
    knots = np.minimum(np.arange(knot_indices[-1] + 1) * RANKS_PER_KNOT, grids.shape[1] - 1)
    rotations, variances = diagonalize_covariances(player[:, knots], game[:, knots])
    grid, means, *remaining = to_float32_arrays(
        grids[0], means, rotations, variances, fractions, log_priors, temperatures
    )
    return RankLikelihood(
        grid, means, knot_indices, *remaining, *to_float32_arrays(MISFIT_THRESHOLD, MAX_MISFIT_RATIO)
    )


def compute_log_prior(
    grid: FloatArray, usual_range: FloatArray | tuple[float, float], exponent: float = KYU_PRIOR_EXPONENT
) -> FloatArray:
    """Return a normalized log density that is lower among the kyus, whose ranks differ less in play."""
    is_usual = (usual_range[0] - 0.5 <= grid) & (grid <= usual_range[1] + 0.5)
    density = np.where(is_usual, 1, PRIOR_ODDS_OUTSIDE) / compute_rank_spacing(grid) ** exponent
    return np.log(density / (density @ np.gradient(grid)))


def build_interpolation_matrix(knots: FloatArray, points: FloatArray) -> FloatArray:
    """Return the matrix that interpolates linearly between `knots`, and is constant outside them."""
    return np.stack([np.interp(points, knots, unit) for unit in np.eye(len(knots))], axis=1)


def _compute_residuals(population: Population, sides: LabeledSides) -> FloatArray:
    ranks, groups = np.unique(sides.ranks, return_inverse=True)
    means = np.tensordot(build_interpolation_matrix(population.grid, ranks), population.means, 1)
    residuals = sides.observations.outputs.astype(float)
    for index, covariate in enumerate(sides.observations.covariates.T):
        residuals -= covariate[:, None] * means[groups, index]
    return residuals


def _fit_means(
    start: Population, sides: LabeledSides, weights: FloatArray, regularization: Regularization
) -> FloatArray:
    """Return the starting means plus a smooth correction, by penalized least squares."""
    knots = np.arange(np.floor(sides.ranks.min()), np.ceil(sides.ranks.max()) + 1)
    residuals, knot_count = _compute_residuals(start, sides), len(knots)
    covariate_count, output_count = start.means.shape[1:]
    size = covariate_count * knot_count
    gram, moments = np.zeros((size, size)), np.zeros((size, output_count))
    for index, rank in enumerate(knots):
        rows = np.rint(sides.ranks) == rank
        covariates = sides.observations.covariates[rows]
        gram[index::knot_count, index::knot_count] = covariates.T * weights[rows] @ covariates
        moments[index::knot_count] = covariates.T * weights[rows] @ residuals[rows]
    intercept_penalties = OFFSET_PENALTY, regularization.slope_penalty, regularization.curvature_penalty
    for order, penalties in enumerate(
        zip(intercept_penalties, *[HANDICAP_PENALTIES] * 4, LENGTH_PENALTIES, strict=True)
    ):
        differences = np.diff(np.eye(knot_count), order, axis=0)
        if order == 2:
            differences *= compute_rank_spacing(knots[1:-1, None]) ** 2
        gram += np.kron(np.diag(penalties), differences.T @ differences)
    correction = np.linalg.solve(gram, moments).reshape(covariate_count, knot_count, output_count)
    return start.means + np.einsum("gk,cko->gco", build_interpolation_matrix(knots, start.grid), correction)


def _find_grid_indices(grid: FloatArray, ranks: FloatArray) -> NDArray[np.intp]:
    return np.rint(np.interp(ranks, grid, np.arange(len(grid)))).astype(np.intp)


def _fit_covariances(
    start: Population, sides: LabeledSides, weights: FloatArray, regularization: Regularization
) -> Population:
    """Return `start` with the player and game covariances of the residuals from its means."""
    grid, residuals = start.grid, _compute_residuals(start, sides)
    indices = _find_grid_indices(grid, sides.ranks)
    bandwidths = regularization.bandwidth * compute_rank_spacing(grid)
    kernel = np.exp(-0.5 * ((grid[:, None] - grid) / bandwidths) ** 2)

    def smooth_products(prior: FloatArray, others: FloatArray, row_weights: FloatArray) -> FloatArray:
        """Return at each rank the local mean of the outer products with `others`, shrunk to `prior`."""
        masks = (indices == index for index in range(len(grid)))
        sums = np.stack([residuals[mask].T * row_weights[mask] @ others[mask] for mask in masks])
        totals = kernel @ np.bincount(indices, row_weights, len(grid)) + regularization.covariance_weight
        smoothed = np.tensordot(kernel, (sums + sums.mT) / 2, 1) + regularization.covariance_weight * prior
        return smoothed / totals[:, None, None]

    # The player covariance is that between a game's residual and the mean residual of the player's others.
    other_counts = np.bincount(sides.players)[sides.players] - 1
    other_sums = sum_groups(residuals, sides.players)[sides.players] - residuals
    other_means = other_sums / np.maximum(other_counts, 1)[:, None]
    player = smooth_products(start.player, other_means, weights * other_counts / (other_counts + 4))
    mean_weight = sides.observations.weights.mean()
    total = smooth_products(start.player + start.game / mean_weight, residuals, weights)

    # Clipping the generalized eigenvalues keeps both covariances positive definite.
    root = np.linalg.cholesky(total)
    whitening = np.linalg.inv(root)
    fractions, axes = np.linalg.eigh(whitening @ player @ whitening.mT)
    fractions = np.clip(fractions, 0, MAX_PLAYER_VARIANCE_FRACTION)
    player = root @ (axes * fractions[:, None, :]) @ axes.mT @ root.mT
    return start._replace(player=player, game=(total - player) * mean_weight)


def _compute_robust_weights(population: Population, sides: LabeledSides) -> FloatArray:
    """Return 1 for each side, or less if its outputs are far from the means at its recorded rank."""
    residuals, indices = (
        _compute_residuals(population, sides),
        _find_grid_indices(population.grid, sides.ranks),
    )
    rotations, variances = diagonalize_covariances(population.player, population.game)
    misfits = np.empty(len(indices))
    for index in np.unique(indices):
        rows = indices == index
        game_variances = 1 / sides.observations.weights[rows, None]
        misfits[rows] = np.mean(
            (residuals[rows] @ rotations[index].T) ** 2 / (variances[index] + game_variances), axis=1
        )
    return (FULL_WEIGHT_MISFIT / np.maximum(misfits, FULL_WEIGHT_MISFIT)) ** 2


def fit_population(start: Population, sides: LabeledSides, regularization: Regularization) -> Population:
    """Return `start` with its means and covariances moved towards those of `sides`."""
    sides = sides.take(sides.observations.weights > 0)
    if not len(sides.ranks):  # no game reached this phase
        return start
    _, players, game_counts = np.unique(sides.players, return_inverse=True, return_counts=True)
    sides = sides._replace(players=players)
    design_effects = 1 + PLAYER_CORRELATION * (game_counts[players] - 1)
    weights = sides.importance * sides.observations.weights / design_effects
    fitted = start._replace(means=_fit_means(start, sides, weights, regularization))
    fitted = _fit_covariances(fitted, sides, weights, regularization)
    weights = weights * _compute_robust_weights(fitted, sides)
    fitted = start._replace(means=_fit_means(start, sides, weights, regularization))
    return _fit_covariances(fitted, sides, weights, regularization)
