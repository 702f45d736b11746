"""The labelled sides of the training collections, with their ranks on one scale."""

import lzma
import re
from collections.abc import Sequence
from dataclasses import dataclass, fields
from enum import IntEnum
from pathlib import Path
from typing import Self

import numpy as np

from gostyle import Games, concatenate, read_games


class Source(IntEnum):
    FOX = 0
    GTL = 1
    KGS = 2
    PRO = 3
    LEAGUE = 4
    OGS_BOT = 5
    OGS9 = 6
    NON_HUMAN = 7
    ENGINE = 8

    @property
    def collection(self) -> str:
        """The stem of the collection's file name."""
        return self.name.lower().replace("_", "-")


SOURCES_BY_SIZE = {
    19: (Source.FOX, Source.GTL, Source.KGS, Source.PRO, Source.LEAGUE, Source.OGS_BOT),
    9: (Source.OGS9,),
}
EVEN, TAKES_STONES, GIVES_STONES = range(3)
FOLD_COUNT = 4
PROFESSIONAL_RANK = 10.0
MIN_PROFESSIONAL_GAMES = 8
MAX_PLAYER_GAMES = np.array([100, 100, 120, 160, 100, 100, 80])  # by Source, in a balanced selection

# (ranks, their strength) on each server, as an earlier model measured them. Strength is the rank on KGS over
# all years. KGS's kyu ranks became several stones easier in 2006, so its two eras are mapped separately.
FOX_STRENGTH = ([-4, 0, 3, 7, 8, 9], [-6.5, -3.5, -0.5, 5, 7.3, 8.8])
EARLY_KGS_STRENGTH = ([-29, -13, -6, 1, 10], [-27, -11, -4, 1, 10])
LATER_KGS_STRENGTH = ([-29, -20, -13, -6, 1, 10], [-33, -25.5, -16.3, -7.3, 1, 10])
IGS_STRENGTH = ([-29, -16, -4, 2, 6], [-22, -10.5, -3, 1, 5])
OTHER_STRENGTH = ([-29, -16, -4, 6], [-22, -12, -3.8, 5.5])
OGS_STRENGTH = ([-29, -14, -9, -4, 1, 9], [-26, -10.5, -5.3, -2, 1, 9])  # ranks of 2020; docs/accuracy.md
KGS_CHANGE = np.datetime64("2006-10-01")


