import numpy as np
import pattern_reference as reference
import pytest
from positions import marked_game, random_moves, to_sgf

from gostyle import read_games, scan
from gostyle.patterns.search import Occurrence, Rate, find_shape
from gostyle.patterns.shape import Shape


@pytest.mark.parametrize("radius", range(2, 10))
def test_find_shape_equals_scan_key_match(games, radius):
    moves = scan(games)
    keys = moves.shape_keys(radius)
    for key in keys[::400]:
        found, same = find_shape(games, Shape(*key, radius)), (keys == key).all(axis=1)
        for name in ("game", "move_number", "color", "row", "col"):
            np.testing.assert_array_equal(getattr(found, name), getattr(moves, name)[same])


@pytest.mark.parametrize(
    ("diagram", "constraints"),
    [
        ("*", {}),
        ("X * O", {(0, -1): {1}, (0, 1): {2}}),
        ("o ? / * x", {(-1, 0): {2}, (0, 1): {1}}),
        ("* ? ? ? ? ? ? X", {(0, 7): {1}}),
        ("X * ? ? |", {(0, -1): {1}, (0, 2): {0, 1, 2}, (0, 3): {3}}),
        ("+----\n| ? ?\n| ? *", {(-2, 0): {3}, (0, -2): {3}, (-1, 0): {0, 1, 2}, (0, -1): {0, 1, 2}}),
        ("    O\n. * .", {(-1, 1): {2}, (0, -1): {0}, (0, 1): {0}}),
    ],
)
def test_find_shape_equals_reference(diagram, constraints):
    moves = random_moves(3, 9, 400)
    views = [
        {reference.transform_point(offset, s): states for offset, states in constraints.items()}
        for s in range(8)
    ]
    expected = [
        len(earlier) + 1
        for board, (row, col), color, earlier in reference.iter_positions(moves, 9)
        if any(
            all(
                reference.get_state(board, (row + r, col + c), color) in states
                for (r, c), states in view.items()
            )
            for view in views
        )
    ]
    assert expected
    assert find_shape(read_games(to_sgf(moves, 9)), diagram).move_number.tolist() == expected


def test_occurrence_has_source_and_move_number(tmp_path):
    path = tmp_path / "games.sgf"
    path.write_bytes(marked_game("* X") + marked_game("* O"))
    assert list(find_shape(read_games(path), "O *")) == [Occurrence(f"{path}#2", 1, "B", (5, 5))]


def test_find_shape_takes_path_or_game(games, directory):
    assert find_shape(directory, "X * O").rate == find_shape(games, "X * O").rate
    assert list(find_shape(games[2], "X * O")) == list(find_shape(games[2:3], "X * O")) != []


def test_rates_by_rank_and_year(games):
    found = find_shape(games, "X * O")
    for rank, rate in found.by_rank().items():
        own = find_shape(games.played_by(f"p{-int(rank.value)}"), "X * O")
        assert own.by_rank() == {rank: rate} == {rank: own.rate}
    assert [str(rank) for rank in found.by_rank()] == ["5k", "4k", "3k", "2k", "1k"]
    assert found.by_year() == {2001 + i: find_shape(games[i::3], "X * O").rate for i in range(3)}
    assert found.rate == Rate(len(found), games.n_moves.sum())


@pytest.mark.parametrize("source", [[], marked_game("* O")])
def test_games_without_ranks_or_dates_have_no_rates(source):
    found = find_shape(read_games(source), "O *")
    assert found.by_rank() == found.by_year() == {}
    assert found.rate.per_thousand == (1000 if source else 0)
