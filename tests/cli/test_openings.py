import json

from command_line import EXAMPLES, assert_refused, run_gostyle

from gostyle import read_games
from gostyle.analysis.openings import find_openings
from gostyle.report.openings import format_openings, format_openings_sgf


def test_outputs_equal_api(tmp_path):
    openings, path = find_openings(EXAMPLES, "alice", depth=3, min_count=1), tmp_path / "tree.sgf"
    arguments = "openings", EXAMPLES, "--player", "alice", "--depth", 3, "--min-count", 1
    for _ in range(2):  # the second run replaces its own export
        assert run_gostyle(*arguments, "--sgf", path) == (0, format_openings(openings) + "\n", "")
    assert path.read_bytes() == format_openings_sgf(openings)
    assert json.loads(run_gostyle(*arguments, "--json").out) == openings.to_dict()


def test_color_and_filters_refer_to_player():
    result = json.loads(
        run_gostyle("openings", EXAMPLES, "--color", "white", "--player", "alice", "--json").out
    )
    expected_count = len(read_games(EXAMPLES).played_by("alice").played_as("W"))
    assert {each["color"] for each in result["repertoires"]} == {"W"}
    assert sum(each["count"] for each in result["repertoires"]) == expected_count
    result = json.loads(run_gostyle("openings", EXAMPLES, "--last", 3, "--json").out)
    assert (result["player"], sum(each["count"] for each in result["repertoires"])) == ("alice", 3)


def test_unknown_player_is_refused():
    assert_refused(run_gostyle("openings", EXAMPLES, "--player", "nobody"), "nobody")
