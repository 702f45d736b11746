# Hashes of the position around a move on a board of odd size. All are invariant under the board's 8 symmetries.

from libc.stdint cimport uint32_t, uint64_t

from gostyle._core.bits cimport mix
from gostyle._core.board cimport PASS, col_of, gridcular, magnitude, neighbor, point_at, row_of
from gostyle._core.shapes cimport MAX_RADIUS, SYMMETRIES, Key, Views, narrow, turned_dx, turned_dy


cdef enum:
    CORNER_LINES = 8    # a corner is at most 8x8, and excludes the center lines
    CORNER_STONES = 20  # corners with more stones do not recur
    OPENING_MOVES = 14


ctypedef struct SymmetryTables:
    # For each symmetry, a one-byte code of each (dy, dx) offset within MAX_RADIUS, and 0 outside it.
    uint32_t offsets[11][11][SYMMETRIES]
    # For each symmetry, the lowest bit of each neighbour's 3-bit field.
    uint32_t neighbors[4][SYMMETRIES]


ctypedef struct StoneHashes:
    # Sums of hashes of the stones played so far. Captured stones stay in: they are part of the sequence.
    uint64_t corners[4][2][2]  # [corner][colour][mirrored in the diagonal]
    int corner_stones[4]
    uint64_t boards[2][SYMMETRIES]  # [colour]
    int center  # the index of the middle line


cdef inline void fill_symmetry_tables(SymmetryTables* tables) noexcept nogil:
    cdef int k, dx, dy, direction, other
    for k in range(SYMMETRIES):
        for dy in range(-5, 6):
            for dx in range(-5, 6):
                tables.offsets[dy + 5][dx + 5][k] = (gridcular(dx, dy) <= MAX_RADIUS) * (
                    11 * (turned_dy(dx, dy, k) + 5) + turned_dx(dx, dy, k) + 5
                )
        for direction in range(4):
            other = neighbor(point_at(1, 1), direction)
            dx, dy = col_of(other) - 1, row_of(other) - 1
            tables.neighbors[direction][k] = 1 << 3 * ((3 * turned_dy(dx, dy, k) + turned_dx(dx, dy, k) + 3) // 2)


cdef inline const uint32_t* get_transformed_offsets(const SymmetryTables* tables, int point, int other) noexcept nogil:
    cdef int dx = min(max(col_of(other) - col_of(point), -5), 5)
    cdef int dy = min(max(row_of(other) - row_of(point), -5), 5)
    return tables.offsets[(dy + 5) * (other != PASS)][dx + 5]


cdef inline uint32_t min_code(const uint32_t* codes) noexcept nogil:
    cdef uint32_t minimum = ~0U
    cdef int k
    for k in range(SYMMETRIES):
        minimum = min(minimum, codes[k])
    return minimum


cdef inline uint32_t min_canonical_code(const uint32_t* codes, const Views* views, Key key, int radius) noexcept nogil:
    """Return the minimum of `codes` over the symmetries that map the shape of `radius` to its canonical form."""
    cdef Key mask = narrow(Key(~0ULL, ~0ULL), radius)
    cdef uint64_t minimum = ~0ULL
    cdef int k
    for k in range(SYMMETRIES):
        # The differing bits of a narrow shape all lie above the code.
        minimum = min(minimum, (views.high[k] ^ key.high) & mask.high | (views.low[k] ^ key.low) & mask.low | codes[k])
    return <uint32_t>minimum


cdef inline uint32_t hash_shape(Key key, int radius) noexcept nogil:
    key = narrow(key, radius)
    if radius <= 4:
        return key.high >> 40
    return mix(key.high ^ (mix(key.low) if radius > 6 else 0)) >> 32


cdef inline int distance_to_edge(int line, int center) noexcept nogil:
    return center - magnitude(line - center)


cdef inline int corner_of(int point, int center) noexcept nogil:
    return 2 * (row_of(point) > center) + (col_of(point) > center)


cdef inline bint is_in_corner(int down, int across, int center) noexcept nogil:
    return max(down, across) < min(center, CORNER_LINES)


cdef inline void add_stone(StoneHashes* hashes, int point, int color, bint in_opening) noexcept nogil:
    cdef int k, center = hashes.center, corner = corner_of(point, center)
    cdef int down = distance_to_edge(row_of(point), center), across = distance_to_edge(col_of(point), center)
    cdef int dx = col_of(point) - center, dy = row_of(point) - center
    if is_in_corner(down, across, center) & (hashes.corner_stones[corner] < CORNER_STONES):
        hashes.corner_stones[corner] += 1
        hashes.corners[corner][color - 1][0] += mix(point_at(down, across))
        hashes.corners[corner][color - 1][1] += mix(point_at(across, down))
    if in_opening:
        for k in range(SYMMETRIES):
            hashes.boards[color - 1][k] += mix(point_at(center + turned_dy(dx, dy, k), center + turned_dx(dx, dy, k)))


cdef inline uint32_t hash_corner(const StoneHashes* hashes, int point, int color) noexcept nogil:
    """Hash the corner that contains `point`, and the move. Call this before `add_stone`."""
    cdef int center = hashes.center, corner = corner_of(point, center)
    cdef int down = distance_to_edge(row_of(point), center), across = distance_to_edge(col_of(point), center)
    cdef const uint64_t* own = hashes.corners[corner][color - 1]
    cdef const uint64_t* enemy = hashes.corners[corner][2 - color]
    if hashes.corner_stones[corner] == CORNER_STONES:
        return 0
    return <uint32_t>min(
        mix(own[0] + 3 * enemy[0] + point_at(down, across)), mix(own[1] + 3 * enemy[1] + point_at(across, down))
    )


cdef inline uint32_t hash_opening(const StoneHashes* hashes) noexcept nogil:
    cdef uint64_t minimum = ~0ULL
    cdef int k
    for k in range(SYMMETRIES):
        minimum = min(minimum, hashes.boards[0][k] + 3 * hashes.boards[1][k])
    return <uint32_t>minimum


cdef inline uint32_t hash_formation(const StoneHashes* hashes, int color) noexcept nogil:
    cdef uint64_t minimum = ~0ULL
    cdef int k
    for k in range(SYMMETRIES):
        minimum = min(minimum, hashes.boards[color - 1][k])
    return <uint32_t>minimum
