# Chooses the main line of a game tree: the first variation at every branch, unless that is an undone move.
#
# Lizzie and KaTrain keep an undone move as the first variation, and continue the game in a later one. A review
# adds later variations too, which may be longer than the rest of the game, so length alone does not decide.

cdef enum:
    MAX_VARIATIONS = 100_000  # a record with more follows the first variation everywhere

    # A dead end is replaced by a line that is longer by a margin. That is MAX_MARGIN_MOVES, but for a short dead
    # end only 1/MARGIN_DIVISOR of the moves before the branch, since review lines are common late in a game.
    MAX_DEAD_END_MOVES = 8
    SHORT_DEAD_END_MOVES = 3
    MIN_MARGIN_MOVES = 10
    MAX_MARGIN_MOVES = 40
    MARGIN_DIVISOR = 4
    MARGIN_PER_UNDONE_MOVE = 3  # for a record that keeps undone moves

    # Flags of a line.
    HAS_CLOCK = 1    # BL or WL, which a server writes only for moves that were played
    HAS_PLAYERS = 2  # PB or PW
    IS_SCORED = 4    # TB or TW


ctypedef struct LineSummary:
    int move_count
    int pass_count
    int flags


ctypedef struct Variation:
    LineSummary own           # the nodes before the first child
    LineSummary continuation  # the main line from `main_child` to its end
    int main_child            # an index in `GameTree.variations`, or 0 without children
    int parent
    int preceding_move_count


ctypedef struct GameTree:
    Variation variations[MAX_VARIATIONS]  # in the order of the text; 0 is the record itself
    int count
    int current
    bint has_dead_end
    bint is_overflowed
    bint keeps_undone_moves  # written by Lizzie or KaTrain, so a dead end needs a smaller margin


cdef inline void clear_tree(GameTree* tree) noexcept nogil:
    tree.variations[0] = Variation(LineSummary(0, 0, 0), LineSummary(0, 0, 0), 0, 0, 0)
    tree.count, tree.current, tree.has_dead_end, tree.is_overflowed = 1, 0, False, False
    tree.keeps_undone_moves = False


cdef inline LineSummary* get_current_line(GameTree* tree) noexcept nogil:
    return &tree.variations[tree.current].own


cdef inline void open_variation(GameTree* tree) noexcept nogil:
    tree.is_overflowed |= tree.count == MAX_VARIATIONS
    if tree.is_overflowed:
        return
    cdef Variation* parent = &tree.variations[tree.current]
    tree.variations[tree.count] = Variation(
        LineSummary(0, 0, 0), LineSummary(0, 0, 0), 0, tree.current,
        parent.preceding_move_count + parent.own.move_count,
    )
    tree.current = tree.count
    tree.count += 1


cdef inline bint is_finished(LineSummary line) noexcept nogil:
    return line.pass_count >= 2 or line.flags & IS_SCORED


cdef inline bint is_dead_end(
    LineSummary line, LineSummary other, int preceding_move_count, bint keeps_undone_moves
) noexcept nogil:
    """Return whether `line` was undone, and the game continues in its later sibling `other`."""
    cdef int surplus = other.move_count - line.move_count
    if line.move_count > MAX_DEAD_END_MOVES or is_finished(line) or line.flags & HAS_PLAYERS:
        return False
    if (line.flags | other.flags) & HAS_CLOCK:
        return other.flags & HAS_CLOCK and surplus > 0
    if is_finished(other):
        return surplus > 0
    if keeps_undone_moves:
        return surplus >= max(MARGIN_PER_UNDONE_MOVE * line.move_count, MIN_MARGIN_MOVES)
    if line.move_count > SHORT_DEAD_END_MOVES:
        return surplus >= MAX_MARGIN_MOVES
    return surplus >= min(max(preceding_move_count // MARGIN_DIVISOR, MIN_MARGIN_MOVES), MAX_MARGIN_MOVES)


cdef inline void close_variation(GameTree* tree) noexcept nogil:
    if tree.is_overflowed or tree.current == 0:
        return
    cdef Variation* child = &tree.variations[tree.current]
    cdef Variation* parent = &tree.variations[child.parent]
    cdef LineSummary line = LineSummary(
        child.own.move_count + child.continuation.move_count,
        child.own.pass_count + child.continuation.pass_count,
        child.own.flags | child.continuation.flags,
    )
    if not parent.main_child or is_dead_end(
        parent.continuation, line, child.preceding_move_count, tree.keeps_undone_moves
    ):
        tree.has_dead_end |= parent.main_child != 0
        parent.main_child, parent.continuation = tree.current, line
    tree.current = child.parent


cdef inline bint finish_tree(GameTree* tree) noexcept nogil:
    """Close the variations that the text left open. Return whether a `main_child` is not a first child."""
    while tree.current and not tree.is_overflowed:
        close_variation(tree)
    return tree.has_dead_end and not tree.is_overflowed
