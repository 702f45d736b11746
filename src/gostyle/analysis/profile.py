"""The profile of a player, and `analyze`, which runs the whole pipeline to build it."""

import datetime
from collections import Counter
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from gostyle.analysis.evaluation import SampleEvaluation, evaluate_sample
from gostyle.analysis.features import GameEncoder, extract_features
from gostyle.analysis.history import Period, estimate_current_rank, estimate_history
from gostyle.analysis.openings import Repertoire, summarize_openings
from gostyle.analysis.rank.estimation import estimate_overall_rank, estimate_phase_ranks
from gostyle.analysis.rank.model import SCALES, RankEstimate, RankModel, resolve_model
from gostyle.analysis.rank.observations import observe_games
from gostyle.analysis.review import MoveVerifier, ReviewMove, select_review_moves
from gostyle.analysis.selection import (
    EXCLUSION_REASONS,
    MAX_RECENT_GAMES,
    Exclusion,
    GameSelection,
    PlayerNames,
    filter_games,
    select_recent_games,
    select_sample,
)
from gostyle.analysis.study.habits import Habit
from gostyle.analysis.study.pipeline import build_study, get_stronger_rank
from gostyle.analysis.study.plan import PlanItem
from gostyle.analysis.style.model import HANDICAP_REQUIREMENT, estimate_bundled_style, gives_high_handicap
from gostyle.analysis.style.professionals import Similar, find_similar_professionals
from gostyle.analysis.style.regression import StyleEstimate
from gostyle.analysis.style.space import load_bundled_space
from gostyle.analysis.traits import Trait, TraitNorms
from gostyle.models.bundle import load_bundled_component
from gostyle.records.filters import find_newest
from gostyle.records.games import Games
from gostyle.records.rank import PROFESSIONAL, Rank
from gostyle.records.read import GameSource, to_games
from gostyle.records.table import Problem
lazy from gostyle.report.page import render_page, wrap_in_iframe  # the one import that runs down the layers

SCHEMA_VERSION = 1
SECTIONS_NEEDING_19X19 = ("phases", "style", "traits", "similar")
MAX_EVALUATED_GAMES = 200  # bounds the time and the memory of the move network


@dataclass(frozen=True)
class RecentGames:
    """The games that describe the player's current play. All but the history and openings use these."""

    n_games: int
    first: datetime.date | None
    """With `last`, the range of their dates; None if none has a date."""
    last: datetime.date | None
    n_older: int
    """The games that are excluded only because they are not recent."""
    n_evaluated: int
    """How many of the newest the move network evaluated: at most 40, or with `last=` at most 200."""


@dataclass(frozen=True)
class GameUse:
    """One of the player's games."""

    source: str
    left_out: str | None
    """The reason, or None if the game was used. A game that is "not recent" counts in the history only."""
    date: datetime.date | None
    size: int

    @property
    def recent(self) -> bool:
        return self.left_out is None


