"""The manual's code runs, its links resolve, and the API reference is current."""

import re
import runpy
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def extract_python_blocks(page):
    """Return the blocks, each padded so that a traceback shows its line number in the page."""
    text = page.read_text("utf-8")
    blocks = re.finditer(r"^```python\n(.*?)^```", text, re.M | re.S)
    return ["\n" * text.count("\n", 0, block.start(1)) + block[1] for block in blocks]


@pytest.mark.parametrize("page", list(filter(extract_python_blocks, PAGES)), ids=lambda page: page.name)
def test_python_blocks_run_in_order(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    names = {"__name__": "__main__"}
    for block in extract_python_blocks(page):
        exec(compile(block, page, "exec"), names)


def test_relative_links_resolve():
    links = {
        page.parent / target
        for page in PAGES
        for target in re.findall(r"(?<![\w`)\]])\[[^\]\n]*\]\(([\w./-]+)[#)]", page.read_text("utf-8"))
    }
    assert links
    assert [link for link in links if not link.exists()] == []


def test_api_reference_is_current():
    reference = runpy.run_path(str(ROOT / "docs" / "make_api.py"))["build_reference"]()
    assert (ROOT / "docs" / "api.md").read_text("utf-8") == reference, "run: python docs/make_api.py"
