"""One-against-one classification by kernel ridge regression, for an expert whose centres are all the rows.

With many classes, a regression of one class against all others blurs the borders between neighbouring
classes. A pair needs only its own rows as centres, so all pairs cost about as much as that one regression.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from gostyle.learn.layers import LinearLayer
from gostyle.learn.linalg import compute_generalized_eigenpairs, solve_positive_definite
from gostyle.learn.validation import Float64Array, Indices


@dataclass(frozen=True, eq=False)
class PairwiseLayer:
    """`pairs` has an output for each pair of classes: near 1 for the first class, near 0 for the second."""

    pairs: LinearLayer
    class_count: int

    def __call__(self, hidden: Float64Array) -> Float64Array:
        return _combine_pairs(self.pairs(hidden), self.class_count)


@dataclass(frozen=True, eq=False)
class PairwiseSolver:
    """`kernel` is (rows, rows), and `targets` is one-hot. A constant 1 added to the kernel is the intercept.

    Penalties come from `RidgeSolver.compute_penalties`.
    """

    kernel: Float64Array
    targets: Float64Array

    def solve(self, weights: Float64Array, penalty: float) -> LinearLayer:
        """Return the regression of each pair, on the rows with positive `weights`."""
        coefs = []
        for rows, signs, matrix in self._iter_pairs(weights):
            coefs.append(np.zeros(len(weights)))
            if len(rows):
                matrix.flat[:: len(rows) + 1] += penalty / weights[rows]
                coefs[-1][rows] = solve_positive_definite(matrix, signs[None])[0]
        return LinearLayer(np.array(coefs), np.sum(coefs, axis=1) + 0.5)

    def compute_loo_outputs(
        self, weights: Float64Array, copy_weights: Float64Array, penalties: Float64Array
    ) -> Float64Array:
        """Return the class scores of each row without `copy_weights` of it: (penalties, rows, classes)."""
        outputs = []
        for rows, signs, matrix in self._iter_pairs(weights):
            if not len(rows):
                outputs.append(np.zeros((len(penalties), len(weights))))
                continue
            roots = np.sqrt(weights[rows])
            values, vectors = compute_generalized_eigenpairs(matrix * roots * roots[:, None], None)
            inverses = 1 / (np.maximum(values, 0) + penalties[:, None])
            coefs = (inverses * (vectors @ (roots * signs))) @ vectors * roots
            outputs.append(coefs @ (self.kernel[rows] + 1))
            leverages = (inverses * values) @ np.square(vectors) * (copy_weights[rows] / weights[rows])
            outputs[-1][:, rows] = signs + (outputs[-1][:, rows] - signs) / np.maximum(1 - leverages, 1e-12)
        return _combine_pairs(np.stack(outputs, axis=-1) + 0.5, self.targets.shape[1])

    def _iter_pairs(self, weights: Float64Array) -> Iterator[tuple[Indices, Float64Array, Float64Array]]:
        """Yield each pair's rows, their targets of 0.5 and -0.5, and their kernel matrix."""
        class_rows = [np.flatnonzero(column * weights) for column in self.targets.T]
        for first, second in combinations(class_rows, 2):
            rows = np.concatenate([first, second])
            yield (
                rows,
                np.repeat([0.5, -0.5], [len(first), len(second)]),
                self.kernel[rows[:, None], rows] + 1,
            )


def _combine_pairs(outputs: Float64Array, class_count: int) -> Float64Array:
    """Return each class's lowest output against any other class. The last axis of `outputs` is the pairs."""
    first, second = np.triu_indices(class_count, 1)
    scores = [
        np.concatenate([outputs[..., first == index], 1 - outputs[..., second == index]], axis=-1).min(
            axis=-1
        )
        for index in range(class_count)
    ]
    return np.stack(scores, axis=-1)
