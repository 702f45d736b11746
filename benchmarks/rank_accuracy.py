"""Measures the rank figures of docs/accuracy.md, on games that no model was fitted to.

python benchmarks/rank_accuracy.py DATA [SECTION ...]

DATA/check holds fox-players, fox-pooled, gtl, kgs-players, league, ogs-bot, ogs9-players and pro-players,
and DATA/train holds fox, each as NAME.sgf.xz with one game a line.
"""

import argparse
import lzma
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

import gostyle
from gostyle.analysis.features import GameEncoder, extract_features
from gostyle.analysis.move_batch import PHASES
from gostyle.analysis.rank.estimation import observe_small_board, observe_span
from gostyle.analysis.rank.likelihood import RankLikelihood
from gostyle.analysis.rank.model import resolve_model
from gostyle.analysis.rank.observations import RankObservations, observe_games
from gostyle.analysis.selection import filter_games
from gostyle.models.encoder import load_bundled_encoder

type Samples = list[np.ndarray]
"""The rows of each sample of games."""

OGS_TO_KGS = [-29, -14, -9, -4, 1, 9], [-26, -10.5, -5.3, -2, 1, 9]  # OGS ranks of 2020
POPULATION_INDICES = {"league": 1, "ogs-bot": 2}
LABEL_TOLERANCE = 0.5  # a recorded rank is rounded


class Collection(NamedTuple):
    """The usable sides of a collection. `spans` has the whole games, then on 19x19 each phase."""

    sides: gostyle.Games
    ranks: np.ndarray
    is_on_kgs: np.ndarray
    spans: list[RankObservations]

    def group_by_player(self, min_games: int, max_games: int = 20) -> Samples:
        ids = self.sides.player_ids
        groups = (np.flatnonzero(ids == player) for player in np.unique(ids[ids >= 0]))
        return [rows[-max_games:] for rows in groups if len(rows) >= min_games]

    def estimate(self, likelihood: RankLikelihood, samples: Samples, span: int = 0) -> np.ndarray:
        """Return the unclipped estimates, lower bounds and upper bounds."""
        groups = np.repeat(np.arange(len(samples)), [len(rows) for rows in samples])
        return likelihood.estimate_ranks(self.spans[span].take(np.concatenate(samples)).pool(groups)).T


def get_ranks(sides: gostyle.Games) -> np.ndarray:
    return sides.rank_values[np.arange(len(sides)), sides.sides - 1]


@cache
def load_collection(data: Path, name: str) -> Collection:
    text = lzma.decompress((data / "check" / f"{name}.sgf.xz").read_bytes())
    games = gostyle.read_games(text)
    sides = games.both_sides()
    sides = sides[(sides.player_ids >= 0) & (~np.isnan(get_ranks(sides)) | (name == "pro-players"))]
    if name == "ogs9-players":
        sides = filter_games(sides, (9,)).games
        spans = [observe_small_board(sides, None)]
    else:
        features = extract_features(filter_games(sides), GameEncoder(load_bundled_encoder(), by_phase=True))
        sides, observations = features.games, observe_games(features.games, features.encoded)
        spans = [observe_span(observations, span) for span in range(1 + len(PHASES))]
    ranks = np.interp(get_ranks(sides), *OGS_TO_KGS) if name.startswith("ogs") else get_ranks(sides)
    is_on_kgs = np.array([b"PC[KGS]" in line for line in text.splitlines()])[games.get_indices(sides)]
    return Collection(sides, ranks, is_on_kgs, spans)


def format_errors(estimates: np.ndarray, expected: np.ndarray, tolerance: float = 0) -> str:
    values, lows, highs = estimates
    coverage = np.mean((lows - tolerance <= expected) & (expected <= highs + tolerance))
    return (
        f"{len(values):4} samples, RMSE {np.mean((values - expected) ** 2) ** 0.5:.2f},"
        f" bias {np.mean(values - expected):+.2f}, coverage {coverage:.0%}, width {np.mean(highs - lows):.1f}"
    )


