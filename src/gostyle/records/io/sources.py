"""Expands the `source` argument into paths and streams."""

import errno
import os
import re
import stat
import sys
from collections.abc import Iterable, Iterator
from typing import IO, Any, Protocol


class SgfmillGame(Protocol):
    def serialise(self, wrap: int | None = ...) -> bytes: ...


type Source = (
    str | os.PathLike[str] | bytes | bytearray | memoryview | IO[bytes] | SgfmillGame | Iterable[Source]
)

_RECORDS = r"sgfs?|sgf\.txt|gib|ngf|ug[fi]"
_ARCHIVES = r"zip|7z|rar|tar|t[gx]z|tbz2?|tzst"
_COMPRESSION = r"\.(?:gz|bz2|xz|zst)"
_SUPPORTED_NAME = re.compile(
    rf"\.(?:{_RECORDS}|{_ARCHIVES})(?:{_COMPRESSION})*\s*$|^[^.]*{_COMPRESSION}$", re.I
)


def has_supported_extension(name: str) -> bool:
    """Return whether a file with this base name is read from a directory or an archive."""
    return (name.endswith(".sgf") or _SUPPORTED_NAME.search(name) is not None) and not name.startswith("._")


class DiscoveredPath(str):
    """A path discovered by walking a directory. If it is missing, that is a problem and not an exception."""

    error_message: str | None = None
    root: str | None = None
    """The directory that was walked."""


def _mark_unreadable(path: str, error_message: str | None) -> DiscoveredPath:
    discovered = DiscoveredPath(path)
    discovered.error_message = error_message
    return discovered


def _walk_directory(top: str) -> Iterator[DiscoveredPath]:
    """Yield the supported files under `top`. Follows symbolic links, and visits each directory once."""
    pending, visited = [top], set()
    while pending:
        directory = pending.pop()
        try:
            if (real_path := os.path.realpath(directory)) in visited:
                continue
            visited.add(real_path)
            with os.scandir(directory) as entries:
                subdirectories = []
                for entry in entries:
                    if os.path.isdir(entry) if entry.is_symlink() else entry.is_dir():  # noqa: PTH112
                        subdirectories.append(entry.path)
                    elif not has_supported_extension(entry.name):
                        continue
                    elif os.path.isfile(entry) if entry.is_symlink() else entry.is_file():  # noqa: PTH113
                        yield DiscoveredPath(entry.path)
                    else:  # opening a pipe could block indefinitely
                        yield _mark_unreadable(entry.path, "this is a broken link, or not a regular file")
            pending += sorted(subdirectories, reverse=True)
        except OSError as error:
            yield _mark_unreadable(directory, f"the directory cannot be read: {error.strerror}")


def _expand_path(path: str) -> list[Any]:
    try:
        is_directory = stat.S_ISDIR(os.stat(path).st_mode)  # noqa: PTH116
    except OSError as error:
        if error.errno in (errno.ENOENT, errno.ENOTDIR, errno.ENAMETOOLONG):
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path) from None
        is_directory = False  # opening the path reports the error
    if not is_directory:
        return [path]
    paths = sorted(_walk_directory(path))
    for discovered in paths:
        discovered.root = path
    return paths


def iter_files(source: Source) -> Iterator[Any]:
    """Yield the items of `list_files`, consuming an iterable `source` lazily."""
    if isinstance(source, DiscoveredPath | bytes):
        yield source
    elif isinstance(source, str):
        yield from [sys.stdin.buffer] if source == "-" else _expand_path(source)
    elif isinstance(source, os.PathLike):
        path = os.fsdecode(source)
        yield from _expand_path("./-" if path == "-" else path)
    elif isinstance(source, bytearray | memoryview):
        yield bytes(source)
    elif hasattr(source, "read"):
        if isinstance(source.read(0), str):
            raise TypeError("open game records in binary mode ('rb'), since each gives its own encoding")
        yield source
    elif hasattr(source, "serialise"):
        yield source
    elif isinstance(source, Iterable):
        for part in source:
            yield from iter_files(part)
    else:
        raise TypeError(
            f"cannot read games from {type(source).__name__}: give a path, bytes, a binary file, "
            "an sgfmill game, or an iterable of these"
        )


def list_files(source: Source) -> list[Any]:
    """List the parts of a source that can be read independently, to distribute work by file.

    Parameters
    ----------
    source
        As in `read_games`.

    Returns
    -------
    list
        Paths as strings, with each directory replaced by the sorted paths of its records and archives, and
        the other items unchanged. Reading them in order gives the games and problems of `source`.

    Raises
    ------
    FileNotFoundError, TypeError
        As in `read_games`.
    """
    return list(iter_files(source))


def reads_once(file: Any) -> bool:
    """Return whether an item of `list_files` is a stream or a pipe, which cannot be read twice."""
    if isinstance(file, str):
        return not isinstance(file, DiscoveredPath) and not os.path.isfile(file)  # noqa: PTH113
    return hasattr(file, "read")
