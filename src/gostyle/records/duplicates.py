"""Finds the games that are exact, rotated, mirrored or truncated copies of others."""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gostyle._core.records.canonical import encode_games, hash_openings
from gostyle.records.table import GameTable, Indices

MIN_TRUNCATED_MOVES = 20
"""A shorter game is a copy only of a game of equal length."""
MIN_UNIQUE_MOVES = 40
"""A shorter game may be the opening of an unrelated game, so a longer copy needs the same names and date."""

_BATCH_GAMES = 1 << 14  # bounds the memory of the canonical forms


def compute_duplicate_keys(table: GameTable, index: Indices) -> NDArray[np.uint64]:
    """Return a hash of the canonical opening of each row in `index`. All copies of a game share it."""
    return hash_openings(table.build_replay(index), MIN_TRUNCATED_MOVES)


def find_duplicates(table: GameTable, index: Indices, sides: NDArray[np.int8]) -> NDArray[np.bool_]:
    """Mark each game that is a copy of a longer game, or of an earlier one of equal length, on the same side.

    Only games that share their opening are compared, by sorting, so the time is O(n log n).
    """
    keys = compute_duplicate_keys(table, index) + sides.astype(np.uint64)
    order = np.argsort(keys)
    is_same_key = np.diff(keys[order]) == 0
    candidates = order[np.append(is_same_key, False) | np.append(False, is_same_key)] if len(order) else order
    group_starts = np.flatnonzero(np.diff(keys[candidates])) + 1
    batch_starts = group_starts[np.diff(group_starts // _BATCH_GAMES, prepend=0) > 0]
    is_duplicate = np.zeros(len(index), bool)
    for batch in np.split(candidates, batch_starts):
        rows = index[batch]
        forms, is_long = (
            encode_games(table.build_replay(rows)),
            table.get_column("n_moves", rows) >= MIN_UNIQUE_MOVES,
        )
        is_duplicate[_find_copies(keys[batch].tolist(), forms, batch, is_long)] = True
        if not is_long.all():
            headers = (table.get_text_codes(field, rows).tolist() for field in ("PB", "PW", "DT"))
            groups = list(zip(keys[batch].tolist(), *headers, strict=True))
            is_duplicate[_find_copies(groups, forms, batch, np.ones(len(batch), bool))] = True
    return is_duplicate


def _find_copies(
    groups: list[Any], forms: list[bytes], indices: Indices, may_be_prefix: NDArray[np.bool_]
) -> list[int]:
    """Return the `indices` of the `forms` that equal an earlier form, or start another, in their group."""
    # After sorting, a copy directly precedes a form that extends it, or an equal form with a lower index.
    entries = sorted(zip(groups, forms, (-indices).tolist(), may_be_prefix.tolist(), strict=True))
    return [
        -negated_index
        for (group, form, negated_index, accepts_prefix), (next_group, next_form, _, _) in pairwise(entries)
        if group == next_group and (next_form.startswith(form) if accepts_prefix else next_form == form)
    ]
