"""Training positions and their targets, held on the training device."""

from functools import cache
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from gostyle import Games
from gostyle._core.common.threads import imap_threads
from gostyle._core.models.planes import encode_moves
from training.move_network.labels import KOMI, Labels
from training.move_network.module import Positions
from training.sides import Sides

SYMMETRY_COUNT = 8
POINT_LOSS_RANGE = (-3, 12)
MAX_SCORE_LEAD = 60
POINT_LOSS_UNIT, SCORE_LEAD_UNIT = 3, 25  # in points; they scale the regression targets to about 1


class EncodedSides(NamedTuple):
    """The moves of side i are the rows from `starts[i]` to `starts[i + 1]`."""

    positions: Positions
    starts: np.ndarray

    @property
    def side_indices(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))


class EngineTargets(NamedTuple):
    """KataGo's judgement of each move, from the mover's point of view."""

    point_loss: Tensor
    score_lead: Tensor
    """Before the move, without komi."""
    policy_points: Tensor
    policy_probabilities: Tensor


class LabelledMoves(NamedTuple):
    sides: Sides
    encoded: EncodedSides
    targets: EngineTargets


def encode_sides(sample: Games, size: int, device: torch.device) -> EncodedSides:
    def encode_batch(batch: slice) -> tuple[np.ndarray, list[Tensor]]:
        codes, starts, *columns = encode_moves(sample[batch].replay(), sample[batch].sides, size)
        return np.diff(starts), [torch.as_tensor(a, device=device) for a in (codes.view(np.int16), *columns)]

    lengths, parts = zip(*imap_threads(encode_batch, sample.batches(), None), strict=True)
    positions = Positions(*map(torch.cat, zip(*parts, strict=True)))
    return EncodedSides(positions, np.concatenate([[0], np.cumsum(np.concatenate(lengths))]))


def encode_labelled_moves(sides: Sides, labels: Labels, size: int, device: torch.device) -> LabelledMoves:
    """Return the moves of those of `sides` whose games have labels."""
    sides = sides.take(np.isin(sides.sample.digests, labels.digests))
    encoded = encode_sides(sides.sample, size, device)
    order = np.argsort(labels.digests)
    games = order[np.searchsorted(labels.digests[order], sides.sample.digests)]
    first_positions = (np.cumsum(labels.position_counts) - labels.position_counts)[games]
    rows = first_positions[encoded.side_indices] + encoded.positions.move_indices.cpu().numpy()
    signs = np.where(sides.sample.sides == 1, 1, -1).astype(np.float32)[encoded.side_indices]
    leads, probabilities = labels.black_leads.astype(np.float32), labels.policy_probabilities[rows]
    columns = (
        np.clip(signs * (leads[rows] - leads[rows + 1]), *POINT_LOSS_RANGE),
        np.clip(signs * (leads[rows] + KOMI), -MAX_SCORE_LEAD, MAX_SCORE_LEAD),
        labels.policy_points[rows].astype(np.int64),
        probabilities.astype(np.float32) / 255,
    )
    return LabelledMoves(sides, encoded, EngineTargets(*(torch.as_tensor(c, device=device) for c in columns)))


@cache
def get_symmetry_tables(size: int, device: torch.device) -> tuple[Tensor, Tensor]:
    """Return, for each symmetry, the source of each transformed point and the image of each original one.

    The images have a last column of -1, so that the index -1 (no point) maps to itself.
    """
    grid = np.arange(size * size).reshape(size, size)
    sources = np.array([np.rot90(board, turns).ravel() for board in (grid, grid.T) for turns in range(4)])
    images = np.pad(np.argsort(sources, axis=1), [(0, 0), (0, 1)], constant_values=-1)
    return torch.as_tensor(sources, device=device), torch.as_tensor(images, device=device)


def transform_positions(positions: Positions, size: int, symmetries: Tensor) -> Positions:
    """Apply one of the SYMMETRY_COUNT symmetries to each position."""
    sources, images = get_symmetry_tables(size, symmetries.device)
    return Positions(
        positions.codes.gather(1, sources[symmetries]),
        positions.move_indices,
        images[symmetries, positions.played],
        images[symmetries, positions.replies],
    )
