"""Times functions in alternation, so that background load affects them equally."""

import time
from collections.abc import Callable


def time_interleaved(rounds: int = 3, **functions: Callable[[], object]) -> dict[str, float]:
    """Return each function's minimum time in seconds over `rounds` interleaved runs."""
    best = dict.fromkeys(functions, float("inf"))
    for _ in range(rounds):
        for name, run in functions.items():
            start = time.perf_counter()
            run()
            best[name] = min(best[name], time.perf_counter() - start)
    return best
