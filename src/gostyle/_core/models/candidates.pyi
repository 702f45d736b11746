import numpy as np
from numpy.typing import NDArray

from gostyle._core.replay import Replay

TACTICS_DTYPE: np.dtype[np.void]
"""The tactical features of a move. All fields are int16.

liberties           of the move's chain after the move, up to 4
captured_stones     opponent's stones that the move captures
rescued_stones      own stones in atari that the move saves, by extending, connecting or capturing
is_lost_ladder      1 if the move extends a chain in atari that a ladder still captures
joined_chains       distinct own chains adjacent to the move
own_liberties       minimum liberties of an adjacent own chain before the move, up to 9; 9 if there is none
opponent_liberties  minimum liberties of an adjacent opponent's chain before the move; 9 as above
edge_distance       0 on the first line
last_distance       gridcular distance to the previous move; -1 after a pass or at the start
"""

def describe_candidates(
    games: Replay, starts: NDArray[np.int64], move_numbers: NDArray[np.int32], points: NDArray[np.int16]
) -> tuple[NDArray[np.uint64], NDArray[np.void]]:
    """Return the (candidates, 2) shape keys and the `TACTICS_DTYPE` records of candidate moves.

    Game i has the candidates `starts[i]:starts[i + 1]`, in order of move number. Each replaces the move
    of that 1-based number with a stone on `row * size + col`. Raises ValueError for an invalid candidate.
    """
