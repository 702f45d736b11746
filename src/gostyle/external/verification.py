"""Verifies the candidates of a review with the user's own KataGo."""

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from numbers import Integral, Real

import numpy as np

from gostyle._core.common.threads import resolve_workers
from gostyle.analysis.review import ReviewMove, estimate_komi
from gostyle.errors import GostyleError
from gostyle.external.katago import (
    DEFAULT_TIMEOUT_SECONDS,
    KataGoClient,
    KataGoError,
    Query,
    Reply,
    parse_point,
)
from gostyle.records.game import Game
from gostyle.records.games import Games
from gostyle.storage import StrPath

MIN_CONFIRMED_LOSS_POINTS = 2.0
MAX_CONTINUATION_MOVES = 8
MAX_ABS_KOMI = 150.0  # KataGo's limit
MAX_THREADS = 16  # about the positions of one round; a thread of the CPU build has its own buffers


@dataclass(frozen=True)
class KataGo:
    """The user's KataGo, for the `katago` parameter of `analyze`. It runs only during that call.

    Parameters
    ----------
    program : str or path
        The executable, or its name on PATH.
    model : str or path
        KataGo's network file.
    visits : int
        The size of the search in each position; at least 2.
    timeout : float
        The maximum wait for one position, in seconds, including KataGo's start.

    Raises
    ------
    GostyleError
        If `visits` or `timeout` is out of range.
    """

    program: StrPath
    model: StrPath
    _: KW_ONLY
    visits: int = 24
    timeout: float = DEFAULT_TIMEOUT_SECONDS

    def __post_init__(self) -> None:
        if not isinstance(self.visits, Integral) or self.visits < 2:
            raise GostyleError(f"visits must be an integer >= 2, got {self.visits!r}")
        if not isinstance(self.timeout, Real) or not 0 < self.timeout < math.inf:
            raise GostyleError(f"timeout must be a finite number of seconds > 0, got {self.timeout!r}")

    def verify_moves(
        self, candidates: Sequence[ReviewMove], count: int, *, workers: int | None = None
    ) -> list[ReviewMove]:
        """Check `candidates` in order, until KataGo has confirmed `count` of them.

        Parameters
        ----------
        candidates : sequence of ReviewMove
        count : int
        workers : int, optional
            The number of positions searched in parallel; by default one for each core.

        Returns
        -------
        list of ReviewMove
            The moves that lose 2 points or more, the largest loss first, with KataGo's loss, move and
            continuation. If they are fewer than `count`, the candidates whose game KataGo cannot replay
            follow unchanged.

        Raises
        ------
        KataGoError
            If KataGo cannot be started, exits, rejects a query or exceeds the timeout.
        """
        confirmed: list[ReviewMove] = []
        is_replayable = [not _has_later_setup(move.game) for move in candidates]
        pending = [move for move, flag in zip(candidates, is_replayable, strict=True) if flag]
        unchecked = [move for move, flag in zip(candidates, is_replayable, strict=True) if not flag]
        threads = min(resolve_workers(workers), MAX_THREADS)
        max_size = max((move.game.size for move in candidates), default=19)
        with KataGoClient(
            self.program, self.model, threads=threads, timeout=self.timeout, max_size=max_size
        ) as client:
            while pending and (missing_count := count - len(confirmed)) > 0:
                batch, pending = pending[:missing_count], pending[missing_count:]
                queries = (_build_query(move, int(self.visits)) for move in batch)
                for move, replies in zip(batch, client.analyze(queries, skip_illegal=True), strict=True):
                    if not replies:
                        unchecked.append(move)
                    elif verified := _confirm_move(move, *replies):
                        confirmed.append(verified)
        return (sorted(confirmed, key=lambda move: -move.point_loss) + unchecked)[:count]


def _has_later_setup(game: Game) -> bool:
    """Return whether stones were added or removed after the first move, which a query cannot express."""
    replayed = Games.from_moves([{"moves": game.moves, "setup": game.setup, "size": game.size}])
    return not len(replayed) or not np.array_equal(replayed[0].final_board(), game.final_board())


def _build_query(move: ReviewMove, visits: int) -> Query:
    """Return the query for the positions before and after `move`."""
    game = move.game
    return Query(
        moves=game.moves[: move.move_number],
        size=game.size,
        initial_stones=game.setup,
        turns=[move.move_number - 1, move.move_number],
        visits=visits,
        komi=round(2 * min(max(estimate_komi(game), -MAX_ABS_KOMI), MAX_ABS_KOMI)) / 2,
    )


def _confirm_move(move: ReviewMove, before: Reply, after: Reply) -> ReviewMove | None:
    """Return `move` with KataGo's findings, or None if KataGo refutes it."""
    try:
        best = min(before["moveInfos"], key=lambda info: info["order"])
        continuation = tuple(
            parse_point(text, move.game.size) for text in best["pv"][:MAX_CONTINUATION_MOVES]
        )
        suggested = continuation[0]
        black_loss = float(best["scoreLead"] - after["rootInfo"]["scoreLead"])
    except (LookupError, TypeError, ValueError) as error:
        raise KataGoError(f"KataGo's reply has no valid move or score ({error!r})") from error
    loss = black_loss if move.color == "B" else -black_loss
    if suggested is None or suggested == move.played or not loss >= MIN_CONFIRMED_LOSS_POINTS:
        return None
    return replace(
        move, suggested=suggested, point_loss=round(loss, 1), verified=True, continuation=continuation
    )
