"""Errors raised while one file is read. Each is reported as a `Problem`, and never reaches the caller."""

MAX_DETAIL_LENGTH = 200
"""Characters of a library's error message that a reason quotes."""
_ZSTD_WINDOW_ERROR = "Frame requires too much memory"  # ZstdError has no error code


class UnreadableFileError(Exception):
    """The file is unsupported or exceeds a limit. The message is the reason of its `Problem`."""


def describe_error(error: Exception) -> str:
    """Return the reason of the `Problem` that reports `error`."""
    if isinstance(error, UnreadableFileError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"the file cannot be read: {error.strerror}"
    if _ZSTD_WINDOW_ERROR in str(error):
        return "the Zstandard window is larger than the limit of 128 MB; unpack it with zstd -d --long=31"
    if isinstance(error, MemoryError):
        return "there is not enough memory to read the file"
    return f"the file is damaged or cut off ({str(error)[:MAX_DETAIL_LENGTH] or type(error).__name__})"
