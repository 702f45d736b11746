"""Parsers for the values in a record's header."""

import datetime
import re
import time
import unicodedata
from functools import lru_cache
from typing import Literal

_ESCAPE = re.compile(r"\\(?:\r\n|\n\r|[\r\n]|(.))")

_KOMI = re.compile(r"(-?)\s*(?:(\d+)/([24])|(\d*[.,]\d+|\d+)(?:[\s又]+(\d)/([24]))?)(?![\d/])")
_HALF = re.compile("半|반")
_BOARD_POINT_COUNT = 361

_COLOR = re.compile(r"(black|\bb\b|黑|黒|흑)|white|\bw\b|白|백")
_WIN = re.compile(r"\+|\bw[io]n|胜|勝|승|赢|贏")
_LOSS = re.compile(r"resign|\blos[et]|forfeit|time|负|負|败|敗|输|輸|超时|超時|投了|패|기권")
_VOID = re.compile(
    r"\b(?:void|annul|cancell?ed|invalid(?:ated)?\W*$|no (?:result|contest)|unfinished|suspended|adjourned)"
    r"|^(?:\?|draw|jigo|abort|unknown)"
    r"|[无無][效効]|[无無][胜勝][负負]|무효|打ち?掛"
)
_MARGIN = re.compile(r"\s*(?:$|\d|半|반|中押|中盘|中盤|불계)")

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = re.compile(rf"(?:(?<!\d)(\d\d?)(?:st|nd|rd|th| of|[ ./-])*)?(?<![a-z])({'|'.join(_MONTHS)})[a-z]*")
_DAY = re.compile(r"[ ./-]*(\d\d?)(?![\d:])")
_YEAR = re.compile(r"(?<!\d)\d{4}(?!\d)")
_YEAR_FIRST = re.compile(
    r"(?<!\d)(\d{4})(?:(\d\d)(\d\d)(?:\d{4}|\d{6})?"
    r"|(?: ?[-/.年년] ?| )(\d\d?)(?:(?: ?[-/.月월] ?| )(\d\d?))?)?(?!\d)"
)
_SHORT_FIRST = re.compile(r"(?<![\d/.-])(\d\d?) ?([-/.年년]) ?(\d\d?) ?[-/.月월] ?(\d{4}|\d\d?)(?!\d)")
_ERAS = {"明治": 1867, "大正": 1911, "昭和": 1925, "平成": 1988, "令和": 2018}
_ERA = re.compile(rf"({'|'.join(_ERAS)}) ?(\d\d?|元)")
_MIN_YEAR = 1000
# What an unset clock or date field gives: the epochs of Windows, spreadsheets, Mac OS, Unix, DOS and Delphi.
_EPOCHS = {(year, 1, 1) for year in (1601, 1900, 1904, 1970, 1980)} | {(1969, 12, 31), (1899, 12, 30)}
_SECONDS_PER_DAY = 86_400


def unescape_text(raw: str) -> str:
    """Remove the SGF escapes from `raw`, collapse its whitespace, and compose its accents (NFC)."""
    if "\\" in raw:
        raw = _ESCAPE.sub(lambda match: match[1] or "", raw)
    return unicodedata.normalize("NFC", " ".join(raw.split()))


def escape_text(text: str) -> str:
    """Return `text` as an SGF value."""
    return text.replace("\\", "\\\\").replace("]", "\\]")


def _normalize_text(text: str) -> str:
    """Convert to lower case, with the ASCII forms of full-width letters, digits, fractions and dashes."""
    text = unicodedata.normalize("NFKC", re.sub("[¼½¾]", r" \g<0>", text)).lower().strip()
    return re.sub("[\u2010-\u2015\u2212]", "-", text).replace("\u2044", "/")


