import numpy as np
import pytest
from study_positions import describe_marked

from gostyle.analysis.study.themes import NO_THEME, THEMES, MoveChoices, classify_choices

# The top left corner, with Black (X) to play. P is the played move, S the suggested one and @ the last move.
DIAGRAMS = {
    "lost_ladder": """
        . . . . . . . . . .
        . . . . . . . . . .
        . . O P . . . . . .
        . . O X @ . . . . S
        . . . O . . . . . .
    """,
    "self_atari": """
        . . . . . .
        . . . . . .
        . . . O . S
        . . O P @ .
    """,
    "ignored_atari": """
        . . . . . . . .
        . . . . . . . .
        . . . O O . . .
        . . @ X X S . .
        . . . O O . . .
        . . . . . X . P
    """,
    "small_stones": """
        . . . . . . . . .
        . . . . . . . . .
        . . . O . . . . .
        . . @ X P . . . S
        . . . O . . . . .
    """,
    "missed_capture": """
        . . . . . . . .
        . . . . . . . .
        . . . X X . . .
        . . X O @ S . .
        . . . X X . . P
    """,
    "needless_atari": """
        . . . . . . .
        . . . . . . .
        . . . X . . .
        . . X O P . S
    """,
    "early_low_move": """
        . . . .
        . . P .
        . . . .
        . . . S
    """,
    "empty_triangle": """
        . . . . . .
        . . . . . .
        . . X X . S
        . . . P . .
    """,
    "ignored_fight": """
        . . . . . . . . . .
        . . . . . . . . . .
        . . . . S . . . . .
        . . . X @ . . . . P
    """,
    "needless_answer": """
        . . . . . . . . . .
        . . . . . . . . . .
        . . . @ . . . . . .
        . . . . . . . . . S
        . . . P . . . . . .
    """,
    "missed_cut": """
        . . . . . . .
        . . . . . . .
        . . O O S . .
        . . . X O . P
        . . . . O . .
    """,
    "missed_connection": """
        . . . . . . .
        . . . . . . .
        . . O X . . .
        . . X S . . P
    """,
    "slow_connection": """
        . . . . . . .
        . . . . . . .
        . . O X . . .
        . . X P . . S
    """,
    "needless_contact": """
        . . . . . .
        . . . . . .
        . . . . . S
        . . . O P .
    """,
}


def classify_diagram(diagram, marks="PS", move_number=60):
    played, suggested = (describe_marked(diagram, mark) for mark in marks)
    (index,) = classify_choices(MoveChoices(played, suggested, np.array([move_number]), 19))
    return None if index == NO_THEME else list(THEMES)[index]


@pytest.mark.parametrize("theme", THEMES)
def test_theme_depends_on_which_move_was_played(theme):
    assert classify_diagram(DIAGRAMS[theme]) == theme
    assert classify_diagram(DIAGRAMS[theme], "SP") != theme
    assert classify_diagram(DIAGRAMS[theme], "PP") is None


def test_ladder_with_a_breaker_is_not_lost():
    diagram = """
        . . . . . . . . . .
        . . . . X . . . . .
        . . O P . . . . . .
        . . O X @ . . . . S
        . . . O . . . . . .
    """
    assert classify_diagram(diagram) == "small_stones"


@pytest.mark.parametrize("theme", ["early_low_move", "ignored_fight"])
def test_theme_does_not_apply_in_the_endgame(theme):
    assert classify_diagram(DIAGRAMS[theme], move_number=180) is None


def test_hane_is_not_needless_contact():
    diagram = """
        . . . . . . .
        . . . . . . .
        . . . X . . S
        . . . O P . .
        . . . O . . .
    """
    assert classify_diagram(diagram) is None


def test_capture_with_one_liberty_is_not_self_atari():
    diagram = """
        . . . . . . .
        . . . . . . .
        . . . O X . .
        . . O P @ X S
        . . . O X . .
    """
    assert classify_diagram(diagram) == "small_stones"
