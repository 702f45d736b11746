"""Atomic writes, and versioned model files that hold no pickle."""

import json
import os
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gostyle.errors import FileFormatError

StrPath = str | os.PathLike[str]
Arrays = dict[str, NDArray[Any]]

MAX_SYMLINK_DEPTH = 40


class FileFormat(NamedTuple):
    """A kind of model file, with the version that is written. Every version from 1 up to it is read."""

    kind: str
    version: int


def find_descriptor(path: StrPath) -> int | None:
    """Return N if `path` is /dev/fd/N or a link to it, as /dev/stdout is, and None otherwise."""
    link, descriptor_directory = Path(path).absolute(), os.path.realpath("/dev/fd")
    for _ in range(MAX_SYMLINK_DEPTH):
        if link.name.isdecimal() and os.path.realpath(link.parent) == descriptor_directory:
            return int(link.name)
        if not link.is_symlink():
            break
        link = link.parent / link.readlink()
    return None


@contextmanager
def open_atomic(path: StrPath) -> Iterator[IO[bytes]]:
    """Open a temporary file that replaces `path` when the block exits without an exception."""
    if Path(path).exists():
        if (descriptor := find_descriptor(path)) is not None:  # reopening it would truncate `>> file`
            with os.fdopen(descriptor, "wb", closefd=False) as file:
                yield file
            return
        if not Path(path).is_file():  # a pipe or a device cannot be replaced
            with Path(path).open("wb") as file:
                yield file
            return
    target = Path(path).resolve()
    temporary = target.with_name(f".{os.urandom(8).hex()}.part")
    try:
        with temporary.open("xb") as file:
            if target.exists():
                temporary.chmod(target.stat().st_mode)
            yield file
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(target)
    except OSError as error:
        if error.filename == str(temporary):
            error.filename = os.fspath(path)
        raise
    finally:
        temporary.unlink(missing_ok=True)


def save_arrays(
    path: StrPath, file_format: FileFormat, header: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]
) -> None:
    """Write an uncompressed `.npz` file, with the format and `header` as JSON in its "header" array."""
    text = json.dumps({"format": f"gostyle {file_format.kind}", "version": file_format.version, **header})
    contents: dict[str, Any] = {"header": np.frombuffer(text.encode(), np.uint8), **arrays}
    with open_atomic(path) as file:
        np.savez(file, allow_pickle=False, **contents)


@contextmanager
def open_model_file(path: StrPath, file_format: FileFormat) -> Iterator[tuple[dict[str, Any], Arrays]]:
    """Yield the header and the arrays of a file that `save_arrays` wrote.

    `header["version"]` tells the caller which migrations to apply. An exception that the caller raises
    inside the block, while it validates the arrays, is converted to FileFormatError.
    """
    kind = file_format.kind
    with Path(path).open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                members = archive.infolist()
                if sum(member.file_size for member in members) > os.fstat(file.fileno()).st_size:
                    raise ValueError("it is compressed or truncated")
                arrays = {
                    member.filename.removesuffix(".npy"): np.lib.format.read_array(archive.open(member))
                    for member in members
                }
            header = json.loads(arrays.pop("header").tobytes())
            if header["format"] != f"gostyle {kind}":
                raise FileFormatError(f"{path} is not a gostyle {kind}: it says it is a {header['format']!r}")
            if header["version"] > file_format.version:
                raise FileFormatError(
                    f"{path} has format version {header['version']}; upgrade gostyle to read it"
                )
            yield header, arrays
        except FileFormatError:
            raise
        except Exception as error:  # zipfile and NumPy raise many exception types on damaged input
            raise FileFormatError(f"{path} is damaged, or is not a gostyle {kind} ({error})") from error
