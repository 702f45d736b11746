"""Times KMeans against scikit-learn and faiss: python benchmarks/kmeans.py [--threads N] [--float64]

All start from the same random rows, and run 20 iterations or until no label changes.
"""

import argparse
from statistics import geometric_mean

import faiss
import numpy as np
from sklearn import cluster
from threadpoolctl import threadpool_limits
from timing import time_interleaved

from gostyle.learn import KMeans

ITERATIONS = 20
SHAPES = ["5000x500x32", "10000x128x64", "20000x50x100", "50000x20x128", "200000x8x256"]


def make_data(kind, samples, features, clusters, generator):
    noise = generator.standard_normal((samples, features))
    if kind == "noise":  # no clusters at all: the worst case for bounds
        return noise
    if kind == "blobs":
        return (
            noise
            + 2 * generator.standard_normal((clusters, features))[generator.integers(clusters, size=samples)]
        )
    return (
        noise / np.arange(1, features + 1) ** 0.75
    )  # "decay": a few directions dominate, as in most real data


def compare_fits(X, initial_centers, threads, repeats):
    """Return each implementation's seconds, and our inertia over that of scikit-learn's Lloyd."""
    options = {"n_clusters": len(initial_centers), "init": initial_centers, "max_iter": ITERATIONS, "tol": 0}
    ours = KMeans(min_cluster_size=1, workers=threads, random_state=0, **options)
    lloyd = cluster.KMeans(n_init=1, algorithm="lloyd", **options)
    elkan = cluster.KMeans(n_init=1, algorithm="elkan", **options)
    fits = {"ours": lambda: ours.fit(X), "lloyd": lambda: lloyd.fit(X)}
    if X.dtype == np.float32:  # faiss has no float64
        peer = faiss.Kmeans(
            X.shape[1], len(initial_centers), niter=ITERATIONS, max_points_per_centroid=len(X)
        )
        fits["faiss"] = lambda: peer.train(X, init_centroids=initial_centers)
    fits["elkan"] = lambda: elkan.fit(X)

    # A peer that is far behind after one run is not run again.
    seconds = time_interleaved(1, **fits)
    fastest = min(time for name, time in seconds.items() if name != "ours")
    competitive = {name: run for name, run in fits.items() if name == "ours" or seconds[name] < 2.5 * fastest}
    seconds |= {
        name: min(time, seconds[name]) for name, time in time_interleaved(repeats, **competitive).items()
    }
    return seconds, ours.inertia_ / lloyd.inertia_


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", default=SHAPES, help="SAMPLESxFEATURESxCLUSTERS")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--float64", action="store_true")
    arguments = parser.parse_args()
    faiss.omp_set_num_threads(arguments.threads)

    speedups = []
    for shape in arguments.shapes:
        samples, features, clusters = map(int, shape.split("x"))
        for kind in ("blobs", "decay", "noise"):
            generator = np.random.default_rng(0)
            X = make_data(kind, samples, features, clusters, generator)
            X = X.astype(np.float64 if arguments.float64 else np.float32)
            initial_centers = X[generator.choice(samples, clusters, replace=False)]
            with threadpool_limits(arguments.threads):
                seconds, inertia = compare_fits(X, initial_centers, arguments.threads, arguments.repeats)
            times = "  ".join(f"{name} {1000 * time:7.1f} ms" for name, time in seconds.items())
            speedups.append(min(time for name, time in seconds.items() if name != "ours") / seconds["ours"])
            print(f"{shape:>13} {kind}  {times}  {speedups[-1]:5.2f}x  inertia x{inertia:.5f}", flush=True)
    print(f"geometric mean {geometric_mean(speedups):.2f}x, minimum {min(speedups):.2f}x")


if __name__ == "__main__":
    main()
