"""Position search: the games in which part of the board equals a diagram, and what was played next."""

from dataclasses import asdict, dataclass, fields
from functools import cached_property
from typing import Any, Literal
lazy from concurrent.futures import Executor

import numpy as np
from numpy.typing import NDArray

from gostyle.errors import GostyleError
from gostyle.patterns.grouping import get_side_ranks, get_years, sum_by_group
from gostyle.patterns.jobs import Job, Progress
from gostyle.patterns.keys import Offset
from gostyle.patterns.matching import (
    BLACK,
    WHITE,
    MatchTable,
    MoveTable,
    Orientation,
    list_orientations,
    match_orientations,
    select_distinct,
)
from gostyle.patterns.position_diagram import PositionDiagram, parse_position_diagram
from gostyle.records.games import Games
from gostyle.records.rank import Rank
from gostyle.records.read import GameSource, to_games

LABELS = "abcdefghijklmnpqrstuvwyz"
"""Without the wildcards x and o."""
DISPLAYED_POINT_COUNT = 10
_CONTINUATION_HEADER = ("move", "color", "count", "wins")


@dataclass(frozen=True)
class Continuation:
    """A stone that was played in the diagram's area while the area equalled the diagram."""

    label: str | None
    """The letter of its point in the picture. Only the 24 most frequent points have one."""
    row: int
    """In the diagram, from 0 at the top left; edge marks do not count."""
    col: int
    color: Literal["X", "O"]
    count: int
    win_rate: float | None
    """The fraction that `color` won, among the games with a winner. None if no game has one."""


@dataclass(frozen=True)
class Frequency:
    """The number of games that contain a position, and the number searched."""

    count: int
    games: int

    @property
    def fraction(self) -> float:
        return self.count / self.games if self.games else 0.0

    def __str__(self) -> str:
        return f"{self.count:,} of {self.games:,} games ({self.fraction:.1%})"


