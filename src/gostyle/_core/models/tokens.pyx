"""Hashes feature crosses to tokens, maps tokens to ids, and counts the ids.

A token is a 32-bit hash of a few features of one move. Token arrays have shape (crosses, moves).
"""

import numpy as np

from libc.math cimport sqrtf
from libc.stdint cimport int32_t, int64_t, uint16_t, uint32_t

from gostyle._core.common.dispatch cimport dispatched
from gostyle._core.common.prefetch cimport AHEAD, prefetch
from gostyle._core.common.spans cimport check_spans


cdef enum:
    ID_BITS = 20  # a slot holds a token's id in its low bits, and the token's high 12 bits above them
    ID_MASK = (1 << ID_BITS) - 1


cdef dispatched mix_feature(uint32_t* tokens, const uint32_t* features, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t i
    cdef uint32_t x
    for i in range(n):
        x = (tokens[i] ^ features[i]) * 0x9e3779b1U
        x = (x ^ x >> 15) * 0x85ebca6bU
        tokens[i] = x ^ x >> 13


def hash_crosses(const uint32_t[:, :] features not None, const int32_t[:, ::1] crosses not None):
    """Return a row of tokens for each row of `crosses`, which holds feature indices padded with -1."""
    cdef Py_ssize_t cross, position, i, n = features.shape[1]
    if n > 1 and features.strides[1] != sizeof(uint32_t):
        raise ValueError("the rows of features must be contiguous")
    if crosses.size and np.max(crosses) >= features.shape[0]:
        raise ValueError(f"crosses has feature index {np.max(crosses)}, expected less than {features.shape[0]}")
    result = np.empty((crosses.shape[0], n), np.uint32)
    cdef uint32_t[:, ::1] tokens = result
    if n == 0:
        return result
    with nogil:
        for cross in range(crosses.shape[0]):
            for i in range(n):
                tokens[cross, i] = <uint32_t>(cross + 1) * 0x2c1b3c6dU
            for position in range(crosses.shape[1]):
                if crosses[cross, position] >= 0:
                    mix_feature(&tokens[cross, 0], &features[crosses[cross, position], 0], n)
    return result


cdef class Vocabulary:
    """Maps `known_tokens` to ids from 1 and other tokens to 0, with a false positive rate of about 1e-4."""

    cdef uint32_t[::1] slots
    cdef readonly Py_ssize_t size
    """The highest id plus 1."""

    def __cinit__(self, const uint32_t[::1] known_tokens not None):
        if known_tokens.shape[0] > ID_MASK // 2:
            raise ValueError(f"a vocabulary holds at most {ID_MASK // 2} tokens")
        self.size = known_tokens.shape[0] + 1
        self.slots = np.zeros(ID_MASK + 1, np.uint32)
        cdef Py_ssize_t i, probes = 0
        cdef uint32_t slot
        with nogil:
            for i in range(known_tokens.shape[0]):
                if i + AHEAD < known_tokens.shape[0]:
                    prefetch(&self.slots[known_tokens[i + AHEAD] & ID_MASK])
                slot = known_tokens[i] & ID_MASK
                while self.slots[slot] and probes < 4 * ID_MASK:
                    slot = (slot + 1) & ID_MASK
                    probes += 1
                self.slots[slot] = known_tokens[i] & ~ID_MASK | <uint32_t>(i + 1)
        if probes == 4 * ID_MASK:
            raise ValueError("known_tokens has too many hash collisions")

    def encode_in_place(self, uint32_t[:, ::1] tokens not None):
        """Replace each token by its id."""
        cdef Py_ssize_t i, n = tokens.shape[0] * tokens.shape[1]
        if n == 0:
            return
        cdef uint32_t* flat = &tokens[0, 0]
        cdef const uint32_t* slots = &self.slots[0]
        cdef uint32_t slot, entry
        with nogil:
            for i in range(n):
                prefetch(&slots[flat[min(i + AHEAD, n - 1)] & ID_MASK])
                slot = flat[i] & ID_MASK
                entry = slots[slot]
                while (entry != 0) & ((entry ^ flat[i]) > ID_MASK):
                    slot = (slot + 1) & ID_MASK
                    entry = slots[slot]
                flat[i] = entry & ID_MASK


def count_tokens(
    const uint32_t[:, ::1] token_ids not None, const int64_t[::1] starts not None, const int64_t[::1] stops not None,
    Py_ssize_t size,
):
    """Return the CSR arrays (pointers, token_ids, values) of sqrt(token count / span length), one row a span.

    Id 0 and ids of `size` or more are excluded.
    """
    cdef Py_ssize_t total = check_spans(starts, stops, token_ids.shape[1]) * token_ids.shape[0]
    if not 1 <= size <= ID_MASK + 1:
        raise ValueError(f"size must be in [1, {ID_MASK + 1}], got {size}")
    pointers_array = np.zeros(starts.shape[0] + 1, np.int64)
    distinct_ids_array, values_array = np.empty(total + 1, np.uint32), np.empty(total, np.float32)
    cdef int64_t[::1] pointers = pointers_array
    cdef uint32_t[::1] distinct_ids = distinct_ids_array
    cdef float[::1] values = values_array
    cdef uint16_t[::1] counts = np.zeros(size, np.uint16)
    cdef Py_ssize_t span, cross, i, filled = 0
    cdef uint32_t token_id
    cdef float inverse_length
    with nogil:
        for span in range(starts.shape[0]):
            for cross in range(token_ids.shape[0]):
                for i in range(starts[span], stops[span], 16):
                    prefetch(&token_ids[min(cross + 2, token_ids.shape[0] - 1), i])
                for i in range(starts[span], stops[span]):
                    token_id = token_ids[cross, i] * (token_ids[cross, i] < size)
                    distinct_ids[filled] = token_id
                    filled += (counts[token_id] == 0) & (token_id != 0)
                    counts[token_id] += 1
            inverse_length = <float>1 / max(stops[span] - starts[span], 1)
            for i in range(pointers[span], filled):
                values[i] = sqrtf(counts[distinct_ids[i]] * inverse_length)
                counts[distinct_ids[i]] = 0
            pointers[span + 1] = filled
    return pointers_array, distinct_ids_array[:filled], values_array[:filled]
