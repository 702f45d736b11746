"""Weighted ridge regression on the activations of Gaussian units. Callers validate the arguments."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from gostyle._core.common.threads import imap_threads
from gostyle.learn.blas_threads import inherit_blas_limits
from gostyle.learn.layers import LinearLayer
from gostyle.learn.linalg import compute_generalized_eigenpairs, multiply, solve_positive_definite
from gostyle.learn.validation import Float64Array

ResidualFunction = Callable[[Float64Array, Float64Array], Float64Array]  # (outputs, targets) -> residuals

_MIN_DECAY = 1e-12  # keeps the normal equations solvable in float64
_BLOCK_ROWS = 2048


@dataclass(frozen=True, eq=False)
class Moments:
    """The sufficient statistics of a regression: weighted means, and sums of products around them."""

    total_weight: float
    mean: Float64Array  # (units,)
    scatter: Float64Array  # (units, units)
    target_mean: Float64Array  # (targets,)
    cross_scatter: Float64Array  # (targets, units)

    @classmethod
    def compute(
        cls, hidden: Float64Array, targets: Float64Array, weights: Float64Array, thread_count: int = 1
    ) -> Self:
        total_weight = float(weights.sum())
        mean, target_mean = weights @ hidden / total_weight, weights @ targets / total_weight

        def multiply_block(start: int) -> tuple[Float64Array, Float64Array]:
            rows = slice(start, start + _BLOCK_ROWS)
            roots, block = np.sqrt(weights[rows, None]), hidden[rows] - mean
            if (roots != 1).any():
                block *= roots
            return multiply(block.T, block), multiply(((targets[rows] - target_mean) * roots).T, block)

        starts = range(0, len(hidden), _BLOCK_ROWS)
        products = imap_threads(inherit_blas_limits(multiply_block), starts, thread_count)
        scatter, cross_scatter = next(products)
        for block_scatter, block_cross_scatter in products:
            scatter += block_scatter
            cross_scatter += block_cross_scatter
        return cls(total_weight, mean, scatter, target_mean, cross_scatter)

    def remove_rows(self, hidden: Float64Array, targets: Float64Array, weights: Float64Array) -> Self:
        """Return the moments without these rows, which is accurate if they hold under half of the weight."""
        total_weight = self.total_weight - float(weights.sum())
        hidden, targets = hidden - self.mean, targets - self.target_mean
        shift, target_shift = -weights @ hidden / total_weight, -weights @ targets / total_weight
        # One more row moves the sums from the old means to the new ones.
        roots = np.sqrt(np.append(weights, total_weight))[:, None]
        hidden, targets = np.vstack([hidden, shift]), np.vstack([targets, target_shift]) * roots
        hidden *= roots
        scatter = multiply(hidden.T, hidden)
        return type(self)(
            total_weight,
            self.mean + shift,
            np.subtract(self.scatter, scatter, out=scatter),
            self.target_mean + target_shift,
            self.cross_scatter - targets.T @ hidden,
        )

    @property
    def variance(self) -> float:
        """The total variance of the units."""
        return max(float(np.trace(self.scatter)) / self.total_weight, 1e-20)


@dataclass(frozen=True, eq=False)
class RidgeSolver:
    """Minimizes the mean squared error plus `decay * variance * w' K w`.

    Without a `kernel`, K is the identity and `variance` is the units' total variance. A `kernel` is the
    positive definite matrix of the units' values on their own centres, and `variance` is then that of the
    centres in the kernel's feature space. This penalty is the norm of the fitted function, as in an SVM.
    """

    moments: Moments
    kernel: Float64Array | None = None

    def solve(self, decay: float, columns: slice = slice(None)) -> LinearLayer:
        """Return the regression of the target `columns`."""
        moments = self.moments
        if self.kernel is None:
            matrix = moments.scatter.copy()
        else:
            matrix = self.kernel * self.compute_penalties([decay])[0]
            matrix += moments.scatter
        diagonal_decay = max(decay, _MIN_DECAY) if self.kernel is None else _MIN_DECAY
        matrix.flat[:: len(matrix) + 1] += diagonal_decay * moments.variance * moments.total_weight
        coef = solve_positive_definite(matrix, moments.cross_scatter[columns])
        return LinearLayer(coef, moments.target_mean[columns] - coef @ moments.mean)

    def compute_loo_errors(
        self,
        hidden: Float64Array,
        targets: Float64Array,
        weights: Float64Array,
        copy_weights: Float64Array,
        decays: Sequence[float],
        residual_function: ResidualFunction = np.subtract,
    ) -> Float64Array:
        """Return each decay's leave-one-out mean squared error on some of the rows in the moments.

        `targets` holds the leading target columns. A row is predicted without `copy_weights` of its weight.
        """
        moments, target_count = self.moments, targets.shape[1]
        values, vectors = compute_generalized_eigenpairs(moments.scatter, self.kernel)
        inverses = 1 / (np.maximum(values, 0) + self.compute_penalties(decays)[:, None])  # (decays, units)
        coefs = (inverses[:, None] * (moments.cross_scatter[:target_count] @ vectors.T)).reshape(
            -1, len(values)
        )
        errors = np.zeros(len(decays))
        for start in range(0, len(hidden), _BLOCK_ROWS):
            rows = slice(start, start + _BLOCK_ROWS)
            rotated = multiply(hidden[rows] - moments.mean, vectors.T)
            outputs = (rotated @ coefs.T).reshape(len(rotated), len(decays), target_count)
            leverages = copy_weights[rows, None] * (
                1 / moments.total_weight + np.square(rotated) @ inverses.T
            )
            expected = targets[rows, None]
            residuals = outputs + moments.target_mean[:target_count] - expected
            residuals /= np.maximum(1 - leverages, 1e-12)[:, :, None]
            errors += weights[rows] @ np.square(residual_function(expected + residuals, expected)).mean(
                axis=2
            )
        return errors / weights.sum()

    def compute_penalties(self, decays: Sequence[float]) -> Float64Array:
        """Return each decay's factor on `w' K w`, relative to the weighted sum of squared errors."""
        variance = self.moments.variance if self.kernel is None else max(1 - float(self.kernel.mean()), 1e-3)
        return np.maximum(decays, _MIN_DECAY) * variance * self.moments.total_weight
