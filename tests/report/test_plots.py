import io
from itertools import combinations

import numpy as np
import pytest
from command_line import EXAMPLES
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.patches import Circle
from numpy.testing import assert_allclose
from sklearn.datasets import make_blobs

import gostyle
from gostyle import GostyleError, Pattern, Shape
from gostyle.learn import PCA, KMeans, KohonenMap, RBFCommitteeClassifier
from gostyle.report import plots
from gostyle.report.plots.canvas import as_text
from gostyle.report.plots.shapes import draw_pattern

X, BLOB = make_blobs(30, 5, random_state=0)
NAMES = [f"player {number}" for number in range(len(X))]


def render_figure(figure):
    figure.savefig(io.BytesIO(), format="png", dpi=40)
    return figure


@pytest.fixture(scope="module")
def fitted():
    samples = gostyle.read_games(EXAMPLES).by_player()
    vectorizer = gostyle.PatternVectorizer(60, min_count=5)
    return vectorizer, vectorizer.fit_transform(samples)


def test_players_are_plotted_at_component_scores():
    (ax,) = plots.plot_players(X, NAMES, components=(2, 0), groups=BLOB).axes
    expected = PCA(3).fit_transform(X)[:, [2, 0]]
    assert [text.get_text() for text in ax.texts] == NAMES
    assert_allclose([text.xy for text in ax.texts], expected)
    assert_allclose(ax.collections[1].get_offsets(), expected[BLOB == 1])
    assert ax.get_xlabel().startswith("component 3")


def test_labels_of_close_players_do_not_overlap():
    points = [[0, 0], [0, 0.01], [0.01, 0], [0.01, 0.01], [-9, -9], [9, 5]]
    (ax,) = plots.plot_players(points, NAMES[:6]).axes
    boxes = [text.get_window_extent().padded(-1) for text in ax.texts]
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))


def test_names_are_not_parsed_as_mathtext():
    names = [r"$\nonsense{$", "bell\x07", "x" * 500]
    figure = render_figure(plots.plot_players(X[:3], names, groups=names))
    assert [text.get_text() for text in figure.axes[0].texts] == [names[0], "bell\ufffd", "x" * 23 + "…"]
    render_figure(plots.plot_kohonen(KohonenMap((2, 2)).fit(X), X[:3], names))


@pytest.mark.filterwarnings("error:Glyph")
def test_cjk_names_use_an_installed_font():
    if not any(family.startswith("Noto Sans CJK") for family in as_text()["fontfamily"]):
        pytest.skip("Noto Sans CJK is not installed")
    render_figure(plots.plot_players(X[:3], ["柯洁", "이세돌", "井山裕太"]))


def test_ax_argument_is_used():
    figure = Figure()
    ax = figure.add_subfigure(figure.add_gridspec()[0]).add_subplot()
    assert plots.plot_players(X, NAMES, max_names=4, ax=ax) is figure
    assert len(ax.texts) == 4


@pytest.mark.parametrize("whiten", [False, True])
def test_cluster_plot_shows_centers_and_radii(whiten):
    kmeans, pca = KMeans(3, random_state=0).fit(X), PCA(2, whiten=whiten).fit(X)
    (ax,) = render_figure(plots.plot_clusters(kmeans, X, pca=pca)).axes
    assert_allclose([ring.center for ring in ax.patches], pca.transform(kmeans.cluster_centers_))
    boundary_points = pca.transform(kmeans.cluster_centers_ + kmeans.radii_[:, None] * pca.components_[0])
    assert_allclose([ring.center[0] + ring.width / 2 for ring in ax.patches], boundary_points[:, 0])


