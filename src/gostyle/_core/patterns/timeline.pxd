# The state changes of every point in one game, computed only as far as a search needs them.
#
# Move n has time 2n, and setup after n moves has time 2n + 1, so the initial position has time 1. Each point has a
# linked list of changes. `load_game` records only each point's first stone, which needs no board. That is the whole
# history of a point whose stone is never captured; `replay_until` adds the captures and the later stones.

from libc.stdint cimport int32_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from gostyle._core.bits cimport popcount
from gostyle._core.board cimport (
    BLACK, COLOR_SHIFT, EMPTY, MAX_SIZE, OFF_BOARD, PASS, POINT_MASK, POINTS, SETUP, STRIDE, Board,
    clear, color_of, is_playable, neighbor, point_at, set_up,
)


cdef enum:
    INITIAL_TIME = 1
    NEVER = (1 << 29) - 1  # a time after every move
    MAX_EVENT_COUNT = 1 << 27
    VISITED = 4  # marks a colour during a flood fill
    END_NODE = 0  # terminates every list; its time is NEVER


ctypedef struct Timeline:
    # Node `point` is the first change of that point. Nodes from POINTS on are later changes, at most 2 for each event.
    int32_t* stamps  # time << 2 | the new state
    int32_t* next_nodes
    int node_count
    int32_t last_nodes[POINTS]  # END_NODE until the replay has changed the point
    int32_t empty_stamps[POINTS]  # the first changes on an empty board of `size`
    uint32_t played_rows[4][STRIDE]  # by colour and point >> 5: a bit for each point & 31 that ever had a stone
    uint8_t is_visited[POINTS]  # all 0 between calls of `may_be_captured`
    const uint16_t* events
    int event_count
    int size
    bint has_irregular_setup  # any setup except black stones before the first move
    Board* board
    int replayed_event_count
    int replayed_time  # the lists are complete up to this time; 0 before the replay starts


cdef inline int get_time(const Timeline* timeline, int node) noexcept nogil:
    return timeline.stamps[node] >> 2


cdef inline int get_state(const Timeline* timeline, int node) noexcept nogil:
    return timeline.stamps[node] & 3


cdef inline int find_lowest_bit(uint64_t bits) noexcept nogil:
    return popcount(~bits & (bits - 1))


cdef inline void reset_lists(Timeline* timeline, int size) noexcept nogil:
    """Make every list empty. A point off the board gets one change, at time 0."""
    cdef int row, point
    if size != timeline.size:
        timeline.size = size
        for point in range(POINTS):
            timeline.empty_stamps[point] = OFF_BOARD
        for row in range(size):
            for point in range(point_at(row, 0), point_at(row, size)):
                timeline.empty_stamps[point] = NEVER << 2
        timeline.empty_stamps[END_NODE] = NEVER << 2
    memcpy(timeline.stamps, timeline.empty_stamps, (size + 2) * STRIDE * sizeof(int32_t))
    if timeline.replayed_time:
        memset(timeline.next_nodes, 0, POINTS * sizeof(int32_t))
        timeline.replayed_time = 0


cdef inline void load_game(Timeline* timeline, int size, const uint16_t* events, int event_count) noexcept nogil:
    """Record the first stone of each point. A game with irregular setup is replayed in full instead."""
    cdef int32_t* stamps = timeline.stamps
    cdef uint32_t* played_rows = &timeline.played_rows[0][0]
    cdef int i, event, setup_count = 0
    cdef uint16_t move_bits = 0
    timeline.events, timeline.event_count = events, event_count
    reset_lists(timeline, size)
    memset(played_rows, 0, sizeof(timeline.played_rows))
    while setup_count < event_count and events[setup_count] >> COLOR_SHIFT == SETUP >> COLOR_SHIFT | BLACK:
        setup_count += 1
    for i in range(event_count - 1, setup_count - 1, -1):  # backwards, so that the first stone is written last
        event = events[i]
        move_bits |= event
        stamps[event & POINT_MASK] = (i - setup_count + 1) << 3 | color_of(event)
        played_rows[event >> 5 & 127] |= 1U << (event & 31)
    for i in range(setup_count):
        stamps[events[i] & POINT_MASK] = INITIAL_TIME << 2 | BLACK
        played_rows[events[i] >> 5 & 127] |= 1U << (events[i] & 31)
    stamps[END_NODE] = NEVER << 2  # passes have overwritten it
    timeline.has_irregular_setup = move_bits & SETUP or setup_count >= size * size
    if timeline.has_irregular_setup:
        reset_lists(timeline, size)
        replay_until(timeline, NEVER)


cdef inline void append_change(Timeline* timeline, int point, int time, int state) noexcept nogil:
    cdef int last_node = timeline.last_nodes[point]
    cdef int node = point if last_node == END_NODE else timeline.node_count
    timeline.node_count += last_node != END_NODE
    timeline.stamps[node] = time << 2 | state
    timeline.next_nodes[last_node] = node
    timeline.next_nodes[node] = timeline.next_nodes[END_NODE] = END_NODE
    timeline.last_nodes[point] = node


