"""A view of one row of a `GameTable`."""

import datetime
from functools import cache
from itertools import takewhile
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from gostyle._core.records.sgf import decode_event
from gostyle.records.fields import parse_date, parse_komi, parse_winner
from gostyle.records.names import parse_player
from gostyle.records.rank import Rank
from gostyle.records.table import GameTable

Color = Literal["B", "W"]
Point = tuple[int, int]
"""(row, column), from the top left corner."""

COLORS: dict[int, Color] = {1: "B", 2: "W"}


@cache
def _decode_move(event: int) -> tuple[Color, Point | None] | None:
    is_setup, color, point = decode_event(event)
    return None if is_setup else (COLORS[color], point)


class Game:
    """The main line and header of one record. A value that the record does not give is None."""

    __slots__ = ("_row", "_side", "_table")

    def __init__(self, table: GameTable, row: int, side: int = 0) -> None:
        self._table, self._row, self._side = table, row, side

    def _get_integer(self, column: str) -> int:
        return int(self._table.rows[column][self._row])

    def _get_text(self, field: str) -> str:
        return self._table.get_text(field, self._row)

    def _parse_player(self, color: Color) -> tuple[str | None, Rank | None]:
        return parse_player(self._get_text(f"P{color}"), self._get_text(f"{color}R"))

    def _get_events(self) -> list[int]:
        return self._table.events[self._get_integer("start") : self._get_integer("stop")].tolist()

    @property
    def black(self) -> str | None:
        """Black's name."""
        return self._parse_player("B")[0]

    @property
    def white(self) -> str | None:
        """White's name."""
        return self._parse_player("W")[0]

    @property
    def black_rank(self) -> Rank | None:
        """Black's recorded rank."""
        return self._parse_player("B")[1]

    @property
    def white_rank(self) -> Rank | None:
        """White's recorded rank."""
        return self._parse_player("W")[1]

    @property
    def size(self) -> int:
        """The number of lines on a side of the board."""
        return self._get_integer("size")

    @property
    def handicap(self) -> int:
        """The number of handicap stones: 0, or 2 and more."""
        return self._get_integer("handicap")

    @property
    def komi(self) -> float | None:
        """The komi, in points."""
        return parse_komi(self._get_text("KM"))

    @property
    def date(self) -> datetime.date | None:
        """The first day of play."""
        return parse_date(self._get_text("DT"))

    @property
    def winner(self) -> Color | None:
        """The winner's colour, "B" or "W"."""
        return parse_winner(self._get_text("RE"))

    @property
    def source(self) -> str:
        """The file's path, followed by `#3` for the third record of several."""
        return self._table.files[self._get_integer("file")].format_source(self._get_integer("ordinal"))

    @property
    def n_moves(self) -> int:
        """The number of stones played, excluding passes and setup or handicap stones."""
        return self._get_integer("n_moves")

    @property
    def side(self) -> Color | None:
        """The player's colour, if the game was taken from a sample."""
        return COLORS.get(self._side)

    @property
    def setup(self) -> list[tuple[Color, Point]]:
        """The handicap and setup stones that precede the first move, as (colour, (row, col))."""
        events = takewhile(lambda event: event[0], map(decode_event, self._get_events()))
        colors = {point: color for _, color, point in events}
        return [(COLORS[color], point) for point, color in colors.items() if point and color in COLORS]

    @property
    def moves(self) -> list[tuple[Color, Point | None]]:
        """Every move in order, as (colour, (row, col)), or (colour, None) for a pass."""
        return list(filter(None, map(_decode_move, self._get_events())))

    def final_board(self) -> NDArray[np.int8]:
        """Replay the game and return its final position.

        Returns
        -------
        ndarray of int8, shape (size, size)
            The top row first: 0 empty, 1 black, 2 white.
        """
        return self._table.build_replay(np.array([self._row])).final_board(0)

    def __reduce__(self) -> tuple[Any, ...]:
        return Game, (self._table.copy_rows(np.array([self._row])), 0, self._side)

    def __repr__(self) -> str:
        return f"<Game {self.black!r} vs {self.white!r}, {self.n_moves} moves on {self.size}x{self.size}>"
