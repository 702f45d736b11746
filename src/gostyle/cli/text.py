"""Diagnostics on standard error, and CSV that is safe to open in a spreadsheet."""

import csv
import io
import sys
import unicodedata
from collections.abc import Iterable
from typing import IO

from gostyle.report.text import escape_controls

_FORMULA_PREFIXES = ("=", "+", "-", "@")


def print_diagnostic(message: str) -> None:
    """Print `message` on standard error as one escaped line."""
    print(escape_controls(message), file=sys.stderr)


def _escape_csv_cell(text: str) -> str:
    """Prefix an apostrophe if a spreadsheet would evaluate `text` as a formula."""
    text = escape_controls(text)
    return f"'{text}" if unicodedata.normalize("NFKC", text).lstrip().startswith(_FORMULA_PREFIXES) else text


def format_csv_row(row: Iterable[object]) -> str:
    """Return `row` without a line terminator. Strings are escaped, and None is an empty cell."""
    line = io.StringIO()
    csv.writer(line).writerow(_escape_csv_cell(cell) if isinstance(cell, str) else cell for cell in row)
    return line.getvalue().removesuffix("\r\n")


def write_csv(file: IO[bytes], rows: Iterable[Iterable[object]]) -> None:
    """Write `rows` as UTF-8, whatever the terminal's encoding."""
    file.writelines(f"{format_csv_row(row)}\n".encode() for row in rows)
