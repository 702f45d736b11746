"""Runs the matcher kernel over games, for both `find_shape` and `search_position`."""

from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gostyle._core.patterns.matcher import REGION_FLAG, Matcher
from gostyle.patterns.jobs import Job
from gostyle.patterns.keys import EMPTY, ENEMY, OFF_BOARD, OWN
from gostyle.records.games import Games

Grid = NDArray[np.uint8]
"""A diagram: each cell has bit `1 << state` set for each allowed state, or is 0 for no constraint."""

EMPTY_CELL, X_CELL, O_CELL, OFF_BOARD_CELL = (1 << state for state in (EMPTY, OWN, ENEMY, OFF_BOARD))
ANY_CELL = EMPTY_CELL | X_CELL | O_CELL
BLACK, WHITE = 1, 2
BATCH_MOVES = 1 << 19

_ROW_SHIFT, _COL_MASK = 5, 31  # the layout of a point in `board.pxd`


@dataclass(frozen=True, eq=False)
class Orientation:
    """A diagram under one symmetry and one assignment of colours."""

    grid: Grid
    """In board colours: X_CELL is black."""
    cell_indices: NDArray[np.intp]
    """For each cell of `grid`, its flat index in the original grid."""
    x_color: int

    def get_key(self) -> tuple[tuple[int, ...], bytes]:
        return self.grid.shape, self.grid.tobytes()


def list_orientations(grid: Grid) -> list[Orientation]:
    """Return `grid` under the 8 symmetries with X as Black, then with X as White. The first is `grid`."""
    swapped = grid & ~np.uint8(X_CELL | O_CELL) | (grid & X_CELL) << 1 | (grid & O_CELL) >> 1
    indices = np.arange(grid.size).reshape(grid.shape)
    return [
        Orientation(_transform_array(colored, symmetry), _transform_array(indices, symmetry), x_color)
        for (x_color, colored), symmetry in product([(BLACK, grid), (WHITE, swapped)], range(8))
    ]


def _transform_array(array: NDArray[Any], symmetry: int) -> NDArray[Any]:
    return (array.T if symmetry & 4 else array)[:: -1 if symmetry & 1 else 1, :: -1 if symmetry & 2 else 1]


def select_distinct(orientations: list[Orientation], *, merge_colors: bool) -> list[Orientation]:
    """Keep the first of equal `orientations`. Without `merge_colors`, `x_color` must be equal too."""
    distinct: dict[object, Orientation] = {}
    for orientation in orientations:
        distinct.setdefault((orientation.get_key(), merge_colors or orientation.x_color), orientation)
    return list(distinct.values())


def _find_largest_empty_region(grid: Grid) -> NDArray[np.bool_]:
    """Return the mask of the largest connected set of cells that must be empty."""
    stride, largest = grid.shape[1] + 1, 0  # the extra column separates the rows
    is_empty = np.zeros((len(grid), stride), bool)
    is_empty[:, :-1] = grid & ANY_CELL == EMPTY_CELL
    unvisited = int.from_bytes(np.packbits(is_empty, bitorder="little").tobytes(), "little")
    while unvisited.bit_count() > largest.bit_count():  # a flood fill on the bits of one integer
        previous, region = 0, unvisited & -unvisited
        while region != previous:
            previous = region
            region |= (region << 1 | region >> 1 | region << stride | region >> stride) & unvisited
        largest, unvisited = max(largest, region, key=int.bit_count), unvisited ^ region
    packed = np.frombuffer(largest.to_bytes(is_empty.size // 8 + 1, "little"), np.uint8)
    return np.unpackbits(packed, count=is_empty.size, bitorder="little").reshape(-1, stride)[:, :-1] == 1


@dataclass(frozen=True, eq=False)
class MatchTable:
    """A row for each interval of a game in which one placement of the diagram matches."""

    game: NDArray[np.int32]
    move_number: NDArray[np.int32]
    """The number of moves played when the match begins."""
    orientation: NDArray[np.int32]
    origin: NDArray[np.int32]
    """The packed point of the first area cell of the orientation."""

    @property
    def row(self) -> NDArray[np.int32]:
        return (self.origin >> _ROW_SHIFT) - 1

    @property
    def col(self) -> NDArray[np.int32]:
        return (self.origin & _COL_MASK) - 1


@dataclass(frozen=True, eq=False)
class MoveTable:
    """A row for each stone played in the area of a match."""

    match: NDArray[np.int32]
    move_number: NDArray[np.int32]
    cell_index: NDArray[np.int32]
    """Flat, in the grid of the match's orientation."""
    color: NDArray[np.int32]


def match_orientations(
    games: Games, orientations: list[Orientation], job: Job, *, requires_x_move: bool = False
) -> tuple[MatchTable, MoveTable]:
    """Search `games` for `orientations` of one diagram. In a sample, X is the player's colour."""
    region_flags = _find_largest_empty_region(orientations[0].grid).ravel() * np.uint8(REGION_FLAG)
    matcher = Matcher(
        [orientation.grid | region_flags[orientation.cell_indices] for orientation in orientations],
        [orientation.x_color for orientation in orientations],
        np.flatnonzero(np.bincount(games.sizes)).tolist(),
        requires_x_move,
    )
    batches = games.batches(BATCH_MOVES)
    match_bytes, move_bytes = bytearray(), bytearray()  # these grow in place, unlike a concatenation
    match_count = 0
    results = job.map(partial(_search_batch, matcher), (games[batch] for batch in batches))
    for batch, (matches, moves) in zip(batches, results, strict=True):
        matches[:, 0] += batch.start
        moves[:, 0] += match_count
        match_count += len(matches)
        match_bytes += matches.data
        move_bytes += moves.data
        job.report_progress(batch.stop - batch.start)
    matches, moves = (np.frombuffer(rows, np.int32).reshape(-1, 4) for rows in (match_bytes, move_bytes))
    return MatchTable(*matches.T), MoveTable(*moves.T)


def _search_batch(matcher: Matcher, games: Games) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    return matcher.search(games.replay(), games.sides)
