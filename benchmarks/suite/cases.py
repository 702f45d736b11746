"""Every public call and command. A case prepares what it needs from an `Input`, and returns what to time."""

import pickle
import subprocess
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from importlib import import_module

import gostyle

from .inputs import DIAGRAMS, Input

Case = Callable[[Input], Callable[[], object]]


def make_command_case(*arguments: str) -> Case:
    """Time a whole process. `arguments` may refer to attributes of the `Input`, as in `{data.player}`."""

    def prepare_case(data: Input) -> Callable[[], object]:
        name, *options = (text.format(data=data) for text in arguments)
        argv = [sys.executable, "-m", "gostyle", name, data.path, *options]
        return partial(subprocess.run, argv, check=True, stdout=subprocess.DEVNULL)

    return prepare_case


def make_club_pages_case(data: Input) -> Callable[[], object]:
    """Time the pages of about 30 players: the cost is linear in their number."""
    min_games = len(list(data.samples.values())[:30][-1])
    return make_command_case(
        "analyze", "--all", f"--min-games={min_games}", "--html={data.temp_directory}/club"
    )(data)


def make_search_case(diagram: str) -> Case:
    return lambda data: lambda: gostyle.search_position(data.games, diagram).continuations


def prepare_load(data: Input, save: Callable, load: Callable) -> Callable[[], object]:
    save(data.temp_directory / "saved")
    return partial(load, data.temp_directory / "saved")


def play_on_board(games: list, with_queries: bool) -> None:
    for game in games:
        board = gostyle.Board(game["size"])
        for color, point in game["moves"]:
            if point and with_queries:
                board.is_legal(*point, color)
                board.features(*point, color)
                board.play(*point, color, strict=False)
                board.undo()
            if point:
                board.play(*point, color, strict=False)


def make_learner_case(name: str, layout: str, method: str | None = None) -> Case:
    """Times `fit`, or the `method` of the fitted estimator."""

    def prepare_case(data: Input) -> Callable[[], object]:
        X, y = data.make_dataset(layout)
        model = getattr(gostyle.learn, name)()
        model.set_params(**{"random_state": 0} if "random_state" in model.get_params() else {})
        fit = partial(model.fit, X, y > 0 if "Classifier" in name else y)
        return partial(getattr(fit(), method), X) if method else fit

    return prepare_case


def make_plot_case(draw: Callable) -> Case:
    """Times drawing and saving. `draw` takes the module of plots, and the map of up to 50 players."""

    def prepare_case(data: Input) -> Callable[[], object]:
        plots = import_module("gostyle.report.plots")
        player_map = plots.map_players(data.top_samples)
        return lambda: draw(plots, player_map).savefig(data.temp_directory / "plot.png")

    return prepare_case


LEARNERS = {
    "PCA": "transform",
    "KMeans": "predict",
    "KohonenMap": "predict",
    "KNNRegressor": "predict",
    "RPropRegressor": "predict",
    "RBFNetwork": "predict",
    "RBFCommitteeClassifier": "confidence",
    "RBFCommitteeRegressor": "predict",
}

