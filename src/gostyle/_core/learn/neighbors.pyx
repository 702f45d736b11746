"""Exact nearest neighbours by brute force.

A float32 matrix product gives a lower bound on every squared distance. Only the references whose bound is below
the k-th distance so far get an exact distance, from their differences and in the data's own precision. The search
thus runs at the speed of float32, without the cancellation in |q|^2 - 2 q.r + |r|^2.
"""

from cpython.exc cimport PyErr_CheckSignals
from cython cimport floating
from libc.float cimport FLT_EPSILON, FLT_MAX
from libc.limits cimport INT_MAX
from libc.math cimport INFINITY

from gostyle._core.common.blas cimport gemm
from gostyle._core.common.dispatch cimport dispatched
from gostyle._core.common.reductions cimport dot, squared_distance

import numpy as np

cdef enum:
    QUERY_TILE = 192
    REFERENCE_TILE = 1024
    GROUP_SIZE = 32  # bounds that are rejected together
    WORK_BETWEEN_SIGNALS = 1 << 30

cdef double MAX_NORM = 1e30  # beyond this a float32 product may overflow, and bounds nothing
cdef float VISITED = FLT_MAX  # replaces a bound, which is never so large
cdef double UNDERFLOW_MARGIN = 1e-30  # covers whatever a float32 product may flush to zero


cdef struct Prefilter:
    # Rows are moved to an origin among the references and scaled to about 1 before they become float32.
    double scale
    Py_ssize_t features
    float* queries  # (queries, features)
    float* query_norms
    float* references  # (REFERENCE_TILE, features)
    float* reference_norms
    float* bounds  # (QUERY_TILE, REFERENCE_TILE)


