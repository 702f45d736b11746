"""The canonical form of a game: equal for its 8 rotations and reflections.

It is the smallest of the 8 transformed move sequences in lexicographic order, so the canonical form of a
truncated game is a prefix of that of the complete game. Passes, and setup after the first move, are ignored.
"""

import numpy as np

from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport uint16_t, uint64_t

from gostyle._core.bits cimport mix
from gostyle._core.board cimport PASS, POINT_MASK, SETUP, col_of, point_at, row_of
from gostyle._core.replay cimport Replay


cdef enum:
    SYMMETRY_COUNT = 8
    HEADER_WORDS = 4  # the 64-bit hash of the size and the initial setup


cdef inline uint16_t transform_event(int event, int symmetry, int size) noexcept nogil:
    cdef int row = row_of(event & POINT_MASK), col = col_of(event & POINT_MASK)
    if symmetry & 1:
        row = size - 1 - row
    if symmetry & 2:
        col = size - 1 - col
    return event & ~POINT_MASK | (point_at(col, row) if symmetry & 4 else point_at(row, col)) & POINT_MASK


cdef inline int keep_minimal(const uint64_t* values, int* symmetries, int count) noexcept nogil:
    """Move the `symmetries` whose entry of `values` is smallest to the front, and return their number."""
    cdef uint64_t minimum = values[symmetries[0]]
    cdef int i, kept_count = 0
    for i in range(1, count):
        minimum = min(minimum, values[symmetries[i]])
    for i in range(count):
        if values[symmetries[i]] == minimum:
            symmetries[kept_count] = symmetries[i]
            kept_count += 1
    return kept_count


cdef Py_ssize_t write_canonical(Replay games, Py_ssize_t game, uint16_t[::1] output) noexcept nogil:
    """Write the header and as many moves as fit into `output`, and return the number of words written."""
    cdef Py_ssize_t index = games.starts[game], stop = games.stops[game], length = HEADER_WORDS
    cdef int i, event, size = games.sizes[game], count = SYMMETRY_COUNT
    cdef int symmetries[SYMMETRY_COUNT]
    cdef uint64_t values[SYMMETRY_COUNT]
    for i in range(SYMMETRY_COUNT):
        symmetries[i], values[i] = i, size
    while index < stop and games.events[index] & SETUP:
        for i in range(SYMMETRY_COUNT):
            values[i] += mix(transform_event(games.events[index], i, size))
        index += 1
    count = keep_minimal(values, symmetries, count)
    for i in range(HEADER_WORDS):
        output[i] = <uint16_t>(values[symmetries[0]] >> 16 * i)
    while index < stop and length < output.shape[0]:
        event = games.events[index]
        index += 1
        if event & SETUP or event & POINT_MASK == PASS:
            continue
        if count > 1:
            for i in range(count):
                values[symmetries[i]] = transform_event(event, symmetries[i], size)
            count = keep_minimal(values, symmetries, count)
        output[length] = transform_event(event, symmetries[0], size)
        length += 1
    return length


def hash_openings(Replay games not None, uint16_t move_count):
    """Return a 64-bit hash of each game's canonical form, truncated to `move_count` moves."""
    cdef uint16_t[::1] words = np.empty(HEADER_WORDS + move_count, np.uint16)
    cdef uint64_t[::1] hashes = np.zeros(games.n_games, np.uint64)
    cdef Py_ssize_t game, i
    with nogil:
        for game in range(games.n_games):
            for i in range(write_canonical(games, game, words)):
                hashes[game] = mix(hashes[game] + words[i] + 1)
    return hashes.base


def encode_games(Replay games not None):
    """Return each game's canonical form as bytes."""
    cdef Py_ssize_t game, max_length = 0
    for game in range(games.n_games):
        max_length = max(max_length, games.stops[game] - games.starts[game])
    cdef uint16_t[::1] words = np.empty(HEADER_WORDS + max_length, np.uint16)
    encoded = []
    for game in range(games.n_games):
        PyErr_CheckSignals()
        encoded.append((<const char*>&words[0])[:2 * write_canonical(games, game, words)])
    return encoded
