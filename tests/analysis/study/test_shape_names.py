import pytest
from study_positions import describe_marked

from gostyle import Shape
from gostyle.analysis.study.shape_names import NAMED_SHAPES, get_shape_name

CENTER_DIAGRAMS = {
    "crosscut": """
        X O
        O *
    """,
    "cut": """
        X O .
        O * X
    """,
    "push through": """
        . . .
        O * O
        . X .
    """,
    "wedge": """
        O * O
    """,
    "solid connection": """
        X O
        * X
    """,
    "empty triangle": """
        X X
        . *
    """,
    "turn": """
        X X
        O *
    """,
    "block": """
        . X .
        O O *
        . X .
    """,
    "bamboo joint": """
        X X
        . .
        X *
    """,
    "tiger's mouth": """
        . X .
        X . *
    """,
    "hane": """
        X O
        . *
    """,
    "push": """
        O O
        X *
    """,
    "bump": """
        X * O
    """,
    "clamp": """
        X O *
    """,
    "diagonal attachment": """
        X . .
        . * O
    """,
    "attachment": """
        O *
    """,
    "solid extension": """
        O X *
    """,
    "peep": """
        O . O
        . * .
    """,
    "diagonal move": """
        X .
        . *
    """,
    "shoulder hit": """
        * .
        . O
    """,
    "one-point jump": """
        X . *
    """,
    "knight's move": """
        X . .
        . . *
    """,
    "one-point approach": """
        O . *
    """,
    "knight's approach": """
        O . .
        . . *
    """,
    "two-point extension": """
        X . . *
    """,
    "large knight's move": """
        X . . .
        . . . *
    """,
}


def get_marked_name(diagram, radius=7):
    return get_shape_name(Shape(*describe_marked(diagram, "*").keys[0], radius))


def move_to_center(diagram):
    return ".\n" * 7 + "\n".join(". " * 7 + line for line in diagram.strip().splitlines())


@pytest.mark.parametrize("name", CENTER_DIAGRAMS)
def test_shape_name_in_any_orientation(name):
    rows = [line.split() for line in CENTER_DIAGRAMS[name].strip().splitlines()]
    for transformed in rows, rows[::-1], zip(*rows, strict=True):
        assert get_marked_name(move_to_center("\n".join(map(" ".join, transformed)))) == name


def test_three_three_invasion_needs_the_corner():
    diagram = """
        . . . .
        . . . .
        . . * .
        . . . O
    """
    assert get_marked_name(diagram) == "3-3 invasion"
    assert get_marked_name(".\n" + diagram.strip()) == "shoulder hit"


def test_every_name_has_a_diagram_test():
    assert {*CENTER_DIAGRAMS, "3-3 invasion"} == set(NAMED_SHAPES)


def test_points_beyond_the_radius_give_no_name():
    assert get_marked_name(move_to_center(CENTER_DIAGRAMS["clamp"]), radius=3) == "attachment"
    assert get_marked_name(move_to_center(CENTER_DIAGRAMS["knight's move"]), radius=3) is None


def test_move_in_empty_corner_has_no_name():
    assert get_marked_name(".\n.\n.\n. . . *") is None
