"""K-means that starts farthest-first and reseeds small clusters."""

import math
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin
from sklearn.utils.validation import check_array

from gostyle._core.common.threads import resolve_workers
from gostyle._core.learn import kmeans as kernels
from gostyle.learn.blas_threads import limit_blas_threads
from gostyle.learn.lloyd import Assignment, ClusterSums, Labels
from gostyle.learn.sample_weights import check_sample_weight, merge_duplicate_rows
from gostyle.learn.validation import (
    Float64Array,
    Floats,
    Seed,
    check_choice,
    check_features,
    check_integer,
    check_real,
    make_generator,
)


class KMeans(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator):
    """Lloyd's k-means, in which a cluster that is too small is reseeded inside the largest.

    Parameters
    ----------
    n_clusters : int
        An upper bound: clusters that end empty are dropped.
    init : "farthest" or array of shape (n_clusters, features)
        "farthest" starts at a random point, then adds the point farthest from those chosen.
    min_cluster_size : int
        A smaller cluster is reseeded, if another has at least twice this size. A sample counts as its
        weight, and at least as 1.
    max_iter : int
        The maximum number of iterations.
    tol : float
        Stop when the centres' squared shifts add up to less than `tol` times the mean variance of the
        features. With 0, stop only when no label changes.
    workers : int or None
        Threads; None means one for each core. The result does not depend on it.
    random_state : int, RandomState or None

    Attributes
    ----------
    cluster_centers_ : (clusters, features)
    labels_ : (samples,) the nearest centre of each sample.
    radii_ : (clusters,) the root mean squared distance of the members from their centre. A cluster with no
        spread takes the median of the other radii, so that none is zero.
    inertia_ : float, the weighted sum of squared distances from the samples to their centres.
    n_clusters_, n_iter_ : int
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: str | ArrayLike = "farthest",
        min_cluster_size: int = 2,
        max_iter: int = 300,
        tol: float = 1e-4,
        workers: int | None = None,
        random_state: Seed = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.min_cluster_size = min_cluster_size
        self.max_iter = max_iter
        self.tol = tol
        self.workers = workers
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Cluster X.

        Parameters
        ----------
        X : (samples, features)
        y : ignored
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
        weights = check_sample_weight(sample_weight, len(X))
        points = X
        if weights is not None or isinstance(self.init, str):
            rows, weights = merge_duplicate_rows(weights, X)
            points = X[rows]
        with limit_blas_threads():
            self._fit(points, weights)
        if weights is not None or len(points) < len(X):
            self.labels_ = self._assign_labels(X, self.cluster_centers_)
        return self

    def predict(self, X: ArrayLike) -> Labels:
        """Return the index of each sample's nearest centre."""
        return self._assign_labels(*self._match_center_dtype(X))

    def transform(self, X: ArrayLike) -> Floats:
        """Return the distances to the centres, of shape (samples, clusters)."""
        X, centers = self._match_center_dtype(X)
        return np.sqrt(compute_squared_distances(X, centers)).astype(X.dtype, copy=False)

    def memberships(self, X: ArrayLike) -> Floats:
        """Return Gaussians of the clusters' radii, scaled to sum to 1, of shape (samples, clusters)."""
        X, centers = self._match_center_dtype(X)
        with np.errstate(over="ignore"):
            exponents = (np.sqrt(compute_squared_distances(X, centers)) / self.radii_) ** 2
        return softmax(-0.5 * np.minimum(exponents, 1e300), axis=1).astype(X.dtype, copy=False)

    def score(self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None) -> float:
        """Return minus the weighted sum of squared distances from the samples to their nearest centres."""
        X, centers = self._match_center_dtype(X)
        weights = check_sample_weight(sample_weight, len(X))
        squares = kernels.compute_assigned_distances(X, centers, self._assign_labels(X, centers))
        return -float(squares.sum() if weights is None else squares @ weights)

    @property
    def _n_features_out(self) -> int:
        return self.n_clusters_

    def _fit(self, X: Floats, weights: Float64Array | None) -> None:
        count = check_integer("n_clusters", self.n_clusters, 1)
        check_integer("min_cluster_size", self.min_cluster_size, 1)
        check_integer("max_iter", self.max_iter, 1)
        check_real("tol", self.tol, 0)
        generator = make_generator(self.random_state)
        if isinstance(self.init, str):
            check_choice("init", self.init, ("farthest",))
            length_scale, (X,) = _rescale(X)
            centers = _select_farthest_first(X, weights, count, generator)
        else:
            length_scale, (X, centers) = _rescale(X, self._check_init(X))
        with Assignment(X, len(centers), resolve_workers(self.workers)) as assignment:
            centers, iteration_count = self._run_lloyd(assignment, weights, centers, generator)

        labels = assignment.labels
        totals = np.bincount(labels, weights, len(centers))
        if not totals.all():
            labels = (np.cumsum(totals > 0, dtype=np.int32) - 1)[labels]
            centers, totals = centers[totals > 0], totals[totals > 0]
        squares = kernels.compute_assigned_distances(X, centers, labels)
        scatter = np.bincount(labels, squares if weights is None else squares * weights)
        radii = _replace_zero_radii(np.sqrt(scatter / totals), centers, assignment.origin)

        self.cluster_centers_: Floats = centers * length_scale
        self.radii_: Floats = np.maximum(radii * length_scale, float(np.finfo(X.dtype).tiny)).astype(X.dtype)
        self.labels_ = labels
        self.inertia_ = float(scatter.sum()) * length_scale * length_scale
        self.n_clusters_, self.n_iter_ = len(centers), iteration_count

    def _check_init(self, X: Floats) -> Floats:
        centers = check_array(self.init, dtype=X.dtype, order="C", input_name="init")
        if centers.shape != (self.n_clusters, X.shape[1]):
            raise ValueError(f"init must have shape {(self.n_clusters, X.shape[1])}, not {centers.shape}")
        return centers

    def _match_center_dtype(self, X: ArrayLike) -> tuple[Floats, Floats]:
        X = check_features(self, X, reset=False)
        dtype = np.result_type(X, self.cluster_centers_)
        return X.astype(dtype, copy=False), np.ascontiguousarray(self.cluster_centers_, dtype)

    def _assign_labels(self, X: Floats, centers: Floats) -> Labels:
        with limit_blas_threads():
            _, (X, centers) = _rescale(X, centers)
            with Assignment(X, len(centers), resolve_workers(self.workers), single_use=True) as assignment:
                return assignment.update(centers)

    def _run_lloyd(
        self,
        assignment: Assignment,
        weights: Float64Array | None,
        centers: Floats,
        generator: np.random.Generator,
    ) -> tuple[Floats, int]:
        """Return the last centres and the iteration count. `assignment` then has their labels."""
        X, origin, min_size = assignment.X, assignment.origin, self.min_cluster_size
        clusters = ClusterSums(X, origin, weights, len(centers))
        clusters.update(assignment.update(centers))
        shift_tolerance = self.tol and self.tol * clusters.compute_mean_variance()
        seeds = list(centers)
        for iteration in range(1, self.max_iter + 1):
            old_centers, centers = centers, clusters.compute_centers(centers)
            reseeded = clusters.sizes.min() < min_size and _reseed_small_clusters(
                X, assignment.labels, centers, clusters.sizes, min_size, seeds, generator
            )
            changed_count = clusters.update(assignment.update(centers))
            is_stationary = shift_tolerance > 0 and np.square(centers - old_centers).sum() < shift_tolerance
            if not reseeded and (changed_count == 0 or (is_stationary and clusters.sizes.min() >= min_size)):
                return centers, iteration
        return centers, self.max_iter

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def compute_squared_distances(X: Floats, centers: Floats) -> Float64Array:
    """Return the (samples, centres) matrix, computed relative to the centres' mean to limit cancellation."""
    origin = centers.mean(axis=0, dtype=np.float64)
    points, others = X - origin, centers - origin
    # Two more columns add the norms inside the product, which saves two passes over its result.
    left = np.column_stack([points, np.vecdot(points, points), np.ones(len(points))])
    right = np.column_stack([-2 * others, np.ones(len(others)), np.vecdot(others, others)])
    squares = left @ right.T
    return np.maximum(squares, 0, out=squares)