@dataclass(frozen=True, repr=False)
class Profile:
    """The result of `analyze`. A notebook displays it as the report."""

    player: str | None
    """The name, or the comma-separated accounts; None for a sample of several players or of none."""
    recent: RecentGames
    """Which games everything but `history` and `openings` comes from."""
    board_sizes: dict[int, int]
    """The number of those games on each board size."""
    omitted: dict[str, str]
    """The reason for each section, such as "style", that is empty because the games cannot give it."""
    rank: RankEstimate
    phases: dict[str, RankEstimate]
    """The rank that the "opening", "middle game" and "endgame" each suggest, if the games reach them."""
    history: list[Period]
    """Empty unless the dated games make two periods or more."""
    plan: list[PlanItem]
    """Up to three kinds of mistake that cost the most points, compared with `stronger`."""
    review: list[ReviewMove]
    """Probable mistakes with better moves, the most instructive first."""
    openings: tuple[Repertoire, ...]
    """The results of all the player's games by board size and colour, with their usual first moves."""
    style: dict[str, StyleEstimate]
    traits: dict[str, Trait]
    habits: list[Habit]
    similar: Similar
    peers: str
    """Whom the traits are compared with, such as "3k players on the kgs scale"."""
    stronger: str
    """Whom the plan and the habits are compared with."""
    human: bool
    """False if no game looks like human play. The rank is then the lowest, and the rest means little."""
    games: list[GameUse]
    n_other_games: int
    """Games in the collection that the player is not in."""
    problems: list[Problem]
    source_roots: tuple[str, ...] = field(default=(), compare=False)
    """The paths that the games were read from, which the report removes from each source."""

    def to_dict(self) -> dict[str, Any]:
        """Return plain values for JSON, as docs/json.md describes."""
        return {
            "schema": SCHEMA_VERSION,
            "player": self.player,
            "human": self.human,
            "recent": _format_dates(vars(self.recent)),
            "board_sizes": {str(size): count for size, count in self.board_sizes.items()},
            "omitted": dict(self.omitted),
            "rank": _rank_to_dict(self.rank),
            "phases": {phase: _rank_to_dict(rank) for phase, rank in self.phases.items()},
            "history": [_format_dates(vars(p)) | {"rank": _rank_to_dict(p.rank)} for p in self.history],
            "plan": [item.to_dict() for item in self.plan],
            "review": [move.to_dict() for move in self.review],
            "openings": [repertoire.to_dict() for repertoire in self.openings],
            "style": {axis: asdict(s) | {"predictable": s.predictable} for axis, s in self.style.items()},
            "peers": self.peers,
            "traits": {name: asdict(trait) for name, trait in self.traits.items()},
            "stronger": self.stronger,
            "habits": [habit.to_dict() for habit in self.habits],
            "similar": asdict(self.similar),
            "games": [_format_dates(vars(game)) for game in self.games],
            "n_other_games": self.n_other_games,
            "problems": [{"source": problem.source, "reason": problem.reason} for problem in self.problems],
        }

    def to_html(self) -> str:
        """Return the report: one page that needs no other file and no network."""
        return render_page(self)

    def _repr_html_(self) -> str:
        return wrap_in_iframe(self.to_html())

    def __repr__(self) -> str:
        return f"<Profile of {self.player!r}: {self.rank}>"


def _rank_to_dict(rank: RankEstimate) -> dict[str, Any]:
    return asdict(rank) | {"label": rank.label, "interval": rank.interval, "bound": rank.bound}


def _format_dates(values: dict[str, Any]) -> dict[str, Any]:
    return {key: str(value) if isinstance(value, datetime.date) else value for key, value in values.items()}


def _format_group(rank: float, scale: str) -> str:
    return "professionals" if rank >= PROFESSIONAL else f"{Rank(rank)} players on the {scale} scale"


def _summarize_recent_games(selection: GameSelection, evaluated_count: int) -> RecentGames:
    dates = selection.games.plausible_dates
    known_dates = np.sort(dates[~np.isnat(dates)])
    first, last = known_dates[[0, -1]].tolist() if len(known_dates) else (None, None)
    older_count = int(np.count_nonzero(selection.exclusions == Exclusion.NOT_RECENT))
    return RecentGames(len(dates), first, last, older_count, evaluated_count)


def _list_game_uses(selection: GameSelection) -> list[GameUse]:
    sample = selection.sample
    reasons = [EXCLUSION_REASONS.get(exclusion) for exclusion in selection.exclusions.tolist()]
    columns = sample.sources, reasons, sample.plausible_dates.tolist(), sample.sizes.tolist()
    return [GameUse(*values) for values in zip(*columns, strict=True)]


def _find_omitted_sections(games_19x19: Games) -> dict[str, str]:
    if not len(games_19x19):
        return dict.fromkeys(SECTIONS_NEEDING_19X19, "needs 19x19 games, and the recent games are all 9x9")
    if gives_high_handicap(games_19x19).all():
        return dict.fromkeys(("style", "similar"), HANDICAP_REQUIREMENT)
    return {}


def _evaluate_newest_games(
    collection: Games, sample: Games, count: int, policy_rank: float, workers: int | None
) -> list[SampleEvaluation]:
    """Run the move network on the `count` newest games of `sample`, with one result for each board size."""
    newest = sample[np.sort(find_newest(sample.plausible_dates, count))]
    parts = (newest[newest.sizes == size] for size in np.unique(newest.sizes)[::-1])
    return [
        evaluate_sample(part, collection.get_indices(part), policy_rank=policy_rank, workers=workers)
        for part in parts
    ]


