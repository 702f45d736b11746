"""Part of a board as SVG. It has no ids, gradients or styles, so one page can hold any number of them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from html import escape

from gostyle.patterns.keys import ENEMY, OWN, Offset

CELL_PIXELS = 24
MARGIN_PIXELS = 18
_LINE_COLOR, _BOARD_COLOR = "#3b2a12", "#e4b866"
# The wood grain: each stripe's x as a fraction of the board's width, and its width in pixels.
_GRAIN_STRIPES = ((0.07, 5), (0.19, 2), (0.33, 7), (0.46, 2), (0.58, 4), (0.74, 8), (0.88, 3))


def render_board_svg(
    points: Mapping[Offset, int],
    rows: range,
    cols: range,
    edges: Sequence[int | None],
    description: str,
    overlays: Iterable[str] = (),
) -> str:
    """Return an SVG element that shows `rows` and `cols` of a board.

    `points` maps (row, col) to 0 empty, 1 black or 2 white; the grid is faint elsewhere. `edges` has the
    board's top, bottom, left and right lines, or None where the board continues. `description` is the
    accessible name, and `overlays` are results of the other `render_` functions.
    """
    width, height = ((len(span) - 1) * CELL_PIXELS + 2 * MARGIN_PIXELS for span in (cols, rows))
    x, y = cols[0] * CELL_PIXELS - MARGIN_PIXELS, rows[0] * CELL_PIXELS - MARGIN_PIXELS
    return "".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="{x} {y} {width} {height}"'
            f' width="{width}" height="{height}" role="img" aria-label="{escape(description)}">',
            f'<rect x="{x}" y="{y}" width="{width}" height="{height}" rx="6" fill="{_BOARD_COLOR}"/>',
            *(
                f'<path d="M{x + fraction * width:.0f} {y}q{thickness - 4} {height // 2} 0 {height}"'
                f' fill="none" stroke="#a8702a" stroke-opacity=".09" stroke-width="{thickness}"/>'
                for fraction, thickness in _GRAIN_STRIPES
            ),
            *_render_grid(points, rows, cols, edges),
            *(render_stone(point, state) for point, state in sorted(points.items()) if state in (OWN, ENEMY)),
            *overlays,
            "</svg>",
        ]
    )


def _render_grid(
    points: Iterable[Offset], rows: range, cols: range, edges: Sequence[int | None]
) -> Iterator[str]:
    outer_lines = (rows[0], -1), (rows[-1], 1), (cols[0], -1), (cols[-1], 1)
    top, bottom, left, right = (
        line * CELL_PIXELS + (outward * MARGIN_PIXELS if edge is None else 0)
        for edge, (line, outward) in zip(edges, outer_lines, strict=True)
    )
    horizontal = {row: f"M{left} {row * CELL_PIXELS}H{right}" for row in rows}
    vertical = {col: f"M{col * CELL_PIXELS} {top}V{bottom}" for col in cols}
    all_lines = "".join([*horizontal.values(), *vertical.values()])
    yield f'<path d="{all_lines}" stroke="{_LINE_COLOR}" stroke-opacity=".2"/>'

    half = CELL_PIXELS // 2
    crosses = (
        f"M{max(x - half, left)} {y}H{min(x + half, right)}M{x} {max(y - half, top)}V{min(y + half, bottom)}"
        for y, x in ((row * CELL_PIXELS, col * CELL_PIXELS) for row, col in points)
    )
    yield f'<path d="{"".join(crosses)}" stroke="{_LINE_COLOR}"/>'

    sides = zip(edges, (horizontal, horizontal, vertical, vertical), strict=True)
    if border := "".join(lines[edge] for edge, lines in sides if edge is not None):
        yield f'<path d="{border}" stroke="{_LINE_COLOR}" stroke-width="2.4"/>'


def _format_translation(point: Offset) -> str:
    return f'transform="translate({point[1] * CELL_PIXELS} {point[0] * CELL_PIXELS})"'


def render_stone(point: Offset, state: int, *, translucent: bool = False) -> str:
    """Return a stone with a shadow, and three highlights that approximate a gradient."""
    fill, shine = ('fill="#17181b"', 0.07) if state == OWN else ('fill="#e9e6de" stroke="#8d877a"', 0.45)
    opacity = ' opacity=".45"' if translucent else ""
    return (
        f'<g {_format_translation(point)}{opacity}><circle cx=".9" cy="1.3" r="11.5" opacity=".25"/>'
        f'<circle r="11.3" {fill} stroke-width=".5"/><g fill="#fff" fill-opacity="{shine}">'
        '<circle cx="-1.6" cy="-1.8" r="8.4"/><circle cx="-2.8" cy="-3.2" r="5.6"/>'
        '<circle cx="-3.8" cy="-4.2" r="3"/></g></g>'
    )


def render_marker(point: Offset) -> str:
    """Return a ring that marks the stone on `point`."""
    return (
        f'<circle cx="{point[1] * CELL_PIXELS}" cy="{point[0] * CELL_PIXELS}" r="5.5" fill="none"'
        ' stroke="#ff6a4d" stroke-width="2.6"/>'
    )


def render_label(point: Offset, text: str, state: int = 0) -> str:
    """Return `text` centred on `point`, which is empty or holds a stone of `state`."""
    background = "" if state else f'<circle r="9" fill="{_BOARD_COLOR}"/>'
    return (
        f'<g {_format_translation(point)}>{background}<text y="5" text-anchor="middle" font-size="14"'
        f' font-family="sans-serif" font-weight="bold" fill="{"#fff" if state == OWN else "#17181b"}">'
        f"{escape(text)}</text></g>"
    )
