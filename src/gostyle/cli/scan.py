"""Writes a patternspec for each stone played, in Pachi's text form; or each player's vector, as CSV.

Files are read in batches, so a collection may be far larger than memory.
"""

import argparse
import zipfile
from collections.abc import Iterator
from itertools import batched
from typing import IO, cast

import numpy as np

from gostyle._core.common.threads import imap_threads
from gostyle._core.patterns.lines import StringTable, join_rows
from gostyle.cli.arguments import (
    InputPath,
    OutputPath,
    add_input_arguments,
    add_workers_argument,
    get_filters,
    parse_positive_int,
)
from gostyle.cli.files import (
    filter_each_player,
    get_input_source,
    open_output,
    read_unfiltered_games,
    report_problems,
)
from gostyle.cli.progress import show_progress
from gostyle.cli.text import format_csv_row, print_diagnostic, write_csv
from gostyle.errors import GostyleError
from gostyle.patterns.counts import fit_vocabulary
from gostyle.patterns.dictionary import ShapeDictionary
from gostyle.patterns.encoding import PatternCoder
from gostyle.patterns.jobs import Collection, Job, to_collection
from gostyle.patterns.scan import Column, Scan, scan
from gostyle.patterns.streaming import select_distinct_games
from gostyle.records.games import Games
from gostyle.records.read import iter_games
from gostyle.records.table import Problem

_VECTOR_DEFAULTS = {"patterns": 500, "norm": "share", "contiguity": False, "min_games": 1}
_CSV_CHUNK_ROWS = 500


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_arguments(parser)
    parser.add_argument(
        "-o", "--output", type=OutputPath, metavar="FILE", help="write here instead of to standard output"
    )
    add_workers_argument(parser)
    formats = parser.add_mutually_exclusive_group()
    formats.add_argument("--csv", action="store_true", help="put each move's source, number and point first")
    formats.add_argument(
        "--vectors", action="store_true", help="write a pattern vector for each player; duplicates count once"
    )

    group = parser.add_argument_group("the dictionary of shapes")
    origin = group.add_mutually_exclusive_group()
    origin.add_argument(
        "--shapes", type=InputPath, metavar="FILE", help="use a saved dictionary, or one of Pachi's"
    )
    origin.add_argument(
        "--min-count",
        type=parse_positive_int,
        default=20,
        metavar="N",
        help="build one of shapes seen N times (20)",
    )
    group.add_argument(
        "--save-shapes", type=OutputPath, metavar="FILE", help="save it; FILE.spat is in Pachi's format"
    )

    group = parser.add_argument_group("with --vectors")
    group.add_argument("--patterns", type=parse_positive_int, metavar="N", help="the number of columns (500)")
    group.add_argument("--norm", choices=["share", "linear", "log", "count"], help="the scale (share)")
    group.add_argument("--contiguity", action="store_true", help="distinguish moves that touch the last two")
    group.add_argument("--min-games", type=parse_positive_int, metavar="N", help="exclude players with fewer")
    parser.set_defaults(**_VECTOR_DEFAULTS)


def run(args: argparse.Namespace) -> None:
    for option, default in _VECTOR_DEFAULTS.items():
        if not args.vectors and getattr(args, option) != default:
            raise GostyleError(f"--{option.replace('_', '-')} needs --vectors")
    collection = _select_distinct_games(args) if args.vectors else to_collection(get_input_source(args))
    with open_output(args.output) as file:
        shapes = _load_or_build_dictionary(args, collection)
        if saves_for_pachi := (args.save_shapes or "").lower().endswith(".spat"):
            shapes = shapes.renumber_for_pachi()  # so that the output has the ids of the saved file
        (_write_vectors if args.vectors else _write_specs)(args, collection, shapes, file)
        if args.save_shapes:
            (shapes.to_pachi if saves_for_pachi else shapes.save)(args.save_shapes)


