"""The files in `cases`, as servers and editors write them, against `expected.json`."""

import codecs
import json

import pytest
from record_files import CASES, summarize_games

from gostyle import read_games

EXPECTED = json.loads((CASES / "expected.json").read_text(encoding="utf-8"))


def describe_game(game):
    board = game.final_board()
    return {
        **{name: getattr(game, name) for name in ("black", "white", "size", "handicap", "komi", "winner")},
        "black_rank": game.black_rank and str(game.black_rank),
        "white_rank": game.white_rank and str(game.white_rank),
        "date": game.date and str(game.date),
        "moves": game.n_moves,
        "stones": [(board == 1).sum(), (board == 2).sum()],
    }


@pytest.mark.parametrize("name", EXPECTED)
def test_case_matches_expected_json(name):
    games = read_games(CASES / name)
    expected = [entry for entry in EXPECTED[name] if "error" not in entry]
    actual = [describe_game(game) for game in games]
    assert [
        {key: game[key] for key in entry} for game, entry in zip(actual, expected, strict=True)
    ] == expected
    assert len(games.problems) == sum("error" in entry for entry in EXPECTED[name])


@pytest.mark.parametrize(
    "transform",
    [
        pytest.param(lambda data: data.replace(b"\n", b"\r\n"), id="crlf"),
        pytest.param(lambda data: data.replace(b"\n", b"\r"), id="cr"),
        pytest.param(lambda data: b" \n\t" + data.replace(b"\n", b" \n  ") + b"\n\n\x1a", id="spaces"),
        pytest.param(lambda data: data.replace(b"];", b"]\n ; ").replace(b"B[", b"B ["), id="more spaces"),
    ],
)
def test_result_is_invariant_to_line_endings_and_whitespace(transform):
    for name in EXPECTED:
        clean, transformed = read_games(CASES / name), read_games(transform((CASES / name).read_bytes()))
        assert summarize_games(transformed) == summarize_games(clean), name
        assert len(transformed.problems) == len(clean.problems), name


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_byte_order_mark_overrides_declared_encoding(encoding):
    original = (CASES / "sjis_trail_5c.sgf").read_bytes()
    transformed = codecs.encode("\ufeff" + original.decode("cp932"), encoding)
    assert summarize_games(read_games(transformed)) == summarize_games(read_games(original))
