import numpy as np
import pytest
from positions import random_game
from sgfmill import boards
from study_positions import describe_marked

import gostyle
from gostyle._core.models.candidates import describe_candidates


def find_chain(board, point):
    """Return the stones and the liberties of the chain at `point` on an sgfmill board."""
    stones, liberties, frontier = {point}, set(), [point]
    while frontier:
        for neighbor in get_neighbors(board, frontier.pop()):
            if board.get(*neighbor) is None:
                liberties.add(neighbor)
            elif board.get(*neighbor) == board.get(*point) and neighbor not in stones:
                stones.add(neighbor)
                frontier.append(neighbor)
    return frozenset(stones), len(liberties)


def get_neighbors(board, point):
    row, col = point
    points = (row - 1, col), (row + 1, col), (row, col - 1), (row, col + 1)
    return [point for point in points if min(point) >= 0 and max(point) < board.side]


def compute_reference_tactics(board, point, color):
    after = board.copy()
    after.play(*point, color)
    stones = board.list_occupied_points()
    own, opponent = (
        {find_chain(board, other) for other in get_neighbors(board, point) if board.get(*other) == side}
        for side in (color, "w" if color == "b" else "b")
    )
    return {
        "liberties": min(find_chain(after, point)[1], 4) if after.get(*point) else 0,
        "captured_stones": sum(side != color and after.get(*stone) is None for side, stone in stones),
        "rescued_stones": sum(
            side == after.get(*stone) == color
            and find_chain(board, stone)[1] == 1 < find_chain(after, stone)[1]
            for side, stone in stones
        ),
        "joined_chains": len(own),
        "own_liberties": min([9, *(count for _, count in own)]),
        "opponent_liberties": min([9, *(count for _, count in opponent)]),
    }


@pytest.mark.parametrize("seed", range(3))
def test_tactics_and_keys_equal_the_references(seed):
    games = gostyle.read_games(random_game(seed, 7, 70))
    scan = gostyle.scan(games)
    points = (scan.row.astype(np.int16) * 7 + scan.col).astype(np.int16)
    keys, tactics = describe_candidates(games.replay(), np.array([0, len(scan)]), scan.move_number, points)
    assert np.array_equal(keys, scan.keys)
    assert tactics["captured_stones"].any()
    board, stones = boards.Board(7), [move for move in games[0].moves if move[1]]
    for record, (color, point) in zip(tactics, stones, strict=True):
        expected = compute_reference_tactics(board, point, color.lower())
        if record["is_lost_ladder"]:
            expected["rescued_stones"] = 0
        assert {name: record[name] for name in expected} == expected
        board.play(*point, color.lower())


def test_capture_rescues_adjacent_chain():
    diagram = """
        . X O * .
        O X X O .
        . O O . .
    """
    move = describe_marked(diagram, "*")
    assert (move["captured_stones"], move["rescued_stones"]) == (1, 3)


@pytest.mark.parametrize(
    ("starts", "move_numbers", "points"),
    [
        ([0, 1], [2], [0]),  # occupied
        ([0, 1], [1], [361]),
        ([0, 1], [1], [-1]),
        ([0, 1], [3], [5]),  # after the last move
        ([0, 2], [2, 1], [5, 5]),
        ([0, 2], [1], [5]),
        ([0], [1], [5]),
        ([0, 1], [1, 1], [5]),
    ],
)
def test_invalid_candidates_raise(starts, move_numbers, points):
    games = gostyle.Games.from_moves([[("B", (0, 0)), ("W", (3, 3))]])
    with pytest.raises(ValueError, match=r"candidate|starts|move_numbers"):
        describe_candidates(
            games.replay(),
            np.array(starts, np.int64),
            np.array(move_numbers, np.int32),
            np.array(points, np.int16),
        )
