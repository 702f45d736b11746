"""Chooses a committee's experts by leave-one-out error, and learns a metric for them.

One eigendecomposition gives that error for every weight decay, so a candidate costs less than an ensemble.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from gostyle._core.common.threads import map_threads
from gostyle.learn.blas_threads import inherit_blas_limits
from gostyle.learn.experts import ExpertConfig
from gostyle.learn.kmeans import KMeans
from gostyle.learn.layers import GaussianLayer, compute_spread
from gostyle.learn.pairwise import PairwiseSolver
from gostyle.learn.ridge import Moments, ResidualFunction, RidgeSolver
from gostyle.learn.sample_weights import compute_variance
from gostyle.learn.validation import Float64Array, Floats

METRICS = ("standard", "whitened", "raw", "learned")
RADIUS_SCALES = (1.5, 0.8, 0.45, 0.27)  # from global to local

# The search uses a fraction of the rows, but at least _MIN_SEARCH_ROWS, which get _MIN_SEARCH_CENTERS.
_SEARCH_FRACTION = 0.2
_MIN_SEARCH_ROWS = 1000
_MIN_SEARCH_CENTERS = 160
_MAX_PAIRWISE_CLASSES = 16  # the time grows with the number of pairs
_MAX_LOO_ROWS = 1000
_MAX_GRADIENTS = 4000  # rows x targets that estimate the features' relevance
_RELEVANCE_REFITS = 2  # each fit in the rescaled features estimates their relevance better
_WHITENING_THRESHOLD = 0.3  # of the mean variance; the learned metric damps the directions above it
_KMEANS_ITERATIONS = 4
_KMEANS_ROWS_PER_CENTER = 8
_KERNEL_JITTER = 1e-6  # on the diagonal; keeps the kernel matrix positive definite in float64


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """Distinct rows in random order, so that any prefix is a random sample. Targets lie around 0 to 1."""

    components: Float64Array
    targets: Float64Array
    weights: Float64Array
    copy_weights: Float64Array  # the weight of one observation in each row
    residual_function: ResidualFunction

    def __len__(self) -> int:
        return len(self.weights)

    def truncate(self, row_count: int) -> Self:
        rows = slice(row_count)
        return type(self)(
            self.components[rows], self.targets[rows], self.weights[rows], self.copy_weights[rows],
            self.residual_function,
        )  # fmt: skip


@dataclass(frozen=True, eq=False)
class Candidate:
    """An expert's units, with the decay of the lowest leave-one-out error."""

    config: ExpertConfig
    mapping: Float64Array
    units: GaussianLayer
    hidden: Float64Array
    solver: RidgeSolver  # of the targets, followed by the components
    decay: float
    loo_error: float


