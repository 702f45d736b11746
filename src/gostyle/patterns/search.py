"""Shape search: the moves whose surroundings fit a shape or a diagram."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
lazy from concurrent.futures import Executor

import numpy as np
from numpy.typing import NDArray

from gostyle._core.patterns.matcher import AREA_FLAG, count_stones
from gostyle.patterns.diagram import Diagram, parse_diagram
from gostyle.patterns.grouping import get_side_ranks, get_years, sum_by_group
from gostyle.patterns.jobs import Job, Progress
from gostyle.patterns.matching import (
    BLACK,
    EMPTY_CELL,
    WHITE,
    Grid,
    list_orientations,
    match_orientations,
    select_distinct,
)
from gostyle.patterns.shape import Shape
from gostyle.records.game import COLORS, Color, Point
from gostyle.records.games import Games
from gostyle.records.rank import Rank
from gostyle.records.read import GameSource, to_games


@dataclass(frozen=True)
class Occurrence:
    """One move that fits."""

    source: str
    move_number: int
    """From 1, counting passes, as game viewers do."""
    color: Color
    point: Point


@dataclass(frozen=True)
class Rate:
    """The number of occurrences, and the number of moves searched."""

    count: int
    moves: int

    @property
    def per_thousand(self) -> float:
        return 1000 * self.count / self.moves if self.moves else 0.0

    def __str__(self) -> str:
        return f"{self.per_thousand:.2f} per 1,000 moves ({self.count:,} of {self.moves:,})"


@dataclass(frozen=True, eq=False, repr=False)
class Occurrences:
    """A sequence of `Occurrence`, in the order of the games. Its fields are also columns, as in a `Scan`."""

    games: Games
    game: NDArray[np.int32]
    move_number: NDArray[np.int32]
    color: NDArray[np.int32]
    row: NDArray[np.int32]
    col: NDArray[np.int32]

    def __len__(self) -> int:
        return len(self.game)

    def __getitem__(self, i: int) -> Occurrence:
        source, point = self.games[int(self.game[i])].source, (int(self.row[i]), int(self.col[i]))
        return Occurrence(source, int(self.move_number[i]), COLORS[int(self.color[i])], point)

    def __iter__(self) -> Iterator[Occurrence]:
        return map(self.__getitem__, range(len(self)))

    def columns(self) -> dict[str, NDArray[np.int32]]:
        """Return the columns, for `pandas.DataFrame`."""
        return {name: getattr(self, name) for name in ("game", "move_number", "color", "row", "col")}

    @cached_property
    def moves_searched(self) -> NDArray[np.int32]:
        """Shape (n_games, 2): Black's and White's move counts. In a sample, the opponent's count is 0."""
        return count_stones(self.games.replay()) * ((3 - self.games.sides[:, None]) != (BLACK, WHITE))

    @property
    def rate(self) -> Rate:
        """The `count` of occurrences, the number of `moves` searched, and `per_thousand`."""
        return Rate(len(self), int(self.moves_searched.sum()))

    def by_rank(self) -> dict[Rank, Rate]:
        """Return the rate for each recorded rank of the mover, weakest first. Unranked sides are excluded."""
        return self._compute_rates(get_side_ranks(self.games))

    def by_year(self) -> dict[int, Rate]:
        """Return the rate in each year, earliest first. Games without a date are excluded."""
        return self._compute_rates([year for year in get_years(self.games) for _ in range(2)])

    def _compute_rates[K: (Rank, int)](self, groups: Sequence[K | None]) -> dict[K, Rate]:
        """`groups` has an entry for Black and one for White in each game."""
        counts = np.bincount(2 * self.game + self.color - 1, minlength=len(groups))
        sums = sum_by_group(groups, counts, self.moves_searched.ravel())
        return {group: Rate(*values) for group, values in sums.items()}

    def __repr__(self) -> str:
        return f"<Occurrences: {self.rate}>"


def find_shape(
    games: GameSource,
    shape: Shape | str,
    *,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Occurrences:
    """Find the moves that fit a shape or a diagram, under the 8 symmetries and by either colour.

    Parameters
    ----------
    games : `Games`, one `Game`, or any source that `read_games` takes. In a sample, only the player's moves
        are searched.
    shape : a `Shape`, or a diagram of any outline, with `*` for the move, `X` for the mover's stones, `O` for
        the opponent's, `.` for empty, `?` for anything, and `|` and `-` for edges.
    workers : the number of threads, or of the executor's task slots.
    executor : runs the batches instead of gostyle's threads.
    progress : called with the number of games searched so far.

    Returns
    -------
    occurrences : the moves, in the order of the games.

    Raises
    ------
    GostyleError : if the diagram is malformed.
    """
    grid = _to_grid(parse_diagram(str(shape) if isinstance(shape, Shape) else shape))
    games, orientations = to_games(games), select_distinct(list_orientations(grid), merge_colors=False)
    matches, moves = match_orientations(
        games, orientations, Job(workers, executor, progress), requires_x_move=True
    )
    # A move can fit in several orientations. Sorting packed rows is faster than an argsort.
    keys = matches.game[moves.match].astype(np.int64) << 32 | moves.move_number.astype(np.int64) << 12
    keys |= moves.color << 10 | (matches.row << 5 | matches.col)[moves.match]
    keys.sort()
    keys = keys[np.diff(keys, prepend=-1) != 0]
    columns = keys >> 32, keys >> 12 & 0xFFFFF, keys >> 10 & 3, keys >> 5 & 31, keys & 31
    return Occurrences(games, *(column.astype(np.int32) for column in columns))


def _to_grid(diagram: Diagram) -> Grid:
    """Return the matcher's grid, whose area is the marked point."""
    cells = {offset: sum(1 << state for state in states) for offset, states in diagram.items()}
    cells[0, 0] = EMPTY_CELL | AREA_FLAG
    points = np.array(list(cells)) - np.min(list(cells), axis=0)
    grid = np.zeros(points.max(axis=0) + 1, np.uint8)
    grid[*points.T] = list(cells.values())
    return grid
