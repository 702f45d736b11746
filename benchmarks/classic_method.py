"""Scores the classic method: pattern vectors, principal components, then a regressor.

    python benchmarks/classic_method.py ladder GAMES               rank, on the Go Teaching Ladder
    python benchmarks/classic_method.py style GAMES RATINGS.csv    style, on held-out players

RATINGS.csv has a column "player" and one for each axis.
"""

import argparse
import csv
from pathlib import Path

import numpy as np
from sklearn.base import clone
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sklearn.pipeline import make_pipeline

import gostyle
from gostyle.learn import PCA, KNNRegressor, RBFCommitteeRegressor, RPropRegressor

REGRESSORS = {
    "the mean": DummyRegressor(),
    "ridge": RidgeCV(np.geomspace(1e-6, 1e3, 19)),
    "KNNRegressor": KNNRegressor(20),
    "RPropRegressor": RPropRegressor(weight_decay=30, random_state=0),
    "RBFCommitteeRegressor": RBFCommitteeRegressor(random_state=0),
}
AXES = ["territoriality", "orthodoxity", "aggressivity", "thickness"]
RANKS = range(-29, 5)  # 30k to 4d
COMPONENTS = 10
MIN_COUNT = 200  # a smaller dictionary has smaller shapes, so that the commonest patterns cover more moves


def group_by_rank(games):
    sides = games.both_sides()
    values = np.array([np.nan if rank is None else rank.value for rank in sides.ranks])
    return {rank: sides[values == rank] for rank in RANKS if (values == rank).any()}


def draw_samples(pools, size, count, generator):
    """`count` samples of `size` games from each rank that has so many, and their ranks."""
    ranks = np.repeat([rank for rank, pool in pools.items() if len(pool) >= size], count)
    return [pools[rank][generator.choice(len(pools[rank]), size, replace=False)] for rank in ranks], ranks


def score_rank(games, arguments):
    generator = np.random.default_rng(0)
    held_out = generator.random(len(games)) < 0.25
    training, testing = group_by_rank(games[~held_out]), group_by_rank(games[held_out])
    vectorizer = gostyle.PatternVectorizer(min_count=MIN_COUNT).fit(games[~held_out])
    pools = group_by_rank(games)
    first = PCA(1).fit_transform(vectorizer.transform(pools))[:, 0]
    correlation = abs(np.corrcoef(first, list(pools))[0, 1])
    print(f"{len(games)} games, {len(pools)} ranks; first component against rank: r = {correlation:.3f}")

    # As in the paper, a sample is placed among one reference vector for each rank.
    by_references = make_pipeline(PCA(COMPONENTS), KNNRegressor(4)).fit(
        vectorizer.transform(training), list(training)
    )
    print("| Games | Ranks | k-NN on a vector a rank |", " | ".join(REGRESSORS), "|")
    for size in (2, 9, 17):
        (train, y), (test, truth) = (
            draw_samples(training, size, 40, generator),
            draw_samples(testing, size, 25, generator),
        )
        X, new = vectorizer.transform(train), vectorizer.transform(test)
        models = [make_pipeline(PCA(COMPONENTS), clone(model)).fit(X, y) for model in REGRESSORS.values()]
        errors = [np.mean((model.predict(new) - truth) ** 2) for model in [by_references, *models]]
        print(f"| {size} | {len(set(truth))} |", *(f"{error:.1f} |" for error in errors), flush=True)


def score_style(games, arguments):
    with arguments.ratings.open(encoding="utf-8") as file:
        ratings = {row["player"]: [float(row[axis]) for axis in AXES] for row in csv.DictReader(file)}
    games = games[(games.handicaps == 0) & (games.dates < np.datetime64("2014"))]  # the ratings are of 2013
    generator, samples, players = np.random.default_rng(0), [], []
    for name in ratings:
        player_games = games.played_by(name)
        chosen = generator.permutation(len(player_games))[: min(len(player_games) // 16, 12) * 16]
        samples += [player_games[part] for part in chosen.reshape(-1, 16)]
        players += [name] * (len(samples) - len(players))
    X = gostyle.PatternVectorizer(min_count=MIN_COUNT).fit_transform(samples)
    y = np.array([ratings[name] for name in players])

    print(f"{len(samples)} samples of 16 games, of {len(set(players))} players")
    print("| Regressor |", " | ".join(AXES), "| mean | mean in StyleModel |")
    for name, regressor in REGRESSORS.items():
        model = make_pipeline(PCA(COMPONENTS), regressor)
        errors = compute_rmse(cross_val_predict(model, X, y, groups=players, cv=LeaveOneGroupOut()), y)
        style_model_errors = compute_rmse(
            predict_with_style_model(regressor, games, ratings, samples, players), y
        )
        print(
            f"| {name} |",
            *(f"{error:.2f} |" for error in [*errors, errors.mean(), style_model_errors.mean()]),
            flush=True,
        )


def predict_with_style_model(regressor, games, ratings, samples, players):
    """Predict from `StyleModel`'s features, in only five folds: each fit cross-validates too."""
    predictions = np.empty((len(samples), len(AXES)))
    for fold in range(5):
        held_out = list(ratings)[fold::5]
        training = {
            name: dict(zip(AXES, ratings[name], strict=True)) for name in ratings if name not in held_out
        }
        model = gostyle.StyleModel(regressor=regressor).fit(games, training)
        for row in np.flatnonzero(np.isin(players, held_out)):
            estimates = gostyle.estimate_style(samples[row], players[row], model=model)
            predictions[row] = [estimates[axis].value for axis in AXES]
    return predictions


def compute_rmse(predictions, truth):
    return np.sqrt(np.mean((predictions - truth) ** 2, axis=0))


def main():
    commands = {"ladder": score_rank, "style": score_style}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("job", choices=commands)
    parser.add_argument("games", type=Path)
    parser.add_argument("ratings", nargs="?", type=Path)
    arguments = parser.parse_args()
    if arguments.job == "style" and arguments.ratings is None:
        parser.error("give the path of the ratings")
    commands[arguments.job](gostyle.read_games(arguments.games).distinct(), arguments)


if __name__ == "__main__":
    main()
