"""Plots of fitted estimators."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
lazy from matplotlib.axes import Axes
lazy from matplotlib.colors import LinearSegmentedColormap
lazy from matplotlib.figure import Figure
lazy from matplotlib.patches import Ellipse

from gostyle.errors import GostyleError
from gostyle.learn import PCA, KMeans, KohonenMap, RBFCommitteeClassifier, RBFCommitteeRegressor
from gostyle.learn.validation import check_fitted, check_integer
from gostyle.report.plots.canvas import (
    AXIS_COLOR,
    INK,
    as_text,
    get_group_style,
    label_points,
    prepare_axes,
    truncate_label,
)

_MAX_NAMES_PER_CELL = 3


def plot_players(
    vectors: ArrayLike,
    names: Iterable[object],
    *,
    pca: PCA | None = None,
    components: tuple[int, int] = (0, 1),
    groups: ArrayLike | None = None,
    max_names: int = 80,
    ax: Axes | None = None,
) -> Figure:
    """Plot players as named points on two principal components.

    Parameters
    ----------
    vectors : (players, features)
    names : one for each row of `vectors`.
    pca : PCA or None
        A fitted PCA. None fits one on `vectors`.
    components : (int, int)
        The indices of the components on the x and y axes.
    groups : (players,) or None
        A label for each player, which selects the colour.
    max_names : int
        Only the first `max_names` points are named.
    ax : Axes or None
        None creates a figure.

    Returns
    -------
    Figure

    Raises
    ------
    GostyleError
        If the lengths differ, a component does not exist, or matplotlib is not installed.
    """
    pca, points = _project(vectors, pca, components)
    names = _check_length("names", names, len(points))
    labels = (
        np.zeros(len(points))
        if groups is None
        else np.array(_check_length("groups", np.ravel(groups), len(points)))
    )
    figure, ax = prepare_axes(ax)
    group_labels, (x, y) = np.unique(labels), points.T
    handles = [
        ax.scatter(
            x[labels == group],
            y[labels == group],
            s=34,
            edgecolors="white",
            linewidths=0.5,
            **get_group_style(index),
        )
        for index, group in enumerate(group_labels)
    ]
    if len(group_labels) > 1:
        legend = ax.legend(
            handles, [truncate_label(group) for group in group_labels],
            loc="lower center", bbox_to_anchor=(0.5, 1),
            ncols=min(len(group_labels), 8), frameon=False, fontsize=8, handletextpad=0, columnspacing=1,
        )  # fmt: skip
        for text in legend.get_texts():
            text.set(**as_text())
    ax.margins(0.09)
    _label_component_axes(ax, pca, components)
    label_points(figure, ax, points, names[: check_integer("max_names", max_names, 0)])
    return figure


def plot_clusters(
    kmeans: KMeans,
    X: ArrayLike,
    *,
    pca: PCA | None = None,
    components: tuple[int, int] = (0, 1),
    ax: Axes | None = None,
) -> Figure:
    """Plot the rows of X on two principal components, coloured by cluster, with centres and radii.

    A radius counts every feature, so a circle looks large where the two components hold little of the spread.

    Parameters
    ----------
    kmeans : a fitted KMeans.
    X : (samples, features)
    pca, components, ax : as in `plot_players`.

    Returns
    -------
    Figure

    Raises
    ------
    GostyleError
        If a component does not exist, or matplotlib is not installed.
    """
    labels = kmeans.predict(X)
    pca, points = _project(X, pca, components)
    centers = _project(kmeans.cluster_centers_, pca, components)[1]
    axis_scales = np.sqrt(pca.explained_variance_[list(components)]) if pca.whiten else np.ones(2)
    figure, ax = prepare_axes(ax)
    for index, (center, radius) in enumerate(zip(centers, kmeans.radii_, strict=True)):
        style = get_group_style(index)
        ax.scatter(
            points[labels == index, 0], points[labels == index, 1], s=12, alpha=0.6, linewidths=0, **style
        )
        width, height = 2 * radius / axis_scales
        ax.add_patch(Ellipse(tuple(center), width, height, fill=False, color=style["color"]))
    ax.scatter(centers[:, 0], centers[:, 1], s=70, marker="X", color=INK, edgecolors="white")
    ax.set_aspect("equal", "datalim")
    _label_component_axes(ax, pca, components)
    return figure


def plot_kohonen(
    som: KohonenMap, vectors: ArrayLike, names: Iterable[object], *, ax: Axes | None = None
) -> Figure:
    """Plot a map's U-matrix, with each player's name on their winner. Dark cells separate clusters.

    Parameters
    ----------
    som : a fitted KohonenMap.
    vectors, names, ax : as in `plot_players`.

    Returns
    -------
    Figure

    Raises
    ------
    GostyleError
        If the lengths differ, or matplotlib is not installed.
    """
    winners = som.winners(vectors)
    cells: dict[tuple[int, int], list[str]] = {}
    for (row, col), name in zip(winners.tolist(), _check_length("names", names, len(winners)), strict=True):
        cells.setdefault((row, col), []).append(truncate_label(name))
    u_matrix = som.u_matrix()
    row_count, column_count = u_matrix.shape
    figure, ax = prepare_axes(
        ax, float(np.clip(1.1 * column_count + 1, 6, 20)), float(np.clip(0.7 * row_count, 4, 14))
    )
    # Light colours, so that dark text is legible on all of them.
    colormap = LinearSegmentedColormap.from_list("u_matrix", ["#fbfaf4", "#c5dbe3", "#6f9fc0"])
    figure.colorbar(
        ax.imshow(u_matrix, cmap=colormap, aspect="auto"), label="distance to neighbouring neurons"
    )
    for (row, col), lines in cells.items():
        if len(lines) > _MAX_NAMES_PER_CELL + 1:
            lines = [*lines[:_MAX_NAMES_PER_CELL], f"and {len(lines) - _MAX_NAMES_PER_CELL} more"]
        ax.text(
            col, row, "\n".join(lines), ha="center", va="center", fontsize=7, color=INK, in_layout=False,
            **as_text(),
        )  # fmt: skip
    ax.set_axis_off()
    return figure


def plot_oob_error(
    committee: RBFCommitteeClassifier | RBFCommitteeRegressor,
    expert: int | None = None,
    *,
    ax: Axes | None = None,
) -> Figure:
    """Plot an expert's out-of-bag error by member count, over bars for the number of samples scored.

    Parameters
    ----------
    committee : a fitted committee.
    expert : int or None
        An index into `committee.experts_`. None is the first selected expert.
    ax : as in `plot_players`.

    Returns
    -------
    Figure

    Raises
    ------
    GostyleError
        If `expert` is out of range, or matplotlib is not installed.
    """
    check_fitted(committee)
    index = committee.selected_[0] if expert is None else check_integer("expert", expert, 0)
    if index >= len(committee.experts_):
        raise GostyleError(f"expert must be from 0 to {len(committee.experts_) - 1}, not {index}")
    ensemble = committee.experts_[index]
    members = np.arange(1, len(ensemble.members) + 1)
    figure, ax = prepare_axes(ax, 6.5, 4)
    ax.plot(members, ensemble.oob_errors, **get_group_style(0))
    ax.set(xlabel="members", ylabel="out-of-bag squared error")
    ax.set_title(
        f"Expert {index}: {len(ensemble.units.radii)} centres, radius scale {ensemble.plan.radius_scale:.2g}"
    )
    ax.locator_params("x", integer=True)
    bars = ax.twinx()
    bars.bar(members, ensemble.oob_counts, color=AXIS_COLOR, alpha=0.25)
    bars.set_ylabel("samples scored (bars)")
    bars.spines[["top", "left", "bottom"]].set_visible(False)
    bars.tick_params(color=AXIS_COLOR, labelsize=8)
    return figure


def _project(X: ArrayLike, pca: PCA | None, components: Sequence[int]) -> tuple[PCA, NDArray[Any]]:
    if len(components) != 2:
        raise GostyleError(f"components must be a pair, not {components!r}")
    component_count = 1 + max(check_integer("components", component, 0) for component in components)
    pca = PCA(component_count).fit(X) if pca is None else pca
    points = pca.transform(X)
    if component_count > points.shape[1]:
        raise GostyleError(f"components={components!r}, but the PCA kept only {points.shape[1]}")
    return pca, points[:, list(components)]


def _label_component_axes(ax: Axes, pca: PCA, components: Sequence[int]) -> None:
    x, y = (f"component {c + 1} ({pca.explained_variance_ratio_[c]:.0%} of the variance)" for c in components)
    ax.set(xlabel=x, ylabel=y)


def _check_length(name: str, values: Iterable[object], row_count: int) -> list[object]:
    value_list = list(values)
    if len(value_list) != row_count:
        raise GostyleError(f"there are {row_count} vectors, but {len(value_list)} {name}")
    return value_list
