"""Finds the times at which part of the board equals a diagram, and the stones played there meanwhile.

Three tests of increasing cost reject a placement of the diagram:

1. Each of its stones must have been played at some time. Row bitmasks test a row of placements at once.
2. Its largest connected empty region can become empty again only if one move captures all of it. Unless one colour
   played every point of the region, the first stone in it is a deadline that the diagram's stones must precede.
3. The timelines of its other points must agree. The game is replayed only if one of them may have been captured.
"""

import numpy as np

from libc.stdint cimport int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.stdlib cimport calloc, free, realloc
from libc.string cimport memcpy

from gostyle._core.board cimport (
    BLACK, COLOR_SHIFT, EMPTY, MAX_SIZE, MIN_SIZE, OFF_BOARD, PASS, POINT_MASK, POINTS, SETUP, STRIDE, WHITE,
    color_of,
)
from gostyle._core.common.dispatch cimport dispatched
from gostyle._core.patterns.timeline cimport (
    END_NODE, INITIAL_TIME, MAX_EVENT_COUNT, NEVER, Timeline,
    find_lowest_bit, get_state, get_time, is_state_allowed, load_game, may_be_captured, replay_until,
)
from gostyle._core.replay cimport Replay

cdef enum:
    # A grid cell has a bit for each allowed state, or 0 for no constraint, and these flags.
    STATE_BITS = 15
    ON_BOARD_STATES = 7
    AREA = 16  # a stone played here is a continuation
    REGION = 32  # the point belongs to the largest connected empty region

    MAX_GRID_SIZE = 64
    INDEX_BITS = 12  # of a cell index
    ROW_WIDTH = 4  # of both output tables
    PREFILTER_POINT_COUNT = 10  # points of the region that are tested for a row of origins at once

AREA_FLAG = AREA
REGION_FLAG = REGION

cdef uint32_t[STRIDE] COLUMN_BITS = [1 << col for col in range(STRIDE)]


cdef enum:
    # The groups of constraints, in their order.
    STONES
    OTHERS
    EMPTY_REGION
    WILDCARDS
    GROUP_COUNT


ctypedef struct PointConstraint:
    int16_t offset  # from the origin, which is the first point of the area
    int16_t cell_index
    int8_t row_offset
    int8_t col_offset
    uint8_t cell


ctypedef struct Orientation:
    PointConstraint constraints[MAX_SIZE * MAX_SIZE]  # ordered by group
    int group_starts[GROUP_COUNT + 1]
    int16_t wildcard_indices[2 * POINTS]  # by offset + POINTS: the index of a constraint that allows anything, plus 1
    int x_color
    # For each board size, the origins that put every cell on or off the board as required, as in `played_rows`.
    uint32_t origin_rows[MAX_SIZE + 1][STRIDE]
    int row_starts[MAX_SIZE + 1]
    int row_stops[MAX_SIZE + 1]


ctypedef struct Table:
    int32_t* values
    Py_ssize_t row_count
    Py_ssize_t capacity


ctypedef struct Match:
    int origin
    int start_time
    int stop_time  # exclusive for the position, and so inclusive for a continuation
    int continuation_colors  # bitmask


ctypedef struct Search:
    Timeline timeline
    const Orientation* orientations
    int orientation_count
    bint requires_x_move
    int game
    Table matches
    Table continuations
    bint is_out_of_memory


cdef inline bint reserve_rows(Search* search, Table* table, Py_ssize_t row_count) noexcept nogil:
    """Make room for `row_count` more rows. Return False if there is not enough memory."""
    if table.row_count + row_count <= table.capacity:
        return True
    cdef Py_ssize_t capacity = 2 * table.capacity + row_count
    cdef void* values = NULL
    if capacity >> 31 == 0:  # rows refer to each other by int32 indices
        values = realloc(table.values, capacity * ROW_WIDTH * sizeof(int32_t))
    if values == NULL:
        search.is_out_of_memory = True
        return False
    table.values, table.capacity = <int32_t*>values, capacity
    return True


cdef inline void append_row_if(Table* table, bint condition, int a, int b, int c, int d) noexcept nogil:
    """Write a row to reserved space without a branch, and keep it if `condition` holds."""
    cdef int32_t* values = table.values + table.row_count * ROW_WIDTH
    values[0], values[1], values[2], values[3] = a, b, c, d
    table.row_count += condition


