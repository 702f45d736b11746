from pathlib import Path

import numpy as np
import pytest
from example_games import (
    build_random_records,
    build_variant_record,
    get_even_game_moves,
    read_example_games,
    transform_moves,
)
from positions import random_game, to_sgf

import gostyle
from gostyle import NoUsableGamesError, RankEstimate, UnknownPlayerError, estimate_rank
from gostyle.models.bundle import MODEL_DIRECTORY

POLICY_GAMES = Path(__file__).parents[2] / "examples" / "games"


def build_variants(count, **header):
    return b"".join(build_variant_record(number, PB="alice", **header) for number in range(count))


def draw_small_board_games(rank, count):
    """Return a sample of alice's 9x9 games, with both sides drawn from the human policy at `rank`."""
    rng, games = np.random.default_rng(0), []
    for _ in range(count):
        board, moves = gostyle.Board(9), []
        for _ in range(40):
            weights = board.predict_moves(rank).ravel().astype(float) ** 1.5
            moves.append((board.to_play, divmod(int(rng.choice(81, p=weights / weights.sum())), 9)))
            board.play(*moves[-1][1])
        games.append({"moves": moves, "black": "alice"})
    return gostyle.Games.from_moves(games, size=9)


@pytest.fixture(scope="module")
def small_board_games():
    return draw_small_board_games("5k", 12)


def test_example_games_give_an_informative_kyu_estimate():
    rank = estimate_rank(POLICY_GAMES, "alice")
    assert rank.low < -6.5 < rank.high  # the mean rank of the policies that played them
    assert not rank.is_uninformative
    assert (rank.scale, rank.n_games, rank.left_out) == ("kgs", 10, {})


def test_interval_narrows_with_more_games():
    sample = gostyle.read_games(POLICY_GAMES).played_by("alice")
    singles, all_games = [estimate_rank(sample[k : k + 1]) for k in range(10)], estimate_rank(sample)
    assert np.median([rank.high - rank.low for rank in singles]) > all_games.high - all_games.low > 2


@pytest.mark.parametrize("scale", ["kgs", "fox"])
def test_games_of_a_program_that_fit_no_rank_give_an_uninformative_interval(scale):
    rank = estimate_rank(read_example_games(), "alice", scale)
    assert rank.is_uninformative and rank.value < 0


def test_header_fields_do_not_affect_the_estimate():
    header = {"BR": "9d", "WR": "9p", "PW": "Go Seigen", "DT": "2019-01-01", "RE": "B+R", "KM": 0}
    assert estimate_rank(build_variants(5, **header), "alice") == estimate_rank(build_variants(5), "alice")


def test_estimate_is_invariant_to_symmetry_and_thread_count():
    moves = [(color.lower(), point) for color, point in gostyle.read_games(POLICY_GAMES)[0].moves]
    games = [to_sgf(transform_moves(moves, symmetry), PB="alice") for symmetry in range(8)]
    assert len({estimate_rank(game, "alice").value for game in games}) == 1
    assert estimate_rank(build_variants(200), workers=1) == estimate_rank(build_variants(200), workers=3)


def test_last_selects_the_newest_games():
    sample = gostyle.read_games(POLICY_GAMES).played_by("alice")
    rank, expected = estimate_rank(sample, last=3), estimate_rank(sample[-3:])
    assert (rank.value, rank.n_games) == (pytest.approx(expected.value, abs=1e-4), 3)
    assert rank.left_out == {"not recent": 7}


def test_excluded_games_are_counted_and_do_not_affect_the_estimate():
    extras = [
        next(POLICY_GAMES.glob("*-alice-*.sgf")).read_bytes() * 2,
        random_game(0, 13, 60, PB="alice"),
        random_game(0, 19, 20, PB="alice"),
        build_random_records(3, PB="alice"),
    ]
    expected, rank = estimate_rank(POLICY_GAMES, "alice"), estimate_rank([POLICY_GAMES, *extras], "alice")
    assert sorted(rank.left_out.values()) == [1, 1, 2, 3]
    assert (rank.left_out["duplicate"], rank.left_out["not human play"]) == (2, 3)
    assert (rank.value, rank.low, rank.n_games) == pytest.approx((expected.value, expected.low, 10), abs=1e-4)


