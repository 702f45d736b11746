"""Pattern counts that pickle and merge exactly, and the vectors made of them.

This is the logic of `PatternVectorizer`. It does not import scikit-learn, so `gostyle scan` starts quickly.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from gostyle._core.common.threads import map_threads
from gostyle._core.patterns.counting import ColumnIndex, accumulate_counts
from gostyle.errors import GostyleError, NoUsableGamesError
from gostyle.patterns.column_cache import MAX_CACHED_MOVES, ColumnCache, MoveColumns
from gostyle.patterns.encoding import Codes, Pattern, PatternCoder
from gostyle.patterns.jobs import TASK_MOVES, Collection, Job, normalize_sides
from gostyle.patterns.scan import Scan, scan
from gostyle.records.games import Games
from gostyle.records.names import name_key
from gostyle.records.read import concatenate
from gostyle.records.table import Problem

Norm = Literal["share", "linear", "log"] | None


@dataclass(frozen=True, eq=False)
class PatternCounts:
    """The number of occurrences of each pattern code."""

    codes: Codes
    """Sorted and distinct."""
    counts: NDArray[np.int64]

    @staticmethod
    def merge(parts: Iterable[PatternCounts]) -> PatternCounts:
        pending = [PatternCounts(np.empty(0, np.uint32), np.empty(0, np.int64))]
        for part in parts:
            pending.append(part)
            # Summing only when the new parts are larger than the running total keeps the work linear.
            if sum(len(other.codes) for other in pending) > 3 * len(pending[0].codes):
                pending = [_sum_counts(pending)]
        return _sum_counts(pending)


def _sum_counts(parts: list[PatternCounts]) -> PatternCounts:
    codes = np.concatenate([part.codes for part in parts])
    order = np.argsort(codes, kind="stable")
    starts = np.flatnonzero(np.diff(codes[order], prepend=-1))
    counts = np.concatenate([part.counts for part in parts])[order]
    return PatternCounts(codes[order[starts]], np.add.reduceat(counts, starts))


def _count_codes(games: Games, codes: Codes, colors: NDArray[np.int8]) -> PatternCounts:
    """Count the `codes` of all moves in `games`; in a sample, of the player's moves."""
    own_codes = codes[np.repeat(games.sides, games.n_moves) == colors] if games.is_sample else codes
    return PatternCounts(*np.unique(own_codes, return_counts=True))


def _count_patterns(coder: PatternCoder, games: Games) -> PatternCounts:
    move_count = games.n_moves.sum()
    codes, colors = np.empty(move_count, np.uint32), np.empty(move_count, np.int8)
    _encode_in_batches(coder, games, codes, colors)
    return _count_codes(games, codes, colors)


def _encode_in_batches(coder: PatternCoder, games: Games, codes: Codes, colors: NDArray[np.int8]) -> None:
    """Fill `codes` and `colors`, in batches whose scans fit in the CPU cache."""
    rows = slice(0, 0)
    for batch in (games[indices] for indices in games.batches()):
        rows = slice(rows.stop, rows.stop + int(batch.n_moves.sum()))
        codes[rows], colors[rows] = coder.encode_games(batch)


@dataclass(frozen=True, eq=False)
class VocabularyFit:
    """A vocabulary, with the statistics of the collection that it was fitted on."""

    vocabulary: Vocabulary
    counts: NDArray[np.int64]
    """The number of occurrences of each column's pattern."""
    move_count: int
    problems: list[Problem]

    def require_moves(self) -> None:
        """Raise NoUsableGamesError if the collection had no moves."""
        if not self.move_count:
            cause = f" ({self.problems[0]})" if self.problems else ""
            raise NoUsableGamesError(f"there are no moves to fit on{cause}")


def fit_vocabulary(
    collection: Collection, coder: PatternCoder, n_patterns: int, job: Job, scanned: Scan | None = None
) -> VocabularyFit:
    """Select the `n_patterns` most frequent patterns of `collection`. Ties are ordered by code.

    `scanned` is an existing scan of some of its games, each once, which then need no second scan.
    """
    if (
        isinstance(collection, Games)
        and job.executor is None
        and collection.n_moves.sum() <= MAX_CACHED_MOVES
    ):
        return _fit_and_cache(collection, coder, n_patterns, job, scanned or scan(collection[:0]))
    totals, problems = job.map_reduce(collection, partial(_count_patterns, coder), PatternCounts.merge)
    return _select_patterns(totals, coder, n_patterns, problems)


