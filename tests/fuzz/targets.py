"""Fuzz targets. Each entry of TARGETS has seeds and a check; for a file class, use `make_loader_target`."""

import bz2
import contextlib
import gzip
import lzma
import pickle
import tempfile
import warnings
import zipfile
from collections.abc import Callable, Hashable
from compression import zstd
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import islice
from pathlib import Path

import numpy as np
from fuzz.models import edit_seeds, use_rank_model, use_style_model, with_edits
from positions import random_game
from record_files import CASES, CLEAN, GIB, NGF, UGF, make_7z, make_tar, zipped

import gostyle
from gostyle._core.records.sgf import GAME_DTYPE, Reader
from gostyle.records.table import GameTable


@dataclass(frozen=True)
class Target:
    seeds: Callable[[], list[bytes]]
    check: Callable[[bytes], Hashable]
    """Raises on a failure. An input with a new return value is added to the corpus."""
    tokens: tuple[bytes, ...] = ()
    """Tokens of the format, which mutations insert."""
    repair: Callable[[bytes], bytes] | None = None
    """Recomputes the checksums of a mutated input."""


def _make_dense_games() -> list[bytes]:
    return [random_game(size, size, 40 + 12 * size) for size in (2, 3, 4, 5, 7, 9, 19, 25)]


def _make_record_seeds() -> list[bytes]:
    others = [GIB.encode("cp949"), NGF.encode(), UGF.encode("cp932"), CLEAN.decode().encode("utf-16")]
    return [*(path.read_bytes() for path in sorted(CASES.glob("*.?gf"))), *_make_dense_games(), *others]


def _make_archive_seeds() -> list[bytes]:
    files = {"a/1.sgf": CLEAN, "notes.txt": b"hello", "2.GIB": GIB.encode(), "3.sgf.gz": gzip.compress(CLEAN)}
    methods = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)
    tar = make_tar({"é" * 120 + ".sgf": CLEAN, "in.zip": zipped(files)})[:5120]
    packed = [compress(tar) for compress in (gzip.compress, bz2.compress, lzma.compress, zstd.compress)]
    padded = [compress(CLEAN) + bytes(8) + compress(CLEAN) for compress in (lzma.compress, zstd.compress)]
    prefixed = b"MZ" + bytes(60) + zipped({"xxxx.sgf": CLEAN}).replace(b"xxxx", "棋谱".encode("gbk"))
    return [
        *(zipped(files, method) for method in methods),
        tar,
        *packed,
        *padded,
        prefixed,
        make_7z(files),
    ]


def _check_read(data: bytes) -> Hashable:
    games = gostyle.read_games(data)
    assert len(games) or games.problems, "a file was dropped in silence"
    assert len(gostyle.scan(games, workers=1).color) == games.n_moves.sum()
    assert all(len(column) == len(games) for column in games.columns().values())
    games.by_player()
    assert games[np.tile(np.arange(len(games)), 2)].is_repeat()[len(games) :].all(), "a copy was not found"
    assert len(games.both_sides().filter(last=2).plausible_dates) == min(
        2, len(games.both_sides().distinct())
    )
    for game in pickle.loads(pickle.dumps(games[:2])):
        assert np.count_nonzero(game.final_board()) <= game.size**2
        assert all(max(point) < game.size for _, point in game.setup)
        assert sum(point is not None for _, point in game.moves) == game.n_moves
    reasons = frozenset("".join(filter(str.isalpha, problem.reason))[:36] for problem in games.problems)
    return min(len(games), 3), reasons, *((g.size, g.handicap, g.n_moves.bit_length()) for g in games[:1])


def _check_read_text(data: bytes) -> Hashable:
    outcome = _check_read(data)
    assert not any("damaged" in reason for reason in outcome[1]), "an error of the reader became a problem"
    return outcome


def _make_event_seeds() -> list[bytes]:
    seeds = []
    for record in [*_make_dense_games(), (CASES / "ae_midgame.sgf").read_bytes()]:
        reader = Reader()
        reader.feed(record, 0)
        events, rows, _ = reader.finish()
        seeds.append(bytes([rows["size"][0], 0]) + events.tobytes())
    return seeds


