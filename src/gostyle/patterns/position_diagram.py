"""The diagrams of position search: plain text, or the format of Sensei's Library."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from string import ascii_lowercase, digits

import numpy as np

from gostyle._core.patterns.live import IllegalMoveError, LiveBoard
from gostyle._core.patterns.matcher import AREA_FLAG
from gostyle.errors import GostyleError
from gostyle.patterns.diagram import HORIZONTAL_EDGE, MAX_BOARD_SIZE, locate_symbols, split_lines
from gostyle.patterns.drawing import render_board_svg, render_label, render_stone
from gostyle.patterns.keys import EMPTY, ENEMY, OWN, Offset
from gostyle.patterns.matching import ANY_CELL, EMPTY_CELL, O_CELL, OFF_BOARD_CELL, X_CELL, Grid

_OUTSIDE = 0
_SYMBOLS = {
    _OUTSIDE: "_",
    EMPTY_CELL: ".",
    X_CELL: "X",
    O_CELL: "O",
    X_CELL | EMPTY_CELL: "x",
    O_CELL | EMPTY_CELL: "o",
    ANY_CELL: "?",
}
_COMMON_CELLS = (
    dict.fromkeys(f".,+·{ascii_lowercase}{digits}", EMPTY_CELL)
    | dict.fromkeys("XB●", X_CELL)
    | dict.fromkeys("OW○", O_CELL)
    | {"?": ANY_CELL, "_": _OUTSIDE}
)
_PLAIN_CELLS = _COMMON_CELLS | {symbol: cell for cell, symbol in _SYMBOLS.items()}
_SENSEIS_CELLS = (  # with its square, triangle, cross and circle marks
    _COMMON_CELLS
    | dict.fromkeys("#YZ", X_CELL)
    | dict.fromkeys("@QP", O_CELL)
    | dict.fromkeys("STMC", EMPTY_CELL)
)
_LEGEND = (
    "use X and O for stones, . for empty, x for X or empty, o for O or empty, ? for anything,"
    " | and - for edges"
)
_SENSEIS_OPTIONS = re.compile(r"(?P<color>[BW]?)c?\d{0,2}(?:m(?P<first_number>\d{1,4}))?(?=\s|$)")
_SENSEIS_ANNOTATION = re.compile(r"\s*[\[{]")  # a link, an arrow or a line
_CAPTION_MOVE = re.compile(r"\b(\d{1,4}) (?:\w+ ){0,3}?at (\d{1,4}|[a-z])\b")  # "7 at 1", "5 takes ko at a"


@dataclass(frozen=True, eq=False, repr=False)
class PositionDiagram:
    """A rectangle of cells, and the sides of it that are edges of the board."""

    cells: Grid
    edges: tuple[bool, bool, bool, bool]
    """Top, bottom, left and right."""

    def to_grid(self) -> Grid:
        """Return the matcher's grid: the cells as its area, within a border that has the edges."""
        height, width = self.cells.shape
        grid = np.zeros((height + 2, width + 2), np.uint8)
        grid[1:-1, 1:-1] = np.where(self.cells, self.cells | AREA_FLAG, 0)
        for is_edge, line in zip(self.edges, (grid[0], grid[-1], grid[:, 0], grid[:, -1]), strict=True):
            line[1:-1] = OFF_BOARD_CELL * is_edge
        return grid

    def to_text(self, labels: Mapping[Offset, str] | None = None) -> str:
        """Return the diagram in plain form, with `labels` in place of the symbols of their points."""
        top, bottom, left, right = self.edges
        lines = [
            "| " * left
            + " ".join((labels or {}).get((row, col), _SYMBOLS[cell]) for col, cell in enumerate(cells))
            + " |" * right
            for row, cells in enumerate(self.cells.tolist())
        ]
        border = "+-" * left + "-" * (2 * self.cells.shape[1] - 1) + "-+" * right
        return "\n".join([border] * top + lines + [border] * bottom)

    def to_svg(self, labels: Mapping[Offset, str] | None = None) -> str:
        """Return the diagram as SVG with X as Black. A stone that may be absent is translucent."""
        height, width = self.cells.shape
        states = {X_CELL: OWN, O_CELL: ENEMY}
        cells = {(row, col): int(cell) for (row, col), cell in np.ndenumerate(self.cells)}
        points = {p: states.get(cell, EMPTY) for p, cell in cells.items() if cell not in (_OUTSIDE, ANY_CELL)}
        overlays = [
            render_stone(point, states[cell ^ EMPTY_CELL], translucent=True)
            for point, cell in cells.items()
            if cell ^ EMPTY_CELL in states
        ]
        overlays += [render_label(point, label) for point, label in (labels or {}).items()]
        lines = zip((0, height - 1, 0, width - 1), self.edges, strict=True)
        edges = [line if is_edge else None for line, is_edge in lines]
        black_count, white_count = (np.count_nonzero(self.cells == cell) for cell in states)
        description = f"Go diagram with {black_count} black and {white_count} white stones"
        return render_board_svg(points, range(height), range(width), edges, description, overlays)

    def __str__(self) -> str:
        return self.to_text()

    def __repr__(self) -> str:
        return f"<PositionDiagram of {self.cells.shape[0]}x{self.cells.shape[1]} points>"


