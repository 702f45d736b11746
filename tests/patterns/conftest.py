import pytest
from positions import random_collection

from gostyle import read_games


@pytest.fixture(scope="session")
def records():
    """40 games on 9x9, where shapes repeat often."""
    return random_collection(40, size=9, length=70)


@pytest.fixture(scope="session")
def games(records):
    return read_games(records)


@pytest.fixture
def directory(records, tmp_path):
    """The same games in four files."""
    lines = records.splitlines(keepends=True)
    for i in range(4):
        (tmp_path / f"{i}.sgf").write_bytes(b"".join(lines[10 * i : 10 * i + 10]))
    return tmp_path
