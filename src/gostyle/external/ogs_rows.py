"""Parsing of the rows of an OGS game list. Any field may be missing, null or of another type."""

import math
from contextlib import suppress
from datetime import date
from typing import Any, NamedTuple

from gostyle.records.rank import PROFESSIONAL, Rank

MAX_ID = 10**18
PROVISIONAL_DEVIATION = 160
"""From this Glicko-2 deviation, OGS shows the rank as "?"."""
MIN_RANK, MAX_RANK = -24, 9
"""25k and 9d, the range of OGS's labels."""


class GameRow(NamedTuple):
    game_id: int
    skip_reason: str | None
    size: int | None
    end_date: date | None
    player_names: list[str]
    black_rank: Rank | None
    white_rank: Rank | None


def get_field[T](value: object, field_type: type[T], *keys: str) -> T | None:
    """Return `value[keys[0]][keys[1]]...` if it exists and has exactly `field_type`."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if type(value) is field_type else None


def get_id(value: object) -> int | None:
    """Return the `id` of a player or a game, if it is a positive integer."""
    number = get_field(value, int, "id")
    return number if number is not None and 0 < number < MAX_ID else None


def _get_number(value: object, *keys: str) -> float | None:
    number = get_field(value, float, *keys) or get_field(value, int, *keys)
    return number if number is not None and abs(number) < 1e9 else None  # False for NaN


def parse_historical_rank(player: object) -> Rank | None:
    """Return the rank in an entry of `historical_ratings`, or None if it is absent or provisional."""
    if get_field(player, bool, "professional"):
        ranking = round(_get_number(player, "ranking") or 0)
        dan = ranking - (1036 if ranking > 900 else 36)
        return Rank(PROFESSIONAL, dan) if 1 <= dan <= 9 else None
    rating = _get_number(player, "ratings", "overall", "rating")
    deviation = _get_number(player, "ratings", "overall", "deviation")
    if rating is None or (deviation or 0) >= PROVISIONAL_DEVIATION:
        return None
    rank_number = 23.15 * math.log(max(rating, 100) / 525)  # 1d starts at 30
    return Rank(min(max(math.floor(rank_number) - 29, MIN_RANK), MAX_RANK))


def _get_skip_reason(row: dict[str, Any]) -> str | None:
    conditions = {
        "unfinished": not row.get("ended"),
        "uploaded": row.get("source") == "sgf",
        "annulled": row.get("annulled"),
        "rengo": row.get("rengo"),
        "not square": row.get("width") != row.get("height"),
    }
    return next((reason for reason, applies in conditions.items() if applies), None)


def parse_game_row(row: Any) -> GameRow | None:
    """Return None if `row` has no valid id."""
    if (game_id := get_id(row)) is None:
        return None
    end_date = None
    with suppress(ValueError):
        end_date = date.fromisoformat((get_field(row, str, "ended") or "")[:10])
    colors = ("black", "white")
    black_rank, white_rank = (
        parse_historical_rank(get_field(row, dict, "historical_ratings", color)) for color in colors
    )
    names = [get_field(row, str, "players", color, "username") or "" for color in colors]
    size = get_field(row, int, "width")
    return GameRow(game_id, _get_skip_reason(row), size, end_date, names, black_rank, white_rank)
