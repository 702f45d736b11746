import numpy as np
from numpy.typing import NDArray

from gostyle._core.replay import Replay

def hash_openings(games: Replay, move_count: int) -> NDArray[np.uint64]: ...
def encode_games(games: Replay) -> list[bytes]: ...
