from datetime import date, timedelta

import numpy as np
import pytest
from example_games import build_random_records, build_variant_record

import gostyle
from gostyle.analysis import history as history_module
from gostyle.analysis.history import estimate_rank_and_history, split_periods

FIRST_DATE = date(2020, 1, 1)


def split_days(days):
    return [rows.tolist() for rows in split_periods(np.array(days, "datetime64[D]"))]


def test_periods_are_in_date_order_and_skip_undated_games():
    assert split_days([9, 8, 7, 6, 5, "NaT", 4, 3, 2, 1, 0]) == [[10, 9, 8, 7, 6], [4, 3, 2, 1, 0]]


def test_games_of_one_day_share_period():
    assert [len(rows) for rows in split_days([0] * 7 + [1] * 5 + [2] * 4)] == [7, 9]
    assert split_days([0] * 12) == split_days([]) == []


def test_long_history_has_ten_periods():
    assert [len(rows) for rows in split_days(range(300))] == [30] * 10


def test_period_ends_at_long_gap():
    days = [*range(6), *range(400, 594)]
    assert split_days(days)[0] == list(range(6))
    assert len(split_days([*range(6), *range(100, 294)])[0]) == 20


def test_history_covers_older_games_and_rank_does_not():
    records = [
        build_variant_record(k, PB="a", BR="9k" if k < 25 else "3k", DT=FIRST_DATE + timedelta(k))
        for k in range(50)
    ]
    rank, history = estimate_rank_and_history(
        [build_random_records(1, PB="a", DT="2019-12-31"), *records], "a", last=6
    )
    assert (rank.n_games, rank.left_out) == (6, {"not recent": 45})
    assert rank.value == gostyle.estimate_rank(records[-6:], "a").value
    assert sum(period.rank.n_games for period in history) == 50  # without the non-human game
    assert (history[0].first, history[-1].last) == (FIRST_DATE, FIRST_DATE + timedelta(49))
    assert [period.recorded_rank for period in history] == [-8] * 5 + [-2] * 5


def test_large_period_is_estimated_from_evenly_spaced_games(monkeypatch):
    monkeypatch.setattr(history_module, "MAX_ESTIMATED_GAMES", 3)
    records = [build_variant_record(k, PB="a", DT=FIRST_DATE + timedelta(k // 6)) for k in range(12)]
    _, history = estimate_rank_and_history(records, "a", last=1)
    assert [period.rank.n_games for period in history] == [6, 6]
    assert history[1].rank.value == pytest.approx(gostyle.estimate_rank(records[6::2], "a").value)


def test_period_of_non_human_games_is_skipped():
    records = [build_variant_record(k, PB="a", DT=FIRST_DATE + timedelta(k // 5)) for k in range(10)]
    _, history = estimate_rank_and_history(
        [build_random_records(5, PB="a", DT="2019-12-31"), *records], "a", last=1
    )
    assert [period.first for period in history] == [FIRST_DATE, FIRST_DATE + timedelta(1)]


def test_impossible_dates_are_not_in_history():
    days = ["1850-01-01", "2999-01-01", *(FIRST_DATE + timedelta(k) for k in range(10))]
    _, history = estimate_rank_and_history(
        [build_variant_record(k, PB="a", DT=day) for k, day in enumerate(days)], "a"
    )
    assert (history[0].first, history[-1].last) == (FIRST_DATE, FIRST_DATE + timedelta(9))
    assert history[0].recorded_rank is None
