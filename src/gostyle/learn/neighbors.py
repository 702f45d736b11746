"""Nearest-neighbour search, and regression on it."""

from collections.abc import Callable
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import KDTree
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin

from gostyle._core.common.threads import map_threads, resolve_workers
from gostyle._core.learn.neighbors import find_neighbors
from gostyle.learn.blas_threads import inherit_blas_limits, limit_blas_threads
from gostyle.learn.validation import (
    Floats,
    Indices,
    check_choice,
    check_features,
    check_integer,
    check_real,
    check_regression_data,
)


class NeighborIndex:
    """Finds exact Euclidean neighbours among checked reference vectors, which it does not copy."""

    def __init__(self, references: Floats) -> None:
        count, features = references.shape
        self.references = references
        self.tree = None
        if features <= 15 and count > min(100 * 2**features, 20_000):
            self.tree = KDTree(references, leafsize=32, balanced_tree=False)
        sample = references[:: max(1, count // 32)]
        self.origin = sample.mean(axis=0)
        spread = float(np.abs(sample - self.origin).max())
        self.scale = min(max(1 / spread, 1e-30), 1e30) if spread else 1.0

    @limit_blas_threads()
    def query(self, queries: Floats, k: int, workers: int | None) -> tuple[Floats, Indices]:
        """The distances and indices, both (queries, k), of each query's nearest references, nearest first."""
        dtype = np.promote_types(queries.dtype, self.references.dtype)
        references = self.references.astype(dtype, copy=False)

        @inherit_blas_limits
        def query_chunk(chunk: Floats) -> tuple[Floats, Indices]:
            if self.tree is not None:
                distances, indices = self.tree.query(chunk, k)
                return distances.reshape(-1, k).astype(dtype, copy=False), indices.reshape(-1, k)
            squares, indices = find_neighbors(
                references, chunk.astype(dtype, copy=False), self.origin.astype(dtype), self.scale, k
            )
            return np.sqrt(squares, out=squares), indices

        # A chunk must amortize its task and its pass over the references, but not delay Ctrl-C.
        rows_per_thread = max(-(-len(queries) // resolve_workers(workers)), 2**24 // references.size)
        size = max(
            min(rows_per_thread, 2**35 // references.size if self.tree is None else rows_per_thread, 2048), 64
        )
        chunks = [queries[start : start + size] for start in range(0, len(queries), size)]
        distances, indices = zip(*map_threads(query_chunk, chunks, workers), strict=True)
        return np.concatenate(distances), np.concatenate(indices)


class KNNRegressor(MultiOutputMixin, RegressorMixin, BaseEstimator):
    """Predicts a weighted mean of the targets of the nearest reference vectors.

    Parameters
    ----------
    n_neighbors : int
    weights : "exponential", "uniform" or callable
        "exponential" is `exp(-distance / bandwidth)`. A callable maps distances of shape
        (queries, n_neighbors) to non-negative weights of that shape. Infinite weights share all the
        weight, and if a query's weights are all zero, its nearest neighbours do.
    bandwidth : float or None
        The distance over which a weight falls by a factor of e. None takes, for each query, a third of the
        distance to its farthest neighbour, which suits data of any scale.
    workers : int or None
        Threads for the search. None means one for each core. The result does not depend on it.

    Attributes
    ----------
    index_ : NeighborIndex over the training X. As in scikit-learn, X is not copied.
    targets_ : (samples,) or (samples, targets)
    """

    def __init__(
        self,
        n_neighbors: int = 5,
        *,
        weights: str | Callable[[Floats], ArrayLike] = "exponential",
        bandwidth: float | None = None,
        workers: int | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.weights = weights
        self.bandwidth = bandwidth
        self.workers = workers

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Store X and y as the references.

        Parameters
        ----------
        X : (samples, features)
        y : (samples,) or (samples, targets)

        Returns
        -------
        self

        Raises
        ------
        ValueError
            If an option, an array's shape or a value is invalid.
        """
        X, y = check_regression_data(self, X, y)
        self._check_options(len(X))
        self.index_ = NeighborIndex(X)
        self.targets_ = y
        return self

    def kneighbors(self, X: ArrayLike) -> tuple[Floats, Indices]:
        """Return the neighbours' distances and indices, both (samples, n_neighbors), nearest first."""
        X = check_features(self, X, reset=False)
        self._check_options(len(self.targets_))
        return self.index_.query(X, int(self.n_neighbors), self.workers)

    def predict(self, X: ArrayLike) -> Floats:
        """Return the predicted targets, shaped like the rows of the training y."""
        distances, indices = self.kneighbors(X)
        # The weights are normalized in the precision of the result, or their sum would differ from 1.
        weights = self._compute_weights(
            distances.astype(np.result_type(distances, self.targets_), copy=False)
        )
        weights /= np.einsum("qk->q", weights)[:, None]
        return np.einsum("qk,qk...->q...", weights, self.targets_[indices])

    def _check_options(self, samples: int) -> None:
        if check_integer("n_neighbors", self.n_neighbors, 1) > samples:
            raise ValueError(f"n_neighbors={self.n_neighbors} exceeds n_samples={samples}")
        if not callable(self.weights):
            check_choice("weights, unless callable,", self.weights, ("exponential", "uniform"))
        if self.bandwidth is not None:
            check_real("bandwidth", self.bandwidth, 0, strict=True)
        resolve_workers(self.workers)

    def _compute_weights(self, distances: Floats) -> Floats:
        """Weights whose largest in each row is 1, so that their sum can neither vanish nor overflow."""
        if callable(self.weights):
            return _compute_custom_weights(self.weights, distances)
        if self.weights == "uniform":
            return np.ones_like(distances)
        bandwidth = distances[:, -1:] / 3 if self.bandwidth is None else self.bandwidth
        with np.errstate(over="ignore", under="ignore"):
            bandwidth = np.maximum(bandwidth, np.finfo(distances.dtype).tiny, dtype=distances.dtype)
            return np.exp((distances[:, :1] - distances) / bandwidth)


def _compute_custom_weights(function: Callable[[Floats], ArrayLike], distances: Floats) -> Floats:
    nearest = distances == distances[:, :1]
    with np.errstate(divide="ignore", under="ignore"):  # the callable may compute 1 / distance
        weights = np.asarray(function(distances), dtype=np.float64)
    if weights.shape != distances.shape:
        raise ValueError(f"weights returned shape {weights.shape} for distances of shape {distances.shape}")
    if not (weights >= 0).all():
        raise ValueError(f"weights must return non-negative numbers, not {weights.min()}")
    largest = weights.max(axis=1, keepdims=True)
    relative = np.where(largest == 0, nearest, np.isinf(weights)).astype(np.float64)
    np.divide(weights, largest, out=relative, where=(largest > 0) & np.isfinite(largest))
    return relative.astype(distances.dtype, copy=False)
