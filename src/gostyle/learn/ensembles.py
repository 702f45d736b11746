"""Trains a committee's experts: ensembles that grow until their out-of-bag error stops falling."""

import math
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from gostyle._core.common.threads import map_threads
from gostyle.learn.blas_threads import inherit_blas_limits
from gostyle.learn.expert_search import Candidate, TrainingSet
from gostyle.learn.experts import Expert, Member, accepts_units
from gostyle.learn.layers import DescentOptions, DescentProblem, GaussianLayer, LinearLayer
from gostyle.learn.pairwise import PairwiseLayer, PairwiseSolver
from gostyle.learn.ridge import Moments, RidgeSolver
from gostyle.learn.sample_weights import compute_variance
from gostyle.learn.validation import Float64Array

# An ensemble may stop once this fraction of the rows, or this number of them, has been out of bag.
_MIN_COVERAGE = 0.85
_SUFFICIENT_OOB_ROWS = 750
# It stops when this many members together lower the error by less than this fraction.
_N_ITER_NO_CHANGE = 3
_MIN_IMPROVEMENT = 0.01
_DECODER_DECAY = 1e-3
_MAX_DESCENT_ROWS = 256
_MAX_EXHAUSTIVE_EXPERTS = 8

type _TrainedMember = tuple[Member, NDArray[np.bool_], Float64Array]


