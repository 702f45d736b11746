"""Finds recorded ranks that contradict the play, as those of new accounts and typing errors do."""

from typing import NamedTuple

import numpy as np

from gostyle.analysis.rank.calibration import LabeledSides
from gostyle.analysis.rank.likelihood import RankLikelihood
from gostyle.models.serialization import BoolArray, FloatArray, IntArray

MIN_OUTLIER_RANKS = 5.0  # a smaller residual is never an outlier
MAX_Z_SCORE = 3.5
MAX_SUSPECT_Z_SCORE = 2.0  # for a rank that is unlikely a priori
BULK_QUANTILES = (0.05, 0.95)
BULK_MARGIN = 2  # ranks
MAX_PLAYER_RANK_STEP = 8  # from the median of the player's recorded ranks
MAX_START_GROUPS = 500  # the repeated median takes quadratic time
ITERATION_COUNT = 10
MAD_TO_DEVIATION = 1.4826
MIN_DEVIATION = 0.5  # ranks


class LabelCheck(NamedTuple):
    """One row for each group: the sides that have the same player and the same recorded rank."""

    groups: IntArray
    """(sides,): the group of each side."""
    recorded_ranks: FloatArray
    predicted_ranks: FloatArray
    """The rank that other players with such play have."""
    is_outlier: BoolArray


def _fit_repeated_median(x: FloatArray, y: FloatArray) -> FloatArray:
    """Return the slope and the intercept of Siegel's regression, which tolerates half of the points wrong."""
    x_steps, y_steps = x[:, None] - x, y[:, None] - y
    slopes = np.divide(y_steps, x_steps, out=np.zeros_like(y_steps), where=x_steps != 0)
    slope = np.median(np.median(slopes, axis=1))
    return np.array([slope, np.median(y - slope * x)])


def _find_suspect_ranks(sides: LabeledSides) -> BoolArray:
    """Mark the sides whose rank is far from the bulk of the ranks, or from their player's other ranks."""
    _, players, counts = np.unique(sides.players, return_inverse=True, return_counts=True)
    ranks, starts = sides.ranks[np.lexsort((sides.ranks, players))], np.cumsum(counts) - counts
    medians = (ranks[starts + (counts - 1) // 2] + ranks[starts + counts // 2]) / 2
    # One player alone does not extend the bulk, whatever the number of their games.
    lowest, highest = np.clip(np.quantile(ranks, BULK_QUANTILES), *np.sort(medians)[[1, -2]])
    is_extreme = (sides.ranks < lowest - BULK_MARGIN) | (sides.ranks > highest + BULK_MARGIN)
    return is_extreme | (np.abs(sides.ranks - medians[players]) >= MAX_PLAYER_RANK_STEP)


def check_labels(base: RankLikelihood, sides: LabeledSides) -> LabelCheck:
    """Regress the recorded ranks robustly on the estimates of `base`, and flag the large residuals.

    The recorded rank is the response, so a wrong one has no leverage on this regression. A group has the
    weight of one point, so a mislabelled player with many games cannot outvote the others.
    """
    keys = np.stack([sides.players, np.rint(sides.ranks)], axis=1)
    _, first_rows, groups = np.unique(keys, axis=0, return_index=True, return_inverse=True)
    recorded = sides.ranks[first_rows]
    estimates, lows, highs = base.estimate_ranks(sides.observations.pool(groups)).T
    # The base scale's widths vary more than the residuals do on most other scales; the root is a compromise.
    relative_deviations = np.sqrt(np.maximum(highs - lows, 1))

    subset = np.random.default_rng(0).permutation(len(recorded))[:MAX_START_GROUPS]
    design = np.stack([estimates, np.ones(len(recorded))], axis=1)
    coefficients = _fit_repeated_median(estimates[subset], recorded[subset])
    max_z_scores = np.where(_find_suspect_ranks(sides)[first_rows], MAX_SUSPECT_Z_SCORE, MAX_Z_SCORE)
    for _ in range(ITERATION_COUNT):
        predicted = design @ coefficients
        residuals = np.abs(recorded - predicted)
        scale = MAD_TO_DEVIATION * np.median(residuals / relative_deviations)
        deviations = np.maximum(scale * relative_deviations, MIN_DEVIATION)
        is_outlier = residuals > np.maximum(max_z_scores * deviations, MIN_OUTLIER_RANKS)
        weights = ~is_outlier / deviations
        coefficients = np.linalg.lstsq(design * weights[:, None], recorded * weights)[0]
    return LabelCheck(groups, recorded, predicted, is_outlier)
