"""The two layers of an RBF network, and their training by descent. Callers validate the arguments."""

from dataclasses import dataclass

import numpy as np

from gostyle._core.learn.bcm import Objective
from gostyle.learn.kmeans import compute_squared_distances
from gostyle.learn.sample_weights import compute_variance
from gostyle.learn.validation import Float64Array

_BLOCK_ELEMENTS = 2**17  # activations computed together, which stay in the cache
_MIN_BLOCK_ROWS = 256


@dataclass(frozen=True, eq=False)
class GaussianLayer:
    """Gaussian units, exp(-distance^2 / (2 radius^2))."""

    centers: Float64Array
    radii: Float64Array

    def __call__(self, X: Float64Array) -> Float64Array:
        activations = np.empty((len(X), len(self.radii)))
        factors = -0.5 / np.maximum(self.radii, 1e-150) ** 2
        block_rows = max(_BLOCK_ELEMENTS // len(self.radii), _MIN_BLOCK_ROWS)
        for start in range(0, len(X), block_rows):
            exponents = compute_squared_distances(X[start : start + block_rows], self.centers)
            with np.errstate(over="ignore"):
                exponents *= factors
            np.maximum(exponents, -200, out=exponents)  # products of smaller numbers are denormal, and slow
            np.exp(exponents, out=activations[start : start + block_rows])
        return activations


@dataclass(frozen=True, eq=False)
class LinearLayer:
    coef: Float64Array  # (outputs, units)
    intercept: Float64Array

    def __call__(self, hidden: Float64Array) -> Float64Array:
        return hidden @ self.coef.T + self.intercept


@dataclass(frozen=True, eq=False)
class DescentProblem:
    """The rows that a descent trains on."""

    inputs: Float64Array
    hidden: Float64Array  # the initial activations on `inputs`
    targets: Float64Array
    weights: Float64Array
    penalty: float  # the factor on the squared output weights, relative to the mean squared error


@dataclass(frozen=True)
class DescentOptions:
    """The options of the descent that follows least squares. `RBFNetwork` describes them."""

    bcm: float
    init_noise: float
    max_iter: int
    tune_units: bool

    def run(
        self,
        problem: DescentProblem,
        units: GaussianLayer,
        start: LinearLayer,
        generator: np.random.Generator,
    ) -> tuple[GaussianLayer, LinearLayer, int]:
        """Descend from `units` and `start`. Return the resulting layers and the step count."""
        # The risk depends on the scale of the outputs, so the targets are scaled to at most 1.
        peak = float(np.abs(problem.targets).max()) or 1.0
        targets, fractions = problem.targets / peak, problem.weights / problem.weights.sum()
        power = max(float(fractions @ np.vecdot(problem.hidden, problem.hidden)), 1e-20)
        noise = self.init_noise * np.sqrt(compute_variance(targets, fractions) / power)[:, None]
        coef = start.coef / peak + noise * generator.standard_normal(start.coef.shape)
        parts = [coef, start.intercept / peak]

        inputs = problem.hidden
        if self.tune_units:  # in units of a typical radius, so that one rate suits every parameter
            origin, length = fractions @ problem.inputs, float(np.median(units.radii))
            inputs = (problem.inputs - origin) / length
            parts += [(units.centers - origin) / length, np.log(units.radii / length)]
        parameters = np.concatenate(parts, axis=None)
        objective = Objective(
            inputs, targets.T.copy(), fractions, len(units.radii), problem.penalty, self.tune_units
        )
        steps = objective.descend(parameters, self.bcm, 0.5 / (1 + power + problem.penalty), self.max_iter)

        coef, intercept, *tuned = np.split(parameters, np.cumsum([part.size for part in parts[:-1]]))
        if tuned:
            centers = tuned[0].reshape(units.centers.shape) * length + origin
            units = GaussianLayer(centers, np.exp(tuned[1]) * length)
        return units, LinearLayer(coef.reshape(start.coef.shape) * peak, intercept * peak), steps


def compute_spread(X: Float64Array, weights: Float64Array | None) -> float:
    """Return the root mean squared distance from the mean, or 1 if that is 0."""
    return float(np.sqrt(compute_variance(X, weights).sum())) or 1.0
