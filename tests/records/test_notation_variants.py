"""Rare notations of UGF files, header values and archives."""

import datetime

import pytest
from record_files import CLEAN, UGF, zipped

from gostyle import read_games


def read_modified_ugf(old, new):
    assert old in UGF
    (game,) = games = read_games(UGF.replace(old, new).encode("cp932"))
    assert games.problems == []
    return game


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ("BMemb1=高橋,2k,", ("高橋", "2k")),
        ("PlayerB=ann,2k,,\nPlayerB2=ben,1d,,", ("ann & ben", "None")),
        ("PlayerB=ann,2k,,\nPlayerB2=,,,", ("ann", "2k")),
    ],
)
def test_ugf_player_keys(lines, expected):
    game = read_modified_ugf("PlayerB=森川圭,5k*,,", lines)
    assert (game.black, str(game.black_rank)) == expected


@pytest.mark.parametrize("line", [" .Text,0,999,advertisement", ".EndFig", "YZ,MK,4,0"])
def test_ugf_annotation_in_data_section_is_no_move(line):
    assert read_modified_ugf("[Figure]", f"{line}\n[Figure]").n_moves == 2


def test_ugf_without_start_date_uses_end_date():
    assert read_modified_ugf("Date=2019/04/07,20:00:00", "Date=//,").date == datetime.date(2019, 4, 7)


@pytest.mark.parametrize(("coordinate_type", "expected_row"), [("IGS", 2), ("JPN", 10), ("", 10)])
def test_only_igs_coordinates_count_rows_from_bottom(coordinate_type, expected_row):
    assert read_modified_ugf("=IGS", f"={coordinate_type}").moves[0] == ("W", (expected_row, 2))


@pytest.mark.parametrize(
    "result", ["Jigo (B+0)", "Draw (W+0.5)", "Aborted (W+R)", "? (B+R)", "Unknown (B+T)"]
)
def test_remark_after_undecided_result_names_no_winner(result):
    assert read_games(f"(;RE[{result}])".encode())[0].winner is None


@pytest.mark.parametrize("name", ["bob (2nd dan)", "bob 2-й дан", "bob 業餘2段"])
def test_rank_with_ordinal_or_prefix_is_removed_from_name(name):
    (game,) = read_games(f"(;CA[UTF-8]PB[{name}])".encode())
    assert (game.black, str(game.black_rank)) == ("bob", "2d")


def test_dos_epoch_is_no_date():
    assert read_games(b"(;DT[1980-01-01])")[0].date is None


def test_zip_prefix_may_start_with_parenthesis(tmp_path):
    (tmp_path / "games.zip").write_bytes(b"(c) Go club\n" + zipped({"a.sgf": CLEAN}))
    assert [game.black for game in read_games(tmp_path)] == ["Alice"]
