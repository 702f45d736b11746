"""Games of GNU Go against itself. It plays away as often as a professional, and would pass for one.

`python -m training.encoder.engine [path to gnugo]` regenerates gnugo.sgf.
"""

import subprocess
import sys
from itertools import cycle
from pathlib import Path

from sgfmill import sgf
from sgfmill.common import move_from_vertex

from gostyle import Games, read_games
from gostyle._core.common.threads import map_threads

GAMES_PATH = Path(__file__).with_name("gnugo.sgf")
ENGINE_RANK = -8.0  # assumed, not measured
GAME_LENGTHS = (100, 160, None)
SEEDS = range(1000, 1032)


def load_engine_sample() -> Games:
    """Return each side, whole and truncated, under a name of its own."""
    games = [
        {"moves": game.moves[:length], "black": f"b{number}", "white": f"w{number}"}
        for number, game in enumerate(read_games(GAMES_PATH))
        for length in GAME_LENGTHS
    ]
    return Games.from_moves(games).both_sides()


def play_game(program: str, seed: int) -> bytes:
    """Return the record of one game of GNU Go against itself."""
    game, pass_count = sgf.Sgf_game(19), 0
    command = [program, "--mode=gtp", "--never-resign", "--level=1", f"--seed={seed}", "--komi=6.5"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as engine:
        assert engine.stdout is not None
        for color in cycle("bw"):
            print(f"genmove {color}", file=engine.stdin, flush=True)
            reply, _blank = engine.stdout.readline(), engine.stdout.readline()
            move = move_from_vertex(reply.removeprefix("=").strip(), 19)
            game.extend_main_sequence().set_move(color, move)
            pass_count = 0 if move else pass_count + 1
            if pass_count == 2:
                break
    return game.serialise(wrap=None)


def main(program: str = "gnugo") -> None:
    GAMES_PATH.write_bytes(b"".join(map_threads(lambda seed: play_game(program, seed), SEEDS, None)))


if __name__ == "__main__":
    main(*sys.argv[1:])
