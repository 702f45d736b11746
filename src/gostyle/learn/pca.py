"""Principal component analysis."""

from collections.abc import Iterator
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_array

from gostyle.learn.linalg import center_columns, compute_eigenpairs, multiply, orthonormalize_rows
from gostyle.learn.validation import (
    FLOAT_TYPES,
    Floats,
    Seed,
    check_choice,
    check_features,
    check_fitted,
    check_integer,
    check_real,
    make_generator,
)

_KRYLOV_BLOCKS = 6
_OVERSAMPLING = 8  # columns in each block beyond n_components


class PCA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Projects data on the leading eigenvectors of its covariance.

    Parameters
    ----------
    n_components : int, float or None
        A number of components, or the fraction of the variance to keep, in (0, 1]. None applies `cutoff`.
    cutoff : float
        `n_components=None` drops the components whose eigenvalue is below `cutoff` times the largest.
    whiten : bool
        Scale each component to unit variance.
    solver : "auto", "exact" or "randomized"
        "auto" is exact, unless a few components are requested of a matrix that is large in both directions.
        The randomized solver is a block Krylov method; it blurs components of nearly equal eigenvalues.
    random_state : int, RandomState or None
        Seeds the randomized solver.

    Attributes
    ----------
    components_ : (components, features) orthonormal rows, each with its largest entry positive.
    loadings_ : (features, components) the covariance of each feature with each standardised component.
    explained_variance_, explained_variance_ratio_ : (components,) eigenvalues, absolute and relative.
    mean_ : (features,)
    n_components_ : int
    """

    def __init__(
        self,
        n_components: float | None = None,
        *,
        cutoff: float = 0.01,
        whiten: bool = False,
        solver: str = "auto",
        random_state: Seed = 0,
    ) -> None:
        self.n_components = n_components
        self.cutoff = cutoff
        self.whiten = whiten
        self.solver = solver
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Find the principal components of X.

        Parameters
        ----------
        X : (samples, features)
        y : ignored

        Returns
        -------
        self

        Raises
        ------
        ValueError
            If an option, an array's shape or a value is invalid.
        """
        self._fit(check_features(self, X, reset=True))
        return self

    def fit_transform(self, X: ArrayLike, y: object = None) -> Floats:
        """`fit` and `transform`, checking X only once."""
        X = check_features(self, X, reset=True)
        self._fit(X)
        return self._project(X)

    def transform(self, X: ArrayLike) -> Floats:
        """Return the coordinates of X on the components, of shape (samples, components)."""
        return self._project(check_features(self, X, reset=False))

    def inverse_transform(self, X: ArrayLike) -> Floats:
        """Return the points in feature space with the coordinates X, of shape (samples, components)."""
        check_fitted(self)
        scores = check_array(X, dtype=FLOAT_TYPES, input_name="X")
        if scores.shape[1] != self.n_components_:
            raise ValueError(f"X has {scores.shape[1]} columns, but PCA kept {self.n_components_} components")
        return multiply(scores * self._compute_whitening_scales(), self.components_) + self.mean_

    @property
    def loadings_(self) -> Floats:
        return self.components_.T * np.sqrt(self.explained_variance_)

    @property
    def _n_features_out(self) -> int:
        return self.n_components_

    def _fit(self, X: Floats) -> None:
        count = self._check_options(*X.shape)
        components: Floats
        total: Any
        if count and self._is_randomized(count, *X.shape):
            mean, centred = center_columns(X)
            total = np.einsum("ij,ij->i", centred, centred).sum(dtype=np.float64)
            basis, images = _compute_krylov_basis(
                centred, count + _OVERSAMPLING, make_generator(self.random_state)
            )
            values, eigenvectors = self._compute_eigenpairs(multiply(images, images.T), count)
            components = multiply(eigenvectors, basis)
        elif len(X) >= X.shape[1]:
            mean, scatter = _compute_mean_and_scatter(X)
            total = np.trace(scatter)
            values, components = self._compute_eigenpairs(scatter.astype(X.dtype, copy=False), count)
        else:
            # The samples' Gram matrix is the smaller one, and has the same eigenvalues.
            mean, centred = center_columns(X)
            gram = multiply(centred, centred.T)
            total = np.trace(gram)
            values, eigenvectors = self._compute_eigenpairs(gram, count)
            components = _normalize_rows(multiply(eigenvectors, centred), values)

        largest = components[np.arange(len(components)), np.abs(components).argmax(axis=1)]
        self.components_: Floats = np.multiply(components, np.sign(largest)[:, None], order="C")
        self.mean_ = mean
        self.n_components_ = len(values)
        self.explained_variance_: Floats = values / max(len(X) - 1, 1)
        self.explained_variance_ratio_: Floats = values / (float(total) or 1.0)

    def _project(self, X: Floats) -> Floats:
        axes = (self.components_ / self._compute_whitening_scales()[:, None]).astype(X.dtype, copy=False).T
        mean = self.mean_.astype(X.dtype, copy=False)
        if np.linalg.norm(mean) <= 30 * np.sqrt(self.explained_variance_[-1]):
            # Near the origin, centring the result instead of the data loses little to cancellation.
            scores = multiply(X, axes)
            scores -= mean @ axes
            return scores
        scores = np.empty((len(X), self.n_components_), X.dtype)
        for rows, block in _iter_shifted_blocks(X, mean):
            scores[rows] = multiply(block, axes)
        return scores

    def _check_options(self, samples: int, features: int) -> int | None:
        """The number of components, if it is fixed beforehand."""
        check_real("cutoff", self.cutoff, 0, 1)
        check_choice("solver", self.solver, ("auto", "exact", "randomized"))
        if isinstance(self.n_components, Integral):
            count = check_integer("n_components", self.n_components, 1)
            if count > min(samples, features):
                raise ValueError(f"n_components={count} exceeds n_samples={samples} or n_features={features}")
            return count
        if self.n_components is not None:
            check_real("n_components, as a fraction of the variance,", self.n_components, 0, 1, strict=True)
        if self.solver == "randomized":
            raise ValueError(
                f"the randomized solver needs an integer n_components, not {self.n_components!r}"
            )
        return None

    def _is_randomized(self, count: int, samples: int, features: int) -> bool:
        short, long = sorted((samples, features))
        if self.solver == "exact" or _KRYLOV_BLOCKS * (count + _OVERSAMPLING) >= short:
            return False
        # The cost for each entry of X: a square product and an eigensolver, against a dozen thin products.
        return self.solver == "randomized" or short * (1 + 5 * short / long) > 40 * (count + 20)

    def _compute_eigenpairs(self, matrix: Floats, count: int | None) -> tuple[Floats, Floats]:
        """The eigenvalues to keep, largest first, and their eigenvectors as rows."""
        values, vectors = compute_eigenpairs(matrix, count or len(matrix))
        values = np.maximum(values, 0)
        count = count or self._count_components(values)
        return values[:count], vectors[:count]

    def _count_components(self, values: Floats) -> int:
        if self.n_components is None:
            return max(1, int(np.count_nonzero(values > self.cutoff * values[0])))
        cumulative = np.cumsum(values, dtype=np.float64)
        return int(np.searchsorted(cumulative, self.n_components * cumulative[-1])) + 1

    def _compute_whitening_scales(self) -> Floats:
        """Return the divisors of whitening, which are 1 for components that hold only rounding noise."""
        variance = self.explained_variance_
        noise = 8 * np.finfo(variance.dtype).eps * variance[0]
        return np.sqrt(np.where((variance > noise) & bool(self.whiten), variance, 1))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _iter_shifted_blocks(X: Floats, shift: Floats) -> Iterator[tuple[slice, Floats]]:
    """X - shift, a few rows at a time in one reused buffer that stays in the cache."""
    if not shift.any():
        for start in range(0, len(X), 8192):  # short enough to sum in float32
            yield slice(start, start + 8192), X[start : start + 8192]
        return
    step = min(len(X), max(2**15 // X.shape[1], 2 * X.shape[1], 256))
    # NumPy broadcasts slowly over short rows.
    shifts = np.tile(shift, (step, 1)) if X.shape[1] <= 128 else np.broadcast_to(shift, (step, len(shift)))
    buffer = np.empty((step, X.shape[1]), X.dtype)
    for start in range(0, len(X), step):
        rows = slice(start, start + step)
        size = len(X[rows])
        yield rows, np.subtract(X[rows], shifts[:size], out=buffer[:size])


def _compute_mean_and_scatter(X: Floats) -> tuple[Floats, Floats]:
    """The mean, and the float64 scatter matrix around it, in one pass.

    The sums are taken around an approximate mean, so that data far from the origin loses no digits.
    """
    sample = X[:: max(1, len(X) // 64)]
    approximate_mean = sample.mean(axis=0, dtype=np.float64).astype(X.dtype)
    if (np.abs(approximate_mean) <= np.ptp(sample, axis=0)).all():
        approximate_mean[:] = 0  # the origin is near enough, and saves the subtraction
    offset = np.zeros(X.shape[1])
    scatter = np.zeros((X.shape[1], X.shape[1]))
    for _, block in _iter_shifted_blocks(X, approximate_mean):
        offset += np.ones(len(block), X.dtype) @ block
        scatter += multiply(block.T, block)
    offset /= len(X)
    scatter -= np.outer(len(X) * offset, offset)
    return (approximate_mean + offset).astype(X.dtype), scatter


def _compute_krylov_basis(X: Floats, width: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """An orthonormal basis of random rows times the powers of X'X, and that basis times X'."""
    basis = np.empty((_KRYLOV_BLOCKS * width, X.shape[1]), X.dtype)
    images = np.empty((len(basis), len(X)), X.dtype)
    for start in range(0, len(basis), width):
        known = basis[:start]
        block = multiply(images[start - width : start], X) if start else np.zeros_like(basis[:width])
        # Noise at the level of rounding supplies new directions once the powers have none left.
        size = np.finfo(X.dtype).eps * np.abs(block).max()
        block += (size or 1) * rng.uniform(-1, 1, block.shape)
        for _ in range(2):  # one pass leaves rounding errors that are not orthogonal
            block = orthonormalize_rows(block - multiply(multiply(block, known.T), known))
        basis[start : start + width] = block
        images[start : start + width] = multiply(X, block.T).T
    return basis, images


def _normalize_rows(rows: Floats, squared_norms: Floats) -> Floats:
    """Unit rows from orthogonal ones. The shortest may be mostly rounding error, and then need a QR."""
    if squared_norms[-1] > np.finfo(rows.dtype).eps ** (1 / 3) * squared_norms[0]:
        return rows / np.sqrt(squared_norms)[:, None]
    return orthonormalize_rows(rows)
