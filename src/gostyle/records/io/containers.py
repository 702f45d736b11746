"""Opens files, and the archives and compression around records. Nothing is unpacked to disk."""

import io
import re
from collections.abc import Iterator
from importlib import import_module
from itertools import chain
from typing import IO, Any
lazy from zipfile import is_zipfile

from gostyle.records.errors import UnreadableFileError, describe_error
from gostyle.records.io.decompression import COMPRESSIONS, decompress_blocks
from gostyle.records.io.sources import DiscoveredPath, Source, has_supported_extension, iter_files
from gostyle.records.io.streams import (
    BLOCK_BYTES,
    MB,
    Blocks,
    Members,
    iter_blocks,
    join_blocks,
    open_blocks,
    raise_on_read,
    read_head,
)

MAX_NESTING = 8
"""Upper bound on the layers of archive and compression around a record; `.tar.gz` is two."""
BASE_EXPANSION_BYTES = 64 * MB
MAX_EXPANSION_RATIO = 200
"""Over all its layers, a file may unpack to BASE_EXPANSION_BYTES plus this many times its size."""
MAX_BUFFERED_BYTES = 512 * MB
"""A zip or 7z archive has its index at the end, so it is buffered in memory unless it is a seekable file."""

_HEAD_BYTES = 512
_SIGNATURE = re.compile(
    rb"(?P<gzip>\x1f\x8b)|(?P<bz2>BZh[1-9](?:1AY|\x17rE))|(?P<lzma>\xfd7zXZ\0)"
    rb"|(?P<zip>PK\x03\x04|PK\x05\x06|PK\x07\x08)|(?P<sevenzip>7z\xbc\xaf'\x1c)"
    rb"|(?P<zstd>\(\xb5/\xfd|[P-_]\*M\x18)|(?P<RAR>Rar!\x1a)"
    rb"|(?P<tar>.{257}ustar(?:  )?\0|.{99}\0[ 0-7]{6}[ \x000-7]\0"
    rb"|.{148}[ 0-7]{6}[ \x000-7][ \0]V)",  # a GNU volume label has no magic number
    re.DOTALL,
)
_ZIP_PREFIX_HINT = re.compile(rb"\AMZ|\A\x7fELF|\A#!|PK\x03\x04")  # a self-extractor, or a member header


class _Unpacker:
    """Unpacks one top-level file, and enforces the limit on its expansion."""

    def __init__(self) -> None:
        self.remaining_bytes = BASE_EXPANSION_BYTES

    def count_input_bytes(self, blocks: Blocks) -> Blocks:
        for block in blocks:
            self.remaining_bytes += MAX_EXPANSION_RATIO * len(block)
            yield block

    def check_size_limit(self, size: int) -> None:
        if size > self.remaining_bytes:
            raise UnreadableFileError(
                f"the archive expands past the limit of {MAX_EXPANSION_RATIO} times its size "
                f"plus {BASE_EXPANSION_BYTES // MB} MB"
            )

    def count_output_bytes(self, blocks: Blocks) -> Blocks:
        for block in blocks:
            self.remaining_bytes -= len(block)
            self.check_size_limit(0)
            yield block

    def unpack(self, name: str, blocks: Blocks, depth: int, file: IO[bytes] | None = None) -> Members:
        """Yield the innermost files. `file` is the origin of `blocks`, if it is seekable and read from 0."""
        try:
            head = read_head(blocks, _HEAD_BYTES)
            blocks = chain((head,), blocks)
            kind = signature.lastgroup if (signature := _SIGNATURE.match(head)) else None
            if kind is None and (not head.startswith(b"(") or name.lower().endswith(".zip")):
                kind, blocks, file = _detect_prefixed_zip(name, head, blocks, file)
            if kind is None:
                yield name, blocks
            elif depth == MAX_NESTING:
                raise UnreadableFileError(
                    f"archives are nested deeper than the limit of {MAX_NESTING} layers"
                )
            else:
                blocks = blocks if depth else self.count_input_bytes(blocks)
                yield from self.open_layer(kind, name, blocks, depth + 1, file)
        except Exception as error:  # the archive libraries have no common exception class
            yield name, raise_on_read(describe_error(error))

    def open_layer(self, kind: str, name: str, blocks: Blocks, depth: int, file: IO[bytes] | None) -> Members:
        if kind == "RAR":
            raise UnreadableFileError("RAR files are not supported; unpack this one first")
        if kind in COMPRESSIONS:
            yield from self.unpack(name, self.count_output_bytes(decompress_blocks(kind, blocks)), depth)
            return
        for path, contents in self.iter_members(kind, blocks, file):
            yield from self.unpack(
                f"{name}/{path.removeprefix('./')}", self.count_output_bytes(contents), depth
            )
            self.check_size_limit(0)

    def iter_members(self, kind: str, blocks: Blocks, file: IO[bytes] | None) -> Members:
        module = import_module(f"gostyle.records.io.archives.{kind}")
        if kind == "tar":
            return module.iter_members(open_blocks(blocks), _is_supported_member)
        if file is None:
            file = _buffer_archive(blocks)
        else:
            self.remaining_bytes += MAX_EXPANSION_RATIO * file.seek(0, io.SEEK_END)
            file.seek(0)
        return module.iter_members(file, _is_supported_member, self.check_size_limit)


