"""Selects the player's games, and excludes those that an estimate cannot use."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from enum import IntEnum, auto
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from gostyle.errors import NoUsableGamesError, UnknownPlayerError
from gostyle.models.serialization import BoolArray
from gostyle.records.filters import check_positive_integer, find_newest
from gostyle.records.games import Games
from gostyle.records.read import GameSource, to_games

type PlayerNames = str | Iterable[str]
"""A player's name, or the names of their accounts."""

MIN_MOVES = {19: 40, 9: 20}
"""The minimum number of stones in a usable game, for each board size that has a model."""

MAX_RECENT_GAMES = 40
MIN_RECENT_GAMES = 20
RECENT_DAYS = 365
MAX_CANDIDATES = 5


class Exclusion(IntEnum):
    """Why a game is excluded from an estimate."""

    NONE = 0
    BOARD_SIZE = auto()
    SETUP_POSITION = auto()
    TOO_SHORT = auto()
    DUPLICATE = auto()
    NON_HUMAN = auto()
    NOT_RECENT = auto()
    UNDATED = auto()
    HIGH_HANDICAP = auto()


EXCLUSION_REASONS = {
    Exclusion.BOARD_SIZE: "not 19x19",
    Exclusion.SETUP_POSITION: "set-up position",
    Exclusion.TOO_SHORT: "too short",
    Exclusion.DUPLICATE: "duplicate",
    Exclusion.NON_HUMAN: "not human play",
    Exclusion.NOT_RECENT: "not recent",
    Exclusion.UNDATED: "undated",
    Exclusion.HIGH_HANDICAP: "high handicap",
}
"""The text of each exclusion in results and in JSON."""


class AmbiguousPlayerError(UnknownPlayerError):
    """No player is in most of the games. `candidates` has the most frequent names, with their game counts."""

    candidates: list[tuple[str, int]]


@dataclass(frozen=True, eq=False)
class GameSelection:
    """A sample, with the `Exclusion` of each of its games."""

    sample: Games
    exclusions: NDArray[np.uint8]
    board_sizes: Collection[int]
    """The sizes that the caller can use."""

    @cached_property
    def indices(self) -> NDArray[np.intp]:
        """The indices in `sample` of the selected games."""
        return np.flatnonzero(self.exclusions == Exclusion.NONE)

    @cached_property
    def games(self) -> Games:
        """The selected games."""
        return self.sample[self.indices]

    @property
    def exclusion_counts(self) -> dict[str, int]:
        counts = np.bincount(self.exclusions, minlength=len(Exclusion)).tolist()
        return {reason: counts[code] for code, reason in EXCLUSION_REASONS.items() if counts[code]}

    def include_older_games(self) -> GameSelection:
        """Return the selection with the games that are excluded only because they are not recent."""
        exclusions = self.exclusions.copy()
        exclusions[exclusions == Exclusion.NOT_RECENT] = Exclusion.NONE
        return replace(self, exclusions=exclusions)

    def exclude(self, mask: BoolArray, exclusion: Exclusion | NDArray[np.integer]) -> GameSelection:
        """Return the selection without `games[mask]`. Raises NoUsableGamesError if it would be empty."""
        if len(mask) and not mask.any():
            return self
        exclusions = self.exclusions.copy()
        exclusions[self.indices[mask]] = exclusion
        selection = replace(self, exclusions=exclusions)
        if not len(selection.indices):
            causes = ", ".join(f"{count:,} {reason}" for reason, count in selection.exclusion_counts.items())
            requirements = ", or ".join(
                f"{size}x{size} games of {MIN_MOVES[size]} moves or more" for size in self.board_sizes
            )
            raise NoUsableGamesError(
                f"no game can be used ({causes or 'there are none'}); this estimate needs {requirements}"
            )
        return selection


def _is_too_short(games: Games) -> BoolArray:
    return games.n_moves < np.where(games.sizes < 19, MIN_MOVES[9], MIN_MOVES[19])


def find_default_player(games: Games) -> str:
    """Return the player who is in more than half of the distinct named games, and in more than anyone else.

    Problems and joseki files are not counted, unless no other record names a player.
    """
    sides = games.distinct().player_sides()
    sides = sides[sides.player_ids >= 0]
    if not len(sides):
        raise UnknownPlayerError("the records name no players; choose a side by its color")
    if (is_full_game := ~sides.has_setup_position & ~_is_too_short(sides)).any():
        sides = sides[is_full_game]
    counts, names = np.bincount(sides.player_ids), games.player_names
    ranking = np.argsort(-counts, stable=True)[:MAX_CANDIDATES]
    candidates = [(names[i], int(counts[i])) for i in ranking if counts[i]]
    (name, count), *others = candidates
    if 2 * count <= len(np.unique(games.get_indices(sides))) or (others and others[0][1] == count):
        listed = ", ".join(f"{name!r} ({count:,})" for name, count in candidates)
        error = AmbiguousPlayerError(
            f"name the player, since nobody stands out; those with the most games are {listed}"
        )
        error.candidates = candidates
        raise error
    return name


