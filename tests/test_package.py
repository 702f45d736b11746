import subprocess
import sys

import pytest

import gostyle


def test_all_lists_every_public_name():
    names = {name for name in dir(gostyle) if getattr(getattr(gostyle, name), "__name__", None) == name}
    assert {name for name in names if name[0] != "_"} | {"learn"} == set(gostyle.__all__)


def test_unknown_name_raises_attribute_error():
    with pytest.raises(AttributeError, match="read_game"):
        _ = gostyle.read_game


def test_reading_and_scanning_load_no_heavy_library():
    code = "import sys, gostyle as g; g.scan(g.read_games(b'(;B[aa])')); g.Board(9); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"sklearn", "scipy", "matplotlib", "rich"} & set(modules)
