from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from gostyle._core.replay import Replay

FLAGS: dict[str, int]
COLUMNS: tuple[str, ...]

def scan_games(
    games: Replay,
    keys: NDArray[np.uint64],
    move_number: NDArray[np.int32],
    columns: Iterable[NDArray[np.int8]],
) -> None: ...
