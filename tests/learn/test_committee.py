import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform
from sklearn.datasets import load_digits, load_wine, make_moons
from sklearn.linear_model import Ridge
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.model_selection import train_test_split

from gostyle.learn.committee import RBFCommitteeClassifier, RBFCommitteeRegressor
from gostyle.learn.ensembles import compute_covariance_weights
from gostyle.learn.pairwise import PairwiseLayer, PairwiseSolver
from gostyle.learn.pca import PCA
from gostyle.learn.rbf import RBFNetwork

MOONS = make_moons(150, noise=0.25, random_state=0)
NEW_MOONS = make_moons(600, noise=0.25, random_state=1)


def fit_moons(*experts, **options):
    return RBFCommitteeClassifier(*experts, random_state=0, **options).fit(*MOONS)


@pytest.fixture(scope="module")
def moons():
    return fit_moons()


@pytest.fixture(scope="module")
def digits():
    X, y = load_digits(return_X_y=True)
    X, new_X, y, new_y = train_test_split(X, y, train_size=200, test_size=600, random_state=0)
    return RBFCommitteeClassifier(random_state=0).fit(X, y), new_X, new_y


def test_binary_accuracy(moons):
    assert moons.score(*NEW_MOONS) > 0.91


def test_multiclass_accuracy(digits):
    committee, X, y = digits
    assert committee.score(X, y) > 0.9


def test_string_labels_and_unscaled_features():
    X, y = load_wine(return_X_y=True)
    string_labels = np.array(["barolo", "grignolino", "barbera"])[y]
    assert (
        RBFCommitteeClassifier(random_state=0)
        .fit(X[::2], string_labels[::2])
        .score(X[1::2], string_labels[1::2])
        > 0.95
    )


def test_regression_on_targets_of_different_scales():
    X = np.random.default_rng(0).uniform(-2, 2, (400, 3))
    y = np.c_[np.sin(2 * X[:, 0]) * X[:, 1], 1e6 + 1e3 * X[:, 2], np.full(400, 7)]
    committee = RBFCommitteeRegressor(random_state=0).fit(X[:200], y[:200])
    predictions = committee.predict(X[200:])
    assert r2_score(y[200:, :2], predictions[:, :2], multioutput="raw_values").min() > 0.9
    np.testing.assert_allclose(predictions[:, 2], 7, atol=0.01)
    errors = np.abs(predictions - y[200:])[:, 0]
    assert roc_auc_score(errors < np.median(errors), committee.confidence(X[200:])) > 0.6
    with pytest.raises(ValueError, match="kind"):
        committee.confidence(X, kind="value")


@pytest.mark.parametrize(("kind", "min_auroc"), [("value", 0.85), ("variance", 0.75)])
def test_misclassified_rows_have_lower_confidence(digits, kind, min_auroc):
    committee, X, y = digits
    assert roc_auc_score(committee.predict(X) == y, committee.confidence(X, kind)) > min_auroc


def test_reconstruction_detects_shuffled_columns(digits):
    committee, X, _ = digits
    both = np.vstack([X, np.random.default_rng(0).permuted(X, axis=0)])
    assert roc_auc_score(np.arange(len(both)) < len(X), committee.confidence(both, "reconstruction")) > 0.85


def test_reconstruction_includes_dropped_components():
    X = np.c_[MOONS[0], MOONS[0][:, 0]]
    committee = RBFCommitteeClassifier(20, 1, random_state=0).fit(X, MOONS[1])
    perturbed = X + np.array([1, 0, -1])
    np.testing.assert_allclose(committee.project(perturbed), committee.project(X), atol=1e-9)
    assert (
        committee.confidence(perturbed, "reconstruction") < committee.confidence(X, "reconstruction") - 0.5
    ).all()


def test_prediction_and_variance_use_member_weights():
    committee, X = RBFCommitteeRegressor(20, 0.7, shrinkage=0.01, random_state=0).fit(*MOONS), NEW_MOONS[0]
    (expert,) = committee.experts_
    assert np.ptp(expert.weights) > 0.01
    outputs = expert.compute_outputs(committee.project(X))[:, :, 0]
    mean = np.average(outputs, axis=0, weights=expert.weights)
    np.testing.assert_allclose(committee.predict(X), MOONS[1].mean() + 4 * MOONS[1].std() * (mean - 0.5))
    variance = np.average((outputs - mean) ** 2, axis=0, weights=expert.weights)
    np.testing.assert_allclose(committee.confidence(X, "variance"), -variance)