def parse_position_diagram(text: str) -> PositionDiagram:
    """Parse `text`, and play its numbered moves. Raise GostyleError if it is malformed."""
    lines = split_lines(text)
    if is_senseis := any("$$" in line for line in lines):
        title, lines = _split_senseis_title(lines)
    else:
        title, lines = "", [row for line in lines for row in line.split("/") if row.strip()]
    has_top = bool(lines and HORIZONTAL_EDGE.fullmatch(lines[0]))
    has_bottom = len(lines) > 1 and bool(HORIZONTAL_EDGE.fullmatch(lines[-1]))
    symbols = locate_symbols(dict(enumerate(lines[has_top : len(lines) - has_bottom])))
    edge_cols = {col for (_, col), symbol in symbols.items() if symbol == "|"}
    symbols = {point: symbol for point, symbol in symbols.items() if symbol not in "|_"}

    symbol_cells = _SENSEIS_CELLS if is_senseis else _PLAIN_CELLS
    if unknown := [symbol for symbol in symbols.values() if symbol not in symbol_cells]:
        causes = {"*": "a position marks no move; ", "-": "an edge must be the first or the last line; "}
        raise GostyleError(f"the diagram has a {unknown[0]!r}; {causes.get(unknown[0], '')}{_LEGEND}")
    if not symbols:
        raise GostyleError(f"the diagram has no points; {_LEGEND}")
    (top, left), (bottom, right) = np.min(list(symbols), axis=0), np.max(list(symbols), axis=0)
    if max(bottom - top, right - left) >= MAX_BOARD_SIZE:
        raise GostyleError(f"the diagram is larger than any board, which has at most {MAX_BOARD_SIZE} lines")
    if not edge_cols <= {left - 1, right + 1}:
        raise GostyleError("the diagram has points beyond an edge, or rows of different lengths")

    symbols = {(int(row - top), int(col - left)): symbol for (row, col), symbol in symbols.items()}
    cells = np.zeros((bottom - top + 1, right - left + 1), np.uint8)
    for point, symbol in symbols.items():
        cells[point] = symbol_cells[symbol]
    diagram = PositionDiagram(cells, (has_top, has_bottom, left - 1 in edge_cols, right + 1 in edge_cols))
    if sum(diagram.edges) == 4 and cells.shape[0] != cells.shape[1]:
        raise GostyleError(f"a whole board must be square, got {cells.shape[0]} rows of {cells.shape[1]}")
    moves = _list_numbered_moves(symbols, title)
    return play_moves(diagram, moves) if moves else diagram


def _split_senseis_title(lines: list[str]) -> tuple[str, list[str]]:
    """Return the title, which starts with the options, and the rows. A pasted diagram may lack its title."""
    lines = [line.partition("$$")[2] for line in lines if "$$" in line]
    title, *rows = lines
    rows = [row for row in rows if row.strip() and not _SENSEIS_ANNOTATION.match(row)]
    options = _SENSEIS_OPTIONS.match(title)
    symbols = "".join(title.split())
    is_row = HORIZONTAL_EDGE.fullmatch(title) or (
        set(symbols) <= {*_SENSEIS_CELLS, "|"}
        and not re.search("[a-z]{2}", title)
        and len(symbols) == len("".join(rows[0].split()) if rows else symbols)
    )
    return ("", [title, *rows]) if is_row and not (options and options[0]) else (title, rows)


def _list_numbered_moves(symbols: Mapping[Offset, str], title: str) -> list[tuple[int, Offset]]:
    """Return the colour and point of each numbered move in order, including those in the `title`."""
    options = _SENSEIS_OPTIONS.match(title)
    first_color = ENEMY if options and options["color"] == "W" else OWN
    number_offset = int(options["first_number"]) - 1 if options and options["first_number"] else 0
    points: dict[int, Offset] = {}
    for point, symbol in symbols.items():
        if symbol in digits and points.setdefault(int(symbol) or 10, point) != point:
            raise GostyleError(f"the diagram has move {symbol} twice")
    labels = {symbol: point for point, symbol in symbols.items()}
    for number, target in _CAPTION_MOVE.findall(title):
        if (
            point_of_move := points.get(int(target) - number_offset)
            if target.isdigit()
            else labels.get(target)
        ):
            points.setdefault(int(number) - number_offset, point_of_move)
    return [(first_color if number % 2 else 3 - first_color, points[number]) for number in sorted(points)]


def play_moves(diagram: PositionDiagram, moves: list[tuple[int, Offset]]) -> PositionDiagram:
    """Return `diagram` after `moves`, each (1 for X or 2 for O, point). Other points count as empty."""
    top, bottom, left, right = diagram.edges
    height, width = diagram.cells.shape
    size = max(height, width) if (top and bottom) or (left and right) else MAX_BOARD_SIZE
    row_offset = 0 if top else size - height if bottom else (size - height) // 2
    col_offset = 0 if left else size - width if right else (size - width) // 2
    board, offset = LiveBoard(max(size, 2)), (row_offset, col_offset)
    black, white = ((np.argwhere(diagram.cells == cell) + offset).tolist() for cell in (X_CELL, O_CELL))
    board.set_up(black=black, white=white)
    is_determined = np.isin(diagram.cells, (EMPTY_CELL, X_CELL, O_CELL))
    for color, (row, col) in moves:
        try:
            board.play(row + row_offset, col + col_offset, color, strict=False)
        except IllegalMoveError:
            raise GostyleError(f"the diagram has a move on the occupied point ({row}, {col})") from None
    states = board.to_array()[row_offset : row_offset + height, col_offset : col_offset + width]
    return PositionDiagram(np.where(is_determined, 1 << states.view(np.uint8), diagram.cells), diagram.edges)
