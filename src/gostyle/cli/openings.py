"""Shows a player's usual first moves and corner sequences by colour, with counts and win rates."""

import argparse
import json

from gostyle.analysis.openings import DEFAULT_DEPTH, find_openings
from gostyle.cli.arguments import OutputPath, add_input_arguments, add_workers_argument, parse_positive_int
from gostyle.cli.files import open_output, read_unfiltered_games
from gostyle.cli.output_checks import is_standard_output
from gostyle.cli.player_selection import add_player_arguments, select_player
from gostyle.cli.progress import show_progress
from gostyle.report.openings import format_openings, format_openings_sgf


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_arguments(parser)
    add_player_arguments(parser)
    parser.add_argument(
        "--depth",
        type=parse_positive_int,
        default=DEFAULT_DEPTH,
        metavar="N",
        help=f"follow sequences for N moves ({DEFAULT_DEPTH})",
    )
    parser.add_argument(
        "--min-count",
        type=parse_positive_int,
        metavar="N",
        help="exclude moves played fewer than N times (2%% of the games, and at least 2)",
    )
    parser.add_argument("--sgf", type=OutputPath, metavar="FILE", help="export the trees as SGF")
    parser.add_argument("--json", action="store_true", help="write the trees as JSON")
    add_workers_argument(parser)


def run(args: argparse.Namespace) -> None:
    selection = select_player(read_unfiltered_games(args), args)
    with show_progress("Searching"):
        openings = find_openings(
            selection.sample,
            selection.names,
            depth=args.depth,
            min_count=args.min_count,
            workers=args.workers,
        )
    if args.sgf:
        with open_output(args.sgf) as file:
            file.write(format_openings_sgf(openings))
    if args.json:
        print(json.dumps(openings.to_dict(), indent=2))
    elif not is_standard_output(args.sgf):
        print(format_openings(openings))
