"""The public rank model: a token encoder with a scale, bundled or fitted by the user."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Self

from gostyle.analysis.rank.fitting import RankOutlier, fit_scale
from gostyle.analysis.rank.likelihood import RankLikelihood
from gostyle.analysis.rank.migration import migrate_version_1
from gostyle.analysis.rank.scale import RankScale, load_bundled_scale, load_small_board_likelihood
from gostyle.analysis.rank.validation import ValidationMetrics
from gostyle.errors import GostyleError
from gostyle.models.encoder import TokenEncoder, load_bundled_encoder
from gostyle.records.rank import Rank
from gostyle.records.read import GameSource
from gostyle.storage import FileFormat, StrPath, open_model_file, save_arrays

SCALES = ("kgs", "fox")
FILE_FORMAT = FileFormat("rank model", version=2)
MAX_INFORMATIVE_WIDTH = 0.7  # of an interval, as a fraction of the scale

Bound = Literal["or weaker", "or stronger"]


@dataclass(frozen=True)
class RankEstimate:
    """A rank with its 90% interval: 1k is 0, 1d is 1 and 5k is -4. All three are clipped to the scale."""

    value: float
    low: float
    high: float
    scale: str
    lowest: float
    """The weakest rank that the scale's data covers."""
    highest: float
    n_games: int
    left_out: dict[str, int] = field(default_factory=dict, hash=False)
    """How many of the player's games were not used, by reason."""

    @property
    def bound(self) -> Bound | None:
        """Set when the value is at an end of the scale, past which the player may lie."""
        return self._get_bound(self.value)

    @property
    def is_uninformative(self) -> bool:
        """Whether the interval covers most of the scale, as it does for games that fit no rank."""
        return self.high - self.low > MAX_INFORMATIVE_WIDTH * (self.highest - self.lowest)

    def _get_bound(self, rank: float) -> Bound | None:
        return (
            "or weaker" if rank < self.lowest + 0.5 else "or stronger" if rank >= self.highest - 0.5 else None
        )

    def _format_rank(self, rank: float) -> str:
        return f"{Rank(rank)} {self._get_bound(rank) or ''}".rstrip()

    @property
    def label(self) -> str:
        """Such as "3k" or "9d or stronger"."""
        return self._format_rank(self.value)

    @property
    def interval(self) -> str:
        """Such as "5k to 1k" or "7d to 9d or stronger"."""
        low, high = self._format_rank(self.low), self._format_rank(self.high)
        return low if low == high else f"{low}{',' if self._get_bound(self.low) else ''} to {high}"

    def __str__(self) -> str:
        return f"{self.label} on the {self.scale} scale (90% interval: {self.interval})"


class _Components(NamedTuple):
    encoder: TokenEncoder
    scale: RankScale
    small_board: RankLikelihood | None = None


