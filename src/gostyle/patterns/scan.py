"""The pattern features of every stone played."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from gostyle._core.common.threads import map_threads
from gostyle._core.patterns.lines import StringTable, join_rows
from gostyle._core.patterns.scan import COLUMNS, FLAGS, scan_games
from gostyle._core.shapes import key_mask
from gostyle.records.games import Games
from gostyle.records.read import GameSource, to_games

Column = tuple[StringTable, NDArray[np.integer[Any]]]
"""A column of text: its distinct strings, and the index of each row's string."""

_SPEC_CHUNK_ROWS = 1 << 13  # the text of one chunk fits in the CPU cache


class PatternspecFormatter(Protocol):
    """The part of `ShapeDictionary` that a `Scan` uses."""

    def spec_columns(self, moves: Scan) -> list[Column]: ...


@dataclass(frozen=True, eq=False, repr=False)
class Scan:
    """NumPy columns with one row for each stone played. Features describe the position just before it."""

    games: Games
    keys: NDArray[np.uint64]
    """(moves, 2): the exact key of the shape of radius 9."""
    move_number: NDArray[np.int32]
    """From 1, counting passes, as game viewers do."""
    color: NDArray[np.int8]
    """1 black, 2 white."""
    row: NDArray[np.int8]
    """From 0 at the top."""
    col: NDArray[np.int8]
    flags: NDArray[np.int8]
    """`capture`, `atari_escape`, `self_atari` and `atari`, as bits 0 to 3."""
    edge_distance: NDArray[np.int8]
    """0 on the first line."""
    last_distance: NDArray[np.int8]
    """Gridcular distance to the previous move; -1 if that was a pass or does not exist."""
    second_last_distance: NDArray[np.int8]

    def __len__(self) -> int:
        return len(self.keys)

    def __repr__(self) -> str:
        return f"<Scan of {len(self):,} moves in {len(self.games):,} games>"

    @cached_property
    def game(self) -> NDArray[np.int32]:
        """The index of the move's game in `games`."""
        return np.repeat(np.arange(len(self.games), dtype=np.int32), self.games.n_moves)

    @cached_property
    def own(self) -> NDArray[np.bool_]:
        """In a sample, whether the move is the player's. Otherwise every move counts."""
        return np.repeat(3 - self.games.sides, self.games.n_moves) != self.color

    @cached_property
    def capture(self) -> NDArray[np.bool_]:
        """An adjacent enemy chain has one liberty."""
        return self.flags & FLAGS["capture"] != 0

    @cached_property
    def atari(self) -> NDArray[np.bool_]:
        """An adjacent enemy chain has two liberties."""
        return self.flags & FLAGS["atari"] != 0

    @cached_property
    def atari_escape(self) -> NDArray[np.bool_]:
        """An adjacent own chain has one liberty, and the move extends, captures or connects."""
        return self.flags & FLAGS["atari_escape"] != 0

    @cached_property
    def self_atari(self) -> NDArray[np.bool_]:
        """The stone's chain is left with one liberty."""
        return self.flags & FLAGS["self_atari"] != 0

    def columns(self) -> dict[str, NDArray[Any]]:
        """Return every column except `keys`, for `pandas.DataFrame`. A sample also has `own`."""
        names = ["game", "move_number", *(name for name in COLUMNS if name != "flags"), *FLAGS]
        return {name: getattr(self, name) for name in names + ["own"] * self.games.is_sample}

    def shape_keys(self, radius: int) -> NDArray[np.uint64]:
        """Return the key of each move's shape.

        Parameters
        ----------
        radius : the gridcular radius, from 2 to 9.

        Returns
        -------
        keys : uint64 array of shape (n_moves, 2). Two rows are equal exactly when their shapes are.

        Raises
        ------
        ValueError : if `radius` is out of range.
        """
        mask = np.array(key_mask(radius), np.uint64)
        if radius < 9:
            return self.keys & mask
        keys = self.keys.view()
        keys.flags.writeable = False
        return keys

    def patternspecs(self, shapes: PatternspecFormatter) -> list[str]:
        """Format each move in Pachi's text form.

        Parameters
        ----------
        shapes : the `ShapeDictionary` that supplies the `s:` ids.

        Returns
        -------
        specs : a string for each move, such as `(atari:0 border:2 ldist:3 lldist:7 s:12 s:845)`.
        """
        columns, specs = shapes.spec_columns(self), []
        for start in range(0, len(self), _SPEC_CHUNK_ROWS):
            rows = slice(start, start + _SPEC_CHUNK_ROWS)
            text = join_rows((strings, indices[rows]) for strings, indices in columns)
            specs += str(text.get_bytes(), "ascii").splitlines()
        return specs


def scan(games: GameSource, workers: int | None = None) -> Scan:
    """Compute the pattern features of every stone played.

    Parameters
    ----------
    games : `Games`, one `Game`, or any source that `read_games` takes.
    workers : the number of threads; by default one for each core.

    Returns
    -------
    moves : a `Scan` with one row for each stone, in the order of the games.
    """
    games = to_games(games)
    first_rows = np.concatenate([[0], np.cumsum(games.n_moves, dtype=np.int64)])
    keys = np.empty((first_rows[-1], 2), np.uint64)
    move_number = np.empty(len(keys), np.int32)
    columns = np.empty((len(COLUMNS), len(keys)), np.int8)

    def scan_batch(batch: slice) -> None:
        rows = slice(first_rows[batch.start], first_rows[batch.stop])
        scan_games(games[batch].replay(), keys[rows], move_number[rows], columns[:, rows])

    map_threads(scan_batch, games.batches(), workers)
    return Scan(games, keys, move_number, **dict(zip(COLUMNS, columns, strict=True)))
