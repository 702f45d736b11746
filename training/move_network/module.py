"""The trunk of the move network in PyTorch: the reference that native inference must equal."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from gostyle._core.models.planes import MIN_LEGAL_STATE
from gostyle.storage import Arrays
from training.tensors import fold_norm

POLICY_RANKS = (-25.0, -17.0, -11.0, -6.0, -2.0, 2.0, 7.0, 10.0)
POLICY_COUNT = len(POLICY_RANKS) + 1  # the last one is distilled from KataGo
HEAD_CHANNELS = 32
USED_STATES, AGE_COUNT = 128, 6
STAGE_COUNT, STAGE_MOVES = 32, 8
ILLEGAL_LOGIT = -1e4


class Positions(NamedTuple):
    """One row for each move, as `encode_moves` returns them."""

    codes: Tensor
    move_indices: Tensor
    played: Tensor
    replies: Tensor

    def take(self, rows: Tensor | slice) -> Positions:
        return Positions(*(column[rows].long() for column in self))


class TrunkOutput(NamedTuple):
    head: Tensor
    """(moves, points, HEAD_CHANNELS)."""
    log_policies: Tensor
    """(moves, POLICY_COUNT, points)."""
    suggested: Tensor
    features: Tensor


def pool_points(x: Tensor) -> Tensor:
    return torch.cat([x.mean(dim=1), x.amax(dim=1)], dim=1)


def normalize_points(norm: nn.BatchNorm1d, x: Tensor) -> Tensor:
    return norm(x.flatten(0, 1)).view_as(x)


class Convolution(nn.Module):
    """A 3x3 convolution with batch normalization. The weight is a matrix, as Muon requires."""

    def __init__(self, channels: int, size: int) -> None:
        super().__init__()
        self.size, self.channels = size, channels
        self.weight = nn.Parameter(torch.randn(channels, 9 * channels) * (2 / 9 / channels) ** 0.5)
        self.norm = nn.BatchNorm1d(channels)

    def forward(self, x: Tensor) -> Tensor:
        image = x.view(-1, self.size, self.size, self.channels).permute(0, 3, 1, 2)
        weight = self.weight.view(self.channels, 3, 3, self.channels).permute(0, 3, 1, 2)
        output = functional.conv2d(image, weight, padding=1)
        return normalize_points(self.norm, output.permute(0, 2, 3, 1).reshape(x.shape))

    def fold(self) -> tuple[Tensor, Tensor]:
        """Return the (3, 3, inputs, outputs) weight and the bias, with the normalization folded in."""
        scale, shift = fold_norm(self.norm)
        return self.weight.view(self.channels, 3, 3, self.channels).permute(1, 2, 3, 0) * scale, shift


class Block(nn.Module):
    def __init__(self, channels: int, size: int) -> None:
        super().__init__()
        self.first, self.second = Convolution(channels, size), Convolution(channels, size)
        self.pool_weights = nn.Parameter(torch.zeros(2 * channels, channels))
        nn.init.constant_(self.second.norm.weight, 0.3)

    def forward(self, x: Tensor) -> Tensor:
        y = torch.relu(self.first(x) + (pool_points(x) @ self.pool_weights)[:, None])
        return torch.relu(x + self.second(y))


class Trunk(nn.Module):
    """Maps input codes to the policies of all ranks, and to the features of the played move."""

    edge_classes: Tensor

    def __init__(self, size: int, channels: int, block_count: int) -> None:
        super().__init__()
        self.size = size
        self.feature_count = 4 * channels + 4 * HEAD_CHANNELS + 3 * POLICY_COUNT
        lines = torch.minimum(torch.arange(size), torch.arange(size).flip(0))
        edge_classes = torch.minimum(lines[:, None], lines) * size + torch.maximum(lines[:, None], lines)
        self.register_buffer("edge_classes", edge_classes.ravel())
        self.code_table = nn.Parameter(0.3 * torch.randn(USED_STATES + 8, channels))  # states, then ages
        self.edge_table = nn.Parameter(torch.zeros(size * size, channels))
        self.stage_table = nn.Parameter(torch.zeros(STAGE_COUNT, channels))
        self.stem_norm = nn.BatchNorm1d(channels)
        self.blocks = nn.ModuleList(Block(channels, size) for _ in range(block_count))
        self.head_weights = nn.Parameter(torch.randn(channels, HEAD_CHANNELS) * channels**-0.5)
        self.head_norm = nn.BatchNorm1d(HEAD_CHANNELS)
        self.head_pool_weights = nn.Parameter(torch.zeros(2 * channels, HEAD_CHANNELS))
        self.shared_policy = nn.Parameter(0.1 * torch.randn(HEAD_CHANNELS, 1))
        self.policy_steps = nn.Parameter(torch.zeros(HEAD_CHANNELS, POLICY_COUNT))

    def compute_policy_weights(self) -> Tensor:
        """Each policy adds a step to the weaker one, so that neighbouring ranks share their data."""
        return self.shared_policy + 0.3 * self.policy_steps.cumsum(dim=1)

    def forward(self, positions: Positions) -> TrunkOutput:
        states, ages = positions.codes & 255, positions.codes >> 8
        columns = torch.arange(len(self.code_table), device=states.device)
        # A product with one-hot rows has a much faster gradient on a GPU than a lookup in so small a table.
        one_hot = (states[..., None] == columns) | (ages[..., None] + USED_STATES == columns)
        x = one_hot.float() @ self.code_table
        stages = (positions.move_indices // STAGE_MOVES).clamp(max=STAGE_COUNT - 1)
        x = x + self.edge_table[self.edge_classes].to(x.dtype) + self.stage_table[stages, None].to(x.dtype)
        x = torch.relu(normalize_points(self.stem_norm, x))
        for block in self.blocks:
            x = block(x)
        pooled = pool_points(x)
        head = normalize_points(self.head_norm, x @ self.head_weights)
        head = torch.relu(head + (pooled @ self.head_pool_weights)[:, None])

        logits = (head @ self.compute_policy_weights()).float().mT
        log_policies = logits.masked_fill(~find_legal(positions)[:, None], ILLEGAL_LOGIT).log_softmax(dim=2)
        policies = log_policies.exp()
        suggested = log_policies[:, -1].argmax(dim=1)
        points = torch.arange(states.shape[1], device=states.device)
        played_mask, suggested_mask, reply_mask = (
            (points == point[:, None]).float() for point in (positions.played, suggested, positions.replies)
        )
        selectors = torch.stack([played_mask, policies[:, -1], suggested_mask, reply_mask], dim=1)
        trunk_rows = selectors[:, :2] @ x
        features = [
            trunk_rows[:, 0],
            pooled,
            trunk_rows[:, 1],
            (selectors @ head).flatten(1),
            (log_policies * played_mask[:, None]).sum(dim=2),
            -(policies * log_policies).sum(dim=2),
            (log_policies * suggested_mask[:, None]).sum(dim=2),
        ]
        return TrunkOutput(
            head, log_policies, suggested, torch.cat([part.float() for part in features], dim=1)
        )

    @torch.no_grad()
    def export_arrays(self) -> Arrays:
        """Return the arrays that native inference reads, with every normalization folded in."""
        stem_scale, stem_shift = fold_norm(self.stem_norm)
        head_scale, head_shift = fold_norm(self.head_norm)
        blocks = [block for block in self.blocks if isinstance(block, Block)]
        folded = [convolution.fold() for block in blocks for convolution in (block.first, block.second)]
        point_bias = self.edge_table[self.edge_classes] * stem_scale + stem_shift
        tensors = {
            "state_table": functional.pad(self.code_table[:USED_STATES], (0, 0, 0, 256 - USED_STATES))
            * stem_scale,
            "age_table": self.code_table[USED_STATES:][:AGE_COUNT] * stem_scale,
            "point_bias": point_bias.unflatten(0, (self.size, self.size)),
            "stage_table": self.stage_table * stem_scale,
            "conv_weights": torch.stack([weight for weight, _ in folded]).unflatten(0, (-1, 2)),
            "conv_biases": torch.stack([bias for _, bias in folded]).unflatten(0, (-1, 2)),
            "pool_weights": torch.stack([block.pool_weights for block in blocks]),
            "head_weights": self.head_weights * head_scale,
            "head_bias": head_shift,
            "head_pool_weights": self.head_pool_weights,
            "policy_weights": self.compute_policy_weights(),
            "policy_ranks": torch.tensor(POLICY_RANKS),
        }
        return {
            f"trunk.{name}": np.array(tensor.detach().cpu().numpy(), np.float32, order="C")
            for name, tensor in tensors.items()
        }


def find_legal(positions: Positions) -> Tensor:
    """Return the (moves, points) mask of legal moves. The played point counts as legal."""
    points = torch.arange(positions.codes.shape[1], device=positions.codes.device)
    return ((positions.codes & 255) >= MIN_LEGAL_STATE) | (points == positions.played[:, None])
