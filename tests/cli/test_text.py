import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gostyle.cli.text import format_csv_row
from gostyle.report.terminal import format_table, get_display_width
from gostyle.report.text import escape_controls


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a\x1b[31mb", "a\\x1b[31mb"),
        ("\x9b\x07\r\n", "\\x9b\\x07\\r\\n"),
        ("\u202eecila\u2066", "\\u202eecila\\u2066"),
        ("caf\udce9", "caf\\udce9"),
        ("井山\u3000裕太 Zoë", "井山\u3000裕太 Zoë"),
    ],
)
def test_control_characters_are_escaped(text, expected):
    assert escape_controls(text) == expected


def test_display_width_counts_terminal_cells():
    assert [get_display_width(text) for text in ("abc", "柯洁", "이세돌", "e\u0301", "ｶ")] == [3, 4, 6, 1, 1]


def test_long_cell_shifts_only_its_row():
    lines = format_table([["a", 1], ["b" * 500, 22]], "<>")
    assert [len(line) for line in lines] == [44, 504]


@pytest.mark.parametrize("formula", ["=1+1", "+1", "-1", "@SUM(A1)", " =A1", "＝A1"])
def test_csv_formulas_are_escaped(formula):
    assert format_csv_row([formula, -1, None]) == f"'{formula},-1,"


@given(st.text())
def test_csv_row_is_one_line_for_any_text(text):
    lines = format_csv_row([text, 1]).splitlines()
    assert [len(row) for row in csv.reader(lines)] == [2]
