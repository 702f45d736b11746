import pickle
from dataclasses import replace

import numpy as np
import pytest
from example_games import build_ranked_collection, build_variant_record, read_example_games
from positions import random_game
from synthetic_ranks import draw_sides, estimate_players

import gostyle
from gostyle import GostyleError, NoUsableGamesError, RankModel, estimate_rank
from gostyle.analysis.features import GameEncoder, extract_features
from gostyle.analysis.rank.fitting import compute_side_keys, fit_labeled_sides, load_out_of_fold_outputs
from gostyle.analysis.rank.scale import load_bundled_scale
from gostyle.analysis.selection import filter_games
from gostyle.models.encoder import load_bundled_encoder

CLUB_OFFSET = -3  # the synthetic club's ranks less the kgs ranks
PLAYER_RANKS = np.repeat(np.arange(-3, 8), 3)


def fit_synthetic_club(ranks=None):
    """Fit a scale to 15 games of each of `PLAYER_RANKS`. Return its RMSE on other players, and the check."""
    base = load_bundled_scale("kgs").whole_game
    sides = draw_sides(base, PLAYER_RANKS, 15)
    sides = sides._replace(ranks=sides.ranks + CLUB_OFFSET if ranks is None else ranks)
    scale, _, check = fit_labeled_sides([base] * 4, [sides] * 4)
    expected = np.tile(PLAYER_RANKS, 4)
    values = estimate_players(scale.whole_game, draw_sides(base, expected, 20, seed=1))[0]
    return np.mean((np.clip(values, *scale.rank_range) - expected - CLUB_OFFSET) ** 2) ** 0.5, check


@pytest.fixture(scope="module")
def clean_fit():
    return fit_synthetic_club()


def test_fit_recovers_the_offset_of_the_labels_and_finds_no_outlier(clean_fit):
    rmse, check = clean_fit
    assert rmse < 1.6 and not check.is_outlier.any()


@pytest.mark.parametrize(
    ("rows", "change"),
    [
        (np.arange(20, 495, 50), -10),
        (np.arange(400, 495, 10), -28),
        (np.arange(0, 150, 15), 12),
        (np.arange(450, 465), -10),
    ],
    ids=["scattered", "dans as beginners", "kyus as dans", "one player"],
)
def test_mislabelled_sides_are_flagged_and_do_not_raise_the_error(clean_fit, rows, change):
    ranks = np.repeat(PLAYER_RANKS, 15) + float(CLUB_OFFSET)
    ranks[rows] += change
    rmse, check = fit_synthetic_club(ranks)
    flagged_rows = np.flatnonzero(check.is_outlier[check.groups])
    assert set(flagged_rows) <= set(rows) and len(flagged_rows) >= 0.8 * len(rows)
    assert rmse < clean_fit[0] + 0.15


@pytest.mark.parametrize("repeats", [1, 15], ids=["each side", "each player"])
def test_fit_to_random_ranks_is_refused(repeats):
    ranks = np.random.default_rng(0).integers(-15, 6, 495 // repeats).repeat(repeats).astype(float)
    with pytest.raises(NoUsableGamesError, match="do not predict the recorded ranks"):
        fit_synthetic_club(ranks)


@pytest.fixture(scope="module")
def club():
    return RankModel("club").fit(build_ranked_collection())


def test_model_estimates_on_the_scale_of_its_records(club):
    rank, recorded = (
        estimate_rank(read_example_games(), "alice", model=club),
        gostyle.read_games(build_ranked_collection()).rank_values,
    )
    assert rank.scale == "club"
    assert rank.value == pytest.approx(recorded.mean(), abs=3)
    assert (club.n_sides_, club.outliers_) == (120, [])
    assert [metrics.games for metrics in club.held_out_] == [1, 5, 10]
    assert club.held_out_[0].rmse < recorded.std()


def test_outliers_name_the_player_and_the_game_but_are_not_saved(tmp_path):
    (path := tmp_path / "typo.sgf").write_bytes(build_variant_record(70, PB="newcomer", BR="9d"))
    model = RankModel().fit([build_ranked_collection(), path])
    [outlier] = model.outliers_
    assert (outlier.player, str(outlier.recorded_rank), outlier.sources) == ("newcomer", "9d", (str(path),))
    assert outlier.estimated_rank.value < -10
    assert (model.n_sides_, model.left_out_) == (120, {"no rank": 1, "implausible rank": 1})
    model.save(tmp_path / "club.model")
    assert b"newcomer" not in (tmp_path / "club.model").read_bytes()


def test_model_excludes_small_board_games(club):
    rank = estimate_rank([read_example_games(), random_game(0, 9, 50, PB="alice")], "alice", model=club)
    assert (rank.n_games, rank.left_out) == (10, {"not 19x19": 1})


def test_model_round_trips_through_save_and_pickle(club, tmp_path):
    club.save(tmp_path / "club.model")
    for copy in RankModel.load(tmp_path / "club.model"), pickle.loads(pickle.dumps(club)):
        assert copy.ladder.has_same_arrays(club.ladder) and copy.held_out_ == club.held_out_
        assert estimate_rank(read_example_games(), model=copy) == estimate_rank(
            read_example_games(), model=club
        )


def test_damaged_file_and_file_of_another_kind_are_refused(club, tmp_path):
    club.save(path := tmp_path / "club.model")
    with pytest.raises(gostyle.FileFormatError, match="not a gostyle style model"):
        gostyle.StyleModel.load(path)
    path.write_bytes(path.read_bytes()[:-5000])
    with pytest.raises(gostyle.FileFormatError, match=r"club\.model is damaged"):
        RankModel.load(path)


def test_invalid_arguments_and_insufficient_data_are_refused(club):
    with pytest.raises(GostyleError, match="either a model or a scale"):
        estimate_rank(read_example_games(), scale="kgs", model=club)
    with pytest.raises(GostyleError, match="kgs or fox"):
        estimate_rank(read_example_games(), scale="ogs")
    with pytest.raises(GostyleError, match="not been fitted"):
        estimate_rank(read_example_games(), model=RankModel())
    with pytest.raises(NoUsableGamesError, match="no record gives"):
        RankModel().fit(read_example_games())
    with pytest.raises(NoUsableGamesError, match="40 ranked sides"):
        RankModel().fit(build_ranked_collection(5))
    with pytest.raises(NoUsableGamesError, match="one rank"):
        RankModel().fit(b"".join(build_variant_record(number, BR="3k", WR="3k") for number in range(30)))


def test_training_game_gets_its_out_of_fold_outputs():
    game_encoder = GameEncoder(load_bundled_encoder(), by_phase=True)
    features = extract_features(filter_games(read_example_games().played_by("alice")), game_encoder)
    before = features.encoded.strength.copy()
    stored = replace(load_out_of_fold_outputs(), keys=compute_side_keys(features.games[3:4]))
    stored.substitute_out_of_fold_outputs(features.games, features.encoded)
    np.testing.assert_allclose(features.encoded.strength[3, 0], stored.outputs[0] * stored.scales, atol=1e-5)
    np.testing.assert_array_equal(np.delete(features.encoded.strength, 3, 0), np.delete(before, 3, 0))
