"""Measures traits and style on players whom no model has seen.

python benchmarks/profiles.py DATA

DATA/check holds fox-players and gtl, each as NAME.sgf.xz.
"""

import argparse
from pathlib import Path

import numpy as np

import gostyle


def sample_games(rng: np.random.Generator, sample: gostyle.Games, size: int) -> gostyle.Games:
    return sample[rng.choice(len(sample), size, replace=False)]


def get_rank_values(sample: gostyle.Games) -> np.ndarray:
    return np.array([np.nan if rank is None else rank.value for rank in sample.ranks])


def report_traits(players: list[gostyle.Games]) -> None:
    halves = [[gostyle.analyze(games[k:20:2], scale="fox").traits for games in players] for k in (0, 1)]
    print("\nTraits: split-half reliability of the percentile for 20 games; fraction in the outer fifths")
    for name in halves[0][0]:
        pairs = np.array([[a[name].percentile, b[name].percentile] for a, b in zip(*halves, strict=True)])
        r = np.corrcoef(pairs.T)[0, 1]
        print(f"  {name:18}{2 * r / (1 + r):5.2f}{np.mean(np.abs(pairs - 50) > 30):6.0%}")


def report_style(label: str, samples: list[gostyle.Games]) -> None:
    ranks = [np.nanmean(get_rank_values(sample)) for sample in samples]
    days = [sample.dates[~np.isnat(sample.dates)].astype(float).mean() for sample in samples]
    styles = [gostyle.estimate_style(sample) for sample in samples]
    print(f"\nStyle of {len(samples)} {label}: mean, spread, correlation with rank and with date")
    for axis in styles[0]:
        scores = np.array([style[axis].value for style in styles])
        _, with_rank, with_date = np.corrcoef([scores, ranks, days])[0]
        print(f"  {axis:16}{scores.mean():5.1f}{scores.std():5.1f}{with_rank:+7.2f}{with_date:+7.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    fox, teaching_ladder = (
        gostyle.read_games(data / "check" / f"{name}.sgf.xz") for name in ("fox-players", "gtl")
    )
    fox_players = list(fox.by_player(20).values())
    report_traits(fox_players)
    report_style("Fox players", fox_players)
    sides, rng = teaching_ladder.both_sides(), np.random.default_rng(0)
    ranks = get_rank_values(sides)
    eras = sides.dates < np.datetime64("2006"), sides.dates >= np.datetime64("2006")
    groups = [sides[(ranks == rank) & era] for rank in range(-24, 5) for era in eras]
    report_style(
        "Teaching Ladder samples pooled by rank and era",
        [sample_games(rng, group, 16) for group in groups if len(group) >= 16],
    )


if __name__ == "__main__":
    main()
