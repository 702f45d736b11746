"""The public live board. It is in this package because it predicts moves with a model."""

from numbers import Integral
from typing import Self

import numpy as np
from numpy.typing import NDArray

from gostyle._core.patterns.live import LiveBoard
from gostyle.errors import GostyleError
from gostyle.patterns.keys import MAX_RADIUS, SYMBOLS
from gostyle.patterns.shape import Shape
lazy from gostyle.models.move_network import predict_position
lazy from gostyle.records.rank import Rank
lazy from gostyle.records.read import GameSource, to_games


class Board(LiveBoard):
    """`Board(size=19)`, of 2 to 25 lines. Points are (row, col) from the top left, and colours "B" or "W"."""

    __slots__ = ()

    @classmethod
    def from_game(cls, game: GameSource, move_number: int | None = None) -> Self:
        """Replay a game, with its handicap and setup stones.

        Parameters
        ----------
        game : a `Game`, or any source of exactly one game.
        move_number : the number of moves to play, counting passes. 0 gives the initial position, and the
            default the final one.

        Returns
        -------
        board : the position, with the history for `undo`. The side to play is that of the game's next move.

        Raises
        ------
        GostyleError : if `game` is not one game, or `move_number` is out of range.
        """
        games = to_games(game)
        if len(games) != 1:
            cause = f" ({games.problems[0]})" if games.problems and not len(games) else ""
            raise GostyleError(f"game must be one game, got {len(games):,}{cause}")
        move_count = len(games[0].moves)
        if move_number is None:
            move_number = move_count
        if not isinstance(move_number, Integral) or not 0 <= move_number <= move_count:
            raise GostyleError(f"move_number must be an integer from 0 to {move_count}, not {move_number!r}")
        board = cls(games[0].size)
        board._load_game(games.replay(), move_number)
        if not move_count and games[0].handicap:
            board.set_up(to_play="W")
        return board

    def shape(self, row: int, col: int, color: str | int | None = None, radius: int = MAX_RADIUS) -> Shape:
        """Return the shape that a stone on this empty point would make."""
        return Shape(*self.features(row, col, color).key, radius)

    def predict_moves(self, rank: Rank | str | float = "5k") -> NDArray[np.float32]:
        """Predict where a human player of `rank` would play next.

        Parameters
        ----------
        rank : text such as "5k", "3d" or "9p", a `Rank`, or its value.

        Returns
        -------
        probabilities : float32 array of shape (size, size) for the side to play. It is 0 where a move is
            illegal, and sums to 1 if any move is legal.

        Raises
        ------
        GostyleError : if `rank` is invalid, or there is no network for this board size.
        """
        color = 1 if self.to_play == "B" else 2
        probabilities = predict_position(self._get_events(), self.size, color, rank)
        probabilities *= [[self.is_legal(row, col) for col in range(self.size)] for row in range(self.size)]
        return probabilities / (probabilities.sum() or 1)

    def __str__(self) -> str:
        """`X` is black and `O` white."""
        return "\n".join(" ".join(SYMBOLS[color] for color in row) for row in self.to_array().tolist())

    def __repr__(self) -> str:
        return f"<Board {self.size}x{self.size}, {self.to_play} to play>"
