"""Fits a custom scale to the ranks in a collection's records."""

from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gostyle.analysis.features import EncoderOutputs, GameEncoder, extract_features
from gostyle.analysis.rank.calibration import LabeledSides
from gostyle.analysis.rank.likelihood import RankLikelihood, marginalize_outputs
from gostyle.analysis.rank.observations import RankObservations
from gostyle.analysis.rank.outliers import LabelCheck, check_labels
from gostyle.analysis.rank.recalibration import find_closest_population, recalibrate_scale
from gostyle.analysis.rank.scale import RankScale, load_bundled_scale
from gostyle.analysis.rank.validation import ValidationMetrics, cross_validate
from gostyle.analysis.selection import filter_games
from gostyle.errors import NoUsableGamesError
from gostyle.models.bundle import load_bundled_component
from gostyle.models.encoder import load_bundled_encoder
from gostyle.models.serialization import BoolArray, FloatArray, ModelComponent, StorageKey
from gostyle.records.games import Games
from gostyle.records.rank import Rank
from gostyle.records.read import GameSource, to_games

MIN_SIDES = 40
MIN_PLAYERS = 5
TRIMMED_SIDES = 2  # this many of the weakest sides, and of the strongest, do not extend the range of ranks
MAX_RMSE_RATIO = 0.9  # of the held-out RMSE to that of the mean; the margin rejects a chance improvement
NO_RANK_REASON, OUTLIER_REASON = "no rank", "implausible rank"
OUT_OF_FOLD_FILE_STEM = "out-of-fold"


@dataclass(frozen=True)
class RankOutlier:
    """Sides of one player whose recorded rank contradicts their play, and which `fit` excluded."""

    player: str | None
    recorded_rank: Rank
    estimated_rank: Rank
    """The rank that the other records give to such play."""
    sources: tuple[str, ...]
    """The `source` of each game."""


class ScaleFit(NamedTuple):
    scale: RankScale
    side_count: int
    exclusion_counts: dict[str, int]
    metrics: list[ValidationMetrics]
    outliers: list[RankOutlier]


def compute_side_keys(sample: Games) -> NDArray[np.uint32]:
    return (sample.digests + sample.sides.astype(np.uint64)).astype(np.uint32)


@dataclass(frozen=True, eq=False, repr=False)
class OutOfFoldOutputs(ModelComponent):
    """The amateurs' sides that the encoder was trained on, with the outputs of an encoder that was not.

    The encoder partly memorizes their ranks. They come from public collections, which users fit on too, and
    a scale fitted to in-sample outputs would be overconfident on new games.
    """

    keys: Annotated[NDArray[np.uint32], StorageKey("keys")]
    outputs: Annotated[NDArray[np.int8], StorageKey("outputs")]
    scales: Annotated[FloatArray, StorageKey("scales")]

    def substitute_out_of_fold_outputs(self, sample: Games, encoded: EncoderOutputs) -> None:
        """Replace the in-sample outputs in `encoded` with the stored ones, in place."""
        keys = compute_side_keys(sample)
        indices = np.minimum(np.searchsorted(self.keys, keys), len(self.keys) - 1)
        rows = np.flatnonzero(self.keys[indices] == keys)
        excess = encoded.strength[rows, 0] - self.outputs[indices[rows]] * self.scales
        encoded.strength[rows, 0] -= excess
        # A phase has a fraction of the memorized tokens, each weighted by the root of the phase's length.
        fractions = np.sqrt(encoded.move_counts[rows, 1:] / encoded.move_counts[rows, :1])
        encoded.strength[rows, 1:] -= fractions[:, :, None] * excess[:, None]


def load_out_of_fold_outputs() -> OutOfFoldOutputs:
    return load_bundled_component(OutOfFoldOutputs, OUT_OF_FOLD_FILE_STEM, "outputs")


def _check_sides(sides: LabeledSides) -> FloatArray:
    """Return the range of ranks of `sides`. Raises NoUsableGamesError if they cannot define a scale."""
    side_count, player_count = len(sides.ranks), len(np.unique(sides.players))
    if side_count < MIN_SIDES or player_count < MIN_PLAYERS:
        raise NoUsableGamesError(
            f"a rank model needs {MIN_SIDES} ranked sides of {MIN_PLAYERS} players or more, and works well"
            f" from a few hundred games. These have {side_count:,} usable sides of {player_count:,} players"
        )
    rank_range = np.sort(sides.ranks)[[TRIMMED_SIDES, -1 - TRIMMED_SIDES]]
    if rank_range[0] == rank_range[1]:
        raise NoUsableGamesError("nearly all the players have one rank; a rank model needs a range of ranks")
    return rank_range


