import numpy as np
from numpy.typing import NDArray

from gostyle._core.replay import Replay

MIN_LEGAL_STATE: int

def encode_moves(
    games: Replay, sides: NDArray[np.int8], size: int
) -> tuple[
    NDArray[np.uint16], NDArray[np.int64], NDArray[np.int32], NDArray[np.int16], NDArray[np.int16]
]: ...
def encode_final_position(games: Replay, game: int, color: int) -> NDArray[np.uint16]: ...
