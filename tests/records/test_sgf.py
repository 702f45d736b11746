"""SGF syntax, and the normalization of the main line."""

import datetime

import numpy as np
import pytest
from positions import random_game
from record_files import CLEAN, make_named_game, summarize_games

from gostyle import read_games

MOVES = [("B", (3, 15)), ("W", (15, 3)), ("B", (16, 15))]


def read_one(text):
    games = read_games(text.encode())
    assert (len(games), games.problems) == (1, [])
    return games[0]


def get_black_stones(game):
    return {chr(97 + col) + chr(97 + row) for row, col in np.argwhere(game.final_board() == 1)}


@pytest.mark.parametrize(
    "text",
    [
        "(;B[pd];W[dp];B[pq])",
        "(;B[pd];W[dp];B[pq]",
        "(B[pd];W[dp];B[pq])",
        "(;B[pd]W[dp]B[pq])",
        "(;b[pd];w[dp];b[pq])",
        "(;B[PD];W[ dp ];B[p\nq])",
        "(;GaMe[1]SiZe[19];Black[pd];White[dp]Comment[hi];Black[pq])",
        "(;SZ[19];B[pd](;W[dp](;B[pq])(;B[aa]))(;W[bb];B[cc]))",
        "(;SZ[19];B[pd](;W[dp];B[pq])(;W[bb]C[cut off in a variati",
        "(;SZ[19]\\r\\nKM[0]\\r\\n;B[pd]\\r\\n;W[dp];B[pq])",
        "(;SZ[19];B[pd]C[see [1] and [2]];W[dp]C[a] b];B[pq]C[open [ only])",
        "(;SZ[19];B[pd]C[x [3k]: nice :)];W[dp]C[(;GM[1\\];B[aa\\])];B[pq])",
        "(;SZ[19];B[pd] stray :) text ;W[dp]];B[pq])))",
        "Hello (;) see f(x[0]) (below)\n(;SZ[19];B[pd];W[dp];B[pq])\nBye (;)",
        "(\nSZ[19];B[pd];W[dp];B[pq])\0\0\n",
        "(;C[" + " " * 252 + "mustar is no tar];B[pd];W[dp];B[pq])",
        "(;SZ[19];B[pd];B1[aa];W[dp]W2X[ab];B_[ba]X1B[bb];W-[ca];B[pq])",
        "(;SZ[19];B[pd]C[better (;W[aa];B[bb]) here];W[dp];B[pq])",
        "(;SZ[19];B[pd]C[see\n(;GM[1]SZ[9]PB[x];B[aa])(;GM[1];B[bb])];W[dp];B[pq])",
        "(;SZ[19];B[pd]C[(;GM[1];W[dp]C[(;PB[];B[pq])",
        "(;GM[1]C[(;SZ[]PB[a]PW[b];B[pd];W[dp];B[pq])",
        "(;GM[1]PB[a];B[pd](;PB[b]SZ[19];W[dp];B[pq])(;PB[c]SZ[19];W[aa]))",
        "(;GM[1]PB[a];B[pd](;GM[1]FF[4];W[dp];B[pq])\n(;GM[1]FF[4];W[aa])\n)",
        "(;GM[1](;SZ[19]PB[a];B[pd];W[dp];B[pq])(;B[aa]))",
        "(;SZ[19:19];;B[pd];;W[dp];B[pq];)",
    ],
)
def test_move_syntax_variants(text):
    assert read_one(text).moves == MOVES


def test_deeply_nested_variations():
    depth = 50_000
    assert read_one("(;SZ[19]" + "(;C[]" * depth + ";B[pd];W[dp];B[pq]" + ")" * (depth + 1)).moves == MOVES


@pytest.mark.parametrize("spelling", ["", " ", "tt", "TT", "pass", "PASS", "zz", "yy", "``", "--"])
def test_pass_notations(spelling):
    game = read_one(f"(;SZ[19];B[pd];W[{spelling}];B[pq])")
    assert (game.moves[1], game.n_moves) == (("W", None), 2)


