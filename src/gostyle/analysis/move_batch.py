"""Replays games once, batch by batch, and aggregates their per-move arrays to per-game results."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from gostyle._core.common.threads import map_threads
from gostyle._core.models.move_features import Feature, extract_move_features
from gostyle.models.serialization import BoolArray, IntArray
from gostyle.records.games import Games

PHASES = ("opening", "middle game", "endgame")
BATCH_MOVES = 1 << 14  # enough to amortize loading each step's tables into the cache


class MoveBatch:
    """Per-move arrays for the player's stones in a few 19x19 games, up to `MAX_GAME_STONES` in each.

    Attributes
    ----------
    sample : the games.
    starts : (games + 1,) the moves of game i are `starts[i]:starts[i + 1]`.
    move_counts : (games,) the number of the player's stones.
    game, move_number, row, col : (moves,) the key of each move. Move numbers start at 1 and count passes.
    shape_keys : (moves, 2) as in `Scan.keys`.
    features : (features, moves). `batch[feature]` is one row.
    """

    def __init__(self, sample: Games) -> None:
        self.sample = sample
        self.features, self.starts, self.move_number, coordinates, self.shape_keys = extract_move_features(
            sample.replay(), sample.sides
        )
        self.row, self.col = coordinates.T
        self.move_counts = np.diff(self.starts)

    def __len__(self) -> int:
        return len(self.move_number)

    def __getitem__(self, feature: Feature) -> NDArray[np.uint32]:
        return self.features[feature]

    @cached_property
    def game(self) -> NDArray[np.intp]:
        return np.repeat(np.arange(len(self.move_counts)), self.move_counts)

    @cached_property
    def in_even_game(self) -> BoolArray:
        return (self.sample.handicaps == 0)[self.game]


@dataclass(frozen=True, eq=False)
class GameColumns:
    """The base class of per-game results. Each field is an array or `GameColumns` with one row a game."""

    def __getitem__(self, rows: IntArray | BoolArray) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        columns = ([getattr(part, field.name) for part in parts] for field in fields(cls))
        joined: list[Any] = [
            column[0].concatenate(column) if isinstance(column[0], GameColumns) else np.concatenate(column)
            for column in columns
        ]
        return cls(*joined)


type FeatureExtractor[R: GameColumns] = Callable[[MoveBatch], R]
"""Aggregates a batch to per-game results. It must be hashable, since it is the key of its results."""


@dataclass(frozen=True, eq=False)
class GameFeatures:
    """The results of several extractors on the same games. `features[extractor]` has that one's type."""

    results: dict[FeatureExtractor[Any], GameColumns]

    def __getitem__[R: GameColumns](self, extractor: FeatureExtractor[R]) -> R:
        result: Any = self.results[extractor]
        return result

    def take(self, rows: IntArray | BoolArray) -> GameFeatures:
        return GameFeatures({extractor: result[rows] for extractor, result in self.results.items()})


def extract_game_features(
    sample: Games, extractors: Iterable[FeatureExtractor[Any]], workers: int | None
) -> GameFeatures:
    """Run each distinct extractor on one replay of `sample`.

    Only the per-game results outlive a batch, which bounds the memory.
    """
    distinct_extractors = list(dict.fromkeys(extractors))

    def extract_batch(rows: slice) -> list[GameColumns]:
        batch = MoveBatch(sample[rows])
        return [extractor(batch) for extractor in distinct_extractors]

    # Freeing a block this large raises glibc's mmap threshold, so each batch reuses the previous one's heap
    # memory. That saves a third of the time, and the block itself is never touched.
    np.empty(1 << 24, np.uint8)
    batches = sample.batches(BATCH_MOVES) or [slice(0)]  # an empty batch gives results of the right shapes
    results = zip(*map_threads(extract_batch, batches, workers), strict=True)
    pairs = zip(distinct_extractors, results, strict=True)
    return GameFeatures({extractor: parts[0].concatenate(parts) for extractor, parts in pairs})
