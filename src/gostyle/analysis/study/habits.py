"""Shapes that a player chooses more or less often than stronger players would in the same positions."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gostyle._core.patterns.counting import ShapeIndex, find_frequent_shapes
from gostyle.analysis.evaluation import SampleEvaluation
from gostyle.analysis.review import ReviewMove, build_review_move, select_varied_rows
from gostyle.analysis.study.candidates import SampleMoves
from gostyle.analysis.study.shape_names import get_shape_name
from gostyle.models.serialization import BoolArray, FloatArray, IntArray
from gostyle.patterns.keys import Keys
from gostyle.patterns.shape import Shape

RADII = (3, 4, 5, 7)
MIN_SCORE = 3.3  # standard deviations
MIN_RATIO = 1.3
MIN_GAMES = 3  # in which the player chose the shape, or missed it
MAX_HABIT_COUNT = 12
EXAMPLE_COUNT, MIN_ADVICE_EXAMPLES = 3, 2
MIN_COSTLY_LOSS_POINTS = 5.0
MIN_IMPROVEMENT_PROBABILITY = 0.4

type Advice = Literal["more", "less"]


@dataclass(frozen=True)
class Habit:
    """A shape whose use differs from that of stronger players."""

    shape: Shape
    name: str
    """What Go players call the shape, such as "hane"."""
    count: int
    rate: float
    """For each 1,000 of the player's moves."""
    reference_rate: float
    """The rate that stronger players would have in the same positions."""
    score: float
    """The difference in standard deviations; negative if the player uses the shape less."""
    advice: Advice | None
    """Set only if the difference costs points. Otherwise it is a matter of taste."""
    examples: list[ReviewMove]
    """Missed chances for "more", the costliest uses for "less", and otherwise uses from different games."""

    def to_dict(self) -> dict[str, Any]:
        """Return the fields as plain values for JSON."""
        return vars(self) | {
            "shape": self.shape.to_line(),
            "radius": self.shape.radius,
            "examples": [example.to_dict() for example in self.examples],
        }


class ShapeTable:
    """The shapes of `RADII` that at least `min_count` of `keys` have."""

    def __init__(self, keys: Keys, min_count: int) -> None:
        entries = find_frequent_shapes(keys, min_count)
        entries = entries[np.isin(entries[:, 2], RADII)]
        entries = entries[np.lexsort(entries.T[:3])]
        self.keys, self.radii = np.ascontiguousarray(entries[:, :2]), entries[:, 2].astype(np.uint8)
        self._index = ShapeIndex(self.keys, self.radii)

    def __len__(self) -> int:
        return len(self.radii)

    def __getitem__(self, index: int) -> Shape:
        high, low = self.keys[index].tolist()
        return Shape(high, low, int(self.radii[index]))

    def match(self, keys: Keys) -> NDArray[np.int32]:
        """Return the (radii, keys) index of each key's shape at each of `RADII`, or -1."""
        indices = np.array([self._index.find_largest(keys, radius) for radius in RADII])
        matched_radii = np.append(self.radii, np.uint8(0))[indices]
        return np.where(matched_radii == np.array(RADII)[:, None], indices, -1)

    def count_by_game(
        self, indices: IntArray, game: IntArray, game_count: int, weights: FloatArray | None = None
    ) -> FloatArray:
        """Return the (games, shapes) sums of `weights` over the moves that `match` gave `indices` for."""
        width = len(self) + 1  # column 0 collects the moves with no shape
        cells = (game * width + 1 + row_indices for row_indices in indices)
        counts = np.sum(
            [np.bincount(cell, weights, game_count * width) for cell in cells], axis=0, dtype=float
        )
        return counts.reshape(game_count, width)[:, 1:]


class ShapeCounts(NamedTuple):
    """(games, shapes) counts of the player's uses, and their expectation under the stronger policy."""

    played: FloatArray
    expected: FloatArray

    def compute_scores(self) -> FloatArray:
        """Return each shape's signed root of the Poisson deviance.

        The deviance is divided by the overdispersion between games, so that one long ko makes no habit.
        """
        played, expected = self.played.sum(axis=0), np.maximum(self.expected.sum(axis=0), 1e-3)
        residual_squares = len(self.played) * (self.played - self.expected).var(axis=0)
        dispersion = np.maximum(residual_squares / np.maximum(played, expected), 1)
        deviance = 2 * (played * np.log(np.maximum(played, 1e-9) / expected) - played + expected)
        return np.sign(played - expected) * np.sqrt(np.maximum(deviance, 0) / dispersion)


