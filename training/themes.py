"""Prints the `prior_count` of each study theme and PRIOR_MEAN_RATIO, for gostyle/analysis/study/.

python -m training.themes DATA
"""

import argparse
from pathlib import Path

import numpy as np

from gostyle import Games, estimate_rank, read_games
from gostyle.analysis.evaluation import evaluate_sample
from gostyle.analysis.study.candidates import describe_sample_moves
from gostyle.analysis.study.pipeline import get_stronger_rank
from gostyle.analysis.study.plan import count_themes
from gostyle.analysis.study.themes import THEMES

PLAYER_COUNTS = {"fox": 32, "league": 22}
MIN_GAMES, MAX_GAMES = 12, 20
MIN_PLAYER_VARIANCE = 0.002  # of the ratio of a player's true count to the expected one


def count_halves(sample: Games) -> np.ndarray:
    """Return the (played and expected, halves, themes) counts of one player."""
    evaluation = evaluate_sample(sample, policy_rank=get_stronger_rank(estimate_rank(sample).value))
    counts = np.array(count_themes(evaluation, describe_sample_moves(evaluation))[1:])
    return np.add.reduceat(counts, [0, len(sample) // 2], axis=1)


def estimate_prior_counts(played: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """Return the variance within players over that between them, from (players, halves, themes) counts."""
    expected = np.maximum(expected, 0.1)
    residuals = played - expected * played.sum(axis=(0, 1)) / expected.sum(axis=(0, 1))
    player_variances = residuals.prod(axis=1).sum(axis=0) / expected.prod(axis=1).sum(axis=0)
    differences = np.diff(residuals / expected, axis=1)[:, 0]
    dispersions = (differences**2 / (1 / expected).sum(axis=1)).mean(axis=0)
    return dispersions / np.maximum(player_variances, MIN_PLAYER_VARIANCE)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="a directory with train/fox.sgf.xz and train/league.sgf.xz")
    directory, rng, counts = parser.parse_args().data / "train", np.random.default_rng(0), []
    for name, player_count in PLAYER_COUNTS.items():
        samples = list(read_games(directory / f"{name}.sgf.xz").by_player(MIN_GAMES).values())
        indices = rng.permutation(len(samples))[:player_count]
        counts += [count_halves(samples[index][-MAX_GAMES:]) for index in indices]
    played, expected = np.swapaxes(counts, 0, 1)
    for theme, prior_count in zip(THEMES, estimate_prior_counts(played, expected), strict=True):
        print(f"{theme:20}{prior_count:5.0f}")
    print(f"PRIOR_MEAN_RATIO = {played.sum() / expected.sum():.3f}")


if __name__ == "__main__":
    main()
