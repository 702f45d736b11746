"""Ranks and invisible characters in players' names."""

import pytest

from gostyle import read_games


def read_black_players(*sides):
    return read_games(
        f"(;CA[UTF-8]PB[{name.replace(']', r'\]')}]BR[{rank}])".encode() for name, rank in sides
    )


@pytest.mark.parametrize(
    ("text", "name", "rank"),
    [
        ("alice (5k)", "alice", "5k"),
        ("alice(5K?)", "alice", "5k"),
        ("alice [2d]", "alice", "2d"),
        ("alice [?]", "alice", None),
        ("[2d] alice", "alice", "2d"),
        ("alice 5 kyu", "alice", "5k"),
        ("Alice Ash, 9p", "Alice Ash", "9p"),
        ("alice - 3 dan", "alice", "3d"),
        ("Ольга 3 кю", "Ольга", "3k"),
        ("林小舟 三段", "林小舟", "3d"),
        ("林小舟\u3000十八級", "林小舟", "18k"),
        ("林小舟（P9段）", "林小舟", "9p"),
        ("林小舟初段", "林小舟", "1d"),
        ("한가람:한가람:4단", "한가람", "4d"),
        ("han:가람:4단", "han:가람", "4d"),
        ("Lee(KR) (2K)", "Lee(KR)", "2k"),
        ("\ufeffal\u200bice\u00ad \u3164(5k)\u200e", "alice", "5k"),
        ("\u200b", None, None),
    ],
)
def test_rank_and_invisible_characters_are_removed(text, name, rank):
    games = read_black_players((text, ""))
    columns = games.columns()
    assert (games[0].black, games[0].black_rank and str(games[0].black_rank)) == (name, rank)
    assert (columns["black"][0], columns["black_rank"][0]) == (name, rank)
    if name:
        assert games.played_by(text).ranks == games.played_by(name).ranks == [games[0].black_rank]


@pytest.mark.parametrize(
    "text",
    [
        "Player (2)",
        "killer5d",
        "5k",
        "Agent 99d",
        "3D printer",
        "Ann 7 Kim",
        "Ann, 6p & Bo, 9p",
        "a (b)",
        "段誉",
        "می\u200cرا",
    ],
)
def test_name_without_rank_is_unchanged(text):
    game = read_black_players((text, ""))[0]
    assert (game.black, game.black_rank) == (text, None)


def test_rank_property_has_priority():
    games = read_black_players(("alice (5k)", "4k"), ("alice (5k)", "?"), ("江湖九段", "2d"))
    assert [(game.black, str(game.black_rank)) for game in games] == [
        ("alice", "4k"),
        ("alice", "5k"),
        ("江湖九段", "2d"),
    ]


def test_spellings_are_one_player():
    names = ["alice (5k)", "Alice [4k]", "ali\u2060ce", "alice\x7f", "Player (1)", "Player (2)"]
    games = read_black_players(*((name, "") for name in names))
    counts = {name: len(sample) for name, sample in games.by_player().items()}
    assert counts == {"alice": 4, "Player (1)": 1, "Player (2)": 1}
    assert games.spelling("ALICE 1d") == "alice"
