"""Finds a position in the games, and shows its continuations, its frequency and its games.

In the diagram, X and O are stones, . is empty, x is X or empty, o is O or empty, ? is anything, and | and -
are edges. A diagram from Sensei's Library can be pasted as it is.
"""

import argparse
import json
import sys
from pathlib import Path

lazy import chardet

from gostyle.cli.arguments import (
    InputPath,
    OutputPath,
    add_input_arguments,
    add_workers_argument,
    parse_positive_int,
)
from gostyle.cli.files import apply_filters, open_output, read_unfiltered_games
from gostyle.cli.output_checks import is_standard_output
from gostyle.cli.progress import show_progress
from gostyle.cli.text import print_diagnostic
from gostyle.errors import GostyleError
from gostyle.patterns.diagram import MAX_DIAGRAM_LENGTH
from gostyle.patterns.position_diagram import PositionDiagram, parse_position_diagram
from gostyle.patterns.position_search import DISPLAYED_POINT_COUNT, search_position
from gostyle.report.search import format_matches
from gostyle.report.text import format_count


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_arguments(parser)
    parser.add_argument(
        "--diagram", required=True, type=InputPath, metavar="FILE", help="the position; - is standard input"
    )
    parser.add_argument(
        "--player", action="append", metavar="NAME", help="search this player's games, with the player as X"
    )
    parser.add_argument(
        "--moves",
        type=parse_positive_int,
        default=DISPLAYED_POINT_COUNT,
        metavar="N",
        help=f"letter the N most frequent points ({DISPLAYED_POINT_COUNT}; at most 24)",
    )
    parser.add_argument(
        "--games", type=parse_positive_int, default=10, metavar="N", help="list the N newest games (10)"
    )
    parser.add_argument("--json", action="store_true", help="write every continuation and match as JSON")
    parser.add_argument("--svg", type=OutputPath, metavar="FILE", help="draw the lettered diagram")
    add_workers_argument(parser)


def run(args: argparse.Namespace) -> None:
    if args.diagram == "-" and "-" in args.paths:
        raise GostyleError("standard input cannot hold both the games and the diagram")
    diagram = _read_diagram(args.diagram)
    games = read_unfiltered_games(args)
    games = apply_filters(games.played_by(args.player) if args.player else games, args)
    distinct_games = games.distinct()
    if duplicate_count := len(games) - len(distinct_games):
        print_diagnostic(f"Skipping {format_count(duplicate_count, 'duplicate game')}.")
    with show_progress("Searching") as update_count:
        matches = search_position(distinct_games, diagram, args.workers, progress=update_count)
    if args.svg:
        with open_output(args.svg) as file:
            file.write(matches.to_svg(args.moves).encode())
    if args.json:
        print(json.dumps(matches.to_dict(), indent=2))
    elif not is_standard_output(args.svg):
        print(format_matches(matches, args.moves, args.games))


def _read_diagram(path: str) -> PositionDiagram:
    with sys.stdin.buffer if path == "-" else Path(path).open("rb") as file:
        content = file.read(MAX_DIAGRAM_LENGTH + 1)
    if len(content) > MAX_DIAGRAM_LENGTH:
        raise GostyleError(f"{path}: a diagram has at most {MAX_DIAGRAM_LENGTH:,} bytes")
    encoding = "ascii" if content.isascii() else chardet.detect(content)["encoding"]
    try:
        return parse_position_diagram(content.decode(encoding or "utf-8", "replace"))
    except GostyleError as error:
        raise GostyleError(f"{path}: {error}") from None
