"""Labels points with their nearest centre, in successive iterations of k-means.

A point's nearest centre is found in up to three steps, each for the points that the previous step left undecided:

1. Bounds kept from earlier iterations: one for all other centres (Hamerly) and optionally one for each (Elkan).
2. A matrix product in int16 or float32, which gives every distance to within a known rounding error.
3. Exact distances, for the centres that this error leaves tied.

So the labels are those of exact distances in the data's own precision. Bounds are always float32; the caller
scales the data so that their squares fit.
"""

from cython cimport floating
from libc.float cimport FLT_EPSILON, FLT_MAX
from libc.limits cimport INT_MAX
from libc.math cimport INFINITY, sqrt, sqrtf
from libc.stdint cimport int32_t
from libc.string cimport memcpy

import numpy as np

from gostyle._core.common.aligned cimport aligned_zeros
from gostyle._core.common.dispatch cimport dispatched
from gostyle._core.learn.points cimport check_labels, check_feature_count, prefetch_row
from gostyle._core.learn.quantized cimport (
    BATCH, CENTER_GROUP, HEADER_ROWS, MAX_QUANTIZED_FEATURES, compute_quantization_error, gather_points,
    multiply_quantized, quantize_centers, quantize_points,
)
from gostyle._core.common.prefetch cimport prefetch
from gostyle._core.common.reductions cimport squared_distance
from gostyle._core.common.small_gemm cimport has_avx2, small_gemm_with_prefetch


ctypedef fused number:
    int32_t
    float

cdef enum:
    TRANSPOSE_WIDTH = 16  # features that are transposed together

BATCH_SIZE = BATCH

cdef float UNDERFLOW_MARGIN = 1e-30  # bounds the squared distance lost to underflow


cdef struct Iteration:
    Py_ssize_t features, clusters
    float round_up, round_down  # one plus and minus the relative error of a sum of squares
    int32_t index_mask
    Py_ssize_t min_contiguous_count  # with this many undecided points, the whole batch is faster than a gather
    # For each centre
    const float* scaled_centers  # (clusters, features): -2 * (centre - origin)
    const float* norms
    const float* drift
    const float* max_other_drift
    const float* gap
    const float* total_drift
    # For each point
    int32_t* labels
    float* upper
    float* lower
    # For each batch of consecutive points, or NULL
    float* center_bounds  # (clusters, BATCH), each plus its centre's total_drift when it was stored
    int32_t* quantized_points  # (block_rows, BATCH)
    # Only with quantized_points
    Py_ssize_t block_rows
    int32_t* quantized_centers
    float* center_scales
    # Scratch
    float* packed  # (features + 2, BATCH)
    float* scores  # (clusters, BATCH)
    int32_t* candidates  # (clusters,)


cdef inline int32_t float_to_bits(float value) noexcept nogil:
    cdef int32_t bits = 0
    memcpy(&bits, &value, 4)
    return bits


cdef inline float bits_to_float(int32_t bits) noexcept nogil:
    cdef float value = 0
    memcpy(&value, &bits, 4)
    return value


cdef inline number minimum(number a, number b) noexcept nogil:
    return a if a < b else b


cdef inline number maximum(number a, number b) noexcept nogil:
    return a if a > b else b


cdef inline float encode_lower_bound(float distance, float total_drift) noexcept nogil:
    """Returns distance + total_drift, rounded down. This form needs no update when the centre moves."""
    return (distance + total_drift) * <float>(1 - 4 * FLT_EPSILON)


cdef inline float* get_center_bounds(const Iteration* r, size_t i) noexcept nogil:
    """A point's bound for the first centre. The others follow BATCH apart."""
    return r.center_bounds + i // BATCH * BATCH * r.clusters + i % BATCH


