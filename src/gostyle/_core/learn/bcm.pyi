import numpy as np
from numpy.typing import NDArray

_Float64Array = NDArray[np.float64]

class Objective:
    @property
    def size(self) -> int: ...
    def __init__(
        self,
        inputs: _Float64Array,
        targets: _Float64Array,
        fractions: _Float64Array,
        unit_count: int,
        decay: float,
        tune_units: bool,
    ) -> None: ...
    def evaluate(self, parameters: _Float64Array) -> tuple[tuple[float, float], _Float64Array]: ...
    def descend(self, parameters: _Float64Array, bcm: float, rate: float, max_iter: int) -> int: ...
