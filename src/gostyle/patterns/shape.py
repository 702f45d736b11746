"""The stones around a move as an immutable value, with text, SVG and SGF forms."""

from dataclasses import dataclass
from itertools import product
from operator import index

import numpy as np
lazy from sgfmill import sgf

from gostyle._core.shapes import OFFSETS, POINTS_WITHIN, canonical_key, key_mask
from gostyle.errors import GostyleError
from gostyle.patterns.diagram import parse_diagram
from gostyle.patterns.drawing import render_board_svg, render_marker
from gostyle.patterns.keys import ENEMY, OFF_BOARD, OWN, RADII, SYMBOLS, Offset, pack_points, unpack


@dataclass(frozen=True, order=True, slots=True, repr=False)
class Shape:
    """The points within a gridcular radius of a move: invariant under rotation, reflection and colour.

    `Shape(*scan.keys[i], radius)` is the shape of a scanned move. Pictures show Black to play.
    """

    high: int
    low: int
    radius: int

    def __post_init__(self) -> None:
        high_mask, low_mask = key_mask(self.radius)
        high, low = canonical_key(index(self.high) & high_mask, index(self.low) & low_mask)
        object.__setattr__(self, "high", high)
        object.__setattr__(self, "low", low)
        object.__setattr__(self, "radius", index(self.radius))

    @classmethod
    def parse(cls, diagram: str) -> Shape:
        """Parse a diagram such as `str(shape)` returns.

        Parameters
        ----------
        diagram : text that shows every point within one radius of the move, and no others.

        Returns
        -------
        shape : the shape, in its canonical orientation.

        Raises
        ------
        GostyleError : if `diagram` is malformed or has another outline.
        """
        points = {
            offset: min(states) for offset, states in parse_diagram(diagram).items() if len(states) == 1
        }
        shown = {offset for offset, state in points.items() if state != OFF_BOARD}
        matching_radii = [r for r in RADII if shown <= set(OFFSETS[: POINTS_WITHIN[r]]) <= points.keys()]
        if not matching_radii:
            raise GostyleError(
                "a shape shows all the points within one gridcular radius of the move, such as a 3x3 square;"
                " find_shape takes diagrams of any outline"
            )
        row = np.zeros((1, len(OFFSETS)), np.uint8)
        count = POINTS_WITHIN[matching_radii[-1]]
        row[0, :count] = [points[offset] for offset in OFFSETS[:count]]
        high, low = pack_points(row)[0].tolist()
        shape = cls(high, low, matching_radii[-1])
        rows, cols = shape._get_extent(shape.reach)
        if any((state == OFF_BOARD) == (r in rows and c in cols) for (r, c), state in shape.points.items()):
            raise GostyleError("the diagram's points off the board do not make straight edges")
        return shape

    @property
    def reach(self) -> int:
        """The maximum row or column offset from the move, 1 to 4."""
        return self.radius // 2

    @property
    def points(self) -> dict[Offset, int]:
        """{(rows down, columns right): 0 empty, 1 own, 2 enemy or 3 off the board}, without the move."""
        states = unpack(np.array([[self.high, self.low]], np.uint64))[0].tolist()
        return dict(zip(OFFSETS[: POINTS_WITHIN[self.radius]], states, strict=False))

    @property
    def edges(self) -> tuple[int | None, int | None, int | None, int | None]:
        """The offsets of the board's top, bottom, left and right lines; None for those outside the shape."""
        points = self.points

        def find_edge(down: int, right: int) -> int | None:
            off = (n for n in range(self.reach) if points[down * (n + 1), right * (n + 1)] == OFF_BOARD)
            return next((n * (down + right) for n in off), None)

        return find_edge(-1, 0), find_edge(1, 0), find_edge(0, -1), find_edge(0, 1)

    def _get_extent(self, reach: int) -> tuple[range, range]:
        """Return the rows and columns of a square around the move, shifted to lie within the edges."""

        def get_span(first: int | None, last: int | None) -> range:
            start = first if first is not None else -reach if last is None else last - 2 * reach
            return range(start, (start + 2 * reach if last is None else last) + 1)

        top, bottom, left, right = self.edges
        return get_span(top, bottom), get_span(left, right)

    def _get_symbol_rows(self, outside: str) -> list[list[str]]:
        symbols = {offset: SYMBOLS[state] for offset, state in self.points.items()} | {(0, 0): "*"}
        span = range(-self.reach, self.reach + 1)
        return [[symbols.get((row, col), outside) for col in span] for row in span]

    def __str__(self) -> str:
        """`*` is the move, `X` the player's stones, `O` the opponent's, and `#` is off the board."""
        return "\n".join(" ".join(row).rstrip() for row in self._get_symbol_rows(" "))

    def to_line(self) -> str:
        """Return the diagram on one line, such as `.../.*O/.X.`, with `?` outside the radius."""
        return "/".join(map("".join, self._get_symbol_rows("?")))

    def __repr__(self) -> str:
        return f"Shape.parse({self.to_line()!r})"

    def to_svg(self, reach: int | None = None) -> str:
        """Return an SVG board with the move marked. Shapes drawn with equal `reach` have equal scale."""
        points = {offset: state for offset, state in self.points.items() if state != OFF_BOARD}
        black_count, white_count = (list(points.values()).count(state) for state in (OWN, ENEMY))
        label = f"Go diagram: Black plays the marked stone near {black_count} black and {white_count} white"
        rows, cols = self._get_extent(max(self.reach, 2 if reach is None else reach))
        return render_board_svg(
            points | {(0, 0): OWN}, rows, cols, self.edges, label, [render_marker((0, 0))]
        )

    def _repr_svg_(self) -> str:
        return self.to_svg()

    def to_sgf(self) -> bytes:
        """Return an SGF record with the stones as setup, then the move; 19x19 unless opposite edges show."""
        top, bottom, left, right = self.edges
        size = min(map(len, self._get_extent(9)))

        def get_start(first: int | None, last: int | None) -> int:
            return first if first is not None else -(size // 2) if last is None else last - size + 1

        # sgfmill counts rows from the bottom.
        rows, cols = get_start(top, bottom) + size - 1, get_start(left, right)
        states = {(rows - row, col - cols): state for (row, col), state in self.points.items()}
        view = states.keys() & product(range(size), repeat=2)
        game = sgf.Sgf_game(size)
        game.get_root().set_setup_stones(*({p for p in view if states[p] == side} for side in (OWN, ENEMY)))
        game.get_root().set("VW", {*view, (rows, -cols)})
        game.extend_main_sequence().set_move("b", (rows, -cols))
        return game.serialise()
