import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.spatial.distance import cdist

from gostyle._core.learn import kmeans as kernels
from gostyle._core.learn.lloyd import assign_labels
from gostyle.learn.kmeans import KMeans
from gostyle.learn.lloyd import Assignment

each_dtype = pytest.mark.parametrize("dtype", [np.float32, np.float64])
# Between them: one bound and a bound for each centre, points in rows and in columns, one tile and several.
each_shape = pytest.mark.parametrize(
    "shape",
    [(50, 1, 3), (2500, 3, 40), (700, 21, 17), (600, 170, 9), (500, 100, 40), (400, 333, 100)],
    ids=str,
)


def make_blobs(samples, features, clusters, dtype=np.float64):
    generator = np.random.default_rng(0)
    means = generator.normal(size=(clusters, features))
    X = means[generator.integers(clusters, size=samples)] + generator.normal(size=(samples, features))
    return (X / np.arange(1, features + 1) ** 0.7).astype(dtype)


def run_reference_lloyd(X, centers, max_iter):
    for _ in range(max_iter):
        labels = cdist(X, centers).argmin(axis=1)
        centers = np.array([X[labels == j].mean(axis=0, dtype=float) for j in range(len(centers))])
    return centers, cdist(X, centers).argmin(axis=1)


def assert_nearest(X, centers, labels):
    distances = cdist(X, centers)
    assigned = distances[np.arange(len(X)), labels]
    np.testing.assert_allclose(assigned, distances.min(axis=1), rtol=10 * np.finfo(X.dtype).eps, atol=0)


@each_dtype
@each_shape
@pytest.mark.parametrize("max_iter", [1, 12])
def test_matches_reference_lloyd(shape, dtype, max_iter):
    X, count = make_blobs(*shape, dtype), shape[2]
    model = KMeans(count, init=X[:count], min_cluster_size=1, max_iter=max_iter, tol=0).fit(X)
    centers, labels = run_reference_lloyd(X, X[:count], max_iter)
    np.testing.assert_array_equal(model.labels_, labels)
    np.testing.assert_allclose(
        model.cluster_centers_, centers, atol=10 * np.finfo(dtype).eps * np.abs(X).max()
    )
    assert model.inertia_ == pytest.approx(np.square(X - centers[labels]).sum(), rel=1e-5)
    assert model.score(X) == pytest.approx(-model.inertia_)


@each_dtype
@each_shape
@pytest.mark.parametrize("layout", ["plain", "offset", "distant groups", "lattice"])
def test_bounds_preserve_exact_labels(shape, dtype, layout):
    generator = np.random.default_rng(1)
    X = make_blobs(*shape, dtype)
    if layout == "offset":
        X += 1000
    elif layout == "distant groups":  # far beyond what the float32 product can resolve
        X[::2] += 10_000
    elif layout == "lattice":
        X = np.round(2 * X)
    centers = X[: shape[2]].copy()
    with Assignment(X, len(centers), 1) as assignment:
        for step in [0, 0.3, 0.01, 0.01, 0, 0.001, 0.05, 0.01]:
            centers = (centers + step * generator.normal(size=centers.shape) / shape[1] ** 0.5).astype(dtype)
            if step == 0.05:
                centers[0] = X[-1]
            assert_nearest(X, centers, assignment.update(centers))


@pytest.mark.parametrize("features", [1, 2, 9, 400])
def test_int16_product_resolves_near_ties_exactly(features):
    generator = np.random.default_rng(0)
    centers = generator.normal(size=(5, features))
    pairs = centers[generator.integers(5, size=(2, 500))]
    X = pairs.mean(axis=0) + 1e-6 * generator.normal(size=(500, features))
    with Assignment(X, len(centers), 1) as assignment:
        np.testing.assert_array_equal(assignment.update(centers), cdist(X, centers).argmin(axis=1))


def test_tie_goes_to_lowest_index():
    centers = np.array([[2.0], [0.0], [2.0]])
    with Assignment(np.array([[1.0], [2.0], [0.0]]), 3, 1) as assignment:
        assert assignment.update(centers).tolist() == [0, 0, 1]


@pytest.mark.parametrize("shape", [(30_000, 6, 64), (4000, 160, 50)], ids=str)
def test_result_independent_of_workers(shape):
    X = make_blobs(*shape, np.float32)
    one, three = (KMeans(shape[2], max_iter=10, workers=w, random_state=0).fit(X) for w in (1, 3))
    np.testing.assert_array_equal(one.cluster_centers_, three.cluster_centers_)
    np.testing.assert_array_equal(one.labels_, three.labels_)


def test_farthest_first_seeds_distant_groups():
    groups = np.repeat([0, 1, 2, 3], [500, 3, 3, 3])
    X = 100 * np.eye(4)[groups] + np.random.default_rng(0).normal(size=(len(groups), 4))
    for seed in range(5):
        assert sorted(np.bincount(KMeans(4, max_iter=1, random_state=seed).fit(X).labels_)) == [3, 3, 3, 500]


def test_outlier_cluster_is_reseeded():
    X = np.r_[np.linspace(0, 1, 50), np.linspace(5, 6, 50), np.linspace(100, 101, 20), 120][:, None]
    options = {"n_clusters": 3, "init": [[3], [100], [120]], "random_state": 0}
    assert sorted(np.bincount(KMeans(min_cluster_size=1, **options).fit(X).labels_)) == [1, 20, 100]
    assert sorted(np.bincount(KMeans(min_cluster_size=5, **options).fit(X).labels_)) == [21, 50, 50]


