import numpy as np
from numpy.typing import NDArray

class Replay:
    @property
    def starts(self) -> memoryview: ...
    def __init__(
        self,
        events: NDArray[np.uint16],
        starts: NDArray[np.int64],
        stops: NDArray[np.int64],
        sizes: NDArray[np.uint8],
    ) -> None: ...
    def final_board(self, game: int) -> NDArray[np.int8]: ...
