"""Ridge regressions on the token counts, one for each output, solved together by conjugate gradients."""

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from gostyle.models.tokenizer import TokenCounts

PENALTY = 5.0
VARIANCE_POWER = 0.45  # the penalty grows with this power of a token's variance, which frees the rare ones
ITERATION_COUNT = 26


def to_sparse_tensor(matrix: csr_array, device: torch.device) -> Tensor:
    pointers, columns = (
        torch.as_tensor(array, dtype=torch.int32) for array in (matrix.indptr, matrix.indices)
    )
    return torch.sparse_csr_tensor(
        pointers, columns, torch.as_tensor(matrix.data), matrix.shape, device=device, check_invariants=False
    )


def fit_linear(
    counts: TokenCounts, vocabulary_size: int, targets: Tensor, model_weights: Tensor
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Return the (tokens, outputs) coefficients and the intercepts of each model.

    `targets` is (sides, outputs), and `model_weights` is (models, sides, outputs).
    """
    arrays = counts.values, counts.token_ids.view(np.int32), counts.pointers.astype(np.int32)
    matrix = csr_array(arrays, shape=(len(targets), vocabulary_size))
    features, transposed = (to_sparse_tensor(m, targets.device) for m in (matrix, matrix.T.tocsr()))
    squares = transposed * transposed
    return [solve_ridge(features, transposed, squares, targets, weights) for weights in model_weights]


def solve_ridge(
    features: Tensor, transposed: Tensor, transposed_squares: Tensor, targets: Tensor, weights: Tensor
) -> tuple[np.ndarray, np.ndarray]:
    total = weights.sum(dim=0, dtype=torch.float64)

    def compute_mean(values: Tensor) -> Tensor:
        # The counts lie far from the origin, and a mean summed in single precision makes the steps diverge.
        return ((values * weights).sum(dim=0, dtype=torch.float64) / total).float()

    def multiply_centered(values: Tensor) -> Tensor:
        return transposed @ (weights * (values - compute_mean(values)))

    variances = (transposed_squares @ weights - (transposed @ weights) ** 2 / total).clamp(min=1e-3).float()
    penalty = PENALTY * (variances[:, :1] / 10 + 0.01) ** VARIANCE_POWER
    preconditioner = 1 / (penalty + 0.1 * variances)

    residual = multiply_centered(targets)
    solution, direction, previous_norm = torch.zeros_like(residual), torch.zeros_like(residual), total.float()
    for _ in range(ITERATION_COUNT):
        norm = (residual**2 * preconditioner).sum(dim=0).clamp(min=1e-30)
        direction = residual * preconditioner + norm / previous_norm * direction
        curvature = multiply_centered(features @ direction) + penalty * direction
        step = norm / (direction * curvature).sum(dim=0).clamp(min=1e-30)
        solution += step * direction
        residual -= step * curvature
        previous_norm = norm
    return solution.cpu().numpy(), compute_mean(targets - features @ solution).cpu().numpy()
