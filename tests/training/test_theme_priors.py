import numpy as np
import pytest

from training.themes import estimate_prior_counts


def test_theme_prior_is_recovered_from_simulated_players():
    rng = np.random.default_rng(0)
    expected = np.full((4000, 2, 1), 30.0)
    played = rng.poisson(expected * rng.gamma(20, 1 / 20, (4000, 1, 1)))
    assert estimate_prior_counts(played, expected) == pytest.approx([20], rel=0.15)