cdef copy_table(const Table* table):
    cdef int32_t[:, ::1] rows = np.empty((table.row_count, ROW_WIDTH), np.int32)
    if table.row_count:
        memcpy(&rows[0, 0], table.values, table.row_count * ROW_WIDTH * sizeof(int32_t))
    return rows.base


cdef inline void append_continuation_if(
    Search* search, const Match* match, const PointConstraint* constraint, int time, int color
) noexcept nogil:
    """Append a change of the point of `constraint` if it is a stone that was played in the area during `match`."""
    cdef bint is_continuation = (
        (match.start_time < time) & (time <= match.stop_time) & (time & 1 == 0)
        & (match.continuation_colors >> color & 1) & (constraint.cell & AREA != 0)
    )
    append_row_if(
        &search.continuations, is_continuation, <int>search.matches.row_count, time >> 1, constraint.cell_index, color
    )


cdef inline void append_continuations(
    Search* search, const Match* match, const PointConstraint* constraint
) noexcept nogil:
    cdef Timeline* timeline = &search.timeline
    cdef int node = match.origin + constraint.offset
    while True:
        append_continuation_if(search, match, constraint, get_time(timeline, node), get_state(timeline, node))
        node = timeline.next_nodes[node]
        if node == END_NODE:
            break


cdef inline void append_wildcard_continuations(
    Search* search, const Match* match, const Orientation* orientation
) noexcept nogil:
    """Captures do not matter on these points, so their stones are read from the events if there was no replay."""
    cdef Timeline* timeline = &search.timeline
    cdef int i, index, event, move_number = 0
    if timeline.replayed_time >= match.stop_time:
        for i in range(orientation.group_starts[WILDCARDS], orientation.group_starts[GROUP_COUNT]):
            append_continuations(search, match, &orientation.constraints[i])
        return
    for i in range(timeline.event_count):
        event = timeline.events[i]
        move_number += not event & SETUP
        if index := orientation.wildcard_indices[(event & POINT_MASK) - match.origin + POINTS]:
            append_continuation_if(search, match, &orientation.constraints[index - 1], 2 * move_number, color_of(event))


cdef inline void append_match(
    Search* search, const Match* match, int orientation_index, int tracked_count, int deadline_index
) noexcept nogil:
    """Append `match` and its continuations. `deadline_index` is the first point played in the region, or -1."""
    cdef const Orientation* orientation = &search.orientations[orientation_index]
    cdef Py_ssize_t previous_row_count = search.continuations.row_count
    cdef int i
    if not (
        reserve_rows(search, &search.matches, 1)
        and reserve_rows(search, &search.continuations, search.timeline.event_count + 1)
    ):
        return
    for i in range(orientation.group_starts[OTHERS], tracked_count):
        append_continuations(search, match, &orientation.constraints[i])
    if deadline_index >= 0:
        append_continuations(search, match, &orientation.constraints[deadline_index])
    if orientation.group_starts[WILDCARDS] < orientation.group_starts[GROUP_COUNT]:
        append_wildcard_continuations(search, match, orientation)
    append_row_if(
        &search.matches, (search.continuations.row_count > previous_row_count) | (not search.requires_x_move),
        search.game, match.start_time >> 1, orientation_index, match.origin,
    )


