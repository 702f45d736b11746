"""Identifies a record's format from the start of its file."""

import re

from gostyle.records.errors import UnreadableFileError

NOT_A_RECORD = "this is not a game record in SGF, GIB, NGF or UGF"

_HEAD_BYTES = 4096
_SGF_START = re.compile(rb"\(\s*(?:;|[A-Z]{2}\[)")
_FORMAT_SIGNATURE = re.compile(
    rb"(?:^|[\r\n])[ \t]{0,8}"
    rb"(?:(?P<GIB>\\HS\s|\\\[GAME)|(?P<NGF>PM[A-Z]{2}[BW][A-Z]{4}\s*$)|(?P<UGF>(?i:\[Header\])))",
    re.MULTILINE,
)


def detect_format(head: bytes) -> str:
    """Return "GIB", "NGF", "UGF" or, for other text, "SGF". Raise UnreadableFileError for binary data."""
    if head.startswith(b"(;"):
        return "SGF"
    # An SGF comment may quote any signature, so only the text before the first node is searched.
    head = _SGF_START.split(head[:_HEAD_BYTES], 1)[0]
    if signature := _FORMAT_SIGNATURE.search(head):
        return str(signature.lastgroup)
    if b"\0" in head.lstrip(b"\0"):
        raise UnreadableFileError(f"{NOT_A_RECORD}: it is binary, or UTF-16 without a byte-order mark")
    return "SGF"
