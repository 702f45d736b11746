"""Runs a job over a collection in bounded batches: on threads, or on any executor."""

from collections.abc import Buffer, Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any
lazy from concurrent.futures import Executor

from gostyle._core.common.threads import imap_executor, imap_threads, resolve_workers
from gostyle.patterns.streaming import FileSelection
from gostyle.records.game import Game
from gostyle.records.games import Games
from gostyle.records.io.sources import reads_once
from gostyle.records.read import concatenate, iter_games, list_files, read_games, to_games
from gostyle.records.table import Problem

Progress = Callable[[int], object]
"""Called in the caller's thread with the number of games done so far in the current pass."""
Collection = Games | FileSelection | list[Any]
"""Games in memory, or files that are read again on each pass."""

TASK_MOVES = 1 << 20
TASK_BYTES = 1 << 24
EXECUTOR_WORKERS = 32


def to_collection(source: Any) -> Collection:
    """Convert games, a list or dict of samples, or any source of `read_games` to a `Collection`."""
    if isinstance(source, Games | FileSelection):
        return source
    if isinstance(source, Game):
        return to_games(source)
    if isinstance(source, Iterable) and not isinstance(source, str | Buffer) and not hasattr(source, "read"):
        source = list(source.values() if isinstance(source, Mapping) else source)
        if source and all(isinstance(part, Game) for part in source):
            return to_games(source)
        if any(isinstance(part, Games | Game) for part in source):
            return concatenate(normalize_sides([to_games(part) for part in source]))
    files = list_files(source)
    return read_games(files) if any(map(reads_once, files)) else files


def normalize_sides(samples: list[Games]) -> list[Games]:
    """Give every one of `samples` sides if any has them, as `concatenate` requires. No move is added."""
    return [part.both_sides() for part in samples] if any(part.is_sample for part in samples) else samples


type _Executor = Executor  # a dataclass would load the lazy import to read its annotation


@dataclass
class Job:
    """Execution options and progress of one pass. With an executor, `workers` is its number of task slots."""

    workers: int | None = None
    executor: _Executor | None = None
    progress: Progress | None = None
    game_count: int = 0

    def map[T, R](self, function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        if self.executor is None:
            return imap_threads(function, items, self.workers)
        workers = EXECUTOR_WORKERS if self.workers is None else resolve_workers(self.workers)
        return imap_executor(function, items, self.executor, 2 * workers)

    def report_progress(self, game_count: int) -> None:
        self.game_count += game_count
        if self.progress is not None:
            self.progress(self.game_count)

    def map_reduce[R](
        self, collection: Collection, summarize: Callable[[Games], R], merge: Callable[[Iterable[R]], R]
    ) -> tuple[R, list[Problem]]:
        """Summarize each batch of `collection`, and return the merged summaries and the reading problems."""
        problems: list[Problem] = []
        if isinstance(collection, Games):
            batches = (collection[batch] for batch in collection.batches(TASK_MOVES))
            parts = self.map(partial(_summarize_games, summarize), batches)
        elif isinstance(collection, FileSelection):
            parts = self.map(partial(_summarize_games, summarize), collection)
        elif self.executor is None:
            parts = self.map(partial(_summarize_games, summarize), iter_games(collection))
        else:
            parts = self.map(partial(_summarize_files, summarize, merge), _partition_files(collection))

        def iter_summaries() -> Iterator[R]:
            for summary, game_count, batch_problems in parts:
                if not isinstance(collection, Games):
                    problems.extend(batch_problems)
                self.report_progress(game_count)
                yield summary

        merged = merge(iter_summaries())
        return merged, collection.problems if isinstance(collection, Games) else problems


def _summarize_games[R](summarize: Callable[[Games], R], games: Games) -> tuple[R, int, list[Problem]]:
    return summarize(games), len(games), games.problems


def _summarize_files[R](
    summarize: Callable[[Games], R], merge: Callable[[Iterable[R]], R], files: list[Any]
) -> tuple[R, int, list[Problem]]:
    job = Job(workers=1)
    summary, problems = job.map_reduce(files, summarize, merge)
    return summary, job.game_count, problems


def _partition_files(files: list[Any]) -> Iterator[list[Any]]:
    """Split `files` into tasks of about `TASK_BYTES`. Paths are absolute, since workers may run elsewhere."""
    partition, size = [], 0
    for file in files:
        if isinstance(file, str):
            with suppress(OSError):  # the reader will list it as a problem
                size += Path(file).stat().st_size
                file = type(file)(Path(file).absolute())
        else:
            size += len(file) if isinstance(file, bytes) else TASK_BYTES >> 10
        partition.append(file)
        if size >= TASK_BYTES:
            yield partition
            partition, size = [], 0
    if partition:
        yield partition
