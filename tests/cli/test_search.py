import json
import subprocess
from xml.etree import ElementTree

import pytest
from command_line import assert_refused, run_gostyle, start_gostyle

DIAGRAM = """\
$$B Star point, 星
$$ +----------
$$ | . . . . .
$$ | . . . . .
$$ | . . a . .
$$ | . . . 1 .
$$ | . . . . .
"""
GAMES = """
    (;PB[alice]PW[b\x1bob]BR[3k]DT[2024-05-06]RE[B+R];B[dd];W[cc])
    (;PB[alice]PW[b\x1bob]BR[3k]DT[2024-05-06]RE[B+R];B[dd];W[cc])
    (;PB[carol]PW[alice]BR[3k]DT[2025-01-02]RE[W+R];B[pp];W[qq];B[jj])
    (;PB[carol]PW[alice]BR[3k]DT[2025-02-03];B[jj];W[qd])
"""


@pytest.fixture
def arguments(tmp_path):
    (tmp_path / "games.sgf").write_text(GAMES, "utf-8")
    (tmp_path / "diagram.txt").write_text(DIAGRAM, "utf-8")
    return "search", tmp_path / "games.sgf", "--diagram", tmp_path / "diagram.txt"


def test_text_has_diagram_continuations_frequencies_and_games(arguments):
    status, out, err = run_gostyle(*arguments, "--games", 1)
    lines = [" ".join(line.split()) for line in out.splitlines()]
    assert (status, err) == (0, "Skipping 1 duplicate game.\n")
    assert {"| . . a . .", "a O 2 50%", "2025 1 2 50.0%", "3k 2 3 66.7%"} <= set(lines)
    assert lines[-2].startswith("2025-01-02 carol alice W B 1 ")
    assert lines[-1].startswith("(1 more game;")
    assert "\x1b" not in run_gostyle(*arguments).out


def test_player_is_x_and_filters_apply(arguments):
    result = json.loads(run_gostyle(*arguments, "--json", "--player", "alice").out)
    assert result["frequency"] == {"count": 1, "games": 3}
    assert json.loads(run_gostyle(*arguments, "--json", "--since", 2025).out)["frequency"]["games"] == 2


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "shift_jis"])
def test_diagram_encoding_does_not_matter(arguments, encoding):
    expected = run_gostyle(*arguments)
    arguments[-1].write_text(DIAGRAM, encoding, newline="\r\n")
    assert run_gostyle(*arguments) == expected


def test_diagram_from_standard_input_and_svg_output(arguments, tmp_path):
    with start_gostyle(*arguments[:-1], "-", "--svg", tmp_path / "out.svg", stdin=subprocess.PIPE) as process:
        out, _ = process.communicate(DIAGRAM.encode())
    assert b"In 2 of 3 games" in out
    assert "".join(ElementTree.parse(tmp_path / "out.svg").getroot().itertext()) == "a"


def test_malformed_diagram_error_names_file(arguments):
    arguments[-1].write_text("X * O")
    assert_refused(run_gostyle(*arguments), "diagram.txt", "marks no move")
