"""Zip archives. A damaged member does not affect the others."""

import os
import zipfile
from collections.abc import Callable
from typing import IO

from gostyle.records.errors import UnreadableFileError
from gostyle.records.io.encoding import CANDIDATE_ENCODINGS, detect_encoding
from gostyle.records.io.streams import Blocks, Members, iter_blocks

_ENCRYPTED_FLAG = 1
_UTF8_FLAG = 1 << 11
_NAME_ENCODINGS = (*CANDIDATE_ENCODINGS, "cp437", "cp866")  # Windows writes names in its OEM code page


def _read_member(
    archive: zipfile.ZipFile, member: zipfile.ZipInfo, check_size_limit: Callable[[int], None]
) -> Blocks:
    if member.flag_bits & _ENCRYPTED_FLAG:
        raise UnreadableFileError("the file needs a password; unpack the archive first")
    check_size_limit(member.file_size)
    try:
        with archive.open(member) as stream:
            yield from iter_blocks(stream)
    except NotImplementedError as error:
        raise UnreadableFileError(f"{str(error).lower()}; unpack the archive first") from None


def _get_undecoded_name(member: zipfile.ZipInfo) -> bytes | None:
    """Return the stored bytes of a name that has no UTF-8 form, which `zipfile` decodes as CP437."""
    if member.flag_bits & _UTF8_FLAG or member.filename != member.orig_filename.replace(os.sep, "/"):
        return None
    return None if member.filename.isascii() else member.orig_filename.encode("cp437")


def iter_members(
    file: IO[bytes], is_supported: Callable[[str], bool], check_size_limit: Callable[[int], None]
) -> Members:
    with zipfile.ZipFile(file) as archive:
        names = [_get_undecoded_name(member) for member in archive.infolist()]
        encoding = detect_encoding(filter(None, names), _NAME_ENCODINGS)
        for member, name in zip(archive.infolist(), names, strict=True):
            if is_supported(path := name.decode(encoding, "replace") if name else member.filename):
                yield path, _read_member(archive, member, check_size_limit)
