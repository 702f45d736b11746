"""Separates a player's name from the rank and the invisible characters that programs add to it."""

import re
import unicodedata
from functools import lru_cache

from gostyle.records.rank import RANK_PATTERN, Rank, parse_rank

# Format characters (category Cf) are invisible too. These others are fillers and variation selectors.
_FILLERS = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]"
)
_JOINERS = "\u200c\u200d"

# Besides ranks: KGS's marks for no rank, and a rank whose unit was lost to an encoding error.
_BRACKETED_RANK = rf"[(\[（［【]\s*(?P<rank>{RANK_PATTERN}|(?<=\[)[?-]|\d\d?\ufffd+)\s*[)\]）］】]"
_NAME_WITH_RANK = tuple(
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"(?P<name>.*\S) ?{_BRACKETED_RANK}",
        rf"{_BRACKETED_RANK} ?(?P<name>.+)",
        rf"(?P<name>[^:]+):(?P=name):(?P<rank>{RANK_PATTERN})",  # Tygem's account, nickname and rank
        # A name with `&` is a pair of players.
        rf"(?P<name>[^&]*?[^\s&,:，：-])[ ,:，：-]{{0,2}}[ ,:，：](?P<rank>{RANK_PATTERN})",
    )
)
_NAME_WITH_ATTACHED_DAN = re.compile(
    "(?P<name>[\u3040-\u9fff\uac00-\ud7af ]{2,}?)"  # kana, Han characters and Hangul
    "(?P<rank>[初一二三四五六七八九1-9][段단]|초단)"
)
_RANK_HINT = re.compile(r"[\d\[段级級단]")
_MAX_LENGTH_WITH_RANK = 200


def _is_invisible(character: str) -> bool:
    return unicodedata.category(character) == "Cf" or _FILLERS.match(character) is not None


def _remove_invisible(name: str) -> str:
    """Keeps a joiner between two non-ASCII characters, since it changes how Persian and emoji are drawn."""
    if name.isascii() or (name.isprintable() and not _FILLERS.search(name)):
        return name
    padded = f" {name} "
    visible = (
        character
        for before, character, after in zip(padded, name, padded[2:], strict=False)
        if not _is_invisible(character) or (character in _JOINERS and min(before, after) > "\x7f")
    )
    return unicodedata.normalize("NFC", " ".join("".join(visible).split()))


@lru_cache(maxsize=4096)
def _split_rank(name: str) -> tuple[str, Rank | None]:
    name = _remove_invisible(name)
    if len(name) <= _MAX_LENGTH_WITH_RANK and _RANK_HINT.search(name):
        for pattern in _NAME_WITH_RANK:
            if match := pattern.fullmatch(name):
                rank = parse_rank(match["rank"])
                if rank is not None or not match["rank"][-1].isalpha():
                    return match["name"], rank
    return name, None


def parse_player(name_text: str, rank_text: str) -> tuple[str | None, Rank | None]:
    """Return the name and rank of one side, from the unescaped values of PB and BR, or PW and WR.

    A rank in `name_text` is removed from the name, and used unless `rank_text` has one. A dan without a
    separator, as in "林小舟三段", is removed only if `rank_text` is empty: account names end in dans too.
    """
    name, name_rank = _split_rank(name_text)
    if not rank_text and name_rank is None and (match := _NAME_WITH_ATTACHED_DAN.fullmatch(name)):
        name, name_rank = match["name"], parse_rank(match["rank"])
    return name or None, parse_rank(rank_text) or name_rank


def name_key(name: str) -> str:
    """Return `name` without its rank, case, invisible characters and extra spaces. One key is one player."""
    name = _split_rank(" ".join(name.split()))[0]
    if not name.isprintable():
        name = "".join(character for character in name if unicodedata.category(character) not in ("Cc", "Cf"))
    return unicodedata.normalize("NFKC", name).casefold()
