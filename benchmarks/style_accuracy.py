"""Measures the style and fingerprint figures of docs/accuracy.md.

python benchmarks/style_accuracy.py DATA [SECTION ...]

DATA holds style-ratings.csv and train/pro.sgf.xz, and DATA/check holds fox-players and pro-players.
"""

import argparse
import csv
from pathlib import Path

import numpy as np

import gostyle

AXES = "territoriality", "orthodoxity", "aggressivity", "thickness"
PLAYER_GAMES, SAMPLE_GAMES = 192, 16  # as in Moudřík, Baudiš and Neruda (2015)


def report_style(data: Path) -> None:
    """Leave each rated professional out in turn, and estimate their style from games before 2014."""
    with (data / "style-ratings.csv").open(encoding="utf-8") as file:
        ratings = {row["player"]: {axis: float(row[axis]) for axis in AXES} for row in csv.DictReader(file)}
    games, rng = gostyle.read_games(data / "train" / "pro.sgf.xz"), np.random.default_rng(0)
    games = games[(games.handicaps == 0) & ~(games.dates >= np.datetime64("2014"))]
    samples = {name: games.played_by(name) for name in ratings}
    samples = {name: sample[rng.permutation(len(sample))[:PLAYER_GAMES]] for name, sample in samples.items()}
    results: dict[int, list[list[tuple[float, bool]]]] = {SAMPLE_GAMES: [], PLAYER_GAMES: []}
    for name, expected in ratings.items():
        others = {other: values for other, values in ratings.items() if other != name}
        model = gostyle.StyleModel().fit(gostyle.concatenate(samples[other] for other in others), others)
        for size, rows in results.items():
            for start in range(0, max(len(samples[name]) - size, 0) + 1, size):
                style = gostyle.estimate_style(samples[name][start : start + size], model=model, last=size)
                pairs = ((style[axis], expected[axis]) for axis in AXES)
                rows.append(
                    [(score.value - rating, score.low <= rating <= score.high) for score, rating in pairs]
                )
    for size, rows in results.items():
        errors, is_covered = np.moveaxis(np.array(rows), 2, 0)
        rmse = np.sqrt(np.mean(errors**2, axis=0))
        cells = ", ".join(f"{axis} {value:.2f}" for axis, value in zip(AXES, rmse, strict=True))
        print(
            f"RMSE from up to {size} games: {cells}; mean {rmse.mean():.2f}; coverage {is_covered.mean():.0%}"
        )
    deviations = np.std([list(values.values()) for values in ratings.values()], axis=0)
    print(f"RMSE of the other players' mean: {deviations.mean() * len(ratings) / (len(ratings) - 1):.2f}")


def report_fingerprints(data: Path) -> None:
    """Find the known fingerprint that is nearest to one of further games by the same player."""
    for name, known_count, query_counts in ("pro-players", 60, (10, 30)), ("fox-players", 10, (10,)):
        players = list(gostyle.read_games(data / "check" / f"{name}.sgf.xz").by_player(20).values())
        known = np.array([gostyle.fingerprint(sample[:known_count]) for sample in players])
        for count in query_counts:
            hits = [
                np.argmax(known @ gostyle.fingerprint(sample[start : start + count])) == index
                for index, sample in enumerate(players)
                for start in range(known_count, len(sample) - count + 1, count)
            ]
            print(f"{len(players)} {name}, {known_count} games known, {count} queried: {np.mean(hits):.0%}")


SECTIONS = {"style": report_style, "fingerprints": report_fingerprints}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("sections", nargs="*", choices=SECTIONS, metavar="SECTION", help=", ".join(SECTIONS))
    args = parser.parse_args()
    for name in args.sections or SECTIONS:
        SECTIONS[name](args.data)


if __name__ == "__main__":
    main()
