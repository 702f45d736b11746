"""How the command line reports an error."""

import json
from contextlib import suppress

from gostyle.cli.text import print_diagnostic
from gostyle.errors import GostyleError


class UsageError(GostyleError):
    """The arguments are invalid, whatever the files contain."""


def _format_error(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename is not None else error.strerror
    return "there is not enough memory" if isinstance(error, MemoryError) else str(error)


def report_error(error: Exception, program: str, *, as_json: bool) -> None:
    """Print one line on standard error, and if `as_json` also an object on standard output."""
    message = _format_error(error)
    if isinstance(error, UsageError):
        print_diagnostic(f"{program}: {message} (see {program} --help)")
    else:
        print_diagnostic(f"gostyle: {message}")
    if as_json:
        with suppress(OSError):  # the error may be that standard output cannot be written
            print(json.dumps({"error": {"type": type(error).__name__, "message": message}}, indent=2))
