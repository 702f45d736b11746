"""The fingerprint: a short vector that is similar for games of the same player."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from gostyle.analysis.features import GameEncoder, extract_features
from gostyle.analysis.move_batch import GameColumns, MoveBatch
from gostyle.analysis.selection import PlayerNames, filter_games, select_sample
from gostyle.models.bundle import load_bundled_component
from gostyle.models.encoder import load_bundled_encoder
from gostyle.models.serialization import FloatArray, ModelComponent, StorageKey
from gostyle.models.tokenizer import TokenCounts, Tokenizer
from gostyle.records.games import Games
from gostyle.records.read import GameSource

COLOR_HANDICAP_COUNT = 4
MAX_DEVIATION = 1.5  # in standard deviations, so that one unusual opening cannot outweigh the rest of a game


def get_color_handicap_index(sample: Games) -> NDArray[np.intp]:
    """Return 0 for Black and 1 for White in an even game, and 2 and 3 in a handicap game."""
    return sample.sides.astype(np.intp) - 1 + 2 * (sample.handicaps > 0)


def compute_root_counts(tokenizer: Tokenizer, batch: MoveBatch) -> TokenCounts:
    """Return the square root of each token's count in each game."""
    token_ids = tokenizer.encode_tokens(batch.features)
    counts = tokenizer.count_tokens(token_ids, batch.starts[:-1], batch.starts[1:])
    root_lengths = np.repeat(np.sqrt(batch.move_counts, dtype=np.float32), np.diff(counts.pointers))
    return counts._replace(values=counts.values * root_lengths)


def normalize_vectors(vectors: FloatArray) -> FloatArray:
    """Scale the last axis to unit length. A zero vector stays zero."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


@dataclass(frozen=True, eq=False)
class GameFingerprints(GameColumns):
    vectors: FloatArray
    """(games, dimensions), each of unit length."""


@dataclass(frozen=True, eq=False, repr=False)
class Fingerprinter(ModelComponent):
    """Linear discriminants of players on token counts, by descending between-player variance."""

    tokenizer: Annotated[Tokenizer, StorageKey("lexicon")]
    directions: Annotated[NDArray[np.int8], StorageKey("directions")]
    """(tokens, dimensions), in units of `token_scales`."""
    token_scales: Annotated[FloatArray, StorageKey("token_steps")]
    centers: Annotated[FloatArray, StorageKey("centers")]
    """The mean projection for each value of `get_color_handicap_index`."""

    def __post_init__(self) -> None:
        size, width = self.tokenizer.vocabulary_size, max(self.centers.shape[-1], 1)
        self.check_layouts(
            directions=(np.int8, size, width),
            token_scales=(np.float32, size),
            centers=(np.float32, COLOR_HANDICAP_COUNT, width),
        )

    @cached_property
    def _dequantized_directions(self) -> FloatArray:
        return self.directions * self.token_scales[:, None]

    def extract_fingerprints(self, batch: MoveBatch) -> GameFingerprints:
        """The feature extractor for fingerprints."""
        pointers, token_ids, values = compute_root_counts(self.tokenizer, batch)
        counts = np.zeros((len(batch.sample), self.tokenizer.vocabulary_size), np.float32)
        counts[np.repeat(np.arange(len(counts)), np.diff(pointers)), token_ids] = values
        deviations = (
            counts @ self._dequantized_directions - self.centers[get_color_handicap_index(batch.sample)]
        )
        return GameFingerprints(normalize_vectors(np.clip(deviations, -MAX_DEVIATION, MAX_DEVIATION)))


def load_bundled_fingerprinter() -> Fingerprinter:
    return load_bundled_component(Fingerprinter, "players", "space.fingerprinter")


def fingerprint(
    games: GameSource,
    player: PlayerNames | None = None,
    *,
    color: str | None = None,
    workers: int | None = None,
) -> FloatArray:
    """Compute a vector that identifies how a player plays, from all their usable 19x19 games.

    Parameters
    ----------
    games : Games, Game, or anything that `read_games` takes
    player : str or list of str, optional
        The player's name or accounts. By default a sample's own sides, or else the player in most games.
    color, workers
        As in `analyze`.

    Returns
    -------
    ndarray
        A unit vector. Compare two by their dot product, the cosine, and only within one release of gostyle.

    Raises
    ------
    UnknownPlayerError
        If the player is in no game, or `player` is None and no player is in most games.
    NoUsableGamesError
        If the player has no usable 19x19 game.
    """
    selection = filter_games(select_sample(games, player, color)[0])
    extractor = load_bundled_fingerprinter().extract_fingerprints
    features = extract_features(selection, GameEncoder(load_bundled_encoder()), [extractor], workers)
    return normalize_vectors(features[extractor].vectors.mean(axis=0, dtype=np.float64))
