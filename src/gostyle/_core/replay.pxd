from libc.stdint cimport int64_t, uint8_t, uint16_t

from gostyle._core.board cimport Board


cdef class Replay:
    cdef const uint16_t[::1] events
    cdef readonly const int64_t[::1] starts
    cdef const int64_t[::1] stops
    cdef const uint8_t[::1] sizes
    cdef Py_ssize_t n_games
    cdef Board* board


cdef stones_of(const Board* board)
