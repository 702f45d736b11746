"""Measures the study plan and the habits on players whom no model has seen.

python benchmarks/study.py DATA [--katago PROGRAM --katago-model FILE]

DATA/check holds league, fox-players, fox-pooled and ogs9-players, each as NAME.sgf.xz. With KataGo, the
examples of the habits are checked at 16 visits a position.
"""

import argparse
from collections.abc import Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

import gostyle
from gostyle.analysis.evaluation import SampleEvaluation, evaluate_sample
from gostyle.analysis.review import ReviewMove
from gostyle.analysis.study.candidates import describe_sample_moves
from gostyle.analysis.study.habits import RADII, Habit, ShapeTable, count_shapes
from gostyle.analysis.study.pipeline import Study, build_study, get_stronger_rank
from gostyle.external.katago import KataGoClient, Query

MIN_GAMES, MAX_GAMES = 10, 20  # of a player
MAX_PEER_RANK_GAP = 1  # between the recorded ranks of two players of "the same rank"
POOLED_SAMPLE_COUNT = 14
KATAGO_VISITS = 16


class PlayerResult(NamedTuple):
    recorded_rank: float
    study: Study
    halves: list[Study]
    habit_agreements: list[bool]
    """For each habit of one half, whether the other half differs in the same direction."""


def slice_games(evaluation: SampleEvaluation, start: int, stop: int) -> SampleEvaluation:
    """Return the evaluation of the games `start:stop`, without running the network again."""
    rows = slice(evaluation.starts[start], evaluation.starts[stop])
    columns = {
        field.name: getattr(evaluation, field.name)[rows]
        for field in fields(evaluation)
        if field.name not in ("sample", "size", "game_indices", "starts")
    }
    columns["game"] = columns["game"] - start
    return replace(
        evaluation,
        sample=evaluation.sample[start:stop],
        game_indices=evaluation.game_indices[start:stop],
        starts=evaluation.starts[start : stop + 1] - rows.start,
        **columns,
    )


def check_habit_directions(
    habits: list[Habit], source: SampleEvaluation, other: SampleEvaluation
) -> list[bool]:
    """Return for each of the `habits` found in `source` whether `other` differs in the same direction."""
    if not habits:
        return []
    source_moves = describe_sample_moves(source)
    table = ShapeTable(np.concatenate([source_moves.played.keys, source_moves.suggested.keys]), 1)
    counts = count_shapes(other, describe_sample_moves(other), table)
    excess = (counts.played - counts.expected).sum(axis=0)
    indices = table.match(np.array([(habit.shape.high, habit.shape.low) for habit in habits], np.uint64))
    return [
        habit.score * excess[column[RADII.index(habit.shape.radius)]] > 0
        for habit, column in zip(habits, indices.T, strict=True)
    ]


def measure_player(sample: gostyle.Games) -> PlayerResult:
    """Study all games and each half. The halves share the stronger rank."""
    rank = gostyle.estimate_rank(sample).value
    evaluation = evaluate_sample(sample, policy_rank=get_stronger_rank(rank))
    middle = len(sample) // 2
    parts = slice_games(evaluation, 0, middle), slice_games(evaluation, middle, len(sample))
    halves = [build_study([part]) for part in parts]
    agreements = [
        agreement
        for half, source, other in zip(halves, parts, parts[::-1], strict=True)
        for agreement in check_habit_directions(half.habits, source, other)
    ]
    recorded_ranks = [rank.value for rank in sample.ranks if rank is not None] or [np.nan]
    return PlayerResult(float(np.median(recorded_ranks)), build_study([evaluation]), halves, agreements)


def is_first_item_shared(first: Study, second: Study) -> bool:
    """An empty plan counts as a disagreement."""
    return bool(first.plan) and first.plan[0].theme in [item.theme for item in second.plan]


