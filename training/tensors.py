"""PyTorch helpers that the token encoder and the move network share."""

import torch
from torch import Tensor, nn


def get_default_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def fold_norm(norm: nn.BatchNorm1d) -> tuple[Tensor, Tensor]:
    """Return the scale and the shift that `norm` applies in evaluation mode."""
    assert norm.running_mean is not None and norm.running_var is not None
    scale = (norm.running_var + norm.eps).rsqrt() * (norm.weight if norm.affine else 1)
    return scale, (norm.bias if norm.affine else 0) - norm.running_mean * scale