cdef inline void match_placement(Search* search, int orientation_index, int origin, bint has_deadline) noexcept nogil:
    """Append every interval in which the orientation matches at `origin`, with its continuations."""
    cdef Timeline* timeline = &search.timeline
    cdef const Orientation* orientation = &search.orientations[orientation_index]
    cdef const PointConstraint* constraints = &orientation.constraints[0]
    cdef int region_start = orientation.group_starts[EMPTY_REGION], region_stop = orientation.group_starts[WILDCARDS]
    cdef int i, point, time, flip_time, start_time = INITIAL_TIME, deadline = NEVER, deadline_index = -1
    cdef int64_t first_in_region = <int64_t>NEVER << INDEX_BITS | region_start  # time << INDEX_BITS | index
    for i in range(orientation.group_starts[OTHERS]):
        start_time = max(start_time, get_time(timeline, origin + constraints[i].offset))
    if has_deadline:
        for i in range(region_start, region_stop):
            time = get_time(timeline, origin + constraints[i].offset)
            if time <= start_time:
                return
            first_in_region = min(first_in_region, <int64_t>time << INDEX_BITS | i)
        deadline, deadline_index = <int>(first_in_region >> INDEX_BITS), first_in_region & ((1 << INDEX_BITS) - 1)
    cdef int tracked_count = region_start if has_deadline else region_stop

    if timeline.replayed_time < deadline:
        for i in range(tracked_count):
            if may_be_captured(timeline, origin + constraints[i].offset, deadline):
                replay_until(timeline, deadline)
                break

    # Usually no point changes twice, and one pass without branches finds the only interval.
    cdef int later_nodes = END_NODE, stop_time = deadline
    for i in range(tracked_count):
        point = origin + constraints[i].offset
        later_nodes |= timeline.next_nodes[point]
        time = get_time(timeline, point)
        stop_time = min(stop_time, time | NEVER & -(constraints[i].cell >> get_state(timeline, point) & 1))
    cdef Match match
    match.origin = origin
    match.continuation_colors = 1 << orientation.x_color if search.requires_x_move else 1 << BLACK | 1 << WHITE
    while start_time < (deadline if later_nodes else stop_time):
        i = tracked_count
        if later_nodes:
            i, stop_time = 0, deadline
            while i < tracked_count and is_state_allowed(
                timeline, origin + constraints[i].offset, constraints[i].cell, start_time, &flip_time
            ):
                i, stop_time = i + 1, min(stop_time, flip_time)
        if i < tracked_count:
            start_time = flip_time  # no match is possible before constraint i holds
            continue
        match.start_time, match.stop_time = start_time, stop_time
        append_match(search, &match, orientation_index, tracked_count, deadline_index)
        start_time = stop_time


cdef inline uint32_t find_played_origins(
    const Timeline* timeline, const PointConstraint* constraint, int color, int row
) noexcept nogil:
    """Return the origins in `row` for which `color` has played the point of `constraint`."""
    cdef uint64_t played = timeline.played_rows[color][row + constraint.row_offset]
    return <uint32_t>(played << 32 >> (32 + constraint.col_offset))


cdef inline uint32_t find_refillable_origins(
    const Timeline* timeline, const Orientation* orientation, int row, uint32_t origins
) noexcept nogil:
    """Return the `origins` for which the region may become empty again after a stone is played in it."""
    cdef uint32_t black = origins, white = origins
    cdef int i = orientation.group_starts[EMPTY_REGION]
    while i < orientation.group_starts[WILDCARDS] and black | white and not timeline.has_irregular_setup:
        black &= find_played_origins(timeline, &orientation.constraints[i], BLACK, row)
        white &= find_played_origins(timeline, &orientation.constraints[i], WHITE, row)
        i += 1
    return black | white


cdef inline uint32_t find_timely_origins(const Timeline* timeline, const Orientation* orientation, int row) noexcept nogil:
    """Return the origins in `row` whose stones precede the first stone on some points of the region. Vectorized."""
    cdef int32_t start_stamps[STRIDE]
    cdef int32_t deadline_stamps[STRIDE]
    cdef const int32_t* stamps
    cdef int i, col, region_start = orientation.group_starts[EMPTY_REGION]
    cdef uint32_t origins = 0
    for col in range(STRIDE):
        start_stamps[col], deadline_stamps[col] = 0, NEVER << 2
    for i in range(orientation.group_starts[OTHERS]):
        stamps = &timeline.stamps[row * STRIDE + orientation.constraints[i].offset]
        for col in range(STRIDE):
            start_stamps[col] = max(start_stamps[col], stamps[col])
    for i in range(region_start, min(region_start + PREFILTER_POINT_COUNT, orientation.group_starts[WILDCARDS])):
        stamps = &timeline.stamps[row * STRIDE + orientation.constraints[i].offset]
        for col in range(STRIDE):
            deadline_stamps[col] = min(deadline_stamps[col], stamps[col])
    for col in range(STRIDE):
        origins |= COLUMN_BITS[col] & -<uint32_t>(start_stamps[col] < deadline_stamps[col])
    return origins


