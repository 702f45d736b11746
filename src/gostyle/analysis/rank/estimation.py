"""Estimates a player's rank, overall and in each phase of the game."""

from dataclasses import dataclass, replace

import numpy as np

from gostyle.analysis.features import GameEncoder, extract_features
from gostyle.analysis.move_batch import PHASES, GameColumns, MoveBatch, extract_game_features
from gostyle.analysis.rank.likelihood import combine_posteriors
from gostyle.analysis.rank.model import RankEstimate, RankModel, resolve_model
from gostyle.analysis.rank.observations import GameObservations, RankObservations, observe_games
from gostyle.analysis.selection import PlayerNames, select_games
from gostyle.models.linear_encoder import load_small_board_encoder
from gostyle.models.serialization import FloatArray, IntArray
from gostyle.records.games import Games
from gostyle.records.read import GameSource

MIN_PHASE_MOVES = 20  # of the player, in all games together


@dataclass(frozen=True, eq=False)
class _SmallBoardOutputs(GameColumns):
    strength: FloatArray
    move_counts: IntArray


def _encode_small_board(batch: MoveBatch) -> _SmallBoardOutputs:
    outputs = load_small_board_encoder().compute_outputs(batch.features, batch.starts)
    return _SmallBoardOutputs(outputs, batch.move_counts)


def observe_small_board(games: Games, workers: int | None) -> RankObservations:
    """Return a row for each of the 9x9 `games`."""
    encoded = extract_game_features(games, [_encode_small_board], workers)[_encode_small_board]
    return RankObservations.from_outputs(games, encoded.strength, encoded.move_counts)


def observe_span(observations: GameObservations, span: int) -> RankObservations:
    """Return a row for each 19x19 game: for the whole game (`span` 0) or for a phase (1 to 3)."""
    games, encoded = observations.games[observations.games.sizes == 19], observations.encoded
    return RankObservations.from_outputs(games, encoded.strength[:, span], encoded.move_counts[:, span], span)


def _compute_overall_posterior(
    model: RankModel, observations: GameObservations, workers: int | None
) -> FloatArray:
    """Return the (1, ranks) posterior. With both board sizes, only the 19x19 factor has a prior."""
    is_small = observations.games.sizes == 9
    evidence = [] if is_small.all() else [(model.ladder.whole_game, observe_span(observations, 0))]
    if is_small.any():
        small_board = observe_small_board(observations.games[is_small], workers)
        evidence.append((model.get_small_board_likelihood(), small_board))
    factors = [
        likelihood.compute_posteriors(rows.pool(), use_prior=index == 0)
        for index, (likelihood, rows) in enumerate(evidence)
    ]
    return factors[0] if len(factors) == 1 else combine_posteriors(model.ladder.whole_game.grid, *factors)


def _build_estimate(
    model: RankModel, span: int, posterior: FloatArray | None, game_count: int
) -> RankEstimate:
    """Summarize `posterior`. None stands for non-human play, which has the lowest rank of the scale."""
    lowest, highest = model.span_
    value = low = high = lowest
    if posterior is not None:
        summary = model.ladder.likelihoods[span].summarize_posteriors(posterior)[0]
        value, low, high = np.clip(summary, lowest, highest).tolist()
    return RankEstimate(value, low, high, model.name, lowest, highest, game_count)


def estimate_overall_rank(
    model: RankModel,
    observations: GameObservations,
    *,
    is_human: bool = True,
    workers: int | None = None,
) -> RankEstimate:
    """Estimate the rank from whole games of any of `model.board_sizes`."""
    posterior = _compute_overall_posterior(model, observations, workers) if is_human else None
    return _build_estimate(model, 0, posterior, len(observations))


def estimate_phase_ranks(
    model: RankModel, observations: GameObservations, *, is_human: bool = True
) -> dict[str, RankEstimate]:
    """Estimate the rank from each phase in which the 19x19 games have `MIN_PHASE_MOVES` moves or more."""
    estimates = {}
    for span, phase in enumerate(PHASES, start=1):
        move_counts = observations.encoded.move_counts[:, span]
        if move_counts.sum() >= MIN_PHASE_MOVES:
            rows = observe_span(observations, span).pool()
            posterior = model.ladder.likelihoods[span].compute_posteriors(rows) if is_human else None
            estimates[phase] = _build_estimate(model, span, posterior, int(np.count_nonzero(move_counts)))
    return estimates


def estimate_rank(
    games: GameSource,
    player: PlayerNames | None = None,
    scale: str | None = None,
    model: RankModel | None = None,
    *,
    last: int | None = None,
    color: str | None = None,
    workers: int | None = None,
) -> RankEstimate:
    """Estimate a player's current rank from their moves and the handicap alone.

    The bundled scales use 19x19 and 9x9 games. A `RankModel` uses 19x19 games only.

    Parameters
    ----------
    games : Games, or anything that `read_games` takes
    player : str or list of str, optional
        The player's name or accounts. By default a sample's own sides, or else the player in most games.
    scale : {"kgs", "fox"}, optional
        The server whose ranks to use. The default is "kgs".
    model : RankModel, optional
        A scale of your own, in place of `scale`.
    last : int, optional
        Use this many of the newest games. By default one player's last 40 dated games are used, reaching
        back more than a year only to get 20.
    color : {"black", "white"}, optional
        Use only the games played with this colour.
    workers : int, optional
        The number of threads; by default one for each core. It does not affect the result.

    Returns
    -------
    RankEstimate
        Games that fit no rank give a wide interval.

    Raises
    ------
    UnknownPlayerError
        If the player is in no game, or `player` is None and no player is in most games.
    NoUsableGamesError
        If every game of the player is excluded. The message has the reasons.
    """
    model = resolve_model(scale, model)
    selection = select_games(games, player, last=last, color=color, board_sizes=model.board_sizes)
    features = extract_features(selection, GameEncoder(model.encoder), workers=workers)
    observations = observe_games(features.selection.games, features.encoded)
    estimate = estimate_overall_rank(model, observations, is_human=features.is_human, workers=workers)
    return replace(estimate, left_out=features.selection.exclusion_counts)
