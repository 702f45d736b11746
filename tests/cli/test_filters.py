import json

import pytest
from command_line import EXAMPLES, assert_refused, run_gostyle

from gostyle.cli import COMMANDS

RECORDS = """
(;PB[ann]PW[bob]DT[2023-12-31];B[aa])
(;PB[bob]PW[ann]DT[2024-01-01];B[bb])
(;PB[ann]PW[eve]DT[2024-06-30]SZ[9];B[cc])
(;PB[eve]PW[dan]DT[2025-01-01];B[dd])
"""


@pytest.fixture
def path(tmp_path):
    (tmp_path / "club.sgf").write_text(RECORDS)
    return tmp_path / "club.sgf"


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_the_filters(command):
    help_text = run_gostyle(command, "--help").out
    assert all(f"--{name} " in help_text for name in ("since", "until", "last", "size", "opponent"))


@pytest.mark.parametrize(
    ("options", "expected_counts"),
    [
        (["--since", "2024"], {"ann": 2, "eve": 2, "bob": 1, "dan": 1}),
        (["--since", "2024-01-01", "--until", "2024-06"], {"ann": 2, "bob": 1, "eve": 1}),
        (["--size", "9x9"], {"ann": 1, "eve": 1}),
        (["--size", 9, "--size", 19, "--until", "2024"], {"ann": 3, "bob": 2, "eve": 1}),
        (["--opponent", "ANN"], {"bob": 2, "eve": 1}),
        (["--opponent", "bob", "--opponent", "dan"], {"ann": 2, "eve": 1}),
    ],
)
def test_filters_select_each_players_games(path, options, expected_counts):
    rows = json.loads(run_gostyle("players", path, "--json", *options).out)
    assert {row["player"]: row["games"] for row in rows} == expected_counts


def test_last_applies_to_each_player(path):
    rows = json.loads(run_gostyle("players", path, "--json", "--last", 1).out)
    expected = {"ann": "2024-06-30", "bob": "2024-01-01", "dan": "2025-01-01", "eve": "2025-01-01"}
    assert {row["player"]: row["first"] for row in rows} == expected


def test_last_applies_to_the_collection_in_scan(path):
    rows = run_gostyle("scan", path, "--csv", "--last", 2).out.splitlines()[1:]
    assert [row.split(",")[0][-2:] for row in rows] == ["#3", "#4"]


def test_date_filter_reports_undated_games(path):
    path.write_text(RECORDS + "(;PB[ann];B[ee])")
    assert "1 game without a date" in run_gostyle("players", path, "--since", 2020).err


@pytest.mark.parametrize(
    ("options", "expected_text"),
    [
        (["--since", "2030"], "none of 4 games matches --since"),
        (["--since", "31.12.2024"], "--since"),
        (["--since", "2025", "--until", "2024"], "later"),
        (["--size", "9x13"], "--size"),
        (["--opponent", "bbo"], "'bob'"),
    ],
)
def test_invalid_or_empty_filter_is_refused(path, options, expected_text):
    assert_refused(run_gostyle("players", path, *options), expected_text)


@pytest.mark.parametrize(
    ("arguments", "expected_status", "expected_type"),
    [
        (["analyze", EXAMPLES, "--player", "\x1bnobody"], 1, "UnknownPlayerError"),
        (["players", "missing.sgf"], 1, "FileNotFoundError"),
        (["players", EXAMPLES, "--last", "x"], 2, "UsageError"),
    ],
)
def test_errors_are_json_with_json_option(arguments, expected_status, expected_type):
    status, out, err = run_gostyle(*arguments, "--json")
    error = json.loads(out)["error"]
    assert (status, error["type"]) == (expected_status, expected_type)
    assert error["message"] and error["message"] in err