CASES: dict[str, Case] = {
    "read_games": lambda d: partial(gostyle.read_games, d.path),
    "iter_games": lambda d: lambda: sum(map(len, gostyle.iter_games(d.path))),
    "list_files": lambda d: partial(gostyle.list_files, d.path),
    "concatenate": lambda d: partial(gostyle.concatenate, list(gostyle.iter_games(d.path))),
    "Games.from_moves": lambda d: partial(gostyle.Games.from_moves, d.move_lists),
    "Games.columns": lambda d: d.games.columns,
    "Games.distinct": lambda d: d.games.distinct,
    "Games.filter": lambda d: partial(d.games.filter, since=2005, size=(9, 19), opponent=d.opponent, last=40),
    "Games.played_by": lambda d: partial(d.games.played_by, d.player),
    "Games.by_player": lambda d: d.games.by_player,
    "Games.pickle": lambda d: partial(pickle.dumps, d.games),
    "Game.fields": lambda d: partial(lambda games: [(g.black, g.black_rank, g.date) for g in games], d.games),
    "Game.moves": lambda d: partial(lambda games: [g.moves for g in games], d.games[:1000]),
    "Game.final_board": lambda d: partial(lambda games: [g.final_board() for g in games], d.games[:1000]),
    "scan": lambda d: partial(gostyle.scan, d.games),
    "Scan.columns": lambda d: partial(lambda moves: replace(moves).columns(), d.moves),
    "Scan.shape_keys": lambda d: partial(d.moves.shape_keys, 5),
    "Scan.patternspecs": lambda d: partial(gostyle.scan(d.games[:10_000]).patternspecs, d.shapes),
    "find_shape": lambda d: partial(gostyle.find_shape, d.games, "X O / O *"),
    "Occurrences.by_rank": lambda d: gostyle.find_shape(d.games, "X O / O *").by_rank,
    "Occurrences.by_year": lambda d: gostyle.find_shape(d.games, "X O / O *").by_year,
    **{f"search_position.{name}": make_search_case(diagram) for name, diagram in DIAGRAMS.items()},
    "PositionMatches.to_dict": lambda d: partial(
        lambda matches: replace(matches).to_dict(), gostyle.search_position(d.games, DIAGRAMS["center"])
    ),
    "find_openings": lambda d: partial(gostyle.find_openings, d.games, d.player),
    "Shape.to_svg": lambda d: gostyle.Shape(*d.moves.keys[-1], 9).to_svg,
    "Shape.to_sgf": lambda d: gostyle.Shape(*d.moves.keys[-1], 9).to_sgf,
    "Shape.parse": lambda d: partial(gostyle.Shape.parse, str(gostyle.Shape(*d.moves.keys[-1], 9))),
    "ShapeDictionary.build": lambda d: partial(gostyle.ShapeDictionary.build, d.moves),
    "ShapeDictionary.from_games": lambda d: partial(gostyle.ShapeDictionary.from_games, d.path),
    "ShapeDictionary.list": lambda d: partial(list, d.shapes),
    "ShapeDictionary.match": lambda d: partial(d.shapes.match, d.moves.keys),
    "ShapeDictionary.save": lambda d: partial(d.shapes.save, d.temp_directory / "saved"),
    "ShapeDictionary.load": lambda d: prepare_load(d, d.shapes.save, gostyle.ShapeDictionary.load),
    "ShapeDictionary.to_pachi": lambda d: partial(d.shapes.to_pachi, d.temp_directory / "saved"),
    "ShapeDictionary.from_pachi": lambda d: prepare_load(
        d, d.shapes.to_pachi, gostyle.ShapeDictionary.from_pachi
    ),
    "PatternVectorizer.fit": lambda d: partial(gostyle.PatternVectorizer().fit, d.games),
    "PatternVectorizer.transform": lambda d: partial(d.vectorizer.transform, d.samples),
    "PatternVectorizer.count_players": lambda d: partial(d.vectorizer.count_players, d.path),
    "PatternVectorizer.names": lambda d: d.vectorizer.get_feature_names_out,
    "Board.play": lambda d: partial(play_on_board, d.move_lists, with_queries=False),
    "Board.try_and_undo": lambda d: partial(play_on_board, d.move_lists, with_queries=True),
    "Board.from_game": lambda d: partial(
        lambda games: list(map(gostyle.Board.from_game, games)), d.games[:1000]
    ),
    "Board.predict_moves": lambda d: gostyle.Board.from_game(d.games[0], 20).predict_moves,
    "evaluate_moves": lambda d: partial(gostyle.evaluate_moves, d.samples[d.player][:100]),
    "estimate_rank": lambda d: partial(gostyle.estimate_rank, d.games, d.player),
    "estimate_style": lambda d: partial(gostyle.estimate_style, d.games, d.player),
    "fingerprint": lambda d: partial(gostyle.fingerprint, d.games, d.player),
    "analyze": lambda d: partial(gostyle.analyze, d.games, d.player),
    "Profile.to_dict": lambda d: d.profile.to_dict,
    "Profile.to_html": lambda d: d.profile.to_html,
    "estimate_players": lambda d: partial(gostyle.estimate_players, d.games),
    "compare_players": lambda d: partial(gostyle.compare_players, d.games, d.player, d.opponent),
    "RankModel.fit": lambda d: partial(gostyle.RankModel().fit, d.games),
    "RankModel.save": lambda d: partial(
        gostyle.RankModel().fit(d.games[:300]).save, d.temp_directory / "saved"
    ),
    "RankModel.load": lambda d: prepare_load(
        d, gostyle.RankModel().fit(d.games[:300]).save, gostyle.RankModel.load
    ),
    "StyleModel.fit": lambda d: partial(gostyle.StyleModel().fit, d.games, d.ratings),
    "StyleModel.load": lambda d: prepare_load(
        d, gostyle.StyleModel().fit(d.games, d.ratings).save, gostyle.StyleModel.load
    ),
    "map_players": lambda d: partial(import_module("gostyle.report.plots").map_players, d.top_samples),
    "PlayerMap.plot": make_plot_case(lambda _, m: m.plot()),
    "PlayerMap.plot_kohonen": make_plot_case(lambda _, m: m.plot_kohonen()),
    "plot_players": make_plot_case(lambda p, m: p.plot_players(m.vectors, m.names)),
    "plot_clusters": make_plot_case(
        lambda p, m: p.plot_clusters(gostyle.learn.KMeans(2).fit(m.vectors), m.vectors)
    ),
    "plot_component_shapes": make_plot_case(lambda p, m: p.plot_component_shapes(m.vectorizer, m.pca)),
    "plot_axis_shapes": make_plot_case(
        lambda p, m: p.plot_axis_shapes(m.vectorizer, m.vectors, m.vectors[:, 0], "x")
    ),
    "plot_oob_error": make_plot_case(
        lambda p, m: p.plot_oob_error(gostyle.learn.RBFCommitteeRegressor().fit(m.vectors, m.vectors[:, 0]))
    ),
    "command.analyze": make_command_case("analyze", "--player={data.player}"),
    "command.analyze_html": make_command_case(
        "analyze", "--player={data.player}", "--html={data.temp_directory}/report.html"
    ),
    "command.analyze_all": make_club_pages_case,
    "command.compare": make_command_case("compare", "--player={data.player}", "--opponent={data.opponent}"),
    "command.openings": make_command_case("openings", "--player={data.player}"),
    "command.search": make_command_case("search", "--diagram={data.corner_diagram_path}"),
    "command.players_estimate": make_command_case("players", "--estimate"),
    "command.players_last": make_command_case("players", "--last=20"),
    "command.train": make_command_case("train", "--output={data.temp_directory}/model.npz"),
    "command.map": make_command_case("map", "--output={data.temp_directory}/map.png"),
    "command.players": make_command_case("players"),
    "command.scan": make_command_case("scan"),
    "command.scan_csv": make_command_case("scan", "--csv"),
    "command.scan_vectors": make_command_case("scan", "--vectors"),
    **{
        f"{name}.{method or 'fit'}.{layout}": make_learner_case(name, layout, method)
        for name, inference_method in LEARNERS.items()
        for method in (None, inference_method)
        for layout in ("float64", "float32", "strided")
    },
}
