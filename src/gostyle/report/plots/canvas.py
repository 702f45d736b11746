"""Figures, colours and labels shared by all plots. matplotlib is imported only to draw."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy from matplotlib import rcParams
lazy from matplotlib.axes import Axes
lazy from matplotlib.backends.backend_agg import FigureCanvasAgg
lazy from matplotlib.figure import Figure
lazy from matplotlib.font_manager import fontManager

from gostyle.errors import GostyleError

INK, AXIS_COLOR = "#22262b", "#8a9099"

_COLORS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#b88300", "#56b4e9", "#6a4c93")  # colour-blind safe
_MARKERS = "osD^vP"  # fewer than the colours, so that pairs repeat only after 42 groups
_CJK_FONTS = (
    "Noto Sans CJK JP", "Noto Sans CJK SC", "Source Han Sans", "WenQuanYi Zen Hei", "Droid Sans Fallback",
    "Hiragino Sans", "PingFang SC", "Apple SD Gothic Neo", "Microsoft YaHei", "Yu Gothic", "Malgun Gothic",
)  # fmt: skip
_MAX_NAME_LENGTH = 24
_LABEL_DIRECTIONS = np.array(
    [(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1)]
)  # by priority


def require_matplotlib() -> None:
    """Raise GostyleError if matplotlib is not installed."""
    try:
        import matplotlib.figure  # noqa: F401
    except ImportError as error:
        raise GostyleError(
            "plots need matplotlib, the 'plot' extra of gostyle-baduk: pip install matplotlib"
        ) from error


def new_figure(width: float, height: float) -> Figure:
    """Return a figure of `width` x `height` inches, which needs no display."""
    require_matplotlib()
    figure = Figure((width, height), layout="constrained")
    FigureCanvasAgg(figure)
    return figure


def prepare_axes(ax: Axes | None, width: float = 8, height: float = 6) -> tuple[Figure, Axes]:
    """Return the figure and `ax`, or new axes if it is None, in the shared style."""
    ax = new_figure(width, height).add_subplot() if ax is None else ax
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(AXIS_COLOR)
    ax.tick_params(color=AXIS_COLOR, labelsize=8)
    figure: Any = ax.figure
    while figure.figure is not figure:  # a subfigure
        figure = figure.figure
    return figure, ax


def get_group_style(index: int) -> dict[str, Any]:
    return {"color": _COLORS[index % len(_COLORS)], "marker": _MARKERS[index % len(_MARKERS)]}


@cache
def _find_cjk_fonts() -> list[str]:
    installed = {font.name for font in fontManager.ttflist}
    return [name for name in _CJK_FONTS if name in installed]


def as_text() -> dict[str, Any]:
    """Return the options for text from a record: no mathtext or TeX, and CJK fallback fonts."""
    family = [*rcParams["font.family"], *_find_cjk_fonts()]
    return {"parse_math": False, "usetex": False, "fontfamily": family}


def truncate_label(name: object) -> str:
    """Return one line of limited length, without the control characters that would break an SVG file."""
    text = "".join(char if char.isprintable() else "\ufffd" for char in " ".join(str(name).split()))
    return text if len(text) <= _MAX_NAME_LENGTH else text[: _MAX_NAME_LENGTH - 1] + "…"


def label_points(figure: Figure, ax: Axes, points: NDArray[Any], names: Sequence[object]) -> None:
    """Label each point at the position with the minimum overlap. There may be more points than names.

    Positions depend on the current layout, so call it last.
    """
    figure.draw_without_rendering()
    pixel = 72 / figure.dpi  # in points, the unit of everything below
    positions = ax.transData.transform(points) * pixel
    frame = ax.get_window_extent().get_points() * pixel
    occupied = np.stack([positions - 3, positions + 3], axis=1)  # boxes, as (box, low or high, x or y)
    for point, position, name in zip(points, positions, names, strict=False):
        label = ax.annotate(
            truncate_label(name), tuple(point), (0, 0), textcoords="offset points", ha="center", va="center",
            fontsize=8, color=INK, in_layout=False, **as_text(),
        )  # fmt: skip
        half = np.array(label.get_window_extent().size) * pixel / 2
        offsets = _LABEL_DIRECTIONS * (half + np.where(_LABEL_DIRECTIONS.all(axis=1), 2, 4)[:, None])
        boxes = np.stack([position + offsets - half, position + offsets + half], axis=1)
        outside = 4 * half.prod() - _compute_overlap_areas(boxes, frame[None])
        best = int(np.round(_compute_overlap_areas(boxes, occupied) + outside).argmin())
        label.set_position(tuple(offsets[best]))
        occupied = np.concatenate([occupied, boxes[best, None]])


def _compute_overlap_areas(boxes: NDArray[Any], others: NDArray[Any]) -> NDArray[Any]:
    """Return the total overlap of each box with `others`."""
    sides = np.minimum(boxes[:, None, 1], others[:, 1]) - np.maximum(boxes[:, None, 0], others[:, 0])
    return np.maximum(sides, 0).prod(axis=2).sum(axis=1)
