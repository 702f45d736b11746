"""Draws a map of the players, on which those who play alike lie close, and lists their groups."""

import argparse
import warnings
from itertools import islice
from pathlib import Path

import numpy as np

from gostyle.analysis.player_map import MIN_PLAYERS
from gostyle.cli.arguments import OutputPath, add_input_arguments, add_workers_argument, parse_positive_int
from gostyle.cli.files import filter_each_player, open_output, read_unfiltered_games
from gostyle.cli.progress import show_progress
from gostyle.cli.text import print_diagnostic
from gostyle.errors import GostyleError
from gostyle.records.games import Games
from gostyle.report.plots.canvas import require_matplotlib
from gostyle.report.plots.player_map import map_players
from gostyle.report.terminal import format_table
from gostyle.report.text import format_count

_IMAGE_FORMATS = ("png", "svg", "pdf")
_DEFAULT_MIN_GAMES = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_arguments(parser, last_help="each player's N newest games")
    parser.add_argument(
        "-o",
        "--output",
        type=OutputPath,
        default="map.png",
        metavar="FILE",
        help="a .png, .svg or .pdf file (map.png)",
    )
    parser.add_argument(
        "--players",
        type=parse_positive_int,
        default=50,
        metavar="N",
        help="draw the N with the most games (50)",
    )
    parser.add_argument(
        "--min-games",
        type=parse_positive_int,
        metavar="N",
        help="exclude players with fewer (10, if three players remain)",
    )
    parser.add_argument(
        "--groups", type=parse_positive_int, metavar="N", help="the maximum number of groups (1 to 7)"
    )
    parser.add_argument("--kohonen", action="store_true", help="draw a Kohonen map, not principal components")
    add_workers_argument(parser)


def run(args: argparse.Namespace) -> None:
    image_format = Path(args.output).suffix.lower().removeprefix(".")
    if image_format not in _IMAGE_FORMATS:
        raise GostyleError(f"{args.output}: the name must end in .png, .svg or .pdf")
    if args.players < MIN_PLAYERS:
        raise GostyleError(f"--players must be at least {MIN_PLAYERS}, not {args.players}")
    require_matplotlib()
    with open_output(args.output) as file:
        samples = _select_players(read_unfiltered_games(args), args)
        with show_progress("Mapping"), warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", UserWarning)
            player_map = map_players(samples, args.groups, workers=args.workers)
            figure = player_map.plot_kohonen() if args.kohonen else player_map.plot()
            figure.savefig(file, format=image_format, dpi=130)

    font_warning = "no installed font has every character of the names; Noto Sans CJK may help"
    for message in sorted({font_warning if "Glyph" in str(w.message) else str(w.message) for w in caught}):
        print_diagnostic(f"warning: {message}")
    game_counts = [len(samples[name]) for name in player_map.names]
    if small_sample_count := sum(count < _DEFAULT_MIN_GAMES for count in game_counts):
        players = format_count(small_sample_count, "player")
        print_diagnostic(f"warning: chance places the {players} with under {_DEFAULT_MIN_GAMES} games")
    rows = sorted(zip(player_map.groups, player_map.names, game_counts, strict=True), key=lambda row: row[0])
    print("\n".join(format_table([("group", "player", "games"), *rows], "><>")))


def _select_players(games: Games, args: argparse.Namespace) -> dict[str, Games]:
    sides = filter_each_player(games, args).distinct()
    size = np.bincount(sides.sizes).argmax()  # board size would dominate any difference in style
    if excluded_count := len(np.unique(games.get_indices(sides[sides.sizes != size]))):
        print_diagnostic(f"leaving out {format_count(excluded_count, 'game')} not on {size}x{size}")
    games = sides[sides.sizes == size]
    samples = games.by_player(args.min_games or _DEFAULT_MIN_GAMES)
    if len(samples) < MIN_PLAYERS:
        if args.min_games:
            required = format_count(args.min_games, "game")
            raise GostyleError(f"a map needs {MIN_PLAYERS} players with {required}, not {len(samples)}")
        samples = games.by_player()
    if len(samples) > args.players:
        print_diagnostic(
            f"drawing the {args.players:,} of {len(samples):,} players with the most games (see --players)"
        )
    return dict(islice(samples.items(), args.players))
