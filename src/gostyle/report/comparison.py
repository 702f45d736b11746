"""A comparison of two players, as text and as a page."""

from collections.abc import Sequence

from gostyle.analysis.comparison import MAX_HANDICAP_STONES, Comparison, HandicapSuggestion, HeadToHeadGame
from gostyle.analysis.move_batch import PHASES
from gostyle.analysis.rank.model import RankEstimate
from gostyle.analysis.style.model import POLES
from gostyle.report import wording
from gostyle.report.terminal import escape_for_terminal, format_table
from gostyle.report.text import format_count, shorten_sources
lazy from gostyle.report.charts import build_rank_axis
lazy from gostyle.report.templates import render_template

MAX_TERMINAL_GAMES, MAX_PAGE_GAMES = 10, 1000
GAME_COLUMNS = ("date", "black", "board", "handicap", "winner", "file")


def describe_handicap(handicap: HandicapSuggestion) -> str:
    if handicap.black is None:
        return f"An even game, with komi {handicap.komi}"
    stones = f"{handicap.stones} stones" if handicap.stones else "no stones"
    return f"{handicap.black} takes Black, with {stones} and komi {handicap.komi}"


def describe_difference(comparison: Comparison) -> str:
    """Return the rank difference and its interval, from the side of the stronger player."""
    handicap = comparison.handicap
    stronger, difference, low, high = (
        (comparison.player, handicap.rank_difference, handicap.low, handicap.high)
        if handicap.rank_difference >= 0
        else (comparison.opponent, -handicap.rank_difference, -handicap.high, -handicap.low)
    )
    text = f"{stronger.player} is {difference:z.1f} ranks stronger (90% interval: {low:z.1f} to {high:z.1f})."
    if handicap.is_clipped:
        text += " An estimate is at the end of the scale, so the difference may be larger."
    for profile in (comparison.player, comparison.opponent):
        if profile.rank.is_uninformative:
            text += f" The games of {profile.player} say too little about their rank to rely on this."
    if difference >= MAX_HANDICAP_STONES + 0.5:
        text += f" {MAX_HANDICAP_STONES} stones do not make up for that."
    return text


def describe_score(comparison: Comparison) -> str:
    if not (game_count := len(comparison.head_to_head)):
        return "They have not played each other in these games."
    other_count = game_count - comparison.wins - comparison.losses
    return (
        f"{format_count(game_count, 'game')}: {comparison.player.player} won {comparison.wins:,},"
        f" {comparison.opponent.player} won {comparison.losses:,}"
        f"{f', {other_count:,} without a winner' if other_count else ''}."
    )


def _build_game_rows(comparison: Comparison, max_count: int) -> list[Sequence[object]]:
    """Return the cells of `GAME_COLUMNS` for the newest `max_count` games between the players."""
    player, opponent = comparison.player, comparison.opponent
    games = comparison.head_to_head[:max_count]
    sources = [*(game.source for game in games), *(game.source for game in player.games)]
    short_sources = shorten_sources(sources, player.source_roots)

    def build_row(game: HeadToHeadGame) -> Sequence[object]:
        black = player.player if game.color == "B" else opponent.player
        winner = {"win": player.player, "loss": opponent.player, None: "-"}[game.result]
        board = f"{game.size}x{game.size}"
        return game.date or "-", black, board, game.handicap or "-", winner, short_sources[game.source]

    return list(map(build_row, games))


def _format_rank(rank: RankEstimate | None) -> str:
    return f"{rank.label} ({rank.interval})" if rank else "-"


def _get_phases(comparison: Comparison) -> list[str]:
    """Return the phases for which either player has an estimate."""
    return [phase for phase in PHASES if phase in comparison.player.phases | comparison.opponent.phases]


def _get_predictable_axes(comparison: Comparison) -> dict[str, tuple[str, str]]:
    """Return the poles of each style axis whose score is better than a guess."""
    scores = comparison.player.style | comparison.opponent.style
    return {axis: POLES[axis] for axis, score in scores.items() if score.predictable}


def _build_profile_rows(comparison: Comparison) -> list[Sequence[object]]:
    profiles = comparison.player, comparison.opponent
    phases = _get_phases(comparison)
    rows: list[Sequence[object]] = [
        ["", *(profile.player for profile in profiles)],
        ["Games used", *(f"{p.rank.n_games:,} of {len(p.games):,}" for p in profiles)],
        [f"Rank on the {profiles[0].rank.scale} scale", *(_format_rank(p.rank) for p in profiles)],
        *([f"  {phase}", *(_format_rank(p.phases.get(phase)) for p in profiles)] for phase in phases),
    ]
    if style_axes := _get_predictable_axes(comparison):
        rows += [["", "", ""], ["Style, from 1 to 10", "", ""]]
        for axis, (low_pole, high_pole) in style_axes.items():
            scores = (profile.style.get(axis) for profile in profiles)
            cells = (f"{s.value:.1f} ({s.low:.1f} to {s.high:.1f})" if s else "-" for s in scores)
            rows.append([f"  {low_pole} to {high_pole}", *cells])
    if all_traits := profiles[0].traits | profiles[1].traits:
        rows += [["", "", ""], ["Traits (percentile at own rank)", "", ""]]
        for name, trait in all_traits.items():
            cells = (
                f"{wording.format_fraction(t.value)} ({wording.format_percentile(t.percentile)})"
                if t
                else "-"
                for t in (profile.traits.get(name) for profile in profiles)
            )
            rows.append([f"  {trait.label}", *cells])
    return rows


def format_comparison(comparison: Comparison) -> str:
    """Return the comparison as lines that are escaped for the terminal."""
    lines = format_table(_build_profile_rows(comparison), "<<<")
    lines += [
        f"{p.player}: {wording.NOT_HUMAN}" for p in (comparison.player, comparison.opponent) if not p.human
    ]
    for profile in (comparison.player, comparison.opponent):
        if profile.plan:
            lines += ["", f"Costliest mistakes of {profile.player}, in estimated points a game:"]
            plan_rows = [
                (item.name, f"{item.cost:.1f}", f"(stronger players: {item.reference_cost:.1f})")
                for item in profile.plan
            ]
            lines += [f"  {line}" for line in format_table(plan_rows, "<><")]
    lines += ["", f"Head to head: {describe_score(comparison)}"]
    if rows := _build_game_rows(comparison, MAX_TERMINAL_GAMES):
        lines += [f"  {line}" for line in format_table([GAME_COLUMNS, *rows], "<<>><<")]
    if remaining_count := len(comparison.head_to_head) - len(rows):
        lines.append(f"  and {remaining_count:,} more, which --json lists")
    lines += [
        "",
        f"Suggested handicap on 19x19: {describe_handicap(comparison.handicap)}.",
        describe_difference(comparison),
    ]
    return "\n".join(map(escape_for_terminal, lines))


def render_comparison_page(comparison: Comparison) -> str:
    """Return the comparison as one HTML document that refers to no other resource."""
    profiles = comparison.player, comparison.opponent
    return render_template(
        "comparison.html",
        profiles=profiles,
        handicap=describe_handicap(comparison.handicap),
        difference=describe_difference(comparison),
        score=describe_score(comparison),
        game_columns=GAME_COLUMNS,
        game_rows=_build_game_rows(comparison, MAX_PAGE_GAMES),
        game_count=len(comparison.head_to_head),
        axis=build_rank_axis([rank for p in profiles for rank in (p.rank, *p.phases.values())]),
        phases=_get_phases(comparison),
        poles=_get_predictable_axes(comparison),
        wording=wording,
    )