def _select_patterns(
    totals: PatternCounts, coder: PatternCoder, n_patterns: int, problems: list[Problem]
) -> VocabularyFit:
    order = np.argsort(-totals.counts, kind="stable")[:n_patterns]
    vocabulary = Vocabulary(coder, totals.codes[order])
    return VocabularyFit(vocabulary, totals.counts[order], int(totals.counts.sum()), problems)


def _fit_and_cache(
    collection: Games, coder: PatternCoder, n_patterns: int, job: Job, scanned: Scan
) -> VocabularyFit:
    scanned_indices = collection.get_indices(scanned.games)
    order = np.concatenate([scanned_indices, np.delete(np.arange(len(collection)), scanned_indices)])
    games, scanned_count = collection[order], len(scanned_indices)
    bounds = np.concatenate([[0], np.cumsum(games.n_moves, dtype=np.int64)])
    codes, colors = np.empty(bounds[-1], np.uint32), np.empty(bounds[-1], np.int8)
    batches = games.batches(TASK_MOVES)

    def count_batch(batch: slice) -> PatternCounts:
        first_unscanned = min(max(scanned_count, batch.start), batch.stop)
        start, middle, stop = bounds[[batch.start, first_unscanned, batch.stop]]
        codes[start:middle], colors[start:middle] = coder.encode_scan(scanned, slice(start, middle))
        _encode_in_batches(
            coder, games[first_unscanned : batch.stop], codes[middle:stop], colors[middle:stop]
        )
        return _count_codes(games[batch], codes[start:stop], colors[start:stop])

    def iter_counts() -> Iterator[PatternCounts]:
        for batch, counts in zip(batches, job.map(count_batch, batches), strict=True):
            job.report_progress(batch.stop - batch.start)
            yield counts

    result = _select_patterns(PatternCounts.merge(iter_counts()), coder, n_patterns, games.problems)
    columns = codes.view(np.int32)  # converted in place

    def convert_batch(batch: slice) -> None:
        rows = slice(bounds[batch.start], bounds[batch.stop])
        columns[rows] = result.vocabulary.column_index.find_columns(codes[rows])

    map_threads(convert_batch, games.batches(), job.workers)
    result.vocabulary.cache.store_columns(collection, MoveColumns(columns, colors, bounds[np.argsort(order)]))
    return result


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """The patterns that have a column. Count matrices have one more column, for all other moves."""

    coder: PatternCoder
    codes: Codes
    cache: ColumnCache = field(default_factory=ColumnCache)
    """Not pickled."""

    @cached_property
    def column_index(self) -> ColumnIndex:
        return ColumnIndex(self.codes.copy())  # the array may be unaligned if unpickled from a network buffer

    def __reduce__(self) -> tuple[Any, ...]:
        return Vocabulary, (self.coder, self.codes)

    @property
    def patterns(self) -> list[Pattern]:
        return [self.coder.decode_pattern(code) for code in self.codes.tolist()]

    def count_samples(self, samples: list[Games], job: Job) -> NDArray[np.uint32]:
        """Return the counts of each sample, of shape (n_samples, n_patterns + 1)."""
        samples = normalize_sides(samples)
        rows = np.repeat(np.arange(len(samples)), [len(sample) for sample in samples])
        return self._count_entries(concatenate(samples), rows, len(samples), job)

    def count_players(self, collection: Collection, job: Job) -> PlayerCounts:
        """Return the counts of every named player in `collection`."""
        merge = PlayerCounts(self.codes, {}).merge
        counts, problems = job.map_reduce(collection, self._count_batch_players, merge)
        return replace(counts, problems=problems)

    def compute_player_vectors(self, players: Sequence[Tally], norm: Norm) -> NDArray[np.float64]:
        """Return the vectors of `players`, of shape (n_players, n_patterns)."""
        counts = np.array([player.counts for player in players], np.uint32)
        return normalize_counts(counts.reshape(-1, len(self.codes) + 1), norm)

    def _find_columns(self, games: Games) -> tuple[NDArray[np.int32], NDArray[np.int8]]:
        codes, colors = self.coder.encode_games(games)
        return self.column_index.find_columns(codes), colors

    def _count_entries(
        self, entries: Games, rows: NDArray[np.intp], row_count: int, job: Job
    ) -> NDArray[np.uint32]:
        """Add the moves of `entries[i]` to row `rows[i]`. A game with several entries is scanned once."""
        counts = np.zeros((row_count, len(self.codes) + 1), np.uint32)
        if cached := self.cache.find_columns(entries):
            spans = np.column_stack([rows, entries.sides, cached.starts, cached.starts + entries.n_moves])
            accumulate_counts(counts, cached.columns, cached.colors, spans)
            job.report_progress(len(np.unique(cached.starts)))
            return counts

        nonempty = np.flatnonzero(entries.n_moves)
        starts = np.asarray(entries.replay().starts)  # equal for two entries of one record
        order = nonempty[np.argsort(starts[nonempty], kind="stable")]
        _, first_entries, game_indices = np.unique(starts[order], return_index=True, return_inverse=True)
        games = entries[order[first_entries]]
        stops = np.cumsum(games.n_moves, dtype=np.int64)
        spans = np.column_stack(
            [rows[order], entries.sides[order], (stops - games.n_moves)[game_indices], stops[game_indices]]
        )
        span_bounds = np.append(first_entries, len(order))

        batches = games.batches() if job.executor is None else games.batches(TASK_MOVES)
        results = job.map(self._find_columns, (games[batch] for batch in batches))
        for batch, (columns, colors) in zip(batches, results, strict=True):
            batch_spans = spans[span_bounds[batch.start] : span_bounds[batch.stop]]
            batch_spans[:, 2:] -= batch_spans[0, 2]
            aligned_columns = np.require(columns, requirements="A")  # Dask may return unaligned arrays
            accumulate_counts(counts, aligned_columns, colors, batch_spans)
            job.report_progress(batch.stop - batch.start)
        return counts

    def _count_batch_players(self, games: Games) -> PlayerCounts:
        sample = games.player_sides()
        sample = sample[sample.player_ids >= 0]
        players, rows, game_counts = np.unique(sample.player_ids, return_inverse=True, return_counts=True)
        names = games.player_names
        counts = self._count_entries(sample, rows, len(players), Job(workers=1))
        tallies = map(
            Tally, (names[player] for player in players.tolist()), game_counts.tolist(), counts, strict=True
        )
        return PlayerCounts(self.codes, {name_key(tally.name): tally for tally in tallies})


