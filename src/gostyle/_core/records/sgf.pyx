"""Parses the main lines of SGF records into columns, without recursion."""

import numpy as np

from cpython.exc cimport PyErr_CheckSignals
from cpython.unicode cimport PyUnicode_DecodeUTF8
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint64_t
from libc.stdlib cimport free, malloc
from libc.string cimport memchr, memcmp, memset, strlen

from gostyle._core.board cimport (
    BLACK, COLOR_SHIFT, EMPTY, MAX_SIZE, MIN_SIZE, PASS, POINT_MASK, SETUP, WHITE, Board,
    col_of, color_of, point_at, row_of,
)
from gostyle._core.common.dispatch cimport dispatched
from gostyle._core.records.main_line cimport (
    BAD_SIZE, INVALID_POINT, MAX_EVENTS, NO_ERROR, NOT_GO, NOT_SQUARE, OCCUPIED, OUTSIDE_BOARD, TOO_LONG, TRUNCATED,
    MainLine, finalize_main_line,
)
from gostyle._core.records.sgf_syntax cimport (
    AB, AE, AP, AW, B, BL, BR, DT, FORMAT_PROPERTY, GM, HA, HD, KM, KO, MAX_LOOKAHEAD, MAX_TREE_LOOKAHEAD, PB, PW,
    RD, RE, SIZE_PROPERTY, SZ, TB, TC, TT, TW, UNKNOWN, W, WL, WR, Cursor, find_root_properties, find_value_end,
    find_ascii_suffix, is_digit, is_enclosed, is_followed_by_move, is_letter, is_tree_start, read_name, skip_space,
)
from gostyle._core.records.variations cimport (
    HAS_CLOCK, HAS_PLAYERS, IS_SCORED, GameTree, LineSummary, clear_tree, close_variation, finish_tree,
    get_current_line, open_variation,
)


cdef enum:
    N_FIELDS = 7
    N_SLOTS = 9  # the fields, then Cyberoro's and Sina's properties for the komi and the date
    KM_SLOT = 4
    DT_SLOT = 6
    KO_SLOT = 7
    RD_SLOT = 8
    MAX_FIELD_BYTES = 1024
    PLAIN_MOVE_BYTES = 6  # `;B[pd]`

LOOKAHEAD_BYTES = MAX_TREE_LOOKAHEAD + MAX_LOOKAHEAD
FIELDS = ("PB", "PW", "BR", "WR", "KM", "RE", "DT")
cdef int[N_SLOTS] SLOT_NAMES = [PB, PW, BR, WR, KM, RE, DT, KO, RD]

GAME_DTYPE = np.dtype([
    ("start", np.int64), ("stop", np.int64), ("digest", np.uint64), ("fields", np.int32, N_FIELDS),
    ("file", np.int32), ("ordinal", np.int32), ("n_moves", np.int32), ("handicap", np.uint16), ("size", np.uint8),
    ("has_setup_position", np.bool_),
], align=True)

ctypedef struct GameRow:
    int64_t start
    int64_t stop
    uint64_t digest
    int32_t fields[N_FIELDS]
    int32_t file
    int32_t ordinal
    int32_t n_moves
    uint16_t handicap
    uint8_t size
    uint8_t has_setup_position

cdef dict ERROR_MESSAGES = {
    OCCUPIED: "move {move} is on an occupied point; the game is kept up to there",
    OUTSIDE_BOARD: "move {move} is not a point on the board; the game is kept up to there",
    TRUNCATED: "the record is cut off",
    NOT_SQUARE: "the board is not square",
    BAD_SIZE: f"the board size is not a number from {MIN_SIZE} to {MAX_SIZE}",
    NOT_GO: "the record is of another game than Go",
    TOO_LONG: f"the record has more than the limit of {MAX_EVENTS:,} moves and setup stones",
}


cdef enum ParseMode:
    FIND_END          # only the record's extent and header are needed
    FOLLOW_FIRST      # follow the first variations, and build `Record.tree`
    FOLLOW_MAIN_LINE  # follow the main children in `Record.tree`


