import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from gostyle._core.learn.kohonen import train_map
from gostyle.learn.kohonen import KohonenMap


def train_reference(weights, data, origin, sample_indices, rates, stage_indices, block_size, bounds):
    rows, cols = np.indices(weights.shape[:2])
    for step, (vector, stage) in enumerate(
        zip(data[sample_indices] - origin, stage_indices, strict=True), start=1
    ):
        row, col = divmod(((weights - vector) ** 2).sum(axis=2).argmin(), weights.shape[1])
        weights += rates[stage, abs(rows - row), abs(cols - col), None] * (vector - weights)
        if bounds is not None and (step % block_size == 0 or step == len(sample_indices)):
            np.clip(weights, *bounds, out=weights)


@settings(max_examples=100, deadline=None, derandomize=True)
@given(
    shape=st.sampled_from([(1, 1), (1, 70), (70, 1), (3, 5), (8, 8), (11, 13), (4, 75)]),
    features=st.sampled_from([2, 7, 40]),
    block_size=st.sampled_from([1, 5, 16, 56]),
    max_offset=st.sampled_from([0, 1, 3, 100]),
    dtype=st.sampled_from([np.float32, np.float64]),
    inhibitory=st.booleans(),
)
def test_kernel_matches_sequential_reference(shape, features, block_size, max_offset, dtype, inhibitory):
    rng = np.random.default_rng(max_offset)
    data = rng.uniform(4, 6, (50, features)).astype(dtype)
    rates = rng.uniform(-0.02 * inhibitory, 0.1, (3, *shape)).astype(dtype)
    rates[:, 0, 0] = 0.7
    rates[1:, max_offset + 1 :] = rates[1:, :, max_offset + 1 :] = 0
    bounds = np.outer([-1, 1], np.ones(features)).astype(dtype) if inhibitory else None
    steps = (rng.integers(50, size=120), rates, np.arange(120) // 40, block_size, bounds)
    weights = rng.uniform(-1, 1, (*shape, features)).astype(dtype)
    expected = weights.astype(np.float64)
    train_map(weights, data, np.full(features, 5, dtype), *steps)
    train_reference(expected, data, 5, *steps)
    assert_allclose(weights, expected, atol=200 * np.finfo(dtype).eps)


@pytest.mark.parametrize(
    "change",
    [
        {"data": np.ones((5, 3))},
        {"origin": np.ones(3)},
        {"sample_indices": np.array([5])},
        {"sample_indices": np.array([-1])},
        {"stage_indices": np.array([1])},
        {"stage_indices": np.array([0, 0])},
        {"rates": np.ones((1, 2, 3))},
        {"block_size": 0},
        {"bounds": np.ones((1, 4))},
    ],
)
def test_kernel_checks_sizes(change):
    arguments = {
        "weights": np.ones((3, 2, 4)),
        "data": np.ones((5, 4)),
        "origin": np.ones(4),
        "block_size": 4,
    }
    arguments |= {
        "sample_indices": np.array([0]),
        "rates": np.ones((1, 3, 2)),
        "stage_indices": np.array([0]),
    }
    train_map(**arguments)
    with pytest.raises(ValueError, match=r"must|cannot"):
        train_map(**arguments | change)


@pytest.mark.parametrize("influence", ["gaussian", "mexican_hat", "difference_of_gaussians"])
@pytest.mark.parametrize("schedule", ["inverse", "exponential", "linear"])
def test_map_unfolds_over_a_square(influence, schedule):
    X = np.random.default_rng(0).uniform(size=(2000, 2))
    som = KohonenMap((10, 10), influence=influence, schedule=schedule, random_state=0).fit(X)
    assert som.quantization_error(X) < 0.045  # a perfect lattice has 0.038
    assert som.topographic_error(X) < 0.1


@pytest.mark.parametrize("influence", ["mexican_hat", "difference_of_gaussians"])
def test_inhibition_is_clipped_to_data_range(influence):
    X = np.random.default_rng(0).uniform(size=(200, 3))
    weights = KohonenMap(influence=influence, inhibition=1, radius=(1, 1), random_state=0).fit(X).weights_
    assert_allclose([weights.min(), weights.max()], [X.min(), X.max()], atol=1e-12)


def test_float32_with_large_offset():
    X = np.random.default_rng(0).uniform(size=(1000, 2)).astype(np.float32) + 3000
    assert KohonenMap(random_state=0).fit(X).quantization_error(X) < 0.045


def test_more_steps_improve_score():
    X = np.random.default_rng(0).uniform(size=(300, 2))
    short, long = (KohonenMap((4, 4), n_iter=n, random_state=0).fit(X) for n in (100, 300_000))
    assert long.score(X) > short.score(X)


def test_winners_are_the_nearest_neurons():
    X = np.random.default_rng(0).normal(size=(300, 8))
    som = KohonenMap((4, 7), random_state=0).fit(X)
    table = cdist(X, som.weights_.reshape(28, 8))
    assert_array_equal(som.predict(X), table.argmin(axis=1))
    assert_array_equal(som.winners(X) @ [7, 1], table.argmin(axis=1))
    assert som.quantization_error(X) == pytest.approx(table.min(axis=1).mean())


def test_u_matrix_and_topographic_error():
    som = KohonenMap((2, 3), n_iter=1).fit([[0.0]])
    som.weights_ = np.array([[0.0, 10, 1], [4, 20, 21]])[:, :, None]
    assert_allclose(som.u_matrix(), [[7, 29 / 3, 14.5], [10, 9, 10.5]])
    assert (
        som.topographic_error([[0.4], [20.4], [8], [19]]) == 0.25
    )  # only the neurons at 0 and 1 are not adjacent


def test_single_neuron_converges_to_mean():
    X = np.random.default_rng(0).normal(5, size=(100, 3))
    som = KohonenMap((1, 1), random_state=0).fit(X)
    assert_allclose(som.weights_[0, 0], X.mean(axis=0), atol=0.2)
    assert som.topographic_error(X) == 0
    assert som.u_matrix().tolist() == [[0]]


@pytest.mark.parametrize(
    "options",
    [
        {"shape": 10},
        {"shape": (0, 3)},
        {"shape": (2, 3, 4)},
        {"n_iter": 0},
        {"alpha": (2, 0.1)},
        {"alpha": 0.5},
        {"radius": (3, 0)},
        {"influence": "bubble"},
        {"inhibition": -1},
        {"schedule": "cosine"},
        {"random_state": "seed"},
    ],
)
def test_invalid_option_error_names_option(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        KohonenMap(**options).fit(np.eye(3))
