"""Trains the trunk: first on human moves alone, then together with KataGo's labels."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from gostyle.storage import open_atomic
from training.move_network.dataset import (
    POINT_LOSS_UNIT,
    SCORE_LEAD_UNIT,
    SYMMETRY_COUNT,
    EncodedSides,
    EngineTargets,
    LabelledMoves,
    get_symmetry_tables,
    transform_positions,
)
from training.move_network.labels import POLICY_POINTS
from training.move_network.module import (
    HEAD_CHANNELS,
    ILLEGAL_LOGIT,
    POLICY_RANKS,
    Convolution,
    Positions,
    Trunk,
    find_legal,
)
from training.sides import Sides, Source

MUON_RATE, ADAM_RATE, WEIGHT_DECAY = 0.015, 0.003, 0.01
WARMUP_STEPS = 200
LABELLED_FRACTION = 0.3
SAMPLING_WEIGHTS = np.array([2.5, 3, 0.8, 0.5, 4, 4, 1])  # of a move, by Source
CONTEXT_ERAS = 8
CONTEXT_DROPOUT = 0.5
CHECKPOINT_SECONDS = 30
LOSS_WEIGHTS = {
    "human policy": 1,
    "strength": 0.5,
    "engine policy": 0.5,
    "point loss": 0.5,
    "score lead": 0.1,
}


class SideTargets(NamedTuple):
    strength: Tensor
    """NaN if unknown."""
    context: Tensor
    """The collection and era, whose fashions the policies should not have to explain by rank."""


class Objective(nn.Module):
    """The trunk with the layers that only training needs."""

    def __init__(self, trunk: Trunk) -> None:
        super().__init__()
        self.trunk = trunk
        self.context_table = nn.Parameter(torch.zeros(len(Source) * CONTEXT_ERAS, HEAD_CHANNELS))
        self.auxiliary = nn.Sequential(
            nn.BatchNorm1d(trunk.feature_count),
            nn.Linear(trunk.feature_count, 192),
            nn.BatchNorm1d(192),
            nn.ReLU(),
            nn.Linear(192, 3),
        )
        self.knots = nn.Buffer(torch.tensor(POLICY_RANKS))

    def forward(
        self, positions: Positions, sides: SideTargets, engine: EngineTargets, is_labelled: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Return the losses in the order of LOSS_WEIGHTS, and the top-1 accuracy of the human policy."""
        output = self.trunk(positions)
        is_ranked, strength = ~sides.strength.isnan(), sides.strength.nan_to_num()
        fractions = ((strength[:, None] - self.knots[:-1]) / self.knots.diff()).clamp(0, 1)
        policy_weights = self.trunk.compute_policy_weights()[:, :-1]
        weights = policy_weights[:, 0] + (fractions[:, None] * policy_weights.diff(dim=1)).sum(dim=2)
        has_context = torch.rand_like(strength) > CONTEXT_DROPOUT
        weights = weights + self.context_table[sides.context] * has_context[:, None]
        logits = (
            (output.head * weights[:, None]).sum(dim=2).masked_fill(~find_legal(positions), ILLEGAL_LOGIT)
        )

        predicted_strength, predicted_loss, predicted_lead = self.auxiliary(output.features).float().T
        # Kyu ranks differ less in play than dan ranks, so their part of the scale is compressed.
        strength_target = (strength.relu() - 8 * torch.log1p((-strength).relu() / 8)) / 5
        engine_log_policy = output.log_policies[:, -1].gather(1, engine.policy_points).clamp(min=-20)
        losses = [
            (functional.cross_entropy(logits, positions.played, reduction="none"), is_ranked),
            ((predicted_strength - strength_target) ** 2, is_ranked),
            (-(engine.policy_probabilities * engine_log_policy).sum(dim=1), is_labelled),
            ((predicted_loss - engine.point_loss / POINT_LOSS_UNIT) ** 2, is_labelled),
            ((predicted_lead - engine.score_lead / SCORE_LEAD_UNIT) ** 2, is_labelled),
        ]
        means = torch.stack([(loss * mask).sum() / mask.sum().clamp(min=1) for loss, mask in losses])
        return means, (logits.argmax(dim=1) == positions.played).float().mean()


class MoveSampler:
    """Draws random moves of some sides, with their side's targets."""

    def __init__(self, sides: Sides, encoded: EncodedSides, side_weights: np.ndarray) -> None:
        self.positions, device = encoded.positions, encoded.positions.codes.device
        contexts = sides.source * CONTEXT_ERAS + sides.era.astype(int) % CONTEXT_ERAS
        self.targets = SideTargets(
            torch.tensor(sides.strength, dtype=torch.float32, device=device),
            torch.tensor(contexts, device=device),
        )
        self.starts = torch.tensor(encoded.starts, device=device)
        self.lengths = self.starts.diff()
        self.cumulative_weights = (torch.tensor(side_weights, device=device) * self.lengths).cumsum(dim=0)

    def draw_moves(self, count: int) -> tuple[Tensor, Positions, SideTargets]:
        uniform = torch.rand(2, count, dtype=torch.float64, device=self.starts.device)
        sides = torch.searchsorted(
            self.cumulative_weights, uniform[0] * self.cumulative_weights[-1], right=True
        )
        rows = self.starts[sides] + (uniform[1] * self.lengths[sides]).long()
        return rows, self.positions.take(rows), SideTargets(*(column[sides] for column in self.targets))


