import io
import json
import os

import numpy as np
import pytest
from record_files import zipped

from gostyle import FileFormatError
from gostyle.storage import FileFormat, open_atomic, open_model_file, save_arrays

RANK_FORMAT = FileFormat("rank model", version=1)
WEIGHTS = np.arange(600.0).reshape(20, 30)


@pytest.fixture
def path(tmp_path):
    save_arrays(tmp_path / "my.model", RANK_FORMAT, {"scale": "fox"}, {"weights": WEIGHTS})
    return tmp_path / "my.model"


def load_model(path, file_format=RANK_FORMAT):
    with open_model_file(path, file_format) as (header, arrays):
        return header["scale"], arrays["weights"].tolist()


def test_saved_arrays_round_trip(path):
    assert load_model(path) == ("fox", WEIGHTS.tolist())


def test_interrupted_write_keeps_old_file_and_removes_temporary_file(path):
    with pytest.raises(KeyboardInterrupt), open_atomic(path) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert load_model(path) == ("fox", WEIGHTS.tolist())
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.skipif(os.name != "posix", reason="needs links and file modes")
def test_atomic_write_preserves_symlink_and_permissions(path):
    path.chmod(0o600)
    (link := path.with_name("link")).symlink_to(path)
    with open_atomic(link) as file:
        file.write(b"new")
    assert (link.is_symlink(), path.read_bytes(), path.stat().st_mode & 0o777) == (True, b"new", 0o600)


def test_missing_file_or_directory_error_names_the_path(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"my\.model"):
        save_arrays(tmp_path / "nowhere" / "my.model", RANK_FORMAT, {}, {})
    with pytest.raises(FileNotFoundError, match=r"my\.model"):
        load_model(tmp_path / "my.model")


def test_wrong_kind_error_names_the_file(path):
    with pytest.raises(FileFormatError, match=r"my\.model is not a gostyle style model.*rank model"):
        load_model(path, FileFormat("style model", version=1))


def test_newer_version_error_names_the_file(path):
    save_arrays(path, RANK_FORMAT, {"version": RANK_FORMAT.version + 1}, {})
    with pytest.raises(FileFormatError, match=r"my\.model.*upgrade"):
        load_model(path)


def encode_npy(array):
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()


def make_model_file(weights, method=0):
    header = json.dumps(
        {"format": "gostyle rank model", "version": RANK_FORMAT.version, "scale": "fox"}
    ).encode()
    return zipped({"header.npy": encode_npy(np.frombuffer(header, np.uint8)), "weights.npy": weights}, method)


@pytest.mark.parametrize(
    "damage",
    [
        pytest.param(lambda data: b"", id="empty"),
        pytest.param(lambda data: data[:-40], id="truncated"),
        pytest.param(lambda data: data[:2000] + bytes([data[2000] ^ 1]) + data[2001:], id="one bit"),
        pytest.param(lambda data: data.replace(b"weights", b"heights"), id="missing array"),
        pytest.param(lambda data: make_model_file(encode_npy(np.array([print], object))), id="pickle"),
        pytest.param(lambda data: make_model_file(encode_npy(np.zeros(100_000)), method=8), id="bomb"),
        pytest.param(
            lambda data: make_model_file(
                encode_npy(WEIGHTS).replace(b"(20, 30), }" + b" " * 9, b"(20, 30000000000), }")
            ),
            id="huge shape",
        ),
    ],
)
def test_damaged_file_error_names_the_file(path, damage):
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(FileFormatError, match=r"my\.model is damaged"):
        load_model(path)


@pytest.mark.skipif(os.name != "posix", reason="needs /dev/fd")
def test_descriptor_path_is_written_without_truncation(tmp_path):
    (log := tmp_path / "log").write_bytes(b"first ")
    with log.open("ab") as appended, open_atomic(f"/dev/fd/{appended.fileno()}") as file:
        file.write(b"second")
    assert log.read_bytes() == b"first second"
