"""Calibrates the bundled rank scales on out-of-fold outputs, and writes them into the package."""

import argparse
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gostyle.analysis.rank.calibration import (
    LabeledSides,
    Population,
    Regularization,
    build_likelihood,
    compute_log_prior,
    fit_population,
    split_populations,
)
from gostyle.analysis.rank.fitting import OUT_OF_FOLD_FILE_STEM, OutOfFoldOutputs, compute_side_keys
from gostyle.analysis.rank.likelihood import RankLikelihood, compute_rank_spacing
from gostyle.analysis.rank.observations import COVARIATE_COUNT, RankObservations
from gostyle.analysis.rank.recalibration import RankMapping, fit_rank_mapping, recalibrate_scale
from gostyle.analysis.rank.scale import SCALE_FILE_STEM, RankScale
from gostyle.models.bundle import FILE_FORMAT, MODEL_DIRECTORY
from gostyle.models.quantization import quantize_columns
from gostyle.models.serialization import ModelComponent, to_float32_arrays
from gostyle.storage import save_arrays
from training.outputs import load_outputs
from training.sides import EVEN, OGS_STRENGTH, Sides, Source, load_sides

GTL_KYU_STEP = 0.94  # the GTL mixes servers; this step in KGS ranks leaves its KGS players unbiased
KGS_HANDICAP_IMPORTANCE = 0.07  # in the KGS collection nearly every handicap game is against a 7-dan
KGS_RANGE, FOX_RANGE = np.array([-29, 9]), np.array([-4, 9])
FOX_REGULARIZATION = Regularization(covariance_weight=50, bandwidth=0.8)
FIRST_SMALL_BOARD_YEAR = 2015  # OGS raised all ranks in 2014; many earlier 30k labels are on 5k play
GRID_RANGE, GRID_STEP = (-36, 12.5), 0.5  # the step is in dan ranks


class PopulationRecipe(NamedTuple):
    sources: tuple[Source, ...]
    regularization: Regularization
    player_fractions: tuple[list[float], list[float]]
    """(ranks, fractions). A high fraction discounts individual style; a low one suits pooled games."""
    usual_range: tuple[float, float]
    kyu_prior_exponent: float
    log_odds: float
    temperature: float
    empirical_prior_fraction: float = 0
    """The weight of the collection's own distribution of ranks in the prior."""
    label_deviation: float = 0
    """Extra standard deviation of the recorded ranks, which a small collection underestimates."""


# The reference population comes first. Each other one is a smooth correction to it, and is fitted to its own
# collection alone, so removing it from the mixture gives the calibration without that collection.
SMALL_COLLECTION = Regularization(slope_penalty=10, curvature_penalty=300, covariance_weight=100, bandwidth=3)
POPULATIONS = [
    PopulationRecipe(
        (Source.GTL, Source.KGS, Source.PRO),
        Regularization(covariance_weight=50),
        player_fractions=([2, 6], [0.15, 0.7]),
        usual_range=(-25, 10),
        kyu_prior_exponent=1.5,
        log_odds=0,
        temperature=1,
    ),
    PopulationRecipe(
        (Source.LEAGUE,),
        SMALL_COLLECTION,
        player_fractions=([0], [0.3]),
        usual_range=(-25, 6),
        kyu_prior_exponent=1.3,
        log_odds=-0.3,
        temperature=1,
        label_deviation=2.3,
    ),
    PopulationRecipe(
        (Source.OGS_BOT,),
        SMALL_COLLECTION,
        player_fractions=([0], [0.3]),
        usual_range=(-25, 6),
        kyu_prior_exponent=0.5,
        log_odds=-1,
        temperature=1.3,
        empirical_prior_fraction=0.8,
        label_deviation=1.5,
    ),
]


SMALL_BOARD_POPULATION = PopulationRecipe(
    (Source.OGS9,),
    Regularization(slope_penalty=30, curvature_penalty=300, covariance_weight=50, bandwidth=2),
    player_fractions=([0], [1]),
    usual_range=(-25, 4),
    kyu_prior_exponent=1,
    log_odds=0,
    temperature=1,
    empirical_prior_fraction=0.9,
)


