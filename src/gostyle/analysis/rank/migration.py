"""Converts the arrays of older rank model files to the current format."""

import numpy as np

from gostyle.storage import Arrays

VERSION_1_PREFIXES = ("ladder.whole", "ladder.opening", "ladder.middle_game", "ladder.endgame")
DISABLED_MISFIT_THRESHOLD = 9e7
VERSION_1_MAX_MISFIT_RATIO = 4


def migrate_version_1(arrays: Arrays) -> Arrays:
    """Return the arrays of a version 1 file in the version 2 layout, which gives the same estimates.

    A version 1 likelihood is a single population with covariances at every rank. It has no move count
    covariate, it never flattens the posterior, and its prior is a probability mass instead of a density.
    """
    migrated = dict(arrays)
    for prefix in VERSION_1_PREFIXES:
        grid, means, rotations, variances, fractions, log_prior, temperature = (
            migrated.pop(f"{prefix}.{name}")
            for name in (
                "grid",
                "means",
                "rotations",
                "player_variances",
                "player_shares",
                "log_prior",
                "temperature",
            )
        )
        if not (np.diff(grid) > 0).all():
            raise ValueError("grid must be strictly increasing")
        converted = {
            "grid": grid,
            "means": np.pad(means, [(0, 0), (0, 1), (0, 0)])[None],
            "knot_indices": np.arange(len(grid), dtype=np.int32),
            "rotations": rotations[None],
            "player_variances": variances[None],
            "player_fractions": fractions[None],
            "log_priors": (log_prior - np.log(np.gradient(grid)))[None],
            "temperatures": temperature[None],
            "misfit_threshold": np.array(DISABLED_MISFIT_THRESHOLD, np.float32),
            "max_misfit_ratio": np.array(VERSION_1_MAX_MISFIT_RATIO, np.float32),
        }
        migrated |= {f"{prefix}.{name}": array for name, array in converted.items()}
    return migrated