@dataclass(frozen=True, eq=False, repr=False)
class PositionMatches:
    """The result of `search_position`. It prints as a lettered diagram, and a notebook draws it.

    Its length is the number of matches. A game can match several times, in different parts of the board.
    """

    games: Games
    """The games that were searched."""
    diagram: PositionDiagram
    """After its numbered moves. `str()` gives its text."""
    _orientations: list[Orientation]
    _automorphisms: list[Orientation]
    _matches: MatchTable
    _moves: MoveTable

    def __len__(self) -> int:
        return len(self.game)

    @property
    def game(self) -> NDArray[np.int32]:
        """For each match, the index of its game in `games`."""
        return self._matches.game

    @property
    def move_number(self) -> NDArray[np.int32]:
        """For each match, the move that completed the position; 0 for the initial position."""
        return self._matches.move_number

    @cached_property
    def x_color(self) -> NDArray[np.int8]:
        """For each match, the colour of X: 1 black, 2 white."""
        x_colors = np.array([orientation.x_color for orientation in self._orientations], np.int8)
        return x_colors[self._matches.orientation]

    @cached_property
    def matched_games(self) -> Games:
        """The games that contain the position, each once."""
        return self.games[self._has_match.any(axis=1)]

    @property
    def frequency(self) -> Frequency:
        """The `count` of matched games, the number of `games` searched, and their `fraction`."""
        return Frequency(len(self.matched_games), len(self.games))

    @cached_property
    def continuations(self) -> list[Continuation]:
        """Most frequent first. Continuations that a symmetry of the diagram exchanges are merged."""
        keys, width = self._move_keys, self.diagram.cells.shape[1]
        winners = self.games.winners[self.game][self._moves.match]
        counts = np.bincount(keys)
        wins, decided = (np.bincount(keys, mask) for mask in (winners == self._moves.color, winners != 0))
        order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)].tolist()
        moves = [_decode_key(key, self.diagram) for key in order]
        labels = dict(zip(dict.fromkeys(row * width + col for _, row, col in moves), LABELS, strict=False))
        return [
            Continuation(
                labels.get(row * width + col),
                row,
                col,
                color,
                int(counts[key]),
                float(wins[key] / decided[key]) if decided[key] else None,
            )
            for key, (color, row, col) in zip(order, moves, strict=True)
        ]

    def by_year(self) -> dict[int, Frequency]:
        """Return the frequency in each year, earliest first. Games without a date are excluded."""
        sums = sum_by_group(get_years(self.games), self._has_match.any(axis=1), np.ones(len(self.games)))
        return {year: Frequency(*counts) for year, counts in sums.items()}

    def by_rank(self) -> dict[Rank, Frequency]:
        """Return how often players of each recorded rank had the position as X, weakest first."""
        is_searched = (3 - self.games.sides[:, None]) != (BLACK, WHITE)
        sums = sum_by_group(get_side_ranks(self.games), self._has_match.ravel(), is_searched.ravel())
        return {rank: Frequency(*counts) for rank, counts in sums.items()}

    def columns(self, table: str = "matches") -> dict[str, Any]:
        """Return one of the tables as columns, for `pandas.DataFrame`.

        Parameters
        ----------
        table : "matches", "continuations", "years", "ranks", or "moves", which has a row for each stone
            that `continuations` counts.

        Returns
        -------
        columns : a sequence for each column name.

        Raises
        ------
        GostyleError : if `table` is unknown.
        """
        match table:
            case "matches":
                return {name: getattr(self, name) for name in ("game", "move_number", "x_color")}
            case "moves":
                return self._get_move_columns()
            case "continuations":
                names = [field.name for field in fields(Continuation)]
                return {name: [getattr(move, name) for move in self.continuations] for name in names}
            case "years":
                return _to_frequency_columns("year", self.by_year())
            case "ranks":
                return _to_frequency_columns("rank", {str(rank): f for rank, f in self.by_rank().items()})
        raise GostyleError(f"table must be matches, moves, continuations, years or ranks, not {table!r}")

    def to_dict(self) -> dict[str, Any]:
        """Return the diagram and the tables as JSON values. Each match names its game's `source`."""
        sources = self.games[self.game].sources
        matches = zip(sources, self.move_number.tolist(), self.x_color.tolist(), strict=True)
        return {
            "diagram": str(self.diagram).splitlines(),
            "frequency": asdict(self.frequency),
            "continuations": [asdict(move) for move in self.continuations],
            "years": [{"year": year, **asdict(value)} for year, value in self.by_year().items()],
            "ranks": [{"rank": str(rank), **asdict(value)} for rank, value in self.by_rank().items()],
            "matches": [
                {"source": source, "move_number": number, "x_color": " BW"[color]}
                for source, number, color in matches
            ],
        }

    def to_text(self, point_count: int = DISPLAYED_POINT_COUNT) -> str:
        """Return the diagram with its `point_count` most frequent points lettered, and their table."""
        rows = self._format_rows(point_count)
        table = [f"{label:4}  {color:5}  {count:>9}  {wins:>4}" for label, color, count, wins in rows]
        parts = self.diagram.to_text(self._get_labels(point_count)), f"In {self.frequency}.", "\n".join(table)
        return "\n\n".join(parts if len(rows) > 1 else parts[:2])

    def to_svg(self, point_count: int = DISPLAYED_POINT_COUNT) -> str:
        """Return the diagram as SVG with its `point_count` most frequent points lettered. X is Black."""
        return self.diagram.to_svg(self._get_labels(point_count))

    def __str__(self) -> str:
        return self.to_text()

    def __repr__(self) -> str:
        return f"<PositionMatches: {len(self):,} in {self.frequency}>"

    def _repr_html_(self) -> str:
        header, *rows = self._format_rows(DISPLAYED_POINT_COUNT)
        body = "".join(f"<tr><td>{'</td><td>'.join(row)}</td></tr>" for row in rows)
        return (
            f'<div style="display:flex;flex-wrap:wrap;gap:1em;align-items:start">{self.to_svg()}'
            f"<table><caption>In {self.frequency}. X is Black.</caption>"
            f"<tr><th>{'</th><th>'.join(header)}</th></tr>{body}</table></div>"
        )

    def _list_lettered(self, point_count: int) -> list[tuple[str, Continuation]]:
        lettered = [(move.label, move) for move in self.continuations if move.label]
        return sorted(
            (pair for pair in lettered if pair[0] in LABELS[:point_count]), key=lambda pair: pair[0]
        )

    def _get_labels(self, point_count: int) -> dict[Offset, str]:
        return {(move.row, move.col): label for label, move in self._list_lettered(point_count)}

    def _format_rows(self, point_count: int) -> list[tuple[str, str, str, str]]:
        return [_CONTINUATION_HEADER] + [
            (label, move.color, f"{move.count:,}", "-" if move.win_rate is None else f"{move.win_rate:.0%}")
            for label, move in self._list_lettered(point_count)
        ]

    @cached_property
    def _has_match(self) -> NDArray[np.bool_]:
        """Shape (n_games, 2): whether Black, and whether White, had the position as X."""
        has_match = np.zeros((len(self.games), 2), bool)
        has_match[self.game, self.x_color - 1] = True
        if any(automorphism.x_color == WHITE for automorphism in self._automorphisms):
            has_match |= has_match[:, ::-1]
        return has_match

    @cached_property
    def _move_keys(self) -> NDArray[np.intp]:
        """For each stone played, the minimum key among the continuations that are symmetric to it."""
        height, width = self.diagram.cells.shape
        keys = np.zeros((2, height + 2, width + 2), np.intp)  # by X or O, and cell of the matcher's grid
        keys[:, 1:-1, 1:-1] = np.arange(2 * height * width).reshape(2, height, width)[..., ::-1]
        keys = keys.reshape(2, -1)
        images = [
            keys[:: 1 if each.x_color == BLACK else -1, each.cell_indices.ravel()]
            for each in self._automorphisms
        ]
        canonical_keys = np.min(images, axis=0)
        cell_indices = np.array([orientation.cell_indices.ravel() for orientation in self._orientations])
        match, is_o = self._moves.match, self._moves.color != self.x_color[self._moves.match]
        cells = cell_indices[self._matches.orientation[match], self._moves.cell_index]
        return canonical_keys[is_o.view(np.int8), cells]

    def _get_move_columns(self) -> dict[str, NDArray[Any]]:
        is_o, row, reversed_col = np.unravel_index(self._move_keys, (2, *self.diagram.cells.shape))
        return {
            "match": self._moves.match,
            "game": self.game[self._moves.match],
            "move_number": self._moves.move_number,
            "color": np.array(["X", "O"])[is_o],
            "row": row,
            "col": self.diagram.cells.shape[1] - 1 - reversed_col,
        }