def count_shapes(evaluation: SampleEvaluation, moves: SampleMoves, table: ShapeTable) -> ShapeCounts:
    game, game_count = evaluation.game, len(evaluation.sample)
    indices = table.match(moves.alternatives.keys)
    return ShapeCounts(
        table.count_by_game(table.match(moves.played.keys), game, game_count),
        table.count_by_game(
            indices, game[moves.alternative_rows], game_count, moves.alternative_probabilities
        ),
    )


def _is_nested(first: Shape, second: Shape) -> bool:
    smaller, larger = sorted((first, second), key=lambda shape: shape.radius)
    return Shape(larger.high, larger.low, smaller.radius) == smaller


def _select_examples(
    evaluation: SampleEvaluation, is_overused: bool, is_played: BoolArray, is_suggested: BoolArray
) -> tuple[Advice | None, list[int]]:
    """Return the advice for a shape and the rows of its examples, from masks of the moves that make it."""
    if is_overused:
        priorities = evaluation.point_loss
        is_example = is_played & ~is_suggested & (priorities >= MIN_COSTLY_LOSS_POINTS)
    else:
        priorities = evaluation.improvement_probability
        is_example = is_suggested & ~is_played
    rows = np.flatnonzero(is_example & (evaluation.improvement_probability >= MIN_IMPROVEMENT_PROBABILITY))
    examples = select_varied_rows(
        evaluation, rows[np.argsort(-priorities[rows], kind="stable")], EXAMPLE_COUNT
    )
    if len(examples) >= MIN_ADVICE_EXAMPLES and is_overused == (is_played.sum() > is_suggested.sum()):
        return "less" if is_overused else "more", examples
    uses = np.flatnonzero(is_played)
    first_uses = uses[np.unique(evaluation.game[uses], return_index=True)[1]]
    return None, first_uses[-EXAMPLE_COUNT:].tolist()


def find_habits(evaluation: SampleEvaluation, moves: SampleMoves) -> list[Habit]:
    """Return up to MAX_HABIT_COUNT habits with the largest scores first, against `evaluation.policy`.

    Of shapes that contain one another, or have one name and direction, only that with the largest score is
    kept. A shape with no name, such as a move into an empty corner, is no habit.
    """
    if len(evaluation.sample) < MIN_GAMES:
        return []
    played, suggested = moves.played, moves.suggested
    table = ShapeTable(np.concatenate([played.keys, suggested.keys]), MIN_GAMES)
    played_indices, suggested_indices = table.match(played.keys), table.match(suggested.keys)
    counts = count_shapes(evaluation, moves, table)
    scores = counts.compute_scores()
    totals, expected_totals = counts.played.sum(axis=0), counts.expected.sum(axis=0)
    differences = (counts.played - counts.expected) * np.sign(scores)
    is_habit = (
        (np.abs(scores) >= MIN_SCORE)
        & (np.maximum(totals, expected_totals) >= MIN_RATIO * np.minimum(totals, expected_totals))
        & ((differences > 0.25).sum(axis=0) >= MIN_GAMES)
    )
    habits: list[Habit] = []
    for index in sorted(np.flatnonzero(is_habit).tolist(), key=lambda index: -abs(scores[index])):
        shape, score = table[index], float(scores[index])
        name = get_shape_name(shape)
        if name is None or any(
            other.score * score > 0 and (other.name == name or _is_nested(shape, other.shape))
            for other in habits
        ):
            continue
        advice, rows = _select_examples(
            evaluation,
            score > 0,
            (played_indices == index).any(axis=0),
            (suggested_indices == index).any(axis=0),
        )
        rate, reference_rate = (
            float(1000 * column[index] / len(evaluation)) for column in (totals, expected_totals)
        )
        examples = [build_review_move(evaluation, row) for row in rows]
        habits.append(Habit(shape, name, int(totals[index]), rate, reference_rate, score, advice, examples))
        if len(habits) == MAX_HABIT_COUNT:
            break
    return habits
