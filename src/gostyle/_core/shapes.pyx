"""The layout of shape keys, and the table that computes them from the board's row bitmasks."""

from libc.stdint cimport uint64_t, uintptr_t
from libc.string cimport memset

from gostyle._core.board cimport MARGIN, gridcular


cdef list list_offsets_by_distance():
    window = range(-MARGIN, MARGIN + 1)
    ranked = sorted([(gridcular(dx, dy), dy, dx) for dy in window for dx in window])
    return [(dy, dx) for radius, dy, dx in ranked if MIN_RADIUS <= radius <= MAX_RADIUS]


OFFSETS = tuple(list_offsets_by_distance())
POINTS_WITHIN = {radius: points_within(radius) for radius in range(MIN_RADIUS, MAX_RADIUS + 1)}

cdef uint64_t storage[(WINDOW << WINDOW) * SYMMETRIES + 8]
cdef RowTable* table = <RowTable*>((<uintptr_t>&storage[0] + 63) & ~<uintptr_t>63)  # aligned to a cache line
cdef uint64_t point_contributions[60][SYMMETRIES]  # as in the table, for each point of OFFSETS alone


cdef const RowTable* row_table() noexcept nogil:
    return table


cdef void fill_table() except *:
    cdef int dx, dy, symmetry, index, bits
    cdef uint64_t contribution
    indices = {offset: index for index, offset in enumerate(OFFSETS)}
    for dy, dx in OFFSETS:
        for symmetry in range(SYMMETRIES):
            index = indices[turned_dy(dx, dy, symmetry), turned_dx(dx, dy, symmetry)]
            contribution = 1ULL << (62 - 2 * index if index < 28 else 63 - 2 * (index - 28))
            point_contributions[indices[dy, dx]][symmetry] = contribution
            for bits in range(1 << WINDOW):
                if bits >> (dx + MARGIN) & 1:
                    table.share[dy + MARGIN][bits][symmetry] |= contribution


fill_table()


def canonical_key(uint64_t high, uint64_t low):
    """Return the minimum of the 8 symmetric forms of the key (`high`, `low`)."""
    cdef Views views
    cdef uint64_t state
    cdef int index, k
    cdef const uint64_t* contribution
    memset(&views, 0, sizeof(views))
    for index in range(60):
        state = (high >> (62 - 2 * index) if index < 28 else low >> (118 - 2 * index)) & 3
        contribution = point_contributions[index]
        for k in range(SYMMETRIES):
            views.high[k] |= state * (contribution[k] & 0x5555555555555555ULL)
            views.low[k] |= state * (contribution[k] >> 1 & 0x5555555555555555ULL)
    cdef Key key = canonical(&views)
    return key.high, key.low


def key_mask(int radius):
    """Return the two mask words that truncate a key to `radius`."""
    if not MIN_RADIUS <= radius <= MAX_RADIUS:
        raise ValueError(f"radius must be from {MIN_RADIUS} to {MAX_RADIUS}, not {radius}")
    cdef Key mask = narrow(Key(~0ULL << 8, ~0ULL), radius)
    return mask.high, mask.low
