"""The real KataGo, if it is installed, and fake programs that stand in for it."""

import os
import sys
import textwrap
from pathlib import Path

import pytest

PREFIX = Path(os.environ.get("KATAGO_PREFIX", "~/.cache/katago")).expanduser()

FAKE_PROLOGUE = """
import json, os, pathlib, sys, time
pathlib.Path(__file__).with_suffix(".pid").write_text(str(os.getpid()))
queries = map(json.loads, sys.stdin)

def send(reply):
    print(json.dumps(reply), flush=True)

def answer(query, turn, lead=0.0, **fields):
    send({"id": query["id"], "turnNumber": turn, "rootInfo": {"scoreLead": lead}, **fields})
"""


def find_katago():
    """Return the program and its smallest network, or skip the test."""
    model = next(PREFIX.glob("etc/conda/test-files/**/g170-b6c96*.bin.gz"), None)
    if model is None:
        pytest.skip("KataGo is not installed under KATAGO_PREFIX")
    return PREFIX / "bin" / "katago", model


def write_fake_katago(directory, body):
    """Return a program that runs `body` after FAKE_PROLOGUE, and an empty model file."""
    if os.name != "posix":
        pytest.skip("the fake program is a shell script")
    script, program, model = directory / "fake.py", directory / "katago", directory / "model.bin.gz"
    script.write_text(FAKE_PROLOGUE + textwrap.dedent(body))
    program.write_text(f'#!/bin/sh\nexec "{sys.executable}" -I -S "{script}" "$@"\n')
    program.chmod(0o755)
    model.touch()
    return program, model


def assert_fake_exited(directory):
    with pytest.raises(ProcessLookupError):
        os.kill(int((directory / "fake.pid").read_text()), 0)
