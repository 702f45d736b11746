"""Reference implementation of the pattern features on sgfmill's board."""

from collections.abc import Iterator
from itertools import product

from positions import Move, Point
from sgfmill.boards import Board

FLAGS = ("capture", "atari", "atari_escape", "self_atari")
DISTANCES = ("edge_distance", "last_distance", "second_last_distance")


def gridcular(a: Point, b: Point) -> int:
    down, right = abs(a[0] - b[0]), abs(a[1] - b[1])
    return down + right + max(down, right)


def transform_point(point: Point, symmetry: int, size: int = 1) -> Point:
    """Apply one of the 8 symmetries to a point of a board of `size`; by default, to an offset."""
    row, col = point[::-1] if symmetry & 4 else point
    return (size - 1 - row if symmetry & 1 else row), (size - 1 - col if symmetry & 2 else col)


WINDOW = sorted(product(range(-4, 5), repeat=2), key=lambda offset: gridcular(offset, (0, 0)))
DISCS = {radius: [p for p in WINDOW if 0 < gridcular(p, (0, 0)) <= radius] for radius in range(2, 10)}
TRANSFORMED_DISCS = [[transform_point(offset, symmetry) for offset in DISCS[9]] for symmetry in range(8)]


def get_neighbors(board: Board, point: Point) -> list[Point]:
    row, col = point
    adjacent = (row - 1, col), (row + 1, col), (row, col - 1), (row, col + 1)
    return [p for p in adjacent if min(p) >= 0 and max(p) < board.side]


def find_chain(board: Board, point: Point) -> tuple[list[Point], set[Point]]:
    """Return the stones and the liberties of the chain at `point`."""
    color = board.get(*point)
    if color is None:
        return [], set()
    chain, liberties = [point], set()
    for stone in chain:
        for other in get_neighbors(board, stone):
            if board.get(*other) is None:
                liberties.add(other)
            elif board.get(*other) == color and other not in chain:
                chain.append(other)
    return chain, liberties


def count_liberties(board: Board, point: Point) -> int:
    return len(find_chain(board, point)[1])


def get_state(board: Board, point: Point, color: str) -> int:
    """0 empty, 1 own, 2 enemy, 3 off the board."""
    if min(point) < 0 or max(point) >= board.side:
        return 3
    return {None: 0, color: 1}.get(board.get(*point), 2)


def compute_features(board: Board, point: Point, color: str, previous_points: list[Point | None]) -> dict:
    """Return the features of an unplayed move. "shape" is its minimum view, ordered as DISCS[9]."""
    adjacent = [(get_state(board, p, color), count_liberties(board, p)) for p in get_neighbors(board, point)]
    capture = (2, 1) in adjacent
    after = board.copy()
    after.play(*point, color)
    second_last, last = [None, None, *previous_points][-2:]
    states = {(r, c): get_state(board, (point[0] + r, point[1] + c), color) for r, c in DISCS[9]}
    return {
        "capture": capture,
        "atari": (2, 2) in adjacent,
        "atari_escape": (1, 1) in adjacent
        and (capture or any(kind == 0 or (kind == 1 and count > 1) for kind, count in adjacent)),
        "self_atari": count_liberties(after, point) == 1,
        "edge_distance": min(*point, board.side - 1 - max(point)),
        "last_distance": -1 if last is None else gridcular(point, last),
        "second_last_distance": -1 if second_last is None else gridcular(point, second_last),
        "shape": min(tuple(states[offset] for offset in offsets) for offsets in TRANSFORMED_DISCS),
    }


def iter_positions(moves: list[Move], size: int) -> Iterator[tuple[Board, Point, str, list[Point | None]]]:
    board = Board(size)
    for number, (color, point) in enumerate(moves):
        if point is not None:
            yield board, point, color, [point for _, point in moves[:number]]
            board.play(*point, color)


def scan_moves(moves: list[Move], size: int) -> list[dict]:
    return [compute_features(*position) for position in iter_positions(moves, size)]
