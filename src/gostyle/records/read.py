"""Reads any source of games into `Games`."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import groupby
from typing import Any

from gostyle._core.records.sgf import Reader
from gostyle.records.documents import iter_sgf_chunks
from gostyle.records.errors import UnreadableFileError, describe_error
from gostyle.records.formats.detection import NOT_A_RECORD
from gostyle.records.game import Game
from gostyle.records.games import Games
from gostyle.records.io.containers import iter_documents
from gostyle.records.io.sources import Source, list_files
from gostyle.records.io.streams import MB
from gostyle.records.joining import join_games, wrap_games
from gostyle.records.table_builder import TableBuilder

__all__ = ["GameSource", "Source", "concatenate", "iter_games", "list_files", "read_games", "to_games"]

type GameSource = Games | Game | Source | Iterable[GameSource]

BATCH_BYTES = 4 * MB
MAX_PROBLEMS = 100_000
"""Upper bound on the number of bad records in one file."""

_PROGRESS_BYTES = MB // 2
_FILE_OVERHEAD_BYTES = 256  # added for each file, so that a batch of empty files is bounded too


def _parse_source(source: Source, builder: TableBuilder, interval_bytes: int) -> Iterator[None]:
    """Parse `source` into `builder`. Yield after about `interval_bytes` of text, and after any remainder."""
    scanner, pending_bytes = Reader(), 0
    for root, name, blocks in iter_documents(source):
        record_count = problem_count = 0
        try:
            for sgf, has_more in iter_sgf_chunks(blocks, scanner):
                new_records, new_problems = builder.add_sgf(root, name, sgf, record_count, has_more)
                record_count += new_records
                problem_count += new_problems
                pending_bytes += len(sgf)
                if has_more and problem_count > MAX_PROBLEMS:
                    raise UnreadableFileError(
                        f"past the limit of {MAX_PROBLEMS:,} bad records, the rest is not read"
                    )
                if has_more and pending_bytes >= interval_bytes:
                    yield
                    pending_bytes = 0
            if not record_count:
                raise UnreadableFileError(NOT_A_RECORD)
        except Exception as error:  # the decompressors have no common exception class
            builder.add_problem(root, name, describe_error(error))
        pending_bytes += _FILE_OVERHEAD_BYTES
        if pending_bytes >= interval_bytes:
            yield
            pending_bytes = 0
    if pending_bytes:
        yield


def _build_games(builder: TableBuilder) -> Games:
    table, problems = builder.build()
    return Games(table, problems=problems)


def iter_games(source: Source) -> Iterator[Games]:
    """Read game records in batches, in bounded memory even inside one large file or archive.

    Parameters
    ----------
    source
        As in `read_games`.

    Yields
    ------
    Games
        The games and problems of about 4 MB of text. A batch may have problems and no games.

    Raises
    ------
    FileNotFoundError, TypeError
        As in `read_games`.
    """
    builder = TableBuilder()
    for _ in _parse_source(source, builder, BATCH_BYTES):
        yield _build_games(builder)


def read_games(source: Source, *, progress: Callable[[int], object] | None = None) -> Games:
    """Read the main lines of SGF, GIB, NGF and UGF records.

    Parameters
    ----------
    source
        The path of a file, archive or directory, "-" for standard input, bytes, a binary file object, an
        sgfmill game, or an iterable of these.
    progress : callable, optional
        Called periodically, and at the end, with the number of games read so far.

    Returns
    -------
    Games
        Its `problems` lists every file and record that could not be read in full.

    Raises
    ------
    FileNotFoundError
        If a path in `source` does not exist.
    TypeError
        If `source` has another type, or is a file in text mode.
    """
    builder = TableBuilder()
    for _ in _parse_source(source, builder, _PROGRESS_BYTES):
        if progress is not None:
            progress(len(builder))
    return _build_games(builder)


def _flatten_source(source: Any) -> Iterator[Any]:
    is_single = isinstance(source, Games | str | os.PathLike | bytes | bytearray | memoryview)
    if is_single or hasattr(source, "read") or not isinstance(source, Iterable):
        yield source
        return
    # `by_player` returns a dict of samples.
    has_samples = isinstance(source, Mapping) and isinstance(next(iter(source.values()), None), Games)
    for part in source.values() if has_samples else source:  # type: ignore[attr-defined]
        yield from _flatten_source(part)


def _get_group_key(item: Any) -> object:
    if isinstance(item, Game):
        return item._table, item.side is None
    return Games if isinstance(item, Games) else None


def to_games(source: GameSource) -> Games:
    """Convert the `games` argument of a public function to `Games`.

    `Games` are returned unchanged, a `Game` keeps its side, and anything else is passed to `read_games`. The
    elements of an iterable are joined as in `concatenate`.
    """
    parts: list[Games] = []
    for key, items in groupby(_flatten_source(source), _get_group_key):
        if key is None:
            parts.append(read_games(items))
        elif key is Games:
            parts.extend(items)
        else:
            parts.append(wrap_games(list(items)))
    return parts[0] if len(parts) == 1 else join_games(parts)


def concatenate(parts: Iterable[GameSource]) -> Games:
    """Join collections or samples.

    Parameters
    ----------
    parts : iterable
        Each is `Games`, a `Game`, or a source for `read_games`.

    Returns
    -------
    Games
        The games of all parts in order, with their problems. Samples give a sample.

    Raises
    ------
    GostyleError
        If samples are mixed with games that have no sides.
    """
    return to_games(parts)
