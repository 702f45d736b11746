"""Serializes move lists as SGF, so that they pass through the same parser as files."""

from collections.abc import Iterable, Mapping, Sequence
from operator import index
from typing import Any

from gostyle.errors import GostyleError
from gostyle.records.fields import escape_text
from gostyle.records.table import GameTable, Problem
from gostyle.records.table_builder import TableBuilder

Move = tuple[str, Sequence[int] | None]
MoveList = Iterable[Move] | Mapping[str, Any]

_LETTERS = "abcdefghijklmnopqrstuvwxyz"
_PROPERTIES = {
    "size": "SZ",
    "handicap": "HA",
    "black": "PB",
    "white": "PW",
    "black_rank": "BR",
    "white_rank": "WR",
    "komi": "KM",
    "date": "DT",
    "winner": "RE",
}
_KEYS = ("moves", "setup", "source", *_PROPERTIES)


def _format_stone(move: Move, size: int) -> str:
    try:
        color, point = move
        if color.upper() in ("B", "W"):
            if point is None:
                return f"{color.upper()}[]"
            row, col = map(index, point)
            if 0 <= row < size and 0 <= col < size:
                return f"{color.upper()}[{_LETTERS[col]}{_LETTERS[row]}]"
    except AttributeError, IndexError, TypeError, ValueError:
        pass
    raise GostyleError(f"a move is ('B' or 'W', (row, col) or None) on the {size}x{size} board, not {move!r}")


def _format_record(game: Mapping[str, Any]) -> bytes:
    if unknown := [key for key in game if key not in _KEYS]:
        raise GostyleError(f"a game has no {unknown[0]!r}; the keys are {', '.join(_KEYS)}")
    parts = ["(;"]
    for key, name in _PROPERTIES.items():
        if (value := game.get(key)) is not None:
            text = f"{value:f}" if key == "komi" else str(value)  # a decimal point rules out hundredths
            parts.append(f"{name}[{escape_text(text)}]")
    parts += [f"A{_format_stone(stone, game['size'])}" for stone in game.get("setup", ())]
    parts += [f";{_format_stone(move, game['size'])}" for move in game.get("moves", ())]
    return "".join([*parts, ")"]).encode(errors="replace")


def read_move_lists(games: Iterable[MoveList], size: int) -> tuple[GameTable, list[Problem]]:
    builder = TableBuilder()
    for number, game in enumerate(games, 1):
        details = {"size": size, **game} if isinstance(game, Mapping) else {"size": size, "moves": game}
        source = str(details.get("source", f"<game {number}>"))
        builder.add_sgf(source, source, _format_record(details))
    return builder.build()
