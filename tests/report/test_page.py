import html
import json
import re
import shutil
import subprocess
from dataclasses import replace
from datetime import date

import pytest
from example_games import build_random_records, build_variant_record, read_example_games

import gostyle
from gostyle.analysis.history import Period
from gostyle.report.charts import build_history_chart, find_date_ticks
from gostyle.report.summary import format_summary

MARKUP = '<img src=x onerror="document.title=1">&\u202e'
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")


@pytest.fixture(scope="module")
def profile():
    return gostyle.analyze(read_example_games(), "alice", last=8)


@pytest.fixture(scope="module")
def markup_profile():
    """Markup in the player's name and in every file name, and one duplicate game."""
    games = [
        {
            "moves": game.moves,
            "setup": game.setup,
            "black": MARKUP,
            "source": f"/home/me/{index}{MARKUP}" + "x" * 90,
        }
        for index, game in enumerate(read_example_games()[:6])
    ]
    return gostyle.analyze(gostyle.Games.from_moves([*games, games[0]]), MARKUP)


def get_section(page, name):
    return re.search(rf'<section id="{name}".*?</section>', page, re.DOTALL)[0]


def test_page_has_all_sections_and_no_external_references(profile):
    page = profile.to_html()
    expected_sections = "plan review habits rank style history openings traits similar games"
    assert re.findall(r'<section id="(\w+)"', page) == expected_sections.split()
    assert get_section(page, "review").count('class="board"') == len(profile.review) >= 10
    assert get_section(page, "habits").count("Go diagram") == len(profile.habits)
    assert re.findall(r"<h3>\d\. (.*?)</h3>", get_section(page, "plan")) == [
        item.name for item in profile.plan
    ]
    assert "8 most recent games used" in page
    assert re.findall(r"(?:src|href)=\"([^\"]*)|url\(|@import|<script", page) == ["data:,"]
    assert len(page.encode()) < 500_000


