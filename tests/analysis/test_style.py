import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
from example_games import read_example_games
from positions import random_game, to_sgf
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import gostyle
from gostyle import GostyleError, StyleModel, estimate_style
from gostyle.learn import KNNRegressor
from gostyle.models.estimator_serialization import serialize_estimator


def build_records(name, edge_bias, seeds):
    """Return random games whose moves favour the top and bottom edges by `edge_bias`."""

    def build_record(seed):
        rng = np.random.default_rng(seed)
        rows = np.arange(361) // 19
        order = np.argsort(rng.random(361) + edge_bias * np.minimum(rows, 18 - rows) / 9)[:120]
        return to_sgf(
            [("bw"[k % 2], divmod(point, 19)) for k, point in enumerate(rng.permutation(order))], PB=name
        )

    return b"".join(map(build_record, seeds))


@pytest.fixture(scope="module")
def rated_players():
    noise = np.random.default_rng(1).normal(size=12)
    ratings = {f"p{k}": {"low": 100 + 10.0 * k, "noise": noise[k]} for k in range(12)}
    games = [build_records(f"p{k}", k / 8, range(20 * k, 20 * k + 20)) for k in range(12)]
    return gostyle.read_games(games), ratings


def build_unrated_records(edge_bias):
    return build_records("new", edge_bias, range(900, 916))


def test_bundled_scores_are_within_one_to_ten():
    style = estimate_style(read_example_games(), "alice")
    assert list(style) == ["territoriality", "orthodoxity", "aggressivity", "thickness"]
    assert all(1 <= score.low <= score.value <= score.high <= 10 for score in style.values())
    assert style["territoriality"].predictable
    assert not style["thickness"].predictable
    assert "guess" in str(style["thickness"])


def test_style_model_fits_signal_axis_and_marks_noise_axis_unpredictable(rated_players):
    model = StyleModel().fit(*rated_players)
    high, low = (estimate_style(build_unrated_records(edge_bias), "new", model) for edge_bias in (0.1, 1.2))
    assert list(low) == model.axes_ == ["low", "noise"]
    assert high["low"].value < 135 < 170 < low["low"].value
    assert low["low"].predictable
    assert not low["noise"].predictable
    assert low["noise"].high - low["noise"].low > 1.5


@pytest.mark.parametrize(
    "regressor",
    [None, make_pipeline(StandardScaler(), Ridge(30)), RandomForestRegressor(8), KNNRegressor()],
    ids=["default", "pipeline", "unseeded", "ours"],
)
def test_style_model_round_trips_through_file_and_pickle(rated_players, regressor, tmp_path):
    model = StyleModel(regressor).fit(*rated_players)
    model.save(tmp_path / "style.model")
    style = estimate_style(build_unrated_records(1.2), "new", model)
    assert style["low"].value > 160
    assert not hasattr(regressor, "n_features_in_")
    for copy in StyleModel.load(tmp_path / "style.model"), pickle.loads(pickle.dumps(model)):
        assert estimate_style(build_unrated_records(1.2), "new", copy) == style


def test_regressor_with_function_parameter_fits_but_cannot_be_saved(rated_players, tmp_path):
    model = StyleModel(make_pipeline(FunctionTransformer(np.tanh), Ridge())).fit(*rated_players)
    assert estimate_style(build_unrated_records(1.2), "new", model)["low"].value > 160
    with pytest.raises(GostyleError, match="cannot be saved"):
        model.save(tmp_path / "style.model")
    assert not list(tmp_path.iterdir())


def test_invalid_ratings_raise_with_cause(rated_players):
    games, ratings = rated_players
    for change, message in [
        ({"p3": {"low": 1.0}}, "'p3' needs a number .* for 'noise'"),
        ({"p3": {"low": np.nan, "noise": 0}}, "'p3' needs a number"),
        ({"q1": ratings["p1"]}, "no player named 'q1'"),
    ]:
        with pytest.raises(GostyleError, match=message):
            StyleModel().fit(games, ratings | change)
    with pytest.raises(GostyleError, match="3 rated players"):
        StyleModel().fit(games, {"p1": ratings["p1"]})
    with pytest.raises(GostyleError, match="for 'tiny', no game can be used"):
        StyleModel().fit(
            [build_unrated_records(0), random_game(0, 9, 50, PB="tiny")],
            dict.fromkeys(["tiny", "new", "NEW"], ratings["p1"]),
        )


def test_constant_axis_predicts_its_value(rated_players):
    games, ratings = rated_players
    model = StyleModel().fit(games, {name: {"flat": 5} for name in list(ratings)[:3]})
    assert estimate_style(build_unrated_records(0), "new", model)["flat"].value == pytest.approx(5)


def rewrite_header(path, **changes):
    with np.load(path) as file:
        arrays = dict(file)
    header = json.loads(arrays["header"].tobytes()) | changes
    with path.open("wb") as file:
        np.savez(file, **arrays | {"header": np.frombuffer(json.dumps(header).encode(), np.uint8)})


def test_search_over_cache_directory_is_refused_at_save_and_load(rated_players, tmp_path):
    path, cache_directory = tmp_path / "style.model", tmp_path / "cache"
    pipeline = make_pipeline(StandardScaler(), Ridge())
    StyleModel(pipeline).fit(*rated_players).save(path)
    rewrite_header(
        path, regressor=serialize_estimator(GridSearchCV(pipeline, {"memory": [str(cache_directory)]}))
    )
    with pytest.raises(gostyle.FileFormatError, match="does not support memory="):
        StyleModel.load(path)
    assert not cache_directory.exists()

    model = StyleModel(GridSearchCV(pipeline, {"memory": [str(cache_directory)]}, cv=2)).fit(*rated_players)
    with pytest.raises(GostyleError, match=r"cannot be saved: .* memory="):
        model.save(tmp_path / "search.model")
    assert not (tmp_path / "search.model").exists()


def test_load_refuses_unbounded_fit(tmp_path):
    path = Path(shutil.copy(Path(__file__).with_name("saved") / "ridge-1.model", tmp_path))
    rewrite_header(path, regressor=serialize_estimator(RandomForestRegressor(10**8)))
    with pytest.raises(gostyle.FileFormatError, match=r"could take .* seconds; the limit is 120"):
        StyleModel.load(path)
