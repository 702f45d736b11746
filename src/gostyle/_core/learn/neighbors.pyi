from typing import Any

import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.floating[Any]]

def find_neighbors(
    references: _Floats, queries: _Floats, origin: _Floats, scale: float, k: int
) -> tuple[_Floats, NDArray[np.intp]]:
    """Returns the squared distances and indices, both (queries, k), of each query's nearest references.

    The nearest comes first, with ties to the lowest index. `origin` and `scale` affect only the speed:
    `(references - origin) * scale` should be about 1.
    """