def find_neighbors(
    const floating[:, ::1] references,
    const floating[:, ::1] queries,
    const floating[::1] origin,
    double scale,
    Py_ssize_t k,
):
    cdef Py_ssize_t reference_count = references.shape[0], features = references.shape[1], count = queries.shape[0]
    if not 1 <= k <= reference_count:
        raise ValueError(f"cannot find {k} neighbours among {reference_count} references")
    if count < 1 or not 1 <= features <= INT_MAX or queries.shape[1] != features or origin.shape[0] != features:
        raise ValueError(f"references, queries and origin must be non-empty and have {features} features")
    if not 1e-150 <= scale <= 1e150:
        raise ValueError(f"scale must be in [1e-150, 1e150], not {scale}")

    distance_array = np.full((count, k), np.inf, np.float32 if floating is float else np.float64)
    index_array = np.zeros((count, k), np.intp)
    cdef floating[:, ::1] distances = distance_array
    cdef Py_ssize_t[:, ::1] indices = index_array
    cdef Py_ssize_t tile = min(reference_count, REFERENCE_TILE)
    cdef float[::1] rows = np.empty((count + tile) * (features + 1), np.float32)
    cdef float[::1] bounds = np.empty(min(count, QUERY_TILE) * tile, np.float32)
    cdef float* norms = &rows[(count + tile) * features]
    cdef Prefilter prefilter = Prefilter(
        scale, features, &rows[0], norms, &rows[count * features], norms + count, &bounds[0]
    )
    cdef Py_ssize_t chunk_size = tile * max(1, WORK_BETWEEN_SIGNALS // (tile * count * (features + 16)))
    cdef Py_ssize_t start = 0, stop, query
    while start < reference_count:
        stop = min(start + chunk_size, reference_count)
        with nogil:
            scan_references(&prefilter, &references[0, 0], start, stop, &queries[0, 0], count, &origin[0], k,
                 &distances[0, 0], &indices[0, 0])
            if stop == reference_count:
                for query in range(count):
                    sort_heap(&distances[query, 0], &indices[query, 0], k)
        PyErr_CheckSignals()
        start = stop
    return distance_array, index_array


cdef dispatched scan_references(
    Prefilter* prefilter, const floating* references, Py_ssize_t start, Py_ssize_t stop,
    const floating* queries, Py_ssize_t count, const floating* origin, Py_ssize_t k,
    floating* distances, Py_ssize_t* indices,
) noexcept nogil:
    """Updates every query's heap with the references from start to stop."""
    cdef Py_ssize_t features = prefilter.features, first, query
    cdef int width, height
    if start == 0:
        convert_rows(prefilter, queries, count, origin, prefilter.queries, prefilter.query_norms)
    while start < stop:
        width = <int>min(stop - start, REFERENCE_TILE)
        convert_rows(prefilter, references + start * features, width, origin,
                     prefilter.references, prefilter.reference_norms)
        first = 0
        while first < count:
            height = <int>min(count - first, QUERY_TILE)
            gemm(False, True, height, width, <int>features, <float>-2, prefilter.queries + first * features,
                 <int>features, prefilter.references, <int>features, <float>0, prefilter.bounds, width)
            for query in range(first, first + height):
                update_heap(prefilter, prefilter.bounds + (query - first) * width, prefilter.query_norms[query], width,
                      references, start, queries + query * features, distances + query * k, indices + query * k, k)
            first += height
        start += width


cdef inline void convert_rows(
    Prefilter* prefilter, const floating* rows, Py_ssize_t count, const floating* origin, float* converted, float* norms
) noexcept nogil:
    """Rows as float32, and their squared norms minus the maximum rounding error of a squared distance."""
    cdef Py_ssize_t features = prefilter.features, row, i
    cdef double norm, round_down = 1 - 2 * (features + 8) * <double>FLT_EPSILON
    cdef floating scale = <floating>prefilter.scale
    for row in range(count):
        for i in range(features):
            converted[i] = <float>((rows[row * features + i] - origin[i]) * scale)
        norm = dot(converted, converted, features)
        norms[row] = <float>(round_down * norm - UNDERFLOW_MARGIN) if norm < MAX_NORM else -INFINITY
        converted += features


cdef inline void update_heap(
    Prefilter* prefilter, float* bounds, float query_norm, Py_ssize_t width, const floating* references,
    Py_ssize_t start, const floating* query, floating* distances, Py_ssize_t* indices, Py_ssize_t k,
) noexcept nogil:
    """Computes exact distances to the references of a tile that may be nearer than the farthest in the heap."""
    cdef double squared_scale = prefilter.scale * prefilter.scale
    cdef float threshold, bound
    cdef int candidates[REFERENCE_TILE]
    cdef Py_ssize_t count, i, index
    cdef floating distance
    for i in range(width):
        bounds[i] += prefilter.reference_norms[i]
    # An empty heap rules nothing out, so the first tile visits the references with the lowest bounds first.
    cdef bint first_round = start == 0 and k < width
    while True:
        if first_round:
            threshold = select_threshold(bounds, width, k)
        else:
            threshold = <float>(distances[0] * squared_scale - query_norm)
        count = list_candidates(bounds, width, threshold, candidates)
        for i in range(count):
            bound = bounds[candidates[i]]
            if bound > <float>(distances[0] * squared_scale - query_norm) or bound == VISITED:
                continue
            bounds[candidates[i]] = VISITED
            index = start + candidates[i]
            distance = squared_distance(query, references + index * prefilter.features, prefilter.features)
            if is_farther(distances[0], indices[0], distance, index):
                replace_farthest(distances, indices, k, distance, index)
        if not first_round:
            break
        first_round = False


cdef inline float select_threshold(const float* bounds, Py_ssize_t width, Py_ssize_t k) noexcept nogil:
    """Returns a value that k of the bounds, or a few more, do not exceed."""
    cdef float low = -INFINITY, high = INFINITY
    cdef Py_ssize_t pivot, i
    cdef int count
    for pivot in range(width):
        if (low < bounds[pivot]) & (bounds[pivot] < high):
            count = 0
            for i in range(width):
                count += bounds[i] <= bounds[pivot]
            if count < k:
                low = bounds[pivot]
                continue
            high = bounds[pivot]
            if count <= k + k // 4 + 8:
                break
    return high


cdef inline Py_ssize_t list_candidates(
    const float* bounds, Py_ssize_t width, float threshold, int* positions
) noexcept nogil:
    """Lists the indices of the bounds that are not above the threshold, including NaN from an overflow."""
    cdef Py_ssize_t first = 0, count = 0, i
    cdef int above
    while first < width:
        above = 0
        if first + GROUP_SIZE <= width:
            for i in range(GROUP_SIZE):
                above += bounds[first + i] > threshold
        if above < GROUP_SIZE:
            for i in range(first, min(first + GROUP_SIZE, width)):
                positions[count] = <int>i
                count += not bounds[i] > threshold
        first += GROUP_SIZE
    return count


cdef inline bint is_farther(floating a, Py_ssize_t a_index, floating b, Py_ssize_t b_index) noexcept nogil:
    return (a > b) | ((a == b) & (a_index > b_index))


cdef inline void replace_farthest(
    floating* distances, Py_ssize_t* indices, Py_ssize_t size, floating distance, Py_ssize_t index
) noexcept nogil:
    """Replaces the root of a max-heap."""
    cdef Py_ssize_t hole = 0, child = 1
    while child < size:
        if child + 1 < size:
            child += is_farther(distances[child + 1], indices[child + 1], distances[child], indices[child])
        if not is_farther(distances[child], indices[child], distance, index):
            break
        distances[hole], indices[hole] = distances[child], indices[child]
        hole, child = child, 2 * child + 1
    distances[hole], indices[hole] = distance, index


cdef inline void sort_heap(floating* distances, Py_ssize_t* indices, Py_ssize_t size) noexcept nogil:
    cdef Py_ssize_t last, index
    cdef floating distance
    for last in range(size - 1, 0, -1):
        distance, index = distances[last], indices[last]
        distances[last], indices[last] = distances[0], indices[0]
        replace_farthest(distances, indices, last, distance, index)
