"""Keeps BLAS on one thread while the learners run their own.

A library's thread limit is either process-wide, as in the OpenBLAS of NumPy's wheels, or local to the calling
thread, as in MKL and in OpenBLAS built with OpenMP.
"""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache

import scipy.linalg  # noqa: F401  (its BLAS must be loaded before the controller looks for it)
from threadpoolctl import LibController, OpenBLASController, ThreadpoolController

type _Limits = list[tuple[LibController, int]]

_lock = threading.Lock()
_user_count = 0
_original_limits: _Limits = []


@contextmanager
def limit_blas_threads() -> Iterator[None]:
    """Limit BLAS to one thread. Blocks on different threads may overlap, and may end in any order.

    The first block sets the process-wide limits and the last one restores them.
    """
    global _user_count, _original_limits
    shared_libraries, local_libraries = _find_libraries()
    with _lock:
        if _user_count == 0:
            _original_limits = _set_shared_limits((library, 1) for library in shared_libraries)
        _user_count += 1
    try:
        with _use_local_limits((library, 1) for library in local_libraries):
            yield
    finally:
        with _lock:
            _user_count -= 1
            if _user_count == 0:
                # A limit other than 1 was set by the application in the meantime, and stays.
                _set_shared_limits(limit for limit in _original_limits if limit[0].num_threads == 1)


def inherit_blas_limits[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """Return `function`, wrapped to run on any thread with the calling thread's thread-local limits."""
    limits = [(library, library.num_threads) for library in _find_libraries()[1]]

    def run_limited(*args: P.args, **kwargs: P.kwargs) -> R:
        with _use_local_limits(limits):
            return function(*args, **kwargs)

    return run_limited


@cache
def _find_libraries() -> tuple[list[LibController], list[LibController]]:
    """Return the BLAS libraries whose limit is process-wide, and those whose limit is thread-local."""
    libraries = ThreadpoolController().select(user_api="blas").lib_controllers
    local_libraries = [
        library
        for library in libraries
        if library.internal_api == "mkl"
        or (library.internal_api == "openblas" and library.threading_layer == "openmp")
    ]
    return [library for library in libraries if library not in local_libraries], local_libraries


def _set_limits(limits: Iterable[tuple[LibController, int]]) -> _Limits:
    """Set each library's thread count, and return the previous counts of those that changed."""
    previous_limits = []
    for library, thread_count in limits:
        if (previous_count := library.num_threads) != thread_count:
            previous_limits.append((library, previous_count))
            library.set_num_threads(thread_count)
    return previous_limits


def _set_shared_limits(limits: Iterable[tuple[LibController, int]]) -> _Limits:
    # threadpoolctl ignores every thread but the one that set the current limit, until that one is cleared.
    OpenBLASController.clear_controlling_thread(force=True)
    previous_limits = _set_limits(limits)
    OpenBLASController.clear_controlling_thread()
    return previous_limits


@contextmanager
def _use_local_limits(limits: Iterable[tuple[LibController, int]]) -> Iterator[None]:
    previous_limits = _set_limits(limits)
    try:
        yield
    finally:
        _set_limits(previous_limits)
