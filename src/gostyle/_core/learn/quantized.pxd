"""Vectors as int16, for dot products with a known error.

A vector is scaled to a norm of at most QUANTIZED_NORM and rounded, two features to an int32 word. Rounding moves it
by at most sqrt(features) / 2, so the error of an integer dot product has the same bound for all vectors.

A block of BATCH points has a column for each. Its rows are the points' squared norms and their scales, both as
float32, and then the pairs of features.
"""

from libc.math cimport rintf, sqrt, sqrtf
from libc.stdint cimport int32_t, uint32_t

from gostyle._core.common.reductions cimport dot


cdef extern from "quantized.h" nogil:
    void multiply_quantized(
        const int32_t* points, const float* point_scales, const int32_t* centers, const float* center_scales,
        Py_ssize_t pair_count, Py_ssize_t center_count, int32_t bias, float* scores,
    )


cdef enum:
    BATCH = 32  # points in one product, side by side in the vector lanes
    CENTER_GROUP = 4  # centres in one product
    HEADER_ROWS = 2
    QUANTIZED_NORM = 32000
    MAX_QUANTIZED_FEATURES = 1 << 16  # keeps a dot product within int32


cdef inline int32_t compute_quantization_error(Py_ssize_t features) noexcept nogil:
    """Returns the bound on the error of an integer dot product."""
    cdef double shift = 0.51 * sqrt(features)
    return <int32_t>(shift * (2 * <double>QUANTIZED_NORM + shift)) + 1


cdef inline float compute_scale(float squared_norm) noexcept nogil:
    return sqrtf(squared_norm + <float>1e-30) * <float>(1.0 / QUANTIZED_NORM)


cdef inline int32_t pack_pair(float low, float high) noexcept nogil:
    return <int32_t>(<uint32_t><int32_t>rintf(low) & <uint32_t>0xFFFF | <uint32_t><int32_t>rintf(high) << 16)


cdef inline void quantize_points(
    const float* columns, const float* squared_norms, Py_ssize_t features, int32_t* block
) noexcept nogil:
    """Fills a block from (features, BATCH) columns, which are followed by a row of zeros."""
    cdef float[BATCH] factors
    cdef float* header = <float*>block
    cdef int32_t* words = block + <int>HEADER_ROWS * BATCH
    cdef Py_ssize_t _, p
    for p in range(BATCH):
        factors[p] = compute_scale(squared_norms[p])
    for p in range(BATCH):
        header[p], header[BATCH + p] = squared_norms[p], factors[p]
        factors[p] = <float>1 / factors[p]
    for _ in range((features + 1) // 2):
        for p in range(BATCH):
            words[p] = pack_pair(columns[p] * factors[p], columns[BATCH + p] * factors[p])
        words += BATCH
        columns += 2 * BATCH


cdef inline void quantize_centers(
    const float* centers, Py_ssize_t count, Py_ssize_t features, int32_t* words, float* scales
) noexcept nogil:
    """Fills `words`, of shape (groups, pairs, CENTER_GROUP), and `scales`."""
    cdef Py_ssize_t pair_count = (features + 1) // 2, j, pair
    cdef int32_t* column
    cdef float factor
    for j in range(count):
        scales[j] = compute_scale(dot(centers, centers, features))
        factor = <float>1 / scales[j]
        column = words + (j - j % CENTER_GROUP) * pair_count + j % CENTER_GROUP
        for pair in range(features // 2):
            column[pair * CENTER_GROUP] = pack_pair(centers[2 * pair] * factor, centers[2 * pair + 1] * factor)
        if features % 2:
            column[features // 2 * CENTER_GROUP] = pack_pair(centers[features - 1] * factor, 0)
        centers += features


cdef inline void gather_points(
    const int32_t* blocks, Py_ssize_t row_count, const int32_t* points, int32_t* block
) noexcept nogil:
    """Copies the columns of BATCH points from consecutive `blocks` into one block."""
    cdef const int32_t* column
    cdef Py_ssize_t p, row
    for p in range(BATCH):
        column = blocks + <size_t>points[p] // BATCH * BATCH * row_count + <size_t>points[p] % BATCH
        for row in range(row_count):
            block[row * BATCH + p] = column[row * BATCH]
