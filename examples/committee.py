"""The RBF committee on Go games: predictions with a confidence.

python examples/committee.py rank PATH                kyu or dan, from games whose records give ranks
python examples/committee.py style PATH RATINGS.csv   style, from a column "player" and one for each axis
"""

import argparse
import csv
from pathlib import Path

import numpy as np

import gostyle
from gostyle.learn import PCA, RBFCommitteeClassifier, RBFCommitteeRegressor

GAMES_PER_SAMPLE = 10


def make_random_games(generator):
    """Return a sample of games in which both sides play uniformly random points."""
    orders = (generator.permutation(361)[:200].tolist() for _ in range(GAMES_PER_SAMPLE))
    games = [[("BW"[turn % 2], divmod(point, 19)) for turn, point in enumerate(order)] for order in orders]
    return gostyle.Games.from_moves(games).both_sides()[::2]


def make_labelled_samples(sides, generator):
    """Equally many kyu and dan samples, each pooled from the players of one rank."""
    ranks = np.array([np.nan if rank is None else rank.value for rank in sides.ranks])
    samples_by_class = {"kyu": [], "dan": []}
    for rank in np.unique(ranks[~np.isnan(ranks)]):
        pool = generator.permutation(np.flatnonzero(ranks == rank))
        samples_by_class["dan" if rank > 0 else "kyu"] += list(
            pool[len(pool) % GAMES_PER_SAMPLE :].reshape(-1, GAMES_PER_SAMPLE)
        )
    count = min(len(samples_by_class["kyu"]), len(samples_by_class["dan"]), 400)
    if count < 2:
        raise SystemExit("this needs more games, of both kyu and dan players")
    samples = [
        sides[rows] for parts in samples_by_class.values() for rows in generator.permutation(parts)[:count]
    ]
    return samples, np.repeat(list(samples_by_class), count)


def classify_rank(games):
    generator, sides = np.random.default_rng(0), games.both_sides()
    held_out = sides.player_ids % 4 == 0
    training, y = make_labelled_samples(sides[~held_out], generator)
    new, truth = make_labelled_samples(sides[held_out], generator)

    vectorizer = gostyle.PatternVectorizer(min_count=200).fit(training)
    X, new_X = vectorizer.transform(training), vectorizer.transform(new)
    pca = PCA(min(20, len(X) // 2))
    committee = RBFCommitteeClassifier(pca=pca, random_state=0).fit(X, y)
    correct = committee.predict(new_X) == truth
    confidence = committee.confidence(new_X, "value")
    print(f"{len(new)} samples of new players, half of them dan: {correct.mean():.0%} right")
    print(f"the more confident half: {correct[confidence >= np.median(confidence)].mean():.0%} right")

    # Every input gets a class; reconstruction detects those that are out of distribution.
    # Training samples have a biased reconstruction error, so half of the new ones set the threshold.
    threshold = np.quantile(committee.confidence(new_X[::2], "reconstruction"), 0.05)
    random_vectors = vectorizer.transform([make_random_games(generator) for _ in range(20)])
    for name, vectors in {"new players": new_X[1::2], "random play": random_vectors}.items():
        flagged = committee.confidence(vectors, "reconstruction") < threshold
        print(f"flagged as unlike the training set: {flagged.mean():.0%} of {name}")


def predict_style(games, path):
    with path.open(encoding="utf-8") as file:
        rows = {row.pop("player"): row for row in csv.DictReader(file)}
    axes = [axis for axis in next(iter(rows.values())) if axis != "experts" and not axis.endswith("_sd")]
    ratings = {name: {axis: float(row[axis]) for axis in axes} for name, row in rows.items()}
    name, rated = ratings.popitem()
    model = gostyle.StyleModel(regressor=RBFCommitteeRegressor(random_state=0)).fit(games, ratings)
    print(f"{name}, held out of training:")
    for axis, estimate in gostyle.estimate_style(games, name, model=model).items():
        interval = f"{estimate.low:.1f} to {estimate.high:.1f}"
        print(f"  {axis:15} {estimate.value:4.1f} ({interval}), rated {rated[axis]}")


parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("job", choices=["rank", "style"])
parser.add_argument("path")
parser.add_argument("ratings", nargs="?", type=Path)
args = parser.parse_args()
if args.job == "rank":
    classify_rank(gostyle.read_games(args.path).distinct())
elif args.ratings:
    predict_style(gostyle.read_games(args.path).distinct(), args.ratings)
else:
    parser.error("give the path of the ratings")
