"""Paths, directories, streams and archives."""

import bz2
import gzip
import io
import lzma
import os
import pickle
import subprocess
import sys
import tarfile
import threading
import zipfile
from compression import zstd

import pytest
from positions import random_collection
from record_files import CLEAN, GIB, make_7z, make_named_game, make_tar, summarize_games, zipped
from sgfmill import sgf

from gostyle import read_games
from gostyle.records.read import iter_games, list_files

FILES = {
    "a/Zoë 1.SGF": make_named_game("one"),
    "a/b/2.sgf.gz": gzip.compress(make_named_game("two") + make_named_game("three")),
    "a/notes.txt": make_named_game("ignored"),
    "a/notes.txt.gz": gzip.compress(b"ignored"),
    "__MACOSX/a/._1.sgf": b"\0\5\x16\7",
    "b.gib": GIB.encode(),
    "c.zip": zipped({"inner.sgf": make_named_game("four")}),
    "photos.zip": zipped({"cat.jpg": b"..."}),
}
SOURCES = ["a/Zoë 1.SGF", "a/b/2.sgf.gz#1", "a/b/2.sgf.gz#2", "b.gib", "c.zip/inner.sgf"]
ARCHIVES = {
    "zip": zipped,
    "bzip2.zip": lambda files: zipped(files, zipfile.ZIP_BZIP2),
    "lzma.ZIP": lambda files: zipped(files, zipfile.ZIP_LZMA),
    "tar": make_tar,
    "tgz": lambda files: make_tar(files, "gz"),
    "tar.bz2": lambda files: make_tar(files, "bz2"),
    "tar.xz": lambda files: make_tar(files, "xz"),
    "tar.zst": lambda files: make_tar(files, "zst"),
    "7z": make_7z,
}
posix = pytest.mark.skipif(os.name != "posix", reason="needs links and pipes")


def write_files(directory, files):
    for name, data in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(data)


def get_relative_sources(items, root):
    return [os.path.relpath(item.source, root).replace(os.sep, "/") for item in items]


def test_directory_is_read_in_order_and_filtered_by_extension(tmp_path):
    write_files(tmp_path, FILES)
    games = read_games(tmp_path)
    assert (get_relative_sources(games, tmp_path), games.problems) == (SOURCES, [])
    assert [game.black for game in games] == ["one", "two", "three", "바둑사랑", "four"]


def test_pickled_list_files_is_equivalent_to_directory(tmp_path):
    write_files(tmp_path, {**FILES, "empty.sgf": b""})
    files = list_files(tmp_path)
    assert files == sorted(files)
    whole, parts = read_games(tmp_path), read_games(pickle.loads(pickle.dumps(files)))
    assert (summarize_games(parts), parts.problems) == (summarize_games(whole), whole.problems)
    assert get_relative_sources(whole.problems, tmp_path) == ["empty.sgf"]


@pytest.mark.parametrize("extension", ARCHIVES)
def test_archive_is_equivalent_to_directory(extension, tmp_path):
    (path := tmp_path / f"games.{extension}").write_bytes(ARCHIVES[extension](FILES))
    games = read_games(path)
    assert (get_relative_sources(games, path), games.problems) == (SOURCES, [])
    assert (
        summarize_games(read_games(tmp_path))
        == summarize_games(read_games(path.read_bytes()))
        == summarize_games(games)
    )
    assert summarize_games(read_games(gzip.compress(path.read_bytes()))) == summarize_games(games)


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress, zstd.compress])
def test_multi_stream_compression_is_detected_by_content(compress, tmp_path):
    (path := tmp_path / "download").write_bytes(
        compress(make_named_game("one")) + compress(make_named_game("two"))
    )
    assert [game.black for game in read_games(path)] == ["one", "two"]


def test_mixed_source_types(tmp_path):
    (path := tmp_path / "game.sgf").write_bytes(CLEAN)
    partly_read = io.BytesIO(b"12" + zipped({"1.sgf": CLEAN}))
    partly_read.read(2)
    with path.open("rb") as file:
        kinds = [
            CLEAN,
            str(path),
            [path, bytearray(CLEAN)],
            file,
            partly_read,
            sgf.Sgf_game.from_bytes(CLEAN),
        ]
        games = read_games(iter(kinds))
        assert not file.closed
    assert summarize_games(games) == summarize_games(read_games(CLEAN)) * 7
    names = ["<bytes>", path, path, "<bytes 4>", path, "<stream 6>/1.sgf", "<sgfmill game 7>"]
    assert [game.source for game in games] == list(map(str, names))


