"""Reading the input games, reporting their problems, and opening the output."""

import argparse
import re
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import IO

import numpy as np

from gostyle.cli.arguments import get_filters
from gostyle.cli.output_checks import is_standard_output
from gostyle.cli.progress import show_progress
from gostyle.cli.text import print_diagnostic
from gostyle.errors import NoUsableGamesError
from gostyle.records.games import Games
from gostyle.records.read import read_games
from gostyle.records.table import Problem
from gostyle.report.text import format_count
lazy from gostyle.analysis.player_list import select_newest_sides
lazy from gostyle.storage import open_atomic

MAX_LISTED_PROBLEMS = 10


def read_input_games(args: argparse.Namespace) -> Games:
    """Read `args.paths`, report their problems and apply the filters. At least one game is returned."""
    return apply_filters(read_unfiltered_games(args), args)


def get_input_source(args: argparse.Namespace) -> list[str] | Games:
    """Return the paths, for a command that streams them; or the loaded games, if a filter is set."""
    return read_input_games(args) if get_filters(args) else args.paths


def apply_filters(games: Games, args: argparse.Namespace, *, with_last: bool = True) -> Games:
    """Return the `games` that match the filter options. Raise NoUsableGamesError if none does.

    A command that selects players passes their sample, so that `--last` and `--opponent` refer to them.
    """
    filters = {name: value for name, value in get_filters(args).items() if with_last or name != "last"}
    if not filters:
        return games
    if ("since" in filters or "until" in filters) and (undated_count := int(np.isnat(games.dates).sum())):
        print_diagnostic(f"warning: excluding {format_count(undated_count, 'game')} without a date")
    if not len(selected := games.filter(**filters)):
        options = " and ".join(f"--{name}" for name in filters if name != "last")
        raise NoUsableGamesError(f"none of {format_count(len(games), 'game')} matches {options}")
    return selected


def filter_each_player(games: Games, args: argparse.Namespace, *, with_last: bool = True) -> Games:
    """Apply the filters so that `--last` and `--opponent` refer to each player's own games."""
    if args.opponent:  # on a collection, this filter would keep the opponent's side too
        games = games.player_sides()
    games = apply_filters(games, args, with_last=False)
    return select_newest_sides(games, args.last) if with_last and args.last else games


def read_unfiltered_games(args: argparse.Namespace) -> Games:
    """Read `args.paths` and report their problems. Raise NoUsableGamesError if they hold no game."""
    with show_progress("Reading") as update_count:
        games = read_games(args.paths, progress=update_count)
    report_problems(args, len(games), games.problems)
    return games


def report_problems(args: argparse.Namespace, game_count: int, problems: Sequence[Problem]) -> None:
    """Print the first `problems` on standard error, and counts of the rest by category.

    Raise NoUsableGamesError if `game_count` is 0.
    """
    if not game_count and len(problems) == 1:
        raise NoUsableGamesError(str(problems[0]))
    listed_count = len(problems) if args.all_problems else MAX_LISTED_PROBLEMS
    for problem in problems[:listed_count]:
        print_diagnostic(f"warning: {problem}")
    if unlisted := problems[listed_count:]:
        print_diagnostic(
            f"warning: {format_count(len(unlisted), 'more problem')}, which --all-problems lists:"
        )
        _print_problem_categories(unlisted)
    if not game_count:
        location = args.paths[0] if len(args.paths) == 1 else f"these {len(args.paths):,} paths"
        raise NoUsableGamesError(
            f"no game in {location} could be read"
            if problems
            else f"no SGF, GIB, NGF or UGF files in {location}"
        )


def _print_problem_categories(problems: Sequence[Problem]) -> None:
    """Reasons are in one category if they differ only in numbers, coordinates and bracketed details."""
    categories = [re.sub(r"\b[A-Z]?\d[\d,]*|\(.*\)|\[.*\]", "", problem.reason) for problem in problems]
    first_examples = dict(zip(reversed(categories), reversed(problems), strict=True))
    most_common = Counter(categories).most_common(MAX_LISTED_PROBLEMS)
    for category, count in most_common:
        print_diagnostic(f"  {count:,} like {first_examples[category]}")
    if other_count := len(problems) - sum(count for _, count in most_common):
        print_diagnostic(f"  {other_count:,} of other kinds")


@contextmanager
def open_output(path: str | None) -> Iterator[IO[bytes]]:
    """Open `path` for an atomic write, or standard output if `path` is None or names it."""
    if path is None or is_standard_output(path):
        sys.stdout.flush()
        yield sys.stdout.buffer
        return
    with open_atomic(path) as file:
        yield file
