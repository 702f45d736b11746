import copy
import json
import pickle
import random

import numpy as np
import pattern_reference as reference
import pytest
from positions import random_moves, to_sgf
from sgfmill.boards import Board as ReferenceBoard

from gostyle import Board, GostyleError, IllegalMoveError, read_games, scan
from gostyle.patterns.shape import Shape

FEATURES = (*reference.FLAGS, *reference.DISTANCES)


def play(board, color, point):
    return board.pass_turn(color) if point is None else board.play(*point, color, strict=False)


def get_state(board):
    empty = np.argwhere(board.to_array() == 0).tolist()
    return str(board), board.to_play, [(board.features(*p), board.is_legal(*p)) for p in empty]


def make_ko_board():
    """Black has just captured at (1, 2)."""
    board = Board(5)
    board.set_up(black=[(0, 1), (1, 0), (2, 1)], white=[(0, 2), (1, 1), (1, 3), (2, 2)])
    assert board.play(1, 2).capture
    return board


@pytest.mark.parametrize("size", [2, 5, 19, 25])
def test_board_features_equal_scan_columns(size):
    moves, board, played = random_moves(size, size, 400), Board(size), []
    for color, point in moves:
        predicted = point and board.features(*point, color)
        assert play(board, color, point) == predicted
        played += [predicted] if point else []
    games = read_games(to_sgf(moves, size))
    for name in FEATURES:
        assert [getattr(move, name) for move in played] == getattr(scan(games), name).tolist()
    assert [list(move.key) for move in played] == scan(games).keys.tolist()
    np.testing.assert_array_equal(board.to_array(), games[0].final_board())


@pytest.mark.parametrize("size", [3, 4, 6])
def test_is_legal_equals_sgfmill(size):
    rng, board, reference_board, ko_point, violations = (
        random.Random(size),
        Board(size),
        ReferenceBoard(size),
        None,
        set(),
    )
    for turn in range(400):
        color, legal = "bw"[turn % 2], []
        for point in reference_board.board_points:
            if reference_board.get(*point) is None:
                after = reference_board.copy()
                after.play(*point, color)
                if point == ko_point or after.get(*point) is None:
                    violations.add("ko" if point == ko_point else "suicide")
                else:
                    legal.append(point)
        assert [point for point in reference_board.board_points if board.is_legal(*point)] == legal
        if legal:
            board.play(*(point := rng.choice(legal)))
            ko_point = reference_board.play(*point, color)
        else:
            board.pass_turn()
            ko_point = None
    assert violations == {"ko", "suicide"}


def test_undo_restores_state():
    board, before = make_ko_board(), []
    board.set_up(empty=np.argwhere(board.to_array()).tolist())
    for color, point in random_moves(0, 5, 600):
        before.append(get_state(board))
        play(board, color, point)
    for expected in reversed(before):
        board.undo()
        assert get_state(board) == expected
    board.undo()
    assert get_state(board) == get_state(make_ko_board())


def test_board_copy_preserves_history_and_is_independent():
    board = make_ko_board()
    for other in (copy.copy(board), pickle.loads(pickle.dumps(board))):
        assert get_state(other) == get_state(board)
        other.undo()
        other.undo()
        assert get_state(other) == get_state(Board(5))
    assert get_state(board) == get_state(make_ko_board())
    assert pickle.loads(pickle.dumps(board.features(4, 4))) == board.features(4, 4)


@pytest.mark.parametrize(
    ("point", "reason"),
    [((1, 1), "ko"), ((1, 2), "occupied"), ((5, 0), "off"), ((0, -1), "off"), ((0, 0), "suicide")],
)
def test_illegal_move_raises_and_preserves_state(point, reason):
    board = make_ko_board()
    with pytest.raises(IllegalMoveError, match=reason):
        board.play(*point)
    assert not board.is_legal(*point)
    assert get_state(board) == get_state(make_ko_board())


def test_capturing_side_may_fill_ko():
    assert make_ko_board().is_legal(1, 1, "B")


def test_shape_of_empty_point():
    assert make_ko_board().shape(1, 1, radius=3) == Shape.parse(".OX/O*O/.OX")


