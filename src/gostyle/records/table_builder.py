"""Accumulates parsed games and problems into a `GameTable`."""

from gostyle._core.records.sgf import Reader
from gostyle.records.table import GameTable, Problem, SourceFile


class TableBuilder:
    def __init__(self) -> None:
        self._reset()

    def _reset(self) -> None:
        self._reader = Reader()
        self._files: list[SourceFile] = []
        self._problems: list[Problem] = []
        self._problem_roots: dict[str, None] = {}

    def __len__(self) -> int:
        return len(self._reader)

    def add_problem(self, root: str, source: str, reason: str) -> None:
        self._problems.append(Problem(source, reason))
        self._problem_roots[root] = None

    def add_sgf(
        self, root: str, name: str, sgf: bytes, first_ordinal: int = 0, has_more: bool = False
    ) -> tuple[int, int]:
        """Parse a chunk of UTF-8 SGF from the file `name`, and return its record count and problem count.

        `first_ordinal` records of the file precede the chunk, and `has_more` is true if any follow it.
        """
        record_count, errors = self._reader.feed(sgf, len(self._files), first_ordinal)
        self._files.append(file := SourceFile(name, has_more or first_ordinal + record_count > 1, root))
        for ordinal, reason in errors:
            self.add_problem(root, file.format_source(ordinal), reason)
        return record_count, len(errors)

    def build(self) -> tuple[GameTable, list[Problem]]:
        """Return the accumulated table and problems, and reset the builder."""
        result = GameTable(*self._reader.finish(), self._files, tuple(self._problem_roots)), self._problems
        self._reset()
        return result