@dataclass(frozen=True)
class Sides:
    """One row for each side of a game."""

    sample: Games
    source: np.ndarray
    row: np.ndarray
    """The index in `read_games(collection).both_sides()`."""
    server: np.ndarray
    rank: np.ndarray
    """As the record gives it; PROFESSIONAL_RANK for professionals, and NaN if it is unknown or unreliable."""
    player: np.ndarray

    def __len__(self) -> int:
        return len(self.rank)

    def take(self, rows: np.ndarray) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    @property
    def year(self) -> np.ndarray:
        """NaN if unknown."""
        dates = self.sample.dates
        return np.where(np.isnat(dates), np.nan, dates.astype("datetime64[Y]").astype(float) + 1970)

    @property
    def player_game_count(self) -> np.ndarray:
        return np.bincount(self.player)[self.player]

    @property
    def strength(self) -> np.ndarray:
        """The ranks of all servers on one scale."""
        on_kgs = (self.server == "KGS") | (self.source == Source.KGS)
        cases: list[tuple[np.ndarray, tuple[Sequence[float], Sequence[float]]]] = [
            (self.source == Source.FOX, FOX_STRENGTH),
            (np.isin(self.source, [Source.OGS_BOT, Source.OGS9]), OGS_STRENGTH),
            (on_kgs & (self.sample.dates < KGS_CHANGE), EARLY_KGS_STRENGTH),
            (on_kgs, LATER_KGS_STRENGTH),
            (self.server == "IGS", IGS_STRENGTH),
            (self.source == Source.GTL, OTHER_STRENGTH),
        ]
        mapped = [np.interp(self.rank, *mapping) for _, mapping in cases]
        return np.select([rows for rows, _ in cases], mapped, self.rank)

    @property
    def role(self) -> np.ndarray:
        return np.where(self.sample.handicaps > 0, self.sample.sides, EVEN)

    @property
    def era(self) -> np.ndarray:
        """Years on Fox, where fashions changed fast, and five-year periods elsewhere."""
        return np.where(self.source == Source.FOX, self.fox_era, np.nan_to_num(self.year) // 5)

    @property
    def fox_era(self) -> np.ndarray:
        return np.clip(np.nan_to_num(self.year), 2017, 2019).astype(int) - 2017

    def compute_year_weights(self, power: float = 1) -> np.ndarray:
        """Return weights that give every Fox rank the same mix of years, so that fashion is not strength."""
        weights, era, is_fox = np.ones(len(self)), self.fox_era, self.source == Source.FOX
        for rank in np.unique(self.rank[is_fox & ~np.isnan(self.rank)]):
            rows = is_fox & (self.rank == rank)
            inverse = np.bincount(era[rows])[era[rows]] ** -float(power)
            weights[rows] = inverse / inverse.mean()
        return weights

    @property
    def fold(self) -> np.ndarray:
        """A player's sides share a fold, which an opponent with few games joins."""
        _, game = np.unique(self.sample.digests, return_inverse=True)
        own = np.random.default_rng(0).integers(FOLD_COUNT, size=self.player.max() + 1)[self.player]
        most_active = np.zeros(game.max() + 1, int)
        np.maximum.at(most_active, game, self.player_game_count * FOLD_COUNT + own)
        return np.where(self.player_game_count >= 4, own, most_active[game] % FOLD_COUNT)

    def select_balanced(self) -> Self:
        """Return the sides with a reliable rank, and at most MAX_PLAYER_GAMES of one player."""
        order = np.random.default_rng(0).permutation(np.flatnonzero(~np.isnan(self.rank)))
        order = order[np.argsort(self.player[order], kind="stable")]
        ordinal = np.arange(len(order)) - np.searchsorted(self.player[order], self.player[order])
        return self.take(order[ordinal < MAX_PLAYER_GAMES[self.source[order]]])


def join_sides(parts: list[Sides]) -> Sides:
    """Concatenate `parts`, and renumber their players so that no two parts share one."""
    offsets = np.repeat(np.arange(len(parts)) << 32, [len(part) for part in parts])
    columns = {
        field.name: np.concatenate([getattr(part, field.name) for part in parts])
        for field in fields(Sides)[1:]
    }
    columns["player"] = np.unique(offsets + columns["player"], return_inverse=True)[1]
    return Sides(concatenate([part.sample for part in parts]), **columns)


def load_collection(directory: Path, source: Source) -> Sides:
    """Return both sides of every distinct game of one collection."""
    path = directory / f"{source.collection}.sgf.xz"
    text = lzma.decompress(path.read_bytes())
    sample = read_games(text).both_sides()
    matches = (re.search(rb"PC\[(\w+)", line[:300]) for line in text.splitlines())
    server = np.repeat([match[1].decode() if match else "" for match in matches], 2)
    if len(server) != len(sample):
        raise ValueError(f"{path} has {len(server) // 2} lines but {len(sample) // 2} games")
    rank = np.array([np.nan if rank is None else rank.value for rank in sample.ranks])
    player = sample.player_ids + 1  # 0 is an unnamed player
    takes_stones = (sample.handicaps > 0) & (sample.sides == 1)
    if (
        source == Source.PRO
    ):  # the collection also holds amateurs and pupils, who have few games or take stones
        is_professional = (np.bincount(player)[player] >= MIN_PROFESSIONAL_GAMES) & ~takes_stones
        rank = np.where(is_professional, PROFESSIONAL_RANK, np.nan)
    if source == Source.KGS:  # whoever gets an even game against a high dan is stronger than a low rank says
        rank[(rank < 6) & ~takes_stones] = np.nan
    rank[player == 0] = np.nan
    sides = Sides(sample, np.full(len(sample), source), np.arange(len(sample)), server, rank, player)
    return sides.take(~sample.is_repeat())


def load_sides(directory: Path, size: int) -> Sides:
    """Return the sides of all collections in `directory` that have boards of `size`."""
    return join_sides([load_collection(directory, source) for source in SOURCES_BY_SIZE[size]])
