"""Makes the example games. No person played them, and the players' names and dates are invented.

python examples/make_games.py [OUTPUT_DIRECTORY]

Each move is drawn from the move network's prediction for a human player of the given rank.
"""

import sys
from pathlib import Path

import numpy as np
from sgfmill import sgf

import gostyle
from gostyle.analysis.evaluation import evaluate_sample

GAME_DIRECTORY = Path(__file__).with_name("games")
TEMPERATURE = 0.6  # below 1, since drawing from the whole tail of the policy gives unnatural moves
MOVE_COUNT_RANGE = 170, 230  # the network never passes, so a game ends by resignation
HANDICAP_POINTS = [(3, 15), (15, 3), (15, 15)]
GAMES = [  # date, Black, White, their ranks, handicap
    ("2025-01-11", "alice", "bob", "10k", "10k", 0),
    ("2025-01-25", "carol", "alice", "10k", "10k", 0),
    ("2025-02-08", "alice", "dmitri", "9k", "9k", 0),
    ("2025-03-01", "emeka", "alice", "9k", "9k", 0),
    ("2025-03-22", "alice", "fumiko", "8k", "5k", 3),
    ("2025-04-12", "gustav", "alice", "7k", "7k", 0),
    ("2025-05-03", "alice", "hana", "6k", "6k", 0),
    ("2025-05-24", "ines", "alice", "8k", "6k", 2),
    ("2025-06-14", "alice", "jun", "5k", "5k", 0),
    ("2025-07-05", "kofi", "alice", "5k", "5k", 0),
]


def play_game(ranks: dict[str, str], handicap: int, rng: np.random.Generator) -> sgf.Sgf_game:
    """Return a game between policies of the given rank for "B" and "W"."""
    record, board, komi = sgf.Sgf_game(19), gostyle.Board(), 0.5 if handicap else 6.5
    record.root.set("KM", komi)
    if handicap:
        board.set_up(black=HANDICAP_POINTS[:handicap], to_play="W")
        record.root.set("HA", handicap)
        record.root.set("AB", {(18 - row, col) for row, col in HANDICAP_POINTS[:handicap]})
    for _ in range(rng.integers(*MOVE_COUNT_RANGE)):
        weights = board.predict_moves(ranks[board.to_play]).ravel().astype(float) ** (1 / TEMPERATURE)
        row, col = divmod(int(rng.choice(len(weights), p=weights / weights.sum())), 19)
        record.extend_main_sequence().set_move(board.to_play.lower(), (18 - row, col))
        board.play(row, col)
    black_leads = evaluate_sample(gostyle.read_games(record.serialise()).played_as("black")).score_lead
    record.root.set("RE", "B+R" if black_leads[-10:].mean() > komi else "W+R")
    return record


def main(output_directory: str | Path = GAME_DIRECTORY) -> None:
    for seed, (date, black, white, black_rank, white_rank, handicap) in enumerate(GAMES):
        record = play_game({"B": black_rank, "W": white_rank}, handicap, np.random.default_rng(seed))
        comment = f"Drawn from gostyle's model of human moves, at {black_rank} and {white_rank}."
        for key, value in {"DT": date, "PB": black, "PW": white, "GC": comment}.items():
            record.root.set(key, value)
        Path(output_directory, f"{date}-{black}-{white}.sgf").write_bytes(record.serialise())


if __name__ == "__main__":
    main(*sys.argv[1:])
