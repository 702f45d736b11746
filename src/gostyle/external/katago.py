"""A client for the JSON analysis protocol of KataGo (https://github.com/lightvector/KataGo)."""

import json
import os
import subprocess
import tempfile
import threading
import time
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import IO, Any, Self

from gostyle.errors import GostyleError

type Point = tuple[int, int]
type Reply = dict[str, Any]

GTP_COLUMNS = "ABCDEFGHJKLMNOPQRSTUVWXYZ"
DEFAULT_TIMEOUT_SECONDS = 300.0  # a GPU build tunes its kernels for minutes on its first run
EXIT_TIMEOUT_SECONDS = 2.0
PENDING_POSITIONS_PER_THREAD = 64
MAX_LINE_BYTES = 1 << 22
MAX_QUOTE_LENGTH = 400
DIAGNOSTIC_LINE_COUNT = 3


class KataGoError(GostyleError):
    """KataGo could not be started, exited, rejected a query or timed out."""


def format_point(point: Point | None, size: int) -> str:
    """Return the GTP coordinates of (row, col), or "pass" for None."""
    return "pass" if point is None else f"{GTP_COLUMNS[point[1]]}{size - point[0]}"


def parse_point(text: str, size: int) -> Point | None:
    """Return the (row, col) of GTP coordinates, or None for "pass". Raises ValueError for other text."""
    if text == "pass":
        return None
    row, col = size - int(text[1:]), GTP_COLUMNS.index(text[:1])
    if not (0 <= row < size and col < size):
        raise ValueError(f"{text!r} is not on a board of size {size}")
    return row, col


@dataclass(frozen=True)
class Query:
    """Positions of one game to analyze. A move is ("B" or "W", (row, col) or None for a pass)."""

    moves: Sequence[tuple[str, Point | None]]
    size: int = 19
    initial_stones: Sequence[tuple[str, Point]] = ()
    turns: Sequence[int] | None = None
    """For each position, the number of `moves` played before it. By default, the final position."""
    visits: int = 1
    komi: float = 6.5
    rules: str = "japanese"
    include_policy: bool = False
    options: Mapping[str, Any] = field(default_factory=dict)
    """Further fields of the protocol, such as "initialPlayer"."""

    def get_turns(self) -> list[int]:
        """Return the distinct turns in ascending order, which is the order of the replies."""
        return [len(self.moves)] if self.turns is None else sorted(set(map(int, self.turns)))

    def serialize(self, query_id: str) -> bytes:
        """Return the query as one line of JSON."""
        fields = {
            "id": query_id,
            "moves": [[color, format_point(point, self.size)] for color, point in self.moves],
            "initialStones": [
                [color, format_point(point, self.size)] for color, point in self.initial_stones
            ],
            "analyzeTurns": self.get_turns(),
            "boardXSize": self.size,
            "boardYSize": self.size,
            "maxVisits": self.visits,
            "komi": self.komi,
            "rules": self.rules,
            "includePolicy": self.include_policy,
            **self.options,
        }
        return json.dumps(fields).encode() + b"\n"


@dataclass
class _PendingQuery:
    turns: list[int]
    replies: dict[int, Reply] = field(default_factory=dict)


