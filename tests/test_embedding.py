"""Guarantees to a host program: no output, threads, fork, pickle and pandas."""

import multiprocessing
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from command_line import EXAMPLES
from record_files import CASES

import gostyle


@pytest.fixture(scope="module")
def games():
    """Enough for several batches, so that gostyle's own threads run."""
    return gostyle.read_games([EXAMPLES] * 80 + [CASES])


@pytest.fixture(scope="module")
def vectorizer(games):
    return gostyle.PatternVectorizer(40, workers=2).fit(games)


def run_workload(games, vectorizer):
    return (
        gostyle.read_games(CASES).digests.tobytes(),
        gostyle.scan(games, workers=2).keys.tobytes(),
        gostyle.scan(games[:5]).patternspecs(vectorizer.shapes_),
        gostyle.find_shape(games, "X * O", workers=2).rate,
        vectorizer.transform(games.by_player()).tobytes(),
    )


def test_library_prints_nothing(games, capfd):
    run_workload(games, gostyle.PatternVectorizer().fit([EXAMPLES, CASES]))
    assert capfd.readouterr() == ("", "")


def test_games_and_vectorizer_are_thread_safe(games, vectorizer):
    uncached = pickle.loads(pickle.dumps((games, vectorizer)))  # with nothing cached yet
    with ThreadPoolExecutor(4) as pool:
        results = [pool.submit(run_workload, *uncached) for _ in range(4)]
    assert [result.result() for result in results] == [run_workload(games, vectorizer)] * 4


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_threads_work_after_fork(games, vectorizer):
    expected = run_workload(games, vectorizer)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(run_workload, (games, vectorizer)).get(timeout=300) == expected


def test_results_pickle(games, vectorizer):
    few = games[:3]
    moves, found = gostyle.scan(few), gostyle.find_shape(few, "X * O")
    values = [
        games.problems,
        vectorizer.patterns_,
        vectorizer.shapes_,
        gostyle.Board().play(3, 3),
        list(found),
    ]
    assert pickle.loads(pickle.dumps(values)) == values
    for table in (few, moves, found):
        copy = pickle.loads(pickle.dumps(table))
        pd.testing.assert_frame_equal(pd.DataFrame(copy.columns()), pd.DataFrame(table.columns()))


def test_columns_convert_to_dataframe(games):
    sample = games[:10].played_by("alice")
    moves = pd.DataFrame(gostyle.scan(sample).columns())
    records = pd.DataFrame(sample.columns())
    np.testing.assert_array_equal(moves.groupby("game").size(), records.n_moves)
    own = moves[moves.own].join(records, on="game")
    assert (np.where(own.color == 1, own.black, own.white) == "alice").all()
    assert moves.capture.dtype == bool and records.date.dt.year.eq(2025).all()