def test_plain_averaging():
    assert np.ptp(fit_moons(20, 0.7, weighting="plain").experts_[0].weights) == 0


def test_covariance_weights_favour_accurate_and_independent_members():
    errors = np.linalg.qr(np.random.default_rng(0).normal(size=(9, 3)))[0].T
    np.testing.assert_allclose(
        compute_covariance_weights(errors * [[1], [1], [2]], 1e-9), [4 / 9, 4 / 9, 1 / 9]
    )
    np.testing.assert_allclose(
        compute_covariance_weights(errors[[0, 0, 1]], 1e-6), [0.25, 0.25, 0.5], rtol=1e-4
    )


def test_search_keeps_four_distinct_experts_by_decreasing_radius(moons):
    configs = [expert.plan for expert in moons.experts_]
    assert len(set(configs)) == 4
    assert configs == sorted(configs, key=lambda config: -config.radius_scale)


def test_search_adapts_radius_to_target_frequency():
    X = np.random.default_rng(0).uniform(-1, 1, (200, 3))
    smooth, wavy = (
        RBFCommitteeRegressor(random_state=0).fit(X, y).experts_[0].plan.radius_scale
        for y in (X.sum(axis=1), np.sin(9 * np.linalg.norm(X, axis=1)))
    )
    assert smooth > wavy


def test_multiclass_search_includes_pairwise_experts(digits):
    committee, X, y = digits
    pairwise = [expert for expert in committee.experts_ if expert.plan.pairwise]
    assert len(pairwise) == 2
    for expert in pairwise:
        assert np.mean(expert.compute_outputs(committee.project(X)).mean(axis=0).argmax(axis=1) == y) > 0.9


def test_pairwise_loo_outputs_match_refits():
    X = np.random.default_rng(0).normal(size=(13, 2))
    kernel, weights = np.exp(-(squareform(pdist(X)) ** 2)), np.linspace(1, 2, 13)
    solver = PairwiseSolver(kernel, np.eye(4)[[0, 1, 2] * 4 + [3]])
    expected = [
        PairwiseLayer(solver.solve(weights * (np.arange(13) != row), 0.1), 4)(kernel[row])
        for row in range(13)
    ]
    np.testing.assert_allclose(solver.compute_loo_outputs(weights, weights, np.array([0.1]))[0], expected)


def test_learned_metric_ignores_irrelevant_features():
    X = np.random.default_rng(0).normal(size=(900, 15))
    y = X[:, 0] * X[:, 1] > 0
    standard, default = (
        RBFCommitteeClassifier(metrics=metrics, random_state=0).fit(X[:200], y[:200])
        for metrics in ("standard", None)
    )
    assert default.experts_[default.selected_[0]].plan.metric == "learned"
    assert default.score(X[200:], y[200:]) > standard.score(X[200:], y[200:]) + 0.1


def test_members_with_negligible_noise_match_shared_activations():
    # With noise, a member computes its own moments instead of subtracting its out-of-bag rows.
    network = RBFNetwork(init_noise=0, max_iter=0, weight_decay=1e-4)
    shared, noisy = (fit_moons(20, 0.7, network=network, noise=noise) for noise in (0, 1e-12))
    np.testing.assert_allclose(
        noisy.decision_function(MOONS[0]), shared.decision_function(MOONS[0]), atol=1e-6
    )
    assert fit_moons(20, 0.7, network=network, noise=1).oob_error_ > 1.2 * shared.oob_error_


def test_raw_metric_preserves_distance_ratios():
    X = np.c_[MOONS[0], MOONS[0].prod(axis=1)] * [1, 30, 0.2]
    committee = RBFCommitteeClassifier(5, 1, metrics="raw", random_state=0).fit(X, MOONS[1])
    ratios = pdist(committee.project(X) @ committee.experts_[0].mapping) / pdist(X)
    np.testing.assert_allclose(ratios, ratios[0])


def test_omitted_expert_option_is_derived():
    def get_configs(*experts):
        return [expert.plan for expert in fit_moons(*experts, max_members=1).experts_]

    many, few = get_configs([40, 5])
    assert (many.n_centers, few.n_centers) == (40, 5) and many.radius_scale < few.radius_scale
    wide, narrow = get_configs(None, [2, 0.2])
    assert wide.n_centers < narrow.n_centers == 150


