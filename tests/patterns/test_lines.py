import pytest
from hypothesis import given
from hypothesis import strategies as st

from gostyle._core.patterns.lines import StringTable, join_rows

texts = st.lists(st.text("( x", max_size=40).map(str.encode), max_size=4)
columns = st.lists(
    st.tuples(texts, st.lists(st.integers(-2, 5), min_size=6, max_size=6)), min_size=1, max_size=5
)


@given(columns)
def test_join_rows_equals_reference(columns):
    expected, after_parenthesis = b"", False
    for row in range(6):
        for strings, codes in columns:
            if string := dict(enumerate(strings)).get(codes[row]):
                expected += string.removeprefix(b" ") if after_parenthesis else string
                after_parenthesis = string.endswith(b"(")
    assert join_rows((StringTable(strings), codes) for strings, codes in columns).get_bytes() == expected


def test_invalid_columns_raise():
    for columns in ([], [(StringTable(), [0])] * 17, [(StringTable(), [0]), (StringTable(), [0, 0])]):
        with pytest.raises(ValueError, match="columns of one length"):
            join_rows(columns)
