"""Renders the result of a position search as terminal text."""

from collections.abc import Mapping, Sequence

import numpy as np

from gostyle.patterns.position_search import Frequency, PositionMatches
from gostyle.report.terminal import format_table
from gostyle.report.text import format_count

MAX_YEAR_ROWS = 15
"""More years than this are grouped by decade, and the earliest decades are merged."""


def format_matches(matches: PositionMatches, point_count: int, game_count: int) -> str:
    """Return the lettered diagram, its continuations and frequencies, and its `game_count` newest games."""
    sections = [matches.to_text(point_count)]
    if len(matches):
        sections += [
            _format_frequencies("year", _group_years(matches.by_year())),
            _format_frequencies("rank of X", {str(rank): value for rank, value in matches.by_rank().items()}),
            _format_games(matches, game_count),
        ]
    return "\n\n".join(filter(None, sections))


def _group_years(frequencies: Mapping[int, Frequency]) -> dict[str, Frequency]:
    if len(frequencies) <= MAX_YEAR_ROWS:
        return {str(year): frequency for year, frequency in frequencies.items()}
    first_decade = max(frequencies) // 10 - MAX_YEAR_ROWS + 2
    groups: dict[str, Frequency] = {}
    for year, frequency in frequencies.items():
        name = f"{year // 10}0s" if year // 10 >= first_decade else f"before {first_decade}0"
        total = groups.get(name, Frequency(0, 0))
        groups[name] = Frequency(total.count + frequency.count, total.games + frequency.games)
    return groups


def _format_frequencies(heading: str, frequencies: Mapping[str, Frequency]) -> str:
    rows = [(name, f"{f.count:,}", f"{f.games:,}", f"{f.fraction:.1%}") for name, f in frequencies.items()]
    return "\n".join(format_table([(heading, "games", "of", ""), *rows], "<>>>")) if rows else ""


def _format_games(matches: PositionMatches, game_count: int) -> str:
    """List each game once, with its first match."""
    order = np.lexsort((matches.move_number, matches.game))
    first_matches = order[np.diff(matches.game[order], prepend=-1) != 0]
    dates = matches.games[matches.game[first_matches]].dates.view(np.int64)  # NaT is the minimum
    rows: list[Sequence[object]] = [("date", "black", "white", "winner", "X", "move", "source")]
    for index in first_matches[np.argsort(~dates, kind="stable")[:game_count]].tolist():
        game = matches.games[int(matches.game[index])]
        header = (value or "-" for value in (game.date, game.black, game.white, game.winner))
        rows.append((*header, " BW"[matches.x_color[index]], matches.move_number[index], game.source))
    lines = format_table(rows, "<<<<<><")
    if hidden_count := len(first_matches) - len(rows) + 1:
        lines.append(f"({format_count(hidden_count, 'more game')}; --games N or --json lists them)")
    return "\n".join(lines)
