from typing import Any

import numpy as np
from numpy.typing import NDArray

def multiply_rows(
    inputs: NDArray[np.floating[Any]], weights: NDArray[np.floating[Any]], instruction_set: str | None = None
) -> NDArray[np.float32]: ...
