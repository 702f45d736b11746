from typing import Any

import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.floating[Any]]
_Singles = NDArray[np.float32]
_Labels = NDArray[np.int32]

BATCH_SIZE: int

def compute_rounding_error(features: int) -> float: ...
def count_quantized_rows(features: int) -> int: ...
def assign_labels(
    X: _Floats,
    centers: _Floats,
    origin: _Floats,
    scaled_centers: _Singles,
    center_statistics: _Singles,
    labels: _Labels,
    upper: _Singles,
    lower: _Singles,
    center_bounds: _Singles,
    quantized_points: NDArray[np.int32],
    initialize: bool,
) -> None: ...
