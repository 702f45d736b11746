"""The HTML report of a profile."""

import html

from gostyle.analysis.profile import Profile
from gostyle.analysis.study.shape_names import NAMED_SHAPES
from gostyle.analysis.style.model import POLES
from gostyle.report import board, charts, openings, wording
from gostyle.report.templates import render_template

MAX_LIST_LENGTH = 500  # entries in each list of games or read problems, which bounds the page's size


def render_page(profile: Profile) -> str:
    """Return the report as one HTML document that refers to no other resource."""
    game_dates = (game.date for game in profile.games if game.date is not None)
    return render_template(
        "page.html",
        profile=profile,
        history_chart=charts.build_history_chart(profile.history, game_dates) if profile.history else None,
        max_list_length=MAX_LIST_LENGTH,
        short_sources=wording.get_short_sources(profile),
        named_shapes=NAMED_SHAPES,
        poles=POLES,
        board=board,
        openings=openings,
        charts=charts,
        wording=wording,
    )


def wrap_in_iframe(page: str) -> str:
    """Wrap `page` in a sandboxed iframe, which isolates its style sheet from that of a notebook."""
    style = "width:100%;height:48rem;border:0;resize:vertical"
    return f'<iframe title="gostyle report" sandbox style="{style}" srcdoc="{html.escape(page)}"></iframe>'
