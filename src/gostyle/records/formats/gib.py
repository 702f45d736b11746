"""Converts Tygem's GIB to SGF. pysgf parses the moves, and this module adds what it omits."""

import re
from typing import Any

from pysgf import GoGame, GoNode  # type: ignore[import-untyped]

_FIRST_DAN_LEVEL, _FIRST_PROFESSIONAL_LEVEL = 18, 27
_NAME_LINE = re.compile(r"\\\[GAME(BLACK|WHITE)NAME=(.*)\\\]")
_MAX_HEADER_LINES, _MAX_LINE_LENGTH = 100, 1000


def _format_rank(level: int) -> str:
    if level >= _FIRST_PROFESSIONAL_LEVEL:
        return f"{level - _FIRST_PROFESSIONAL_LEVEL + 1}p"
    return f"{level - _FIRST_DAN_LEVEL + 1}d" if level >= _FIRST_DAN_LEVEL else f"{_FIRST_DAN_LEVEL - level}k"


def _restore_passes(root: Any, lines: list[str]) -> None:
    """pysgf makes a node of each STO line, and omits the SKI lines between them."""
    node, color = root, "W" if root.handicap else "B"
    for line in lines:
        if line.startswith("SKI"):
            children, node.children = node.children, []
            node = GoNode(parent=node, properties={color: ""})
            node.children = children
        elif line.startswith("STO"):
            node = node.children[0]
        else:
            continue
        color = "W" if "B" in node.properties else "B"


def convert_lines(lines: list[str]) -> str:
    # pysgf misreads a name with parentheses. The whole value is kept, and `parse_player` removes the rank.
    root = GoGame.parse_gib("\n".join(line for line in lines if not _NAME_LINE.fullmatch(line)))
    for match in filter(None, map(_NAME_LINE.fullmatch, lines)):
        if name := match[2].removesuffix("()").strip():
            root.set_property(f"P{match[1][0]}", name)
    header = "\n".join(
        line[:_MAX_LINE_LENGTH] for line in lines[:_MAX_HEADER_LINES] if line.startswith("\\[")
    )
    for color in "BW":  # newer clients name the players only in these lines
        user = re.search(rf"{color}USERINFO={color}ID:([^,]*),{color}LV:(\d\d?),", header)
        if user and f"P{color}" not in root.properties:
            root.set_property(f"P{color}", user[1])
            root.set_property(f"{color}R", _format_rank(int(user[2])))
    if "DT" not in root.properties and (date := re.search(r"(?:GAMEDATE=|GDATE:)([^,\\]*)", header)):
        root.set_property("DT", date[1])
    if "GONGJE:0," in header and "KM" not in root.properties:
        root.set_property("KM", 0)
    if size := re.search(r",LINE:(\d\d?),", header):
        root.set_property("SZ", size[1])
        if root.handicap:
            root.place_handicap_stones(root.handicap, tygem=True)
    _restore_passes(root, lines)
    return root.sgf()
