import pytest

from gostyle import GostyleError
from gostyle.patterns.position_diagram import parse_position_diagram


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("X x / o O", "X x/o O"),
        ("\ufeff  +--\r\n  |.?\r\n  |a,\r\n", "+----/| . ?/| . ."),
        (". X |\n. . |\n----+", ". X |/. . |/----+"),
        ("  X\n. O .", "_ X _/. O ."),
        ("1 2 3", "X O X"),
        ("$$W Title with 2 words\n$$ 1 2 a\n$$ x o 0", "O X ./. . X"),
        ("[go]$$Bc19m21 Title\n$$ ------\n$$ | B W C\n$$ | # @ S\n$$ [a|Link]\n$$ {AR A1 B2}\n[/go]",
         "+------/| X O ./| X O ."),
        ("$$ Y Q T\n$$ Z P M", "X O ./X O ."),
        ("$$ +----\n$$ | 1 .", "+----/| X ."),
        ("$$ hane\n$$ 1 . . .", "X . . ."),
        ("$$\n$$ 1 . 3", "X . X"),
        ("$$B\n$$ +----\n$$ | O 1\n$$ | X .", "+----/| . X/| X ."),
        ("$$B\n$$ O 1\n$$ X .", "O X/X ."),
        ("$$B 4 takes ko at a\n$$ . X O .\n$$ X O 1 O\n$$ . X O .", ". X O ./X . X O/. X O ."),
        ("$$B 5 at 2\n$$ . X . .\n$$ X 2 3 1\n$$ . X . .", ". X . ./X X X X/. X . ."),
    ],
)  # fmt: skip
def test_parsed_diagram_prints_in_plain_form(text, expected):
    assert str(parse_position_diagram(text)) == expected.replace("/", "\n")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no points"),
        ("$$B Only a title", "no points"),
        ("X * O", "marks no move"),
        ("X # O", "'#'"),
        ("X .\n---\n. .", "first or the last line"),
        ("X | .", "beyond an edge"),
        ("1 . 1", "move 1 twice"),
        ("$$B 2 at 1\n$$ 1 .", "occupied"),
        ("+--+\n|..|\n+--+", "1 rows of 2"),
        ("." * 26, "larger than any board"),
        ("." * 200_000, "at most 100,000 characters"),
    ],
    ids=lambda value: value[:20],
)
def test_malformed_diagram_raises(text, message):
    with pytest.raises(GostyleError, match=message):
        parse_position_diagram(text)
