"""Fits the mean and the variances of each trait at each rank."""

import numpy as np

from gostyle.analysis.rank.likelihood import compute_rank_spacing
from gostyle.analysis.traits import TraitCounts, TraitNorms
from gostyle.models.serialization import ModelComponent, to_float32_arrays
from training.groups import build_sum_matrix
from training.sides import Sides, Source

KGS_RANKS = np.array([-24, -21, -18, -15, -12, -10, -8, -6, -4, -2, 0, 2, 4, 6, 7, 8, 9])
FOX_RANKS = np.arange(-4, 10)
MAX_KGS_HANDICAP = 3
PLAYER_CORRELATION = 0.15  # between two games of one player
BANDWIDTH, PLAYER_VARIANCE_BANDWIDTH = 0.8, 2.5  # in dan ranks; few kyus have several games


def _compute_kernel_weights(
    ranks: np.ndarray, weights: np.ndarray, rank: float, bandwidth: float
) -> np.ndarray:
    """Return Gaussian weights around `rank`. Frequent ranks count less, so the mean stays near `rank`."""
    _, bins = np.unique(np.rint(ranks), return_inverse=True)
    kernel = np.exp(-0.5 * ((ranks - rank) / (bandwidth * compute_rank_spacing(np.array(rank)))) ** 2)
    return weights * kernel / np.bincount(bins, weights)[bins] ** 0.75


def fit_scale_norms(sides: Sides, ranks: np.ndarray, counts: TraitCounts, knots: np.ndarray) -> TraitNorms:
    """Fit the norms at the ranks `knots`, from `sides` of `ranks` with the trait `counts`."""
    hits, chances = counts.hits.astype(float), counts.chances.astype(float)
    _, player, game_counts = np.unique(sides.player, return_inverse=True, return_counts=True)
    weights = sides.compute_year_weights() / (1 + PLAYER_CORRELATION * (game_counts[player] - 1))
    knot_weights = [_compute_kernel_weights(ranks, weights, rank, BANDWIDTH) for rank in knots]
    means = np.array([near @ hits / (near @ chances) for near in knot_weights]).clip(1e-3, 0.999)
    residuals = hits - chances * np.transpose([np.interp(ranks, knots, column) for column in means.T])

    def multiply_by_other_games(values: np.ndarray) -> np.ndarray:
        """Multiply each row by the shrunk mean of the same player's other rows."""
        other_sums = (build_sum_matrix(player) @ values)[player] - values
        return values * other_sums / (game_counts[player, None] + 3)

    residual_products, chance_products = multiply_by_other_games(residuals), multiply_by_other_games(chances)
    player_variances, chance_variances = [], []
    for rank, mean, near in zip(knots, means, knot_weights, strict=True):
        wide = _compute_kernel_weights(ranks, weights, rank, PLAYER_VARIANCE_BANDWIDTH)
        total = near @ residuals**2 / (near @ chances**2)
        between = wide @ residual_products / (wide @ chance_products)
        player_variances.append(np.clip(between, 0.02 * total, 0.8 * np.minimum(total, mean * (1 - mean))))
        chance_variances.append((total - player_variances[-1]) * (near @ chances**2) / (near @ chances))
    return TraitNorms(*to_float32_arrays(knots, means, player_variances, chance_variances))


def fit_trait_norms(sides: Sides, counts: TraitCounts) -> dict[str, ModelComponent]:
    """Return the norms of the bundled scales, by their prefix in norms.npz."""
    has_low_handicap = sides.sample.handicaps <= MAX_KGS_HANDICAP
    kgs = (sides.source == Source.GTL) | (sides.source == Source.KGS) & has_low_handicap
    fox = sides.source == Source.FOX
    return {
        "kgs_traits": fit_scale_norms(sides.take(kgs), sides.strength[kgs], counts[kgs], KGS_RANKS),
        "fox_traits": fit_scale_norms(sides.take(fox), sides.rank[fox], counts[fox], FOX_RANKS),
    }
