"""Random and mechanical games, from which the encoder learns its non-human output."""

from collections.abc import Callable

import numpy as np

from gostyle import Games

BOARD = np.array([(row, col) for row in range(19) for col in range(19)])
LINE = np.minimum(BOARD, 18 - BOARD).min(axis=1)

PointScorer = Callable[[list[int]], np.ndarray]
"""Scores every point, given the moves so far. The best free point is played."""


def _create_random_player(rng: np.random.Generator) -> PointScorer:
    """Return a noisy player with random preferences for lines, distances and order."""
    kind = rng.integers(6)
    preference = rng.normal(size=10)[LINE] * rng.choice([0, 0.5, 2]) - 3 * (rng.random() < 0.3) * (LINE == 0)
    if kind == 0:  # row by row, along diagonals, or in a spiral
        order = BOARD @ rng.permutation([19, rng.choice([1, -1, 18])]) * rng.choice([1, -1])
        preference = 10 * (order + 400 * LINE * rng.choice([0, 0, 1, -1]))
    attraction, lag = rng.uniform(0.3, 3) * (kind >= 3), rng.choice([1, 1, 2])

    def score_points(moves: list[int]) -> np.ndarray:
        distance = np.hypot(*(BOARD - BOARD[moves[-lag]]).T) if len(moves) >= lag else 0
        return preference - attraction * distance + rng.gumbel(size=len(BOARD))

    return score_points


def _generate_points(rng: np.random.Generator, real: list[int]) -> list[int]:
    """Return the points of a game in which Black, at least, is a machine. `real` is a human game."""
    kind = rng.integers(8)
    if kind == 0:  # the right points in the wrong order
        return _shuffle_points(rng, real)
    players = (
        [_create_random_player(rng)] * 2
        if kind < 5
        else [_create_random_player(rng), _create_random_player(rng)]
    )
    opening = rng.choice([0, 0, 0, 4, 12])
    moves: list[int] = []
    for number, point in enumerate(real[:300]):
        human = number < opening or (kind == 7 and number % 2)
        scores = -np.hypot(*(BOARD - BOARD[point]).T) if human else players[number % 2](moves)
        scores[moves] = -np.inf
        moves.append(int(scores.argmax()))
    return moves


def _shuffle_points(rng: np.random.Generator, real: list[int]) -> list[int]:
    pairs = zip(rng.permutation(real[::2]).tolist(), rng.permutation(real[1::2]).tolist(), strict=False)
    return list(dict.fromkeys(point for pair in pairs for point in pair))


def generate_non_human_sample(real: Games, count: int, seed: int = 0) -> Games:
    """Return a sample of `count` games whose player moves randomly or mechanically."""
    rng = np.random.default_rng(seed)
    games = []
    for number, index in enumerate(rng.integers(len(real), size=count)):
        points = _generate_points(rng, [19 * point[0] + point[1] for _, point in real[index].moves if point])
        # Every other game gives the machine White, after one stone of Black's.
        first_stone = [int(rng.choice(np.setdiff1d(np.arange(len(BOARD)), points)))] * (number % 2)
        moves = [("BW"[turn % 2], divmod(point, 19)) for turn, point in enumerate(first_stone + points)]
        games.append({"moves": moves, ("black", "white")[number % 2]: "machine"})
    return Games.from_moves(games).played_by("machine")
