"""Benchmark inputs. GOSTYLE_INPUTS is a comma-separated list of `INPUT_SPECS` names or paths of games."""

import os
import pickle
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

import gostyle


@dataclass(frozen=True)
class InputSpec:
    games: int
    players: int
    files: int = 1
    size: int = 19
    moves: int = 210
    main_player_period: int = 3
    """Player 0 is Black in one of this many games."""


INPUT_SPECS = {
    "one": InputSpec(1, players=2),
    "small": InputSpec(30, players=10, files=30),
    "large": InputSpec(10_000, players=200),
    "huge": InputSpec(100_000, players=2000),
    "files": InputSpec(10_000, players=200, files=10_000),
    "crowd": InputSpec(10_000, players=20_000),
    "thirty": InputSpec(30, players=10, files=30, main_player_period=1),
    "prolific": InputSpec(50_000, players=2000, main_player_period=1),
    "club": InputSpec(600, players=30, files=600),
    "server": InputSpec(25_000, players=5000),
    "9x9": InputSpec(10_000, players=200, size=9, moves=50),
    "long": InputSpec(1000, players=20, moves=360),
}
DIAGRAMS = {
    "corner": "+--------\n| . . . .\n| . . . .\n| . . . .\n| . . . X",
    "side": "---------\n. . . . .\n. . . . .\n. X . O .",
    "center": "X O .\nO X .\n. . .",
}
SELECTED_INPUTS = os.environ.get("GOSTYLE_INPUTS", "small,large").split(",")


def _generate_record(spec: InputSpec, number: int, rng: np.random.Generator) -> bytes:
    """Fills one small area after another, so that stones touch and some are captured."""
    rows, cols = np.divmod(np.arange(spec.size**2), spec.size)
    areas = rng.random((8, 8))[(rows + rng.integers(4)) // 4, (cols + rng.integers(4)) // 4]
    points = np.argsort(areas + 0.03 * rng.random(len(areas)) + (rng.random(len(areas)) < 0.3))[: spec.moves]
    nodes = np.tile(np.frombuffer(b";B[aa];W[aa]", np.uint8), spec.moves // 2).reshape(-1, 6)
    nodes[:, 3:5] += np.column_stack([cols[points], rows[points]]).astype(np.uint8)
    black, white = rng.choice(spec.players, 2, replace=False) if number % spec.main_player_period else (0, 1)
    header = f"SZ[{spec.size}]PB[p{black}]BR[{black % 20 + 1}k]PW[p{white}]WR[{white % 20 + 1}k]"
    header += f"DT[{np.datetime64('2000-01-01') + rng.integers(9000)}]KM[6.5]RE[{'BW'[number % 2]}+R]"
    return b"(;GM[1]FF[4]" + header.encode() + nodes.tobytes() + b")\n"


def generate_input(name: str, parent: Path) -> Path:
    """The directory of an input, which is written under `parent` unless it is there already."""
    if name not in INPUT_SPECS:
        return Path(name)
    spec, directory, rng = INPUT_SPECS[name], parent / name, np.random.default_rng(0)
    if not directory.exists():
        directory.mkdir(parents=True)
        for first in range(spec.files):
            with (directory / f"{first}.sgf").open("wb") as file:
                file.writelines(_generate_record(spec, n, rng) for n in range(first, spec.games, spec.files))
    return directory


@dataclass
class Input:
    """Games on disk, and what the cases start from. Each part is made when a case first asks for it."""

    path: Path
    temp_directory: Path

    @cached_property
    def games(self) -> gostyle.Games:
        return gostyle.read_games(self.path)

    @cached_property
    def samples(self) -> dict[str, gostyle.Games]:
        return self.games.by_player()

    @cached_property
    def top_samples(self) -> dict[str, gostyle.Games]:
        return dict(list(self.samples.items())[:50])

    @cached_property
    def ratings(self) -> dict[str, dict[str, float]]:
        return {name: {"axis": number % 7} for number, name in enumerate(self.top_samples)}

    @cached_property
    def player(self) -> str:
        """The player with the most games."""
        return next(iter(self.samples))

    @cached_property
    def opponent(self) -> str:
        """The player with the second most games."""
        return list(self.samples)[1]

    @cached_property
    def profile(self) -> gostyle.Profile:
        return gostyle.analyze(self.games, self.player)

    @cached_property
    def corner_diagram_path(self) -> Path:
        path = self.temp_directory / "corner.txt"
        path.write_text(DIAGRAMS["corner"])
        return path

    @cached_property
    def moves(self) -> gostyle.Scan:
        return gostyle.scan(self.games)

    @cached_property
    def move_lists(self) -> list:
        return [
            {"moves": game.moves, "size": game.size} for game in self.games[self.games.handicaps == 0][:1000]
        ]

    @cached_property
    def shapes(self) -> gostyle.ShapeDictionary:
        return gostyle.ShapeDictionary.from_games(self.games)

    @cached_property
    def vectorizer(self) -> gostyle.PatternVectorizer:
        """A copy, which has no cached scan for `transform` to reuse."""
        return pickle.loads(pickle.dumps(gostyle.PatternVectorizer().fit(self.games)))

    def make_dataset(self, layout: str) -> tuple[np.ndarray, np.ndarray]:
        """X and y for the learners, with a row for each game, and at least 30."""
        rng = np.random.default_rng(0)
        factors = rng.normal(size=(max(30, len(self.games)), 6))
        X = np.tanh(factors @ rng.normal(size=(6, 100))) + 0.3 * rng.normal(size=(len(factors), 100))
        return X[:, ::2] if layout == "strided" else X[:, ::2].astype(layout), factors[:, 0] * factors[:, 1]
