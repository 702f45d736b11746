"""Estimates the outputs of each training side as if the bundled encoder had not seen its player."""

import numpy as np

from gostyle import Games
from gostyle.analysis.features import EncoderOutputs, GameEncoder
from gostyle.analysis.move_batch import extract_game_features
from gostyle.models.encoder import TokenEncoder
from training.groups import build_sum_matrix, encode_groups
from training.sides import Sides

OFFSET_PRIOR_MOVES = 1000  # shrinks the offset of a group with few moves towards zero


def encode_games(sample: Games, encoder: TokenEncoder) -> EncoderOutputs:
    game_encoder = GameEncoder(encoder, by_phase=True)
    return extract_game_features(sample, [game_encoder], None)[game_encoder]


def compute_out_of_fold_outputs(
    sides: Sides, bundled: TokenEncoder, fold_encoders: list[TokenEncoder]
) -> tuple[np.ndarray, np.ndarray]:
    """Return the (sides, spans, outputs) outputs and the move counts. `fold_encoders[k]` has not seen fold k.

    Each network has offsets of its own, worth up to half a rank. They are measured against the bundled
    encoder on the sides that both have seen, for each collection and span, and subtracted. Offsets for each
    rank would be wrong: on seen sides they reflect the ranks that the encoders have memorized.
    """
    fold, groups = sides.fold, encode_groups(sides.source, sides.role)
    group_sums, reference = build_sum_matrix(groups), encode_games(sides.sample, bundled)
    outputs = np.zeros_like(reference.strength)
    for k, encoder in enumerate(fold_encoders):
        own = encode_games(sides.sample, encoder).strength
        weights = reference.move_counts * (fold != k)[:, None]  # an empty span's outputs mean nothing
        gaps = group_sums @ ((reference.strength - own) * weights[..., None]).reshape(len(own), -1)
        offsets = gaps.reshape(-1, *own.shape[1:]) / (group_sums @ weights + OFFSET_PRIOR_MOVES)[..., None]
        outputs[fold == k] = (own + offsets[groups])[fold == k]
    return outputs, reference.move_counts
