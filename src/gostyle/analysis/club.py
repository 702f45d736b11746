"""A table of all players of a collection, with their recorded and estimated ranks."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from gostyle._core.common.threads import imap_threads, resolve_workers
from gostyle.analysis.history import Period, estimate_rank_and_history
from gostyle.analysis.player_list import PlayerSummary, summarize_players
from gostyle.analysis.rank.model import RankEstimate, RankModel, resolve_model
from gostyle.errors import NoUsableGamesError
from gostyle.records.games import Games
from gostyle.records.read import GameSource, to_games

MIN_TREND_RANKS = 0.5
"""Lower bound on the margin of a trend, since intervals that are clipped to the scale can have width 0."""


class Trend(NamedTuple):
    """The change in rank from a player's first period to their last, along a fitted line."""

    change: float
    direction: Literal["rising", "falling"] | None
    """None unless `change` exceeds the 90% margin that the periods' intervals imply."""


@dataclass(frozen=True)
class PlayerEstimate:
    """A row of `estimate_players`.

    Attributes
    ----------
    summary : the `player`, their number of `games`, the latest recorded `rank`, the `lowest` and `highest`,
        and the `first` and `last` date.
    estimate : as from `estimate_rank`, or None if no game can be used.
    trend : its `change` in ranks and its `direction`, or None if the games make fewer than two periods.
    error : why there is no estimate.
    """

    summary: PlayerSummary
    estimate: RankEstimate | None = None
    trend: Trend | None = None
    error: str | None = None

    def to_dict(self) -> dict[str, Any]:
        """Return flat values for JSON, CSV or a `pandas.DataFrame`, as docs/commands.md describes."""
        estimate, trend = self.estimate, self.trend
        return self.summary._asdict() | {
            "games_used": estimate.n_games if estimate else 0,
            "estimate": estimate and estimate.label,
            "interval": estimate and estimate.interval,
            "value": estimate and estimate.value,
            "low": estimate and estimate.low,
            "high": estimate and estimate.high,
            "scale": estimate and estimate.scale,
            "trend": trend and trend.change,
            "trend_direction": trend and trend.direction,
            "error": self.error,
        }


ESTIMATE_FIELDS = tuple(PlayerEstimate(PlayerSummary("", 0, None, None, None, None, None)).to_dict())
"""The keys of `PlayerEstimate.to_dict`, in order."""


def fit_trend(history: Sequence[Period]) -> Trend | None:
    """Regress the periods' ranks on their order, weighted by games. Return None for fewer than two periods.

    The margin treats the periods' errors as independent. They share the player's own bias, which cancels in a
    difference, so the margin is conservative.
    """
    if len(history) < 2:
        return None
    ranks = [period.rank for period in history]
    weights = np.array([rank.n_games for rank in ranks])
    positions = np.linspace(0, 1, len(ranks))
    positions -= np.average(positions, weights=weights)
    coefficients = weights * positions / (weights @ positions**2)
    change = float(coefficients @ [rank.value for rank in ranks])
    margin = np.linalg.norm(coefficients * [(rank.high - rank.low) / 2 for rank in ranks])
    if abs(change) <= max(margin, MIN_TREND_RANKS):
        return Trend(change, None)
    return Trend(change, "rising" if change > 0 else "falling")


def map_player_samples[R](
    function: Callable[[PlayerSummary, Games, int], R], games: Games, min_games: int, workers: int | None
) -> Iterator[R]:
    """Yield `function(summary, sample, thread_count)` for each of `summarize_players`, in order."""
    summaries, samples = summarize_players(games, min_games), games.by_player(min_games)
    thread_count = max(resolve_workers(workers) // max(len(summaries), 1), 1)
    return imap_threads(
        lambda summary: function(summary, samples[summary.player], thread_count), summaries, workers
    )


def estimate_players(
    games: GameSource,
    scale: str | None = None,
    model: RankModel | None = None,
    *,
    min_games: int = 1,
    last: int | None = None,
    workers: int | None = None,
    progress: Callable[[int], object] | None = None,
) -> list[PlayerEstimate]:
    """Estimate the rank and the trend of every named player.

    Parameters
    ----------
    games : a collection, a sample, or anything that `read_games` takes.
    scale, model, last, workers : as in `estimate_rank`.
    min_games : players with fewer distinct games are omitted.
    progress : called after each player with the number of players done.

    Returns
    -------
    A row for each player, by descending number of games. A player without a usable game has an `error`.

    Raises
    ------
    GostyleError : if `scale` is unknown, or is given together with `model`.
    """
    resolve_model(scale, model)  # validates both, and loads the arrays before the threads start

    def estimate_player(summary: PlayerSummary, sample: Games, thread_count: int) -> PlayerEstimate:
        try:
            estimate, history = estimate_rank_and_history(
                sample, None, scale, model, last=last, workers=thread_count
            )
        except NoUsableGamesError as error:
            return PlayerEstimate(summary, error=str(error))
        return PlayerEstimate(summary, estimate, fit_trend(history))

    rows = []
    for row in map_player_samples(estimate_player, to_games(games), min_games, workers):
        rows.append(row)
        if progress is not None:
            progress(len(rows))
    return rows
