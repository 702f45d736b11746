"""Per-move feature extraction on 19x19 and 9x9: the input of the token encoder, the fingerprint and the traits.

A feature is a small integer or a hash, invariant under rotation and reflection of the board. Model files store the
member names of `Feature` and hashes of their values, so neither may change; add a new member instead.
"""

import numpy as np

from libc.stdint cimport int8_t, int32_t, int64_t, uint16_t, uint32_t, uint64_t
from libc.stdlib cimport free, malloc
from libc.string cimport memset

from gostyle._core.bits cimport popcount
from gostyle._core.board cimport (
    BLACK, EMPTY, MARGIN, PASS, POINT_MASK, POINTS, WHITE, Board, Chain,
    chain_of, clear, col_of, color_of, distance, neighbor, next_move, play, row_of,
)
from gostyle._core.models.position_hashes cimport (
    OPENING_MOVES, StoneHashes, SymmetryTables, add_stone, distance_to_edge, fill_symmetry_tables,
    get_transformed_offsets, hash_corner, hash_formation, hash_opening, hash_shape, is_in_corner, min_canonical_code, min_code,
)
from gostyle._core.common.dispatch cimport dispatched
from gostyle._core.common.prefetch cimport prefetch
from gostyle._core.replay cimport Replay
from gostyle._core.shapes cimport SYMMETRIES, Key, RowTable, Views, canonical, row_table, view_shape


cpdef enum Feature:
    NUMBER           # stones played before this one
    PHASE            # opening, middle game, endgame
    STAGE            # a finer phase
    LENGTH           # of the game
    LINE             # 0 on the edge, up to 6
    PLACE            # 10 * the distance to the nearest edge + that to the next nearest
    LAST_DISTANCE    # to the opponent's last move
    OWN_DISTANCE     # to the move before that
    ANSWERS          # the Proximity of the opponent's last move
    RUN              # how many moves in a row have stayed near
    QUIET_FOR        # moves since a stone was last played within two lines; 0 for never
    QUIET_SINCE      # whether that stone was the player's own
    OPEN             # how many points have had no stone within two lines
    FLAGS
    CAPTURED
    KO               # whether this move and the two before it took a ko
    LIBERTIES        # of the stone's chain afterwards
    STONES
    OWN_WEAKEST      # liberties and size of the adjacent own chain with the fewest liberties, or NO_CHAIN
    ENEMY_WEAKEST
    JOINS            # own chains that it touches
    TOUCHES          # enemy chains that it touches
    NEAREST_OWN      # gridcular distance to the closest stone; 10 if above 9
    NEAREST_ENEMY
    OWN_NEAR         # stones within radius 5
    ENEMY_NEAR
    OWN_AROUND       # stones within radius 9
    ENEMY_AROUND
    LAST_FLAGS
    LAST_LIBERTIES
    THREAT           # ENEMY_WEAKEST of the opponent's last move
    NEXT_DISTANCE    # the Proximity of the opponent's next move
    NEXT_FLAGS
    FOLLOW_DISTANCE  # the Proximity of the player's own next move
    NEXT_CAPTURED
    REVISIT          # moves until a stone is next played within two lines, and by whom; 0 for never
    OWN_AT_END       # stones within radius 5 in the final position
    ENEMY_AT_END
    LIFETIME         # moves until the stone is captured; 0 for never
    SHAPE_3
    SHAPE_4
    SHAPE_5
    SHAPE_6
    SHAPE_7
    SHAPE_9
    LAST_SHAPE_3
    LAST_SHAPE_5
    LAST_SHAPE_7
    LAST_IN_3        # where the last move lies, relative to the canonical form of the shape of this radius
    LAST_IN_4
    LAST_IN_5
    LAST_IN_7
    PATH_2           # where the last two moves lie around this one
    PATH_4
    TACTICS          # the 3x3 shape with the liberties of the four neighbours
    CORNER           # every stone of the corner, and the move
    OPENING          # the whole board, in the first moves
    FORMATION        # the player's stones alone, in the first moves