def analyze(
    games: GameSource,
    player: PlayerNames | None = None,
    scale: str | None = None,
    model: RankModel | None = None,
    *,
    last: int | None = None,
    color: str | None = None,
    katago: MoveVerifier | None = None,
    workers: int | None = None,
) -> Profile:
    """Build a player's profile from their recent games, with their rank over all games.

    Parameters
    ----------
    games : Games, Game, or anything that `read_games` takes
    player : str or list of str, optional
        The player's name or accounts. By default a sample's own sides, or else the player in most games.
    scale : {"kgs", "fox"}, optional
        The server whose ranks to use. The default is "kgs".
    model : RankModel, optional
        A scale of your own, in place of `scale`. The player is still compared with others on the kgs scale.
    last : int, optional
        Use this many of the newest games. By default one player's last 40 dated games are used, reaching
        back more than a year only to get 20. The history always covers every dated game.
    color : {"black", "white"}, optional
        Use only this side of the games. Without `player`, the records need no names.
    katago : KataGo, optional
        Verifies the review with this engine, and drops the moves that it refutes.
    workers : int, optional
        The number of threads; by default one for each core. It does not affect the result.

    Returns
    -------
    Profile

    Raises
    ------
    UnknownPlayerError
        If the player is in no game, or `player` is None and no player is in most games.
    NoUsableGamesError
        If every game of the player is excluded. The message has the reasons.
    KataGoError
        If `katago` cannot be run, fails or times out.
    """
    if katago is not None and not hasattr(katago, "verify_moves"):
        raise TypeError(f"katago must be a gostyle.KataGo, not {type(katago).__name__}")
    rank_model, games = resolve_model(scale, model), to_games(games)
    sample, name = select_sample(games, player, color)
    selection = select_recent_games(
        filter_games(sample, rank_model.board_sizes), last, is_named=name is not None
    )

    # Norms exist for the bundled scales only.
    norm_model = rank_model if model is None else resolve_model(SCALES[0], None)
    space = load_bundled_space()
    trait_norms = load_bundled_component(TraitNorms, "norms", f"{norm_model.name}_traits")
    game_encoder = norm_encoder = GameEncoder(rank_model.encoder, by_phase=True)
    if not rank_model.encoder.has_same_arrays(norm_model.encoder):
        norm_encoder = GameEncoder(norm_model.encoder)
    extractors: list[Any] = [norm_encoder, space.extract_features]
    features = extract_features(selection, game_encoder, extractors, workers)
    selection = features.selection

    norm_observations = observe_games(selection.games, features[norm_encoder])
    bundled_ranks = {
        scale_name: estimate_overall_rank(
            resolve_model(scale_name, None), norm_observations, is_human=features.is_human, workers=workers
        ).value
        for scale_name in {norm_model.name, "kgs"}
    }
    norm_rank, stronger_rank = bundled_ranks[norm_model.name], get_stronger_rank(bundled_ranks["kgs"])
    evaluation_limit = min(last or MAX_RECENT_GAMES, MAX_EVALUATED_GAMES)
    evaluations = _evaluate_newest_games(games, selection.games, evaluation_limit, stronger_rank, workers)
    peer_rank = float(np.clip(norm_rank, *trait_norms.ranks[[0, -1]]))
    study = build_study(evaluations)
    observations = observe_games(selection.games, features.encoded)
    style_features = features[space.extract_features]
    vectors = space.compute_vectors(style_features)[~gives_high_handicap(features.games)]
    return Profile(
        player=name,
        recent=_summarize_recent_games(selection, min(evaluation_limit, len(selection.games))),
        board_sizes=dict(Counter(selection.games.sizes.tolist()).most_common()),
        omitted=_find_omitted_sections(features.games),
        rank=estimate_current_rank(rank_model, features, workers),
        phases=estimate_phase_ranks(rank_model, observations, is_human=features.is_human),
        history=estimate_history(rank_model, features, workers),
        plan=study.plan,
        review=select_review_moves(evaluations, katago, workers),
        openings=summarize_openings(sample[~sample.has_setup_position].distinct(), workers),
        style=estimate_bundled_style(vectors) if len(vectors) else {},
        traits=trait_norms.compute_percentiles(style_features.traits, peer_rank),
        habits=study.habits,
        similar=find_similar_professionals(vectors),
        peers=_format_group(peer_rank, norm_model.name),
        stronger=_format_group(stronger_rank, "kgs"),
        human=features.is_human,
        games=_list_game_uses(selection),
        n_other_games=max(len(games) - len(sample), 0),
        problems=games.problems,
        source_roots=games.source_roots,
    )
