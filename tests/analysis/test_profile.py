import json
import pickle
import re
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path

import pytest
from command_line import EXAMPLES
from example_games import build_random_records, build_variant_record, get_even_game_moves, read_example_games
from positions import random_game, to_sgf

import gostyle
from gostyle.analysis import move_batch
from gostyle.analysis import profile as profile_module
from gostyle.analysis.history import estimate_rank_and_history
from gostyle.analysis.profile import RecentGames


@pytest.fixture(scope="module")
def profile():
    return gostyle.analyze([EXAMPLES, b"(;B[aa];C[cut"], "ALICE")


def test_profile_equals_separate_estimates(profile):
    assert profile.player == "alice"
    assert profile.rank == gostyle.estimate_rank(read_example_games(), "alice")
    assert (profile.rank, profile.history) == estimate_rank_and_history(read_example_games(), "alice")
    assert profile.style == gostyle.estimate_style(read_example_games(), "alice")
    assert list(profile.phases) == ["opening", "middle game", "endgame"]
    assert not profile.omitted


def test_profile_round_trips_through_pickle(profile):
    assert pickle.loads(pickle.dumps(profile)).to_dict() == profile.to_dict()


def test_unreached_phase_is_absent():
    profile = gostyle.analyze(to_sgf(get_even_game_moves()[0][:120], PB="a"), "a")
    assert list(profile.phases) == ["opening", "middle game"]


def test_sections_come_from_recent_games_but_history_and_openings_from_all():
    first_date = date(2024, 1, 1)
    games = gostyle.read_games(
        [build_variant_record(k, PB="a", DT=first_date + timedelta(k)) for k in reversed(range(12))]
    )
    profile, expected = gostyle.analyze(games, "a", last=3), gostyle.analyze(games[:3], "a")
    assert profile.recent == RecentGames(3, date(2024, 1, 10), date(2024, 1, 12), n_older=9, n_evaluated=3)
    assert [game.left_out for game in profile.games] == [None] * 3 + ["not recent"] * 9
    assert sum(period.rank.n_games for period in profile.history) == 12
    assert profile.openings[0].record.count == 12
    assert profile.rank.value == expected.rank.value
    assert profile.style == gostyle.estimate_style(games, "a", last=3)
    for key in "phases", "style", "traits", "habits", "similar", "review":
        assert profile.to_dict()[key] == expected.to_dict()[key]


def test_review_indexes_games_passed_to_analyze():
    games = gostyle.read_games(
        [
            build_variant_record(0, PB="b"),
            build_variant_record(1, PW="a"),
            build_variant_record(2, PB="b"),
            build_variant_record(3, PB="a"),
        ]
    )
    review = gostyle.analyze(games, "a").review
    assert len(review) == 10
    assert {move.game_index for move in review} == {1, 3}
    for move in review:
        assert games[move.game_index].moves[move.move_number - 1] == (move.color, move.played)
        assert move.color == {1: "W", 3: "B"}[move.game_index]


def test_network_evaluates_only_newest_of_many_undated_games(monkeypatch):
    monkeypatch.setattr(profile_module, "MAX_RECENT_GAMES", 2)
    profile = gostyle.analyze([build_variant_record(k, PB="a") for k in range(5)], "a")
    assert (profile.recent.n_games, profile.recent.n_evaluated) == (5, 2)
    assert {move.game_index for move in profile.review} == {3, 4}


def test_katago_selects_review_from_candidates():
    class KeepLastCandidate:
        def verify_moves(self, candidates, count, *, workers):
            return [replace(candidates[-1], verified=True)]

    [move] = gostyle.analyze(build_variant_record(0, PB="a"), "a", katago=KeepLastCandidate()).review
    assert move.verified
    with pytest.raises(TypeError, match=r"katago must be a gostyle\.KataGo, not str"):
        gostyle.analyze(build_variant_record(0, PB="a"), "a", katago="katago")


def test_accounts_and_color_select_same_sides():
    named = gostyle.analyze([build_variant_record(0, PW="a"), build_variant_record(1, PW="b")], ["a", "b"])
    unnamed = gostyle.analyze([build_variant_record(0), build_variant_record(1)], color="white")
    assert (named.player, unnamed.player, named.rank.n_games) == ("a, b", None, 2)
    assert named.rank == unnamed.rank


