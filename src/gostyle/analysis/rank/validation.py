"""Cross-validates a recalibrated likelihood on held-out players."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gostyle.analysis.rank.calibration import LabeledSides
from gostyle.analysis.rank.likelihood import RankLikelihood
from gostyle.analysis.rank.recalibration import fit_rank_mapping, recalibrate_likelihood
from gostyle.models.serialization import FloatArray, IntArray

FOLD_COUNT = 5
SAMPLE_SIZES = (1, 5, 10, 20)
MIN_SAMPLES, MAX_SAMPLES = 5, 2000


class ValidationMetrics(NamedTuple):
    """Cross-validated accuracy of estimates from `games` games of one held-out player."""

    games: int
    samples: int
    rmse: float
    bias: float
    coverage: float
    """The fraction of the 90% intervals that contain the recorded rank."""


class ValidationResult(NamedTuple):
    metrics: list[ValidationMetrics]
    """For each sample size that enough players reach."""
    player_rmse: float
    """Over the players, each estimated from up to 20 games."""
    baseline_rmse: float
    """The same for the constant estimate that is the players' mean rank."""


def cross_validate(
    base: RankLikelihood, sides: LabeledSides, primary: int, rank_range: FloatArray
) -> ValidationResult:
    """Recalibrate `base` without each fold of the players of `sides`, and estimate that fold."""
    rng = np.random.default_rng(0)
    _, players, game_counts = np.unique(sides.players, return_inverse=True, return_counts=True)
    folds = (rng.permutation(len(game_counts)) % FOLD_COUNT)[players]
    likelihoods = []
    for fold in range(FOLD_COUNT):
        training = sides.take(folds != fold)
        mapping = fit_rank_mapping(base, training)
        likelihoods.append(recalibrate_likelihood(base, training, mapping, primary, rank_range))

    def estimate_samples(samples: Sequence[IntArray]) -> FloatArray:
        """Return the estimate, the interval and the recorded rank for a random subset of `samples`."""
        samples = [samples[index] for index in rng.permutation(len(samples))[:MAX_SAMPLES].tolist()]
        groups = np.repeat(np.arange(len(samples)), [len(rows) for rows in samples])
        pooled = sides.observations.take(np.concatenate(samples)).pool(groups)
        sample_folds = folds[[rows[0] for rows in samples]]
        results = np.empty((len(samples), 4))
        for fold in np.unique(sample_folds):
            mask = sample_folds == fold
            results[mask, :3] = likelihoods[fold].estimate_ranks(pooled.take(mask))
        results[:, 3] = [sides.ranks[rows].mean() for rows in samples]
        return np.clip(results, *rank_range).T

    order = np.lexsort((rng.random(len(players)), players))
    player_rows = [rows[: max(SAMPLE_SIZES)] for rows in np.split(order, np.cumsum(game_counts)[:-1])]
    metrics = []
    for size in SAMPLE_SIZES:
        samples = [
            rows[start : start + size]
            for rows in player_rows
            for start in range(0, len(rows) - size + 1, size)
        ]
        if len(samples) >= MIN_SAMPLES:
            values, lows, highs, expected = estimate_samples(samples)
            errors, is_covered = values - expected, (lows <= expected) & (expected <= highs)
            figures = np.mean(errors**2) ** 0.5, errors.mean(), is_covered.mean()
            metrics.append(ValidationMetrics(size, len(errors), *map(float, figures)))
    values, _, _, expected = estimate_samples(player_rows)
    return ValidationResult(metrics, float(np.mean((values - expected) ** 2) ** 0.5), float(expected.std()))
