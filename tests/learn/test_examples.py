"""The example scripts run, and fit a synthetic collection with a known signal."""

import re
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest

SCRIPT_DIRECTORY = Path(__file__).parents[2] / "examples"


@pytest.fixture
def run_example(monkeypatch, capsys):
    def run_example(script, *arguments):
        monkeypatch.setattr(sys, "argv", [script, *map(str, arguments)])
        runpy.run_path(str(SCRIPT_DIRECTORY / script), run_name="__main__")
        return capsys.readouterr()[0]

    return run_example


@pytest.fixture(scope="module")
def club_path(tmp_path_factory):
    """Sixteen players. The kyus keep to the first two lines, and the dans to the next two."""
    generator, games = np.random.default_rng(0), []
    line = np.minimum(np.arange(19), np.arange(19)[::-1])
    for player in np.repeat(np.arange(16), 20):
        is_dan = player >= 8
        points = generator.permutation(np.argwhere(np.minimum.outer(line, line) // 2 == is_dan))[:60]
        moves = "".join(f";B[{chr(97 + row)}{chr(97 + col)}];W[]" for row, col in points)
        games.append(f"(;PB[p{player}]BR[{'3d' if is_dan else '8k'}]{moves})")
    path = tmp_path_factory.mktemp("club") / "club.sgf"
    path.write_text("".join(games))
    return path


def test_classic_method_writes_plots(run_example, tmp_path):
    assert "11 players" in run_example("classic_method.py", "--pictures", tmp_path)
    assert {path.stem for path in tmp_path.iterdir()} == {"players", "shapes", "kohonen"}


def test_classic_method_predicts_rank(run_example, club_path):
    output = run_example("classic_method.py", club_path, "--games", 4)
    mean, knn, rprop = map(float, re.findall(r"[\d.]+$", output.partition("RMSE of rank")[2], re.M))
    assert max(knn, rprop) < mean / 2


def test_committee_classifies_rank_and_flags_random_play(run_example, club_path):
    output = run_example("committee.py", "rank", club_path)
    assert "dan: 100% right" in output and "100% of random play" in output


def test_committee_predicts_style_axis(run_example, club_path, tmp_path):
    ratings = tmp_path / "ratings.csv"
    ratings.write_text("player,height\n" + "".join(f"p{n},{9 if n >= 8 else 2}\n" for n in range(16)))
    output = run_example("committee.py", "style", club_path, ratings)
    assert output.startswith("p15") and float(re.search(r"height +(\S+)", output)[1]) > 7
