"""Linear algebra that releases the GIL and that Ctrl-C interrupts.

BLAS and LAPACK cannot check for signals, so a long call runs on a background thread while the main thread
waits. After an interrupt that one call runs to its end, and its result is discarded.
"""

import atexit
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextvars import copy_context
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gostyle._core.learn import lapack
from gostyle.learn.blas_threads import inherit_blas_limits
from gostyle.learn.validation import Float64Array, Floats

_MIN_BACKGROUND_WORK = 2e9  # multiplications, about 0.1 s
_ELEMENT_WORK = 100  # the cost of reading or writing an element in main memory, in multiplications
_POLL_SECONDS = 0.05
_THREAD_NAME = "gostyle-linalg"


def run_interruptibly[R](function: Callable[[], R], work: float) -> R:
    """Return `function()`, which takes about `work` multiplications and must have no side effects."""
    if work < _MIN_BACKGROUND_WORK or threading.current_thread() is not threading.main_thread():
        return function()
    future: Future[R] = Future()

    def run_task() -> None:
        try:
            future.set_result(function())
        except BaseException as error:
            future.set_exception(error)

    thread = threading.Thread(
        target=inherit_blas_limits(run_task), name=_THREAD_NAME, daemon=True, context=copy_context()
    )
    thread.start()
    while not future.done():
        thread.join(_POLL_SECONDS)
    return future.result()


@atexit.register
def _join_background_threads() -> None:
    # BLAS frees its buffers at exit, except after an unhandled KeyboardInterrupt, which ends by a signal.
    if not isinstance(getattr(sys, "last_exc", None), KeyboardInterrupt):
        for thread in threading.enumerate():
            if thread.name == _THREAD_NAME:
                thread.join()


def multiply(left: NDArray[Any], right: NDArray[Any]) -> NDArray[Any]:
    """Return `left @ right` for two matrices."""
    return run_interruptibly(lambda: left @ right, left.size * right.shape[1])


def center_columns(X: Floats) -> tuple[Floats, Floats]:
    """Return the column means, summed in float64, and X minus them."""
    mean = run_interruptibly(lambda: X.mean(axis=0, dtype=np.float64).astype(X.dtype), _ELEMENT_WORK * X.size)
    return mean, run_interruptibly(lambda: X - mean, _ELEMENT_WORK * X.size)


def orthonormalize_rows(rows: Floats) -> Floats:
    """Return an orthonormal basis of the rows, by a QR decomposition."""
    return run_interruptibly(lambda: np.linalg.qr(rows.T).Q.T, 4 * rows.size * len(rows))


def compute_eigenpairs(matrix: Floats, min_count: int) -> tuple[Floats, Floats]:
    """Return at least the `min_count` largest eigenvalues, descending, and their eigenvectors as rows."""

    def decompose() -> tuple[Floats, Floats]:
        if 8 * min_count <= len(matrix):
            values, vectors = lapack.compute_largest_eigenpairs(matrix.T.copy(), min_count)
            if len(values) == min_count:  # LAPACK may return too few of a cluster of equal eigenvalues
                return values[::-1], vectors[::-1]
        vectors = matrix.T.copy()
        return lapack.diagonalize(vectors)[::-1], vectors[::-1]

    return run_interruptibly(decompose, 5 * len(matrix) ** 3)


def compute_generalized_eigenpairs(
    matrix: Float64Array, metric: Float64Array | None
) -> tuple[Float64Array, Float64Array]:
    """Return the eigenvalues, and rows V with V matrix V' diagonal and V metric V' = I. None stands for I."""

    def decompose() -> tuple[Float64Array, Float64Array]:
        vectors = matrix.copy()
        if metric is None:
            return np.asarray(lapack.diagonalize(vectors), np.float64), vectors
        return lapack.diagonalize_generalized(vectors, metric.copy()), vectors

    return run_interruptibly(decompose, 5 * len(matrix) ** 3)


def solve_positive_definite(matrix: Float64Array, rows: Float64Array) -> Float64Array:
    """Return `rows` times the inverse of `matrix`, which is overwritten."""
    solution = rows.copy()
    work = matrix.size * (len(matrix) / 4 + len(rows))
    run_interruptibly(lambda: lapack.solve_positive_definite(matrix, solution), work)
    return solution
