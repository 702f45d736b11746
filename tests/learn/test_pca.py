import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn import decomposition

from gostyle.learn.pca import PCA


def make_decaying_data(samples, features, seed=0):
    rng = np.random.default_rng(seed)
    rank = min(samples, features)
    axes = np.linalg.qr(rng.normal(size=(features, rank)))[0].T
    return (rng.normal(size=(samples, rank)) * 0.7 ** np.arange(rank)) @ axes + rng.normal(size=features)


@pytest.mark.parametrize("shape", [(200, 12), (12, 200), (9000, 6), (700, 150)])
@pytest.mark.parametrize("solver", ["exact", "randomized"])
@pytest.mark.parametrize("whiten", [False, True])
@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 1e-7), (np.float32, 1e-3)])
def test_agrees_with_a_full_svd(shape, solver, whiten, dtype, tolerance):
    X = make_decaying_data(*shape)
    pca = PCA(4, solver=solver, whiten=whiten).fit(X.astype(dtype))
    reference = decomposition.PCA(4, svd_solver="full", whiten=whiten).fit(X)
    for name in ("components_", "mean_", "explained_variance_", "explained_variance_ratio_"):
        assert getattr(pca, name).dtype == dtype
        assert_allclose(getattr(pca, name), getattr(reference, name), atol=tolerance)
    assert_allclose(pca.transform(X.astype(dtype)), reference.transform(X), atol=tolerance)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.integers(1, 20), st.integers(1, 20), st.integers(0, 6), st.booleans())
def test_components_are_orthonormal_and_reconstruct_data(samples, features, rank, whiten):
    rng = np.random.default_rng(rank)
    X = rng.normal(size=(samples, rank)) @ rng.normal(size=(rank, features))
    pca = PCA(min(samples, features), whiten=whiten).fit(X)
    assert_allclose(pca.components_ @ pca.components_.T, np.eye(pca.n_components_), atol=1e-9)
    assert_allclose(pca.inverse_transform(pca.transform(X)), X, atol=1e-8)


@pytest.mark.parametrize("shape", [(300, 40), (40, 300)])
def test_cutoff_drops_noise_components(shape):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(shape[0], 3)) @ rng.normal(size=(3, shape[1])) + 0.05 * rng.normal(size=shape)
    assert PCA().fit(X).n_components_ == 3
    assert PCA(cutoff=1e-9).fit(X).n_components_ >= 39


def test_variance_fraction_selects_minimum_count():
    ratios = PCA(0.9).fit(make_decaying_data(200, 12)).explained_variance_ratio_
    assert ratios[:-1].sum() < 0.9 <= ratios.sum()


def test_loadings_are_covariances_with_the_standardised_components():
    X = make_decaying_data(100, 6)
    pca = PCA(3, whiten=True).fit(X)
    assert_allclose(pca.loadings_, np.cov(X.T, pca.transform(X).T)[:6, 6:], atol=1e-10)


def test_float32_precision_with_large_offset():
    X = (make_decaying_data(20_000, 5) + 1e4).astype(np.float32)
    exact = decomposition.PCA(3, svd_solver="full").fit(X.astype(np.float64))
    pca = PCA(3).fit(X)
    assert_allclose(pca.explained_variance_, exact.explained_variance_, rtol=1e-4)
    assert_allclose(pca.transform(X), exact.transform(X.astype(np.float64)), atol=2e-3)


def test_component_count_with_equal_eigenvalues():
    assert PCA(2).fit(np.eye(80)).components_.shape == (2, 80)


@pytest.mark.parametrize(
    "options",
    [
        {"n_components": 0},
        {"n_components": 6},
        {"n_components": 1.5},
        {"n_components": "two"},
        {"cutoff": np.nan},
        {"solver": "fast"},
        {"solver": "randomized"},
    ],
)
def test_invalid_option_error_names_option(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        PCA(**options).fit(make_decaying_data(20, 5))


def test_inverse_transform_checks_column_count():
    with pytest.raises(ValueError, match="kept 2 components"):
        PCA(2).fit(make_decaying_data(20, 5)).inverse_transform(np.ones((1, 3)))


@pytest.mark.parametrize("rank", [0, 2, 200])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_randomized_solver_keeps_as_much_variance_as_scikit_learns(rank, dtype):
    rng = np.random.default_rng(0)
    X = (rng.normal(size=(300, rank)) @ rng.normal(size=(rank, 400))).astype(dtype)
    pca = PCA(5, solver="randomized").fit(X)
    assert_allclose(pca.components_ @ pca.components_.T, np.eye(5), atol=1e-5)
    with np.errstate(invalid="ignore"):  # scikit-learn divides by the total variance
        peer = decomposition.PCA(5, svd_solver="randomized", random_state=0).fit(X)
    assert pca.transform(X).var(axis=0, ddof=1).sum() >= 0.999 * peer.explained_variance_.sum()
