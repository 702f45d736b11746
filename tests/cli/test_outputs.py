import json
import os
import shutil
import signal
import subprocess
import time

import pytest
from command_line import EXAMPLES, assert_refused, run_gostyle, start_gostyle
from record_files import CLEAN

posix = pytest.mark.skipif(os.name != "posix", reason="needs links, /dev/stdout and signals")

WRITING_COMMANDS = [
    ("analyze", "--html"),
    ("analyze", "--sgf"),
    ("openings", "--sgf"),
    ("search", "--diagram=-", "--svg"),
    ("compare", "--opponent=bob", "--html"),
    ("scan", "-o"),
    ("scan", "--save-shapes"),
    ("train", "-o"),
    ("map", "-o"),
]


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "games.png").write_bytes(CLEAN)


def wait_until(predicate, timeout=120):
    deadline = time.monotonic() + timeout
    while not predicate():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.mark.parametrize("command", WRITING_COMMANDS, ids=" ".join)
@pytest.mark.parametrize("link", [None, pytest.param(os.symlink, marks=posix), os.link])
def test_output_does_not_overwrite_input(tmp_path, command, link):
    output = tmp_path / ("link.png" if link else "games.png")
    if link:
        link("games.png", output)
    assert_refused(run_gostyle(*command, output, "games.png"), "overwrite the input games.png")
    assert output.read_bytes() == CLEAN


@posix
def test_output_does_not_overwrite_target_of_link_in_input_directory(tmp_path):
    (tmp_path / "games").mkdir()
    (tmp_path / "games" / "a.sgf").symlink_to(tmp_path / "games.png")
    assert_refused(run_gostyle("scan", "games", "-o", "games.png"), "overwrite the input", "a.sgf")


@pytest.mark.parametrize(
    "arguments", [("analyze", "--model", "file", "--html"), ("scan", "--shapes", "file", "--save-shapes")]
)
def test_output_does_not_overwrite_input_option(tmp_path, arguments):
    (tmp_path / "file").write_text("contents")
    assert_refused(run_gostyle(*arguments, "./file", EXAMPLES), "overwrite the input file")
    assert (tmp_path / "file").read_text() == "contents"


def test_output_does_not_overwrite_redirected_standard_input(tmp_path):
    with (tmp_path / "games.png").open("rb") as file:
        process = start_gostyle("scan", "-", "-o", "games.png", stdin=file)
        assert b"overwrite the input -" in process.communicate()[1]


def test_standard_output_is_not_appended_to_input(tmp_path):
    with (tmp_path / "games.png").open("ab") as file:
        assert b"redirected to the input" in start_gostyle("scan", "games.png", stdout=file).communicate()[1]
    assert (tmp_path / "games.png").read_bytes() == CLEAN


def test_record_that_is_not_an_input_is_recognized_by_content():
    assert_refused(run_gostyle("scan", EXAMPLES, "-o", "games.png"), "game record")


@pytest.mark.parametrize("existing", [False, True])
def test_two_outputs_with_one_name_are_refused(tmp_path, existing):
    if existing:
        (tmp_path / "out").write_text("old")
    assert_refused(run_gostyle("scan", EXAMPLES, "-o", "out", "--save-shapes", tmp_path / "out"), "same file")


def test_html_and_json_cannot_share_standard_output():
    result = run_gostyle("analyze", EXAMPLES, "--html", "-", "--json")
    assert "only one output" in json.loads(result.out)["error"]["message"]


def test_earlier_output_is_replaced(tmp_path):
    games = shutil.copytree(EXAMPLES, tmp_path / "games")
    (games / "out.txt").write_text("old")
    assert run_gostyle("scan", games, "-o", games / "out.txt").status == 0
    assert (games / "out.txt").read_text() == run_gostyle("scan", EXAMPLES).out


@posix
@pytest.mark.parametrize("path", ["/dev/stdout", "/dev/fd/1", "all.txt"])
def test_output_to_appended_standard_output_does_not_truncate(tmp_path, path):
    (tmp_path / "all.txt").write_text("first\n")
    with (tmp_path / "all.txt").open("ab") as file:
        assert start_gostyle("scan", "games.png", "-o", path, stdout=file).communicate()[1] == b""
    assert (tmp_path / "all.txt").read_text() == "first\n" + run_gostyle("scan", "games.png").out


@posix
@pytest.mark.parametrize("signal_name", ["SIGTERM", "SIGHUP"])
def test_termination_signal_leaves_no_temporary_file(tmp_path, signal_name):
    number = signal.Signals[signal_name]
    options = {"stdin": subprocess.PIPE, "preexec_fn": lambda: signal.signal(number, signal.SIG_DFL)}
    with start_gostyle("map", "-", "-o", "out.png", **options) as process:
        wait_until(lambda: list(tmp_path.glob(".*.part")))
        process.send_signal(number)
        assert (process.wait(), process.stderr.read()) == (128 + number, b"")
    assert [path.name for path in tmp_path.iterdir()] == ["games.png"]