class KataGoClient:
    """A context manager that runs `program analysis`. Scores and win rates in replies are Black's.

    Parameters
    ----------
    program : str or path
        The executable, or its name on PATH.
    model : str or path
        KataGo's network file.
    threads : int
        The number of positions analyzed in parallel.
    timeout : float
        The maximum wait for the next reply, in seconds.
    max_size : int
        The largest board size in any query. The network's cost is that of this size.
    settings : mapping, optional
        Further entries of KataGo's configuration file, which override the client's.

    Raises
    ------
    KataGoError
        On entry, if `model` is not a file or `program` cannot be started.
    """

    def __init__(
        self,
        program: str | os.PathLike[str],
        model: str | os.PathLike[str],
        *,
        threads: int = 1,
        timeout: float = DEFAULT_TIMEOUT_SECONDS,
        max_size: int = 19,
        settings: Mapping[str, object] | None = None,
    ) -> None:
        self._program, self._model = os.fspath(program), os.fspath(model)
        self._timeout, self._max_pending_positions = timeout, PENDING_POSITIONS_PER_THREAD * threads
        self._settings = {
            "numAnalysisThreads": threads,
            "numSearchThreadsPerAnalysisThread": 1,
            "numEigenThreadsPerModel": threads,
            "nnMaxBatchSize": threads,
            "nnCacheSizePowerOfTwo": 16,
            "nnMutexPoolSizePowerOfTwo": 12,
            "nnRandomize": "false",
            "maxBoardXSizeForNNBuffer": max_size,
            "maxBoardYSizeForNNBuffer": max_size,
            "reportAnalysisWinratesAs": "BLACK",
            **(settings or {}),
        }
        self._query_ids = map(str, count())

    def __enter__(self) -> Self:
        if not Path(self._model).is_file():
            raise KataGoError(f"the KataGo model {self._model!r} is not a file")
        with ExitStack() as stack:
            config = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="gostyle-")), "analysis.cfg")
            config.write_text("".join(f"{key}={value}\n" for key, value in self._settings.items()), "utf-8")
            arguments = ["analysis", "-config", str(config), "-model", self._model, "-quit-without-waiting"]
            pipe = subprocess.PIPE
            try:
                process = subprocess.Popen([self._program, *arguments], stdin=pipe, stdout=pipe, stderr=pipe)
            except OSError as error:
                raise KataGoError(f"cannot start KataGo {self._program!r}: {error.strerror}") from error
            self._process = process
            self._input_lines: SimpleQueue[bytes] = SimpleQueue()
            self._output_lines: SimpleQueue[bytes] = SimpleQueue()
            self._diagnostics: deque[bytes] = deque(maxlen=DIAGNOSTIC_LINE_COUNT)
            stack.callback(self._stop_process)
            # One thread for each pipe, so that a full pipe blocks neither the others nor the timeout.
            self._pipe_threads = [
                threading.Thread(target=self._write_input, args=[process.stdin], daemon=True),
                threading.Thread(target=self._read_output, args=[process.stdout], daemon=True),
                threading.Thread(target=self._read_diagnostics, args=[process.stderr], daemon=True),
            ]
            for thread in self._pipe_threads:
                thread.start()
            self._exit_stack = stack.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        self._exit_stack.close()

    def analyze(self, queries: Iterable[Query], *, skip_illegal: bool = False) -> Iterator[list[Reply]]:
        """Stream the queries to KataGo, with a bounded number of positions pending.

        Parameters
        ----------
        queries : iterable of Query
        skip_illegal : bool
            If true, a query with a move that KataGo finds illegal yields an empty list.

        Yields
        ------
        list of dict
            For each query in order, KataGo's replies in ascending order of "turnNumber".

        Raises
        ------
        KataGoError
            If KataGo exits, rejects a query, violates the protocol or exceeds the timeout.
        """
        pending: dict[str, _PendingQuery] = {}
        position_count = 0
        for query in queries:
            query_id = next(self._query_ids)
            pending[query_id] = _PendingQuery(turns := query.get_turns())
            position_count += len(turns)
            if turns:
                self._input_lines.put(query.serialize(query_id))
            while len(pending) > 1 and position_count > self._max_pending_positions:
                position_count -= len(next(iter(pending.values())).turns)
                yield self._wait_for_oldest(pending, skip_illegal)
        while pending:
            yield self._wait_for_oldest(pending, skip_illegal)

    def _wait_for_oldest(self, pending: dict[str, _PendingQuery], skip_illegal: bool) -> list[Reply]:
        oldest_id, oldest = next(iter(pending.items()))
        deadline = time.monotonic() + self._timeout
        while len(oldest.replies) < len(oldest.turns):
            reply = self._receive_reply(deadline)
            query = pending.get(str(reply.get("id")))
            if "error" in reply:
                if not (skip_illegal and query and str(reply["error"]).startswith("Illegal move")):
                    subject = f" (field {_quote_text(reply['field'])})" if "field" in reply else ""
                    raise KataGoError(f"KataGo rejected a query: {_quote_text(reply['error'])}{subject}")
                query.turns = []
            elif query and "warning" not in reply:
                turn = reply.get("turnNumber")
                if turn not in query.turns or turn in query.replies or "rootInfo" not in reply:
                    raise KataGoError(f"KataGo sent an unexpected reply: {_quote_text(reply)}")
                query.replies[turn] = reply
                deadline = time.monotonic() + self._timeout
        del pending[oldest_id]
        return [oldest.replies[turn] for turn in oldest.turns]

    def _receive_reply(self, deadline: float) -> Reply:
        try:
            line = self._output_lines.get(timeout=max(deadline - time.monotonic(), 0))
        except Empty:
            line = None
        if line is None or time.monotonic() > deadline:
            raise KataGoError(f"KataGo sent no result within the timeout of {self._timeout:g} seconds")
        if not line:
            self._output_lines.put(line)  # later calls also see the end of the output
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(EXIT_TIMEOUT_SECONDS)
            self._stop_process()
            diagnostics = b" ".join(self._diagnostics).decode(errors="replace")[-MAX_QUOTE_LENGTH:]
            cause = f": {_quote_text(diagnostics)}" if diagnostics else ""
            raise KataGoError(f"KataGo exited with status {self._process.returncode}{cause}")
        with suppress(ValueError, RecursionError):
            if isinstance(reply := json.loads(line), dict):
                return reply
        text = line.decode(errors="replace").strip()
        raise KataGoError(f"{self._program!r} wrote {_quote_text(text)}, which is not KataGo's JSON protocol")

    def _stop_process(self) -> None:
        # Closing the input also ends a KataGo that `program` started as a child, as an AppImage does.
        self._input_lines.put(b"")
        self._process.kill()
        self._process.wait()
        deadline = time.monotonic() + EXIT_TIMEOUT_SECONDS
        for thread in self._pipe_threads:
            thread.join(max(deadline - time.monotonic(), 0))

    def _write_input(self, pipe: IO[bytes]) -> None:
        with suppress(OSError), pipe:  # `_receive_reply` reports the exit that breaks the pipe
            for line in iter(self._input_lines.get, b""):
                pipe.write(line)
                pipe.flush()

    def _read_output(self, pipe: IO[bytes]) -> None:
        with pipe:
            while line := pipe.readline(MAX_LINE_BYTES):
                self._output_lines.put(line)
        self._output_lines.put(b"")

    def _read_diagnostics(self, pipe: IO[bytes]) -> None:
        with pipe:
            while line := pipe.readline(MAX_LINE_BYTES):
                if not line.isspace():
                    self._diagnostics.append(line.strip())


def _quote_text(value: object) -> str:
    """Return `value` as quoted text of bounded length, with control characters escaped."""
    return repr(str(value)[:MAX_QUOTE_LENGTH])
