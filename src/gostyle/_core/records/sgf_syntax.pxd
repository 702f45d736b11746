# The SGF lexer. It tolerates the syntax errors that servers and editors commonly write.

from libc.stdint cimport uint8_t


ctypedef const uint8_t* Cursor


cdef enum:
    MAX_LOOKAHEAD = 1024  # bytes; keeps parsing linear in the size of the file
    MAX_PARENTHESES = 8  # in one lookahead; keeps the constant small, since each starts another
    MAX_TREE_LOOKAHEAD = 8192  # the same two bounds, for a lookahead over whole game trees
    MAX_TREE_PARENTHESES = 32
    ASCII_BLOCK_BYTES = 256  # tested in one vectorized loop
    MAX_TRAIL_BYTES = 3  # in the ASCII range, that complete a character or an escape sequence

    # A property identifier is encoded as its upper-case letters, one byte each.
    UNKNOWN = 1
    B = 0x42
    W = 0x57
    AB = 0x4142
    AE = 0x4145
    AP = 0x4150
    AW = 0x4157
    BL = 0x424c
    BR = 0x4252
    DT = 0x4454
    FF = 0x4646
    GM = 0x474d
    HA = 0x4841
    HD = 0x4844
    KM = 0x4b4d
    KO = 0x4b4f
    PB = 0x5042
    PW = 0x5057
    RD = 0x5244
    RE = 0x5245
    SZ = 0x535a
    TB = 0x5442
    TC = 0x5443
    TT = 0x5454
    TW = 0x5457
    WL = 0x574c
    WR = 0x5752

    # The properties that a node shares with the root node of a record.
    FORMAT_PROPERTY = 1    # GM or FF
    SIZE_PROPERTY = 2      # SZ
    PLAYER_PROPERTY = 4    # PB or PW
    LATER_PROPERTY = 8     # one of these is not the first property of the node


cdef inline bint is_letter(uint8_t c) noexcept nogil:
    return <uint8_t>((c | 32) - c'a') < 26


cdef inline bint is_digit(uint8_t c) noexcept nogil:
    return c'0' <= c <= c'9'


cdef inline Cursor find_ascii_suffix(Cursor start, Cursor end) noexcept nogil:
    """Return a position, `start` if possible, from which the text is ASCII in any encoding.

    ESC is not ASCII here, since ISO 2022 switches character sets with it.
    """
    cdef uint8_t non_ascii = 0
    cdef Cursor cursor = end
    cdef Py_ssize_t i, length = 0
    while cursor > start and not non_ascii:
        length = min(cursor - start, ASCII_BLOCK_BYTES)
        cursor -= length
        for i in range(length):
            non_ascii |= (cursor[i] >= 0x80) | (cursor[i] == 0x1b)
    return cursor + min(length + MAX_TRAIL_BYTES, end - cursor) if non_ascii else start


cdef inline Cursor skip_space(Cursor cursor, Cursor end) noexcept nogil:
    while cursor < end and cursor[0] <= 32:
        cursor += 1
    return cursor


cdef inline Cursor limit_lookahead(Cursor cursor, Cursor end, int limit=MAX_LOOKAHEAD) noexcept nogil:
    return cursor + limit if end - cursor > limit else end


cdef inline Cursor read_name(Cursor cursor, Cursor end, int* name) noexcept nogil:
    """Read an identifier into `name`, or 0 for a lower-case word. FF[3]'s PlayerBlack is read as PB."""
    cdef Cursor start = cursor
    cdef int capitals = 0
    name[0] = 0
    while cursor < end and is_letter(cursor[0]):
        if cursor[0] <= c'Z':
            capitals += capitals < 3
            name[0] = name[0] << 8 | cursor[0] if capitals <= 2 else UNKNOWN
        cursor += 1
    if capitals == 0 and 1 <= cursor - start <= 2 and cursor < end and cursor[0] == c'[':
        name[0] = start[0] - 32 if cursor - start == 1 else (start[0] - 32) << 8 | (start[1] - 32)
    if capitals and cursor < end and (is_digit(cursor[0]) or cursor[0] == c'_'):  # `B1` is not `B`
        name[0] = UNKNOWN
        while cursor < end and (is_letter(cursor[0]) or is_digit(cursor[0]) or cursor[0] == c'_'):
            cursor += 1
    return cursor


