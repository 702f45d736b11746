"""Per-move feature extraction, against the scan, plain references and small boards."""

import json
import zlib
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from example_games import transform_moves
from positions import marked_game, random_moves, to_sgf
from sgfmill.boards import Board

import gostyle
from gostyle._core.models.move_features import (
    MAX_GAME_STONES,
    NO_CHAIN,
    Feature,
    Proximity,
    extract_move_features,
)


def extract_features(moves, side=1):
    games = gostyle.read_games(to_sgf(moves))
    return extract_move_features(games.replay(), np.array([side], np.int8))[0]


@pytest.mark.parametrize("seed", range(6))
def test_features_are_invariant_to_symmetry(seed):
    moves = random_moves(seed, length=260)
    for symmetry in range(1, 8):
        np.testing.assert_array_equal(
            extract_features(transform_moves(moves, symmetry)), extract_features(moves)
        )


@pytest.mark.parametrize("seed", range(4))
def test_features_match_scan(seed):
    moves = random_moves(seed, length=260)
    features, scan = extract_features(moves, 2), gostyle.scan(gostyle.read_games(to_sgf(moves)))
    own = scan.color == 2
    np.testing.assert_array_equal(features[Feature.NUMBER], np.flatnonzero(own))
    np.testing.assert_array_equal(features[Feature.FLAGS], scan.flags[own])
    np.testing.assert_array_equal(features[Feature.LINE], np.minimum(scan.edge_distance[own], 6))
    for radius in (3, 5, 7, 9):
        keys, hashes = scan.shape_keys(radius)[own], features[Feature[f"SHAPE_{radius}"]]
        np.testing.assert_array_equal((keys[:, None] == keys).all(axis=2), hashes[:, None] == hashes)


@pytest.mark.parametrize("seed", range(4))
def test_hindsight_features_match_reference(seed):
    stones = [(color, point) for color, point in random_moves(seed, length=260) if point]
    board, captured, visited, open_points = Board(19), set(), set(), []
    for number, (color, (row, col)) in enumerate(stones):
        open_points.append(361 - len(visited))
        visited |= {(r, c) for r in range(19) for c in range(19) if max(abs(r - row), abs(c - col)) <= 2}
        board.play(row, col, color)
        captured |= {k for k in range(number) if color == "w" and board.get(*stones[k][1]) is None}
    own = [k for k, (color, _) in enumerate(stones) if color == "b"]

    def count_nearby_stones(row, col, color):
        near = ((r, c) for r in range(19) for c in range(19) if (r - row) ** 2 + (c - col) ** 2 <= 5)
        return min(sum(board.get(*point) == color for point in near) // 2, 7)

    features = extract_features(stones)
    assert features[Feature.OWN_AT_END].tolist() == [count_nearby_stones(*stones[k][1], "b") for k in own]
    assert features[Feature.ENEMY_AT_END].tolist() == [count_nearby_stones(*stones[k][1], "w") for k in own]
    assert {k for k, lifetime in zip(own, features[Feature.LIFETIME], strict=True) if lifetime} <= captured
    assert (features[Feature.OPEN] == 0).tolist() == [open_points[k] == 0 for k in own]


def test_lifetime_of_captured_stone():
    moves = [("b", (0, 0)), ("w", (0, 1)), ("b", (9, 9)), ("w", (1, 0))]
    features = extract_features(moves)
    assert features[Feature.LIFETIME].tolist() == [2, 0]
    assert features[Feature.NEXT_CAPTURED].tolist() == [0, 1]


def test_moves_after_limit_are_ignored():
    moves = random_moves(0, length=MAX_GAME_STONES + 60)
    assert MAX_GAME_STONES - 4 <= extract_features(moves)[Feature.NUMBER].max() < MAX_GAME_STONES


@pytest.mark.parametrize("name", Feature.__members__)
def test_feature_values_are_stable(name):
    """Model files store hashes of these values. Add a new feature instead of changing one."""
    expected = json.loads(Path(__file__).with_name("feature_checksums.json").read_text())[name]
    values = extract_checksum_features()[Feature[name]]
    assert f"{zlib.crc32(values.astype('<u4').tobytes()):08x}" == expected


@cache
def extract_checksum_features():
    return extract_features(random_moves(7, length=300))


def extract_marked_move(diagram):
    """Return the features of Black's move at `*` by name. The diagram's top left point is (5, 5)."""
    games = gostyle.read_games(marked_game(diagram))
    column = extract_move_features(games.replay(), np.ones(1, np.int8))[0][:, 0]
    return {feature.name: column[feature] for feature in Feature}


def test_chain_counts_when_connecting_next_to_enemy():
    features = extract_marked_move("""
        . . O .
        . X * X
        . . . .
    """)
    assert (features["JOINS"], features["TOUCHES"], features["CAPTURED"]) == (2, 1, 0)
    assert (features["OWN_NEAR"], features["ENEMY_NEAR"]) == (2, 1)
    assert features["ENEMY_WEAKEST"] != NO_CHAIN


def test_chain_touched_twice_counts_once():
    features = extract_marked_move("""
        O O
        O *
    """)
    assert (features["TOUCHES"], features["JOINS"], features["LIBERTIES"]) == (1, 0, 2)
    assert features["OWN_WEAKEST"] == NO_CHAIN


def test_ko_capture_has_one_liberty():
    features = extract_marked_move("""
        . X O .
        X O * O
        . X O .
    """)
    assert (features["CAPTURED"], features["LIBERTIES"], features["KO"]) == (1, 1, 1)


def test_nearest_stones_use_gridcular_distance():
    features = extract_marked_move("""
        O . . .
        . * . .
        . . . X
    """)
    assert (features["NEAREST_ENEMY"], features["NEAREST_OWN"]) == (3, 5)


@pytest.mark.parametrize(
    ("point", "expected"),
    [(None, "NO_MOVE"), ((10, 10), "TOUCHING"), ((10, 12), "NEAR"), ((9, 13), "FAR")],
)
def test_proximity_of_previous_and_next_move(point, expected):
    features = extract_features([("w", point), ("b", (9, 9))])
    assert features[Feature.ANSWERS, 0] == Proximity[expected].value
    features = extract_features([("b", (9, 9)), ("w", point)])
    assert features[Feature.NEXT_DISTANCE, 0] == Proximity[expected].value


def test_other_board_sizes_are_refused():
    games = gostyle.read_games(to_sgf(random_moves(0, 13, 20), 13))
    with pytest.raises(ValueError, match="19x19 or 9x9"):
        extract_move_features(games.replay(), np.ones(1, np.int8))


@pytest.mark.parametrize("seed", range(4))
def test_small_board_features_use_its_edges_and_are_invariant_to_symmetry(seed):
    def extract_small_board(transform):
        moves = [(color, point and transform(*point)) for color, point in random_moves(seed, 9, 60)]
        return extract_move_features(gostyle.read_games(to_sgf(moves, 9)).replay(), np.ones(1, np.int8))

    features, _, _, coordinates, _ = extract_small_board(lambda row, col: (row, col))
    np.testing.assert_array_equal(
        features[Feature.LINE], np.minimum(coordinates, 8 - coordinates).min(axis=1)
    )
    np.testing.assert_array_equal(extract_small_board(lambda row, col: (col, row))[0], features)
    np.testing.assert_array_equal(extract_small_board(lambda row, col: (8 - row, col))[0], features)
