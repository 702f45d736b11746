"""The themes that cost a player the most points, compared with stronger players."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from gostyle.analysis.evaluation import SampleEvaluation
from gostyle.analysis.review import ReviewMove, build_review_move, select_varied_rows
from gostyle.analysis.study.candidates import SampleMoves
from gostyle.analysis.study.themes import NO_THEME, THEMES, MoveChoices, classify_choices
from gostyle.models.serialization import FloatArray, IntArray

PLAN_LENGTH = 3
EXAMPLE_COUNT = 3
MIN_EXAMPLE_LOSS_POINTS = 1.5
MIN_EXCESS_POINTS = 0.05  # a game
LOSS_PRIOR_COUNT = 5  # moves
PRIOR_MEAN_RATIO = 1.035  # of the training players' counts to the stronger policy's, over all themes
PRIOR_WEIGHT = 4  # multiplies each `prior_count`; a larger value makes plans more stable and less personal


@dataclass(frozen=True)
class PlanItem:
    """A kind of mistake to study. Costs are the move network's estimates, in points a game."""

    theme: str
    """A stable identifier, such as "self_atari"."""
    name: str
    explanation: str
    cost: float
    """What the player loses on such moves, shrunk towards `reference_cost` if the games are few."""
    reference_cost: float
    """What stronger players would lose on such moves in the same positions."""
    count: int
    """The number of such moves in the games."""
    examples: list[ReviewMove]

    @property
    def excess_cost(self) -> float:
        """`cost` minus `reference_cost`, by which the plan is sorted."""
        return self.cost - self.reference_cost

    def to_dict(self) -> dict[str, Any]:
        """Return the fields and `excess_cost` as plain values for JSON."""
        examples = [example.to_dict() for example in self.examples]
        return vars(self) | {"excess_cost": self.excess_cost, "examples": examples}


class ThemeCounts(NamedTuple):
    themes: IntArray
    """The index in `THEMES`, or NO_THEME, of each played move."""
    played: FloatArray
    """(games, themes)."""
    expected: FloatArray
    """(games, themes): the expectation if the evaluation's policy chose the move in each position."""


def count_themes(evaluation: SampleEvaluation, moves: SampleMoves) -> ThemeCounts:
    def count_by_game(themes: IntArray, game: IntArray, weights: FloatArray) -> FloatArray:
        width = len(THEMES) + 1  # column 0 collects the moves with no theme
        counts = np.bincount(game * width + themes - NO_THEME, weights, len(evaluation.sample) * width)
        return counts.reshape(-1, width)[:, 1:].astype(float)

    rows, move_number, size = moves.alternative_rows, evaluation.move_number, evaluation.size
    themes = classify_choices(MoveChoices(moves.played, moves.suggested, move_number, size))
    alternatives = MoveChoices(moves.alternatives, moves.suggested.take(rows), move_number[rows], size)
    return ThemeCounts(
        themes,
        count_by_game(themes, evaluation.game, np.ones(len(themes))),
        count_by_game(classify_choices(alternatives), evaluation.game[rows], moves.alternative_probabilities),
    )


def _estimate_mean_losses(point_losses: FloatArray, themes: IntArray) -> FloatArray:
    """Return the mean loss of each theme's moves, shrunk towards that of all moves with a theme."""
    has_theme = themes != NO_THEME
    themes, losses = themes[has_theme], np.maximum(point_losses[has_theme], 0)
    prior_total = LOSS_PRIOR_COUNT * losses.sum() / max(len(losses), 1)
    totals, counts = (np.bincount(themes, weights, len(THEMES)) for weights in (losses, None))
    return (totals + prior_total) / (counts + LOSS_PRIOR_COUNT)


def build_plan(evaluation: SampleEvaluation, counts: ThemeCounts) -> list[PlanItem]:
    """Return the PLAN_LENGTH themes with the largest excess cost, among those that have examples."""
    themes, played, expected = counts.themes, counts.played.sum(axis=0), counts.expected.sum(axis=0)
    prior_counts = PRIOR_WEIGHT * np.array([theme.prior_count for theme in THEMES.values()])
    reference_costs = expected / len(evaluation.sample) * _estimate_mean_losses(evaluation.point_loss, themes)
    # The posterior mean of the player's rate relative to the policy's, under a gamma prior.
    own_costs = reference_costs * (played + PRIOR_MEAN_RATIO * prior_counts) / (expected + prior_counts)
    excess_costs = own_costs - reference_costs
    rows_best_first = np.argsort(-evaluation.improvement_probability, kind="stable")
    rows_best_first = rows_best_first[evaluation.point_loss[rows_best_first] >= MIN_EXAMPLE_LOSS_POINTS]
    plan: list[PlanItem] = []
    example_counts = np.zeros(len(evaluation.sample), int)
    for index in np.argsort(-excess_costs, kind="stable").tolist():
        if len(plan) == PLAN_LENGTH or excess_costs[index] < MIN_EXCESS_POINTS:
            break
        rows = rows_best_first[themes[rows_best_first] == index]
        # Prefer games that have no example yet, because one missed point inflates many moves of its game.
        rows = rows[np.argsort(example_counts[evaluation.game[rows]], kind="stable")]
        first_in_game = np.sort(np.unique(evaluation.game[rows], return_index=True)[1])
        rows = np.concatenate([rows[first_in_game], np.delete(rows, first_in_game)])
        if examples := select_varied_rows(evaluation, rows, EXAMPLE_COUNT, allow_decided=True):
            np.add.at(example_counts, evaluation.game[examples], 1)
            key, theme = list(THEMES.items())[index]
            plan.append(
                PlanItem(
                    theme=key,
                    name=theme.name,
                    explanation=theme.explanation,
                    cost=float(own_costs[index]),
                    reference_cost=float(reference_costs[index]),
                    count=int(np.count_nonzero(themes == index)),
                    examples=[build_review_move(evaluation, row) for row in examples],
                )
            )
    return plan