def _exercise_board(board: gostyle.Board, events: list[int]) -> None:
    """Interpret `events` as calls of `Board` methods, then undo some."""
    steps = 0
    for event in events:
        row, col, color = (event >> 5 & 31) - 1, (event & 31) - 1, event >> 10 & 3
        with contextlib.suppress(gostyle.GostyleError):
            if event & 0x1000:
                board.set_up(**{("empty", "black", "white", "empty")[color]: [(row, col)]})
            elif color == 3:
                board.undo()
                steps -= 2
            elif event & 0x3FF:
                assert board.features(row, col, color) == board.play(row, col, color, strict=event > 0x7FFF)
            else:
                board.pass_turn(color)
            steps += 1
    board = pickle.loads(pickle.dumps(board))
    for _ in range(min(steps, 10)):
        board.undo()


def _check_replay(data: bytes) -> Hashable:
    """The first byte is the board's size, and events of 16 bits start at the third."""
    events = np.frombuffer(data[2 : len(data) // 2 * 2], np.uint16).copy()
    rows = np.zeros(1, GAME_DTYPE)
    rows["stop"], rows["size"] = len(events), data[0] % 28 if data else 19
    rows["n_moves"] = np.count_nonzero((events & 0x1000 == 0) & (events & 0x3FF != 0))
    games = gostyle.Games(GameTable(events, rows, [""], []))
    if not 2 <= games.sizes[0] <= 25:
        with contextlib.suppress(ValueError):
            games[0].final_board()
            raise AssertionError("a board of a wrong size was played on")
        return None
    assert games[[0, 0]].is_repeat().tolist() == [False, True]
    _exercise_board(gostyle.Board(games[0].size), events.tolist()[:400])
    board = games[0].final_board()
    assert ((board >= 0) & (board <= 2)).all()
    try:
        scan = gostyle.scan(games, workers=1)
    except ValueError:  # the game stops at an event that cannot be played
        return len(board), np.count_nonzero(board) // 4
    assert ((scan.row >= 0) & (scan.row < len(board)) & (scan.col >= 0) & (scan.col < len(board))).all()
    return len(board), np.count_nonzero(board) // 4, int(scan.capture.sum()).bit_length()


def _repair_tar(data: bytes) -> bytes:
    repaired = bytearray(data)
    for offset in range(0, len(data) - 511, 512):
        if data[offset + 257 : offset + 262] == b"ustar":
            repaired[offset + 148 : offset + 156] = b" " * 8
            repaired[offset + 148 : offset + 155] = b"%06o\0" % sum(repaired[offset : offset + 512])
    return bytes(repaired)


def _repair_zip(data: bytes) -> bytes:
    """Rebuild the archive from the bytes between its local headers."""
    members = {}
    for part in data.partition(b"PK\x01\x02")[0].split(b"PK\x03\x04")[1:]:
        name, extra = (int.from_bytes(part[offset : offset + 2], "little") for offset in (22, 24))
        members[part[26 : 26 + name].decode("latin-1").replace("\0", "") or "-"] = part[26 + name + extra :]
    return zipped(members, zipfile.ZIP_STORED)


def _load(load: Callable[[Path], Hashable], data: bytes) -> Hashable:
    """`load` reads a file and uses it, and may raise only FileFormatError."""
    with tempfile.TemporaryDirectory() as directory:
        (path := Path(directory, "model")).write_bytes(data)
        try:
            return load(path)
        except gostyle.FileFormatError as error:
            assert str(path) in str(error)
            return "".join(filter(str.isalpha, str(error).replace(str(path), "")))[:60]


def make_loader_target(save: Callable[[Path], object], load: Callable[[Path], Hashable]) -> Target:
    """`save` writes a valid file."""

    def seeds() -> list[bytes]:
        with tempfile.TemporaryDirectory() as directory:
            save(path := Path(directory, "model"))
            return [path.read_bytes()]

    tokens = (b"'|O'", b"'<f8'", b"'<U9'", b"True", b"(0,)", b"(-1,)", b"99999999999", b"null", b"NaN", b"[]")
    return Target(seeds, partial(_load, load), tokens, _repair_zip)


@cache
def _scan_example() -> gostyle.Scan:
    return gostyle.scan(gostyle.read_games(random_game(1, 9, 40)))


def _build_dictionary() -> gostyle.ShapeDictionary:
    return gostyle.ShapeDictionary.build(_scan_example(), min_count=1)


def _use_dictionary(shapes: gostyle.ShapeDictionary) -> int:
    assert len(_scan_example().patternspecs(shapes)) == len(_scan_example())
    for shape in islice(shapes, 3):
        assert str(shape) and shape.to_svg() and shape.to_sgf()
    return len(shapes)


def _use_pachi(path: Path) -> int:
    with warnings.catch_warnings(action="ignore"):  # about excluded shapes
        return _use_dictionary(gostyle.ShapeDictionary.from_pachi(path))


_SGF_TOKENS = (
    *rb"( ) ; [ ] \ \] (; ;) (;GM[1] ;B[] ;W[tt] ;B[aa] ;W[ab] ;B[ba] ;W[bb] ;W[zz] B[ W[ C[".split(),
    *b"AB[aa:zz] AW[ab][ba] AE[aa:cc] AB[] ;AB[dd] HA[2] HA[3] HA[7] HA[9] HA[99999] ;B[pass]".split(),
    *b"SZ[2] SZ[7] SZ[25] SZ[26] SZ[9:9] CA[sjis] CA[gbk] CA[utf-16] CA[iso2022jp] CA[idna]".split(),
    *b"AP[foxwq] PlayerBlack[ KM[3/4 KM[ DT[ DT[1/2/ RE[ BR[ 9999999999 - . SKI STO INI PM".split(),
    *b"(;B[cc]) (;W[dd] )( (;PB[a] (;SZ[9] C[(; BL[1] TB[aa] AP[Lizzie] HA[1] HD[2] RD[ KO[ B1[ (5k)".split(),
    *b"[Data] [Header] Size= Hdcp= Lang= YA,B1,2,0 ZZ,W1,0,0 CA[UTF-8]".split(),
    b"".join(b";B[%ca];W[%cs]" % (letter, letter) for letter in b"abcdefghijklmnopqrs"),
    *(b"\n", b" ", b"\0", b"\x1b", b"\xef\xbb\xbf", "十段½²年半胜 \u200b三段".encode()),
)
_EVENT_TOKENS = tuple(
    np.uint16(kind << 10 | point).tobytes() for kind in range(8) for point in (0, 33, 34, 65, 66, 825, 1023)
)
_BYTES = tuple(bytes([value]) for value in range(256))

TARGETS = {
    "reader": Target(_make_record_seeds, _check_read_text, _SGF_TOKENS),
    "archives": Target(
        _make_archive_seeds, _check_read, (b"\xff" * 4, b"\0" * 4, b"7777777", b"PK\x03\x04"), _repair_tar
    ),
    "board": Target(_make_event_seeds, _check_replay, _EVENT_TOKENS),
    "dictionary": make_loader_target(
        lambda path: _build_dictionary().save(path),
        lambda path: _use_dictionary(gostyle.ShapeDictionary.load(path)),
    ),
    "pachi": replace(
        make_loader_target(lambda path: _build_dictionary().to_pachi(path), _use_pachi),
        tokens=(
            *b"# X O . 0 1 2 9 10 -1,0 99999999999999999999".split(),
            b" ",
            b"\n",
            b"\n# Point order: d=2 ",
        ),
        repair=None,
    ),
    "rank": Target(edit_seeds, with_edits(gostyle.RankModel, partial(_load, use_rank_model)), _BYTES),
    "style": Target(edit_seeds, with_edits(gostyle.StyleModel, partial(_load, use_style_model)), _BYTES),
}