def _rescale(*arrays: Floats) -> tuple[float, tuple[Floats, ...]]:
    """Return a power of two, usually 1, and the arrays divided by it so that their squares fit float32."""
    if 1e-12 < sum(float(np.vdot(array, array)) for array in arrays) < 1e30:
        return 1.0, arrays
    exponent = math.frexp(max(float(np.abs(array).max()) for array in arrays))[1]
    exponent = exponent - 44 if exponent > 0 else max(exponent, np.finfo(arrays[0].dtype).minexp)
    return 2.0**exponent, tuple(np.ldexp(array, -exponent) for array in arrays)


def _select_farthest_first(
    X: Floats, weights: Float64Array | None, count: int, generator: np.random.Generator
) -> Floats:
    """Return up to `count` distinct rows of X, each the farthest from those before it."""
    chosen = [int(generator.choice(len(X), p=None if weights is None else weights / weights.sum()))]
    min_distances = np.full(len(X), np.inf)
    while len(chosen) < count:
        kernels.update_min_distances(X, X[chosen[-1], None], min_distances)
        farthest = int(min_distances.argmax())
        if min_distances[farthest] == 0:
            break
        chosen.append(farthest)
    return X[chosen]


def _reseed_small_clusters(
    X: Floats,
    labels: Labels,
    centers: Floats,
    sizes: NDArray[np.number],
    minimum: int,
    seeds: list[Floats],
    generator: np.random.Generator,
) -> bool:
    """Move the centres of small clusters into the largest, and return whether any moved.

    `seeds` holds every point that a centre has started from, and the new ones are appended. New seeds are far
    from all of them, so an outlier is tried only once.
    """
    sizes = sizes.astype(float)
    seed_count = len(seeds)
    for cluster in np.flatnonzero(sizes < minimum):
        while sizes[largest := int(sizes.argmax())] >= 2 * minimum:
            members = X[labels == largest]
            min_distances = np.full(len(members), np.inf)
            kernels.update_min_distances(members, np.array([centers[largest], *seeds]), min_distances)
            farthest = (min_distances * generator.uniform(0.5, 1, len(members))).argmax()
            if min_distances[farthest] > 0 and (members != members[0]).any():
                centers[cluster] = members[farthest]
                seeds.append(members[farthest].copy())
                sizes[largest] /= 2  # the next seed may go to another cluster
                break
            sizes[largest] = 0  # it has no unused distinct point
    return len(seeds) > seed_count


def _replace_zero_radii(radii: Floats, centers: Floats, origin: Floats) -> Floats:
    """Replace the radii that are zero, or only the rounding error of a mean of equal points."""
    noise = max(float(np.finfo(centers.dtype).eps), 1e-12)
    sizes = np.linalg.norm(centers - origin, axis=1) * noise
    is_zero = radii <= sizes + np.linalg.norm(centers, axis=1) * np.finfo(centers.dtype).eps / 2
    if not is_zero.any():
        return radii
    if not is_zero.all():
        return np.where(is_zero, np.median(radii[~is_zero]), radii)
    # All radii are zero: use half the median distance between neighbouring centres, if there are two.
    gaps = np.full(min(len(centers), 256), np.inf)
    for index in range(len(gaps)):
        kernels.update_min_distances(
            centers[index, None], np.delete(centers, index, axis=0), gaps[index, None]
        )
    radius = math.sqrt(np.median(gaps)) / 2
    return np.full(len(centers), radius if 0 < radius < math.inf else 1.0)