def report_errors(
    label: str,
    collection: Collection,
    samples: Samples,
    scale: str = "kgs",
    *,
    likelihood: RankLikelihood | None = None,
    span: int = 0,
    tolerance: float = 0,
) -> None:
    model = resolve_model(scale, None)
    samples = [rows for rows in samples if collection.spans[span].weights[rows].any()]
    estimates = collection.estimate(likelihood or model.ladder.likelihoods[span], samples, span)
    expected = np.array([collection.ranks[rows].mean() for rows in samples])
    line = format_errors(np.clip(estimates, *model.span_), expected, tolerance)
    if (is_weak := expected <= -2).any():
        line += f", 3k or weaker called 3d or stronger {np.mean(estimates[0, is_weak] >= 3):.0%}"
    print(f"{label:34}{line}")


def draw_samples(rng: np.random.Generator, mask: np.ndarray, size: int, count: int) -> Samples:
    rows = np.flatnonzero(mask)
    return [rng.choice(rows, size, replace=False) for _ in range(count if len(rows) >= size else 0)]


def report_players(data: Path) -> None:
    fox, kgs, gtl = (load_collection(data, name) for name in ("fox-players", "kgs-players", "gtl"))
    report_errors("Fox, 20 games", fox, fox.group_by_player(5), "fox")
    report_errors("Fox, 5 games", fox, [rows[:5] for rows in fox.group_by_player(5)], "fox")
    report_errors("KGS dans, 20 games", kgs, kgs.group_by_player(5))
    for label, has_handicap in ("even", False), ("handicap", True):
        mask = gtl.is_on_kgs & (gtl.ranks >= -24) & ((gtl.sides.handicaps > 0) == has_handicap)
        report_errors(f"GTL on KGS, 1 {label} game", gtl, list(np.flatnonzero(mask)[:, None]))
    for name in POPULATION_INDICES:
        collection = load_collection(data, name)
        report_errors(
            f"{name}, 5 to 20 games", collection, collection.group_by_player(5), tolerance=LABEL_TOLERANCE
        )
    small, likelihood = (
        load_collection(data, "ogs9-players"),
        resolve_model("kgs", None).get_small_board_likelihood(),
    )
    for count in 20, 5:
        samples = small.group_by_player(5, count)
        report_errors(
            f"OGS 9x9, {count} games", small, samples, likelihood=likelihood, tolerance=LABEL_TOLERANCE
        )


def report_phases(data: Path) -> None:
    for name in "kgs-players", *POPULATION_INDICES:
        collection = load_collection(data, name)
        for span, phase in enumerate(PHASES, start=1):
            samples = collection.group_by_player(5)
            report_errors(f"{name}, {phase}", collection, samples, span=span, tolerance=LABEL_TOLERANCE)


def report_held_out_collections(data: Path) -> None:
    """Each population is fitted to its own collection alone, so removing it equals a fit without that one."""
    likelihood = resolve_model("kgs", None).ladder.whole_game
    fields = "means", "rotations", "player_variances", "player_fractions", "log_priors", "temperatures"
    for name, index in POPULATION_INDICES.items():
        reduced = replace(
            likelihood, **{key: np.delete(getattr(likelihood, key), index, 0) for key in fields}
        )
        collection = load_collection(data, name)
        samples = collection.group_by_player(5)
        report_errors(f"{name}, held out", collection, samples, likelihood=reduced, tolerance=LABEL_TOLERANCE)


