"""The club table, as text and as the index of the players' pages."""

import hashlib
import re
import unicodedata
from collections.abc import Sequence
from urllib.parse import quote

from gostyle.analysis.club import PlayerEstimate, Trend
from gostyle.report.terminal import escape_for_terminal, format_table
lazy from gostyle.report.charts import build_rank_axis
lazy from gostyle.report.templates import render_template

INDEX_FILE_NAME = "index.html"
TREND_LEGEND = (
    "The trend is the change in ranks over a player's dated games."
    " It is marked only if chance hardly explains it."
)
_MAX_STEM_LENGTH = 40
_RESERVED_STEM = re.compile(r"index|con|prn|aux|nul|(?:com|lpt)\d", re.IGNORECASE)  # ours, and Windows's


def get_page_file_name(player: str) -> str:
    """Return a portable file name that depends on `player` alone, and differs between players."""
    normalized = unicodedata.normalize("NFKC", player)
    stem = re.sub(r"[^\w-]+", "_", normalized).lstrip("-")[:_MAX_STEM_LENGTH]
    if stem != player or _RESERVED_STEM.fullmatch(stem):
        stem += "~" + hashlib.sha256(player.encode(errors="surrogatepass")).hexdigest()[:12]
    return f"{stem}.html"


def format_trend(trend: Trend | None) -> str:
    return "-" if trend is None else f"{trend.change:+z.1f} {trend.direction or ''}".rstrip()


def sort_by_estimate(rows: Sequence[PlayerEstimate]) -> list[PlayerEstimate]:
    """Return the strongest first, and players without an estimate last."""
    return sorted(rows, key=lambda row: -row.estimate.value if row.estimate else float("inf"))


def format_club_table(rows: Sequence[PlayerEstimate]) -> str:
    """Return the table as lines that are escaped for the terminal."""
    table: list[Sequence[object]] = [
        ("player", "games", "used", "recorded", "estimate", "90% interval", "trend")
    ]
    notes = []
    for row in sort_by_estimate(rows):
        summary, estimate = row.summary, row.estimate
        used, label, interval = (
            (estimate.n_games, estimate.label, estimate.interval) if estimate else (0, "-", "-")
        )
        table.append(
            (
                summary.player,
                summary.games,
                used,
                summary.rank or "-",
                label,
                interval,
                format_trend(row.trend),
            )
        )
        if row.error:
            notes.append(f"{summary.player}: {row.error}")
    if scale := next((row.estimate.scale for row in rows if row.estimate), None):
        notes += [f"Estimates are on the {scale} scale.", *[TREND_LEGEND] * any(row.trend for row in rows)]
    return "\n".join([*format_table(table, "<>>><<<"), "", *map(escape_for_terminal, notes)])


def render_club_index(rows: Sequence[PlayerEstimate]) -> str:
    """Return the HTML index, which links the page of each player who has an estimate."""
    estimates = [row.estimate for row in rows if row.estimate]
    return render_template(
        "club.html",
        rows=sort_by_estimate(rows),
        scale=estimates[0].scale,
        axis=build_rank_axis(estimates),
        get_link=lambda player: quote(get_page_file_name(player)),
        format_trend=format_trend,
        trend_legend=TREND_LEGEND,
    )
