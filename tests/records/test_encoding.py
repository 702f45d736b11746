import pytest
from positions import random_game

from gostyle import read_games


def make_record(black, encoding, header="", white="Bob"):
    return f"(;GM[1]PB[{black}]{header}PW[{white}];B[pd];W[dp])".encode(encoding)


def read_black_names(data):
    games = read_games(data)
    assert games.problems == []
    assert set(games.n_moves) == {2}
    return [game.black for game in games]


DECLARED = [
    ("Shift_JIS", "cp932", "髙橋圭"),  # outside the standard set, and ends in the byte of a backslash
    ("x-sjis", "cp932", "森川ゾ"),  # ends in the byte of `]`
    ("Windows-31J", "cp932", "①圭"),
    ("EUC-JP", "euc_jp", "森川"),
    ("ISO-2022-JP", "iso2022_jp", "森川さくら"),
    ("gb2312", "gbk", "林喆淺"),
    ("GBK", "gb18030", "𠮷林"),
    ("windows-936", "gbk", "林"),
    ("Big5", "big5hkscs", "許功"),
    ("euc-kr", "cp949", "똠방"),
    ("ks_c_5601-1987", "cp949", "하늘"),
    ("ISO-8859-1", "cp1252", "Šárka"),
    ("windows-1251", "cp1251", "Ирина"),
    (" utf8 ", "utf-8", "Zoë"),
]


@pytest.mark.parametrize(("declared", "encoding", "name"), DECLARED)
def test_declared_encoding_applies_to_preceding_values(declared, encoding, name):
    assert read_black_names(make_record(name, encoding, f"CA[{declared}]")) == [name]


def test_encoding_is_declared_per_record():
    records = [make_record(name, encoding, f"CA[{declared}]") for declared, encoding, name in DECLARED]
    records += [make_record("林小溪", "utf-8", "CA[gb2312]AP[foxwq]"), make_record("Zoë Müller", "utf-8")]
    assert read_black_names(b"\n".join(records)) == [*(name for *_, name in DECLARED), "林小溪", "Zoë Müller"]


@pytest.mark.parametrize("mark", ["AP[GNU Go:3.8]AP[foxwq]", "TC[3]TT[30]", "CA[gb2312]TC[3]TT[30]"])
def test_fox_invalid_utf8_replaces_one_character(mark):
    assert read_black_names(make_record("林小溪", "utf-8", mark).replace("溪".encode(), b"\xe6\xba")) == [
        "林小\ufffd"
    ]


@pytest.mark.parametrize("declared", ["", "nonsense", "UTF-16", "US-ASCII", "idna", "hex", "unicode_escape"])
def test_invalid_declared_encoding_is_ignored(declared):
    assert read_black_names(make_record("林小溪", "utf-8", f"CA[{declared}]")) == ["林小溪"]


@pytest.mark.parametrize(
    ("encoding", "black", "white"),
    [
        ("utf-8", "Zoë", "Bob"),
        ("gbk", "林小溪", "赵云帆"),
        ("cp932", "森川さくら", "谷口圭"),
        ("cp949", "김하늘", "이바다"),
        ("big5", "台北圍棋協會的林小溪", "高雄大學的許文功"),
        ("cp1252", "Renée Müller", "Björn"),
    ],
)
def test_undeclared_encoding_is_detected_in_long_game(encoding, black, white):
    text = random_game(0, 19, 250, PB=black, PW=white).decode().replace("CA[UTF-8]", "")
    game = read_games(text.encode(encoding))[0]
    assert (game.black, game.white) == (black, white)


def test_detection_uses_earlier_records_of_file():
    first = make_record("林小溪", "gbk", "EV[周末围棋俱乐部友谊赛第三轮]", "赵云帆")
    black_names = read_black_names(
        first * 20 + make_record("Ann", "ascii") * 20_000 + make_record("林", "gbk")
    )
    assert (black_names[0], black_names[-1]) == ("林小溪", "林")


SHORT_NAMES = [
    ("gbk", "柯舟", "古岚"),
    ("gbk", "林小溪", "Bob"),
    ("cp949", "한가람", "서누리"),
    ("cp932", "森川圭", "谷口ゾ"),
    ("big5", "許成功", "蓋文英"),
    ("cp1251", "Ольга", "Степан"),
    ("cp1252", "René", "Zoë Müller"),
]


@pytest.mark.parametrize(("encoding", "black", "white"), SHORT_NAMES)
@pytest.mark.parametrize("declaration", ["", "CA[UTF-8]"])
def test_short_names_without_valid_declaration(encoding, black, white, declaration):
    text = random_game(0, 19, 250, PB=black, PW=white, GN="Club evening").decode()
    game = read_games(text.replace("CA[UTF-8]", declaration).encode(encoding))[0]
    assert (game.black, game.white) == (black, white)


@pytest.mark.parametrize("declared", ["gb2312", "ISO-8859-1", "Shift_JIS", "euc-kr", "windows-1251"])
@pytest.mark.parametrize("name", ["林小溪", "Zoë", "한가람"])
def test_utf8_with_stale_declaration(declared, name):
    assert read_black_names(make_record(name, "utf-8", f"CA[{declared}]")) == [name]


def test_truncated_character_does_not_invalidate_utf8_declaration():
    record = make_record("林小溪", "utf-8", "CA[UTF-8]", "赵云帆").replace("溪".encode(), b"\xe6\xba")
    assert read_black_names(record) == ["林小\ufffd"]
