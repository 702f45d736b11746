"""A validated batch of games with a scratch board: the input of every kernel that replays games."""

import numpy as np

from libc.stdint cimport int8_t
from libc.stdlib cimport free, malloc

from gostyle._core.board cimport MAX_SIZE, MIN_SIZE, point_at, replay


cdef class Replay:
    """Game i is `events[starts[i]:stops[i]]` on a board of `sizes[i]`. Not thread-safe."""

    def __cinit__(self, events not None, starts not None, stops not None, sizes not None):
        self.events, self.starts, self.stops, self.sizes = events, starts, stops, sizes
        self.n_games = self.sizes.shape[0]
        if self.starts.shape[0] != self.n_games or self.stops.shape[0] != self.n_games:
            raise ValueError(f"starts, stops and sizes differ in length: {len(starts)}, {len(stops)} and {len(sizes)}")
        cdef Py_ssize_t game
        for game in range(self.n_games):
            if not 0 <= self.starts[game] <= self.stops[game] <= self.events.shape[0]:
                raise ValueError(f"game {game} lies outside the events: {starts[game]}:{stops[game]} of {len(events)}")
            if not MIN_SIZE <= self.sizes[game] <= MAX_SIZE:
                raise ValueError(f"game {game} has a board of size {self.sizes[game]}")
        if self.events.shape[0] == 0:
            self.events = np.zeros(1, np.uint16)  # kernels take the address of the first event
        self.board = <Board*>malloc(sizeof(Board))
        if self.board == NULL:
            raise MemoryError

    def __dealloc__(self):
        free(self.board)

    def final_board(self, Py_ssize_t game):
        """Return the final position of the game at index `game`, top row first."""
        if not 0 <= game < self.n_games:
            raise IndexError(f"game must be in [0, {self.n_games}), got {game}")
        cdef Py_ssize_t start = self.starts[game]
        replay(self.board, self.sizes[game], &self.events[0] + start, self.stops[game] - start)
        return stones_of(self.board)


cdef stones_of(const Board* board):
    cdef int8_t[:, ::1] colors = np.empty((board.size, board.size), np.int8)
    cdef int row, col
    for row in range(board.size):
        for col in range(board.size):
            colors[row, col] = board.color[point_at(row, col)]
    return colors.base
