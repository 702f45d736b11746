"""Every case under pytest-benchmark: `pytest benchmarks -k scan`. `suite/inputs.py` says on which games."""

import pytest

from .suite.cases import CASES
from .suite.inputs import SELECTED_INPUTS, Input, generate_input


@pytest.fixture(scope="module", params=SELECTED_INPUTS)
def data(request, tmp_path_factory):
    temp_directory = tmp_path_factory.mktemp("input")
    return Input(generate_input(request.param, temp_directory), temp_directory)


@pytest.mark.benchmark(min_rounds=1, max_time=0.3)
@pytest.mark.parametrize("case", CASES)
def test_case(benchmark, data, case):
    benchmark.group = data.path.name
    benchmark(CASES[case](data))
