import json
import warnings
from importlib import import_module

import numpy as np
import pytest
from sklearn.ensemble import BaggingRegressor, RandomForestRegressor
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.linear_model import Ridge, RidgeCV, SGDRegressor
from sklearn.model_selection import GridSearchCV, RandomizedSearchCV
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler
from sklearn.svm import SVR

from gostyle.learn import KNNRegressor, RBFCommitteeRegressor, RBFNetwork, RPropRegressor
from gostyle.models.estimator_allowlist import PARAMETERS
from gostyle.models.estimator_costs import DataShape
from gostyle.models.estimator_serialization import (
    MAX_SVR_ITERATIONS,
    check_estimator,
    deserialize_estimator,
    serialize_estimator,
)

TYPICAL_SHAPE, AXIS_COUNT = DataShape(300, 111), 4  # 25 rated players with 12 samples each
REQUIRED_ARGUMENTS = {
    "Pipeline": ([("scale", StandardScaler()), ("skip", "passthrough"), ("ridge", Ridge())],),
    "VotingRegressor": ([("ridge", Ridge()), ("svr", SVR())],),
    "StackingRegressor": ([("ridge", Ridge()), ("svr", SVR())],),
    "GridSearchCV": (SVR(), {"C": np.logspace(-1, 2, 4), "gamma": ["scale", 0.1, 1.0]}),
    "RandomizedSearchCV": (make_pipeline(Ridge()), {"ridge__alpha": list(range(1, 30))}),
}


def round_trip(estimator):
    loaded = deserialize_estimator(json.loads(json.dumps(serialize_estimator(estimator))))
    check_estimator(loaded, TYPICAL_SHAPE, AXIS_COUNT)
    return loaded


def build_default(path):
    module, _, name = path.rpartition(".")
    return getattr(import_module(module), name)(*REQUIRED_ARGUMENTS.get(name, ()))


@pytest.mark.parametrize("path", PARAMETERS)
def test_listed_estimator_loads_with_default_parameters(path):
    estimator = build_default(path)
    assert type(round_trip(estimator)) is type(estimator)
    assert set(PARAMETERS[path].split()) <= estimator.get_params(deep=False).keys()


@pytest.mark.parametrize("path", [path for path in PARAMETERS if path.startswith("gostyle")])
def test_every_parameter_of_own_learners_is_listed(path):
    assert build_default(path).get_params(deep=False).keys() - {"workers"} == set(PARAMETERS[path].split())


@pytest.mark.parametrize(
    "estimator",
    [
        RandomForestRegressor(500, min_samples_leaf=3),
        MLPRegressor(hidden_layer_sizes=(64, 32), max_iter=2000),
        RidgeCV(np.logspace(-3, 3, 50)),
        make_pipeline(PolynomialFeatures(2), Ridge(10)),
        BaggingRegressor(KNNRegressor(3), 50),
        RBFCommitteeRegressor([10, 20], network=RBFNetwork(max_iter=20)),
        RPropRegressor((40, 10), augment=500, max_iter=1000),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_ordinary_parameters_round_trip(estimator):
    assert repr(round_trip(estimator)) == repr(estimator)


def test_execution_parameters_of_version_1_files_are_dropped():
    description = serialize_estimator(make_pipeline(RandomForestRegressor()))
    description["settings"]["dict"] |= {"memory": "cache", "verbose": True}
    description["settings"]["dict"]["steps"][0]["tuple"][1]["settings"]["dict"]["n_jobs"] = 64
    pipeline = deserialize_estimator(description)
    assert (pipeline.memory, pipeline.verbose, pipeline[0].n_jobs) == (None, False, None)


def test_svr_stops_at_iteration_limit():
    rng = np.random.default_rng(0)
    svr = round_trip(SVR(kernel="linear", C=1e12, tol=1e-300))
    with warnings.catch_warnings(action="ignore"):
        svr.fit(rng.normal(size=(30, 2)), rng.normal(size=30))
    assert svr.n_iter_ == MAX_SVR_ITERATIONS


@pytest.mark.parametrize(
    ("module", "name"),
    [("pathlib", "Path"), ("sklearn.utils", "Bunch"), ("sklearn.cluster", "FeatureAgglomeration")],
)
def test_unlisted_class_is_refused(module, name):
    with pytest.raises(ValueError, match=f"{module}.{name} is not a supported estimator"):
        deserialize_estimator({"module": module, "class": name, "settings": {"dict": {}}})


def test_subclass_of_listed_class_is_refused():
    subclass = type("Ridge", (Ridge,), {"__module__": Ridge.__module__})
    with pytest.raises(ValueError, match="is not the supported class"):
        serialize_estimator(subclass())


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (GaussianProcessRegressor(n_restarts_optimizer=10**6), "does not support n_restarts_optimizer"),
        (Ridge(alpha=SVR()), "does not support alpha=SVR"),
        (GridSearchCV(make_pipeline(Ridge()), {"memory": ["cache"]}), "does not support memory"),
        (GridSearchCV(BaggingRegressor(make_pipeline(Ridge())), {"estimator__memory": ["a"]}), "memory"),
        (GridSearchCV(RandomForestRegressor(), {"n_jobs": [64]}), "does not support n_jobs"),
        (GridSearchCV(SVR(), {"max_iter": [-1]}), r"SVR\.max_iter must be a number"),
        (GridSearchCV(Ridge(), {name: list(range(99)) for name in ("alpha", "tol")}), "search candidates"),
        (GridSearchCV(Ridge(), {"alpha": [1]}, cv=10**6), "could take"),
        (RandomizedSearchCV(RandomForestRegressor(), {"n_estimators": [1, 10**7]}, n_iter=1), "could take"),
        (RandomForestRegressor(10**7), "could take"),
        (RandomForestRegressor(max_samples=10**9), "could take"),
        (RandomForestRegressor(float("nan")), "must be a number"),
        (BaggingRegressor(BaggingRegressor(BaggingRegressor(Ridge(), 100), 100), 100), "could take"),
        (SGDRegressor(max_iter=10**9, tol=None), "could take"),
        (MLPRegressor(hidden_layer_sizes=(5000, 5000), max_iter=1), "could take"),
        (RPropRegressor(max_iter=10**9), "could take"),
        (RPropRegressor(augment=10**9), "could take"),
        (RBFCommitteeRegressor(network=RBFNetwork(max_iter=10**6)), "could take"),
        (make_pipeline(PolynomialFeatures(), PolynomialFeatures(), Ridge()), "output columns"),
        (RidgeCV(np.linspace(1, 2, 50_000)), "characters"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_unlisted_parameter_or_unbounded_work_is_refused(estimator, message):
    with pytest.raises(ValueError, match=message):
        round_trip(estimator)
