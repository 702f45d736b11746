"""Learns style axes from rated players, and measures the error on held-out players."""

from collections.abc import Callable, Mapping
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from scipy.special import softmax, stdtrit
lazy from sklearn.base import clone

from gostyle.analysis.selection import filter_games
from gostyle.analysis.style.regression import SAMPLE_SIZES, StyleRegression
from gostyle.analysis.style.space import StyleSpace
from gostyle.errors import GostyleError, NoUsableGamesError
from gostyle.models.serialization import FloatArray, to_float32_arrays
from gostyle.records.games import Games
from gostyle.records.read import GameSource, to_games
lazy from gostyle.models.estimator_costs import DataShape
lazy from gostyle.models.estimator_serialization import check_estimator, deserialize_estimator

Ratings = Mapping[str, Mapping[str, float]]
Predictor = Callable[[FloatArray], FloatArray]

MIN_PLAYERS = 3
LINEAR_FOLDS, REGRESSOR_FOLDS = 25, 5
TRAINING_SAMPLE_SIZE = 16
MAX_SAMPLES = 12  # of one player and size

TRAIT_FRACTIONS = np.linspace(0.1, 0.9, 5)
EXPLAINED_FRACTIONS = np.linspace(0.025, 0.975, 20)[:, None]


class TrainingSet(NamedTuple):
    """The rows that a custom regressor is fitted to: one for each sample of a rated player's games."""

    descriptors: FloatArray
    targets: FloatArray


def _build_rating_table(ratings: Ratings) -> tuple[list[str], FloatArray]:
    if len(ratings) < MIN_PLAYERS:
        raise GostyleError(f"a style model needs {MIN_PLAYERS} rated players or more, not {len(ratings)}")
    axes = list(dict.fromkeys(axis for scores in ratings.values() for axis in scores))
    if not axes or not all(isinstance(axis, str) for axis in axes):
        raise GostyleError("ratings must be {player: {axis: number}}, with axes named by text")
    for player, scores in ratings.items():
        for axis in axes:
            if not isinstance(score := scores.get(axis), Real) or not abs(float(score)) < 1e6:
                raise GostyleError(f"{player!r} needs a number under a million for {axis!r}, not {score!r}")
    return axes, np.array([[scores[axis] for axis in axes] for scores in ratings.values()], float)


def _fit_linear(
    descriptors: FloatArray, targets: FloatArray, trait_count: int
) -> tuple[FloatArray, FloatArray]:
    """Return ridge coefficients and intercepts, averaged over a grid of priors by marginal likelihood.

    A prior sets the explained fraction of the variance, and the fraction of that due to the traits.
    """
    center, mean = descriptors.mean(axis=0), targets.mean(axis=0)
    inputs, outputs, degrees_of_freedom = descriptors - center, targets - mean, len(targets) - 1
    is_trait = np.arange(inputs.shape[1]) < trait_count
    sizes = [max((inputs[:, part] ** 2).sum() / degrees_of_freedom, 1e-12) for part in (is_trait, ~is_trait)]
    log_evidences, solutions = [], []
    for fraction in TRAIT_FRACTIONS:
        prior = np.sqrt(np.where(is_trait, fraction / sizes[0], (1 - fraction) / sizes[1]))
        left, singular_values, right = np.linalg.svd(inputs * prior, full_matrices=False)
        projections, odds = left.T @ outputs, EXPLAINED_FRACTIONS / (1 - EXPLAINED_FRACTIONS)
        spread = 1 + odds * singular_values**2
        residual_squares = (outputs**2).sum(axis=0) - (1 - 1 / spread) @ projections**2
        log_residuals = np.log(np.maximum(residual_squares, 1e-12))
        log_evidences.append(
            -0.5 * (np.log(spread).sum(axis=1)[:, None] + degrees_of_freedom * log_residuals)
        )
        gains = odds * singular_values / spread
        solutions.append(np.einsum("hk,kd,ka->hda", gains, right * prior, projections, optimize=True))
    weights = softmax(np.concatenate(log_evidences), axis=0)
    coefficients = np.einsum("ha,hda->da", weights, np.concatenate(solutions))
    return coefficients, mean - center @ coefficients


def fit_regressors(regressor: Any, training_set: TrainingSet) -> list[Any]:
    """Return a fitted clone for each axis. Unset seeds are fixed, so that a refit is identical."""
    descriptors, targets = training_set
    seeded = clone(regressor, safe=False)
    if hasattr(seeded, "get_params"):
        unset_seeds = [
            key
            for key, value in seeded.get_params().items()
            if key.endswith("random_state") and value is None
        ]
        seeded.set_params(**dict.fromkeys(unset_seeds, 0))
    copies = [clone(seeded, safe=False) for _ in targets.T]
    for copy, target in zip(copies, targets.T, strict=True):
        copy.fit(descriptors.copy(), target.copy())  # an estimator with copy=False overwrites its input
    return copies


