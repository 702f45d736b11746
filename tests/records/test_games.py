import datetime
import pickle

import numpy as np
import pytest
from positions import random_collection, random_game
from record_files import CLEAN, make_named_game, summarize_games

from gostyle import Games, GostyleError, UnknownPlayerError, read_games
from gostyle.records.read import concatenate

BAD = b"(;SZ[99])"


@pytest.fixture(scope="module")
def games():
    return read_games(random_collection(10, 9, 30) + BAD)


def test_selections(games):
    expected = summarize_games(games)
    assert summarize_games(games[2:8:3]) == summarize_games(games[[2, 5]]) == [expected[2], expected[5]]
    assert summarize_games(games[np.arange(10) == 9]) == summarize_games([games[-1]]) == expected[-1:]
    assert len(games[[]]) == 0
    with pytest.raises(IndexError):
        games[10]


def test_played_by_is_case_insensitive_and_sets_sides(games):
    sample = games.played_by(" P1 ")
    assert [game.side for game in sample] == ["W", "B", "W", "B"]
    assert set(map(str, sample.ranks)) == {"2k"}
    assert summarize_games(games.by_player(min_games=4)["p1"]) == summarize_games(sample)
    assert games.by_player(min_games=5) == {}


def test_unknown_player_error_suggests_nearest_names():
    with pytest.raises(UnknownPlayerError, match="nearest names are 'Alice'"):
        read_games(CLEAN).played_by("alise")


def test_distinct_compares_moves_and_side():
    games = read_games(
        [random_game(1, PB="a", PW="b"), random_game(1, PB="b", PW="a"), random_game(2, PB="a")]
    )
    assert [game.source for game in games.distinct()] == ["<bytes>", "<bytes 3>"]
    assert len(games.played_by("a").distinct()) == 3


def test_pickle_contains_only_selected_games(games):
    sample = games.played_by("p1")
    copy = pickle.loads(pickle.dumps(sample))
    assert (summarize_games(copy), copy.problems) == (summarize_games(sample), sample.problems)
    assert [game.source for game in copy] == [game.source for game in sample]
    assert summarize_games([pickle.loads(pickle.dumps(sample[1]))]) == summarize_games(sample[1:2])
    assert len(pickle.dumps(sample)) < len(pickle.dumps(games))


def test_concatenate_preserves_order_sides_and_problems(games):
    other = read_games([make_named_game("p1"), BAD])
    parts = [games.played_by("p1"), other.played_by("p1"), games.played_by("p2"), read_games([])]
    joined = concatenate(parts)
    assert summarize_games(joined) == [game for part in parts for game in summarize_games(part)]
    assert joined.problems == games.problems + other.problems
    assert len(joined.played_by("p1")) == 5
    assert len(concatenate([])) == 0
    with pytest.raises(GostyleError, match="samples"):
        concatenate([games, parts[0]])


def test_columns_match_game_attributes():
    sample = read_games([random_game(0, PB="a", BR="3p", DT="2020-02-03"), CLEAN]).both_sides()[[0, 3]]
    expected = {
        "black": ["a", "Alice"],
        "white": [None, "Bob"],
        "black_rank": ["3p", "5k"],
        "black_rank_value": [10, -4],
        "white_rank": [None, "4k"],
        "white_rank_value": [np.nan, -3],
        "size": [19, 19],
        "handicap": [0, 0],
        "komi": [np.nan, 6.5],
        "date": [datetime.date(2020, 2, 3), None],
        "winner": [None, "W"],
        "n_moves": [sample[0].n_moves, 20],
        "source": ["<bytes>", "<bytes 2>"],
        "side": ["B", "W"],
    }
    np.testing.assert_equal({name: column.tolist() for name, column in sample.columns().items()}, expected)
    assert {column.shape for column in read_games([]).columns().values()} == {(0,)}


def test_from_moves_with_header():
    header = {
        "black": "a]\\",
        "white_rank": "2d",
        "komi": 50,
        "date": datetime.date(2020, 2, 3),
        "winner": "W",
    }
    moves, setup = [("w", np.array([0, 8])), ("B", None)], [("B", (2, 2)), ("B", (6, 6))]
    games = Games.from_moves([{"moves": moves, "setup": setup, "size": 9, "source": "db:7", **header}, []])
    game = games[0]
    assert {name: getattr(game, name) for name in header} == {**header, "white_rank": game.white_rank}
    assert (str(game.white_rank), game.size, game.handicap, game.source) == ("2d", 9, 2, "db:7")
    assert (game.moves, games[1].n_moves, games[1].size) == ([("W", (0, 8)), ("B", None)], 0, 19)


def test_from_moves_truncates_at_occupied_point():
    games = Games.from_moves([[("B", (0, 0)), ("W", (0, 0))]])
    assert (games[0].n_moves, games.problems[0].source) == (1, "<game 1>")


@pytest.mark.parametrize(
    "move", [("B", (19, 19)), ("B", (-1, 0)), ("X", None), ("B", (0.5, 1)), "B", (1, None)]
)
def test_from_moves_quotes_a_malformed_move(move):
    with pytest.raises(GostyleError) as error:
        Games.from_moves([[move]])
    assert repr(move) in str(error.value)


def test_from_moves_names_an_unknown_key():
    with pytest.raises(GostyleError, match="'mvoes'"):
        Games.from_moves([{"mvoes": []}])


def test_unpickling_realigns_events(games):
    buffers = []
    head = pickle.dumps(games, 5, buffer_callback=buffers.append)
    restored = pickle.loads(head, buffers=[memoryview(b"." + bytes(part.raw()))[1:] for part in buffers])
    assert restored._table.events.flags.aligned
    assert [game.moves for game in restored] == [game.moves for game in games]
