"""Prints a table of gostyle's speed beside its peers, each pair timed in alternation in this run.

python benchmarks/ratios.py [GROUP...] [--file GAMES.sgf] [--directory DIRECTORY] [--tar GAMES.tar.gz]

The file has one game a line, and the directory one game a file. Without them, games are generated.
"""

import argparse
import shutil
import subprocess
import sys
import tarfile
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from agreement import play_with_sgfmill
from sgfmill import boards
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.neighbors import KNeighborsRegressor
from suite.inputs import Input, generate_input
from threadpoolctl import threadpool_limits
from timing import time_interleaved

import gostyle

PEER_GAMES = 500
"""sgfmill is timed on this many evenly spaced games, and its time is scaled by their moves."""


def format_diagram(size: int, stones: dict[tuple[int, int], str], edges: str = "") -> str:
    """Return a square diagram. `edges` has the initials of top, bottom, left and right."""
    rows = ["".join(stones.get((row, col), ".") for col in range(size)) for row in range(size)]
    lines = ["|" * ("l" in edges) + row + "|" * ("r" in edges) for row in rows]
    return "\n".join(["--"] * ("t" in edges) + lines + ["--"] * ("b" in edges))


SEARCH_DIAGRAMS = {
    "Whole board, two stones": format_diagram(19, {(3, 15): "X", (15, 3): "O"}, "tblr"),
    "Corner, 4-4 point": format_diagram(7, {(3, 3): "X"}, "tl"),
    "Corner, three stones": format_diagram(9, {(3, 3): "X", (2, 5): "O", (5, 2): "X"}, "tl"),
    "Side, two-space extension": format_diagram(6, {(2, 1): "X", (2, 4): "X"}, "t"),
    "Anywhere, crosscut in 4x4": format_diagram(4, {(1, 1): "X", (2, 2): "X", (1, 2): "O", (2, 1): "O"}),
    "Anywhere, `X O / O .`": "X O / O .",
    "Anywhere, `X O .`": "X O .",
}


class Row(NamedTuple):
    task: str
    ours: float
    peer_name: str
    peer: float


