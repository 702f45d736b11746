# The rules of Go on a padded board. Everything is inline, so that each kernel compiles it for its own CPU.

from libc.stdint cimport int16_t, uint8_t, uint16_t, uint64_t
from libc.string cimport memcpy, memset

from gostyle._core.bits cimport popcount


cdef enum:
    EMPTY = 0
    BLACK = 1
    WHITE = 2
    OFF_BOARD = 3

    MIN_SIZE = 2
    MAX_SIZE = 25
    STRIDE = 32     # a point is (row + 1) * STRIDE + col + 1
    POINTS = 1024   # every 10-bit point may be looked up; those outside the board are OFF_BOARD
    PASS = 0
    MARGIN = 4      # maximum row or column offset of a point in a shape
    LIBERTY_WORDS = 14
    MAX_CHAINS = MAX_SIZE * MAX_SIZE + 1

    # A game is an array of 16-bit events: point | color << COLOR_SHIFT, with the SETUP bit set unless it is a move.
    POINT_MASK = POINTS - 1
    COLOR_SHIFT = 10
    SETUP = 1 << 12

    # The flags that `play` returns.
    CAPTURE = 1
    ATARI_ESCAPE = 2
    SELF_ATARI = 4
    ATARI = 8


ctypedef struct Chain:
    uint64_t liberty_bits[LIBERTY_WORDS]
    int liberties
    int stones
    int first   # any stone; `next_stone` links the stones in a circular list
    int unused  # pads the size to a power of two


ctypedef struct Board:
    Chain chains[MAX_CHAINS]  # chain 0 is a sentinel for every point without a stone, which avoids branches
    uint64_t planes[2][MAX_SIZE + 2 * MARGIN]  # black and white row bitmasks; off the board is set in both
    uint8_t color[POINTS]
    int16_t chain_at[POINTS]
    int16_t next_stone[POINTS]
    int16_t spare_chains[MAX_CHAINS]  # free list of indices into `chains`
    int n_spare
    int n_chains
    int size
    int captured     # number of stones that the last move captured
    int last         # the last two moves, or PASS
    int second_last


cdef inline int point_at(int row, int col) noexcept nogil:
    return (row + 1) * STRIDE + col + 1


cdef inline int row_of(int point) noexcept nogil:
    return (point >> 5) - 1


cdef inline int col_of(int point) noexcept nogil:
    return (point & 31) - 1


cdef inline int color_of(int event) noexcept nogil:
    return (event >> COLOR_SHIFT) & 3


cdef inline int neighbor(int point, int direction) noexcept nogil:
    return point + (-STRIDE if direction == 0 else -1 if direction == 1 else 1 if direction == 2 else STRIDE)


cdef inline int magnitude(int x) noexcept nogil:
    return -x if x < 0 else x


cdef inline int gridcular(int dx, int dy) noexcept nogil:
    return magnitude(dx) + magnitude(dy) + max(magnitude(dx), magnitude(dy))


cdef inline int distance(int point, int other) noexcept nogil:
    """Return the gridcular distance, or -1 if `other` is a pass."""
    return -1 if other == PASS else gridcular(col_of(point) - col_of(other), row_of(point) - row_of(other))


cdef inline int edge_distance(int size, int point) noexcept nogil:
    return min(row_of(point), col_of(point), size - 1 - row_of(point), size - 1 - col_of(point))


cdef inline Chain* chain_of(Board* board, int point) noexcept nogil:
    return &board.chains[board.chain_at[point]]


cdef inline void clear(Board* board, int size) noexcept nogil:
    """Initialize an empty board. The caller checks that MIN_SIZE <= size <= MAX_SIZE."""
    cdef int row
    memset(board.color, OFF_BOARD, sizeof(board.color))
    memset(board.chain_at, 0, sizeof(board.chain_at))
    memset(board.planes, 0xff, sizeof(board.planes))
    memset(board.chains, 0, sizeof(Chain))
    for row in range(size):
        memset(&board.color[point_at(row, 0)], EMPTY, size)
        board.planes[0][row + MARGIN] = board.planes[1][row + MARGIN] = ~(((1ULL << size) - 1) << MARGIN)
    board.size = size
    board.n_chains = 1
    board.n_spare = board.captured = 0
    board.last = board.second_last = PASS


