"""Estimates the time to fit an estimator from its parameters, so that a model file cannot demand too much.

Each function takes an estimator and the shape of its training data, and returns seconds on one core. They
assume that every iteration runs, and need only the right order of magnitude.
"""

import math
from collections.abc import Callable
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

FLOP_SECONDS = 2e-10  # one multiply-add in BLAS
SCALAR_SECONDS = 1e-9  # one element in a compiled loop
SPLIT_SECONDS = 2e-8  # one value at one level of a decision tree
CALL_SECONDS = 1e-4  # one iteration of a loop in Python
FIT_SECONDS = 1e-3  # the validation in one call of `fit`

DEFAULT_FOLDS = 5
MAX_COLUMNS = 10_000  # of a transformer's output, and the units of a network; this bounds the memory


class DataShape(NamedTuple):
    rows: int
    columns: int


def get_number(estimator: Any, name: str, default: float = 1) -> float:
    """Return a numeric parameter, or `default` if it is None. Raises ValueError for any other value."""
    value = getattr(estimator, name, None)
    if value is None:
        return default
    if not isinstance(value, Real) or not 0 <= float(value) < 1e12:
        raise ValueError(
            f"{type(estimator).__name__}.{name} must be a number in [0, 1e12), got {value!r:.40}"
        )
    return float(value)


def get_numbers(estimator: Any, name: str) -> list[float]:
    """Return a parameter that is None, a number or a sequence of numbers, as a list."""
    value = getattr(estimator, name)
    numbers = np.ravel(np.array([] if value is None else value, float))
    if not ((numbers >= 0) & (numbers <= MAX_COLUMNS)).all():
        raise ValueError(
            f"{type(estimator).__name__}.{name} must be in [0, {MAX_COLUMNS}], got {value!r:.40}"
        )
    return numbers.tolist()


def count_fits(estimator: Any) -> float:
    """Return the number of cross-validation folds, plus 1 for the final fit."""
    return get_number(estimator, "cv", DEFAULT_FOLDS) + 1


def count_sampled_rows(estimator: Any, shape: DataShape) -> int:
    """Return the size of an ensemble member's sample; an integer `max_samples` may exceed the data."""
    size = get_number(estimator, "max_samples")
    is_count = isinstance(getattr(estimator, "max_samples", None), int)
    return max(shape.rows, int(size if is_count else size * shape.rows))


def count_polynomial_columns(estimator: Any, shape: DataShape) -> int:
    degree = int(max(get_numbers(estimator, "degree"), default=0))
    return math.comb(shape.columns + degree, degree)


def estimate_scan(_: Any, shape: DataShape) -> float:
    """A few passes over the data, or a sort of each column."""
    return shape.columns * (CALL_SECONDS + 100 * shape.rows * SCALAR_SECONDS)


def estimate_factorization(_: Any, shape: DataShape) -> float:
    return 20 * shape.rows * shape.columns * min(shape) * FLOP_SECONDS


def estimate_randomized_svd(estimator: Any, shape: DataShape) -> float:
    is_automatic = getattr(estimator, "iterated_power", None) == "auto"
    powers = 1 if is_automatic else get_number(estimator, "iterated_power") + get_number(estimator, "n_iter")
    width = shape.columns + get_number(estimator, "n_oversamples")
    if width > 2 * MAX_COLUMNS:
        return math.inf
    return powers * (CALL_SECONDS + estimate_factorization(estimator, DataShape(shape.rows, int(width))))


def estimate_ridge(estimator: Any, shape: DataShape) -> float:
    iterations = get_number(estimator, "max_iter", 1 if estimator.solver == "auto" else 1000)
    return estimate_factorization(estimator, shape) + iterations * _estimate_pass(shape)


def estimate_ridge_cv(estimator: Any, shape: DataShape) -> float:
    fit_count = np.size(estimator.alphas) * (1 if estimator.cv is None else count_fits(estimator))
    return fit_count * (FIT_SECONDS + estimate_factorization(estimator, shape))


def _estimate_pass(shape: DataShape) -> float:
    return CALL_SECONDS + 4 * shape.rows * shape.columns * SCALAR_SECONDS


