"""Finds the professionals who are nearest to a player in the style space."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from gostyle.analysis.fingerprint import normalize_vectors
from gostyle.analysis.style.space import compute_corrected_mean, load_bundled_space
from gostyle.models.bundle import load_bundled_component
from gostyle.models.serialization import FloatArray, ModelComponent, StorageKey

NEAREST_COUNT, FARTHEST_COUNT = 5, 3
MIN_PROBABILITY = 0.6  # of being among the true nearest, or farthest, for a professional to be named
DRAW_COUNT = 256


@dataclass(frozen=True)
class Resemblance:
    name: str
    similarity: float
    """A cosine: 1 for the same style, 0 for an unrelated one."""


@dataclass(frozen=True)
class Similar:
    """The lists name only professionals whom more games would probably confirm, so either may be empty."""

    nearest: list[Resemblance]
    most_different: list[Resemblance]
    n_professionals: int


@dataclass(frozen=True, eq=False, repr=False)
class Professionals(ModelComponent):
    names: Annotated[NDArray[np.str_], StorageKey("names")]
    coordinates: Annotated[FloatArray, StorageKey("places")]


@dataclass(frozen=True, eq=False, repr=False)
class AmateurPrior(ModelComponent):
    """A Gaussian model of amateurs' corrected coordinates, whose covariance differs from professionals'."""

    whitening: Annotated[FloatArray, StorageKey("whitening")]
    """Maps coordinates to independent components, each of variance 1 within a player's games."""
    unwhitening: Annotated[FloatArray, StorageKey("unwhitening")]
    variances: Annotated[FloatArray, StorageKey("variances")]
    """Of the components, between players."""

    def compute_posterior(self, mean: FloatArray, game_count: int) -> tuple[FloatArray, FloatArray]:
        """Return the posterior mean of a player's coordinates, and `DRAW_COUNT` seeded draws."""
        shrinkage = self.variances / (self.variances + 1 / game_count)
        components = mean @ self.whitening * shrinkage
        noise = np.random.default_rng(0).standard_normal((DRAW_COUNT, len(components)))
        draws = components + noise * np.sqrt(shrinkage / game_count)
        return components @ self.unwhitening, draws @ self.unwhitening


def compute_similarities(vectors: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return the cosine with each bundled professional at the posterior mean, and for each draw."""
    prior = load_bundled_component(AmateurPrior, "players", "amateur_prior")
    mean = compute_corrected_mean(vectors) @ load_bundled_space().directions
    coordinates, draws = prior.compute_posterior(mean, len(vectors))
    directions = normalize_vectors(load_bundled_professionals().coordinates).T
    return normalize_vectors(coordinates) @ directions, normalize_vectors(draws) @ directions


def load_bundled_professionals() -> Professionals:
    return load_bundled_component(Professionals, "players", "professionals")


def _find_stable_maxima(values: FloatArray, draws: FloatArray, count: int) -> list[int]:
    """Return the indices of the `count` highest `values` that stay so in `MIN_PROBABILITY` of the draws."""
    cutoffs = np.partition(draws, -count, axis=1)[:, -count, None]
    probabilities = (draws >= cutoffs).mean(axis=0)
    return [i for i in np.argsort(-values)[:count].tolist() if probabilities[i] >= MIN_PROBABILITY]


def find_similar_professionals(vectors: FloatArray) -> Similar:
    """Compare a player's game `vectors` in the bundled space, if any, with the bundled professionals."""
    names = load_bundled_professionals().names
    if not len(vectors):
        return Similar([], [], len(names))
    cosines, draws = compute_similarities(vectors)
    nearest, farthest = (
        [
            Resemblance(str(names[i]), float(cosines[i]))
            for i in _find_stable_maxima(sign * cosines, sign * draws, count)
        ]
        for sign, count in ((1, NEAREST_COUNT), (-1, FARTHEST_COUNT))
    )
    return Similar(nearest, farthest, len(names))
