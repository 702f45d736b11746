# Exact 128-bit keys of the 60 points around a move.
#
# Each point takes 2 bits: 0 empty, 1 own, 2 enemy, 3 off the board. Points go from the top bit of `high` down,
# nearest first, in the order of `shapes.OFFSETS`: 28 in `high`, whose last byte is 0, and 32 in `low`. The
# minimum of the 8 symmetric keys is canonical, and the canonical key of every smaller radius is a prefix of it.

from libc.stdint cimport uint64_t

from gostyle._core.board cimport Board, col_of, row_of


cdef extern from "least.h" nogil:
    void least_pair "gostyle_least_pair"(const uint64_t*, const uint64_t*, uint64_t*, uint64_t*)


cdef enum:
    MIN_RADIUS = 2
    MAX_RADIUS = 9
    SYMMETRIES = 8
    WINDOW = 9  # the shape's width and height


ctypedef struct Key:
    uint64_t high
    uint64_t low


ctypedef struct Views:
    # The key under each symmetry.
    uint64_t high[SYMMETRIES]
    uint64_t low[SYMMETRIES]


ctypedef struct RowTable:
    # For each row of the window and each pattern of set bits in it, its contribution to all 8 keys. The points
    # of `high` use the even bits and those of `low` the odd bits, so that an entry fits in one cache line.
    uint64_t share[WINDOW][1 << WINDOW][SYMMETRIES]


cdef const RowTable* row_table() noexcept nogil


cdef inline int points_within(int radius) noexcept nogil:
    return 4 * (radius - 1 if radius <= 4 else 2 * radius - 5 if radius <= 7 else 3 * radius - 12)


cdef inline Key narrow(Key key, int radius) noexcept nogil:
    """Return `key` truncated to `radius`."""
    cdef int points = points_within(radius)
    if points <= 28:
        key.high &= ~0ULL << (64 - 2 * points)
        key.low = 0
    else:
        key.low &= ~0ULL << (120 - 2 * points)
    return key


cdef inline int turned_dx(int dx, int dy, int symmetry) noexcept nogil:
    return (dy if symmetry & 4 else dx) * (-1 if symmetry & 1 else 1)


cdef inline int turned_dy(int dx, int dy, int symmetry) noexcept nogil:
    return (dx if symmetry & 4 else dy) * (-1 if symmetry & 2 else 1)


cdef inline void look_up_plane(const RowTable* table, const uint64_t* rows, int col, uint64_t* out) noexcept nogil:
    # The masks drop the corners of the window, which keeps the part of the table in use small.
    cdef const uint64_t* r0 = table.share[0][(rows[0] >> col) & 0x038]
    cdef const uint64_t* r1 = table.share[1][(rows[1] >> col) & 0x0fe]
    cdef const uint64_t* r2 = table.share[2][(rows[2] >> col) & 0x0fe]
    cdef const uint64_t* r3 = table.share[3][(rows[3] >> col) & 0x1ff]
    cdef const uint64_t* r4 = table.share[4][(rows[4] >> col) & 0x1ef]
    cdef const uint64_t* r5 = table.share[5][(rows[5] >> col) & 0x1ff]
    cdef const uint64_t* r6 = table.share[6][(rows[6] >> col) & 0x0fe]
    cdef const uint64_t* r7 = table.share[7][(rows[7] >> col) & 0x0fe]
    cdef const uint64_t* r8 = table.share[8][(rows[8] >> col) & 0x038]
    cdef int k
    for k in range(SYMMETRIES):
        out[k] = r0[k] | r1[k] | r2[k] | r3[k] | r4[k] | r5[k] | r6[k] | r7[k] | r8[k]


cdef inline void view_shape(const RowTable* table, const Board* board, int point, int color, Views* views) noexcept nogil:
    """Write the 8 symmetric keys of the on-board `point` to `views`, for `color` to play."""
    cdef uint64_t own[SYMMETRIES]
    cdef uint64_t enemy[SYMMETRIES]
    cdef uint64_t even = 0x5555555555555555ULL
    cdef int k
    look_up_plane(table, &board.planes[color - 1][row_of(point)], col_of(point), own)
    look_up_plane(table, &board.planes[2 - color][row_of(point)], col_of(point), enemy)
    for k in range(SYMMETRIES):
        views.high[k] = (own[k] & even) | (enemy[k] & even) << 1
        views.low[k] = (own[k] & ~even) >> 1 | (enemy[k] & ~even)


cdef inline Key canonical(const Views* views) noexcept nogil:
    cdef Key key
    least_pair(views.high, views.low, &key.high, &key.low)
    return key


cdef inline Key shape_key(const RowTable* table, const Board* board, int point, int color) noexcept nogil:
    """Return the canonical key of the on-board `point`, for `color` to play."""
    cdef Views views
    view_shape(table, board, point, color, &views)
    return canonical(&views)