def test_pass_notation_depends_on_board_size():
    assert read_one("(;SZ[21];B[tt])").moves == [("B", (19, 19))]
    assert read_one("(;SZ[9];B[jj];W[tt])").moves == [("B", None), ("W", None)]


@pytest.mark.parametrize("text", ["(;)", "(;GM[1]SZ[9])", "(;PB[a]C[only talk]"])
def test_record_without_moves(text):
    assert read_one(text).n_moves == 0


@pytest.mark.parametrize(
    "handicap",
    [
        "HA[3]AB[pd][dp][pp]",
        "AB[pd][dp][pp]",
        "HA[3];AB[pd];AB[dp];AB[pp]",
        "HA[3]AB[pd][dp][pp][pd]",
        "HA[3]",
        "HA[3];B[]",
        ";B[pd];B[dp];B[pp]",
        "HA[3];B[pd];W[];B[dp];W[tt];B[pp]",
        "HA[3]AB[pd][dp];B[pp]",
        "HA[5]AB[pd][dp][pp]",
    ],
)
def test_handicap_notations(handicap):
    game = read_one(f"(;SZ[19]{handicap};W[cc];B[jj])")
    assert (game.handicap, game.n_moves, get_black_stones(game)) == (3, 2, {"pd", "dp", "pp", "jj"})


@pytest.mark.parametrize("header", ["HA[1]", "HA[0]", "HA[]", "HA[2]"])
def test_no_handicap_if_black_starts_on_empty_board(header):
    game = read_one(f"(;{header};B[pd];W[dp])")
    assert (game.handicap, game.n_moves) == (0, 2)


@pytest.mark.parametrize(
    ("header", "first", "stones"),
    [
        ("HA[2]", "aa", "pd dp"),
        ("HA[5]", "aa", "pd dp pp dd jj"),
        ("HA[6]", "aa", "pd dp pp dd dj pj"),
        ("HA[9]", "aa", "pd dp pp dd dj pj jd jp jj"),
        ("HA[4]SZ[9]", "aa", "gc cg gg cc"),
        ("HA[2]SZ[13]", "aa", "jd dj"),
        ("HA[3]AP[foxwq]", "aa", "pd dp dd"),
        ("HA[7]TC[3]TT[30]", "aa", "pd dp pp dd jd jp jj"),
        ("HA[3]", "pp", "pd dp dd"),
        ("HA[3]AP[foxwq]", "dd", "pd dp pp"),
        ("HA[6]AP[foxwq]", "jd", "pd dp pp dd dj pj"),
    ],
)
def test_unlisted_handicap_uses_playable_standard_layout(header, first, stones):
    assert get_black_stones(read_one(f"(;{header};W[{first}])")) == set(stones.split())


def test_setup_precedes_move_of_same_node():
    game = read_one("(;SZ[9];B[aa];W[bb];B[bb]AE[bb]AW[cc:dc])")
    assert (get_black_stones(game), (game.final_board() == 2).sum(), game.n_moves) == ({"aa", "bb"}, 2, 3)


def test_ko_is_not_enforced():
    game = read_one("(;SZ[5]AB[ba][ab][bc]AW[ca][db][cc]" + ";W[bb];B[cb]" * 50 + ")")
    assert (game.n_moves, get_black_stones(game)) == (100, {"ba", "ab", "bc", "cb"})


