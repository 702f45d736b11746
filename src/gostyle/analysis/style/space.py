"""The style space: the directions in which professionals differ, learned without ratings."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from gostyle.analysis.features import GameEncoder, extract_features
from gostyle.analysis.fingerprint import Fingerprinter, GameFingerprints
from gostyle.analysis.move_batch import GameColumns, MoveBatch
from gostyle.analysis.selection import GameSelection
from gostyle.analysis.traits import DEFINITIONS, TraitCounts, count_traits
from gostyle.models.bundle import load_bundled_component
from gostyle.models.encoder import load_bundled_encoder
from gostyle.models.serialization import FloatArray, ModelComponent, StorageKey

MIN_DIVISOR = 1e-6


@dataclass(frozen=True, eq=False)
class StyleFeatures(GameColumns):
    fingerprints: GameFingerprints
    traits: TraitCounts

    def to_vectors(self, trait_names: list[str], fractions: FloatArray, chances: FloatArray) -> FloatArray:
        """Return each game's fingerprint, then each trait's excess over `fractions` in units of `chances`."""
        columns = [list(DEFINITIONS).index(name) for name in trait_names]
        excess = self.traits.hits[:, columns] - self.traits.chances[:, columns] * fractions
        return np.hstack([self.fingerprints.vectors, excess / chances], dtype=np.float32)


@dataclass(frozen=True, eq=False, repr=False)
class StyleSpace(ModelComponent):
    """Along each direction, the variance is 1 within a player's games and `variances` between players."""

    fingerprinter: Annotated[Fingerprinter, StorageKey("fingerprinter")]
    trait_names: Annotated[NDArray[np.str_], StorageKey("traits")]
    trait_fractions: Annotated[FloatArray, StorageKey("trait_shares")]
    trait_chances: Annotated[FloatArray, StorageKey("trait_chances")]
    """The mean number of chances in a game."""
    center: Annotated[FloatArray, StorageKey("center")]
    directions: Annotated[FloatArray, StorageKey("directions")]
    variances: Annotated[FloatArray, StorageKey("variances")]
    trait_loadings: Annotated[FloatArray, StorageKey("trait_loadings")]
    """Maps coordinates to the traits that they imply, in between-player standard deviations."""

    def __post_init__(self) -> None:
        trait_count, width = len(self.trait_names), len(self.variances)
        input_count = self.fingerprinter.centers.shape[1] + trait_count
        self.check_layouts(
            trait_names=(np.str_, trait_count),
            trait_fractions=(np.float32, trait_count),
            trait_chances=(np.float32, trait_count),
            center=(np.float32, input_count),
            directions=(np.float32, input_count, width),
            variances=(np.float32, width),
            trait_loadings=(np.float32, width, trait_count),
        )
        if unknown_names := set(self.trait_names.tolist()) - DEFINITIONS.keys():
            raise ValueError(f"trait_names has the unknown traits {sorted(unknown_names)}")
        if min(self.trait_chances.min(), self.variances.min()) < MIN_DIVISOR:
            raise ValueError(f"trait_chances and variances must be >= {MIN_DIVISOR}")

    def extract_features(self, batch: MoveBatch) -> StyleFeatures:
        """The feature extractor for this space."""
        return StyleFeatures(self.fingerprinter.extract_fingerprints(batch), count_traits(batch))

    def compute_vectors(self, features: StyleFeatures) -> FloatArray:
        """Return the centred input vector of each game."""
        vectors = features.to_vectors(self.trait_names.tolist(), self.trait_fractions, self.trait_chances)
        return vectors - self.center

    def extract_vectors(self, selection: GameSelection, workers: int | None) -> FloatArray:
        """Replay the selected games, and return the input vector of each usable one."""
        game_encoder = GameEncoder(load_bundled_encoder())
        features = extract_features(selection, game_encoder, [self.extract_features], workers)
        return self.compute_vectors(features[self.extract_features])

    def project_mean(self, mean: FloatArray, game_count: int) -> FloatArray:
        """Return a player's posterior mean coordinates, given the `mean` vector of `game_count` games."""
        return mean @ self.directions * (self.variances / (self.variances + 1 / game_count))

    def compute_descriptors(self, coordinates: FloatArray) -> FloatArray:
        """Return a regression's input: the implied traits, then the coordinates, each of total variance 1."""
        traits = coordinates @ self.trait_loadings / len(self.trait_names) ** 0.5
        return np.concatenate([traits, coordinates / self.variances.sum() ** 0.5], axis=-1)


@dataclass(frozen=True, eq=False, repr=False)
class CovariateCorrection(ModelComponent):
    """Regresses rank, server and era out of an amateur's vectors.

    Without it every weak player would have the same extreme style, and resemble the same professionals.
    """

    amateur_weights: Annotated[FloatArray, StorageKey("amateur_weights")]
    amateur_bias: Annotated[FloatArray, StorageKey("amateur_bias")]
    projections: Annotated[FloatArray, StorageKey("readers")]
    offsets: Annotated[FloatArray, StorageKey("offsets")]

    def correct_vectors(self, vectors: FloatArray) -> FloatArray:
        """Correct the game `vectors` of one player. Their mean decides how far the player is an amateur."""
        mean = vectors.mean(axis=0, dtype=np.float64)
        amateur_fraction = np.clip(mean @ self.amateur_weights + self.amateur_bias, 0, 1)
        return vectors - amateur_fraction * (vectors @ self.projections @ self.offsets)


def load_bundled_space() -> StyleSpace:
    return load_bundled_component(StyleSpace, "players", "space")


def compute_corrected_mean(vectors: FloatArray) -> FloatArray:
    """Return the mean of a player's game `vectors` in the bundled space, without rank, server and era."""
    correction = load_bundled_component(CovariateCorrection, "players", "leveller")
    return correction.correct_vectors(vectors.mean(axis=0, dtype=np.float64, keepdims=True))[0]
