"""Kohonen's self-organising map."""

from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin

from gostyle._core.common.threads import resolve_workers
from gostyle._core.learn.kohonen import train_map
from gostyle.learn.blas_threads import limit_blas_threads
from gostyle.learn.neighbors import NeighborIndex
from gostyle.learn.validation import (
    Floats,
    Indices,
    Seed,
    check_choice,
    check_features,
    check_fitted,
    check_integer,
    check_real,
    make_generator,
)

_STAGE_COUNT = 40  # alpha and the radius fall in this many steps
_STEPS_PER_CALL = 2**18  # bounds the memory for the draws
_TILE_NEURONS = 32  # the kernel pads the map to a multiple of this
_MAX_L1_BYTES = 24_000  # a map up to this size is faster without blocks
_MIN_INFLUENCE = 0.01  # a smaller influence counts as none

# Functions of half the squared distance on the grid, in radii. Each is 1 at the winner.
_INFLUENCES: dict[str, Callable[[Floats], Floats]] = {
    "gaussian": lambda x: np.exp(-x),
    "mexican_hat": lambda x: (1 - x / 2) * np.exp(-x / 2),
    "difference_of_gaussians": lambda x: 2 * np.exp(-x / 1.5) - np.exp(-x / 3),
}

# Functions of the first value, the last value and the completed fraction of training.
_SCHEDULES: dict[str, Callable[[float, float, Floats], Floats]] = {
    "exponential": lambda first, last, progress: first * (last / first) ** progress,
    "linear": lambda first, last, progress: first + (last - first) * progress,
    "inverse": lambda first, last, progress: first / (1 + (first / last - 1) * progress),
}


