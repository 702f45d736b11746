"""What a rank likelihood reads from games: model outputs, covariates and weights."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from gostyle.analysis.features import EncoderOutputs
from gostyle.models.serialization import BoolArray, FloatArray, IntArray
from gostyle.records.games import Games

COVARIATE_COUNT = 6
"""An intercept, four terms for the handicap, and the log of the move count."""
TYPICAL_MOVE_COUNTS = (100, 25, 50, 40)
"""The player's moves in a whole game and in each phase. The move count covariate is 0 at these."""
HALF_WEIGHT_MOVES = 100  # a game with this many moves of the player has half of the maximum weight
HALF_WEIGHT_STONES = 20  # a handicap of this size would halve the weight again
MAX_HANDICAP = 9  # larger handicaps have the covariates of this one


class RankObservations(NamedTuple):
    """The input of a likelihood. A row is one span of one game, or the weighted mean of several."""

    outputs: FloatArray
    """(rows, outputs)."""
    covariates: FloatArray
    """(rows, COVARIATE_COUNT)."""
    weights: FloatArray
    """(rows,): the precision of the row, relative to the game covariance."""

    @classmethod
    def from_outputs(cls, sample: Games, outputs: FloatArray, move_counts: IntArray, span: int = 0) -> Self:
        """Return a row for each game of `sample`: for the whole game (`span` 0) or for a phase (1 to 3)."""
        stones, is_black = np.minimum(sample.handicaps, MAX_HANDICAP).astype(int), sample.sides == 1
        takes, gives, size = (stones > 0) & is_black, (stones > 0) & ~is_black, (stones - 4) / 4
        log_length = np.log(np.maximum(move_counts, 1) / TYPICAL_MOVE_COUNTS[span])
        covariates = np.stack([np.ones(len(stones)), takes, gives, takes * size, gives * size, log_length], 1)
        weights = move_counts / (move_counts + HALF_WEIGHT_MOVES) / (1 + stones / HALF_WEIGHT_STONES)
        return cls(outputs, covariates, weights)

    def take(self, rows: IntArray | BoolArray | slice) -> RankObservations:
        return RankObservations(self.outputs[rows], self.covariates[rows], self.weights[rows])

    def pool(self, groups: IntArray | None = None) -> RankObservations:
        """Return the weighted mean and the total weight of each group of rows, by default of all rows.

        `groups` numbers the groups from 0, and each must have a positive total weight.
        """
        groups = np.zeros(len(self.weights), np.intp) if groups is None else groups
        totals = np.bincount(groups, self.weights)
        fractions = (self.weights / totals[groups])[:, None]
        outputs, covariates = (sum_groups(fractions * part, groups) for part in self[:2])
        return RankObservations(outputs, covariates, totals)


def sum_groups(values: FloatArray, groups: IntArray) -> FloatArray:
    """Return the sum of the rows of `values` in each group. `groups` numbers the groups from 0."""
    sums = np.zeros((groups.max() + 1, values.shape[1]))
    np.add.at(sums, groups, values)
    return sums


@dataclass(frozen=True, eq=False)
class GameObservations:
    """A sample of usable games, with the token encoder's outputs for those on 19x19."""

    games: Games
    encoded: EncoderOutputs
    """One row for each 19x19 game, in order."""

    def __len__(self) -> int:
        return len(self.games)

    def __getitem__(self, rows: IntArray | BoolArray) -> GameObservations:
        is_encoded = self.games.sizes == 19
        encoded_rows = (np.cumsum(is_encoded) - 1)[rows][is_encoded[rows]]
        return GameObservations(self.games[rows], self.encoded[encoded_rows])


def observe_games(games: Games, encoded: EncoderOutputs) -> GameObservations:
    """Pair the sample `games` with `encoded`, which must have one row for each of its 19x19 games."""
    row_count, expected = len(encoded.strength), int((games.sizes == 19).sum())
    if row_count != expected:
        raise ValueError(f"encoded has {row_count} rows, expected one for each of {expected} 19x19 games")
    return GameObservations(games, encoded)