cpdef enum Proximity:
    NO_MOVE    # the other move is a pass, or does not exist
    TOUCHING   # gridcular distance up to 3
    NEAR       # up to 7
    FAR


cdef enum:
    SMALL_SIZE = 9
    SIZE = 19
    NO_CHAIN_CODE = 63
    FEATURE_COUNT = <int>FORMATION + 1
    MAX_MOVES = 400  # later moves are ignored
    MIDDLE_GAME = 50
    ENDGAME = 150

MAX_GAME_STONES = MAX_MOVES
NO_CHAIN = NO_CHAIN_CODE
PHASE_STARTS = (0, MIDDLE_GAME, ENDGAME)


ctypedef struct Move:
    # Recorded for the moves of both colours.
    Key key
    int point
    int proximity
    int run
    int flags
    int ko
    int captured
    int revisit
    int liberties
    int enemy_weakest
    Py_ssize_t column  # in the output, or -1 for the opponent's move


ctypedef struct Stone:
    uint16_t point
    uint16_t number


ctypedef struct ExtractorState:
    Move moves[MAX_MOVES + 4]  # the first four stay blank, so that a move can always look back
    uint16_t last_played[SIZE + 4][32]  # the number, from 1, of the last move within two lines
    uint32_t open_rows[SIZE + 4]  # a bit for each point where `last_played` is 0
    int open_points
    Stone live_stones[MAX_MOVES]  # the player's stones that have not been captured
    int live_stone_count
    StoneHashes hashes
    uint32_t* features
    Key* shape_keys
    int32_t* move_numbers
    int8_t* coordinates  # the row and the column of each move
    Py_ssize_t capacity
    Py_ssize_t filled


cdef SymmetryTables tables
fill_symmetry_tables(&tables)


cdef inline int bucket_log2(int x) noexcept nogil:
    return (x > 0) + (x > 1) + (x > 3) + (x > 7) + (x > 15) + (x > 31) + (x > 63)


cdef inline int bucket_half_log2(int x) noexcept nogil:
    return min(x, 4) + (x > 5) + (x > 7) + (x > 11) + (x > 15) + (x > 23) + (x > 35)


cdef inline int bucket_distance(int gridcular_distance) noexcept nogil:
    return min(max(gridcular_distance, 0), 10) + (gridcular_distance > 12) + (gridcular_distance > 17) + (gridcular_distance > 25)


cdef inline int bucket_distance_coarse(int gridcular_distance) noexcept nogil:
    return (gridcular_distance > 0) + (gridcular_distance > 3) + (gridcular_distance > 7)


cdef inline int find_nearest_stone(uint64_t high, uint64_t low) noexcept nogil:
    return (
        2 + (high >> 56 == 0) + (high >> 48 == 0) + (high >> 40 == 0) + (high >> 24 == 0)
        + (high == 0) * (1 + (low >> 48 == 0) + (low >> 24 == 0) + (low == 0))
    )


cdef inline int encode_weakest_chain(Board* board, int point, int color) noexcept nogil:
    """Encode the liberties and size of the adjacent chain of `color` with the fewest liberties, or return NO_CHAIN_CODE."""
    cdef int direction, other, code, minimum = NO_CHAIN_CODE
    cdef Chain* chain
    for direction in range(4):
        other = neighbor(point, direction)
        chain = chain_of(board, other)
        code = 8 * min(chain.liberties, 6) + (chain.stones < 2) + (chain.stones < 4) + (chain.stones < 8)
        minimum = min(minimum, code | NO_CHAIN_CODE * (board.color[other] != color))
    return minimum


cdef inline int count_chains(Board* board, int point, int color) noexcept nogil:
    cdef int c[4]
    cdef int direction
    for direction in range(4):
        c[direction] = board.chain_at[neighbor(point, direction)] * (board.color[neighbor(point, direction)] == color)
    return (
        (c[0] != 0) + ((c[1] != 0) & (c[1] != c[0])) + ((c[2] != 0) & (c[2] != c[0]) & (c[2] != c[1]))
        + ((c[3] != 0) & (c[3] != c[0]) & (c[3] != c[1]) & (c[3] != c[2]))
    )


