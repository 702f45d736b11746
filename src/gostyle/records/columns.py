"""Exports games as named arrays."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gostyle.records.fields import parse_date, parse_komi, parse_winner
from gostyle.records.table import GameTable, Indices


def build_columns(table: GameTable, index: Indices) -> dict[str, NDArray[Any]]:
    """Return one array for each header attribute of `Game`, over the rows in `index`."""

    def parse_field(field: str, parse: Callable[[str], Any], dtype: Any = object) -> NDArray[Any]:
        return table.parse_texts(table.get_text_codes(field, index), parse, dtype)

    players = table.parse_players(index)
    columns: dict[str, NDArray[Any]] = dict(zip(("black", "white"), players.get_names().T, strict=True))
    for name, texts, values in zip(
        ("black_rank", "white_rank"), players.get_rank_texts().T, players.get_rank_values().T, strict=True
    ):
        columns[name], columns[f"{name}_value"] = texts, values
    return columns | {
        "size": table.get_column("size", index).astype(np.int32),  # signed, so that differences do not wrap
        "handicap": table.get_column("handicap", index).astype(np.int32),
        "komi": parse_field("KM", parse_komi, float),
        "date": parse_field("DT", parse_date, "datetime64[D]"),
        "winner": parse_field("RE", parse_winner),
        "n_moves": table.get_column("n_moves", index),
        "source": np.array(table.format_sources(index), object),
    }