def _list_accounts(player: PlayerNames) -> list[str]:
    accounts = list(player) if isinstance(player, Iterable) and not isinstance(player, str) else [player]
    if not all(isinstance(account, str) for account in accounts):
        raise TypeError(f"player must be a name or a list of names, got {player!r}")
    if not accounts:
        raise UnknownPlayerError("player must contain at least one name")
    return accounts


def select_sample(
    source: GameSource, player: PlayerNames | None, color: str | None = None
) -> tuple[Games, str | None]:
    """Return the player's sample, and their name or comma-separated accounts.

    Without `player`, a sample or a `color` is taken whole, and has no name unless all its sides share one.
    """
    games = to_games(source)
    if not len(games):
        raise NoUsableGamesError(
            f"no game could be read ({games.problems[0]})" if games.problems else "there are no games"
        )
    if player is None and (games.is_sample or color is not None):
        sample = games.player_sides() if color is None else games.played_as(color)
        ids = np.unique(sample.player_ids)
        return sample, games.player_names[ids[0]] if len(ids) == 1 and ids[0] >= 0 else None
    accounts = [find_default_player(games)] if player is None else _list_accounts(player)
    sample = games.played_by(accounts)
    name = ", ".join(dict.fromkeys(map(games.spelling, accounts)))
    if color is not None and not len(sample := sample.played_as(color)):
        raise NoUsableGamesError(f"{name!r} has no game as {color}")
    return sample, name


def filter_games(sample: Games, board_sizes: Collection[int] = (19,)) -> GameSelection:
    """Apply the exclusions that need no replay. Raises NoUsableGamesError if no game remains."""
    selection = GameSelection(sample, np.zeros(len(sample), np.uint8), board_sizes)
    selection = selection.exclude(
        ~(sample.sizes[:, None] == list(board_sizes)).any(axis=1), Exclusion.BOARD_SIZE
    )
    selection = selection.exclude(selection.games.has_setup_position, Exclusion.SETUP_POSITION)
    selection = selection.exclude(_is_too_short(selection.games), Exclusion.TOO_SHORT)
    return selection.exclude(selection.games.is_repeat(), Exclusion.DUPLICATE)


def count_recent_games(dates: NDArray[np.datetime64]) -> int:
    """Return how many of one player's newest games describe their current play.

    These are the last `MAX_RECENT_GAMES`, reaching back more than `RECENT_DAYS` from the newest only to get
    `MIN_RECENT_GAMES`. With fewer dated games than that, the order is unknown, so every game counts.
    """
    known_dates = dates[~np.isnat(dates)]
    if len(known_dates) < MIN_RECENT_GAMES:
        return len(dates)
    is_in_window = known_dates >= known_dates.max() - np.timedelta64(RECENT_DAYS, "D")
    return int(np.clip(is_in_window.sum(), MIN_RECENT_GAMES, MAX_RECENT_GAMES))


def select_recent_games(
    selection: GameSelection, last: int | None, *, is_named: bool = True
) -> GameSelection:
    """Keep the `last` newest games, or by default those that `count_recent_games` counts.

    The default applies to one player only: it keeps a sample of several names whole, unless `is_named` says
    that they are one player's accounts.
    """
    if last is None and len(selection.games) <= MIN_RECENT_GAMES:
        return selection
    ids = selection.games.player_ids
    if last is None and not is_named and len(np.unique(ids[ids >= 0])) > 1:
        return selection
    dates = selection.games.plausible_dates
    count = count_recent_games(dates) if last is None else check_positive_integer("last", last)
    is_older = np.ones(len(dates), bool)
    is_older[find_newest(dates, count)] = False
    is_undated = np.isnat(dates[is_older]) & (last is None)
    return selection.exclude(is_older, np.where(is_undated, Exclusion.UNDATED, Exclusion.NOT_RECENT))


def select_games(
    source: GameSource,
    player: PlayerNames | None,
    *,
    last: int | None = None,
    color: str | None = None,
    board_sizes: Collection[int] = (19,),
) -> GameSelection:
    """Select a player's recent usable games: `select_sample`, `filter_games`, then `select_recent_games`."""
    sample, name = select_sample(source, player, color)
    return select_recent_games(filter_games(sample, board_sizes), last, is_named=name is not None)
