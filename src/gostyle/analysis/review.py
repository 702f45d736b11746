"""Selects the moves that a player should review: costly, varied, and from games that were still open."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from gostyle.analysis.evaluation import SampleEvaluation
from gostyle.models.serialization import BoolArray, FloatArray
from gostyle.records.game import Color, Game, Point

REVIEW_LENGTH = 10
CANDIDATE_COUNT = 30  # offered to a verifier, which stops once it has confirmed REVIEW_LENGTH

DECIDED_MARGIN_POINTS = {19: 35.0, 9: 20.0}
DEFAULT_KOMI = 6.5
HANDICAP_STONE_POINTS = 13.0
GAME_MOVES_PER_POINT = 0.7  # the length of a typical game, relative to the board's area
DISCOUNT_MOVES_PER_POINT = 0.83  # a move's priority falls by a factor of e in 300 moves on 19x19

MIN_MOVES_PER_GAME_LIMIT = 3
MIN_MOVE_GAP = 6  # between two selected moves of a game, counting both players
SAME_FIGHT_MOVES, SAME_FIGHT_DISTANCE = 20, 2  # the distance is in lines, along either axis


@dataclass(frozen=True)
class ReviewMove:
    """A probable mistake, with a better move."""

    game_index: int
    """The index of the game in the games passed to `analyze`."""
    move_number: int
    """From 1, counting passes: `game.moves[move_number - 1]` is the move."""
    color: Color
    played: Point
    suggested: Point
    point_loss: float
    """The move network's estimate, or KataGo's figure if `verified`."""
    source: str
    """The game's `source`."""
    game: Game = field(compare=False, repr=False)
    verified: bool = False
    """Whether `point_loss`, `suggested` and `continuation` come from KataGo."""
    continuation: tuple[Point | None, ...] = ()
    """If `verified`, KataGo's variation: `suggested` first, colours alternating, and None for a pass."""

    def to_dict(self) -> dict[str, Any]:
        """Return every field but `game`, as plain values for JSON."""
        return {
            "game_index": self.game_index,
            "source": self.source,
            "move_number": self.move_number,
            "color": self.color,
            "played": list(self.played),
            "suggested": list(self.suggested),
            "point_loss": self.point_loss,
            "verified": self.verified,
            "continuation": [point and list(point) for point in self.continuation],
        }


class MoveVerifier(Protocol):
    """An engine that checks review candidates, such as `gostyle.KataGo`."""

    def verify_moves(
        self, candidates: Sequence[ReviewMove], count: int, *, workers: int | None = None
    ) -> list[ReviewMove]:
        """Return up to `count` of `candidates` that the engine does not refute, with its own findings."""


def estimate_komi(game: Game) -> float:
    """Return the record's komi, or the usual one if it has none."""
    if game.komi is not None:
        return game.komi
    return 0.5 if game.handicap else DEFAULT_KOMI


def find_decided_rows(evaluation: SampleEvaluation) -> BoolArray:
    """Mark the moves of a player who was already far behind, or who was still far ahead after the move."""
    sample, game = evaluation.sample, evaluation.game
    komis = np.array([estimate_komi(record) for record in sample])
    # White is expected to make up a handicap gradually, so it counts only as the game nears its end.
    remaining = np.maximum(1 - evaluation.move_number / (GAME_MOVES_PER_POINT * evaluation.size**2), 0)
    black_offsets = komis[game] + HANDICAP_STONE_POINTS * sample.handicaps[game] * remaining
    leads = evaluation.score_lead - np.where(sample.sides[game] == 1, black_offsets, -black_offsets)
    margin = DECIDED_MARGIN_POINTS[evaluation.size]
    return (leads < -margin) | (leads - evaluation.point_loss > margin)


