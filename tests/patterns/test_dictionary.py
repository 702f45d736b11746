import pickle
from collections import Counter

import numpy as np
import pytest
from positions import marked_game

from gostyle import FileFormatError, GostyleError, read_games, scan
from gostyle.patterns.dictionary import ShapeDictionary
from gostyle.patterns.shape import Shape

RADII = range(2, 10)
HEADER = """\
# Pachi spatial patterns dictionary v1.0 maxdist 3
# Point order: d=0
# Point order: d=1 0,0
# Point order: d=2 0,1 0,-1 1,0 -1,0
# Point order: d=3 1,1 -1,1 1,-1 -1,-1
"""


def get_shapes_by_move(moves):
    """For each move, its (high, low, radius) at every radius."""
    columns = [[(*key, radius) for key in moves.shape_keys(radius).tolist()] for radius in RADII]
    return list(zip(*columns, strict=True))


def get_entries(shapes):
    return [(*key, radius) for key, radius in zip(shapes.keys.tolist(), shapes.radii.tolist(), strict=True)]


def get_counts(shapes):
    return dict(zip(get_entries(shapes), shapes.counts.tolist(), strict=True))


@pytest.mark.parametrize("min_count", [1, 2, 20, 10**6])
@pytest.mark.parametrize("player", [None, "p1"])
def test_build_counts_equal_reference(games, min_count, player):
    moves = scan(games.played_by(player) if player else games)
    own = [shapes for shapes, own in zip(get_shapes_by_move(moves), moves.own, strict=True) if own]
    expected = Counter(shape for shapes in own for shape in shapes)
    shapes = ShapeDictionary.build(moves, min_count)
    assert get_counts(shapes) == {shape: count for shape, count in expected.items() if count >= min_count}
    assert (np.diff(shapes.counts) <= 0).all()
    assert shapes.ids.tolist() == list(range(1, len(shapes) + 1))


@pytest.mark.parametrize("radii", [RADII, [9], [3, 6, 7]])
def test_match_and_patternspecs_equal_reference(games, radii):
    shapes = ShapeDictionary.build(scan(games[:20]), 1, radii=radii)
    indices = {shape: index for index, shape in enumerate(get_entries(shapes))}
    moves = scan(games)
    expected = [[indices[shape] for shape in move if shape in indices] for move in get_shapes_by_move(moves)]
    assert shapes.match(moves.keys).tolist() == [found[-1] if found else -1 for found in expected]
    ids = [[int(term) - 1 for term in spec[:-1].split("s:")[1:]] for spec in moves.patternspecs(shapes)]
    assert ids == expected


def test_patternspec_format():
    record = b"(;SZ[19];B[ba];W[aa];B[jj];W[];B[ab])"
    moves = scan(read_games(record))
    assert moves.patternspecs(ShapeDictionary.build(moves, 99)) == [
        "(border:0)",
        "(selfatari:0 border:0 ldist:2)",
        "(ldist:27 lldist:26)",
        "(capture:0 border:0 lldist:26)",
    ]


def test_sequence_protocol(games):
    shapes = ShapeDictionary.build(scan(games))
    assert [shapes.index(shape) for shape in shapes] == list(range(len(shapes)))
    assert shapes.by_id(3) == shapes[2]
    assert Shape.parse(".../.*./...") in shapes
    assert Shape.parse("OOO/O*O/OOO") not in shapes
    with pytest.raises(KeyError):
        shapes.by_id(0)


@pytest.mark.parametrize("min_count", [2, 10**6])
def test_file_and_pickle_round_trip(games, tmp_path, min_count):
    shapes = ShapeDictionary.build(scan(games), min_count)
    shapes.save(tmp_path / "own")
    shapes.to_pachi(tmp_path / "pachi")
    assert get_counts(ShapeDictionary.load(tmp_path / "own")) == get_counts(shapes)
    assert ShapeDictionary.from_pachi(tmp_path / "pachi") == shapes.renumber_for_pachi()
    assert pickle.loads(pickle.dumps(shapes)) == shapes


def test_pachi_file_has_sorted_radii_from_3_and_consecutive_ids(games, tmp_path):
    shapes, path = ShapeDictionary.build(scan(games), 5), tmp_path / "patterns.spat"
    shapes.to_pachi(path)
    lines = [line.split() for line in path.read_text().splitlines() if not line.startswith("#")]
    assert [int(line[0]) for line in lines] == list(range(1, len(lines) + 1))
    assert shapes.radii.min() == 2
    assert [int(line[1]) for line in lines] == sorted(shapes.radii[shapes.radii >= 3].tolist())
    loaded = ShapeDictionary.from_pachi(path)
    assert set(loaded) == {shape for shape in shapes if shape.radius >= 3}
    assert loaded.renumber_for_pachi() == loaded


def test_from_pachi_accepts_rotated_duplicate_and_oversized_shapes(tmp_path):
    path = tmp_path / "patterns.spat"
    path.write_text(HEADER + "7 3 .O...X... 1a2b 3c4d\r\n8 3 ...O...X.\n9 10 ....\n")
    with pytest.warns(UserWarning, match="skipped 1 shapes"):
        shapes = ShapeDictionary.from_pachi(path)
    assert scan(read_games(marked_game("* O\n . X"))).patternspecs(shapes) == ["(s:7)"]


@pytest.mark.parametrize(
    "text",
    ["", "1 3 .........\n", HEADER + "1 3 ....\n", HEADER + "1 3 ....Z....\n", HEADER + "1 4 " + "." * 13],
)
def test_malformed_pachi_file_error_names_file(tmp_path, text):
    (tmp_path / "bad.spat").write_text(text)
    with pytest.raises(FileFormatError, match=r"bad\.spat"):
        ShapeDictionary.from_pachi(tmp_path / "bad.spat")


@pytest.mark.parametrize("damage", [{"radii": [77]}, {"keys": [[1, 2, 3]]}, {"ids": [1, 2]}])
def test_damaged_file_error_names_file(tmp_path, damage):
    shapes = ShapeDictionary([[0, 0]], [2], [1], [5])
    vars(shapes).update(damage)
    shapes.save(tmp_path / "bad.npz")
    with pytest.raises(FileFormatError, match=r"bad\.npz"):
        ShapeDictionary.load(tmp_path / "bad.npz")


def test_from_games_is_independent_of_order_duplicates_and_batching(games, directory, monkeypatch):
    monkeypatch.setattr("gostyle.records.read.BATCH_BYTES", 1500)
    expected = get_counts(ShapeDictionary.build(scan(games[np.argsort(games.digests)[:6]]), 3))
    for source in (games[::-1], [games, games], games.by_player(), directory, [directory, directory]):
        assert get_counts(ShapeDictionary.from_games(source, 3, max_games=6)) == expected
    assert ShapeDictionary.from_games(directory, max_games=None) == ShapeDictionary.build(scan(games))


@pytest.mark.parametrize("options", [{"min_count": 0}, {"min_count": 2.5}, {"radii": [10]}, {"max_games": 0}])
def test_invalid_options_raise(games, options):
    with pytest.raises(GostyleError, match=next(iter(options))):
        ShapeDictionary.from_games(games, **options)
