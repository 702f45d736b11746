"""The played, suggested and other plausible moves of each position, with their shapes and tactics."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from gostyle._core.models.candidates import describe_candidates
from gostyle._core.shapes import key_mask
from gostyle.analysis.evaluation import SampleEvaluation
from gostyle.analysis.study.shape_names import match_named_shape
from gostyle.models.serialization import BoolArray, FloatArray, IntArray
from gostyle.patterns.keys import Keys, unpack

MIN_POLICY_PROBABILITY = 3e-4  # less probable moves are most of the board, but under 1% of the policy
NEIGHBORHOOD_RADIUS = 3  # the 3x3 square, whose points are all in the high word of a key


@dataclass(frozen=True, eq=False)
class CandidateMoves:
    """Moves in the positions of a `SampleEvaluation`."""

    keys: Keys
    """The shape of each move, as in `Scan.keys`."""
    tactics: NDArray[np.void]
    """The records that `_core/models/candidates.pyi` documents."""
    neighborhood_indices: IntArray
    neighborhoods: NDArray[np.uint8]
    """The distinct 3x3 squares around the moves, as `unpack` returns them."""

    @classmethod
    def from_kernel(cls, keys: Keys, tactics: NDArray[np.void]) -> Self:
        words, indices = np.unique(keys[:, 0] & key_mask(NEIGHBORHOOD_RADIUS)[0], return_inverse=True)
        return cls(keys, tactics, indices, unpack(np.column_stack([words, np.zeros_like(words)])))

    def __getitem__(self, field_name: str) -> NDArray[np.int16]:
        return self.tactics[field_name]

    def take(self, rows: IntArray) -> Self:
        columns = ("keys", "tactics", "neighborhood_indices")
        return replace(self, **{name: getattr(self, name).take(rows, axis=0) for name in columns})

    def match_shape(self, name: str) -> BoolArray:
        """Mark the moves that make the named shape, whose diagrams must fit in the 3x3 square."""
        return match_named_shape(name, self.neighborhoods)[self.neighborhood_indices]


class SampleMoves(NamedTuple):
    """`played` and `suggested` have one entry for each row of an evaluation."""

    played: CandidateMoves
    suggested: CandidateMoves
    alternatives: CandidateMoves
    """The moves to which the evaluation's policy gives MIN_POLICY_PROBABILITY or more."""
    alternative_rows: IntArray
    alternative_probabilities: FloatArray


def _describe_moves(evaluation: SampleEvaluation, rows: IntArray, points: IntArray) -> CandidateMoves:
    """Describe a stone on each of `points` (`row * size + col`) in the positions of the ascending `rows`."""
    return CandidateMoves.from_kernel(
        *describe_candidates(
            evaluation.sample.replay(),
            np.searchsorted(rows, evaluation.starts).astype(np.int64),
            evaluation.move_number[rows].astype(np.int32),
            points.astype(np.int16),
        )
    )


def describe_sample_moves(evaluation: SampleEvaluation) -> SampleMoves:
    """Describe the moves of an `evaluation` that has a policy."""
    assert evaluation.policy is not None
    all_rows, size = np.arange(len(evaluation)), evaluation.size
    cells = np.flatnonzero(evaluation.policy >= MIN_POLICY_PROBABILITY)
    rows, points = np.divmod(cells, size * size)
    return SampleMoves(
        _describe_moves(evaluation, all_rows, evaluation.row * size + evaluation.col),
        _describe_moves(evaluation, all_rows, evaluation.suggested_row * size + evaluation.suggested_col),
        _describe_moves(evaluation, rows, points),
        rows,
        evaluation.policy.take(cells),
    )
