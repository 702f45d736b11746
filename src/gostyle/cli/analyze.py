"""Tells a player's rank, style, traits and habits, and which professionals play most alike."""

import argparse
import json

from gostyle.analysis.profile import analyze
from gostyle.cli.arguments import (
    InputPath,
    OutputPath,
    add_input_arguments,
    add_workers_argument,
    parse_positive_int,
)
from gostyle.cli.errors import UsageError
from gostyle.cli.files import open_output, read_unfiltered_games
from gostyle.cli.output_checks import is_standard_output
from gostyle.cli.player_selection import (
    add_player_arguments,
    add_scale_arguments,
    load_rank_model,
    select_player,
)
from gostyle.cli.progress import show_progress
from gostyle.report.summary import format_summary
from gostyle.report.terminal import escape_for_terminal
lazy from gostyle.cli.club_pages import write_club_pages
lazy from gostyle.external.verification import KataGo
lazy from gostyle.report.review_sgf import format_review_sgf


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_arguments(parser, last_help="the N newest usable games (default: the recent ones)")
    add_player_arguments(parser)
    add_scale_arguments(parser)
    parser.add_argument("--json", action="store_true", help="write every fact as JSON")
    parser.add_argument(
        "--html", type=OutputPath, metavar="FILE", help="also write the report, a page with diagrams"
    )
    add_workers_argument(parser)
    group = parser.add_argument_group("the moves to review")
    group.add_argument("--sgf", type=OutputPath, metavar="FILE", help="also write them for an SGF editor")
    group.add_argument("--katago", type=InputPath, metavar="PROGRAM", help="verify them with your own KataGo")
    group.add_argument("--katago-model", type=InputPath, metavar="FILE", help="KataGo's network file")
    group = parser.add_argument_group("a whole club")
    group.add_argument(
        "--all", action="store_true", help="write a page for each player, and an index, into --html DIRECTORY"
    )
    group.add_argument("--min-games", type=parse_positive_int, metavar="N", help="exclude players with fewer")


def _check_option_combinations(args: argparse.Namespace) -> None:
    if (args.katago is None) != (args.katago_model is None):
        raise UsageError("--katago and --katago-model must be given together")
    if args.all:
        if not args.html or is_standard_output(args.html):
            raise UsageError("--all needs --html DIRECTORY; gostyle players --estimate prints a table")
        for option in ("player", "color", "sgf"):
            if getattr(args, option):
                raise UsageError(f"--{option} is not allowed with --all")
    elif args.min_games:
        raise UsageError("--min-games needs --all")


def run(args: argparse.Namespace) -> None:
    _check_option_combinations(args)
    options = {"scale": args.scale, "model": load_rank_model(args), "last": args.last}
    if args.katago is not None:
        options["katago"] = KataGo(args.katago, args.katago_model)
    games = read_unfiltered_games(args)
    if args.all:
        write_club_pages(games, args, options)
        return
    selection = select_player(games, args, with_last=False)
    with show_progress("Analyzing"):
        profile = analyze(selection.games, selection.names, color=args.color, workers=args.workers, **options)
    if args.html:
        with open_output(args.html) as file:
            file.write(profile.to_html().encode())
    if args.sgf:
        with open_output(args.sgf) as file:
            file.write(format_review_sgf(profile))
    if args.json:
        print(json.dumps(profile.to_dict(), indent=2))
    elif not (is_standard_output(args.html) or is_standard_output(args.sgf)):
        print(format_summary(profile))
        hint = f"The report is in {args.html}." if args.html else "--html FILE writes the full report."
        print(escape_for_terminal(hint))
        if args.sgf:
            print(escape_for_terminal(f"The moves to review are in {args.sgf}."))
