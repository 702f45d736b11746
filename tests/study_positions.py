"""Positions for the tests of the study plan, written as diagrams with Black (X) to play."""

import numpy as np

import gostyle
from gostyle._core.models.candidates import describe_candidates
from gostyle.analysis.study.candidates import CandidateMoves


def describe_marked(diagram: str, mark: str, size: int = 19) -> CandidateMoves:
    """Describe a black move on `mark`. The diagram is the top left corner, and @ is White's last move."""
    cells = {
        (row, col): symbol
        for row, line in enumerate(diagram.strip().splitlines())
        for col, symbol in enumerate(line.split())
    }
    setup = [("B" if symbol == "X" else "W", point) for point, symbol in cells.items() if symbol in "XO"]
    moves = [("W", point) for point, symbol in cells.items() if symbol == "@"]
    ((row, col),) = (point for point, symbol in cells.items() if symbol == mark)
    games = gostyle.Games.from_moves([{"setup": setup, "moves": [*moves, ("B", (row, col))], "size": size}])
    return CandidateMoves.from_kernel(
        *describe_candidates(
            games.replay(),
            np.array([0, 1], np.int64),
            np.array([len(moves) + 1], np.int32),
            np.array([row * size + col], np.int16),
        )
    )
