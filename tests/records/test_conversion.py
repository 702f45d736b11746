"""Tygem's GIB, WBaduk's NGF and Pandanet's UGF."""

import datetime

import pytest
from record_files import GIB, NGF, UGF, summarize_games

from gostyle import read_games

DAY = datetime.date(2019, 4, 7)


def get_header(game):
    ranks = str(game.black_rank), str(game.white_rank)
    return game.black, game.white, *ranks, game.handicap, game.komi, game.date, game.winner


def test_gib():
    (game,) = read_games(GIB.encode())
    assert get_header(game) == ("바둑사랑", "푸른하늘", "2k", "3d", 0, 6.5, DAY, "W")
    assert game.moves == [("B", (3, 15)), ("W", (15, 3)), ("B", None), ("W", (3, 2)), ("B", (15, 16))]


def test_gib_reads_players_from_userinfo_lines():
    lines = [line for line in GIB.splitlines() if "NAME=" not in line]
    lines[1:1] = ["\\[WUSERINFO=WID:sky,WLV:18,WNICK:s\\]", "\\[BUSERINFO=BID:sea,BLV:11,BNICK:s\\]"]
    (game,) = read_games("\n".join(lines).encode())
    assert get_header(game)[:4] == ("sea", "sky", "7k", "1d")


def test_gib_handicap_uses_tygem_layout():
    (game,) = read_games(
        b"\\HS\n\\[GAMEINFOMAIN=A:1,LINE:13,B:0\\]\n\\HE\n\\GS\nINI 0 1 3 &4\nSTO 0 2 2 9 9\n\\GE"
    )
    assert (game.size, game.handicap, game.final_board()[3, 3], game.final_board()[9, 9]) == (13, 3, 1, 2)


def test_ngf():
    (game,) = read_games(NGF.encode())
    assert get_header(game) == ("바둑사랑", "푸른 하늘", "5d", "7p", 2, 0, DAY, "B")
    assert game.moves == [("W", (16, 15)), ("B", None), ("W", (2, 3))]


def test_ngf_legacy_layout():
    lines = ["友谊赛", "林小溪 初段", "赵云帆 五段", "", "", "2019-4-7", "19", "0", "0", "6", "2"]
    text = "".join(f"GI{line}\n" for line in lines) + "PMABBREER\nPMACWEEEE\nGI1\nIDB[2] 黑中盘胜[EndTxt]"
    (game,) = read_games(text.encode("gbk"))
    assert (*get_header(game), game.n_moves) == ("赵云帆", "林小溪", "5d", "1d", 0, 6.5, DAY, "B", 2)


@pytest.mark.parametrize("text", [GIB, NGF], ids=["gib", "ngf"])
@pytest.mark.parametrize("encoding", ["cp949", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_end", ["\r\n", "\r", "  \n"])
def test_conversion_is_invariant_to_encoding_and_line_endings(text, encoding, line_end):
    transformed = ("\n" + text).replace("\n", line_end).encode(encoding)
    assert summarize_games(read_games(transformed)) == summarize_games(read_games(text.encode())) != []


def test_ngf_without_a_title():
    assert summarize_games(read_games(NGF[NGF.index("\n") :].encode())) == summarize_games(
        read_games(NGF.encode())
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (GIB[: GIB.index("16 15")], "GIB"),
        (NGF.replace("\n19\n", "\nnineteen\n"), "NGF"),
        (UGF.replace("Size=13", "Size=large"), "UGF"),
        (UGF[: UGF.index("[Data]")], "[Data]"),
        (UGF.replace("PLAIN_UGF", "SCRAMBLED_UGF"), "encrypted"),
        (UGF.replace("Size=13", "Size=40"), "from 2 to 25"),
    ],
)
def test_conversion_error_names_format(text, cause):
    games = read_games(text.encode())
    assert (len(games), [cause in problem.reason for problem in games.problems]) == (0, [True])


@pytest.mark.parametrize(
    ("value", "name", "rank"),
    [
        ("Lee(KR) (2K)", "Lee(KR)", "2k"),
        ("Lee(KR)", "Lee(KR)", "None"),
        ("Lee(", "Lee(", "None"),
        ("Lee( (2K)", "Lee(", "2k"),
    ],
)
def test_gib_name_with_parentheses(value, name, rank):
    (game,) = read_games(GIB.replace("바둑사랑 (2급)", value).encode())
    assert (game.black, str(game.black_rank)) == (name, rank)


@pytest.mark.parametrize(
    ("language", "encoding"),
    [("SJIS", "cp932"), ("SJIS", "utf-8"), ("EUC", "euc_jp"), ("JP", "cp932"), ("UTF8", "utf-16")],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_ugf(language, encoding, line_end):
    (game,) = games = read_games(UGF.replace("SJIS", language).replace("\n", line_end).encode(encoding))
    assert get_header(game) == ("森川圭", "bob[1]", "5k", "3d", 2, 0.5, DAY, "B")
    assert (game.size, game.setup, games.problems) == (13, [("B", (9, 3)), ("B", (3, 9))], [])
    assert game.moves == [("W", (2, 2)), ("B", None), ("W", (12, 12))]


def test_ugf_japanese_coordinates_start_at_top():
    assert read_games(UGF.replace("=IGS", "=JPN").encode())[0].moves[0] == ("W", (10, 2))


@pytest.mark.parametrize("line", ["NA,W1,3,0", "MA,W"])
def test_ugf_invalid_stone_truncates_game(line):
    games = read_games(UGF.replace("MA,W2,3,0", line).encode())
    assert (len(games[0].moves), "move 3 is not a point" in games.problems[0].reason) == (2, True)
