from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
import pytest

from gostyle.models.encoder import TokenEncoder
from gostyle.models.quantization import quantize_columns
from gostyle.models.serialization import FloatArray, ModelComponent, StorageKey, to_float32_arrays
from gostyle.models.tokenizer import Tokenizer


@dataclass(frozen=True, eq=False)
class Layer(ModelComponent):
    renamed_weights: Annotated[FloatArray, StorageKey("weights")]


@dataclass(frozen=True, eq=False)
class Network(ModelComponent):
    renamed_layer: Annotated[Layer, StorageKey("layer")]


def test_arrays_are_stored_under_explicit_keys():
    arrays = (network := Network(Layer(np.ones(2)))).to_arrays("network")
    assert list(arrays) == ["network.layer.weights"]
    assert Network.from_arrays(arrays, "network").has_same_arrays(network)
    assert not Network(Layer(np.zeros(2))).has_same_arrays(network)


@pytest.mark.parametrize("value", [np.nan, np.inf, -1e9])
def test_out_of_range_weight_is_refused(value):
    with pytest.raises(ValueError, match=r"layer\.weights must be finite"):
        Layer.from_arrays({"layer.weights": np.array([value])}, "layer")


def test_quantization_error_is_at_most_half_a_step():
    table = np.random.default_rng(0).normal(size=(50, 3)) * [1e-3, 1, 1e3]
    values, scales = quantize_columns(table)
    assert (np.abs(values * scales - table) <= 0.501 * scales).all()
    assert np.abs(values).max(axis=0).tolist() == [127] * 3


def build_encoder(embedding_width, hidden_width, output_count):
    rng = np.random.default_rng(0)
    tokenizer = Tokenizer(np.array(["LINE", "PHASE", "PLACE"]), rng.integers(2**32, size=29, dtype=np.uint32))
    linear, embeddings = (rng.integers(-127, 128, (30, n), np.int8) for n in (output_count, embedding_width))
    shapes = output_count, (embedding_width, hidden_width), hidden_width
    shapes += (embedding_width + hidden_width, output_count), output_count
    scales, *layers = to_float32_arrays(*(rng.normal(size=shape) / 30 for shape in shapes))
    return TokenEncoder(tokenizer, np.array(2), np.array(2), linear, scales, embeddings, *layers)


@pytest.mark.parametrize("widths", [(256, 8, 16), (5, 3, 2), (600, 0, 37)])
def test_encoder_of_any_shape_matches_reference(widths):
    encoder = TokenEncoder.from_arrays(build_encoder(*widths).to_arrays("encoder"), "encoder")
    token_ids = np.random.default_rng(1).integers(30, size=(3, 40), dtype=np.uint32)
    outputs = encoder.compute_outputs(token_ids, np.array([0]), np.array([40]))

    root_fractions = np.sqrt(np.bincount(token_ids[:2].ravel(), minlength=30) / 40)
    linear = root_fractions[1:] @ encoder.linear_weights[1:] * encoder.linear_scales
    pooled = np.maximum(encoder.embeddings[token_ids[1:]].sum(axis=0, dtype=int), 0).mean(axis=0)
    hidden = np.maximum(pooled @ encoder.hidden_weights + encoder.hidden_biases, 0)
    expected = linear + np.concatenate([pooled, hidden]) @ encoder.output_weights + encoder.output_biases
    np.testing.assert_allclose(outputs[0], expected, atol=1e-3)


def test_inconsistent_encoder_names_field_and_value():
    encoder = build_encoder(5, 3, 2)
    with pytest.raises(ValueError, match=r"linear_cross_count=4 .* must be in \[1, 3\]"):
        replace(encoder, linear_cross_count=np.array(4))
    with pytest.raises(ValueError, match=r"linear_scales is float32 \(3,\), expected float32 \(2,\)"):
        replace(encoder, linear_scales=np.ones(3, np.float32))
