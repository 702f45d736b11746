import copy
import io
import pickle
from collections import Counter

import numpy as np
import pytest
from positions import random_game
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from gostyle import GostyleError, NoUsableGamesError, read_games, scan
from gostyle.patterns.dictionary import ShapeDictionary
from gostyle.patterns.encoding import Pattern
from gostyle.patterns.shape import Shape
from gostyle.patterns.vectorizer import PatternVectorizer


def count_reference_patterns(sample, shapes, contiguity):
    moves, known = scan(sample), [*shapes, None]
    return Counter(
        Pattern(
            tuple(
                name for name in ("capture", "atari_escape", "self_atari", "atari") if getattr(moves, name)[i]
            ),
            int(moves.edge_distance[i]) if moves.edge_distance[i] <= 4 else None,
            contiguity and moves.last_distance[i] in (2, 3),
            contiguity and moves.second_last_distance[i] in (2, 3),
            known[shape],
        )
        for i, shape in enumerate(shapes.match(moves.keys))
        if moves.own[i]
    )


@pytest.mark.parametrize("contiguity", [False, True])
def test_vectors_equal_reference_counts(records, contiguity):
    games = read_games([records, b"(;SZ[9]PB[p1])", random_game(0, PB="p1")])
    vectorizer = PatternVectorizer(60, norm=None, contiguity=contiguity).fit(games)
    patterns, overall = vectorizer.patterns_, count_reference_patterns(games, vectorizer.shapes_, contiguity)
    assert vectorizer.counts_.tolist() == [count for _, count in overall.most_common(60)]
    assert vectorizer.counts_.tolist() == [overall[pattern] for pattern in patterns]
    assert vectorizer.n_moves_ == overall.total()

    samples = [games.played_by("p1"), games[[3, 3, 1]], games[:0], read_games(random_game(1))]
    expected = [count_reference_patterns(sample, vectorizer.shapes_, contiguity) for sample in samples]
    assert vectorizer.transform(samples).tolist() == [[counts[p] for p in patterns] for counts in expected]


def test_contiguity_distinguishes_games_that_differ_in_passes():
    games = read_games(b"(;B[dd];W[de];B[ee])(;B[dd];W[de];B[];W[];B[ee])")
    first, second = PatternVectorizer(contiguity=True).fit_transform([games[:1], games[1:]])
    assert not np.array_equal(first, second)


def test_transform_of_fitted_games_does_not_scan_again(records, monkeypatch):
    games = read_games([b"(;SZ[9]PB[p1])", records])[::-1]
    vectorizer = PatternVectorizer(40, dictionary_games=15).fit(games)
    samples = [*games.by_player().values(), games[[3, 3, 1]]]
    expected = pickle.loads(pickle.dumps(vectorizer)).transform(samples)
    np.testing.assert_array_equal(vectorizer.transform(list(map(copy.copy, samples))), expected)
    with monkeypatch.context() as patch:
        patch.setattr("gostyle.patterns.encoding.scan", None)
        np.testing.assert_array_equal(vectorizer.transform(samples), expected)
    del games
    assert vectorizer._vocabulary.cache.find_columns(samples[0]) is None
    np.testing.assert_array_equal(vectorizer.transform(samples), expected)


def test_norms(games):
    samples = games.by_player()
    vectorizer = PatternVectorizer(30, norm=None).fit(games)
    counts = vectorizer.transform(samples)
    moves = np.array([[scan(sample).own.sum()] for sample in samples.values()])
    np.testing.assert_allclose(vectorizer.set_params(norm="share").transform(samples), counts / moves)
    for norm, values in (("linear", counts), ("log", np.log1p(counts))):
        expected = [np.interp(row, (row.min(), row.max()), (-1, 1)) for row in values]
        np.testing.assert_allclose(vectorizer.set_params(norm=norm).transform(samples), expected, atol=1e-12)


@pytest.mark.parametrize("norm", ["share", "linear", "log", None])
def test_empty_samples_give_zeros(games, norm):
    vectorizer = PatternVectorizer(10, norm=norm).fit(games)
    np.testing.assert_array_equal(vectorizer.transform(games[:0]), np.zeros((1, 10)))
    assert vectorizer.transform([]).shape == (0, 10)


def test_fit_is_independent_of_source_type(games, records, directory):
    expected = PatternVectorizer().fit(games)
    for source in (
        iter(games.by_player().values()),
        games.by_player(),
        directory,
        directory.iterdir(),
        io.BytesIO(records),
    ):
        fitted = PatternVectorizer().fit(source)
        assert fitted.shapes_ == expected.shapes_
        np.testing.assert_array_equal(fitted.counts_, expected.counts_)


def test_feature_names_are_distinct_and_end_with_shape(games):
    shapes = ShapeDictionary.build(scan(games), 5, radii=[3, 5])
    vectorizer = PatternVectorizer(10**6, shapes=shapes, contiguity=True).fit(games)
    names = vectorizer.get_feature_names_out()
    assert len(set(names)) == len(names) == vectorizer.transform(games).shape[1]
    for name, pattern in list(zip(names, vectorizer.patterns_, strict=True))[::20]:
        word = name.split()[-1]
        assert pattern.shape == (None if word == "no_shape" else Shape.parse(word))


def test_grid_search_and_pickle(games):
    samples = [games.both_sides()[i::12] for i in range(12)]
    pipeline = make_pipeline(PatternVectorizer(min_count=5), Ridge())
    search = GridSearchCV(pipeline, {"patternvectorizer__n_patterns": [5, 20]}, cv=2, error_score="raise")
    search.fit(samples, np.arange(12))
    np.testing.assert_array_equal(
        pickle.loads(pickle.dumps(search)).predict(samples), search.predict(samples)
    )


def test_clone_preserves_shapes_parameter(games):
    shapes = ShapeDictionary.build(scan(games))
    assert clone(PatternVectorizer(shapes=shapes)).fit(games).shapes_ == shapes


def test_transform_takes_paths_and_single_games(games, directory):
    vectorizer = PatternVectorizer(20).fit(games)
    for source, expected in (
        (directory, games),
        (str(directory), games),
        (games[3], games[3:4]),
        ([directory / "0.sgf", games[3]], [games[:10], games[3:4]]),
    ):
        np.testing.assert_array_equal(vectorizer.transform(source), vectorizer.transform(expected))


def test_fit_and_count_players_take_single_games(games):
    for source, expected in ((games[3], games[3:4]), (list(games[:4]), games[:4])):
        vectorizer = PatternVectorizer(min_count=2).fit(source)
        assert vectorizer.patterns_ == PatternVectorizer(min_count=2).fit(expected).patterns_
        assert vectorizer.player_vectors(vectorizer.count_players(source))[0] == list(expected.by_player())


def test_game_with_one_name_on_both_sides_counts_once():
    games = read_games(random_game(0, PB="alice", PW="alice"))
    (tally,) = PatternVectorizer().fit(games).count_players(games).ranked()
    assert (tally.n_games, tally.counts.sum()) == (1, scan(games.played_by("alice")).own.sum())


def test_invalid_arguments_raise(games):
    with pytest.raises(NotFittedError):
        PatternVectorizer().transform(games)
    with pytest.raises(NoUsableGamesError):
        PatternVectorizer().fit(games[:0])
    with pytest.raises(GostyleError, match="n_patterns"):
        PatternVectorizer(0).fit(games)
    with pytest.raises(GostyleError, match="'l2'"):
        PatternVectorizer(norm="l2").fit(games)