def estimate_descent(estimator: Any, shape: DataShape) -> float:
    """`max_iter` passes over the data."""
    return estimate_factorization(estimator, shape) + get_number(estimator, "max_iter") * _estimate_pass(
        shape
    )


def estimate_path_cv(estimator: Any, shape: DataShape) -> float:
    """Coordinate descent along a regularization path, where warm starts save most of the iterations."""
    alpha_count = get_number(estimator, "alphas") if np.ndim(estimator.alphas) == 0 else len(estimator.alphas)
    step_count = alpha_count * np.size(getattr(estimator, "l1_ratio", 1)) * count_fits(estimator)
    iteration = shape.columns * min(shape) * FLOP_SECONDS
    return step_count * (
        CALL_SECONDS + get_number(estimator, "max_iter") * (iteration + 100 * SCALAR_SECONDS)
    )


def estimate_repeated_factorization(estimator: Any, shape: DataShape) -> float:
    return get_number(estimator, "max_iter") * (CALL_SECONDS + estimate_factorization(estimator, shape) / 4)


def estimate_pls(estimator: Any, shape: DataShape) -> float:
    """With one target, each component takes one iteration."""
    return 10 * get_number(estimator, "n_components") * _estimate_pass(shape)


def estimate_neighbors(_: Any, shape: DataShape) -> float:
    return shape.rows**2 * shape.columns * SCALAR_SECONDS


def estimate_kernel_solve(_: Any, shape: DataShape) -> float:
    return shape.rows**2 * (shape.rows * FLOP_SECONDS + (shape.columns + 100) * SCALAR_SECONDS)


def estimate_kernel_eigenvectors(estimator: Any, shape: DataShape) -> float:
    return 10 * estimate_kernel_solve(estimator, shape)


def estimate_svr(estimator: Any, shape: DataShape) -> float:
    iterations = get_number(estimator, "max_iter")
    return estimate_neighbors(estimator, shape) + 2 * iterations * shape.rows * SCALAR_SECONDS


def estimate_tree(estimator: Any, shape: DataShape) -> float:
    rows = count_sampled_rows(estimator, shape)
    depth = min(get_number(estimator, "max_depth", math.inf), math.log2(rows + 1))
    # The absolute-error criterion finds a median for each candidate split.
    factor = 10 if getattr(estimator, "criterion", None) == "absolute_error" else 1
    leaves = get_number(estimator, "max_leaf_nodes")  # space for them is allocated up front
    return FIT_SECONDS + (factor * rows * shape.columns * depth + 1000 * leaves) * SPLIT_SECONDS


def estimate_forest(estimator: Any, shape: DataShape) -> float:
    return get_number(estimator, "n_estimators") * estimate_tree(estimator, shape)


def estimate_histogram_boosting(estimator: Any, shape: DataShape) -> float:
    leaves = min(get_number(estimator, "max_leaf_nodes", math.inf), shape.rows)
    return get_number(estimator, "max_iter") * (FIT_SECONDS + leaves * (_estimate_pass(shape) + CALL_SECONDS))


def _estimate_network(estimator: Any, hidden: list[float], rows: float, columns: int, steps: float) -> float:
    """Backpropagation with `steps` weight updates in each epoch."""
    if sum(hidden) > MAX_COLUMNS:
        raise ValueError(f"{type(estimator).__name__} must have at most {MAX_COLUMNS} hidden units")
    weights = float(np.dot([columns, *hidden], [*hidden, 1]))
    update = (len(hidden) + 1) * CALL_SECONDS + 10 * weights * SCALAR_SECONDS
    epoch = steps * update + rows * (3 * weights * FLOP_SECONDS + 10 * sum(hidden) * SCALAR_SECONDS)
    return max(get_number(estimator, "max_iter"), 100) * epoch


def estimate_mlp(estimator: Any, shape: DataShape) -> float:
    batch_size = 200 if estimator.batch_size == "auto" else max(get_number(estimator, "batch_size"), 1)
    hidden = get_numbers(estimator, "hidden_layer_sizes")
    return _estimate_network(estimator, hidden, *shape, steps=1 + shape.rows / batch_size)


