"""Int8 quantization of weight tables."""

import numpy as np
from numpy.typing import NDArray

from gostyle.models.serialization import FloatArray


def quantize_columns(table: FloatArray) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """Return int8 values and a scale for each column, whose product approximates `table`."""
    scales = np.maximum(np.abs(table).max(axis=0), 1e-12) / 127
    return np.ascontiguousarray(np.rint(table / scales), np.int8), scales.astype(np.float32)
