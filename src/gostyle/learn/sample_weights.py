"""Sample weights by scikit-learn's convention: an integer weight equals that many copies of a row."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.validation import check_array

from gostyle._core.learn.kmeans import hash_rows
from gostyle.learn.validation import Float64Array, Floats, Indices

_MAX_COPY_COUNT = 2**53


class WeightedRows(NamedTuple):
    """The distinct rows of a training set that have a positive weight."""

    indices: Indices | slice
    weights: Float64Array | None  # None if all are 1


def check_sample_weight(sample_weight: ArrayLike | None, sample_count: int) -> Float64Array | None:
    """Return non-negative weights of shape (sample_count,), or None if all are 1. A scalar applies to all."""
    if sample_weight is None:
        return None
    if np.isscalar(sample_weight):
        sample_weight = np.full(sample_count, sample_weight)
    weights = check_array(
        sample_weight, dtype=np.float64, order="C", ensure_2d=False, input_name="sample_weight"
    )
    if weights.shape != (sample_count,):
        raise ValueError(f"sample_weight must have shape {(sample_count,)}, not {weights.shape}")
    if weights.min() < 0:
        raise ValueError(f"sample_weight must not be negative, but contains {weights.min()}")
    if not 1e-100 < weights.max() < 1e100:
        raise ValueError(
            f"sample_weight must not be all zero: its maximum must be in (1e-100, 1e100), not {weights.max()}"
        )
    return None if (weights == 1).all() else weights


def merge_duplicate_rows(weights: Float64Array | None, *arrays: Floats) -> WeightedRows:
    """Drop the rows of weight 0, and merge those that are equal in all `arrays` by adding their weights.

    If any resulting weight differs from 1, the rows are ordered by their hash. A randomized fit thus gives
    the same result for weighted rows as for repeated ones, in any order.
    """
    matrices = [array.reshape(len(array), -1) for array in arrays]
    hashes: NDArray[np.uint64] = np.zeros(len(matrices[0]), np.uint64)
    for matrix in matrices:
        hash_rows(matrix.view(np.uint32), hashes)
    if weights is None:
        if np.diff(np.sort(hashes)).all():
            return WeightedRows(slice(None), None)
        weights = np.ones(len(hashes))

    rows = np.flatnonzero(weights)
    order = rows[np.argsort(hashes[rows], stable=True)]
    is_first = np.r_[True, np.diff(hashes[order]) != 0]
    repeated = np.flatnonzero(~is_first)
    for matrix in matrices:  # rows that differ may have equal hashes
        is_first[repeated] |= (matrix[order[repeated]] != matrix[order[repeated - 1]]).any(axis=1)
    merged_weights = np.add.reduceat(weights[order], np.flatnonzero(is_first))
    if is_first.all() and (merged_weights == 1).all():
        return WeightedRows(rows, None)
    return WeightedRows(order[is_first], merged_weights)


def count_copies(weights: Float64Array) -> NDArray[np.int64]:
    """Return the number of observations in each row, of which cross-validation holds out one at a time.

    Weights are counts if they are integers and the smallest is 1. Otherwise each row is one observation.
    """
    are_counts = weights.min() == 1 and weights.max() < _MAX_COPY_COUNT and not (weights % 1).any()
    return weights.astype(np.int64) if are_counts else np.ones(len(weights), np.int64)


def compute_variance(values: Floats, weights: Float64Array | None) -> Float64Array:
    """Return the weighted variance of each column, which is exactly 0 for a constant one."""
    shifted = np.subtract(values, values[0], dtype=np.float64)
    shifted -= np.average(shifted, axis=0, weights=weights)
    return np.average(np.square(shifted, out=shifted), axis=0, weights=weights)


def compute_mean_and_scale(values: Floats, weights: Float64Array | None) -> tuple[Floats, Floats]:
    """Return the weighted mean and standard deviation of each column. A constant column has scale 1."""
    centred = values - values[0]  # makes a constant column exactly zero
    if weights is None:
        offset = np.einsum("ij->j", centred) / len(values)
        centred -= offset
        variance = np.einsum("ij,ij->j", centred, centred) / len(values)
    else:
        fractions = (weights / weights.sum()).astype(values.dtype)
        offset = fractions @ centred
        centred -= offset
        variance = np.einsum("i,ij,ij->j", fractions, centred, centred)
    return values[0] + offset, np.where(variance > 0, np.sqrt(variance), 1)
