"""Trains the move network of one board size, and resumes from the checkpoint in the work directory."""

import argparse
from pathlib import Path

import numpy as np
import torch

from gostyle.models.bundle import FILE_FORMAT
from gostyle.storage import save_arrays
from training.move_network.dataset import LabelledMoves, encode_labelled_moves, encode_sides
from training.move_network.labels import load_labels
from training.move_network.module import Trunk
from training.move_network.point_loss import fit_point_loss_head
from training.move_network.trunk import SAMPLING_WEIGHTS, MoveSampler, TrunkTrainer
from training.sides import Sides, load_sides
from training.tensors import get_default_device

CHANNELS, BLOCK_COUNT = 32, 4


def draw_sides(weights: np.ndarray, count: int | None) -> np.ndarray:
    """Return the sorted indices of a weighted sample without replacement, or all if `count` is None."""
    return np.sort(np.argsort(np.random.default_rng(0).exponential(size=len(weights)) / weights)[:count])


def load_labelled_moves(sides: Sides, args: argparse.Namespace) -> LabelledMoves:
    labelled = encode_labelled_moves(
        sides, load_labels(args.work_directory, args.size), args.size, args.device
    )
    print(f"encoded {labelled.encoded.starts[-1]:,} labelled moves", flush=True)
    return labelled


def train_trunk(sides: Sides, args: argparse.Namespace) -> Trunk:
    trunk = Trunk(args.size, CHANNELS, BLOCK_COUNT)
    trainer = TrunkTrainer(trunk, args.work_directory / f"trunk-{args.size}.pt", args.batch_size, args.device)
    if trainer.elapsed_seconds.get("finetuning", 0) < args.finetuning_seconds:
        ranked = sides.take(~np.isnan(sides.rank))
        ranked = ranked.take(draw_sides(SAMPLING_WEIGHTS[ranked.source], args.max_sides))
        encoded = encode_sides(ranked.sample, args.size, args.device)
        print(f"encoded {encoded.starts[-1]:,} human moves", flush=True)
        human = MoveSampler(ranked, encoded, SAMPLING_WEIGHTS[ranked.source])
        trainer.run_stage("pretraining", args.pretraining_seconds, lambda progress: 1 - 0.4 * progress, human)
        # Labels are read as late as possible, so that labelling can run beside the pretraining.
        labelled = load_labelled_moves(sides, args)
        trainer.run_stage(
            "finetuning", args.finetuning_seconds, lambda progress: 0.6 * (1 - progress), human, labelled
        )
    return trunk.eval()


def parse_arguments(arguments: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m training.move_network", description=__doc__)
    parser.add_argument("data_directory", type=Path)
    parser.add_argument("work_directory", type=Path, help="holds the labels, and receives the results")
    parser.add_argument("--size", type=int, choices=[19, 9], default=19)
    parser.add_argument("--pretraining-seconds", type=float, default=400)
    parser.add_argument("--finetuning-seconds", type=float, default=240)
    parser.add_argument("--batch-size", type=int, default=4096)
    parser.add_argument("--max-sides", type=int, help="limits memory: a 19x19 side takes about 80 kB")
    parser.add_argument("--device", type=torch.device, default=get_default_device())
    return parser.parse_args(arguments)


def main(arguments: list[str] | None = None) -> None:
    args = parse_arguments(arguments)
    torch.manual_seed(0)
    torch.backends.cudnn.benchmark = True
    sides = load_sides(args.data_directory / "train", args.size)
    trunk = train_trunk(sides, args)
    head = fit_point_loss_head(trunk, load_labelled_moves(sides, args))
    arrays = trunk.export_arrays() | head.export_arrays("point_loss.layers")
    save_arrays(args.work_directory / f"moves-{args.size}.npz", FILE_FORMAT, {}, arrays)
    print(f"wrote moves-{args.size}.npz", flush=True)


if __name__ == "__main__":
    main()