cdef inline bint remove_if_captured(Timeline* timeline, int point, int time) noexcept nogil:
    """Remove the chain at `point` if it has no liberty, and return whether it was removed."""
    cdef uint16_t chain[MAX_SIZE * MAX_SIZE + 1]
    cdef uint8_t* colors = timeline.board.color
    cdef int direction, other, i = 0, chain_size = 1, color = colors[point]
    cdef bint is_member, has_liberty = False
    chain[0], colors[point] = point, VISITED
    while (i < chain_size) & (not has_liberty):
        for direction in range(4):
            other = neighbor(chain[i], direction)
            has_liberty |= colors[other] == EMPTY
            is_member = colors[other] == color
            chain[chain_size] = other
            colors[other] |= is_member * VISITED
            chain_size += is_member
        i += 1
    for i in range(chain_size):
        colors[chain[i]] = color * has_liberty
    if not has_liberty:
        for i in range(chain_size):
            append_change(timeline, chain[i], time, EMPTY)
    return not has_liberty


cdef inline bint is_enclosed(const uint8_t* colors, int point) noexcept nogil:
    """Return whether `point` has no empty neighbour."""
    return min(min(colors[point - STRIDE], colors[point - 1]), min(colors[point + 1], colors[point + STRIDE])) != EMPTY


cdef inline void replay_stone(Timeline* timeline, int point, int color, int time) noexcept nogil:
    """Do what `board.play` does, on the colours alone. Without liberty sets to maintain, it takes half the time."""
    cdef uint8_t* colors = timeline.board.color
    cdef int direction, other, enclosed_directions = 0
    colors[point] = color
    append_change(timeline, point, time, color)
    for direction in range(4):
        other = max(neighbor(point, direction), STRIDE)  # no row precedes the top border
        enclosed_directions |= ((colors[other] == 3 - color) & is_enclosed(colors, other)) << direction
    while enclosed_directions:
        other = neighbor(point, find_lowest_bit(enclosed_directions))
        if colors[other] == 3 - color:  # it may be part of a chain that was just removed
            remove_if_captured(timeline, other, time)
        enclosed_directions &= enclosed_directions - 1
    if is_enclosed(colors, point):
        remove_if_captured(timeline, point, time)


cdef inline void replay_until(Timeline* timeline, int stop_time) noexcept nogil:
    """Complete every list up to `stop_time`, continuing from the previous call."""
    cdef Board* board = timeline.board  # only its colours are kept up to date
    cdef const uint16_t* events = timeline.events
    cdef uint8_t previous_colors[POINTS]
    cdef int point, i = timeline.replayed_event_count, time = timeline.replayed_time
    if time == 0:
        clear(board, timeline.size)
        memset(timeline.last_nodes, 0, sizeof(timeline.last_nodes))
        timeline.node_count, i = POINTS, 0
    while i < timeline.event_count and time < stop_time:
        if events[i] & SETUP:
            memcpy(previous_colors, board.color, POINTS)
            i, time = <int>set_up(board, events, i, timeline.event_count), time | 1
            for point in range(POINTS):
                if board.color[point] != previous_colors[point]:
                    append_change(timeline, point, time, board.color[point])
        elif is_playable(board, events[i]):
            time = (time | 1) + 1
            if events[i] & POINT_MASK != PASS:
                replay_stone(timeline, events[i] & POINT_MASK, color_of(events[i]), time)
            i += 1
        else:
            i = timeline.event_count
    timeline.replayed_event_count = i
    timeline.replayed_time = time if i < timeline.event_count else NEVER


cdef inline bint may_be_captured(Timeline* timeline, int point, int stop_time) noexcept nogil:
    """Return False only if the first stone on `point` is certainly not captured before `stop_time`.

    If it is captured, each neighbour has had a stone by then, and each neighbour whose first stone has its colour
    has been captured too. So one unplayed point beside that connected group of first stones rules a capture out.
    """
    cdef uint16_t group[MAX_SIZE * MAX_SIZE]
    cdef int direction, other, i = 0, group_size = 1, color = get_state(timeline, point)
    cdef int latest_time = get_time(timeline, point)
    for direction in range(4):
        latest_time = max(latest_time, get_time(timeline, neighbor(point, direction)))
    if latest_time >= stop_time:
        return False
    group[0], timeline.is_visited[point] = point, True
    while i < group_size and latest_time < stop_time:
        for direction in range(4):
            other = neighbor(group[i], direction)
            latest_time = max(latest_time, get_time(timeline, other))
            if (get_state(timeline, other) == color) & (timeline.empty_stamps[other] != OFF_BOARD):
                if not timeline.is_visited[other]:
                    group[group_size], timeline.is_visited[other] = other, True
                    group_size += 1
        i += 1
    for i in range(group_size):
        timeline.is_visited[group[i]] = False
    return latest_time < stop_time


cdef inline bint is_state_allowed(
    const Timeline* timeline, int point, int allowed_states, int time, int* flip_time
) noexcept nogil:
    """Return whether the state of `point` at `time` is in the bitmask `allowed_states`.

    `flip_time` receives the next time at which the answer changes, or NEVER.
    """
    cdef int node = point, state = EMPTY
    while get_time(timeline, node) <= time:
        state, node = get_state(timeline, node), timeline.next_nodes[node]
    cdef bint is_allowed = allowed_states >> state & 1
    while get_time(timeline, node) != NEVER and (
        allowed_states >> get_state(timeline, node) & 1 == is_allowed
        or get_time(timeline, timeline.next_nodes[node]) == get_time(timeline, node)  # a suicide
    ):
        node = timeline.next_nodes[node]
    flip_time[0] = get_time(timeline, node)
    return is_allowed
