import pickle

import numpy as np
import pattern_reference as reference
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from positions import marked_game, random_collection, random_game, random_moves, to_sgf

from gostyle import read_games, scan
from gostyle.patterns.shape import Shape

FEATURES = (*reference.FLAGS, *reference.DISTANCES)
SEEDS = st.integers(0, 2**32)


def seeded_settings(examples):
    return settings(max_examples=examples, deadline=None, derandomize=True, database=None)


def get_marked_move_flags(diagram, **placement):
    moves = scan(read_games(marked_game(diagram, **placement)))
    return {name for name in reference.FLAGS if getattr(moves, name)[0]}


@pytest.mark.parametrize("size", [2, 3, 5, 9, 13, 19, 25])
@seeded_settings(4)
@given(seed=SEEDS)
def test_features_equal_reference(size, seed):
    moves = random_moves(seed, size, 60 + min(2 * size * size, 500))
    actual = scan(read_games(to_sgf(moves, size)))
    expected = reference.scan_moves(moves, size)

    for name in FEATURES:
        assert getattr(actual, name).tolist() == [move[name] for move in expected], name
    stones = [(n + 1, " bw".index(color), *point) for n, (color, point) in enumerate(moves) if point]
    assert list(zip(actual.move_number, actual.color, actual.row, actual.col, strict=True)) == stones
    for radius, disc in reference.DISCS.items():
        keys = list(map(tuple, actual.shape_keys(radius).tolist()))
        shapes = [move["shape"][: len(disc)] for move in expected]
        assert len(set(keys)) == len(set(shapes)) == len(set(zip(keys, shapes, strict=True)))
    for key, move in list(zip(actual.keys, expected, strict=True))[::10]:
        points = Shape(*key, 9).points
        assert (
            min(tuple(points[offset] for offset in view) for view in reference.TRANSFORMED_DISCS)
            == move["shape"]
        )


@seeded_settings(25)
@given(seed=SEEDS, size=st.integers(2, 25))
def test_features_are_invariant_under_symmetry_and_color_swap(seed, size):
    moves = random_moves(seed, size, 200)
    original = scan(read_games(to_sgf(moves, size)))
    for symmetry in range(8):
        for colors in ({"b": "b", "w": "w"}, {"b": "w", "w": "b"}):
            transformed = [
                (colors[color], p and reference.transform_point(p, symmetry, size)) for color, p in moves
            ]
            other = scan(read_games(to_sgf(transformed, size)))
            for name in (*FEATURES, "keys"):
                np.testing.assert_array_equal(getattr(other, name), getattr(original, name), name)


@pytest.mark.parametrize(
    ("diagram", "flags"),
    [
        (". X .\n X O *\n . X .", {"capture"}),
        (". X .\n X O *\n . . .", {"atari"}),
        (". O .\n O X *\n . O .", {"atari_escape"}),
        (". O .\n O * .\n . O .", {"self_atari"}),
        (". O O .\n O X * .\n . O O .", {"atari_escape", "self_atari"}),
        (". O O .\n O X * X\n . O O .", {"atari_escape"}),
        (". O O .\n O X * O\n . O O .", set()),  # suicide
        (". X O .\n X O * O\n . X O .", {"capture", "self_atari"}),  # ko
        ("X X X .\n X O O .\n X O * .\n X X X .", {"atari"}),  # one chain, touched twice
    ],
)
def test_flags_of_known_positions(diagram, flags):
    assert get_marked_move_flags(diagram) == flags


def test_capture_flag_in_corner():
    assert get_marked_move_flags("O *\n X .", corner=(0, 0)) == {"capture"}


def test_setup_in_mid_game_splits_chains():
    record = b"(;SZ[9];B[aa];W[ab];B[ba];W[ii];B[ca];AE[ba];W[ba])"
    assert scan(read_games(record)).capture.tolist() == [False] * 5 + [True]


def test_results_do_not_depend_on_threads_or_batches():
    few = read_games(random_collection(8) + random_game(1, 9) + b"(;SZ[19])")
    games = few[np.tile(np.arange(len(few)), 250)]
    assert len(games.batches()) > 2
    one, several = scan(few, workers=1), scan(games, workers=3)
    for name in (*FEATURES, "keys", "move_number"):
        np.testing.assert_array_equal(getattr(several, name), np.concatenate([getattr(one, name)] * 250))
    np.testing.assert_array_equal(np.bincount(several.game, minlength=len(games)), games.n_moves)


def test_own_column_marks_player_moves():
    games = read_games(random_collection(5))
    moves = scan(games.played_by("p1"))
    np.testing.assert_array_equal(moves.own, moves.color == np.where(moves.game == 0, 2, 1))
    assert scan(games).own.all()


def test_empty_collection_gives_empty_columns():
    moves = scan(read_games([]))
    assert len(moves) == len(moves.game) == 0
    assert moves.shape_keys(3).shape == (0, 2)


def test_scan_takes_path_or_game(games, directory):
    np.testing.assert_array_equal(scan(directory).keys, scan(games).keys)
    sample = games.played_by("p1")
    np.testing.assert_array_equal(scan(sample[1]).own, scan(sample[1:2]).own)


def test_scan_pickle_round_trip():
    moves = scan(read_games(random_game(0)))
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(moves)).keys, moves.keys)


@pytest.mark.parametrize("radius", [1, 10])
def test_out_of_range_radius_raises(radius):
    with pytest.raises(ValueError, match=f"not {radius}"):
        scan(read_games(random_game(0))).shape_keys(radius)
