import csv
import json

import pytest
from command_line import EXAMPLES, run_gostyle

CLUB = """
(;PB[Ann]BR[3k]PW[柯洁]WR[9p]DT[2024-03-01];B[aa])
(;PB[ann]BR[5k]PW[=1+1]DT[2023-01-01];B[bb])
(;PW[Ann]WR[2k]PB[\x1b[2Jbob];B[cc])
(;PW[Ann]DT[2024-05-01];B[dd])
"""


@pytest.fixture
def club(tmp_path):
    (tmp_path / "club.sgf").write_bytes(CLUB.encode())
    return tmp_path


def test_table_is_aligned_and_escaped(club):
    assert run_gostyle("players", club).out.splitlines() == [
        "player      games  rank  lowest  highest  first       last",
        "Ann             4    3k      5k       2k  2023-01-01  2024-05-01",
        "\\x1b[2Jbob      1     -       -        -  -           -",
        "=1+1            1     -       -        -  2023-01-01  2023-01-01",
        "柯洁            1    9p      9p       9p  2024-03-01  2024-03-01",
    ]


def test_unencodable_names_are_escaped(club):
    lines = run_gostyle("players", club, encoding="ascii").out.splitlines()
    assert lines[-1].startswith("\\u67ef\\u6d01      1")
    assert len(lines[-1]) == len(lines[1])


def test_csv_is_utf8_without_formulas(club):
    rows = csv.DictReader(run_gostyle("players", club, "--csv", encoding="ascii").out.splitlines())
    assert [row["player"] for row in rows] == ["Ann", "\\x1b[2Jbob", "'=1+1", "柯洁"]


def test_json_has_the_exact_names(club):
    entries = json.loads(run_gostyle("players", club, "--json").out)
    assert [entry["player"] for entry in entries] == ["Ann", "\x1b[2Jbob", "=1+1", "柯洁"]
    assert entries[1]["rank"] is None


def test_min_games():
    (alice,) = json.loads(run_gostyle("players", EXAMPLES, "--json", "--min-games", 2).out)
    assert (alice["player"], alice["games"]) == ("alice", 10)
    assert run_gostyle("players", EXAMPLES, "--min-games", 11) == (
        0,
        "",
        "nobody has 11 games in the 10 games read\n",
    )


def test_duplicates_count_once_for_each_player(tmp_path):
    records = [
        "(;PW[bob];B[aa];W[cd])",  # a copy without Black's name must not cost Ann her game
        "(;PB[Ann]PW[bob];B[aa];W[cd])" * 2,
        "(;PB[Ann]PW[Ann];B[bb];W[ef])",
    ]
    (tmp_path / "club.sgf").write_text("".join(records))
    rows = json.loads(run_gostyle("players", tmp_path, "--json").out)
    assert {row["player"]: row["games"] for row in rows} == {"Ann": 2, "bob": 1}
