"""Checks the data and the options that the estimators are given.

scikit-learn's validation takes longer than a small fit, so arrays that need no conversion skip it.
It converts or rejects everything else.
"""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any, TypeGuard

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_array, validate_data

Floats = NDArray[np.floating[Any]]
Float64Array = NDArray[np.float64]
Indices = NDArray[np.intp]
Seed = int | np.random.RandomState | None

FLOAT_TYPES = (np.float64, np.float32)  # anything else becomes the first


def check_features(estimator: Any, X: ArrayLike, *, reset: bool) -> Floats:
    """Return X as a finite, C-ordered float32 or float64 matrix, which may be the caller's own array.

    `fit` passes `reset=True`, to record the number and names of the features. Later, X must match them.
    """
    if not reset:
        check_fitted(estimator)
    if _is_valid_array(X) and X.ndim == 2 and not hasattr(estimator, "feature_names_in_"):
        if reset:
            estimator.n_features_in_ = X.shape[1]
        if X.shape[1] == estimator.n_features_in_:
            return X
    return _check_magnitude(validate_data(estimator, X, reset=reset, dtype=FLOAT_TYPES, order="C"), "X")


def check_regression_data(estimator: Any, X: ArrayLike, y: ArrayLike) -> tuple[Floats, Floats]:
    """Return X as `check_features` does, and y as finite floats: (samples,) or (samples, targets)."""
    if _is_valid_array(y) and y.ndim <= 2 and isinstance(X, np.ndarray) and X.shape[:1] == y.shape[:1]:
        return check_features(estimator, X, reset=True), y
    features, targets = validate_data(estimator, X, y, dtype=FLOAT_TYPES, order="C", multi_output=True)
    targets = check_array(targets, dtype=FLOAT_TYPES, order="C", ensure_2d=False, input_name="y")
    return _check_magnitude(features, "X"), _check_magnitude(targets, "y")


def check_fitted(estimator: Any) -> None:
    """Raise NotFittedError unless `fit` has set an attribute other than those that describe its input."""
    if not any(
        name.endswith("_") and name not in ("n_features_in_", "feature_names_in_") for name in vars(estimator)
    ):
        raise NotFittedError(f"This {type(estimator).__name__} is not fitted yet; call fit first")


def check_integer(name: str, value: object, minimum: int) -> int:
    """Return the option `name`, which must be an integer of at least `minimum`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < minimum:
        raise ValueError(f"{name} must be an integer of at least {minimum}, not {value!r}")
    return int(value)


def check_real(
    name: str, value: object, low: float, high: float = math.inf, *, strict: bool = False
) -> float:
    """Return the option `name`, which must be finite and in [low, high], or with `strict` in (low, high]."""
    number = float(value) if isinstance(value, Real) and not isinstance(value, bool) else math.nan
    if not (math.isfinite(number) and low <= number <= high) or (strict and number == low):
        interval = f"{'(' if strict else '['}{low}, {high}{']' if math.isfinite(high) else ')'}"
        raise ValueError(f"{name} must be a number in {interval}, not {value!r}")
    return number


def check_choice(name: str, value: object, choices: Collection[str]) -> str:
    """Return the option `name`, which must be one of `choices`."""
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")
    return value


def make_generator(random_state: Seed) -> np.random.Generator:
    """Return a generator for a scikit-learn `random_state`; it seeds ten times faster than a RandomState."""
    if isinstance(random_state, np.random.RandomState):
        return np.random.default_rng(random_state.randint(2**32, size=4, dtype=np.uint32))
    if random_state is None:
        return make_generator(np.random.mtrand._rand)  # follows np.random.seed, as scikit-learn does
    return np.random.default_rng(check_integer("random_state", random_state, 0))


def _is_valid_array(array: object) -> TypeGuard[Floats]:
    return (
        type(array) is np.ndarray
        and array.dtype in FLOAT_TYPES
        and array.flags.c_contiguous
        and array.flags.aligned
        and array.ndim > 0
        and array.size > 0
        and _has_finite_squares(array)
    )


def _has_finite_squares(array: Floats) -> bool:
    """Whether no value is NaN or infinite, and no squared distance between rows can overflow."""
    return float(np.vdot(array, array)) < float(np.finfo(array.dtype).max) / 16


def _check_magnitude(array: Floats, name: str) -> Floats:
    if not _has_finite_squares(array):
        raise ValueError(
            f"{name} reaches {np.abs(array).max():.3g}: its squares overflow {array.dtype}; rescale it"
        )
    return array
