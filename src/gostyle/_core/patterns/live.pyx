"""A board with legality checks and undo, for use from Python. Every method holds the GIL throughout."""

import numpy as np

cimport cython
from libc.stdint cimport uint16_t, uint32_t, uint64_t
from libc.stdlib cimport free, malloc, realloc

from gostyle._core.board cimport (
    ATARI, ATARI_ESCAPE, BLACK, CAPTURE, COLOR_SHIFT, EMPTY, MARGIN, MAX_SIZE, MIN_SIZE, PASS, POINT_MASK,
    SELF_ATARI, SETUP, WHITE, Board,
    chain_of, clear, col_of, color_of, copy_board, is_playable, is_suicide, neighbor, place, play, point_at, row_of,
    set_up,
)
from gostyle._core.move cimport Move, play_move
from gostyle._core.replay cimport Replay, stones_of
from gostyle._core.shapes cimport row_table

from gostyle.errors import GostyleError

cdef dict COLORS = {"B": BLACK, "b": BLACK, BLACK: BLACK, "W": WHITE, "w": WHITE, WHITE: WHITE}
cdef tuple FLAG_NAMES = ("capture", "atari_escape", "self_atari", "atari")
cdef tuple DISTANCE_NAMES = ("edge_distance", "last_distance", "second_last_distance")


class IllegalMoveError(GostyleError):
    """The point is off the board or occupied, or the move is suicide or retakes a ko at once."""


@cython.final
@cython.freelist(8)
cdef class MoveFeatures:
    """The pattern features of one move, named and defined as the columns of a `Scan`."""

    cdef Move move
    cdef tuple captured_points

    def __cinit__(self):
        self.captured_points = ()

    @property
    def captured(self):
        """The (row, col) of each of the opponent's stones that the move captured, in row order."""
        return list(self.captured_points)

    @property
    def capture(self):
        return self.move.flags & CAPTURE != 0

    @property
    def atari(self):
        return self.move.flags & ATARI != 0

    @property
    def atari_escape(self):
        return self.move.flags & ATARI_ESCAPE != 0

    @property
    def self_atari(self):
        return self.move.flags & SELF_ATARI != 0

    @property
    def edge_distance(self):
        return self.move.edge_distance

    @property
    def last_distance(self):
        return self.move.last_distance

    @property
    def second_last_distance(self):
        return self.move.second_last_distance

    @property
    def key(self):
        """The two words of the shape of radius 9, as in a row of `Scan.keys`."""
        return self.move.key.high, self.move.key.low

    def to_dict(self):
        """Return every feature by name, as JSON values. `key` and each point of `captured` are lists."""
        features = {name: getattr(self, name) for name in FLAG_NAMES + DISTANCE_NAMES}
        return features | {"key": list(self.key), "captured": [list(point) for point in self.captured]}

    def __eq__(self, other):
        return self.__getstate__() == other.__getstate__() if isinstance(other, MoveFeatures) else NotImplemented

    def __hash__(self):
        return hash(self.key)

    def __getstate__(self):
        return self.move, self.captured_points

    def __setstate__(self, state):
        self.move, self.captured_points = state

    def __reduce__(self):
        return MoveFeatures, (), self.__getstate__()

    def __repr__(self):
        flags = [name for name in FLAG_NAMES if getattr(self, name)]
        distances = [f"{name}={getattr(self, name)}" for name in DISTANCE_NAMES[:2]]
        return f"<MoveFeatures {' '.join(flags + distances)}>"


ctypedef struct Position:
    # The state that `undo` restores. Only 32-bit words, so that a history pickles as one array.
    uint32_t stones[2][MAX_SIZE]
    uint32_t last, second_last, ko, to_play
    uint32_t next_event  # the move that followed, or SETUP


cdef tuple list_captured_stones(const Board* board, const Position* previous, int color):
    """Return the points where `previous` has a stone of `color` and `board` has none."""
    cdef uint32_t removed
    cdef int row, col
    points = []
    for row in range(board.size):
        removed = previous.stones[color - 1][row] & ~<uint32_t>(board.planes[color - 1][row + MARGIN] >> MARGIN)
        if removed:
            points += [(row, col) for col in range(board.size) if removed >> col & 1]
    return tuple(points)


cdef inline int get_saved_color(const Position* position, int row, int col) noexcept:
    return BLACK if position.stones[0][row] >> col & 1 else WHITE if position.stones[1][row] >> col & 1 else EMPTY


