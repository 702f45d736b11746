# A fast sufficient test that no move of a game is on an occupied point. If it fails, the caller replays the game.
# It is 10 times as fast as the replay, which would take two thirds of the time of reading.
#
# Each stone is stored with its move time, and a captured stone is removed only when a later move is on its point.
# Until then a captured chain keeps its neighbours, since each of those has a liberty on one of its points.
# So a chain that appears surrounded was captured, unless a neighbour that was surrounded earlier was captured.

from libc.stdint cimport uint8_t, uint16_t, uint32_t
from libc.string cimport memset

from gostyle._core.board cimport (
    BLACK, COLOR_SHIFT, MAX_SIZE, PASS, POINT_MASK, POINTS, SETUP, color_of, neighbor, point_at,
)


cdef enum:
    VACANT = 0x7fffffff  # later than every stone, and of no player's colour
    MAX_CHAIN_VISITS = 32      # surrounded chains examined for one move; bounds the time and the recursion depth


cdef enum CaptureStatus:
    ON_BOARD
    CAPTURED
    UNDETERMINED


ctypedef struct Timeline:
    uint32_t times[POINTS]  # time << 2 | color for a stone, VACANT, or 0 off the board
    uint8_t visited[POINTS]     # all 0 between traversals
    int chain_visits


ctypedef struct StoneList:
    uint16_t stones[MAX_SIZE * MAX_SIZE]
    int count


cdef inline uint32_t get_latest_adjacent_time(Timeline* timeline, int point) noexcept nogil:
    cdef uint32_t latest = timeline.times[point]
    cdef int direction
    for direction in range(4):
        latest = max(latest, timeline.times[neighbor(point, direction)])
    return latest


cdef inline uint32_t find_enclosure_time(
    Timeline* timeline, int point, uint32_t threshold, StoneList* chain
) noexcept nogil:
    """Return the latest timestamp in and adjacent to a chain. Stops early when it reaches `threshold`."""
    cdef uint32_t latest = timeline.times[point], color = latest & 3
    cdef int i = 0, count = 1, direction, other
    chain.stones[0], timeline.visited[point] = point, True
    while i < count and latest < threshold:
        latest = max(latest, get_latest_adjacent_time(timeline, chain.stones[i]))
        if latest < threshold:
            for direction in range(4):
                other = neighbor(chain.stones[i], direction)
                if (timeline.times[other] & 3 == color) & (not timeline.visited[other]):
                    chain.stones[count], timeline.visited[other] = other, True
                    count += 1
        i += 1
    for i in range(count):
        timeline.visited[chain.stones[i]] = False
    chain.count = count
    return latest


cdef inline CaptureStatus get_capture_status(
    Timeline* timeline, int point, uint32_t time, StoneList* chain
) noexcept nogil:
    """Return whether the chain at `point` was captured before `time`. If so, `chain` holds its stones."""
    cdef uint32_t enclosure_time = find_enclosure_time(timeline, point, time, chain)
    if enclosure_time >= time:
        return ON_BOARD
    timeline.chain_visits += 1
    if timeline.chain_visits > MAX_CHAIN_VISITS:
        return UNDETERMINED
    cdef StoneList enemy_chain
    cdef CaptureStatus status
    cdef uint32_t enemy = 3 - (timeline.times[point] & 3)
    cdef int i, direction, other
    enclosure_time += enclosure_time & 3 != enemy  # a move that fills its own last liberty captures first
    for i in range(chain.count):
        for direction in range(4):
            other = neighbor(chain.stones[i], direction)
            if timeline.times[other] & 3 == enemy and get_latest_adjacent_time(timeline, other) < enclosure_time:
                status = get_capture_status(timeline, other, enclosure_time, &enemy_chain)
                if status != ON_BOARD:
                    return ON_BOARD if status == CAPTURED else UNDETERMINED
    return CAPTURED


cdef inline bint remove_if_captured(Timeline* timeline, int point) noexcept nogil:
    """Remove the chain at `point` if it is known to be captured, and return whether it was."""
    cdef StoneList chain
    cdef int i
    timeline.chain_visits = 0
    if get_capture_status(timeline, point, VACANT, &chain) != CAPTURED:
        return False
    for i in range(chain.count):
        timeline.times[chain.stones[i]] = VACANT
    return True


cdef inline bint verify_occupancy(int size, const uint16_t* events, int count) noexcept nogil:
    """Every event must be a pass or on the board. Returns False for any setup but Black's initial stones."""
    cdef Timeline timeline
    cdef int i, point, first_move = 0
    memset(&timeline, 0, sizeof(timeline))
    for i in range(size):
        for point in range(point_at(i, 0), point_at(i, size)):
            timeline.times[point] = VACANT
    while first_move < count and events[first_move] >> COLOR_SHIFT == SETUP >> COLOR_SHIFT | BLACK:
        timeline.times[events[first_move] & POINT_MASK] = BLACK
        first_move += 1
    for i in range(first_move, count):
        point = events[i] & POINT_MASK
        if (timeline.times[point] != VACANT) | (events[i] >= SETUP):
            if events[i] >= SETUP or point != PASS and not remove_if_captured(&timeline, point):
                return False
            if point == PASS:
                continue
        timeline.times[point] = (i + 1) << 2 | color_of(events[i])
    return True
