"""Lists who is in the games, with the ranks and dates of their records, or with estimated ranks."""

import argparse
import json
from collections.abc import Sequence
from typing import Any

from gostyle.analysis.player_list import PlayerSummary, summarize_players
from gostyle.cli.arguments import add_input_arguments, add_workers_argument, parse_positive_int
from gostyle.cli.errors import UsageError
from gostyle.cli.files import filter_each_player, open_output, read_unfiltered_games
from gostyle.cli.player_selection import add_scale_arguments, load_rank_model
from gostyle.cli.progress import show_progress
from gostyle.cli.text import print_diagnostic, write_csv
from gostyle.report.terminal import format_table
from gostyle.report.text import format_count
lazy from gostyle.analysis.club import ESTIMATE_FIELDS, estimate_players
lazy from gostyle.report.club import format_club_table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_arguments(parser, last_help="each player's N newest games")
    parser.add_argument(
        "--min-games", type=parse_positive_int, default=1, metavar="N", help="exclude players with fewer"
    )
    parser.add_argument("--estimate", action="store_true", help="estimate each player's rank and trend")
    add_scale_arguments(parser)
    add_workers_argument(parser)
    output_format = parser.add_mutually_exclusive_group()
    output_format.add_argument("--csv", action="store_true", help="write CSV")
    output_format.add_argument("--json", action="store_true", help="write JSON")


def run(args: argparse.Namespace) -> None:
    if (args.scale or args.model) and not args.estimate:
        raise UsageError(f"{'--scale' if args.scale else '--model'} needs --estimate")
    model = load_rank_model(args)
    games = read_unfiltered_games(args)
    sides = filter_each_player(games, args, with_last=not args.estimate)  # an estimate takes `last` itself
    summaries = summarize_players(sides, args.min_games)
    if not summaries:
        reason = f"nobody has {args.min_games:,} games" if args.min_games > 1 else "no player is named"
        print_diagnostic(f"{reason} in the {format_count(len(games), 'game')} read")

    if args.estimate:
        with show_progress("Estimating", "player", total=len(summaries)) as update_count:
            rows = estimate_players(
                sides,
                args.scale,
                model,
                min_games=args.min_games,
                last=args.last,
                workers=args.workers,
                progress=update_count,
            )
        if args.json or args.csv:
            _write_records(args, ESTIMATE_FIELDS, [row.to_dict() for row in rows])
        elif rows:
            print(format_club_table(rows))
    elif args.json or args.csv:
        _write_records(args, PlayerSummary._fields, [summary._asdict() for summary in summaries])
    elif summaries:
        cells = ([cell or "-" for cell in summary] for summary in summaries)
        print("\n".join(format_table([PlayerSummary._fields, *cells], "<>>>><<")))


def _write_records(args: argparse.Namespace, fields: Sequence[str], records: list[dict[str, Any]]) -> None:
    if args.json:
        print(json.dumps(records, indent=2))
        return
    with open_output(None) as file:
        write_csv(file, [fields, *(record.values() for record in records)])