class TrunkTrainer:
    """Runs timed stages, and resumes them from `checkpoint_path`."""

    def __init__(self, trunk: Trunk, checkpoint_path: Path, batch_size: int, device: torch.device) -> None:
        self.objective, self.device = Objective(trunk).to(device), device
        self.checkpoint_path, self.batch_size = checkpoint_path, batch_size
        matrices = [module.weight for module in trunk.modules() if isinstance(module, Convolution)]
        others = [p for p in self.objective.parameters() if not any(p is matrix for matrix in matrices)]
        self.optimizers = [
            torch.optim.Muon(matrices, MUON_RATE, WEIGHT_DECAY),
            torch.optim.AdamW(others, ADAM_RATE, (0.9, 0.99), weight_decay=WEIGHT_DECAY, fused=True),
        ]
        self.step_count = 0
        self.elapsed_seconds: dict[str, float] = {}
        if checkpoint_path.exists():
            checkpoint = torch.load(checkpoint_path, map_location=device, weights_only=True)
            self.objective.load_state_dict(checkpoint["states"][0])
            for optimizer, state in zip(self.optimizers, checkpoint["states"][1:], strict=True):
                optimizer.load_state_dict(state)
            self.step_count, self.elapsed_seconds = checkpoint["step_count"], checkpoint["elapsed_seconds"]
        torch.manual_seed(self.step_count)
        self.compute_losses = torch.compile(self.objective, dynamic=False)

    def save_checkpoint(self) -> None:
        states = [self.objective.state_dict(), *(optimizer.state_dict() for optimizer in self.optimizers)]
        with open_atomic(self.checkpoint_path) as file:
            progress = {"step_count": self.step_count, "elapsed_seconds": self.elapsed_seconds}
            torch.save({"states": states, **progress}, file)

    def draw_batch(
        self, human: MoveSampler, labelled: tuple[MoveSampler, EngineTargets] | None
    ) -> tuple[Positions, SideTargets, EngineTargets, Tensor]:
        """Return a randomly transformed batch, whose first rows have engine targets if there are labels."""
        size, count = self.objective.trunk.size, int(LABELLED_FRACTION * self.batch_size) if labelled else 0
        _, positions, sides = human.draw_moves(self.batch_size)
        engine = EngineTargets(
            torch.zeros(self.batch_size, device=self.device),
            torch.zeros(self.batch_size, device=self.device),
            torch.zeros(self.batch_size, POLICY_POINTS, dtype=torch.int64, device=self.device),
            torch.zeros(self.batch_size, POLICY_POINTS, device=self.device),
        )
        if labelled:
            rows, labelled_positions, labelled_sides = labelled[0].draw_moves(count)
            values = (*labelled_positions, *labelled_sides, *(column[rows] for column in labelled[1]))
            for column, value in zip((*positions, *sides, *engine), values, strict=True):
                column[:count] = value
        symmetries = torch.randint(SYMMETRY_COUNT, (self.batch_size,), device=self.device)
        images = get_symmetry_tables(size, self.device)[1]
        engine = engine._replace(policy_points=images[symmetries[:, None], engine.policy_points])
        is_labelled = torch.arange(self.batch_size, device=self.device) < count
        return transform_positions(positions, size, symmetries), sides, engine, is_labelled

    def run_stage(
        self,
        name: str,
        seconds: float,
        schedule: Callable[[float], float],
        human: MoveSampler,
        labelled: LabelledMoves | None = None,
    ) -> None:
        """Train until the stage has run for `seconds`. `schedule` maps progress to a learning rate factor."""
        source = labelled and (
            MoveSampler(labelled.sides, labelled.encoded, np.ones(len(labelled.sides))),
            labelled.targets,
        )
        loss_weights = torch.tensor(list(LOSS_WEIGHTS.values()), device=self.device)
        totals, first_step = torch.zeros(len(LOSS_WEIGHTS) + 1, device=self.device), self.step_count
        last_checkpoint = elapsed = self.elapsed_seconds.get(name, 0.0)
        self.objective.train()
        while elapsed < seconds:
            start = time.monotonic()
            self.step_count += 1
            factor = min(1, self.step_count / WARMUP_STEPS) * schedule(elapsed / seconds)
            with torch.autocast(self.device.type, torch.bfloat16, enabled=self.device.type == "cuda"):
                losses, accuracy = self.compute_losses(*self.draw_batch(human, source))
            (losses @ loss_weights).backward()
            for optimizer in self.optimizers:
                optimizer.param_groups[0]["lr"] = optimizer.defaults["lr"] * factor
                optimizer.step()
                optimizer.zero_grad()
            totals += torch.cat([losses.detach(), accuracy[None]])
            self.elapsed_seconds[name] = elapsed = elapsed + time.monotonic() - start
            if elapsed >= min(last_checkpoint + CHECKPOINT_SECONDS, seconds):
                means = zip(
                    [*LOSS_WEIGHTS, "top-1"], (totals / (self.step_count - first_step)).tolist(), strict=True
                )
                figures = ", ".join(f"{label} {value:.3f}" for label, value in means)
                print(f"{name} {elapsed:.0f} s, step {self.step_count:,}: {figures}", flush=True)
                self.save_checkpoint()
                totals.zero_()
                last_checkpoint, first_step = elapsed, self.step_count
        self.objective.eval()