def build_grid() -> np.ndarray:
    """Return ranks whose distance is GRID_STEP among the dans, and proportionally more among the kyus."""
    ranks = [GRID_RANGE[1]]
    while ranks[-1] > GRID_RANGE[0]:
        ranks.append(ranks[-1] - GRID_STEP * float(compute_rank_spacing(np.array(ranks[-1]))))
    return np.array(ranks[::-1])


def convert_to_kgs_ranks(sides: Sides) -> np.ndarray:
    is_ogs = np.isin(sides.source, [Source.OGS_BOT, Source.OGS9])
    is_gtl_kyu = (sides.source == Source.GTL) & (sides.rank < 0)
    converted = [np.interp(sides.rank, *OGS_STRENGTH), GTL_KYU_STEP * sides.rank]
    return np.select([is_ogs, is_gtl_kyu], converted, sides.rank)


def fit_linear_population(sides: LabeledSides) -> Population:
    """Return starting parameters: means that are linear in the rank, and constant covariances."""
    sides, grid = sides.take(sides.observations.weights > 0), build_grid()
    outputs = sides.observations.outputs.astype(float)
    slope, intercept = np.polyfit(sides.ranks, outputs, 1)
    means = np.zeros((len(grid), COVARIATE_COUNT, outputs.shape[1]))
    means[:, 0] = intercept + grid[:, None] * slope
    covariance = np.tile(np.cov((outputs - intercept - sides.ranks[:, None] * slope).T), (len(grid), 1, 1))
    game = covariance * 0.8 * sides.observations.weights.mean()
    return Population(grid, means, 0.2 * covariance, game, np.ones(len(grid)), np.zeros(len(grid)), 1)


def estimate_rank_density(grid: np.ndarray, sides: LabeledSides) -> np.ndarray:
    """Return a kernel density estimate of the ranks on `grid`, in which each player has the same weight."""
    ranks, groups = np.unique(sides.ranks, return_inverse=True)
    weights = np.bincount(groups, 1 / np.bincount(sides.players)[sides.players])
    bandwidths = compute_rank_spacing(ranks)
    density = np.exp(-0.5 * ((grid[:, None] - ranks) / bandwidths) ** 2) @ (weights / bandwidths)
    return density / (density @ np.gradient(grid))


def fit_mixture(sides: LabeledSides, sources: np.ndarray, recipes: list[PopulationRecipe]) -> RankLikelihood:
    populations: list[Population] = []
    for recipe in recipes:
        members = sides.take(np.isin(sources, recipe.sources))
        start = populations[0] if populations else fit_linear_population(members)
        broad_prior = np.exp(compute_log_prior(start.grid, recipe.usual_range, recipe.kyu_prior_exponent))
        fraction = recipe.empirical_prior_fraction
        log_prior = np.log(
            (1 - fraction) * broad_prior + fraction * estimate_rank_density(start.grid, members)
        )
        start = start._replace(
            player_fractions=np.interp(start.grid, *recipe.player_fractions),
            log_prior=log_prior + recipe.log_odds,
            temperature=recipe.temperature,
        )
        fitted = fit_population(start, members, recipe.regularization)
        shifts = recipe.label_deviation * np.gradient(fitted.means[:, 0], fitted.grid, axis=0)
        populations.append(fitted._replace(player=fitted.player + shifts[:, :, None] * shifts[:, None]))
    return build_likelihood(populations)


def label_spans(sides: Sides, outputs: np.ndarray, move_counts: np.ndarray) -> list[LabeledSides]:
    """Return the observations of each span, with ranks on the kgs scale; Fox ranks are unchanged."""
    is_kgs_handicap = (sides.source == Source.KGS) & (sides.role != EVEN)
    importance = np.where(is_kgs_handicap, KGS_HANDICAP_IMPORTANCE, sides.compute_year_weights())
    return [
        LabeledSides(
            RankObservations.from_outputs(sides.sample, outputs[:, span], move_counts[:, span], span),
            convert_to_kgs_ranks(sides),
            sides.player,
            importance,
        )
        for span in range(outputs.shape[1])
    ]


