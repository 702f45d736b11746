"""Estimates a player's style on rated axes: the bundled ones, or those of a `StyleModel`."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from gostyle.analysis.selection import Exclusion, GameSelection, PlayerNames, select_games
from gostyle.analysis.style.regression import StyleEstimate, StyleRegression
from gostyle.analysis.style.space import StyleSpace, compute_corrected_mean, load_bundled_space
from gostyle.errors import FileFormatError, GostyleError, NoUsableGamesError
from gostyle.models.bundle import load_bundled_component
from gostyle.models.serialization import BoolArray, FloatArray, check_stored_array
from gostyle.records.games import Games
from gostyle.records.read import GameSource
from gostyle.storage import Arrays, FileFormat, StrPath, open_model_file, save_arrays
lazy from gostyle.analysis.style.fitting import (  # loads SciPy
    TrainingSet,
    fit_regression,
    fit_regressors,
    load_regressors,
)
lazy from gostyle.models.estimator_serialization import serialize_estimator

POLES = {
    "territoriality": ("moyo", "territory"),
    "orthodoxity": ("classic", "novel"),
    "aggressivity": ("calm", "fighting"),
    "thickness": ("safe", "shinogi"),
}
"""What 1 and 10 mean on the bundled axes."""

MAX_GIVEN_STONES = 3  # with more, White's play pushes the bundled axes to their ends, whoever plays it
HANDICAP_REQUIREMENT = f"needs games in which the player gives at most {MAX_GIVEN_STONES} handicap stones"

FILE_FORMAT = FileFormat("style model", version=1)
REFIT_TOLERANCE = 1e-3  # in standard deviations of the ratings


class StyleModel:
    """Predicts ratings of your own, on any named axes, from players whom you have rated.

    Intervals come from the errors on held-out players.

    Parameters
    ----------
    regressor : estimator, optional
        Any scikit-learn style regressor. A clone of it learns each axis, from a vector of about a hundred
        numbers for every 16 games. The default is a Bayesian linear model, which suits a few dozen players.
    """

    def __init__(self, regressor: Any = None) -> None:
        self.regressor = regressor
        self._components: tuple[StyleSpace, StyleRegression] | None = None
        self._training_set: TrainingSet | None = None
        self._regressors: list[Any] = []

    def fit(
        self,
        games: GameSource,
        ratings: Mapping[str, Mapping[str, float]],
        *,
        workers: int | None = None,
    ) -> Self:
        """Learn the axes from all usable games of each rated player.

        Parameters
        ----------
        games : Games, or anything that `read_games` takes
        ratings : mapping
            {player: {axis: number}}, with the same axes for each of three players or more.
        workers : int, optional
            The number of threads; by default one for each core.

        Returns
        -------
        self

        Raises
        ------
        GostyleError
            If a rating is missing or is no number, or a rated player has no usable game.
        """
        regression, self._training_set = fit_regression(
            load_bundled_space(), games, ratings, self.regressor, workers
        )
        self._components = load_bundled_space(), regression
        self._regressors = (
            [] if self.regressor is None else fit_regressors(self.regressor, self._training_set)
        )
        return self

    def _get_components(self) -> tuple[StyleSpace, StyleRegression]:
        if self._components is None:
            raise GostyleError("this StyleModel has not been fitted; call fit() or StyleModel.load()")
        return self._components

    @property
    def axes_(self) -> list[str]:
        """The names of the axes."""
        return self._get_components()[1].axis_names.tolist()

    def _estimate(self, selection: GameSelection, workers: int | None) -> dict[str, StyleEstimate]:
        space, regression = self._get_components()
        vectors = space.extract_vectors(selection, workers)
        coordinates = space.project_mean(vectors.mean(axis=0, dtype=np.float64), len(vectors))
        descriptor = space.compute_descriptors(coordinates)
        if self._regressors:
            scores = _predict_scores(self._regressors, descriptor[None])[0]
            if not np.isfinite(scores).all():
                raise GostyleError(f"the model's regressor predicts {scores.tolist()} for these games")
        else:
            scores = regression.predict_scores(descriptor)
        return regression.build_estimates(scores, len(vectors))

    def save(self, path: StrPath) -> None:
        """Write the model to `path`. A regressor is stored as its parameters and training set, not pickled.

        Raises
        ------
        GostyleError
            If `load` would refuse the regressor or could not reproduce it. Nothing is written then.
        """
        space, regression = self._get_components()
        header, arrays = {}, space.to_arrays("space") | regression.to_arrays("axes")
        if self._regressors and self._training_set:
            descriptors, targets = self._training_set
            try:
                header["regressor"] = serialize_estimator(self._regressors[0])
                _, refitted = load_regressors(header["regressor"], self._training_set)
                scores = (_predict_scores(fitted, descriptors) for fitted in (refitted, self._regressors))
                if not np.allclose(next(scores), next(scores), atol=REFIT_TOLERANCE):
                    raise ValueError("fitting it again gives other predictions")
            except ValueError as error:
                raise GostyleError(f"this regressor cannot be saved: {error}") from error
            arrays |= {"descriptions": descriptors, "targets": targets}
        save_arrays(path, FILE_FORMAT, header, arrays)

    @classmethod
    def load(cls, path: StrPath) -> Self:
        """Read a model that `save` wrote, and refit its regressor. No other file is touched.

        Raises
        ------
        FileFormatError
            If the file is damaged, of another kind or from a newer release, or if its regressor is not
            supported or would take too long to fit.
        """
        model = cls()
        with open_model_file(path, FILE_FORMAT) as (header, arrays):
            space = StyleSpace.from_arrays(arrays, "space")
            regression = StyleRegression.from_arrays(arrays, "axes")
            model._components = space, regression
            shape = len(space.trait_names) + len(space.variances), len(regression.axis_names)
            if regression.coefficients.shape != shape:
                raise ValueError(f"coefficients has shape {regression.coefficients.shape}, expected {shape}")
            if "regressor" in header:
                model._training_set = _load_training_set(arrays, *shape)
                try:
                    model.regressor, model._regressors = load_regressors(
                        header["regressor"], model._training_set
                    )
                except ValueError as error:
                    raise FileFormatError(f"the regressor in {path} cannot be loaded: {error}") from error
                _predict_scores(model._regressors, model._training_set.descriptors[:1])  # raises if it cannot
        return model

    def __repr__(self) -> str:
        return (
            f"StyleModel({self.regressor!r})" if self._components is None else f"<StyleModel of {self.axes_}>"
        )


def _load_training_set(arrays: Arrays, descriptor_width: int, axis_count: int) -> TrainingSet:
    row_count = len(arrays["targets"])
    for key, width in ("descriptions", descriptor_width), ("targets", axis_count):
        array = check_stored_array(key, arrays[key])
        if array.dtype != np.float64 or array.shape != (row_count, width):
            raise ValueError(f"{key} is {array.dtype} {array.shape}, expected float64 {row_count, width}")
    return TrainingSet(arrays["descriptions"].copy(), arrays["targets"].copy())


def _predict_scores(regressors: list[Any], descriptors: FloatArray) -> FloatArray:
    """Return the standardized scores of shape (descriptors, axes)."""
    return np.column_stack([regressor.predict(descriptors.copy()) for regressor in regressors])


def gives_high_handicap(sample: Games) -> BoolArray:
    """Mark the games that the bundled axes and professionals cannot be compared with."""
    return (sample.sides == 2) & (sample.handicaps > MAX_GIVEN_STONES)


def estimate_bundled_style(vectors: FloatArray) -> dict[str, StyleEstimate]:
    """Score a player's game `vectors` in the bundled space on the bundled axes."""
    regression = load_bundled_component(StyleRegression, "players", "axes")
    space = load_bundled_space()
    descriptor = space.compute_descriptors(space.project_mean(compute_corrected_mean(vectors), len(vectors)))
    return regression.build_estimates(regression.predict_scores(descriptor), len(vectors), (1, 10))