def _describe_outliers(sample: Games, check: LabelCheck, rank_range: FloatArray) -> list[RankOutlier]:
    """Return the outliers of `check`, the largest residual first."""
    groups, names = np.flatnonzero(check.is_outlier), sample.player_names
    residuals = np.abs(check.recorded_ranks - check.predicted_ranks)[groups]
    outliers = []
    for group in groups[np.argsort(-residuals, kind="stable")]:
        games = sample[check.groups == group]
        player_id, estimate = games.player_ids[0], np.clip(check.predicted_ranks[group], *rank_range)
        recorded = games.ranks[0]
        assert recorded is not None
        name = names[player_id] if player_id >= 0 else None
        outliers.append(RankOutlier(name, recorded, Rank(round(estimate)), tuple(games.sources)))
    return outliers


def fit_labeled_sides(
    base: list[RankLikelihood], spans: list[LabeledSides]
) -> tuple[RankScale, list[ValidationMetrics], LabelCheck]:
    """Recalibrate `base` to `spans` without their outliers. Both have the whole game first, then the phases.

    Raises NoUsableGamesError if the sides are too few, or if the fit does not predict their ranks.
    """
    _check_sides(spans[0])
    check = check_labels(base[0], spans[0])
    is_inlier: BoolArray = ~check.is_outlier[check.groups]
    spans = [sides.take(is_inlier) for sides in spans]
    rank_range, primary = _check_sides(spans[0]), find_closest_population(base[0], spans[0])
    validation = cross_validate(base[0], spans[0], primary, rank_range)
    if validation.player_rmse >= MAX_RMSE_RATIO * validation.baseline_rmse:
        raise NoUsableGamesError(
            f"the moves do not predict the recorded ranks: the RMSE on held-out players is"
            f" {validation.player_rmse:.2f} ranks, and {validation.baseline_rmse:.2f} for their mean rank"
            " alone. Check the ranks (BR and WR), or add players of other strengths"
        )
    return recalibrate_scale(base, spans, primary, rank_range), validation.metrics, check


def fit_scale(games: GameSource, workers: int | None) -> ScaleFit:
    """Fit a scale on the token encoder's outputs to every side of `games` that has a rank."""
    sides = to_games(games).player_sides()
    has_rank = np.array([rank is not None for rank in sides.ranks], bool)
    if not has_rank.any():
        raise NoUsableGamesError(
            "no record gives a player's rank (BR or WR), so there is nothing to learn from"
        )
    game_encoder = GameEncoder(load_bundled_encoder(), by_phase=True)
    features = extract_features(filter_games(sides[has_rank]), game_encoder, workers=workers)
    sample, encoded = features.games, features.encoded
    load_out_of_fold_outputs().substitute_out_of_fold_outputs(sample, encoded)

    ranks, player_ids = np.array(sample.ranks, float), sample.player_ids
    players = np.where(player_ids >= 0, player_ids, -1 - np.arange(len(sample)))  # each unnamed side is one
    base, spans = [], []
    for span, likelihood in enumerate(load_bundled_scale("kgs").likelihoods):
        outputs, move_counts = encoded.strength[:, span], encoded.move_counts[:, span]
        observations = RankObservations.from_outputs(sample, outputs, move_counts, span)
        base.append(marginalize_outputs(likelihood, outputs.shape[1]))
        spans.append(LabeledSides(observations, ranks, players, np.ones(len(ranks))))
    scale, metrics, check = fit_labeled_sides(base, spans)

    outlier_count = int(check.is_outlier[check.groups].sum())
    counts = {NO_RANK_REASON: int((~has_rank).sum()), OUTLIER_REASON: outlier_count}
    exclusion_counts = features.selection.exclusion_counts | {key: n for key, n in counts.items() if n}
    outliers = _describe_outliers(sample, check, scale.rank_range)
    return ScaleFit(scale, len(sample) - outlier_count, exclusion_counts, metrics, outliers)