cdef inline int peek_property(Cursor cursor, Cursor end) noexcept nogil:
    """Return the identifier of the property at `cursor`, after any whitespace, or 0."""
    cdef int name
    end = limit_lookahead(cursor, end)
    cursor = skip_space(read_name(skip_space(cursor, end), end, &name), end)
    return name if cursor < end and cursor[0] == c'[' else 0


cdef inline int peek_first_property(Cursor tree, Cursor end) noexcept nogil:
    """Return the identifier of the first property in the tree whose `(` is at `tree`, or 0."""
    cdef Cursor cursor = skip_space(tree + 1, end)
    return peek_property(cursor + (cursor < end and cursor[0] == c';'), end)


cdef inline bint is_node_start(Cursor cursor, Cursor end) noexcept nogil:
    """Return whether the text after a semicolon is a node, and not prose."""
    cursor = skip_space(cursor, end)
    return cursor == end or cursor[0] in b";()" or peek_property(cursor, end) != 0


cdef inline bint is_tree_start(Cursor cursor, Cursor end) noexcept nogil:
    """Return whether the text after an opening parenthesis is a game tree, and not prose."""
    cursor = skip_space(cursor, end)
    return is_node_start(cursor + 1, end) if cursor < end and cursor[0] == c';' else peek_property(cursor, end) != 0


cdef inline int find_root_properties(Cursor cursor, Cursor end) noexcept nogil:
    """Return the *_PROPERTY flags of the node after an opening parenthesis, or 0 if that node has a move."""
    cdef int name = 0, parentheses = 0, flags = 0, flag
    cdef bint is_first = True
    cursor = skip_space(cursor, end)
    end = limit_lookahead(cursor, end)
    if cursor < end and cursor[0] == c';':
        cursor += 1
    while cursor < end and cursor[0] not in b";()" and parentheses < MAX_PARENTHESES:
        if cursor[0] == c'[':
            if name == B or name == W:
                return 0
            flag = (
                FORMAT_PROPERTY if name == GM or name == FF else SIZE_PROPERTY if name == SZ
                else PLAYER_PROPERTY if name == PB or name == PW else 0
            )
            flags |= flag | (LATER_PROPERTY if flag and not is_first else 0)
            is_first = False
            while cursor < end and cursor[0] != c']' and parentheses < MAX_PARENTHESES:
                parentheses += cursor[0] == c'('
                cursor += 2 if cursor[0] == c'\\' and cursor + 1 < end else 1
        elif is_letter(cursor[0]):
            cursor = read_name(cursor, end, &name)
        else:
            cursor += 1
    return flags


cdef inline Cursor skip_tree(Cursor cursor, Cursor end, int* parentheses) noexcept nogil:
    """Return the position after the tree whose `(` is at `cursor`, or NULL if it does not close before `end`.

    Adds each `(` to `parentheses`, and also returns NULL when that exceeds MAX_TREE_PARENTHESES.
    """
    cdef int depth = 0
    cdef bint in_value = False
    while cursor < end and parentheses[0] <= MAX_TREE_PARENTHESES:
        parentheses[0] += cursor[0] == c'('
        if in_value:
            in_value = cursor[0] != c']'
            cursor += cursor[0] == c'\\' and cursor + 1 < end
        else:
            in_value = cursor[0] == c'['
            depth += (cursor[0] == c'(') - (cursor[0] == c')')
            if depth == 0:
                return cursor + 1
        cursor += 1
    return NULL


cdef inline bint is_enclosed(Cursor cursor, Cursor end) noexcept nogil:
    """Return whether the tree at `cursor` is a variation: its parent closes after it, or a variation follows."""
    cdef int parentheses = 0
    end = limit_lookahead(cursor, end, MAX_TREE_LOOKAHEAD)
    while True:
        cursor = skip_tree(cursor, end, &parentheses)
        if cursor == NULL:
            return False
        cursor = skip_space(cursor, end)
        if cursor == end or cursor[0] != c'(':
            return cursor < end and cursor[0] == c')'
        if peek_first_property(cursor, end) in (B, W):
            return True