cdef inline void copy_board(Board* target, const Board* source) noexcept nogil:
    """Copy `source` to `target`. Faster than assignment, because unused chain slots are skipped."""
    memcpy(target.chains, source.chains, source.n_chains * sizeof(Chain))
    memcpy(<char*>target + sizeof(source.chains), <const char*>source + sizeof(source.chains),
           sizeof(Board) - sizeof(source.chains))


cdef inline void flip_plane(Board* board, int point, int color) noexcept nogil:
    board.planes[color - 1][row_of(point) + MARGIN] ^= 1ULL << (col_of(point) + MARGIN)


cdef inline void add_liberty(Chain* chain, int point, bint condition) noexcept nogil:
    cdef uint64_t added = (<uint64_t>condition << (point & 63)) & ~chain.liberty_bits[point >> 6]
    chain.liberty_bits[point >> 6] |= added
    chain.liberties += added != 0


cdef inline void take_liberty(Chain* chain, int point) noexcept nogil:
    cdef uint64_t removed = (1ULL << (point & 63)) & chain.liberty_bits[point >> 6]
    chain.liberty_bits[point >> 6] ^= removed
    chain.liberties -= removed != 0


cdef inline void release_chain(Board* board, int index) noexcept nogil:
    board.spare_chains[board.n_spare] = index
    board.n_spare += 1


cdef inline int merge_chains(Board* board, int kept, int absorbed) noexcept nogil:
    if board.chains[kept].stones < board.chains[absorbed].stones:
        kept, absorbed = absorbed, kept
    cdef Chain* a = &board.chains[kept]
    cdef Chain* b = &board.chains[absorbed]
    cdef int i, liberties = 0, stone = b.first
    for i in range(b.stones):
        board.chain_at[stone] = kept
        stone = board.next_stone[stone]
    board.next_stone[a.first], board.next_stone[b.first] = board.next_stone[b.first], board.next_stone[a.first]
    for i in range(LIBERTY_WORDS):
        a.liberty_bits[i] |= b.liberty_bits[i]
        liberties += popcount(a.liberty_bits[i])
    a.liberties = liberties
    a.stones += b.stones
    release_chain(board, absorbed)
    return kept


cdef inline int remove_chain(Board* board, int index) noexcept nogil:
    """Remove the chain at `index` from the board, and return its stone count."""
    cdef int i, direction, stone = board.chains[index].first
    for i in range(board.chains[index].stones):
        flip_plane(board, stone, board.color[stone])
        board.color[stone] = EMPTY
        board.chain_at[stone] = 0
        for direction in range(4):
            add_liberty(chain_of(board, neighbor(stone, direction)), stone, True)
        stone = board.next_stone[stone]
    release_chain(board, index)
    return board.chains[index].stones


cdef inline void place(Board* board, int point, int color) noexcept nogil:
    """Add a stone on the empty `point` and merge the adjacent chains of `color`, without capturing."""
    cdef int direction, other, word, own = 0
    cdef Chain* chain
    for direction in range(4):
        other = neighbor(point, direction)
        take_liberty(chain_of(board, other), point)
        own = max(own, board.chain_at[other] & -(board.color[other] == color))
    if own == 0:
        if board.n_spare:
            board.n_spare -= 1
            own = board.spare_chains[board.n_spare]
        else:
            own = board.n_chains
            board.n_chains += 1
        chain = &board.chains[own]
        for word in range(LIBERTY_WORDS):
            chain.liberty_bits[word] = 0
        chain.liberties = chain.stones = 0
        chain.first = board.next_stone[point] = point
    else:
        for direction in range(4):
            other = neighbor(point, direction)
            if (board.color[other] == color) & (board.chain_at[other] != own):
                own = merge_chains(board, own, board.chain_at[other])
        chain = &board.chains[own]
        board.next_stone[point] = board.next_stone[chain.first]
        board.next_stone[chain.first] = point
    chain.stones += 1
    board.chain_at[point] = own
    board.color[point] = color
    flip_plane(board, point, color)
    for direction in range(4):
        other = neighbor(point, direction)
        add_liberty(chain, other, board.color[other] == EMPTY)


