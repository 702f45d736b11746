"""Reference implementation of position search: every placement, in every position, on sgfmill's board."""

from collections import Counter
from collections.abc import Iterator
from itertools import product

from pattern_reference import transform_point
from positions import Point
from sgfmill import sgf
from sgfmill.boards import Board

ALLOWED = {".": ".", "X": "X", "O": "O", "x": "X.", "o": "O.", "?": "XO."}
EDGE_NAMES = "tblr"


def format_diagram(rows: list[str], edges: str) -> str:
    """Return the text of a diagram. `edges` has a letter of EDGE_NAMES for each edge."""
    lines = ["| " * ("l" in edges) + " ".join(row) + " |" * ("r" in edges) for row in rows]
    return "\n".join(["---"] * ("t" in edges) + lines + ["---"] * ("b" in edges))


def iter_positions(record: bytes) -> Iterator[tuple[Board, int, tuple[str, Point] | None]]:
    """Yield each position with the number of moves played, and the stone that is played in it, if any."""
    game = sgf.Sgf_game.from_bytes(record)
    board, move_count = Board(game.get_size()), 0
    for node in game.get_main_sequence():
        if node.has_setup_stones():
            if move_count:
                yield board, move_count, None
            black, white, empty = node.get_setup_stones()
            board.apply_setup([], [], empty)
            board.apply_setup(black, white, [])
        color, point = node.get_move()
        if color:
            yield board, move_count, point and (color, point)
            move_count += 1
            if point:
                board.play(*point, color)
    yield board, move_count, None


def list_placements(rows: list[str], edges: str, size: int, x_colors: str) -> list[tuple]:
    """Return (allowed colours, equivalent placements). A placement is (X colour, {point: diagram point})."""
    height, width = len(rows), len(rows[0])
    groups = {}
    for symmetry, x_color, top, left in product(
        range(8), x_colors, range(size - height + 1), range(size - width + 1)
    ):
        gaps = dict(zip(EDGE_NAMES, (top, size - height - top, left, size - width - left), strict=True))
        if any(gaps[edge] for edge in edges):
            continue
        points = {
            transform_point((top + row, left + col), symmetry, size): (row, col)
            for row, col in product(range(height), range(width))
        }
        beyond = {"t": (-1, 0), "b": (size, 0), "l": (0, -1), "r": (0, size)}
        board_edges = frozenset(
            tuple(None if 0 <= x < size else x for x in transform_point(beyond[edge], symmetry, size))
            for edge in edges
        )
        colors = {".": None, "X": x_color, "O": "w" if x_color == "b" else "b"}
        allowed = frozenset(
            (point, frozenset(colors[symbol] for symbol in ALLOWED[rows[row][col]]))
            for point, (row, col) in points.items()
        )
        groups.setdefault((allowed, board_edges), []).append((x_color, points))
    return [(allowed, placements) for (allowed, _), placements in groups.items()]


def search_record(record: bytes, rows: list[str], edges: str, x_colors: str = "bw") -> tuple[list, Counter]:
    """Return the move numbers at which matches begin, and the counts of continuations.

    A continuation is (its board colour, the set of its symmetric forms (colour, row, col)).
    """
    groups = list_placements(rows, edges, sgf.Sgf_game.from_bytes(record).get_size(), x_colors)
    match_starts, continuations, previous = [], Counter(), set()
    for board, move_count, stone in iter_positions(record):
        current = {
            index
            for index, (allowed, _) in enumerate(groups)
            if all(board.get(*point) in colors for point, colors in allowed)
        }
        match_starts += [move_count] * len(current - previous)
        previous = current
        for placements in (groups[index][1] for index in current):
            if stone and stone[1] in placements[0][1]:
                forms = {("X" if x == stone[0] else "O", *points[stone[1]]) for x, points in placements}
                continuations[stone[0], frozenset(forms)] += 1
    return match_starts, continuations
