"""Seeded random records, against sgfmill's board and parser."""

import random
import re

import numpy as np
import pytest
from positions import random_moves, sgf_point, to_sgf
from record_files import CASES, summarize_games
from sgfmill import sgf
from sgfmill.boards import Board

from gostyle import Games, concatenate, read_games
from gostyle.records import read
from gostyle.records.io import chunking

DETECTED = re.compile("no_ca|short_names|oro_")  # the undeclared records of a file share one encoding
SIZES = [2, 3, 4, 5, 7, 9, 19, 25]
COMMENTS = ["", "plain", "a \\] b", ":) (;B[aa\\])", "\\\\", "x [5k\\]: ;(", "é 囲碁", "(;GM[1\\]SZ[9\\])"]


def to_array(board):
    return np.array([[{None: 0, "b": 1, "w": 2}[point] for point in row] for row in board.board])


@pytest.mark.parametrize("size", [2, 3, 4, 5, 6, 9])
def test_game_is_truncated_at_first_occupied_point(size):
    """Small boards are full of kos, snapbacks and suicides. After each move, a dozen points are tried."""
    records, expected = [], []
    for seed in range(120 // size):
        rng, board, moves = random.Random(seed), Board(size), random_moves(seed, size, 4 * size * size)
        text = to_sgf([], size).decode().removesuffix(")\n")
        for number, (color, point) in enumerate(moves, 1):
            text += f";{color.upper()}[{sgf_point(point)}]"
            if point:
                board.play(*point, color)
            for row, col in rng.sample(board.board_points, min(size * size, 12)) if number > 4 else []:
                records.append(f"{text};{rng.choice('BW')}[{sgf_point((row, col))}])")
                played = sum(point is not None for _, point in moves[:number])
                expected.append(played + (board.get(row, col) is None))
    assert read_games("".join(records).encode()).n_moves.tolist() == expected


def make_annotated_record(rng, size, moves):
    """The moves with comments, spaces, nesting and side variations."""

    def pick_space():
        return rng.choice(["", "", "", " ", "\r\n"])

    text, closing = f"(;GM[1]FF[4]CA[UTF-8]SZ[{size}]", [")"]
    for color, point in moves:
        if rng.random() < 0.1:
            text += f"({pick_space()}"
            closing.append(rng.choice([")", ")(;B[aa];W[ab]C[other])", ")\n(;AB[aa](;W[ba])(;W[ab]))"]))
        text += f";{pick_space()}{color.upper()}{pick_space()}[{sgf_point(point)}]{pick_space()}"
        if rng.random() < 0.2:
            text += (
                f"C[{rng.choice(COMMENTS)}{rng.choice(COMMENTS)}]{rng.choice(['', 'TR[aa][ab]', 'BL[3.5]'])}"
            )
    return (text + "".join(reversed(closing))).encode()


@pytest.mark.parametrize("size", SIZES)
def test_moves_and_final_position_match_sgfmill(size):
    for seed in range(15):
        record = make_annotated_record(
            random.Random(seed), size, random_moves(seed, size, min(3 * size * size, 250))
        )
        board, moves = Board(size), []
        for node in sgf.Sgf_game.from_bytes(record).get_main_sequence()[1:]:
            color, point = node.get_move()
            moves.append((color.upper(), point and (size - 1 - point[0], point[1])))
            if point:
                board.play(*point, color)
        (game,) = games = read_games(record)
        assert (game.moves, games.problems) == (moves, [])
        np.testing.assert_array_equal(game.final_board(), to_array(board)[::-1])
        assert summarize_games(Games.from_moves([moves], size=size)) == summarize_games(games)


@pytest.mark.parametrize("seed", range(6))
def test_result_is_invariant_to_chunk_boundaries(seed, monkeypatch, tmp_path):
    rng = random.Random(seed)
    records = [path.read_bytes() for path in sorted(CASES.glob("*.sgf")) if not DETECTED.search(path.name)]
    records += [make_annotated_record(rng, 9, random_moves(i, 9, 60)) for i in range(10)]
    data = b"\n" + b"\n".join(rng.choices(records, k=900))
    expected = read_games(data)

    class ShortReadStream:
        name, rest = "<bytes>", data

        def read(self, size):
            size = min(size, rng.randint(1, 700))
            block, self.rest = self.rest[:size], self.rest[size:]
            return block

    monkeypatch.setattr(chunking, "CHUNK_BYTES", 1500)
    monkeypatch.setattr(read, "BATCH_BYTES", 4000)
    batches = list(read.iter_games(ShortReadStream()))
    joined = concatenate(batches)
    assert len(batches) > 10
    assert summarize_games(joined) == summarize_games(expected)
    assert [game.source for game in joined] == [game.source for game in expected]
    assert joined.problems == expected.problems != []
