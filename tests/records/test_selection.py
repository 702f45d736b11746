"""Filters, samples, and the conversion of arguments to `Games`."""

import datetime
import pickle

import numpy as np
import pytest
from positions import random_game
from record_files import CASES, CLEAN, make_named_game, summarize_games, zipped

from gostyle import Games, GostyleError, UnknownPlayerError, list_files, read_games
from gostyle.records.read import concatenate, to_games

HEADERS = [
    (19, "ann", "bob", "2024-03-31"),
    (9, "bob", "ann", "2023-12-31"),
    (13, "ann2", "cy", "2024-04-01"),
    (19, "cy", "bob", ""),
    (19, "ann", "ann2", "2024-03-31"),
]


@pytest.fixture(scope="module")
def games():
    return read_games(
        random_game(seed, size, 30, PB=black, PW=white, DT=date)
        for seed, (size, black, white, date) in enumerate(HEADERS)
    )


@pytest.mark.parametrize(
    ("conditions", "expected"),
    [
        ({}, [0, 1, 2, 3, 4]),
        ({"since": "2024"}, [0, 2, 4]),
        ({"until": 2023}, [1]),
        ({"since": "2024-3", "until": "2024-03"}, [0, 4]),
        ({"since": datetime.date(2024, 4, 1)}, [2]),
        ({"until": datetime.datetime(2024, 3, 31, 8)}, [0, 1, 4]),
        ({"until": np.datetime64("2024-03")}, [0, 1, 4]),
        ({"size": 9}, [1]),
        ({"size": [9, 13]}, [1, 2]),
        ({"opponent": "CY"}, [2, 3]),
        ({"last": 2}, [2, 4]),
        ({"last": 4}, [0, 1, 2, 4]),
        ({"last": 99}, [0, 1, 2, 3, 4]),
        ({"last": 1, "opponent": "bob"}, [0]),
        ({"last": 1, "size": 5}, []),
    ],
)
def test_filter(games, conditions, expected):
    assert games.get_indices(games.filter(**conditions)).tolist() == expected


def test_filter_opponent_of_sample_is_other_side(games):
    assert games.get_indices(games.played_by("bob").filter(opponent=["ann", "bob"])).tolist() == [0, 1]


def test_filter_last_does_not_count_duplicates(games):
    assert games.get_indices(games[[0, 2, 2, 1]].filter(last=2)).tolist() == [0, 2]


@pytest.mark.parametrize(
    ("conditions", "message"),
    [
        ({"since": "01/02/2024"}, "since must be a date .* '01/02/2024'"),
        ({"until": "2024-02-30"}, "until must be a date"),
        ({"since": "2025", "until": "2024"}, "since=2025 is later than until=2024"),
        ({"last": 0}, "last must be an integer >= 1, got 0"),
        ({"size": "19"}, "size must be an integer"),
        ({"opponent": []}, "at least one name"),
        ({"opponent": "bop"}, "no opponent named 'bop'; the nearest names are 'bob'"),
    ],
)
def test_filter_rejects_invalid_arguments(games, conditions, message):
    with pytest.raises(GostyleError, match=message):
        games.filter(**conditions)


def test_played_by_several_accounts_includes_each_game_once(games):
    sample = games.played_by(["ann", "ANN2"])
    assert (games.get_indices(sample).tolist(), sample.sides.tolist()) == ([0, 1, 2, 4], [1, 2, 1, 1])
    assert [games.player_names[i] for i in sample.opponent_ids] == ["bob", "bob", "cy", "ann2"]
    with pytest.raises(UnknownPlayerError, match="'cy'"):
        games[:2].played_by(["ann", "cy"])


def test_played_as(games):
    assert [game.side for game in games.played_as("white")] == ["W"] * 5
    assert games.get_indices(games.played_by("bob").played_as("B")).tolist() == [1]
    with pytest.raises(GostyleError, match="'red'"):
        games.played_as("red")