cdef inline Cursor skip_quoted_tree(Cursor cursor, Cursor end) noexcept nogil:
    """Return the position after the tree at `cursor` if a value's `]` follows it, and otherwise NULL."""
    cdef int parentheses = 0
    end = limit_lookahead(cursor, end, MAX_TREE_LOOKAHEAD)
    cdef Cursor tree_end = skip_tree(cursor, end, &parentheses)
    while tree_end != NULL:
        cursor = tree_end
        while cursor < end and cursor[0] not in b"[]" and not (cursor[0] == c'(' and is_tree_start(cursor + 1, end)):
            cursor += 1
        if cursor == end or cursor[0] != c'(':
            return tree_end if cursor < end and cursor[0] == c']' else NULL
        tree_end = skip_tree(cursor, end, &parentheses)
    return NULL


cdef inline bint is_tree_continuation(Cursor cursor, Cursor end) noexcept nogil:
    """Return whether the text after a closing bracket is SGF syntax."""
    cursor = skip_space(cursor, end)
    end = limit_lookahead(cursor, end)
    while cursor < end and cursor[0] == c')':
        cursor = skip_space(cursor + 1, end)
    if cursor == end or cursor[0] == c'[':
        return True
    if cursor[0] == c';':
        return is_node_start(cursor + 1, end)
    return is_tree_start(cursor + 1, end) if cursor[0] == c'(' else peek_property(cursor, end) != 0


cdef inline bint is_followed_by_move(Cursor cursor, Cursor end) noexcept nogil:
    """Return whether a move precedes the next tree, in which case a closing parenthesis was stray text."""
    cdef int name, parentheses = 0
    cursor = skip_space(cursor, end)
    if cursor < end and cursor[0] == c')':
        return False
    end = limit_lookahead(cursor, end)
    while cursor < end and parentheses < MAX_PARENTHESES and not (cursor[0] == c'(' and is_tree_start(cursor + 1, end)):
        parentheses += cursor[0] in b"()"
        if cursor[0] == c';':
            name = peek_property(cursor + 1, end)
            if name == B or name == W:
                return True
        cursor += 1
    return False


cdef inline Cursor recover_value_end(Cursor first_close, Cursor stop) noexcept nogil:
    """Return the end of a value that reaches `stop`: a nearby `]` that was skipped as text, or `stop`."""
    return first_close if first_close != NULL and stop - first_close <= MAX_LOOKAHEAD else stop


cdef inline bint is_record_after_truncation(Cursor tree, Cursor first_close, Cursor end) noexcept nogil:
    """Return whether the `(` at `tree`, inside a value, starts a record. `C[(;SZ[]` is a valid comment."""
    cdef int flags = find_root_properties(tree + 1, end)
    if flags & LATER_PROPERTY:
        return first_close[-1] != c'[' or peek_first_property(tree, end) not in (GM, FF, SZ)
    return flags and first_close[-1] != c'[' and tree[-1] in b"\r\n"


cdef inline Cursor find_complex_value_end(Cursor cursor, Cursor end) noexcept nogil:
    """Return the end of the value at `cursor`: its `]`, or, if it is truncated, `end` or the next record's `(`.

    An unescaped `]` is text if it matches a `[` in the value and no SGF syntax follows it, or if it is
    part of a complete tree that the value quotes.
    """
    cdef Py_ssize_t open_brackets = 0
    cdef Cursor tree = NULL, first_close = NULL, quote_end
    while cursor < end:
        if cursor[0] == c']':
            if open_brackets and tree != NULL:
                quote_end = skip_quoted_tree(tree, end)
                if quote_end != NULL and quote_end > cursor:
                    cursor, tree, open_brackets = quote_end, NULL, 0
                    continue
                if is_record_after_truncation(tree, cursor, end):
                    return recover_value_end(first_close, tree)
            if not open_brackets or is_tree_continuation(cursor + 1, end):
                return cursor
            if first_close == NULL:
                first_close = cursor
            open_brackets -= 1
            tree = NULL
        elif cursor[0] == c'[':
            open_brackets += 1
        elif cursor[0] == c'(':
            if is_tree_start(cursor + 1, end):
                tree = cursor
        elif cursor[0] == c'\\' and cursor + 1 < end and cursor[1] != c'(':
            cursor += 1
            if cursor[0] == c']':
                open_brackets -= open_brackets > 0
                tree = NULL
        cursor += 1
    return recover_value_end(first_close, end)


cdef inline Cursor find_value_end(Cursor cursor, Cursor end) noexcept nogil:
    """Return the end of the value at `cursor`. Most values have no special character before their `]`."""
    while cursor < end and cursor[0] not in b"[]\\(":
        cursor += 1
    return cursor if cursor < end and cursor[0] == c']' else find_complex_value_end(cursor, end)
