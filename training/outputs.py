"""Out-of-fold rank outputs: what the neural steps of the recipe pass to the calibration."""

from pathlib import Path

import numpy as np

from gostyle.storage import Arrays, FileFormat, open_model_file, save_arrays
from training.sides import Sides

FILE_FORMAT = FileFormat("out-of-fold outputs", version=1)


def save_outputs(path: Path, sides: Sides, outputs: np.ndarray, move_counts: np.ndarray) -> None:
    """Write the (sides, spans, outputs) means and the (sides, spans) move counts, keyed by source and row.

    The spans are the whole game, then each phase.
    """
    arrays: Arrays = {
        "source": sides.source.astype(np.uint8),
        "row": sides.row.astype(np.int32),
        "outputs": outputs.astype(np.float16),
        "move_counts": move_counts.astype(np.int16),
    }
    save_arrays(path, FILE_FORMAT, {}, arrays)


def load_outputs(path: Path, sides: Sides) -> Arrays:
    """Return "outputs" and "move_counts" in the order of `sides`. Sides that the file lacks have no moves."""
    with open_model_file(path, FILE_FORMAT) as (_, arrays):
        stored_keys = arrays["source"].astype(np.int64) << 32 | arrays["row"]
        _, rows, stored_rows = np.intersect1d(
            sides.source << 32 | sides.row, stored_keys, return_indices=True
        )
        result = {}
        for name, dtype in ("outputs", np.float32), ("move_counts", np.int64):
            result[name] = np.zeros((len(sides), *arrays[name].shape[1:]), dtype)
            result[name][rows] = arrays[name][stored_rows]
    return result