def test_style_ignores_games_that_give_high_handicap():
    stones = [("B", (row, col)) for row in (0, 18) for col in (0, 18)]
    moves = [(color.upper(), point) for color, point in get_even_game_moves()[0][1:60]]
    handicap_game = gostyle.Games.from_moves([{"moves": moves, "setup": stones, "handicap": 4, "white": "a"}])
    profile = gostyle.analyze(handicap_game, "a")
    assert (profile.style, list(profile.omitted)) == ({}, ["style", "similar"])
    with pytest.raises(gostyle.NoUsableGamesError, match="at most 3 handicap stones"):
        gostyle.estimate_style(handicap_game, "a")

    mixed, expected = (
        [handicap_game, build_variant_record(1, PB="a")],
        gostyle.estimate_style(build_variant_record(1, PB="a"), "a"),
    )
    assert gostyle.estimate_style(mixed, "a") == expected
    profile = gostyle.analyze(mixed, "a")
    assert profile.rank.n_games == 2
    assert profile.style["aggressivity"].value == pytest.approx(expected["aggressivity"].value, abs=1e-3)


def build_9x9_records(count):
    return [random_game(seed, 9, 44, PB="a", DT=date(2024, 1, 1 + seed)) for seed in range(count)]


def test_9x9_player_gets_rank_history_and_review_with_reasons_for_other_sections():
    profile = gostyle.analyze(build_9x9_records(10), "a")
    assert (profile.board_sizes, profile.rank.n_games, len(profile.history)) == ({9: 10}, 10, 2)
    assert {move.game.size for move in profile.review} == {9}
    assert set(profile.omitted) == {"phases", "style", "traits", "similar"}
    assert all("19x19" in reason for reason in profile.omitted.values())
    assert not (profile.phases or profile.style or profile.traits or profile.similar.nearest)
    assert json.loads(json.dumps(profile.to_dict(), allow_nan=False))["board_sizes"] == {"9": 10}


def test_mixed_player_gets_rank_from_both_sizes_and_style_from_19x19():
    records = [*build_9x9_records(2), build_variant_record(0, PB="a")]
    profile = gostyle.analyze(records, "a")
    assert (profile.board_sizes, profile.omitted) == ({9: 2, 19: 1}, {})
    assert profile.rank == gostyle.estimate_rank(records, "a")
    assert profile.rank.n_games == 3
    assert profile.style == gostyle.estimate_style(records[-1], "a")


def test_9x9_game_in_which_player_only_passes_is_too_short():
    moves = [move for k in range(24) for move in [("b", None), ("w", divmod(k, 9))]]
    profile = gostyle.analyze([to_sgf(moves, 9, PB="a"), *build_9x9_records(1)], "a")
    assert [game.left_out for game in profile.games] == ["too short", None]


def test_every_record_is_accounted_for():
    records = [
        build_variant_record(0, PB="a"),
        build_variant_record(0, PB="a"),
        random_game(0, 13, 50, PW="a"),
        build_variant_record(1, PB="b"),
        b"(;B[aa];C[cut",
    ]
    profile = gostyle.analyze(records, "a")
    assert [game.left_out for game in profile.games] == [None, "duplicate", "not 19x19"]
    assert (profile.n_other_games, len(profile.problems), profile.human) == (1, 1, True)
    assert not gostyle.analyze(build_random_records(2, PB="a"), "a").human


def test_features_of_each_game_are_extracted_once(monkeypatch):
    game_counts, extract = [], move_batch.extract_move_features

    def record_extraction(replay, sides):
        game_counts.append(len(sides))
        return extract(replay, sides)

    monkeypatch.setattr(move_batch, "extract_move_features", record_extraction)
    gostyle.analyze(
        read_example_games()[:2],
        "alice",
        model=gostyle.RankModel.load(Path(__file__).with_name("saved") / "rank-1.model"),
    )
    assert game_counts == [2]


def collect_keys(value):
    if isinstance(value, dict):
        return set(value).union(*map(collect_keys, value.values()))
    return set().union(*map(collect_keys, value)) if isinstance(value, list) else set()


def test_json_is_plain_and_every_key_is_documented(profile):
    values = profile.to_dict()
    assert json.loads(json.dumps(values, allow_nan=False)) == values
    page = (Path(__file__).parents[2] / "docs" / "json.md").read_text("utf-8")
    assert collect_keys(values) - set(re.findall(r"`([\w ]+)`", page)) == set()
