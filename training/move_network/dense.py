"""Several multilayer perceptrons that train side by side, and export as a `DenseEnsemble`."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from gostyle.storage import Arrays
from training.tensors import fold_norm

WARMUP_FRACTION = 0.03


class DenseEnsemble(nn.Module):
    """Maps (rows, inputs) to (members, rows, outputs). Batch normalization keeps the ReLU units alive."""

    def __init__(
        self, example_inputs: Tensor, widths: Sequence[int], member_count: int, dropout: float
    ) -> None:
        super().__init__()
        self.input_mean = nn.Buffer(example_inputs.float().mean(dim=0))
        self.input_deviation = nn.Buffer(example_inputs.float().std(dim=0) + 0.02)
        self.weights = nn.ParameterList(
            0.5 * torch.randn(member_count, inputs, outputs) / inputs**0.5
            for inputs, outputs in pairwise([example_inputs.shape[1], *widths])
        )
        self.norms = nn.ModuleList(nn.BatchNorm1d(member_count * width) for width in widths[:-1])
        self.output_bias = nn.Parameter(torch.zeros(member_count, 1, widths[-1]))
        self.dropout = nn.Dropout(dropout)
        self.to(example_inputs.device)

    def forward(self, inputs: Tensor) -> Tensor:
        x = self.dropout((inputs - self.input_mean) / self.input_deviation)[None]
        for weight, norm in zip(self.weights, self.norms, strict=False):
            x = (x @ weight).transpose(0, 1)
            x = torch.relu(norm(x.flatten(1))).view(x.shape).transpose(0, 1)
        return (x @ self.weights[-1]).float() + self.output_bias

    def fit(
        self, compute_loss: Callable[[], Tensor], step_count: int, rate: float, weight_decay: float
    ) -> None:
        """Minimize `compute_loss`, which draws its own batch, by AdamW with a linear decay."""
        optimizer = torch.optim.AdamW(
            self.parameters(), rate, (0.9, 0.99), weight_decay=weight_decay, fused=True
        )
        device_type = self.output_bias.device.type
        self.train()
        for step in range(step_count):
            progress = (step + 0.5) / step_count
            optimizer.param_groups[0]["lr"] = rate * min(progress / WARMUP_FRACTION, 1 - progress)
            with torch.autocast(device_type, torch.bfloat16, enabled=device_type == "cuda"):
                loss = compute_loss()
            loss.backward()
            optimizer.step()
            optimizer.zero_grad()
        self.eval()

    @torch.no_grad()
    def export_arrays(self, prefix: str) -> Arrays:
        """Return the arrays of a two-hidden-layer ensemble, with the normalizations folded in."""
        tensors: dict[str, Tensor] = {"input_mean": self.input_mean, "input_deviation": self.input_deviation}
        for name, weight, norm in zip(("first", "second"), self.weights[:-1], self.norms, strict=True):
            assert isinstance(norm, nn.BatchNorm1d)
            scale, shift = (part.view(len(weight), 1, -1) for part in fold_norm(norm))
            tensors |= {f"{name}_weights": (weight * scale).half(), f"{name}_biases": shift}
        tensors |= {"output_weights": self.weights[-1].half(), "output_biases": self.output_bias}
        return {
            f"{prefix}.{name}": np.array(t.detach().cpu().numpy(), order="C") for name, t in tensors.items()
        }
