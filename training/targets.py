"""The regression targets of the rank outputs, on 19x19 and 9x9."""

from collections.abc import Sequence

import numpy as np

from training.sides import Sides, Source

type RankRanges = Sequence[tuple[int, int]]
type Target = tuple[np.ndarray, np.ndarray]
"""The value for each side, and the mask of the sides that it applies to."""

SOURCE_WEIGHTS = np.array([1, 1.5, 0.7, 0.5, 1.5, 1.5, 1, 0.3, 3])  # by Source


def compute_side_weights(sides: Sides) -> np.ndarray:
    """Return weights that discount very active players and over-represented years and collections."""
    activity_weights = np.minimum(1, (8 / sides.player_game_count) ** 0.4)
    return sides.compute_year_weights(0.8) * activity_weights * SOURCE_WEIGHTS[sides.source]


def build_range_targets(sides: Sides, shared_ranges: RankRanges, fox_ranges: RankRanges) -> list[Target]:
    """Return ranks clipped to each range: what separates 5k from 1d is not what separates 6d from 9d."""
    strength, is_fox = sides.strength, np.isin(sides.source, [Source.FOX, Source.ENGINE])
    shared = [(np.clip(strength, *span), np.ones(len(sides), bool)) for span in shared_ranges]
    return shared + [(np.clip(sides.rank, *span), is_fox) for span in fox_ranges]


def standardize_targets(targets: list[Target], side_weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the (sides, outputs) targets with weighted mean 0 and variance 1, and their weights."""
    values, masks = (np.stack(part, axis=1) for part in zip(*targets, strict=True))
    weights = masks * side_weights[:, None]
    centered = values - np.average(values, axis=0, weights=weights)
    deviations = np.sqrt(np.average(centered**2, axis=0, weights=weights) + 1e-12)
    return (centered / deviations).astype(np.float32), weights.astype(np.float32)