cdef inline void write_shape_features(uint32_t* out, Py_ssize_t stride, Board* board, Move* move, Views* views) noexcept nogil:
    cdef uint64_t even = 0x5555555555555555ULL, high = move.key.high, low = move.key.low
    cdef uint64_t own_high = high & ~(high >> 1) & even, own_low = low & ~(low >> 1) & even
    cdef uint64_t enemy_high = ~high & (high >> 1) & even, enemy_low = ~low & (low >> 1) & even
    out[stride * <int>NEAREST_OWN] = find_nearest_stone(own_high, own_low)
    out[stride * <int>NEAREST_ENEMY] = find_nearest_stone(enemy_high, enemy_low)
    out[stride * <int>OWN_NEAR] = min(popcount(own_high >> 24), 9)
    out[stride * <int>ENEMY_NEAR] = min(popcount(enemy_high >> 24), 9)
    out[stride * <int>OWN_AROUND] = bucket_half_log2(popcount(own_high | own_low << 1))
    out[stride * <int>ENEMY_AROUND] = bucket_half_log2(popcount(enemy_high | enemy_low << 1))
    out[stride * <int>SHAPE_3] = hash_shape(move.key, 3)
    out[stride * <int>SHAPE_4] = hash_shape(move.key, 4)
    out[stride * <int>SHAPE_5] = hash_shape(move.key, 5)
    out[stride * <int>SHAPE_6] = hash_shape(move.key, 6)
    out[stride * <int>SHAPE_7] = hash_shape(move.key, 7)
    out[stride * <int>SHAPE_9] = hash_shape(move.key, 9)

    cdef uint32_t codes[SYMMETRIES]
    cdef const uint32_t* offsets = get_transformed_offsets(&tables, move.point, board.last)
    cdef int back, direction, other, liberties, k
    out[stride * <int>LAST_IN_3] = min_canonical_code(offsets, views, move.key, 3)
    out[stride * <int>LAST_IN_4] = min_canonical_code(offsets, views, move.key, 4)
    out[stride * <int>LAST_IN_5] = min_canonical_code(offsets, views, move.key, 5)
    out[stride * <int>LAST_IN_7] = min_canonical_code(offsets, views, move.key, 7)
    for k in range(SYMMETRIES):
        codes[k] = offsets[k]
    for back in range(2, 5):
        offsets = get_transformed_offsets(&tables, move.point, (move - back).point)
        for k in range(SYMMETRIES):
            codes[k] = codes[k] << 8 | offsets[k]
        if back == 2:
            out[stride * <int>PATH_2] = min_code(codes)
    out[stride * <int>PATH_4] = min_code(codes)

    for k in range(SYMMETRIES):
        codes[k] = <uint32_t>(views.high[k] >> 48) << 12
    for direction in range(4):
        other = neighbor(move.point, direction)
        liberties = min(chain_of(board, other).liberties, 4) * (board.chain_at[other] != 0)
        for k in range(SYMMETRIES):
            codes[k] |= liberties * tables.neighbors[direction][k]
    out[stride * <int>TACTICS] = min_code(codes)


