"""Two players side by side: their profiles, their games against each other, and a handicap."""

import math
from dataclasses import asdict, dataclass
from datetime import date
from typing import Any, Literal

import numpy as np

from gostyle.analysis.profile import Profile, analyze
from gostyle.analysis.rank.model import RankEstimate, RankModel
from gostyle.analysis.selection import PlayerNames, select_sample
from gostyle.errors import GostyleError, NoUsableGamesError
from gostyle.records.game import Color, Game
from gostyle.records.games import Games
from gostyle.records.read import GameSource, to_games

SCHEMA_VERSION = 1
MAX_HANDICAP_STONES = 9
EVEN_GAME_KOMI, HANDICAP_KOMI = 6.5, 0.5


@dataclass(frozen=True)
class HandicapSuggestion:
    """The conventional 19x19 handicap: no komi for a difference of one rank, then one stone for each rank.

    Attributes
    ----------
    black : the player with the lower estimate, or None for an even game.
    stones : 0, or 2 to 9.
    komi : in points.
    rank_difference : the player's estimate minus the opponent's.
    low, high : the 90% interval of `rank_difference`.
    is_clipped : whether an estimate is at an end of its scale, so that the true difference may be larger.
    """

    black: str | None
    stones: int
    komi: float
    rank_difference: float
    low: float
    high: float
    is_clipped: bool


@dataclass(frozen=True)
class HeadToHeadGame:
    """A game between the two players. `color` and `result` are the first player's."""

    source: str
    date: date | None
    color: Color | None
    size: int
    handicap: int
    result: Literal["win", "loss"] | None


@dataclass(frozen=True)
class Comparison:
    """The result of `compare_players`.

    Attributes
    ----------
    player, opponent : the two profiles.
    head_to_head : their distinct games against each other, newest first.
    handicap : the suggestion for their next game.
    """

    player: Profile
    opponent: Profile
    head_to_head: list[HeadToHeadGame]
    handicap: HandicapSuggestion

    @property
    def wins(self) -> int:
        """The number of games that the player won against the opponent."""
        return sum(game.result == "win" for game in self.head_to_head)

    @property
    def losses(self) -> int:
        """The number of games that the opponent won against the player."""
        return sum(game.result == "loss" for game in self.head_to_head)

    def to_dict(self) -> dict[str, Any]:
        """Return plain values for JSON, as docs/commands.md describes."""
        games = [asdict(game) | {"date": game.date and str(game.date)} for game in self.head_to_head]
        return {
            "schema": SCHEMA_VERSION,
            "handicap": asdict(self.handicap),
            "head_to_head": {"wins": self.wins, "losses": self.losses, "games": games},
            "player": self.player.to_dict(),
            "opponent": self.opponent.to_dict(),
        }


def suggest_handicap(
    player: RankEstimate, opponent: RankEstimate, names: tuple[str | None, str | None]
) -> HandicapSuggestion:
    """Return the handicap for two estimates on one scale, whose errors are taken as independent."""
    difference = player.value - opponent.value
    low = difference - math.hypot(player.value - player.low, opponent.high - opponent.value)
    high = difference + math.hypot(player.high - player.value, opponent.value - opponent.low)
    rank_count = math.floor(abs(difference) + 0.5)
    return HandicapSuggestion(
        black=names[difference > 0] if rank_count else None,
        stones=min(rank_count, MAX_HANDICAP_STONES) if rank_count > 1 else 0,
        komi=HANDICAP_KOMI if rank_count else EVEN_GAME_KOMI,
        rank_difference=difference,
        low=low,
        high=high,
        is_clipped=bool(player.bound or opponent.bound),
    )


def _describe_game(game: Game) -> HeadToHeadGame:
    result: Literal["win", "loss"] | None = None
    if game.winner is not None:
        result = "win" if game.winner == game.side else "loss"
    return HeadToHeadGame(game.source, game.date, game.side, game.size, game.handicap, result)


def _find_head_to_head(sample: Games, opponent_sample: Games) -> list[HeadToHeadGame]:
    games = sample[np.isin(sample.opponent_ids, opponent_sample.player_ids)].distinct()
    newest_first = np.argsort(games.dates.view(np.int64), stable=True)[::-1]  # NaT is the minimum
    return [_describe_game(game) for game in games[newest_first]]


def compare_players(
    games: GameSource,
    player: PlayerNames | None,
    opponent: PlayerNames,
    scale: str | None = None,
    model: RankModel | None = None,
    *,
    last: int | None = None,
    workers: int | None = None,
) -> Comparison:
    """Analyze two players, who need not have played each other.

    Parameters
    ----------
    games : a collection that has games of both, or anything that `read_games` takes.
    player, opponent : a name, or the names of several accounts. `player=None` is whoever is in most games.
    scale, model, last, workers : as in `analyze`. `last` does not limit the games against each other.

    Returns
    -------
    Both profiles, the games against each other, and a suggested handicap.

    Raises
    ------
    UnknownPlayerError : if a name is in none of the games.
    NoUsableGamesError : if either player has no game that an estimate can use.
    GostyleError : if an account is given for both players.
    """
    games = to_games(games)
    accounts = [
        names if names is None or isinstance(names, str) else list(names) for names in (player, opponent)
    ]
    (sample, name), (opponent_sample, opponent_name) = (select_sample(games, names) for names in accounts)
    if len(shared_ids := np.intersect1d(sample.player_ids, opponent_sample.player_ids)):
        raise GostyleError(
            f"player and opponent must differ, but both are {games.player_names[shared_ids[0]]!r}"
        )
    profiles = []
    for names, label in zip(accounts, (name, opponent_name), strict=True):
        try:
            profiles.append(analyze(games, names, scale, model, last=last, workers=workers))
        except NoUsableGamesError as error:
            raise NoUsableGamesError(f"{label}: {error}") from error
    handicap = suggest_handicap(profiles[0].rank, profiles[1].rank, (name, opponent_name))
    return Comparison(profiles[0], profiles[1], _find_head_to_head(sample, opponent_sample), handicap)
