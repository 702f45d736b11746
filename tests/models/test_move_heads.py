import numpy as np
import pytest

from gostyle._core.models.dense import multiply_rows
from gostyle._core.models.trunk import INSTRUCTION_SETS
from gostyle.models.move_heads import DenseEnsemble, find_next_rows


@pytest.mark.parametrize("instruction_set", INSTRUCTION_SETS)
@pytest.mark.parametrize(
    ("rows", "depth", "columns"), [(10, 7, 32), (13, 283, 48), (1, 1, 3), (0, 4, 4), (2, 0, 2)]
)
def test_multiply_rows_equals_numpy_whatever_the_batch(instruction_set, rows, depth, columns):
    rng = np.random.default_rng(0)
    inputs, weights = rng.normal(size=(rows, depth)), rng.normal(size=(columns, depth)).T
    product = multiply_rows(inputs, weights, instruction_set)
    np.testing.assert_allclose(product, inputs @ weights, atol=1e-4)
    np.testing.assert_array_equal(multiply_rows(inputs[1:], weights, instruction_set), product[1:])


def test_multiply_rows_rejects_mismatched_shapes():
    with pytest.raises(ValueError, match=r"\(2, 3\) and \(4, 5\)"):
        multiply_rows(np.zeros((2, 3)), np.zeros((4, 5)))


def test_dense_ensemble_equals_numpy():
    rng = np.random.default_rng(0)
    weights = [np.float16(rng.normal(size=(3, *shape))) for shape in [(6, 8), (8, 5), (5, 2)]]
    biases = [np.float32(rng.normal(size=(3, 1, width))) for width in (8, 5, 2)]
    mean, deviation, inputs = (np.float32(rng.uniform(1, 2, shape)) for shape in (6, 6, (7, 6)))
    layers = [array for pair in zip(weights, biases, strict=True) for array in pair]

    hidden = np.maximum((inputs - mean) / deviation @ weights[0] + biases[0], 0)
    expected = (np.maximum(hidden @ weights[1] + biases[1], 0) @ weights[2] + biases[2]).mean(axis=0)
    np.testing.assert_allclose(DenseEnsemble(mean, deviation, *layers).predict(inputs), expected, atol=1e-4)


def test_next_rows_stay_within_their_game():
    assert find_next_rows(np.array([0, 3, 3, 4, 6])).tolist() == [1, 2, 2, 3, 5, 5]
