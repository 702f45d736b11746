"""Results are independent of batching, thread count and executor."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import distributed
import numpy as np
import pytest

from gostyle import GostyleError
from gostyle.patterns.search import find_shape
from gostyle.patterns.vectorizer import PatternVectorizer


@pytest.fixture
def expected(games):
    return PatternVectorizer(50, dictionary_games=12, min_count=5, workers=1).fit(games)


@pytest.fixture
def small_tasks(expected, monkeypatch):
    monkeypatch.setattr("gostyle.records.read.BATCH_BYTES", 1500)
    monkeypatch.setattr("gostyle.patterns.jobs.TASK_BYTES", 1500)
    monkeypatch.setattr("gostyle.patterns.jobs.TASK_MOVES", 500)
    monkeypatch.setattr("gostyle.patterns.matching.BATCH_MOVES", 500)
    monkeypatch.setattr("gostyle.patterns.counts.TASK_MOVES", 500)


@pytest.fixture(params=["threads", "executor", "dask"])
def executor(request):
    if request.param == "threads":
        yield None
    elif request.param == "executor":
        with ThreadPoolExecutor(2) as pool:
            yield pool
    else:
        options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
        with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster) as client:
            yield client.get_executor(pure=False)


@pytest.mark.usefixtures("small_tasks")
def test_parallel_result_equals_serial_result(games, directory, expected, executor):
    (directory / "cut.sgf").write_bytes(b"(;PB[cut off")
    samples = games.by_player()
    vectors = expected.transform(samples)
    for source in (games, directory):
        progress_counts = []
        vectorizer = PatternVectorizer(**expected.get_params()).set_params(workers=3)
        vectorizer.fit(source, executor=executor, progress=progress_counts.append)
        assert progress_counts[-1] == max(progress_counts) == len(games)
        assert len(progress_counts) > 4
        assert vectorizer.shapes_ == expected.shapes_
        np.testing.assert_array_equal(vectorizer.counts_, expected.counts_)

        counts = vectorizer.count_players(source, executor=executor)
        names, actual = vectorizer.player_vectors(counts)
        assert names == list(samples)
        np.testing.assert_array_equal(actual, vectors)
        assert len(counts.problems) == len(vectorizer.problems_) == (source is directory)
    np.testing.assert_array_equal(vectorizer.transform(samples, executor=executor), vectors)
    assert list(find_shape(games, "X * O", executor=executor)) == list(find_shape(games, "X * O"))


def test_partial_counts_pickle_and_add(games, expected):
    first, second = (pickle.loads(pickle.dumps(expected.count_players(g))) for g in (games[:13], games[13:]))
    _, vectors = expected.player_vectors(second + first)
    np.testing.assert_array_equal(vectors, expected.transform(games.by_player()))
    assert expected.player_vectors(first, min_games=6)[0] == list(games[:13].by_player(6))


def test_counts_of_different_vectorizers_raise(games, expected):
    other = PatternVectorizer(7).fit(games).count_players(games)
    with pytest.raises(GostyleError, match="different vectorizers"):
        other + expected.count_players(games)
    with pytest.raises(GostyleError, match="another vectorizer"):
        expected.player_vectors(other)


def test_transform_over_several_batches(games, expected):
    many = [games[np.random.default_rng(0).permutation(len(games))]] * 3
    copies = [pickle.loads(pickle.dumps(games)) for _ in range(60)]
    progress_counts = []
    vectors = expected.set_params(workers=2).transform([*many, *copies], progress=progress_counts.append)
    assert len(progress_counts) > 1
    np.testing.assert_array_equal(vectors, np.repeat(expected.transform(games), 63, axis=0))


@pytest.mark.usefixtures("small_tasks")
def test_interrupt_cancels_remaining_tasks(games):
    submitted = []

    class RecordingExecutor(ThreadPoolExecutor):
        def submit(self, *task):
            submitted.append(super().submit(*task))
            return submitted[-1]

    def interrupt(n_games):
        raise KeyboardInterrupt

    many = games[np.tile(np.arange(len(games)), 40)]
    with RecordingExecutor(1) as pool, pytest.raises(KeyboardInterrupt):
        find_shape(many, "X *", workers=4, executor=pool, progress=interrupt)
    assert len(submitted) < len(many.batches(500)) / 4
