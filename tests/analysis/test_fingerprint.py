import numpy as np
import pytest
from example_games import build_variant_record, get_even_game_moves, read_example_games, transform_moves
from positions import random_game, to_sgf

from gostyle import fingerprint


def test_fingerprint_is_closest_for_same_player():
    sample = read_example_games().played_by("alice")
    first, second = fingerprint(sample[::2]), fingerprint(sample[1::2])
    other = fingerprint([random_game(seed) for seed in range(16)], color="black")
    assert first.ndim == 1
    assert np.linalg.norm(first) == pytest.approx(1)
    assert first @ second > first @ other + 0.1


def test_fingerprint_is_invariant_to_symmetry():
    records = [to_sgf(transform_moves(get_even_game_moves()[1], symmetry), PW="a") for symmetry in range(8)]
    vectors = [fingerprint(record, "a") for record in records]
    np.testing.assert_array_equal(vectors, [vectors[0]] * 8)


def test_fingerprint_is_independent_of_worker_count():
    records = b"".join(build_variant_record(number, PB="a") for number in range(150))
    np.testing.assert_array_equal(fingerprint(records, workers=1), fingerprint(records, workers=3))
