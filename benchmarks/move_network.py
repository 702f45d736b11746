"""Measures the move network: how well it predicts moves, and how fast it is. Feeds docs/move-network.md.

python benchmarks/move_network.py prediction DATA
python benchmarks/move_network.py speed DATA --katago PROGRAM --katago-model FILE

DATA/check holds fox-pooled, fox-players, gtl, kgs-players, pro-players and ogs9-players, each as NAME.sgf.xz.
"""

import argparse
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from timing import time_interleaved

import gostyle
from gostyle._core.models.planes import encode_moves
from gostyle.analysis.evaluation import evaluate_sample
from gostyle.external.katago import KataGoClient, Query
from gostyle.models.move_network import load_trunk
from gostyle.records.rank import PROFESSIONAL

RANK_GROUPS = {  # the collection, and the lowest and highest rank value
    "Teaching Ladder, 30k to 20k": ("gtl", -29, -19),
    "Teaching Ladder, 19k to 13k": ("gtl", -18, -12),
    "Teaching Ladder, 12k to 7k": ("gtl", -11, -6),
    "Teaching Ladder, 6k to 1k": ("gtl", -5, 0),
    "KGS, 6d to 9d": ("kgs-players", 6, 9),
    "Professionals": ("pro-players", None, None),
}
POSITIONS_PER_SIDE, RANK_TABLE_SIDES = 10, 80
TIMED_GAMES, KATAGO_POSITIONS = 30, 100


def read_sides(data_directory: Path, name: str) -> gostyle.Games:
    return gostyle.read_games(data_directory / "check" / f"{name}.sgf.xz").both_sides()


def get_rank_values(sample: gostyle.Games) -> np.ndarray:
    return np.array([np.nan if rank is None else rank.value for rank in sample.ranks])


def draw_sides(sample: gostyle.Games, count: int) -> gostyle.Games:
    return sample[np.random.default_rng(0).permutation(len(sample))[:count]]


def report_top_accuracy(name: str, sample: gostyle.Games, position_count: int) -> None:
    """Print how often the played move is among the first choices of `predict_moves` at the recorded rank."""
    sample = draw_sides(sample[~np.isnan(get_rank_values(sample))], position_count // POSITIONS_PER_SIDE)
    trunk = load_trunk(int(sample.sizes[0]))
    codes, starts, move_indices, played, _ = encode_moves(sample.replay(), sample.sides, trunk.size)
    rows = np.random.default_rng(0).permutation(len(codes))[:position_count]
    ranks, matches = np.repeat(get_rank_values(sample), np.diff(starts))[rows], []
    for rank in np.unique(ranks):
        group = rows[ranks == rank]
        policies = trunk.predict_policies(codes[group], move_indices[group], rank)
        matches.append(np.argsort(-policies, axis=1, kind="stable")[:, :5] == played[group, None])
    hits = np.concatenate(matches)
    top_one, top_five = hits[:, 0].mean(), hits.any(axis=1).mean()
    print(f"{name}: top-1 {top_one:.1%}, top-5 {top_five:.1%} of {len(hits):,} moves", flush=True)


def report_rank_table(data_directory: Path, workers: int | None) -> None:
    """Print each policy's cross-entropy on each group's moves, in nats."""
    trunk = load_trunk(19)
    policy_count = trunk.policy_weights.shape[1]
    names = ["Pro" if rank >= PROFESSIONAL else str(gostyle.Rank(rank)) for rank in trunk.policy_ranks]
    print("| Players |", " | ".join(names), "| Engine |")
    for label, (name, lowest, highest) in RANK_GROUPS.items():
        sample = read_sides(data_directory, name)
        if lowest is not None:
            ranks = get_rank_values(sample)
            sample = sample[(lowest <= ranks) & (ranks <= highest)]
        features = evaluate_sample(draw_sides(sample, RANK_TABLE_SIDES), workers=workers).features
        losses = -features[:, -3 * policy_count : -2 * policy_count].mean(axis=0)
        cells = [f"**{loss:.3f}**" if loss == losses.min() else f"{loss:.3f}" for loss in losses]
        print(f"| {label} |", " | ".join(cells), "|", flush=True)


def report_prediction(args: argparse.Namespace) -> None:
    for name in "fox-pooled", "ogs9-players":
        report_top_accuracy(name, read_sides(args.data_directory, name), args.positions)
    report_rank_table(args.data_directory, args.workers)


def report_speed(args: argparse.Namespace) -> None:
    sample = draw_sides(read_sides(args.data_directory, "fox-players"), TIMED_GAMES)
    move_count = len(gostyle.evaluate_moves(sample))
    # Each round has its own game, since KataGo caches the positions that it has seen.
    queries = (
        Query(game.moves, turns=range(20, 20 + KATAGO_POSITIONS))
        for game in sample[sample.n_moves > 20 + KATAGO_POSITIONS]
    )
    with KataGoClient(args.katago, args.katago_model, threads=1) as client:
        list(client.analyze([Query([])]))  # waits until the network is loaded
        seconds = time_interleaved(
            5,
            gostyle=lambda: gostyle.evaluate_moves(sample, workers=1),
            katago=lambda: list(client.analyze([next(queries)])),
        )
    ours, theirs = 1e3 * seconds["gostyle"] / move_count, 1e3 * seconds["katago"] / KATAGO_POSITIONS
    print(f"evaluate_moves {ours:.3f} ms a move, KataGo {theirs:.2f} ms a position: {theirs / ours:.1f}x")

    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "games.sgf")
        path.write_text("".join(map(format_record, sample)))
        run = partial(subprocess.run, check=True, capture_output=True)
        seconds = time_interleaved(
            9,
            numpy=partial(run, [sys.executable, "-c", "import numpy"]),
            analyze=partial(run, [sys.executable, "-m", "gostyle", "analyze", path, "--player", "subject"]),
        )
    ours, theirs = seconds["analyze"], seconds["numpy"]
    print(f"analyze, {move_count:,} moves: {ours:.2f} s, import numpy {theirs:.3f} s: {ours / theirs:.1f}x")


def format_record(game: gostyle.Game) -> str:
    """Return an even game as SGF, with "subject" on the player's side."""
    nodes = (
        f";{color}[{chr(97 + point[1]) + chr(97 + point[0]) if point else ''}]" for color, point in game.moves
    )
    return f"(;SZ[19]P{game.side}[subject]{''.join(nodes)})\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(required=True)
    prediction, speed = commands.add_parser("prediction"), commands.add_parser("speed")
    for command, report in (prediction, report_prediction), (speed, report_speed):
        command.add_argument("data_directory", type=Path)
        command.set_defaults(report=report)
    prediction.add_argument(
        "--positions", type=int, default=15_000, help="the sample size of each top-1 figure"
    )
    prediction.add_argument("--workers", type=int)
    speed.add_argument("--katago", default="katago")
    speed.add_argument("--katago-model", required=True)
    args = parser.parse_args()
    args.report(args)


if __name__ == "__main__":
    main()
