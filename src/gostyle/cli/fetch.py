"""Downloads a player's newest finished games, at one request a second. A second run adds the new ones."""

import argparse
import json
import shlex

from gostyle.cli.arguments import add_filter_arguments, get_filters
from gostyle.cli.progress import show_progress
from gostyle.cli.text import print_diagnostic
from gostyle.external.ogs import DEFAULT_GAME_COUNT, DEFAULT_SERVER_URL, SERVERS, FetchResult, fetch_games
from gostyle.report.terminal import escape_for_terminal
from gostyle.report.text import format_count


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("server", choices=SERVERS, type=str.lower, help="the Go server")
    parser.add_argument("name", metavar="NAME", help="the user name, in any case")
    parser.add_argument(
        "-o", "--output", metavar="DIRECTORY", required=True, help="where to write a file for each game"
    )
    parser.add_argument("--server-url", metavar="URL", help=f"use this host instead of {DEFAULT_SERVER_URL}")
    parser.add_argument("--json", action="store_true", help="write the outcome as JSON")
    add_filter_arguments(parser, last_help=f"the N newest games ({DEFAULT_GAME_COUNT})")
    parser.set_defaults(last=DEFAULT_GAME_COUNT)


def run(args: argparse.Namespace) -> int:
    with show_progress("Fetching", total=args.last) as update_count:
        result = fetch_games(
            args.server,
            args.name,
            args.output,
            **get_filters(args),
            server_url=args.server_url,
            progress=update_count,
        )
    for problem in result.problems:
        print_diagnostic(f"warning: {problem}")
    if args.json:
        print(json.dumps(_to_json(result), indent=2))
    else:
        print("\n".join(map(escape_for_terminal, _format_result(result, args.output))))
    return 1 if result.problems else 0


def _to_json(result: FetchResult) -> dict[str, object]:
    return {
        "player": result.player,
        "downloaded": list(map(str, result.downloaded)),
        "existing": list(map(str, result.existing)),
        "skipped": result.skipped,
        "problems": [{"source": problem.source, "reason": problem.reason} for problem in result.problems],
    }


def _format_result(result: FetchResult, directory: str) -> list[str]:
    existing = f"; {len(result.existing):,} already there" if result.existing else ""
    lines = [f"{result.player}: {format_count(len(result.downloaded), 'new game')} in {directory}{existing}"]
    if result.skipped:
        lines.append(
            "Skipped: " + ", ".join(f"{count:,} {reason}" for reason, count in result.skipped.items())
        )
    if result.problems:
        lines.append(
            f"{format_count(len(result.problems), 'download')} failed; run the command again to retry"
        )
    if result.downloaded or result.existing:
        command = ["gostyle", "analyze", directory, f"--player={result.player}", "--html", "report.html"]
        lines.append(f"Next: {shlex.join(command)}")
    return lines
