"""The input layers of the token encoder: a sparse product and embedding pooling, both with int8 weights."""

import numpy as np

from libc.stdint cimport int8_t, int16_t, int32_t, int64_t, uint32_t
from libc.string cimport memcpy, memset

from gostyle._core.common.dispatch cimport dispatched
from gostyle._core.common.prefetch cimport AHEAD, prefetch
from gostyle._core.common.spans cimport check_spans


cdef enum:
    OUTPUT_BLOCK = 16
    STRIP = 64  # column pairs whose sums fit the registers
    EMBEDDING_BLOCK = 4 * STRIP
    PAIRS = EMBEDDING_BLOCK // 2
    BLOCK = 32
    MAX_CROSSES = 255  # so that a sum of 8-bit weights fits 16 bits

# The kernels process columns in blocks, so callers pad each table's width to a multiple of these.
OUTPUT_ALIGNMENT = OUTPUT_BLOCK
EMBEDDING_ALIGNMENT = EMBEDDING_BLOCK


cdef dispatched accumulate_outputs(
    const uint32_t* token_ids, const float* values, Py_ssize_t n, const int8_t* weights, size_t size, size_t width,
    float* out,
) noexcept nogil:
    # Rows are copied into one buffer, since GCC vectorizes a loop over four rows but not over one.
    cdef int8_t rows[BLOCK * OUTPUT_BLOCK]
    cdef float factors[BLOCK * OUTPUT_BLOCK]
    cdef float sums[4 * OUTPUT_BLOCK]
    cdef Py_ssize_t block, i, index, k
    cdef float factor
    memset(sums, 0, sizeof(sums))
    for block in range((n + BLOCK - 1) // BLOCK):
        for i in range(BLOCK):
            index = min(block * BLOCK + i, n - 1)
            prefetch(weights + width * min(<size_t>token_ids[min(index + AHEAD, n - 1)], size - 1))
            memcpy(&rows[OUTPUT_BLOCK * i], weights + width * min(<size_t>token_ids[index], size - 1), OUTPUT_BLOCK)
            factor = values[index] * (block * BLOCK + i < n)
            for k in range(OUTPUT_BLOCK):
                factors[OUTPUT_BLOCK * i + k] = factor
        for i in range(<int>BLOCK // 4):
            for k in range(4 * OUTPUT_BLOCK):
                sums[k] += factors[4 * OUTPUT_BLOCK * i + k] * rows[4 * OUTPUT_BLOCK * i + k]
    for k in range(OUTPUT_BLOCK):
        out[k] = sums[k] + sums[OUTPUT_BLOCK + k] + sums[2 * OUTPUT_BLOCK + k] + sums[3 * OUTPUT_BLOCK + k]


def multiply_counts(
    const int64_t[::1] pointers not None, const uint32_t[::1] token_ids not None, const float[::1] values not None,
    const int8_t[:, ::1] weights not None,
):
    """Multiply CSR counts by a (tokens, outputs) table."""
    if weights.shape[1] % OUTPUT_BLOCK or weights.shape[0] == 0 or pointers.shape[0] == 0:
        raise ValueError(f"weights and pointers must have rows, and weights a multiple of {OUTPUT_BLOCK} columns")
    cdef Py_ssize_t span, block, width = weights.shape[1], n = pointers.shape[0] - 1
    check_spans(pointers[:n], pointers[1:], min(token_ids.shape[0], values.shape[0]))
    result = np.zeros((n, width), np.float32)
    cdef float[:, ::1] out = result
    with nogil:
        for span in range(n):
            if pointers[span] < pointers[span + 1]:
                for block in range(width // OUTPUT_BLOCK):
                    accumulate_outputs(
                        &token_ids[pointers[span]], &values[pointers[span]], pointers[span + 1] - pointers[span],
                        &weights[0, OUTPUT_BLOCK * block], weights.shape[0], width, &out[span, OUTPUT_BLOCK * block],
                    )
    return result


cdef dispatched accumulate_embeddings(
    const uint32_t* token_ids, Py_ssize_t crosses, Py_ssize_t stride, Py_ssize_t n, const int8_t* table, size_t size,
    size_t width, float* out,
) noexcept nogil:
    # Widening bytes takes slow shuffles. A row is read as 16-bit pairs instead, and each half is summed apart.
    cdef const int8_t* rows[MAX_CROSSES]
    cdef int16_t low[STRIP]
    cdef int16_t high[STRIP]
    cdef int32_t sums[2][PAIRS]
    cdef const int8_t* row
    cdef Py_ssize_t move, cross, strip, k
    cdef size_t token_id
    cdef int16_t pair = 1
    cdef int big_endian = (<int8_t*>&pair)[1]
    memset(sums, 0, sizeof(sums))
    for move in range(n):
        for cross in range(crosses):
            token_id = token_ids[cross * stride + min(move + 2, n - 1)]
            prefetch(token_ids + cross * stride + min(move + 32, n - 1))  # too many rows for the hardware prefetcher
            row = table + width * token_id * (token_id < size)
            for k in range(<int>EMBEDDING_BLOCK // 64):
                prefetch(row + 64 * k)
            prefetch(row + <int>EMBEDDING_BLOCK - 1)  # a row need not start on a cache line
            token_id = token_ids[cross * stride + move]
            rows[cross] = table + width * token_id * (token_id < size)
        for strip in range(<int>PAIRS // <int>STRIP):
            for k in range(STRIP):
                low[k] = high[k] = 0
            for cross in range(crosses):
                for k in range(STRIP):
                    memcpy(&pair, rows[cross] + 2 * (STRIP * strip + k), 2)
                    low[k] += pair ^ 128  # the low byte plus 128, under a high byte that is taken out below
                    high[k] += pair >> 8
            for k in range(STRIP):
                sums[0][STRIP * strip + k] += max(<int16_t>(low[k] - 256 * high[k] - 128 * <int>crosses), 0)
                sums[1][STRIP * strip + k] += max(high[k], 0)
    for k in range(EMBEDDING_BLOCK):
        out[k] = <float>sums[k & 1 ^ big_endian][k >> 1] / n


def pool_embeddings(
    const uint32_t[:, ::1] token_ids not None, const int64_t[::1] starts not None, const int64_t[::1] stops not None,
    const int8_t[:, ::1] table not None,
):
    """For each span, the mean over its moves of max(0, the sum of the move's rows of `table`).

    An id past the end of the table reads row 0.
    """
    check_spans(starts, stops, token_ids.shape[1])
    if table.shape[1] % EMBEDDING_BLOCK or table.shape[0] == 0 or not 1 <= token_ids.shape[0] <= MAX_CROSSES:
        raise ValueError(f"table must have a multiple of {EMBEDDING_BLOCK} columns, and token_ids 1 to {MAX_CROSSES} rows")
    result = np.zeros((starts.shape[0], table.shape[1]), np.float32)
    cdef float[:, ::1] out = result
    cdef Py_ssize_t span, block
    with nogil:
        for span in range(starts.shape[0]):
            if starts[span] < stops[span]:
                for block in range(table.shape[1] // EMBEDDING_BLOCK):
                    accumulate_embeddings(
                        &token_ids[0, starts[span]], token_ids.shape[0], token_ids.shape[1], stops[span] - starts[span],
                        &table[0, EMBEDDING_BLOCK * block], table.shape[0], table.shape[1],
                        &out[span, EMBEDDING_BLOCK * block],
                    )
    return result