def test_standard_input_without_optional_imports():
    code = """import sys, gostyle
heavy = {"chardet", "pysgf", "sgfmill", "py7zr", "tarfile"}
print(gostyle.read_games("-")[0].source, heavy & set(sys.modules))"""
    result = subprocess.run([sys.executable, "-c", code], input=zipped({"1.sgf": CLEAN}), capture_output=True)
    assert result.stdout.split() == [b"<stdin>/1.sgf", b"set()"], result.stderr


def test_invalid_source_raises(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"missing\.sgf"):
        read_games([CLEAN, tmp_path / "missing.sgf"])
    with pytest.raises(TypeError, match="binary mode"):
        read_games(io.StringIO("(;)"))
    with pytest.raises(TypeError, match="from int"):
        read_games([5])


def test_caller_exceptions_propagate():
    with pytest.raises(ZeroDivisionError):
        read_games(CLEAN * 10_000, progress=lambda count: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        read_games(1 / 0 for _ in range(1))


def test_progress_increases_to_game_count():
    counts = []
    read_games([CLEAN * 10_000, CLEAN], progress=counts.append)
    assert (len(counts) > 2, sorted(counts), counts[-1]) == (True, counts, 10_001)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"Dear Bob (and Ann),\nprint(b[0])", "not a game record"),
        (b"\x89PNG\r\n\x1a\n\0\0\0(;B[aa])", "binary"),
        (CLEAN.decode().encode("utf-16-le"), "UTF-16"),
        (b"Rar!\x1a\x07\0", "RAR"),
        (zstd.compress(CLEAN)[:50], "cut off"),
        (zipped({"cat.jpg": b"..."}), "holds no"),
        (zipped({"1.sgf": CLEAN})[:-30], "damaged"),
        (make_7z({"1.sgf": CLEAN})[:-10], "damaged"),
        (gzip.compress(CLEAN)[:50], "cut off"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unreadable_file_is_reported_and_others_are_read(data, cause):
    games = read_games([CLEAN, data, CLEAN])
    assert len(games) == 2
    assert [(problem.source, cause in problem.reason) for problem in games.problems] == [("<bytes 2>", True)]


def test_encrypted_archive_is_reported():
    locked = bytearray(zipped({"1.sgf": CLEAN}))
    locked[locked.index(b"PK\x01\x02") + 8] |= 1
    games = read_games([locked, make_7z({"1.sgf": CLEAN}, password="secret")])
    assert ["password" in problem.reason for problem in games.problems] == [True, True]


def test_without_py7zr_the_problem_names_the_extra(monkeypatch):
    archive = make_7z({"1.sgf": CLEAN})
    monkeypatch.setitem(sys.modules, "py7zr", None)
    assert "gostyle-baduk[7z]" in read_games(archive).problems[0].reason


def test_damaged_zip_member_does_not_affect_others():
    archive = zipped(
        {f"{name}.sgf": make_named_game(name) for name in ("one", "two", "six")}, zipfile.ZIP_STORED
    )
    games = read_games(archive.replace(b"[two]", b"[owt]"))
    assert [game.black for game in games] == ["one", "six"]
    assert [problem.source for problem in games.problems] == ["<bytes>/two.sgf"]


@pytest.mark.parametrize("length", [1024, 1100, 1536, 1600])
def test_truncated_tar_keeps_complete_members(length):
    games = read_games(make_tar({"1.sgf": CLEAN, "2.sgf": CLEAN})[:length])
    assert len(games) == 1
    assert "cut off" in games.problems[-1].reason


def test_truncated_gzip_keeps_complete_games():
    collection = random_collection(30, 9, 40)
    games = read_games(gzip.compress(collection)[:-200])
    assert 20 < len(games) < 30
    assert summarize_games(games) == summarize_games(read_games(collection)[: len(games)])
    assert ["cut off" in problem.reason for problem in games.problems] == [True]


@posix
def test_symlinks_are_followed_once_and_special_files_are_reported(tmp_path):
    write_files(tmp_path, {"games/1.sgf": CLEAN, "elsewhere/2.sgf": CLEAN})
    root = tmp_path / "games"
    for name, target in {
        "loop": root,
        "more": "../elsewhere",
        "gone.sgf": "nothing",
        "me.sgf": "me.sgf",
    }.items():
        (root / name).symlink_to(target)
    os.mkfifo(root / "pipe.sgf")
    games = read_games(root)
    assert get_relative_sources(games, root) == ["1.sgf", "more/2.sgf"]
    assert get_relative_sources(games.problems, root) == ["gone.sgf", "me.sgf", "pipe.sgf"]


def test_unreadable_directory_and_deleted_file_are_reported(tmp_path, monkeypatch):
    write_files(tmp_path, {"1.sgf": CLEAN, "2.sgf": CLEAN, "locked/3.sgf": CLEAN})

    def scandir(directory, real=os.scandir):
        if directory.endswith("locked"):
            raise PermissionError(13, "Permission denied")
        return real(directory)

    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", scandir)
        files = list_files(tmp_path)
    (tmp_path / "1.sgf").unlink()
    games = read_games(files)
    assert (get_relative_sources(games, tmp_path), get_relative_sources(games.problems, tmp_path)) == (
        ["2.sgf"],
        ["1.sgf", "locked"],
    )
    assert "Permission denied" in games.problems[1].reason


def test_closing_7z_iterator_stops_thread():
    before = set(threading.enumerate())
    batches = iter_games(make_7z({"big.sgf": CLEAN.replace(b"RU[", b"C[" + b"x" * 9000 + b"]RU[") * 3000}))
    assert 0 < len(next(batches)) < 3000
    (thread,) = set(threading.enumerate()) - before
    batches.close()
    thread.join(10)
    assert not thread.is_alive()


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress, zstd.compress])
@pytest.mark.parametrize("padding_size", [4, 200_000])
def test_padding_between_compressed_streams(compress, padding_size):
    games = read_games(
        b"".join(compress(make_named_game(name)) + bytes(padding_size) for name in ("one", "two"))
    )
    assert ([game.black for game in games], games.problems) == (["one", "two"], [])


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress, zstd.compress])
def test_damaged_second_stream_is_reported(compress):
    games = read_games(compress(CLEAN * 3) + b"??" + compress(CLEAN)[2:])
    assert len(games) >= 2
    assert ["damaged" in problem.reason for problem in games.problems] == [True]


