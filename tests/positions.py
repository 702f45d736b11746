"""Games for tests: random ones, and positions drawn in ASCII. Points are (row from the top, column)."""

import random
from string import ascii_lowercase

from sgfmill.boards import Board

Point = tuple[int, int]
Move = tuple[str, Point | None]
"""("b" or "w", the point or None for a pass)"""


def random_moves(seed: int, size: int = 19, length: int = 150) -> list[Move]:
    """Moves on empty points, mostly near the last, with some passes, suicides and turns out of order."""
    rng = random.Random(seed)
    board = Board(size)
    moves: list[Move] = []
    color, row, col = "b", size // 2, size // 2
    while len(moves) < length:
        reach = 2 if rng.random() < 0.7 else size
        row, col = (rng.randint(max(0, at - reach), min(size - 1, at + reach)) for at in (row, col))
        if board.get(row, col) is not None:
            continue
        if rng.random() < 0.03:
            moves.append((color, None))
        else:
            board.play(row, col, color)
            moves.append((color, (row, col)))
        if len(moves) < 4 or rng.random() < 0.97:  # Black's opening run would be read as a handicap
            color = "w" if color == "b" else "b"
    return moves


def sgf_point(point: Point | None) -> str:
    return "" if point is None else ascii_lowercase[point[1]] + ascii_lowercase[point[0]]


def to_sgf(moves: list[Move], size: int = 19, **header: object) -> bytes:
    """A record of the moves, with root properties such as `PB="alice"`."""
    root = "".join(f"{name}[{value}]" for name, value in header.items())
    nodes = "".join(f";{color.upper()}[{sgf_point(point)}]" for color, point in moves)
    return f"(;GM[1]FF[4]CA[UTF-8]SZ[{size}]{root}{nodes})\n".encode()


def random_game(seed: int, size: int = 19, length: int = 150, **header: object) -> bytes:
    return to_sgf(random_moves(seed, size, length), size, **header)


def random_collection(count: int, size: int = 19, length: int = 150, seed: int = 0) -> bytes:
    """Games among players "p0" to "p4", where "p2" is 3 kyu, and so on, in the years 2001 to 2003."""
    return b"".join(
        random_game(
            seed + i,
            size,
            length,
            PB=f"p{i % 5}",
            BR=f"{i % 5 + 1}k",
            PW=f"p{(i + 1) % 5}",
            WR=f"{(i + 1) % 5 + 1}k",
            DT=f"{2001 + i % 3}-05-06",
        )
        for i in range(count)
    )


def marked_game(diagram: str, size: int = 19, corner: Point = (5, 5), **header: object) -> bytes:
    """Sets up the `X` (black) and `O` stones, the top left point on `corner`. Black then plays at `*`."""
    points: dict[str, list[Point]] = {symbol: [] for symbol in ".XO*"}
    for row, line in enumerate(diagram.strip().splitlines()):
        for col, symbol in enumerate(line.split()):
            points[symbol].append((corner[0] + row, corner[1] + col))
    for name, symbol in (("AB", "X"), ("AW", "O")):
        if points[symbol]:
            header[name] = "][".join(map(sgf_point, points[symbol]))
    return to_sgf([("b", point) for point in points["*"]], size, **header)