def test_early_stopping_and_oob_curves(moons):
    for expert in moons.experts_:
        assert len(expert.oob_errors) == len(expert.oob_counts) == len(expert.members) < moons.max_members
        assert np.all(np.diff(expert.oob_counts) >= 0)
        assert expert.oob_counts[0] < 50 < 0.85 * 150 <= expert.oob_counts[-1] <= 150


def test_oob_error_on_random_labels():
    generator = np.random.default_rng(0)
    X, y = generator.normal(size=(100, 20)), generator.integers(2, size=100)
    committee = RBFCommitteeClassifier(100, 0.5, network=RBFNetwork(weight_decay=1e-6), random_state=0).fit(
        X, y
    )
    assert committee.score(X, y) == 1
    assert committee.oob_error_ > 0.22  # predicting 0.5 scores 0.25


@pytest.mark.parametrize("useless", [2, 9], ids=["all subsets", "greedy"])
def test_selection_excludes_uninformative_experts(useless):
    experts = [1] * useless + [30], [0.01] * useless + [0.7]
    chosen, all_experts = fit_moons(*experts), fit_moons(*experts, select_experts=False)
    assert chosen.selected_ == [useless]
    assert all_experts.selected_ == list(range(useless + 1))
    assert chosen.oob_error_ < all_experts.oob_error_


def test_result_independent_of_workers():
    one, seven = (fit_moons(20, [1, 0.3], bootstrap=0.7, workers=workers) for workers in (1, 7))
    np.testing.assert_array_equal(one.decision_function(NEW_MOONS[0]), seven.decision_function(NEW_MOONS[0]))


def test_search_on_subsample_independent_of_workers():
    X, y = make_moons(2200, noise=0.25, random_state=0)
    one, three = (RBFCommitteeClassifier(20, workers=w, random_state=0).fit(X, y) for w in (1, 3))
    np.testing.assert_array_equal(one.decision_function(X), three.decision_function(X))
    assert one.score(*NEW_MOONS) > 0.93


def test_max_samples_limits_validation_rows():
    committee = RBFCommitteeClassifier(max_samples=80, random_state=0).fit(*NEW_MOONS)
    assert max(expert.oob_counts[-1] for expert in committee.experts_) <= 80
    assert committee.score(*make_moons(500, noise=0.25, random_state=2)) > 0.89


class CustomNetwork(RBFNetwork):
    """A subclass is trained through the public interface, like a third-party estimator."""


@pytest.mark.parametrize(
    "network", [Ridge(0.01), CustomNetwork(), RBFNetwork(tune_units=True, max_iter=20)], ids=str
)
def test_custom_network(network):
    committee = fit_moons(15, 0.7, network=network)
    assert committee.score(*NEW_MOONS) > 0.9
    assert committee.confidence([[0.5, 0.25]], "reconstruction") > committee.confidence(
        [[9, 9]], "reconstruction"
    )
    expert, member = committee.experts_[0], committee.experts_[0].members[0]
    if type(network) is RBFNetwork:
        assert not np.array_equal(member.units.centers, expert.units.centers)
    else:
        assert type(member.network) is type(network) and member.network is not network


def test_fitted_pca_is_not_refitted():
    pca = PCA(1).fit(NEW_MOONS[0])
    np.testing.assert_array_equal(fit_moons(10, 1, pca=pca).project(MOONS[0]), pca.transform(MOONS[0]))
    np.testing.assert_allclose(fit_moons(10, 1, pca=PCA(1)).pca_.mean_, MOONS[0].mean(axis=0))


def test_tiny_data():
    assert RBFCommitteeRegressor(random_state=0).fit([[1, 2]], [5]).predict([[0, 0]]) == pytest.approx(5)
    X = [[0], [0.1], [1], [1.1]]
    assert RBFCommitteeClassifier(random_state=0).fit(X, [0, 0, 1, 1]).predict(X).tolist() == [0, 0, 1, 1]


@pytest.mark.parametrize(
    "options",
    [
        {"n_centers": [0]},
        {"n_centers": [5, 5], "radius_scales": [1, 2, 3]},
        {"radius_scales": []},
        {"radius_scales": -1},
        {"metrics": "cosine"},
        {"noise": -1},
        {"bootstrap": 0},
        {"max_samples": 0},
        {"max_members": 0},
        {"weighting": "equal"},
        {"shrinkage": 0},
    ],
    ids=lambda options: next(iter(options)),
)
def test_invalid_option_error_names_option(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        fit_moons(**options)
