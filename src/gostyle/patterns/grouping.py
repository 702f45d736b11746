"""Groups search results by year and by rank."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gostyle.records.games import Games
from gostyle.records.rank import Rank


def get_years(games: Games) -> list[int | None]:
    """Return the year of each game, or None."""
    return [None if date is None else date.year for date in games.dates.tolist()]


def get_side_ranks(games: Games) -> list[Rank | None]:
    """Return two ranks for each game: Black's and White's, or in a sample the player's twice."""
    ranks = games.both_sides().ranks
    return [rank for rank in ranks for _ in range(2)] if games.is_sample else ranks


def sum_by_group[K: (Rank, int)](
    groups: Sequence[K | None], counts: NDArray[Any], totals: NDArray[Any]
) -> dict[K, tuple[int, int]]:
    """Sum `counts` and `totals` for each of `groups`, in ascending order. Omit None and totals of 0."""
    indices = {group: index for index, group in enumerate(dict.fromkeys(groups))}
    group_indices = np.array([indices[group] for group in groups], np.intp)
    count_sums, total_sums = (np.bincount(group_indices, values, len(indices)) for values in (counts, totals))
    known = sorted(group for group, index in indices.items() if group is not None and total_sums[index])
    return {group: (int(count_sums[indices[group]]), int(total_sums[indices[group]])) for group in known}
