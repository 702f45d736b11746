"""Converts a record of another format to SGF."""

import re

lazy from pysgf import ParseError  # type: ignore[import-untyped]

from gostyle.records.errors import MAX_DETAIL_LENGTH, UnreadableFileError
from gostyle.records.formats import ugf
lazy from gostyle.records.formats import gib, ngf


def convert_to_sgf(text: str, format_name: str) -> bytes:
    """Return the SGF, in UTF-8, of `text`. `format_name` is "GIB", "NGF" or "UGF"."""
    lines = [line.strip() for line in re.split(r"\r{0,8}\n|\r", text.rstrip())]
    module = ugf if format_name == "UGF" else gib if format_name == "GIB" else ngf
    try:
        return module.convert_lines(lines).encode(errors="replace")
    except (ParseError, ValueError, IndexError, OverflowError) as error:
        detail = str(error)[:MAX_DETAIL_LENGTH]
        raise UnreadableFileError(f"the {format_name} record cannot be read ({detail})") from None


def find_declared_encoding(data: bytes, format_name: str) -> bytes:
    """Return the name of the encoding that the record in `data` declares, or b""."""
    return ugf.find_declared_encoding(data) if format_name == "UGF" else b""
