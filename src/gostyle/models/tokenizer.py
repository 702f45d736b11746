"""Hashes crosses of per-move features to tokens, and maps the tokens to ids."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gostyle._core.models.move_features import Feature
from gostyle._core.models.tokens import Vocabulary, count_tokens, hash_crosses
from gostyle.models.serialization import ModelComponent, StorageKey

Offsets = NDArray[np.int64]
TokenIds = NDArray[np.uint32]

MAX_CROSSES = 255
MAX_CROSS_FEATURES = 8


class TokenCounts(NamedTuple):
    """A CSR matrix with one row for each span of moves, holding sqrt(token count / span length)."""

    pointers: Offsets
    token_ids: TokenIds
    values: NDArray[np.float32]


@dataclass(frozen=True, eq=False, repr=False)
class Tokenizer(ModelComponent):
    """A list of feature crosses, and the vocabulary of their known tokens."""

    crosses: Annotated[NDArray[np.str_], StorageKey("crosses")]
    """Space-separated member names of `Feature`, such as "SHAPE_3 PHASE"."""
    tokens: Annotated[NDArray[np.uint32], StorageKey("tokens")]

    def __post_init__(self) -> None:
        self.check_layouts(crosses=(np.str_, len(self.crosses)), tokens=(np.uint32, len(self.tokens)))
        if not 1 <= len(self.crosses) <= MAX_CROSSES:
            raise ValueError(f"crosses must have 1 to {MAX_CROSSES} entries, got {len(self.crosses)}")
        _ = self._feature_indices, self._vocabulary  # building them validates the crosses and the tokens

    @cached_property
    def _feature_indices(self) -> NDArray[np.int32]:
        indices = np.full((len(self.crosses), MAX_CROSS_FEATURES), -1, np.int32)
        for row, cross in zip(indices, self.crosses.tolist(), strict=True):
            if len(names := cross.split()) > MAX_CROSS_FEATURES:
                raise ValueError(f"a cross has at most {MAX_CROSS_FEATURES} features, got {len(names)}")
            row[: len(names)] = [Feature[name].value for name in names]
        return indices

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary(self.tokens)

    @property
    def vocabulary_size(self) -> int:
        """The number of ids. Known tokens have ids from 1, and 0 stands for every unknown token."""
        return len(self.tokens) + 1

    def hash_crosses(self, features: NDArray[np.uint32]) -> NDArray[np.uint32]:
        """Return the tokens of shape (crosses, moves), known or not."""
        return hash_crosses(features, self._feature_indices)

    def encode_tokens(self, features: NDArray[np.uint32]) -> TokenIds:
        """Return the token ids of shape (crosses, moves)."""
        tokens = self.hash_crosses(features)
        self._vocabulary.encode_in_place(tokens)
        return tokens

    def count_tokens(self, token_ids: TokenIds, starts: Offsets, stops: Offsets) -> TokenCounts:
        """Count the known tokens in each span of moves `starts[i]:stops[i]`."""
        return TokenCounts(*count_tokens(token_ids, starts, stops, self.vocabulary_size))