def estimate_rprop(estimator: Any, shape: DataShape) -> float:
    synthetic_rows = get_number(estimator, "augment")
    mixing = synthetic_rows * get_number(estimator, "augment_parents") * shape.columns * SPLIT_SECONDS
    hidden = get_numbers(estimator, "hidden")
    return mixing + _estimate_network(estimator, hidden, shape.rows + synthetic_rows, shape.columns, steps=1)


def estimate_rbf_network(estimator: Any, shape: DataShape) -> float:
    centers = get_number(estimator, "centers") if np.ndim(estimator.centers) == 0 else len(estimator.centers)
    units = min(centers, shape.rows) if np.ndim(estimator.centers) == 0 else centers
    step = shape.rows * units * (shape.columns if estimator.tune_units else 4) * SCALAR_SECONDS
    solve = 20 * (shape.rows + units) * units * (units + shape.columns) * FLOP_SECONDS
    return solve + np.size(estimator.weight_decay) * get_number(estimator, "max_iter") * (CALL_SECONDS + step)


def estimate_bayesian_ridge(estimator: Any, shape: DataShape) -> float:
    iteration = CALL_SECONDS + shape.rows * shape.columns * min(shape) * FLOP_SECONDS
    return estimate_factorization(estimator, shape) + get_number(estimator, "max_iter") * iteration


def estimate_random_features(estimator: Any, shape: DataShape) -> float:
    return get_number(estimator, "n_components") * (shape.rows + 100) * shape.columns * SCALAR_SECONDS


def estimate_power_transform(estimator: Any, shape: DataShape) -> float:
    return 50 * estimate_scan(estimator, shape)


def count_output_columns(estimator: Any, shape: DataShape) -> int:
    """Return an upper bound on the width of `estimator.transform`."""
    match type(estimator).__name__:
        case "PolynomialFeatures":
            return count_polynomial_columns(estimator, shape)
        case "KernelPCA" | "Nystroem":
            return min(int(get_number(estimator, "n_components", shape.rows)), shape.rows)
        case "RBFSampler":
            return int(get_number(estimator, "n_components"))
    return shape.columns


COST_FUNCTIONS: dict[str, Callable[[Any, DataShape], float]] = {
    name: function
    for names, function in [
        ("DummyRegressor MaxAbsScaler MinMaxScaler Normalizer PolynomialFeatures", estimate_scan),
        ("QuantileTransformer RobustScaler SimpleImputer StandardScaler VarianceThreshold", estimate_scan),
        ("PowerTransformer", estimate_power_transform),
        ("LinearRegression OrthogonalMatchingPursuit", estimate_factorization),
        ("PCA TruncatedSVD", estimate_randomized_svd),
        ("Ridge", estimate_ridge),
        ("RidgeCV", estimate_ridge_cv),
        ("ElasticNet HuberRegressor Lasso LassoLars LinearSVR SGDRegressor", estimate_descent),
        ("ElasticNetCV LassoCV", estimate_path_cv),
        ("BayesianRidge", estimate_bayesian_ridge),
        ("ARDRegression", estimate_repeated_factorization),
        ("PLSRegression", estimate_pls),
        ("GaussianProcessRegressor KernelRidge", estimate_kernel_solve),
        ("KernelPCA Nystroem", estimate_kernel_eigenvectors),
        ("RBFSampler", estimate_random_features),
        ("NuSVR SVR", estimate_svr),
        ("KNeighborsRegressor KNNRegressor RadiusNeighborsRegressor", estimate_neighbors),
        ("DecisionTreeRegressor ExtraTreeRegressor", estimate_tree),
        ("ExtraTreesRegressor GradientBoostingRegressor RandomForestRegressor", estimate_forest),
        ("HistGradientBoostingRegressor", estimate_histogram_boosting),
        ("MLPRegressor", estimate_mlp),
        ("RPropRegressor", estimate_rprop),
        ("RBFNetwork", estimate_rbf_network),
    ]
    for name in names.split()
}
"""By class name, for the estimators that contain no other estimator."""
