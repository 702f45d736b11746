"""The token and embedding kernels, against expected references."""

import numpy as np
import pytest

from gostyle._core.models.embedding import (
    EMBEDDING_ALIGNMENT,
    OUTPUT_ALIGNMENT,
    multiply_counts,
    pool_embeddings,
)
from gostyle._core.models.tokens import Vocabulary, count_tokens, hash_crosses


def test_vocabulary_maps_known_tokens_to_ids_from_one():
    known = np.unique(np.random.default_rng(0).integers(2**32, size=5000, dtype=np.uint32))
    tokens = np.array([known[::-1], known ^ np.uint32(0x80000000)])
    Vocabulary(known).encode_in_place(tokens)
    assert tokens[0].tolist() == list(range(len(known), 0, -1))
    assert not tokens[1].any()


def test_layers_match_reference():
    rng = np.random.default_rng(0)
    token_ids = rng.integers(60, size=(7, 90), dtype=np.uint32)
    starts, stops = np.array([0, 40, 40, 10]), np.array([40, 40, 90, 11])
    weights, table = (
        rng.integers(-127, 128, (50, width), dtype=np.int8)
        for width in (OUTPUT_ALIGNMENT, EMBEDDING_ALIGNMENT)
    )
    outputs = multiply_counts(*count_tokens(token_ids, starts, stops, 50), weights)
    pooled = pool_embeddings(token_ids, starts, stops, table)
    for span, (start, stop) in enumerate(zip(starts, stops, strict=True)):
        part, length = token_ids[:, start:stop] * (token_ids[:, start:stop] < 50), max(stop - start, 1)
        root_fractions = np.sqrt(np.bincount(part.ravel(), minlength=50) / length)
        np.testing.assert_allclose(outputs[span], root_fractions[1:] @ weights[1:], atol=0.01)
        expected = np.maximum(table[part].sum(axis=0, dtype=int), 0).sum(axis=0) / length
        np.testing.assert_allclose(pooled[span], expected, rtol=1e-5)


def test_extreme_sums_do_not_overflow_into_adjacent_columns():
    row = np.random.default_rng(0).choice(np.array([-128, -1, 0, 127], np.int8), EMBEDDING_ALIGNMENT)
    pooled = pool_embeddings(np.zeros((255, 1), np.uint32), np.array([0]), np.array([1]), row[None])
    np.testing.assert_array_equal(pooled[0], 255.0 * np.maximum(row, 0))


@pytest.mark.parametrize(("start", "stop"), [(-1, 3), (5, 4), (0, 11)])
def test_out_of_bounds_span_is_refused(start, stop):
    token_ids, span = np.zeros((2, 10), np.uint32), (np.array([start]), np.array([stop]))
    with pytest.raises(ValueError, match="outside"):
        count_tokens(token_ids, *span, 5)
    with pytest.raises(ValueError, match="outside"):
        pool_embeddings(token_ids, *span, np.zeros((5, EMBEDDING_ALIGNMENT), np.int8))


def test_cross_hashes_are_stable():
    """Model files store these hashes."""
    features = np.array([[0, 1], [2, 2**32 - 1]], np.uint32)
    expected = [[1168207259, 3623890934], [2835524489, 633190633]]
    assert hash_crosses(features, np.array([[0, -1], [1, 0]], np.int32)).tolist() == expected
