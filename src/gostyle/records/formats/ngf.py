"""Converts WBaduk's NGF to SGF. pysgf parses the moves, and this module the header."""

from pysgf import GoGame  # type: ignore[import-untyped]

from gostyle.records.fields import parse_winner

_HEADER_LINES = 12
_LEGACY_HEADER_LINES = 11
_MAX_RESULT_LENGTH = 200


def _strip_leading_blank_lines(lines: list[str]) -> list[str]:
    """Keeps the last of them if it is an empty title, which the board size follows."""
    first = next((i for i, line in enumerate(lines) if line), 0)
    has_empty_title = first and lines[first].isdecimal() and not lines[first + 1].isdecimal()
    return lines[first - 1 if has_empty_title else first :]


def convert_lines(lines: list[str]) -> str:
    lines = _strip_leading_blank_lines(lines)
    if len(lines) < _HEADER_LINES:
        raise ValueError(f"the header has {len(lines)} lines, expected {_HEADER_LINES}")
    legacy_header = [line[2:] for line in lines[:_LEGACY_HEADER_LINES] if line.startswith("GI")]
    if len(legacy_header) == _LEGACY_HEADER_LINES:  # this layout has the result in its last comment
        title, white, black, _, _, date, size, handicap, _, komi, count = legacy_header
        result = next((line for line in reversed(lines) if line.startswith("ID")), "").partition("]")[2]
        moves = lines[_LEGACY_HEADER_LINES:]
    else:
        title, size, white, black, _, handicap, _, komi, date, _, result, count = lines[:_HEADER_LINES]
        moves = lines[_HEADER_LINES:]
    # pysgf reads a header that it cannot parse as an even game on 19x19, so it is given a valid one.
    header = [title or "-", int(size), "-", "-", "", int(handicap), "", float(komi), "", "", "", count]
    root = GoGame.parse_ngf("\n".join(map(str, header + moves)))
    for color, line in (("B", black), ("W", white)):  # `parse_player` separates the name and the rank
        root.set_property(f"P{color}", line)
        root.set_property(f"{color}R", "")
    root.set_property("KM", root.get_property("KM", 0))
    root.set_property("DT", date)
    root.set_property("RE", f"{winner}+" if (winner := parse_winner(result[:_MAX_RESULT_LENGTH])) else "")
    return root.sgf()