cdef inline int surroundings(Board* board, int point) noexcept nogil:
    """Return a bitmask with bit 4 * color + min(liberties, 3) set for each neighbour of `point`."""
    cdef int direction, other, adjacent = 0
    for direction in range(4):
        other = neighbor(point, direction)
        adjacent |= 1 << (4 * board.color[other] + min(chain_of(board, other).liberties, 3))
    return adjacent


cdef inline bint is_suicide(Board* board, int point, int color) noexcept nogil:
    """Return whether a stone on the empty `point` would capture nothing and have no liberty."""
    cdef int adjacent = surroundings(board, point)
    return not (adjacent & 15 or adjacent >> (4 * color) & 12 or adjacent >> (4 * (3 - color)) & 2)


cdef inline int play(Board* board, int point, int color) noexcept nogil:
    """Play on the empty `point`, or pass: add the stone, capture, then remove a suicide. Return the flags."""
    board.second_last = board.last
    board.last = point
    board.captured = 0
    if point == PASS:
        return 0
    cdef int direction, other, adjacent = surroundings(board, point)
    cdef int own = adjacent >> (4 * color), enemy = adjacent >> (4 * (3 - color))
    cdef int captures = (enemy >> 1) & 1
    cdef int escapes = (own >> 1) & 1 & (captures | ((adjacent & 15) != 0) | ((own & 12) != 0))
    place(board, point, color)
    if captures:
        for direction in range(4):
            other = neighbor(point, direction)
            if board.color[other] == 3 - color and chain_of(board, other).liberties == 0:
                board.captured += remove_chain(board, board.chain_at[other])
    cdef int liberties = chain_of(board, point).liberties
    if liberties == 0:
        remove_chain(board, board.chain_at[point])
    return captures * CAPTURE | escapes * ATARI_ESCAPE | (liberties == 1) * SELF_ATARI | ((enemy >> 2) & 1) * ATARI


cdef inline Py_ssize_t set_up(Board* board, const uint16_t* events, Py_ssize_t i, Py_ssize_t stop) noexcept nogil:
    """Apply the setup events from index `i`, and return their end index. Chains without liberties are removed."""
    cdef uint8_t colors[POINTS]
    cdef uint8_t is_dead[POINTS]
    cdef int point, last = board.last, second_last = board.second_last
    memcpy(colors, board.color, POINTS)
    while i < stop and events[i] & SETUP:
        point = events[i] & POINT_MASK
        if colors[point] != OFF_BOARD and color_of(events[i]) != OFF_BOARD:
            colors[point] = color_of(events[i])
        i += 1
    clear(board, board.size)
    board.last, board.second_last = last, second_last
    cdef int end = point_at(board.size, 0)
    for point in range(STRIDE, end):
        if colors[point] == BLACK or colors[point] == WHITE:
            place(board, point, colors[point])
    # Mark first, so that removing one chain gives no liberty to another.
    for point in range(STRIDE, end):
        is_dead[point] = board.chain_at[point] != 0 and chain_of(board, point).liberties == 0
    for point in range(STRIDE, end):
        if is_dead[point] and board.chain_at[point] != 0:
            remove_chain(board, board.chain_at[point])
    return i


cdef inline bint is_playable(Board* board, int event) noexcept nogil:
    """Return whether a move `event` has a colour, and is a pass or lies on an empty point."""
    cdef int point = event & POINT_MASK
    return (color_of(event) == BLACK) | (color_of(event) == WHITE) and (board.color[point] == EMPTY or point == PASS)


cdef inline Py_ssize_t next_move(Board* board, const uint16_t* events, Py_ssize_t i, Py_ssize_t stop) noexcept nogil:
    """Apply any setup at index `i`. Return the index of the next move, or `stop` if it is missing or unplayable."""
    if i < stop and events[i] & SETUP:
        i = set_up(board, events, i, stop)
    return i if i < stop and is_playable(board, events[i]) else stop


cdef inline Py_ssize_t replay(Board* board, int size, const uint16_t* events, Py_ssize_t count) noexcept nogil:
    """Play `count` events from an empty board, and return the number that were playable."""
    cdef Py_ssize_t i = 0
    clear(board, size)
    while i < count:
        if events[i] & SETUP:
            i = set_up(board, events, i, count)
        elif is_playable(board, events[i]):
            play(board, events[i] & POINT_MASK, color_of(events[i]))
            i += 1
        else:
            break
    return i
