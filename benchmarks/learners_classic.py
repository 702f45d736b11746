"""Times PCA, KNNRegressor, KohonenMap and RPropRegressor beside their peers.

    pip install minisom numbasom && sudo apt install libfann-dev
    python benchmarks/learners_classic.py [pca] [knn] [kohonen] [fann] [mlp] [--seed N] [--threads N]

Every time is that of a whole `fit` (for k-NN, `fit` and `predict`), with default options unless shown.
"""

import argparse
import contextlib
import ctypes
import ctypes.util
import io
import warnings
from functools import partial

import numpy as np
from sklearn import decomposition
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import mean_squared_error, pairwise_distances_argmin_min
from sklearn.neighbors import KNeighborsRegressor
from sklearn.neural_network import MLPRegressor
from threadpoolctl import threadpool_info, threadpool_limits
from timing import time_interleaved

from gostyle.learn import PCA, KNNRegressor, KohonenMap, RPropRegressor

DTYPES = ("float64", "float32")


def make_data(kind, samples, features, seed, dtype="float64"):
    """Standardised X, and a noisy nonlinear y.

    "factors" has six hidden factors behind all features, as pattern vectors have a few. "clusters" puts
    them in twelve clusters. In "independent" the features are unrelated, and y depends on mixtures of them.
    """
    rng = np.random.default_rng(seed)
    mixing = rng.normal(size=(6, features))
    X = rng.normal(size=(samples, features))
    if kind == "independent":
        factors = X @ mixing.T / np.sqrt(features)
    else:
        factors = rng.normal(size=(samples, 6))
        if kind == "clusters":
            factors = 0.3 * factors + rng.normal(size=(12, 6))[rng.integers(12, size=samples)]
        X = 0.3 * X + np.tanh(factors @ mixing / 3)
    a, b, c, d, *_ = factors.T
    y = np.tanh(2 * a) + np.sin(b) + 0.5 * c * d + 0.2 * rng.normal(size=samples)
    return ((X - X.mean(axis=0)) / X.std(axis=0)).astype(dtype), ((y - y.mean()) / y.std()).astype(dtype)


def time_after_warmup(**functions):
    """Run `time_interleaved` after a warm-up round, with more rounds for faster functions."""
    first = time_interleaved(rounds=1, **functions)
    later = time_interleaved(rounds=int(np.clip(1 / sum(first.values()), 2, 50)), **functions)
    return {name: min(first[name], later[name]) for name in functions}


def print_result(case, ours, peer, note=""):
    print(f"{case:50} {ours * 1e3:9.2f} ms {peer * 1e3:9.2f} ms {peer / ours:6.1f}x  {note}", flush=True)


def benchmark_pca(samples, features, count, *, seed):
    for dtype in DTYPES:
        X, _ = make_data("factors", samples, features, seed, dtype)
        ours, peer = PCA(count), decomposition.PCA(count)
        times = time_after_warmup(ours=partial(ours.fit_transform, X), peer=partial(peer.fit_transform, X))
        print_result(f"PCA {samples}x{features} to {count} {dtype}", **times)


def benchmark_knn(samples, features, queries, k, *, seed):
    def run(model, X, y):
        return model.fit(X[queries:], y[queries:]).predict(X[:queries])

    threads = max(pool["num_threads"] for pool in threadpool_info())
    for dtype in DTYPES:
        data = make_data("factors", samples + queries, features, seed, dtype)
        ours, peer = (
            KNNRegressor(k, workers=threads),
            KNeighborsRegressor(k, weights="distance", n_jobs=threads),
        )
        times = time_after_warmup(ours=partial(run, ours, *data), peer=partial(run, peer, *data))
        print_result(f"k-NN {samples}x{features}, {queries} queries, k={k} {dtype}", **times)