def load_regressors(description: Any, training_set: TrainingSet) -> tuple[Any, list[Any]]:
    """Return the described regressor and a fitted clone for each axis, or raise ValueError."""
    regressor = deserialize_estimator(description)
    check_estimator(regressor, DataShape(*training_set.descriptors.shape), training_set.targets.shape[1])
    return regressor, fit_regressors(regressor, training_set)


class _RatedPlayers:
    """The rated players, with descriptors of all their games and of random samples of them."""

    def __init__(self, space: StyleSpace, games: Games, names: list[str], workers: int | None) -> None:
        rng, samples = np.random.default_rng(0), games.by_player()
        full_descriptors: list[FloatArray] = []
        self.samples: dict[int, list[FloatArray]] = {size: [] for size in SAMPLE_SIZES}
        for name in names:
            sample = samples.get(games.spelling(name)) or games.played_by(name)  # raises with similar names
            try:
                vectors = rng.permutation(space.extract_vectors(filter_games(sample), workers))
            except NoUsableGamesError as error:
                raise NoUsableGamesError(f"for {name!r}, {error}") from None
            full_descriptors.append(
                space.compute_descriptors(space.project_mean(vectors.mean(axis=0), len(vectors)))
            )
            for size, sample_descriptors in self.samples.items():
                n = min(size, len(vectors))
                count = min(len(vectors) // n, MAX_SAMPLES)
                means = vectors[: count * n].reshape(count, n, -1).mean(axis=1)
                sample_descriptors.append(space.compute_descriptors(space.project_mean(means, n)))
        self.full_descriptors = np.array(full_descriptors, float)

    def build_training_set(self, players: Any, targets: FloatArray) -> TrainingSet:
        parts = [self.samples[TRAINING_SAMPLE_SIZE][player] for player in players]
        repeated = np.repeat(targets[players], [len(part) for part in parts], axis=0)
        return TrainingSet(np.concatenate(parts, dtype=float), repeated)


def fit_regression(
    space: StyleSpace, games: GameSource, ratings: Ratings, regressor: Any, workers: int | None
) -> tuple[StyleRegression, TrainingSet]:
    """Return the linear regression with its cross-validated accuracy, and a regressor's training set."""
    names, table = _build_rating_table(ratings)
    means, deviations = table.mean(axis=0), np.maximum(table.std(axis=0), 1e-12)
    targets, player_indices = (table - means) / deviations, np.arange(len(table))
    rated_players = _RatedPlayers(space, to_games(games), list(ratings), workers)

    def fit_predictor(players: Any) -> Predictor:
        if regressor is None:
            coefficients, intercepts = _fit_linear(
                rated_players.full_descriptors[players], targets[players], len(space.trait_names)
            )
            return lambda descriptors: descriptors @ coefficients + intercepts
        fitted = fit_regressors(regressor, rated_players.build_training_set(players, targets))
        return lambda descriptors: np.column_stack(
            [copy.predict(descriptors.astype(float)) for copy in fitted]
        )

    folds = np.random.default_rng(0).permutation(player_indices) % (
        LINEAR_FOLDS if regressor is None else REGRESSOR_FOLDS
    )
    errors, baseline_errors = np.zeros((len(SAMPLE_SIZES), len(names))), np.zeros(len(names))
    for fold in np.unique(folds):
        training_players = player_indices[folds != fold]
        predict = fit_predictor(training_players)
        for player in player_indices[folds == fold]:
            baseline_errors += (targets[training_players].mean(axis=0) - targets[player]) ** 2
            errors += [
                ((predict(part[player]) - targets[player]) ** 2).mean(axis=0)
                for part in rated_players.samples.values()
            ]

    margins = stdtrit(len(table) - 1, 0.95) * np.sqrt(errors / len(table))
    skills = np.clip(1 - errors / np.maximum(baseline_errors, 1e-12), 0, 1) * (baseline_errors > 1e-6)
    linear = _fit_linear(rated_players.full_descriptors, targets, len(space.trait_names))
    regression = StyleRegression(
        np.array(names), means, deviations, *to_float32_arrays(*linear, margins, skills)
    )
    return regression, rated_players.build_training_set(player_indices, targets)
