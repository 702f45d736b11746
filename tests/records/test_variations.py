"""The choice of the main line among variations."""

import random

import pytest
from positions import random_moves, sgf_point

from gostyle import read_games


def format_nodes(start, stop, suffix=""):
    """Moves `start` to `stop` of one game, in which no stone is captured."""
    points = (divmod(2 * index % 361, 19) for index in range(start, stop))
    return "".join(
        f";{'BW'[index % 2]}[{sgf_point(point)}]{suffix}" for index, point in enumerate(points, start)
    )


def count_moves(trunk_length, *branches):
    """Each branch is its number of moves, and properties for each of its nodes."""
    tree = "".join(
        f"({format_nodes(trunk_length, trunk_length + count, suffix)})" for count, suffix in branches
    )
    (game,) = games = read_games(f"(;SZ[19]{format_nodes(0, trunk_length)}{tree})".encode())
    assert games.problems == []
    return game.n_moves - trunk_length


@pytest.mark.parametrize(
    ("trunk_length", "branches", "expected"),
    [
        pytest.param(0, [(1, ""), (50, "")], 50, id="undone first move"),
        pytest.param(40, [(3, ""), (13, "")], 13, id="three undone moves"),
        pytest.param(40, [(1, ""), (2, ""), (30, ""), (60, "")], 30, id="two dead ends and a review"),
        pytest.param(40, [(8, ""), (48, "")], 48, id="long dead end"),
        pytest.param(40, [(2, "BL[9]"), (4, "BL[9]")], 4, id="both timed"),
        pytest.param(40, [(3, ""), (12, "")], 3, id="short review"),
        pytest.param(160, [(1, ""), (35, "")], 1, id="review of the last move"),
        pytest.param(40, [(9, ""), (100, "")], 9, id="long review"),
        pytest.param(40, [(1, "WL[9]"), (100, "")], 1, id="only the first is timed"),
        pytest.param(40, [(1, "TB[aa]"), (100, "")], 1, id="scored"),
        pytest.param(40, [(1, "PB[a]"), (100, "PB[b]")], 1, id="another game"),
    ],
)
def test_main_line_length(trunk_length, branches, expected):
    assert count_moves(trunk_length, *branches) == expected


@pytest.mark.parametrize(
    ("application", "expected"), [("KaTrain:1.14", 172), ("Lizzie: 0.7", 172), ("CGoban:3", 161)]
)
def test_late_dead_end_is_skipped_for_programs_that_keep_undone_moves(application, expected):
    record = f"(;AP[{application}]{format_nodes(0, 160)}(;B[ba])({format_nodes(160, 172)}))"
    assert read_games(record.encode())[0].n_moves == expected


@pytest.mark.parametrize("passes", [";B[];W[]", ";B[tt];W[tt]", ";B[tt]\n; W[tt]"])
def test_two_passes_end_game(passes):
    assert read_games(f"(;{format_nodes(0, 10)}({passes})({format_nodes(10, 90)}))".encode())[0].n_moves == 10


def test_header_comes_from_chosen_line():
    (game,) = read_games(f"(;PB[a](;B[ss]RE[B+R]AB[sa])({format_nodes(0, 30)}RE[W+R])".encode())
    assert (game.black, game.winner, game.setup, game.n_moves) == ("a", "W", [], 30)


def test_too_many_variations_follow_first():
    assert read_games(f"(;(;B[ss])({format_nodes(0, 30)}){'(;C[])' * 100_000})".encode())[0].n_moves == 1


@pytest.mark.parametrize("seed", range(20))
def test_nested_dead_ends_and_reviews_do_not_change_game(seed):
    rng, moves = random.Random(seed), random_moves(seed, 19, 150)
    text, closers = "(;SZ[19]", [")"]
    for index, (color, point) in enumerate(moves):
        if index < 110 and rng.random() < 0.15:
            text += (
                rng.choice(["(;B[aa])", "(;W[ab](;B[ba])(;B[bb]C[:)]))", "(;C[note])(;B[cc];W[dd])", ""])
                + "("
            )
            closers.append(rng.choice([")", f")\n({format_nodes(0, 170)})"]))
        text += f";{color.upper()}[{sgf_point(point)}]"
    games = read_games((text + "".join(reversed(closers))).encode() * 2)
    assert [game.moves for game in games] == [[(color.upper(), point) for color, point in moves]] * 2


@pytest.mark.parametrize("ending", [";B[];W[]", ";B[tt];W[tt]", "TW[ba]"])
def test_late_dead_end_is_skipped_if_later_variation_is_finished(ending):
    record = f"(;{format_nodes(0, 160)}(;B[ba];W[da])({format_nodes(160, 164)}{ending}))"
    assert read_games(record.encode())[0].n_moves == 164


@pytest.mark.parametrize(("undone_count", "later_count", "expected"), [(4, 16, 46), (4, 15, 34), (8, 32, 62)])
def test_margin_grows_with_undone_move_count(undone_count, later_count, expected):
    branches = "".join(f"({format_nodes(30, 30 + count)})" for count in (undone_count, later_count))
    assert read_games(f"(;AP[Lizzie]{format_nodes(0, 30)}{branches})".encode())[0].n_moves == expected