def _decode_key(key: int, diagram: PositionDiagram) -> tuple[Literal["X", "O"], int, int]:
    """Keys order X before O, then top to bottom, then right to left, as Go convention does."""
    width = diagram.cells.shape[1]
    is_o, index = divmod(key, diagram.cells.size)
    return "O" if is_o else "X", index // width, width - 1 - index % width


def _to_frequency_columns[K](name: str, frequencies: dict[K, Frequency]) -> dict[str, list[Any]]:
    columns = ("count", "games", "fraction")
    return {name: list(frequencies)} | {c: [getattr(f, c) for f in frequencies.values()] for c in columns}


def search_position(
    games: GameSource,
    diagram: str | PositionDiagram,
    workers: int | None = None,
    *,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> PositionMatches:
    """Find a position under the 8 symmetries, with X as either colour, and count its continuations.

    Parameters
    ----------
    games : `Games`, one `Game`, or any source that `read_games` takes. In a sample, X is the player.
    diagram : rows of `X` and `O` for stones, `.` for empty, `x` for X or empty, `o` for O or empty and `?`
        for anything, with `|` and `-` for edges; or a diagram from Sensei's Library. Numbered moves are
        played first.
    workers : the number of threads, or of the executor's task slots.
    executor : runs the batches instead of gostyle's threads.
    progress : called with the number of games searched so far.

    Returns
    -------
    matches : the matches, with their continuations and their frequency by year and rank.

    Raises
    ------
    GostyleError : if `diagram` is malformed.
    """
    if not isinstance(diagram, PositionDiagram):
        diagram = parse_position_diagram(diagram)
    games = to_games(games)
    orientations = list_orientations(diagram.to_grid())
    automorphisms = [
        orientation
        for orientation in orientations
        if orientation.get_key() == orientations[0].get_key()
        and (orientation.x_color == BLACK or not games.is_sample)
    ]
    distinct = select_distinct(orientations, merge_colors=not games.is_sample)
    matches, moves = match_orientations(games, distinct, Job(workers, executor, progress))
    return PositionMatches(games, diagram, distinct, automorphisms, matches, moves)