def fit_scales(
    sides: Sides, outputs: np.ndarray, move_counts: np.ndarray
) -> tuple[dict[str, RankScale], RankMapping]:
    """Return the 19x19 scales for (sides, spans, outputs) values, and the map from Fox to KGS ranks."""
    spans = label_spans(sides, outputs, move_counts)
    kgs = [fit_mixture(span, sides.source, POPULATIONS) for span in spans]
    fox_spans = [span.take(sides.source == Source.FOX) for span in spans]
    scales = {
        "kgs": RankScale(kgs[0], kgs[1], kgs[2], kgs[3], *to_float32_arrays(KGS_RANGE)),
        "fox": recalibrate_scale(kgs, fox_spans, 0, FOX_RANGE.astype(float), FOX_REGULARIZATION),
    }
    return scales, fit_rank_mapping(kgs[0], fox_spans[0])


def fit_small_board_likelihoods(
    sides: Sides, outputs: np.ndarray, move_counts: np.ndarray, fox_mapping: RankMapping
) -> dict[str, RankLikelihood]:
    """Fit the 9x9 likelihood on the kgs scale. No 9x9 game has Fox ranks, so that scale is mapped."""
    [whole_games] = label_spans(sides, outputs, move_counts)
    rows = sides.year >= FIRST_SMALL_BOARD_YEAR
    kgs = fit_mixture(whole_games.take(rows), sides.source[rows], [SMALL_BOARD_POPULATION])
    [population] = split_populations(kgs)
    return {"kgs_9x9": kgs, "fox_9x9": build_likelihood([fox_mapping.apply(population)])}


def build_out_of_fold_table(sides: Sides, outputs: np.ndarray) -> OutOfFoldOutputs:
    """Tabulate the amateurs' (sides, outputs) out-of-fold token outputs for whole games."""
    rows = np.flatnonzero(sides.source != Source.PRO)
    keys, first_rows = np.unique(compute_side_keys(sides.sample[rows]), return_index=True)
    return OutOfFoldOutputs(keys, *quantize_columns(outputs[rows[first_rows]]))


def load_span_outputs(sides: Sides, path: Path) -> tuple[Sides, np.ndarray, np.ndarray]:
    """Return the sides that the file at `path` has, with their outputs and their move counts."""
    arrays = load_outputs(path, sides)
    is_present = arrays["move_counts"][:, 0] > 0
    return sides.take(is_present), arrays["outputs"][is_present], arrays["move_counts"][is_present]


def save_components(file_stem: str, components: dict[str, ModelComponent]) -> None:
    arrays = {key: array for name, part in components.items() for key, array in part.to_arrays(name).items()}
    save_arrays(MODEL_DIRECTORY / f"{file_stem}.npz", FILE_FORMAT, {}, arrays)


def write_scales(sides: Sides, small_board_sides: Sides, work_directory: Path) -> None:
    """Write the scales and the out-of-fold table from the outputs in `work_directory`."""
    sides, outputs, move_counts = load_span_outputs(sides, work_directory / "token-outputs-19.npz")
    scales, fox_mapping = fit_scales(sides, outputs, move_counts)
    small_board = load_span_outputs(small_board_sides, work_directory / "token-outputs-9.npz")
    save_components(SCALE_FILE_STEM, {**scales, **fit_small_board_likelihoods(*small_board, fox_mapping)})
    save_components(OUT_OF_FOLD_FILE_STEM, {"outputs": build_out_of_fold_table(sides, outputs[:, 0])})


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training.scales", description=__doc__)
    parser.add_argument("data_directory", type=Path)
    parser.add_argument("work_directory", type=Path, help="holds the out-of-fold outputs")
    args = parser.parse_args()
    sides, small_board_sides = (
        load_sides(args.data_directory / "train", size).select_balanced() for size in (19, 9)
    )
    write_scales(sides, small_board_sides, args.work_directory)


if __name__ == "__main__":
    main()