def estimate_style(
    games: GameSource,
    player: PlayerNames | None = None,
    model: StyleModel | None = None,
    *,
    last: int | None = None,
    color: str | None = None,
    workers: int | None = None,
) -> dict[str, StyleEstimate]:
    """Estimate a player's style from their recent 19x19 games.

    Parameters
    ----------
    games : Games, Game, or anything that `read_games` takes
    player : str or list of str, optional
        The player's name or accounts. By default a sample's own sides, or else the player in most games.
    model : StyleModel, optional
        Its axes replace the bundled ones, which compare an amateur with players of the same rank and era,
        and ignore games in which the player gives more than 3 handicap stones.
    last, color, workers
        As in `analyze`.

    Returns
    -------
    dict of str to StyleEstimate
        Territoriality, orthodoxity, aggressivity and thickness from 1 to 10, or the model's axes.

    Raises
    ------
    UnknownPlayerError
        If the player is in no game, or `player` is None and no player is in most games.
    NoUsableGamesError
        If the player has no usable 19x19 game.
    """
    if not isinstance(model, StyleModel | None):
        raise TypeError(f"model must be a StyleModel, not {type(model).__name__}; see StyleModel.load")
    selection = select_games(games, player, last=last, color=color)
    if model is not None:
        return model._estimate(selection, workers)
    if (is_ignored := gives_high_handicap(selection.games)).all():
        raise NoUsableGamesError(f"the style {HANDICAP_REQUIREMENT}, and the recent games have none")
    selection = selection.exclude(is_ignored, Exclusion.HIGH_HANDICAP)
    return estimate_bundled_style(load_bundled_space().extract_vectors(selection, workers))