@dataclass(frozen=True, eq=False)
class CommitteeTrainer:
    """Grows experts on one training set. The inverse of a target t is 1 - t.

    The n-th member of every expert trains on the same rows, so that experts are compared on equal terms.
    """

    data: TrainingSet
    network: DescentOptions | Any  # the options of an `RBFNetwork`, or another estimator
    noise: float
    bootstrap: float
    max_members: int
    shrinkage: float
    thread_count: int
    seed: int

    def train_experts(self, candidates: list[Candidate]) -> tuple[list[Expert], Float64Array]:
        """Return the experts and their out-of-bag estimates: (experts, rows, targets), NaN for none."""
        ensembles = [_Ensemble(self, index, candidate) for index, candidate in enumerate(candidates)]
        train_member = inherit_blas_limits(lambda job: job[0].train_member(job[1]))
        min_size = self._count_min_members()
        while growing := [ensemble for ensemble in ensembles if not ensemble.is_complete(min_size)]:
            size = len(growing[0].members)
            # A member trained past its ensemble's end is discarded, so threads do not change the result.
            stop = min(max(min_size, size + -(-self.thread_count // len(growing))), self.max_members)
            jobs = [(ensemble, index) for index in range(size, stop) for ensemble in growing]
            for (ensemble, _), result in zip(
                jobs, map_threads(train_member, jobs, self.thread_count), strict=True
            ):
                if not ensemble.is_complete(min_size):
                    ensemble.add_member(*result)
        experts, estimates = zip(*(ensemble.finish() for ensemble in ensembles), strict=True)
        return list(experts), np.array(estimates)

    def select_experts(self, estimates: Float64Array, select: bool) -> tuple[list[int], float]:
        """Return a subset of the experts, or all of them, and the out-of-bag error of their mean.

        It is the largest subset whose error is within one standard error of the lowest.
        """
        indices = range(len(estimates))
        scored = ~np.isnan(estimates).any(axis=(0, 2))
        if not scored.any():
            return list(indices), np.nan
        estimates, targets, weights = (
            estimates[:, scored],
            self.data.targets[scored],
            self.data.weights[scored],
        )

        fractions = weights / weights.sum()

        def compute_losses(subset: list[int]) -> Float64Array:
            return np.square(self.data.residual_function(estimates[subset].mean(axis=0), targets)).mean(
                axis=1
            )

        def compute_error(subset: list[int]) -> float:
            return float(fractions @ compute_losses(subset))

        if not select:
            subsets = [list(indices)]
        elif len(indices) <= _MAX_EXHAUSTIVE_EXPERTS:
            subsets = [list(subset) for size in indices for subset in combinations(indices, size + 1)]
        else:  # greedy forward selection
            subsets = [[]]
            for _ in indices:
                extensions = ([*subsets[-1], index] for index in indices if index not in subsets[-1])
                subsets.append(min(extensions, key=compute_error))
        subsets = sorted(filter(None, subsets), key=compute_error)
        best_losses = compute_losses(subsets[0])

        def is_within_standard_error(subset: list[int]) -> bool:
            differences = compute_losses(subset) - best_losses
            mean = fractions @ differences
            return bool(mean <= np.linalg.norm(fractions * (differences - mean)))

        best = max(filter(is_within_standard_error, subsets), key=len)
        return sorted(best), compute_error(best)

    def make_generator(self, *key: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, *key])

    def draw_oob_weights(self, member_index: int) -> Float64Array:
        """Return the weight of the observations in each row that a Poisson bootstrap did not draw."""
        copy_counts = np.rint(self.data.weights / self.data.copy_weights).astype(np.int64)
        oob_counts = self.make_generator(0, member_index).binomial(copy_counts, math.exp(-self.bootstrap))
        if (oob_counts == copy_counts).all():
            oob_counts[member_index % len(oob_counts)] = 0
        return oob_counts * self.data.copy_weights

    def _count_min_members(self) -> int:
        covered = np.zeros(len(self.data), bool)
        for index in range(self.max_members):
            covered |= self.draw_oob_weights(index) > 0
            if covered.sum() >= min(_MIN_COVERAGE * len(covered), _SUFFICIENT_OOB_ROWS):
                break
        return max(index + 1, _N_ITER_NO_CHANGE + 1)


class _Ensemble:
    """An expert while it grows."""

    def __init__(self, trainer: CommitteeTrainer, expert_index: int, candidate: Candidate) -> None:
        self.trainer, self.data, self.expert_index, self.candidate = (
            trainer,
            trainer.data,
            expert_index,
            candidate,
        )
        self.inputs = self.data.components @ candidate.mapping
        self.members: list[Member] = []
        self.oob_masks: list[NDArray[np.bool_]] = []
        self.estimates: list[Float64Array] = []  # zero where in bag
        self.estimate_sums = np.zeros_like(self.data.targets)
        self.oob_counts = np.zeros(len(self.data))
        # Out-of-bag squared error of each row after each member; NaN until the row is first out of bag.
        self.losses: list[Float64Array] = []

    def train_member(self, member_index: int) -> _TrainedMember:
        """Return a member, its out-of-bag mask and its estimates for those rows. Thread-safe."""
        trainer, data, candidate = self.trainer, self.data, self.candidate
        generator = trainer.make_generator(1, self.expert_index, member_index)
        oob_weights = trainer.draw_oob_weights(member_index)
        oob_mask, weights = oob_weights > 0, data.weights - oob_weights
        components, inputs, hidden = data.components, self.inputs, candidate.hidden
        if trainer.noise:
            deviations = np.sqrt(compute_variance(components, data.weights))
            components = components + trainer.noise * deviations * generator.standard_normal(components.shape)
            inputs = components @ candidate.mapping
            hidden = candidate.units(inputs)
        responses, oob_hidden = np.hstack([data.targets, components]), candidate.hidden[oob_mask]
        if trainer.noise or oob_weights.sum() > weights.sum():
            moments = Moments.compute(hidden, responses, weights)
        else:
            moments = candidate.solver.moments.remove_rows(
                oob_hidden, responses[oob_mask], oob_weights[oob_mask]
            )

        units, network = candidate.units, trainer.network
        if isinstance(network, DescentOptions):
            units, network = self._fit_rbf_pair(network, moments, inputs, hidden, weights, generator)
            if units is not candidate.units:
                moments, oob_hidden = (
                    Moments.compute(units(inputs), responses, weights),
                    units(self.inputs[oob_mask]),
                )
        else:
            network = self._fit_custom_pair(inputs, hidden, weights, generator)
        decoder = RidgeSolver(moments).solve(_DECODER_DECAY, slice(data.targets.shape[1], None))
        member, estimates = Member(units, network, decoder), np.zeros_like(data.targets)
        if oob_mask.any():
            estimates[oob_mask] = member.compute_outputs(self.inputs[oob_mask], oob_hidden)
        return member, oob_mask, estimates

    def _fit_rbf_pair(
        self,
        options: DescentOptions,
        moments: Moments,
        inputs: Float64Array,
        hidden: Float64Array,
        weights: Float64Array,
        generator: np.random.Generator,
    ) -> tuple[GaussianLayer, LinearLayer | PairwiseLayer]:
        """Return the units, and the mean of the targets' network and the complement of their inverses'."""
        candidate, targets = self.candidate, self.data.targets
        if candidate.config.pairwise:
            penalty = candidate.solver.compute_penalties([candidate.decay])[0]
            start = PairwiseSolver(hidden, targets).solve(weights, penalty)
        else:
            start = RidgeSolver(moments, candidate.solver.kernel).solve(
                candidate.decay, slice(targets.shape[1])
            )
        count = len(start.coef)
        start = LinearLayer(np.vstack([start.coef, -start.coef]), np.r_[start.intercept, 1 - start.intercept])
        if options.tune_units:
            pairs = _append_inverses(self.data.targets)
            problem = DescentProblem(inputs, hidden, pairs, weights, candidate.decay * moments.variance)
        else:
            # Error + decay is a quadratic with its minimum at `start`. The squared deviation from the outputs
            # of `start` has the same minimum, and a few rows estimate its leading curvatures.
            rows = np.flatnonzero(weights)[:_MAX_DESCENT_ROWS]
            hidden = hidden[rows]
            problem = DescentProblem(inputs[rows], hidden, start(hidden), weights[rows], 0.0)
        units, pair, _ = options.run(problem, candidate.units, start, generator)
        coef = (pair.coef[:count] - pair.coef[count:]) / 2
        layer = LinearLayer(coef, (pair.intercept[:count] + 1 - pair.intercept[count:]) / 2)
        return units, PairwiseLayer(layer, targets.shape[1]) if candidate.config.pairwise else layer

    def _fit_custom_pair(
        self,
        inputs: Float64Array,
        hidden: Float64Array,
        weights: Float64Array,
        generator: np.random.Generator,
    ) -> Any:
        network, units = clone(self.trainer.network), self.candidate.units
        seeds = [name for name in network.get_params() if name.split("__")[-1] == "random_state"]
        network.set_params(**{name: int(generator.integers(2**31)) for name in seeds})
        if accepts_units(network):
            network.set_params(centers=units.centers, radii=units.radii)
        rows, options = np.flatnonzero(weights), {}
        if has_fit_parameter(network, "sample_weight"):
            options["sample_weight"] = weights[rows]
        elif (weights[rows] != 1).any():  # resample in proportion to the weights
            rows = generator.choice(len(weights), len(rows), p=weights / weights.sum())
        features = inputs if accepts_units(network) else hidden
        network.fit(features[rows], _append_inverses(self.data.targets[rows]), **options)
        return network

    def add_member(self, member: Member, oob_mask: NDArray[np.bool_], estimates: Float64Array) -> None:
        self.members.append(member)
        self.oob_masks.append(oob_mask)
        self.estimates.append(estimates)
        self.estimate_sums += estimates
        self.oob_counts += oob_mask
        residuals = self.data.residual_function(
            _average(self.estimate_sums, self.oob_counts), self.data.targets
        )
        self.losses.append(np.square(residuals).mean(axis=1))

    def is_complete(self, min_size: int) -> bool:
        if len(self.members) >= self.trainer.max_members:
            return True
        if len(self.members) < min_size:
            return False
        previous, current = self.losses[-1 - _N_ITER_NO_CHANGE], self.losses[-1]
        scored = ~np.isnan(previous)  # newly scored rows would change the mean without any improvement
        weights = self.data.weights[scored]
        return bool(weights @ current[scored] >= (1 - _MIN_IMPROVEMENT) * (weights @ previous[scored]))

    def finish(self) -> tuple[Expert, Float64Array]:
        """Return the expert and its out-of-bag estimates."""
        data, candidate = self.data, self.candidate
        masks, estimates, scored = np.array(self.oob_masks), np.array(self.estimates), self.oob_counts > 0
        # A member's error on an in-bag row is biased, so the ensemble's out-of-bag error replaces it.
        filled = np.where(masks[:, :, None], estimates, _average(self.estimate_sums, self.oob_counts))[
            :, scored
        ]
        errors = data.residual_function(filled, data.targets[scored]) * np.sqrt(data.weights[scored, None])
        weights = compute_covariance_weights(errors.reshape(len(masks), -1), self.trainer.shrinkage)

        losses = np.array(self.losses)
        has_loss = ~np.isnan(losses)
        curve = _average(np.nan_to_num(losses) @ data.weights[:, None], has_loss @ data.weights)[:, 0]
        expert = Expert(
            candidate.config, candidate.mapping, candidate.units, candidate.decay,
            self.members, weights, curve, np.count_nonzero(has_loss, axis=1),
        )  # fmt: skip
        return expert, _average(np.tensordot(weights, estimates, 1), weights @ masks)


def compute_covariance_weights(errors: Float64Array, shrinkage: float) -> Float64Array:
    """Return C^-1 1 / (1' C^-1 1) for errors of shape (members, cases), with C shrunk toward a multiple of I.

    Weights are at least a hundredth of the uniform weight, so that weighted variances are not negative.
    """
    count = len(errors)
    covariance = errors @ errors.T
    mean_variance = np.trace(covariance) / count
    if shrinkage == 1 or mean_variance == 0:
        return np.full(count, 1 / count)
    shrunk = (1 - shrinkage) * covariance / mean_variance + shrinkage * np.eye(count)
    weights = np.linalg.solve(shrunk, np.ones(count))
    weights = np.maximum(weights / weights.sum(), 0.01 / count)
    return weights / weights.sum()


def _append_inverses(targets: Float64Array) -> Float64Array:
    return np.hstack([targets, 1 - targets])


def _average(sums: Float64Array, counts: Float64Array) -> Float64Array:
    """Return each row of `sums` divided by its count, or NaN where that is 0."""
    return sums / np.where(counts > 0, counts, np.nan)[:, None]
