import csv
import os
import subprocess

import numpy as np
import pytest
from command_line import EXAMPLES, assert_refused, run_gostyle, start_gostyle
from pattern_reference import transform_point
from positions import random_moves, to_sgf
from record_files import CASES

from gostyle import PatternVectorizer, ShapeDictionary, read_games, scan
from gostyle.records import read


@pytest.fixture(scope="module")
def games():
    return read_games(EXAMPLES)


@pytest.fixture(scope="module")
def specs(games):
    moves = scan(games)
    return moves.patternspecs(ShapeDictionary.build(moves, min_count=20))


@pytest.mark.parametrize("workers", [1, 3])
def test_patternspecs_equal_api_for_any_batching(specs, workers, monkeypatch):
    monkeypatch.setattr(read, "BATCH_BYTES", 3000)
    status, out, err = run_gostyle("scan", EXAMPLES, "--workers", workers)
    assert (status, out.splitlines(), err) == (0, specs, "")


@pytest.mark.parametrize("path", ["-", "/dev/stdin"] if os.name == "posix" else ["-"])
def test_pipe_input_is_buffered_for_both_passes(specs, path):
    with start_gostyle("scan", path, stdin=subprocess.PIPE) as process:
        out, _ = process.communicate(b"".join(file.read_bytes() for file in sorted(EXAMPLES.iterdir())))
    assert out.decode().splitlines() == specs


def test_csv_has_source_and_point(games, specs):
    rows = list(csv.DictReader(run_gostyle("scan", EXAMPLES, "--csv").out.splitlines()))
    assert [row["patternspec"] for row in rows] == specs
    last = rows[-1]
    assert last["source"] == games[-1].source
    assert games[-1].moves[int(last["move_number"]) - 1] == (
        last["color"],
        (int(last["row"]), int(last["col"])),
    )


@pytest.mark.parametrize("name", ["shapes.npz", "patterns.spat", "shapes"])
def test_saved_dictionary_gives_same_ids(name, tmp_path):
    built = run_gostyle("scan", EXAMPLES, "--min-count", 3, "--save-shapes", tmp_path / name)
    assert (
        run_gostyle("scan", EXAMPLES, "--shapes", tmp_path / name) == built != run_gostyle("scan", EXAMPLES)
    )


@pytest.mark.parametrize(("word", "norm"), [("share", "share"), ("log", "log"), ("count", None)])
def test_vectors_equal_api(games, word, norm, tmp_path):
    file = tmp_path / "vectors.csv"
    assert run_gostyle("scan", EXAMPLES, "--vectors", "--patterns", 30, "--norm", word, "-o", file) == (
        0,
        "",
        "",
    )
    header, *rows = csv.reader(file.read_text("utf-8").splitlines())
    vectorizer, samples = PatternVectorizer(30, norm=norm).fit(games), games.by_player()
    assert header == ["player", "games", *vectorizer.get_feature_names_out()]
    assert [row[:2] for row in rows] == [[name, str(len(sample))] for name, sample in samples.items()]
    np.testing.assert_allclose(
        np.array([row[2:] for row in rows], float), vectorizer.transform(samples), 1e-9
    )


@pytest.mark.parametrize("options", [[], ["--size", 19]])
def test_vectors_count_duplicates_once(tmp_path, monkeypatch, options):
    monkeypatch.setattr(read, "BATCH_BYTES", 1000)
    move_lists = [random_moves(seed, 19, 120) for seed in range(6)]
    rotated = [(color, point and transform_point(point, 5, 19)) for color, point in move_lists[1]]
    copies = [move_lists[0][:70], *move_lists, rotated, move_lists[2]]
    for name, records in (("distinct.sgf", move_lists), ("copies.sgf", copies)):
        (tmp_path / name).write_bytes(b"".join(to_sgf(moves, PB="alice", PW="bob") for moves in records))
    expected = run_gostyle("scan", tmp_path / "distinct.sgf", "--vectors", "--min-count", 3, *options)
    assert "\nalice,6," in expected.out
    assert run_gostyle("scan", tmp_path / "copies.sgf", "--vectors", "--min-count", 3, *options) == expected


def test_filters_select_games(games):
    assert (
        len(run_gostyle("scan", EXAMPLES, "--last", 1).out.splitlines()) == games.filter(last=1).n_moves.sum()
    )
    rows = list(csv.reader(run_gostyle("scan", EXAMPLES, "--vectors", "--last", 3).out.splitlines()))
    assert rows[1][:2] == ["alice", "3"]


@pytest.mark.parametrize("form", [[], ["--vectors"], ["--size", 19], ["--vectors", "--size", 19]])
def test_problem_is_reported_once(form):
    status, out, err = run_gostyle("scan", EXAMPLES, CASES / "truncated.sgf", *form)
    assert status == 0 and out
    assert err.count("truncated.sgf") == 1


@pytest.mark.parametrize(
    ("args", "words"),
    [
        ([CASES / "truncated.sgf"], ["cut off"]),
        ([CASES / "truncated.sgf", "--vectors"], ["cut off"]),
        ([EXAMPLES, "--patterns", 5], ["needs --vectors"]),
        ([EXAMPLES, "--shapes", __file__], ["not a Pachi dictionary"]),
        ([EXAMPLES, "--shapes", "nowhere.npz"], ["nowhere.npz"]),
    ],
)
def test_error_preserves_existing_output(args, words, tmp_path):
    (old := tmp_path / "old.txt").write_text("kept")
    assert_refused(run_gostyle("scan", *args, "-o", old), *words)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["kept"]
