# The pattern features of one move, shared by the scanner and the live board.

from gostyle._core.board cimport Board, distance, edge_distance, play
from gostyle._core.shapes cimport Key, RowTable, shape_key


ctypedef struct Move:
    Key key
    int flags  # CAPTURE, ATARI_ESCAPE, SELF_ATARI and ATARI
    int edge_distance
    int last_distance
    int second_last_distance


cdef inline Move play_move(const RowTable* table, Board* board, int point, int color) noexcept nogil:
    """Play on the empty `point`, and return the features of the move in the preceding position."""
    cdef Move move
    move.key = shape_key(table, board, point, color)
    move.edge_distance = edge_distance(board.size, point)
    move.last_distance = distance(point, board.last)
    move.second_last_distance = distance(point, board.second_last)
    move.flags = play(board, point, color)
    return move