class ExpertSearch:
    """Fits candidates on one training set.

    `axes` holds the principal axes as rows, in standardised features, and `feature_scales` the deviations of
    the raw features. With `use_kernel_penalty`, the decay penalizes the function's norm: see `RidgeSolver`.
    """

    def __init__(
        self,
        data: TrainingSet,
        axes: Floats,
        feature_scales: Floats,
        *,
        decays: Sequence[float],
        use_kernel_penalty: bool,
        thread_count: int,
    ) -> None:
        self.data, self.sample = data, data.truncate(max(_MIN_SEARCH_ROWS, int(_SEARCH_FRACTION * len(data))))
        self.axes: Float64Array = np.asarray(axes, np.float64)
        self.feature_scales = feature_scales
        self.decays = sorted(decays, reverse=True)  # a tie goes to the largest
        self.use_kernel_penalty, self.thread_count = use_kernel_penalty, thread_count
        # Fewer rows allow more centres at the same cost. More rows get more centres too, as their root.
        size_ratio = len(self.sample) / _MIN_SEARCH_ROWS
        self.max_center_count = min(
            len(self.sample), int(_MIN_SEARCH_CENTERS * max(1 / size_ratio, size_ratio**0.5))
        )
        self._candidates: dict[ExpertConfig, Candidate] = {}  # fitted on `sample`

    def select_configs(
        self, center_count: int, metrics: Sequence[str], count: int, *, allow_pairwise: bool
    ) -> list[ExpertConfig]:
        """Return the `count` best combinations of a metric and a radius scale, from global to local.

        With `allow_pairwise`, half are pairwise if every row is a centre and there are three or more classes.
        """
        search_count = min(center_count, self.max_center_count)
        first = self._fit_on_sample(
            [ExpertConfig(search_count, scale, metrics[0]) for scale in RADIUS_SCALES]
        )
        # The best radius depends little on the metric, so the others try only the two best.
        scales = [candidate.config.radius_scale for candidate in first[:2]]
        configs = [ExpertConfig(search_count, scale, metric) for metric in metrics[1:] for scale in scales]
        best = self._fit_on_sample([candidate.config for candidate in first] + configs)[:count]
        if (
            allow_pairwise
            and search_count == len(self.data)
            and 2 < self.data.targets.shape[1] <= _MAX_PAIRWISE_CLASSES
        ):
            # A pair's narrow units are 0 on the rows of other classes, so only the wide scales are tried.
            configs = [
                ExpertConfig(search_count, scale, metric, True)
                for metric in metrics
                for scale in RADIUS_SCALES[:2]
            ]
            best = best[: count - count // 2] + self._fit_on_sample(configs)[: count // 2]
        best.sort(key=lambda candidate: -candidate.config.radius_scale)
        return [replace(candidate.config, n_centers=center_count) for candidate in best]

    def fit_candidates(self, configs: Sequence[ExpertConfig]) -> list[Candidate]:
        """Return a candidate for each of `configs`, fitted on all rows."""
        mappings = {config.metric: self._compute_mapping(config.metric) for config in configs}
        thread_count = max(1, self.thread_count // len(configs))

        def fit_candidate(config: ExpertConfig) -> Candidate:
            return self._fit(self.data, config, mappings[config.metric], thread_count)

        return map_threads(inherit_blas_limits(fit_candidate), configs, self.thread_count)

    def _fit_on_sample(self, configs: Sequence[ExpertConfig]) -> list[Candidate]:
        """Return the candidates by ascending error."""
        mappings = {config.metric: self._compute_mapping(config.metric) for config in configs}
        missing = [config for config in configs if config not in self._candidates]
        fit = inherit_blas_limits(lambda config: self._fit(self.sample, config, mappings[config.metric], 1))
        self._candidates |= zip(missing, map_threads(fit, missing, self.thread_count), strict=True)
        return sorted(map(self._candidates.__getitem__, configs), key=lambda candidate: candidate.loo_error)

    def _fit(
        self, data: TrainingSet, config: ExpertConfig, mapping: Float64Array, thread_count: int
    ) -> Candidate:
        if len(self.data) == len(self.sample) and config in self._candidates:
            return self._candidates[config]
        inputs = data.components @ mapping
        centers = _find_centers(inputs, data.weights, config.n_centers)
        radius = config.radius_scale * compute_spread(inputs, data.weights)
        units = GaussianLayer(centers, np.full(len(centers), radius))
        hidden, kernel = units(inputs), None
        if self.use_kernel_penalty:
            kernel = units(centers)
            kernel.flat[:: len(kernel) + 1] = 1 + _KERNEL_JITTER
        moments = Moments.compute(
            hidden, np.hstack([data.targets, data.components]), data.weights, thread_count
        )
        solver, scored = RidgeSolver(moments, kernel), data.truncate(_MAX_LOO_ROWS)
        if config.pairwise:
            penalties = solver.compute_penalties(self.decays)
            outputs = PairwiseSolver(hidden, data.targets).compute_loo_outputs(
                data.weights, data.copy_weights, penalties
            )
            losses = np.square(data.residual_function(outputs, data.targets)).mean(axis=2)
            errors = np.average(losses, axis=1, weights=data.weights)
        else:
            errors = solver.compute_loo_errors(
                hidden[: len(scored)], scored.targets, scored.weights, scored.copy_weights,
                self.decays, data.residual_function,
            )  # fmt: skip
        return Candidate(config, mapping, units, hidden, solver, self.decays[errors.argmin()], errors.min())

    def _compute_mapping(self, metric: str) -> Float64Array:
        """Return the square matrix after which the metric's distances between components are Euclidean."""
        if metric == "standard":
            return np.eye(len(self.axes))
        if metric == "whitened":
            variances = compute_variance(self.data.components, self.data.weights)
            floor = 0.05 * variances.mean() or 1.0  # limits the gain of components that hold only noise
            return np.diag((1 + variances / floor) ** -0.25)
        return self._scale_features(self.feature_scales) if metric == "raw" else self._learned_mapping

    def _scale_features(self, scales: Floats) -> Float64Array:
        return np.linalg.qr((self.axes * (scales / (scales.max() or 1.0))).T, mode="r").T

    @cached_property
    def _learned_mapping(self) -> Float64Array:
        """Scales each feature by its relevance to a fitted candidate, then damps the leading directions."""
        configs = [ExpertConfig(self.max_center_count, scale, "standard") for scale in RADIUS_SCALES]
        candidate = self._fit_on_sample(configs)[0]
        mapping = self._scale_features(self._compute_relevance(candidate))
        for _ in range(_RELEVANCE_REFITS):
            candidate = self._fit(self.sample, replace(candidate.config, metric="learned"), mapping, 1)
            mapping = self._scale_features(self._compute_relevance(candidate))
        inputs = self.sample.components @ mapping
        inputs -= inputs.mean(axis=0)
        variances, vectors = np.linalg.eigh(inputs.T @ inputs)
        return (
            mapping
            @ vectors
            / np.sqrt(1 + np.maximum(variances, 0) / (_WHITENING_THRESHOLD * variances.mean() or 1.0))
        )

    def _compute_relevance(self, candidate: Candidate) -> Float64Array:
        """Return the root mean squared derivative of the candidate's outputs by each standardised feature."""
        target_count = self.sample.targets.shape[1]
        data = self.sample.truncate(math.ceil(_MAX_GRADIENTS / target_count))
        inputs, hidden = data.components @ candidate.mapping, candidate.hidden[: len(data)]
        to_features = candidate.mapping.T @ self.axes
        inputs, centers = inputs @ to_features, candidate.units.centers @ to_features
        squares = np.zeros(self.axes.shape[1])
        for coef in candidate.solver.solve(candidate.decay, slice(target_count)).coef:
            gradients = hidden @ (coef[:, None] * centers) - (hidden @ coef)[:, None] * inputs
            squares += data.weights @ np.square(gradients)
        return np.sqrt(squares)


def _find_centers(inputs: Float64Array, weights: Float64Array, count: int) -> Float64Array:
    """Return up to `count` k-means centres of rows in random order."""
    if count >= len(inputs):
        return inputs
    # A random start follows the density of the data; a farthest-first start would spend units on outliers.
    kmeans = KMeans(
        count, init=inputs[:count], min_cluster_size=1, max_iter=_KMEANS_ITERATIONS, workers=1, random_state=0
    )
    rows = slice(max(_KMEANS_ROWS_PER_CENTER * count, _MIN_SEARCH_ROWS))
    return np.asarray(kmeans.fit(inputs[rows], sample_weight=weights[rows]).cluster_centers_, np.float64)
