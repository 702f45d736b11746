import datetime

import pytest

from gostyle.records.fields import parse_date, parse_komi, parse_winner
from gostyle.records.rank import parse_rank

KOMI = {
    6.5: "6.5|6.50|6,5|650|325|3.25|6目半|6집반|6 1/2|6½|６．５|6.5 points|+6.5|黑贴6.5目",
    7.5: "7.5|750|375|3.75|375.0|3又3/4子|3¾子",
    0.5: "0.5|.5|50|1/2|半目",
    -5.5: "-5.5|−5.5|-550",
    0: "0|0.00|-0",
    7: "7|700|3.5子",
    100: "100.00",
    30: "30",
    None: "|?|nan|inf|none|" + "9" * 500,
}
WINNERS = {
    "B": "B+R|b+3.5|B+|B|B + Time|Black+Resign|Black wins by 0.5!|black won|White resigned|"
    "White lost on time|White resigns, Black wins|Ｂ＋Ｒ|黑中盘胜|黑胜1又3/4子|黒中押し勝ち|"
    "黒3目半|흑 불계승|250수 흑7집승|白超时负|"
    "白认输|백 시간패|白超时，黑胜|Black wins by 34win >> White(58):Black(92)|Won by Black",
    "W": "W+R|W+ (but Black does not lose)|白11目胜|白番半目勝ち|백 기권승|黑负|W wins",
    None: "|0|?|Draw|draw|Jigo|Void|Unfinished|Both lost|X+|和棋|持碁|無勝負|무승부|黑白和棋|Black to play|"
    "Void (B+R)|W+R (annulled)|B+T, cancelled|No result; White resigned|Unfinished, B+|無勝負(黒中押し勝ち)",
}
DATES = {
    "2003-03-25": "2003-03-25|2003-3-25|2003/03/25|2003.03.25|20030325|20030325 [09:37]|2003-03-25,26|"
    "2003-03-25,2003-04-01|2003-03-25 12:00:00|2003- 3-25-22-56-58|2003年3月25日|2003년 3월 25일|"
    "平成15年3月25日|25.03.2003|25/3/2003|3/25/2003|"
    "25 March 2003|Mar 25, 2003|25th of March, 2003|25-Mar-2003|2003-Mar-25|"
    "Tue Mar 25 10:11:12 2003|03-03-25|Published on 2003-03-25|２００３－０３－２５",
    "1998-03-04": "98-03-04|98/3/4|4.3.1998",
    "1998-03-15": "15/03/98|3/15/98",
    "1941-06-01": "1941-06|1941-06-00|June 1941|1941-06,1941-07-02",
    "1850-01-01": "1850|c. 1850|1850?|1850s|1850,1851|1850-1851|1850-00-00",
    "1970-01-01": "1970|1970-01",
    None: "|?|unknown|01/02/2024|01/02/03|2003-02-30|2003-13-01|0000-00-00|123456|"
    "9999-12-31|2566-03-25|0001-01-01|0203-03-25|1970-01-01|1899-12-30|1/1/1900 00:00",
}
RANKS = {
    "5k": "5k|5K|5 kyu|5k?|5k*|5-kyu|5th kyu|5级|5級|五级|5급|５ｋ|5.3k|5k (1650)|"
    "5 кю|5к|5. Kyu|5 kyū|5k-KOR",
    "18k": "18k|18级|十八級",
    "1d": "1d|1 dan|1D*|1段|初段|초단|1단*|1st dan|1d ama|ama 1d|1d provisional|"
    "1 дан|1-й дан|1Д|1er dan|1dama|1d (promoted)|1d (promoted to 1p)|1d (ex-pro)|1d, pro candidate",
    "9p": "9p|9P|P9段|P9|9DP|9단P|9 dan pro|职业九段|프로 9단|9p, Meijin|9d (pro)|pro 9 dan|9 дан про|9 pro",
    None: "|?|NR|-|Meijin|25th Honinbo|0k|1850|99d|insei|7-KOR|3-DEN|2 POL|1 Dutch|4-KR|1 разряд",
}


@pytest.mark.parametrize(
    ("parse", "spellings"),
    [
        (parse_komi, KOMI),
        (parse_winner, WINNERS),
        (parse_date, {day and datetime.date.fromisoformat(day): texts for day, texts in DATES.items()}),
        (lambda text: (rank := parse_rank(text)) and str(rank), RANKS),
    ],
    ids=["komi", "winner", "date", "rank"],
)
def test_parser_returns_expected_values(parse, spellings):
    expected = {text: value for value, texts in spellings.items() for text in texts.split("|")}
    assert {text: parse(text) for text in expected} == expected


def test_rank_ordering_and_values():
    ranks = [parse_rank(text) for text in ("5k", "1k", "1d", "9d", "1p", "9p")]
    assert ranks == sorted(ranks)
    assert [rank.value for rank in ranks[:4]] == [-4, 0, 1, 9]
    assert [rank.professional for rank in ranks] == [False] * 4 + [True] * 2


def test_date_after_tomorrow_in_every_time_zone_is_none():
    tomorrow, next_week = (datetime.date.today() + datetime.timedelta(days) for days in (1, 7))
    assert (parse_date(str(tomorrow)), parse_date(str(next_week))) == (tomorrow, None)
