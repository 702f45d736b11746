"""Projection and clustering of players by their pattern vectors."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gostyle.errors import NoUsableGamesError
from gostyle.learn import PCA, KMeans, KohonenMap
from gostyle.learn.validation import check_integer
from gostyle.patterns.vectorizer import PatternVectorizer
from gostyle.records.read import GameSource, to_games

MIN_PLAYERS = 3
MAX_COMPONENTS = 4  # later components are mostly sampling noise
MAX_DEFAULT_GROUPS = 7
MAX_KOHONEN_SIDE = 18
KMEANS_RESTARTS = 20


@dataclass(frozen=True, eq=False)
class PlayerClustering:
    """The pattern vectors of players, their principal components and their k-means clusters."""

    names: list[str]
    vectors: NDArray[np.floating]
    groups: NDArray[np.intp]
    vectorizer: PatternVectorizer
    pca: PCA


def cluster_players(
    samples: Mapping[str, GameSource], n_groups: int | None = None, *, workers: int | None = None
) -> PlayerClustering:
    """Fit the vectorizer, the PCA and at most `n_groups` clusters to the samples that have moves."""
    loaded = {name: to_games(source) for name, source in samples.items()}
    nonempty = {name: sample for name, sample in loaded.items() if sample.n_moves.any()}
    if len(nonempty) < MIN_PLAYERS:
        raise NoUsableGamesError(f"a map needs {MIN_PLAYERS} named players with moves, not {len(nonempty)}")
    if n_groups is None:
        cluster_count = min(round(math.sqrt(len(nonempty) / 2)), MAX_DEFAULT_GROUPS)
    else:
        cluster_count = min(check_integer("n_groups", n_groups, 1), len(nonempty))

    vectorizer = PatternVectorizer(workers=workers)
    vectors = np.sqrt(vectorizer.fit_transform(nonempty))  # stabilizes the variance of the counts
    if vectors.shape[1] < 2:
        raise NoUsableGamesError("these games have too few moves to tell their players apart")
    pca = PCA(min(MAX_COMPONENTS, *vectors.shape))
    scores = pca.fit_transform(vectors)
    fits = (
        KMeans(cluster_count, workers=1, random_state=seed).fit(scores) for seed in range(KMEANS_RESTARTS)
    )
    kmeans = min(fits, key=lambda fit: fit.inertia_)
    group_numbers = 1 + np.argsort(np.argsort(kmeans.cluster_centers_[:, 0], stable=True))
    return PlayerClustering(list(nonempty), vectors, group_numbers[kmeans.labels_], vectorizer, pca)


def fit_kohonen_map(clustering: PlayerClustering) -> tuple[KohonenMap, NDArray[np.floating]]:
    """Return a Kohonen map with about two neurons for each player, and the component scores that it fits."""
    scores = clustering.pca.transform(clustering.vectors)
    side = min(math.ceil(math.sqrt(2 * len(scores))), MAX_KOHONEN_SIDE)
    kohonen_map = KohonenMap((side, side), n_iter=100 * side**2, radius=(None, 0.7), random_state=0)
    return kohonen_map.fit(scores), scores
