"""Records and archives for tests, in every format that gostyle reads. All names are invented."""

import io
import tarfile
import zipfile
from pathlib import Path

import py7zr

from gostyle import Games

CASES = Path(__file__).parent / "records" / "cases"
CLEAN = (CASES / "clean.sgf").read_bytes()

GIB = """\\HS
\\[GAMEDATE=2019- 4- 7-10-20-30\\]
\\[GAMEWHITENAME=푸른하늘 (3단)\\]
\\[GAMEBLACKNAME=바둑사랑 (2급)\\]
\\[GAMERESULT=백 불계승\\]
\\[GAMEINFOMAIN=GBKIND:3,GRLT:4,ZIPSU:0,DUM:0,GONGJE:65,TCNT:4,AUSZ:0\\]
\\HE
\\GS
2 1 0
6 0 &4
INI 0 1 0 &4
STO 0 2 1 15 3
STO 0 3 2 3 15
SKI 0 4
STO 0 5 2 2 3
STO 0 6 1 16 15
\\GE
"""

NGF = """주말 바둑 친선 대국
19
푸른 하늘    7단P
바둑사랑     5단*
example.org
2
0
0
20190407 [10:20]
5
3수 흑 불계승
3
PMABWQRRQ
PMACBAAAA
PMADWEDDE
"""

UGF = """# 棋譜
[Header]
Ver=UGF3,200
Lang=SJIS
Crypt=0,PLAIN_UGF_FILE,READ_WRITE
Date=2019/04/07,20:00:00,2019/04/07,20:40:00
Size=13
Hdcp=2,0.50
Winner=B,C
CoordinateType=IGS
PlayerB=森川圭,5k*,,
PlayerW=bob[1],3-dan,,
[Data]
DD,B1,0,0
JJ,B1,0,0
CK,W1,1,0
YA,B1,2,0
MA,W2,3,0
[Figure]
AA,B1,4,0
"""


def make_named_game(black: str) -> bytes:
    return CLEAN.replace(b"Alice", black.encode())


def summarize_games(games: Games) -> list[tuple]:
    """Return every attribute of each game, except its source."""
    fields = ["black", "white", "black_rank", "white_rank", "size", "handicap", "komi", "date", "winner"]
    fields += ["n_moves", "moves", "side"]
    return [(*(getattr(game, field) for field in fields), game.final_board().tobytes()) for game in games]


def zipped(files: dict[str, bytes], method: int = zipfile.ZIP_DEFLATED) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data, method)
    return buffer.getvalue()


def make_tar(files: dict[str, bytes], compression: str = "") -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=f"w:{compression}") as archive:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return buffer.getvalue()


def make_7z(files: dict[str, bytes], password: str | None = None) -> bytes:
    buffer = io.BytesIO()
    filters = None if password else [{"id": py7zr.FILTER_LZMA2, "preset": 0}]
    with py7zr.SevenZipFile(buffer, "w", filters=filters, password=password) as archive:
        for name, data in files.items():
            archive.writestr(data, name)
    return buffer.getvalue()
