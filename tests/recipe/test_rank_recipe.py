"""The calibration of the bundled scales and the 9x9 encoder, on generated data."""

from importlib import import_module

import numpy as np
import pytest
from positions import random_game
from synthetic_ranks import draw_sides, estimate_players

import gostyle
from gostyle.analysis.move_batch import MoveBatch
from gostyle.analysis.rank.scale import load_bundled_scale
from training.scales import POPULATIONS, fit_mixture
from training.sides import Sides, Source


def test_mixture_recovers_the_ranks_of_each_population():
    truth, rng = load_bundled_scale("kgs").whole_game, np.random.default_rng(0)
    ranks = rng.integers(-22, 8, 900).astype(float)
    sources = np.repeat([Source.GTL, Source.OGS_BOT], 4 * len(ranks))
    reference, bots = (draw_sides(truth, ranks, 4, population=index) for index in (0, 2))
    observations = reference.observations._make(map(np.concatenate, zip(reference[0], bots[0], strict=True)))
    players = np.concatenate([reference.players, len(ranks) + bots.players])
    sides = reference._make([observations, np.tile(reference.ranks, 2), players, np.ones(len(players))])
    fitted = fit_mixture(sides, sources, POPULATIONS[::2])
    for population in 0, 2:
        held_out = draw_sides(truth, ranks[:100], 20, population=population, seed=1)
        errors, best_errors = (
            estimate_players(model, held_out)[0] - ranks[:100] for model in (fitted, truth)
        )
        assert np.mean(errors**2) ** 0.5 < 1.25 * np.mean(best_errors**2) ** 0.5


@pytest.mark.filterwarnings("ignore:Sparse CSR tensor support")
def test_small_board_encoder_fits_its_training_ranks_but_not_out_of_fold():
    pytest.importorskip("torch")
    sample = gostyle.read_games([random_game(seed, 9, 40) for seed in range(100)]).both_sides()
    rows, ranks = np.arange(len(sample)), np.random.default_rng(0).integers(-20, 5, len(sample)).astype(float)
    sides = Sides(sample, np.full(len(rows), Source.OGS9), rows, np.full(len(rows), ""), ranks, rows)
    encoder, out_of_fold, move_counts = import_module("training.small_board").fit_small_board_encoder(sides)
    batch = MoveBatch(sample)
    np.testing.assert_array_equal(move_counts, batch.move_counts)
    assert np.corrcoef(encoder.compute_outputs(batch.features, batch.starts)[:, 1], ranks)[0, 1] > 0.6
    # The ranks are random, so a positive correlation is leakage. The fold intercepts make it negative.
    assert np.corrcoef(out_of_fold[:, 1], ranks)[0, 1] < 0.1
