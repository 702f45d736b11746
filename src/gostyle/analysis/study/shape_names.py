"""The names that Go players give to common shapes."""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gostyle._core.shapes import OFFSETS, POINTS_WITHIN
from gostyle.patterns.diagram import parse_diagram
from gostyle.patterns.keys import symmetries, unpack
from gostyle.patterns.shape import Shape


class NamedShape(NamedTuple):
    """A sentence that defines a shape, and the diagrams of which any one must match."""

    explanation: str
    diagrams: list[str]


# A shape gets the first name that matches. Rows are separated by "/": * is the move, X an own stone, O an
# opponent's, # is off the board and ? is any of them.
NAMED_SHAPES = {
    "crosscut": NamedShape(
        "A cut that leaves four separate stones in a square, and starts a fight.", [".../.*O/.OX"]
    ),
    "cut": NamedShape("Separates two opposing stones that touch diagonally.", ["*O/OX"]),
    "push through": NamedShape(
        "Pushes from an own stone into the gap between two opposing stones.", ["O*O/?X?"]
    ),
    "wedge": NamedShape("Goes between two opposing stones that are one point apart.", ["O*O"]),
    "solid connection": NamedShape(
        "Fills a cutting point: safe, but slow unless the cut is a real threat.", ["*X/XO", "X*X"]
    ),
    "empty triangle": NamedShape(
        "Three stones in an L with the fourth point empty: few liberties for the stones spent.",
        ["*X/X.", "*X/.X"],
    ),
    "turn": NamedShape("Bends around an opposing stone while staying solidly connected.", ["*X/OX"]),
    "block": NamedShape("Stops an opposing stone that pushes between two own stones.", ["?X/*O/?X"]),
    "bamboo joint": NamedShape("Two parallel pairs of stones, which cannot be cut.", ["*X/../XX"]),
    "tiger's mouth": NamedShape(
        "Three stones around an empty point, where an opposing stone would be in atari.",
        ["?*?/X.X", "?*?/X../?X?"],
    ),
    "hane": NamedShape("Reaches diagonally around an opposing stone that is in contact.", ["*./OX"]),
    "push": NamedShape("Extends alongside an opposing stone, in contact with it.", ["*O/XO", "*O/X."]),
    "bump": NamedShape("Extends head-on into an opposing stone.", ["X*O"]),
    "clamp": NamedShape("Attaches to an opposing stone that has an own stone on its other side.", ["*OX"]),
    "diagonal attachment": NamedShape(
        "A diagonal move that touches an opposing stone; also called a kick.", ["X.?/.*O"]
    ),
    "attachment": NamedShape(
        "Touches an opposing stone. The exchange usually strengthens both sides.", ["*O"]
    ),
    "solid extension": NamedShape(
        "Adds a stone directly to a chain, for liberties and strength; also called nobi.", ["*X"]
    ),
    "peep": NamedShape("Threatens to cut between two opposing stones.", ["?*?/O.O", "?*/O./XO"]),
    "3-3 invasion": NamedShape(
        "Takes the corner under a stone on the 4-4 point.", ["???#?/???.?/??.../#..*./??..O"]
    ),
    "diagonal move": NamedShape(
        "One step diagonally from an own stone: slow, but hard to cut. Also called kosumi.", ["*./.X"]
    ),
    "shoulder hit": NamedShape("Plays diagonally next to an opposing stone, without touching it.", ["*./.O"]),
    "one-point jump": NamedShape("Leaves one empty point in a straight line from an own stone.", ["*.X"]),
    "knight's move": NamedShape(
        "Two points along and one across from an own stone: fast, but it can be cut.", ["*../..X"]
    ),
    "one-point approach": NamedShape(
        "Faces an opposing stone across one empty point. From above, it is a cap.", ["*.O"]
    ),
    "knight's approach": NamedShape("Approaches an opposing stone from a knight's move away.", ["*../..O"]),
    "two-point extension": NamedShape(
        "Leaves two empty points in a straight line from an own stone, often for a base.", ["*..X"]
    ),
    "large knight's move": NamedShape("Three points along and one across from an own stone.", ["*.../...X"]),
}


_UNKNOWN_STATE = 4  # of the points beyond a shape's radius; no diagram point matches it


@cache
def _compile_diagram(diagram: str) -> tuple[NDArray[np.intp], NDArray[np.uint8]]:
    """Return the (8, points) indices into `OFFSETS` under each symmetry, and each point's required state."""
    states = {offset: state for offset, (state,) in parse_diagram(diagram).items()}
    indices = [[OFFSETS.index(image) for image in symmetries(offset)] for offset in states]
    return np.transpose(indices), np.array(list(states.values()), np.uint8)


def match_named_shape(name: str, points: NDArray[np.uint8]) -> NDArray[np.bool_]:
    """Mark the rows of `points`, a result of `unpack`, that match a diagram of `NAMED_SHAPES[name]`."""
    diagrams = map(_compile_diagram, NAMED_SHAPES[name].diagrams)
    return np.any([(points[:, indices] == states).all(axis=2) for indices, states in diagrams], axis=(0, 2))


def get_shape_name(shape: Shape) -> str | None:
    """Return the first name in `NAMED_SHAPES` that the points of `shape` determine, or None."""
    points = unpack(np.array([[shape.high, shape.low]], np.uint64))
    points[:, POINTS_WITHIN[shape.radius] :] = _UNKNOWN_STATE
    return next((name for name in NAMED_SHAPES if match_named_shape(name, points)[0]), None)
