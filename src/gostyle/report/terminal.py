"""Escaping and column layout of text for a terminal."""

import sys
from collections.abc import Iterable, Sequence

lazy from rich.cells import cell_len

from gostyle.report.text import escape_controls

MAX_COLUMN_WIDTH = 40
"""In terminal cells. A wider value shifts the rest of its own row only."""


def escape_for_terminal(text: str) -> str:
    """Return `text` as one line, escaping control characters and those that standard output cannot encode."""
    encoding = sys.stdout.encoding or "utf-8"
    return escape_controls(text).encode(encoding, "backslashreplace").decode(encoding)


def get_display_width(text: str) -> int:
    """Return the number of terminal cells that the escaped `text` occupies."""
    return len(text) if text.isascii() else cell_len(text)  # ASCII output does not import rich


def format_table(rows: Iterable[Sequence[object]], alignments: str) -> list[str]:
    """Return one escaped line for each row. `alignments` has `<` (left) or `>` (right) for each column."""
    cells = [[escape_for_terminal(str(cell)) for cell in row] for row in rows]
    widths = [
        min(max(map(get_display_width, column)), MAX_COLUMN_WIDTH) for column in zip(*cells, strict=True)
    ]
    return ["  ".join(map(_pad_cell, row, widths, alignments, strict=True)).rstrip() for row in cells]


def _pad_cell(cell: str, width: int, alignment: str) -> str:
    padding = " " * (width - get_display_width(cell))
    return cell + padding if alignment == "<" else padding + cell
