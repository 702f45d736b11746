"""A dictionary that assigns ids to frequent shapes."""

import copy
from collections.abc import Iterable, Iterator
from functools import cached_property, partial
from numbers import Integral
from typing import Any
lazy from concurrent.futures import Executor

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gostyle._core.patterns.counting import ShapeIndex, find_frequent_shapes
from gostyle._core.patterns.lines import StringTable
from gostyle.errors import GostyleError
from gostyle.patterns import pachi
from gostyle.patterns.jobs import Collection, Job, Progress, to_collection
from gostyle.patterns.keys import MAX_RADIUS, RADII, Keys, truncate_keys
from gostyle.patterns.scan import Column, Scan, scan
from gostyle.patterns.shape import Shape
from gostyle.records.games import Games
from gostyle.records.read import concatenate, read_games
from gostyle.storage import FileFormat, StrPath, open_model_file, save_arrays

FILE_FORMAT = FileFormat("shape dictionary", version=1)
_COLUMNS = ("keys", "radii", "ids", "counts")


class ShapeDictionary:
    """A sequence of shapes in read-only columns. Create one with `build`, `from_games` or `from_pachi`."""

    keys: Keys
    radii: NDArray[np.uint8]
    ids: NDArray[np.int64]
    """The ids that patternspecs use: from 1 in a dictionary built here, or those of Pachi's file."""
    counts: NDArray[np.int64]
    """The number of occurrences of each shape; 0 in a dictionary from Pachi."""

    def __init__(self, keys: ArrayLike, radii: ArrayLike, ids: ArrayLike, counts: ArrayLike) -> None:
        self.ids, self.counts = np.array(ids, np.int64), np.array(counts, np.int64)
        n = self.ids.size
        array_shapes = [np.shape(column) for column in (keys, radii, ids, counts)]
        if array_shapes != [(n, 2), (n,), (n,), (n,)]:
            raise GostyleError(
                f"keys must have shape (n, 2), and radii, ids and counts shape (n,); got {array_shapes}"
            )
        if not np.isin(radii, RADII).all():
            raise GostyleError(f"radii must be from 2 to 9, got {np.setdiff1d(radii, RADII).tolist()}")
        self.radii = np.array(radii, np.uint8)
        self.keys = np.ascontiguousarray(truncate_keys(np.asarray(keys, np.uint64), self.radii))
        for name in _COLUMNS:
            getattr(self, name).flags.writeable = False
        self._index = ShapeIndex(self.keys, self.radii)

    @classmethod
    def build(cls, scan: Scan, min_count: int = 20, *, radii: Iterable[int] = RADII) -> ShapeDictionary:
        """Build a dictionary of the frequent shapes in a scan.

        Parameters
        ----------
        scan : the moves to count. In a sample, only the player's moves count.
        min_count : the minimum number of occurrences of a shape.
        radii : the radii to include, from 2 to 9.

        Returns
        -------
        shapes : the dictionary, most frequent shape first.

        Raises
        ------
        GostyleError : if `min_count` or `radii` is out of range.
        """
        if not isinstance(scan, Scan):
            raise TypeError(f"build takes a Scan, not {type(scan).__name__}; see ShapeDictionary.from_games")
        return cls.from_keys(scan.keys[scan.own] if scan.games.is_sample else scan.keys, min_count, radii)

    @classmethod
    def from_games(
        cls,
        source: Any,
        min_count: int = 20,
        *,
        radii: Iterable[int] = RADII,
        max_games: int | None = 10_000,
        workers: int | None = None,
        executor: Executor | None = None,
        progress: Progress | None = None,
    ) -> ShapeDictionary:
        """Build a dictionary from both sides' moves in a bounded number of games.

        Parameters
        ----------
        source : `Games`, one `Game`, samples, or any source that `read_games` takes.
        min_count, radii : as in `build`.
        max_games : the maximum number of distinct games to count, or None for all. The games with the lowest
            digests are selected, so the result depends on neither their order nor their batching.
        workers : the number of threads, or of the executor's task slots.
        executor : runs the batches instead of gostyle's threads.
        progress : called with the number of games processed so far.

        Returns
        -------
        shapes : the dictionary, most frequent shape first.

        Raises
        ------
        GostyleError : if `min_count`, `radii` or `max_games` is out of range.
        """
        require_positive("min_count", min_count)
        moves = scan_dictionary_games(to_collection(source), max_games, Job(workers, executor, progress))
        return cls.from_keys(moves.keys, min_count, radii)

    @classmethod
    def from_keys(cls, keys: Keys, min_count: int, radii: Iterable[int] = RADII) -> ShapeDictionary:
        """Build a dictionary of the frequent shapes among `keys`, which are rows of `Scan.keys`."""
        require_positive("min_count", min_count)
        if not set(requested_radii := list(radii)) <= set(RADII):
            raise GostyleError(f"radii must be from 2 to 9, not {requested_radii}")
        entries = find_frequent_shapes(keys, min_count)
        entries = entries[np.isin(entries[:, 2], requested_radii)]
        high, low, radius, count = entries.T
        entries = entries[np.lexsort((low, high, radius, ~count))]
        return cls(entries[:, :2], entries[:, 2], np.arange(1, len(entries) + 1), entries[:, 3])

    @classmethod
    def from_pachi(cls, path: StrPath) -> ShapeDictionary:
        """Read Pachi's `patterns.spat`, version 1.0 or 1.1.

        Parameters
        ----------
        path : the file. Shapes with a radius above 9 are skipped with a warning.

        Returns
        -------
        shapes : the dictionary, with the file's ids and counts of 0.

        Raises
        ------
        FileFormatError : if the file is not a Pachi dictionary.
        """
        keys, radii, ids = pachi.read_dictionary(path)
        return cls(keys, radii, ids, np.zeros_like(ids))

    def renumber_for_pachi(self) -> ShapeDictionary:
        """Return the dictionary in the form that Pachi requires: radii from 3, in order, with ids from 1."""
        order = np.argsort(self.radii, kind="stable")
        order = order[self.radii[order] >= pachi.MIN_RADIUS]
        ids = np.arange(1, len(order) + 1)
        return type(self)(self.keys[order], self.radii[order], ids, self.counts[order])

    def to_pachi(self, path: StrPath) -> None:
        """Write `renumber_for_pachi()` to `path` in version 1.1 of Pachi's format, which has no counts."""
        shapes = self.renumber_for_pachi()
        pachi.write_dictionary(path, shapes.keys, shapes.radii, shapes.ids)

    @classmethod
    def load(cls, path: StrPath) -> ShapeDictionary:
        """Read a file that `save` wrote. Raise FileFormatError if it is damaged or of another kind."""
        with open_model_file(path, FILE_FORMAT) as (_, arrays):
            return cls(*(arrays[name] for name in _COLUMNS))

    def save(self, path: StrPath) -> None:
        """Write the dictionary to `path` atomically, with its ids and counts."""
        save_arrays(path, FILE_FORMAT, {}, {name: getattr(self, name) for name in _COLUMNS})

    def match(self, keys: ArrayLike, max_radius: int = MAX_RADIUS) -> NDArray[np.int32]:
        """Look up shape keys.

        Parameters
        ----------
        keys : array of shape (n, 2), such as `Scan.keys`.
        max_radius : the largest radius to consider.

        Returns
        -------
        indices : for each key, the index of the matching shape with the largest radius, or -1.
        """
        return self._index.find_largest(np.ascontiguousarray(keys, np.uint64), max_radius)

    @cached_property
    def _terms(self) -> StringTable:
        """The `s:` terms of each shape: the ids of its prefixes at smaller radii, then its own."""
        matches = ((radius, self.match(self.keys, radius)) for radius in RADII)
        nested = (np.where((self.radii[index] == r) & (self.radii >= r), index, -1) for r, index in matches)
        return pachi.format_shape_terms(self.ids, nested)

    def spec_columns(self, moves: Scan) -> list[Column]:
        """Return the patternspecs of `moves` as text columns, which `Scan.patternspecs` joins."""
        return pachi.build_spec_columns(moves, (self._terms, self.match(moves.keys)))

    def by_id(self, number: int) -> Shape:
        """Return the shape that a patternspec calls `s:number`. Raise KeyError if there is none."""
        if not len(indices := np.flatnonzero(self.ids == number)):
            raise KeyError(number)
        return self[int(indices[0])]

    def index(self, shape: Shape) -> int:
        """Return the index of `shape`. Raise ValueError if it is missing."""
        index = int(self.match([[shape.high, shape.low]], shape.radius)[0])
        if index < 0 or self.radii[index] != shape.radius:
            raise ValueError(f"{shape!r} is not in the dictionary")
        return index

    def __contains__(self, shape: object) -> bool:
        try:
            return isinstance(shape, Shape) and self.index(shape) >= 0
        except ValueError:
            return False

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, index: int) -> Shape:
        high, low = self.keys[index].tolist()
        return Shape(high, low, int(self.radii[index]))

    def __iter__(self) -> Iterator[Shape]:
        return map(self.__getitem__, range(len(self)))

    def __eq__(self, other: object) -> bool:
        """Compare the shapes and their ids, and ignore the counts."""
        if not isinstance(other, ShapeDictionary):
            return NotImplemented
        return all(np.array_equal(getattr(self, name), getattr(other, name)) for name in _COLUMNS[:3])

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), tuple(getattr(self, name) for name in _COLUMNS)

    def __repr__(self) -> str:
        return f"<ShapeDictionary of {len(self):,} shapes>"


