"""Computes the shape key and the tactical features of candidate moves in the positions of games."""

import numpy as np

from libc.stdint cimport int16_t, int32_t, int64_t, uint16_t, uint64_t
from libc.stdlib cimport free, malloc

from gostyle._core.board cimport (
    EMPTY, PASS, POINT_MASK, Board, Chain, chain_of, clear, color_of, copy_board, distance, edge_distance,
    neighbor, next_move, play, point_at,
)
from gostyle._core.common.dispatch cimport dispatched
from gostyle._core.models.tactics cimport LADDER_BOARDS, count_liberties_after, read_ladder
from gostyle._core.replay cimport Replay
from gostyle._core.shapes cimport Key, RowTable, row_table, shape_key


cdef enum:
    NO_CHAIN_LIBERTIES = 9  # liberty counts of adjacent chains are clipped to this value


# candidates.pyi documents the fields.
cdef packed struct Tactics:
    int16_t liberties
    int16_t captured_stones
    int16_t rescued_stones
    int16_t is_lost_ladder
    int16_t joined_chains
    int16_t own_liberties
    int16_t opponent_liberties
    int16_t edge_distance
    int16_t last_distance


TACTICS_DTYPE = np.dtype([
    (name, np.int16)
    for name in (
        "liberties", "captured_stones", "rescued_stones", "is_lost_ladder", "joined_chains", "own_liberties",
        "opponent_liberties", "edge_distance", "last_distance",
    )
])


ctypedef struct Candidates:
    const int32_t* move_numbers
    const int16_t* points
    Key* keys
    Tactics* tactics


cdef inline void read_capture_or_escape(
    Board* board, int point, int color, Board* scratch, Tactics* tactics
) noexcept nogil:
    """Set the features of a move that is the last liberty of an adjacent chain of either colour."""
    cdef int direction, stone
    for direction in range(4):
        stone = neighbor(point, direction)
        if tactics.liberties == 2 and board.color[stone] == color and chain_of(board, stone).liberties == 1:
            tactics.is_lost_ladder |= read_ladder(board, stone, PASS, scratch, LADDER_BOARDS)
    if tactics.is_lost_ladder:
        return
    copy_board(scratch, board)
    play(scratch, point, color)
    tactics.captured_stones = scratch.captured
    for stone in range(point_at(0, 0), point_at(board.size, 0)):
        tactics.rescued_stones += (
            board.color[stone] == color
            and chain_of(board, stone).liberties == 1
            and scratch.color[stone] == color
            and chain_of(scratch, stone).liberties > 1
        )


cdef inline Tactics compute_tactics(Board* board, int point, int color, Board* scratch) noexcept nogil:
    cdef Tactics tactics = Tactics(
        count_liberties_after(board, point, color), 0, 0, 0, 0, NO_CHAIN_LIBERTIES, NO_CHAIN_LIBERTIES,
        edge_distance(board.size, point), distance(point, board.last),
    )
    cdef int direction, earlier, stone
    cdef bint is_new_chain
    cdef Chain* chain
    for direction in range(4):
        stone = neighbor(point, direction)
        chain = chain_of(board, stone)
        if board.color[stone] == 3 - color:
            tactics.opponent_liberties = min(tactics.opponent_liberties, chain.liberties)
        elif board.color[stone] == color:
            is_new_chain = True
            for earlier in range(direction):
                is_new_chain &= board.chain_at[neighbor(point, earlier)] != board.chain_at[stone]
            tactics.joined_chains += is_new_chain
            tactics.own_liberties = min(tactics.own_liberties, chain.liberties)
    if tactics.own_liberties == 1 or tactics.opponent_liberties == 1:
        read_capture_or_escape(board, point, color, scratch, &tactics)
    return tactics


cdef dispatched describe_game(
    Board* board, const uint16_t* events, Py_ssize_t event_count, const Candidates* candidates,
    Py_ssize_t* row, Py_ssize_t stop_row, Board* scratch,
) noexcept nogil:
    """Fill the rows from `row[0]`, and advance it to `stop_row` or to the first invalid candidate."""
    cdef const RowTable* table = row_table()
    cdef Py_ssize_t index = next_move(board, events, 0, event_count)
    cdef int point, color, move_number = 1, size = board.size
    while index < event_count and row[0] < stop_row:
        color = color_of(events[index])
        while row[0] < stop_row and candidates.move_numbers[row[0]] == move_number:
            point = candidates.points[row[0]]
            if not 0 <= point < size * size:
                return
            point = point_at(point // size, point % size)
            if board.color[point] != EMPTY:
                return
            candidates.keys[row[0]] = shape_key(table, board, point, color)
            candidates.tactics[row[0]] = compute_tactics(board, point, color, scratch)
            row[0] += 1
        play(board, events[index] & POINT_MASK, color)
        move_number += 1
        index = next_move(board, events, index + 1, event_count)


def describe_candidates(
    Replay games not None,
    const int64_t[::1] starts not None,
    const int32_t[::1] move_numbers not None,
    const int16_t[::1] points not None,
):
    """See candidates.pyi."""
    cdef Py_ssize_t game, row = 0, row_count = points.shape[0]
    if move_numbers.shape[0] != row_count:
        raise ValueError(f"expected {row_count} move_numbers, got {move_numbers.shape[0]}")
    if starts.shape[0] != games.n_games + 1:
        raise ValueError(f"expected {games.n_games + 1} starts, got {starts.shape[0]}")
    if starts[0] != 0 or starts[games.n_games] != row_count or (np.diff(starts) < 0).any():
        raise ValueError(f"starts must be non-decreasing from 0 to {row_count}")
    cdef uint64_t[:, ::1] keys = np.empty((row_count, 2), np.uint64)
    cdef Tactics[::1] tactics = np.empty(row_count, TACTICS_DTYPE)
    if row_count == 0:
        return keys.base, tactics.base

    cdef Candidates candidates = Candidates(&move_numbers[0], &points[0], <Key*>&keys[0, 0], &tactics[0])
    cdef Board* scratch = <Board*>malloc(LADDER_BOARDS * sizeof(Board))
    if scratch == NULL:
        raise MemoryError
    with nogil:
        for game in range(games.n_games):
            clear(games.board, games.sizes[game])
            describe_game(
                games.board, &games.events[0] + games.starts[game], games.stops[game] - games.starts[game],
                &candidates, &row, starts[game + 1], scratch,
            )
            if row != starts[game + 1]:
                break
    free(scratch)
    if row != row_count:
        raise ValueError(
            f"candidate {row} (move number {move_numbers[row]}, point {points[row]}) is out of order,"
            " after the end of its game, or not on an empty point"
        )
    return keys.base, tactics.base