class KohonenMap(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """A grid of neurons that spreads over the data, with similar vectors on nearby neurons.

    Each step draws a vector t, finds its nearest neuron (the winner), and moves every neuron n by
    `alpha * influence * (t - n)`. The neurons start on random training vectors.

    Parameters
    ----------
    shape : (rows, cols)
    n_iter : int
        The number of steps. Vectors are drawn in shuffled passes.
    alpha : (first, last)
        The learning rate, in (0, 1]. A last of None is `0.8 * sqrt(neurons / n_iter)`, at most the first:
        the more vectors a neuron gets to average, the less each should count.
    radius : (first, last)
        The width of the influence, in grid cells. A first of None is a quarter of the longer side.
        A last of 1 or more gives a smoother map that follows the data less closely.
    influence : "gaussian", "mexican_hat" or "difference_of_gaussians"
        The last two repel a ring of neurons beyond those they attract.
    inhibition : float
        Scales that repulsion, from 0 to 1. Above about 0.3 the map loses its order, though the neurons
        always stay within the range of the data.
    schedule : "inverse", "exponential" or "linear"
        How alpha and the radius go from their first values to their last.
    workers : int or None
        Threads for finding winners after training. None means one for each core.
    random_state : int, RandomState or None

    Attributes
    ----------
    weights_ : (rows, cols, features)
    """

    def __init__(
        self,
        shape: tuple[int, int] = (10, 10),
        *,
        n_iter: int = 5000,
        alpha: tuple[float, float | None] = (0.8, None),
        radius: tuple[float | None, float] = (None, 0.27),
        influence: str = "gaussian",
        inhibition: float = 0.1,
        schedule: str = "inverse",
        workers: int | None = None,
        random_state: Seed = None,
    ) -> None:
        self.shape = shape
        self.n_iter = n_iter
        self.alpha = alpha
        self.radius = radius
        self.influence = influence
        self.inhibition = inhibition
        self.schedule = schedule
        self.workers = workers
        self.random_state = random_state

    @limit_blas_threads()
    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Train the map.

        Parameters
        ----------
        X : (samples, features)
        y : ignored

        Returns
        -------
        self

        Raises
        ------
        ValueError
            If an option, an array's shape or a value is invalid.
        """
        X = check_features(self, X, reset=True)
        rows, cols = (
            check_integer("each side of shape", side, 1) for side in _check_pair("shape", self.shape)
        )
        steps = check_integer("n_iter", self.n_iter, 1)
        resolve_workers(self.workers)
        rates = self._compute_rates(rows, cols, steps).astype(X.dtype, copy=False)
        rng = make_generator(self.random_state)

        # The kernel expands squared distances into products, which is accurate only near the origin.
        start = X[_draw_indices(rng, len(X), rows * cols)]
        origin = start.mean(axis=0)
        weights = (start - origin).reshape(rows, cols, -1)
        bounds = np.array([X.min(axis=0), X.max(axis=0)]) - origin if rates.min() < 0 else None
        block_size = _choose_block_size(weights, is_clipped=bounds is not None)
        for first_step in range(0, steps, _STEPS_PER_CALL):
            stage_indices = (
                np.arange(first_step, min(first_step + _STEPS_PER_CALL, steps)) * len(rates) // steps
            )
            train_map(
                weights,
                X,
                origin,
                _draw_indices(rng, len(X), len(stage_indices)),
                rates,
                stage_indices,
                block_size,
                bounds,
            )
        weights += origin
        self.weights_: Floats = weights
        return self

    def predict(self, X: ArrayLike) -> Indices:
        """Return the index of each vector's winner, `row * cols + col`."""
        return self._find_nearest(X, 1)[1][:, 0]

    def winners(self, X: ArrayLike) -> Indices:
        """Return the row and column of each vector's winner, of shape (samples, 2)."""
        return np.column_stack(np.divmod(self.predict(X), self.weights_.shape[1]))

    def transform(self, X: ArrayLike) -> Floats:
        """`winners` as floats: the data in two dimensions."""
        return self.winners(X).astype(np.float32 if np.asarray(X).dtype == np.float32 else np.float64)

    def quantization_error(self, X: ArrayLike) -> float:
        """Return the mean distance from a vector to its winner."""
        return float(self._find_nearest(X, 1)[0].mean(dtype=np.float64))

    def score(self, X: ArrayLike, y: object = None) -> float:
        """Return minus the quantization error, so that higher is better."""
        return -self.quantization_error(X)

    def topographic_error(self, X: ArrayLike) -> float:
        """Return the fraction of vectors whose two nearest neurons share no side or corner."""
        rows, cols = np.divmod(self._find_nearest(X, 2)[1], self.weights_.shape[1])
        return float(np.mean((np.ptp(rows, axis=1) > 1) | (np.ptp(cols, axis=1) > 1)))

    def u_matrix(self) -> Floats:
        """Return each neuron's mean distance to those that share a side, of shape (rows, cols)."""
        check_fitted(self)
        total = np.zeros(self.weights_.shape[:2], self.weights_.dtype)
        count = np.zeros_like(total)
        for before, after in ((np.s_[:-1, :], np.s_[1:, :]), (np.s_[:, :-1], np.s_[:, 1:])):
            gaps = np.linalg.norm(self.weights_[before] - self.weights_[after], axis=2)
            for side in (before, after):
                total[side] += gaps
                count[side] += 1
        return total / np.maximum(count, 1)

    @property
    def _n_features_out(self) -> int:
        return self.weights_.ndim - 1

    def _find_nearest(self, X: ArrayLike, k: int) -> tuple[Floats, Indices]:
        X = check_features(self, X, reset=False)
        neurons = self.weights_.reshape(-1, X.shape[1])
        return NeighborIndex(neurons).query(X, min(k, len(neurons)), self.workers)

    def _compute_rates(self, rows: int, cols: int, steps: int) -> Floats:
        """alpha * influence, by stage and by rows and columns from the winner."""
        schedule = _SCHEDULES[check_choice("schedule", self.schedule, _SCHEDULES)]
        influence = _INFLUENCES[check_choice("influence", self.influence, _INFLUENCES)]
        inhibition = check_real("inhibition", self.inhibition, 0, 1)
        first_alpha, last_alpha = _check_pair("alpha", self.alpha)
        first_alpha = check_real("alpha", first_alpha, 0, 1, strict=True)
        if last_alpha is None:
            last_alpha = min(0.8 * (rows * cols / steps) ** 0.5, first_alpha)
        last_alpha = check_real("alpha", last_alpha, 0, 1, strict=True)
        first, last = _check_pair("radius", self.radius)
        last = check_real("radius", last, 0, strict=True)
        first = (
            max(rows / 4, cols / 4, last) if first is None else check_real("radius", first, 0, strict=True)
        )

        progress = np.linspace(0, 1, min(steps, _STAGE_COUNT))[:, None, None]
        squares = np.arange(rows)[:, None] ** 2 + np.arange(cols) ** 2
        radii = np.clip(schedule(first, last, progress), 0.01, 1e9)
        rates = influence(np.minimum(squares / (2 * radii**2), 50))  # exp is slow where it underflows
        rates[np.abs(rates) < _MIN_INFLUENCE] = 0
        rates[rates < 0] *= inhibition
        return rates * schedule(first_alpha, last_alpha, progress)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _choose_block_size(weights: Floats, *, is_clipped: bool) -> int:
    """Return the number of steps that share a matrix product."""
    rows, cols, features = weights.shape
    padded_bytes = -(-rows * cols // _TILE_NEURONS) * _TILE_NEURONS * features * weights.itemsize
    if padded_bytes <= _MAX_L1_BYTES and not is_clipped:
        return 1
    return 16 if features < 64 else 32 if features < 256 else 56


def _check_pair(name: str, value: object) -> tuple[Any, Any]:
    if not isinstance(value, Sequence | np.ndarray) or np.ndim(value) != 1 or len(value) != 2:
        raise ValueError(f"{name} must be a pair, not {value!r}")
    return value[0], value[1]


def _draw_indices(rng: np.random.Generator, samples: int, count: int) -> Indices:
    """Return `count` row indices, in shuffled passes over the rows."""
    if count < samples:
        return rng.choice(samples, count, replace=False).astype(np.intp, copy=False)
    passes = np.tile(np.arange(samples), (-(-count // samples), 1))
    return rng.permuted(passes, axis=1, out=passes).ravel()[:count]
