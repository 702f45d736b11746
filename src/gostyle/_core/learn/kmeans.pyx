"""The sums of k-means' clusters, exact distances from points to centres, and hashes of points."""

from cython cimport floating
from libc.stdint cimport int32_t, uint32_t, uint64_t

import numpy as np

from gostyle._core.common.dispatch cimport dispatched
from gostyle._core.learn.points cimport check_labels, check_feature_count, prefetch_row
from gostyle._core.common.reductions cimport squared_distance


cdef enum:
    BLOCK_SIZE = 2048  # points whose changes of label are listed together


cdef dispatched update_sums(
    const floating[:, ::1] X, const floating* origin, const int32_t* labels, int32_t* previous_labels,
    const double* weights, double* sums, Py_ssize_t* counts, Py_ssize_t* changed_count,
) noexcept nogil:
    cdef Py_ssize_t d = X.shape[1], n = X.shape[0], block, size, p, i, f
    cdef Py_ssize_t[BLOCK_SIZE] changed
    cdef const floating* x
    cdef double* total
    cdef double weight
    for block in range((n + BLOCK_SIZE - 1) // BLOCK_SIZE):
        size = 0
        for i in range(block * BLOCK_SIZE, min((block + 1) * BLOCK_SIZE, n)):
            changed[size] = i
            size += labels[i] != previous_labels[i]
        for p in range(size):
            prefetch_row(&X[changed[min(p + 1 + 64 // d, size - 1)], 0], d)
            i = changed[p]
            x, total = &X[i, 0], sums + labels[i] * d
            weight = weights[i] if weights else 1
            counts[labels[i]] += 1
            for f in range(d):
                total[f] += weight * (<double>x[f] - origin[f])
            if previous_labels[i] >= 0:
                total = sums + previous_labels[i] * d
                counts[previous_labels[i]] -= 1
                for f in range(d):
                    total[f] -= weight * (<double>x[f] - origin[f])
            previous_labels[i] = labels[i]
        changed_count[0] += size


def update_cluster_sums(
    const floating[:, ::1] X, const floating[::1] origin, const int32_t[::1] labels, int32_t[::1] previous_labels,
    double[:, ::1] sums, Py_ssize_t[::1] counts, const double[::1] weights=None,
):
    """Moves the points whose label has changed between the clusters' weighted sums of `X - origin`.

    Returns their number. `previous_labels` is -1 for a point that is in no sum yet, and is set to `labels`.
    """
    cdef Py_ssize_t n = X.shape[0], k = sums.shape[0], changed_count = 0
    check_feature_count(X.shape[1], sums.shape[1])
    check_feature_count(X.shape[1], origin.shape[0])
    check_labels(labels, n, k)
    if n == 0 or previous_labels.shape[0] != n or counts.shape[0] != k or np.max(previous_labels) >= k:
        raise ValueError(f"expected {n} previous_labels below {k}, and {k} counts")
    if weights is not None and weights.shape[0] != n:
        raise ValueError(f"expected {n} weights, not {weights.shape[0]}")
    cdef const double* row_weights = <const double*>NULL if weights is None else &weights[0]
    with nogil:
        update_sums(
            X, &origin[0], &labels[0], &previous_labels[0], row_weights, &sums[0, 0], &counts[0], &changed_count
        )
    return changed_count


cdef dispatched compute_distances(
    const floating[:, ::1] X, const floating[:, ::1] centers, const int32_t[::1] labels, double[::1] out
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(X.shape[0]):
        out[i] = squared_distance(&X[i, 0], &centers[labels[i], 0], X.shape[1])


def compute_assigned_distances(const floating[:, ::1] X, const floating[:, ::1] centers, const int32_t[::1] labels):
    """Returns the squared distance from each point to its assigned centre."""
    check_feature_count(X.shape[1], centers.shape[1])
    check_labels(labels, X.shape[0], centers.shape[0])
    result = np.empty(X.shape[0])
    cdef double[::1] out = result
    with nogil:
        compute_distances(X, centers, labels, out)
    return result


cdef dispatched reduce_distances(
    const floating[:, ::1] X, const floating[:, ::1] centers, double[::1] min_distances
) noexcept nogil:
    cdef Py_ssize_t i, j
    for i in range(X.shape[0]):
        for j in range(centers.shape[0]):
            min_distances[i] = min(min_distances[i], squared_distance(&X[i, 0], &centers[j, 0], X.shape[1]))


def update_min_distances(const floating[:, ::1] X, const floating[:, ::1] centers, double[::1] min_distances):
    """Lowers each point's squared distance in `min_distances` to that of the nearest of these centres."""
    check_feature_count(X.shape[1], centers.shape[1])
    if min_distances.shape[0] != X.shape[0]:
        raise ValueError(f"expected {X.shape[0]} distances, not {min_distances.shape[0]}")
    with nogil:
        reduce_distances(X, centers, min_distances)


def hash_rows(const uint32_t[:, ::1] words not None, uint64_t[::1] hashes not None):
    """Mixes each row of `words` into its entry of `hashes`."""
    if hashes.shape[0] != words.shape[0]:
        raise ValueError(f"expected {words.shape[0]} hashes, not {hashes.shape[0]}")
    cdef const uint64_t[::1] factors = np.random.PCG64(0).random_raw(words.shape[1] + 1) | np.uint64(1)
    cdef Py_ssize_t width = words.shape[1], row, column
    cdef uint64_t total
    with nogil:
        for row in range(words.shape[0]):
            total = hashes[row] * factors[width]
            for column in range(width):
                total += words[row, column] * factors[column]
            hashes[row] = total
