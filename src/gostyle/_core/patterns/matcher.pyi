import numpy as np
from numpy.typing import NDArray

from gostyle._core.replay import Replay

AREA_FLAG: int
REGION_FLAG: int

class Matcher:
    def __init__(
        self, grids: list[NDArray[np.uint8]], x_colors: list[int], sizes: list[int], requires_x_move: bool
    ) -> None: ...
    def search(
        self, games: Replay, sides: NDArray[np.int8]
    ) -> tuple[NDArray[np.int32], NDArray[np.int32]]: ...

def count_stones(games: Replay) -> NDArray[np.int32]: ...
