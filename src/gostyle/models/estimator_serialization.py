"""Converts an unfitted estimator to JSON and back, so that model files need no pickle.

A file is untrusted. It can name only the classes and parameters of `estimator_allowlist`, and
`check_estimator` bounds the work of fitting it.
"""

import inspect
import json
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.model_selection import ParameterGrid
from sklearn.tree import DecisionTreeRegressor

from gostyle.models import estimator_costs as costs
from gostyle.models.estimator_allowlist import EXECUTION_PARAMETERS, PARAMETERS
from gostyle.models.estimator_costs import DataShape, get_number

MAX_FIT_SECONDS = 120  # as `estimator_costs` estimates them
MAX_JSON_CHARACTERS = 1 << 18
MAX_ESTIMATOR_COUNT = 2000  # counting each candidate of a search
MAX_SVR_ITERATIONS = 200_000  # replaces libsvm's default, which is unlimited
DEFAULT_EXPERT_COUNT = 6

NESTED_PARAMETERS = frozenset(
    {"estimator", "estimators", "final_estimator", "network", "pca", "regressor", "steps", "transformer"}
    | {"param_distributions", "param_grid"}
)
"""Only these may contain an estimator or a dict; `_CostEstimator` accounts for each."""


def _get_import_path(estimator: Any) -> str:
    """Return the key in `PARAMETERS` of the estimator's class. Raises ValueError if it has none."""
    estimator_type = type(estimator)
    path = ".".join([*estimator_type.__module__.split(".")[:2], estimator_type.__name__])
    if _import_class(path) is not estimator_type:
        raise ValueError(f"{estimator_type!r} is not the supported class {path}")
    return path


def _import_class(path: str) -> Any:
    if path not in PARAMETERS:
        raise ValueError(f"{path:.80} is not a supported estimator")
    module, _, name = path.rpartition(".")
    return getattr(import_module(module), name)


def _select_parameters(path: str, parameters: dict[str, Any]) -> dict[str, Any]:
    """Return the listed `parameters`. Raises ValueError if another one affects the fit and is not default."""
    listed, defaults = PARAMETERS[path].split(), inspect.signature(_import_class(path)).parameters
    for name, value in parameters.items():
        is_default = name in defaults and repr(value) == repr(defaults[name].default)
        if name not in listed and name not in EXECUTION_PARAMETERS and not is_default:
            raise ValueError(f"{path} does not support {name:.40}={value!r:.40} in a model file")
    return {name: value for name, value in parameters.items() if name in listed}


def serialize_estimator(value: Any) -> Any:
    """Return an estimator, or a parameter's value, as JSON values. Raises ValueError if it is unsupported."""
    match value:
        case np.generic():
            return serialize_estimator(value.item())
        case None | bool() | int() | float() | str():
            return value
        case np.ndarray():
            return {"array": serialize_estimator(value.tolist())}
        case list():
            return [serialize_estimator(item) for item in value]
        case tuple():
            return {"tuple": serialize_estimator(list(value))}
        case dict() if all(isinstance(key, str) for key in value):
            return {"dict": {key: serialize_estimator(item) for key, item in value.items()}}
        case BaseEstimator():
            path = _get_import_path(value)
            module, _, name = path.rpartition(".")
            parameters = _select_parameters(path, value.get_params(deep=False))
            return {"module": module, "class": name, "settings": serialize_estimator(parameters)}
    raise ValueError(f"a value of type {type(value).__name__} is not supported")


def deserialize_estimator(description: Any) -> Any:
    """Invert `serialize_estimator`. Only constructors run. Raises ValueError for anything unsupported."""
    if (length := len(json.dumps(description))) > MAX_JSON_CHARACTERS:
        raise ValueError(f"the parameters take {length:,} characters; the limit is {MAX_JSON_CHARACTERS:,}")
    return _deserialize_value(description)


def _deserialize_value(value: Any) -> Any:
    match value:
        case list():
            return [_deserialize_value(item) for item in value]
        case {"tuple": list(items)}:
            return tuple(_deserialize_value(items))
        case {"array": items}:
            if np.array(items, float).ndim > 2:
                raise ValueError("an array parameter must have at most 2 dimensions")
            return np.array(items)
        case {"dict": dict(items)}:
            return {key: _deserialize_value(item) for key, item in items.items()}
        case {"module": str(module), "class": str(name), "settings": {"dict": dict()} as settings}:
            estimator_type = _import_class(path := f"{module}.{name}")
            parameters = _select_parameters(path, _deserialize_value(settings))
            if name in ("SVR", "NuSVR") and parameters.get("max_iter", -1) == -1:
                parameters["max_iter"] = MAX_SVR_ITERATIONS
            return estimator_type(**parameters)
        case dict():
            raise ValueError(f"{value!r:.80} is not a serialized value")
    return value


