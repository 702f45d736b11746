"""Rank, style and habits of Go players from their game records.

Each name is loaded on first use, so a program pays only for what it needs.
"""

from typing import TYPE_CHECKING
lazy from importlib import metadata

lazy from gostyle import learn
lazy from gostyle.analysis.board import Board
lazy from gostyle.analysis.club import PlayerEstimate, estimate_players
lazy from gostyle.analysis.comparison import Comparison, HandicapSuggestion, compare_players
lazy from gostyle.analysis.evaluation import MoveEvaluations, evaluate_moves
lazy from gostyle.analysis.fingerprint import fingerprint
lazy from gostyle.analysis.openings import OpeningMove, Openings, Repertoire, WinRecord, find_openings
lazy from gostyle.analysis.profile import Profile, analyze
lazy from gostyle.analysis.rank.estimation import estimate_rank
lazy from gostyle.analysis.rank.fitting import RankOutlier
lazy from gostyle.analysis.rank.model import RankEstimate, RankModel
lazy from gostyle.analysis.review import ReviewMove
lazy from gostyle.analysis.study.habits import Habit
lazy from gostyle.analysis.study.plan import PlanItem
lazy from gostyle.analysis.style.model import StyleModel, estimate_style
lazy from gostyle.analysis.style.regression import StyleEstimate
lazy from gostyle.errors import FileFormatError, GostyleError, NoUsableGamesError, UnknownPlayerError
lazy from gostyle.external.http_client import ServerError
lazy from gostyle.external.katago import KataGoError
lazy from gostyle.external.ogs import FetchResult, fetch_games
lazy from gostyle.external.verification import KataGo
lazy from gostyle.patterns.board import IllegalMoveError, MoveFeatures, get_include
lazy from gostyle.patterns.counts import PlayerCounts
lazy from gostyle.patterns.dictionary import ShapeDictionary
lazy from gostyle.patterns.encoding import Pattern
lazy from gostyle.patterns.position_search import Continuation, Frequency, PositionMatches, search_position
lazy from gostyle.patterns.scan import Scan, scan
lazy from gostyle.patterns.search import Occurrences, find_shape
lazy from gostyle.patterns.shape import Shape
lazy from gostyle.patterns.vectorizer import PatternVectorizer
lazy from gostyle.records.game import Game
lazy from gostyle.records.games import Games
lazy from gostyle.records.rank import Rank
lazy from gostyle.records.read import concatenate, iter_games, list_files, read_games
lazy from gostyle.records.table import Problem
lazy from gostyle.report.openings import format_openings_sgf
lazy from gostyle.report.review_sgf import format_review_sgf

__all__ = [  # noqa: RUF022 (in the order of the API reference)
    "GostyleError",
    "FileFormatError",
    "NoUsableGamesError",
    "UnknownPlayerError",
    "read_games",
    "iter_games",
    "list_files",
    "Games",
    "concatenate",
    "Game",
    "Rank",
    "Problem",
    "scan",
    "Scan",
    "Shape",
    "find_shape",
    "Occurrences",
    "ShapeDictionary",
    "PatternVectorizer",
    "Pattern",
    "PlayerCounts",
    "Board",
    "MoveFeatures",
    "IllegalMoveError",
    "get_include",
    "estimate_rank",
    "RankEstimate",
    "RankModel",
    "fingerprint",
    "estimate_style",
    "StyleEstimate",
    "StyleModel",
    "analyze",
    "Profile",
    "evaluate_moves",
    "MoveEvaluations",
    "ReviewMove",
    "KataGo",
    "KataGoError",
    "fetch_games",
    "FetchResult",
    "ServerError",
    "search_position",
    "PositionMatches",
    "Continuation",
    "Frequency",
    "find_openings",
    "Openings",
    "Repertoire",
    "OpeningMove",
    "WinRecord",
    "format_openings_sgf",
    "estimate_players",
    "PlayerEstimate",
    "compare_players",
    "Comparison",
    "HandicapSuggestion",
    "PlanItem",
    "Habit",
    "format_review_sgf",
    "RankOutlier",
    "learn",
]

__version__: str

if not TYPE_CHECKING:  # a checker that saw `__getattr__` would accept any misspelt name

    def __getattr__(name: str) -> str:
        if name == "__version__":
            return metadata.version("gostyle-baduk")
        raise AttributeError(f"module 'gostyle' has no attribute {name!r}")
