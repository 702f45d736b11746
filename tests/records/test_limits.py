"""Input past a limit gives a problem that names the limit; below it, time and memory are linear."""

import bz2
import gzip
import io
import os
import subprocess
import sys
import tarfile
import zipfile
from compression import zstd

import pytest
from record_files import CLEAN, GIB, make_7z, make_tar, zipped

from gostyle import read_games
from gostyle.records import read
from gostyle.records.io import containers
from gostyle.records.io.streams import MB


class InfiniteStream:
    def __init__(self, head, filler):
        self.blocks, self.filler, self.bytes_read = [head], filler * (65536 // len(filler)), 0

    def read(self, size):
        block = self.blocks.pop() if size and self.blocks else self.filler[:size]
        self.bytes_read += len(block)
        return block


def read_problem_reasons(source):
    return [problem.reason for problem in read_games(source).problems]


def test_move_limit():
    assert read_problem_reasons(b"(;SZ[9]" + b";B[];W[tt]" * 50_000 + b")") == []
    for extra in (b";B[aa]", b";B[]", b";AB[aa:zz]"):
        assert (
            "limit of 100,000" in read_problem_reasons(b"(;SZ[9]" + b";B[];W[tt]" * 50_000 + extra + b")")[0]
        )


def test_record_size_limit_keeps_earlier_games():
    stream = InfiniteStream(CLEAN * 3 + b"(;GM[1]C[", b"x")
    games = read_games([stream, CLEAN])
    assert (len(games), stream.bytes_read < 33 * MB) == (4, True)
    assert ["limit of 32 MB" in problem.reason for problem in games.problems] == [True]


def test_converted_record_size_limit():
    assert "limit of 1 MB" in read_problem_reasons(InfiniteStream(GIB.encode(), b"SKI 0 1\n"))[0]


def test_problem_limit(monkeypatch):
    monkeypatch.setattr(read, "MAX_PROBLEMS", 1000)
    assert "limit of 1,000 bad records" in read_problem_reasons(InfiniteStream(CLEAN, b"(;SZ[0])"))[-1]


def test_nesting_limit():
    data = CLEAN
    for _ in range(4):
        data = gzip.compress(zipped({"inner.zip": data}))
    assert len(read_games(data)) == 1
    assert "limit of 8 layers" in read_problem_reasons(gzip.compress(data))[0]


@pytest.mark.parametrize(
    "pack",
    [
        lambda data: bz2.compress(data),
        lambda data: zstd.compress(data),
        lambda data: make_tar({"skipped.bin": data}, "xz"),
        lambda data: zipped({"1.sgf": data}, zipfile.ZIP_LZMA),
        lambda data: zipped({"1.zip": zipped({f"{i}.sgf": data[: MB // 2] for i in range(50)})}),
        lambda data: make_7z({"1.sgf": data}),
    ],
    ids=["bz2", "zstd", "tar", "zip", "nested", "7z"],
)
def test_expansion_limit(pack, monkeypatch):
    monkeypatch.setattr(containers, "BASE_EXPANSION_BYTES", MB)
    reasons = read_problem_reasons(pack(CLEAN + b" " * (2 * MB)))
    assert reasons
    assert all("limit of 200 times" in reason for reason in reasons)


def test_buffered_archive_size_limit(monkeypatch):
    monkeypatch.setattr(containers, "MAX_BUFFERED_BYTES", MB)
    assert "limit of 1 MB" in read_problem_reasons(InfiniteStream(b"PK\x03\x04", b"\0"))[0]


def test_tar_header_size_limit():
    header = tarfile.TarInfo("long name")
    header.type, header.size = tarfile.GNUTYPE_LONGNAME, 4000 * MB
    assert "limit of 1 MB" in read_problem_reasons(InfiniteStream(header.tobuf(tarfile.GNU_FORMAT), b"a"))[0]


def make_zip_with_false_size():
    """A member that claims 1,000 bytes and holds 4 GB."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("1.sgf", bz2.compress(b" " * (4 * MB)) * 1000)
        archive.infolist()[0].compress_type, archive.infolist()[0].file_size = zipfile.ZIP_BZIP2, 1000
    return buffer.getvalue()


@pytest.mark.skipif(
    sys.platform != "linux" or "ASAN_OPTIONS" in os.environ,
    reason="caps the address space, as only Linux can",
)
def test_pathological_input_stays_within_memory_and_cpu_limits(tmp_path):
    """Each text would take hours if the parser's lookahead were unbounded."""
    patterns = [b"[[ ]1", b"(;A[]1[", b"[(;A[[]1", b")x", b"(", b"(;", b"[", b"a", b" ", b"\\", b"CA[\xff "]
    patterns += [b"(;SZ[9])", b"(;SZ[9]C[", b"C[(;B[]", b"(;B[])(;C[]", b"]\xff ", b"];"]
    files = {
        f"pattern{i}.sgf": b"(;GM[1]" + b"(;C[]" * 50_000 + pattern * (MB // len(pattern))
        for i, pattern in enumerate(patterns)
    }
    files |= {
        "bomb.sgf.gz": gzip.compress(b" " * (4 * MB)) * 1000,
        "bomb.zip": make_zip_with_false_size(),
        "z.sgf": CLEAN,
    }
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    code = """import resource, sys, gostyle
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + (300 << 20),) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
games = gostyle.read_games(sys.argv[1])
print(games[-1].black, *(each.reason for each in games.problems if "bomb." in each.source), sep="|")"""
    result = subprocess.run([sys.executable, "-c", code, tmp_path], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    last, too_large, false_size = result.stdout.split("|")
    assert last == "Alice"
    assert "limit of 32 MB" in too_large
    assert "damaged" in false_size


def test_keyboard_interrupt_propagates():
    class Interrupted(io.BytesIO):
        def read1(self, size):
            if self.tell():
                raise KeyboardInterrupt
            return super().read1(600)

    with pytest.raises(KeyboardInterrupt):
        read_games(Interrupted(make_tar({"1.sgf": CLEAN})))
