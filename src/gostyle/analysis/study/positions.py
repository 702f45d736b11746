"""The position in which a review move was played."""

from collections.abc import Iterator
from itertools import cycle
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gostyle.analysis.board import Board
from gostyle.analysis.review import ReviewMove
from gostyle.records.game import Color, Point


class Position(NamedTuple):
    stones: NDArray[np.int8]
    """(size, size) with the top row first: 0 empty, 1 black, 2 white."""
    last_move: Point | None
    """None after a pass, and before the first move."""

    def get_points(self, color: Color) -> list[Point]:
        return [(row, col) for row, col in np.argwhere(self.stones == (1 if color == "B" else 2)).tolist()]


def alternate_colors(first: Color) -> Iterator[Color]:
    """Yield `first` and the other colour in turn, without end."""
    return cycle(("B", "W") if first == "B" else ("W", "B"))


def build_position(move: ReviewMove) -> Position:
    """Return the position before `move`."""
    stones = Board.from_game(move.game, move.move_number - 1).to_array()
    return Position(stones, move.game.moves[move.move_number - 2][1] if move.move_number > 1 else None)
