"""Patterns, and their encoding as 32-bit integers."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gostyle._core.patterns.scan import FLAGS
from gostyle.errors import GostyleError
from gostyle.patterns.dictionary import ShapeDictionary
from gostyle.patterns.pachi import MAX_BORDER
from gostyle.patterns.scan import Scan, scan
from gostyle.patterns.shape import Shape
from gostyle.records.games import Games

Codes = NDArray[np.uint32]
"""From the low bit: 4 bits of flags, 3 of edge distance, 2 of contiguity, then the shape's index plus 1."""
_EDGE_SHIFT, _LAST_SHIFT, _SECOND_LAST_SHIFT, _SHAPE_SHIFT = 4, 7, 8, 9
MAX_SHAPES = (1 << (32 - _SHAPE_SHIFT)) - 1


@dataclass(frozen=True)
class Pattern:
    """One combination of a move's features."""

    flags: tuple[str, ...]
    """The names of the flags that are set, among `capture`, `atari_escape`, `self_atari` and `atari`."""
    edge_distance: int | None
    """None if greater than 4."""
    touches_last: bool
    """Whether the move is adjacent or diagonal to the previous one. Always False without `contiguity`."""
    touches_second_last: bool
    """The same for the move before the previous one."""
    shape: Shape | None
    """The matching shape with the largest radius in the dictionary."""

    def __str__(self) -> str:
        words = [
            *self.flags,
            *(name for name in ("touches_last", "touches_second_last") if getattr(self, name)),
            "center" if self.edge_distance is None else f"edge:{self.edge_distance}",
            "no_shape" if self.shape is None else self.shape.to_line(),
        ]
        return " ".join(words)


@dataclass(frozen=True)
class PatternCoder:
    """Converts between patterns over the dictionary `shapes` and their codes."""

    shapes: ShapeDictionary
    contiguity: bool

    def __post_init__(self) -> None:
        if len(self.shapes) > MAX_SHAPES:
            raise GostyleError(
                f"the dictionary has {len(self.shapes):,} shapes, and patterns support at most"
                f" {MAX_SHAPES:,}; raise min_count"
            )

    def encode_games(self, games: Games) -> tuple[Codes, NDArray[np.int8]]:
        """Return the code and the colour of every stone played in `games`."""
        return self.encode_scan(scan(games, workers=1), slice(None))

    def encode_scan(self, moves: Scan, rows: slice) -> tuple[Codes, NDArray[np.int8]]:
        """Return the codes and the colours of `rows` of `moves`."""
        border = np.minimum(moves.edge_distance[rows], MAX_BORDER + 1)
        codes = (self.shapes.match(moves.keys[rows]) + 1).view(np.uint32)
        codes <<= _SHAPE_SHIFT
        codes |= (moves.flags[rows] | border << _EDGE_SHIFT).view(np.uint8)
        if self.contiguity:  # a distance of 2 or 3
            codes |= (moves.last_distance[rows] >> 1 == 1).astype(np.uint32) << _LAST_SHIFT
            codes |= (moves.second_last_distance[rows] >> 1 == 1).astype(np.uint32) << _SECOND_LAST_SHIFT
        return codes, moves.color[rows]

    def decode_pattern(self, code: int) -> Pattern:
        border, shape_index = code >> _EDGE_SHIFT & 7, (code >> _SHAPE_SHIFT) - 1
        return Pattern(
            tuple(name for name, bit in FLAGS.items() if code & bit),
            border if border <= MAX_BORDER else None,
            bool(code >> _LAST_SHIFT & 1),
            bool(code >> _SECOND_LAST_SHIFT & 1),
            self.shapes[shape_index] if shape_index >= 0 else None,
        )