ctypedef struct Record:
    MainLine line
    Board board
    GameTree tree
    Cursor field_start[N_SLOTS]
    Cursor field_end[N_SLOTS]
    bint node_has_move  # the node's setup events are inserted before its move
    bint has_tc, has_tt  # Fox's time control properties
    bint is_empty
    Cursor start
    Cursor end


cdef inline int read_point(Cursor cursor, Cursor end) noexcept nogil:
    """Return the point of two letters, PASS for no letters, `pass` or `resign`, or INVALID_POINT."""
    cdef int letters = 0, digits = 0, col = 0, row = 0
    while cursor < end:
        if is_letter(cursor[0]):
            col, row = row, (cursor[0] | 32) - c'a'
            letters += letters < 4
        digits |= is_digit(cursor[0])
        cursor += 1
    if digits or letters == 1 or letters == 3:
        return INVALID_POINT
    if letters == 4 and not (row == c's' - c'a' == col or row == c'n' - c'a' and col == c'g' - c'a'):
        return INVALID_POINT  # neither "pass" nor "resign"
    return point_at(row, col) if letters == 2 else PASS


cdef inline int read_number(Cursor cursor, Cursor end) noexcept nogil:
    """Return the integer at the start of a value, clamped to 10,000, or -1."""
    cdef int number = -1
    cursor = skip_space(cursor, end)
    while cursor < end and is_digit(cursor[0]):
        number = min(10 * max(number, 0) + cursor[0] - c'0', 10_000)
        cursor += 1
    return number


cdef inline bint starts_with(Cursor cursor, Cursor end, const char* prefix) noexcept nogil:
    return <size_t>(end - cursor) >= strlen(prefix) and memcmp(cursor, prefix, strlen(prefix)) == 0


cdef inline void add_event(Record* record, int event) noexcept nogil:
    cdef MainLine* line = &record.line
    if line.event_count == MAX_EVENTS:
        line.error = TOO_LONG
        return
    line.events[line.event_count] = event
    if not event & SETUP:
        record.node_has_move = 1
    elif record.node_has_move:
        line.events[line.event_count] = line.events[line.event_count - 1]
        line.events[line.event_count - 1] = event
    line.event_count += 1


cdef void add_setup(Record* record, int color, Cursor cursor, Cursor end) noexcept nogil:
    cdef Cursor colon = <Cursor>memchr(cursor, c':', end - cursor)
    cdef int a = read_point(cursor, colon if colon else end)
    cdef int b = read_point(colon + 1, end) if colon else a
    cdef int row, col
    if a == PASS or b == PASS or a == INVALID_POINT or b == INVALID_POINT or record.line.error:
        return
    for row in range(min(row_of(a), row_of(b)), max(row_of(a), row_of(b)) + 1):
        for col in range(min(col_of(a), col_of(b)), max(col_of(a), col_of(b)) + 1):
            add_event(record, SETUP | color << COLOR_SHIFT | point_at(row, col))


cdef void set_size(Record* record, Cursor cursor, Cursor end) noexcept nogil:
    cdef Cursor second = cursor
    if record.line.has_size or skip_space(cursor, end) == end:
        return
    record.line.has_size = True
    record.line.size = read_number(cursor, end)
    while second < end and second[0] not in b":xX*":
        second += 1
    if second < end and read_number(second + 1, end) != record.line.size:
        record.line.error = NOT_SQUARE
    elif not MIN_SIZE <= record.line.size <= MAX_SIZE:
        record.line.error = BAD_SIZE


cdef void apply_property(Record* record, int name, Cursor cursor, Cursor end) noexcept nogil:
    cdef int field
    if name == B or name == W:
        add_event(record, (BLACK if name == B else WHITE) << COLOR_SHIFT | read_point(cursor, end))
    elif name == AB or name == AW or name == AE:
        add_setup(record, BLACK if name == AB else WHITE if name == AW else EMPTY, cursor, end)
    elif name == SZ:
        set_size(record, cursor, end)
    elif name == HA or name == HD:
        record.line.handicap = max(record.line.handicap, read_number(cursor, end))
    elif name == GM:
        if read_number(cursor, end) > 1:
            record.line.error = NOT_GO
    elif name == AP:
        record.line.is_from_fox |= starts_with(cursor, end, b"foxwq")
        record.tree.keeps_undone_moves |= starts_with(cursor, end, b"Lizzie") or starts_with(cursor, end, b"KaTrain")
    elif name == TC or name == TT:
        record.has_tc |= name == TC
        record.has_tt |= name == TT
        record.line.is_from_fox |= record.has_tc and record.has_tt
    else:
        for field in range(N_SLOTS):
            if name == SLOT_NAMES[field] and record.field_start[field] == record.field_end[field]:
                record.field_start[field], record.field_end[field] = cursor, end


