import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from gostyle.learn import KohonenMap, blas_threads
from gostyle.learn.blas_threads import inherit_blas_limits, limit_blas_threads


def get_thread_counts():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


@pytest.fixture
def original_counts():
    with threadpool_limits(2, user_api="blas"):
        if not get_thread_counts():
            pytest.skip("threadpoolctl cannot control this BLAS")
        yield get_thread_counts()


@contextmanager
def start_two_threads():
    with ThreadPoolExecutor(1) as first, ThreadPoolExecutor(1) as second:
        yield (lambda *call: first.submit(*call).result()), (lambda *call: second.submit(*call).result())


def test_last_of_overlapping_threads_restores_limit(original_counts):
    first_limit, second_limit = limit_blas_threads(), limit_blas_threads()
    with start_two_threads() as (run_on_first, run_on_second):
        run_on_first(first_limit.__enter__)
        run_on_second(second_limit.__enter__)
        run_on_first(first_limit.__exit__, None, None, None)
        assert run_on_second(get_thread_counts) == {1}
        run_on_second(second_limit.__exit__, None, None, None)
        assert get_thread_counts() == original_counts
        with threadpool_limits(1):  # no thread has kept control
            assert get_thread_counts() == {1}


def test_fits_in_thread_pool_restore_limit(original_counts):
    X = np.random.default_rng(0).normal(size=(100, 5))
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda steps: KohonenMap(n_iter=steps).fit(X), [20_000, 60_000]))
        assert get_thread_counts() == original_counts


def test_limit_set_by_application_during_fit_is_kept(original_counts):
    with limit_blas_threads():
        threadpool_limits(3, user_api="blas")
        expected = get_thread_counts()
    assert get_thread_counts() == expected


class ThreadLocalLibrary(threading.local):
    """Keeps its limit for each thread, as OpenMP builds do."""

    num_threads = 8

    def set_num_threads(self, count):
        self.num_threads = count


def test_thread_local_limit_is_set_and_restored_on_each_thread(monkeypatch):
    library = ThreadLocalLibrary()
    monkeypatch.setattr(blas_threads, "_find_libraries", lambda: ([], [library]))

    def get_count():
        return library.num_threads

    other_limit = limit_blas_threads()
    with start_two_threads() as (run_on_other, run_on_worker):
        with limit_blas_threads():
            run_on_other(other_limit.__enter__)
            assert (
                get_count() == run_on_other(get_count) == run_on_worker(inherit_blas_limits(get_count)) == 1
            )
        assert get_count() == run_on_worker(get_count) == 8
        run_on_other(other_limit.__exit__, None, None, None)
        assert run_on_other(get_count) == 8
