import pytest
from command_line import EXAMPLES, run_gostyle
from record_files import zipped

from gostyle import analyze
from gostyle.report.text import shorten_sources


@pytest.mark.parametrize(
    ("roots", "expected"),
    [
        (["/home/me/go/"], {"/home/me/go/a.sgf": "a.sgf", "/home/me/go/2024/b.sgf#2": "2024/b.sgf#2"}),
        (["/home/me", "other"], {"/home/me/a.sgf": "a.sgf", "other/x/b.sgf": "x/b.sgf"}),
        (["/home/me/a.sgf", "/mnt/b.zip"], {"/home/me/a.sgf#1": "a.sgf#1", "/mnt/b.zip/x/c.sgf": "x/c.sgf"}),
        (["/home/a", "/home/ab"], {"/home/a/1.sgf": "1.sgf", "/home/ab/1.sgf": "1.sgf (2)"}),
        (["/", "/home/me"], {"/home/me/a.sgf": "a.sgf", "/b.sgf": "b.sgf"}),
        (["go"], {"go/2024/a.sgf": "a.sgf", "go/2024/ab.sgf": "ab.sgf"}),
        ([], {"/home/me/a.sgf": "a.sgf", "b.sgf": "b.sgf"}),
        ([], {}),
    ],
)
def test_sources_are_shortened_against_their_own_root(roots, expected):
    assert shorten_sources(list(expected), roots) == expected


def test_pages_contain_no_directory_above_their_arguments(tmp_path, monkeypatch):
    records = sorted(EXAMPLES.glob("*.sgf"))
    secret = tmp_path / "secret-employer"
    (secret / "games" / "march").mkdir(parents=True)
    (secret / "games" / "march" / "one.sgf").write_bytes(records[0].read_bytes())
    (secret / "games" / "empty.sgf").touch()
    (secret / "old.zip").write_bytes(zipped({"two.sgf": records[1].read_bytes()}))
    (secret / "three.sgf").write_bytes(records[2].read_bytes())
    monkeypatch.chdir(tmp_path)
    paths = [secret / "games", "secret-employer/old.zip", secret / "three.sgf", *records[3:]]

    page = analyze(paths, "alice").to_html()
    assert all(name in page for name in ("march/one.sgf", "two.sgf", "three.sgf", "empty.sgf"))
    comparison_page = run_gostyle("compare", *paths, "--opponent", "bob", "--html", "-").out
    assert "one.sgf" in comparison_page
    assert run_gostyle("analyze", *paths, "--all", "--min-games", 2, "--html", "club").status == 0
    for text in page, comparison_page, (tmp_path / "club" / "alice.html").read_text("utf-8"):
        assert not any(name in text for name in ("secret-employer", tmp_path.name, str(EXAMPLES.parent)))
