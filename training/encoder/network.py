"""Trains the embedding network: a layer on each move's tokens, the mean over the moves, then a small head.

It also learns to identify the player, which regularizes the embeddings.
"""

from typing import NamedTuple

import numpy as np
import torch
from scipy.linalg import block_diag
from torch import Tensor, nn
from torch.nn import functional

from training.encoder.tokens import TokenFeatures
from training.tensors import fold_norm

EMBEDDING_WIDTH, HIDDEN_WIDTH = 128, 64
EPOCHS, BATCH_SIDES, SAMPLED_MOVES = 5, 64, 64
WARMUP_STEPS = 100
EMBEDDING_RATE, ACCUMULATOR_FLOOR, ACCUMULATOR_DECAY = 0.3, 1e-3, 0.999
HEAD_RATE, HEAD_DECAY = 2e-3, 0.02
IDENTIFICATION_WEIGHT, MIN_IDENTIFIED_GAMES = 0.8, 10


class NetworkWeights(NamedTuple):
    embeddings: np.ndarray
    hidden_weights: np.ndarray
    hidden_biases: np.ndarray
    output_weights: np.ndarray
    """The rows for the pooled embeddings, then those for the hidden layer."""
    output_biases: np.ndarray


class EmbeddingNetworks(nn.Module):
    """Several independent networks that share their lookups."""

    def __init__(self, token_uses: Tensor, model_count: int, output_count: int, player_games: Tensor) -> None:
        super().__init__()
        deviations = 0.1 * (token_uses / 1e5).sqrt().clamp(max=1) * (torch.arange(len(token_uses)) > 0)
        self.embeddings = nn.Parameter(
            torch.randn(len(token_uses), model_count, EMBEDDING_WIDTH) * deviations[:, None, None]
        )
        self.accumulators = nn.Buffer(torch.zeros(len(token_uses), model_count, 1))
        self.norm = nn.BatchNorm1d(model_count * EMBEDDING_WIDTH, momentum=0.005, affine=False)
        self.hidden_weights = nn.Parameter(0.05 * torch.randn(model_count, EMBEDDING_WIDTH, HIDDEN_WIDTH))
        self.hidden_biases = nn.Parameter(torch.zeros(model_count, 1, HIDDEN_WIDTH))
        self.output_weights = nn.Parameter(
            0.02 * torch.randn(model_count, EMBEDDING_WIDTH + HIDDEN_WIDTH, output_count)
        )
        self.output_biases = nn.Parameter(torch.zeros(model_count, 1, output_count))
        self.player_weights = nn.Parameter(torch.zeros(model_count, EMBEDDING_WIDTH, len(player_games)))
        self.player_biases = nn.Parameter(0.7 * player_games.log().repeat(model_count, 1, 1))

    def forward(self, token_ids: Tensor) -> tuple[Tensor, Tensor]:
        """Map (sides, moves, crosses) ids to (models, sides, outputs) and the logits of the players."""
        sums = functional.embedding_bag(token_ids.flatten(0, 1), self.embeddings.flatten(1), mode="sum")
        pooled = self.norm(sums.relu().unflatten(0, token_ids.shape[:2]).mean(dim=1))
        pooled = pooled.unflatten(1, (-1, EMBEDDING_WIDTH)).transpose(0, 1)
        hidden = torch.baddbmm(self.hidden_biases, pooled, self.hidden_weights).relu()
        outputs = torch.baddbmm(self.output_biases, torch.cat([pooled, hidden], dim=2), self.output_weights)
        return outputs, torch.baddbmm(self.player_biases, pooled, self.player_weights)

    @torch.no_grad()
    def update_embeddings(self, rate: float) -> None:
        """Take a row-wise AdaGrad step, whose accumulators decay when used. Row 0 (unknown) stays zero."""
        assert self.embeddings.grad is not None
        squares = self.embeddings.grad.square().mean(dim=2, keepdim=True)
        self.accumulators.mul_(torch.where(squares > 0, ACCUMULATOR_DECAY, 1)).add_(squares)
        steps = (self.accumulators[1:] + ACCUMULATOR_FLOOR).rsqrt()
        self.embeddings[1:].addcmul_(self.embeddings.grad[1:], steps, value=-rate)

    @torch.no_grad()
    def export_weights(self) -> list[NetworkWeights]:
        """Return each network, with the normalization folded into its weights."""
        scale, shift = (part.view(-1, 1, EMBEDDING_WIDTH) for part in fold_norm(self.norm))
        skip_weights, deep_weights = self.output_weights.split([EMBEDDING_WIDTH, HIDDEN_WIDTH], dim=1)
        tensors = (
            self.embeddings.transpose(0, 1),
            self.hidden_weights * scale.mT,
            (self.hidden_biases + shift @ self.hidden_weights)[:, 0],
            torch.cat([skip_weights * scale.mT, deep_weights], dim=1),
            (self.output_biases + shift @ skip_weights)[:, 0],
        )
        return [
            NetworkWeights(*parts) for parts in zip(*(t.detach().cpu().numpy() for t in tensors), strict=True)
        ]


