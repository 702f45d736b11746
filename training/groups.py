"""Sums and means over groups of rows."""

import numpy as np
from scipy import sparse


def encode_groups(*columns: np.ndarray) -> np.ndarray:
    """Return a group index for each row, equal for rows that agree in every column."""
    return np.unique(np.column_stack(columns), axis=0, return_inverse=True)[1]


def build_sum_matrix(groups: np.ndarray, group_count: int | None = None) -> sparse.csr_array:
    """Return the sparse (groups, rows) matrix that computes each group's sum."""
    cells = groups.astype(np.int32), np.arange(len(groups), dtype=np.int32)
    shape = group_count or groups.max() + 1, len(groups)
    return sparse.csr_array((np.ones(len(groups), np.float32), cells), shape=shape)


def build_mean_matrix(groups: np.ndarray, group_count: int | None = None) -> sparse.csr_array:
    """Return the sparse (groups, rows) matrix that computes each group's mean."""
    return (
        build_sum_matrix(groups, group_count)
        .multiply((1 / np.bincount(groups)[groups]).astype(np.float32))
        .tocsr()
    )
