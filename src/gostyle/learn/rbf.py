"""A network of Gaussian units, trained under the BCM constraint."""

from collections.abc import Sequence
from numbers import Integral
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.utils.validation import check_array

from gostyle.learn.blas_threads import limit_blas_threads
from gostyle.learn.kmeans import KMeans
from gostyle.learn.layers import DescentOptions, DescentProblem, GaussianLayer, LinearLayer, compute_spread
from gostyle.learn.ridge import Moments, RidgeSolver
from gostyle.learn.sample_weights import check_sample_weight, count_copies, merge_duplicate_rows
from gostyle.learn.validation import (
    Float64Array,
    Seed,
    check_features,
    check_integer,
    check_real,
    check_regression_data,
    make_generator,
)


class RBFNetwork(MultiOutputMixin, RegressorMixin, BaseEstimator):
    """Gaussian units with a linear output: least squares, then descent on error + decay + BCM risk.

    Parameters
    ----------
    centers : int or array of shape (units, features)
        The units' centres, or the maximum number for `KMeans` to find.
    radii : float, array of shape (units,) or None
        None gives radii near the spread of the whole data, wider for the wider clusters.
    weight_decay : float or sequence of floats
        Fractions of the units' total variance. Of several, the lowest leave-one-out error selects one.
    bcm : float
        The length of the BCM gradient, as a multiple of the error gradient's. 0 turns it off.
    init_noise : float
        The noise on the least-squares weights moves the outputs by about this fraction of their deviation.
    max_iter : int
        The maximum number of descent steps. It also ends when the learning rate vanishes.
    tune_units : bool
        Descend on the centres and radii too.
    random_state : int, RandomState or None

    Attributes
    ----------
    centers_ : (units, features)
    radii_ : (units,)
    coef_, intercept_ : (targets, units) and (targets,); without the first axis if y had one dimension.
    weight_decay_ : float
    n_iter_ : int
    """

    def __init__(
        self,
        centers: int | ArrayLike = 50,
        radii: ArrayLike | None = None,
        *,
        weight_decay: float | Sequence[float] = (1e-9, 1e-8, 1e-7, 1e-6, 1e-5, 1e-4, 1e-3, 1e-2, 1e-1),
        bcm: float = 1.0,
        init_noise: float = 0.01,
        max_iter: int = 100,
        tune_units: bool = False,
        random_state: Seed = None,
    ) -> None:
        self.centers = centers
        self.radii = radii
        self.weight_decay = weight_decay
        self.bcm = bcm
        self.init_noise = init_noise
        self.max_iter = max_iter
        self.tune_units = tune_units
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the network.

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
        X, y = (array.astype(np.float64, copy=False) for array in check_regression_data(self, X, y))
        rows, weights = merge_duplicate_rows(check_sample_weight(sample_weight, len(X)), X, y)
        X, targets = X[rows], y.reshape(len(y), -1)[rows]
        weights = np.ones(len(X)) if weights is None else weights
        descent, decays = check_training_options(self)
        generator = make_generator(self.random_state)
        with limit_blas_threads():
            units = self._initialize_units(X, weights, generator)
            hidden = units(X)
            solver, decay = RidgeSolver(Moments.compute(hidden, targets, weights)), max(decays)
            if len(decays) > 1 and len(X) >= 3:
                errors = solver.compute_loo_errors(
                    hidden, targets, weights, weights / count_copies(weights), decays
                )
                decay = decays[errors.argmin()]
            problem = DescentProblem(X, hidden, targets, weights, decay * solver.moments.variance)
            units, output, self.n_iter_ = descent.run(problem, units, solver.solve(decay), generator)
        self.centers_, self.radii_, self.weight_decay_ = units.centers, units.radii, decay
        self.coef_ = output.coef if y.ndim == 2 else output.coef[0]
        self.intercept_ = output.intercept if y.ndim == 2 else output.intercept[0]
        return self

    def predict(self, X: ArrayLike) -> Float64Array:
        """Return the outputs, shaped as y was."""
        hidden = self.activations(X)
        return LinearLayer(self.coef_, self.intercept_)(hidden)

    def activations(self, X: ArrayLike) -> Float64Array:
        """Return the hidden units' values, of shape (samples, units)."""
        X = check_features(self, X, reset=False).astype(np.float64, copy=False)
        return GaussianLayer(self.centers_, self.radii_)(X)

    def _initialize_units(
        self, X: Float64Array, weights: Float64Array, generator: np.random.Generator
    ) -> GaussianLayer:
        if isinstance(self.centers, Integral):
            units = _cluster_units(X, weights, check_integer("centers", self.centers, 1), generator)
        else:
            centers = check_array(self.centers, dtype=np.float64, order="C", copy=True, input_name="centers")
            if centers.shape[1] != X.shape[1]:
                raise ValueError(f"centers has {centers.shape[1]} features, but X has {X.shape[1]}")
            units = GaussianLayer(centers, np.full(len(centers), compute_spread(X, weights)))
        if self.radii is None:
            return units
        radii = np.asarray(self.radii, np.float64)
        if radii.shape not in ((), units.radii.shape) or not (np.isfinite(radii) & (radii > 0)).all():
            raise ValueError(f"radii must be one positive number or {len(units.radii)}, not {self.radii!r}")
        return GaussianLayer(units.centers, np.full(units.radii.shape, radii))


def check_training_options(network: RBFNetwork) -> tuple[DescentOptions, list[float]]:
    """Return a network's validated descent options and candidate decays."""
    descent = DescentOptions(
        check_real("bcm", network.bcm, 0),
        check_real("init_noise", network.init_noise, 0),
        check_integer("max_iter", network.max_iter, 0),
        bool(network.tune_units),
    )
    return descent, [
        check_real("weight_decay", decay, 0) for decay in to_list("weight_decay", network.weight_decay)
    ]


def to_list(name: str, option: object) -> list[object]:
    """Return a scalar or sequence option as a list."""
    values = np.ravel(np.array(option, dtype=object)).tolist()
    if not values:
        raise ValueError(f"{name} must hold at least one value, not {option!r}")
    return values


def _cluster_units(
    X: Float64Array, weights: Float64Array, count: int, generator: np.random.Generator
) -> GaussianLayer:
    """Return units on up to `count` clusters of X, with radii near the spread of X."""
    if count >= len(X):
        centers = np.unique(X, axis=0)
        return GaussianLayer(centers, np.full(len(centers), compute_spread(X, weights)))
    seed = int(generator.integers(2**32))
    clusters = KMeans(count, min_cluster_size=1, max_iter=15, workers=1, random_state=seed)
    clusters.fit(X, sample_weight=weights)
    # The radius of a small cluster is a noisy estimate, so its effect on the unit's radius is limited.
    radius_factors = np.sqrt(np.clip(clusters.radii_ / np.median(clusters.radii_), 0.5, 2), dtype=np.float64)
    return GaussianLayer(
        np.asarray(clusters.cluster_centers_, np.float64), compute_spread(X, weights) * radius_factors
    )
