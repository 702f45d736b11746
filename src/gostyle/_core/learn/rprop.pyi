"""`widths` counts the columns of X, each hidden layer's units and the outputs, constant units included.

Row weights must have a mean of 1.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.floating[Any]]

def predict(widths: Sequence[int], parameters: _Floats, X: _Floats) -> _Floats:
    """Returns the network's outputs, of shape (samples, outputs)."""

def compute_error_and_gradient(
    widths: Sequence[int], parameters: _Floats, X: _Floats, Y: _Floats, row_weights: _Floats
) -> tuple[float, _Floats]:
    """Returns the mean squared error and its gradient, as training computes them."""

def train_network(
    widths: Sequence[int],
    parameters: _Floats,
    X: _Floats,
    Y: _Floats,
    row_weights: _Floats,
    validation_X: _Floats,
    validation_Y: _Floats,
    validation_weights: _Floats,
    steps: _Floats,
    decay: _Floats,
    max_step: float,
    max_iter: int,
    tol: float,
    n_iter_no_change: int,
) -> NDArray[np.float64]:
    """Trains `parameters` in place, on the mean squared error plus `sum(decay * parameters**2) / 2`.

    `steps` holds each parameter's initial step size, and is overwritten. With validation rows, training stops
    `n_iter_no_change` epochs after their minimum error, and keeps the parameters of that epoch.
    Returns the training and validation errors at the start and after each epoch, of shape (epochs + 1, 2).
    """
