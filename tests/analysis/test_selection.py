from datetime import date, timedelta

import numpy as np
import pytest
from example_games import build_variant_record, get_even_game_moves, read_example_games, transform_moves
from positions import random_game, to_sgf

import gostyle
from gostyle import GostyleError, NoUsableGamesError, UnknownPlayerError
from gostyle.analysis.selection import (
    AmbiguousPlayerError,
    filter_games,
    find_default_player,
    select_games,
    select_sample,
)

NEWEST_DATE = date(2025, 6, 1)
SETUP = {"AB": "aa][ba][ca", "AW": "as][bs][cs"}


def build_dated_games(ages, **header):
    """Return one 9x9 game of "a" for each age in days. An age of None gives an undated game."""
    dates = ["" if age is None else NEWEST_DATE - timedelta(int(age)) for age in ages]
    return gostyle.read_games(
        [random_game(seed, 9, 30, **{"PB": "a", "DT": day} | header) for seed, day in enumerate(dates)]
    )


def select_indices(games, player="a", **options):
    return select_games(games, player, board_sizes=(9,), **options).indices.tolist()


@pytest.mark.parametrize(
    ("ages", "expected_count"),
    [
        (range(60), 40),
        (range(0, 780, 13), 29),  # 28 * 13 = 364 days
        (range(0, 3000, 100), 20),
        (range(0, 1500, 100), 15),
        ([*range(24), 365, 366], 25),
    ],
)
def test_default_selects_last_40_and_exceeds_one_year_only_to_get_20(ages, expected_count):
    shuffled = np.random.default_rng(0).permutation(list(ages))
    expected = sorted(np.argsort(shuffled)[:expected_count].tolist())
    assert select_indices(build_dated_games(shuffled)) == expected


@pytest.mark.parametrize(("last", "expected_count"), [(3, 3), (45, 45), (10**9, 50)])
def test_last_overrides_count_and_time_window(last, expected_count):
    assert select_indices(build_dated_games(range(0, 5000, 100)), last=last) == list(range(expected_count))


@pytest.mark.parametrize("last", [0, -1, 2.5, "3", True])
def test_invalid_last_is_refused(last):
    with pytest.raises(GostyleError, match="last must be an integer >= 1"):
        select_indices(build_dated_games([0]), last=last)


def test_every_game_counts_if_few_are_dated():
    assert len(select_indices(build_dated_games([None] * 50 + [0, 400, 800]))) == 53


def test_undated_games_are_excluded_if_enough_are_dated():
    selection = select_games(build_dated_games([None] * 3 + list(range(42))), "a", board_sizes=(9,))
    assert selection.exclusion_counts == {"not recent": 2, "undated": 3}


def test_impossible_dates_are_not_recent():
    future_age, ancient_age = -365 * 500, 365 * 150
    games = build_dated_games([future_age, ancient_age, *range(30)])
    selection = select_games(games, "a", board_sizes=(9,))
    assert (selection.indices.tolist(), selection.exclusion_counts) == (list(range(2, 32)), {"undated": 2})


def test_unusable_games_do_not_count_towards_last():
    short = gostyle.read_games(random_game(99, 9, 10, PB="a", DT=NEWEST_DATE))
    assert select_indices([short, build_dated_games([1, 2, 3])], last=2) == [1, 2]


def test_sample_of_several_players_is_kept_whole_unless_they_are_accounts():
    games = gostyle.concatenate(
        [build_dated_games(range(50))[:25], build_dated_games(range(50), PB="b")[25:]]
    )
    assert len(select_indices(games.played_as("black"), None)) == 50
    assert len(select_indices(games.played_as("black"), None, last=7)) == 7
    assert len(select_indices(games, ["a", "B"])) == 40


def test_accounts_are_joined_and_each_must_exist():
    games = gostyle.read_games(
        [
            build_variant_record(0, PB="Al"),
            build_variant_record(1, PW="al2"),
            build_variant_record(2, PB="Al", PW="al2"),
        ]
    )
    sample, name = select_sample(games, iter(["al", "AL2", "AL"]))
    assert (name, sample.sides.tolist()) == ("Al, al2", [1, 2, 1])
    with pytest.raises(UnknownPlayerError, match="'al3'"):
        select_sample(games, ["al", "al3"])


