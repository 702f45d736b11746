"""`gostyle analyze --all`: a page for each player, and an index."""

import argparse
import json
from pathlib import Path
from typing import Any

from gostyle.analysis.club import PlayerEstimate, fit_trend, map_player_samples
from gostyle.analysis.player_list import PlayerSummary, summarize_players
from gostyle.analysis.profile import analyze
from gostyle.cli.arguments import InputPath
from gostyle.cli.errors import UsageError
from gostyle.cli.files import filter_each_player
from gostyle.cli.output_checks import check_outputs, get_paths
from gostyle.cli.progress import show_progress
from gostyle.errors import NoUsableGamesError
from gostyle.records.games import Games
from gostyle.report.club import INDEX_FILE_NAME, format_club_table, get_page_file_name, render_club_index
from gostyle.report.terminal import escape_for_terminal
from gostyle.report.text import format_count
from gostyle.storage import open_atomic

_OWN_PAGE_MARKER = b"Made by gostyle"  # in the footer of base.html


def write_club_pages(games: Games, args: argparse.Namespace, analyze_options: dict[str, Any]) -> None:
    sides = filter_each_player(games, args, with_last=False)  # `analyze` takes `last` itself
    min_games, directory = args.min_games or 1, Path(args.html)
    if not (summaries := summarize_players(sides, min_games)):
        raise NoUsableGamesError(f"no named player has {format_count(min_games, 'game')}")
    page_paths = {summary.player: directory / get_page_file_name(summary.player) for summary in summaries}
    index_path = directory / INDEX_FILE_NAME
    directory.mkdir(parents=True, exist_ok=True)
    _check_pages([index_path, *page_paths.values()], args)

    def write_page(summary: PlayerSummary, sample: Games, thread_count: int) -> PlayerEstimate:
        try:
            profile = analyze(sample, workers=thread_count, **analyze_options)
        except NoUsableGamesError as error:
            return PlayerEstimate(summary, error=str(error))
        with open_atomic(page_paths[summary.player]) as file:
            file.write(profile.to_html().encode())
        return PlayerEstimate(summary, profile.rank, fit_trend(profile.history))

    rows = []
    with show_progress("Analyzing", "player", total=len(summaries)) as update_count:
        for row in map_player_samples(write_page, sides, min_games, args.workers):
            rows.append(row)
            update_count(len(rows))
    if not (page_count := sum(row.estimate is not None for row in rows)):
        raise NoUsableGamesError(f"no player has a usable game; {rows[0].summary.player}: {rows[0].error}")
    with open_atomic(index_path) as file:
        file.write(render_club_index(rows).encode())

    if args.json:
        records = [
            row.to_dict() | {"page": row.estimate and page_paths[row.summary.player].name} for row in rows
        ]
        print(json.dumps(records, indent=2))
    else:
        print(format_club_table(rows))
        print(escape_for_terminal(f"{index_path} links {format_count(page_count, 'page')}."))


def _check_pages(paths: list[Path], args: argparse.Namespace) -> None:
    """The user named only the directory, so a file in it is replaced only if it is an earlier report."""
    check_outputs(list(map(str, paths)), get_paths(args, InputPath))
    for path in paths:
        if path.exists() and not (path.is_file() and _OWN_PAGE_MARKER in path.read_bytes()):
            raise UsageError(f"{path} is not a gostyle report, so it is not overwritten")
