"""Estimates the point loss of each of a player's moves with the move network."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gostyle._core.common.threads import map_threads
from gostyle.analysis.selection import select_sample
from gostyle.errors import NoUsableGamesError
from gostyle.models.move_heads import load_point_loss_head
from gostyle.models.move_network import NETWORK_SIZES, Float32Array, load_trunk
from gostyle.records.games import Games
from gostyle.records.read import GameSource, to_games
from gostyle.records.table import Problem

BATCH_MOVES = 512  # of both players: about 0.1 s of work, so that a few games already fill the threads

type Columns = dict[str, NDArray[Any]]


@dataclass(frozen=True, eq=False, repr=False)
class MoveColumns:
    """NumPy columns with one row for each of the player's stones, in the order of games and moves."""

    game: NDArray[np.int32]
    """The index of the move's game."""
    move_number: NDArray[np.int32]
    """From 1, counting passes: `game.moves[move_number - 1]` is the move."""
    row: NDArray[np.int32]
    col: NDArray[np.int32]
    suggested_row: NDArray[np.int32]
    """With `suggested_col`, the network's first choice, which may be the played move."""
    suggested_col: NDArray[np.int32]
    point_loss: Float32Array
    """An estimate of the points that KataGo would say the move loses."""
    mistake_probability: Float32Array
    """The estimated probability that the move loses 3 points or more."""

    def __len__(self) -> int:
        return len(self.game)

    def columns(self) -> Columns:
        """Return the columns by name, ready for `pandas.DataFrame`."""
        return {field.name: getattr(self, field.name) for field in fields(MoveColumns)}

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {len(self):,} moves>"


@dataclass(frozen=True, eq=False, repr=False)
class MoveEvaluations(MoveColumns):
    """The result of `evaluate_moves`. `game` is an index into the games passed to it."""

    problems: list[Problem]
    """The records that could not be read, and the player's games on a board size that has no network."""


@dataclass(frozen=True, eq=False, repr=False)
class SampleEvaluation(MoveColumns):
    """Every output of the network for a sample of one board size. `game` is an index into `sample`."""

    sample: Games
    size: int
    game_indices: NDArray[np.intp]
    """The index of each game of `sample` in the user's collection."""
    starts: NDArray[np.int64]
    """The rows of game i are `starts[i]:starts[i + 1]`."""
    improvement_probability: Float32Array
    """The probability that the move is a mistake and that KataGo prefers the suggested move."""
    score_lead: Float32Array
    """The player's estimated lead before the move, without komi."""
    codes: NDArray[np.uint16]
    """(rows, size * size): the position before the move, as `planes.pxd` encodes it."""
    features: Float32Array
    policy: Float32Array | None = None
    """(rows, size * size): the probabilities at `policy_rank`."""


def _evaluate_batch(batch: Games, size: int, is_complete: bool, policy_rank: float | None) -> Columns:
    """Return the columns of `MoveColumns`, or if `is_complete` those of `SampleEvaluation`."""
    outputs = load_trunk(size).evaluate_games(batch, policy_rank)
    losses = load_point_loss_head(size).predict(outputs.features, outputs.starts)
    row, col = np.divmod(outputs.played.astype(np.int32), size)
    suggested_row, suggested_col = np.divmod(outputs.suggested.astype(np.int32), size)
    columns: Columns = {
        "game": np.repeat(np.arange(len(batch), dtype=np.int32), np.diff(outputs.starts)),
        "move_number": outputs.move_indices + 1,
        "row": row,
        "col": col,
        "suggested_row": suggested_row,
        "suggested_col": suggested_col,
        "point_loss": losses.point_loss,
        "mistake_probability": losses.mistake_probability,
    }
    if is_complete:
        columns |= {
            "improvement_probability": losses.improvement_probability,
            "score_lead": losses.score_lead,
            "codes": outputs.codes,
            "features": outputs.features,
        }
    return columns if policy_rank is None else columns | {"policy": outputs.policy}


def _evaluate_batches(
    sample: Games, *, is_complete: bool, policy_rank: float | None = None, workers: int | None
) -> Columns:
    """Evaluate a non-empty sample of one size on threads."""
    size = int(sample.sizes[0])
    _ = load_trunk(size).kernel  # loaded once here, not by each thread

    def evaluate_slice(batch: slice) -> Columns:
        columns = _evaluate_batch(sample[batch], size, is_complete, policy_rank)
        columns["game"] += batch.start
        return columns

    return _concatenate_columns(map_threads(evaluate_slice, sample.batches(BATCH_MOVES), workers))


def _concatenate_columns(parts: list[Columns]) -> Columns:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def evaluate_sample(
    sample: Games,
    game_indices: NDArray[np.intp] | None = None,
    *,
    policy_rank: float | None = None,
    workers: int | None = None,
) -> SampleEvaluation:
    """Run the network on a non-empty sample whose games all have one of `NETWORK_SIZES`.

    `game_indices` defaults to each game's index in `sample`. The result takes about 2 kB for each move,
    and 1.4 kB more with `policy_rank`.
    """
    columns = _evaluate_batches(sample, is_complete=True, policy_rank=policy_rank, workers=workers)
    return SampleEvaluation(
        sample=sample,
        size=int(sample.sizes[0]),
        game_indices=np.arange(len(sample)) if game_indices is None else game_indices,
        starts=np.searchsorted(columns["game"], np.arange(len(sample) + 1)).astype(np.int64),
        **columns,
    )


def evaluate_moves(
    games: GameSource, player: str | list[str] | None = None, *, workers: int | None = None
) -> MoveEvaluations:
    """Estimate the point loss of each stone that a player played on 19x19 or 9x9, and suggest a move.

    Parameters
    ----------
    games : Games, or anything that `read_games` takes
    player : str or list of str, optional
        The player's name or accounts. By default a sample's own sides, or else the player in most games.
    workers : int, optional
        The number of threads; by default one for each core. It does not affect the result.

    Returns
    -------
    MoveEvaluations
        One row for each stone. Games on other board sizes have no rows, and are listed in `problems`.

    Raises
    ------
    UnknownPlayerError
        If the player is in no game, or `player` is None and no player is in most games.
    NoUsableGamesError
        If the player has no 19x19 or 9x9 game.
    """
    games = to_games(games)
    sample, _ = select_sample(games, player)
    game_indices = games.get_indices(sample).astype(np.int32)
    parts = []
    for size in NETWORK_SIZES:
        if len(indices := np.flatnonzero(sample.sizes == size)):
            parts.append(columns := _evaluate_batches(sample[indices], is_complete=False, workers=workers))
            columns["game"] = game_indices[indices[columns["game"]]]
    if not parts:
        raise NoUsableGamesError("no game can be evaluated; the move network needs 19x19 or 9x9 games")
    columns = _concatenate_columns(parts)
    order = np.argsort(columns["game"], kind="stable")
    unsupported = [
        Problem(game.source, f"the move network does not support {game.size}x{game.size} boards")
        for game in sample[~np.isin(sample.sizes, NETWORK_SIZES)]
    ]
    return MoveEvaluations(
        **{name: column[order] for name, column in columns.items()}, problems=games.problems + unsupported
    )
