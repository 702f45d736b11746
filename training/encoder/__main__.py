"""Fits the token encoder, and writes it with its out-of-fold outputs into the work directory."""

import argparse
from pathlib import Path

import numpy as np
import torch

from gostyle import Games
from gostyle.models.bundle import FILE_FORMAT
from gostyle.storage import save_arrays
from training.encoder.engine import ENGINE_RANK, load_engine_sample
from training.encoder.fitting import fit_encoders
from training.encoder.folds import compute_out_of_fold_outputs
from training.encoder.synthetic import generate_non_human_sample
from training.encoder.tokens import extract_tokens, fit_tokenizer
from training.outputs import save_outputs
from training.sides import FOLD_COUNT, Sides, Source, join_sides, load_sides
from training.tensors import get_default_device

NON_HUMAN_RANK = -35.0


def label_sample(sample: Games, source: Source, rank: float, players: np.ndarray) -> Sides:
    count = len(sample)
    return Sides(
        sample, np.full(count, source), np.arange(count), np.full(count, ""), np.full(count, rank), players
    )


def load_training_sides(directory: Path) -> Sides:
    """Return the balanced human sides, followed by synthetic ones and GNU Go's."""
    human = load_sides(directory, 19).select_balanced()
    templates = human.sample[human.source == Source.GTL]
    synthetic, engine = generate_non_human_sample(templates, len(templates) // 3), load_engine_sample()
    return join_sides(
        [
            human,
            label_sample(synthetic, Source.NON_HUMAN, NON_HUMAN_RANK, np.arange(len(synthetic))),
            label_sample(engine, Source.ENGINE, ENGINE_RANK, engine.player_ids),
        ]
    )


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m training.encoder", description=__doc__)
    parser.add_argument("data_directory", type=Path)
    parser.add_argument("work_directory", type=Path)
    parser.add_argument("--device", type=torch.device, default=get_default_device())
    args = parser.parse_args(arguments)
    args.work_directory.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(0)
    sides = load_training_sides(args.data_directory / "train")
    features = extract_tokens(sides.sample, *fit_tokenizer(sides.sample[::2]))
    print(f"extracted {len(features.counts.values):,} counts from {len(sides):,} sides", flush=True)
    masks = sides.fold != np.arange(-1, FOLD_COUNT)[:, None]  # all sides, then all but each fold
    bundled, *fold_encoders = fit_encoders(sides, features, masks, args.device)
    save_arrays(args.work_directory / "strength.npz", FILE_FORMAT, {}, bundled.to_arrays("encoder"))
    outputs = compute_out_of_fold_outputs(sides, bundled, fold_encoders)
    save_outputs(args.work_directory / "token-outputs-19.npz", sides, *outputs)
    print("wrote strength.npz and token-outputs-19.npz", flush=True)


if __name__ == "__main__":
    main()