def test_empty_cluster_is_reseeded():
    X = make_blobs(100, 2, 3)
    model = KMeans(3, init=[[0, 0], [0, 0], [1e6, 0]], min_cluster_size=1, random_state=0).fit(X)
    assert np.bincount(model.labels_, minlength=3).min() > 5


@each_dtype
def test_duplicates_leave_one_cluster_for_each_distinct_point(dtype):
    X = np.repeat([[0.1, 0.7], [4.1, 0.7], [8.1, 0.7]], 33, axis=0).astype(dtype)
    for init in ("farthest", X[::10]):
        model = KMeans(10, init=init, random_state=0).fit(X)
        assert np.bincount(model.labels_).tolist() == [33, 33, 33]
        np.testing.assert_allclose(model.radii_, 2, rtol=1e-5)
        assert model.n_iter_ < 10


def test_constant_data_is_one_cluster():
    model = KMeans(4).fit(np.full((20, 3), 0.3))
    assert model.cluster_centers_.tolist() == [[0.3, 0.3, 0.3]]
    assert model.radii_.tolist() == [1]


def test_infeasible_min_cluster_size_converges():
    X = make_blobs(60, 2, 4)
    model = KMeans(6, min_cluster_size=1000, random_state=0).fit(X)
    assert model.n_iter_ < 30
    assert_nearest(X, model.cluster_centers_, model.labels_)


@pytest.mark.parametrize(
    ("dtype", "unit"), [("f4", 2.0**-80), ("f4", 2.0**55), ("f8", 2.0**-400), ("f8", 2.0**400)]
)
def test_scale_invariance(dtype, unit):
    X = make_blobs(200, 4, 5, dtype)
    unscaled, scaled = (KMeans(5, random_state=0).fit(data) for data in (X, X * unit))
    np.testing.assert_array_equal(scaled.labels_, unscaled.labels_)
    np.testing.assert_array_equal(scaled.predict(X * unit), unscaled.labels_)
    np.testing.assert_allclose(scaled.radii_ / unit, unscaled.radii_, rtol=1e-6)


def test_tol_stops_early():
    X = make_blobs(3000, 2, 1)
    loose, strict = (KMeans(10, tol=tol, random_state=0).fit(X).n_iter_ for tol in (0.05, 0))
    assert loose < strict / 2


def test_radii_distances_and_memberships():
    X = make_blobs(300, 3, 4) + 1e6
    model = KMeans(4, tol=0, random_state=0).fit(X)
    deviations = [np.sqrt(X[model.labels_ == j].var(axis=0).sum()) for j in range(4)]
    np.testing.assert_allclose(model.radii_, deviations)
    distances = cdist(X, model.cluster_centers_)
    np.testing.assert_allclose(model.transform(X), distances)
    gaussians = np.exp(-0.5 * (distances / model.radii_) ** 2)
    np.testing.assert_allclose(model.memberships(X), gaussians / gaussians.sum(axis=1, keepdims=True))
    assert model.memberships(np.full((1, 3), 1e100)).sum() == pytest.approx(1)


@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(
    arrays(
        st.sampled_from([np.float32, np.float64]),
        st.tuples(st.integers(1, 40), st.integers(1, 3)),
        elements=st.sampled_from([0, 1, 2, -3, 0.125, 4096, -(2.0**30)]),
    ),
    st.integers(1, 12),
    st.integers(1, 8),
)
def test_invariants_on_degenerate_data(X, count, minimum):
    model = KMeans(count, min_cluster_size=minimum, max_iter=20, random_state=0).fit(X)
    assert np.unique(model.labels_).tolist() == list(range(model.n_clusters_))
    assert model.n_clusters_ <= count
    assert (model.radii_ > 0).all() and np.isfinite(model.radii_).all()
    assert_nearest(X, model.cluster_centers_, model.labels_)
    np.testing.assert_array_equal(model.predict(X), model.labels_)


@pytest.mark.parametrize(
    "options",
    [
        {"n_clusters": 0},
        {"init": "random"},
        {"init": np.zeros((3, 2))},
        {"init": np.full((8, 2), np.nan)},
        {"min_cluster_size": 0},
        {"max_iter": 0},
        {"tol": -1},
        {"workers": 0},
    ],
    ids=lambda options: next(iter(options)),
)
def test_invalid_option_error_names_option(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        KMeans(**options).fit(make_blobs(20, 2, 2))


def test_kernels_check_sizes():
    X, labels = np.zeros((4, 2)), np.zeros(4, np.int32)
    with pytest.raises(ValueError, match="labels from 0 to 1"):
        kernels.compute_assigned_distances(X, X[:2], labels + 2)
    with pytest.raises(ValueError, match="features"):
        kernels.update_min_distances(X, np.zeros((1, 3)), np.zeros(4))
    with pytest.raises(ValueError, match="previous_labels"):
        kernels.update_cluster_sums(X, X[0], labels, labels + 2, np.zeros((2, 2)), np.zeros(2, np.intp))
    scaled_centers, center_statistics, state = (
        np.zeros((2, 2), "f4"),
        np.zeros((5, 2), "f4"),
        np.zeros((2, 4), "f4"),
    )
    with pytest.raises(ValueError, match="2 x 32 matrix"):
        assign_labels(
            X,
            X[:2],
            X[0],
            scaled_centers,
            center_statistics,
            labels,
            *state,
            np.zeros((1, 3, 32), "f4"),
            np.zeros((1, 0, 32), "i4"),
            True,
        )
