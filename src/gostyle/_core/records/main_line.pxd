# Validates and normalizes the parsed events of a main line, so that they can be replayed.

from libc.stdint cimport uint8_t, uint16_t, uint64_t
from libc.string cimport memmove, memset

from gostyle._core.bits cimport mix
from gostyle._core.board cimport (
    BLACK, COLOR_SHIFT, EMPTY, PASS, POINT_MASK, POINTS, SETUP, STRIDE, WHITE, Board,
    col_of, color_of, point_at, replay, row_of,
)
from gostyle._core.records.occupancy_check cimport verify_occupancy


cdef enum:
    MAX_EVENTS = 100_000  # moves and setup stones in one record
    MAX_STANDARD_HANDICAP = 9
    MAX_MINOR_EDITS = 2  # setup events between moves that only correct a move
    MIN_MOVES_TO_INFER_SIZE = 20  # if one of them is in the bottom right quadrant; otherwise twice as many
    INVALID_POINT = POINT_MASK  # the point of a move whose value is malformed


cdef enum RecordError:
    NO_ERROR
    # The game is kept up to the error.
    OCCUPIED
    OUTSIDE_BOARD
    # The game is skipped.
    TRUNCATED
    NOT_SQUARE
    BAD_SIZE
    NOT_GO
    TOO_LONG


ctypedef struct MainLine:
    uint16_t events[MAX_EVENTS + MAX_STANDARD_HANDICAP]
    int event_count
    int size
    int handicap
    int stone_count
    int move_count  # includes passes
    int move_number_offset  # the record's number of a move, minus its number here
    uint64_t digest
    RecordError error
    bint has_size
    bint is_from_fox
    bint has_setup_position
    bint is_handicap_assumed  # the record gives the number of stones but not their points


