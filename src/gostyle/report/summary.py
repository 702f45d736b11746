"""The terminal summary of a profile."""

import textwrap
from collections.abc import Iterator
from itertools import zip_longest

from gostyle.analysis.profile import Profile
from gostyle.analysis.study.habits import Habit
from gostyle.analysis.style.model import POLES
from gostyle.report import wording
from gostyle.report.openings import COLOR_NAMES
from gostyle.report.terminal import escape_for_terminal, format_table
from gostyle.report.text import format_count

MAX_HABIT_COUNT, MAX_REVIEW_COUNT = 2, 5
LINE_WIDTH = 100


def format_summary(profile: Profile) -> str:
    """Return the main results of `profile` as lines that are escaped for the terminal."""
    short_sources = wording.get_short_sources(profile)
    sections = [
        _format_rank(profile),
        _format_plan(profile),
        _format_review(profile, short_sources),
        _format_habits(profile, short_sources),
        _format_style(profile),
        _format_traits(profile),
        _format_similar(profile),
    ]
    return "\n".join(escape_for_terminal(line) for section in sections for line in (*section, ""))


def _format_indented_table(rows: list[list[str]], alignments: str) -> list[str]:
    return [f"  {line}" for line in format_table(rows, alignments)]


def _format_rank(profile: Profile) -> Iterator[str]:
    yield f"{profile.player or 'A sample of games'}: {wording.describe_games_used(profile)}"
    if not profile.human:
        yield wording.NOT_HUMAN
    yield ""
    yield f"Rank: {profile.rank}"
    periods = ((f"{period.first} to {period.last}", period.rank) for period in profile.history)
    rows = [[name, rank.label, f"({rank.interval})"] for name, rank in (*profile.phases.items(), *periods)]
    yield from _format_indented_table(rows, "<><")


def _format_plan(profile: Profile) -> Iterator[str]:
    yield f"Study plan, in estimated points a game against {profile.stronger}"
    if not profile.plan:
        yield f"  {wording.NO_PLAN}"
    elif caveat := wording.describe_plan_certainty(profile.recent.n_evaluated):
        yield f"  {caveat}"
    for number, item in enumerate(profile.plan, start=1):
        yield f"  {number}. {item.name}: {item.cost:.1f} against their {item.reference_cost:.1f}"
        yield from textwrap.wrap(
            item.explanation, LINE_WIDTH, initial_indent=" " * 5, subsequent_indent=" " * 5
        )


def _format_review(profile: Profile, short_sources: dict[str, str]) -> Iterator[str]:
    moves = profile.review[:MAX_REVIEW_COUNT]
    if not moves:
        yield f"Moves to review: {wording.NO_REVIEW}"
        return
    yield f"Moves to review, {len(moves)} of {len(profile.review)}"
    rows = [
        [
            short_sources[move.source],
            f"move {move.move_number}",
            f"{COLOR_NAMES[move.color]} {wording.format_point(move.played, move.game.size)}",
            f"loses {wording.format_loss(move)}",
            f"try {wording.format_point(move.suggested, move.game.size)}",
        ]
        for move in moves
    ]
    yield from _format_indented_table(rows, "<<<<<")


def _format_habits(profile: Profile, short_sources: dict[str, str]) -> Iterator[str]:
    yield "Habits, against what those players would choose in your positions"
    habits = sorted(profile.habits, key=lambda habit: habit.advice is None)[:MAX_HABIT_COUNT]
    if not habits:
        yield f"  {wording.describe_no_habits(profile.recent.n_evaluated)}"
        return
    yield "  * is the move, X the player's stones, O the opponent's, # off the board"
    for habit in habits:
        yield from ["", *_format_habit(habit, short_sources)]
    if remaining_count := len(profile.habits) - len(habits):
        yield from ["", f"  The report has {format_count(remaining_count, 'more habit')}."]


def _format_habit(habit: Habit, short_sources: dict[str, str]) -> list[str]:
    rate, reference_rate = wording.format_rate(habit.rate), wording.format_rate(habit.reference_rate)
    verb = "missed in" if habit.advice == "more" else "played in"
    captions = [
        wording.format_habit_title(habit),
        f"{rate} in 1,000 moves, against their {reference_rate}",
        *(f"{verb} {short_sources[move.source]}, move {move.move_number}" for move in habit.examples),
    ]
    rows = zip_longest(str(habit.shape).splitlines(), captions, fillvalue="")
    return _format_indented_table([[f"{diagram_row:14}", caption] for diagram_row, caption in rows], "<<")


def _format_style(profile: Profile) -> Iterator[str]:
    if "style" in profile.omitted:
        yield f"Style: {profile.omitted['style']}"
        return
    yield "Style from 1 to 10, with 90% intervals"
    rows = [
        [axis, f"{score.value:.1f}", f"({score.low:.1f} to {score.high:.1f})", " to ".join(POLES[axis])]
        for axis, score in profile.style.items()
        if score.predictable
    ]
    yield from _format_indented_table(rows, "<><<")
    if note := wording.describe_unpredictable_axes(profile):
        yield f"  {note}"


def _format_traits(profile: Profile) -> Iterator[str]:
    if "traits" in profile.omitted:
        yield f"Traits: {profile.omitted['traits']}"
        return
    yield f"Traits among {profile.peers}: percentile, your value and the typical one"
    rows = [
        [
            trait.label,
            wording.format_percentile(trait.percentile),
            wording.format_fraction(trait.value),
            f"({wording.format_fraction(trait.typical)})",
            trait.meaning,
        ]
        for trait in profile.traits.values()
    ]
    yield from _format_indented_table(rows, "<>>><")


def _format_similar(profile: Profile) -> Iterator[str]:
    if "similar" in profile.omitted:
        yield f"Professionals: {profile.omitted['similar']}"
        return
    nearest, most_different = profile.similar.nearest, profile.similar.most_different
    yield "Plays most like: " + ", ".join(other.name for other in nearest) if nearest else wording.NO_SIMILAR
    if most_different:
        yield "Least like: " + ", ".join(other.name for other in most_different)