cdef class LiveBoard:
    cdef Board* board  # two boards: the position, and a scratch copy for `features`
    cdef Position* history
    cdef Py_ssize_t depth, capacity
    cdef int ko  # the point that ko forbids to `turn`, or PASS
    cdef int turn

    def __cinit__(self):
        self.board = <Board*>malloc(2 * sizeof(Board))
        if self.board == NULL:
            raise MemoryError
        self.reset(19)

    def __init__(self, size=19):
        if not MIN_SIZE <= size <= MAX_SIZE:
            raise GostyleError(f"size must be from {MIN_SIZE} to {MAX_SIZE}, not {size}")
        self.reset(size)

    def __dealloc__(self):
        free(self.board)
        free(self.history)

    cdef void reset(self, int size) noexcept:
        clear(self.board, size)
        self.depth, self.ko, self.turn = 0, PASS, BLACK

    @property
    def size(self):
        """The number of lines."""
        return self.board.size

    @property
    def to_play(self):
        """The side to play, as "B" or "W"."""
        return "B" if self.turn == BLACK else "W"

    cdef inline int parse_color(self, color) except -1:
        if color is None:
            return self.turn
        if (code := COLORS.get(color)) is None:
            raise GostyleError(f'color must be "B" or "W", not {color!r}')
        return code

    cdef inline bint is_on_board(self, Py_ssize_t row, Py_ssize_t col) noexcept:
        return 0 <= row < self.board.size and 0 <= col < self.board.size

    cdef inline str find_violation(self, Py_ssize_t row, Py_ssize_t col, int color, bint strict):
        if not self.is_on_board(row, col):
            return "is off the board"
        cdef int point = point_at(row, col)
        if self.board.color[point] != EMPTY:
            return "is occupied"
        if strict and point == self.ko and color == self.turn:
            return "retakes a ko"
        if strict and is_suicide(self.board, point, color):
            return "is suicide"
        return None

    cdef inline int require_playable(self, Py_ssize_t row, Py_ssize_t col, int color, bint strict) except -1:
        if (violation := self.find_violation(row, col, color, strict)) is not None:
            raise IllegalMoveError(f"({row}, {col}) {violation}")
        return point_at(row, col)

    cdef Position* push_state(self, int next_event) except NULL:
        cdef Position* position
        cdef int row, plane
        if self.depth == self.capacity:
            position = <Position*>realloc(self.history, (2 * self.capacity + 256) * sizeof(Position))
            if position == NULL:
                raise MemoryError
            self.history, self.capacity = position, 2 * self.capacity + 256
        position = &self.history[self.depth]
        for plane in range(2):
            for row in range(MAX_SIZE):
                position.stones[plane][row] = <uint32_t>(self.board.planes[plane][row + MARGIN] >> MARGIN)
        position.last, position.second_last = self.board.last, self.board.second_last
        position.ko, position.to_play = self.ko, self.turn
        position.next_event = next_event
        self.depth += 1
        return position

    cdef Position* save_current_state(self) except NULL:
        """Write the current position after the end of the history, without adding a step."""
        cdef Position* position = self.push_state(SETUP)
        self.depth -= 1
        return position

    cdef MoveFeatures play_stone(self, int point, int color):
        cdef MoveFeatures features = MoveFeatures.__new__(MoveFeatures)
        cdef Position* previous = self.push_state(point | color << COLOR_SHIFT)
        cdef int direction
        features.move = play_move(row_table(), self.board, point, color)
        self.ko, self.turn = PASS, 3 - color
        if self.board.captured == 1 and features.move.flags & SELF_ATARI and chain_of(self.board, point).stones == 1:
            for direction in range(4):
                if self.board.color[neighbor(point, direction)] == EMPTY:
                    self.ko = neighbor(point, direction)
        if self.board.captured:
            features.captured_points = list_captured_stones(self.board, previous, 3 - color)
        return features

    cdef int require_on_board(self, Py_ssize_t row, Py_ssize_t col) except -1:
        if not self.is_on_board(row, col):
            raise IllegalMoveError(f"({row}, {col}) is off the board")
        return point_at(row, col)

    def is_legal(self, Py_ssize_t row, Py_ssize_t col, color=None):
        """Return False off the board, on an occupied point, for suicide, and for retaking a simple ko at once."""
        return self.find_violation(row, col, self.parse_color(color), True) is None

    def play(self, Py_ssize_t row, Py_ssize_t col, color=None, *, bint strict=True):
        """Play a stone.

        Parameters
        ----------
        row, col : the point, from 0 at the top left.
        color : "B" or "W"; by default the side to play.
        strict : if False, ko recaptures and suicide are allowed, as in records.

        Returns
        -------
        features : the move's `MoveFeatures`.

        Raises
        ------
        IllegalMoveError : if the move is not allowed.
        """
        cdef int player = self.parse_color(color)
        return self.play_stone(self.require_playable(row, col, player, strict), player)

    def features(self, Py_ssize_t row, Py_ssize_t col, color=None):
        """Return the features that a stone on this empty point would have, legal or not, without playing it."""
        cdef int player = self.parse_color(color), point = self.require_playable(row, col, player, False)
        cdef MoveFeatures features = MoveFeatures.__new__(MoveFeatures)
        copy_board(&self.board[1], self.board)
        features.move = play_move(row_table(), &self.board[1], point, player)
        if self.board[1].captured:
            features.captured_points = list_captured_stones(&self.board[1], self.save_current_state(), 3 - player)
        return features

    def pass_turn(self, color=None):
        """Pass for `color`, by default the side to play."""
        cdef int player = self.parse_color(color)
        self.push_state(PASS | player << COLOR_SHIFT)
        play(self.board, PASS, player)
        self.ko, self.turn = PASS, 3 - player

    def set_up(self, *, black=(), white=(), empty=(), to_play=None):
        """Add or remove stones at (row, col) points, as one step for `undo`. Chains without liberties are removed."""
        cdef int player = self.parse_color(to_play)
        events = []
        for color, points in ((EMPTY, empty), (BLACK, black), (WHITE, white)):
            for row, col in points:
                events.append(self.require_on_board(row, col) | color << COLOR_SHIFT | SETUP)
        cdef const uint16_t[::1] packed = np.array([*events, 0], np.uint16)
        self.push_state(SETUP)
        set_up(self.board, &packed[0], 0, len(events))
        self.ko, self.turn = PASS, player

    def undo(self):
        """Revert the last move, pass or setup. Raise GostyleError if there is none."""
        if self.depth == 0:
            raise GostyleError("there is nothing to undo")
        self.depth -= 1
        cdef Position* position = &self.history[self.depth]
        cdef int row, col, color, size = self.board.size
        clear(self.board, size)
        for row in range(size):
            for col in range(size):
                if (color := get_saved_color(position, row, col)) != EMPTY:
                    place(self.board, point_at(row, col), color)
        self.board.last, self.board.second_last = position.last & POINT_MASK, position.second_last & POINT_MASK
        self.ko, self.turn = position.ko & POINT_MASK, WHITE if position.to_play == WHITE else BLACK

    def to_array(self):
        """Return the position, of shape (size, size) with the top row first: 0 empty, 1 black, 2 white."""
        return stones_of(self.board)

    def get_chain(self, Py_ssize_t row, Py_ssize_t col):
        """Return the (row, col) of each stone in the chain at a point, in row order; [] if it is empty.

        Raises IllegalMoveError if the point is off the board.
        """
        cdef int point, chain = self.board.chain_at[self.require_on_board(row, col)]
        cdef int end = point_at(self.board.size, 0) if chain else 0
        return [(row_of(point), col_of(point)) for point in range(end) if self.board.chain_at[point] == chain]

    def get_liberties(self, Py_ssize_t row, Py_ssize_t col):
        """Return the (row, col) of each liberty of the chain at a point, in row order; [] if it is empty.

        Raises IllegalMoveError if the point is off the board.
        """
        cdef int point, chain = self.board.chain_at[self.require_on_board(row, col)]
        cdef const uint64_t* bits = self.board.chains[chain].liberty_bits
        cdef int end = point_at(self.board.size, 0) if chain else 0
        return [(row_of(point), col_of(point)) for point in range(end) if bits[point >> 6] >> (point & 63) & 1]

    def _load_game(self, Replay games not None, Py_ssize_t move_count):
        """Replace the position and history by the first `move_count` moves of the only game in `games`.

        Setup that follows the last of them is applied, and the side to play is that of the next move.
        """
        if games.n_games != 1:
            raise ValueError(f"expected 1 game, got {games.n_games}")
        cdef const uint16_t* events = &games.events[0]
        cdef Py_ssize_t i = games.starts[0], stop = games.stops[0]
        self.reset(games.sizes[0])
        while i < stop:
            if events[i] & SETUP:
                self.push_state(SETUP)
                i, self.ko = set_up(self.board, events, i, stop), PASS
                continue
            if not is_playable(self.board, events[i]):
                break
            if self.turn != color_of(events[i]):
                self.ko, self.turn = PASS, color_of(events[i])
            if move_count <= 0:
                break
            if events[i] & POINT_MASK == PASS:
                self.pass_turn()
            else:
                self.play_stone(events[i] & POINT_MASK, self.turn)
            i, move_count = i + 1, move_count - 1

    def _get_events(self):
        """Return the history as uint16 events, in the encoding of `board.pxd`."""
        cdef Py_ssize_t step
        cdef int row, col, color
        self.save_current_state()
        events = []
        for step in range(self.depth):
            if not self.history[step].next_event & SETUP:
                events.append(self.history[step].next_event)
                continue
            for row in range(self.board.size):
                for col in range(self.board.size):
                    color = get_saved_color(&self.history[step + 1], row, col)
                    if color != get_saved_color(&self.history[step], row, col):
                        events.append(point_at(row, col) | color << COLOR_SHIFT | SETUP)
        return np.array(events, np.uint16)

    def __reduce__(self):
        self.save_current_state()
        cdef Py_ssize_t n_words = (self.depth + 1) * sizeof(Position) // sizeof(uint32_t)
        return type(self), (self.size,), np.array(<uint32_t[:n_words]><uint32_t*>self.history)

    def __setstate__(self, state):
        cdef const uint32_t[:, ::1] rows = np.array(state, np.uint32).reshape(-1, sizeof(Position) // sizeof(uint32_t))
        cdef Py_ssize_t i
        self.depth = 0
        for i in range(rows.shape[0]):
            self.push_state(SETUP)
            self.history[i] = (<const Position*>&rows[i, 0])[0]
        self.undo()
