"""Files of each released format must keep opening, and keep their meaning. Never make these files again.

They are real models with their tables cut down to a few rows, so that they stay small.
"""

from pathlib import Path

import pytest
from example_games import read_example_games

import gostyle

SAVED = Path(__file__).with_name("saved")


def test_version_1_rank_model_keeps_its_estimate():
    model = gostyle.RankModel.load(SAVED / "rank-1.model")
    rank = gostyle.estimate_rank(read_example_games(), "alice", model=model)
    assert (rank.scale, model.n_sides_, len(model.held_out_)) == ("club", 120, 3)
    assert (rank.value, rank.low, rank.high) == pytest.approx((-21.94, -25.00, -18.07), abs=0.01)


@pytest.mark.parametrize(
    ("name", "expected"), [("style-1", (4.32, -2.39, 11.04)), ("ridge-1", (3.12, -4.87, 11.10))]
)
def test_version_1_style_model_keeps_its_estimate(name, expected):
    score = gostyle.estimate_style(
        read_example_games(), "alice", gostyle.StyleModel.load(SAVED / f"{name}.model")
    )["calm"]
    assert (score.value, score.low, score.high) == pytest.approx(expected, abs=0.01)