class RankModel:
    """A rank scale of your own, such as a server's or a club's, learned from the ranks in its records.

    It recalibrates the bundled token encoder, so a few hundred games are enough. It uses 19x19 games only.

    Parameters
    ----------
    name : str
        The name of the scale in estimates.

    Attributes
    ----------
    n_sides_ : int
        The number of ranked sides of games that `fit` used.
    left_out_ : dict of str to int
        The number of sides that it excluded, by reason.
    held_out_ : list
        The error on held-out players, for samples of 1, 5, 10 and 20 games. Each item has `games`,
        `samples`, `rmse`, `bias` and `coverage`.
    outliers_ : list of RankOutlier
        The recorded ranks that `fit` excluded as implausible, the largest discrepancy first. They name
        players and files, so they are not saved.
    """

    def __init__(self, name: str = "custom") -> None:
        self.name = name
        self.n_sides_ = 0
        self.left_out_: dict[str, int] = {}
        self.held_out_: list[ValidationMetrics] = []
        self.outliers_: list[RankOutlier] = []
        self._components: _Components | None = None

    def fit(self, games: GameSource, *, workers: int | None = None) -> Self:
        """Learn the scale from every side that has a rank, or in a sample from the player's sides.

        Parameters
        ----------
        games : Games, or anything that `read_games` takes
        workers : int, optional
            The number of threads; by default one for each core. It does not affect the result.

        Returns
        -------
        RankModel
            This model.

        Raises
        ------
        NoUsableGamesError
            If there are fewer than 40 ranked sides or 5 players, or if the fit does not predict the ranks
            of held-out players better than their mean does. The model is then unchanged.
        """
        scale, self.n_sides_, self.left_out_, self.held_out_, self.outliers_ = fit_scale(games, workers)
        self._components = _Components(load_bundled_encoder(), scale)
        return self

    def _get_components(self) -> _Components:
        if self._components is None:
            raise GostyleError("this RankModel has not been fitted; call fit() or RankModel.load()")
        return self._components

    @property
    def encoder(self) -> TokenEncoder:
        return self._get_components().encoder

    @property
    def ladder(self) -> RankScale:
        return self._get_components().scale

    def get_small_board_likelihood(self) -> RankLikelihood:
        """Return the likelihood of 9x9 games. Raises GostyleError unless `board_sizes` has 9."""
        if (likelihood := self._get_components().small_board) is None:
            raise GostyleError(f"the {self.name} scale has no model of 9x9 games")
        return likelihood

    @property
    def board_sizes(self) -> tuple[int, ...]:
        """The board sizes that the model can estimate from."""
        return (19,) if self._get_components().small_board is None else (19, 9)

    @property
    def span_(self) -> tuple[float, float]:
        """The weakest and the strongest rank that the scale covers."""
        lowest, highest = self.ladder.rank_range.tolist()
        return lowest, highest

    def save(self, path: StrPath) -> None:
        """Write the model to `path`, with its encoder, so that later releases give the same estimates."""
        header = {
            "name": self.name,
            "n_sides": self.n_sides_,
            "left_out": self.left_out_,
            "held_out": [metrics._asdict() for metrics in self.held_out_],
        }
        arrays = self.encoder.to_arrays("encoder") | self.ladder.to_arrays("ladder")
        save_arrays(path, FILE_FORMAT, header, arrays)

    @classmethod
    def load(cls, path: StrPath) -> Self:
        """Read a model that `save` wrote, in this release or an earlier one.

        Parameters
        ----------
        path : str or path

        Returns
        -------
        RankModel

        Raises
        ------
        FileFormatError
            If the file is damaged, of another kind or from a newer release.
        """
        with open_model_file(path, FILE_FORMAT) as (header, arrays):
            model = cls(str(header["name"]))
            model.n_sides_, model.left_out_ = int(header["n_sides"]), dict(header["left_out"])
            model.held_out_ = [ValidationMetrics(**metrics) for metrics in header["held_out"]]
            scale = RankScale.from_arrays(
                migrate_version_1(arrays) if header["version"] == 1 else arrays, "ladder"
            )
            model._components = _Components(TokenEncoder.from_arrays(arrays, "encoder"), scale)
            counts = {likelihood.output_count for likelihood in scale.likelihoods}
            if counts != {expected := model.encoder.output_count - 1}:
                raise ValueError(f"the likelihoods have {counts} outputs, expected {expected}")
        return model

    def __repr__(self) -> str:
        if self._components is None:
            return f"RankModel({self.name!r})"
        lowest, highest = map(Rank, self.span_)
        return f"<RankModel {self.name!r}, {lowest} to {highest}>"


def resolve_model(scale: str | None, model: RankModel | None) -> RankModel:
    """Return `model`, or else the bundled model of `scale`. Raises GostyleError if both are given."""
    if model is not None:
        if not isinstance(model, RankModel):
            raise TypeError(f"model must be a RankModel, not {type(model).__name__}; see RankModel.load")
        if scale is not None:
            raise GostyleError("a model has its own scale, so give either a model or a scale")
        return model
    name = SCALES[0] if scale is None else str(scale).lower()
    if name not in SCALES:
        raise GostyleError(f"the scale must be kgs or fox, not {scale!r}; RankModel.fit learns other scales")
    model = RankModel(name)
    model._components = _Components(
        load_bundled_encoder(), load_bundled_scale(name), load_small_board_likelihood(name)
    )
    return model
