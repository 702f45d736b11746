"""An extension outside gostyle that plays games on its board."""

from gostyle._core.board cimport PASS, POINT_MASK, clear, color_of, next_move, play
from gostyle._core.move cimport Move, play_move
from gostyle._core.replay cimport Replay
from gostyle._core.shapes cimport row_table


def captures(games):
    """For each move that captures: its game, the stones taken, and the key of its shape."""
    cdef Replay batch = games.replay()
    cdef Py_ssize_t game, at, stop
    cdef int point, color
    cdef Move move
    found = []
    for game in range(batch.n_games):
        clear(batch.board, batch.sizes[game])
        stop = batch.stops[game]
        at = next_move(batch.board, &batch.events[0], batch.starts[game], stop)
        while at < stop:
            point, color = batch.events[at] & POINT_MASK, color_of(batch.events[at])
            if point == PASS:
                play(batch.board, PASS, color)
            else:
                move = play_move(row_table(), batch.board, point, color)
                if batch.board.captured:
                    found.append((game, batch.board.captured, (move.key.high, move.key.low)))
            at = next_move(batch.board, &batch.events[0], at + 1, stop)
    return found
