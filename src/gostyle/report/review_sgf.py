"""The review as an SGF file.

Some viewers open only the first game tree of a file, so all positions of one board size are variations of
one root: first each position as a problem, then the games that they come from.
"""

from collections.abc import Iterable
from importlib.metadata import version
from typing import Any

from sgfmill import sgf

from gostyle.analysis.profile import Profile
from gostyle.analysis.review import ReviewMove
from gostyle.analysis.study.positions import alternate_colors, build_position
from gostyle.records.game import Color, Game, Point
from gostyle.report import wording
from gostyle.report.openings import COLOR_NAMES
from gostyle.report.text import escape_controls

type Node = Any  # an sgfmill Tree_node
type Problems = dict[int, ReviewMove]  # by their number in the review


def _flip_point(point: Point, node: Node) -> Point:
    """Convert to the coordinates of sgfmill, whose rows count from the bottom."""
    return node.get_size() - 1 - point[0], point[1]


def _add_moves(node: Node, moves: Iterable[tuple[Color, Point | None]]) -> list[Node]:
    """Append `moves` as a new variation of `node`, and return their nodes."""
    nodes = []
    for color, point in moves:
        node = node.new_child()
        node.set_move(color.lower(), point and _flip_point(point, node))
        nodes.append(node)
    return nodes


def _set_stones(node: Node, black: list[Point], white: list[Point]) -> None:
    node.set_setup_stones(*({_flip_point(point, node) for point in points} for points in (black, white)))


def _set_game_info(node: Node, game: Game, name: str) -> None:
    texts = {
        "GN": name,
        "PB": game.black,
        "PW": game.white,
        "BR": game.black_rank,
        "WR": game.white_rank,
        "DT": game.date,
        "RE": game.winner and f"{game.winner}+",
    }
    for identifier, value in texts.items():
        if value is not None:
            node.set(identifier, escape_controls(str(value)))
    if game.komi is not None:
        node.set("KM", game.komi)


def _mark_played(node: Node, move: ReviewMove, number: int) -> None:
    node.set("BM", 1)
    node.set("HO", 1)
    node.set("MA", {_flip_point(move.played, node)})
    node.set("TR", {_flip_point(move.suggested, node)})
    node.add_comment_text(
        f"Problem {number}. {wording.describe_answer(move)} The triangle marks the suggestion."
    )


def _add_suggestion(parent: Node, move: ReviewMove) -> None:
    points = move.continuation or (move.suggested,)
    node = _add_moves(parent, zip(alternate_colors(move.color), points, strict=False))[0]
    node.set("TE", 1)
    node.set("MA", {_flip_point(move.played, node)})
    node.add_comment_text(f"{wording.describe_answer(move)} The cross marks the move of the game.")


def _add_problem(root: Node, move: ReviewMove, number: int, name: str) -> None:
    node, position = root.new_child(), build_position(move)
    _set_game_info(node, move.game, name)
    _set_stones(node, position.get_points("B"), position.get_points("W"))
    node.set("N", f"Problem {number}")
    node.set("PL", move.color.lower())
    if position.last_move is not None:
        node.set("CR", {_flip_point(position.last_move, node)})
    color_name = COLOR_NAMES[move.color]
    node.add_comment_text(
        f"Problem {number}. {color_name} to play.\n{escape_controls(name)}, move {move.move_number}"
    )
    _add_suggestion(node, move)
    _mark_played(_add_moves(node, [(move.color, move.played)])[0], move, number)


def _add_game(root: Node, problems: Problems, name: str) -> None:
    """Append the game that all `problems` come from, with each suggestion as a variation."""
    node, game = root.new_child(), next(iter(problems.values())).game
    _set_game_info(node, game, name)
    _set_stones(node, *([point for owner, point in game.setup if owner == color] for color in "BW"))
    node.set("N", escape_controls(name))
    locations = (f"Problem {number} is at move {move.move_number}." for number, move in problems.items())
    node.add_comment_text("\n".join([f"The whole game {escape_controls(name)}", *locations]))
    nodes = [node, *_add_moves(node, game.moves)]
    for number, move in problems.items():
        _mark_played(nodes[move.move_number], move, number)
        _add_suggestion(nodes[move.move_number - 1], move)


def _format_tree(size: int, problems: Problems, short_sources: dict[str, str]) -> bytes:
    tree = sgf.Sgf_game(size)
    root = tree.get_root()
    root.set("AP", ("gostyle", version("gostyle-baduk")))
    root.set("ST", 2)  # viewers must not mark the variations on the board, which would show the answers
    root.add_comment_text(
        "Each variation is a problem from your games, and the last ones are the whole games."
        if problems
        else wording.NO_REVIEW
    )
    problems_by_game: dict[int, Problems] = {}
    for number, move in problems.items():
        _add_problem(root, move, number, short_sources[move.source])
        problems_by_game.setdefault(move.game_index, {})[number] = move
    for game_problems in problems_by_game.values():
        _add_game(root, game_problems, short_sources[next(iter(game_problems.values())).source])
    return tree.serialise()


def format_review_sgf(profile: Profile) -> bytes:
    """Return `profile.review` as UTF-8 SGF, with one game tree for each board size."""
    short_sources = wording.get_short_sources(profile)
    problems_by_size: dict[int, Problems] = {}
    for number, move in enumerate(profile.review, start=1):
        problems_by_size.setdefault(move.game.size, {})[number] = move
    trees = (problems_by_size or {19: {}}).items()
    return b"".join(_format_tree(size, problems, short_sources) for size, problems in trees)
