"""The linear token model that gives the strength outputs of 9x9 games."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from gostyle._core.models.embedding import OUTPUT_ALIGNMENT, multiply_counts
from gostyle.models.bundle import load_bundled_component
from gostyle.models.encoder import pad_columns
from gostyle.models.serialization import FloatArray, ModelComponent, StorageKey
from gostyle.models.tokenizer import Offsets, Tokenizer

SMALL_BOARD_FILE_STEM = "strength-9"


@dataclass(frozen=True, eq=False, repr=False)
class LinearEncoder(ModelComponent):
    """A linear model on token counts. Its outputs are uncalibrated, like those of `TokenEncoder`."""

    tokenizer: Annotated[Tokenizer, StorageKey("tokenizer")]
    weights: Annotated[NDArray[np.int8], StorageKey("weights")]
    scales: Annotated[FloatArray, StorageKey("scales")]
    biases: Annotated[FloatArray, StorageKey("biases")]

    def __post_init__(self) -> None:
        output_count = len(self.biases)
        self.check_layouts(
            weights=(np.int8, self.tokenizer.vocabulary_size, output_count),
            scales=(np.float32, output_count),
            biases=(np.float32, output_count),
        )

    @cached_property
    def _aligned_weights(self) -> NDArray[np.int8]:
        return pad_columns(self.weights, OUTPUT_ALIGNMENT)

    def compute_outputs(self, features: NDArray[np.uint32], starts: Offsets) -> FloatArray:
        """Return the (games, outputs) values. Game i has the `features` of `starts[i]:starts[i + 1]`."""
        counts = self.tokenizer.count_tokens(self.tokenizer.encode_tokens(features), starts[:-1], starts[1:])
        sums = multiply_counts(*counts, self._aligned_weights)[:, : len(self.biases)]
        return sums * self.scales + self.biases


def load_small_board_encoder() -> LinearEncoder:
    return load_bundled_component(LinearEncoder, SMALL_BOARD_FILE_STEM, "encoder")
