"""Extracts the per-game features of a selection, and applies the exclusions that depend on them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from gostyle._core.models.move_features import Feature
from gostyle.analysis.move_batch import (
    PHASES,
    FeatureExtractor,
    GameColumns,
    GameFeatures,
    MoveBatch,
    extract_game_features,
)
from gostyle.analysis.selection import Exclusion, GameSelection
from gostyle.models.encoder import TokenEncoder
from gostyle.models.serialization import BoolArray, FloatArray, IntArray
from gostyle.records.games import Games
lazy from gostyle.patterns.scan import scan

FEATURE_BOARD_SIZE = 19
MIN_OWN_MOVES = {19: 15, 9: 8}
NON_HUMAN_THRESHOLD = 0.5


@dataclass(frozen=True, eq=False)
class EncoderOutputs(GameColumns):
    """Span 0 is the whole game. If the phases were encoded, spans 1 to 3 are `PHASES`."""

    strength: FloatArray
    """(games, spans, outputs)."""
    move_counts: IntArray
    """(games, spans): the number of the player's stones."""
    non_human: FloatArray
    """(games,): near 1 for random or mechanical play, near 0 for human play."""


@dataclass(frozen=True)
class GameEncoder:
    """The feature extractor that runs a token encoder on each game, and optionally on each phase."""

    encoder: TokenEncoder
    by_phase: bool = False

    def __call__(self, batch: MoveBatch) -> EncoderOutputs:
        starts, stops = batch.starts[:-1, None], batch.starts[1:, None]
        if self.by_phase:
            spans = len(PHASES) * batch.game + batch[Feature.PHASE]
            edges = np.searchsorted(spans, np.arange(len(PHASES) * len(starts) + 1)).astype(np.int64)
            starts = np.hstack([starts, edges[:-1].reshape(-1, len(PHASES))])
            stops = np.hstack([stops, edges[1:].reshape(-1, len(PHASES))])
        token_ids = self.encoder.tokenizer.encode_tokens(batch.features)
        outputs = self.encoder.compute_outputs(token_ids, starts.ravel(), stops.ravel())
        outputs = outputs.reshape(*starts.shape, self.encoder.output_count)
        return EncoderOutputs(outputs[..., :-1], stops - starts, outputs[:, 0, -1])


@dataclass(frozen=True, eq=False)
class SampleFeatures:
    """A selection, with the features of its 19x19 games, if any. `features[extractor]` is one result."""

    selection: GameSelection
    results: GameFeatures
    game_encoder: GameEncoder
    is_human: bool = True
    """False if every game looks non-human. None is excluded then, so a beginner's odd game is not refused."""

    def __getitem__[R: GameColumns](self, extractor: FeatureExtractor[R]) -> R:
        return self.results[extractor]

    @cached_property
    def games(self) -> Games:
        """The selected 19x19 games, one for each row of the results."""
        return self.selection.games[_has_features(self.selection)]

    @property
    def encoded(self) -> EncoderOutputs:
        return self.results[self.game_encoder]

    def exclude(self, mask: BoolArray, exclusion: Exclusion) -> SampleFeatures:
        """Return the features without `games[mask]`. Raises NoUsableGamesError if no game remains."""
        if not mask.any():
            return self
        selection_mask = np.zeros(len(self.selection.games), bool)
        selection_mask[_has_features(self.selection)] = mask
        selection = self.selection.exclude(selection_mask, exclusion)
        return replace(self, selection=selection, results=self.results.take(~mask))


def _has_features(selection: GameSelection) -> BoolArray:
    return selection.games.sizes == FEATURE_BOARD_SIZE


def _exclude_short_9x9_games(selection: GameSelection, workers: int | None) -> GameSelection:
    is_too_short = selection.games.sizes == 9
    if is_too_short.any():
        moves = scan(selection.games[is_too_short], workers)
        own_counts = np.bincount(moves.game[moves.own], minlength=len(moves.games))
        is_too_short[is_too_short] = own_counts < MIN_OWN_MOVES[9]
    return selection.exclude(is_too_short, Exclusion.TOO_SHORT)


def extract_features(
    selection: GameSelection,
    game_encoder: GameEncoder,
    extractors: Iterable[FeatureExtractor[Any]] = (),
    workers: int | None = None,
) -> SampleFeatures:
    """Run `game_encoder` and `extractors` on one replay of the selected 19x19 games.

    Games with too few stones of the player, and non-human games, are then excluded. Raises
    NoUsableGamesError if no game remains.
    """
    selection = _exclude_short_9x9_games(selection, workers)
    games = selection.games[_has_features(selection)]
    results = extract_game_features(games, [game_encoder, *extractors], workers)
    features = SampleFeatures(selection, results, game_encoder)
    features = features.exclude(features.encoded.move_counts[:, 0] < MIN_OWN_MOVES[19], Exclusion.TOO_SHORT)
    non_human = features.encoded.non_human > NON_HUMAN_THRESHOLD
    if non_human.sum() == len(features.selection.games):
        return replace(features, is_human=False)
    return features.exclude(non_human, Exclusion.NON_HUMAN)
