import csv
import json
import re
from datetime import date
from urllib.parse import unquote

import pytest
from command_line import EXAMPLES, assert_refused, run_gostyle
from hypothesis import given, settings
from hypothesis import strategies as st

from gostyle import RankEstimate, analyze, estimate_rank
from gostyle.analysis.club import estimate_players, fit_trend
from gostyle.analysis.history import Period
from gostyle.report.club import get_page_file_name

NAMES = {"bob": "../<script>b", "carol": "index", "dmitri": "=1+1\x1b"}


@pytest.fixture(scope="module")
def club(tmp_path_factory):
    """Three example games with opponents renamed to `NAMES`, and a player who has no usable game."""
    texts = [path.read_text("utf-8") for path in sorted(EXAMPLES.glob("*.sgf"))]
    records = [
        next(text for text in texts if f"[{old}]" in text).replace(f"[{old}]", f"[{new}]")
        for old, new in NAMES.items()
    ]
    path = tmp_path_factory.mktemp("club") / "club.sgf"
    path.write_text("".join([*records, "(;PB[guest];B[aa])"]), "utf-8")
    return path


def make_history(values, half_width=1.0):
    day = date(2024, 1, 1)
    ranks = (RankEstimate(v, v - half_width, v + half_width, "kgs", -29, 9, 10) for v in values)
    return [Period(day, day, rank, None) for rank in ranks]


@pytest.mark.parametrize(
    ("values", "expected_change", "expected_direction"),
    [
        ([-6, -5, -4, -3], 3, "rising"),
        ([2, 0], -2, "falling"),
        ([0, 1.4], 1.4, None),  # the margin of two periods is sqrt(2)
        ([0, 5, 0], 0, None),
    ],
)
def test_trend_is_the_change_along_the_fitted_line(values, expected_change, expected_direction):
    assert fit_trend(make_history(values)) == (pytest.approx(expected_change), expected_direction)


def test_trend_needs_two_periods_and_a_minimum_change():
    assert fit_trend(make_history([1])) is None
    assert fit_trend(make_history([9, 8.9], half_width=0)).direction is None


def test_rows_equal_single_estimates_for_any_worker_count(club):
    rows = estimate_players(club, "fox", workers=2)
    assert rows == estimate_players(club, "fox", workers=1)
    assert {row.summary.player: row.estimate for row in rows} == {
        name: estimate_rank(club, name, "fox") for name in ("alice", *NAMES.values())
    } | {"guest": None}


def test_table_is_sorted_by_estimate_and_explains_missing_ones(club):
    status, out, _ = run_gostyle("players", club, "--estimate")
    records = json.loads(run_gostyle("players", club, "--estimate", "--json").out)
    records.sort(key=lambda record: -record["value"] if record["estimate"] else 99)
    lines = out.splitlines()
    assert status == 0 and "\x1b" not in out
    for line, record in zip(lines[1:5], records, strict=False):
        assert line.startswith(record["player"][:4]) and record["interval"] in line
    assert lines[5].startswith("guest") and "guest: no game can be used (1 too short)" in out


def test_csv_has_the_json_fields_and_no_formulas(club):
    options = "players", club, "--estimate", "--last", 2
    rows = list(csv.DictReader(run_gostyle(*options, "--csv").out.splitlines()))
    records = json.loads(run_gostyle(*options, "--json").out)
    assert list(rows[0]) == list(records[0])
    assert (rows[0]["player"], rows[0]["games"], rows[0]["games_used"]) == ("alice", "3", "2")
    assert float(rows[0]["value"]) == records[0]["value"] == estimate_rank(club, "alice", last=2).value
    assert "'=1+1\\x1b" in [row["player"] for row in rows]


def test_index_links_a_page_for_each_usable_player(club, tmp_path):
    directory = tmp_path / "new" / "pages"
    records = json.loads(run_gostyle("analyze", club, "--all", "--html", directory, "--json").out)
    index = (directory / "index.html").read_text("utf-8")
    links = [unquote(link) for link in re.findall(r'<a href="([^"]+)"', index)]
    assert sorted(links) == sorted(record["page"] for record in records if record["player"] != "guest")
    assert {path.name for path in tmp_path.rglob("*.html")} == {"index.html", *links} and len(links) == 4
    assert "guest" in index and "&lt;script&gt;" in index and "<script" not in index
    assert analyze(club, "alice").rank.interval in (directory / "alice.html").read_text("utf-8")


def test_pages_replace_earlier_reports_but_no_other_file(club, tmp_path):
    arguments = "analyze", club, "--all", "--min-games", 3, "--html", tmp_path
    assert [run_gostyle(*arguments).status for _ in range(2)] == [0, 0]
    (tmp_path / "index.html").write_text("Our club's home page")
    assert_refused(run_gostyle(*arguments), "index.html", "not overwritten")
    assert (tmp_path / "index.html").read_text() == "Our club's home page"


@settings(derandomize=True, max_examples=200)
@given(st.lists(st.text(min_size=1, max_size=60), min_size=2, max_size=2, unique_by=str.casefold))
def test_page_file_names_are_portable_and_distinct(names):
    first, second = map(get_page_file_name, names)
    assert first.casefold() != second.casefold()
    assert re.fullmatch(r"(?!-)[\w~-]+\.html", first) and len(first.encode()) < 255


@pytest.mark.parametrize("name", ["index", "INDEX", "con", "Lpt1"])
def test_reserved_file_names_get_a_suffix(name):
    assert get_page_file_name(name).startswith(f"{name}~")


@pytest.mark.parametrize(
    ("arguments", "expected_text"),
    [
        (["analyze", "--all"], "--html DIRECTORY"),
        (["analyze", "--all", "--html", "pages", "--player", "alice"], "--player"),
        (["analyze", "--all", "--html", "pages", "--min-games", 99], "99 games"),
        (["analyze", "--min-games", 2], "--all"),
        (["players", "--scale", "fox"], "--estimate"),
    ],
)
def test_invalid_option_combinations_write_nothing(arguments, expected_text, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert_refused(run_gostyle(*arguments, EXAMPLES), expected_text)
    assert not list(tmp_path.iterdir())
