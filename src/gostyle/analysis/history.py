"""A player's current rank, and their rank over time."""

from dataclasses import dataclass, replace
from datetime import date

import numpy as np
from numpy.typing import NDArray

from gostyle.analysis.features import GameEncoder, SampleFeatures, extract_features
from gostyle.analysis.rank.estimation import estimate_overall_rank
from gostyle.analysis.rank.model import RankEstimate, RankModel, resolve_model
from gostyle.analysis.rank.observations import observe_games
from gostyle.analysis.selection import Exclusion, PlayerNames, select_games
from gostyle.records.games import Games
from gostyle.records.read import GameSource

MIN_PERIOD_GAMES = 5
TARGET_PERIOD_COUNT = 10
MAX_GAP_DAYS = 180
MAX_ESTIMATED_GAMES = 200  # of one period; more games would not narrow its interval


@dataclass(frozen=True)
class Period:
    """The rank estimated from the games played from `first` to `last`."""

    first: date
    last: date
    rank: RankEstimate
    """Its `n_games` counts the whole period. At most 200 evenly spaced games of it are read."""
    recorded_rank: float | None = None
    """The median of the player's ranks in those records, on their server's scale."""


def _split_rows(rows: NDArray[np.intp], is_cut: NDArray[np.bool_], min_size: int) -> list[NDArray[np.intp]]:
    """Split after each row i for which `is_cut[i]` holds, unless a part would be smaller than `min_size`."""
    cuts = [0]
    for cut in (np.flatnonzero(is_cut) + 1).tolist():
        if min(cut - cuts[-1], len(rows) - cut) >= min_size:
            cuts.append(cut)
    return np.split(rows, cuts[1:])


def split_periods(dates: NDArray[np.datetime64]) -> list[NDArray[np.intp]]:
    """Return the indices of each period's games in order of date, or nothing if there would be one period.

    Periods end at gaps of over `MAX_GAP_DAYS`, and otherwise have about equally many games. The games of one
    day share a period.
    """
    order = np.argsort(dates, stable=True)[: np.count_nonzero(~np.isnat(dates))]
    size = max(MIN_PERIOD_GAMES, len(order) // TARGET_PERIOD_COUNT)
    days = dates.astype(np.int64)
    runs = _split_rows(order, np.diff(days[order]) > MAX_GAP_DAYS, MIN_PERIOD_GAMES)
    periods = [rows for run in runs for rows in _split_rows(run, np.diff(days[run]) > 0, size)]
    return periods if len(periods) > 1 else []


def _get_recorded_rank(sample: Games) -> float | None:
    values = sample.rank_values[np.arange(len(sample)), sample.sides - 1]
    known_values = values[~np.isnan(values)]
    return float(np.median(known_values)) if len(known_values) else None


def _sample_evenly(rows: NDArray[np.intp]) -> NDArray[np.intp]:
    count = min(len(rows), MAX_ESTIMATED_GAMES)
    return rows[np.arange(count) * len(rows) // count]


def estimate_history(model: RankModel, features: SampleFeatures, workers: int | None) -> list[Period]:
    """Estimate each period of the dated games: those in `features`, and the older ones of its selection."""
    selection = features.selection.include_older_games()
    if len(selection.indices) < 2 * MIN_PERIOD_GAMES:
        return []
    dates = selection.sample.plausible_dates
    period_indices = [selection.indices[rows] for rows in split_periods(dates[selection.indices])]
    sampled_indices = list(map(_sample_evenly, period_indices))
    has_older_games = len(selection.indices) > len(features.selection.indices)
    if has_older_games and period_indices:
        # The recent games are known to be usable, so with them the selection cannot become empty.
        is_sampled = np.isin(
            selection.indices, np.concatenate([features.selection.indices, *sampled_indices])
        )
        selection = selection.exclude(~is_sampled, Exclusion.NOT_RECENT)
        features = extract_features(selection, GameEncoder(model.encoder), workers=workers)
    observations = observe_games(features.selection.games, features.encoded)
    is_usable = np.isin(features.selection.exclusions, [Exclusion.NONE, Exclusion.NOT_RECENT])

    periods = []
    for indices, sampled in zip(period_indices, sampled_indices, strict=True):
        if not len(rows := np.searchsorted(features.selection.indices, sampled[is_usable[sampled]])):
            continue
        rank = estimate_overall_rank(
            model,
            observations[rows],
            is_human=features.is_human,
            workers=workers,
        )
        usable = indices[is_usable[indices]]
        first, last = dates[usable[[0, -1]]].tolist()
        recorded_rank = _get_recorded_rank(selection.sample[usable])
        periods.append(Period(first, last, replace(rank, n_games=len(usable)), recorded_rank))
    return periods if len(periods) > 1 else []


def estimate_rank_and_history(
    games: GameSource,
    player: PlayerNames | None = None,
    scale: str | None = None,
    model: RankModel | None = None,
    *,
    last: int | None = None,
    workers: int | None = None,
) -> tuple[RankEstimate, list[Period]]:
    """Return the `rank` and the `history` of the profile that `analyze` builds from the same arguments."""
    model = resolve_model(scale, model)
    selection = select_games(games, player, last=last, board_sizes=model.board_sizes)
    features = extract_features(selection, GameEncoder(model.encoder), workers=workers)
    return estimate_current_rank(model, features, workers), estimate_history(model, features, workers)


def estimate_current_rank(model: RankModel, features: SampleFeatures, workers: int | None) -> RankEstimate:
    observations = observe_games(features.selection.games, features.encoded)
    estimate = estimate_overall_rank(model, observations, is_human=features.is_human, workers=workers)
    return replace(estimate, left_out=features.selection.exclusion_counts)
