"""Baudiš and Moudřík's method on any games: pattern vectors, PCA, a Kohonen map, k-NN and RPROP.

python examples/classic_method.py PATH [--games N] [--pictures DIRECTORY]

Each player's games are cut into samples of N. The regressors learn the ranks that the records give, and are
scored on players they have not seen. Pictures need the `plot` extra.
"""

import argparse
from pathlib import Path

import numpy as np
from sklearn.dummy import DummyRegressor
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.pipeline import make_pipeline

import gostyle
from gostyle.learn import PCA, KNNRegressor, KohonenMap, RPropRegressor
from gostyle.report import plots

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("path", nargs="?", default=Path(__file__).parent / "games")
parser.add_argument("--games", type=int, help="in a sample (10, 3 or 1: the most that 50 players have)")
parser.add_argument("--pictures", type=Path, metavar="DIRECTORY")
args = parser.parse_args()

games = gostyle.read_games(args.path).distinct()
size = args.games or next((n for n in (10, 3) if len(games.by_player(n)) >= 50), 1)
players = games.by_player(size)
if len(players) < 5:
    parser.error(f"five players need {size} or more games each, and {len(players)} have them")
names, samples = [], []
for name, player_games in players.items():
    for start in range(0, min(len(player_games), 5 * size) - size + 1, size):
        names.append(name)
        samples.append(player_games[start : start + size])

# 1. A vector for each sample: the frequencies of the commonest patterns.
vectorizer = gostyle.PatternVectorizer(500, min_count=200 if len(games) > 2000 else 20).fit(games)
vectors = vectorizer.transform(samples)
print(f"{len(samples)} samples of {len(players)} players, {vectors.shape[1]} patterns")

# 2. The directions in which the samples differ most.
components = min(10, len(players) // 2, vectors.shape[1])
pca = PCA(components).fit(vectors)
points = pca.transform(vectors)
print("fractions of the variance:", *(f"{fraction:.0%}" for fraction in pca.explained_variance_ratio_))
print("highest loading on the first component:", vectorizer.patterns_[pca.loadings_[:, 0].argmax()])

# 3. A map on which similar samples lie close.
side = min(10, round(len(samples) ** 0.5))
som = KohonenMap((side, side), radius=(None, 1), random_state=0).fit(points)
print(f"Kohonen map of {side}x{side}: topographic error {som.topographic_error(points):.2f}")

# 4. Rank from the components. Without ranks, the colour played serves as the target.
ranks = [[rank.value for rank in sample.ranks if rank] for sample in samples]
target, y = "rank", np.array([np.mean(values) if values else np.nan for values in ranks])
if len(set(np.array(names)[~np.isnan(y)])) < 5 or np.nanstd(y) == 0:
    target, y = "the fraction of games as Black", np.array([np.mean(sample.sides == 1) for sample in samples])
labelled = ~np.isnan(y)
print(f"RMSE of {target}, on held-out players:")
for label, regressor in {
    "the mean": DummyRegressor(),
    "k-NN": KNNRegressor(min(20, len(set(np.array(names)[labelled])) // 2)),
    "RPROP": RPropRegressor(weight_decay=30, random_state=0),
}.items():
    model = make_pipeline(PCA(min(components, labelled.sum() // 2)), regressor)
    predictions = cross_val_predict(
        model, vectors[labelled], y[labelled], groups=np.array(names)[labelled], cv=GroupKFold(5)
    )
    print(f"  {label:9} {np.sqrt(np.mean((predictions - y[labelled]) ** 2)):.2f}")

if args.pictures:
    args.pictures.mkdir(parents=True, exist_ok=True)
    plotted_players = dict(list(players.items())[:40])
    player_vectors = vectorizer.transform(plotted_players)
    plots.plot_players(player_vectors, plotted_players, pca=pca).savefig(args.pictures / "players.png")
    plots.plot_component_shapes(vectorizer, pca).savefig(args.pictures / "shapes.png")
    plots.plot_kohonen(som, pca.transform(player_vectors), plotted_players).savefig(
        args.pictures / "kohonen.png"
    )