cdef dispatched search_game(Search* search, int size, const uint16_t* events, int event_count, int side) noexcept nogil:
    cdef Timeline* timeline = &search.timeline
    cdef const Orientation* orientation
    cdef const PointConstraint* stone
    cdef uint32_t origins, refillable
    cdef int index, row, col, i
    load_game(timeline, size, events, event_count)
    for index in range(search.orientation_count):
        orientation = &search.orientations[index]
        if orientation.x_color == 3 - side:
            continue
        for row in range(orientation.row_starts[size], orientation.row_stops[size]):
            origins = orientation.origin_rows[size][row]
            if search.requires_x_move:
                origins &= timeline.played_rows[orientation.x_color][row]
            for i in range(orientation.group_starts[OTHERS]):
                stone = &orientation.constraints[i]
                origins &= find_played_origins(timeline, stone, (stone.cell & STATE_BITS) >> 1, row)
                if i & 3 == 3 and not origins:  # an unpredictable branch, so it is not tested for every stone
                    break
            if origins:
                refillable = find_refillable_origins(timeline, orientation, row, origins)
                if origins & (origins - 1) and origins != refillable:
                    origins &= refillable | find_timely_origins(timeline, orientation, row)
                while origins:
                    col = find_lowest_bit(origins)
                    match_placement(search, index, row * STRIDE + col, not refillable >> col & 1)
                    origins &= origins - 1


cdef inline int get_group(int cell) noexcept:
    if cell & STATE_BITS in (1 << BLACK, 1 << WHITE):
        return STONES
    return WILDCARDS if cell & STATE_BITS == ON_BOARD_STATES else EMPTY_REGION if cell & REGION else OTHERS


cdef int fill_orientation(Orientation* orientation, const uint8_t[:, :] grid, sizes) except -1:
    if max(grid.shape[0], grid.shape[1]) > MAX_GRID_SIZE:
        raise ValueError(f"a grid has at most {MAX_GRID_SIZE} rows and columns, got {grid.base.shape}")
    cdef int row, col, cell, size, group, origin_row = -1, origin_col = -1
    cdef int top = MAX_GRID_SIZE, bottom = 0, left = MAX_GRID_SIZE, right = 0  # bounds of the on-board cells
    for row in range(grid.shape[0]):
        for col in range(grid.shape[1]):
            if grid[row, col] & ON_BOARD_STATES:
                top, bottom, left, right = min(top, row), max(bottom, row), min(left, col), max(right, col)
                if origin_row < 0 and grid[row, col] & AREA:
                    origin_row, origin_col = row, col
    if origin_row < 0:
        raise ValueError("a grid needs an on-board cell with AREA_FLAG")
    if max(bottom - top, right - left) >= MAX_SIZE:
        return 0  # it fits no board

    cdef int offset, count = 0
    for group in range(GROUP_COUNT):
        for row in range(top, bottom + 1):
            for col in range(left, right + 1):
                cell, offset = grid[row, col], (row - origin_row) * STRIDE + col - origin_col
                if cell & ON_BOARD_STATES and cell != ON_BOARD_STATES and get_group(cell) == group:
                    orientation.constraints[count] = PointConstraint(
                        offset, row * grid.shape[1] + col, row - origin_row, col - origin_col, cell
                    )
                    count += 1
                    if group == WILDCARDS:
                        orientation.wildcard_indices[offset + POINTS] = count
        orientation.group_starts[group + 1] = count

    cdef uint64_t origins, on_board_cols
    cdef int origin
    for size in sizes:
        if not MIN_SIZE <= size <= MAX_SIZE:
            raise ValueError(f"sizes must be from {MIN_SIZE} to {MAX_SIZE}, got {size}")
        if max(bottom - top, right - left) >= size:
            continue
        for origin in range(origin_row - top, size - (bottom - origin_row)):
            origins = ((1ULL << (size - (right - left))) - 1) << (origin_col - left)
            for row in range(max(0, origin_row - origin), min(grid.shape[0], origin_row - origin + size)):
                for col in range(grid.shape[1]):
                    if grid[row, col] == 1 << OFF_BOARD:
                        on_board_cols = (1ULL << size) - 1
                        origins &= ~(on_board_cols >> max(col - origin_col, 0) << max(origin_col - col, 0))
            if origins:
                orientation.origin_rows[size][origin + 1] = <uint32_t>(origins << 1)
                orientation.row_starts[size] = orientation.row_starts[size] or origin + 1
                orientation.row_stops[size] = origin + 2
    return 0