def report_players(label: str, results: list[PlayerResult]) -> None:
    own, others = [], []
    for result in results:
        peers = [
            other
            for other in results
            if other is not result and abs(other.recorded_rank - result.recorded_rank) <= MAX_PEER_RANK_GAP
        ]
        for half in 0, 1:
            own.append(is_first_item_shared(result.halves[half], result.halves[1 - half]))
            if peers:
                others.append(
                    np.mean(
                        [is_first_item_shared(peer.halves[half], result.halves[1 - half]) for peer in peers]
                    )
                )
    habit_lists = [result.study.habits for result in results]
    advice_counts = np.array([sum(habit.advice is not None for habit in habits) for habits in habit_lists])
    agreements = [agreement for result in results for agreement in result.habit_agreements]
    print(f"\n{label}, {len(results)} players")
    print(f"  plans of two items or more: {np.mean([len(result.study.plan) >= 2 for result in results]):.1%}")
    print(f"  first item of one half among the three of the other: {np.mean(own):.1%}")
    print(f"  the same for the first item of another player of that rank: {np.mean(others):.1%}")
    print(f"  habits that the other half confirms: {np.mean(agreements):.1%} of {len(agreements)}")
    print(f"  habits: {np.mean(list(map(len, habit_lists))):.1f}, {advice_counts.mean():.1f} with advice")
    print(f"  players with advice on a habit: {np.mean(advice_counts > 0):.0%}")


def report_false_habits(sides: gostyle.Games) -> None:
    """Count the habits in games pooled from many players, against the policy of their own estimated rank."""
    rng, ranks = np.random.default_rng(0), sides.rank_values[np.arange(len(sides)), sides.sides - 1]
    counts = []
    for recorded_rank in np.resize(np.unique(ranks[~np.isnan(ranks)]), POOLED_SAMPLE_COUNT):
        sample = sides[rng.choice(np.flatnonzero(ranks == recorded_rank), MAX_GAMES, replace=False)]
        rank = gostyle.estimate_rank(sample).value
        counts.append(len(build_study([evaluate_sample(sample, policy_rank=rank)]).habits))
    print(f"\nFalse habits in {MAX_GAMES} games pooled from the comparison rank: {np.mean(counts):.2f}")


def compute_leads(client: KataGoClient, positions: list[tuple[ReviewMove, list]]) -> np.ndarray:
    """Return the mover's lead in each review position, after the additional moves that go with it."""
    queries = (
        Query([*move.game.moves[: move.move_number - 1], *more_moves], visits=KATAGO_VISITS)
        for move, more_moves in positions
    )
    leads = [replies[0]["rootInfo"]["scoreLead"] for replies in client.analyze(queries)]
    return np.array(leads) * [1 if move.color == "B" else -1 for move, _ in positions]


def report_examples(client: KataGoClient, results: Sequence[PlayerResult], example_count: int) -> None:
    def sample_examples(advice: str) -> list[ReviewMove]:
        habits = (habit for result in results for habit in result.study.habits if habit.advice == advice)
        moves = [move for habit in habits for move in habit.examples if not move.game.handicap]
        return [moves[index] for index in np.random.default_rng(0).permutation(len(moves))[:example_count]]

    def compute_leads_after(moves: list[ReviewMove], field_name: str) -> np.ndarray:
        return compute_leads(client, [(move, [(move.color, getattr(move, field_name))]) for move in moves])

    uses, chances = sample_examples("less"), sample_examples("more")
    losses = compute_leads(client, [(move, []) for move in uses]) - compute_leads_after(uses, "played")
    gains = compute_leads_after(chances, "suggested") - compute_leads_after(chances, "played")
    print(
        f'\nBy KataGo, {len(uses)} examples for "less often" lose a median of {np.median(losses):.1f} points'
    )
    print(
        f"Of {len(chances)} missed chances, {np.mean(gains >= 1):.0%} are better by a point or more,", end=" "
    )
    print(f"and {np.mean(gains <= -1):.0%} worse")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--katago", metavar="PROGRAM")
    parser.add_argument("--katago-model", metavar="FILE")
    parser.add_argument("--examples", type=int, default=50, help="of each kind, for KataGo to check")
    parser.add_argument("--players", type=int, help="the size of a random subset of each collection")
    args = parser.parse_args()
    results = {}
    for name in "league", "fox-players", "ogs9-players":
        samples = gostyle.read_games(args.data / "check" / f"{name}.sgf.xz").distinct().by_player(MIN_GAMES)
        names = np.random.default_rng(0).permutation(list(samples))[: args.players]
        results[name] = [measure_player(samples[player][-MAX_GAMES:]) for player in names]
        report_players(name, results[name])
    full_size_results = results["league"] + results["fox-players"]
    report_players("league and fox-players", full_size_results)
    if args.katago:
        with KataGoClient(args.katago, args.katago_model) as client:
            report_examples(client, full_size_results, args.examples)
    report_false_habits(gostyle.read_games(args.data / "check" / "fox-pooled.sgf.xz").both_sides())


if __name__ == "__main__":
    main()
