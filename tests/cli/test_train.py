from command_line import assert_refused, run_gostyle
from example_games import build_ranked_collection, build_variant_record


def test_train_lists_implausible_ranks(tmp_path):
    (tmp_path / "club.sgf").write_bytes(
        build_ranked_collection() + build_variant_record(70, PB="newcomer", BR="9d")
    )
    result = run_gostyle("train", tmp_path / "club.sgf", "-o", tmp_path / "club.model")
    assert "1 implausible rank" in result.out
    assert result.out.splitlines()[-1].split()[:2] == ["newcomer", "9d"]


def test_train_saves_nothing_if_the_ranks_are_unrelated_to_the_moves(tmp_path):
    ranks = [{"BR": f"{1 + number * 7 % 11}k", "WR": f"{1 + number * 5 % 13}k"} for number in range(60)]
    (tmp_path / "club.sgf").write_bytes(
        b"".join(build_variant_record(number, **ranks[number]) for number in range(60))
    )
    assert_refused(
        run_gostyle("train", tmp_path / "club.sgf", "-o", tmp_path / "club.model"), "do not predict"
    )
    assert not (tmp_path / "club.model").exists()
