"""Committees of RBF ensembles, with a confidence for each prediction."""

import math
from collections.abc import Callable, Sequence
from copy import deepcopy
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import softmax
from sklearn.base import (
    BaseEstimator,
    ClassifierMixin,
    MultiOutputMixin,
    RegressorMixin,
    clone,
    is_classifier,
)
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import assert_all_finite, check_consistent_length, check_is_fitted, column_or_1d

from gostyle._core.common.threads import map_threads, resolve_workers
from gostyle.learn.blas_threads import inherit_blas_limits, limit_blas_threads
from gostyle.learn.ensembles import CommitteeTrainer
from gostyle.learn.expert_search import METRICS, RADIUS_SCALES, ExpertSearch, TrainingSet
from gostyle.learn.experts import ExpertConfig
from gostyle.learn.pca import PCA
from gostyle.learn.rbf import RBFNetwork, check_training_options, to_list
from gostyle.learn.ridge import ResidualFunction
from gostyle.learn.sample_weights import (
    check_sample_weight,
    compute_mean_and_scale,
    count_copies,
    merge_duplicate_rows,
)
from gostyle.learn.validation import (
    Float64Array,
    Floats,
    Seed,
    check_choice,
    check_features,
    check_integer,
    check_real,
    check_regression_data,
    make_generator,
)

_DEFAULT_DECAYS = tuple(10 ** np.arange(-9, -0.9, 0.5))
_MIN_DEFAULT_CENTERS = 400  # up to this many rows, each is a centre
_CENTERS_PER_ROOT = 8  # beyond that, the default centre count is this times sqrt(rows)
_MAX_DEFAULT_EXPERTS = 4
_SINGLE_EXPERT_WORK = 1.5e9  # rows x centres^2, the cost of a fit, at which the search keeps one expert
_VOTE_SHARPNESS = 20
_BLOCK_SIZE = 1024  # rows predicted at a time


