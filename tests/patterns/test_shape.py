import pickle
from xml.etree import ElementTree

import pytest
from positions import marked_game, random_game

from gostyle import GostyleError, read_games, scan
from gostyle.patterns.shape import Shape


def make_random_shapes(size):
    keys = scan(read_games(random_game(size, size, 80))).keys
    return [Shape(*key, 2 + i % 8) for i, key in enumerate(keys)]


@pytest.mark.parametrize("size", [2, 4, 7, 19])
def test_text_and_pickle_round_trip(size):
    for shape in make_random_shapes(size):
        assert Shape.parse(str(shape)) == Shape.parse(shape.to_line()) == shape
        assert pickle.loads(pickle.dumps(shape)) == shape


@pytest.mark.parametrize("size", [4, 19])
def test_sgf_round_trip(size):
    # Stones on a shape's boundary keep their liberties on the larger board, so none is lost in the setup.
    for shape in make_random_shapes(size):
        assert Shape(*scan(read_games(shape.to_sgf())).keys[0], shape.radius) == shape


def test_str_is_diagram():
    key = scan(read_games(marked_game(". * O\n . X .", corner=(0, 5)))).keys[0]
    assert str(Shape(*key, 3)).splitlines() == [". . #", "X * #", ". O #"]
    assert Shape(*key, 3) == Shape.parse("-----\n. * O\n. X .") == Shape.parse("###/O*./.X.")
    assert Shape(*key, 3) != Shape.parse("###/X*./.O.")


def test_points_and_edges():
    corner = Shape.parse("+-----\n| * X\n| O .")
    assert sorted(corner.points.values()) == [0, 1, 2, 3, 3, 3, 3, 3]
    assert [edge for edge in corner.edges if edge is not None] == [0, 0]


def test_parse_senseis_diagram_with_white_to_play():
    assert Shape.parse("$$W Hane\n$$ . . .\n$$ X 1 .\n$$ , O .") == Shape.parse(".../O*./.X.")


@pytest.mark.parametrize(
    ("diagram", "message"),
    [
        ("", "one move, not 0"),
        ("* *", "one move, not 2"),
        ("* Z", "'Z'"),
        ("* X", "gridcular radius"),
        ("#../.*./...", "straight edges"),
        (". | * .", "beyond an edge"),
        (" .\n. * .\n  .", "line up"),
        ("*" + "." * 40, "larger than any board"),
    ],
)
def test_malformed_diagram_raises(diagram, message):
    with pytest.raises(GostyleError, match=message):
        Shape.parse(diagram)


def test_svg_has_every_stone_and_no_ids():
    for shape in make_random_shapes(9):
        root = ElementTree.fromstring(shape._repr_svg_())
        stones = [element for element in root if element.get("transform")]
        assert len(stones) == 1 + sum(state in (1, 2) for state in shape.points.values())
        assert root.get("viewBox")
        assert not any(element.get("id") for element in root.iter())
