"""7z archives. py7zr only writes to a sink, so a producer thread converts its output to an iterator."""

import queue
import threading
from collections.abc import Callable
from typing import IO, Any

from gostyle.records.errors import UnreadableFileError
from gostyle.records.io.streams import BLOCK_BYTES, Blocks, Members

_Item = str | bytes | Exception | None
"""The path that starts a member, a block of its contents, an error, or None at the end of the archive."""


class _Pipe:
    """A bounded queue: py7zr's writer factory and writer for the producer, and members for the consumer."""

    def __init__(self) -> None:
        self._queue: queue.Queue[_Item] = queue.Queue(256)
        self._is_closed = False
        self._item: _Item = b""

    def _put(self, item: _Item) -> None:
        if self._is_closed:
            raise BrokenPipeError
        self._queue.put(item)

    def create(self, path: str) -> _Pipe:
        self._put(path)
        return self

    def write(self, data: bytes) -> int:
        for start in range(0, len(data), BLOCK_BYTES):
            self._put(bytes(data[start : start + BLOCK_BYTES]))
        return len(data)

    def seek(self, *_: int) -> int:
        return 0

    def close(self) -> None:
        """py7zr calls this after each member, even one that failed, so it cannot signal completion."""

    def extract_members(self, archive: Any, paths: list[str]) -> None:
        try:
            archive.extract(targets=paths, factory=self)
            self._put(None)
        except Exception as error:
            if not self._is_closed:
                self._queue.put(error)

    def _read_member(self) -> Blocks:
        while isinstance(self._item, bytes):
            self._item = self._queue.get()
            if isinstance(self._item, bytes):
                yield self._item
        if isinstance(self._item, Exception):
            raise self._item

    def iter_members(self) -> Members:
        try:
            while True:
                for _ in self._read_member():  # discard the unread blocks of the previous member
                    pass
                if not isinstance(path := self._item, str):
                    return
                self._item = b""
                yield path, self._read_member()
        finally:
            self._is_closed = True
            while not self._queue.empty():
                self._queue.get()


def iter_members(
    file: IO[bytes], is_supported: Callable[[str], bool], check_size_limit: Callable[[int], None]
) -> Members:
    try:
        import py7zr
    except ImportError:
        raise UnreadableFileError(
            "7z archives need py7zr: install gostyle-baduk[7z], or unpack this one"
        ) from None

    try:
        with py7zr.SevenZipFile(file) as archive:
            if archive.needs_password():
                raise py7zr.PasswordRequired
            check_size_limit(sum(member.uncompressed for member in archive.files))
            pipe, paths = _Pipe(), [path for path in archive.namelist() if is_supported(path)]
            threading.Thread(target=pipe.extract_members, args=(archive, paths), daemon=True).start()
            yield from pipe.iter_members()
    except py7zr.PasswordRequired:
        raise UnreadableFileError("the archive needs a password; unpack it first") from None