cdef inline bint is_plain_move(Cursor cursor, Cursor end) noexcept nogil:
    return end - cursor >= PLAIN_MOVE_BYTES and (
        (cursor[0] == c';') & ((cursor[1] == c'B') | (cursor[1] == c'W')) & (cursor[2] == c'[') & (cursor[5] == c']')
        & is_letter(cursor[3]) & is_letter(cursor[4])
    )


cdef inline Cursor read_plain_moves(Record* record, Cursor cursor, Cursor end) noexcept nogil:
    """Parse consecutive nodes of the form `;B[pd]`: the fast path for most of any file."""
    cdef int count = record.line.event_count
    while is_plain_move(cursor, end):
        if count < MAX_EVENTS:
            record.line.events[count] = (
                (1 + (cursor[1] == c'W')) << COLOR_SHIFT | point_at((cursor[4] | 32) - c'a', (cursor[3] | 32) - c'a')
            )
            count += 1
        else:
            record.line.error = TOO_LONG
        cursor += PLAIN_MOVE_BYTES
    record.line.event_count, record.node_has_move = count, True
    return cursor


cdef inline void summarize_property(LineSummary* line, int name, Cursor cursor, Cursor end) noexcept nogil:
    if name == B or name == W:
        line.move_count += 1
        line.pass_count += end - cursor != 2 or cursor[0] == c't' == cursor[1]
    elif name == BL or name == WL:
        line.flags |= HAS_CLOCK
    elif name == PB or name == PW:
        line.flags |= HAS_PLAYERS
    elif name == TB or name == TW:
        line.flags |= IS_SCORED


cdef inline int count_final_passes(Cursor start, Cursor end) noexcept nogil:
    """Return the number of `tt` moves at the end of a run of plain moves."""
    cdef int count = 0
    while end > start and end[-2] == c't' == end[-3]:
        count, end = count + 1, end - PLAIN_MOVE_BYTES
    return count


cdef inline bint is_next_record(Record* record, Cursor cursor, Cursor end, bint follows_sibling) noexcept nogil:
    """Return whether the `(` at `cursor` starts a record, after one that lacks its `)`, and not a variation."""
    cdef int flags = find_root_properties(cursor + 1, end)
    if flags & FORMAT_PROPERTY:
        return record.line.event_count == 0 or not is_enclosed(cursor, end)
    if follows_sibling or not (flags & SIZE_PROPERTY or flags and record.field_start[0] != NULL):
        return False
    return not is_enclosed(cursor, end)


