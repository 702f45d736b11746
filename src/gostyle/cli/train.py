"""Learns a rank scale from a few hundred ranked games or more, for gostyle analyze --model."""

import argparse
from pathlib import Path

from gostyle.analysis.rank.fitting import RankOutlier
from gostyle.analysis.rank.model import RankModel
from gostyle.cli.arguments import OutputPath, add_input_arguments, add_workers_argument
from gostyle.cli.files import read_input_games
from gostyle.cli.progress import show_progress
from gostyle.records.rank import Rank
from gostyle.report.terminal import escape_for_terminal, format_table

MAX_LISTED_OUTLIERS = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_arguments(parser)
    parser.add_argument(
        "-o", "--output", type=OutputPath, metavar="FILE", required=True, help="where to save the model"
    )
    parser.add_argument("--name", help="the name of the scale (default: the file's name)")
    add_workers_argument(parser)


def _format_outliers(outliers: list[RankOutlier]) -> list[str]:
    rows = [
        (
            item.player or "(no name)",
            item.recorded_rank,
            item.estimated_rank,
            len(item.sources),
            item.sources[0],
        )
        for item in outliers[:MAX_LISTED_OUTLIERS]
    ]
    header = "player", "recorded", "estimated", "games", "first game"
    lines = ["", "Recorded ranks that contradict the play, and were left out:"]
    lines += format_table([header, *rows], "<>>><")
    if len(outliers) > len(rows):
        lines.append(f"and {len(outliers) - len(rows):,} more; RankModel.fit lists all in outliers_")
    return lines


def run(args: argparse.Namespace) -> None:
    games = read_input_games(args)
    with show_progress("Learning"):
        model = RankModel(args.name or Path(args.output).stem).fit(games, workers=args.workers)
    model.save(args.output)

    lowest, highest = map(Rank, model.span_)
    reasons = ", ".join(f"{count:,} {reason}" for reason, count in model.left_out_.items())
    print(escape_for_terminal(f"Saved the {model.name} scale, from {lowest} to {highest}, in {args.output}"))
    print(f"{model.n_sides_:,} sides of games used{f'; left out: {reasons}' if reasons else ''}")
    print("\nError in ranks, on players left out of the fit:")
    rows = [
        (item.games, f"{item.samples:,}", f"{item.rmse:.2f}", f"{item.bias:+.2f}", f"{item.coverage:.0%}")
        for item in model.held_out_
    ]
    header = "games", "samples", "RMSE", "bias", "in the 90% interval"
    print("\n".join(format_table([header, *rows], ">>>>>")))
    if model.outliers_:
        print("\n".join(_format_outliers(model.outliers_)))
