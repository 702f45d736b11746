"""Chooses the encoder's tokens, and extracts them once for every side."""

from dataclasses import dataclass

import numpy as np

from gostyle import Games
from gostyle._core.common.threads import imap_threads, map_threads
from gostyle.analysis.move_batch import MoveBatch
from gostyle.models.tokenizer import TokenCounts, Tokenizer

LINEAR_CROSSES = [
    "SHAPE_6",
    "SHAPE_9",
    "SHAPE_4 LAST_IN_4",
    "SHAPE_5 LAST_IN_5",
    "SHAPE_7 LAST_IN_7",
    "PATH_4",
    "SHAPE_3 PHASE",
    "SHAPE_3 NEXT_DISTANCE",
    "SHAPE_3 LAST_SHAPE_3",
    "LAST_SHAPE_5 ANSWERS",
    "LAST_SHAPE_7 ANSWERS",
    "OPENING",
    "PLACE STAGE",
    "STAGE LAST_DISTANCE LINE",
    "STAGE OWN_NEAR ENEMY_NEAR",
    "FLAGS LIBERTIES STONES CAPTURED LIFETIME",
    "OWN_WEAKEST ENEMY_WEAKEST LIBERTIES",
    "THREAT LAST_LIBERTIES ANSWERS FLAGS",
    "QUIET_FOR STAGE LINE",
    "NEAREST_OWN NEAREST_ENEMY LINE PHASE",
    "PHASE ANSWERS NEXT_DISTANCE FOLLOW_DISTANCE RUN",
]
SHARED_CROSSES = [
    "SHAPE_3",
    "SHAPE_4",
    "SHAPE_5",
    "SHAPE_7",
    "SHAPE_3 LAST_IN_3",
    "PATH_2",
    "TACTICS",
    "CORNER",
    "FORMATION",
    "LAST_SHAPE_3 ANSWERS",
    "KO FLAGS NEXT_DISTANCE NEXT_FLAGS",
    "JOINS TOUCHES LIBERTIES PHASE",
    "LAST_DISTANCE OWN_DISTANCE PHASE",
    "OWN_AROUND ENEMY_AROUND PHASE",
    "OPEN LINE ANSWERS",
    "OWN_AT_END ENEMY_AT_END PHASE",
    "REVISIT NEXT_CAPTURED PHASE",
]
EMBEDDED_CROSSES = [  # the network does better on plain features than on their crosses
    "STAGE FOLLOW_DISTANCE",
    "PLACE",
    "LIBERTIES STONES CAPTURED",
    "OWN_WEAKEST",
    "ENEMY_WEAKEST",
    "NEAREST_OWN NEAREST_ENEMY",
    "OWN_NEAR ENEMY_NEAR",
    "QUIET_FOR QUIET_SINCE RUN",
    "THREAT LAST_LIBERTIES",
    "LIFETIME",
    "LAST_SHAPE_5",
]
CROSSES = LINEAR_CROSSES + SHARED_CROSSES + EMBEDDED_CROSSES
LINEAR_CROSS_COUNT = len(LINEAR_CROSSES + SHARED_CROSSES)
EMBEDDED_CROSS_COUNT = len(SHARED_CROSSES + EMBEDDED_CROSSES)
MAX_TOKENS, MAX_EMBEDDED_TOKENS = 160_000, 24_000
MIN_TOKEN_COUNT = 5
BATCH_MOVES = 1 << 15


@dataclass(frozen=True)
class TokenFeatures:
    tokenizer: Tokenizer
    embedding_count: int
    """The network reads the token ids below this."""
    counts: TokenCounts
    embedded_ids: np.ndarray
    """(moves, crosses), with 0 for the tokens that the network does not read."""
    starts: np.ndarray
    """The first row of each side in `embedded_ids`, then the row count."""


def find_frequent_tokens(sample: Games, crosses: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """Return the tokens seen MIN_TOKEN_COUNT times or more, most frequent first, and the cross of each."""
    tokenizer = Tokenizer(np.array(crosses), np.empty(0, np.uint32))
    batches = map_threads(
        lambda batch: tokenizer.hash_crosses(MoveBatch(sample[batch]).features),
        sample.batches(BATCH_MOVES),
        None,
    )

    def count_cross(cross: int) -> tuple[np.ndarray, ...]:
        tokens, counts = np.unique(np.concatenate([batch[cross] for batch in batches]), return_counts=True)
        is_frequent = counts >= MIN_TOKEN_COUNT
        return tokens[is_frequent], counts[is_frequent], np.full(is_frequent.sum(), cross)

    tokens, counts, cross = map(
        np.concatenate, zip(*map_threads(count_cross, range(len(crosses)), None), strict=True)
    )
    order = np.argsort(-counts, kind="stable")
    return tokens[order], cross[order]


def fit_tokenizer(sample: Games) -> tuple[Tokenizer, int]:
    """Return a tokenizer of the most frequent tokens, with the network's first, and the embedding count."""
    tokens, cross = find_frequent_tokens(sample, CROSSES)
    is_embedded = cross >= len(LINEAR_CROSSES)
    is_embedded &= np.cumsum(is_embedded) <= MAX_EMBEDDED_TOKENS
    chosen = np.concatenate([tokens[is_embedded], tokens[~is_embedded & (cross < LINEAR_CROSS_COUNT)]])
    return Tokenizer(np.array(CROSSES), chosen[:MAX_TOKENS]), int(is_embedded.sum()) + 1


def extract_tokens(sample: Games, tokenizer: Tokenizer, embedding_count: int) -> TokenFeatures:
    def extract_batch(batch: slice) -> tuple[np.ndarray, ...]:
        moves = MoveBatch(sample[batch])
        ids, starts = tokenizer.encode_tokens(moves.features), moves.starts
        pointers, counted_ids, values = tokenizer.count_tokens(
            ids[:LINEAR_CROSS_COUNT], starts[:-1], starts[1:]
        )
        embedded = ids[-EMBEDDED_CROSS_COUNT:]
        embedded = np.ascontiguousarray((embedded * (embedded < embedding_count)).T, np.int16)
        return np.diff(pointers), counted_ids.copy(), values.copy(), embedded, np.diff(starts)

    parts = zip(*imap_threads(extract_batch, sample.batches(BATCH_MOVES), None), strict=True)
    widths, counted_ids, values, embedded, lengths = map(np.concatenate, parts)
    pointers, starts = (np.cumulative_sum(steps, include_initial=True) for steps in (widths, lengths))
    return TokenFeatures(
        tokenizer, embedding_count, TokenCounts(pointers, counted_ids, values), embedded, starts
    )
