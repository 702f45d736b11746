"""Collections made from the example games, the only ones in the tests that look like real play."""

from functools import cache
from itertools import product

from command_line import EXAMPLES
from positions import random_game, to_sgf

import gostyle


@cache
def read_example_games() -> gostyle.Games:
    return gostyle.read_games(EXAMPLES)


@cache
def get_even_game_moves() -> list[list]:
    """Return the moves of each example game without handicap."""
    return [
        [(color.lower(), point) for color, point in game.moves]
        for game in read_example_games()
        if not game.handicap
    ]


def transform_moves(moves: list, symmetry: int) -> list:
    def transform_point(row, col):
        row, col = (col, row) if symmetry & 4 else (row, col)
        return 18 - row if symmetry & 1 else row, 18 - col if symmetry & 2 else col

    return [(color, point and transform_point(*point)) for color, point in moves]


def build_variant_record(number: int, **header) -> bytes:
    """Return an example game, transformed, truncated and with a new last move, so that it is no duplicate."""
    source_index, copy_index = number % len(get_even_game_moves()), number // len(get_even_game_moves())
    *moves, (color, _) = get_even_game_moves()[source_index][: 170 - number // 8]
    played_points = {point for _, point in get_even_game_moves()[source_index][:170]}
    unplayed_points = [point for point in product(range(19), repeat=2) if point not in played_points]
    return to_sgf(
        transform_moves([*moves, (color, unplayed_points[copy_index % 8])], copy_index % 8), **header
    )


def build_random_records(count: int, **header) -> bytes:
    return b"".join(random_game(seed, length=200, **header) for seed in range(count))


def build_ranked_collection(count: int = 60) -> bytes:
    """Twelve players. A game is labelled about 20 ranks below what gostyle makes of it on the kgs scale."""
    records = []
    for number in range(count):
        game = gostyle.read_games(build_variant_record(number)).both_sides()
        black, white = (round(21 - gostyle.estimate_rank(game[k : k + 1]).value) for k in (0, 1))
        names = {"PB": f"b{number % 6}", "PW": f"w{number % 6}"}
        records.append(build_variant_record(number, BR=f"{black}k", WR=f"{white}k", **names))
    return b"".join(records)
