import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from command_line import EXAMPLES, assert_refused, run_gostyle, start_gostyle
from record_files import CASES, CLEAN

from gostyle import __version__
from gostyle.cli import COMMANDS

posix = pytest.mark.skipif(os.name != "posix", reason="needs signals, pipes and terminals")


def test_version_and_help():
    assert run_gostyle("--version") == (0, f"gostyle {__version__}\n", "")
    for args in ([], ["--help"]):
        assert all(name in run_gostyle(*args).out for name in COMMANDS)


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(command):
    status, out, _ = run_gostyle(command, "--help")
    assert status == 0
    assert out.startswith(f"usage: gostyle {command}")


@pytest.mark.parametrize(
    ("args", "expected_text"),
    [
        (["playrs"], ["playrs", "players"]),
        (["--player", "alice"], ["--player"]),
        (["players"], ["PATH"]),
        (["players", "nowhere.sgf"], ["nowhere.sgf", "No such file"]),
        (["players", "\x1b[2J\n.sgf"], ["\\x1b[2J\\n.sgf"]),
        (["players", CASES / "expected.json"], ["expected.json", "not a game record"]),
        (["players", Path(__file__).parent], ["no SGF"]),
        (["players", EXAMPLES, "--min-games", "0"], ["--min-games", "'0'"]),
    ],
)
def test_invalid_arguments_give_one_error_line(args, expected_text):
    assert_refused(run_gostyle(*args), *expected_text)


def test_options_are_accepted_between_paths():
    assert "alice,11," in run_gostyle("players", EXAMPLES, "--csv", CASES / "clean.sgf").out


def test_unlisted_problems_are_counted_by_category(tmp_path):
    for number in range(25):
        (tmp_path / f"{number:02}.sgf").write_bytes(
            b"" if number < 20 else b"(;B[aa];W[a%c];B[aa])" % (78 + number)
        )
    status, _, err = run_gostyle("players", tmp_path)
    assert status == 0
    assert err.count("the file is empty") == 11
    assert "15 more problems" in err
    assert "  10 like" in err and "  5 like" in err
    assert run_gostyle("players", tmp_path, "--all-problems").err.count(".sgf: ") == 25


def test_exit_status_is_1_without_readable_games(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.sgf").touch()
    status, out, err = run_gostyle("players", tmp_path)
    assert (status, out, len(err.splitlines())) == (1, "", 3)


def test_scan_does_not_import_slow_libraries():
    code = "import sys, gostyle.cli; gostyle.cli.main(sys.argv[1:]); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code, "scan", EXAMPLES], text=True).split()
    assert not {"sklearn", "scipy", "rich", "matplotlib", "gostyle.cli.players"} & set(modules)


@posix
def test_broken_pipe_exits_without_message():
    with start_gostyle("scan", *[EXAMPLES] * 20) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


@posix
@pytest.mark.parametrize("stream", [0, 1, 2])
def test_closed_standard_stream_is_treated_as_empty(stream):
    options = {"stdin": subprocess.DEVNULL, "preexec_fn": lambda: os.close(stream)}
    with start_gostyle("players", EXAMPLES, "-", **options) as process:
        assert b"Traceback" not in process.communicate()[1]
        assert process.returncode == 0


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a full device")
def test_full_disk_gives_one_error_line():
    with Path("/dev/full").open("wb") as full, start_gostyle("players", EXAMPLES, stdout=full) as process:
        assert (process.stderr.read(), process.wait()) == (b"gostyle: No space left on device\n", 1)


@posix
def test_progress_is_displayed_and_sigint_exits_without_traceback():
    master_fd, slave_fd = os.openpty()
    options = {"stdin": subprocess.PIPE, "stderr": slave_fd, "env": os.environ | {"TERM": "xterm"}}
    with start_gostyle("players", "-", **options) as process, os.fdopen(master_fd, "rb", 0) as master:
        os.close(slave_fd)
        watchdog = threading.Timer(120, process.kill)
        watchdog.start()
        process.stdin.write(CLEAN * 10_000)  # standard input stays open, so the command blocks
        process.stdin.flush()
        text = b""
        while b" games" not in text:
            text += master.read(1000)
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
        watchdog.cancel()
        text += master.read(100_000)
    assert b"Reading: " in text
    assert b"Traceback" not in text


def test_commands_keep_openblas_on_one_thread(monkeypatch):
    monkeypatch.delenv("OPENBLAS_NUM_THREADS", raising=False)
    code = """import sys, gostyle.cli, threadpoolctl
gostyle.cli.main(sys.argv[1:])
pools = threadpoolctl.ThreadpoolController().select(internal_api="openblas").info()
sys.exit(any(pool["num_threads"] > 1 for pool in pools))"""
    subprocess.run([sys.executable, "-c", code, "players", EXAMPLES], check=True)