cdef void read_tree(Record* record, Cursor cursor, Cursor end, bint is_first_text, ParseMode mode) noexcept nogil:
    """Parse from after a record's `(` to its end, and store that position in `record.end`.

    A tree without properties is a record only if no text precedes it; in prose, `(;)` is an emoticon.
    """
    cdef GameTree* tree = &record.tree
    cdef Py_ssize_t depth = 1, main_depth = 1  # `main_depth` is 0 after the end of the main line
    cdef int name = 0, variation_count = 1, main_variation = 0
    cdef bint expects_value = False  # an identifier was read, and its value was not
    cdef bint starts_with_move
    cdef Cursor close, sibling_start = NULL
    while cursor < end:
        if cursor[0] == c';' and is_plain_move(cursor, end):
            close = cursor
            if depth == main_depth and (mode != FIND_END or record.line.event_count == 0):
                close = read_plain_moves(record, cursor, cursor + PLAIN_MOVE_BYTES if mode == FIND_END else end)
            while is_plain_move(close, end):
                close += PLAIN_MOVE_BYTES
            get_current_line(tree).move_count += <int>(<size_t>(close - cursor) // PLAIN_MOVE_BYTES)
            if depth > 1:
                get_current_line(tree).pass_count += count_final_passes(cursor, close)
            cursor, name, expects_value, record.is_empty = close, 0, False, False
        elif cursor[0] == c'[':
            close = find_value_end(cursor + 1, end)
            if close == end or close[0] != c']':
                cursor, expects_value = close, True
                break
            if depth == main_depth and name != BL and name != WL:
                apply_property(record, name, cursor + 1, close)
            if depth > 1:
                summarize_property(get_current_line(tree), name, cursor + 1, close)
            elif name == B or name == W:
                get_current_line(tree).move_count += 1
            if name == B or name == W:
                name = 0
            expects_value, record.is_empty = False, False
            cursor = close + 1
        elif is_letter(cursor[0]):
            cursor = read_name(cursor, end, &name)
            expects_value = name != 0
        elif cursor[0] == c'(':
            starts_with_move = is_plain_move(cursor + 1, end)  # OGS nests every move
            if mode == FOLLOW_MAIN_LINE:
                if cursor >= record.end:
                    break
            elif not starts_with_move and is_next_record(record, cursor, end, cursor == sibling_start):
                break
            cursor += 1
            if starts_with_move or is_tree_start(cursor, end):
                if mode != FOLLOW_MAIN_LINE:
                    if mode == FOLLOW_FIRST:
                        open_variation(tree)
                    main_depth += depth == main_depth
                elif depth == main_depth and tree.variations[main_variation].main_child == variation_count:
                    main_depth, main_variation = depth + 1, variation_count
                depth += 1
                variation_count += 1
        elif cursor[0] == c')':
            cursor += 1
            if not is_followed_by_move(cursor, end):
                if depth == main_depth:
                    main_depth = 0
                close_variation(tree)  # has no effect in the other modes
                depth, expects_value = depth - 1, False
                if depth == 0:
                    break
                sibling_start = skip_space(cursor, end)
        else:
            if cursor[0] == c';':
                name, expects_value, record.node_has_move = 0, False, 0
            elif expects_value and cursor[0] > c' ':  # `B-[aa]` is no move
                name = UNKNOWN
            cursor += 1
    if expects_value and depth == main_depth or record.is_empty and depth and cursor == end:
        record.line.error = TRUNCATED
    record.is_empty &= not (record.line.error or depth == 0 and is_first_text)
    record.end = cursor


cdef inline void clear_record(Record* record) noexcept nogil:
    memset(record.field_start, 0, sizeof(record.field_start))
    memset(record.field_end, 0, sizeof(record.field_end))
    record.line.event_count = record.line.handicap = record.node_has_move = 0
    record.line.move_count = record.line.move_number_offset = 0
    record.line.size, record.line.has_size, record.line.error = 19, False, NO_ERROR
    record.line.is_from_fox = record.has_tc = record.has_tt = False
    record.is_empty = True


cdef void read_record(Record* record, Cursor cursor, Cursor end, ParseMode mode) noexcept nogil:
    """Parse the next record. Sets `record.is_empty` if there is none, or if the next `(` starts no record."""
    clear_record(record)
    record.end = end
    cdef Cursor first = skip_space(cursor, end)
    while cursor < end:
        cursor = <Cursor>memchr(cursor, c'(', end - cursor)
        if cursor == NULL:
            return
        record.start = cursor
        cursor = skip_space(cursor + 1, end)
        # Without its first semicolon, a record needs a root property or a move, unlike `f(x[0])` in other text.
        if is_tree_start(cursor, end) and (
            cursor[0] == c';' or find_root_properties(cursor, end) or is_followed_by_move(cursor, end)
        ):
            clear_tree(&record.tree)
            read_tree(record, cursor, end, record.start == first, mode)
            if finish_tree(&record.tree):
                clear_record(record)
                read_tree(record, cursor, end, record.start == first, FOLLOW_MAIN_LINE)
            return


cdef inline int find_slot(Record* record, int field) noexcept nogil:
    """Return the slot with the value of `field`: its own, unless that is empty and it has an alternative."""
    if record.field_start[field] != record.field_end[field]:
        return field
    return KO_SLOT if field == KM_SLOT else RD_SLOT if field == DT_SLOT else field


cdef dispatched finalize_record(Record* record) noexcept nogil:
    finalize_main_line(&record.line, &record.board)


cdef class Reader:
    """Accumulates the games of any number of files. Not thread-safe."""

    cdef Record* record
    cdef bytearray events
    cdef bytearray rows
    cdef dict codes

    def __cinit__(self):
        self.record = <Record*>malloc(sizeof(Record))
        if self.record == NULL:
            raise MemoryError
        self.events, self.rows, self.codes = bytearray(), bytearray(), {"": 0}

    def __dealloc__(self):
        free(self.record)

    def feed(self, bytes data not None, int32_t file, int32_t first=0):
        """Parse UTF-8 text, whose records are numbered from `first`.

        Returns the number of records, and (number, reason) for each that could not be read in full.
        """
        cdef Cursor cursor = <Cursor><const char*>data
        cdef Cursor end = cursor + len(data)
        cdef Record* record = self.record
        cdef int32_t ordinal = first
        problems = []
        while cursor < end:
            read_record(record, cursor, end, FOLLOW_FIRST)
            PyErr_CheckSignals()
            cursor = record.end
            if record.is_empty:
                continue
            if not record.line.error:
                finalize_record(record)
            if record.line.error:
                move_number = record.line.move_number_offset + record.line.move_count + 1
                problems.append((ordinal, ERROR_MESSAGES[record.line.error].format(move=move_number)))
            if record.line.error < TRUNCATED:
                self.append_game(file, ordinal)
            ordinal += 1
        return ordinal - first, problems

    def outline(self, bytes data not None):
        """Return each record's start offset, and the length of its prefix that needs decoding.

        `data` has any ASCII-compatible encoding. The length is 0 for Fox, which writes UTF-8 whatever it declares.
        """
        cdef Cursor text = <Cursor><const char*>data
        cdef Cursor start, cursor = text, end = text + len(data)
        records = []
        while cursor < end:
            read_record(self.record, cursor, end, FIND_END)
            PyErr_CheckSignals()
            cursor = self.record.end
            if not self.record.is_empty:
                start = self.record.start
                length = 0 if self.record.line.is_from_fox else find_ascii_suffix(start, cursor) - start
                records.append((start - text, length))
        return records

    cdef append_game(self, int32_t file, int32_t ordinal):
        cdef MainLine* line = &self.record.line
        cdef GameRow row
        cdef Py_ssize_t field, slot, length
        memset(&row, 0, sizeof(row))
        row.start = len(self.events) // 2
        row.stop = row.start + line.event_count
        row.digest, row.n_moves, row.handicap, row.size = line.digest, line.stone_count, line.handicap, line.size
        row.file, row.ordinal, row.has_setup_position = file, ordinal, line.has_setup_position
        for field in range(N_FIELDS):
            slot = find_slot(self.record, field)
            length = min(self.record.field_end[slot] - self.record.field_start[slot], MAX_FIELD_BYTES)
            if length:
                text = PyUnicode_DecodeUTF8(<const char*>self.record.field_start[slot], length, "replace")
                row.fields[field] = self.codes.setdefault(text, len(self.codes))
        self.events += (<const char*>line.events)[:2 * line.event_count]
        self.rows += (<const char*>&row)[:sizeof(row)]

    def __len__(self):
        return len(self.rows) // sizeof(GameRow)

    def finish(self):
        """Return the events, a GAME_DTYPE row for each game, and the escaped texts that its fields index."""
        return np.frombuffer(self.events, np.uint16), np.frombuffer(self.rows, GAME_DTYPE), list(self.codes)


def decode_event(int event):
    """Return (is_setup, color, point), where the point is (row, col), or None for a pass."""
    cdef int point = event & POINT_MASK
    return bool(event & SETUP), color_of(event), None if point == PASS else (row_of(point), col_of(point))
