"""The options that choose a player and a rank scale."""

import argparse
from typing import NamedTuple

import numpy as np

from gostyle.analysis.selection import AmbiguousPlayerError, find_default_player
from gostyle.cli.arguments import InputPath
from gostyle.cli.files import apply_filters
from gostyle.cli.text import print_diagnostic
from gostyle.errors import NoUsableGamesError, UnknownPlayerError
from gostyle.records.games import Games
lazy from gostyle.analysis.rank.model import SCALES, RankModel


class PlayerSelection(NamedTuple):
    sample: Games
    """The player's games that match the filters."""
    names: list[str] | None
    """The accounts that have a game in `sample`, or None if only `--color` chose the side."""
    games: Games
    """The collection without the player's games that do not match the filters."""


def add_player_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--player",
        action="append",
        metavar="NAME",
        help="repeat it for several accounts (default: whoever is in most of the games)",
    )
    parser.add_argument(
        "--color",
        choices=("black", "white"),
        type=str.lower,
        help="the player's games with this color; without --player, this side of every game",
    )


def add_scale_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_mutually_exclusive_group()
    group.add_argument("--scale", choices=SCALES, type=str.lower, help="the server whose ranks to use (kgs)")
    group.add_argument(
        "--model", type=InputPath, metavar="FILE", help="use the scale that gostyle train saved"
    )


def load_rank_model(args: argparse.Namespace) -> RankModel | None:
    return RankModel.load(args.model) if args.model else None


def select_player(games: Games, args: argparse.Namespace, *, with_last: bool = True) -> PlayerSelection:
    """Apply `--player`, `--color` and the filters to the unfiltered `games`."""
    names = args.player
    if names is None and args.color is None:
        names = [find_default_name(games, args)]
    all_sides = sample = games.both_sides() if names is None else games.played_by(names)
    if args.color and not len(sample := sample.played_as(args.color)):
        raise NoUsableGamesError(f"{', '.join(names)} has no game as {args.color}")
    sample = apply_filters(sample, args, with_last=with_last)

    if names is not None:
        names = get_account_names(sample, names)
    elif (name_count := len(_get_names(sample))) > 1:
        print_diagnostic(
            f"warning: {args.color} is {name_count:,} different players in these games; --player names one"
        )
    is_kept = np.ones(len(games), bool)
    is_kept[games.get_indices(all_sides)] = False
    is_kept[games.get_indices(sample)] = True
    return PlayerSelection(sample, names, games[is_kept])


def _get_names(games: Games) -> set[str]:
    all_names = games.player_names
    return {all_names[i] for i in np.unique(games.both_sides().player_ids).tolist() if i >= 0}


def get_account_names(games: Games, names: list[str]) -> list[str]:
    """Return those of `names` that have a game in `games`, as the records spell them."""
    present_names = _get_names(games)
    return [name for name in map(games.spelling, names) if name in present_names]


def find_default_name(games: Games, args: argparse.Namespace) -> str:
    """Return the player who is in most of the games within the date and size filters, and say so."""
    # Not --opponent, after which the opponent would be in as many games as the player.
    in_range = games.filter(since=args.since, until=args.until, size=args.size)
    try:
        name = find_default_player(in_range if len(in_range) else games)
    except AmbiguousPlayerError as error:
        candidates = ", ".join(f"{name!r} ({count:,})" for name, count in error.candidates)
        raise UnknownPlayerError(
            f"name the player with --player, since nobody stands out;"
            f" those with the most games are {candidates}"
        ) from None
    except UnknownPlayerError:
        raise UnknownPlayerError(
            "the records name no players; choose a side with --color black or --color white"
        ) from None
    print_diagnostic(f"Taking {name}, who is in most of the games; --player names another.")
    return name