@pytest.mark.parametrize(
    ("move", "cause"), [("pd", "occupied"), ("az", "not a point"), ("Q16", "not a point")]
)
def test_unplayable_move_truncates_game(move, cause):
    games = read_games(f"(;B[pd];W[dp];B[pq];W[{move}];B[aa])".encode())
    assert games[0].moves == MOVES
    assert [f"move 4 is {'on an ' * (cause == 'occupied')}{cause}" in p.reason for p in games.problems] == [
        True
    ]


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        (b"(;GM[1]SZ[19]PB[Carol];B[pd];W[d", "cut off"),
        (b"(;GM[1]SZ[19]PB[Carol];B[pd]C[it brea", "cut off"),
        (b"(;GM[1]SZ[19]PB[Carol];B[pd];W", "cut off"),
        (b"(;SZ[19:13];B[aa])", "not square"),
        (b"(;SZ[26];B[aa])", "from 2 to 25"),
        (b"(;SZ[1])", "from 2 to 25"),
        (b"(;SZ[4294967315])", "from 2 to 25"),
        (b"(;GM[3]SZ[8])", "another game"),
    ],
)
def test_bad_record_is_skipped_and_adjacent_records_are_kept(record, cause):
    games = read_games(b"\n".join([make_named_game("First"), record, make_named_game("Last")]))
    assert [(game.black, game.source) for game in games] == [("First", "<bytes>#1"), ("Last", "<bytes>#3")]
    assert [(problem.source, cause in problem.reason) for problem in games.problems] == [("<bytes>#2", True)]


def test_truncated_record_gives_prefix_or_problem():
    expected = summarize_games(read_games(CLEAN))[0]
    for length in range(len(CLEAN)):
        games = read_games(CLEAN[:length])
        assert len(games) + len(games.problems) == 1
        assert all(game.moves == read_games(CLEAN)[0].moves[: len(game.moves)] for game in games)
        assert summarize_games(read_games(CLEAN[:length] + b"\n" + CLEAN))[-1] == expected, length


def test_names_are_unescaped_and_normalized():
    game = read_one("(;PB[ Zoe\u0308 \n \\[x\\] ]PW[lo\\\nng\\\\])")
    assert (game.black, game.white) == ("Zoë [x]", "long\\")


@pytest.mark.parametrize("header", ["GM[1]", "SZ[19]", "PB[a]PW[b]"])
def test_records_without_closing_parenthesis_are_separate(header):
    assert read_games(f"(;{header};B[pd];W[dp]".encode() * 3).n_moves.tolist() == [2, 2, 2]


@pytest.mark.parametrize("header", ["HA[1]AB[pd]", "HA[1];AB[pd]"])
def test_one_stone_handicap_is_first_move(header):
    game = read_one(f"(;{header};W[dp];B[pq])")
    assert (game.handicap, game.setup, game.moves) == (0, [], MOVES)


@pytest.mark.parametrize(
    ("start", "move_number"),
    [("AB[pd][dp]", 2), (";B[pd];B[dp]", 4), ("HA[2];B[pd];W[];B[dp]", 5), ("HA[2]", 2), ("HA[1]AB[pd]", 2)],
)
def test_problem_gives_move_number_of_record(start, move_number):
    (problem,) = read_games(f"(;{start};W[cc];B[cc])".encode()).problems
    assert problem.reason.startswith(f"move {move_number} ")


@pytest.mark.parametrize(
    "header",
    [
        "RD[2023-10-14]KO[6.5]HD[2]",
        "RD[2001]KO[0]DT[2023-10-14]KM[6.5]HA[2]",
        "DT[]KM[]RD[20231014]KO[6집반]HD[2]",
    ],
)
def test_cyberoro_properties_apply_where_standard_ones_are_missing(header):
    game = read_one(f"(;{header};W[cc]KO[])")
    assert (game.date, game.komi, game.handicap) == (datetime.date(2023, 10, 14), 6.5, 2)


@pytest.mark.parametrize("size", [9, 13, 15, 19])
def test_size_is_inferred_without_sz(size):
    record = random_game(1, size, 60)
    assert summarize_games(read_games(record.replace(b"SZ[%d]" % size, b""))) == summarize_games(
        read_games(record)
    )


def test_corner_sequence_and_declared_size_stay_19x19():
    corner = random_game(1, 5, 30).replace(b"SZ[5]", b"")
    declared = random_game(1, 9, 60).replace(b"SZ[9]", b"SZ[19]")
    assert read_games([corner, declared]).sizes.tolist() == [19, 19]
