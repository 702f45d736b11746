"""Parses diagrams that mark a move, and the text layout that all diagrams share."""

import re

from gostyle._core.shapes import OFFSETS
from gostyle.errors import GostyleError
from gostyle.patterns.keys import EMPTY, ENEMY, OFF_BOARD, OWN, Offset

Diagram = dict[Offset, frozenset[int]]
"""The allowed states of each point, by its offset from the move. A missing point is unconstrained."""

MAX_BOARD_SIZE = 25
MAX_DIAGRAM_LENGTH = 100_000
"""In characters."""

_ON_BOARD = frozenset({EMPTY, OWN, ENEMY})
_POINTS = {
    **dict.fromkeys(".,+·", frozenset({EMPTY})),
    **dict.fromkeys("XxB●", frozenset({OWN})),
    **dict.fromkeys("OoW○", frozenset({ENEMY})),
    "#": frozenset({OFF_BOARD}),
}
_MOVE = "*1"
_LEGEND = (
    "use X for the player, O for the opponent, . for empty, ? for anything, * for the move, | and - for edges"
)
HORIZONTAL_EDGE = re.compile(r"[\s+|]*+-[-\s+|]*+")
_SENSEIS_TITLE = re.compile(r"\s*\$\$([BW])")


def parse_diagram(text: str) -> Diagram:
    """Parse rows of points, separated by line breaks or `/`. Raise GostyleError if `text` is malformed."""
    lines = split_lines(text)
    if lines and (title := _SENSEIS_TITLE.match(lines[0])):
        swap = str.maketrans("XO", "OX") if title[1] == "W" else {}
        lines = [line.translate(swap) for line in lines[1:]]
    lines = [row for line in lines for row in line.replace("$$", "").split("/") if row.strip()]
    edge_rows = [row for row, line in enumerate(lines) if HORIZONTAL_EDGE.fullmatch(line)]
    cells = locate_symbols({row: line for row, line in enumerate(lines) if row not in edge_rows})

    if unknown := [symbol for symbol in cells.values() if symbol not in {*_POINTS, *_MOVE, "?", "|"}]:
        raise GostyleError(f"the diagram has a {unknown[0]!r}; {_LEGEND}")
    moves = [point for point, symbol in cells.items() if symbol in _MOVE]
    if len(moves) != 1:
        raise GostyleError(f"the diagram must mark one move, not {len(moves)}; {_LEGEND}")
    move_row, move_col = moves[0]
    symbols = {(row - move_row, col - move_col): symbol for (row, col), symbol in cells.items()}
    edges = {(row - move_row, 0) for row in edge_rows}
    edges |= {(0, col) for (_, col), symbol in symbols.items() if symbol == "|"}
    if max(max(abs(row), abs(col)) for row, col in [*symbols, *edges]) > MAX_BOARD_SIZE + 1:
        raise GostyleError("the diagram is larger than any board")
    diagram = {offset: _POINTS[symbol] for offset, symbol in symbols.items() if symbol in _POINTS}
    for edge in edges:
        _add_edge(diagram, edge)
    return diagram


def split_lines(text: str) -> list[str]:
    """Return the nonblank lines of a diagram."""
    if not isinstance(text, str):
        raise TypeError(f"a diagram must be a str, not {type(text).__name__}")
    if len(text) > MAX_DIAGRAM_LENGTH:
        raise GostyleError(f"a diagram has at most {MAX_DIAGRAM_LENGTH:,} characters, got {len(text):,}")
    return [line for line in text.removeprefix("\ufeff").expandtabs().splitlines() if line.strip()]


def locate_symbols(lines: dict[int, str]) -> dict[Offset, str]:
    """Map (row, col) to each symbol. Rows of equal length form a rectangle; others align by indentation."""
    rows = {row: [(x, c) for x, c in enumerate(line) if not c.isspace()] for row, line in lines.items()}
    if len({len(cells) for cells in rows.values()}) <= 1:
        return {(row, col): c for row, cells in rows.items() for col, (_, c) in enumerate(cells)}
    step = 1 if any(re.search(r"\S\S", line) for line in lines.values()) else 2
    if len({x % step for cells in rows.values() for x, _ in cells}) > 1:
        raise GostyleError("the diagram's columns do not line up")
    return {(row, x // step): c for row, cells in rows.items() for x, c in cells}


def _add_edge(diagram: Diagram, edge: Offset) -> None:
    """Add an edge to `diagram`. `edge` is the nearest off-board offset in the move's row or column."""
    if edge == (0, 0):
        raise GostyleError("an edge of the diagram runs through the move")
    length = abs(edge[0] + edge[1])
    down, right = edge[0] // length, edge[1] // length
    for row, col in {edge, *OFFSETS, *diagram}:
        if row * down + col * right >= length:
            if OFF_BOARD not in diagram.get((row, col), {OFF_BOARD}):
                raise GostyleError("the diagram has points beyond an edge")
            diagram[row, col] = frozenset({OFF_BOARD})
    diagram.setdefault((edge[0] - down, edge[1] - right), _ON_BOARD)
    diagram.pop((0, 0), None)
