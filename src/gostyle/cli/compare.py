"""Compares two players: their ranks, styles and traits, their games against each other, and a handicap."""

import argparse
import json

from gostyle.analysis.comparison import compare_players
from gostyle.cli.arguments import OutputPath, add_input_arguments, add_workers_argument
from gostyle.cli.files import apply_filters, open_output, read_unfiltered_games
from gostyle.cli.output_checks import is_standard_output
from gostyle.cli.player_selection import (
    add_scale_arguments,
    find_default_name,
    get_account_names,
    load_rank_model,
)
from gostyle.cli.progress import show_progress
from gostyle.errors import NoUsableGamesError
from gostyle.report.comparison import format_comparison, render_comparison_page
from gostyle.report.terminal import escape_for_terminal


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_arguments(parser, last_help="profile each player's N newest games", with_opponent=False)
    parser.add_argument(
        "--player",
        action="append",
        metavar="NAME",
        help="repeat it for several accounts (default: whoever is in most of the games)",
    )
    parser.add_argument(
        "--opponent",
        dest="other_player",  # not a filter
        action="append",
        required=True,
        metavar="NAME",
        help="the other player; repeat it for several accounts",
    )
    add_scale_arguments(parser)
    parser.add_argument("--json", action="store_true", help="write every fact as JSON")
    parser.add_argument("--html", type=OutputPath, metavar="FILE", help="also write the comparison as a page")
    add_workers_argument(parser)


def run(args: argparse.Namespace) -> None:
    model = load_rank_model(args)
    all_games = read_unfiltered_games(args)
    games = apply_filters(all_games, args, with_last=False)
    accounts = []
    for names in (args.player or [find_default_name(all_games, args)], args.other_player):
        game_count = len(all_games.played_by(names))  # raises for an unknown name
        if not (remaining_names := get_account_names(games, names)):
            raise NoUsableGamesError(f"the filters exclude all games of {', '.join(names)} ({game_count:,})")
        accounts.append(remaining_names)
    with show_progress("Analyzing"):
        comparison = compare_players(
            games, accounts[0], accounts[1], args.scale, model, last=args.last, workers=args.workers
        )
    if args.html:
        with open_output(args.html) as file:
            file.write(render_comparison_page(comparison).encode())
    if args.json:
        print(json.dumps(comparison.to_dict(), indent=2))
    elif not is_standard_output(args.html):
        print(format_comparison(comparison))
        if args.html:
            print("\n" + escape_for_terminal(f"The page is in {args.html}."))