def _find_similar_rows(evaluation: SampleEvaluation, row: int, others: slice) -> BoolArray:
    """Mark the `others`, all of the game of `row`, that miss the same point or belong to the same fight."""

    def compute_gaps(column: NDArray[np.int32]) -> NDArray[np.int32]:
        return np.abs(column[others] - column[row])

    move_gaps = compute_gaps(evaluation.move_number)
    played_gaps = np.maximum(compute_gaps(evaluation.row), compute_gaps(evaluation.col))
    suggested_gaps = np.maximum(
        compute_gaps(evaluation.suggested_row), compute_gaps(evaluation.suggested_col)
    )
    is_same_fight = (move_gaps <= SAME_FIGHT_MOVES) & (
        np.minimum(played_gaps, suggested_gaps) <= SAME_FIGHT_DISTANCE
    )
    return (move_gaps < MIN_MOVE_GAP) | (suggested_gaps <= 1) | is_same_fight


def select_varied_rows(
    evaluation: SampleEvaluation, rows_best_first: Iterable[int], count: int, *, allow_decided: bool = False
) -> list[int]:
    """Return the first `count` rows that differ from each other, with only a few from any one game.

    A move that equals its suggestion is never selected. With `allow_decided`, moves from decided games
    follow if the others are too few.
    """
    rows = np.fromiter(rows_best_first, np.intp)
    is_decided = find_decided_rows(evaluation)[rows]
    rows = np.concatenate([rows[~is_decided], rows[is_decided & allow_decided]])
    is_excluded = (evaluation.row == evaluation.suggested_row) & (evaluation.col == evaluation.suggested_col)
    game_limit = max(MIN_MOVES_PER_GAME_LIMIT, -(-2 * count // len(evaluation.sample)))
    selected: list[int] = []
    for row in rows.tolist():
        if len(selected) == count:
            break
        if not is_excluded[row]:
            selected.append(row)
            game = evaluation.game[row]
            game_rows = slice(*evaluation.starts[game : game + 2])
            is_game_full = np.count_nonzero(evaluation.game[selected] == game) == game_limit
            is_excluded[game_rows] |= _find_similar_rows(evaluation, row, game_rows) | is_game_full
    return selected


def build_review_move(evaluation: SampleEvaluation, row: int) -> ReviewMove:
    """Return the move in `row` of `evaluation`."""
    game = evaluation.sample[int(evaluation.game[row])]
    assert game.side is not None
    return ReviewMove(
        game_index=int(evaluation.game_indices[evaluation.game[row]]),
        move_number=int(evaluation.move_number[row]),
        color=game.side,
        played=(int(evaluation.row[row]), int(evaluation.col[row])),
        suggested=(int(evaluation.suggested_row[row]), int(evaluation.suggested_col[row])),
        point_loss=round(float(evaluation.point_loss[row]), 1),
        source=game.source,
        game=game,
    )


def compute_review_priorities(evaluation: SampleEvaluation) -> FloatArray:
    """Return how instructive each move is; only the order matters."""
    # Late moves are discounted: their game is more often decided than the estimated lead reveals.
    discounts = np.exp(-evaluation.move_number / (DISCOUNT_MOVES_PER_POINT * evaluation.size**2))
    return evaluation.improvement_probability * np.maximum(evaluation.point_loss, 0) * discounts


def select_review_moves(
    evaluations: Iterable[SampleEvaluation], verifier: MoveVerifier | None = None, workers: int | None = None
) -> list[ReviewMove]:
    """Return the REVIEW_LENGTH most instructive moves, from one evaluation for each board size.

    There are fewer only if the games have too few distinct moves, or if `verifier` refutes the others.
    """
    count = REVIEW_LENGTH if verifier is None else CANDIDATE_COUNT
    ranked: list[tuple[bool, float, ReviewMove]] = []
    for evaluation in evaluations:
        priorities, is_decided = compute_review_priorities(evaluation), find_decided_rows(evaluation)
        rows = select_varied_rows(
            evaluation, np.argsort(-priorities, kind="stable"), count, allow_decided=True
        )
        ranked += [(is_decided[row], -priorities[row], build_review_move(evaluation, row)) for row in rows]
    candidates = [move for *_, move in sorted(ranked, key=lambda entry: entry[:2])[:count]]
    return (
        candidates if verifier is None else verifier.verify_moves(candidates, REVIEW_LENGTH, workers=workers)
    )
