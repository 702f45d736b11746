"""Filters on the columns of `Games`, and the validation of their arguments."""

import datetime
import re
from collections.abc import Iterable
from contextlib import suppress
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gostyle.errors import GostyleError

type DateBound = datetime.date | np.datetime64 | str | int
"""A day, or a year, month or day as "2024", "2024-03" or "2024-03-05"."""

MAX_DAYS_FROM_MEDIAN = 60 * 365
"""Upper bound on the distance between the date of a player's game and the median date of that player."""

_ISO_PERIOD = re.compile(r"(\d{4})(?:-(\d\d?)(?:-(\d\d?))?)?", re.ASCII)


def parse_period(parameter: str, value: DateBound) -> tuple[np.datetime64, np.datetime64]:
    """Return the first and last day of the year, month or day in `value`, the argument of `parameter`."""
    text = str(value)[:10] if isinstance(value, datetime.date | np.datetime64) else str(value).strip()
    if match := _ISO_PERIOD.fullmatch(text):
        with suppress(ValueError):
            period = np.datetime64("-".join(part.zfill(2) for part in match.groups() if part))
            unit: Any = np.datetime_data(period.dtype)
            return period.astype("datetime64[D]"), period + np.timedelta64(1, unit) - np.timedelta64(1, "D")
    raise GostyleError(f"{parameter} must be a date such as 2024, 2024-03 or 2024-03-05, got {value!r}")


def match_dates(
    dates: NDArray[np.datetime64], since: DateBound | None, until: DateBound | None
) -> NDArray[np.bool_]:
    """Return the mask of the `dates` in the inclusive range. NaT matches no bound."""
    first_day = None if since is None else parse_period("since", since)[0]
    last_day = None if until is None else parse_period("until", until)[1]
    if first_day is not None and last_day is not None and first_day > last_day:
        raise GostyleError(f"since={since} is later than until={until}")
    mask = np.ones(len(dates), bool)
    if first_day is not None:
        mask &= dates >= first_day
    if last_day is not None:
        mask &= dates <= last_day
    return mask


def check_positive_integer(parameter: str, value: object) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < 1:
        raise GostyleError(f"{parameter} must be an integer >= 1, got {value!r}")
    return int(value)


def match_sizes(sizes: NDArray[np.uint8], size: int | Iterable[int]) -> NDArray[np.bool_]:
    """Return the mask of the `sizes` that equal `size` or one of its elements."""
    requested = size if isinstance(size, Iterable) and not isinstance(size, str) else [size]
    return np.isin(sizes, [check_positive_integer("size", value) for value in requested])


def find_newest(dates: NDArray[np.datetime64], count: int) -> NDArray[np.intp]:
    """Return the indices of the `count` latest `dates`. NaT is earliest; the higher index wins a tie."""
    return np.argsort(dates.view(np.int64), kind="stable")[-count:]  # NaT is the minimum int64


def remove_date_outliers(
    dates: NDArray[np.datetime64], player_ids: NDArray[np.int32]
) -> NDArray[np.datetime64]:
    """Return `dates` with NaT for each that is over MAX_DAYS_FROM_MEDIAN from its player's median."""
    rows = np.flatnonzero(~np.isnat(dates) & (player_ids >= 0))
    rows = rows[np.lexsort((dates[rows], player_ids[rows]))]
    _, starts, counts = np.unique(player_ids[rows], return_index=True, return_counts=True)
    medians = np.repeat(dates[rows[starts + counts // 2]], counts)
    result = dates.copy()
    result[rows[np.abs(dates[rows] - medians) > np.timedelta64(MAX_DAYS_FROM_MEDIAN, "D")]] = None
    return result
