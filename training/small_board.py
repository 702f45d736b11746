"""Fits the 9x9 linear encoder, and writes it with its out-of-fold outputs into the work directory."""

import argparse
from pathlib import Path

import numpy as np
import torch
from scipy.sparse import csr_array

from gostyle import Games
from gostyle.analysis.move_batch import MoveBatch
from gostyle.models.bundle import FILE_FORMAT
from gostyle.models.linear_encoder import SMALL_BOARD_FILE_STEM, LinearEncoder
from gostyle.models.quantization import quantize_columns
from gostyle.models.serialization import to_float32_arrays
from gostyle.models.tokenizer import TokenCounts, Tokenizer
from gostyle.storage import save_arrays
from training.encoder.__main__ import NON_HUMAN_RANK, label_sample
from training.encoder.linear import fit_linear
from training.encoder.tokens import BATCH_MOVES, find_frequent_tokens
from training.outputs import save_outputs
from training.sides import FOLD_COUNT, Sides, Source, join_sides, load_sides
from training.targets import build_range_targets, compute_side_weights, standardize_targets

CROSSES = [
    *(f"SHAPE_{radius}" for radius in (3, 4, 5, 6, 7, 9)),
    *(f"SHAPE_{radius} LAST_IN_{radius}" for radius in (3, 4, 5)),
    "SHAPE_3 STAGE",
    "SHAPE_3 NEXT_DISTANCE",
    "SHAPE_3 LAST_SHAPE_3",
    "LAST_SHAPE_3 ANSWERS",
    "LAST_SHAPE_5 ANSWERS",
    "OPENING",
    "FORMATION",
    "CORNER",
    "TACTICS",
    "PATH_2",
    "PLACE NUMBER",
    "STAGE LAST_DISTANCE LINE",
    "FLAGS LIBERTIES STONES CAPTURED LIFETIME",
    "OWN_WEAKEST ENEMY_WEAKEST LIBERTIES",
    "THREAT LAST_LIBERTIES ANSWERS FLAGS",
    "NEAREST_OWN NEAREST_ENEMY LINE STAGE",
    "JOINS TOUCHES LIBERTIES STAGE",
    "OWN_AT_END ENEMY_AT_END STAGE",
    "OWN_NEAR ENEMY_NEAR STAGE",
    "KO FLAGS NEXT_DISTANCE NEXT_FLAGS NEXT_CAPTURED",
]
MAX_TOKENS = 80_000
RANK_RANGES = [(-35, -8), (-12, -3), (-5, 1), (-1, 9)]
WEIGHT_SCALE = 0.15  # strengthens the ridge penalty: these games are short and their labels noisy
RANDOM_GAME_COUNT = 1000


def generate_random_sides() -> Sides:
    """Return sides of random moves, so that such play is estimated at the weak end of the scale."""
    rng = np.random.default_rng(0)
    games = [
        [
            ("BW"[turn % 2], divmod(point, 9))
            for turn, point in enumerate(rng.permutation(81)[:length].tolist())
        ]
        for length in rng.integers(20, 70, RANDOM_GAME_COUNT)
    ]
    sample = Games.from_moves(games, size=9).both_sides()
    return label_sample(sample, Source.NON_HUMAN, NON_HUMAN_RANK, np.arange(len(sample)))


def count_tokens(sample: Games, tokenizer: Tokenizer) -> tuple[TokenCounts, np.ndarray]:
    """Return the token counts and the move count of each side."""
    parts = []
    for rows in sample.batches(BATCH_MOVES):
        batch = MoveBatch(sample[rows])
        token_ids = tokenizer.encode_tokens(batch.features)
        pointers, ids, values = tokenizer.count_tokens(token_ids, batch.starts[:-1], batch.starts[1:])
        parts.append((np.diff(pointers), ids.copy(), values.copy(), batch.move_counts))
    widths, ids, values, move_counts = map(np.concatenate, zip(*parts, strict=True))
    return TokenCounts(np.cumulative_sum(widths, include_initial=True), ids, values), move_counts


def fit_small_board_encoder(sides: Sides) -> tuple[LinearEncoder, np.ndarray, np.ndarray]:
    """Return the encoder, the out-of-fold outputs and the move counts.

    The encoder is the mean of the fold models, so its outputs have the scale of the out-of-fold outputs.
    """
    tokenizer = Tokenizer(np.array(CROSSES), find_frequent_tokens(sides.sample[::2], CROSSES)[0][:MAX_TOKENS])
    counts, move_counts = count_tokens(sides.sample, tokenizer)
    targets = build_range_targets(sides, RANK_RANGES, [])
    values, weights = standardize_targets(targets, WEIGHT_SCALE * compute_side_weights(sides))
    # The folds are solved together, as further columns, in one pass over the counts for each iteration.
    folds = sides.fold
    fold_weights = np.hstack([weights * (folds != fold)[:, None] for fold in range(FOLD_COUNT)])
    [(coefficients, intercepts)] = fit_linear(
        counts,
        tokenizer.vocabulary_size,
        torch.tensor(np.tile(values, FOLD_COUNT)),
        torch.tensor(fold_weights[None]),
    )
    matrix = csr_array((counts.values, counts.token_ids, counts.pointers), (len(sides), len(coefficients)))
    outputs = (matrix @ coefficients + intercepts).reshape(len(sides), FOLD_COUNT, -1)
    encoder = LinearEncoder(
        tokenizer,
        *quantize_columns(coefficients.reshape(len(coefficients), FOLD_COUNT, -1).mean(axis=1)),
        *to_float32_arrays(intercepts.reshape(FOLD_COUNT, -1).mean(axis=0)),
    )
    return encoder, outputs[np.arange(len(sides)), folds], move_counts


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m training.small_board", description=__doc__)
    parser.add_argument("data_directory", type=Path)
    parser.add_argument("work_directory", type=Path)
    args = parser.parse_args(arguments)
    args.work_directory.mkdir(parents=True, exist_ok=True)
    human = load_sides(args.data_directory / "train", 9).select_balanced()
    sides = join_sides([human, generate_random_sides()])
    encoder, outputs, move_counts = fit_small_board_encoder(sides)
    path = args.work_directory / f"{SMALL_BOARD_FILE_STEM}.npz"
    save_arrays(path, FILE_FORMAT, {}, encoder.to_arrays("encoder"))
    save_outputs(args.work_directory / "token-outputs-9.npz", sides, outputs[:, None], move_counts[:, None])
    print(f"wrote {path.name} and token-outputs-9.npz")


if __name__ == "__main__":
    main()
