from typing import Any, final

import numpy as np
from numpy.typing import NDArray

INSTRUCTION_SETS: tuple[str, ...]
VIEW_COUNT: int

@final
class TrunkKernel:
    def __init__(self, weights: Any) -> None: ...
    def evaluate_moves(
        self,
        codes: NDArray[np.uint16],
        move_indices: NDArray[np.int32],
        played: NDArray[np.int16],
        replies: NDArray[np.int16],
        policy_mixture: NDArray[np.floating[Any]] | None = None,
        instruction_set: str | None = None,
        view: int = 0,
    ) -> tuple[NDArray[np.float32], NDArray[np.int16], NDArray[np.float32]]: ...
