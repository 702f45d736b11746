"""File contents as iterators of blocks: the common interface of all containers."""

import io
from collections.abc import Iterator
from typing import Any

from gostyle.records.errors import UnreadableFileError

Blocks = Iterator[bytes]
"""The contents of a file, in non-empty blocks of any size."""

Members = Iterator[tuple[str, Blocks]]
"""The paths and contents of an archive's files. Advancing the iterator invalidates the previous contents."""

MB = 1 << 20
BLOCK_BYTES = 1 << 16


def iter_blocks(stream: Any, size: int = BLOCK_BYTES) -> Blocks:
    # On a truncated stream, `read` would discard the data that it had buffered before the error.
    read = getattr(stream, "read1", stream.read)
    while block := read(size):
        yield block


def raise_on_read(reason: str) -> Blocks:
    """Return contents that raise UnreadableFileError(reason) when they are read."""
    yield from ()
    raise UnreadableFileError(reason)


def read_head(blocks: Blocks, min_size: int) -> bytes:
    """Consume and join blocks until they have `min_size` bytes or are exhausted."""
    head = next(blocks, b"")
    while len(head) < min_size and (block := next(blocks, b"")):
        head += block
    return head


def join_blocks(blocks: Blocks, max_size: int, description: str) -> bytes:
    """Join all blocks. Past `max_size` bytes, raise UnreadableFileError about `description`."""
    buffer = io.BytesIO()
    for block in blocks:
        if buffer.tell() + len(block) > max_size:
            raise UnreadableFileError(f"{description} is larger than the limit of {max_size // MB:,} MB")
        buffer.write(block)
    return buffer.getvalue()


class _BlockReader(io.RawIOBase):
    def __init__(self, blocks: Blocks) -> None:
        self._blocks, self._remainder = blocks, memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        available = self._remainder or memoryview(next(self._blocks, b""))
        size = min(len(buffer), len(available))
        buffer[:size], self._remainder = available[:size], available[size:]
        return size


def open_blocks(blocks: Blocks) -> io.BufferedReader:
    """Return a binary file object that reads `blocks`."""
    return io.BufferedReader(_BlockReader(blocks), BLOCK_BYTES)
