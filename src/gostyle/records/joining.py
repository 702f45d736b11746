"""Builds one `Games` from single games, or from several collections."""

from collections.abc import Iterable, Sequence
from itertools import accumulate, chain

import numpy as np

from gostyle.errors import GostyleError
from gostyle.records.game import Game
from gostyle.records.games import Games
from gostyle.records.table import GameTable


def wrap_games(games: Sequence[Game]) -> Games:
    """Return `Games` of `games`, which have one table. Either all or none of them have a side."""
    sides = np.array([game._side for game in games], np.int8)
    return Games(
        games[0]._table, np.array([game._row for game in games], np.intp), sides if sides[0] else None
    )


def join_games(parts: Iterable[Games]) -> Games:
    """Join `parts` in order, with their problems. Either all or none of the non-empty parts are samples."""
    parts = list(parts)
    kinds = {part.is_sample for part in parts if len(part)} or {part.is_sample for part in parts[:1]}
    if len(kinds) > 1:
        raise GostyleError(
            "samples cannot be joined with games that have no sides; use both_sides() on those"
        )
    tables = list(dict.fromkeys(part._table for part in parts))
    first_rows = dict(zip(tables, accumulate((len(table.rows) for table in tables), initial=0), strict=False))
    index = np.concatenate([np.empty(0, np.intp), *(part._index + first_rows[part._table] for part in parts)])
    sides = np.concatenate([part.sides for part in parts]) if True in kinds else None
    # Selections from one collection share its tuple of problems, which is included once.
    problems = {id(part._problems): part._problems for part in parts}
    return Games(GameTable.join(tables), index, sides, list(chain.from_iterable(problems.values())))