cdef inline void pack_points(
    const Iteration* r, const floating* X, const floating* origin, const int32_t* points, float* norms
) noexcept nogil:
    """Writes a batch of points minus the origin as columns, and their squared norms."""
    cdef Py_ssize_t d = r.features, run, first, p, f
    cdef const floating* x
    cdef float* out = r.packed
    cdef float[BATCH * TRANSPOSE_WIDTH] rows
    cdef float[BATCH] sums
    cdef floating[TRANSPOSE_WIDTH] shift
    if d < TRANSPOSE_WIDTH:
        for p in range(BATCH):
            x = X + points[p] * d
            for f in range(d):
                out[f * BATCH + p] = <float>(x[f] - origin[f])
    else:
        # With constant sizes, the compiler transposes by shuffles.
        for run in range((d + TRANSPOSE_WIDTH - 1) // TRANSPOSE_WIDTH):
            first = min(run * TRANSPOSE_WIDTH, d - TRANSPOSE_WIDTH)
            for f in range(TRANSPOSE_WIDTH):
                shift[f] = origin[first + f]
            for p in range(BATCH):
                x = X + points[p] * d + first
                prefetch(x + 2 * TRANSPOSE_WIDTH)
                for f in range(TRANSPOSE_WIDTH):
                    rows[p * TRANSPOSE_WIDTH + f] = <float>(x[f] - shift[f])
            for p in range(BATCH):
                for f in range(TRANSPOSE_WIDTH):
                    out[(first + f) * BATCH + p] = rows[p * TRANSPOSE_WIDTH + f]
    for p in range(BATCH):
        sums[p] = 0
    for f in range(d):
        for p in range(BATCH):
            sums[p] += out[f * BATCH + p] * out[f * BATCH + p]
    for p in range(BATCH):
        norms[p] = sums[p]


cdef inline void score_quantized(
    const Iteration* r, const int32_t* points, bint consecutive, float* norms, float* error_factors
) noexcept nogil:
    """Writes lower bounds of the scores. An upper bound adds a point's error factor times the centre's scale."""
    cdef int32_t* block = r.quantized_points + points[0] * r.block_rows
    cdef int32_t error = compute_quantization_error(r.features)
    cdef Py_ssize_t p
    if not consecutive:
        block = <int32_t*>r.packed
        gather_points(r.quantized_points, r.block_rows, points, block)
    multiply_quantized(
        block + <int>HEADER_ROWS * BATCH, <float*>block + BATCH, r.quantized_centers, r.center_scales,
        r.block_rows - HEADER_ROWS, r.clusters, -error, r.scores,
    )
    memcpy(norms, block, BATCH * sizeof(float))
    memcpy(error_factors, block + BATCH, BATCH * sizeof(float))
    for p in range(BATCH):
        norms[p] *= r.round_down
        error_factors[p] *= <float>(2 * error)


cdef inline void assign_batch(
    const Iteration* r, const floating* X, const floating* centers, const floating* origin,
    const int32_t* points, bint consecutive,
) noexcept nogil:
    """Labels a batch of points from all their distances, and recomputes their bounds."""
    cdef Py_ssize_t d = r.features, k = r.clusters, p, i, j
    cdef float[BATCH] norms, error_factors, threshold, upper, lower
    cdef int32_t[BATCH] best, second, labels
    cdef float* scores = r.scores
    cdef float* center_bounds
    cdef float center_norm, total_drift, error_margin = 2 * (r.round_up - r.round_down)
    cdef floating exact, min_distance
    cdef int32_t mask = r.index_mask, index, key
    if r.quantized_points:
        score_quantized(r, points, consecutive, norms, error_factors)
    else:
        pack_points(r, X, origin, points, norms)
        small_gemm_with_prefetch[float](
            False, k, BATCH, d, 1, r.scaled_centers, d, r.packed, BATCH, False, scores, BATCH,
            X + (points[<int>BATCH - 1] + 1) * d, consecutive * <int>BATCH * d * sizeof(floating),
        )
        for p in range(BATCH):
            norms[p] *= r.round_down
            error_factors[p] = 0

    # Score + norms is a lower bound of the squared distance. A key is its bits, which are ordered as
    # positive floats are, with the centre in the last few. Two negative keys count as a tie.
    for p in range(BATCH):
        best[p] = second[p] = float_to_bits(FLT_MAX)
    for index in range(<int32_t>k):
        center_norm = r.norms[index]
        for p in range(BATCH):
            key = (float_to_bits(scores[p] + center_norm + norms[p]) & ~mask) | index
            second[p] = minimum(second[p], maximum(best[p], key))
            best[p] = minimum(best[p], key)
        scores += BATCH
    for p in range(BATCH):
        labels[p] = best[p] & mask
        threshold[p] = bits_to_float(maximum(best[p], <int32_t>0) | mask)
        threshold[p] += error_factors[p] * r.center_scales[labels[p]]
        threshold[p] += error_margin * (norms[p] + r.norms[labels[p]]) + UNDERFLOW_MARGIN
        upper[p] = sqrtf(threshold[p])
        lower[p] = sqrtf(bits_to_float(maximum(second[p], <int32_t>0) & ~mask))

    for p in range(BATCH):
        i, scores = points[p], r.scores + p
        if lower[p] <= upper[p]:
            min_distance, lower[p] = INFINITY, 0
            for j in range(k):
                if scores[j * BATCH] + r.norms[j] + norms[p] <= threshold[p]:
                    exact = squared_distance(X + i * d, centers + j * d, d)
                    if exact < min_distance:
                        min_distance, labels[p] = exact, j
        r.labels[i], r.upper[i], r.lower[i] = labels[p], upper[p], lower[p]

    if not r.center_bounds:
        return
    # The bounds of consecutive points lie together. Those of gathered points are scattered afterwards.
    center_bounds = get_center_bounds(r, points[0]) if consecutive else r.scores
    for j in range(k):
        center_norm, total_drift, scores = r.norms[j], r.total_drift[j], r.scores + j * BATCH
        for p in range(BATCH):
            threshold[p] = encode_lower_bound(sqrtf(maximum(scores[p] + center_norm + norms[p], <float>0)), total_drift)
        for p in range(BATCH):
            center_bounds[j * BATCH + p] = threshold[p]
    for p in range(BATCH):
        center_bounds[labels[p] * BATCH + p] = INFINITY
    if center_bounds == r.scores:
        for p in range(BATCH):
            center_bounds = get_center_bounds(r, points[p])
            for j in range(k):
                center_bounds[j * BATCH] = r.scores[j * BATCH + p]


cdef inline bint check_candidate_centers(
    const Iteration* r, const floating* X, const floating* centers, Py_ssize_t i
) noexcept nogil:
    """Labels a point from a few exact distances, unless so many are needed that the product is faster."""
    cdef Py_ssize_t d = r.features, k = r.clusters, j, p
    cdef float* center_bounds = get_center_bounds(r, i)
    cdef const float* total_drift = r.total_drift
    cdef int32_t* candidates = r.candidates
    cdef int32_t label = r.labels[i], count = 0
    cdef floating exact, min_distance
    cdef float upper
    min_distance = squared_distance(X + i * d, centers + label * d, d)
    upper = sqrtf(min_distance * r.round_up + UNDERFLOW_MARGIN)
    for j in range(k):
        candidates[count] = j
        count += center_bounds[j * BATCH] - total_drift[j] <= upper
    if 4 * count > k:
        return False
    for p in range(count):
        j = candidates[p]
        exact = squared_distance(X + i * d, centers + j * d, d)
        center_bounds[j * BATCH] = encode_lower_bound(sqrtf(exact * r.round_down), total_drift[j])
        if exact < min_distance or (exact == min_distance and j < label):
            center_bounds[label * BATCH] = encode_lower_bound(sqrtf(min_distance * r.round_down), total_drift[label])
            center_bounds[j * BATCH] = INFINITY
            min_distance, label, r.lower[i] = exact, j, 0
    r.labels[i], r.upper[i] = label, sqrtf(min_distance * r.round_up + UNDERFLOW_MARGIN)
    return True


cdef inline bint is_undecided(const Iteration* r, Py_ssize_t i) noexcept nogil:
    """Whether another centre may be nearer, after tightening the lower bound by the triangle inequality."""
    cdef float lower = maximum(r.lower[i], r.gap[r.labels[i]] - r.upper[i])
    r.lower[i] = lower
    return r.upper[i] >= lower


cdef inline Py_ssize_t find_undecided(
    const Iteration* r, Py_ssize_t start, Py_ssize_t stop, int32_t* out
) noexcept nogil:
    """Loosens the bounds of a batch by the centres' drift, and lists the undecided points."""
    cdef Py_ssize_t size = 0, kept = 0, i, j, p
    cdef float[BATCH] min_bounds
    cdef const float* center_bounds
    cdef float[BATCH] drift, max_other_drift, gap, upper, lower
    cdef int32_t label
    for p in range(stop - start):  # apart from the arithmetic, so that it becomes vector code
        label = r.labels[start + p]
        drift[p], max_other_drift[p], gap[p] = r.drift[label], r.max_other_drift[label], r.gap[label]
    for p in range(stop - start):
        upper[p] = (r.upper[start + p] + drift[p]) * <float>(1 + 2 * FLT_EPSILON)
        lower[p] = r.lower[start + p] * <float>(1 - 2 * FLT_EPSILON) - max_other_drift[p]
        lower[p] = maximum(lower[p], gap[p] - upper[p])
        r.upper[start + p], r.lower[start + p] = upper[p], lower[p]
    for p in range(stop - start):
        out[size] = start + p
        size += upper[p] >= lower[p]
    if size == 0 or not r.center_bounds:
        return size
    center_bounds = get_center_bounds(r, start)
    for p in range(BATCH):
        min_bounds[p] = FLT_MAX
    for j in range(r.clusters):
        for p in range(BATCH):
            min_bounds[p] = minimum(min_bounds[p], center_bounds[j * BATCH + p] - r.total_drift[j])
    for p in range(size):
        i = out[kept] = out[p]
        r.lower[i] = min_bounds[i - start]
        kept += r.upper[i] >= r.lower[i]
    return kept


cdef dispatched assign_points(
    const Iteration* r, const floating* X, const floating* centers, const floating* origin,
    Py_ssize_t count, bint initialize,
) noexcept nogil:
    cdef int32_t[BATCH] points
    cdef int32_t[2 * BATCH] pending  # undecided points of several batches, assigned together
    cdef float[BATCH] norms
    cdef Py_ssize_t d = r.features, size, pending_count = 0, batch, start, stop, p, i
    if r.quantized_points:
        quantize_centers(r.scaled_centers, r.clusters, d, r.quantized_centers, r.center_scales)
    for batch in range((count + BATCH - 1) // BATCH):
        start, stop = batch * BATCH, min((batch + 1) * BATCH, count)
        size = BATCH if initialize else find_undecided(r, start, stop, points)
        if size >= r.min_contiguous_count:
            for p in range(BATCH):
                points[p] = min(start + p, stop - 1)
            if initialize and r.quantized_points:
                pack_points(r, X, origin, points, norms)
                quantize_points(r.packed, norms, d, r.quantized_points + start * r.block_rows)
            assign_batch(r, X, centers, origin, points, True)
            size = 0
        for p in range(size):
            i = pending[pending_count] = points[p]
            if r.center_bounds:
                prefetch_row(X + points[min(p + 1, size - 1)] * d, d)
                pending_count += not check_candidate_centers(r, X, centers, i)
            else:
                r.upper[i] = sqrtf(
                    squared_distance(X + i * d, centers + r.labels[i] * d, d) * r.round_up + UNDERFLOW_MARGIN
                )
                pending_count += is_undecided(r, i)
        while pending_count >= BATCH or (pending_count and stop == count):
            for p in range(BATCH):
                points[p] = pending[max(pending_count - 1 - p, 0)]
            pending_count = max(pending_count - BATCH, 0)
            assign_batch(r, X, centers, origin, points, False)


cpdef float compute_rounding_error(Py_ssize_t features) noexcept:
    """The relative error of a float32 sum of this many products, with a safety margin."""
    return (8 + 2 * sqrt(features)) * FLT_EPSILON


def count_quantized_rows(Py_ssize_t features):
    """Returns the rows of a batch in `quantized_points`, or 0 if only the float32 product is available."""
    return HEADER_ROWS + (features + 1) // 2 if has_avx2() and features <= MAX_QUANTIZED_FEATURES else 0


def assign_labels(
    const floating[:, ::1] X, const floating[:, ::1] centers, const floating[::1] origin,
    const float[:, ::1] scaled_centers, const float[:, ::1] center_statistics,
    int32_t[::1] labels, float[::1] upper, float[::1] lower,
    float[:, :, ::1] center_bounds, int32_t[:, :, ::1] quantized_points, bint initialize,
):
    """Sets each point's label to its nearest centre, with ties to the lowest index.

    `scaled_centers` is `-2 * (centers - origin)`. `center_statistics` has a column for each centre, and five rows:
    its squared distance from the origin minus the rounding error, its drift since the last call, the maximum drift
    of the other centres, its distance to the nearest other centre, and its total drift.

    The other arrays carry state between calls; with `initialize` they are only written. `center_bounds` has the
    shape (batches, clusters, BATCH_SIZE), or no columns if a bound for each centre is not worth keeping.
    `quantized_points` has the shape (batches, `count_quantized_rows(features)`, BATCH_SIZE), or no columns.
    """
    cdef Py_ssize_t n = X.shape[0], d = X.shape[1], k = centers.shape[0]
    check_feature_count(d, centers.shape[1])
    check_feature_count(d, origin.shape[0])
    if not (0 < k < 1 << 22 and 0 < n < INT_MAX):
        raise ValueError(f"cannot assign {n} points to {k} centres")
    if tuple(scaled_centers.shape)[:2] != (k, d) or tuple(center_statistics.shape)[:2] != (5, k):
        raise ValueError(f"scaled_centers must have shape {(k, d)}, and center_statistics {(5, k)}")
    if not n == labels.shape[0] == upper.shape[0] == lower.shape[0]:
        raise ValueError(f"expected labels and bounds for {n} points")
    if center_bounds.shape[1] and tuple(center_bounds.shape)[:3] != ((n + BATCH - 1) // BATCH, k, BATCH):
        raise ValueError(f"expected a {k} x {BATCH} matrix of bounds for each batch of {n} points")
    cdef Py_ssize_t block_rows = quantized_points.shape[1], padded_count = k + CENTER_GROUP
    expected_shape = ((n + BATCH - 1) // BATCH, count_quantized_rows(d), BATCH)
    if block_rows and tuple(quantized_points.shape)[:3] != expected_shape:
        raise ValueError(f"quantized_points must have shape {expected_shape}")
    if not initialize:
        check_labels(labels, n, k)

    cdef Iteration r
    r.features, r.clusters = d, k
    r.round_up, r.round_down = 1 + compute_rounding_error(d), 1 - compute_rounding_error(d)
    r.index_mask = (1 << int(k - 1).bit_length()) - 1
    cdef float[::1] scratch = aligned_zeros(BATCH * (padded_count + d + 2) + padded_count, np.float32)
    cdef int32_t[::1] words = np.zeros(k + padded_count * block_rows + 1, np.int32)
    r.scores, r.packed = &scratch[0], &scratch[BATCH * padded_count]
    r.center_scales = r.packed + BATCH * (d + 2)
    r.candidates, r.quantized_centers = &words[0], &words[k]
    r.quantized_points, r.block_rows = &quantized_points[0, 0, 0] if block_rows else NULL, block_rows
    r.min_contiguous_count = 12 if block_rows and center_bounds.shape[1] else 22
    r.scaled_centers, r.norms = &scaled_centers[0, 0], &center_statistics[0, 0]
    r.drift, r.max_other_drift = &center_statistics[1, 0], &center_statistics[2, 0]
    r.gap, r.total_drift = &center_statistics[3, 0], &center_statistics[4, 0]
    r.labels, r.upper, r.lower = &labels[0], &upper[0], &lower[0]
    r.center_bounds = &center_bounds[0, 0, 0] if center_bounds.shape[1] else NULL
    with nogil:
        assign_points(&r, &X[0, 0], &centers[0, 0], &origin[0], n, initialize)
