"""Encodes positions as the input of the move network, for training and inference. See planes.pxd."""

import numpy as np

from libc.stdint cimport int8_t, int16_t, int32_t, int64_t, uint16_t
from libc.stdlib cimport free, malloc

from gostyle._core.board cimport (
    BLACK, PASS, POINT_MASK, SETUP, WHITE, Board, clear, col_of, color_of, next_move, play, row_of,
)
from gostyle._core.common.dispatch cimport dispatched
from gostyle._core.models.tactics cimport LADDER_BOARDS
from gostyle._core.replay cimport Replay

MIN_LEGAL_STATE = FIRST_LEGAL_STATE


ctypedef struct EncoderState:
    Board scratch[LADDER_BOARDS]
    int history[HISTORY_LENGTH]
    uint16_t* codes
    int32_t* move_indices
    int16_t* played
    int16_t* replies
    Py_ssize_t row_count


cdef EncoderState* allocate_state() except NULL:
    cdef EncoderState* state = <EncoderState*>malloc(sizeof(EncoderState))
    if state == NULL:
        raise MemoryError
    state.row_count = 0
    return state


cdef dispatched encode_game(
    Board* board, int size, const uint16_t* events, Py_ssize_t count, int side_mask, EncoderState* state
) noexcept nogil:
    """Play a game, and append a row for each stone whose colour is set in `side_mask`."""
    cdef Py_ssize_t index, row
    cdef int age, point, color, flat_point, move_index = 0, awaited_color = 0
    clear(board, size)
    for age in range(HISTORY_LENGTH):
        state.history[age] = PASS
    index = next_move(board, events, 0, count)
    while index < count:
        point, color = events[index] & POINT_MASK, color_of(events[index])
        flat_point = -1 if point == PASS else row_of(point) * size + col_of(point)
        row = state.row_count
        if color == awaited_color:
            state.replies[row - 1] = flat_point
        awaited_color = 0
        if color & side_mask and point != PASS:
            encode_position(board, color, state.history, state.scratch, state.codes + row * size * size)
            state.move_indices[row], state.played[row], state.replies[row] = move_index, flat_point, -1
            state.row_count += 1
            awaited_color = 3 - color
        play(board, point, color)
        for age in range(<int>HISTORY_LENGTH - 1, 0, -1):
            state.history[age] = state.history[age - 1]
        state.history[0] = point
        move_index += 1
        index = next_move(board, events, index + 1, count)


def encode_moves(Replay games not None, const int8_t[::1] sides not None, int size):
    """Encode the position before each stone that `sides[i]` played in game i: 1 black, 2 white or 3 both.

    Returns `codes` of shape (rows, size * size); `starts`, the first row of each game and then the row count;
    and for each row the index of its move, its point and that of the opponent's reply, as `row * size + col`.
    The reply is -1 if there is none.
    """
    cdef Py_ssize_t game, index, capacity = 1  # kernels take the address of the first row
    cdef int event
    if sides.shape[0] != games.n_games:
        raise ValueError(f"expected {games.n_games} sides, got {sides.shape[0]}")
    for game in range(games.n_games):
        if games.sizes[game] != size:
            raise ValueError(f"game {game} has size {games.sizes[game]}, expected {size}")
        for index in range(games.starts[game], games.stops[game]):
            event = games.events[index]
            capacity += not event & SETUP and color_of(event) & sides[game] != 0

    cdef uint16_t[:, ::1] codes = np.empty((capacity, size * size), np.uint16)
    cdef int64_t[::1] starts = np.zeros(games.n_games + 1, np.int64)
    cdef int32_t[::1] move_indices = np.empty(capacity, np.int32)
    cdef int16_t[::1] played = np.empty(capacity, np.int16), replies = np.empty(capacity, np.int16)
    cdef uint16_t* first_code = &codes[0, 0]
    cdef EncoderState* state = allocate_state()
    state.codes, state.move_indices, state.played, state.replies = first_code, &move_indices[0], &played[0], &replies[0]
    with nogil:
        for game in range(games.n_games):
            encode_game(
                games.board, size, &games.events[0] + games.starts[game], games.stops[game] - games.starts[game],
                sides[game], state,
            )
            starts[game + 1] = state.row_count
    free(state)
    rows = slice(starts[games.n_games])
    return codes.base[rows], starts.base, move_indices.base[rows], played.base[rows], replies.base[rows]


def encode_final_position(Replay games not None, Py_ssize_t game, int color):
    """Return the (size * size,) codes of the last position of `game`, with `color` to play."""
    if not 0 <= game < games.n_games:
        raise IndexError(f"game must be in [0, {games.n_games}), got {game}")
    if color != BLACK and color != WHITE:
        raise ValueError(f"color must be 1 or 2, got {color}")
    cdef int size = games.sizes[game]
    cdef uint16_t[::1] codes = np.empty(size * size, np.uint16)
    cdef EncoderState* state = allocate_state()
    encode_game(
        games.board, size, &games.events[0] + games.starts[game], games.stops[game] - games.starts[game], 0, state
    )
    encode_position(games.board, color, state.history, state.scratch, &codes[0])
    free(state)
    return codes.base
