"""The `Rank` type, and the parser for recorded ranks."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache

PROFESSIONAL = 10.0
"""The value of every professional rank: amateur 9 dan plus 1. Professional dans are titles, not a scale."""

_NUMERALS = "一二三四五六七八九"
_NUMERAL = re.compile(f"([{_NUMERALS}]?)十([{_NUMERALS}]?)|[{_NUMERALS}初초]")
_ORDINAL = r"\.\d+|\.|st|nd|rd|th|er?|-?й"
# A unit in an alphabet must be a whole word: "7-KOR" is a table number and a country.
_KYU = r"(?:k(?:y[uū]|[uū]p?)?|кю|к)(?![a-zа-я])|级|級|급"
_DAN = r"(?:d(?:an)?|дана?|д)(?=p\b|ama|pro|[^a-zа-я]|$)|段|단"
_PRO = r"(?:p(?:ro(?:fessional|f|fi)?)?|про(?:фи)?|п)(?![a-zа-я])"
_RANK = re.compile(rf"(?<![\d.])(\d{{1,2}})(?:{_ORDINAL})?[\s-]*(?:({_KYU})|({_DAN})|{_PRO}|pd\b)")
_PROFESSIONAL_PREFIX = re.compile(rf"^\W*{_PRO}\W*\d|职业|職業|プロ|프로")
_PROFESSIONAL_SUFFIX = re.compile(rf"[\s(,-]*{_PRO}(?![ -]?[a-zа-я])")

RANK_PATTERN = (
    r"(?:p|职业|職業|プロ|프로 ?|业余|業餘|アマ|아마 ?)?"
    rf"(?:\d\d?(?:\.\d|st|nd|rd|th|-?й)?|[{_NUMERALS}十初초]{{1,3}})"
    rf"[ -]?(?:{_KYU}|{_DAN}|[pｐｋｄ]|pro)p?[?*+]?(?: ama| pro)?"
)
"""A case-insensitive regular expression for a rank with no other text."""


@dataclass(frozen=True, order=True)
class Rank:
    """A kyu, dan or professional rank. `value` is 0 for 1k, -4 for 5k and 1 for 1d, as in the estimates."""

    value: float
    professional_dan: int = 0

    @property
    def professional(self) -> bool:
        """Whether this is a professional rank."""
        return self.professional_dan > 0

    def __float__(self) -> float:
        return float(self.value)

    def __str__(self) -> str:
        if self.professional:
            return f"{self.professional_dan}p"
        nearest = int((self.value + 0.5) // 1)
        return f"{nearest}d" if nearest > 0 else f"{1 - nearest}k"

    def __repr__(self) -> str:
        return f"<Rank {self}>"


def _convert_numeral(numeral: re.Match[str]) -> str:
    def parse_digit(character: str, default: int) -> int:
        return _NUMERALS.index(character) + 1 if character and character in _NUMERALS else default

    return str(
        10 * parse_digit(numeral[1], 1) + parse_digit(numeral[2], 0)
        if "十" in numeral[0]
        else parse_digit(numeral[0], 1)
    )


@lru_cache(maxsize=1024)
def parse_rank(text: str) -> Rank | None:
    """Parse a rank such as "5k", "3 dan*", "P9段", "初段" or "2급". Return None if `text` contains none."""
    text = _NUMERAL.sub(_convert_numeral, unicodedata.normalize("NFKC", text).lower().strip())
    match = _RANK.search(re.sub(r"^p(\d)$", r"\1p", text))
    if not match or not (number := int(match[1])):
        return None
    if match[2]:
        return Rank(1.0 - number) if number <= 50 else None
    if number > 10:
        return None
    is_marked = _PROFESSIONAL_PREFIX.search(text) or _PROFESSIONAL_SUFFIX.match(text, match.end())
    return Rank(float(number)) if match[3] and not is_marked else Rank(PROFESSIONAL, number)
