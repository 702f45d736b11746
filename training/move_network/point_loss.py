"""Trains the point-loss head on the features of a finished trunk."""

import torch
from torch import Tensor
from torch.nn import functional

from gostyle.models.move_heads import POINT_LOSS_OUTPUTS, find_next_rows
from training.move_network.dataset import (
    POINT_LOSS_UNIT,
    SCORE_LEAD_UNIT,
    EncodedSides,
    LabelledMoves,
    get_symmetry_tables,
    transform_positions,
)
from training.move_network.dense import DenseEnsemble
from training.move_network.module import Trunk

INFERENCE_ROWS = 4096
MISTAKE_POINTS = 3
POINT_LOSS_SYMMETRIES = (0, 2, 5, 7)
POINT_LOSS_BATCH, POINT_LOSS_EPOCHS = 4096, 16
VALIDATION_FRACTION = 0.04


@torch.no_grad()
def compute_features(trunk: Trunk, encoded: EncodedSides, symmetry: int = 0) -> tuple[Tensor, Tensor]:
    """Return the float16 features of every move, and its suggested point in the original orientation."""
    device, row_count = encoded.positions.codes.device, int(encoded.starts[-1])
    features = torch.empty(row_count, trunk.feature_count, dtype=torch.float16, device=device)
    suggested = torch.empty(row_count, dtype=torch.int64, device=device)
    for start in range(0, row_count, INFERENCE_ROWS):
        rows = slice(start, start + INFERENCE_ROWS)
        positions = encoded.positions.take(rows)
        positions = transform_positions(positions, trunk.size, torch.full_like(positions.played, symmetry))
        with torch.autocast(device.type, torch.float16, enabled=device.type == "cuda"):
            output = trunk(positions)
        features[rows] = output.features
        suggested[rows] = get_symmetry_tables(trunk.size, device)[0][symmetry, output.suggested]
    return features, suggested


def build_point_loss_targets(labelled: LabelledMoves, suggested: Tensor) -> Tensor:
    """Return the (moves, 4) targets: point loss, mistake, improvement and score lead."""
    loss, lead, points, probabilities = labelled.targets
    is_mistake = torch.sigmoid(2 * (loss - MISTAKE_POINTS))  # soft, since one visit is a noisy judge
    suggested_probability = (probabilities * (points == suggested[:, None])).sum(dim=1)
    agreement = (2 * suggested_probability / probabilities[:, 0].clamp(min=0.01)).clamp(max=1)
    improvement = is_mistake * agreement * (suggested != labelled.encoded.positions.played)
    return torch.stack([loss / POINT_LOSS_UNIT, is_mistake, improvement, lead / SCORE_LEAD_UNIT], dim=1)


def fit_point_loss_head(trunk: Trunk, labelled: LabelledMoves) -> DenseEnsemble:
    """Fit on the features of each move and of the same side's next move, and print held-out figures."""
    views = [compute_features(trunk, labelled.encoded, symmetry) for symmetry in POINT_LOSS_SYMMETRIES]
    features = torch.stack([view[0] for view in views])
    targets = torch.stack([build_point_loss_targets(labelled, view[1]) for view in views])
    device = features.device
    next_rows = torch.as_tensor(find_next_rows(labelled.encoded.starts), device=device)
    is_side_held_out = labelled.sides.sample.digests % 1000 < 1000 * VALIDATION_FRACTION
    is_held_out = torch.as_tensor(is_side_held_out[labelled.encoded.side_indices], device=device)
    training_rows, validation_rows = (~is_held_out).nonzero()[:, 0], is_held_out.nonzero()[:, 0]

    def gather_inputs(views: Tensor | int, rows: Tensor) -> Tensor:
        return torch.cat([features[views, rows], features[views, next_rows[rows]]], dim=1)

    def compute_loss() -> Tensor:
        rows = training_rows[torch.randint(len(training_rows), (POINT_LOSS_BATCH,), device=device)]
        views = torch.randint_like(rows, len(features))
        outputs, expected = head(gather_inputs(views, rows))[0], targets[views, rows]
        return (
            functional.mse_loss(outputs[:, 0], expected[:, 0])
            + 6 * functional.binary_cross_entropy_with_logits(outputs[:, 1:3], expected[:, 1:3])
            + 0.1 * functional.mse_loss(outputs[:, 3], expected[:, 3])
        )

    head = DenseEnsemble(
        gather_inputs(0, training_rows[::5]), [192, 96, POINT_LOSS_OUTPUTS], member_count=1, dropout=0.1
    )
    head.fit(compute_loss, POINT_LOSS_EPOCHS * len(training_rows) // POINT_LOSS_BATCH + 1, 3e-3, 0.2)
    with torch.no_grad():
        head.weights[-1][..., 0::3] *= (
            units := torch.tensor([POINT_LOSS_UNIT, SCORE_LEAD_UNIT], device=device)
        )
        head.output_bias[..., 0::3] *= units
        if len(validation_rows) > 1:
            outputs, expected = head(gather_inputs(0, validation_rows))[0], targets[0, validation_rows]
            loss, lead = (torch.corrcoef(torch.stack([outputs[:, k], expected[:, k]]))[0, 1] for k in (0, 3))
            _, mistake, improvement, _ = expected[outputs[:, 2].topk(len(outputs) // 200 + 1).indices].mean(
                dim=0
            )
            print(
                f"held out: correlation of point loss {loss:.3f}, of score lead {lead:.3f};"
                f" top 0.5% of moves: mistakes {mistake:.3f}, improvements {improvement:.3f}",
                flush=True,
            )
    return head
