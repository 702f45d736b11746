"""Whole-board SVG diagrams of review positions and of opening sequences.

All stones of a colour are one path of round dots, so a diagram takes about 3 kB. `page.css` has the colours.
"""

from collections.abc import Iterable, Iterator
from itertools import product

from sgfmill.common import column_letters

from gostyle.analysis.openings import OpeningMove
from gostyle.analysis.review import ReviewMove
from gostyle.analysis.study.positions import Position, alternate_colors, build_position
from gostyle.records.game import Color, Point
from gostyle.report.openings import COLOR_NAMES, format_move

CELL_UNITS = 10
MAX_CONTINUATION_LENGTH = 6
_STAR_LINES = {19: (3, 9, 15), 13: (3, 9), 9: (2, 6)}


def _draw_dots(points: Iterable[Point], css_class: str) -> str:
    dots = "".join(f"M{col * CELL_UNITS} {row * CELL_UNITS}h0" for row, col in points)
    return f'<path class="dots {css_class}" d="{dots}"/>' if dots else ""


def _draw_stones(points: list[Point], color: str) -> str:
    return _draw_dots(points, "outline") + _draw_dots(points, COLOR_NAMES[color].lower())


def _draw_text(row: float, col: float, text: object, css_class: str) -> str:
    return f'<text class="{css_class}" x="{col * CELL_UNITS:g}" y="{row * CELL_UNITS:g}">{text}</text>'


def _draw_ring(point: Point, radius: float, css_class: str) -> str:
    y, x = (index * CELL_UNITS for index in point)
    return f'<circle class="{css_class}" cx="{x}" cy="{y}" r="{radius}"/>'


def _draw_grid(size: int) -> Iterator[str]:
    length = (size - 1) * CELL_UNITS
    lines = "".join(
        f"M0 {offset}h{length}M{offset} 0v{length}" for offset in range(0, length + 1, CELL_UNITS)
    )
    yield f'<path class="lines" d="{lines}"/>'
    star_lines = _STAR_LINES.get(size, ())
    yield _draw_dots(product(star_lines, star_lines), "star")
    for index in range(size):
        yield _draw_text(-0.9, index, column_letters[index], "coordinate")
        yield _draw_text(index, -0.95, size - index, "coordinate")


def _get_drawable_continuation(move: ReviewMove, position: Position) -> list[Point]:
    """Return the continuation up to a pass, or a move on a point that the diagram already has a stone on."""
    points: list[Point] = []
    for point in move.continuation[:MAX_CONTINUATION_LENGTH]:
        if point is None or point in points or position.stones[point]:
            break
        points.append(point)
    return points


def _draw_numbered_stones(moves: Iterable[tuple[Color, Point]]) -> Iterator[str]:
    for number, (color, point) in enumerate(moves, start=1):
        yield _draw_stones([point], color)
        yield _draw_text(*point, number, f"on-{COLOR_NAMES[color].lower()}")


def _draw_answer(move: ReviewMove, position: Position) -> Iterator[str]:
    continuation = _get_drawable_continuation(move, position)
    yield from _draw_numbered_stones(zip(alternate_colors(move.color), continuation, strict=False))
    for point, css_class, symbol in (move.played, "played", "✕"), (move.suggested, "suggested", "✓"):
        if point in continuation:
            yield _draw_ring(point, 5.3, css_class)
        else:
            yield _draw_ring(point, 4.6, f"{css_class} filled") + _draw_text(*point, symbol, "on-black")


def _format_svg(size: int, line_count: int, label: str, parts: Iterable[str]) -> str:
    """Return a diagram of the upper right `line_count` lines of a board, with `parts` on its grid."""
    width = line_count * CELL_UNITS + 11
    view_box = f"{size * CELL_UNITS - 3 - width} -14 {width} {width}"
    content = "".join([*_draw_grid(size), *parts])
    return f'<svg class="board" viewBox="{view_box}" role="img" aria-label="{label}">{content}</svg>'


def render_problem_svg(move: ReviewMove) -> str:
    """Return the position before `move`, with the played and suggested moves in a group of class `answer`."""
    position, size = build_position(move), move.game.size
    parts = [_draw_stones(position.get_points(color), color) for color in ("B", "W")]
    if position.last_move is not None:
        is_black = position.stones[position.last_move] == 1
        parts.append(_draw_ring(position.last_move, 2.4, f"last-{'black' if is_black else 'white'}"))
    parts += ['<g class="answer">', *_draw_answer(move, position), "</g>"]
    return _format_svg(size, size, f"Go position with {COLOR_NAMES[move.color]} to play", parts)


def render_opening_svg(line: list[OpeningMove], size: int, is_corner: bool) -> str:
    """Return numbered moves on the whole board, or on its upper right quarter."""
    label = ", ".join(format_move(move, size) for move in line)
    stones = _draw_numbered_stones((move.color, move.point) for move in line)
    return _format_svg(size, size // 2 if is_corner else size, label, stones)
