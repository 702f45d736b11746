"""Argument types and options that several commands have in common."""

import argparse
import re
from typing import Any

from gostyle.errors import GostyleError
from gostyle.records.filters import parse_period

FILTER_NAMES = ("since", "until", "last", "size", "opponent")


class InputPath(str):
    """The `type` of an argument that names a file or directory to read."""


class OutputPath(str):
    """The `type` of an argument that names a file to write."""


def parse_positive_int(text: str) -> int:
    """The `type` of an option whose value is a count."""
    if not re.fullmatch(r"[0-9]{1,9}", text) or not int(text):
        raise argparse.ArgumentTypeError(f"expected a positive whole number, not {text!r}")
    return int(text)


def _parse_board_size(text: str) -> int:
    side, _, other_side = text.lower().partition("x")
    return parse_positive_int(side if side == other_side else text)


def _validate_date(text: str) -> str:
    try:
        parse_period("the value", text)
    except GostyleError as error:
        raise argparse.ArgumentTypeError(error) from None
    return text


def add_input_arguments(
    parser: argparse.ArgumentParser, *, last_help: str = "the N newest games", with_opponent: bool = True
) -> None:
    """Add the arguments that `read_input_games` reads: the paths, `--all-problems` and the filters."""
    parser.add_argument(
        "paths",
        nargs="+",
        type=InputPath,
        metavar="PATH",
        help="a game record, directory or archive; - is standard input",
    )
    parser.add_argument(
        "--all-problems", action="store_true", help="list every record that could not be read in full"
    )
    add_filter_arguments(parser, last_help=last_help, with_opponent=with_opponent)


def add_filter_arguments(
    parser: argparse.ArgumentParser, *, last_help: str, with_opponent: bool = True
) -> None:
    group = parser.add_argument_group("filters")
    group.add_argument(
        "--since", type=_validate_date, metavar="DATE", help="games from this year, month or day: 2025-03-01"
    )
    group.add_argument("--until", type=_validate_date, metavar="DATE", help="games up to and including DATE")
    group.add_argument("--last", type=parse_positive_int, metavar="N", help=last_help)
    group.add_argument(
        "--size", type=_parse_board_size, action="append", metavar="N", help="games on NxN; repeatable"
    )
    if with_opponent:
        group.add_argument(
            "--opponent", action="append", metavar="NAME", help="games against NAME; repeatable"
        )


def get_filters(args: argparse.Namespace) -> dict[str, Any]:
    """Return the filter options that are set, as keyword arguments of `Games.filter`."""
    return {name: value for name in FILTER_NAMES if (value := getattr(args, name, None)) is not None}


def add_workers_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--workers", type=parse_positive_int, metavar="N", help="threads (default: one for each core)"
    )
