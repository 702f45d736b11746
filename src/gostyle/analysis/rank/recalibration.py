"""Transfers a likelihood to another server's ranks."""

from typing import NamedTuple

import numpy as np

from gostyle.analysis.rank.calibration import (
    LabeledSides,
    Population,
    Regularization,
    build_interpolation_matrix,
    build_likelihood,
    compute_log_prior,
    fit_population,
    split_populations,
)
from gostyle.analysis.rank.likelihood import RankLikelihood
from gostyle.analysis.rank.scale import RankScale
from gostyle.models.serialization import FloatArray, to_float32_arrays

GRID_MARGIN = 3  # ranks by which the grid extends past the range of the data
MIN_SLOPE = 0.25  # base ranks for each new rank
SLOPE_PRIOR_WEIGHT = 4  # shrinks the slope towards 1
MAX_POPULATION_SAMPLES = 500
TEMPERATURE = 1.12
PLAYER_FRACTION = 0.3
SECONDARY_LOG_ODDS = -3.0  # the prior of each population that is not refitted, relative to the one that is
SUPPORT_BANDWIDTH = 1.5  # ranks
COMMON_DENSITY_FRACTION = 0.3  # of the highest density of recorded ranks
MIN_SUPPORT = 0.01
REGULARIZATION = Regularization()


class RankMapping(NamedTuple):
    """A grid of new ranks, and the rank of the base scale that each corresponds to."""

    grid: FloatArray
    base_ranks: FloatArray

    def apply(self, population: Population) -> Population:
        """Return `population` on the new grid."""
        matrix = build_interpolation_matrix(population.grid, self.base_ranks)
        means, player, game, fractions, log_prior = (
            np.tensordot(matrix, part, 1) for part in population[1:6]
        )
        log_prior -= np.log(np.exp(log_prior) @ np.gradient(self.grid))
        return Population(self.grid, means, player, game, fractions, log_prior, population.temperature)


def fit_rank_mapping(base: RankLikelihood, sides: LabeledSides) -> RankMapping:
    """Return the linear map from the ranks of `sides` to the estimates of `base` for those ranks."""
    ranks, groups, counts = np.unique(np.rint(sides.ranks), return_inverse=True, return_counts=True)
    estimates = base.estimate_ranks(sides.observations.pool(groups))[:, 0]
    weights = counts / (counts + 10)
    mean_rank, mean_estimate = np.average(ranks, weights=weights), np.average(estimates, weights=weights)
    covariance = weights * (ranks - mean_rank) @ (estimates - mean_estimate) + SLOPE_PRIOR_WEIGHT
    slope = max(covariance / (weights @ (ranks - mean_rank) ** 2 + SLOPE_PRIOR_WEIGHT), MIN_SLOPE)
    grid = mean_rank + (base.grid - mean_estimate) / slope
    below = np.arange(grid[0] - 1, ranks[0] - GRID_MARGIN - 1, -1)[::-1]
    above = np.arange(grid[-1] + 1, ranks[-1] + GRID_MARGIN + 1)
    grid = np.concatenate([below, grid, above])
    return RankMapping(grid, mean_estimate + slope * (grid - mean_rank))


def find_closest_population(base: RankLikelihood, sides: LabeledSides) -> int:
    """Return the index of the population with the highest mean posterior over the players of `sides`."""
    players = sides.observations.pool(np.unique(sides.players, return_inverse=True)[1])
    step = -(-len(players.weights) // MAX_POPULATION_SAMPLES)
    return int(base.compute_joint_posteriors(players.take(slice(None, None, step))).sum(axis=(1, 2)).argmax())


def compute_log_support(grid: FloatArray, ranks: FloatArray) -> FloatArray:
    """Return a term of the log prior: 0 where `ranks` are common, and negative where they are rare.

    It also weights the sides, so a few wrong ranks have little effect on the means and on the posterior.
    """
    values, counts = np.unique(ranks, return_counts=True)
    distances = (np.clip(grid, values[0], values[-1])[:, None] - values) / SUPPORT_BANDWIDTH
    density = np.exp(-0.5 * distances**2) @ counts
    return np.log(np.clip(density / (COMMON_DENSITY_FRACTION * density.max()), MIN_SUPPORT, 1))


def recalibrate_likelihood(
    base: RankLikelihood,
    sides: LabeledSides,
    mapping: RankMapping,
    primary: int,
    rank_range: FloatArray,
    regularization: Regularization = REGULARIZATION,
) -> RankLikelihood:
    """Return `base` on the ranks of `mapping`, with the population at index `primary` refitted to `sides`."""
    populations = [mapping.apply(population) for population in split_populations(base)]
    log_support = compute_log_support(mapping.grid, sides.ranks)
    support = np.exp(np.interp(sides.ranks, mapping.grid, log_support))
    sides = sides._replace(importance=sides.importance * support)
    player_count = len(np.unique(sides.players))
    fitted = fit_population(populations.pop(primary), sides, regularization)._replace(
        player_fractions=np.full(len(mapping.grid), PLAYER_FRACTION),
        log_prior=compute_log_prior(mapping.grid, rank_range) + log_support,
        temperature=TEMPERATURE * (1 + (20 / player_count) ** 0.5),  # few players give uncertain means
    )
    secondary = [other._replace(log_prior=other.log_prior + SECONDARY_LOG_ODDS) for other in populations]
    return build_likelihood([fitted, *secondary])


def recalibrate_scale(
    base: list[RankLikelihood],
    spans: list[LabeledSides],
    primary: int,
    rank_range: FloatArray,
    regularization: Regularization = REGULARIZATION,
) -> RankScale:
    """Return a scale fitted to `spans`. Both lists have the whole game first, then each phase."""
    mapping = fit_rank_mapping(base[0], spans[0])
    whole_game, opening, middle_game, endgame = (
        recalibrate_likelihood(likelihood, sides, mapping, primary, rank_range, regularization)
        for likelihood, sides in zip(base, spans, strict=True)
    )
    return RankScale(whole_game, opening, middle_game, endgame, *to_float32_arrays(rank_range))