class _Committee(BaseEstimator):
    """What the classifier and the regressor share. Inside, targets lie around 0 to 1."""

    def __init__(
        self,
        n_centers: int | Sequence[int] | None = None,
        radius_scales: float | Sequence[float] | None = None,
        *,
        metrics: str | Sequence[str] | None = None,
        pca: Any = None,
        network: Any = None,
        noise: float = 0.0,
        bootstrap: float = 2.0,
        max_samples: int = 20_000,
        max_members: int = 30,
        weighting: str = "covariance",
        shrinkage: float = 0.5,
        select_experts: bool = True,
        workers: int | None = None,
        random_state: Seed = None,
    ) -> None:
        self.n_centers = n_centers
        self.radius_scales = radius_scales
        self.metrics = metrics
        self.pca = pca
        self.network = network
        self.noise = noise
        self.bootstrap = bootstrap
        self.max_samples = max_samples
        self.max_members = max_members
        self.weighting = weighting
        self.shrinkage = shrinkage
        self.select_experts = select_experts
        self.workers = workers
        self.random_state = random_state

    def project(self, X: ArrayLike) -> Float64Array:
        """Return the principal components that the experts see, of shape (samples, components)."""
        return self._project(check_features(self, X, reset=False))

    def _fit(
        self,
        X: Floats,
        targets: Float64Array,
        weights: Float64Array | None,
        residual_function: ResidualFunction,
    ) -> None:
        """Fit distinct rows with positive weights."""
        self.__dict__.pop("selected_", None)  # old experts would not match the new projection
        max_samples = check_integer("max_samples", self.max_samples, 1)
        plain = check_choice("weighting", self.weighting, ("covariance", "plain")) == "plain"
        thread_count, generator = resolve_workers(self.workers), make_generator(self.random_state)
        is_custom = self.network is not None and type(self.network) is not RBFNetwork
        descent, decays = check_training_options(
            RBFNetwork(weight_decay=_DEFAULT_DECAYS, max_iter=10)
            if is_custom or self.network is None
            else self.network
        )
        with limit_blas_threads():
            self._fit_projection(X, weights)
            weights = np.ones(len(X)) if weights is None else weights
            rows = generator.permutation(len(X))[:max_samples]
            copy_weights = weights / count_copies(weights)
            data = TrainingSet(
                self._project(X[rows]), targets[rows], weights[rows], copy_weights[rows], residual_function
            )
            trainer = CommitteeTrainer(
                data,
                self.network if is_custom else descent,
                noise=check_real("noise", self.noise, 0),
                bootstrap=check_real("bootstrap", self.bootstrap, 0, 10, strict=True),
                max_members=check_integer("max_members", self.max_members, 1),
                shrinkage=1.0 if plain else check_real("shrinkage", self.shrinkage, 0, 1, strict=True),
                thread_count=thread_count,
                seed=int(generator.integers(2**63)),
            )
            search = ExpertSearch(
                data,
                self.pca_.components_,
                self.scale_,
                decays=decays,
                use_kernel_penalty=not descent.tune_units,  # the kernel matrix holds only for fixed centres
                thread_count=thread_count,
            )
            # Pairwise experts need their centres to equal the rows that they train on.
            has_fixed_rows = not (is_custom or descent.tune_units or trainer.noise)
            configs = self._make_configs(search, allow_pairwise=is_classifier(self) and has_fixed_rows)
            self.experts_, estimates = trainer.train_experts(search.fit_candidates(configs))
        self.selected_, self.oob_error_ = trainer.select_experts(estimates, bool(self.select_experts))

    def _make_configs(self, search: ExpertSearch, *, allow_pairwise: bool) -> list[ExpertConfig]:
        """Return each expert's hyperparameters, with those that are None searched or derived."""
        counts = [check_integer("n_centers", count, 1) for count in self._get_option_list("n_centers")]
        scales = [
            check_real("radius_scales", s, 0, strict=True) for s in self._get_option_list("radius_scales")
        ]
        metrics = [check_choice("metrics", name, METRICS) for name in self._get_option_list("metrics")]
        lengths = [len(counts), len(scales), len(metrics)]
        if len(set(lengths) - {0, 1}) > 1:
            raise ValueError(f"n_centers, radius_scales and metrics differ in length: {lengths}")

        row_count = len(search.data)
        max_centers = min(
            row_count, max(_MIN_DEFAULT_CENTERS, round(_CENTERS_PER_ROOT * math.sqrt(row_count)))
        )
        if not scales and max(lengths) <= 1:
            center_count = counts[0] if counts else max_centers
            work = row_count * min(center_count, row_count) ** 2
            expert_count = min(max(round(math.sqrt(_SINGLE_EXPERT_WORK / work)), 1), _MAX_DEFAULT_EXPERTS)
            return search.select_configs(
                center_count, metrics or METRICS, expert_count, allow_pairwise=allow_pairwise
            )
        if not scales and len(counts) > 1:  # the more centres, the more local
            ranks = np.argsort(np.argsort(counts, stable=True))
            scales = np.geomspace(RADIUS_SCALES[0], RADIUS_SCALES[-1], len(counts))[ranks].tolist()
        scales, metrics = scales or [0.7], metrics or ["standard"]
        # Wide units overlap more, so fewer are needed.
        counts = counts or [math.ceil(max_centers * min(1, 0.8 / scale)) for scale in scales]
        return [ExpertConfig(int(c), float(s), str(m)) for c, s, m in np.broadcast(counts, scales, metrics)]

    def _get_option_list(self, name: str) -> list[object]:
        option = getattr(self, name)
        return [] if option is None else to_list(name, option)

    def _fit_projection(self, X: Floats, weights: Float64Array | None) -> None:
        """Fit the map from features to principal components."""
        if self.pca is None:
            self.mean_, self.scale_ = compute_mean_and_scale(X.astype(np.float64, copy=False), weights)
            self.pca_ = PCA(cutoff=1e-4).fit(self._standardise(X))
        else:
            self.mean_, self.scale_ = np.zeros(X.shape[1]), np.ones(X.shape[1])
            fitted = hasattr(self.pca, "components_")
            self.pca_ = deepcopy(self.pca) if fitted else clone(self.pca).fit(self._standardise(X))

    def _standardise(self, X: Floats) -> Float64Array:
        return np.divide(X - self.mean_, self.scale_, dtype=np.float64)

    def _project(self, X: Floats) -> Float64Array:
        return np.ascontiguousarray(self.pca_.transform(self._standardise(X)), np.float64)

    def _map_blocks(self, function: Callable[[Floats], Float64Array], X: ArrayLike) -> Float64Array:
        check_is_fitted(self, "selected_")
        X = check_features(self, X, reset=False)
        blocks = [X[start : start + _BLOCK_SIZE] for start in range(0, len(X), _BLOCK_SIZE)]
        with limit_blas_threads():
            return np.concatenate(map_threads(inherit_blas_limits(function), blocks, self.workers))

    def _get_member_weights(self) -> Float64Array:
        """Return the weights of all members of the selected experts."""
        return np.concatenate([self.experts_[e].weights for e in self.selected_]) / len(self.selected_)

    def _compute_member_outputs(self, X: Floats) -> Float64Array:
        components = self._project(X)
        return np.concatenate([self.experts_[e].compute_outputs(components) for e in self.selected_])

    def _compute_outputs(self, X: Floats) -> Float64Array:
        return np.tensordot(self._get_member_weights(), self._compute_member_outputs(X), 1)

    def _compute_variance(self, X: Floats) -> Float64Array:
        votes, weights = self._compute_votes(self._compute_member_outputs(X)), self._get_member_weights()
        return weights @ np.square(votes - np.tensordot(weights, votes, 1)).mean(axis=2)

    def _compute_votes(self, outputs: Float64Array) -> Float64Array:
        """Return the values whose variance among the members measures their disagreement."""
        return outputs

    def _compute_reconstruction_error(self, X: Floats) -> Float64Array:
        components = self._project(X)
        residuals = (
            reconstruction - components
            for e in self.selected_
            for reconstruction in self.experts_[e].reconstruct(components)
        )
        errors = self._get_member_weights() @ np.array(
            [np.vecdot(residual, residual) for residual in residuals]
        )
        dropped = self.pca_.inverse_transform(components) - self._standardise(X)
        return (errors + np.vecdot(dropped, dropped)) / X.shape[1]

    def _compute_confidence(self, X: ArrayLike, kind: str) -> Float64Array:
        return -self._map_blocks(
            self._compute_variance if kind == "variance" else self._compute_reconstruction_error, X
        )