cdef inline void infer_size(MainLine* line) noexcept nogil:
    """Set the size of a game without SZ to 9, 13 or 15 if it stays on such a board, unlike a corner sequence."""
    cdef int i, row, col, stone_count = 0, max_coordinate = 0, max_diagonal = 0
    for i in range(line.event_count):
        row, col = row_of(line.events[i] & POINT_MASK), col_of(line.events[i] & POINT_MASK)
        if row < 0 or row == col and row >= 19:  # a pass, or a malformed move
            continue
        if max(row, col) >= 15:
            return
        max_coordinate, max_diagonal = max(max_coordinate, row, col), max(max_diagonal, min(row, col))
        stone_count += not line.events[i] & SETUP
    cdef int size = 9 if max_coordinate < 9 else 13 if max_coordinate < 13 else 15
    if stone_count >= MIN_MOVES_TO_INFER_SIZE * (1 if max_diagonal > size // 2 else 2):
        line.size = size


cdef inline void validate_points(MainLine* line) noexcept nogil:
    """Convert the off-board notations of a pass, and truncate the game at any other move outside the board."""
    cdef int i, row, col, event, output_count = 0
    cdef uint16_t max_row = 0, max_col = 0
    for i in range(line.event_count):  # this loop vectorizes, and most games need no other
        max_row = max(max_row, <uint16_t>(line.events[i] & (POINT_MASK - STRIDE + 1)))
        max_col = max(max_col, <uint16_t>(line.events[i] & (STRIDE - 1)))
    if row_of(max_row) < line.size and col_of(max_col) < line.size:
        return
    for i in range(line.event_count):
        event = line.events[i]
        row, col = row_of(event & POINT_MASK), col_of(event & POINT_MASK)
        if row >= line.size or col >= line.size:
            if event & SETUP:
                continue
            if row != col or not (row == line.size or row == 19 or row == 24 or row == 25):  # tt, yy, zz
                line.error = OUTSIDE_BOARD
                break
            event &= ~POINT_MASK
        line.events[output_count] = event
        output_count += 1
    line.event_count = output_count


cdef inline void place_handicap(MainLine* line, bint use_fox_layout) noexcept nogil:
    """Write the first events. Fox has the third stone top left, and the fifth and sixth at the top and bottom."""
    cdef int i, n = line.handicap, near = 3 if line.size >= 12 else 2
    cdef int far = line.size - 1 - near, middle = line.size // 2
    cdef int points[8]
    points[:] = [
        point_at(near, far), point_at(far, near), point_at(far, far), point_at(near, near),
        point_at(middle, near), point_at(middle, far), point_at(near, middle), point_at(far, middle),
    ]
    if use_fox_layout:
        points[2], points[3] = points[3], points[2]
        points[4], points[5], points[6], points[7] = points[6], points[7], points[4], points[5]
    for i in range(n):
        line.events[i] = SETUP | BLACK << COLOR_SHIFT | (
            point_at(middle, middle) if i == n - 1 and n >= 5 and n % 2 else points[i]
        )


cdef inline void normalize_handicap(MainLine* line) noexcept nogil:
    """Convert every notation of handicap stones to setup events, and set `line.handicap` to their number."""
    cdef uint8_t colors[POINTS]
    cdef int i, point, first_move = 0, black_count = 0, white_count = 0, run_length = 0, run_end
    cdef int declared = line.handicap if line.handicap >= 2 else 0
    line.is_handicap_assumed = False
    memset(colors, EMPTY, POINTS)
    while first_move < line.event_count and line.events[first_move] & SETUP:
        point = line.events[first_move] & POINT_MASK
        black_count += (color_of(line.events[first_move]) == BLACK) - (colors[point] == BLACK)
        white_count += (color_of(line.events[first_move]) == WHITE) - (colors[point] == WHITE)
        colors[point] = color_of(line.events[first_move])
        first_move += 1

    # Black's opening run of moves. Where a handicap is declared, White may pass between them.
    run_end = first_move
    for i in range(first_move, line.event_count):
        point = line.events[i] & POINT_MASK
        if line.events[i] >> COLOR_SHIFT == BLACK and point != PASS and colors[point] == EMPTY:
            colors[point] = BLACK
            run_length += 1
            run_end = i + 1
        elif point != PASS or black_count + run_length >= declared:
            break
    if not white_count and (run_length >= 2 and not black_count or run_length and black_count + run_length == declared):
        line.move_number_offset = run_end - first_move
        for i in range(first_move, run_end):
            if line.events[i] & POINT_MASK != PASS:
                line.events[first_move] = line.events[i] | SETUP
                first_move += 1
        memmove(&line.events[first_move], &line.events[run_end], (line.event_count - run_end) * sizeof(uint16_t))
        line.event_count -= run_end - first_move
        line.handicap = black_count + run_length
        return

    i = first_move
    while i < line.event_count and line.events[i] == BLACK << COLOR_SHIFT:  # Black passes, so that White starts
        i += 1
    cdef bint white_starts = i < line.event_count and color_of(line.events[i]) == WHITE
    cdef int max_handicap = 0 if line.size < 7 else MAX_STANDARD_HANDICAP if line.size % 2 and line.size > 7 else 4
    if line.handicap == 1 and first_move == 1 == black_count and white_starts:  # OGS sets up Black's first move
        line.events[0] &= ~SETUP
        line.handicap, line.move_number_offset = 0, -1
    elif black_count >= 2 and not white_count and (white_starts or declared):
        line.handicap = black_count
    elif black_count + white_count == 0 and 0 < declared <= max_handicap and (white_starts or i == line.event_count):
        memmove(&line.events[declared], line.events, line.event_count * sizeof(uint16_t))
        line.event_count += declared
        line.is_handicap_assumed = True
        place_handicap(line, line.is_from_fox)
    else:
        line.handicap = declared if black_count >= declared else 0


cdef inline int count_playable_events(MainLine* line, Board* board) noexcept nogil:
    if verify_occupancy(line.size, line.events, line.event_count):
        return line.event_count
    return <int>replay(board, line.size, line.events, line.event_count)


cdef inline void truncate_at_occupied_point(MainLine* line, Board* board) noexcept nogil:
    """Assumed handicap stones change to the other standard layout if that makes more moves playable."""
    cdef int other, playable = count_playable_events(line, board)
    if playable < line.event_count and line.is_handicap_assumed:
        place_handicap(line, not line.is_from_fox)
        other = count_playable_events(line, board)
        if other <= playable:
            place_handicap(line, line.is_from_fox)
        playable = max(playable, other)
    if playable < line.event_count:
        line.event_count = playable
        line.error = OCCUPIED


cdef inline void compute_summary(MainLine* line) noexcept nogil:
    """Count the moves and hash the game. Passes and the order of setup stones do not affect the hash."""
    cdef uint64_t move_hash = line.size, setup_hash = 0
    cdef int i, event, moves = 0, stones = 0
    for i in range(line.event_count):
        event = line.events[i]
        if event & SETUP:
            setup_hash += mix(event)
            continue
        moves += 1
        if event & POINT_MASK != PASS:
            stones += 1
            move_hash += mix(<uint64_t>stones << 16 | event)
    line.move_count, line.stone_count = moves, stones
    line.digest = mix(move_hash) + setup_hash


cdef inline bint detect_setup_position(MainLine* line, int declared_handicap) noexcept nogil:
    """Return whether most moves are played on a position that was set up, other than a handicap."""
    cdef int i, initial_count = 0, edit_count = 0, earlier_moves = 0
    cdef int handicap = line.handicap if line.handicap <= max(declared_handicap, MAX_STANDARD_HANDICAP) else 0
    for i in range(line.event_count):
        if i - earlier_moves == line.event_count - line.move_count:  # no setup event remains
            break
        if not line.events[i] & SETUP:
            earlier_moves += 1
        elif earlier_moves == 0:
            initial_count += color_of(line.events[i]) == BLACK
            if color_of(line.events[i]) == WHITE:
                return True
        elif 2 * earlier_moves < line.move_count:
            edit_count += 1
    # A repeated handicap stone is counted once in `handicap`, and one stone is an ordinary first move.
    return not handicap and initial_count > 1 or edit_count > MAX_MINOR_EDITS


cdef inline void finalize_main_line(MainLine* line, Board* board) noexcept nogil:
    cdef int declared_handicap = line.handicap
    if not line.has_size:
        infer_size(line)
    validate_points(line)
    normalize_handicap(line)
    truncate_at_occupied_point(line, board)
    compute_summary(line)
    line.has_setup_position = detect_setup_position(line, declared_handicap)
