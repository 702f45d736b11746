import tempfile
from itertools import count

import numpy as np
import pytest
from katago_programs import assert_fake_exited, find_katago, write_fake_katago

from gostyle.external.katago import KataGoClient, KataGoError, Query, format_point, parse_point

MOVES = [("B", (2, 6)), ("W", (6, 2)), ("B", None)]


def run_queries(program, model, queries=None, **options):
    with KataGoClient(program, model, **options) as client:
        return list(client.analyze(queries or [Query(MOVES)]))


@pytest.mark.parametrize(
    ("point", "size", "text"),
    [((0, 0), 19, "A19"), ((18, 8), 19, "J1"), ((2, 7), 9, "H7"), (None, 9, "pass")],
)
def test_gtp_coordinates(point, size, text):
    assert format_point(point, size) == text
    assert parse_point(text, size) == point


@pytest.mark.parametrize("text", ["I5", "K5", "A10", "A0", "", "resign"])
def test_parse_point_rejects_points_off_the_board(text):
    with pytest.raises(ValueError):
        parse_point(text, 9)


def test_real_katago_answers_in_order_and_leaves_no_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    queries = [
        Query(MOVES, 9, turns=[3, 0, 2], include_policy=True),
        Query([("B", (4, 4)), ("W", (4, 4))], 9),
        Query([], 9, initial_stones=[("B", (2, 2)), ("B", (6, 6)), ("B", (2, 6))], visits=4),
    ]
    with KataGoClient(*find_katago(), threads=2, max_size=9) as client:
        game, illegal, (handicap,) = client.analyze(queries, skip_illegal=True)
        with pytest.raises(KataGoError, match="rejected a query: 'Illegal move"):
            list(client.analyze(queries[1:2]))

    assert [reply["turnNumber"] for reply in game] == [0, 2, 3]
    assert np.argwhere(np.reshape(game[1]["policy"][:81], (9, 9)) < 0).tolist() == [[2, 6], [6, 2]]
    assert illegal == []
    assert handicap["rootInfo"]["currentPlayer"] == "W" and handicap["rootInfo"]["scoreLead"] > 10
    assert not list(tmp_path.iterdir())


def test_real_katago_reports_a_damaged_model(tmp_path):
    (model := tmp_path / "damaged.bin.gz").write_bytes(b"not a network")
    with pytest.raises(KataGoError, match=r"exited with status.*damaged\.bin\.gz"):
        run_queries(find_katago()[0], model)


def test_missing_program_and_model(tmp_path):
    (model := tmp_path / "model.bin.gz").touch()
    with pytest.raises(KataGoError, match=r"cannot start KataGo .*absent"):
        run_queries(tmp_path / "absent", model)
    with pytest.raises(KataGoError, match=r"model .*absent.* is not a file"):
        run_queries("katago", tmp_path / "absent")


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("sys.stderr.write('out of \\x1b memory\\n'); sys.exit(3)", r"status 3: 'out of \\x1b memory'"),
        ("next(queries); os.kill(os.getpid(), 9)", "exited with status -9"),
        (
            "send({'error': 'bad', 'field': 'komi'}); time.sleep(60)",
            r"rejected a query: 'bad' \(field 'komi'\)",
        ),
        ("print('= GNU Go', flush=True); time.sleep(60)", "'= GNU Go', which is not KataGo's JSON"),
        ("answer(next(queries), 99); time.sleep(60)", "unexpected reply"),
    ],
)
def test_failure_names_its_cause_and_ends_the_process(tmp_path, body, message):
    with pytest.raises(KataGoError, match=message):
        run_queries(*write_fake_katago(tmp_path, body))
    assert_fake_exited(tmp_path)


@pytest.mark.parametrize(
    "body", ["time.sleep(60)", "while True: send({'warning': 'busy'}); time.sleep(0.01)"]
)
def test_timeout_when_program_reads_nothing_and_sends_no_result(tmp_path, body):
    larger_than_pipe = Query(MOVES * 20_000)
    with pytest.raises(KataGoError, match=r"timeout of 0\.3 seconds"):
        run_queries(*write_fake_katago(tmp_path, body), [larger_than_pipe], timeout=0.3)


def test_full_pipes_warnings_and_reordered_replies(tmp_path):
    body = """
        for pair in zip(queries, queries):
            for query in reversed(pair):
                sys.stderr.write("log " * 500)
                send({"id": query["id"], "warning": "unused field"})
                for turn in reversed(query["analyzeTurns"]):
                    answer(query, turn, query["komi"], policy=[0.5] * 362)
    """
    queries = [Query(MOVES * 40, turns=[0, 1], komi=index) for index in range(200)]
    results = run_queries(*write_fake_katago(tmp_path, body), queries)
    received = [[(reply["rootInfo"]["scoreLead"], reply["turnNumber"]) for reply in each] for each in results]
    assert received == [[(index, 0), (index, 1)] for index in range(200)]


def test_queries_are_consumed_lazily_and_early_exit_ends_the_process(tmp_path):
    counter = count()
    with KataGoClient(*write_fake_katago(tmp_path, "for query in queries: answer(query, 0)")) as client:
        next(client.analyze(Query([]) for _ in counter))
    assert next(counter) < 100
    assert_fake_exited(tmp_path)