def time_maps(X, side, steps, seed):
    from minisom import MiniSom
    from numbasom import SOM

    weights = {}

    def ours():
        weights["ours"] = KohonenMap((side, side), n_iter=steps, random_state=seed).fit(X).weights_

    def numbasom(steps=steps):
        with contextlib.redirect_stdout(io.StringIO()):
            weights["numbasom"] = SOM((side, side)).train(X, steps)

    def minisom():
        som = MiniSom(side, side, X.shape[1], random_seed=seed)
        som.random_weights_init(X)
        som.train(X, steps, random_order=True)
        weights["minisom"] = som.get_weights()

    numbasom(steps=1)  # compiles
    times = time_after_warmup(ours=ours, numbasom=numbasom) | time_interleaved(rounds=1, minisom=minisom)
    return times, {
        name: pairwise_distances_argmin_min(X, grid.reshape(side * side, -1))[1].mean()
        for name, grid in weights.items()
    }


def benchmark_kohonen(kind, samples, features, side, steps, *, seed):
    """Both peers keep their weights in float64, and numbasom expects data in [0, 1]."""
    X, _ = make_data(kind, samples, features, seed)
    times, errors = time_maps((X - X.min(axis=0)) / np.ptp(X, axis=0), side, steps, seed)
    note = f"quantization error {errors.pop('ours') / min(errors.values()):.3f} of the peers' lower"
    case = f"map {side}x{side}, {kind} {samples}x{features}, {steps} steps"
    print_result(case, times.pop("ours"), min(times.values()), note)


class Fann:
    """FANN's RPROP with its default settings, through its C interface, on the same network as ours."""

    LINEAR, SIGMOID_SYMMETRIC, RPROP, LINEAR_ERROR = 0, 5, 2, 0

    def __init__(self, X, y):
        single = X.dtype == np.float32
        self.library = ctypes.CDLL(ctypes.util.find_library("floatfann" if single else "doublefann"))
        self.features = X.shape[1]
        self.errors = []  # one for each fit: FANN seeds itself
        self.data = self.call("create_train", len(X), self.features, 1, returns=ctypes.c_void_p)
        # struct fann_train_data: an error record of three words, three counts, then the two tables of rows.
        tables = ctypes.cast(self.data, ctypes.POINTER(ctypes.POINTER(ctypes.c_void_p)))
        ctypes.memmove(tables[5][0], X.ctypes.data, X.nbytes)
        ctypes.memmove(tables[6][0], y.ctypes.data, y.nbytes)

    def call(self, name, *arguments, returns=None):
        function = getattr(self.library, f"fann_{name}")
        function.restype = returns
        result = function(*arguments)
        return ctypes.c_void_p(result) if returns is ctypes.c_void_p else result

    def fit(self, hidden, epochs):
        sizes = (ctypes.c_uint * 3)(self.features, hidden, 1)
        network = self.call("create_standard_array", 3, sizes, returns=ctypes.c_void_p)
        self.call("set_activation_function_hidden", network, self.SIGMOID_SYMMETRIC)
        self.call("set_activation_function_output", network, self.LINEAR)
        self.call("set_training_algorithm", network, self.RPROP)
        self.call("set_train_error_function", network, self.LINEAR_ERROR)
        for _ in range(epochs):
            self.call("train_epoch", network, self.data, returns=ctypes.c_float)
        self.errors.append(self.call("get_MSE", network, returns=ctypes.c_float))
        self.call("destroy", network)


def benchmark_fann(kind, samples, features, dtype, *, seed):
    """Both train for 100 epochs. Ours trains longer if it needs that to reach the error of FANN."""
    X, y = make_data(kind, samples, features, seed, dtype)
    ours, peer = RPropRegressor((30,), max_iter=100, tol=0, random_state=seed), Fann(X, y)
    rounds = 20 if samples < 1000 else 1
    for _ in range(rounds):
        peer.fit(30, 100)
    target = min(peer.errors)
    while (error := mean_squared_error(y, ours.fit(X, y).predict(X))) > target and ours.max_iter < 1000:
        ours.max_iter += 10
    times = time_interleaved(rounds + 1, ours=partial(ours.fit, X, y), peer=partial(peer.fit, 30, 100))
    note = f"{ours.max_iter} epochs, training error {error:.2g} against {target:.2g}"
    print_result(f"FANN {kind} {samples}x{features} {dtype}", **times, note=note)


