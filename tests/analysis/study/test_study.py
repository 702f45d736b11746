"""Tests of the plan and the habits on evaluations with known losses and policies."""

from dataclasses import fields, replace

import numpy as np
import pytest
from example_games import read_example_games

import gostyle
from gostyle.analysis.evaluation import SampleEvaluation, evaluate_sample
from gostyle.analysis.study.candidates import describe_sample_moves
from gostyle.analysis.study.habits import ShapeCounts, find_habits
from gostyle.analysis.study.pipeline import build_study, get_stronger_rank
from gostyle.analysis.study.plan import ThemeCounts, build_plan, count_themes
from gostyle.analysis.study.themes import NO_THEME, THEMES

CORNERS = [(3, 3), (3, 11), (11, 3), (11, 11)]
GAME_COUNT = 6


def build_evaluation(played_offset, suggested_offset, stronger_offset, point_loss):
    """White attaches to 4 black stones in each game, and Black answers at an offset from the black stone."""
    setup = [(color, (row, col + index)) for row, col in CORNERS for index, color in enumerate("BW")]
    played, suggested, stronger = (
        np.tile(np.add(CORNERS, offset), (GAME_COUNT, 1))
        for offset in (played_offset, suggested_offset, stronger_offset)
    )
    moves = [("B", (row, col)) for row, col in played[:4].tolist()]
    games = gostyle.Games.from_moves([{"setup": setup, "moves": moves, "black": "a", "komi": 0}] * GAME_COUNT)
    row_count = len(played)
    policy = np.zeros((row_count, 361), np.float32)
    policy[np.arange(row_count), stronger @ [19, 1]] = 1
    columns = {
        "sample": games.played_by("a"),
        "size": 19,
        "game_indices": np.arange(GAME_COUNT) + 100,
        "starts": np.arange(0, row_count + 1, 4),
        "game": np.arange(row_count) // 4,
        "move_number": np.arange(row_count) % 4 + 1,
        "row": played[:, 0],
        "col": played[:, 1],
        "suggested_row": suggested[:, 0],
        "suggested_col": suggested[:, 1],
        "point_loss": point_loss * (1 + np.arange(row_count) / row_count),
        "improvement_probability": np.full(row_count, min(point_loss / 5, 1)),
        "score_lead": np.zeros(row_count),
        "policy": policy,
    }
    return SampleEvaluation(**{field.name: columns.get(field.name) for field in fields(SampleEvaluation)})


def find_habits_by_name(evaluation):
    return {habit.name: habit for habit in find_habits(evaluation, describe_sample_moves(evaluation))}


HANE, EXTENSION, CLAMP = (1, 1), (1, 0), (0, 2)


def test_costly_difference_gives_advice_in_both_directions():
    habits = find_habits_by_name(build_evaluation(EXTENSION, HANE, HANE, point_loss=5))
    assert {name: habit.advice for name, habit in habits.items()} == {
        "solid extension": "less",
        "hane": "more",
    }
    assert (
        habits["solid extension"].count,
        habits["solid extension"].rate,
        habits["solid extension"].reference_rate,
    ) == (24, 1000, 0)
    assert (habits["hane"].count, habits["hane"].rate, habits["hane"].reference_rate) == (0, 0, 1000)
    assert habits["hane"].score < 0 < habits["solid extension"].score
    assert [move.game_index for move in habits["solid extension"].examples] == [
        105,
        104,
        103,
    ]  # the costliest first
    assert [np.subtract(move.suggested, move.played).tolist() for move in habits["hane"].examples] == [
        [0, 1]
    ] * 3


def test_difference_that_costs_nothing_gives_no_advice():
    habits = find_habits_by_name(build_evaluation(EXTENSION, HANE, HANE, point_loss=0.2))
    assert {name: habit.advice for name, habit in habits.items()} == {"solid extension": None, "hane": None}


def test_frequent_shape_is_no_habit_if_stronger_players_would_choose_it():
    assert find_habits_by_name(build_evaluation(EXTENSION, HANE, EXTENSION, point_loss=5)) == {}


def test_burst_in_one_game_scores_less_than_steady_use():
    def compute_score(counts):
        return ShapeCounts(np.array(counts, float)[:, None], np.full((len(counts), 1), 0.2)).compute_scores()[
            0
        ]

    assert compute_score([20] + [0] * 19) < 2 < 5 < compute_score([1] * 20)


def test_themes_are_counted_for_the_player_and_for_the_policy():
    evaluation = build_evaluation(CLAMP, EXTENSION, CLAMP, point_loss=5)
    other_policy = build_evaluation(CLAMP, EXTENSION, EXTENSION, point_loss=5).policy
    evaluation = replace(evaluation, policy=0.25 * evaluation.policy + 0.75 * other_policy)
    counts = count_themes(evaluation, describe_sample_moves(evaluation))
    expected_counts = [[theme == "needless_contact" for theme in THEMES]] * GAME_COUNT
    assert np.array_equal(counts.played, 4 * np.array(expected_counts))
    assert np.array_equal(counts.expected, expected_counts)


def test_plan_is_sorted_by_excess_cost_and_shrunk_by_the_prior():
    evaluation = build_evaluation(EXTENSION, HANE, HANE, point_loss=1)
    evaluation = replace(evaluation, point_loss=np.tile([4.0, 4.0, 4.0, 50.0], GAME_COUNT))
    played, expected = np.zeros((2, GAME_COUNT, len(THEMES)))
    played[:, :3], expected[:, :3] = 1, [0.9, 0.5, 2]
    plan = build_plan(evaluation, ThemeCounts(np.tile([0, 1, 2, NO_THEME], GAME_COUNT), played, expected))
    assert [(item.theme, item.reference_cost, item.count) for item in plan] == [
        ("self_atari", pytest.approx(2), GAME_COUNT),
        ("lost_ladder", pytest.approx(3.6), GAME_COUNT),
    ]
    assert 2 < plan[0].cost < 4
    assert [move.move_number for move in plan[0].examples] == [2, 2, 2]


@pytest.mark.parametrize(("rank", "expected"), [(-25, -19), (-4, 0), (2, 5), (9, 10)])
def test_stronger_rank(rank, expected):
    assert get_stronger_rank(rank) == expected


def test_examples_of_real_habits_show_their_shapes():
    sample = read_example_games().played_by("alice")[:12]
    study = build_study([evaluate_sample(sample, policy_rank=get_stronger_rank(-15))])
    assert study.plan
    assert study.habits
    for habit in study.habits:
        assert habit.count == len(gostyle.find_shape(sample, habit.shape))
        for move in habit.examples:
            board = gostyle.Board.from_game(sample[move.game_index], move.move_number - 1)
            played, suggested = (
                board.shape(*point, move.color, habit.shape.radius) == habit.shape
                for point in (move.played, move.suggested)
            )
            assert played == (habit.advice != "more")
            assert habit.advice is None or suggested != played
