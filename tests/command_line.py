"""Runs the `gostyle` command for tests."""

import io
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any, NamedTuple

from gostyle.cli import main

EXAMPLES = Path(__file__).with_name("gnugo_games")  # fixed inputs: saved models have expected results on them


class CommandResult(NamedTuple):
    status: int
    out: str
    err: str


def run_gostyle(*args: object, encoding: str = "utf-8") -> CommandResult:
    """Run the command in this process, with a standard output that has `encoding`."""
    out, err = io.TextIOWrapper(io.BytesIO(), encoding, newline="\n"), io.StringIO()
    with redirect_stdout(out), redirect_stderr(err):
        status = main([str(arg) for arg in args])
    return CommandResult(status, out.buffer.getvalue().decode(), err.getvalue())


def start_gostyle(*args: object, **popen_options: Any) -> subprocess.Popen:
    """Start the command as a subprocess."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([sys.executable, "-m", "gostyle", *map(str, args)], **pipes | popen_options)


def assert_refused(result: CommandResult, *expected_substrings: str) -> None:
    """Assert a non-zero status, no output, and one error line that contains each substring."""
    assert result.status != 0
    assert not result.out
    assert len(result.err.splitlines()) == 1, result.err
    assert all(substring in result.err for substring in expected_substrings), result.err
