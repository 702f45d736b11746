"""Fits the fingerprinter: linear discriminant analysis over players, on the most discriminative tokens."""

import numpy as np
from scipy import linalg, sparse

from gostyle import Games
from gostyle._core.common.threads import imap_threads
from gostyle.analysis.fingerprint import (
    COLOR_HANDICAP_COUNT,
    Fingerprinter,
    compute_root_counts,
    get_color_handicap_index,
)
from gostyle.analysis.move_batch import MoveBatch
from gostyle.models.quantization import quantize_columns
from gostyle.models.serialization import to_float32_arrays
from gostyle.models.tokenizer import Tokenizer
from training.encoder import tokens
from training.groups import build_mean_matrix
from training.sides import Sides, Source

CROSSES = [
    *tokens.CROSSES,
    "PLACE NUMBER",
    "PLACE ANSWERS PHASE",
    "LAST_DISTANCE STAGE",
    "OWN_DISTANCE STAGE",
    "LINE STAGE",
    "QUIET_FOR PHASE",
    "FLAGS STAGE",
    "RUN STAGE",
    "SHAPE_4 PHASE",
    "SHAPE_7 PHASE",
    "SHAPE_9 ANSWERS",
    "LAST_SHAPE_5 SHAPE_3",
    "LAST_SHAPE_7 SHAPE_4",
    "NEAREST_OWN NEAREST_ENEMY PLACE",
    "OWN_AROUND ENEMY_AROUND LINE ANSWERS",
    "THREAT ANSWERS PHASE",
]
CANDIDATE_COUNT, TOKEN_COUNT, DIMENSION_COUNT = 25_000, 4000, 384
MIN_GAMES, MAX_GAMES = 3, 60
RARE_GAMES = 3000  # the selection score of a token with this document frequency is halved
PENALTY = 2.0


def _count_tokens(sample: Games, tokenizer: Tokenizer) -> sparse.csr_array:
    def count_batch(batch: slice) -> sparse.csr_array:
        pointers, token_ids, values = compute_root_counts(tokenizer, MoveBatch(sample[batch]))
        arrays = values, token_ids.astype(np.int32), pointers.astype(np.int32)
        return sparse.csr_array(arrays, shape=(len(pointers) - 1, tokenizer.vocabulary_size))

    return sparse.vstack(
        list(imap_threads(count_batch, sample.batches(tokens.BATCH_MOVES), None)), format="csr"
    )


class Players:
    """The players of some sides, each weighted by their game count."""

    def __init__(self, sides: Sides) -> None:
        _, first, self.player_of_side, self.game_counts = np.unique(
            sides.player, return_index=True, return_inverse=True, return_counts=True
        )
        self.source, self.means = sides.source[first], build_mean_matrix(self.player_of_side)
        weights = (self.game_counts / (self.game_counts + 15)) ** 2 * np.where(
            self.source == Source.FOX, 2, 1
        )
        self.weights = (weights / weights.sum()).astype(np.float32)
        self.degrees_of_freedom = len(self.player_of_side) - len(self.game_counts)

    def compute_deviations(self, means: np.ndarray) -> np.ndarray:
        """Return the weighted differences from each collection's mean, so that servers are not separated."""
        centred = means.copy()
        for source in np.unique(self.source):
            rows = self.source == source
            centred[rows] -= np.average(means[rows], axis=0, weights=self.weights[rows])
        return centred * np.sqrt(self.weights)[:, None]


def _select_tokens(counts: sparse.csr_array, players: Players) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the columns, their within-player deviation, and their between-to-within variance ratio."""
    means = (players.means @ counts).toarray()
    squares = np.bincount(counts.indices, counts.data**2, counts.shape[1])
    within = np.maximum((squares - players.game_counts @ means**2) / players.degrees_of_freedom, 1e-6)
    ratio = (players.compute_deviations(means) ** 2).sum(axis=0) / within - players.weights @ (
        1 / players.game_counts
    )
    game_counts = np.bincount(counts.indices, minlength=counts.shape[1])
    chosen = np.sort(np.argsort(-ratio * game_counts / (game_counts + RARE_GAMES))[:TOKEN_COUNT])
    return chosen, np.sqrt(within[chosen]).astype(np.float32), np.maximum(ratio[chosen], 1e-4)


def _compute_centers(counts: sparse.csr_array, sides: Sides) -> np.ndarray:
    """Return the mean of Fox and professional counts for each colour, plus KGS's offset for handicap."""
    groups = COLOR_HANDICAP_COUNT * sides.source + get_color_handicap_index(sides.sample)
    present, group = np.unique(groups, return_inverse=True)
    means = dict(zip(present.tolist(), (build_mean_matrix(group) @ counts).toarray(), strict=True))
    fox, kgs, pro = (COLOR_HANDICAP_COUNT * source for source in (Source.FOX, Source.KGS, Source.PRO))
    even = [(means[fox + color_handicap] + means[pro + color_handicap]) / 2 for color_handicap in (0, 1)]
    return np.array(
        even
        + [
            even[color_handicap] + means[kgs + 2 + color_handicap] - means[kgs + color_handicap]
            for color_handicap in (0, 1)
        ]
    )


def fit_fingerprinter(sides: Sides) -> Fingerprinter:
    game_counts = sides.player_game_count
    is_sampled = np.random.default_rng(0).random(len(game_counts)) < MAX_GAMES / game_counts
    sides = sides.take(is_sampled & (game_counts >= MIN_GAMES))
    players, color_handicap = Players(sides), get_color_handicap_index(sides.sample)
    candidates = tokens.find_frequent_tokens(sides.sample[::3], CROSSES)[0][:CANDIDATE_COUNT]
    counts = _count_tokens(sides.sample, Tokenizer(np.array(CROSSES), candidates))
    chosen, spread, ratio = _select_tokens(counts, players)
    counts = counts[:, chosen]

    centers = _compute_centers(counts, sides)
    means = (players.means @ counts).toarray() - players.means @ centers[color_handicap]
    within = np.diag(PENALTY * np.median(ratio) / ratio).astype(np.float32)
    for rows in np.array_split(np.arange(len(color_handicap)), len(color_handicap) // 4000 + 1):
        errors = (
            counts[rows].toarray() - centers[color_handicap[rows]] - means[players.player_of_side[rows]]
        ) / spread
        within += errors.T @ errors / np.float32(players.degrees_of_freedom)

    root = linalg.cholesky(within, lower=True)
    between = linalg.solve_triangular(root, (players.compute_deviations(means) / spread).T, lower=True)
    axes, singular_values, _ = linalg.svd(between, full_matrices=False)
    shrinkage = (singular_values / np.sqrt(singular_values**2 + 0.1))[
        :DIMENSION_COUNT
    ]  # the weak directions are partly noise
    directions = (
        linalg.solve_triangular(root, axes[:, :DIMENSION_COUNT] * shrinkage, lower=True, trans="T")
        / spread[:, None]
    )

    table, scales = quantize_columns(np.vstack([np.zeros(DIMENSION_COUNT), directions]).T)
    tokenizer = Tokenizer(np.array(CROSSES), candidates[chosen - 1])
    return Fingerprinter(
        tokenizer, np.ascontiguousarray(table.T), *to_float32_arrays(scales, centers @ (table * scales).T[1:])
    )