def test_error_names_the_reasons_if_no_game_is_usable():
    games = random_game(0, 13, 60, PB="alice") + random_game(0, 19, 20, PB="alice")
    with pytest.raises(NoUsableGamesError, match=r"1 not 19x19.*, 1 too short"):
        estimate_rank(games, "alice")
    passes = [(color, point if color == "w" else None) for color, point in get_even_game_moves()[0]]
    with pytest.raises(NoUsableGamesError, match="1 too short"):
        estimate_rank(to_sgf(passes, PB="alice"), "alice")


@pytest.mark.parametrize(("scale", "label"), [("kgs", "30k or weaker"), ("fox", "5k or weaker")])
def test_non_human_play_has_the_lowest_rank(scale, label):
    points = np.random.default_rng(0).permutation(361)[:200], np.arange(200), np.arange(200) * 37 % 361
    records = [
        to_sgf([("bw"[k % 2], divmod(p, 19)) for k, p in enumerate(order)], PB="a") for order in points
    ]
    for games in [*records, build_random_records(1, PB="a"), build_random_records(20, PB="a")]:
        assert estimate_rank(games, "a", scale).label == label


@pytest.mark.parametrize("scale", ["kgs", "fox"])
def test_small_board_games_alone_give_an_estimate(small_board_games, scale):
    rank = estimate_rank(small_board_games, "alice", scale)
    assert (rank.n_games, rank.scale, rank.left_out) == (12, scale, {})
    assert -14 < rank.value < 4 and rank.low <= rank.value < rank.high and not rank.is_uninformative


def test_random_small_board_games_are_far_weaker_than_human_like_ones(small_board_games):
    games = b"".join(random_game(seed, 9, 50, PB="alice") for seed in range(12))
    assert estimate_rank(games, "alice").value < estimate_rank(small_board_games, "alice").value - 7


def test_both_board_sizes_together_narrow_the_interval(small_board_games):
    large_board_games = gostyle.read_games(POLICY_GAMES)[-2:]
    large, small, both = (
        estimate_rank(games, "alice")
        for games in (large_board_games, small_board_games, [large_board_games, small_board_games])
    )
    assert both.n_games == 14
    assert both.high - both.low < large.high - large.low
    assert min(large.low, small.low) < both.value < max(large.high, small.high)


def test_small_board_game_in_which_the_player_only_passes_is_too_short(small_board_games):
    moves = [(color, point if color == "W" else None) for color, point in small_board_games[0].moves]
    moves += [("W", point) for color, point in small_board_games[0].moves[:8] if color == "B"]
    with pytest.raises(NoUsableGamesError, match="1 too short"):
        estimate_rank(gostyle.Games.from_moves([{"moves": moves, "black": "alice"}], size=9), "alice")


@pytest.mark.parametrize(
    ("ranks", "text"),
    [
        ((0.4, -1.2, 1.6), "1k on the fox scale (90% interval: 2k to 2d)"),
        ((9, 7.6, 9), "9d or stronger on the fox scale (90% interval: 8d to 9d or stronger)"),
        ((-4, -4, -4), "5k or weaker on the fox scale (90% interval: 5k or weaker)"),
        ((-3, -4, -1), "4k on the fox scale (90% interval: 5k or weaker, to 2k)"),
    ],
)
def test_estimate_text_names_the_scale_and_its_bounds(ranks, text):
    assert str(RankEstimate(*ranks, "fox", -4, 9, 1)) == text


def test_default_player_is_the_one_in_most_games():
    expected = estimate_rank(read_example_games(), "Alice")
    assert (
        estimate_rank(read_example_games())
        == estimate_rank(read_example_games().played_by("ALICE"))
        == expected
    )
    with pytest.raises(UnknownPlayerError, match=r"'alice' \(1\), 'bob' \(1\)"):
        estimate_rank(read_example_games()[:1])
    with pytest.raises(UnknownPlayerError, match="'alice'"):
        estimate_rank(read_example_games(), "alise")


def test_bundled_models_stay_within_size_limit():
    assert sum(path.stat().st_size for path in MODEL_DIRECTORY.iterdir()) <= 20_000_000
