"""Refuses outputs that would overwrite an input, a game record or each other, before any work is done."""

import argparse
import errno
import os
import stat
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO

from gostyle.cli.arguments import InputPath, OutputPath
from gostyle.cli.errors import UsageError
from gostyle.records.io.sources import has_supported_extension
from gostyle.records.read import list_files, read_games
lazy from gostyle.storage import find_descriptor

type FileId = tuple[int, int]
"""The device and inode numbers, which all names and links of a file share."""

STANDARD_STREAM = "-"
_STDOUT_DESCRIPTOR = 1
_INSPECTED_BYTES = 1 << 16
_OWN_SGF_MARKER = b"AP[gostyle"


def _get_file_id(file: str | IO[str]) -> FileId | None:
    """Return None unless `file` is an existing regular file."""
    try:
        status = Path(file).stat() if isinstance(file, str) else os.fstat(file.fileno())
    except OSError, ValueError:
        return None
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None


def is_standard_output(path: str | None) -> bool:
    """Return whether `path` is "-", /dev/stdout, or the file to which standard output is redirected."""
    if path is None:
        return False
    if path == STANDARD_STREAM or find_descriptor(path) == _STDOUT_DESCRIPTOR:
        return True
    return (file_id := _get_file_id(path)) is not None and file_id == _get_file_id(sys.stdout)


def get_paths[T](args: argparse.Namespace, path_type: type[T]) -> list[T]:
    """Return the values of all arguments that have `path_type`."""
    value_lists = (value if isinstance(value, list) else [value] for value in vars(args).values())
    return [value for values in value_lists for value in values if isinstance(value, path_type)]


def check_file_arguments(args: argparse.Namespace) -> None:
    """Check the `OutputPath` arguments, and standard output, against the `InputPath` arguments."""
    inputs, outputs = get_paths(args, InputPath), get_paths(args, OutputPath)
    if getattr(args, "all", False):  # the outputs are directories, and the command checks its files
        outputs = []
    if (stdout_id := _get_file_id(sys.stdout)) is not None:
        for path in inputs:
            if _get_input_id(path) == stdout_id:
                raise UsageError(f"standard output is redirected to the input {path}")
    writes_data_to_stdout = getattr(args, "json", False) or getattr(args, "output", "") is None
    check_outputs([*outputs, STANDARD_STREAM] if writes_data_to_stdout else outputs, inputs)


def check_outputs(outputs: Sequence[str], inputs: Sequence[str]) -> None:
    """Raise UsageError if writing `outputs` would lose data, and OSError if one cannot be created."""
    if sum(map(is_standard_output, outputs)) > 1:
        raise UsageError("only one output can go to standard output")
    targets: dict[FileId | str, str] = {}
    for path in outputs:
        if path == STANDARD_STREAM:
            continue
        _check_creatable(path)
        file_id = _get_file_id(path)
        if file_id is None and Path(path).exists():  # a device or a pipe
            continue
        if (target := file_id or os.path.normcase(os.path.realpath(path))) in targets:
            raise UsageError(f"the outputs {targets[target]} and {path} are the same file")
        targets[target] = path
    if existing := {target: path for target, path in targets.items() if not isinstance(target, str)}:
        for input_path in _iter_input_files(inputs):
            if (input_id := _get_input_id(input_path)) in existing:
                raise UsageError(f"the output {existing[input_id]} would overwrite the input {input_path}")
    for path in existing.values():
        if find_descriptor(path) is None and _is_game_record(Path(path)):
            raise UsageError(f"{path} looks like a game record or archive, so it is not overwritten")


def _get_input_id(path: str) -> FileId | None:
    return _get_file_id(sys.stdin if path == STANDARD_STREAM else path)


def _iter_input_files(inputs: Iterable[str]) -> Iterator[str]:
    for path in inputs:
        yield from list_files(path) if path != STANDARD_STREAM and Path(path).is_dir() else [path]


def _check_creatable(path: str) -> None:
    if Path(path).is_dir():
        raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), path or ".")
    if not Path(path).parent.is_dir():
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path)


def _is_game_record(path: Path) -> bool:
    """Return whether `path` has the name or the content of a record that gostyle did not write.

    The shell expands `-o *.sgf` to `-o first.sgf second.sgf ...`, so such a file need not be an input.
    """
    with path.open("rb") as file:
        start = file.read(_INSPECTED_BYTES)
    if not start or _OWN_SGF_MARKER in start:
        return False
    return has_supported_extension(path.name) or bool(read_games(start).n_moves.any())