@pytest.mark.parametrize("player", [5, b"alice", ["alice", None]])
def test_player_of_wrong_type_is_refused(player):
    with pytest.raises(TypeError, match="player must be a name or a list of names"):
        select_sample(read_example_games(), player)


def test_color_selects_side_of_unnamed_games():
    records = [build_variant_record(number) for number in range(3)]
    sample, name = select_sample(records, None, "white")
    assert (name, sample.sides.tolist()) == (None, [2, 2, 2])
    with pytest.raises(UnknownPlayerError, match="name no players"):
        select_sample(records, None)


def test_color_restricts_named_player():
    records = [
        build_variant_record(0, PB="a"),
        build_variant_record(1, PW="a"),
        build_variant_record(2, PB="b"),
    ]
    assert select_sample(records, "a", "black")[0].sides.tolist() == [1]
    with pytest.raises(NoUsableGamesError, match="'b' has no game as white"):
        select_sample(records, "b", "white")


def test_game_with_one_name_on_both_sides_counts_once():
    games = gostyle.read_games(
        [
            build_variant_record(0, PB="a", PW="a"),
            build_variant_record(1, PB="b", PW="c"),
            build_variant_record(2, PB="b"),
        ]
    )
    assert len(select_sample(games, "a")[0]) == 1
    assert find_default_player(games) == "b"


def test_transformed_and_truncated_copies_are_duplicates_of_longest():
    moves = get_even_game_moves()[0]
    copies = [moves[:80], transform_moves(moves[:120], 5), transform_moves(moves, 3)]
    selection = filter_games(gostyle.read_games([to_sgf(copy, PB="a") for copy in copies]).played_by("a"))
    assert (selection.indices.tolist(), selection.exclusion_counts) == ([2], {"duplicate": 2})


def test_setup_position_is_excluded_and_handicap_is_not():
    problem = gostyle.read_games(
        to_sgf([("bw"[k % 2], (3 + k // 19, k % 19)) for k in range(60)], PB="alice", **SETUP)
    )
    selection = select_games([read_example_games(), problem], "alice")
    assert selection.exclusion_counts == {"set-up position": 1}
    assert selection.games.handicaps.any()


def test_problems_and_joseki_files_do_not_change_default_player():
    problems = [to_sgf([("b", (9, col))], PB="Black", PW="White", **SETUP) for col in range(19)]
    joseki = [random_game(seed, length=12, PB="Black", PW="White") for seed in range(20)]
    unnamed = [build_variant_record(number) for number in range(2, 20)]
    games = [
        build_variant_record(0, PB="a", PW="b"),
        build_variant_record(1, PB="c", PW="a"),
        *problems,
        *joseki,
        *unnamed,
    ]
    assert find_default_player(gostyle.read_games(games)) == "a"


def test_ambiguous_player_error_lists_candidates():
    with pytest.raises(AmbiguousPlayerError) as caught:
        find_default_player(gostyle.read_games(build_variant_record(0, PB="a", PW="b")))
    assert caught.value.candidates == [("a", 1), ("b", 1)]


def test_error_names_exclusions_and_requirements():
    records = [random_game(0, 13, 60, PB="a"), random_game(0, 9, 12, PB="a")]
    with pytest.raises(NoUsableGamesError, match=r"1 not 19x19, 1 too short.*9x9 games of 20 moves"):
        select_games(records, "a", board_sizes=(19, 9))


@pytest.mark.parametrize("function", [gostyle.fingerprint, gostyle.estimate_style])
def test_functions_accept_path_and_single_game(function):
    game = read_example_games().played_by("alice")[0]
    results = [function(source, "alice") for source in (game, game.source, [game])]
    assert str(results[0]) == str(results[1]) == str(results[2])
