"""The recipe of the trait norms and the amateur prior recovers known parameters from simulated players."""

from types import SimpleNamespace

import numpy as np
import pytest

from gostyle.analysis.traits import TraitCounts
from training.players.styles import fit_amateur_prior
from training.players.trait_norms import fit_scale_norms

PLAYER_COUNT, GAME_COUNT = 900, 10
PLAYERS = np.repeat(np.arange(PLAYER_COUNT), GAME_COUNT)


def test_trait_norms_recover_mean_and_variances():
    rng, ranks = np.random.default_rng(0), PLAYERS % 9 + 1.0
    fractions = 0.3 + 0.02 * ranks + rng.normal(0, 0.05, PLAYER_COUNT)[PLAYERS]
    counts = TraitCounts(np.full((len(PLAYERS), 1), 50), rng.binomial(50, fractions)[:, None])
    sides = SimpleNamespace(player=PLAYERS, compute_year_weights=lambda: np.ones(len(PLAYERS)))
    norms = fit_scale_norms(sides, ranks, counts, np.arange(1, 10))
    assert norms.means[[2, 6], 0] == pytest.approx([0.36, 0.44], abs=0.01)
    assert norms.player_variances[4, 0] == pytest.approx(0.05**2, rel=0.2)
    assert norms.chance_variances[4, 0] == pytest.approx(0.4 * 0.6, rel=0.15)


def test_amateur_prior_recovers_variance_ratios():
    rng = np.random.default_rng(0)
    components = rng.normal(0, [0.5, 1], (PLAYER_COUNT, 2))[PLAYERS] + rng.normal(size=(len(PLAYERS), 2))
    space = SimpleNamespace(directions=np.array([[3.0, 1], [-1, 2]]))
    prior = fit_amateur_prior(PLAYERS, components, space, SimpleNamespace(correct_vectors=lambda rows: rows))
    assert prior.variances == pytest.approx([0.25, 1], rel=0.15)
    np.testing.assert_allclose(prior.whitening @ prior.unwhitening, np.eye(2), atol=1e-5)
