"""Board diagrams of the patterns with the highest and the lowest weights on an axis."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
lazy from matplotlib.axes import Axes
lazy from matplotlib.collections import LineCollection
lazy from matplotlib.figure import Figure
lazy from matplotlib.patches import Circle, Rectangle

from gostyle.errors import GostyleError
from gostyle.learn import PCA
from gostyle.learn.validation import check_integer
from gostyle.patterns.encoding import Pattern
from gostyle.patterns.keys import ENEMY, OFF_BOARD, OWN
from gostyle.patterns.vectorizer import PatternVectorizer
from gostyle.report.plots.canvas import INK, as_text, new_figure

_Segment = list[tuple[float, float]]

_REACH = 4  # that of the largest radius, so that all diagrams have one scale
_MARGIN = 0.6
_LINE_NAMES = ("1st line", "2nd line", "3rd line", "4th line", "5th line")


def plot_component_shapes(
    vectorizer: PatternVectorizer, pca: PCA, component: int = 0, *, count: int = 6
) -> Figure:
    """Plot the shapes with the highest loadings on a component, above those with the lowest.

    Parameters
    ----------
    vectorizer : a fitted vectorizer.
    pca : a PCA fitted on its vectors.
    component : the index of the component.
    count : the number of shapes in each row.

    Returns
    -------
    figure : the diagrams. Black plays the marked stone.

    Raises
    ------
    GostyleError : if `component` is out of range, or `pca` has other columns than `vectorizer`.
    """
    loadings = pca.loadings_
    if check_integer("component", component, 0) >= loadings.shape[1]:
        raise GostyleError(f"component={component}, but the PCA kept only {loadings.shape[1]}")
    return _plot_extremes(
        vectorizer.patterns_, loadings[:, component], count, f"component {component + 1}", "{:+.2g}"
    )


def plot_axis_shapes(
    vectorizer: PatternVectorizer, vectors: ArrayLike, values: ArrayLike, axis: str, *, count: int = 6
) -> Figure:
    """Plot the shapes with the highest correlation with a style axis, above those with the lowest.

    Parameters
    ----------
    vectorizer : a fitted vectorizer.
    vectors : its output, of shape (n_samples, n_patterns).
    values : each sample's value on the axis.
    axis : the name of the axis, for the titles.
    count : the number of shapes in each row.

    Returns
    -------
    figure : the diagrams. Black plays the marked stone.

    Raises
    ------
    GostyleError : if the array shapes do not match, an input is not finite, or `values` is constant.
    """
    X, y = np.asarray(vectors, float), np.asarray(values, float)
    if X.ndim != 2 or y.shape != X.shape[:1] or len(y) < 2:
        raise GostyleError(f"expected two or more vectors and a value for each, not {X.shape} and {y.shape}")
    if not (np.isfinite(X).all() and np.isfinite(y).all() and np.ptp(y) > 0):
        raise GostyleError("the vectors and values must be finite, and the values must differ")
    X = X - X[0]  # makes a constant column exactly zero
    std_product = X.std(axis=0) * y.std()
    correlations = (y - y.mean()) @ X / len(y) / np.where(std_product > 0, std_product, np.inf)
    return _plot_extremes(vectorizer.patterns_, correlations, count, axis, "r = {:+.2f}")


def leading_patterns(patterns: Sequence[Pattern], weights: NDArray[Any], count: int) -> list[int]:
    """Return the `count` columns with the highest positive `weights`, among those that have a shape."""
    if len(weights) != len(patterns):
        raise GostyleError(f"the vectorizer has {len(patterns)} patterns, but the vectors {len(weights)}")
    order = np.argsort(-weights, stable=True).tolist()
    return [column for column in order if weights[column] > 0 and patterns[column].shape is not None][:count]


def draw_pattern(ax: Axes, pattern: Pattern, note: str = "") -> None:
    """Draw `pattern` on `ax` with Black's move marked. The grid is faint outside the shape."""
    assert pattern.shape is not None
    points = {offset: state for offset, state in pattern.shape.points.items() if state != OFF_BOARD}
    points[0, 0] = OWN
    edges, (rows, cols) = pattern.shape.edges, pattern.shape._get_extent(_REACH)
    frame = rows[0] - _MARGIN, rows[-1] + _MARGIN, cols[0] - _MARGIN, cols[-1] + _MARGIN
    top, bottom, left, right = (end if edge is None else edge for edge, end in zip(edges, frame, strict=True))
    ax.add_patch(Rectangle((0, 0), 1, 1, transform=ax.transAxes, color="#e4b866"))

    horizontal: dict[int, _Segment] = {row: [(left, row), (right, row)] for row in rows}
    vertical: dict[int, _Segment] = {col: [(col, top), (col, bottom)] for col in cols}
    known: list[_Segment] = [
        [(max(col - 0.5, left), row), (min(col + 0.5, right), row)] for row, col in points
    ]
    known += [[(col, max(row - 0.5, top)), (col, min(row + 0.5, bottom))] for row, col in points]
    sides = zip(edges, (horizontal, horizontal, vertical, vertical), strict=True)
    border = [lines[edge] for edge, lines in sides if edge is not None]
    for lines, width, alpha in (
        ([*horizontal.values(), *vertical.values()], 0.5, 0.2),
        (known, 0.6, 1),
        (border, 1.6, 1),
    ):
        ax.add_collection(LineCollection(lines, colors="#3b2a12", linewidths=width, alpha=alpha))

    for (row, col), state in points.items():
        if state in (OWN, ENEMY):
            fill = "#17181b" if state == OWN else "#f4f2ec"
            ax.add_patch(Circle((col, row), 0.47, facecolor=fill, edgecolor="#3b2a12", lw=0.4, zorder=3))
    ax.add_patch(Circle((0, 0), 0.2, color="#ff6a4d", lw=0, zorder=4))

    line = "centre" if pattern.edge_distance is None else _LINE_NAMES[pattern.edge_distance]
    words = [line, *(flag.replace("_", " ") for flag in pattern.flags)]
    words += ["by the last move"] * pattern.touches_last + ["by its own last"] * pattern.touches_second_last
    ax.set(xlim=frame[2:], ylim=frame[1::-1], aspect="equal")
    ax.set_axis_off()
    ax.set_title("\n".join(filter(None, [note, ", ".join(words)])), fontsize=7, color=INK, pad=2)


def _plot_extremes(
    patterns: Sequence[Pattern], weights: NDArray[Any], count: int, name: str, weight_format: str
) -> Figure:
    count = min(check_integer("count", count, 1), len(patterns))
    extremes = {
        "High": leading_patterns(patterns, weights, count),
        "Low": leading_patterns(patterns, -weights, count),
    }
    figure = new_figure(max(1.5 * count, 3), 4.2)
    grid = figure.add_gridspec(2)
    for row, (end, columns) in enumerate(extremes.items()):
        strip = figure.add_subfigure(grid[row])
        strip.suptitle(f"{end} {name}", fontsize=10, **as_text())
        for index, column in enumerate(columns, start=1):
            draw_pattern(
                strip.add_subplot(1, count, index), patterns[column], weight_format.format(weights[column])
            )
    return figure
