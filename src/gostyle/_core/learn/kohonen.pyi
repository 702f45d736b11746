from typing import Any

import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.floating[Any]]

def train_map(
    weights: _Floats,
    data: _Floats,
    origin: _Floats,
    sample_indices: NDArray[np.intp],
    rates: _Floats,
    stage_indices: NDArray[np.intp],
    block_size: int,
    bounds: _Floats | None = None,
) -> None:
    """Trains `weights`, of shape (rows, cols, features), in place. They are relative to `origin`.

    Step i takes the vector `data[sample_indices[i]] - origin`. A neuron r rows and c columns from its
    winner moves the fraction `rates[stage_indices[i], r, c]` of the way towards it. After every
    `block_size` steps the neurons are clipped between the two rows of `bounds`; without bounds,
    `block_size` affects only speed and rounding.
    """
