from typing import Any

import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.floating[Any]]
_Float64Array = NDArray[np.float64]

def solve_positive_definite(matrix: _Float64Array, rows: _Float64Array) -> None:
    """Multiplies `rows` in place by the inverse of `matrix`."""

def diagonalize(matrix: _Floats) -> _Floats:
    """Returns the eigenvalues, ascending, and replaces the rows of `matrix` by the eigenvectors."""

def diagonalize_generalized(matrix: _Float64Array, metric: _Float64Array) -> _Float64Array:
    """`diagonalize` for `matrix @ v = value * metric @ v`, where `metric` is positive definite."""

def compute_largest_eigenpairs(matrix: _Floats, count: int) -> tuple[_Floats, _Floats]:
    """Returns up to `count` largest eigenvalues, ascending, and their eigenvectors as rows."""
