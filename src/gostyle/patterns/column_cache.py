"""Keeps the column of each move that `fit` scanned, so that `transform` need not scan those games again."""

import weakref
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gostyle.records.games import Games

MAX_CACHED_MOVES = 1 << 25
"""At 5 bytes each."""


class MoveColumns(NamedTuple):
    """The vocabulary column and the colour of every stone played in some games."""

    columns: NDArray[np.int32]
    colors: NDArray[np.int8]
    starts: NDArray[np.int64]
    """The index of each game's first stone."""


class ColumnCache:
    """Holds the columns of a `Games` object for as long as that object exists."""

    def __init__(self) -> None:
        self._entries: weakref.WeakKeyDictionary[Games, MoveColumns] = weakref.WeakKeyDictionary()

    def store_columns(self, games: Games, columns: MoveColumns) -> None:
        self._entries[games] = columns

    def find_columns(self, selection: Games) -> MoveColumns | None:
        """Return the columns with the `starts` of `selection`, or None if its games are not cached."""
        for games, cached in list(self._entries.items()):
            if selection.n_moves.sum() < len(games):  # a scan of so few moves is faster than the look-up
                continue
            try:
                return cached._replace(starts=cached.starts[games.get_indices(selection)])
            except ValueError:
                continue
        return None
