"""A feed-forward network trained by Riedmiller and Braun's resilient backpropagation."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin

from gostyle._core.learn import rprop
from gostyle.learn.blas_threads import limit_blas_threads
from gostyle.learn.sample_weights import check_sample_weight, compute_mean_and_scale
from gostyle.learn.validation import (
    Float64Array,
    Floats,
    Indices,
    Seed,
    check_features,
    check_integer,
    check_real,
    check_regression_data,
    make_generator,
)

# Initial weights and steps are divided by sqrt(fan-in): a fixed step saturates units with many inputs.
_INITIAL_WEIGHT = 0.5
_INITIAL_STEP = 0.07
_MAX_STEP = 1.0


class _Rows(NamedTuple):
    inputs: Floats
    targets: Floats
    weights: Float64Array

    def select(self, rows: slice | Indices) -> Self:
        return type(self)(self.inputs[rows], self.targets[rows], self.weights[rows])

    def normalize(self) -> tuple[Floats, Floats, Floats]:
        """Return the kernel's arguments, in which the weights have a mean of 1."""
        weights = self.weights * len(self.weights) / self.weights.sum()
        return self.inputs, self.targets, weights.astype(self.inputs.dtype, copy=False)


class RPropRegressor(MultiOutputMixin, RegressorMixin, BaseEstimator):
    """A network of symmetric sigmoid (tanh) units with a linear output, trained on the full batch by RPROP.

    Inputs and targets are standardised inside, and errors are mean squares in those units:
    always predicting the mean scores 1.

    Parameters
    ----------
    hidden : sequence of int, or int
        The number of units in each hidden layer. With none, the model is linear.
    max_iter : int
        The maximum number of epochs.
    tol : float
        Stop once the training error is this low.
    weight_decay : float
        Adds `weight_decay * sum(weights**2)` to each target's weighted sum of squared errors. Biases are not
        penalized. About 1 suits noisy data.
    augment : int
        The number of synthetic pairs to add. Each mixes `augment_parents` training pairs,
        with the same positive coefficients, summing to 1, on input and target.
    augment_parents : int
    early_stopping : bool
        Hold out `validation_fraction` of the rows, stop when their error has not fallen for
        `n_iter_no_change` epochs, and keep the best epoch. Synthetic pairs use no validation row.
    validation_fraction : float
    n_iter_no_change : int
    random_state : int, RandomState or None

    Attributes
    ----------
    coefs_, intercepts_ : each layer's (inputs, outputs) weights and (outputs,) biases, in standardised units.
    x_mean_, x_scale_, y_mean_, y_scale_ : the standardisation.
    n_iter_ : the number of epochs run.
    loss_curve_ : (n_iter_ + 1,) the training error at the start and after each epoch.
    validation_curve_ : the same for the validation rows, or None.
    """

    def __init__(
        self,
        hidden: Sequence[int] | int = (30,),
        *,
        max_iter: int = 200,
        tol: float = 1e-4,
        weight_decay: float = 0.0,
        augment: int = 0,
        augment_parents: int = 3,
        early_stopping: bool = False,
        validation_fraction: float = 0.1,
        n_iter_no_change: int = 20,
        random_state: Seed = None,
    ) -> None:
        self.hidden = hidden
        self.max_iter = max_iter
        self.tol = tol
        self.weight_decay = weight_decay
        self.augment = augment
        self.augment_parents = augment_parents
        self.early_stopping = early_stopping
        self.validation_fraction = validation_fraction
        self.n_iter_no_change = n_iter_no_change
        self.random_state = random_state

    @limit_blas_threads()
    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Train the network.

        Parameters
        ----------
        X : (samples, features)
        y : (samples,) or (samples, targets)
        sample_weight : (samples,) or None
            Non-negative. An integer weight equals that many copies of the row.

        Returns
        -------
        self

        Raises
        ------
        ValueError
            If an option, an array's shape or a value is invalid.
        """
        X, y = check_regression_data(self, X, y)
        row_weights = check_sample_weight(sample_weight, len(X))
        if row_weights is not None:
            is_positive = row_weights > 0
            X, y, row_weights = X[is_positive], y[is_positive], row_weights[is_positive]
        hidden = self._check_options()
        rng = make_generator(self.random_state)
        x_mean, x_scale = compute_mean_and_scale(X, row_weights)
        y_mean, y_scale = compute_mean_and_scale(y.reshape(len(y), -1), row_weights)
        targets = ((y.reshape(len(y), -1) - y_mean) / y_scale).astype(X.dtype, copy=False)
        rows = _Rows(
            _standardise(X, x_mean, x_scale), targets, np.ones(len(X)) if row_weights is None else row_weights
        )

        validation_count = self._count_validation_rows(len(X))
        if validation_count:
            rows = rows.select(rng.permutation(len(X)))
        validation, training = (
            rows.select(slice(validation_count)),
            rows.select(slice(validation_count, None)),
        )
        if self.augment:
            training = _add_mixtures(training, self.augment, self.augment_parents, rng)

        layout = _ParameterLayout([X.shape[1], *hidden, targets.shape[1]], X.dtype)
        parameters, steps = layout.initialize(rng)
        decay = layout.allocate()
        for weights, _ in layout.get_layers(decay):
            weights[:] = 2 * self.weight_decay / (training.weights.sum() * targets.shape[1])
        curve = rprop.train_network(
            layout.widths, parameters, *training.normalize(), *validation.normalize(), steps, decay,
            _MAX_STEP, self.max_iter, self.tol, self.n_iter_no_change,
        )  # fmt: skip

        self.coefs_ = [weights.copy() for weights, _ in layout.get_layers(parameters)]
        self.intercepts_ = [biases.copy() for _, biases in layout.get_layers(parameters)]
        self.x_mean_, self.x_scale_ = x_mean, x_scale
        self.y_mean_, self.y_scale_ = y_mean.reshape(y.shape[1:]), y_scale.reshape(y.shape[1:])
        self.n_iter_ = len(curve) - 1
        self.loss_curve_ = curve[:, 0]
        self.validation_curve_ = curve[:, 1] if validation_count else None
        return self

    @limit_blas_threads()
    def predict(self, X: ArrayLike) -> Floats:
        """Return the predicted targets, shaped like the rows of the training y."""
        X = check_features(self, X, reset=False)
        layout = _ParameterLayout([X.shape[1], *map(len, self.intercepts_)], X.dtype)
        parameters = layout.allocate()
        for layer, (weights, biases) in enumerate(layout.get_layers(parameters)):
            weights[:], biases[:] = self.coefs_[layer], self.intercepts_[layer]
        outputs = rprop.predict(layout.widths, parameters, _standardise(X, self.x_mean_, self.x_scale_))
        return outputs.reshape(len(X), *self.y_mean_.shape) * self.y_scale_ + self.y_mean_

    def _check_options(self) -> list[int]:
        """The sizes of the hidden layers."""
        check_integer("max_iter", self.max_iter, 1)
        check_real("tol", self.tol, 0)
        check_real("weight_decay", self.weight_decay, 0)
        check_integer("augment", self.augment, 0)
        check_integer("augment_parents", self.augment_parents, 2)
        check_real("validation_fraction", self.validation_fraction, 0, 1, strict=True)
        check_integer("n_iter_no_change", self.n_iter_no_change, 1)
        layers = self.hidden if isinstance(self.hidden, Sequence | np.ndarray) else [self.hidden]
        return [check_integer("each size in hidden", size, 1) for size in layers]

    def _count_validation_rows(self, samples: int) -> int:
        if not self.early_stopping:
            return 0
        validation_count = max(1, round(self.validation_fraction * samples))
        if validation_count >= samples:
            raise ValueError(
                f"validation_fraction={self.validation_fraction} of n_samples={samples} leaves no rows"
            )
        return validation_count


class _ParameterLayout:
    """The positions of a network's weights in the kernel's flat array.

    A layer's last input is the constant that carries its biases. Hidden layers are padded to whole
    cache lines with units that have no weights in or out, and so never get a gradient.
    """

    def __init__(self, sizes: list[int], dtype: np.dtype[np.floating]) -> None:
        lanes = 64 // dtype.itemsize
        self.sizes = sizes
        self.dtype = dtype
        self.widths = [sizes[0] + 1, *((size // lanes + 1) * lanes for size in sizes[1:-1]), sizes[-1]]

    def allocate(self) -> Floats:
        return np.zeros(sum(rows * cols for rows, cols in pairwise(self.widths)), self.dtype)

    def initialize(self, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """Random parameters, and their initial step sizes."""
        parameters, steps = self.allocate(), self.allocate()
        layers = self.get_layers(parameters)
        for (weights, _), (weight_steps, bias_steps) in zip(layers, self.get_layers(steps), strict=True):
            unit = len(weights) ** -0.5
            weights[:] = rng.uniform(-_INITIAL_WEIGHT * unit, _INITIAL_WEIGHT * unit, weights.shape)
            weight_steps[:] = bias_steps[:] = _INITIAL_STEP * unit
        for _, biases in layers[:-1]:  # without biases, tanh units can only make odd functions
            biases[:] = rng.uniform(-1, 1, biases.shape)
        return parameters, steps

    def get_layers(self, flat: Floats) -> list[tuple[Floats, Floats]]:
        """Views of each layer's weights and biases."""
        views = []
        for (rows, cols), (inputs, outputs) in zip(pairwise(self.widths), pairwise(self.sizes), strict=True):
            matrix, flat = flat[: rows * cols].reshape(rows, cols), flat[rows * cols :]
            views.append((matrix[:inputs, :outputs], matrix[-1, :outputs]))
        return views


def _standardise(X: Floats, mean: Floats, scale: Floats) -> Floats:
    """Standardised columns, and a last one of ones."""
    inputs = np.empty((len(X), X.shape[1] + 1), X.dtype)
    np.subtract(X, mean, out=inputs[:, :-1])
    inputs[:, -1] = 1
    inputs /= np.append(scale, np.ones(1, scale.dtype))
    return inputs


def _add_mixtures(rows: _Rows, count: int, parents: int, rng: np.random.Generator) -> _Rows:
    """Return `rows`, followed by `count` random convex combinations of their inputs, targets and weights."""
    X, Y, weights = rows
    chosen = rng.integers(len(X), size=(parents, count))
    coefficients = rng.dirichlet(np.ones(parents), count).T[:, :, None].astype(X.dtype)

    def extend(matrix: Floats) -> Floats:
        terms = (coefficient * matrix[index] for coefficient, index in zip(coefficients, chosen, strict=True))
        return np.vstack([matrix, sum(terms)])

    mixed_weights = np.average(weights[chosen], axis=0, weights=coefficients[:, :, 0])
    return _Rows(extend(X), extend(Y), np.append(weights, mixed_weights))
