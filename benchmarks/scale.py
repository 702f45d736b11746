"""Repeats files up to a million games, and times a tenth and all of them from disk to pattern vectors.

python benchmarks/scale.py FILE... [--games N] [--workers N]
"""

import argparse
import multiprocessing
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import gostyle


def time_vectors(files: list[Path], workers: int | None) -> tuple[float, float]:
    """Return the seconds taken, and the process's peak memory in GB."""
    vectorizer = gostyle.PatternVectorizer(workers=workers)
    start = time.perf_counter()
    vectorizer.player_vectors(vectorizer.fit(files).count_players(files))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return time.perf_counter() - start, peak / 1e9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--games", type=int, default=1_000_000)
    parser.add_argument("--workers", type=int)
    args = parser.parse_args()
    count = sum(map(len, gostyle.iter_games(args.files)))
    repeats, times = -(-args.games // (10 * count)), []
    for copies in (repeats, 10 * repeats):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
            seconds, peak = executor.submit(time_vectors, args.files * copies, args.workers).result()
        print(f"{count * copies:,} games ({copies} x the files): {seconds:.1f} s, peak {peak:.2f} GB")
        times.append(seconds)
    print(f"ten times the games take {times[1] / times[0]:.1f} times as long")


if __name__ == "__main__":
    main()
