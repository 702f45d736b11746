"""Conversion between shape keys and point states. `_core/shapes.pxd` describes the layout."""

import numpy as np
from numpy.typing import NDArray

from gostyle._core.shapes import POINTS_WITHIN, canonical_key, key_mask

Keys = NDArray[np.uint64]
"""(n, 2): the high and the low word of each key."""
Offset = tuple[int, int]
"""(rows down, columns right) from the move."""

EMPTY, OWN, ENEMY, OFF_BOARD = range(4)
SYMBOLS = ".XO#"
RADII = tuple(POINTS_WITHIN)
MAX_RADIUS = RADII[-1]


def symmetries(offset: Offset) -> list[Offset]:
    """Return the images of `offset` under the 8 rotations and reflections. The first is the identity."""
    return [(a * i, b * j) for a, b in (offset, offset[::-1]) for i in (1, -1) for j in (1, -1)]


_HIGH_POINT_COUNT = 28
_SHIFTS = np.arange(62, -1, -2, dtype=np.uint64)
_MASKS = np.array([key_mask(radius) for radius in RADII], np.uint64)


def truncate_keys(keys: Keys, radii: NDArray[np.uint8]) -> Keys:
    """Truncate each of `keys` to the corresponding radius in `radii`."""
    return keys & _MASKS[radii - RADII[0]]


def unpack(keys: Keys) -> NDArray[np.uint8]:
    """Return the state of each point of `OFFSETS`, of shape (n, 60)."""
    words = [keys[:, :1] >> _SHIFTS[:_HIGH_POINT_COUNT], keys[:, 1:] >> _SHIFTS]
    return np.hstack([word.astype(np.uint8) & 3 for word in words])


def pack_points(points: NDArray[np.uint8]) -> Keys:
    """Return the canonical keys of (n, 60) point states, which must be 0 beyond the shape's radius."""
    high, low = (
        points[:, :_HIGH_POINT_COUNT] @ (1 << _SHIFTS[:_HIGH_POINT_COUNT]),
        points[:, _HIGH_POINT_COUNT:] @ (1 << _SHIFTS),
    )
    keys = list(map(canonical_key, high.tolist(), low.tolist(), strict=True))
    return np.array(keys, np.uint64).reshape(-1, 2)