class RBFCommitteeClassifier(ClassifierMixin, _Committee):
    """Classifies by a committee of experts, each a bagged ensemble of RBF networks on its own clustering.

    Parameters
    ----------
    n_centers, radius_scales, metrics : a value for all experts, a list with one for each, or None
        An expert's maximum centre count; its radii, as a multiple of the data's spread; and its distance:
        on "standard" features, on "raw" ones, on half "whitened" components, or on features scaled by their
        "learned" relevance. Without a list or `radius_scales`, a search keeps the one to four experts with
        the lowest leave-one-out error. The default centre count grows with the root of the row count.
    pca : PCA or None
        None standardises the features and keeps nearly every component. The caller's own sees X as it is,
        and is fitted only if it has not been.
    network : regressor or None
        None is an `RBFNetwork` with `max_iter=10`. A regressor with the options `centers` and `radii` is
        given the expert's. Any other is fitted on the activations of the expert's units. It must take
        several targets.
    noise : float
        The deviation of the noise on a member's inputs, as a fraction of each component's. Members with
        noise cannot share activations, and take several times as long.
    bootstrap : float
        Draws for each row of X. A member trains on the distinct rows drawn: 63% of them at 1, and 86% at 2.
    max_samples : int
        The maximum number of rows to train on. A larger X is subsampled.
    max_members : int
        The maximum number of members of an expert.
    weighting : "covariance" or "plain"
        Weight an expert's members by the covariance of their out-of-bag errors, or equally.
    shrinkage : float
        How far that covariance is drawn toward a multiple of the identity, above 0 and up to 1.
    select_experts : bool
        Predict with the largest subset of experts whose out-of-bag error is within one standard error of the
        lowest, rather than with all.
    workers : int or None
        Threads; None means one for each core. The result does not depend on it.
    random_state : int, RandomState or None

    Attributes
    ----------
    classes_ : (classes,)
    experts_ : list of `Expert`, each with its units, members, weights and out-of-bag curve.
    selected_ : the indices of the experts that predict.
    oob_error_ : float, their mean squared out-of-bag error.
    mean_, scale_, pca_ : `project` gives `pca_.transform((X - mean_) / scale_)`.
    """

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the committee.

        Parameters
        ----------
        X : (samples, features)
        y : (samples,) class labels, of at least two classes.
        sample_weight : (samples,) or None
            Non-negative. An integer weight equals that many copies of the row.

        Returns
        -------
        self

        Raises
        ------
        ValueError
            If an option, an array's shape or a value is invalid.
        """
        X = check_features(self, X, reset=True)
        labels = column_or_1d(y, warn=True)
        check_consistent_length(X, labels)
        assert_all_finite(labels, input_name="y")
        check_classification_targets(labels)
        classes, codes = np.unique(labels, return_inverse=True)
        weights = check_sample_weight(sample_weight, len(X))
        # A class whose weights are all 0 is dropped before hashing, which depends on the codes.
        is_present = np.bincount(codes, weights) > 0
        self.classes_, codes = classes[is_present], (np.cumsum(is_present) - 1.0)[codes]
        if len(self.classes_) < 2:
            raise ValueError(f"y must have at least two classes, but has one class: {self.classes_.tolist()}")
        columns = np.arange(len(self.classes_)) if len(self.classes_) > 2 else 1
        rows, weights = merge_duplicate_rows(weights, X, codes)
        self._fit(
            X[rows], (codes[rows, None] == columns).astype(np.float64), weights, _compute_hinge_residuals
        )
        return self

    def decision_function(self, X: ArrayLike) -> Float64Array:
        """Each class's output less its inverse's, around -1 to 1. With two classes, only the second's."""
        scores = 2 * self._map_blocks(self._compute_outputs, X) - 1
        return scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Return the class of each sample."""
        scores = self.decision_function(X)
        return self.classes_[(scores > 0).astype(np.intp) if scores.ndim == 1 else scores.argmax(axis=1)]

    def confidence(self, X: ArrayLike, kind: str = "value") -> Float64Array:
        """Return a score for each sample; higher means more confident.

        "value" is the distance from the decision border. "variance" is minus the variance of the members'
        soft votes. "reconstruction" is minus the mean squared error with which their units reconstruct it.
        """
        if check_choice("kind", kind, ("value", "variance", "reconstruction")) != "value":
            return self._compute_confidence(X, kind)
        scores = self.decision_function(X)
        return np.abs(scores) if scores.ndim == 1 else np.diff(np.sort(scores)[:, -2:])[:, 0] / 2

    def _compute_votes(self, outputs: Float64Array) -> Float64Array:
        # Members that name the same class agree, however much their outputs differ.
        if len(self.classes_) == 2:
            outputs = np.concatenate([1 - outputs, outputs], axis=2)
        return softmax(_VOTE_SHARPNESS * outputs, axis=2)


class RBFCommitteeRegressor(MultiOutputMixin, RegressorMixin, _Committee):
    """Predicts one or several targets by a committee of RBF ensembles.

    Its options and attributes are those of `RBFCommitteeClassifier`, without `classes_`. Each target is
    standardised, so all count alike.
    """

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the committee.

        Parameters
        ----------
        X : (samples, features)
        y : (samples,) or (samples, targets)
        sample_weight : (samples,) or None
            Non-negative. An integer weight equals that many copies of the row.

        Returns
        -------
        self

        Raises
        ------
        ValueError
            If an option, an array's shape or a value is invalid.
        """
        X, y = check_regression_data(self, X, y)
        rows, weights = merge_duplicate_rows(check_sample_weight(sample_weight, len(X)), X, y)
        targets = y.reshape(len(y), -1)[rows].astype(np.float64, copy=False)
        mean, deviation = compute_mean_and_scale(targets, weights)
        self._fit(X[rows], (targets - mean) / (4 * deviation) + 0.5, weights, np.subtract)
        self.target_mean_, self.target_scale_ = mean.reshape(y.shape[1:]), deviation.reshape(y.shape[1:])
        return self

    def predict(self, X: ArrayLike) -> Float64Array:
        """Return the targets, shaped as y was."""
        outputs = self._map_blocks(self._compute_outputs, X)
        predictions = (outputs - 0.5) * (4 * self.target_scale_) + self.target_mean_
        return predictions if np.ndim(self.target_mean_) else predictions[:, 0]

    def confidence(self, X: ArrayLike, kind: str = "variance") -> Float64Array:
        """Return a score for each sample, "variance" or "reconstruction"; higher means more confident."""
        return self._compute_confidence(X, check_choice("kind", kind, ("variance", "reconstruction")))


def _compute_hinge_residuals(outputs: Float64Array, targets: Float64Array) -> Float64Array:
    """Return the residuals for targets of 0 and 1, where an output beyond its target counts as correct."""
    return np.minimum((outputs - targets) * (2 * targets - 1), 0)
