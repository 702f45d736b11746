"""Text that the HTML report, the terminal summary and the review SGF share."""

from sgfmill.common import format_vertex

from gostyle.analysis.openings import OpeningMove
from gostyle.analysis.profile import Profile
from gostyle.analysis.rank.model import RankEstimate
from gostyle.analysis.review import ReviewMove
from gostyle.analysis.study.habits import MIN_GAMES, Habit
from gostyle.analysis.study.plan import PlanItem
from gostyle.analysis.traits import Trait
from gostyle.records.game import Point
from gostyle.report.text import format_count, shorten_sources

MIN_RELIABLE_GAMES, MIN_SUFFICIENT_GAMES = 10, 20

NOT_HUMAN = (
    "These moves do not look like human play. The rank is the lowest of the scale, and the rest means little."
)
NO_PLAN = "No kind of mistake costs you more than it costs those players."
NO_REVIEW = "No move of these games was found to be a mistake."
NO_SIMILAR = "No professional is clearly closer to your style than the others."
UNPREDICTABLE = "hardly better than a guess"


def get_short_sources(profile: Profile) -> dict[str, str]:
    """Map each source in `profile` to a name that has no local directory."""
    sources = [game.source for game in profile.games] + [problem.source for problem in profile.problems]
    return shorten_sources(sources, profile.source_roots)


def describe_games_used(profile: Profile) -> str:
    """Return the counts of used games, of excluded games by reason, and of other players' games."""
    recent = profile.recent
    text = f"{format_count(recent.n_games, 'most recent game' if recent.n_older else 'game')} used"
    details = []
    if list(profile.board_sizes) != [19]:
        details += [f"{count:,} on {size}x{size}" for size, count in profile.board_sizes.items()]
    if recent.first is not None:
        details.append(
            str(recent.first) if recent.first == recent.last else f"{recent.first} to {recent.last}"
        )
    if details:
        text += f" ({', '.join(details)})"
    if reasons := ", ".join(f"{count:,} {reason}" for reason, count in profile.rank.left_out.items()):
        text += f"; left out: {reasons}"
    if profile.n_other_games:
        text += f"; {format_count(profile.n_other_games, 'game')} of other players"
    return text


def describe_scale(profile: Profile) -> str:
    """Return how the estimate relates to OGS's ranks, or an empty string for other scales than kgs."""
    sentences = []
    if profile.rank.scale == "kgs":
        sentences.append("Today's OGS ranks are within about a rank of the kgs scale.")
    if 9 in profile.board_sizes:
        sentences.append(
            "9x9 games are rated by a model of OGS's overall ranks of 2020, converted to this scale."
        )
    return " ".join(sentences)


def describe_rank_certainty(rank: RankEstimate) -> str:
    game_count = rank.n_games
    if game_count == 1:
        return "One game says little, and more games would narrow it."
    if rank.is_uninformative:
        return "These games are too few, or unlike those of any known rank, so the estimate says little."
    if game_count < MIN_SUFFICIENT_GAMES:
        return f"More than these {game_count} games would narrow it."
    return "More games would hardly narrow it, because players of one rank differ."


def describe_plan_certainty(game_count: int) -> str:
    """Return a caveat for a plan from few games, or an empty string."""
    if game_count >= MIN_RELIABLE_GAMES:
        return ""
    return f"From {format_count(game_count, 'game')}, the order is uncertain and the costs are understated."


def describe_no_habits(game_count: int) -> str:
    if game_count < MIN_GAMES:
        return f"Habits need {MIN_GAMES} games or more."
    text = "No shape stands out beyond what chance would explain."
    return text if game_count >= MIN_SUFFICIENT_GAMES else f"{text} More games would show more."


def describe_unpredictable_axes(profile: Profile) -> str:
    """Return a sentence that names the style axes with no score, or an empty string."""
    axes = [axis for axis, score in profile.style.items() if not score.predictable]
    return f"No score for {', '.join(axes)}: it would be {UNPREDICTABLE}." if axes else ""


def describe_cost(item: PlanItem) -> str:
    return (
        f"You lose about {item.cost:.1f} points a game this way; they would lose {item.reference_cost:.1f}."
    )


def describe_review_source(review: list[ReviewMove]) -> str:
    if any(move.verified for move in review):
        return "KataGo checked these moves: the losses and suggestions are its own."
    return "Losses and suggestions are a small network's estimates, and some will be wrong."


def format_point(point: Point, size: int) -> str:
    """Return coordinates such as "Q16"."""
    return format_vertex((size - 1 - point[0], point[1]))


def format_loss(move: ReviewMove) -> str:
    if move.verified:
        return f"{move.point_loss:.1f} points by KataGo"
    return f"an estimated {format_count(round(move.point_loss), 'point')}"


def describe_answer(move: ReviewMove) -> str:
    played, suggested = (format_point(point, move.game.size) for point in (move.played, move.suggested))
    adviser = "KataGo plays" if move.verified else "The network suggests"
    return f"You played {played}, which loses {format_loss(move)}. {adviser} {suggested}."


def format_habit_title(habit: Habit) -> str:
    """Say "this", because a habit is one arrangement of stones and not every shape of its name."""
    if habit.advice:
        return f"Try this {habit.name} {habit.advice} often"
    return f"You {'favour' if habit.score > 0 else 'tend to avoid'} this {habit.name}"


def describe_opening_line(line: list[OpeningMove], noun: str) -> str:
    """Return how often the first move and the whole of `line` occurred, with the results of the whole."""
    record = line[-1].record
    text = f"Move 1 occurs in {format_count(line[0].record.count, noun)}"
    if len(line) > 1:
        text += f", and the whole line in {record.count:,}"
    return text if record.win_rate is None else f"{text} ({record.wins:,} won, {record.losses:,} lost)"


def describe_difference(trait: Trait) -> str:
    """Return the size of the difference from the peers, such as "6 in 100 more than the typical 28%"."""
    typical, difference = format_fraction(trait.typical), 100 * (trait.value - trait.typical)
    if abs(difference) < 0.5:
        return f"about the typical {typical}"
    return f"{abs(difference):.0f} in 100 {'more' if difference > 0 else 'fewer'} than the typical {typical}"


def format_rate(rate: float) -> str:
    """Format a rate per 1,000 moves, with more decimals for smaller values."""
    decimal_count = 0 if rate >= 20 or not rate else 1 if rate >= 0.1 else 2
    return f"{rate:.{decimal_count}f}"


def format_fraction(fraction: float) -> str:
    """Format a value in [0, 1] as a percentage, with one decimal below 10%."""
    return f"{fraction:.{1 if 0 < fraction < 0.1 else 0}%}"


def format_percentile(percentile: float) -> str:
    """Return an ordinal such as "23rd", clipped to [1, 99] because the tails are poorly estimated."""
    number = min(max(round(percentile), 1), 99)
    return f"{number}{'th' if 10 < number < 14 else {1: 'st', 2: 'nd', 3: 'rd'}.get(number % 10, 'th')}"