def test_problem_shows_the_position_before_the_move(profile):
    move = profile.review[0]
    diagram, answer = get_section(profile.to_html(), "review").split('<g class="answer">')[:2]
    stones = gostyle.Board.from_game(move.game, move.move_number - 1).to_array()
    for value, color in enumerate(["black", "white"], start=1):
        path = re.search(rf'class="dots {color}" d="(.*?)"', diagram)[1]
        points = {(int(y) // 10, int(x) // 10) for x, y in re.findall(r"M(\d+) (\d+)", path)}
        assert points == set(zip(*(stones == value).nonzero(), strict=True))
    for css_class, (row, col) in ("played", move.played), ("suggested", move.suggested):
        assert f'class="{css_class} filled" cx="{10 * col}" cy="{10 * row}"' in answer
        assert f"<b>{'ABCDEFGHJKLMNOPQRST'[col]}{19 - row}</b>" in answer


def test_losses_are_labelled_as_estimates_unless_katago_verified_them(profile):
    review = get_section(profile.to_html(), "review")
    assert "KataGo" not in review
    assert review.count("an estimated") == len(profile.review)
    move = profile.review[0]
    move = replace(move, verified=True, point_loss=7.5, continuation=(move.suggested, move.played, None))
    verified_profile = replace(profile, review=[move])
    review = get_section(verified_profile.to_html(), "review")
    assert "7.5 points by KataGo" in review
    assert "7.5 points by KataGo" in format_summary(verified_profile)
    assert "estimate" not in review
    assert re.findall(r">(\d)</text>", review.split('<g class="answer">')[1]) == ["1", "2"]


def test_unpredictable_axis_has_no_score(profile):
    score = replace(profile.style["thickness"], value=3.3, low=2.0, high=4.0)
    style = {"aggressivity": replace(score, skill=0.5), "thickness": replace(score, value=7.7, skill=0.0)}
    changed = replace(profile, style=style)
    for text in (
        get_section(changed.to_html(), "style"),
        format_summary(changed).split("\nStyle")[1].split("\n\n")[0],
    ):
        assert "3.3" in text
        assert "7.7" not in text
        assert "No score for thickness" in text


def test_omitted_section_gives_its_reason(profile):
    changed = replace(profile, style={}, omitted={"style": "needs 19x19 games"})
    assert "needs 19x19 games" in get_section(changed.to_html(), "style")
    assert "needs 19x19 games" in format_summary(changed)


def test_notes_fit_the_sample_size(profile):
    assert "One game says little" not in profile.to_html()
    page = gostyle.analyze(build_variant_record(0, PB="a"), "a").to_html()
    assert "One game says little" in page
    assert "Habits need 3 games" in page


def test_summary_shows_the_plan_and_the_first_review_moves(profile):
    summary = format_summary(profile)
    assert profile.plan
    assert all(f"{item.name}: {item.cost:.1f}" in summary for item in profile.plan)
    assert re.findall(r" move (\d+) +(?:Black|White)", summary) == [
        str(move.move_number) for move in profile.review[:5]
    ]


def test_history_has_gaps_and_recorded_ranks(profile):
    rank = replace(profile.rank, value=-5.0, low=-7.0, high=-3.0)
    history = [
        Period(date(2019, 3, 1), date(2019, 5, 1), rank, -20.0),
        Period(date(2019, 5, 2), date(2019, 8, 1), rank, None),
        Period(date(2022, 6, 1), date(2022, 7, 1), rank, -5.0),
    ]
    chart = build_history_chart(history, [])
    assert chart.segments == [(chart.points[0], chart.points[1])]
    assert list(chart.date_ticks.values()) == ["2020", "2021", "2022"]
    assert chart.points[0].y < chart.points[0].y_recorded < 100
    assert [point.y_recorded for point in chart.points[1:]] == [None, chart.points[2].y]


@pytest.mark.parametrize(
    ("first", "last", "expected"),
    [
        (date(2001, 5, 5), date(2024, 2, 2), ["2005", "2010", "2015", "2020"]),
        (date(2023, 11, 1), date(2024, 1, 31), ["Nov 2023", "Dec 2023", "Jan 2024"]),
        (date(2024, 3, 2), date(2024, 3, 9), ["02 Mar 2024", "09 Mar"]),
    ],
)
def test_date_ticks(first, last, expected):
    assert list(find_date_ticks(first, last).values()) == expected


def test_page_escapes_names_and_omits_directories(markup_profile):
    page = markup_profile.to_html()
    assert "<img" not in page
    assert "\u202e" not in page + format_summary(markup_profile)
    assert "&lt;img" in page
    assert "/home/me" not in page
    assert "duplicate" in page


def test_page_omits_directories_of_sources_with_no_common_prefix(tmp_path, monkeypatch):
    directory = tmp_path / "private-directory"
    directory.mkdir()
    (directory / "first.sgf").write_bytes(build_variant_record(0, PB="a"))
    (directory / "broken.sgf").write_bytes(b"(;B[aa];C[cut")
    (tmp_path / "second.sgf").write_bytes(build_variant_record(1, PB="a"))
    monkeypatch.chdir(tmp_path)
    page = gostyle.analyze([directory, "second.sgf"], "a").to_html()
    assert all(name in page for name in ("first.sgf", "second.sgf", "broken.sgf"))
    assert "private-directory" not in page
    assert tmp_path.name not in page


def test_page_renders_edge_case_profiles():
    assert (
        "do not look like human play"
        in gostyle.analyze(build_random_records(3, PB="a"), "a", "fox").to_html()
    )
    assert "A sample of games" in gostyle.analyze(read_example_games()[:2].both_sides()).to_html()


def test_repr_html_wraps_page_in_sandboxed_iframe(markup_profile):
    pattern = r'<iframe [^<>]*sandbox [^<>]*srcdoc="([^"<>]*)"></iframe>'
    assert html.unescape(re.fullmatch(pattern, markup_profile._repr_html_())[1]) == markup_profile.to_html()


PROBE = """<iframe style="width:{width}px;height:900px;color-scheme:{scheme}" srcdoc="{page}" onload="
  const page = this.contentDocument, selectAll = selector => [...page.querySelectorAll(selector)];
  const getVisibility = () => getComputedStyle(page.querySelector('#review .answer')).visibility;
  const initialVisibility = getVisibility();
  selectAll('details').forEach(details => details.open = true);
  document.querySelector('pre').textContent = JSON.stringify({{
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    name: page.querySelector('h1').textContent,
    images: selectAll('img').length,
    answer: [initialVisibility, getVisibility()],
    boards: selectAll('#plan .board, #review .board').map(board => board.getBoundingClientRect().width),
    background: getComputedStyle(page.body).backgroundColor.match(/[0-9]+/g).map(Number),
  }})"></iframe>"""


def run_chromium(tmp_path, page, *options):
    (tmp_path / "page.html").write_text(page, "utf-8")
    offline_options = ["--disable-background-networking", "--disable-component-update", "--no-first-run"]
    command = [
        CHROMIUM,
        "--headless",
        "--no-sandbox",
        f"--user-data-dir={tmp_path}/profile",
        *offline_options,
        *options,
    ]
    url = (tmp_path / "page.html").as_uri()
    return subprocess.run(
        [*command, url],
        capture_output=True,
        text=True,
        timeout=120,
        check=True,
        env={"HOME": str(tmp_path), "PATH": "/usr/bin:/bin"},
    ).stdout


@pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")
@pytest.mark.parametrize(("width", "scheme"), [(320, "dark"), (1100, "light")])
def test_page_fits_viewport_in_both_color_schemes(markup_profile, tmp_path, width, scheme):
    probe = PROBE.format(width=width, scheme=scheme, page=html.escape(markup_profile.to_html()))
    dom = run_chromium(tmp_path, f'<meta charset="utf-8"><pre></pre>{probe}', "--dump-dom")
    measured = json.loads(html.unescape(re.search(r"<pre>(.*?)</pre>", dom)[1]))
    assert (measured["overflow"], measured["images"]) == (0, 0)
    assert measured["name"].startswith(MARKUP[:-1])
    assert measured["answer"] == ["hidden", "visible"]
    assert min(measured["boards"]) > 200
    assert (max(measured["background"]) < 60) == (scheme == "dark")


@pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")
def test_printed_page_count(profile, tmp_path):
    run_chromium(tmp_path, profile.to_html(), f"--print-to-pdf={tmp_path}/page.pdf")
    assert 2 <= len(re.findall(rb"/Type /Page\b", (tmp_path / "page.pdf").read_bytes())) <= 10
