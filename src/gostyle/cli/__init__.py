"""The `gostyle` command: a thin shell over the API.

A command is an entry in `COMMANDS` and a module of that name with `add_arguments(parser)` and `run(args)`.
Only the command that runs is imported. It reports invalid input by raising GostyleError or OSError, and may
return an exit status. Its file arguments have the type `InputPath` or `OutputPath`, and are checked here.
"""

import argparse
import io
import os
import signal
import sys
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from typing import NoReturn

import gostyle
from gostyle.cli.errors import UsageError, report_error
from gostyle.cli.text import print_diagnostic
from gostyle.errors import GostyleError
lazy from gostyle.cli.output_checks import check_file_arguments

COMMANDS = {
    "fetch": "download a player's games from OGS",
    "analyze": "tell a player's rank, style and habits",
    "players": "list who is in the games, with their recorded or estimated ranks",
    "compare": "compare two players, and suggest a handicap",
    "openings": "show a player's usual first moves and corner sequences",
    "search": "find a position in the games, with its continuations",
    "scan": "write the patterns of every move, or a pattern vector for each player",
    "map": "draw a map of the players, in groups of those who play alike",
    "train": "learn a rank scale of your own from ranked games",
}

EXIT_FAILURE, EXIT_USAGE, EXIT_BROKEN_PIPE = 1, 2, 141
EXIT_SIGNAL_BASE = 128
_TERMINATION_SIGNALS = [number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP")]


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(message)


class _TerminationRequest(KeyboardInterrupt):
    def __init__(self, signal_number: int) -> None:
        self.signal_number = signal_number


def _build_main_parser() -> _Parser:
    parser = _Parser(
        prog="gostyle",
        usage="gostyle [--version] COMMAND ...",
        description="Rank, style and habits of Go players from their game records.\n\ncommands:\n"
        + "\n".join(f"  {name:10} {summary}" for name, summary in COMMANDS.items()),
        epilog="gostyle COMMAND --help describes a command.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="store_true", help="show the version and exit")
    parser.add_argument("command", nargs="?", choices=COMMANDS, metavar="COMMAND", help=argparse.SUPPRESS)
    return parser


def _run_command(argv: Sequence[str]) -> int:
    if not argv or argv[0] not in COMMANDS:
        parser = _build_main_parser()
        if parser.parse_args(argv[:1]).version:
            print(f"gostyle {gostyle.__version__}")
        else:
            parser.print_help()
        return 0
    command = import_module(f"gostyle.cli.{argv[0]}")
    parser = _Parser(prog=f"gostyle {argv[0]}", description=command.__doc__)
    command.add_arguments(parser)
    args = parser.parse_intermixed_args(argv[1:])
    check_file_arguments(args)
    return command.run(args) or 0


@contextmanager
def _interrupt_on_termination() -> Iterator[None]:
    """Make SIGTERM and SIGHUP unwind the stack as Ctrl-C does, so that temporary files are removed."""

    def raise_request(signal_number: int, _: object) -> NoReturn:
        raise _TerminationRequest(signal_number)

    is_main_thread = threading.current_thread() is threading.main_thread()
    handled = [n for n in _TERMINATION_SIGNALS if is_main_thread and signal.getsignal(n) is signal.SIG_DFL]
    for number in handled:
        signal.signal(number, raise_request)
    try:
        yield
    finally:
        for number in handled:
            signal.signal(number, signal.SIG_DFL)


def _flush_or_discard_stdout() -> None:
    """Flush standard output. On failure redirect it, or the flush at interpreter exit would raise again."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    argv = sys.argv[1:] if argv is None else argv
    # gostyle runs its own threads. OpenBLAS's threads busy-wait, which is 20 times slower on a busy machine.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # read when NumPy loads, which is later
    for name in ("stdin", "stdout", "stderr"):
        if getattr(sys, name) is None:  # closed by the caller, as with `2>&-`
            setattr(sys, name, open(os.devnull, "r+"))  # noqa: PTH123, SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with _interrupt_on_termination(), warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: print_diagnostic(f"warning: {message}")
            status = _run_command(argv)
        sys.stdout.flush()
    except SystemExit as exit_request:  # from --help
        return int(exit_request.code or 0)
    except _TerminationRequest as request:
        return EXIT_SIGNAL_BASE + request.signal_number
    except KeyboardInterrupt:
        return EXIT_SIGNAL_BASE + signal.SIGINT
    except BrokenPipeError:
        return EXIT_BROKEN_PIPE
    except (GostyleError, OSError, MemoryError) as error:
        program = f"gostyle {argv[0]}" if argv and argv[0] in COMMANDS else "gostyle"
        report_error(error, program, as_json="--json" in argv)  # `argv`, since parsing may have failed
        return EXIT_USAGE if isinstance(error, UsageError) else EXIT_FAILURE
    finally:
        _flush_or_discard_stdout()
    return status
