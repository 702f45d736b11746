"""A mutating fuzzer. Run it under the sanitizers: `.ci/sanitize fuzz reader --seconds 600`.

The current input is written to a file, so that it survives a crash. Turn each finding into a test.
"""

import argparse
import faulthandler
import random
import signal
import time
from collections.abc import Iterator
from pathlib import Path

from fuzz.targets import TARGETS, Target

MAX_INPUT_BYTES = 1 << 15
TIMEOUT_SECONDS = 30


def mutate(data: bytes, rng: random.Random, corpus: list[bytes], tokens: tuple[bytes, ...]) -> bytes:
    start = rng.randint(0, len(data))
    stop = start + int(rng.expovariate(1 / rng.choice((2, 8, 100))))
    other = rng.choice(corpus)
    match rng.randrange(9):
        case 0:
            replacement, stop = (
                bytes(byte ^ 1 << rng.randrange(8) for byte in data[start : start + 1]),
                start + 1,
            )
        case 1:
            replacement = rng.randbytes(stop - start)
        case 2:
            replacement = b""
        case 3:
            replacement = data[start:stop] * rng.choice((2, 3, 50))
        case 4:
            replacement = other[rng.randint(0, len(other)) :][: rng.choice((6, 60, 6000))]
        case 5:
            replacement, stop = other if rng.random() < 0.5 else b"", len(data)
        case 6:
            replacement = rng.choice(tokens)
            stop = start + len(replacement)
        case _:
            replacement, stop = b"".join(rng.choices(tokens, k=rng.choice((1, 1, 3, 20)))), start
    return (data[:start] + replacement + data[stop:])[:MAX_INPUT_BYTES]


def fuzz(target: Target, seed: int, input_path: Path) -> Iterator[int]:
    """Check mutated inputs indefinitely, each first written to `input_path`. Yield the outcome count."""
    rng, seeds = random.Random(seed), target.seeds()
    corpus, outcomes = list(seeds), {target.check(data) for data in seeds}
    with input_path.open("wb", buffering=0) as file:
        while True:
            data = rng.choice(seeds if rng.random() < 0.4 else corpus)
            for _ in range(rng.choice((1, 1, 2, 4, 8))):
                data = mutate(data, rng, corpus, target.tokens)
            if target.repair and rng.random() < 0.5:
                data = target.repair(data)
            file.seek(0)
            file.truncate(file.write(data))
            if (outcome := target.check(data)) not in outcomes:
                outcomes.add(outcome)
                corpus.append(data)
            yield len(outcomes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", choices=TARGETS)
    parser.add_argument("--seconds", type=float, default=600, help="of CPU time")
    parser.add_argument("--seed", type=int, default=random.randrange(1 << 32))
    options = parser.parse_args()
    input_path = Path("build", f"fuzz-{options.target}.input")
    input_path.parent.mkdir(exist_ok=True)
    print(f"seed {options.seed}; after a failure, its input is in {input_path}", flush=True)
    faulthandler.register(signal.SIGPROF, chain=True)  # on a timeout, prints the traceback and terminates
    deadline = time.process_time() + options.seconds
    for runs, outcomes in enumerate(fuzz(TARGETS[options.target], options.seed, input_path), 1):
        signal.setitimer(signal.ITIMER_PROF, TIMEOUT_SECONDS)
        if time.process_time() > deadline:
            print(f"{runs:,} inputs, {outcomes:,} outcomes, {time.process_time():.0f} s of CPU, no failure")
            break


if __name__ == "__main__":
    main()