def _buffer_archive(blocks: Blocks) -> IO[bytes]:
    return io.BytesIO(join_blocks(blocks, MAX_BUFFERED_BYTES, "an archive in a stream or in another archive"))


def _has_zip_index(file: IO[bytes]) -> bool:
    position = file.tell()
    result = is_zipfile(file)
    file.seek(position)
    return result


def _detect_prefixed_zip(
    name: str, head: bytes, blocks: Blocks, file: IO[bytes] | None
) -> tuple[str | None, Blocks, IO[bytes] | None]:
    """Look for a zip index at the end. Return "zip" or None, and the `blocks` and `file` to continue with."""
    has_hint = name.lower().endswith(".zip") or _ZIP_PREFIX_HINT.search(head)
    if file is not None and (has_hint or len(head) >= BLOCK_BYTES):
        return "zip" if _has_zip_index(file) else None, blocks, file
    if not has_hint:
        return None, blocks, file
    buffer = _buffer_archive(blocks)
    return "zip" if _has_zip_index(buffer) else None, iter_blocks(buffer), None


def _is_supported_member(path: str) -> bool:
    return has_supported_extension(path.replace("\\", "/").rpartition("/")[2])


def _unpack_stream(name: str, stream: IO[bytes]) -> Members:
    is_rewindable = hasattr(stream, "seekable") and stream.seekable() and stream.tell() == 0
    return _Unpacker().unpack(name, iter_blocks(stream), 0, stream if is_rewindable else None)


def _unpack_item(name: str, item: Any) -> Members:
    try:
        if isinstance(item, DiscoveredPath) and item.error_message:
            raise UnreadableFileError(item.error_message)
        if isinstance(item, str):
            with io.FileIO(item) as file:
                yield from _unpack_stream(name, file)
        elif hasattr(item, "read"):
            yield from _unpack_stream(name, item)
        else:
            yield from _unpack_stream(
                name, io.BytesIO(item if isinstance(item, bytes) else item.serialise(None))
            )
    except (OSError, ValueError, UnreadableFileError) as error:
        yield name, raise_on_read(describe_error(error))


def _get_item_name(item: Any, number: int) -> str:
    if isinstance(item, str):
        return str(item)
    if isinstance(name := getattr(item, "name", None), str) and name:
        return name
    kind = "bytes" if isinstance(item, bytes) else "stream" if hasattr(item, "read") else "sgfmill game"
    return f"<{kind} {number}>" if number > 1 else f"<{kind}>"


def iter_documents(source: Source) -> Iterator[tuple[str, str, Blocks]]:
    """Yield the source root, name and contents of every record file. The contents raise any read error."""
    for number, item in enumerate(iter_files(source), 1):
        name, is_empty = _get_item_name(item, number), True
        root = (isinstance(item, DiscoveredPath) and item.root) or name
        for member_name, blocks in _unpack_item(name, item):
            is_empty = False
            yield root, member_name, blocks
        if is_empty and not isinstance(item, DiscoveredPath):
            yield root, name, raise_on_read("the archive holds no SGF, GIB, NGF or UGF files")
