"""Draws rank observations from a likelihood's own distribution, so that the true ranks are known."""

import numpy as np

from gostyle.analysis.rank.calibration import LabeledSides, split_populations
from gostyle.analysis.rank.observations import COVARIATE_COUNT, RankObservations

GAME_WEIGHT = 0.5  # of an even game with 100 moves of the player


def draw_sides(likelihood, ranks, game_count, *, population=0, seed=0) -> LabeledSides:
    """Return `game_count` even games for one player at each of `ranks`, rounded to the grid."""
    rng, parameters = np.random.default_rng(seed), split_populations(likelihood)[population]
    indices = np.abs(np.asarray(ranks)[:, None] - likelihood.grid).argmin(axis=1)
    outputs = []
    for index in indices:
        mean = rng.multivariate_normal(parameters.means[index, 0], parameters.player[index])
        outputs.append(rng.multivariate_normal(mean, parameters.game[index] / GAME_WEIGHT, game_count))
    players = np.repeat(np.arange(len(indices)), game_count)
    covariates = np.eye(COVARIATE_COUNT)[np.zeros(len(players), int)]
    observations = RankObservations(np.concatenate(outputs), covariates, np.full(len(players), GAME_WEIGHT))
    return LabeledSides(observations, np.asarray(ranks, float)[players], players, np.ones(len(players)))


def estimate_players(likelihood, sides: LabeledSides) -> np.ndarray:
    """Return the estimates, the lower bounds and the upper bounds, with one column for each player."""
    return likelihood.estimate_ranks(sides.observations.pool(sides.players)).T
