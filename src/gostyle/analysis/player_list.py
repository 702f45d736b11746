"""What the headers of a collection say about each player. No model is loaded."""

from typing import NamedTuple

import numpy as np

from gostyle.records.games import Games


class PlayerSummary(NamedTuple):
    player: str
    games: int
    """The number of distinct games."""
    rank: str | None
    """The recorded rank in the latest game that has one."""
    lowest: str | None
    highest: str | None
    first: str | None
    """The ISO date of the earliest game."""
    last: str | None


def select_distinct_sides(games: Games) -> Games:
    """Return every player's side of every game, without the duplicates among that player's own games."""
    sides = games.player_sides()
    is_repeat, ids = sides.is_repeat(), sides.player_ids
    # The copy that is kept may lack this player's name, so their games are compared once more on their own.
    rows = np.flatnonzero(np.isin(ids, ids[is_repeat]))
    rows = rows[np.argsort(ids[rows], stable=True)]
    for player_rows in np.split(rows, np.flatnonzero(np.diff(ids[rows])) + 1):
        is_repeat[player_rows] = sides[player_rows].is_repeat()
    return sides[~is_repeat]


def select_newest_sides(games: Games, count: int) -> Games:
    """Return the sides of each player's `count` newest distinct games, in their original order."""
    sides = select_distinct_sides(games)
    order = np.lexsort((sides.plausible_dates.view(np.int64), sides.player_ids))  # NaT is the minimum
    sorted_ids = sides.player_ids[order]
    newer_counts = np.searchsorted(sorted_ids, sorted_ids, side="right") - 1 - np.arange(len(order))
    return sides[np.sort(order[newer_counts < count])]


def summarize_players(games: Games, min_games: int = 1) -> list[PlayerSummary]:
    """Return the named players with at least `min_games` distinct games, by descending number of games."""
    sample = select_distinct_sides(games)
    ids, dates = sample.player_ids, sample.plausible_dates
    order = np.lexsort((dates.view(np.int64), ids))  # each player's games by date, with NaT first
    dates, all_ranks, names = dates[order], sample[order].ranks, games.player_names
    player_ids, starts, counts = np.unique(ids[order], return_index=True, return_counts=True)
    is_listed = (player_ids >= 0) & (counts >= min_games)
    undated_counts = np.cumsum(np.append(0, np.isnat(dates)))
    summaries = []
    for player_id, start, count in np.column_stack([player_ids, starts, counts])[is_listed].tolist():
        stop = start + count
        ranks = list(filter(None, all_ranks[start:stop]))
        distinct = sorted({id(rank): rank for rank in ranks}.values())  # equal texts share one object
        latest, lowest, highest = map(str, (ranks[-1], distinct[0], distinct[-1])) if ranks else [None] * 3
        first_dated = start + undated_counts[stop] - undated_counts[start]
        first, last = (str(dates[first_dated]), str(dates[stop - 1])) if first_dated < stop else (None, None)
        summaries.append(PlayerSummary(names[player_id], count, latest, lowest, highest, first, last))
    return sorted(summaries, key=lambda summary: (-summary.games, summary.player))
