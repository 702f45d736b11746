# Tactical reading on a board: liberties after a move, ko and ladders. No function changes its `board`.

from libc.stdint cimport uint64_t

from gostyle._core.bits cimport popcount
from gostyle._core.board cimport (
    EMPTY, LIBERTY_WORDS, PASS, Board, Chain, chain_of, copy_board, is_suicide, neighbor, play, surroundings,
)


cdef enum:
    MAX_COUNTED_LIBERTIES = 4
    # Scratch boards that ladder reading needs. A line with more branch points than this counts as an escape.
    LADDER_BOARDS = 10


cdef inline int count_liberties_after(Board* board, int point, int color) noexcept nogil:
    """Return the liberties of a stone played on the empty `point`, up to MAX_COUNTED_LIBERTIES; 0 for suicide."""
    cdef int direction, other, word, i, stone, side, index, count = 0
    cdef bint is_isolated = True
    for direction in range(4):
        other = neighbor(point, direction)
        count += board.color[other] == EMPTY
        is_isolated &= (board.color[other] != color) & (
            (board.color[other] != 3 - color) | (chain_of(board, other).liberties > 1)
        )
    if is_isolated:
        return count

    cdef uint64_t bits[LIBERTY_WORDS]
    cdef int joined[4]
    cdef Chain* chain
    for word in range(LIBERTY_WORDS):
        bits[word] = 0
    for direction in range(4):
        other = neighbor(point, direction)
        joined[direction] = board.chain_at[other] if board.color[other] == color else -1
        if board.color[other] == EMPTY:
            bits[other >> 6] |= 1ULL << (other & 63)
        elif board.color[other] == color:
            for word in range(LIBERTY_WORDS):
                bits[word] |= chain_of(board, other).liberty_bits[word]
    for direction in range(4):
        stone = neighbor(point, direction)
        chain = chain_of(board, stone)
        if board.color[stone] == 3 - color and chain.liberties == 1:
            for i in range(chain.stones):  # a captured stone that touches the new chain becomes its liberty
                for side in range(4):
                    other = neighbor(stone, side)
                    index = board.chain_at[other]
                    if other == point or index in (joined[0], joined[1], joined[2], joined[3]):
                        bits[stone >> 6] |= 1ULL << (stone & 63)
                stone = board.next_stone[stone]
    bits[point >> 6] &= ~(1ULL << (point & 63))
    count = 0
    for word in range(LIBERTY_WORDS):
        count += popcount(bits[word])
    return min(count, <int>MAX_COUNTED_LIBERTIES)


cdef inline int find_liberty(const Chain* chain, int after) noexcept nogil:
    """Return the first liberty of `chain` whose point is greater than `after`, or PASS if there is none."""
    cdef int word
    cdef uint64_t bits, mask = ~1ULL << (after & 63)
    for word in range(after >> 6, LIBERTY_WORDS):
        bits = chain.liberty_bits[word] & mask
        if bits:
            return 64 * word + popcount(~bits & (bits - 1))
        mask = ~0ULL
    return PASS


cdef inline int find_ko_point(Board* board, int color) noexcept nogil:
    """Return the point on which `color` would retake a simple ko at once, or PASS."""
    cdef Chain* chain = chain_of(board, board.last)
    if board.captured == 1 and board.color[board.last] == 3 - color and chain.stones == 1 and chain.liberties == 1:
        return find_liberty(chain, PASS)
    return PASS


cdef inline bint can_capture_neighbor(Board* board, int stone) noexcept nogil:
    """Return whether the chain at `stone` touches an opponent's chain in atari."""
    cdef int i, attacker = 3 - board.color[stone]
    for i in range(chain_of(board, stone).stones):
        if surroundings(board, stone) >> (4 * attacker) & 2:
            return True
        stone = board.next_stone[stone]
    return False


cdef inline bint may_start_ladder(Board* board, int stone, int atari, int extension) noexcept nogil:
    """Return False if `atari` is suicide, or if the chain certainly gets three liberties at `extension`."""
    cdef int defender = board.color[stone]
    return not is_suicide(board, atari, 3 - defender) and (
        surroundings(board, atari) >> (4 * defender) & 2 or count_liberties_after(board, extension, defender) < 4
    )


cdef inline bint read_ladder(Board* source, int stone, int atari, Board* scratch, int board_count) noexcept nogil:
    """Return whether the chain at `stone` is captured in a ladder, with the defender to move after `atari`.

    `atari` is the attacker's first move, or PASS if the chain is already in atari. The defender escapes by
    reaching three liberties, or when an adjacent attacking chain is in atari. Ko is ignored. `scratch` holds
    `board_count` boards.
    """
    if board_count == 0:
        return False
    cdef Board* board = scratch
    cdef int first, second, liberties, defender = source.color[stone]
    cdef bint is_first_viable, is_second_viable
    copy_board(board, source)
    while True:  # the chain grows in every iteration
        play(board, atari, 3 - defender)
        if chain_of(board, stone).liberties != 1 or can_capture_neighbor(board, stone):
            return False
        first = find_liberty(chain_of(board, stone), PASS)
        liberties = count_liberties_after(board, first, defender)
        if liberties != 2:
            return liberties < 2
        play(board, first, defender)
        first = find_liberty(chain_of(board, stone), PASS)
        second = find_liberty(chain_of(board, stone), first)
        is_first_viable = may_start_ladder(board, stone, first, second)
        is_second_viable = may_start_ladder(board, stone, second, first)
        if is_first_viable and is_second_viable:
            return read_ladder(board, stone, first, scratch + 1, board_count - 1) or read_ladder(
                board, stone, second, scratch + 1, board_count - 1
            )
        if not (is_first_viable or is_second_viable):
            return False
        atari = first if is_first_viable else second


cdef inline bint starts_working_ladder(Board* board, int stone, int atari, Board* scratch) noexcept nogil:
    """Return whether `atari`, one of the two liberties of the chain at `stone`, captures it in a ladder.

    `scratch` holds LADDER_BOARDS boards.
    """
    cdef int extension = find_liberty(chain_of(board, stone), PASS)
    if extension == atari:
        extension = find_liberty(chain_of(board, stone), atari)
    return may_start_ladder(board, stone, atari, extension) and read_ladder(
        board, stone, atari, scratch, LADDER_BOARDS
    )