def draw_stratified_rows(first_rows: Tensor, lengths: Tensor, count: int) -> Tensor:
    """Return (spans, count) rows: one at random from each of `count` equal parts of every span."""
    offsets = torch.rand(len(lengths), count, device=lengths.device) + torch.arange(
        count, device=lengths.device
    )
    return first_rows[:, None] + (offsets / (count + 1e-3) * lengths[:, None]).long()


def fit_networks(
    features: TokenFeatures, targets: Tensor, model_weights: Tensor, players: np.ndarray, visits: np.ndarray
) -> list[NetworkWeights]:
    """Fit a network for each (sides, outputs) table of weights. An epoch has side i `visits[i]` times."""
    device = targets.device
    _, player, game_counts = np.unique(players, return_inverse=True, return_counts=True)
    is_identified = game_counts >= min(MIN_IDENTIFIED_GAMES, int(game_counts.max()))
    classes = np.maximum(np.cumsum(is_identified) - 1, 0)[player]
    class_weights = IDENTIFICATION_WEIGHT * (is_identified * np.minimum(1, (30 / game_counts) ** 0.5))[player]
    token_ids, first_rows, lengths, player_classes, player_weights, rates = (
        torch.as_tensor(array, device=device)
        for array in (
            features.embedded_ids,
            features.starts[:-1],
            np.diff(features.starts),
            classes,
            class_weights.astype(np.float32),
            visits,
        )
    )
    is_seen = model_weights.sum(dim=2) > 0
    weights = model_weights / rates.float().sqrt()[:, None]

    token_uses = 20 * np.bincount(features.embedded_ids[::20].ravel(), minlength=features.embedding_count)
    networks = EmbeddingNetworks(
        torch.tensor(token_uses), len(weights), targets.shape[1], torch.tensor(game_counts[is_identified])
    ).to(device)
    head_parameters = [p for p in networks.parameters() if p is not networks.embeddings]
    optimizer = torch.optim.AdamW(head_parameters, HEAD_RATE, weight_decay=HEAD_DECAY, fused=True)
    repeats = ((rates + torch.rand_like(rates)).long() * (lengths > 0) for _ in range(EPOCHS))
    epochs = [rows[torch.randperm(len(rows))] for rows in map(torch.repeat_interleave, repeats)]
    batches = torch.cat(epochs).split(BATCH_SIDES)[:-1]
    for step, batch in enumerate(batches):
        outputs, logits = networks(
            token_ids[draw_stratified_rows(first_rows[batch], lengths[batch], SAMPLED_MOVES)].long()
        )
        losses = ((outputs - targets[batch]) ** 2 * weights[:, batch]).sum(dim=2)
        identification = functional.cross_entropy(
            logits.mT, player_classes[batch].expand(len(logits), -1), reduction="none"
        )
        losses = losses + identification * player_weights[batch] * is_seen[:, batch]
        (losses.sum(dim=1) / is_seen[:, batch].sum(dim=1).clamp(min=1)).sum().backward()
        factor = min(1, (step + 1) / WARMUP_STEPS) * (1 - step / len(batches))
        optimizer.param_groups[0]["lr"] = HEAD_RATE * factor
        optimizer.step()
        networks.update_embeddings(EMBEDDING_RATE * factor)
        networks.zero_grad()
    return networks.export_weights()


def average_networks(parts: tuple[NetworkWeights, ...]) -> NetworkWeights:
    """Return one network whose outputs are the mean of those of `parts`."""
    skip_weights = [part.output_weights[:EMBEDDING_WIDTH] for part in parts]
    deep_weights = [part.output_weights[EMBEDDING_WIDTH:] for part in parts]
    return NetworkWeights(
        np.hstack([part.embeddings for part in parts]),
        block_diag(*(part.hidden_weights for part in parts)),
        np.concatenate([part.hidden_biases for part in parts]),
        np.vstack(skip_weights + deep_weights) / len(parts),
        np.mean([part.output_biases for part in parts], axis=0),
    )
