"""Runs GIL-free kernels on several threads."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from numbers import Integral
lazy from concurrent.futures import Executor, Future, ThreadPoolExecutor


def resolve_workers(workers: int | None) -> int:
    """Return the thread count for `workers`. None and -1 mean one thread for each available core."""
    if workers is None or workers == -1:
        return os.process_cpu_count() or 1
    if not isinstance(workers, Integral) or workers < 1:
        raise ValueError(f"workers must be a positive integer or None, not {workers!r}")
    return int(workers)


def imap_threads[T, R](function: Callable[[T], R], items: Iterable[T], workers: int | None) -> Iterator[R]:
    """Yield `function(item)` in order, computed on `workers` threads.

    At most two tasks for each thread are pending, which bounds the memory and the latency of Ctrl-C.
    """
    thread_count = resolve_workers(workers)
    iterator = iter(items)
    first_items = list(islice(iterator, 2))
    if thread_count == 1 or len(first_items) < 2:
        yield from map(function, chain(first_items, iterator))
        return

    with ThreadPoolExecutor(thread_count) as pool:
        yield from imap_executor(function, chain(first_items, iterator), pool, 2 * thread_count)


def imap_executor[T, R](
    function: Callable[[T], R], items: Iterable[T], executor: Executor, max_pending: int
) -> Iterator[R]:
    """Yield `function(item)` in order, computed on `executor`. Closing the iterator cancels pending tasks."""
    pending: deque[Future[R]] = deque()
    try:
        for item in items:
            pending.append(executor.submit(function, item))
            if len(pending) > max_pending:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


def map_threads[T, R](function: Callable[[T], R], items: Iterable[T], workers: int | None) -> list[R]:
    """Return the results of `imap_threads`, as a list."""
    return list(imap_threads(function, items, workers))
