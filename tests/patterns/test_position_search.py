import json
import pickle
import random
from collections import Counter
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import search_reference as reference
from hypothesis import given, settings
from hypothesis import strategies as st
from pattern_reference import transform_point
from positions import random_moves, sgf_point, to_sgf

from gostyle import GostyleError, read_games
from gostyle.patterns.position_search import Continuation, Frequency, search_position

STAR_POINT = """
    +--------------
    | . . . . . . .
    | . . . . . . .
    | . . . . . . .
    | . . . X . . .
    | . . . . . . .
    | . . . . . . .
    | . . . . . . .
"""
APPROACHES = b"""
    (;DT[2020]BR[1d]WR[2k]RE[W+R];B[dd];W[pp];B[jj];W[fc])
    (;DT[2020]BR[1d]WR[2k]RE[B+R];B[jj];W[pp];B[qn])
    (;DT[2021]BR[2k]WR[2k]RE[W+R];B[pd];W[jj];B[nc])
    (;DT[2021]BR[1d]WR[2k];B[cd];W[jj])
    (;DT[2021]RE[B+R];B[dp];W[cq])
    (;B[dp];W[cn])
"""


def make_record(rng, size, length):
    """Return a random game, sometimes with a handicap or with setup between moves."""
    moves = random_moves(rng.randrange(1 << 30), size, length)
    header = {"RE": rng.choice(["B+R", "W+R", "Void"])}
    kind = rng.random()
    if kind < 0.2:
        split = rng.randrange(4, length)
        colors = read_games(to_sgf(moves[:split], size))[0].final_board()
        stones, empty = (np.argwhere(mask).tolist() for mask in (colors != 0, colors == 0))
        removed = rng.sample(stones, len(stones) // 2)
        setup = "".join(f"[{sgf_point(point)}]" for point in removed)
        setup = f"AE{setup}" * bool(removed) + f"AW[{sgf_point(empty[0])}]" * rng.randrange(2)
        tail = "".join(f";{rng.choice('BW')}[{sgf_point(point)}]" for point in removed)
        return to_sgf(moves[:split], size, **header).replace(b")", f";{setup}{tail})".encode())
    if kind < 0.3 and moves[0][1]:
        return to_sgf(moves[1:], size, AB=sgf_point(moves[0][1]), **header)
    return to_sgf(moves, size, **header)


def cut_diagram(rng, record):
    """Return the rows and edges of a random part of a position in `record`, with some wildcards."""
    boards = [board.copy() for board, _, _ in reference.iter_positions(record)]
    board = boards[int(len(boards) * rng.random() ** 2)]
    size = board.side
    height, width = (size, size) if rng.random() < 0.15 else (rng.randint(1, min(size, 4)) for _ in range(2))
    top, left = (rng.choice([0, size - span, rng.randint(0, size - span)]) for span in (height, width))
    gaps = (top, size - height - top, left, size - width - left)
    edges = "".join(name for name, gap in zip("tblr", gaps, strict=True) if not gap and rng.random() < 0.8)
    symbols = {None: ".xo?", "b": "Xxx?", "w": "Ooo?"}
    wildcard_rate = rng.choice([0, 0, 0.3])
    rows = [
        "".join(
            symbols[board.get(top + row, left + col)][rng.randint(1, 3) * (rng.random() < wildcard_rate)]
            for col in range(width)
        )
        for row in range(height)
    ]
    return rows, edges


def assert_equals_reference(matches, records, rows, edges, x_colors):
    counts, wins, decided = Counter(), Counter(), Counter()
    for index, (record, game) in enumerate(zip(records, matches.games, strict=True)):
        starts, continuations = reference.search_record(record, rows, edges, x_colors)
        assert sorted(matches.move_number[matches.game == index].tolist()) == starts
        for (color, forms), count in continuations.items():
            counts[forms] += count
            wins[forms] += count * (game.winner == color.upper())
            decided[forms] += count * (game.winner is not None)
    actual = {(move.color, move.row, move.col): move for move in matches.continuations}
    assert len(actual) == len(counts)
    for forms, count in counts.items():
        (move,) = (actual[form] for form in forms if form in actual)
        assert move.count == count
        assert move.win_rate == (wins[forms] / decided[forms] if decided[forms] else None)


@settings(max_examples=120, deadline=None, derandomize=True, database=None)
@given(seed=st.integers(0, 2**32), size=st.sampled_from([2, 3, 4, 5, 5, 6, 7]))
def test_search_equals_reference(seed, size):
    rng = random.Random(seed)
    records = [make_record(rng, size, rng.choice([12, 40, 90])), make_record(rng, rng.randint(2, 5), 40)]
    rows, edges = cut_diagram(rng, records[0])
    games, diagram = read_games(records), reference.format_diagram(rows, edges)
    matches = search_position(games, diagram)
    assert len(matches)
    assert_equals_reference(matches, records, rows, edges, "bw")
    assert_equals_reference(search_position(games.played_as("W"), diagram), records, rows, edges, "w")


@pytest.mark.parametrize(("size", "seed"), [(19, 0), (19, 1), (25, 2), (25, 3)])
def test_search_on_large_boards_equals_reference(size, seed):
    record = to_sgf(random_moves(seed, size, 150), size)
    for rows, edges in ((["..", ".X"], "t"), (["....", "....", "..?."], "br")):
        matches = search_position(record, reference.format_diagram(rows, edges))
        assert_equals_reference(matches, [record], rows, edges, "bw")


@settings(max_examples=20, deadline=None, derandomize=True, database=None)
@given(seed=st.integers(0, 2**32))
def test_continuations_are_invariant_under_symmetry_and_color_swap(seed):
    moves = random_moves(seed, 9, 100)
    diagram = reference.format_diagram(*cut_diagram(random.Random(seed), to_sgf(moves, 9)))
    expected = search_position(to_sgf(moves, 9, RE="B+R"), diagram).continuations
    for symmetry in range(8):
        for colors, result in (({"b": "b", "w": "w"}, "B+R"), ({"b": "w", "w": "b"}, "W+R")):
            transformed = [(colors[color], p and transform_point(p, symmetry, 9)) for color, p in moves]
            assert search_position(to_sgf(transformed, 9, RE=result), diagram).continuations == expected


def test_symmetric_continuations_are_merged_and_tenuki_is_ignored():
    assert search_position(APPROACHES, STAR_POINT).continuations == [
        Continuation("a", 2, 5, "O", 3, 1.0),
        Continuation("a", 2, 5, "X", 1, 0.0),
        Continuation("b", 2, 2, "O", 1, 0.0),
    ]


def test_position_restored_by_capture_matches_again():
    diagram = """
        +----
        | . X
        | X .
    """
    matches = search_position(b"(;SZ[9];B[ba];W[aa];B[ab];W[bb])", diagram)
    assert matches.move_number.tolist() == [3]
    assert matches.continuations == [Continuation("a", 1, 1, "O", 1, None)]


def test_frequency_by_year_and_rank():
    matches = search_position(APPROACHES, STAR_POINT)
    assert (len(matches), matches.frequency) == (6, Frequency(5, 6))
    assert matches.games.get_indices(matches.matched_games).tolist() == [0, 1, 2, 4, 5]
    assert matches.by_year() == {2020: Frequency(2, 2), 2021: Frequency(2, 3)}
    ranks = {str(rank): frequency for rank, frequency in matches.by_rank().items()}
    assert list(ranks.items()) == [("2k", Frequency(3, 5)), ("1d", Frequency(1, 3))]


def test_color_symmetric_position_counts_for_both_ranks():
    matches = search_position(b"(;BR[1d]WR[2k];B[dd];W[de])", "X O")
    assert len(matches) == 1
    assert list(matches.by_rank().values()) == [Frequency(1, 1)] * 2


def test_text_has_letters_and_parses_as_same_diagram():
    matches = search_position(APPROACHES, STAR_POINT)
    diagram, summary, table = str(matches).split("\n\n")
    assert diagram.splitlines()[3] == "| . . b . . a ."
    assert summary == "In 5 of 6 games (83.3%)."
    assert table.splitlines()[1].split() == ["a", "O", "3", "100%"]
    assert search_position(APPROACHES, diagram).continuations == matches.continuations


def test_notebook_html_has_board_and_table():
    root = ElementTree.fromstring(search_position(APPROACHES, STAR_POINT)._repr_html_())
    assert [text.text for text in root.iter("{http://www.w3.org/2000/svg}text")] == ["a", "b"]
    assert len(list(root.iter("tr"))) == 4


def test_tables_convert_to_dataframes_json_and_pickles():
    matches = pickle.loads(pickle.dumps(search_position(APPROACHES, STAR_POINT)))
    names = ("matches", "moves", "continuations", "years", "ranks")
    tables = {name: pd.DataFrame(matches.columns(name)) for name in names}
    assert [len(table) for table in tables.values()] == [6, 5, 3, 2, 2]
    assert tables["moves"].groupby(["color", "row", "col"]).size()["O", 2, 5] == 3
    assert json.loads(json.dumps(matches.to_dict()))["continuations"][0]["count"] == 3
    with pytest.raises(GostyleError, match="'players'"):
        matches.columns("players")


@pytest.mark.parametrize("source", [[], b"(;SZ[5];B[cc])", b"(;SZ[19])"])
def test_no_match_gives_empty_tables(source):
    matches = search_position(source, STAR_POINT)
    assert (len(matches), matches.continuations, len(matches.matched_games)) == (0, [], 0)
    assert "In 0 of" in str(matches)
    assert pd.DataFrame(matches.columns("moves")).empty


def test_result_is_independent_of_batches_and_threads(games, monkeypatch):
    expected = search_position(games, "X O / . X", workers=1)
    monkeypatch.setattr("gostyle.patterns.matching.BATCH_MOVES", 300)
    progress_counts = []
    actual = search_position(games, "X O / . X", workers=3, progress=progress_counts.append)
    assert len(progress_counts) > 3
    assert actual.to_dict() == expected.to_dict()
    pd.testing.assert_frame_equal(*(pd.DataFrame(each.columns("moves")) for each in (actual, expected)))
