import json
import re
import shutil
import subprocess
import sys

from command_line import EXAMPLES, assert_refused, run_gostyle
from example_games import build_ranked_collection, build_variant_record
from katago_programs import write_fake_katago
from positions import random_game

from gostyle import analyze, read_games
from gostyle.report.review_sgf import format_review_sgf


def test_summary_contains_rank_scale_and_style_axes():
    status, out, err = run_gostyle("analyze", EXAMPLES, "--player", "Alice")
    assert (status, err) == (0, "")
    assert f"Rank: {analyze(EXAMPLES).rank}" in out
    assert all(axis in out for axis in ("territoriality", "orthodoxity", "aggressivity", "thickness"))


def test_default_player_is_reported_or_candidates_are_listed():
    assert "Taking alice" in run_gostyle("analyze", EXAMPLES).err
    assert_refused(run_gostyle("analyze", min(EXAMPLES.glob("*.sgf"))), "--player", "'alice'", "'bob'")


def test_json_and_html_equal_api_output(tmp_path):
    result = run_gostyle("analyze", EXAMPLES, "--scale", "FOX", "--json", "--html", tmp_path / "a.html")
    profile = analyze(EXAMPLES, scale="fox")
    assert json.loads(result.out) == profile.to_dict()
    assert (tmp_path / "a.html").read_text("utf-8") == profile.to_html()


def test_control_characters_in_names_are_escaped(tmp_path):
    (tmp_path / "\x1b[31m.sgf").write_bytes(
        b"".join(build_variant_record(k, PB="\x1b[2J李") for k in range(20))
    )
    result = run_gostyle("analyze", tmp_path, encoding="ascii")
    assert result.status == 0
    assert "\x1b" not in result.out + result.err


def test_invalid_input_gives_one_error_line(tmp_path):
    (tmp_path / "small.sgf").write_bytes(random_game(0, 13, 60, PB="a"))
    assert_refused(run_gostyle("analyze", EXAMPLES, "--player", "alise"), "'alice'")
    assert_refused(run_gostyle("analyze", tmp_path, "--player", "a"), "no game can be used (1 not 19x19")
    assert_refused(run_gostyle("analyze", EXAMPLES, "--scale", "kgs", "--model", "x"), "not allowed")
    assert_refused(
        run_gostyle("analyze", EXAMPLES, "--model", tmp_path / "small.sgf"), "small.sgf", "rank model"
    )
    assert_refused(run_gostyle("analyze", EXAMPLES, "--html", tmp_path / "no" / "a.html"), "a.html")
    assert_refused(run_gostyle("train", EXAMPLES, "-o", tmp_path / "model"), "rank")


def test_missing_output_name_does_not_overwrite_first_record(tmp_path):
    """The shell turns `--html *.sgf` into `--html first.sgf second.sgf ...`."""
    games = sorted(shutil.copytree(EXAMPLES, tmp_path / "games").glob("*.sgf"))
    for arguments in ("analyze", "--html"), ("train", "-o"), ("scan", "-o"):
        assert_refused(run_gostyle(*arguments, *games), games[0].name, "game record")
    assert games[0].read_bytes() == (EXAMPLES / games[0].name).read_bytes()


def test_trained_model_names_the_scale(tmp_path):
    (tmp_path / "club.sgf").write_bytes(build_ranked_collection())
    trained = run_gostyle("train", tmp_path / "club.sgf", "-o", tmp_path / "ourclub.model")
    assert "120 sides" in trained.out
    assert "RMSE" in trained.out
    assert (
        "on the ourclub scale" in run_gostyle("analyze", EXAMPLES, "--model", tmp_path / "ourclub.model").out
    )


def test_analyze_does_not_import_slow_libraries():
    code = f"import sys, gostyle.cli as c; c.main(['analyze', {str(EXAMPLES)!r}]); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"sklearn", "scipy", "matplotlib", "jinja2"} & set(modules)


def analyze_to_json(*arguments):
    result = run_gostyle("analyze", *arguments, "--json")
    assert result.status == 0, result.err
    return json.loads(result.out)


def test_repeated_player_option_combines_accounts(tmp_path):
    for index, path in enumerate(sorted(EXAMPLES.glob("*.sgf"))[:4]):
        (tmp_path / path.name).write_bytes(path.read_bytes().replace(b"[alice]", b"[alice%d]" % (index % 2)))
    profile = analyze_to_json(tmp_path, "--player", "alice0", "--player", "ALICE1")
    assert (profile["player"], profile["rank"]["n_games"]) == ("alice0, alice1", 4)
    assert_refused(run_gostyle("analyze", tmp_path, "--player", "alice0", "--player", "alice3"), "'alice3'")


def test_color_selects_a_side_of_unnamed_games(tmp_path):
    path = min(EXAMPLES.glob("*.sgf"))
    (tmp_path / "a.sgf").write_bytes(re.sub(rb"P[BW]\[\w+\]", b"", path.read_bytes()))
    assert_refused(run_gostyle("analyze", tmp_path), "--color")
    (game,) = read_games(path)
    for color, name in ("black", game.black), ("white", game.white):
        assert analyze_to_json(tmp_path, "--color", color)["rank"] == analyze(path, name).to_dict()["rank"]


def test_color_restricts_a_named_player_and_warns_about_mixed_players():
    expected = [game.source for game in read_games(EXAMPLES) if game.white == "alice"]
    profile = analyze_to_json(EXAMPLES, "--player", "alice", "--color", "white")
    assert [game["source"] for game in profile["games"]] == expected and profile["n_other_games"] == 0
    assert "different players" in run_gostyle("analyze", EXAMPLES, "--color", "white").err


def test_filters_refer_to_the_selected_player():
    assert analyze_to_json(EXAMPLES, "--last", 3)["rank"]["n_games"] == 3
    profile = analyze_to_json(EXAMPLES, "--opponent", "bob")
    expected = read_games(EXAMPLES).played_by("bob").sources
    assert (profile["player"], [game["source"] for game in profile["games"]]) == ("alice", expected)
    assert_refused(run_gostyle("analyze", EXAMPLES, "--player", "alice", "--size", 13), "none of 10 games")


def test_review_sgf_replaces_its_earlier_output(tmp_path):
    path = tmp_path / "review.sgf"
    for last in 2, 1:
        assert "review.sgf" in run_gostyle("analyze", EXAMPLES, "--last", last, "--sgf", path).out
    assert path.read_bytes() == format_review_sgf(analyze(EXAMPLES, last=1))


def test_katago_options_verify_the_review(tmp_path):
    program, model = write_fake_katago(
        tmp_path,
        """
        for query in queries:
            before, after = query["analyzeTurns"]
            answer(query, before, moveInfos=[{"order": 0, "scoreLead": 0, "pv": ["A1"]}])
            answer(query, after, -9.0 if query["moves"][-1][0] == "B" else 9.0)
        """,
    )
    review = analyze_to_json(EXAMPLES, "--last", 1, "--katago", program, "--katago-model", model)["review"]
    assert {(move["verified"], move["point_loss"]) for move in review} == {(True, 9.0)}
    assert_refused(run_gostyle("analyze", EXAMPLES, "--katago", program), "--katago-model")
    options = "--player", "alice", "--last", 1, "--katago-model", model, "--katago"
    assert_refused(run_gostyle("analyze", EXAMPLES, *options, tmp_path / "missing"), "missing")
    assert_refused(run_gostyle("analyze", EXAMPLES, *options, program, "--sgf", model), "overwrite the input")
