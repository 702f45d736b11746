"""The two steps of Lloyd's iteration, each updated incrementally: the labels, and the clusters' sums."""

from concurrent.futures import ThreadPoolExecutor
from typing import Self

import numpy as np
from numpy.typing import NDArray

from gostyle._core.learn import lloyd as kernels
from gostyle._core.learn.kmeans import compute_assigned_distances, update_cluster_sums
from gostyle._core.learn.lloyd import BATCH_SIZE
from gostyle.learn.blas_threads import inherit_blas_limits
from gostyle.learn.validation import Float64Array, Floats

Labels = NDArray[np.int32]

_MIN_TASK_WORK = 2**23  # multiplications below which a second thread costs more than it saves
_MAX_TASK_WORK = 2**32  # multiplications above which a task would delay Ctrl-C
_MAX_INCREMENTAL_WEIGHT_RATIO = 1e6  # beyond it, subtracting a heavy point from a sum loses too many digits


class Assignment:
    """The labels of X, and the bounds that let `update` skip most distances. Use it in a `with` block.

    The squares of X and of the centres must fit float32.
    """

    def __init__(self, X: Floats, cluster_count: int, thread_count: int, *, single_use: bool = False) -> None:
        points, features = X.shape
        self.X = X
        # Products are taken relative to a point inside the data, which keeps their rounding error small.
        sample = np.sort(X[:: max(1, points // 63)], axis=0)
        self.origin: Floats = sample[len(sample) // 2].copy()
        self.labels: Labels = np.empty(points, np.int32)
        self._upper, self._lower = np.empty((2, points), np.float32)
        # A bound for each centre is faster when a distance costs much more than a bound check.
        use_center_bounds = not single_use and features >= 160 and cluster_count <= 2 * features
        batches = -(-points // BATCH_SIZE)
        self._center_bounds = _allocate_batches(batches, cluster_count if use_center_bounds else 0)
        quantized_rows = 0 if single_use else kernels.count_quantized_rows(features)
        self._quantized_points = _allocate_batches(batches, quantized_rows).view(np.int32)
        self._center_statistics = np.zeros((5, cluster_count), np.float32)
        self._centers: Floats | None = None

        work = points * (features + 8) * (cluster_count + 8)
        self._thread_count = max(1, min(thread_count, work // _MIN_TASK_WORK))
        self._batches_per_task = -(
            -batches // (self._thread_count * -(-work // (self._thread_count * _MAX_TASK_WORK)))
        )
        self._pool = ThreadPoolExecutor(self._thread_count - 1) if self._thread_count > 1 else None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)

    def update(self, centers: Floats) -> Labels:
        """Label the points for these centres, which the caller must not change afterwards."""
        scaled_centers = (-2 * (centers - self.origin)).astype(np.float32, copy=False)
        self._center_statistics[0] = (
            np.vecdot(scaled_centers, scaled_centers)
            * (1 - kernels.compute_rounding_error(scaled_centers.shape[1]))
            / 4
        )
        initialize = self._centers is None
        if self._centers is not None:
            self._update_center_statistics(self._centers, centers, scaled_centers)
        self._centers = centers

        @inherit_blas_limits
        def run_task(start: int) -> None:
            task_batches = slice(start, start + self._batches_per_task)
            rows = slice(task_batches.start * BATCH_SIZE, task_batches.stop * BATCH_SIZE)
            kernels.assign_labels(
                self.X[rows], centers, self.origin, scaled_centers, self._center_statistics,
                self.labels[rows], self._upper[rows], self._lower[rows],
                self._center_bounds[task_batches], self._quantized_points[task_batches], initialize,
            )  # fmt: skip

        starts = range(0, len(self._center_bounds), self._batches_per_task)
        for first_task in range(0, len(starts), self._thread_count):
            local_start, *pooled_starts = starts[first_task : first_task + self._thread_count]
            jobs = [self._pool.submit(run_task, start) for start in pooled_starts] if self._pool else []
            run_task(local_start)
            for job in jobs:
                job.result()
        return self.labels

    def _update_center_statistics(
        self, old: Floats, new: Floats, scaled_centers: NDArray[np.float32]
    ) -> None:
        """Store the drift of the centres, rounded up, and the gaps between them, rounded down."""
        count = len(new)
        norms, drift, max_other_drift, gap, total_drift = self._center_statistics
        moves = compute_assigned_distances(old, new, np.arange(count, dtype=np.int32))
        drift[:] = np.sqrt(moves) * (1 + kernels.compute_rounding_error(new.shape[1]))
        total_drift += drift
        total_drift *= 1 + 2**-22
        max_other_drift[:] = drift.max()
        if count > 1:
            max_other_drift[drift.argmax()] = np.partition(drift, -2)[-2]
        if 16 * count <= len(self.X) and count <= 4096:  # else the gaps cost more than they save
            squares = scaled_centers @ (-0.5 * scaled_centers).T
            squares += norms
            np.fill_diagonal(squares, np.inf)
            gap[:] = np.sqrt(np.maximum(squares.min(axis=1) + norms, 0))


class ClusterSums:
    """The weighted sum and the size of each cluster. A point's size is its weight, and at least 1."""

    def __init__(self, X: Floats, origin: Floats, weights: Float64Array | None, cluster_count: int) -> None:
        self._X, self._origin, self._weights = X, origin, weights
        self._sums = np.zeros((cluster_count, X.shape[1]))  # of X - origin
        self._counts = np.zeros(cluster_count, np.intp)
        self._labels = np.full(len(X), -1, np.int32)
        self._totals: NDArray[np.number] = self._counts
        self.sizes: NDArray[np.number] = self._counts

    def update(self, labels: Labels) -> int:
        """Move the points to the clusters `labels`, and return how many changed cluster."""
        weights, cluster_count = self._weights, len(self._counts)
        arguments = self._X, self._origin, labels, self._labels, self._sums, self._counts, weights
        changed_count = update_cluster_sums(*arguments)
        if weights is not None:
            self._totals = np.bincount(labels, weights, cluster_count)
            self.sizes = np.bincount(labels, np.maximum(weights, 1), cluster_count)
            if weights.max() > _MAX_INCREMENTAL_WEIGHT_RATIO * weights.min():
                self._sums[:], self._counts[:], self._labels[:] = 0, 0, -1
                update_cluster_sums(*arguments)
        return changed_count

    def compute_centers(self, old_centers: Floats) -> Floats:
        """Return the clusters' means. An empty cluster keeps its old centre."""
        empty = self._counts == 0
        means = self._sums / (self._totals + empty)[:, None] + self._origin
        centers = means.astype(self._X.dtype, copy=False)
        if empty.any():
            centers[empty], self._sums[empty] = old_centers[empty], 0
        return centers

    def compute_mean_variance(self) -> float:
        """Return the mean of the features' weighted variances."""
        X = self._X
        mean = self._origin + self._sums.sum(axis=0, keepdims=True) / self._totals.sum()
        squares = compute_assigned_distances(X, mean.astype(X.dtype), np.zeros(len(X), np.int32))
        return float(np.average(squares, weights=self._weights)) / X.shape[1]


def _allocate_batches(batches: int, rows: int) -> NDArray[np.float32]:
    """Return an uninitialized matrix for each batch, aligned to a cache line."""
    size = batches * rows * BATCH_SIZE
    buffer = np.empty(size + 16, np.float32)
    return buffer[-buffer.ctypes.data % 64 // 4 :][:size].reshape(batches, rows, BATCH_SIZE)