cdef class Matcher:
    """The orientations of a diagram, compiled for the board `sizes`. Immutable, and so thread-safe.

    `grids` has a uint8 array of cells for each orientation, and `x_colors` the colour that plays X in each. With
    `requires_x_move`, the area must be one point, and only the matches in which X plays there are reported.
    """

    cdef Orientation* orientations
    cdef int orientation_count
    cdef bint requires_x_move
    cdef tuple arguments

    def __cinit__(self, list grids not None, list x_colors not None, list sizes not None, bint requires_x_move):
        if not 1 <= len(grids) == len(x_colors) <= 16 or not set(x_colors) <= {BLACK, WHITE}:
            raise ValueError(f"expected 1 to 16 grids with a colour each, got {len(grids)} and {x_colors}")
        self.arguments, self.requires_x_move = (grids, x_colors, sizes, requires_x_move), requires_x_move
        self.orientation_count = len(grids)
        self.orientations = <Orientation*>calloc(self.orientation_count, sizeof(Orientation))
        if self.orientations == NULL:
            raise MemoryError
        cdef int index
        for index in range(self.orientation_count):
            self.orientations[index].x_color = x_colors[index]
            fill_orientation(&self.orientations[index], np.asarray(grids[index], np.uint8), sizes)

    def __dealloc__(self):
        free(self.orientations)

    def __reduce__(self):
        return Matcher, self.arguments

    def search(self, Replay games not None, const int8_t[::1] sides not None):
        """Search `games`. X is the colour in `sides`, or either colour where that is 0.

        Returns the matches, as rows of (game, moves played before it, orientation, origin point), and the
        continuations, as rows of (match, move number, flat cell index in the orientation's grid, colour).
        """
        if sides.shape[0] != games.n_games:
            raise ValueError(f"expected {games.n_games} sides, got {sides.shape[0]}")
        cdef Py_ssize_t game, max_event_count = 0
        for game in range(games.n_games):
            max_event_count = max(max_event_count, games.stops[game] - games.starts[game])
        if max_event_count > MAX_EVENT_COUNT:
            raise ValueError(f"a game has at most {MAX_EVENT_COUNT} events, got {max_event_count}")
        cdef int32_t[:, ::1] nodes = np.zeros((2, POINTS + 2 * max_event_count), np.int32)
        cdef Search* search = <Search*>calloc(1, sizeof(Search))
        if search == NULL:
            raise MemoryError
        search.timeline.stamps, search.timeline.next_nodes = &nodes[0, 0], &nodes[1, 0]
        search.timeline.board, search.requires_x_move = games.board, self.requires_x_move
        search.orientations, search.orientation_count = self.orientations, self.orientation_count
        try:
            with nogil:
                for game in range(games.n_games):
                    search.game = <int>game
                    search_game(
                        search, games.sizes[game], &games.events[0] + games.starts[game],
                        <int>(games.stops[game] - games.starts[game]), sides[game],
                    )
                    if search.is_out_of_memory:
                        raise MemoryError
            return copy_table(&search.matches), copy_table(&search.continuations)
        finally:
            free(search.matches.values)
            free(search.continuations.values)
            free(search)


def count_stones(Replay games not None):
    """Return the number of stones that Black and White played in each game, of shape (n_games, 2)."""
    cdef int32_t[:, ::1] counts = np.empty((games.n_games, 2), np.int32)
    cdef const uint16_t* events = &games.events[0]
    cdef Py_ssize_t game, i
    cdef int black_count, white_count
    with nogil:
        for game in range(games.n_games):
            black_count = white_count = 0
            for i in range(games.starts[game], games.stops[game]):
                black_count += (events[i] >> COLOR_SHIFT == BLACK) & (events[i] & POINT_MASK != PASS)
                white_count += (events[i] >> COLOR_SHIFT == WHITE) & (events[i] & POINT_MASK != PASS)
            counts[game, 0], counts[game, 1] = black_count, white_count
    return counts.base