def _select_distinct_games(args: argparse.Namespace) -> Collection:
    if get_filters(args):
        return filter_each_player(read_unfiltered_games(args).distinct(), args)
    collection = to_collection(args.paths)
    if isinstance(collection, Games):
        return collection.distinct()
    with show_progress("Finding duplicates") as update_count:
        return select_distinct_games(cast(list[str], collection), update_count)


def _report_problems_once(args: argparse.Namespace, game_count: int, problems: list[Problem]) -> None:
    if not get_filters(args):  # filtered games were loaded, and their problems reported, at the start
        report_problems(args, game_count, problems)


def _load_or_build_dictionary(args: argparse.Namespace, collection: Collection) -> ShapeDictionary:
    if args.shapes:
        is_native_format = args.shapes.lower().endswith(".npz") or zipfile.is_zipfile(args.shapes)
        return (ShapeDictionary.load if is_native_format else ShapeDictionary.from_pachi)(args.shapes)
    with show_progress("Finding shapes") as update_count:
        return ShapeDictionary.from_games(
            collection, args.min_count, workers=args.workers, progress=update_count
        )


def _build_location_columns(moves: Scan) -> list[Column]:
    numbers = StringTable(
        b"%d," % number for number in range(max(25, int(moves.move_number.max(initial=0)) + 1))
    )
    return [
        (StringTable(f"{format_csv_row([game.source])},".encode() for game in moves.games), moves.game),
        (numbers, moves.move_number),
        (StringTable([b"", b"B,", b"W,"]), moves.color),
        (numbers, moves.row),
        (numbers, moves.col),
    ]


def _write_specs(
    args: argparse.Namespace, collection: Collection, shapes: ShapeDictionary, file: IO[bytes]
) -> None:
    problems: list[Problem] = []

    def iter_batches() -> Iterator[Games]:
        parts = iter_games(collection) if isinstance(collection, list) else collection
        for games in [parts] if isinstance(parts, Games) else parts:
            problems.extend(games.problems)
            yield from (games[batch] for batch in games.batches())

    def format_specs(games: Games) -> tuple[int, memoryview]:
        moves = scan(games, workers=1)
        location = _build_location_columns(moves) if args.csv else []
        return len(games), join_rows([*location, *shapes.spec_columns(moves)]).get_bytes()

    completed_count = 0
    with show_progress("Scanning", enabled=not file.isatty()) as update_count:
        for n_games, lines in imap_threads(format_specs, iter_batches(), args.workers):
            if args.csv and not completed_count:
                file.write(b"source,move_number,color,row,col,patternspec\n")
            # Under `python -u` a write can be partial without an error, and only the next one raises.
            file.writelines((lines[:-1], lines[-1:]))
            update_count(completed_count := completed_count + n_games)
    _report_problems_once(args, completed_count, problems)


def _write_vectors(
    args: argparse.Namespace, collection: Collection, shapes: ShapeDictionary, file: IO[bytes]
) -> None:
    coder, norm = PatternCoder(shapes, args.contiguity), None if args.norm == "count" else args.norm
    with show_progress("Choosing patterns") as update_count:
        job = Job(args.workers, progress=update_count)
        result = fit_vocabulary(collection, coder, args.patterns, job)
    _report_problems_once(args, job.game_count, result.problems)
    result.require_moves()
    vocabulary = result.vocabulary
    with show_progress("Counting") as update_count:
        counts = vocabulary.count_players(collection, Job(args.workers, progress=update_count))
    if not (players := counts.ranked(args.min_games)):
        print_diagnostic(f"nobody has {args.min_games:,} games" if counts.tallies else "no player is named")
    write_csv(file, [["player", "games", *map(str, vocabulary.patterns)]])
    for chunk in batched(players, _CSV_CHUNK_ROWS, strict=False):
        # Vectors come from small counts, so there are few distinct values to format.
        values, indices = np.unique(vocabulary.compute_player_vectors(chunk, norm), return_inverse=True)
        cells = np.array([b"%.10g" % value for value in values.tolist()], object)[indices]
        for player, row in zip(chunk, cells.tolist(), strict=True):
            file.write(b"%s,%s\n" % (format_csv_row([player.name, player.n_games]).encode(), b",".join(row)))
