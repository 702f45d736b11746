"""Pachi's text formats: spatial dictionaries and patternspecs."""

import re
import warnings
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gostyle._core.patterns.lines import StringTable, join_rows
from gostyle._core.patterns.scan import FLAGS
from gostyle._core.shapes import OFFSETS, POINTS_WITHIN
from gostyle.errors import FileFormatError
from gostyle.patterns.keys import MAX_RADIUS, RADII, SYMBOLS, Keys, Offset, pack_points, unpack
from gostyle.patterns.scan import Column, Scan
from gostyle.storage import StrPath, open_atomic

MIN_RADIUS = 3
"""The minimum radius that Pachi accepts in a version 1.1 dictionary."""
MAX_BORDER = 4
"""The maximum edge distance that is a feature."""

Entries = tuple[Keys, NDArray[np.uint8], NDArray[np.int64]]
"""Keys, radii and ids."""

_DISTANCES = range(3 * 24 + 1)  # up to that between opposite corners of the largest board
_FLAG_NAMES = {
    "capture": b"capture",
    "atari_escape": b"atariescape",
    "self_atari": b"selfatari",
    "atari": b"atari",
}
_POINT_ORDER = re.compile(r"#\s*Point order:\s*d=\d+(.*)")
_ENTRY = re.compile(r"(\d{1,18})\s+(\d{1,3})\s+\.([.XO#]*)(?:\s.*)?")
_STATES = bytes.maketrans(SYMBOLS.encode(), bytes(range(4)))
_CHUNK_ROWS = 1 << 14


def read_dictionary(path: StrPath) -> Entries:
    """Parse the dictionary at `path`. Raise FileFormatError if it is not in Pachi's format."""
    order: list[Offset] = []
    ids, radii, points = [], [], bytearray()
    skipped = 0
    with Path(path).open(encoding="utf-8-sig", errors="replace") as file:
        for line_number, line in enumerate(map(str.strip, file), 1):
            if header := _POINT_ORDER.match(line):
                order += [(int(y), int(x)) for x, y in re.findall(r"(-?\d{1,3}),(-?\d{1,3})", header[1])]
            elif line and not line.startswith("#"):
                entry = _ENTRY.fullmatch(line)
                if entry and int(entry[2]) not in RADII:
                    skipped += 1
                    continue
                if not entry or len(entry[3]) != POINTS_WITHIN[int(entry[2])]:
                    raise FileFormatError(
                        f"{path} is not a Pachi dictionary: line {line_number} is not a shape"
                    )
                ids.append(int(entry[1]))
                radii.append(int(entry[2]))
                points += entry[3].encode().translate(_STATES).ljust(len(OFFSETS), b"\0")

    order = [offset for offset in order if offset != (0, 0)]
    point_count = POINTS_WITHIN[max(radii, default=RADII[0])]
    if any(set(order[:n]) != set(OFFSETS[:n]) for n in POINTS_WITHIN.values() if n <= point_count):
        raise FileFormatError(f"{path} is not a Pachi dictionary: its header gives no usable point order")
    if skipped:
        warnings.warn(f"{path}: skipped {skipped:,} shapes whose radius is not 2 to 9", stacklevel=3)
    point_indices = [*map(order.index, OFFSETS[:point_count]), *range(point_count, len(OFFSETS))]
    rows = np.frombuffer(points, np.uint8).reshape(-1, len(OFFSETS))
    keys = [
        pack_points(rows[start : start + _CHUNK_ROWS, point_indices])
        for start in range(0, len(rows) + 1, _CHUNK_ROWS)
    ]
    return np.concatenate(keys), np.array(radii, np.uint8), np.array(ids, np.int64)


def write_dictionary(path: StrPath, keys: Keys, radii: NDArray[np.uint8], ids: NDArray[np.int64]) -> None:
    rings: dict[int, list[Offset]] = {0: [], 1: [(0, 0)]}
    for radius in RADII:
        ring = OFFSETS[POINTS_WITHIN.get(radius - 1, 0) : POINTS_WITHIN[radius]]
        rings[radius] = sorted(ring, key=lambda offset: (abs(offset[1]), offset[0] < 0, offset[1] < 0))
    point_indices = [OFFSETS.index(offset) for radius in RADII for offset in rings[radius]]
    symbols = np.frombuffer(SYMBOLS.encode(), np.uint8)
    with open_atomic(path) as file:
        file.write(b"# Pachi spatial patterns dictionary v1.1 maxdist %d\n" % MAX_RADIUS)
        for radius, offsets in rings.items():
            file.write(f"# Point order: d={radius} {''.join(f'{x},{y} ' for y, x in offsets)}\n".encode())
        for chunk in (slice(start, start + _CHUNK_ROWS) for start in range(0, len(ids), _CHUNK_ROWS)):
            rows = symbols[unpack(keys[chunk])[:, point_indices]]
            for shape_id, radius, row in zip(ids[chunk].tolist(), radii[chunk].tolist(), rows, strict=True):
                file.write(b"%d %d .%s\n" % (shape_id, radius, row[: POINTS_WITHIN[radius]].tobytes()))


def _format_terms(name: bytes, values: Iterable[int]) -> StringTable:
    return StringTable(b" %s:%d" % (name, value) for value in values)


def format_shape_terms(ids: NDArray[np.int64], nested: Iterable[NDArray[np.int32]]) -> StringTable:
    """Return text such as " s:12 s:845" for each shape. `nested` has its index at each radius, or -1."""
    terms = _format_terms(b"s", ids.tolist())
    return join_rows((terms, indices) for indices in nested)


def build_spec_columns(moves: Scan, shapes: Column) -> list[Column]:
    """Return the columns from which `join_rows` writes the patternspec of each of `moves`."""
    tactics = StringTable(
        b"(" + b" ".join(b"%s:0" % word for name, word in _FLAG_NAMES.items() if bits & FLAGS[name])
        for bits in range(16)
    )
    return [
        (tactics, moves.flags),
        (_format_terms(b"border", range(MAX_BORDER + 1)), moves.edge_distance),
        (_format_terms(b"ldist", _DISTANCES), moves.last_distance),
        (_format_terms(b"lldist", _DISTANCES), moves.second_last_distance),
        shapes,
        (StringTable([b")\n"]), np.zeros(len(moves), np.int8)),
    ]