def test_chain_liberties_and_captured_stones_equal_reference():
    board, reference_board, capture_count = Board(7), ReferenceBoard(7), 0
    for color, point in random_moves(1, 7, 300):
        if point is None:
            continue
        enemy_stones = {p for c, p in reference_board.list_occupied_points() if c != color}
        reference_board.play(*point, color)
        expected = sorted(p for p in enemy_stones if reference_board.get(*p) is None)
        assert board.features(*point, color).captured == play(board, color, point).captured == expected
        capture_count += len(expected)
        chain, liberties = reference.find_chain(reference_board, point)
        assert (board.get_chain(*point), board.get_liberties(*point)) == (sorted(chain), sorted(liberties))
    assert capture_count > 50


def test_move_features_to_dict():
    board = make_ko_board()
    features = board.play(1, 1, strict=False)
    assert json.loads(json.dumps(features.to_dict())) == {
        "capture": True,
        "atari_escape": False,
        "self_atari": True,
        "atari": True,
        "edge_distance": 1,
        "last_distance": 2,
        "second_last_distance": -1,
        "key": list(features.key),
        "captured": [[1, 2]],
    }
    assert pickle.loads(pickle.dumps(features)).captured == [(1, 2)]


HANDICAP_GAME = b"(;SZ[5]HA[2]AB[bb][dd];W[cc];B[];W[bc];AE[bb];B[aa])"


@pytest.mark.parametrize(
    ("move_number", "rows", "to_play"),
    [
        (0, "..... .X... ..... ...X. .....", "W"),
        (2, "..... .X... ..O.. ...X. .....", "W"),
        (3, "..... ..... .OO.. ...X. .....", "B"),
        (None, "X.... ..... .OO.. ...X. .....", "W"),
    ],
)
def test_from_game_replays_handicap_passes_and_setup(move_number, rows, to_play):
    board = Board.from_game(read_games(HANDICAP_GAME)[0], move_number)
    assert (str(board).replace(" ", "").split(), board.to_play) == (rows.split(), to_play)


def test_from_game_equals_playing_its_moves():
    moves, board = random_moves(2, 5, 150), Board(5)
    game = read_games(to_sgf(moves, 5))[0]
    for move_number, (color, point) in enumerate(moves):
        if board.to_play == color.upper():
            assert get_state(Board.from_game(game, move_number)) == get_state(board)
        play(board, color, point)
    replayed = Board.from_game(game)
    for each in (board, replayed):
        each.undo()
    assert str(replayed) == str(board)


def test_history_events_equal_those_of_game():
    board = Board.from_game(HANDICAP_GAME)
    board.play(4, 4)
    board.undo()
    expected = read_games(HANDICAP_GAME)._table.events
    np.testing.assert_array_equal(copy.copy(board)._get_events(), expected)


@pytest.mark.parametrize(
    ("source", "move_number", "message"),
    [(HANDICAP_GAME, 5, "0 to 4"), (HANDICAP_GAME, -1, "not -1"), (HANDICAP_GAME * 2, 0, "got 2")],
)
def test_from_game_rejects_invalid_arguments(source, move_number, message):
    with pytest.raises(GostyleError, match=message):
        Board.from_game(source, move_number)


def test_predict_moves_is_distribution_over_legal_points():
    board = Board()
    board.set_up(black=[(0, 1), (1, 0), (2, 1)], white=[(0, 2), (1, 1), (1, 3), (2, 2)])
    board.play(1, 2)  # White may now neither retake the ko at (1, 1) nor play the suicide at (0, 0)
    probabilities = board.predict_moves("5k")
    assert (probabilities.dtype, probabilities.sum()) == (np.float32, pytest.approx(1))
    assert np.argwhere(probabilities == 0).tolist() == sorted(
        [*np.argwhere(board.to_array()).tolist(), [0, 0], [1, 1]]
    )
    assert not np.allclose(probabilities, board.predict_moves("7d"))


def test_predict_moves_depends_only_on_current_history():
    game = read_games(to_sgf(random_moves(4, 19, 30)))[0]
    board = Board.from_game(game)
    board.undo()
    np.testing.assert_array_equal(board.predict_moves("1d"), Board.from_game(game, 29).predict_moves("1d"))


def test_invalid_arguments_raise():
    with pytest.raises(GostyleError, match="not 26"):
        Board(26)
    with pytest.raises(GostyleError, match="'red'"):
        Board().play(0, 0, "red")
    with pytest.raises(GostyleError, match="nothing to undo"):
        Board().undo()
    with pytest.raises(IllegalMoveError, match="off the board"):
        Board(9).set_up(black=[(9, 0)])
    with pytest.raises(IllegalMoveError, match="off the board"):
        Board(9).get_chain(0, 9)
