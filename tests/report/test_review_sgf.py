from dataclasses import replace

import numpy as np
import pytest
from example_games import read_example_games
from sgfmill import sgf, sgf_grammar

import gostyle
from gostyle.report.review_sgf import format_review_sgf

NAME = "林]\\(;B[aa]"


@pytest.fixture(scope="module")
def profile():
    records = [
        {
            "moves": game.moves,
            "setup": game.setup,
            "black": NAME,
            "komi": 0.5,
            "source": f"/home/me/{index}].sgf",
        }
        for index, game in enumerate(read_example_games()[:3])
    ]
    return gostyle.analyze(gostyle.Games.from_moves(records), NAME)


def flip(point):
    return point and (18 - point[0], point[1])


def get_move(node):
    color, point = node.get_move()
    return color.upper(), flip(point)


def get_main_line(node):
    nodes = [node]
    while len(nodes[-1]):
        nodes.append(nodes[-1][0])
    return nodes


def test_each_review_move_is_a_problem_with_both_moves(profile):
    root = sgf.Sgf_game.from_bytes(format_review_sgf(profile)).get_root()
    assert root.get("AP")[0] == "gostyle"
    assert len(profile.review) >= 10
    for node, move in zip(root[: len(profile.review)], profile.review, strict=True):
        stones = gostyle.Board.from_game(move.game, move.move_number - 1).to_array()
        for value, points in enumerate(node.get_setup_stones()[:2], start=1):
            assert sorted(map(list, map(flip, points))) == np.argwhere(stones == value).tolist()
        assert (node.get("PL"), node.get("PB"), node.get("KM")) == (move.color.lower(), NAME, 0.5)
        assert [get_move(child) for child in node] == [
            (move.color, move.suggested),
            (move.color, move.played),
        ]
        assert "an estimated" in node[1].get("C")


def test_games_are_complete_and_mark_the_review_moves(profile):
    data = format_review_sgf(profile)
    assert b"/home/me" not in data
    branches = sgf.Sgf_game.from_bytes(data).get_root()[len(profile.review) :]
    lines = {branch.get("GN"): get_main_line(branch) for branch in branches}
    for move in profile.review:
        nodes = lines[f"{move.game_index}].sgf"]
        assert [get_move(node) for node in nodes[1:]] == move.game.moves
        assert len(nodes[0].get_setup_stones()[0]) == len(move.game.setup)
        assert nodes[move.move_number].get("TR") == {flip(move.suggested)}
        assert get_move(nodes[move.move_number - 1][1]) == (move.color, move.suggested)


def test_katago_continuation_alternates_colors(profile):
    move = profile.review[0]
    move = replace(move, verified=True, continuation=(move.suggested, move.played, None))
    root = sgf.Sgf_game.from_bytes(format_review_sgf(replace(profile, review=[move]))).get_root()
    nodes = get_main_line(root[0][0])
    assert [get_move(node) for node in nodes] == [("B", move.suggested), ("W", move.played), ("B", None)]
    assert "KataGo" in nodes[0].get("C")


def test_each_board_size_has_its_own_tree(profile):
    game = gostyle.Games.from_moves([[("B", (0, 0))]], size=9)[0]
    move = replace(profile.review[0], game=game, game_index=9, move_number=1, played=(0, 0), suggested=(4, 4))
    trees = sgf_grammar.parse_sgf_collection(
        format_review_sgf(replace(profile, review=[move, *profile.review]))
    )
    assert [sgf.Sgf_game.from_coarse_game_tree(tree).get_size() for tree in trees] == [9, 19]


def test_empty_review_is_a_valid_file(profile):
    assert not len(sgf.Sgf_game.from_bytes(format_review_sgf(replace(profile, review=[]))).get_root())
