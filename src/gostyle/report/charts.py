"""Coordinates of the report's charts, in percent, so that text keeps its size at any chart width."""

from collections.abc import Iterable, Sequence
from datetime import date
from itertools import pairwise
from typing import NamedTuple

from gostyle.analysis.history import MAX_GAP_DAYS, Period
from gostyle.analysis.rank.model import RankEstimate

MAX_YEAR_TICKS, MAX_MONTH_TICKS = 5, 3  # as many labels as fit a phone
MONTH_STEPS = (1, 2, 3, 6, 12, 24, 60, 120, 240, 600, 1200, 6000)


class ChartAxis(NamedTuple):
    """A linear map from [start, stop] to [0, 100], and the values that have tick marks."""

    start: float
    stop: float
    ticks: Sequence[int]

    def __call__(self, value: float) -> float:
        return round(100 * (value - self.start) / (self.stop - self.start), 2)


def build_rank_axis(ranks: list[RankEstimate], other_values: Iterable[float] = ()) -> ChartAxis:
    """Return an axis that contains the intervals of all `ranks` and `other_values`, with at most 7 ticks."""
    low = max(min(rank.low for rank in ranks) - 1.5, ranks[0].lowest)
    high = min(max(rank.high for rank in ranks) + 1.5, ranks[0].highest)
    values = [round(value) for value in (low, high, *other_values)]
    first, last = min(values), max(values)
    margin = 0.3 + 0.04 * (last - first)
    return ChartAxis(first - margin, last + margin, range(last, first - 1, -((last - first) // 7 + 1)))


def find_date_ticks(first: date, last: date) -> dict[date, str]:
    """Return evenly spaced starts of years between the dates, or of months if they are close, with labels."""
    first_month = 12 * first.year + first.month - (first.day == 1)  # months from year 0, rounded up
    months = range(first_month, 12 * last.year + last.month)
    for step in MONTH_STEPS:
        ticks = [date(month // 12, month % 12 + 1, 1) for month in months if month % step == 0]
        if len(ticks) <= (MAX_YEAR_TICKS if step >= 12 else MAX_MONTH_TICKS):
            break
    if not ticks:
        return {first: f"{first:%d %b %Y}", last: f"{last:%d %b}"}
    return {tick: f"{tick:%Y}" if step >= 12 else f"{tick:%b %Y}" for tick in ticks}


class HistoryPoint(NamedTuple):
    """A period's coordinates. y grows downwards."""

    x: float
    y: float
    y_low: float
    y_high: float
    y_recorded: float | None


class HistoryChart(NamedTuple):
    points: list[HistoryPoint]
    segments: list[tuple[HistoryPoint, HistoryPoint]]
    """The consecutive periods with no long gap between them."""
    date_ticks: dict[float, str]
    rank_ticks: dict[float, int]
    game_positions: list[float]
    """The distinct x coordinates of the games."""


def build_history_chart(history: list[Period], game_dates: Iterable[date]) -> HistoryChart:
    """Lay out two or more periods on a linear time axis."""
    first, last = history[0].first, history[-1].last
    margin_days = 0.04 * (last - first).days
    x_axis = ChartAxis(first.toordinal() - margin_days, last.toordinal() + margin_days, ())
    recorded_ranks = [period.recorded_rank for period in history if period.recorded_rank is not None]
    rank_axis = build_rank_axis([period.rank for period in history], recorded_ranks)
    y_axis = rank_axis._replace(start=rank_axis.stop, stop=rank_axis.start)
    points = [
        HistoryPoint(
            x_axis((period.first.toordinal() + period.last.toordinal()) / 2),
            y=y_axis(period.rank.value),
            y_low=y_axis(period.rank.low),
            y_high=y_axis(period.rank.high),
            y_recorded=None if period.recorded_rank is None else y_axis(period.recorded_rank),
        )
        for period in history
    ]
    gap_days = [(later.first - earlier.last).days for earlier, later in pairwise(history)]
    return HistoryChart(
        points=points,
        segments=[
            pair for pair, days in zip(pairwise(points), gap_days, strict=True) if days <= MAX_GAP_DAYS
        ],
        date_ticks={x_axis(tick.toordinal()): label for tick, label in find_date_ticks(first, last).items()},
        rank_ticks={y_axis(tick): tick for tick in y_axis.ticks},
        game_positions=sorted(
            {round(x_axis(day.toordinal()), 1) for day in game_dates if first <= day <= last}
        ),
    )
