"""Measures how well the similar professionals from half of a player's games agree with the other half's.

python benchmarks/similar_professionals.py DATA

DATA/check holds fox-players, kgs-players, league and pro-players, each as NAME.sgf.xz.
"""

import argparse
from pathlib import Path

import numpy as np

import gostyle
from gostyle.analysis.selection import filter_games
from gostyle.analysis.style.professionals import (
    NEAREST_COUNT,
    compute_similarities,
    find_similar_professionals,
    load_bundled_professionals,
)
from gostyle.analysis.style.space import load_bundled_space

CASES = [("fox-players", 10), ("kgs-players", 10), ("league", 10), ("pro-players", 20), ("pro-players", 40)]
"""Each collection, and the number of games in a half."""


def print_stability(path: Path, half_size: int) -> None:
    names = load_bundled_professionals().names
    name_counts, shared_counts, positions = [], [], []
    for sample in gostyle.read_games(path).by_player(2 * half_size).values():
        vectors = load_bundled_space().extract_vectors(filter_games(sample[-2 * half_size :]), workers=1)
        halves = vectors[::2], vectors[1::2]
        rankings = [names[np.argsort(-compute_similarities(half)[0])].tolist() for half in halves]
        shared_counts.append(len(set(rankings[0][:NEAREST_COUNT]) & set(rankings[1][:NEAREST_COUNT])))
        for half, other_ranking in zip(halves, reversed(rankings), strict=True):
            nearest = find_similar_professionals(half).nearest
            name_counts.append(len(nearest))
            positions += [other_ranking.index(professional.name) for professional in nearest]
    print(
        f"{path.name.split('.')[0]}, {len(shared_counts)} players, halves of {half_size} games:"
        f" the nearest five share {np.mean(shared_counts):.1f};"
        f" {np.mean(np.array(name_counts) > 0):.0%} of halves get a name,"
        f" {np.mean(name_counts):.1f} on average;"
        f" {np.mean(np.array(positions) < 5):.0%} of the names are in the other half's nearest 5,"
        f" {np.mean(np.array(positions) < 15):.0%} in its nearest 15 of {len(names)}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    data_directory = parser.parse_args().data
    for name, half_size in CASES:
        print_stability(data_directory / "check" / f"{name}.sgf.xz", half_size)


if __name__ == "__main__":
    main()
