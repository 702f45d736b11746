"""A rank scale: the likelihoods of one server's ranks."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from gostyle.analysis.rank.likelihood import RankLikelihood
from gostyle.models.bundle import load_bundled_component
from gostyle.models.serialization import FloatArray, ModelComponent, StorageKey

SCALE_FILE_STEM = "scales"


@dataclass(frozen=True, eq=False, repr=False)
class RankScale(ModelComponent):
    """A likelihood for whole 19x19 games, one for each phase, and the range of ranks that the data covers."""

    whole_game: Annotated[RankLikelihood, StorageKey("whole")]
    opening: Annotated[RankLikelihood, StorageKey("opening")]
    middle_game: Annotated[RankLikelihood, StorageKey("middle_game")]
    endgame: Annotated[RankLikelihood, StorageKey("endgame")]
    rank_range: Annotated[FloatArray, StorageKey("span")]

    def __post_init__(self) -> None:
        self.check_layouts(rank_range=(np.float32, 2))
        if not -60 < self.rank_range[0] < self.rank_range[1] < 20:
            raise ValueError(f"rank_range must be increasing and within (-60, 20), got {self.rank_range}")

    @property
    def likelihoods(self) -> list[RankLikelihood]:
        """In the order of the spans of `EncoderOutputs`."""
        return [self.whole_game, self.opening, self.middle_game, self.endgame]


def load_bundled_scale(name: str) -> RankScale:
    return load_bundled_component(RankScale, SCALE_FILE_STEM, name)


def load_small_board_likelihood(name: str) -> RankLikelihood:
    """Return the likelihood of 9x9 games, which has the grid of the bundled scale `name`."""
    return load_bundled_component(RankLikelihood, SCALE_FILE_STEM, f"{name}_9x9")
