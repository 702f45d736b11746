import numpy as np
from numpy.typing import NDArray

OUTPUT_ALIGNMENT: int
EMBEDDING_ALIGNMENT: int

def multiply_counts(
    pointers: NDArray[np.int64],
    token_ids: NDArray[np.uint32],
    values: NDArray[np.float32],
    weights: NDArray[np.int8],
) -> NDArray[np.float32]: ...
def pool_embeddings(
    token_ids: NDArray[np.uint32],
    starts: NDArray[np.int64],
    stops: NDArray[np.int64],
    table: NDArray[np.int8],
) -> NDArray[np.float32]: ...