@lru_cache(maxsize=256)
def parse_komi(text: str) -> float | None:
    """Return the komi in points, from "6.5", "6,5", "6目半", "650" (hundredths) or "3.75" (stones)."""
    text = _normalize_text(text)
    match = _KOMI.search(text)
    if not match:
        return 0.5 if _HALF.search(text) else None
    sign, number = match[1], match[4] or "0"
    komi = float(number.replace(",", "."))
    if komi % 25 == 0 and (komi > _BOARD_POINT_COUNT or (number.isdecimal() and (komi == 50 or komi >= 100))):
        komi /= 100
    if denominator := match[3] or match[6]:
        komi += float(match[2] or match[5]) / int(denominator)
    elif _HALF.search(text):
        komi += 0.5
    if "子" in text or (komi < 5 and komi % 0.5 == 0.25):  # a stone is worth two points
        komi *= 2
    return None if komi > 1000 else -komi if sign and komi else komi


@lru_cache(maxsize=1024)
def parse_winner(text: str) -> Literal["B", "W"] | None:
    """Return the winner, from "B+R" or a win or loss stated in English, Chinese, Japanese or Korean."""
    text = _normalize_text(text)
    if _VOID.search(text):
        return None
    colors = list(_COLOR.finditer(text))
    for pattern, is_win in ((_WIN, True), (_LOSS, False)):
        for word in pattern.finditer(text):
            if subjects := [color for color in colors if color.end() <= word.start()]:
                return "B" if bool(subjects[-1][1]) == is_win else "W"
    if len(colors) == 1 and (_MARGIN.match(text, colors[0].end()) or _WIN.search(text)):
        return "B" if colors[0][1] else "W"
    return None


def _resolve_date_order(match: re.Match[str]) -> tuple[int, int, int] | None:
    first, separator, second, last = int(match[1]), match[2], int(match[3]), int(match[4])
    if len(match[4]) < 4 and last <= 31 and (first > 31 or separator not in "./"):  # SGF's own order
        return _expand_year(first), second, last
    if len(match[4]) < 4 and last <= 31:  # any of the three may be the year
        return None
    year = _expand_year(last) if len(match[4]) < 4 else last
    if first > 12 or first == second or (separator == "." and second <= 12):
        return year, second, first
    return (year, first, second) if second > 12 else None


def _expand_year(year: int) -> int:
    return year + (1900 if year >= 50 else 2000)


def _parse_date_parts(text: str) -> tuple[int, int, int] | None:
    """Return the year, month and day, with 0 for a missing part."""
    year_first, short_first = _YEAR_FIRST.search(text), _SHORT_FIRST.search(text)
    if short_first and not (year_first and year_first.start() < short_first.start()):
        return _resolve_date_order(short_first)
    if not year_first:
        return None
    year, month, day = year_first[1], year_first[2] or year_first[4], year_first[3] or year_first[5]
    if not day and (month_name := _MONTH.search(text := _YEAR.sub(" ", text))):
        after = _DAY.match(text, month_name.end())
        return int(year), _MONTHS.index(month_name[2]) + 1, int(month_name[1] or (after[1] if after else 0))
    return int(year), int(month or 0), int(day or 0)


@lru_cache(maxsize=4096)
def _parse_calendar_date(text: str) -> datetime.date | None:
    text = _ERA.sub(lambda era: str(_ERAS[era[1]] + int(era[2].replace("元", "1"))), _normalize_text(text))
    parts = _parse_date_parts(text)
    if parts is None or parts[0] < _MIN_YEAR or parts in _EPOCHS:
        return None
    try:
        return datetime.date(parts[0], parts[1] or 1, parts[2] or 1)
    except ValueError:
        return None


def parse_date(text: str) -> datetime.date | None:
    """Return the first date in `text`. A missing month or day is 1.

    Returns None for an ambiguous date such as "01/02/2024", for the default of an unset clock, and for a date
    more than two days ahead, which no time zone explains.
    """
    date = _parse_calendar_date(text)
    return date if date and date <= datetime.date.fromtimestamp(time.time() + 2 * _SECONDS_PER_DAY) else None