def test_get_indices_distinguishes_sides_and_rejects_other_games(games):
    sample = games.both_sides()
    assert sample.get_indices(sample.played_by("cy")).tolist() == [5, 6]
    for other in (games[3:], read_games(CLEAN)):
        with pytest.raises(ValueError, match="not selected"):
            games[:3].get_indices(other)


def test_winners_and_rank_values():
    games = read_games([CLEAN, b"(;WR[2p]RE[B+1])", b"(;RE[Jigo])"])
    assert games.winners.tolist() == [2, 1, 0]
    np.testing.assert_equal(games.rank_values, [[-4, -3], [np.nan, 10], [np.nan, np.nan]])


def test_plausible_dates_exclude_outliers_of_each_player():
    dates = [("ann", 2023), ("ann", 1923), ("ann", 2001), ("old", 1850), ("old", "")]
    sample = read_games(f"(;PB[{name}]DT[{year}])".encode() for name, year in dates).played_as("B")
    assert np.isnat(sample.plausible_dates).tolist() == [False, True, False, False, True]


def test_to_games_accepts_every_kind_of_argument(games):
    sample = games.played_by("bob")
    assert to_games(games) is games
    assert summarize_games(to_games(sample[1])) == summarize_games(sample[1:2])
    assert summarize_games(to_games(game for game in sample)) == summarize_games(sample)
    assert summarize_games(to_games({"bob": sample})) == summarize_games(sample)
    assert summarize_games(to_games(CASES / "clean.sgf")) == summarize_games(read_games(CLEAN))
    mixed = concatenate([games[0], CASES / "clean.sgf", games[1:3], [make_named_game("x"), games[4]]])
    assert [game.black for game in mixed] == ["ann", "Alice", "bob", "ann2", "x", "ann"]
    assert len(to_games([])) == 0
    with pytest.raises(TypeError, match="from int"):
        to_games(5)


def test_source_roots_cover_games_and_problems(tmp_path):
    (tmp_path / "club" / "may").mkdir(parents=True)
    files = {"club/may/1.sgf": CLEAN, "all.zip": zipped({"a/1.sgf": CLEAN}), "empty.sgf": b""}
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    roots = tuple(str(tmp_path / name) for name in ("club", "all.zip", "empty.sgf"))
    games = read_games(list_files(roots))
    assert games.source_roots == pickle.loads(pickle.dumps(games)).source_roots == roots
    assert concatenate([read_games(root) for root in roots]).source_roots == roots


@pytest.mark.parametrize(
    "name", ["handicap_as_moves.sgf", "handicap_second_node.sgf", "compressed_points.sgf"]
)
def test_setup_and_moves_reproduce_final_position(name):
    game = read_games(CASES / name)[0]
    copy = Games.from_moves([{"setup": game.setup, "moves": game.moves}])[0]
    assert len(game.setup) >= 3
    np.testing.assert_array_equal(copy.final_board(), game.final_board())


def test_setup_applies_removals_and_excludes_later_edits():
    game = read_games(b"(;AB[aa][ba]AW[ca];AE[aa]AW[ba];B[dd];AB[ee])")[0]
    assert game.setup == [("W", (0, 1)), ("W", (0, 2))]


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        (";B[pd];W[dp]", False),
        ("AB[pd][dp][pp];W[cc]", False),
        ("HA[13]AB[aa:ma];W[cc]", False),
        (";B[pd];AE[pd];B[qd];W[dp];B[pp]", False),
        (";B[pd];W[dp];B[pp];AB[aa:cc];W[dd]", False),
        ("AB[pd]AW[dp];B[cc]", True),
        ("AW[dp]", True),
        ("AB[aa:ma];W[cc]", True),
        ("AB[pd][dp];B[cc]", True),
        (";B[pd];AB[aa:ca]AW[ab:cb];W[dp];B[pp];W[dd]", True),
    ],
)
def test_has_setup_position(record, expected):
    assert read_games(f"(;SZ[19]{record})".encode()).has_setup_position.tolist() == [expected]
