import importlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

from gostyle import scan

EXAMPLE = Path(__file__).parents[2] / "examples" / "extension"


def test_external_extension_builds_with_installed_headers(games, tmp_path, monkeypatch):
    shutil.copytree(EXAMPLE, tmp_path, dirs_exist_ok=True)
    build = [sys.executable, "setup.py", "build_ext", "--inplace"]
    subprocess.run(build, cwd=tmp_path, env=os.environ | {"CFLAGS": "-O0 -g0"}, check=True)
    monkeypatch.syspath_prepend(tmp_path)

    captures = importlib.import_module("prisoners").captures(games)
    moves = scan(games)
    assert captures
    assert [game for game, _, _ in captures] == moves.game[moves.capture].tolist()
    assert [list(key) for _, _, key in captures] == moves.keys[moves.capture].tolist()
