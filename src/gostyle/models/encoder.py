"""The token encoder, which maps a span of a player's moves to a few strength outputs."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from gostyle._core.models.embedding import (
    EMBEDDING_ALIGNMENT,
    OUTPUT_ALIGNMENT,
    multiply_counts,
    pool_embeddings,
)
from gostyle.models.bundle import load_bundled_component
from gostyle.models.serialization import FloatArray, ModelComponent, StorageKey
from gostyle.models.tokenizer import Offsets, TokenIds, Tokenizer

MAX_LAYER_WIDTH = 4096


@dataclass(frozen=True, eq=False, repr=False)
class TokenEncoder(ModelComponent):
    """The sum of a linear model on token counts and a network on mean-pooled token embeddings.

    The last output is near 1 for non-human play. The others measure strength over different ranges of rank,
    and are uncalibrated: a `RankLikelihood` relates them to a rank. The arrays determine every layer's size.
    """

    tokenizer: Annotated[Tokenizer, StorageKey("lexicon")]
    linear_cross_count: Annotated[NDArray[np.int64], StorageKey("n_counted")]
    """Number of leading feature crosses that the linear model reads."""
    embedded_cross_count: Annotated[NDArray[np.int64], StorageKey("n_pooled")]
    """Number of trailing feature crosses that the embedding network reads."""
    linear_weights: Annotated[NDArray[np.int8], StorageKey("weights")]
    linear_scales: Annotated[FloatArray, StorageKey("weight_scales")]
    embeddings: Annotated[NDArray[np.int8], StorageKey("table")]
    hidden_weights: Annotated[FloatArray, StorageKey("hidden_weights")]
    hidden_biases: Annotated[FloatArray, StorageKey("hidden_biases")]
    output_weights: Annotated[FloatArray, StorageKey("output_weights")]
    """The rows for the pooled embeddings, then those for the hidden layer."""
    output_biases: Annotated[FloatArray, StorageKey("biases")]

    def __post_init__(self) -> None:
        widths = len(self.hidden_weights), len(self.hidden_biases), self.output_count
        embedding_width, hidden_width, output_count = widths
        if output_count < 2 or embedding_width < 1 or max(widths) > MAX_LAYER_WIDTH:
            raise ValueError(f"the layer widths {widths} must be from (1, 0, 2) to {MAX_LAYER_WIDTH}")
        self.check_layouts(
            linear_cross_count=(np.int64,),
            embedded_cross_count=(np.int64,),
            linear_weights=(np.int8, self.tokenizer.vocabulary_size, output_count),
            linear_scales=(np.float32, output_count),
            embeddings=(np.int8, max(len(self.embeddings), 1), embedding_width),
            hidden_weights=(np.float32, embedding_width, hidden_width),
            hidden_biases=(np.float32, hidden_width),
            output_weights=(np.float32, embedding_width + hidden_width, output_count),
            output_biases=(np.float32, output_count),
        )
        cross_count = len(self.tokenizer.crosses)
        if not all(1 <= n <= cross_count for n in (self.linear_cross_count, self.embedded_cross_count)):
            raise ValueError(
                f"linear_cross_count={self.linear_cross_count} and"
                f" embedded_cross_count={self.embedded_cross_count} must be in [1, {cross_count}]"
            )

    @property
    def output_count(self) -> int:
        """The number of outputs, including the non-human output."""
        return len(self.output_biases)

    @cached_property
    def _aligned_linear_weights(self) -> NDArray[np.int8]:
        return pad_columns(self.linear_weights, OUTPUT_ALIGNMENT)

    @cached_property
    def _aligned_embeddings(self) -> NDArray[np.int8]:
        # Ids never reach the rows past the vocabulary.
        return pad_columns(self.embeddings[: self.tokenizer.vocabulary_size], EMBEDDING_ALIGNMENT)

    def compute_outputs(self, token_ids: TokenIds, starts: Offsets, stops: Offsets) -> FloatArray:
        """Return the outputs of shape (spans, output_count) for the moves `starts[i]:stops[i]`."""
        counts = self.tokenizer.count_tokens(token_ids[: self.linear_cross_count], starts, stops)
        linear = multiply_counts(*counts, self._aligned_linear_weights)[:, : self.output_count]
        embedded_ids = token_ids[len(token_ids) - self.embedded_cross_count :]
        pooled = pool_embeddings(embedded_ids, starts, stops, self._aligned_embeddings)
        pooled = pooled[:, : len(self.hidden_weights)]
        # Row by row, the products are too small for BLAS to start threads of its own.
        hidden = np.maximum(np.vecmat(pooled, self.hidden_weights) + self.hidden_biases, 0)
        network = np.vecmat(np.hstack([pooled, hidden]), self.output_weights)
        return linear * self.linear_scales + network + self.output_biases


def pad_columns(table: NDArray[np.int8], alignment: int) -> NDArray[np.int8]:
    """Append zero columns to `table` up to a multiple of `alignment`."""
    padding = -table.shape[1] % alignment
    return np.pad(table, [(0, 0), (0, padding)]) if padding else table


def load_bundled_encoder() -> TokenEncoder:
    return load_bundled_component(TokenEncoder, "strength", "encoder")
