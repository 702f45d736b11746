"""A scikit-learn transformer from samples of games to vectors of pattern counts."""

from collections.abc import Buffer, Iterable, Mapping
from concurrent.futures import Executor
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from gostyle.errors import GostyleError
from gostyle.patterns.counts import Norm, PlayerCounts, fit_vocabulary, normalize_counts
from gostyle.patterns.dictionary import ShapeDictionary, require_positive, scan_dictionary_games
from gostyle.patterns.encoding import Pattern, PatternCoder
from gostyle.patterns.jobs import Job, Progress, to_collection
from gostyle.records.games import Games
from gostyle.records.read import GameSource, to_games

type Samples = GameSource | Iterable[GameSource] | Mapping[str, GameSource]
NORMS = ("share", "linear", "log", None)


class PatternVectorizer(TransformerMixin, BaseEstimator):
    """Counts a collection's most frequent patterns in each sample. Only the player's moves count.

    Parameters
    ----------
    n_patterns : the number of columns, unless the collection has fewer patterns.
    norm : "share" divides by the sample's moves; "linear" rescales each vector to [-1, 1];
        "log" rescales log(1 + count) likewise; None leaves the counts.
    contiguity : whether a pattern also says if the move touches each of the last two.
    shapes : a dictionary to use. By default `fit` makes one with `ShapeDictionary.from_games`.
    min_count, dictionary_games : `min_count` and `max_games` for that dictionary.
    workers : the number of threads; by default one for each core. Results do not depend on it.

    Attributes
    ----------
    shapes_ : the dictionary.
    patterns_ : each column's `Pattern`, with its `shape`.
    counts_ : the number of occurrences of each column's pattern in the collection, in descending order.
    n_moves_ : the number of moves counted in `fit`.
    problems_ : the records that could not be read in full.
    """

    def __init__(
        self,
        n_patterns: int = 500,
        *,
        norm: Norm = "share",
        contiguity: bool = False,
        shapes: ShapeDictionary | None = None,
        min_count: int = 20,
        dictionary_games: int | None = 10_000,
        workers: int | None = None,
    ) -> None:
        self.n_patterns = n_patterns
        self.norm = norm
        self.contiguity = contiguity
        self.shapes = shapes
        self.min_count = min_count
        self.dictionary_games = dictionary_games
        self.workers = workers

    def fit(
        self, X: Any, y: object = None, *, executor: Executor | None = None, progress: Progress | None = None
    ) -> Self:
        """Select the patterns, in two passes over `X`, or in one if `shapes` is given.

        Parameters
        ----------
        X : `Games`, one `Game`, samples, or files, which are read in batches.
        y : ignored.
        executor : runs the batches instead of gostyle's threads.
        progress : called with the number of games processed so far in the current pass.

        Returns
        -------
        self : the fitted vectorizer.

        Raises
        ------
        NoUsableGamesError : if `X` has no moves.
        """
        require_positive("n_patterns", self.n_patterns)
        self._check_norm()
        if not isinstance(self.shapes, ShapeDictionary | None):
            raise TypeError(f"shapes must be a ShapeDictionary or None, not {type(self.shapes).__name__}")
        collection, shapes, scanned = to_collection(X), self.shapes, None
        if shapes is None:
            require_positive("min_count", self.min_count)
            scanned = scan_dictionary_games(
                collection, self.dictionary_games, Job(self.workers, executor, progress)
            )
            shapes = ShapeDictionary.from_keys(scanned.keys, self.min_count)
        coder, job = PatternCoder(shapes, bool(self.contiguity)), Job(self.workers, executor, progress)
        result = fit_vocabulary(collection, coder, self.n_patterns, job, scanned)
        result.require_moves()
        self._vocabulary, self.shapes_, self.counts_ = result.vocabulary, shapes, result.counts
        self.n_moves_, self.problems_ = result.move_count, result.problems
        return self

    def transform(
        self, X: Samples, *, executor: Executor | None = None, progress: Progress | None = None
    ) -> NDArray[np.float64]:
        """Compute the vector of each sample.

        Parameters
        ----------
        X : a list or dict of samples, or one sample. A sample is `Games`, a `Game` or a path.
        executor, progress : as in `fit`.

        Returns
        -------
        vectors : array of shape (n_samples, n_patterns).
        """
        check_is_fitted(self)
        self._check_norm()
        job = Job(self.workers, executor, progress)
        return normalize_counts(self._vocabulary.count_samples(_to_samples(X), job), self.norm)

    def fit_transform(self, X: Samples, y: object = None, **options: Any) -> NDArray[np.float64]:
        """Fit on the samples `X` and return their vectors. `options` are `executor` and `progress`."""
        samples = _to_samples(X)
        collection = to_collection(samples)  # the reference keeps the columns of the fit cached
        return self.fit(collection, **options).transform(samples, **options)

    def count_players(
        self, source: Any, *, executor: Executor | None = None, progress: Progress | None = None
    ) -> PlayerCounts:
        """Count the patterns of every named player.

        Parameters
        ----------
        source : `Games`, one `Game`, or files, which are read in batches.
        executor, progress : as in `fit`.

        Returns
        -------
        counts : the input of `player_vectors`.
        """
        check_is_fitted(self)
        return self._vocabulary.count_players(to_collection(source), Job(self.workers, executor, progress))

    def player_vectors(
        self, counts: PlayerCounts, min_games: int = 1
    ) -> tuple[list[str], NDArray[np.float64]]:
        """Convert players' counts to vectors.

        Parameters
        ----------
        counts : the result of `count_players`.
        min_games : the minimum number of games of a player.

        Returns
        -------
        names : the players, in descending order of their number of games.
        vectors : array of shape (n_players, n_patterns).

        Raises
        ------
        GostyleError : if `counts` comes from another vectorizer.
        """
        self._check_norm()
        check_is_fitted(self)
        if not np.array_equal(counts.codes, self._vocabulary.codes):
            raise GostyleError("these counts come from another vectorizer")
        players = counts.ranked(min_games)
        vectors = self._vocabulary.compute_player_vectors(players, self.norm)
        return [player.name for player in players], vectors

    @property
    def patterns_(self) -> list[Pattern]:
        check_is_fitted(self)
        return self._vocabulary.patterns

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        """Return column names such as `atari edge:2 .../.*O/.OX`. `Shape.parse` reads the last word."""
        return np.array([str(pattern) for pattern in self.patterns_], object)

    def _check_norm(self) -> None:
        if self.norm not in NORMS:
            raise GostyleError(f"norm must be one of {NORMS}, not {self.norm!r}")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        return tags


def _to_samples(X: Samples) -> list[Games]:
    if isinstance(X, Games | str | Buffer) or not isinstance(X, Iterable) or hasattr(X, "read"):
        return [to_games(X)]
    return [to_games(sample) for sample in (X.values() if isinstance(X, Mapping) else X)]
