"""A short run of each fuzz target, as a smoke test of the harness."""

from itertools import islice

import pytest
from fuzz.fuzzer import fuzz
from fuzz.targets import TARGETS


@pytest.mark.parametrize("name", TARGETS)
def test_mutated_inputs_pass_checks_with_several_outcomes(name, tmp_path):
    outcome_counts = islice(fuzz(TARGETS[name], 0, tmp_path / "input"), 300, 1000)  # at least 300 inputs
    assert any(count >= 5 for count in outcome_counts)
