"""Fits token encoders: their targets, and the blend of the linear model with the network."""

import numpy as np
import torch

from gostyle.models.encoder import TokenEncoder
from gostyle.models.quantization import quantize_columns
from gostyle.models.serialization import to_float32_arrays
from training.encoder.linear import fit_linear
from training.encoder.network import NetworkWeights, average_networks, fit_networks
from training.encoder.tokens import EMBEDDED_CROSS_COUNT, LINEAR_CROSS_COUNT, TokenFeatures
from training.sides import TAKES_STONES, Sides, Source
from training.targets import build_range_targets, compute_side_weights, standardize_targets

NETWORK_COUNT = 2  # averaging removes some of the noise of training
NETWORK_FRACTION = 0.62
EPOCH_VISITS = np.array([2, 2, 1, 0.5, 2, 2, 0, 1, 4])  # to a side, by Source
SHARED_RANGES = [(-30, -14), (-20, -6), (-12, -1), (-7, 1), (-2, 4), (1, 7), (4, 10)]
FOX_RANGES = [(-4, 1), (-1, 4), (2, 7), (5, 9), (7, 9)]
NON_HUMAN_WEIGHT = 2


def build_targets(sides: Sides) -> tuple[np.ndarray, np.ndarray]:
    """Return the (sides, outputs) targets and their weights. The last output marks non-human play."""
    targets = [
        *build_range_targets(sides, SHARED_RANGES, FOX_RANGES),
        (sides.strength, sides.source == Source.GTL),
        (sides.rank, (sides.source == Source.KGS) & (sides.role != TAKES_STONES)),
        (sides.fox_era, sides.source == Source.FOX),  # lets a scale discount fashion
    ]
    side_weights, is_non_human = compute_side_weights(sides), sides.source == Source.NON_HUMAN
    values, weights = standardize_targets(targets, side_weights)
    non_human_weights = np.where(is_non_human, NON_HUMAN_WEIGHT, side_weights)
    return np.column_stack([values, is_non_human]), np.column_stack([weights, non_human_weights])


def blend_models(
    features: TokenFeatures, coefficients: np.ndarray, intercepts: np.ndarray, network: NetworkWeights
) -> TokenEncoder:
    embeddings, scales = quantize_columns(network.embeddings)
    output_scales = np.concatenate([scales, np.ones(len(network.hidden_biases))])
    hidden_weights, hidden_biases, output_weights, output_biases = to_float32_arrays(
        network.hidden_weights * scales[:, None],
        network.hidden_biases,
        NETWORK_FRACTION * network.output_weights * output_scales[:, None],
        NETWORK_FRACTION * network.output_biases + (1 - NETWORK_FRACTION) * intercepts,
    )
    return TokenEncoder(
        features.tokenizer,
        np.array(LINEAR_CROSS_COUNT),
        np.array(EMBEDDED_CROSS_COUNT),
        *quantize_columns((1 - NETWORK_FRACTION) * coefficients),
        embeddings,
        hidden_weights,
        hidden_biases,
        output_weights,
        output_biases,
    )


def fit_encoders(
    sides: Sides, features: TokenFeatures, masks: np.ndarray, device: torch.device
) -> list[TokenEncoder]:
    """Fit one encoder on the sides in each row of the (encoders, sides) `masks`."""
    values, weights = build_targets(sides)
    targets, model_weights = (
        torch.tensor(array, dtype=torch.float32, device=device)
        for array in (values, masks[..., None] * weights)
    )
    linear_models = fit_linear(features.counts, features.tokenizer.vocabulary_size, targets, model_weights)
    print("fitted the linear models", flush=True)
    visits = EPOCH_VISITS[sides.source]
    runs = [
        fit_networks(features, targets, model_weights, sides.player, visits) for _ in range(NETWORK_COUNT)
    ]
    networks = map(average_networks, zip(*runs, strict=True))
    return [
        blend_models(features, *linear, network)
        for linear, network in zip(linear_models, networks, strict=True)
    ]
