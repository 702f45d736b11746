"""Fits the style space, its covariate correction, the professionals' coordinates and the experts' axes."""

import csv
from pathlib import Path

import numpy as np
from scipy import linalg

from gostyle import Games
from gostyle.analysis.fingerprint import Fingerprinter
from gostyle.analysis.style.fitting import fit_regression
from gostyle.analysis.style.model import POLES
from gostyle.analysis.style.professionals import AmateurPrior, Professionals
from gostyle.analysis.style.space import CovariateCorrection, StyleFeatures, StyleSpace
from gostyle.analysis.traits import DEFINITIONS
from gostyle.models.serialization import ModelComponent, to_float32_arrays
from training.groups import build_mean_matrix, encode_groups
from training.sides import Sides, Source

DIRECTION_COUNT = 100
MIN_GAMES = 40  # of a professional whom the space is fitted to
MIN_NAMED_GAMES = 70  # of a professional whom profiles may name
RATED_BEFORE = np.datetime64("2014")  # the experts had not seen later games
OFFSET_COUNT = 6
MIN_AMATEUR_GAMES = 10
MIN_AMATEUR_VARIANCE = 0.005
MIN_GROUP_SIZE = 150
CANONICAL_NAMES = {
    "Hayashi Shuei": "Honinbo Shuei",
    "Murase Yakichi": "Murase Shuho",
    "Shusai": "Honinbo Shusai",
    "Shusai Meijin": "Honinbo Shusai",
    "Takagawa Shukaku": "Takagawa Kaku",
    "Tamura Hoju (later Shusai)": "Honinbo Shusai",
    "Umezawa Yukari": "Yoshihara Yukari",
}
"""The records know some professionals by several names."""


def _fit_space(sides: Sides, features: StyleFeatures, fingerprinter: Fingerprinter) -> StyleSpace:
    rows = (
        (sides.source == Source.PRO) & (sides.player_game_count >= MIN_GAMES) & (sides.sample.handicaps == 0)
    )
    features = features[rows]
    chances = features.traits.chances.mean(axis=0)
    fractions = features.traits.hits.mean(axis=0) / chances
    vectors = features.to_vectors(list(DEFINITIONS), fractions, chances)
    _, player, games = np.unique(sides.player[rows], return_inverse=True, return_counts=True)
    means = build_mean_matrix(player) @ vectors
    within = np.cov((vectors - means[player]).T)
    between = np.cov(means.T) - within * np.mean(1 / games)
    variances, directions = (part[..., ::-1][..., :DIRECTION_COUNT] for part in linalg.eigh(between, within))
    traits = slice(-len(DEFINITIONS), None)
    loadings = (directions.T @ within)[:, traits] / np.sqrt(np.diag(between)[traits])
    arrays = to_float32_arrays(fractions, chances, means.mean(axis=0), directions, variances, loadings)
    return StyleSpace(fingerprinter, np.array(list(DEFINITIONS)), *arrays)


def _fit_covariate_correction(sides: Sides, vectors: np.ndarray) -> CovariateCorrection:
    """Groups of amateurs by collection, rank and era differ from professionals in a few directions."""
    amateur = sides.source != Source.PRO
    band = np.digitize(sides.strength, [-18, -12, -7, -3, 1, 4, 7])
    group = encode_groups(sides.source[amateur], sides.era[amateur], band[amateur])
    centers = build_mean_matrix(group) @ vectors[amateur]
    residuals = vectors[amateur] - centers[group]
    _, player, games = np.unique(sides.player[amateur], return_inverse=True, return_counts=True)
    spread = np.cov((build_mean_matrix(player) @ residuals)[games >= 15].T) + np.cov(residuals.T) / 20
    root = linalg.cholesky(spread, lower=True)
    whitened = linalg.solve_triangular(root, centers[np.bincount(group) >= MIN_GROUP_SIZE].T, lower=True)
    axes = linalg.svd(whitened, full_matrices=False)[0][:, :OFFSET_COUNT]
    projections, offsets = linalg.solve_triangular(root, axes, lower=True, trans="T"), (root @ axes).T

    # From 0 for professionals to 1 for all but the very strongest amateurs.
    _, player, games = np.unique(sides.player, return_inverse=True, return_counts=True)
    means, labels = (build_mean_matrix(player) @ part for part in (vectors, amateur.astype(float)))
    inputs, labels = np.column_stack([means, np.ones(len(means))])[games >= 15], labels[games >= 15]
    penalty = np.diag([*vectors.var(axis=0) * len(labels) / 20, 0])
    solution = linalg.solve(inputs.T @ inputs + penalty, inputs.T @ labels)
    return CovariateCorrection(
        *to_float32_arrays(solution[:-1] / 0.4, (solution[-1] - 0.25) / 0.4, projections, offsets)
    )


def fit_amateur_prior(
    players: np.ndarray, vectors: np.ndarray, space: StyleSpace, correction: CovariateCorrection
) -> AmateurPrior:
    """Estimate the covariances within and between `players`, who each have several rows of `vectors`."""
    samples = [
        correction.correct_vectors(vectors[players == i]) @ space.directions for i in np.unique(players)
    ]
    means = np.array([sample.mean(axis=0) for sample in samples])
    residuals = np.concatenate([sample - mean for sample, mean in zip(samples, means, strict=True)])
    within = residuals.T @ residuals / (len(residuals) - len(samples))
    between = means.T @ means / len(means) - within * np.mean([1 / len(sample) for sample in samples])
    variances, whitening = linalg.eigh(between, within)
    variances = np.maximum(variances, MIN_AMATEUR_VARIANCE)
    return AmateurPrior(*to_float32_arrays(whitening, linalg.inv(whitening), variances))


def _project_professionals(sides: Sides, vectors: np.ndarray, space: StyleSpace) -> Professionals:
    named = np.flatnonzero((sides.source == Source.PRO) & (sides.player_game_count >= MIN_NAMED_GAMES))
    canonical_names = np.array([CANONICAL_NAMES.get(name, name) for name in sides.sample.player_names])
    names, player, games = np.unique(
        canonical_names[sides.sample.player_ids[named]], return_inverse=True, return_counts=True
    )
    coordinates = [
        space.project_mean(mean, n)
        for mean, n in zip(build_mean_matrix(player) @ vectors[named], games, strict=True)
    ]
    return Professionals(np.array(names.tolist()), *to_float32_arrays(coordinates))


def read_ratings(path: Path) -> dict[str, dict[str, float]]:
    with path.open(encoding="utf-8") as file:
        return {row["player"]: {axis: float(row[axis]) for axis in POLES} for row in csv.DictReader(file)}


def select_rated_games(games: Games) -> Games:
    return games[(games.handicaps == 0) & ~(games.dates >= RATED_BEFORE)]


def fit_styles(
    sides: Sides,
    features: StyleFeatures,
    fingerprinter: Fingerprinter,
    professional_games: Games,
    ratings: Path,
) -> dict[str, ModelComponent]:
    space = _fit_space(sides, features, fingerprinter)
    vectors = space.compute_vectors(features)
    correction = _fit_covariate_correction(sides, vectors)
    amateurs = (sides.source != Source.PRO) & (sides.player_game_count >= MIN_AMATEUR_GAMES)
    return {
        "space": space,
        "leveller": correction,
        "amateur_prior": fit_amateur_prior(sides.player[amateurs], vectors[amateurs], space, correction),
        "professionals": _project_professionals(sides, vectors, space),
        "axes": fit_regression(
            space, select_rated_games(professional_games), read_ratings(ratings), None, None
        )[0],
    }
