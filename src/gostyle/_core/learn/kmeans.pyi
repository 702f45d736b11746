from typing import Any

import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.floating[Any]]
_Labels = NDArray[np.int32]

def update_cluster_sums(
    X: _Floats,
    origin: _Floats,
    labels: _Labels,
    previous_labels: _Labels,
    sums: NDArray[np.float64],
    counts: NDArray[np.intp],
    weights: NDArray[np.float64] | None = None,
) -> int: ...
def compute_assigned_distances(X: _Floats, centers: _Floats, labels: _Labels) -> NDArray[np.float64]: ...
def hash_rows(words: NDArray[np.uint32], hashes: NDArray[np.uint64]) -> None: ...
def update_min_distances(X: _Floats, centers: _Floats, min_distances: NDArray[np.float64]) -> None: ...
