import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.neighbors import KNeighborsRegressor

from gostyle._core.learn.neighbors import find_neighbors
from gostyle.learn.neighbors import KNNRegressor, NeighborIndex


def assert_exact(references, queries, k):
    distances, indices = NeighborIndex(references).query(queries, k, workers=1)
    table = cdist(queries, references)
    tolerance = 50 * np.finfo(references.dtype).eps
    assert_allclose(distances, np.sort(table, axis=1)[:, :k], rtol=tolerance)
    assert_allclose(distances, np.take_along_axis(table, indices, axis=1), rtol=tolerance)
    assert all(len(set(row)) == k for row in indices)


@settings(max_examples=80, deadline=None, derandomize=True)
@given(
    count=st.sampled_from([1, 2, 31, 33, 500, 1024, 2500]),
    features=st.sampled_from([1, 3, 17, 70]),
    queries=st.sampled_from([1, 7, 200]),
    k=st.sampled_from([1, 2, 9, 150, 1100]),
    dtype=st.sampled_from([np.float32, np.float64]),
    offset=st.sampled_from([0, 1e4]),
    scale=st.sampled_from([1e-10, 1, 1e8]),
)
def test_search_agrees_with_a_full_sort(count, features, queries, k, dtype, offset, scale):
    rows = ((np.random.default_rng(k).normal(size=(count + queries, features)) + offset) * scale).astype(
        dtype
    )
    assert_exact(rows[:count], rows[count:], min(k, count))


@pytest.mark.parametrize("far", [1e6, 1e18, 1e40, 1e100])
def test_search_is_exact_beyond_float32_precision(far):
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(1500, 20))
    rows[1::46] *= far
    rows[3::46] += far
    assert_exact(rows[:1486], rows[1400:], 4)
    assert_exact(rows * 1e-100, rows[:50] * 1e-100, 4)


def test_ties_go_to_lowest_index():
    rows = np.random.default_rng(0).integers(2, size=(2500, 16)).astype(float)
    _, indices = NeighborIndex(rows).query(rows[:100], 12, workers=1)
    assert_array_equal(indices, cdist(rows[:100], rows).argsort(axis=1, kind="stable")[:, :12])


@pytest.mark.parametrize(
    ("queries", "origin", "k"), [((2, 4), 3, 1), ((2, 3), 2, 1), ((2, 3), 3, 6), ((0, 3), 3, 1)]
)
def test_kernel_checks_sizes(queries, origin, k):
    with pytest.raises(ValueError, match="references"):
        find_neighbors(np.ones((5, 3)), np.ones(queries), np.ones(origin), 1.0, k)


@pytest.fixture
def data():
    rng = np.random.default_rng(0)
    return rng.normal(size=(200, 6)), rng.normal(size=(200, 2)), rng.normal(size=(30, 6))


@pytest.mark.parametrize(
    ("options", "weights"),
    [
        ({"bandwidth": 0.5}, lambda d: np.exp(-d / 0.5)),
        ({}, lambda d: np.exp(-3 * d / d[:, -1:])),
        ({"weights": "uniform"}, "uniform"),
        ({"weights": lambda d: 1 / d}, "distance"),
    ],
)
def test_predictions_agree_with_scikit_learn(data, options, weights):
    X, y, queries = data
    queries = np.vstack([queries, X[:3]])
    expected = KNeighborsRegressor(7, weights=weights).fit(X, y).predict(queries)
    assert_allclose(KNNRegressor(7, **options).fit(X, y).predict(queries), expected, atol=1e-6)


@pytest.mark.parametrize(
    "options", [{"bandwidth": 1e-3}, {"bandwidth": 1e-300}, {"weights": lambda d: 0.8**d}]
)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_distant_query_predicts_nearest_target(options, dtype):
    model = KNNRegressor(2, **options).fit(np.array([[0], [1]], dtype), [10, 20])
    assert_allclose(model.predict(np.array([[-1e5], [1e5]], dtype)), [10, 20])


@pytest.mark.parametrize("weights", ["exponential", "uniform", np.reciprocal])
def test_float64_targets_keep_precision_with_float32_features(data, weights):
    X, y, queries = data
    X, queries = X.astype(np.float32), queries.astype(np.float32)
    centred, offset = (KNNRegressor(3, weights=weights).fit(X, y + c).predict(queries) for c in (0, 1e9))
    assert_allclose(offset - 1e9, centred, atol=1e-5)


def test_result_independent_of_workers(data):
    X, y, _ = data
    queries = np.random.default_rng(1).normal(size=(5000, 6))
    one, three = (KNNRegressor(workers=workers).fit(X, y).predict(queries) for workers in (1, 3))
    assert_array_equal(one, three)


@pytest.mark.parametrize(
    "options",
    [
        {"n_neighbors": 0},
        {"n_neighbors": 201},
        {"bandwidth": 0},
        {"workers": 0},
        {"weights": "distance"},
        {"weights": lambda d: -d},
        {"weights": lambda d: d * np.nan},
        {"weights": lambda d: d[:, 0]},
    ],
)
def test_invalid_option_error_names_option(data, options):
    X, y, queries = data
    with pytest.raises(ValueError, match=next(iter(options))):
        KNNRegressor(**options).fit(X, y).predict(queries)