def test_zstd_skippable_frame_and_trailing_newline():
    assert len(read_games(b"P*M\x18\2\0\0\0ab" + zstd.compress(CLEAN) + b"\r\n")) == 1


def test_zstd_window_limit_is_named():
    frame = b"(\xb5/\xfd\0" + bytes([(30 - 10) << 3]) + (len(CLEAN) << 3 | 1).to_bytes(3, "little") + CLEAN
    assert "window is larger than the limit of 128 MB" in read_games(frame).problems[0].reason
    assert len(read_games(frame.replace(b"\0\xa0", b"\0\x88", 1))) == 1


def test_tar_with_volume_label():
    header = bytearray(b"games.sgf".ljust(148, b"\0") + b" " * 8 + b"V".ljust(356, b"\0"))
    header[148:155] = b"%06o\0" % sum(header)
    archive = bytes(header) + make_tar({"1.sgf": CLEAN})
    assert tarfile.TarFile(fileobj=io.BytesIO(archive)).getnames() == ["games.sgf", "1.sgf"]
    games = read_games([archive, gzip.compress(archive)])
    assert (len(games), games.problems) == (2, [])


@pytest.mark.parametrize(
    "prefix", [b"HTTP/1.1 200 OK\r\n\r\n", b"MZ" + bytes(100_000)], ids=["text", "executable"]
)
@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_zip_with_prefix(prefix, method):
    archive = prefix + zipped({"1.sgf": CLEAN}, method)
    games = read_games([archive, zipped({"inner.zip": archive})])
    assert (games.sources, games.problems) == (["<bytes>/1.sgf", "<bytes 2>/inner.zip/1.sgf"], [])


def test_text_that_resembles_zip_prefix_is_read_in_full():
    text = b"#!" + b" " * 100_000 + CLEAN
    assert len(read_games([text, gzip.compress(text)])) == 2


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("棋谱/林小溪.sgf", "gbk"),
        ("기보/한가람.sgf", "cp949"),
        ("棋譜/森川圭.sgf", "cp932"),
        ("Партия Ольги.sgf", "cp866"),
        ("Müller.sgf", "cp437"),
        ("Zoë.sgf", "utf-8"),
    ],
)
def test_zip_member_name_without_utf8_flag(name, encoding):
    placeholder = "x" * len(name.encode(encoding))
    archive = zipped({placeholder: CLEAN}).replace(placeholder.encode(), name.encode(encoding))
    assert read_games(archive).sources == [f"<bytes>/{name}"]