def require_positive(name: str, value: object) -> None:
    if not isinstance(value, Integral) or int(value) < 1:
        raise GostyleError(f"{name} must be a positive integer, not {value!r}")


def scan_dictionary_games(collection: Collection, max_games: int | None, job: Job) -> Scan:
    """Scan the `max_games` distinct games of `collection` that have the lowest digests."""
    if max_games is not None:
        require_positive("max_games", max_games)
    if isinstance(collection, Games):
        selected = _select_lowest_digests(collection, max_games)
        job.report_progress(len(collection))
    else:
        summarize = partial(_select_lowest_digests, limit=max_games)
        selected, _ = job.map_reduce(collection, summarize, partial(_merge_selections, limit=max_games))
    return scan(selected, job.workers if job.executor is None else None)


def _select_lowest_digests(games: Games, limit: int | None) -> Games:
    return games[np.unique(games.digests, return_index=True)[1][:limit]]


def _merge_selections(parts: Iterable[Games], limit: int | None) -> Games:
    """Return the `limit` games with the lowest digests. Copying a selection releases its batch's memory."""
    kept, max_digest = [read_games([])], np.uint64(2**64 - 1)
    for part in parts:
        kept.append(copy.copy(part[part.digests <= max_digest]))
        if limit is not None and sum(map(len, kept)) > 2 * limit:
            kept = [copy.copy(_select_lowest_digests(concatenate(kept), limit))]
            if len(kept[0]) == limit:
                max_digest = kept[0].digests[-1]
    return _select_lowest_digests(concatenate(kept), limit)
