"""Checks results against other programs, and fails if any differs.

python benchmarks/agreement.py sgfmill DIRECTORY...   final positions, on unpacked files of one game each
python benchmarks/agreement.py pachi DIRECTORY        patternspecs

Pachi's directory holds games.sgf, its patterns.spat and patternspecs.txt, and in collisions.txt the numbers
of the lines where its 24-bit hash found a wrong shape.
"""

import argparse
import re
import sys
from collections import Counter
from pathlib import Path

import numpy as np
from sgfmill import sgf
from sgfmill.boards import Board

import gostyle


def play_with_sgfmill(record: bytes) -> tuple[Board, int]:
    """Play the main line up to any move on an occupied point. Return the board and the stone count."""
    game = sgf.Sgf_game.from_bytes(record)
    board, played = Board(game.get_size()), 0
    for node in game.main_sequence_iter():
        if node.has_setup_stones():
            board.apply_setup(*node.get_setup_stones())
        color, point = node.get_move()
        if point is not None:
            try:
                board.play(*point, color)
            except ValueError:
                break
            played += 1
    return board, played


def compare_final_position(game: gostyle.Game) -> str:
    record = Path(game.source).read_bytes()
    board, _ = play_with_sgfmill(record + b")")  # which some files lack
    stones = [[{None: 0, "b": 1, "w": 2}[point] for point in row] for row in board.board[::-1]]
    if np.array_equal(stones, game.final_board()):
        return "same position"
    if game.handicap and b"AB[" not in record:
        return "handicap stones added"
    return f"DIFFERENT: {game.source}"


def check_sgfmill(directory: Path) -> bool:
    games = gostyle.read_games(directory)
    outcomes = Counter(compare_final_position(game) for game in games if game.source.lower().endswith(".sgf"))
    unranked = sum((game.black_rank is None) + (game.white_rank is None) for game in games)
    print(f"{directory}: {len(gostyle.list_files(directory)):,} files, {len(games):,} games", end=", ")
    print(f"{np.count_nonzero(games.n_moves):,} with moves, {unranked:,} sides without a rank")
    for outcome, count in outcomes.items():
        print(f"  {count:,} {outcome}")
    for problem in games.problems:
        print(f"  problem: {problem}")
    return not any(outcome.startswith("DIFFERENT") for outcome in outcomes)


def check_pachi(directory: Path) -> bool:
    shapes = gostyle.ShapeDictionary.from_pachi(directory / "patterns.spat")
    actual = gostyle.scan(gostyle.read_games(directory / "games.sgf")).patternspecs(shapes)
    expected = (directory / "patternspecs.txt").read_text().splitlines()
    collisions = set(map(int, (directory / "collisions.txt").read_text().split()))

    def parse_terms(spec: str, line: int) -> set[str]:
        """Exclude Pachi's repeats, ladder guesses and heuristic self-atari, and ids that collide."""
        ignored = ("selfatari", "s:") if line in collisions else ("selfatari",)
        plain = re.sub(r"(capture|atari|atariescape):\d+", r"\1", spec[1:-1])
        return {term for term in plain.split() if not term.startswith(ignored)}

    same = sum(
        parse_terms(a, n) == parse_terms(b, n)
        for n, (a, b) in enumerate(zip(actual, expected, strict=True), 1)
    )
    print(
        f"{same:,} of {len(expected):,} moves agree; ids are not compared on {len(collisions)} listed lines"
    )
    return same == len(expected)


if __name__ == "__main__":
    peers = {"sgfmill": check_sgfmill, "pachi": check_pachi}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("peer", choices=peers)
    parser.add_argument("directories", type=Path, nargs="+")
    options = parser.parse_args()
    sys.exit(sum(not peers[options.peer](directory) for directory in options.directories))
