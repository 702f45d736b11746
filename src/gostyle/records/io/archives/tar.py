"""Tar archives, read as a stream."""

import tarfile
from collections.abc import Callable
from typing import IO, Any, Self

from gostyle.records.errors import UnreadableFileError
from gostyle.records.io.streams import BLOCK_BYTES, MB, Blocks, Members, iter_blocks, raise_on_read

MAX_HEADER_BYTES = MB
_VOLUME_LABEL = b"V"
_EXTENDED_HEADERS = (b"L", b"K", b"x", b"g", b"X")


class _StrictTarInfo(tarfile.TarInfo):
    """Rejects a damaged header, which `tarfile` treats as the end of the archive, and an oversized one."""

    __slots__ = ()

    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> Self:
        try:
            return super().fromtarfile(archive)
        except tarfile.HeaderError as error:
            if type(error).__name__ == "EOFHeaderError":
                raise
            raise tarfile.ReadError(f"{error}; the rest of the archive is lost") from None

    def _proc_member(self, archive: tarfile.TarFile) -> Any:
        if self.size < 0:
            raise tarfile.ReadError("a member has a negative size")
        if self.type in _EXTENDED_HEADERS and self.size > MAX_HEADER_BYTES:
            raise UnreadableFileError(f"a tar header is larger than the limit of {MAX_HEADER_BYTES // MB} MB")
        return super()._proc_member(archive)  # type: ignore[misc]


class _ForwardSeeker:
    """Adds seeker seeks to a stream. The stream mode of `tarfile` is slower, and seeks past the end."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream, self._position = stream, 0

    def tell(self) -> int:
        return self._position

    def read(self, size: int) -> bytes:
        data = self._stream.read(size)
        self._position += len(data)
        return data

    def read_blocks(self, size: int) -> Blocks:
        while size > 0:
            if not (block := self.read(min(size, BLOCK_BYTES))):
                raise tarfile.ReadError("unexpected end of data")
            size -= len(block)
            yield block

    def seek(self, position: int) -> None:
        if position < self._position:
            raise tarfile.ReadError("members overlap")
        for _ in self.read_blocks(position - self._position):
            pass


def iter_members(stream: IO[bytes], is_supported: Callable[[str], bool]) -> Members:
    seeker: Any = _ForwardSeeker(stream)
    with tarfile.TarFile(fileobj=seeker, tarinfo=_StrictTarInfo) as archive:
        while member := archive.next():
            archive.members.clear()  # type: ignore[attr-defined]  # caches every header
            if member.isdir() or member.type == _VOLUME_LABEL or not is_supported(member.name):
                continue
            if member.isreg() and not member.issparse():
                yield member.name, seeker.read_blocks(member.size)
            else:
                yield member.name, raise_on_read("this is a link, or not a regular file")
    for _ in iter_blocks(stream):  # an enclosing compression layer verifies its checksum at the end
        pass
