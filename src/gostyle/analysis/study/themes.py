"""Kinds of mistake, each defined by how the played move differs from the suggested one."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gostyle.analysis.study.candidates import CandidateMoves
from gostyle.models.serialization import BoolArray, IntArray

NO_THEME = -1
MAX_SMALL_STONES = 2
MAX_LOCAL_DISTANCE = 5  # gridcular, from the opponent's last move: a knight's move
MIN_TENUKI_DISTANCE = {19: 9, 9: 7}  # gridcular, by board size
EARLY_MOVE_COUNT = {19: 100, 9: 14}  # of both players, by board size
MIDDLE_GAME_MOVE_COUNT = {19: 150, 9: 35}


class MoveChoices(NamedTuple):
    """The played and the suggested move in each of some positions."""

    played: CandidateMoves
    suggested: CandidateMoves
    move_number: IntArray
    size: int

    def is_played_only(self, predicate: Callable[[CandidateMoves], BoolArray]) -> BoolArray:
        return predicate(self.played) & ~predicate(self.suggested)

    def is_suggested_only(self, predicate: Callable[[CandidateMoves], BoolArray]) -> BoolArray:
        return predicate(self.suggested) & ~predicate(self.played)

    def is_tenuki(self, moves: CandidateMoves) -> BoolArray:
        return moves["last_distance"] >= MIN_TENUKI_DISTANCE[self.size]


def _is_local(moves: CandidateMoves) -> BoolArray:
    return (moves["last_distance"] >= 0) & (moves["last_distance"] <= MAX_LOCAL_DISTANCE)


def _is_contact(moves: CandidateMoves) -> BoolArray:
    return moves.match_shape("attachment")


def _is_self_atari(moves: CandidateMoves) -> BoolArray:
    return (moves["liberties"] == 1) & (moves["captured_stones"] == 0)


def _is_atari(moves: CandidateMoves) -> BoolArray:
    return moves["opponent_liberties"] == 2


def _is_atari_or_capture(moves: CandidateMoves) -> BoolArray:
    return moves["opponent_liberties"] <= 2


def _detect_small_stones(choices: MoveChoices) -> BoolArray:
    stones = np.maximum(choices.played["rescued_stones"], choices.played["captured_stones"])
    is_involved = choices.is_played_only(lambda moves: moves["rescued_stones"] + moves["captured_stones"] > 0)
    return is_involved & (stones <= MAX_SMALL_STONES)


def _detect_missed_capture(choices: MoveChoices) -> BoolArray:
    captures_less = choices.played["captured_stones"] < choices.suggested["captured_stones"]
    return captures_less | choices.is_suggested_only(_is_atari_or_capture)


def _detect_early_low_move(choices: MoveChoices) -> BoolArray:
    is_early = choices.move_number <= EARLY_MOVE_COUNT[choices.size]
    return is_early & choices.is_played_only(lambda moves: moves["edge_distance"] <= 1)


def _detect_ignored_fight(choices: MoveChoices) -> BoolArray:
    is_urgent = _is_local(choices.suggested) & _is_contact(choices.suggested)
    is_before_endgame = choices.move_number <= MIDDLE_GAME_MOVE_COUNT[choices.size]
    return is_before_endgame & is_urgent & choices.is_tenuki(choices.played)


def _detect_needless_contact(choices: MoveChoices) -> BoolArray:
    played = choices.played
    was_in_contact = played.match_shape("hane") | played.match_shape("cut")
    return choices.is_played_only(_is_contact) & (played["joined_chains"] == 0) & ~was_in_contact


class Theme(NamedTuple):
    name: str
    explanation: str
    detect: Callable[[MoveChoices], BoolArray]
    prior_count: float
    """The variance within a player's games over that between players. `training.themes` measures it."""


# A move gets the first theme that matches, so that no loss counts twice.
THEMES = {
    "lost_ladder": Theme(
        "Running in a lost ladder",
        "You extend stones in atari that cannot escape, and lose more of them. Read the ladder out first.",
        lambda choices: choices.is_played_only(lambda moves: moves["is_lost_ladder"] > 0),
        prior_count=11,
    ),
    "self_atari": Theme(
        "Self-atari",
        "Your move leaves its own stones with one liberty. Count their liberties before you play.",
        lambda choices: choices.is_played_only(_is_self_atari),
        prior_count=2,
    ),
    "ignored_atari": Theme(
        "Overlooking atari",
        "You leave stones in atari that are worth saving. After each move, check which liberties it took.",
        lambda choices: choices.is_suggested_only(lambda moves: moves["rescued_stones"] > 0),
        prior_count=13,
    ),
    "small_stones": Theme(
        "Saving or taking small stones",
        "You spend a move on one or two stones when more is at stake. If they cut nothing, leave them.",
        _detect_small_stones,
        prior_count=25,
    ),
    "missed_capture": Theme(
        "Missing an atari or a capture",
        "An opposing chain is short of liberties, and you let it go. Look at every chain with one or two.",
        _detect_missed_capture,
        prior_count=249,
    ),
    "needless_atari": Theme(
        "Needless atari (aji keshi)",
        "You give an atari that only strengthens the opponent. Keep it in reserve until it gains something.",
        lambda choices: _is_atari(choices.played) & ~_is_atari_or_capture(choices.suggested),
        prior_count=21,
    ),
    "early_low_move": Theme(
        "First and second line too early",
        "You play at the edge while the board is still open. Higher moves are usually bigger then.",
        _detect_early_low_move,
        prior_count=42,
    ),
    "empty_triangle": Theme(
        "Empty triangles",
        "You make three stones into an L with few liberties. Look for a jump, a hane or a tiger's mouth.",
        lambda choices: choices.is_played_only(lambda moves: moves.match_shape("empty triangle")),
        prior_count=53,
    ),
    "ignored_fight": Theme(
        "Tenuki from an urgent fight",
        "You play elsewhere while stones in contact need an answer. Urgent moves come before big ones.",
        _detect_ignored_fight,
        prior_count=9,
    ),
    "needless_answer": Theme(
        "Following the opponent around",
        "You answer a move that needed no answer, and give up sente. Ask what it really threatens.",
        lambda choices: _is_local(choices.played) & choices.is_tenuki(choices.suggested),
        prior_count=70,
    ),
    "missed_cut": Theme(
        "Missing a cut",
        "The opponent leaves a cutting point, and you let the stones connect. Divided groups are weaker.",
        lambda choices: choices.is_suggested_only(lambda moves: moves.match_shape("cut")),
        prior_count=416,
    ),
    "missed_connection": Theme(
        "Leaving a cutting point",
        "You play on while your stones can be cut apart. Check your own connections before you attack.",
        lambda choices: choices.is_suggested_only(lambda moves: moves["joined_chains"] > 1),
        prior_count=55,
    ),
    "slow_connection": Theme(
        "Slow connections",
        "You connect solidly where the cut is no threat, or where a more active move also protects it.",
        lambda choices: choices.is_played_only(lambda moves: moves["joined_chains"] > 1),
        prior_count=98,
    ),
    "needless_contact": Theme(
        "Needless contact moves",
        "You touch opposing stones where a move at a distance is better. Contact makes them stronger too.",
        _detect_needless_contact,
        prior_count=10,
    ),
}


def classify_choices(choices: MoveChoices) -> NDArray[np.intp]:
    """Return each position's index in `THEMES`, or NO_THEME."""
    matches = np.array([theme.detect(choices) for theme in THEMES.values()])
    return np.where(matches.any(axis=0), matches.argmax(axis=0), NO_THEME)
