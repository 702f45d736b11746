"""Traits: frequencies of simple kinds of move, and their percentiles among players of the same rank."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gostyle._core.models.move_features import NO_CHAIN, PHASE_STARTS, Feature, Proximity
from gostyle._core.patterns.scan import FLAGS
from gostyle.analysis.move_batch import GameColumns, MoveBatch
from gostyle.models.serialization import BoolArray, FloatArray, IntArray, ModelComponent, StorageKey

MIN_CHANCES = 8
CENTER = 9  # the middle row and column of 19x19
DIAGONAL_DISTANCE = 3  # gridcular


class TraitDefinition(NamedTuple):
    label: str
    meaning: str
    chances: Callable[[MoveBatch], BoolArray]
    hits: Callable[[MoveBatch], BoolArray]


def _is_opening(batch: MoveBatch, length: int = PHASE_STARTS[1]) -> BoolArray:
    """Handicap games are excluded, since the handicap stones change the opening."""
    return (batch[Feature.NUMBER] < length) & batch.in_even_game


def _is_before_endgame(batch: MoveBatch) -> BoolArray:
    return batch[Feature.NUMBER] < PHASE_STARTS[2]


def _is_first_move(batch: MoveBatch) -> BoolArray:
    return _is_opening(batch) & (np.arange(len(batch)) == batch.starts[batch.game])


def _get_line(batch: MoveBatch) -> NDArray[np.uint32]:
    """Return the line of each move, from 1 at the edge up to 7 for the whole centre."""
    return batch[Feature.LINE] + 1


def _is_corner_point(batch: MoveBatch, line: int) -> BoolArray:
    """Mark the moves on a `line`-`line` point, such as 4-4."""
    return (np.abs(batch.row - CENTER) == CENTER + 1 - line) & (
        np.abs(batch.col - CENTER) == CENTER + 1 - line
    )


def _is_far_from_last_move(batch: MoveBatch) -> BoolArray:
    return batch[Feature.ANSWERS] == Proximity.FAR.value


def _follows_stone(batch: MoveBatch) -> BoolArray:
    return batch[Feature.ANSWERS] != Proximity.NO_MOVE.value


def _has_early_invasion(batch: MoveBatch) -> BoolArray:
    """Mark every move of the games in which the player invades at 3-3 under a lone stone."""
    is_lone_stone = (batch[Feature.ENEMY_NEAR] == 1) & (batch[Feature.OWN_NEAR] == 0)
    is_diagonal = batch[Feature.NEAREST_ENEMY] == DIAGONAL_DISTANCE
    invasions = _is_opening(batch, 30) & _is_corner_point(batch, 3) & is_lone_stone & is_diagonal
    return np.isin(batch.game, batch.game[invasions])


DEFINITIONS = {
    "third_line": TraitDefinition(
        "Third line",
        "of opening moves on the third or fourth line are on the third",
        lambda batch: _is_opening(batch) & ((_get_line(batch) == 3) | (_get_line(batch) == 4)),
        lambda batch: _get_line(batch) == 3,
    ),
    "star_points": TraitDefinition(
        "Star points",
        "of the first two moves are on a 4-4 point",
        lambda batch: _is_opening(batch, 4),
        lambda batch: _is_corner_point(batch, 4),
    ),
    "early_invasions": TraitDefinition(
        "Early 3-3 invasions",
        "of even games have a 3-3 invasion under a lone stone by move 30",
        _is_first_move,
        _has_early_invasion,
    ),
    "center": TraitDefinition(
        "Centre",
        "of moves before the endgame are on the fifth line or higher",
        _is_before_endgame,
        lambda batch: _get_line(batch) >= 5,
    ),
    "contact": TraitDefinition(
        "Contact",
        "of moves before the endgame touch an enemy stone",
        _is_before_endgame,
        lambda batch: batch[Feature.TOUCHES] > 0,
    ),
    "playing_away": TraitDefinition(
        "Playing away",
        "of moves before the endgame are far from the opponent's last",
        lambda batch: _is_before_endgame(batch) & _follows_stone(batch),
        _is_far_from_last_move,
    ),
    "ignoring_contact": TraitDefinition(
        "Ignoring contact",
        "of the opponent's contact moves get no answer nearby",
        lambda batch: _follows_stone(batch) & (batch[Feature.THREAT] != NO_CHAIN),
        _is_far_from_last_move,
    ),
    "sente": TraitDefinition(
        "Keeping sente",
        "of moves played away from the opponent's last are answered nearby",
        lambda batch: (
            _is_far_from_last_move(batch) & (batch[Feature.NEXT_DISTANCE] != Proximity.NO_MOVE.value)
        ),
        lambda batch: batch[Feature.NEXT_DISTANCE] != Proximity.FAR.value,
    ),
    "ataris": TraitDefinition(
        "Ataris",
        "of moves before the endgame give atari",
        _is_before_endgame,
        lambda batch: batch[Feature.FLAGS] & FLAGS["atari"] != 0,
    ),
    "solid_moves": TraitDefinition(
        "Solid moves",
        "of moves before the endgame join one of the player's own stones",
        _is_before_endgame,
        lambda batch: batch[Feature.JOINS] > 0,
    ),
    "lost_stones": TraitDefinition(
        "Stones given up",
        "of stones played before the endgame are captured later",
        _is_before_endgame,
        lambda batch: batch[Feature.LIFETIME] > 0,
    ),
}


@dataclass(frozen=True, eq=False)
class TraitCounts(GameColumns):
    """(games, traits): the chances to show each trait, and the chances taken."""

    chances: IntArray
    hits: IntArray


def count_traits(batch: MoveBatch) -> TraitCounts:
    """The feature extractor for the traits."""
    chances = np.array([trait.chances(batch) for trait in DEFINITIONS.values()])
    hits = chances & np.array([trait.hits(batch) for trait in DEFINITIONS.values()])
    totals = np.zeros((2, len(DEFINITIONS), len(batch) + 1), np.int32)
    np.cumsum([chances, hits], axis=2, out=totals[:, :, 1:])
    return TraitCounts(*np.diff(totals[:, :, batch.starts]).mT)


@dataclass(frozen=True)
class Trait:
    """`value` and `typical` are fractions from 0 to 1, of what `meaning` says."""

    label: str
    meaning: str
    value: float
    typical: float
    percentile: float
    """The percentage of players of the same rank who would have a lower value in as many games."""
    count: int
    chances: int


@dataclass(frozen=True, eq=False, repr=False)
class TraitNorms(ModelComponent):
    """(ranks, traits): each fraction's mean, its variance among players, and the variance of one chance."""

    ranks: Annotated[FloatArray, StorageKey("ranks")]
    means: Annotated[FloatArray, StorageKey("means")]
    player_variances: Annotated[FloatArray, StorageKey("player_variances")]
    chance_variances: Annotated[FloatArray, StorageKey("chance_variances")]

    def compute_percentiles(self, counts: TraitCounts, rank: float) -> dict[str, Trait]:
        """Compare `counts` with players of `rank`. Traits with under `MIN_CHANCES` chances are omitted."""
        traits = {}
        for k, (name, definition) in enumerate(DEFINITIONS.items()):
            count, total = int(counts.hits[:, k].sum()), int(counts.chances[:, k].sum())
            if total >= MIN_CHANCES:
                tables = self.means, self.player_variances, self.chance_variances
                mean, player, chance = (float(np.interp(rank, self.ranks, table[:, k])) for table in tables)
                percentile = _compute_percentile(count / total, mean, player + chance / total)
                traits[name] = Trait(*definition[:2], count / total, mean, percentile, count, total)
        return traits


def _compute_percentile(fraction: float, mean: float, variance: float) -> float:
    """Fractions are skewed near 0 and 1, but about normal on the arcsine scale."""
    spread = variance / (4 * mean * (1 - mean))
    middle = math.acos(min(max((1 - 2 * mean) * math.exp(2 * spread), -1), 1)) / 2
    return 50 * math.erfc((middle - math.asin(math.sqrt(fraction))) / math.sqrt(2 * spread))