def report_pooled(data: Path) -> None:
    """The tasks of the published work, whose samples pool the games of many players of one rank."""
    fox, gtl, pros = (load_collection(data, name) for name in ("fox-pooled", "gtl", "pro-players"))
    on_fox, on_kgs = (resolve_model(scale, None).ladder.whole_game for scale in ("fox", "kgs"))
    rng, bands = np.random.default_rng(0), np.digitize(fox.ranks, [-1.5, *np.arange(0.5, 9)])
    for size in 10, 20:
        halves = np.array(
            [
                [
                    fox.estimate(
                        on_fox,
                        draw_samples(rng, (bands == band) & (fox.sides.digests % 2 == half), size, 300),
                    )[0]
                    for band in range(11)
                ]
                for half in (0, 1)
            ]
        ).clip(-4, 9)
        centers = np.sort(np.median(halves, axis=2))
        borders = (centers[:, 1:] + centers[:, :-1]) / 2
        hits = [np.searchsorted(borders[1 - half], halves[half]) == np.arange(11)[:, None] for half in (0, 1)]
        print(f"Fox band from {size} games: {np.mean(hits):.1%}")
    is_late = fox.sides.dates >= np.datetime64("2019")
    shared_bands = [
        band for band in range(11) if np.bincount(is_late[bands == band], minlength=2).min() >= 20
    ]
    late, early = (
        np.mean(
            [
                fox.estimate(on_fox, draw_samples(rng, (bands == band) & mask, 20, 40))[0].clip(-4, 9)
                for band in shared_bands
            ]
        )
        for mask in (is_late, ~is_late)
    )
    print(f"Fox games of 2019 against earlier ones: {late - early:+.2f} ranks")

    is_even = gtl.sides.handicaps == 0
    for size in 2, 9, 17:
        samples = [
            rows
            for rank in range(-29, 5)
            for rows in draw_samples(rng, is_even & (gtl.ranks == rank), size, 50)
        ]
        values, expected = (
            gtl.estimate(on_kgs, samples)[0].clip(-29, 9),
            gtl.ranks[[rows[0] for rows in samples]],
        )
        unexplained_fraction = 1 - np.corrcoef(values, expected)[0, 1] ** 2
        print(f"GTL from {size} games: MSE after a linear map {expected.var() * unexplained_fraction:.1f}")
    groups = (np.flatnonzero(is_even & gtl.is_on_kgs & (gtl.ranks == rank))[:40] for rank in range(-24, 10))
    samples = [rows[start : start + 10] for rows in groups for start in range(0, len(rows) - 9, 10)]
    report_errors("GTL on KGS, 10 pooled games", gtl, samples)
    beginners = draw_samples(rng, gtl.is_on_kgs & (gtl.ranks <= -14), 10, 50)
    print(f"15k or weaker at 4k or weaker on fox: {np.mean(gtl.estimate(on_fox, beginners)[0] <= -3):.0%}")
    values = pros.estimate(on_kgs, pros.group_by_player(20))[0]
    print(f"professionals at 7d or stronger: {np.mean(values >= 6.5):.0%}")


def relabel_games(games: gostyle.Games, rank_changes: np.ndarray) -> gostyle.Games:
    """Return `games` with the (games, 2) `rank_changes` added to Black's and White's ranks."""
    return gostyle.Games.from_moves(
        {"moves": game.moves, "black": game.black, "white": game.white}
        | {"black_rank": str(gostyle.Rank(black)), "white_rank": str(gostyle.Rank(white))}
        for game, (black, white) in zip(games, games.rank_values + rank_changes, strict=True)
    )


def report_custom_scales(data: Path) -> None:
    fox, rng = load_collection(data, "fox-players"), np.random.default_rng(0)
    samples, games = fox.group_by_player(5), gostyle.read_games(data / "train" / "fox.sgf.xz")
    expected = np.array([fox.ranks[rows].mean() for rows in samples])

    def report_fit(label: str, training: gostyle.Games) -> None:
        model = gostyle.RankModel().fit(training)
        estimates = np.clip(fox.estimate(model.ladder.whole_game, samples), *model.span_)
        print(f"{label:34}{format_errors(estimates, expected)}, {len(model.outliers_)} outliers")

    for size in 100, 3000, 300:
        club = games[rng.choice(len(games), size, replace=False)]
        report_fit(f"custom scale, {size} Fox games", club)
    is_wrong = (rng.permutation(2 * len(club)) < 0.02 * 2 * len(club)).reshape(-1, 2)
    for change in 10, 20:
        changes = is_wrong * np.where((club.rank_values < 0) & (change == 10), change, -change)
        report_fit(f"  2% of sides wrong by {change} ranks", relabel_games(club, changes))


SECTIONS = {
    "players": report_players,
    "phases": report_phases,
    "held-out": report_held_out_collections,
    "pooled": report_pooled,
    "custom": report_custom_scales,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("sections", nargs="*", choices=SECTIONS, metavar="SECTION", help=", ".join(SECTIONS))
    args = parser.parse_args()
    for name in args.sections or SECTIONS:
        SECTIONS[name](args.data)


if __name__ == "__main__":
    main()
