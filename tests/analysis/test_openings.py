import json
import random
from collections import Counter

import pytest
from pattern_reference import transform_point
from positions import to_sgf
from sgfmill import sgf, sgf_grammar

from gostyle import GostyleError, read_games
from gostyle.analysis.openings import WinRecord, find_openings, summarize_openings
from gostyle.report.openings import format_openings, format_openings_sgf

GAMES = b"""
    (;PB[alice]PW[bob]RE[B+R];B[pd];W[dp];B[pp];W[nc];B[qf])
    (;PB[alice]PW[bob]RE[W+R];B[dd];W[pp];B[jj];W[cf];B[fc];W[ja])
    (;PB[alice]PW[bob]RE[W+R];B[dd];W[pp];B[jj];W[cf];B[fc];W[ja])
    (;PB[alice]PW[bob];B[dp];W[jj])
    (;PB[alice]PW[bob]RE[B+R];B[qd];W[jj])
    (;PB[alice]PW[bob]RE[B+R]HA[2]AB[pd][dp];W[nc];B[qf])
    (;PB[bob]PW[alice]RE[W+R];B[pd];W[dd])
    (;SZ[9]PB[bob]PW[alice]RE[B+R];B[ee];W[cc])
"""


def list_nodes(moves, path=()):
    """Return {sequence of (colour, point): record} for every node."""
    nodes = {}
    for move in moves:
        sequence = (*path, (move.color, move.point))
        nodes |= {sequence: move.record} | list_nodes(move.continuations, sequence)
    return nodes


def test_results_by_size_and_color_count_duplicates_once():
    repertoires = find_openings(GAMES, "alice").repertoires
    assert [(each.size, each.color, each.record, each.even_game_count) for each in repertoires] == [
        (19, "B", WinRecord(5, 3, 1), 4),
        (19, "W", WinRecord(1, 1, 0), 1),
        (9, "W", WinRecord(1, 0, 1), 1),
    ]
    assert repertoires[0].record.win_rate == 0.75


def test_trees_merge_symmetric_sequences():
    as_black = find_openings(GAMES, "alice").repertoires[0]
    star, approach, answer = ("B", (3, 15)), ("W", (2, 13)), ("B", (5, 16))
    assert list_nodes(as_black.first_moves) == {
        (star,): WinRecord(3, 1, 1),
        (star, ("W", (15, 3))): WinRecord(2, 1, 1),
    }
    assert list_nodes(as_black.corners) == {
        (star,): WinRecord(4, 2, 1),
        (star, approach): WinRecord(2, 1, 1),
        (star, approach, answer): WinRecord(2, 1, 1),
        (("W", (3, 15)),): WinRecord(2, 1, 1),
    }


def test_first_move_counts_equal_counts_of_canonical_prefixes():
    rng = random.Random(0)
    points = [(2, 2), (2, 6), (6, 2), (6, 6), (4, 4), (2, 4)]
    sequences = [rng.sample(points, 3) for _ in range(150)]
    records = [
        to_sgf(
            list(zip("bwbwb", [*sequence, (0, i % 9), (7 + i // 81, i // 9 % 9)], strict=True)), 9, PB="alice"
        )
        for i, sequence in enumerate(sequences)
    ]
    games = read_games(records).distinct()

    def canonicalize(sequence):
        return min(tuple(transform_point(point, symmetry, 9) for point in sequence) for symmetry in range(8))

    prefixes = ([point for _, point in game.moves[:length]] for game in games for length in (1, 2, 3))
    (repertoire,) = find_openings(games, "alice", depth=3, min_count=1).repertoires
    nodes = list_nodes(repertoire.first_moves)
    actual = Counter()
    for sequence, record in nodes.items():
        actual[canonicalize([point for _, point in sequence])] += record.count
    assert actual == Counter(map(canonicalize, prefixes))


def test_corner_transposition_stays_on_its_own_branch():
    record = b"(;PB[alice];B[pd];W[nc];B[qf];W[jj];B[cn];W[fq];B[dp];W[cq])"
    nodes = list_nodes(find_openings(record, "alice", min_count=1).repertoires[0].corners)
    assert sorted(map(len, nodes)) == [1, 1, 2, 2, 3, 3, 4]
    assert {record.count for record in nodes.values()} == {1}


def test_summary_is_top_of_full_tree():
    sample = read_games(GAMES).played_by("alice").distinct()
    for summary, full in zip(summarize_openings(sample), find_openings(sample).repertoires, strict=True):
        assert summary == full


def test_sgf_has_every_node_and_escapes_names():
    name = "a]b\\"
    openings = find_openings(GAMES.replace(b"alice", b"a\\]b\\\\"), name, min_count=1)
    large, small = map(
        sgf.Sgf_game.from_coarse_game_tree, sgf_grammar.parse_sgf_collection(format_openings_sgf(openings))
    )
    assert (large.get_size(), small.get_size(), large.get_root().get("AP")[0]) == (19, 9, "gostyle")
    first_moves = large.get_root()[0]
    assert [tree.get("N") for tree in large.get_root()][:2] == [
        "First moves as Black",
        "Corner sequences as Black",
    ]
    assert first_moves[0].get_raw_move() == ("b", b"pd")
    assert first_moves[0].get("C") == f"3 games. {name} won 1 and lost 1 (50%)."

    def count_nodes(node):
        return sum(1 + count_nodes(child) for child in node)

    assert count_nodes(first_moves) == len(list_nodes(openings.repertoires[0].first_moves))


def test_text_and_json():
    openings = find_openings(GAMES, "alice")
    lines = [line.split() for line in format_openings(openings).splitlines()]
    assert ["19x19", "Black", "5", "3", "1", "75%"] in lines
    assert ["B", "Q16", "3", "50%"] in lines
    root = json.loads(json.dumps(openings.to_dict()))["repertoires"][0]["first_moves"][0]
    assert (root["point"], root["count"], root["continuations"][0]["win_rate"]) == ([3, 15], 3, 0.5)


@pytest.mark.parametrize("options", [{"depth": 0}, {"min_count": 0.5}])
def test_invalid_options_raise(options):
    with pytest.raises(GostyleError, match=next(iter(options))):
        find_openings(GAMES, "alice", **options)
