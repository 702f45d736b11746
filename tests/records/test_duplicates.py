"""Duplicate detection, against a quadratic reference."""

import random
from itertools import product

import pytest
from positions import random_game, random_moves

from gostyle import Games, read_games
from gostyle.records import duplicates

SYMMETRIES = list(product([False, True], repeat=3))


def transform_stones(stones, symmetry, size):
    def transform_point(row, col):
        row, col = (size - 1 - row if symmetry[0] else row), (size - 1 - col if symmetry[1] else col)
        return (col, row) if symmetry[2] else (row, col)

    return [(color, point and transform_point(*point)) for color, point in stones]


def is_copy(game, other):
    moves, other_moves = ([move for move in each.moves if move[1]] for each in (game, other))
    if (game.size, game.side) != (other.size, other.side) or len(moves) < min(20, len(other_moves)):
        return False
    if len(moves) < min(40, len(other_moves)) and game.black != other.black:
        return False
    return any(
        transform_stones(moves, symmetry, game.size) == other_moves[: len(moves)]
        and set(transform_stones(game.setup, symmetry, game.size)) == set(other.setup)
        for symmetry in SYMMETRIES
    )


@pytest.mark.parametrize("seed", range(8))
def test_is_repeat_matches_reference(seed, monkeypatch):
    monkeypatch.setattr(duplicates, "_BATCH_GAMES", 7)
    rng, records = random.Random(seed), []
    for _ in range(40):
        size, symmetry = rng.choice([13, 13, 13, 19]), rng.choice(SYMMETRIES)
        # Symmetric first moves and setups leave the canonical orientation undecided at first.
        moves = [("w", (12, 12)), ("b", (11, 11)), *random_moves(seed, 9, 60)][
            : rng.choice([2, 19, 24, 40, 60])
        ]
        moves += rng.choice([[], [], [("b", None)], [("w", (10, rng.randrange(2)))]])
        setup = rng.choice([[], [], [("b", (0, 12)), ("b", (12, 0))], [("b", (1, 12)), ("w", (12, 0))]])
        moves, setup = (transform_stones(stones, symmetry, size) for stones in (moves, setup))
        records.append(
            {"black": rng.choice("ab"), "size": size, "moves": moves, "setup": rng.sample(setup, len(setup))}
        )
    games = Games.from_moves(records)
    if seed % 2:
        games = games.both_sides()[rng.sample(range(80), 45)]
    expected = [
        any(
            (other.n_moves, -j) > (game.n_moves, -i) and is_copy(game, other) for j, other in enumerate(games)
        )
        for i, game in enumerate(games)
    ]
    assert games.is_repeat().tolist() == expected
    assert 0 < sum(expected) < len(games)


def test_longest_copy_is_kept_and_shared_opening_is_not_copy():
    moves = random_moves(0, 19, 120)
    mirrored = transform_stones(moves, (True, False, False), 19)
    games = Games.from_moves([moves[:50], mirrored, moves, [*moves[:100], ("b", (0, 0))], moves[:10]])
    assert games.is_repeat().tolist() == [True, False, True, False, False]
    assert len(set(games[:4].duplicate_keys)) == 1
    assert len(games[[]].distinct()) == 0


def test_game_with_one_name_on_both_sides_counts_once():
    games = read_games([random_game(0, PB="ann", PW="Ann (5k)"), random_game(1)])
    assert games.played_by("ann").sides.tolist() == games.by_player()["ann"].sides.tolist() == [1]
    assert games.both_sides().is_repeat().tolist() == [False, True, False, False]
    assert len(games.player_sides()) == 3
    assert len(games.played_as("W").played_by("ann").distinct()) == 1
