"""The likelihood of a rank given the models' outputs, and the posterior over ranks."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from gostyle.analysis.rank.observations import COVARIATE_COUNT, RankObservations
from gostyle.models.serialization import FloatArray, ModelComponent, StorageKey, to_float32_arrays

MAX_TOTAL_WEIGHT = 10  # about 20 games; more would favour outputs whose variance is poorly estimated
DEGREES_OF_FREEDOM = 8  # of the Student-t density that weights the populations
MIN_PLAYER_VARIANCE = 0.01  # relative to the game variance
MAX_BATCH_VALUES = 1 << 17  # bounds the temporary arrays of one batch of samples
CONFLICT_PROBABILITY = 0.05
INTERVAL_QUANTILES = (0.05, 0.95)


def compute_rank_spacing(ranks: FloatArray) -> FloatArray:
    """Return the number of ranks equivalent to one dan rank at each of `ranks`.

    It is 1 at 1k and above, plus 1/8 for each rank below 1k.
    """
    return 1 + np.maximum(-ranks, 0) / 8


def diagonalize_covariances(player: FloatArray, game: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return the matrices that make `game` the identity and `player` diagonal, and those diagonals."""
    whitening = np.linalg.inv(np.linalg.cholesky(game))
    variances, axes = np.linalg.eigh(whitening @ player @ whitening.mT)
    return axes.mT @ whitening, np.maximum(variances, MIN_PLAYER_VARIANCE)


def compute_log_sum(log_values: FloatArray, axis: int) -> FloatArray:
    """Return log(sum(exp(log_values))) along `axis`, which is kept with length 1."""
    maxima = log_values.max(axis, keepdims=True)
    return maxima + np.log(np.exp(log_values - maxima).sum(axis, keepdims=True))


