"""Replays games and computes the pattern features of every stone played."""

import numpy as np

from libc.stdint cimport int8_t, int32_t, uint16_t, uint64_t

from gostyle._core.board cimport (
    ATARI, ATARI_ESCAPE, CAPTURE, PASS, POINT_MASK, SELF_ATARI, Board, clear, col_of, color_of, next_move, play, row_of,
)
from gostyle._core.common.dispatch cimport dispatched
from gostyle._core.move cimport Move, play_move
from gostyle._core.replay cimport Replay
from gostyle._core.shapes cimport Key, RowTable, row_table

FLAGS = {"capture": CAPTURE, "atari_escape": ATARI_ESCAPE, "self_atari": SELF_ATARI, "atari": ATARI}
COLUMNS = ("color", "row", "col", "flags", "edge_distance", "last_distance", "second_last_distance")


ctypedef struct Output:
    Key* keys
    int32_t* move_number
    int8_t* columns[7]
    Py_ssize_t row_count
    Py_ssize_t capacity


cdef dispatched scan_game(Board* board, int size, const uint16_t* events, Py_ssize_t count, Output* output) noexcept nogil:
    cdef const RowTable* table = row_table()
    cdef Output out = output[0]  # a local copy, which the byte stores below cannot alias
    cdef Py_ssize_t i = out.row_count, event_index
    cdef int point, color, move_number = 0
    cdef Move move
    clear(board, size)
    event_index = next_move(board, events, 0, count)
    while event_index < count:
        point, color = events[event_index] & POINT_MASK, color_of(events[event_index])
        move_number += 1
        if point == PASS:
            play(board, PASS, color)
        elif i >= out.capacity:
            i += 1
            break
        else:
            move = play_move(table, board, point, color)
            out.keys[i] = move.key
            out.move_number[i] = move_number
            out.columns[0][i] = color
            out.columns[1][i] = row_of(point)
            out.columns[2][i] = col_of(point)
            out.columns[3][i] = move.flags
            out.columns[4][i] = move.edge_distance
            out.columns[5][i] = move.last_distance
            out.columns[6][i] = move.second_last_distance
            i += 1
        event_index = next_move(board, events, event_index + 1, count)
    output.row_count = i


def scan_games(Replay games not None, uint64_t[:, ::1] keys not None, int32_t[::1] move_number not None, columns):
    """Write one row for each stone played. `columns` holds an int8 array for each name in COLUMNS."""
    cdef Output output
    cdef int8_t[::1] column
    cdef Py_ssize_t game, i, n = keys.shape[0]
    columns = tuple(columns)
    if keys.shape[1] != 2 or move_number.shape[0] != n or [len(c) for c in columns] != [n] * len(COLUMNS):
        raise ValueError(f"keys must have shape ({n}, 2), and every other output array length {n}")
    output.row_count, output.capacity = 0, n
    if n:
        output.keys, output.move_number = <Key*>&keys[0, 0], &move_number[0]
        for i in range(len(COLUMNS)):
            column = columns[i]
            output.columns[i] = &column[0]
    with nogil:
        for game in range(games.n_games):
            scan_game(
                games.board, games.sizes[game], &games.events[0] + games.starts[game],
                games.stops[game] - games.starts[game], &output,
            )
    if output.row_count != n:
        raise ValueError(f"the games do not hold {n} moves")
