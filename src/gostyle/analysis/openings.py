"""A player's usual first moves and corner sequences, and their results by colour and board size."""

from dataclasses import asdict, dataclass
from math import ceil
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gostyle.analysis.selection import select_sample
from gostyle.patterns.dictionary import require_positive
from gostyle.patterns.keys import ENEMY, OWN
from gostyle.patterns.matching import EMPTY_CELL
from gostyle.patterns.position_diagram import PositionDiagram, play_moves
from gostyle.patterns.position_search import search_position
from gostyle.records.game import COLORS, Color, Point
from gostyle.records.games import Games
from gostyle.records.read import GameSource

DEFAULT_DEPTH = 12
MAX_DEPTH = 60
"""Also the last move of a game that a corner sequence includes: later ones are not opening moves."""
MIN_GAMES_FRACTION = 0.02
"""The default `min_count`, as a fraction of a tree's games."""
MIN_CORNER_BOARD_SIZE = 13
SUMMARY_DEPTH = 4
SUMMARY_BRANCH_COUNT = 2


@dataclass(frozen=True)
class WinRecord:
    """The player's results in some games."""

    count: int
    """The number of games; in a corner sequence, of corners."""
    wins: int
    losses: int
    """Draws and games without a result count as neither."""

    @property
    def win_rate(self) -> float | None:
        """The player's wins as a fraction of wins and losses; None if there are neither."""
        return self.wins / (self.wins + self.losses) if self.wins + self.losses else None

    def to_dict(self) -> dict[str, Any]:
        """Return the fields and `win_rate` as JSON values."""
        return asdict(self) | {"win_rate": self.win_rate}


@dataclass(frozen=True)
class OpeningMove:
    """A node of an opening tree."""

    color: Color
    point: Point
    """(row, col). Symmetric moves are merged, and corner sequences are shown in the upper right."""
    record: WinRecord
    """The player's results after this sequence, whoever played its last move."""
    continuations: tuple[OpeningMove, ...]
    """Most frequent first."""

    @property
    def main_line(self) -> list[OpeningMove]:
        """This move, followed by the most frequent continuation at each step."""
        return [self, *(self.continuations[0].main_line if self.continuations else ())]

    def to_dict(self) -> dict[str, Any]:
        """Return the subtree as JSON values."""
        continuations = [move.to_dict() for move in self.continuations]
        fields = {"color": self.color, "point": list(self.point)}
        return fields | self.record.to_dict() | {"continuations": continuations}


@dataclass(frozen=True)
class Repertoire:
    """The player's results and openings with one colour on one board size."""

    size: int
    color: Color
    record: WinRecord
    """In all these games, with or without a handicap."""
    even_game_count: int
    """The number of games that start from an empty board. Only they are in the trees."""
    first_moves: tuple[OpeningMove, ...]
    """The tree of the whole board."""
    corners: tuple[OpeningMove, ...]
    """The tree of one quarter of the board, ignoring moves elsewhere. Empty below 13x13."""

    def to_dict(self) -> dict[str, Any]:
        """Return the results and both trees as JSON values."""
        return {
            "size": self.size,
            "color": self.color,
            **self.record.to_dict(),
            "even_game_count": self.even_game_count,
            "first_moves": [move.to_dict() for move in self.first_moves],
            "corners": [move.to_dict() for move in self.corners],
        }


@dataclass(frozen=True)
class Openings:
    """The result of `find_openings`."""

    player: str | None
    repertoires: tuple[Repertoire, ...]
    """The most frequent board size first, and Black before White."""

    def to_dict(self) -> dict[str, Any]:
        """Return the player and the repertoires as JSON values."""
        return {"player": self.player, "repertoires": [each.to_dict() for each in self.repertoires]}


def find_openings(
    games: GameSource,
    player: str | list[str] | None = None,
    *,
    depth: int = DEFAULT_DEPTH,
    min_count: int | None = None,
    workers: int | None = None,
) -> Openings:
    """Build the trees of a player's first moves and corner sequences, for each colour and board size.

    Parameters
    ----------
    games : `Games`, one `Game`, or any source that `read_games` takes. Duplicates count once.
    player : a name or a list of accounts. By default the player of a sample, or whoever is in most games.
    depth : the maximum number of moves in a sequence; at most 60 are used.
    min_count : the minimum count of a move. By default 2% of the tree's games, and at least 2.
    workers : the number of threads; by default one for each core.

    Returns
    -------
    openings : a `Repertoire` for each colour and board size.

    Raises
    ------
    UnknownPlayerError : if `player` is in no game, or if it is None and no player stands out.
    GostyleError : if `depth` or `min_count` is not a positive integer.
    """
    require_positive("depth", depth)
    if min_count is not None:
        require_positive("min_count", min_count)
    sample, name = select_sample(games, player)
    return Openings(name, _build_repertoires(sample.distinct(), min(depth, MAX_DEPTH), min_count, workers))


