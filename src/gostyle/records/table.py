"""Column storage of a collection. `Games` and `Game` are views of it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gostyle._core.records.sgf import FIELDS, GAME_DTYPE
from gostyle._core.replay import Replay
from gostyle.records.fields import unescape_text
from gostyle.records.players import ParsedPlayers, PlayerIndex, build_player_index, parse_players

Indices = NDArray[np.intp]


@dataclass(frozen=True)
class Problem:
    """A file or record that could not be read in full: its `source`, and the `reason`."""

    source: str
    reason: str

    def __str__(self) -> str:
        return f"{self.source}: {self.reason}"


class SourceFile(NamedTuple):
    name: str
    has_multiple_records: bool
    root: str
    """The argument of `read_games` in which the file was found: a prefix of `name`."""

    def format_source(self, ordinal: int) -> str:
        """Return the file's name, with the 1-based record number if it has multiple records."""
        return f"{self.name}#{ordinal + 1}" if self.has_multiple_records else self.name


@dataclass(frozen=True, eq=False, repr=False)
class GameTable:
    """Two bytes for each move, one row for each game, and each distinct header text once."""

    events: NDArray[np.uint16]
    rows: NDArray[np.void]  # of `sgf.GAME_DTYPE`
    texts: list[str]
    files: list[SourceFile]
    problem_roots: tuple[str, ...] = ()
    """The roots of the files with problems, which may have no rows."""

    def __post_init__(self) -> None:
        # Dask unpickles an array inside its receive buffer, at any alignment.
        object.__setattr__(self, "events", np.require(self.events, requirements=["C", "ALIGNED"]))

    def __reduce__(self) -> tuple[Any, ...]:
        return GameTable, (self.events, self.rows, self.texts, self.files, self.problem_roots)

    def get_column(self, name: str, index: Indices) -> NDArray[Any]:
        return self.rows[name][index]

    def get_text_codes(self, field: str, index: Indices) -> NDArray[np.int32]:
        return self.rows["fields"][index, FIELDS.index(field)]

    def get_text(self, field: str, row: int) -> str:
        return unescape_text(self.texts[self.rows["fields"][row, FIELDS.index(field)]])

    def parse_texts(self, codes: NDArray[np.int32], parse: Callable[[str], Any], dtype: Any) -> NDArray[Any]:
        """Return `parse` of the text of each of `codes`, with one call for each distinct text."""
        unique_codes, inverse = np.unique(codes, return_inverse=True)
        values = [parse(unescape_text(self.texts[code])) for code in unique_codes.tolist()]
        return np.array(values, dtype)[inverse]

    def parse_players(self, index: Indices | slice) -> ParsedPlayers:
        return parse_players(self.rows["fields"][index, :4], self.texts)

    def format_sources(self, index: Indices) -> list[str]:
        locations = zip(
            self.get_column("file", index).tolist(), self.get_column("ordinal", index).tolist(), strict=True
        )
        return [self.files[file].format_source(ordinal) for file, ordinal in locations]

    def build_replay(self, index: Indices) -> Replay:
        return Replay(self.events, *(self.get_column(name, index) for name in ("start", "stop", "size")))

    def copy_rows(self, index: Indices) -> GameTable:
        """Return a table with only the rows in `index`, which shares no memory with this one."""
        rows = self.rows[index]
        spans = zip(rows["start"].tolist(), rows["stop"].tolist(), strict=True)
        events = np.concatenate([self.events[:0], *(self.events[start:stop] for start, stop in spans)])
        lengths = rows["stop"] - rows["start"]
        rows["stop"] = np.cumsum(lengths)
        rows["start"] = rows["stop"] - lengths
        texts, codes = np.unique(rows["fields"].ravel(), return_inverse=True)
        rows["fields"] = codes.reshape(-1, len(FIELDS))
        files, rows["file"] = np.unique(rows["file"], return_inverse=True)
        return GameTable(
            events, rows, [self.texts[i] for i in texts], [self.files[i] for i in files], self.problem_roots
        )

    @staticmethod
    def join(tables: Sequence[GameTable]) -> GameTable:
        """Return one table with the rows of all `tables`, in order."""
        if len(tables) == 1:
            return tables[0]
        rows = np.empty(sum(len(table.rows) for table in tables), GAME_DTYPE)
        codes: dict[str, int] = {}
        files: list[SourceFile] = []
        n_rows = n_events = 0
        for table in tables:
            part = rows[n_rows : n_rows + len(table.rows)]
            part[:] = table.rows
            part["start"] += n_events
            part["stop"] += n_events
            part["file"] += len(files)
            recoded = np.array([codes.setdefault(text, len(codes)) for text in table.texts], np.int32)
            part["fields"] = recoded[part["fields"]]
            files += table.files
            n_rows += len(part)
            n_events += len(table.events)
        events = np.concatenate([np.empty(0, np.uint16), *(table.events for table in tables)])
        problem_roots = dict.fromkeys(root for table in tables for root in table.problem_roots)
        return GameTable(events, rows, list(codes), files, tuple(problem_roots))

    @cached_property
    def player_index(self) -> PlayerIndex:
        return build_player_index(self.parse_players(slice(None)))
