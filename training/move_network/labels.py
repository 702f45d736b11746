"""Labels positions with KataGo's score lead and policy. Each run adds the shards that are still missing."""

import argparse
import os
from itertools import batched, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gostyle import Game, Games
from gostyle.external.katago import KataGoClient, Query, Reply
from gostyle.storage import FileFormat, open_model_file, save_arrays
from training.sides import Sides, load_sides

FILE_FORMAT = FileFormat("label shard", version=1)
KOMI = 6.5
POLICY_POINTS = 6
SHARD_GAMES = {19: 100, 9: 500}
# The relative chance that a game is labelled, by Source. Most users are kyus, so their games come first.
SOURCE_PRIORITIES = np.array([1, 5, 0.1, 0.02, 8, 8, 1])


class Labels(NamedTuple):
    """One entry for each game, then one for each of its positions, from before the first move to the last."""

    digests: np.ndarray
    position_counts: np.ndarray
    black_leads: np.ndarray
    """In points, with KOMI."""
    policy_points: np.ndarray
    """(positions, POLICY_POINTS): KataGo's first choices, as `row * size + col`."""
    policy_probabilities: np.ndarray
    """In units of 1/255."""


def order_games(sides: Sides) -> Games:
    """Return the games in a fixed random order, weighted by SOURCE_PRIORITIES."""
    games = sides.take(sides.sample.sides == 1)
    keys = np.random.default_rng(0).exponential(size=len(games)) / SOURCE_PRIORITIES[games.source]
    return games.sample[np.argsort(keys)]


def build_query(game: Game) -> Query:
    """Return a query for every position, or for none if a colour moves twice in a row."""
    moves = game.moves
    alternates = all(first[0] != second[0] for first, second in pairwise(moves))
    turns = range(len(moves) + 1) if alternates else []
    return Query(moves, game.size, game.setup, turns, komi=KOMI, include_policy=True)


def parse_replies(game_digest: int, replies: list[Reply]) -> Labels:
    policies = np.maximum([reply["policy"][:-1] for reply in replies], 0)
    points = np.argsort(-policies, axis=1)[:, :POLICY_POINTS]
    return Labels(
        np.array([game_digest], np.uint64),
        np.array([len(replies)]),
        np.array([reply["rootInfo"]["scoreLead"] for reply in replies], np.float16),
        points.astype(np.int16),
        np.rint(255 * np.take_along_axis(policies, points, axis=1)).astype(np.uint8),
    )


def join_labels(parts: list[Labels]) -> Labels:
    return Labels(*map(np.concatenate, zip(*parts, strict=True)))


def write_labels(games: Games, size: int, client: KataGoClient, directory: Path) -> None:
    """Label `games` in shards, and skip the shards that `directory` already has."""
    directory.mkdir(parents=True, exist_ok=True)
    for shard_index, rows in enumerate(batched(range(len(games)), SHARD_GAMES[size], strict=False)):
        path = directory / f"labels-{size}-{shard_index:04}.npz"
        if not path.exists():
            shard = games[list(rows)]
            results = zip(
                shard.digests, client.analyze(map(build_query, shard), skip_illegal=True), strict=True
            )
            labels = join_labels([parse_replies(digest, replies) for digest, replies in results if replies])
            save_arrays(path, FILE_FORMAT, {}, labels._asdict())
            print(f"{path.name}: {len(labels.black_leads):,} positions", flush=True)


def load_labels(directory: Path, size: int) -> Labels:
    parts = []
    for path in sorted(directory.glob(f"labels-{size}-*.npz")):
        with open_model_file(path, FILE_FORMAT) as (_, arrays):
            parts.append(Labels(**arrays))
    if not parts:
        raise FileNotFoundError(f"{directory} has no labels of size {size}; run training.move_network.labels")
    return join_labels(parts)


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m training.move_network.labels", description=__doc__)
    parser.add_argument("data_directory", type=Path)
    parser.add_argument("work_directory", type=Path)
    parser.add_argument("--size", type=int, choices=[19, 9], default=19)
    parser.add_argument("--games", type=int, default=6000, help="the number of games to label")
    parser.add_argument("--katago", default="katago")
    parser.add_argument("--katago-model", required=True)
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    args = parser.parse_args(arguments)
    games = order_games(load_sides(args.data_directory / "train", args.size))[: args.games]
    with KataGoClient(args.katago, args.katago_model, threads=args.threads, max_size=args.size) as client:
        write_labels(games, args.size, client, args.work_directory)


if __name__ == "__main__":
    main()