def _is_plain(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return all(map(_is_plain, value))
    return not isinstance(value, BaseEstimator | dict)


class _FitCost(NamedTuple):
    seconds: float
    output_columns: int


class _CostEstimator:
    """Visits every estimator that a fit would run, including each candidate of a search."""

    def __init__(self) -> None:
        self.visit_count = 0

    def estimate(self, estimator: Any, shape: DataShape) -> _FitCost:
        self._add_visits(1)
        if estimator is None or (isinstance(estimator, str) and estimator in ("drop", "passthrough")):
            return _FitCost(0, shape.columns)
        self._check_parameters(estimator)
        name = type(estimator).__name__
        if name == "Pipeline":
            return self._estimate_pipeline(estimator, shape)
        if name in ("GridSearchCV", "RandomizedSearchCV"):
            return self._estimate_search(estimator, shape)
        seconds = costs.COST_FUNCTIONS.get(name, self._estimate_composite)(estimator, shape)
        if (columns := costs.count_output_columns(estimator, shape)) > costs.MAX_COLUMNS:
            raise ValueError(f"{name} must have at most {costs.MAX_COLUMNS:,} output columns")
        return _FitCost(costs.FIT_SECONDS + seconds, columns)

    def _add_visits(self, count: int) -> None:
        self.visit_count += count
        if self.visit_count > MAX_ESTIMATOR_COUNT:
            raise ValueError(f"it has more than {MAX_ESTIMATOR_COUNT:,} estimators and search candidates")

    @staticmethod
    def _check_parameters(estimator: Any) -> None:
        """Unlike a stored estimator, a search candidate could still have any parameter."""
        path, defaults = _get_import_path(estimator), inspect.signature(type(estimator)).parameters
        for name, value in estimator.get_params(deep=False).items():
            if name in PARAMETERS[path].split():
                is_supported = name in NESTED_PARAMETERS or _is_plain(value)
            else:
                is_supported = repr(value) == repr(defaults[name].default)
            if not is_supported:
                raise ValueError(f"{path} does not support {name}={value!r:.40} in a model file")

    def _estimate_pipeline(self, pipeline: Any, shape: DataShape) -> _FitCost:
        seconds = costs.FIT_SECONDS
        for _, step in pipeline.steps:
            cost = self.estimate(step, shape)
            seconds, shape = seconds + cost.seconds, DataShape(shape.rows, cost.output_columns)
        return _FitCost(seconds, shape.columns)

    def _estimate_search(self, search: Any, shape: DataShape) -> _FitCost:
        is_randomized = hasattr(search, "param_distributions")
        grid = ParameterGrid(search.param_distributions if is_randomized else search.param_grid)
        self._add_visits(len(grid))
        candidates = [
            self.estimate(clone(search.estimator).set_params(**clone(parameters, safe=False)), shape)
            for parameters in grid
        ]
        # A randomized search draws from its lists without replacement, so the slowest candidates bound it.
        count = int(get_number(search, "n_iter", len(grid)))
        seconds = sum(sorted((cost.seconds + costs.FIT_SECONDS for cost in candidates), reverse=True)[:count])
        return _FitCost(costs.count_fits(search) * seconds, max(cost.output_columns for cost in candidates))

    def _estimate_composite(self, estimator: Any, shape: DataShape) -> float:
        def estimate_nested(nested: Any, rows: int = shape.rows, columns: int = shape.columns) -> float:
            return self.estimate(nested, DataShape(rows, columns)).seconds

        match type(estimator).__name__:
            case "AdaBoostRegressor" | "BaggingRegressor":
                member = DecisionTreeRegressor() if estimator.estimator is None else estimator.estimator
                columns = max(shape.columns, int(get_number(estimator, "max_features")))
                seconds = estimate_nested(member, costs.count_sampled_rows(estimator, shape), columns)
                return get_number(estimator, "n_estimators") * (costs.FIT_SECONDS + seconds)
            case "VotingRegressor":
                return sum(estimate_nested(member) for _, member in estimator.estimators)
            case "StackingRegressor":
                seconds = sum(estimate_nested(member) for _, member in estimator.estimators)
                columns = shape.columns + len(estimator.estimators)
                final_seconds = estimate_nested(estimator.final_estimator, columns=columns)
                return costs.count_fits(estimator) * (costs.FIT_SECONDS + seconds) + final_seconds
            case "TransformedTargetRegressor":
                return estimate_nested(estimator.regressor) + 2 * estimate_nested(estimator.transformer)
            case "RBFCommitteeRegressor":
                options = estimator.n_centers, estimator.radius_scales, estimator.metrics
                expert_count = max(DEFAULT_EXPERT_COUNT, *map(np.size, options))
                rows = min(shape.rows, int(get_number(estimator, "max_samples", shape.rows)))
                default_centers = (5e8 / max(rows, 1)) ** 0.5
                centers = min(max(costs.get_numbers(estimator, "n_centers"), default=default_centers), rows)
                rows *= max(int(get_number(estimator, "bootstrap")), 1)
                member = costs.FIT_SECONDS + rows * centers * (centers + shape.columns) * costs.FLOP_SECONDS
                member += estimate_nested(estimator.network, rows)
                member_count = expert_count * get_number(estimator, "max_members")
                return estimate_nested(estimator.pca) + member_count * member
        raise ValueError(f"{type(estimator).__name__} has no cost estimate")


def check_estimator(estimator: Any, shape: DataShape, fit_count: int) -> None:
    """Raise ValueError unless `fit_count` fits to data of `shape` have listed parameters and bounded work."""
    if not isinstance(estimator, BaseEstimator):
        raise ValueError(f"the regressor must be an estimator, got {estimator!r:.40}")
    seconds = fit_count * _CostEstimator().estimate(estimator, shape).seconds
    if not seconds <= MAX_FIT_SECONDS:
        raise ValueError(
            f"fitting {type(estimator).__name__} to {shape.rows:,} rows for {fit_count:,} axes could take"
            f" {seconds:.3g} seconds; the limit is {MAX_FIT_SECONDS}"
        )
