import numpy as np
import pytest
from network_reference import play_random_game, transform_moves

from gostyle import Games, NoUsableGamesError
from gostyle.analysis.evaluation import evaluate_moves, evaluate_sample


def make_record(size, move_count=30, seed=0, **header):
    moves = [("B", None), ("W", None), *play_random_game(size, move_count, seed)]
    return {"moves": moves, "size": size, "black": "alice", "white": "bob", **header}


def test_one_row_for_each_stone_with_indices_into_the_given_games():
    games = Games.from_moves(
        [
            make_record(19),
            make_record(19, black="carol"),
            make_record(13, source="thirteen"),
            make_record(9, black="bob", white="alice"),
            make_record(19, move_count=0),
            make_record(19, seed=1),
        ]
    )
    moves = evaluate_moves(games, "alice")
    expected = [
        (index, number, *point)
        for index, side in [(0, "B"), (3, "W"), (5, "B")]
        for number, (color, point) in enumerate(games[index].moves, start=1)
        if color == side and point
    ]
    assert list(zip(moves.game, moves.move_number, moves.row, moves.col, strict=True)) == expected
    assert {len(column) for column in moves.columns().values()} == {len(moves)}
    assert np.isfinite(moves.point_loss).all()
    assert [str(problem) for problem in moves.problems] == [
        "thirteen: the move network does not support 13x13 boards"
    ]


def test_player_without_stones_has_no_rows():
    assert len(evaluate_moves(Games.from_moves([make_record(9, move_count=1)]), "bob")) == 0


def test_no_supported_size_is_an_error():
    with pytest.raises(NoUsableGamesError, match="19x19 or 9x9"):
        evaluate_moves(Games.from_moves([make_record(13)]), "alice")


def test_result_does_not_depend_on_thread_count():
    games = Games.from_moves([make_record(9, 70, seed) for seed in range(20)])
    serial, parallel = (evaluate_moves(games, "alice", workers=workers).columns() for workers in (1, 3))
    np.testing.assert_equal(parallel, serial)


@pytest.mark.parametrize("size", [9, 19])
def test_point_loss_does_not_depend_on_orientation(size):
    moves = play_random_game(size, 40)
    original, *transformed = (
        evaluate_moves(Games.from_moves([transform_moves(moves, size, symmetry)], size=size).both_sides())
        for symmetry in range(8)
    )
    for evaluation in transformed:
        np.testing.assert_array_equal(evaluation.point_loss, original.point_loss)


@pytest.mark.parametrize("size", [9, 19])
def test_first_line_opening_move_loses_more_than_a_corner_move(size):
    far = size - 3
    opening = [("B", (2, far)), ("W", (far, 2))]
    games = [[*opening, ("B", point), ("W", (2, 2))] for point in [(far, far), (size - 1, size - 1)]]
    evaluation = evaluate_sample(Games.from_moves(games, size=size).both_sides()[::2], policy_rank=0)
    corner, first_line = evaluation.starts[1:] - 1
    assert evaluation.point_loss[first_line] > evaluation.point_loss[corner] + 2
    assert evaluation.policy[corner, far * size + far] > 20 * evaluation.policy[corner, -1]
