import numpy as np
import pytest
from example_games import read_example_games
from positions import to_sgf

import gostyle
from gostyle.analysis.traits import TraitCounts, TraitNorms
from gostyle.models.bundle import load_bundled_component


@pytest.fixture(scope="module")
def profile():
    return gostyle.analyze(read_example_games(), "ALICE")


def test_trait_counts_match_scan(profile):
    scan = gostyle.scan(read_example_games().played_by("alice"))
    number = np.concatenate([np.arange(n) for n in read_example_games().n_moves])
    early, opening = (
        scan.own & (number < 150),
        scan.own & (number < 50) & (read_example_games().handicaps == 0)[scan.game],
    )
    assert profile.traits["ataris"].value == pytest.approx(scan.atari[early].mean())
    assert profile.traits["center"].value == pytest.approx(np.mean(scan.edge_distance[early] >= 4))
    lines = np.bincount(scan.edge_distance[opening])
    assert (profile.traits["third_line"].count, profile.traits["third_line"].chances) == (
        lines[2],
        lines[2] + lines[3],
    )


def test_early_invasions_are_counted_per_game():
    def build_record(number, reply):
        far = [("bw"[k % 2], (8 + k // 19, (k + number) % 19)) for k in range(50)]
        return to_sgf([("b", (3, 3)), ("w", reply), *far], PW="a")

    profile = gostyle.analyze([build_record(k, (2, 2) if k < 3 else (2, 5)) for k in range(10)], "a")
    assert (profile.traits["early_invasions"].count, profile.traits["early_invasions"].chances) == (3, 10)


def test_percentile_increases_with_fraction_and_chance_count():
    norms = load_bundled_component(TraitNorms, "norms", "fox_traits")

    def compute_trait(fraction, chances):
        tables = (np.full((1, norms.means.shape[1]), round(n)) for n in (chances, fraction * chances))
        return norms.compute_percentiles(TraitCounts(*tables), 3)["contact"]

    typical = compute_trait(0.5, 1000).typical
    assert compute_trait(typical, 10_000).percentile == pytest.approx(50, abs=2)
    assert (
        50
        < compute_trait(typical + 0.04, 100).percentile
        < compute_trait(typical + 0.04, 10_000).percentile
        < 100
    )
