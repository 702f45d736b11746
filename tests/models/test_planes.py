"""The move network's input equals a plain reference on sgfmill's board."""

import numpy as np
import pytest
from positions import marked_game, random_game
from sgfmill.boards import Board

import gostyle
from gostyle._core.models.planes import encode_final_position, encode_moves

OPPONENT = {"b": "w", "w": "b"}
BOTH_SIDES = np.array([3], np.int8)


def get_neighbors(board, point):
    row, col = point
    points = (row - 1, col), (row + 1, col), (row, col - 1), (row, col + 1)
    return [other for other in points if min(other) >= 0 and max(other) < board.side]


def find_chain(board, point):
    """Return the stones and the liberties of the chain at `point`."""
    stones, liberties = [point], set()
    for stone in stones:
        for other in get_neighbors(board, stone):
            if board.get(*other) is None:
                liberties.add(other)
            elif board.get(*other) == board.get(*point) and other not in stones:
                stones.append(other)
    return stones, liberties


def play_on_copy(board, point, color):
    """Return the board after the move, and the move's liberties: 0 for suicide."""
    board = board.copy()
    board.play(*point, color)
    return board, len(find_chain(board, point)[1]) if board.get(*point) else 0


def is_lost_in_atari(board, stone):
    stones, (liberty,) = find_chain(board, stone)
    color = board.get(*stone)
    attackers = [p for s in stones for p in get_neighbors(board, s) if board.get(*p) == OPPONENT[color]]
    if any(len(find_chain(board, attacker)[1]) == 1 for attacker in attackers):
        return False
    board, liberty_count = play_on_copy(board, liberty, color)
    return liberty_count < 2 or (liberty_count == 2 and bool(find_working_ataris(board, stone)))


def find_working_ataris(board, stone):
    ataris = set()
    for atari in find_chain(board, stone)[1]:
        after, liberty_count = play_on_copy(board, atari, OPPONENT[board.get(*stone)])
        if liberty_count and is_lost_in_atari(after, stone):
            ataris.add(atari)
    return ataris


def encode_reference(board, color, ko, history):
    codes, ladder_moves = np.zeros((board.side, board.side), int), set()
    for owner, point in board.list_occupied_points():
        stones, liberties = find_chain(board, point)
        ataris = find_working_ataris(board, point) if len(liberties) == 2 else set()
        is_laddered = is_lost_in_atari(board, point) if len(liberties) == 1 else bool(ataris)
        ladder_moves |= ataris if owner != color else set()
        size = np.searchsorted([1, 2, 5], len(stones))
        codes[point] = (((owner != color) * 5 + min(len(liberties), 5) - 1) * 4 + size) * 2 + is_laddered
    for point in np.ndindex(codes.shape):
        if board.get(*point) is None:
            own, opponent = (min(play_on_copy(board, point, c)[1], 4) for c in (color, OPPONENT[color]))
            legal_state = 86 + ((own - 1) * 5 + opponent) * 2 + (point in ladder_moves)
            codes[point] = 80 if point == ko else legal_state if own else 81 + opponent
        codes[point] += 256 * (history.index(point) + 1 if point in history else 0)
    return codes.ravel()


@pytest.mark.parametrize("seed", range(6))
def test_codes_equal_reference(seed):
    size = 5 + seed % 3
    games = gostyle.read_games(random_game(seed, size, length=70))
    codes, starts, move_indices, played, replies = encode_moves(games.replay(), BOTH_SIDES, size)
    moves = [(color.lower(), point) for color, point in games[0].moves]
    rows = {int(index): row for row, index in enumerate(move_indices)}
    assert list(rows) == [index for index, (_, point) in enumerate(moves) if point]
    assert starts.tolist() == [0, len(rows)]
    board, ko = Board(size), None
    for index, (color, point) in enumerate(moves):
        if point:
            history = [earlier for _, earlier in moves[:index][::-1][:5]]
            expected = encode_reference(board, color, ko if moves[index - 1][0] != color else None, history)
            np.testing.assert_array_equal(codes[rows[index]], expected)
            assert divmod(played[rows[index]], size) == point
            reply = next((p for c, p in moves[index + 1 : index + 2] if c != color), None)
            assert replies[rows[index]] == (reply[0] * size + reply[1] if reply else -1)
        ko = board.play(*point, color) if point else None


def is_ladder_start(diagram):
    games = gostyle.read_games(marked_game(diagram, size=9, corner=(0, 0)))
    codes, _, _, played, _ = encode_moves(games.replay(), BOTH_SIDES, 9)
    return bool(codes[0, played[0]] & 1)


def test_ladder_works_on_open_board():
    assert is_ladder_start("""
        . . . . . . . . .
        . . X X . . . . .
        . X O . . . . . .
        . . * . . . . . .
    """)


def test_ladder_fails_against_ladder_breaker():
    assert not is_ladder_start("""
        . . . . . . . . .
        . . X X . . . . .
        . X O . . . . . .
        . . * . . . . . .
        . . . . . . . . .
        . . . . . . . . .
        . . . . . . O . .
    """)


def test_ladder_fails_in_wrong_direction():
    assert not is_ladder_start("""
        . . . . . . . . .
        . . X X . . . . .
        . X O * . . . . .
    """)


def test_ladder_fails_when_attacking_stone_is_in_atari():
    assert not is_ladder_start("""
        . O . . . . . . .
        . O X X . . . . .
        O X O . . . . . .
        . . * . . . . . .
    """)


def test_final_position_equals_position_before_next_move():
    game = gostyle.read_games(random_game(1, 9))[0]
    whole, prefix = (gostyle.Games.from_moves([game.moves[:count]], size=9) for count in (41, 40))
    color = 1 if game.moves[40][0] == "B" else 2
    codes = encode_moves(whole.replay(), BOTH_SIDES, 9)[0]
    np.testing.assert_array_equal(encode_final_position(prefix.replay(), 0, color), codes[-1])


def test_other_board_size_is_refused():
    with pytest.raises(ValueError, match="size 9, expected 19"):
        encode_moves(gostyle.read_games(random_game(0, 9)).replay(), BOTH_SIDES, 19)