def test_kohonen_plot_labels_winning_neurons():
    som = KohonenMap((3, 5), random_state=0).fit(X)
    ax = plots.plot_kohonen(som, X[:4], NAMES[:4]).axes[0]
    assert_allclose(ax.images[0].get_array(), som.u_matrix())
    positions = {name: text.get_position()[::-1] for text in ax.texts for name in text.get_text().split("\n")}
    assert_allclose([positions[name] for name in NAMES[:4]], som.winners(X[:4]))
    crowded = plots.plot_kohonen(KohonenMap((1, 1)).fit(X), X, NAMES).axes[0]
    assert crowded.texts[0].get_text().endswith("player 2\nand 27 more")


def test_oob_plot_shows_errors_and_counts():
    committee = RBFCommitteeClassifier(5, [1, 0.5], random_state=0).fit(X, BLOB)
    curve, bars = render_figure(plots.plot_oob_error(committee, 1)).axes
    assert_allclose(curve.lines[0].get_ydata(), committee.experts_[1].oob_errors)
    assert_allclose([bar.get_height() for bar in bars.patches], committee.experts_[1].oob_counts)
    with pytest.raises(GostyleError, match="from 0 to 1"):
        plots.plot_oob_error(committee, 2)


def test_pattern_diagram_shows_stones_and_edge():
    shape = Shape.parse("""
        X O .
        . * .
        # # #
    """)
    ax = Figure().add_subplot()
    draw_pattern(ax, Pattern(("atari_escape",), 0, False, False, shape))
    stones = {p.center: to_hex(p.get_facecolor()) for p in ax.patches if type(p) is Circle and p.radius > 0.4}
    white = {(col, row) for (row, col), state in shape.points.items() if state == 2}
    assert len(stones) == 3 and {center for center, color in stones.items() if color > "#8"} == white
    assert min(map(abs, [*ax.get_xlim(), *ax.get_ylim()])) < 1
    assert ax.get_title() == "1st line, atari escape"


def get_captions(figure):
    return [[ax.get_title().split("\n")[0] for ax in strip.axes] for strip in figure.subfigs]


def test_component_shapes_are_sorted_by_loading(fitted):
    vectorizer, vectors = fitted
    pca = PCA(2).fit(vectors)
    drawn = np.sort(pca.loadings_[[pattern.shape is not None for pattern in vectorizer.patterns_], 1])
    shown = get_captions(render_figure(plots.plot_component_shapes(vectorizer, pca, 1, count=2)))
    assert_allclose(np.array(shown, float), [drawn[:-3:-1], drawn[:2]], rtol=0.05)


def test_axis_shapes_include_perfectly_correlated_pattern(fitted):
    vectorizer, vectors = fitted
    column = next(index for index, pattern in enumerate(vectorizer.patterns_) if pattern.shape)
    high, low = get_captions(
        plots.plot_axis_shapes(vectorizer, vectors, 5 - vectors[:, column], "calm", count=1)
    )
    assert low == ["r = -1.00"] and high[0].startswith("r = +")


def test_mismatched_input_is_refused(fitted):
    vectorizer, vectors = fitted
    for message, draw in {
        "30 vectors, but 2 names": lambda: plots.plot_players(X, NAMES[:2]),
        "30 vectors, but 1 groups": lambda: plots.plot_players(X, NAMES, groups=[1]),
        "kept only 2": lambda: plots.plot_players(X, NAMES, pca=PCA(2).fit(X), components=(0, 2)),
        "60 patterns, but the vectors 5": lambda: plots.plot_component_shapes(vectorizer, PCA(2).fit(X)),
        "must differ": lambda: plots.plot_axis_shapes(vectorizer, vectors, np.ones(len(vectors)), "calm"),
    }.items():
        with pytest.raises(GostyleError, match=message):
            draw()


def test_map_players_accepts_paths_and_single_games():
    paths = sorted(EXAMPLES.glob("*.sgf"))[:4]
    expected = plots.map_players({path.name: gostyle.read_games(path) for path in paths})
    sources = {path.name: path for path in paths} | {paths[0].name: gostyle.read_games(paths[0])[0]}
    assert_allclose(plots.map_players(sources).vectors, expected.vectors)
