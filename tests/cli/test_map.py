import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from command_line import EXAMPLES, assert_refused, run_gostyle


def make_record(name, lines, seed, size=19):
    """Black fills random points of these lines, and White passes."""
    points = [chr(97 + row) + chr(97 + col) for row in lines for col in range(size)]
    moves = "".join(f";B[{point}];W[]" for point in np.random.default_rng(seed).permutation(points)[:25])
    return f"(;CA[UTF-8]SZ[{size}]PB[{name}]{moves})"


@pytest.fixture
def club(tmp_path):
    players = {"low1": (0, 1), "low2": (0, 1), "low3": (0, 1), "$hi\\\\x$": (8, 9), "\x1bhi": (8, 9)}
    games = [
        make_record(name, lines, [number, round_])
        for number, (name, lines) in enumerate(players.items())
        for round_ in range(10)
    ]
    games += [make_record("guest", (0, 1), 0), make_record("small", (0, 1), 0, size=9)]
    (tmp_path / "club.sgf").write_text("".join(games), "utf-8")
    return tmp_path / "club.sgf"


def test_similar_players_are_in_one_group(club, tmp_path):
    status, out, err = run_gostyle("map", club, "-o", tmp_path / "map.png")
    assert (status, err) == (0, "leaving out 1 game not on 19x19\n")
    assert (tmp_path / "map.png").read_bytes().startswith(b"\x89PNG")
    groups = {}
    for group, name, _ in map(str.split, out.splitlines()[1:]):
        groups.setdefault(group, set()).add(name)
    assert sorted(groups.values(), key=len) == [{"$hi\\x$", "\\x1bhi"}, {"low1", "low2", "low3"}]


def test_kohonen_map_is_saved_as_svg(club, tmp_path):
    result = run_gostyle("map", club, "-o", tmp_path / "map.SVG", "--kohonen", "--players", 4, "--groups", 1)
    assert [line.split()[0] for line in result.out.splitlines()[1:]] == ["1"] * 4
    assert "4 of 5 players" in result.err
    assert ElementTree.parse(tmp_path / "map.SVG").getroot().tag.endswith("svg")


def test_small_samples_give_a_warning(tmp_path):
    status, out, err = run_gostyle("map", EXAMPLES, "-o", tmp_path / "map.png")
    assert status == 0 and "alice" in out and "under 10 games" in err


def test_missing_glyphs_give_one_warning(tmp_path):
    games = [make_record(f"{chr(0x13000 + number)} {number}", (0, 1), number) for number in range(3)]
    (tmp_path / "old.sgf").write_text("".join(games), "utf-8")
    assert run_gostyle("map", tmp_path / "old.sgf", "-o", tmp_path / "map.png").err.count("font") == 1


@pytest.mark.parametrize(
    ("options", "expected_text"),
    [
        (["-o", "map.bmp"], ".png"),
        (["-o", "missing/map.png"], "missing"),
        (["--min-games", 5], "3 players with 5 games, not 1"),
        (["--players", 2], "at least 3"),
    ],
)
def test_invalid_options_write_no_file(options, expected_text, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert_refused(run_gostyle("map", EXAMPLES, *options), expected_text)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("records", "expected_text"),
    [("(;B[aa])", "3 named players"), ("(;PB[a]PW[b];B[aa])(;PB[c];B[sr])", "too few moves")],
)
def test_too_few_players_or_moves_are_refused(records, expected_text, tmp_path):
    (tmp_path / "few.sgf").write_text(records)
    assert_refused(run_gostyle("map", tmp_path / "few.sgf", "-o", tmp_path / "map.png"), expected_text)


def test_missing_matplotlib_error_names_the_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.figure", None)
    assert_refused(run_gostyle("map", EXAMPLES, "-o", tmp_path / "map.png"), "'plot' extra")
