import html
import json

import pytest
from command_line import EXAMPLES, assert_refused, run_gostyle
from positions import to_sgf

from gostyle import RankEstimate, analyze, read_games
from gostyle.analysis.comparison import compare_players, suggest_handicap

HEADERS = [
    {"PB": "ann", "PW": "<b>bob", "RE": "B+R", "DT": "2024-01-01"},
    {"PB": "<b>bob", "PW": "ann", "RE": "W+2.5", "DT": "2024-03-01"},
    {"PB": "<b>bob", "PW": "ann2", "RE": "B+T", "DT": "2024-02-01"},
    {"PB": "ann", "PW": "<b>bob", "RE": "Void"},
    {"PB": "ann", "PW": "eve", "RE": "B+R", "DT": "2023-01-01"},
]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    """Example games under `HEADERS`, a duplicate of the first, and a game that is too short."""
    games = [game for game in read_games(EXAMPLES) if not game.handicap]
    records = [
        to_sgf([(color.lower(), point) for color, point in game.moves[:100]], **header)
        for game, header in zip(games, HEADERS, strict=False)
    ]
    path = tmp_path_factory.mktemp("compare") / "games.sgf"
    path.write_bytes(b"".join([*records, records[0], b"(;PB[guest];B[aa])"]))
    return path


def make_estimate(value, below=3, above=4):
    return RankEstimate(value, value - below, value + above, "kgs", -29, 9, 20)


@pytest.mark.parametrize(
    ("difference", "expected"),
    [
        (0.4, (None, 0, 6.5)),
        (0.5, ("b", 0, 0.5)),
        (-1.4, ("a", 0, 0.5)),
        (1.5, ("b", 2, 0.5)),
        (-4.2, ("a", 4, 0.5)),
        (13, ("b", 9, 0.5)),
    ],
)
def test_handicap_is_one_stone_for_each_rank(difference, expected):
    handicap = suggest_handicap(make_estimate(difference - 10), make_estimate(-10), ("a", "b"))
    assert (handicap.black, handicap.stones, handicap.komi) == expected
    assert (handicap.low, handicap.high) == pytest.approx((difference - 5, difference + 5))
    assert not handicap.is_clipped


def test_estimate_at_end_of_scale_marks_handicap_as_clipped():
    assert suggest_handicap(make_estimate(9, above=0), make_estimate(0), ("a", "b")).is_clipped


def test_head_to_head_has_distinct_games_of_all_accounts_newest_first(path):
    comparison = compare_players(path, ["ann", "ANN2"], "<b>bob", last=2)
    games = [(game.source[-2:], game.color, game.result) for game in comparison.head_to_head]
    assert games == [("#2", "W", "win"), ("#3", "W", "loss"), ("#1", "B", "win"), ("#4", "B", None)]
    assert (comparison.wins, comparison.losses) == (2, 1)
    assert comparison.opponent.rank == analyze(path, "<b>bob", last=2).rank
    assert (
        comparison.handicap.rank_difference == comparison.player.rank.value - comparison.opponent.rank.value
    )


def test_text_json_and_page_show_the_comparison(path, tmp_path):
    arguments = "compare", path, "--player", "ann", "--opponent", "<b>bob"
    status, out, _ = run_gostyle(*arguments, "--html", tmp_path / "page.html")
    comparison, page = compare_players(path, "ann", "<b>bob"), (tmp_path / "page.html").read_text("utf-8")
    assert status == 0 and "3 games: ann won 2, <b>bob won 0, 1 without a winner." in out
    for text in out, page:
        assert comparison.player.rank.interval in text and comparison.opponent.rank.interval in text
        assert all(item.name in html.unescape(text) for item in comparison.opponent.plan)
        assert f"komi {comparison.handicap.komi}" in text
    assert "&lt;b&gt;bob" in page and "<b>bob" not in page
    assert json.loads(run_gostyle(*arguments, "--json").out) == comparison.to_dict()


def test_players_need_not_have_met(path):
    assert "not played each other" in run_gostyle("compare", path, "--player=eve", "--opponent=ann2").out


@pytest.mark.parametrize(
    ("options", "expected_text"),
    [
        ([], "--opponent"),
        (["--opponent", "ANN"], "must differ"),
        (["--opponent", "evee"], "'eve'"),
        (["--opponent", "guest"], "guest: no game can be used"),
    ],
)
def test_invalid_opponent_is_refused(path, options, expected_text):
    assert_refused(run_gostyle("compare", path, "--player", "ann", *options), expected_text)


def test_opponent_excluded_by_filters_is_named(path):
    result = run_gostyle("compare", path, "--player", "ann", "--opponent", "eve", "--since", 2024)
    assert result.status == 1 and "the filters exclude all games of eve" in result.err