def select_evenly(items: Sequence, count: int) -> Sequence:
    return items[:: max(1, len(items) // count)][:count]


def compare_with_sgfmill(source: Path, records: Callable, tasks: dict[str, Callable]) -> Iterator[Row]:
    def run_peer() -> int:
        return sum(play_with_sgfmill(record)[1] for record in records())

    times = time_interleaved(peer=run_peer, **tasks)
    peer_seconds = times.pop("peer") * gostyle.read_games(source).n_moves.sum() / run_peer()
    return (Row(task, seconds, "sgfmill parses and plays", peer_seconds) for task, seconds in times.items())


def time_file(args: argparse.Namespace) -> Iterator[Row]:
    read, sample = (
        partial(gostyle.read_games, args.file),
        select_evenly(args.file.read_bytes().splitlines(), PEER_GAMES),
    )

    def read_and_scan() -> None:
        gostyle.scan(read(), workers=1).shape_keys(9)

    tasks = {
        "Read one large file": read,
        "Read and scan, with keys of radius 9": read_and_scan,
        "The same again, in the memory just freed": read_and_scan,
        "Read and search for a shape": lambda: gostyle.find_shape(read(), "X O / O *", workers=1),
    }
    return compare_with_sgfmill(args.file, lambda: sample, tasks)


def time_vectors(args: argparse.Namespace) -> Iterator[Row]:
    def compute_vectors() -> None:
        games = gostyle.read_games(args.file)
        gostyle.PatternVectorizer(workers=1).fit(games).transform(games.by_player())

    sample = select_evenly(args.file.read_bytes().splitlines(), PEER_GAMES)
    return compare_with_sgfmill(
        args.file, lambda: sample, {"Read, fit and transform to vectors": compute_vectors}
    )


def time_search(args: argparse.Namespace) -> Iterator[Row]:
    """Each search includes its table of continuations."""
    games = gostyle.read_games(args.file)

    def search(diagram: str) -> object:
        return gostyle.search_position(games, diagram, workers=1).continuations

    tasks = {name: partial(search, diagram) for name, diagram in SEARCH_DIAGRAMS.items()}
    times = time_interleaved(3, scan=partial(gostyle.scan, games, workers=1), **tasks)
    for name, diagram in SEARCH_DIAGRAMS.items():
        match_rate = len(gostyle.search_position(games, diagram)) / len(games)
        yield Row(f"{name} ({match_rate:.3g} matches a game)", times[name], "`scan`", times["scan"])


def time_rank(args: argparse.Namespace) -> Iterator[Row]:
    def estimate_rank() -> None:
        games = gostyle.read_games(args.file)
        gostyle.estimate_rank(games.played_as("black"), last=len(games), workers=1)

    sample = select_evenly(args.file.read_bytes().splitlines(), PEER_GAMES)
    tasks = {"Read, and estimate one rank from every game": estimate_rank}
    return compare_with_sgfmill(args.file, lambda: sample, tasks)


def time_directory(args: argparse.Namespace) -> Iterator[Row]:
    sample = [Path(game.source) for game in select_evenly(gostyle.read_games(args.directory), PEER_GAMES)]
    tasks = {"Read and scan small files": lambda: gostyle.scan(gostyle.read_games(args.directory), workers=1)}
    return compare_with_sgfmill(args.directory, lambda: (path.read_bytes() + b")" for path in sample), tasks)


def time_tar(args: argparse.Namespace) -> Iterator[Row]:
    def unpack() -> None:
        with tarfile.open(args.tar) as archive:
            for member in archive:
                if member.isfile():
                    archive.extractfile(member).read()

    times = time_interleaved(5, ours=partial(gostyle.read_games, args.tar), peer=unpack)
    yield Row("Read a `.tar.gz`", times["ours"], "`tarfile` only unpacks", times["peer"])


def time_threads(args: argparse.Namespace) -> Iterator[Row]:
    scan = partial(gostyle.scan, gostyle.read_games(args.file))
    times = time_interleaved(7, one=partial(scan, workers=1), two=partial(scan, workers=2))
    yield Row("Scan on two threads", times["two"], "one thread", times["one"])


def time_board(args: argparse.Namespace) -> Iterator[Row]:
    games = [
        (game.size, [(*point, color.lower()) for color, point in game.moves if point])
        for game in select_evenly(gostyle.read_games(args.file), PEER_GAMES)
        if not game.handicap
    ]

    def run_peer() -> None:
        for size, moves in games:
            position = boards.Board(size)
            for row, col, color in moves:
                position.play(row, col, color)

    def run_gostyle() -> None:
        for size, moves in games:
            position = gostyle.Board(size)
            for row, col, color in moves:
                move = position.play(row, col, color, strict=False)
                _ = move.capture, move.atari, move.atari_escape, move.self_atari, move.key
                _ = move.edge_distance, move.last_distance, move.second_last_distance

    times = time_interleaved(ours=run_gostyle, peer=run_peer)
    yield Row("`Board.play`, reading every feature", times["ours"], "sgfmill's `Board.play`", times["peer"])


def time_learners(args: argparse.Namespace) -> Iterator[Row]:
    """One table of 10,000 x 50. The learners' own benchmarks have more shapes, and peers to be installed."""
    X, y = Input(generate_input("large", args.scratch), args.scratch).make_dataset("float64")
    learn, start = gostyle.learn, {"init": X[:50], "max_iter": 20, "tol": 0}
    pairs = {
        "`PCA.fit_transform`": (learn.PCA(10), PCA(10), lambda model: model.fit_transform(X)),
        "`KMeans.fit`": (
            learn.KMeans(50, min_cluster_size=1, workers=1, **start),
            KMeans(50, n_init=1, **start),
            lambda model: model.fit(X),
        ),
        "`KNNRegressor.predict`": (
            learn.KNNRegressor(workers=1).fit(X, y),
            KNeighborsRegressor(weights="distance").fit(X, y),
            lambda model: model.predict(X),
        ),
    }
    for task, (ours, peer, use) in pairs.items():
        with threadpool_limits(1):
            times = time_interleaved(5, ours=partial(use, ours), peer=partial(use, peer))
        yield Row(f"{task}, 10,000 x 50", times["ours"], "scikit-learn", times["peer"])


def time_startup(args: argparse.Namespace) -> Iterator[Row]:
    games = next(iter(gostyle.read_games(args.file).by_player().values()))
    lines, sample_path = args.file.read_bytes().splitlines(), args.scratch / "sample.sgf"
    sample_path.write_bytes(b"\n".join(lines[int(game.source.rpartition("#")[2]) - 1] for game in games[:30]))
    processes = {
        "numpy": ["-c", "import numpy"],
        "`import numpy, gostyle`": ["-c", "import numpy, gostyle"],
        "`from gostyle import read_games, scan`": ["-c", "from gostyle import read_games, scan"],
        "`gostyle analyze`, 30 games": ["-m", "gostyle", "analyze", sample_path],
        "The same with `--html`": [
            "-m",
            "gostyle",
            "analyze",
            sample_path,
            "--html",
            args.scratch / "sample.html",
        ],
        "`gostyle players`, 30 games": ["-m", "gostyle", "players", sample_path],
        "`gostyle scan`, 30 games": ["-m", "gostyle", "scan", sample_path],
    }
    run = partial(subprocess.run, check=True, capture_output=True)
    times = time_interleaved(
        15, **{task: partial(run, [sys.executable, *words]) for task, words in processes.items()}
    )
    numpy = times.pop("numpy")
    return (Row(task, seconds, "a process that imports NumPy", numpy) for task, seconds in times.items())


def main() -> None:
    functions = (time_file, time_vectors, time_search, time_rank, time_directory, time_tar)
    functions += (time_threads, time_board, time_learners, time_startup)
    groups = {function.__name__.removeprefix("time_"): function for function in functions}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("groups", nargs="*", default=list(groups), metavar="GROUP", help=", ".join(groups))
    for option in ("--file", "--directory", "--tar"):
        parser.add_argument(option, type=Path)
    args = parser.parse_args()
    if unknown := set(args.groups) - set(groups):
        parser.error(f"there is no group {unknown.pop()!r}")
    with TemporaryDirectory() as scratch:
        args.scratch = Path(scratch)
        args.file = args.file or generate_input("large", args.scratch) / "0.sgf"
        if {"directory", "tar"} & set(args.groups):
            args.directory = args.directory or generate_input("files", args.scratch)
            args.tar = args.tar or shutil.make_archive(f"{scratch}/games", "gztar", args.directory)
        print("| Task | Time | Peer | Its time | Speed ratio |\n|---|--:|---|--:|--:|")
        for name in args.groups:
            for task, ours, peer_name, peer in groups[name](args):
                ratio = f"{peer / ours:.{0 if peer > 20 * ours else 2}f}"
                print(f"| {task} | {ours:.3g} s | {peer_name} | {peer:.3g} s | {ratio} |", flush=True)


if __name__ == "__main__":
    main()
