"""Converts Pandanet's UGF and UGI to SGF.

A file has sections such as `[Header]`, with `key=value,value` lines, and `[Data]`, with one line for each
stone: `QD,B1,7,0` is the point, the colour and player, the move number (0 for a setup stone) and the time.
"""

import re
from collections import defaultdict
from string import ascii_lowercase

from gostyle.records.fields import escape_text

_SECTION = re.compile(r"\[(\w+)\]")
_STONE = re.compile(r"([a-z]{2}) *, *([bw])\d* *, *(\d+) *(?:,.*)?", re.ASCII)
_ANNOTATION = re.compile(r"[a-z]{2} *, *mk\b.*|\.[a-z].*")  # a mark, or a directive such as `.EndFig`
_LANGUAGE = re.compile(rb"[\r\n][ \t]*Lang *= *([\w-]{1,40})")
_INVALID_MOVE = ";B[0]"  # the SGF reader truncates the game here, and reports the move's number


def find_declared_encoding(data: bytes) -> bytes:
    """Return the encoding that the `Lang` key names, or b""."""
    name = match[1] if (match := _LANGUAGE.search(data)) else b""
    return b"euc-jp" if name.upper() == b"EUC" else name


def _split_sections(lines: list[str]) -> dict[str, list[str]]:
    sections: dict[str, list[str]] = defaultdict(list)
    name = ""
    for line in lines:
        if match := _SECTION.fullmatch(line):
            name = match[1].lower()
        elif line and not line.startswith(("#", "\x1a")):
            sections[name].append(line)
    return sections


def _convert_stone(line: str, size: int, is_bottom_up: bool) -> str:
    if not (match := _STONE.fullmatch(line)):
        return "" if _ANNOTATION.fullmatch(line) else _INVALID_MOVE
    col, row = map(ascii_lowercase.index, match[1])
    color, is_setup = match[2].upper(), not match[3].strip("0")
    if col >= size and match[1][0] in "yz":  # `YA` is a pass
        return f";{color}[]"
    if max(col, row) >= size:
        return _INVALID_MOVE
    point = ascii_lowercase[col] + ascii_lowercase[size - 1 - row if is_bottom_up else row]
    return f";{'A' * is_setup}{color}[{point}]"


def convert_lines(lines: list[str]) -> str:
    sections = _split_sections(lines)
    pairs = (line.partition("=") for line in sections["header"])
    header = {key.strip().lower(): value for key, _, value in pairs}

    def get_value(key: str, index: int = 0) -> str:
        values = header.get(key, "").split(",")
        return values[index].strip() if index < len(values) else ""

    def get_player(color: str) -> tuple[str, str]:
        """Return the name and rank. A pair has both names, joined by " & ", and no rank."""
        aliases = ((f"player{color}", f"{color}memb1"), (f"player{color}2", f"{color}memb2"))
        keys = [key if get_value(key) else alias for key, alias in aliases]
        if get_value(keys[1]):
            return " & ".join(map(get_value, keys)), ""
        return get_value(keys[0]), get_value(keys[0], 1) or get_value(f"player{color}", 1)

    if (encryption := get_value("crypt", 1)) not in ("", "PLAIN_UGF_FILE"):
        raise ValueError(f"it is encrypted as {encryption}; save it as SGF")
    if "data" not in sections:
        raise ValueError("it has no moves in a [Data] section")
    size = int(get_value("size") or 19)
    (black, black_rank), (white, white_rank) = map(get_player, "bw")
    properties = {
        "SZ": str(size),
        "PB": black,
        "BR": black_rank,
        "PW": white,
        "WR": white_rank,
        "HA": get_value("hdcp"),
        "KM": get_value("hdcp", 1),
        "DT": get_value("date").strip("/") or get_value("date", 2),  # the start, or else the end
        "RE": f"{winner}+" if (winner := get_value("winner").upper()) in ("B", "W") else "",
    }
    is_bottom_up = get_value("coordinatetype").upper() == "IGS"
    root = "".join(f"{name}[{escape_text(value)}]" for name, value in properties.items())
    size = min(size, len(ascii_lowercase))  # the SGF reader reports an unsupported size
    nodes = "".join(_convert_stone(line.lower(), size, is_bottom_up) for line in sections["data"])
    return f"(;{root}{nodes})"