@dataclass(frozen=True, eq=False)
class Tally:
    """One player's pattern counts."""

    name: str
    n_games: int
    counts: NDArray[np.uint32]


@dataclass(frozen=True, eq=False, repr=False)
class PlayerCounts:
    """Each player's counts of a vectorizer's patterns. Counts of disjoint games add exactly, with `+`."""

    codes: Codes
    """The pattern code of each column."""
    tallies: dict[str, Tally]
    """Each player's `name`, `n_games` and `counts`, keyed by the normalized name."""
    problems: list[Problem] = field(default_factory=list)
    """The records that could not be read in full."""

    def __add__(self, other: PlayerCounts) -> PlayerCounts:
        return self.merge([other])

    def merge(self, others: Iterable[PlayerCounts]) -> PlayerCounts:
        """Return the sum of these counts and `others`. Raise GostyleError if their vectorizers differ."""
        tallies, problems = dict(self.tallies), list(self.problems)
        for other in others:
            if not np.array_equal(other.codes, self.codes):
                raise GostyleError("these counts come from different vectorizers")
            problems += other.problems
            for key, new in other.tallies.items():
                # Always allocate a new array: a row that is a view would keep its whole batch in memory.
                old = tallies.get(key) or Tally(new.name, 0, np.zeros_like(new.counts))
                tallies[key] = Tally(old.name, old.n_games + new.n_games, old.counts + new.counts)
        return PlayerCounts(self.codes, tallies, problems)

    def ranked(self, min_games: int = 1) -> list[Tally]:
        """Return the players with at least `min_games` games, in the order of `Games.by_player`."""
        selected = (tally for tally in self.tallies.values() if tally.n_games >= min_games)
        return sorted(selected, key=lambda tally: (-tally.n_games, tally.name))

    def __repr__(self) -> str:
        return f"<PlayerCounts of {len(self.tallies):,} players>"


def normalize_counts(counts: NDArray[np.uint32], norm: Norm) -> NDArray[np.float64]:
    """Convert rows of `counts` to vectors. `PatternVectorizer` documents `norm`."""
    vectors = counts[:, :-1].astype(np.float64)
    if norm == "share":
        vectors /= np.maximum(counts.sum(axis=1, keepdims=True), 1)
    elif norm is not None:
        if norm == "log":
            np.log1p(vectors, out=vectors)
        vectors -= vectors.min(axis=1, keepdims=True)
        half_range = vectors.max(axis=1, keepdims=True) / 2
        vectors -= half_range
        vectors /= np.where(half_range > 0, half_range, 1)
    return vectors
