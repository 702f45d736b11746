"""Derives the study plan and the habits from one run of the move network."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from gostyle.analysis.evaluation import SampleEvaluation
from gostyle.analysis.rank.likelihood import compute_rank_spacing
from gostyle.analysis.study.candidates import describe_sample_moves
from gostyle.analysis.study.habits import Habit, find_habits
from gostyle.analysis.study.plan import PlanItem, build_plan, count_themes
from gostyle.records.rank import PROFESSIONAL

MIN_RANK_GAP, MAX_RANK_GAP = 3, 6  # among the dans, and among the weak kyus


class Study(NamedTuple):
    plan: list[PlanItem]
    habits: list[Habit]


def get_stronger_rank(rank: float) -> float:
    """Return the whole kgs rank that a player of the kgs `rank` is compared with, at most PROFESSIONAL."""
    gap = min(MIN_RANK_GAP * float(compute_rank_spacing(np.array(rank))), MAX_RANK_GAP)
    return min(float(round(rank + gap)), PROFESSIONAL)


def build_study(evaluations: Iterable[SampleEvaluation]) -> Study:
    """Return the plan and the habits, compared with the policy of `evaluations`.

    `evaluations` has one entry for each board size. Costs and shapes differ between sizes, so only the entry
    with the most moves is used.
    """
    evaluation = max(evaluations, key=len)
    moves = describe_sample_moves(evaluation)
    return Study(build_plan(evaluation, count_themes(evaluation, moves)), find_habits(evaluation, moves))
