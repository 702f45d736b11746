"""Files that are read in batches on each pass, without their duplicate games."""

import copy
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gostyle.errors import GostyleError
from gostyle.records.games import Games
from gostyle.records.read import concatenate, iter_games


@dataclass(frozen=True, eq=False)
class FileSelection:
    """Some of the games in `files`."""

    files: list[Any]
    is_selected: NDArray[np.bool_]
    """For each game, in reading order."""

    def __iter__(self) -> Iterator[Games]:
        start = 0
        for games in iter_games(self.files):
            mask, start = self.is_selected[start : start + len(games)], start + len(games)
            if len(mask) < len(games):
                break
            yield games[mask]
        if start != len(self.is_selected):
            raise GostyleError("the input files changed between two passes over them")


def select_distinct_games(files: list[Any], progress: Callable[[int], object]) -> FileSelection:
    """Select what `read_games(files).distinct()` holds, keeping only two hashes of most games in memory."""
    digest_parts, key_parts = [np.empty(0, np.uint64)], [np.empty(0, np.uint64)]
    game_count = 0
    for games in iter_games(files):
        digest_parts.append(games.digests)
        key_parts.append(games.duplicate_keys)
        progress(game_count := game_count + len(games))
    first_copies = np.unique(np.concatenate(digest_parts), return_index=True)[1]
    is_selected, is_candidate = np.zeros((2, game_count), bool)
    is_selected[first_copies] = True

    # Transformed and truncated copies share a key. Only those games are loaded and compared.
    keys = np.concatenate(key_parts)[first_copies]
    _, key_indices, key_counts = np.unique(keys, return_inverse=True, return_counts=True)
    is_candidate[first_copies] = key_counts[key_indices] > 1
    if is_candidate.any():
        # A copy of a selection does not keep its batch in memory.
        candidates = concatenate(map(copy.copy, FileSelection(files, is_candidate)))
        is_selected[is_candidate] = ~candidates.is_repeat()
    return FileSelection(files, is_selected)