def summarize_openings(sample: Games, workers: int | None = None) -> tuple[Repertoire, ...]:
    """Return the results of a `sample` without duplicates, and the top of its trees, for a profile.

    Only the most frequent board size has trees. Each has two first moves, followed by their main lines.
    """
    return _build_repertoires(sample, SUMMARY_DEPTH, None, workers, is_summary=True)


def _build_repertoires(
    sample: Games, depth: int, min_count: int | None, workers: int | None, *, is_summary: bool = False
) -> tuple[Repertoire, ...]:
    sample = sample[~sample.has_setup_position]
    sizes, size_counts = np.unique(sample.sizes, return_counts=True)
    repertoires = []
    for size_index, size in enumerate(sizes[np.lexsort((~sizes, -size_counts))].tolist()):
        for side, color in COLORS.items():
            games = sample[(sample.sizes == size) & (sample.sides == side)]
            if not len(games):
                continue
            even_games = games[games.handicaps == 0]
            threshold = min_count or max(2, ceil(MIN_GAMES_FRACTION * len(even_games)))
            builder = _TreeBuilder(even_games, even_games.winners, side, size, threshold, is_summary, workers)
            tree_depth = 0 if is_summary and size_index else depth
            first_moves = builder.build_tree(size, tree_depth)
            corners = builder.build_tree(size // 2, tree_depth if size >= MIN_CORNER_BOARD_SIZE else 0)
            record = _count_results(games.winners, side)
            repertoires.append(Repertoire(size, color, record, len(even_games), first_moves, corners))
    return tuple(repertoires)


def _count_results(winners: NDArray[np.int8], side: int) -> WinRecord:
    counts = np.bincount(winners, minlength=3).tolist()
    return WinRecord(len(winners), wins=counts[side], losses=counts[3 - side])


@dataclass(frozen=True)
class _TreeBuilder:
    """Expands a tree with one position search for each node. In the diagrams, X is the player."""

    games: Games
    winners: NDArray[np.int8]
    side: int
    size: int
    min_count: int
    is_summary: bool
    workers: int | None

    def build_tree(self, area_size: int, depth: int) -> tuple[OpeningMove, ...]:
        """Return the tree of the upper right `area_size` lines."""
        is_whole_board = area_size == self.size
        cells = np.full((area_size, area_size), EMPTY_CELL, np.uint8)
        diagram = PositionDiagram(cells, (True, is_whole_board, is_whole_board, True))
        game_indices = np.arange(len(self.games))
        return self._expand_node(diagram, game_indices, np.zeros_like(game_indices), depth, is_root=True)

    def _expand_node(
        self,
        diagram: PositionDiagram,
        game_indices: NDArray[np.intp],
        move_numbers: NDArray[np.integer[Any]],
        depth: int,
        *,
        is_root: bool = False,
    ) -> tuple[OpeningMove, ...]:
        """Return the continuations of `diagram`, which those moves of those games completed."""
        if not depth or not len(game_indices):
            return ()
        searched_indices = np.unique(game_indices)
        matches = search_position(self.games[searched_indices], diagram, self.workers)
        moves = matches.columns("moves")
        # Another corner of the same game may reach the position in another order, which is another branch.
        match_ids = searched_indices[matches.game] << 32 | matches.move_number
        is_on_branch = np.isin(match_ids, game_indices << 32 | move_numbers, kind="sort")
        rows = np.flatnonzero(is_on_branch[moves["match"]] & (moves["move_number"] <= MAX_DEPTH))
        area_size = len(diagram.cells)
        keys = ((moves["color"] == "O") * diagram.cells.size + moves["row"] * area_size + moves["col"])[rows]
        counts = np.bincount(keys)
        frequent_keys = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts >= self.min_count)]
        branch_count = (SUMMARY_BRANCH_COUNT if is_root else 1) if self.is_summary else None

        nodes = []
        for key in frequent_keys[:branch_count].tolist():
            is_opponent, (row, col) = key >= diagram.cells.size, divmod(key % diagram.cells.size, area_size)
            child_rows = rows[keys == key]
            child_games = searched_indices[moves["game"][child_rows]]
            child = play_moves(diagram, [(ENEMY if is_opponent else OWN, (row, col))])
            nodes.append(
                OpeningMove(
                    COLORS[3 - self.side if is_opponent else self.side],
                    (row, col + self.size - area_size),
                    _count_results(self.winners[child_games], self.side),
                    self._expand_node(child, child_games, moves["move_number"][child_rows], depth - 1),
                )
            )
        return tuple(nodes)
