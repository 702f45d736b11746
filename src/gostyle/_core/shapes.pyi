OFFSETS: tuple[tuple[int, int], ...]
"""(row, column) offsets of the 60 points of a key, in its order."""
POINTS_WITHIN: dict[int, int]

def key_mask(radius: int) -> tuple[int, int]: ...
