import json

import pytest
from example_games import build_variant_record
from katago_programs import find_katago, write_fake_katago
from network_reference import play_random_game

from gostyle import Games, GostyleError, analyze, read_games
from gostyle.analysis.review import ReviewMove
from gostyle.external.katago import KataGoError
from gostyle.external.verification import KataGo

# Black's lead falls by the move's number at each move, so only Black's moves lose points.
FALLING_LEAD = """
    for query in queries:
        with open(pathlib.Path(__file__).with_name("queries.jsonl"), "a") as log:
            print(json.dumps(query), file=log)
        before, after = query["analyzeTurns"]
        if after == 9:
            send({"id": query["id"], "error": "Illegal move 8: A1", "field": "moves"})
            continue
        choice = query["moves"][-1][1] if after == 5 else "A9"
        best = {"order": 0, "scoreLead": 0, "pv": [choice, "pass", "B8"]}
        answer(query, before, moveInfos=[{"order": 1, "scoreLead": 50, "pv": ["C3"]}, best])
        answer(query, after, -after)
"""


def make_candidates(game, move_numbers):
    return [
        ReviewMove(0, number, *game.moves[number - 1], (0, 1), 7.5, game.source, game)
        for number in move_numbers
    ]


def make_game(**header):
    return Games.from_moves([{"moves": play_random_game(9, 20), **header}], size=9)[0]


def read_queries(directory):
    return [json.loads(line) for line in (directory / "queries.jsonl").read_text().splitlines()]


def test_real_katago_confirms_a_blunder_and_refutes_a_good_move():
    # White's 1-1 point is a blunder, and Black's centre is a normal first move.
    game = Games.from_moves([[("B", (4, 4)), ("W", (0, 0))]], size=9)[0]
    (move,) = KataGo(*find_katago(), visits=8).verify_moves(make_candidates(game, [1, 2]), 2, workers=1)
    assert (move.move_number, move.played, move.verified) == (2, (0, 0), True)
    assert move.point_loss > 4
    assert move.continuation[0] == move.suggested and all(2 <= line <= 6 for line in move.suggested)


def test_analyze_with_real_katago_gives_verified_moves_of_the_player():
    games = read_games(build_variant_record(0, PW="alice"))
    review = analyze(games, "alice", katago=KataGo(*find_katago(), visits=2)).review
    assert review and all(move.verified and move.point_loss >= 2 for move in review)
    assert all(games[0].moves[move.move_number - 1] == ("W", move.played) for move in review)


def test_refuted_moves_are_replaced_until_count_is_reached(tmp_path):
    katago = KataGo(*write_fake_katago(tmp_path, FALLING_LEAD))
    # Move 1 loses too little, move 4 gains, and move 5 is the engine's own choice.
    moves = katago.verify_moves(make_candidates(make_game(), [1, 3, 4, 5, 7, 11]), 2)
    assert [(move.move_number, move.point_loss) for move in moves] == [(7, 7.0), (3, 3.0)]
    assert moves[0].suggested == (0, 0) and moves[0].continuation == ((0, 0), None, (1, 1))
    assert [query["analyzeTurns"][1] for query in read_queries(tmp_path)] == [1, 3, 4, 5, 7]


def test_games_that_katago_cannot_replay_stay_unverified(tmp_path):
    edited = read_games(b"(;SZ[9];B[cc];W[gg];AB[ee];B[cg];W[gc])")[0]
    candidates = make_candidates(edited, [3]) + make_candidates(make_game(), [9, 3])
    moves = KataGo(*write_fake_katago(tmp_path, FALLING_LEAD)).verify_moves(candidates, 10)
    assert [move.verified for move in moves] == [True, False, False]
    assert moves[1:] == candidates[:2]


@pytest.mark.parametrize(("komi", "expected"), [(None, 0.5), (-3, -3), (6.3, 6.5)])
def test_query_has_handicap_stones_and_a_valid_komi(tmp_path, komi, expected):
    record = {"moves": [("W", (4, 4))], "setup": [("B", (2, 6)), ("B", (6, 2))], "handicap": 2, "komi": komi}
    game = Games.from_moves([record], size=9)[0]
    KataGo(*write_fake_katago(tmp_path, FALLING_LEAD), visits=5).verify_moves(make_candidates(game, [1]), 1)
    (query,) = read_queries(tmp_path)
    assert sorted(query["initialStones"]) == [["B", "C3"], ["B", "G7"]]
    assert (query["komi"], query["maxVisits"], query["boardXSize"]) == (expected, 5, 9)


def test_reply_without_moves_is_an_error(tmp_path):
    body = "for query in queries: [answer(query, turn) for turn in query['analyzeTurns']]"
    with pytest.raises(KataGoError, match="no valid move or score"):
        KataGo(*write_fake_katago(tmp_path, body)).verify_moves(make_candidates(make_game(), [3]), 1)


@pytest.mark.parametrize(
    "options", [{"visits": 1}, {"visits": 2.5}, {"timeout": 0}, {"timeout": float("inf")}]
)
def test_invalid_options_are_named(options):
    with pytest.raises(GostyleError, match=next(iter(options))):
        KataGo("katago", "model.bin.gz", **options)
