# The input of the move network: one 16-bit code for each point, `state | age << AGE_SHIFT`.
#
# state                                               point
# ((is_opponent * 5 + liberties - 1) * 4 + size) * 2  a stone; liberties up to 5, chain sizes 1, 2, 3-5 and 6+,
#     + is_laddered                                   and whether a ladder captures the chain
# KO_STATE                                            an empty point that retakes a ko
# FIRST_SUICIDE_STATE + opponent_liberties            an empty point that is suicide
# FIRST_LEGAL_STATE + ((own_liberties - 1) * 5        a legal move; the liberties, up to 4, of a stone that either
#     + opponent_liberties) * 2 + starts_ladder       side would play there, and whether it starts a working ladder
#
# `age` is 1 on the point of the last move, up to HISTORY_LENGTH for earlier ones, and 0 elsewhere.

from libc.stdint cimport uint8_t, uint16_t
from libc.string cimport memset

from gostyle._core.board cimport (
    EMPTY, MAX_CHAINS, PASS, POINTS, Board, Chain, chain_of, col_of, point_at, row_of,
)
from gostyle._core.models.tactics cimport (
    LADDER_BOARDS, count_liberties_after, find_ko_point, find_liberty, read_ladder, starts_working_ladder,
)


cdef enum:
    KO_STATE = 80
    FIRST_SUICIDE_STATE = 81
    FIRST_LEGAL_STATE = 86
    AGE_SHIFT = 8
    HISTORY_LENGTH = 5
    UNKNOWN_STATE = 255


cdef inline int encode_chain(
    Board* board, int stone, int color, uint8_t* starts_ladder, Board* scratch
) noexcept nogil:
    """Return the state of the chain at `stone`, and mark the moves of `color` that capture it in a ladder."""
    cdef Chain* chain = chain_of(board, stone)
    cdef bint is_opponent = board.color[stone] != color, is_laddered = False
    cdef int i, atari = PASS
    if chain.liberties == 1:
        is_laddered = read_ladder(board, stone, PASS, scratch, LADDER_BOARDS)
    elif chain.liberties == 2:
        for i in range(2):
            atari = find_liberty(chain, atari)
            if starts_working_ladder(board, stone, atari, scratch):
                is_laddered = True
                starts_ladder[atari] |= is_opponent
    cdef int size = (chain.stones > 1) + (chain.stones > 2) + (chain.stones > 5)
    return ((is_opponent * 5 + min(chain.liberties, 5) - 1) * 4 + size) * 2 + is_laddered


cdef inline void encode_position(
    Board* board, int color, const int* history, Board* scratch, uint16_t* codes
) noexcept nogil:
    """Write the `size * size` codes of `board` in row-major order, with `color` to play.

    `history` holds the points of the last HISTORY_LENGTH moves, latest first, with PASS for a pass or no move.
    `scratch` holds LADDER_BOARDS boards.
    """
    cdef uint8_t chain_states[MAX_CHAINS]
    cdef uint8_t starts_ladder[POINTS]
    cdef int row, col, point, age, own, opponent, size = board.size, ko = find_ko_point(board, color)
    cdef uint16_t* code
    memset(chain_states, UNKNOWN_STATE, sizeof(chain_states))
    memset(starts_ladder, 0, sizeof(starts_ladder))
    for row in range(size):
        for col in range(size):
            point = point_at(row, col)
            if board.color[point] != EMPTY:
                if chain_states[board.chain_at[point]] == UNKNOWN_STATE:
                    chain_states[board.chain_at[point]] = encode_chain(board, point, color, starts_ladder, scratch)
                codes[row * size + col] = chain_states[board.chain_at[point]]
    for row in range(size):
        for col in range(size):
            point = point_at(row, col)
            if board.color[point] == EMPTY:
                own = count_liberties_after(board, point, color)
                opponent = count_liberties_after(board, point, 3 - color)
                codes[row * size + col] = (
                    KO_STATE if point == ko
                    else FIRST_SUICIDE_STATE + opponent if own == 0
                    else FIRST_LEGAL_STATE + ((own - 1) * 5 + opponent) * 2 + starts_ladder[point]
                )
    for age in range(HISTORY_LENGTH):
        if history[age] != PASS:
            code = &codes[row_of(history[age]) * size + col_of(history[age])]
            if code[0] >> AGE_SHIFT == 0:
                code[0] |= (age + 1) << AGE_SHIFT
