"""The linear regression of style axes, and its estimates."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from gostyle.models.serialization import FloatArray, ModelComponent, StorageKey

SAMPLE_SIZES = (1, 4, 16, 64)
MIN_SKILL = 0.1


@dataclass(frozen=True)
class StyleEstimate:
    """A score on one axis, with its 90% interval."""

    value: float
    low: float
    high: float
    skill: float
    """The fraction of the ratings' variance that this number of games explained, for held-out players."""

    @property
    def predictable(self) -> bool:
        """False when the score is hardly better than the mean rating."""
        return self.skill >= MIN_SKILL

    def __str__(self) -> str:
        warning = "" if self.predictable else "; hardly better than a guess"
        return f"{self.value:.1f} (90% interval: {self.low:.1f} to {self.high:.1f}{warning})"


@dataclass(frozen=True, eq=False, repr=False)
class StyleRegression(ModelComponent):
    """A linear model of each axis' standardized rating, with held-out accuracy for each of `SAMPLE_SIZES`."""

    axis_names: Annotated[NDArray[np.str_], StorageKey("names")]
    rating_means: Annotated[FloatArray, StorageKey("origins")]
    rating_deviations: Annotated[FloatArray, StorageKey("units")]
    coefficients: Annotated[FloatArray, StorageKey("coefficients")]
    intercepts: Annotated[FloatArray, StorageKey("intercepts")]
    margins: Annotated[FloatArray, StorageKey("margins")]
    """Half the width of the 90% interval."""
    skills: Annotated[FloatArray, StorageKey("skills")]

    def __post_init__(self) -> None:
        axis_count = len(self.axis_names)
        self.check_layouts(
            axis_names=(np.str_, max(axis_count, 1)),
            rating_means=(np.float64, axis_count),
            rating_deviations=(np.float64, axis_count),
            coefficients=(np.float32, len(self.coefficients), axis_count),
            intercepts=(np.float32, axis_count),
            margins=(np.float32, len(SAMPLE_SIZES), axis_count),
            skills=(np.float32, len(SAMPLE_SIZES), axis_count),
        )

    def predict_scores(self, descriptor: FloatArray) -> FloatArray:
        """Return the standardized rating on each axis."""
        return descriptor @ self.coefficients + self.intercepts

    def build_estimates(
        self, scores: FloatArray, game_count: int, bounds: tuple[float, float] = (-np.inf, np.inf)
    ) -> dict[str, StyleEstimate]:
        """Convert standardized `scores` from `game_count` games to ratings, clipped to `bounds`."""
        estimates = {}
        for axis, name in enumerate(self.axis_names.tolist()):
            margin, skill = (
                np.interp(np.log(game_count), np.log(SAMPLE_SIZES), table[:, axis])
                for table in (self.margins, self.skills)
            )
            interval = scores[axis] + np.array([0, -margin, margin])
            ratings = self.rating_means[axis] + self.rating_deviations[axis] * interval
            value, low, high = np.clip(ratings, *bounds).tolist()
            estimates[name] = StyleEstimate(value, low, high, float(skill))
        return estimates
