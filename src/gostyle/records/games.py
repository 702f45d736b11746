"""A collection of games, or a sample: games in which one side is marked as the player's."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from gostyle._core.replay import Replay
from gostyle.errors import GostyleError, UnknownPlayerError
from gostyle.records.columns import build_columns
from gostyle.records.duplicates import compute_duplicate_keys, find_duplicates
from gostyle.records.fields import parse_date, parse_winner
from gostyle.records.filters import (
    DateBound,
    check_positive_integer,
    find_newest,
    match_dates,
    match_sizes,
    remove_date_outliers,
)
from gostyle.records.game import COLORS, Game
from gostyle.records.move_lists import MoveList, read_move_lists
from gostyle.records.players import NO_PLAYER, suggest_names
from gostyle.records.rank import Rank
from gostyle.records.table import GameTable, Indices, Problem

BATCH_MOVES = 1 << 17
"""Moves in one task: a few milliseconds of work, with result columns that fit in the CPU cache."""

_BLACK, _WHITE = COLORS
_SIDES = {"b": _BLACK, "black": _BLACK, "w": _WHITE, "white": _WHITE}


class Games:
    """An immutable sequence of games, stored in columns that its selections share."""

    def __init__(
        self,
        table: GameTable,
        index: Indices | None = None,
        sides: NDArray[np.int8] | None = None,
        problems: Sequence[Problem] = (),
    ) -> None:
        self._table = table
        self._index = np.arange(len(table.rows)) if index is None else index
        self._sides = sides
        self._problems = tuple(problems)

    @staticmethod
    def from_moves(games: Iterable[MoveList], *, size: int = 19) -> Games:
        """Build games from move lists, under the rules of `read_games`.

        Parameters
        ----------
        games : iterable of lists or dicts
            A list holds moves as in `Game.moves`: ("B", (row, col)), with rows counted from the top, or
            ("W", None) for a pass. A dict has "moves", and any of "setup" (as in `Game.setup`), "size",
            "handicap", "black", "white", "black_rank", "white_rank", "komi", "date", "winner" and "source".
        size : int
            The board size of each game that gives none.

        Returns
        -------
        Games

        Raises
        ------
        GostyleError
            If a move is malformed, or a dict has an unknown key.
        """
        table, problems = read_move_lists(games, size)
        return Games(table, problems=problems)

    @property
    def problems(self) -> list[Problem]:
        """The files and records that could not be read in full, each with its `source` and `reason`."""
        return list(self._problems)

    @property
    def is_sample(self) -> bool:
        """Whether one side of each game is marked as the player's."""
        return self._sides is not None

    @property
    def sides(self) -> NDArray[np.int8]:
        """The player's colour in each game, 1 black or 2 white; all 0 unless this is a sample."""
        return np.zeros(len(self), np.int8) if self._sides is None else self._sides.copy()

    @property
    def n_moves(self) -> NDArray[np.int32]:
        """Each game's `n_moves`."""
        return self._table.get_column("n_moves", self._index)

    @property
    def sizes(self) -> NDArray[np.uint8]:
        """Each game's `size`."""
        return self._table.get_column("size", self._index)

    @property
    def handicaps(self) -> NDArray[np.uint16]:
        """Each game's `handicap`."""
        return self._table.get_column("handicap", self._index)

    @property
    def has_setup_position(self) -> NDArray[np.bool_]:
        """Whether each game is played from a set-up position other than a handicap, as a problem is."""
        return self._table.get_column("has_setup_position", self._index)

    @property
    def digests(self) -> NDArray[np.uint64]:
        """A 64-bit hash of each game's size, setup and moves, which exact copies share."""
        return self._table.get_column("digest", self._index)

    @property
    def duplicate_keys(self) -> NDArray[np.uint64]:
        """A 64-bit hash of each game's opening, shared by all the copies that `is_repeat` finds."""
        return compute_duplicate_keys(self._table, self._index)

    @property
    def dates(self) -> NDArray[np.datetime64]:
        """Each game's `date`, or NaT."""
        return self._table.parse_texts(
            self._table.get_text_codes("DT", self._index), parse_date, "datetime64[D]"
        )

    @property
    def plausible_dates(self) -> NDArray[np.datetime64]:
        """In a sample, `dates` with NaT for each date over 60 years from the median of the same player."""
        return remove_date_outliers(self.dates, self.player_ids)

    @property
    def winners(self) -> NDArray[np.int8]:
        """Each game's winner: 1 black, 2 white, or 0 if the record names none."""
        codes = self._table.get_text_codes("RE", self._index)
        return self._table.parse_texts(
            codes, lambda text: _SIDES.get(str(parse_winner(text)).lower(), 0), np.int8
        )

    @property
    def rank_values(self) -> NDArray[np.float64]:
        """Shape (n_games, 2): the `Rank.value` of Black's and White's recorded ranks, or NaN."""
        return self._table.parse_players(self._index).get_rank_values()

    @property
    def sources(self) -> list[str]:
        """Each game's `source`."""
        return self._table.format_sources(self._index)

    @property
    def source_roots(self) -> tuple[str, ...]:
        """The arguments of `read_games`, one of which is a prefix of each game's and problem's `source`."""
        files = (
            self._table.files[i] for i in np.unique(self._table.get_column("file", self._index)).tolist()
        )
        return tuple(dict.fromkeys(chain((file.root for file in files), self._table.problem_roots)))

    @property
    def ranks(self) -> list[Rank | None]:
        """In a sample, the player's recorded rank in each game."""
        columns = self._require_sides() - _BLACK
        return self._table.parse_players(self._index).get_ranks()[np.arange(len(self)), columns].tolist()

    @property
    def player_ids(self) -> NDArray[np.int32]:
        """In a sample, the player's index in `player_names`, or -1 where the record has no name."""
        return self._table.player_index.player_ids[self._index, self._require_sides() - _BLACK]

    @property
    def opponent_ids(self) -> NDArray[np.int32]:
        """In a sample, the opponent's index in `player_names`, or -1 where the record has no name."""
        return self._table.player_index.player_ids[self._index, _WHITE - self._require_sides()]

    @property
    def player_names(self) -> list[str]:
        """The name for each player id. A selection has all the names of its collection."""
        return list(self._table.player_index.names)

    def _require_sides(self) -> NDArray[np.int8]:
        if self._sides is None:
            raise GostyleError("these games are not a sample; choose a player with played_by()")
        return self._sides

    def columns(self) -> dict[str, NDArray[Any]]:
        """Export the headers as arrays, for `pandas.DataFrame`.

        Returns
        -------
        dict of str to ndarray
            One array for each header attribute of `Game`, with None, NaN or NaT for a missing value. A rank
            is text, with its number in `black_rank_value` or `white_rank_value`. A sample also has `side`.
        """
        columns = build_columns(self._table, self._index)
        if self._sides is not None:
            columns["side"] = np.array([None, *COLORS.values()], object)[self._sides]
        return columns

    def __len__(self) -> int:
        return len(self._index)

    def __iter__(self) -> Iterator[Game]:
        return (
            Game(self._table, *pair) for pair in zip(self._index.tolist(), self.sides.tolist(), strict=True)
        )

    @overload
    def __getitem__(self, key: int | np.integer[Any]) -> Game: ...
    @overload
    def __getitem__(self, key: slice | Sequence[int] | NDArray[Any]) -> Games: ...
    def __getitem__(self, key: Any) -> Game | Games:
        """Return one game, or the games that a slice, indices or a mask select."""
        if isinstance(key, int | np.integer):
            return Game(
                self._table, int(self._index[key]), 0 if self._sides is None else int(self._sides[key])
            )
        if not isinstance(key, slice):
            key = np.asarray(key) if len(key) else np.empty(0, np.intp)
            if key.ndim != 1:
                raise IndexError(f"indices or a mask must have 1 dimension, got shape {key.shape}")
        sides = None if self._sides is None else self._sides[key]
        return Games(self._table, self._index[key], sides, self._problems)

    def get_indices(self, selection: Games) -> Indices:
        """Return the first index here of each game of `selection`, which must derive from these games."""
        keys, selected_keys = self._index, selection._index
        if self.is_sample and selection.is_sample:
            keys, selected_keys = 2 * keys + self.sides, 2 * selected_keys + selection.sides
        if selection._table is not self._table or not np.isin(selected_keys, keys).all():
            raise ValueError("selection contains games that were not selected from these games")
        unique_keys, first_indices = np.unique(keys, return_index=True)
        return first_indices[np.searchsorted(unique_keys, selected_keys)]

    def is_repeat(self) -> NDArray[np.bool_]:
        """Mark the duplicates: exact, rotated, mirrored or truncated copies of another game.

        The longest copy is not marked, or the first of several. A truncated copy has at least 40 moves, or 20
        with the same names and date. In a sample, copies also have the same side, and a game with one name
        on both sides counts once.

        Returns
        -------
        ndarray of bool, shape (n_games,)
        """
        is_repeat = find_duplicates(self._table, self._index, self.sides)
        return is_repeat | self._find_self_play() if self.is_sample else is_repeat

    def distinct(self) -> Games:
        """Return the games that `is_repeat` does not mark."""
        return self[~self.is_repeat()]

    def match(
        self,
        *,
        since: DateBound | None = None,
        until: DateBound | None = None,
        last: int | None = None,
        size: int | Iterable[int] | None = None,
        opponent: str | Iterable[str] | None = None,
    ) -> NDArray[np.bool_]:
        """Return the mask of the games that `filter` selects with the same arguments."""
        mask = np.ones(len(self), bool)
        if since is not None or until is not None:
            mask &= match_dates(self.dates, since, until)
        if size is not None:
            mask &= match_sizes(self.sizes, size)
        if opponent is not None:
            sample = self.both_sides()
            is_opponent = sample._match_names(sample.opponent_ids, opponent, "opponent")
            mask &= is_opponent if self.is_sample else is_opponent.reshape(-1, 2).any(axis=1)
        if last is not None:
            rows = np.flatnonzero(mask)[~self[mask].is_repeat()]
            mask[:] = False
            mask[rows[find_newest(self[rows].dates, check_positive_integer("last", last))]] = True
        return mask

    def filter(
        self,
        *,
        since: DateBound | None = None,
        until: DateBound | None = None,
        last: int | None = None,
        size: int | Iterable[int] | None = None,
        opponent: str | Iterable[str] | None = None,
    ) -> Games:
        """Select the games that meet every given condition.

        Parameters
        ----------
        since, until : date or str, optional
            Inclusive bounds: a date, or a period such as "2024", "2024-03" or "2024-03-05". Either excludes
            the games without a date.
        last : int, optional
            Keep this many of the newest distinct games that meet the other conditions. A game without a date
            is oldest, and among equal dates the later game in the collection is newer.
        size : int or iterable of int, optional
            Board sizes.
        opponent : str or iterable of str, optional
            Names of the other side in a sample, and of either side otherwise.

        Returns
        -------
        Games
            The selected games in their original order; possibly none.

        Raises
        ------
        GostyleError
            If an argument is malformed, or `since` is later than `until`.
        UnknownPlayerError
            If no record of the collection has the name of an `opponent`.
        """
        return self[self.match(since=since, until=until, last=last, size=size, opponent=opponent)]

    def both_sides(self) -> Games:
        """Return a sample with every game twice, as Black's and as White's. A sample stays unchanged."""
        if self._sides is not None:
            return self
        sides = np.tile(np.array([_BLACK, _WHITE], np.int8), len(self))
        return Games(self._table, np.repeat(self._index, 2), sides, self._problems)

    def player_sides(self) -> Games:
        """Return `both_sides()`, with only Black's side of a game that has one name on both sides."""
        sample = self.both_sides()
        return sample[~sample._find_self_play()]

    def _find_self_play(self) -> NDArray[np.bool_]:
        player_ids = self.player_ids
        return self._find_second_sides((player_ids == self.opponent_ids) & (player_ids != NO_PLAYER))

    def _find_second_sides(self, is_self_play: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Mark White's side of each self-play game whose Black side is in this sample too."""
        is_black = self._require_sides() == _BLACK
        return is_self_play & ~is_black & np.isin(self._index, self._index[is_self_play & is_black])

    def spelling(self, name: str) -> str:
        """Return the most frequent spelling of `name` in the collection, or `name` if it does not occur."""
        player_id = self._table.player_index.find_id(name)
        return name if player_id is None else self._table.player_index.names[player_id]

    def played_as(self, color: str) -> Games:
        """Select one colour's side of every game, whoever played it.

        Parameters
        ----------
        color : {"black", "white", "B", "W"}

        Returns
        -------
        Games
            A sample. From a sample, the games in which the player has that colour.

        Raises
        ------
        GostyleError
            If `color` has another value.
        """
        if (side := _SIDES.get(str(color).lower())) is None:
            raise GostyleError(f"color must be 'black' or 'white', got {color!r}")
        sample = self.both_sides()
        return sample[sample.sides == side]

    def played_by(self, name: str | Iterable[str]) -> Games:
        """Select the sample of one player.

        Parameters
        ----------
        name : str or iterable of str
            The player's name, in any case, or the names of several accounts.

        Returns
        -------
        Games
            A sample. A game with the player on both sides occurs once, as Black's.

        Raises
        ------
        UnknownPlayerError
            If one of the names has no game.
        """
        sample = self.both_sides()
        player_ids = sample.player_ids
        names = _list_names(name, "name")
        mask = sample._match_names(player_ids, names, "player")
        for account in names:
            if self._table.player_index.find_id(account) not in player_ids:
                raise UnknownPlayerError(f"no player named {account!r}; {self._suggest_names(account)}")
        return sample[mask & ~sample._find_second_sides(mask)]

    def _match_names(
        self, ids: NDArray[np.int32], names: str | Iterable[str], role: str
    ) -> NDArray[np.bool_]:
        mask = np.zeros(len(ids), bool)
        for name in _list_names(names, role):
            if (player_id := self._table.player_index.find_id(name)) is None:
                raise UnknownPlayerError(f"no {role} named {name!r}; {self._suggest_names(name, role)}")
            mask |= ids == player_id
        return mask

    def _suggest_names(self, name: str, role: str = "player") -> str:
        if not len(self):
            return f"no games could be read ({self._problems[0]})" if self._problems else "there are no games"
        sample = self.both_sides()
        ids = sample.opponent_ids if role == "opponent" else sample.player_ids
        counts, names = np.bincount(ids[ids != NO_PLAYER]), self._table.player_index.names
        ranking = sorted(np.flatnonzero(counts).tolist(), key=lambda i: (-counts[i], names[i]))
        return suggest_names(name, (names[i] for i in ranking))

    def by_player(self, min_games: int = 1) -> dict[str, Games]:
        """Split the games by player.

        Parameters
        ----------
        min_games : int
            Players with fewer games are excluded.

        Returns
        -------
        dict of str to Games
            Each named player's sample, by descending number of games.
        """
        sample = self.player_sides()
        ids = sample.player_ids
        order = np.argsort(ids, kind="stable")
        players, starts, counts = np.unique(ids[order], return_index=True, return_counts=True)
        names = self._table.player_index.names
        included = np.flatnonzero((players != NO_PLAYER) & (counts >= min_games))
        return {
            names[players[i]]: sample[order[starts[i] : starts[i] + counts[i]]]
            for i in sorted(included.tolist(), key=lambda i: (-counts[i], names[players[i]]))
        }

    def batches(self, moves: int = BATCH_MOVES) -> list[slice]:
        """Return consecutive slices that cover the games, each with about `moves` moves."""
        batch_numbers = np.cumsum(self.n_moves + 1, dtype=np.int64) // moves
        edges = [0, *(np.flatnonzero(np.diff(batch_numbers)) + 1).tolist(), len(self)]
        return [slice(start, stop) for start, stop in pairwise(edges) if start < stop]

    def replay(self) -> Replay:
        """Return the games in the form that the compiled kernels take."""
        return self._table.build_replay(self._index)

    def __reduce__(self) -> tuple[Any, ...]:
        rows, index = np.unique(self._index, return_inverse=True)
        return Games, (self._table.copy_rows(rows), index, self._sides, self._problems)

    def __repr__(self) -> str:
        problems = f", {len(self._problems):,} problems" if self._problems else ""
        return f"<Games: {'a sample of ' if self.is_sample else ''}{len(self):,}{problems}>"


def _list_names(names: str | Iterable[str], parameter: str) -> list[str]:
    result = [names] if isinstance(names, str) else list(names)
    if not result:
        raise GostyleError(f"{parameter} must contain at least one name, got {names!r}")
    return result