def time_to_target_error(X, y, samples, seed):
    """Times each network at the fewest iterations that come within 5% of an error both sides reach."""
    factories = {"ours": partial(RPropRegressor, (30,), tol=0, random_state=seed)}
    for solver in ("lbfgs", "adam"):
        factories[solver] = partial(
            MLPRegressor, hidden_layer_sizes=(30,), solver=solver, tol=0, random_state=seed
        )
    budgets = np.unique(np.geomspace(1, 150 if samples > 1000 else 1000, 18).round().astype(int)).tolist()

    def error(factory, budget):
        return mean_squared_error(
            y[samples:], factory(max_iter=budget).fit(X[:samples], y[:samples]).predict(X[samples:])
        )

    errors = {
        name: {budget: error(factory, budget) for budget in budgets} for name, factory in factories.items()
    }
    min_errors = {name: min(curve.values()) for name, curve in errors.items()}
    target = 1.05 * max(min_errors["ours"], min(min_errors["lbfgs"], min_errors["adam"]))
    fits = {
        name: partial(factories[name](max_iter=min(sufficient)).fit, X[:samples], y[:samples])
        for name, curve in errors.items()
        if (sufficient := [budget for budget in budgets if curve[budget] <= target])
    }
    return time_after_warmup(**fits), min_errors


def benchmark_mlp(kind, samples, features, dtype, *, seed):
    warnings.simplefilter("ignore", ConvergenceWarning)
    times, min_errors = time_to_target_error(
        *make_data(kind, samples + 2000, features, seed, dtype), samples, seed
    )
    note = "minimum held-out error: " + ", ".join(f"{name} {error:.3f}" for name, error in min_errors.items())
    print_result(f"MLP {kind} {samples}x{features} {dtype}", times.pop("ours"), min(times.values()), note)


NETWORK_CASES = [
    (kind, *shape, dtype)
    for shape in [(3000, 500), (100, 23)]
    for kind, dtype in [("factors", "float32"), ("independent", "float32"), ("factors", "float64")]
]
CASES = {
    benchmark_pca: [
        (100, 23, 5),
        (150, 500, 10),
        (3000, 500, 10),
        (3000, 500, 200),
        (20_000, 100, 10),
        (200_000, 8, 3),
        (2000, 3000, 10),
    ],
    benchmark_knn: [
        (100, 23, 20, 5),
        (3000, 500, 1, 5),
        (3000, 500, 1000, 5),
        (20_000, 50, 2000, 10),
        (2000, 30, 2000, 100),
        (30_000, 10, 1000, 5),
        (50_000, 3, 10_000, 5),
    ],
    benchmark_kohonen: [
        ("factors", 1000, 20, 10, 5000),
        ("clusters", 5000, 20, 10, 20_000),
        ("independent", 2000, 20, 40, 5000),
        ("clusters", 2000, 100, 20, 5000),
        ("factors", 300, 500, 10, 5000),
        ("factors", 3000, 500, 20, 5000),
        ("clusters", 3000, 500, 40, 2000),
        ("factors", 3000, 500, 40, 5000),
    ],
    benchmark_fann: NETWORK_CASES,
    benchmark_mlp: NETWORK_CASES,
}


def main():
    benchmarks = {function.__name__.removeprefix("benchmark_"): function for function in CASES}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", default=list(benchmarks), help=", ".join(benchmarks))
    parser.add_argument("--cases", type=int, nargs="+", help="run only these cases of each, counted from 0")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--threads", type=int, default=1)
    arguments = parser.parse_args()
    print(f"{'':50} {'gostyle':>12} {'peer':>12}")
    with threadpool_limits(arguments.threads):
        for benchmark in map(benchmarks.__getitem__, arguments.names):
            for number, case in enumerate(CASES[benchmark]):
                if arguments.cases is None or number in arguments.cases:
                    benchmark(*case, seed=arguments.seed)


if __name__ == "__main__":
    main()
