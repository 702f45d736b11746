"""Renders opening trees as terminal text and as SGF."""

from collections.abc import Iterator, Sequence
lazy from importlib import metadata

lazy from sgfmill import sgf
lazy from sgfmill.common import format_vertex

from gostyle.analysis.openings import OpeningMove, Openings, Repertoire, WinRecord
from gostyle.report.terminal import escape_for_terminal, format_table
from gostyle.report.text import escape_controls, format_count

COLOR_NAMES = {"B": "Black", "W": "White"}
MAX_DISPLAYED_MOVES = 20
"""In one tree on the terminal: the most frequent nodes."""


def format_win_rate(record: WinRecord) -> str:
    return "-" if record.win_rate is None else f"{record.win_rate:.0%}"


def format_move(move: OpeningMove, size: int) -> str:
    """Return text such as "B Q16"."""
    row, col = move.point
    return f"{move.color} {format_vertex((size - 1 - row, col))}"


def _list_trees(repertoire: Repertoire) -> list[tuple[str, str, tuple[OpeningMove, ...]]]:
    """Return the title, the counted noun and the roots of each tree that is not empty."""
    trees = [
        ("First moves", "game", repertoire.first_moves),
        ("Corner sequences", "corner", repertoire.corners),
    ]
    color_name = COLOR_NAMES[repertoire.color]
    return [(f"{title} as {color_name}", noun, roots) for title, noun, roots in trees if roots]


def format_openings(openings: Openings) -> str:
    """Return the results by colour and board size, and the most frequent part of each tree."""
    results: list[Sequence[object]] = [("board", "color", "games", "won", "lost", "wins")]
    sections = []
    for repertoire in openings.repertoires:
        size, record = repertoire.size, repertoire.record
        board, color_name = f"{size}x{size}", COLOR_NAMES[repertoire.color]
        counts = (f"{count:,}" for count in (record.count, record.wins, record.losses))
        results.append((board, color_name, *counts, format_win_rate(record)))
        for title, noun, roots in _list_trees(repertoire):
            heading = f"{title} on {board}, in {format_count(repertoire.even_game_count, 'even game')}"
            sections.append("\n".join([heading, *_format_tree(roots, size, noun)]))
    if not sections:
        sections.append("No opening is frequent enough in the even games; --min-count 1 lists every one.")
    title = f"Openings of {escape_for_terminal(openings.player)}" if openings.player else "Openings"
    legend = f"{title}. Every win rate is the player's, in the games with a winner."
    return "\n\n".join([legend, "\n".join(format_table(results, "<<>>>>")), *sections])


def _format_tree(roots: Sequence[OpeningMove], size: int, noun: str) -> list[str]:
    nodes = list(_iter_nodes(roots))
    # A child is never more frequent than its parent, so the selection is a subtree.
    order = sorted(range(len(nodes)), key=lambda index: (-nodes[index][1].record.count, nodes[index][0]))
    rows = [
        ("  " * depth + format_move(move, size), f"{move.record.count:,}", format_win_rate(move.record))
        for depth, move in (nodes[index] for index in sorted(order[:MAX_DISPLAYED_MOVES]))
    ]
    lines = format_table([("move", f"{noun}s", "wins"), *rows], "<>>")
    if hidden_count := len(nodes) - len(rows):
        lines.append(f"({format_count(hidden_count, 'more move')} in the --sgf and --json output)")
    return lines


def _iter_nodes(moves: Sequence[OpeningMove], depth: int = 0) -> Iterator[tuple[int, OpeningMove]]:
    for move in moves:
        yield depth, move
        yield from _iter_nodes(move.continuations, depth + 1)


def format_openings_sgf(openings: Openings) -> bytes:
    """Export opening trees for any SGF editor.

    Parameters
    ----------
    openings : the result of `find_openings`.

    Returns
    -------
    sgf : a record for each board size, with a variation for each tree. Comments give the counts and win
        rates, and the continuations of each node are labelled with their counts.
    """
    player = escape_controls(openings.player or "The player")
    records: dict[int, sgf.Sgf_game] = {}
    for repertoire in openings.repertoires:
        if repertoire.size not in records:
            records[repertoire.size] = sgf.Sgf_game(repertoire.size)
            root = records[repertoire.size].get_root()
            root.set("AP", ("gostyle", metadata.version("gostyle-baduk")))
            root.set("GN", f"Openings: {player}")
            root.set("C", "Each variation is a tree. Labels show how often each move was played.")
        for title, noun, roots in _list_trees(repertoire):
            node = records[repertoire.size].get_root().new_child()
            node.set("N", title)
            node.set("C", f"{title}, in {format_count(repertoire.even_game_count, 'even game')}.")
            _add_sgf_variations(node, roots, player, noun)
    return b"".join(record.serialise(wrap=None) for record in records.values())


def _add_sgf_variations(parent: sgf.Tree_node, moves: Sequence[OpeningMove], player: str, noun: str) -> None:
    labels: dict[tuple[int, int], int] = {}
    for move in moves:
        point = (parent.get_size() - 1 - move.point[0], move.point[1])  # sgfmill counts rows from the bottom
        labels[point] = labels.get(point, 0) + move.record.count
        node, record = parent.new_child(), move.record
        node.set_move(move.color.lower(), point)
        rate = "" if record.win_rate is None else f" ({format_win_rate(record)})"
        results = f"{player} won {record.wins:,} and lost {record.losses:,}{rate}."
        node.set("C", f"{format_count(record.count, noun)}. {results}")
        _add_sgf_variations(node, move.continuations, player, noun)
    if labels:
        parent.set("LB", [(point, str(count)) for point, count in labels.items()])