cdef inline void write_pre_move_features(uint32_t* out, Py_ssize_t stride, Board* board, ExtractorState* state, int number, int color) noexcept nogil:
    """Write the features of the position before the move. `out` points to its column; `stride` is the row length."""
    cdef Move* move = &state.moves[number + 4]
    cdef Move* last = move - 1 if board.last != PASS else state.moves
    cdef int point = move.point, center = state.hashes.center
    cdef int across = distance_to_edge(col_of(point), center), down = distance_to_edge(row_of(point), center)
    cdef int last_played = state.last_played[row_of(point) + 2][col_of(point) + 2]
    out[stride * <int>NUMBER] = number
    out[stride * <int>PHASE] = (number >= MIDDLE_GAME) + (number >= ENDGAME)
    out[stride * <int>STAGE] = out[stride * <int>PHASE] + (number >= 4) + (number >= 12) + (number >= 24) + (number >= 90) + (number >= 210)
    out[stride * <int>LINE] = min(across, down, 6)
    out[stride * <int>PLACE] = 10 * min(across, down) + max(across, down)
    out[stride * <int>LAST_DISTANCE] = bucket_distance(distance(point, board.last))
    out[stride * <int>OWN_DISTANCE] = bucket_distance(distance(point, board.second_last))
    out[stride * <int>ANSWERS] = move.proximity
    out[stride * <int>RUN] = bucket_half_log2(min(move.run, 12))
    out[stride * <int>QUIET_FOR] = bucket_log2(number + 1 - last_played) * (last_played != 0)
    out[stride * <int>QUIET_SINCE] = state.moves[last_played + 3].column >= 0 and last_played != 0
    out[stride * <int>OPEN] = bucket_half_log2((state.open_points + 3) // 4)
    out[stride * <int>OWN_WEAKEST] = encode_weakest_chain(board, point, color)
    out[stride * <int>ENEMY_WEAKEST] = move.enemy_weakest
    out[stride * <int>JOINS] = count_chains(board, point, color)
    out[stride * <int>TOUCHES] = count_chains(board, point, 3 - color)
    out[stride * <int>LAST_FLAGS] = last.flags
    out[stride * <int>LAST_LIBERTIES] = last.liberties
    out[stride * <int>THREAT] = last.enemy_weakest
    out[stride * <int>LAST_SHAPE_3] = hash_shape(last.key, 3)
    out[stride * <int>LAST_SHAPE_5] = hash_shape(last.key, 5)
    out[stride * <int>LAST_SHAPE_7] = hash_shape(last.key, 7)
    out[stride * <int>CORNER] = hash_corner(&state.hashes, point, color) if is_in_corner(down, across, center) else 0


cdef inline void write_post_move_features(uint32_t* out, Py_ssize_t stride, Board* board, ExtractorState* state, int number, int color) noexcept nogil:
    cdef Move* move = &state.moves[number + 4]
    out[stride * <int>FLAGS] = move.flags
    out[stride * <int>CAPTURED] = move.captured
    out[stride * <int>KO] = move.ko
    out[stride * <int>LIBERTIES] = move.liberties
    out[stride * <int>STONES] = min(bucket_log2(chain_of(board, move.point).stones), 5)
    out[stride * <int>LIFETIME] = 0
    state.live_stones[state.live_stone_count] = Stone(move.point, number)
    state.live_stone_count += 1
    out[stride * <int>OPENING] = hash_opening(&state.hashes) if number < OPENING_MOVES else 0
    out[stride * <int>FORMATION] = hash_formation(&state.hashes, color) if number < OPENING_MOVES else 0


cdef inline void write_lifetimes(Board* board, ExtractorState* state, int number) noexcept nogil:
    cdef uint32_t* lifetimes = state.features + state.capacity * <int>LIFETIME
    cdef Stone* stone
    cdef int i
    for i in range(state.live_stone_count - 1, -1, -1):
        stone = &state.live_stones[i]
        if board.color[stone.point] == EMPTY:
            lifetimes[state.moves[stone.number + 4].column] = bucket_log2(number - stone.number)
            state.live_stone_count -= 1
            stone[0] = state.live_stones[state.live_stone_count]


cdef inline void record_visit(ExtractorState* state, int point, int number) noexcept nogil:
    cdef int row, col, last_played = state.last_played[row_of(point) + 2][col_of(point) + 2]
    cdef Move* earlier = &state.moves[last_played + 3]
    cdef uint32_t near = 31U << col_of(point)
    if last_played != 0 and earlier.revisit == 0:
        earlier.revisit = 2 * bucket_log2(number + 1 - last_played) + (state.moves[number + 4].column >= 0)
    for row in range(row_of(point), row_of(point) + 5):
        state.open_points -= popcount(state.open_rows[row] & near)
        state.open_rows[row] &= ~near
        for col in range(5):
            state.last_played[row][col_of(point) + col] = number + 1


cdef inline int count_nearby_stones(Board* board, int point, int color) noexcept nogil:
    cdef const uint64_t* mine = &board.planes[color - 1][row_of(point) + MARGIN - 2]
    cdef const uint64_t* other = &board.planes[2 - color][row_of(point) + MARGIN - 2]
    cdef uint64_t window = 0
    cdef int row
    for row in range(5):
        window = window << 5 | (mine[row] & ~other[row]) >> (col_of(point) + MARGIN - 2) & 31
    return popcount(window & 0b01110_11111_11111_11111_01110)


cdef inline void write_hindsight_features(Board* board, ExtractorState* state, int length, int side) noexcept nogil:
    cdef Py_ssize_t stride = state.capacity
    cdef uint32_t* out
    cdef Move* move
    cdef int number
    for number in range(length):
        move = &state.moves[number + 4]
        if move.column >= 0:
            out = state.features + move.column
            out[stride * <int>LENGTH] = length // 25
            out[stride * <int>NEXT_DISTANCE] = move[1].proximity if number + 1 < length else 0
            out[stride * <int>NEXT_FLAGS] = move[1].flags if number + 1 < length else 0
            out[stride * <int>NEXT_CAPTURED] = move[1].captured if number + 1 < length else 0
            out[stride * <int>REVISIT] = move.revisit
            out[stride * <int>OWN_AT_END] = min(count_nearby_stones(board, move.point, side) // 2, 7)
            out[stride * <int>ENEMY_AT_END] = min(count_nearby_stones(board, move.point, 3 - side) // 2, 7)
            out[stride * <int>FOLLOW_DISTANCE] = bucket_distance_coarse(distance(move.point, move[2].point)) if number + 2 < length else 0


cdef inline void prefetch_rows(ExtractorState* state, Py_ssize_t column) noexcept nogil:
    """The hardware prefetcher cannot track this many rows. Each move prefetches 4; a cache line holds 16 moves."""
    cdef int k
    for k in range(4):
        prefetch(state.features + state.capacity * min(4 * (column & 15) + k, FEATURE_COUNT - 1) + min(column + 32, state.capacity - 1))


cdef dispatched extract_game(Board* board, int size, const uint16_t* events, Py_ssize_t count, int side, ExtractorState* state) noexcept nogil:
    cdef const RowTable* table = row_table()
    cdef Views views
    cdef Move* move
    cdef Py_ssize_t event_index
    cdef int point, color, row, number = 0
    cdef int32_t move_number = 0
    memset(state.moves, 0, 4 * sizeof(Move))
    memset(state.last_played, 0, sizeof(state.last_played))
    memset(&state.hashes, 0, sizeof(StoneHashes))
    state.hashes.center = size // 2
    for row in range(SIZE + 4):
        state.open_rows[row] = (((1U << size) - 1) << 2) * (2 <= row < size + 2)
    state.open_points, state.live_stone_count = size * size, 0
    clear(board, size)
    event_index = next_move(board, events, 0, count)
    if board.n_chains > 1:
        for point in range(POINTS):
            if board.color[point] == BLACK or board.color[point] == WHITE:
                add_stone(&state.hashes, point, board.color[point], True)

    while event_index < count and number < MAX_MOVES:
        point, color = events[event_index] & POINT_MASK, color_of(events[event_index])
        move_number += 1
        if point == PASS:
            play(board, PASS, color)
            event_index = next_move(board, events, event_index + 1, count)
            continue
        move = &state.moves[number + 4]
        move.point = point
        move.proximity = bucket_distance_coarse(distance(point, board.last))
        move.run = ((move - 1).run + 1) * ((move.proximity == <int>TOUCHING) | (move.proximity == <int>NEAR))
        move.enemy_weakest = encode_weakest_chain(board, point, 3 - color)
        view_shape(table, board, point, color, &views)
        move.key = canonical(&views)
        move.column = state.filled if color == side and state.filled < state.capacity else -1
        if move.column >= 0:
            state.filled += 1
            state.shape_keys[move.column] = move.key
            state.move_numbers[move.column] = move_number
            state.coordinates[2 * move.column] = row_of(point)
            state.coordinates[2 * move.column + 1] = col_of(point)
            prefetch_rows(state, move.column)
            write_shape_features(state.features + move.column, state.capacity, board, move, &views)
            write_pre_move_features(state.features + move.column, state.capacity, board, state, number, color)

        move.flags = play(board, point, color)
        move.liberties = min(bucket_half_log2(chain_of(board, point).liberties), 6) * (board.chain_at[point] != 0)
        move.ko = ((move - 1).ko & 3) << 1 | (board.captured == 1) & (move.liberties == 1) & (chain_of(board, point).stones == 1)
        add_stone(&state.hashes, point, color, number < OPENING_MOVES)
        move.captured, move.revisit = min(bucket_log2(board.captured), 4), 0
        record_visit(state, point, number)
        if move.column >= 0:
            write_post_move_features(state.features + move.column, state.capacity, board, state, number, color)
        elif board.captured:
            write_lifetimes(board, state, number)
        number += 1
        event_index = next_move(board, events, event_index + 1, count)
    write_hindsight_features(board, state, number, side)


def extract_move_features(Replay games not None, const int8_t[::1] sides not None):
    """Replay the games and describe each stone that the colour `sides[i]` played in game i.

    Returns the features (FEATURE_COUNT, moves), the index of each game's first move (games + 1,), the move numbers
    (moves,), the coordinates (moves, 2) and the shape keys (moves, 2).
    """
    cdef Py_ssize_t game, event_index, own, capacity = 0
    if sides.shape[0] != games.n_games:
        raise ValueError(f"sides has length {sides.shape[0]}, expected {games.n_games}")
    for game in range(games.n_games):
        if games.sizes[game] not in (SIZE, SMALL_SIZE):
            raise ValueError(f"game {game} has size {games.sizes[game]}, expected 19x19 or 9x9")
        own = 0
        for event_index in range(games.starts[game], games.stops[game]):
            own += color_of(games.events[event_index]) == sides[game]
        capacity += min(own, MAX_MOVES)
    capacity |= 16  # a power-of-two row stride would cause cache set conflicts

    features_array = np.empty((FEATURE_COUNT, capacity), np.uint32)
    starts_array = np.zeros(games.n_games + 1, np.int64)
    cdef uint32_t[:, ::1] features = features_array
    cdef int64_t[::1] starts = starts_array
    move_numbers_array = np.empty(capacity, np.int32)
    coordinates_array = np.empty((capacity, 2), np.int8)
    shape_keys_array = np.empty((capacity, 2), np.uint64)
    cdef int32_t[::1] move_numbers = move_numbers_array
    cdef int8_t[:, ::1] coordinates = coordinates_array
    cdef uint64_t[:, ::1] shape_keys = shape_keys_array
    cdef ExtractorState* state = <ExtractorState*>malloc(sizeof(ExtractorState))
    if state == NULL:
        raise MemoryError
    state.features, state.capacity, state.filled = &features[0, 0], capacity, 0
    state.shape_keys, state.move_numbers, state.coordinates = <Key*>&shape_keys[0, 0], &move_numbers[0], &coordinates[0, 0]
    with nogil:
        for game in range(games.n_games):
            extract_game(
                games.board, games.sizes[game], &games.events[0] + games.starts[game],
                games.stops[game] - games.starts[game], sides[game], state,
            )
            starts[game + 1] = state.filled
    free(state)
    cdef Py_ssize_t count = starts[games.n_games]
    return (
        features_array[:, :count], starts_array, move_numbers_array[:count], coordinates_array[:count],
        shape_keys_array[:count],
    )