@dataclass(frozen=True, eq=False, repr=False)
class RankLikelihood(ModelComponent):
    """A mixture of populations of players, such as those of one era or those who play against engines.

    In each population and at each rank of a grid, the mean outputs of games of total weight w have a known
    mean and the covariance `player + game / w`. The grid extends past the ranks of the data, so that the
    estimate for a player outside that range is outside it too.
    """

    grid: Annotated[FloatArray, StorageKey("grid")]
    means: Annotated[FloatArray, StorageKey("means")]
    """(populations, ranks, covariates, outputs): the regression coefficients of the outputs."""
    knot_indices: Annotated[NDArray[np.int32], StorageKey("knot_indices")]
    """(ranks,): the knot whose covariances apply. Neighbouring ranks share one, which keeps files small."""
    rotations: Annotated[FloatArray, StorageKey("rotations")]
    """(populations, knots, outputs, outputs): makes `game` the identity and `player` diagonal."""
    player_variances: Annotated[FloatArray, StorageKey("player_variances")]
    """(populations, knots, outputs): that diagonal."""
    player_fractions: Annotated[FloatArray, StorageKey("player_fractions")]
    """(populations, ranks): the fraction of `player` that weights the outputs; the interval uses all."""
    log_priors: Annotated[FloatArray, StorageKey("log_priors")]
    """(populations, ranks): the joint prior density of population and rank, up to a constant."""
    temperatures: Annotated[FloatArray, StorageKey("temperatures")]
    """(populations,): divides the log-likelihood, to allow for heavy tails and errors in the parameters."""
    misfit_threshold: Annotated[FloatArray, StorageKey("misfit_threshold")]
    """The mean squared standardized residual, at the best rank, above which the posterior is flattened."""
    max_misfit_ratio: Annotated[FloatArray, StorageKey("max_misfit_ratio")]
    """Excludes the ranks whose misfit exceeds that of the best rank by about this factor."""

    def __post_init__(self) -> None:
        population_count, rank_count = max(len(self.temperatures), 1), max(len(self.grid), 2)
        knot_count, output_count = self.player_variances.shape[1], self.output_count
        self.check_layouts(
            grid=(np.float32, rank_count),
            means=(np.float32, population_count, rank_count, COVARIATE_COUNT, output_count),
            knot_indices=(np.int32, rank_count),
            rotations=(np.float32, population_count, knot_count, output_count, output_count),
            player_variances=(np.float32, population_count, knot_count, output_count),
            player_fractions=(np.float32, population_count, rank_count),
            log_priors=(np.float32, population_count, rank_count),
            temperatures=(np.float32, population_count),
            misfit_threshold=(np.float32,),
            max_misfit_ratio=(np.float32,),
        )
        if (np.diff(self.grid) <= 0).any():
            raise ValueError("grid must be strictly increasing")
        if not 0 <= self.knot_indices.min() <= self.knot_indices.max() < knot_count:
            raise ValueError(f"knot_indices must be in [0, {knot_count})")
        if min(self.player_variances.min(), self.player_fractions.min()) < 0:
            raise ValueError("player_variances and player_fractions must be >= 0")
        if self.temperatures.min() <= 0:
            raise ValueError(f"temperatures must be > 0, got {self.temperatures}")
        if self.misfit_threshold < 1:
            raise ValueError(f"misfit_threshold must be >= 1, got {self.misfit_threshold}")
        if self.max_misfit_ratio <= 1:
            raise ValueError(f"max_misfit_ratio must be > 1, got {self.max_misfit_ratio}")
        if not np.isfinite(self._log_determinants).all():
            raise ValueError("rotations must be invertible")

    @property
    def output_count(self) -> int:
        return self.means.shape[-1]

    @cached_property
    def _log_determinants(self) -> FloatArray:
        return np.linalg.slogdet(self.rotations.astype(float)).logabsdet[:, self.knot_indices]

    @cached_property
    def _rotated_terms(self) -> tuple[FloatArray, FloatArray, FloatArray]:
        """For each population and rank: the transposed rotation, and the rotated means and slopes."""
        rotations = self.rotations[:, self.knot_indices].astype(float).mT
        return rotations, self.means @ rotations, np.gradient(self.means, axis=1) @ rotations

    def compute_covariances(self) -> tuple[FloatArray, FloatArray]:
        """Return `player` and `game`, each of shape (populations, knots, outputs, outputs)."""
        inverse = np.linalg.inv(self.rotations.astype(float))
        return inverse * self.player_variances[:, :, None] @ inverse.mT, inverse @ inverse.mT

    def compute_joint_posteriors(self, samples: RankObservations, *, use_prior: bool = True) -> FloatArray:
        """Return the (populations, ranks, samples) posterior probabilities for each row of `samples`.

        Within a population, the log-likelihood is the integral over ranks of the quasi-score of the means.
        The full density would also infer the rank from the covariances, whose estimates are too rough for
        that. It only weights the populations. Without `use_prior`, the prior over ranks is uniform.
        """
        rotations, means, slopes = self._rotated_terms
        residuals = samples.outputs @ rotations - samples.covariates @ means
        slopes = samples.covariates @ slopes  # (populations, ranks, samples, outputs), like `residuals`
        squares, player = residuals**2, self.player_variances[:, self.knot_indices, None].astype(float)
        game = 1 / samples.weights[:, None]
        floored_game = np.maximum(game, 1 / MAX_TOTAL_WEIGHT)

        output_weights = slopes / (self.player_fractions[:, :, None, None] * player + floored_game)
        noise = np.maximum(np.vecdot(output_weights**2, player + game), 1e-12)
        scores = np.vecdot(output_weights, residuals) * np.vecdot(output_weights, slopes) / noise
        log_masses = (np.cumsum(scores, axis=1) - scores / 2) / self.temperatures[:, None, None]
        log_priors = self.log_priors[:, :, None]
        if use_prior:
            log_masses += log_priors

        # Outputs that fit no rank flatten both the likelihood and the prior, so the interval widens.
        variances = player + floored_game
        misfits = np.vecdot(squares, 1 / variances)
        excess = misfits.min(axis=1, keepdims=True) / (self.output_count * float(self.misfit_threshold))
        flattening = np.maximum(excess, 1) ** 2
        log_widths = np.log(np.gradient(self.grid.astype(float)))[:, None]
        log_masses = log_masses / flattening + log_widths
        # The quasi-score is local, so ranks whose misfit is far above the minimum are excluded.
        coarse_misfits = np.vecdot(squares, 1 / (player + 1))
        limits = flattening * (coarse_misfits.min(axis=1, keepdims=True) + self.output_count)
        log_masses[coarse_misfits > self.max_misfit_ratio * limits] = -np.inf

        log_densities = (
            self._log_determinants[:, :, None]
            - np.log(variances).sum(axis=-1) / 2
            - (DEGREES_OF_FREEDOM + self.output_count) / 2 * np.log1p(misfits / DEGREES_OF_FREEDOM)
        )
        log_evidence = compute_log_sum(log_densities + log_priors + log_widths, axis=1)
        log_evidence -= compute_log_sum(log_evidence, axis=0)
        return np.exp(log_masses - compute_log_sum(log_masses, axis=1) + log_evidence)

    def compute_posteriors(self, samples: RankObservations, *, use_prior: bool = True) -> FloatArray:
        """Return the (samples, ranks) posterior probabilities for each row of `samples`."""
        size = max(MAX_BATCH_VALUES // self.means[:, :, 0].size, 1)
        batches = (samples.take(slice(start, start + size)) for start in range(0, len(samples.weights), size))
        return np.concatenate(
            [self.compute_joint_posteriors(batch, use_prior=use_prior).sum(axis=0).T for batch in batches]
        )

    def summarize_posteriors(self, posteriors: FloatArray) -> FloatArray:
        """Return the mean, the 5% quantile and the 95% quantile of each row, in shape (samples, 3)."""
        cumulative = np.cumsum(posteriors, axis=1) - posteriors / 2
        lows, highs = np.array([np.interp(INTERVAL_QUANTILES, row, self.grid) for row in cumulative]).T
        means = np.vecdot(posteriors, self.grid)
        return np.stack([means, np.minimum(lows, means), np.maximum(highs, means)], axis=1)

    def estimate_ranks(self, samples: RankObservations) -> FloatArray:
        """Return the posterior mean and the 90% interval for each row of `samples`, in shape (samples, 3)."""
        return self.summarize_posteriors(self.compute_posteriors(samples))


def combine_posteriors(grid: FloatArray, posterior: FloatArray, other: FloatArray) -> FloatArray:
    """Update `posterior` with independent evidence, whose posterior under a uniform prior is `other`.

    With the prior probability `CONFLICT_PROBABILITY` only one of the two reflects the rank. So evidence that
    conflicts gives an interval that spans both, and not a narrow one between them.
    """
    widths = np.gradient(grid.astype(float))
    product = posterior * other * widths.sum() / widths
    combined = (1 - CONFLICT_PROBABILITY) * product + CONFLICT_PROBABILITY * (posterior + other) / 2
    return combined / combined.sum(axis=-1, keepdims=True)


@lru_cache(maxsize=16)
def marginalize_outputs(likelihood: RankLikelihood, output_count: int) -> RankLikelihood:
    """Return the likelihood of the first `output_count` outputs alone."""
    if output_count == likelihood.output_count:
        return likelihood
    player, game = (part[..., :output_count, :output_count] for part in likelihood.compute_covariances())
    means, rotations, variances = to_float32_arrays(
        likelihood.means[..., :output_count], *diagonalize_covariances(player, game)
    )
    return replace(likelihood, means=means, rotations=rotations, player_variances=variances)
