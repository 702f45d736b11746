"""Plots of the players of a collection, clustered by style."""

from collections.abc import Mapping
from dataclasses import dataclass

lazy from matplotlib.figure import Figure

from gostyle.analysis.player_map import PlayerClustering, cluster_players, fit_kohonen_map
from gostyle.records.read import GameSource
from gostyle.report.plots.canvas import new_figure
from gostyle.report.plots.learners import plot_kohonen, plot_players
from gostyle.report.plots.shapes import draw_pattern, leading_patterns


@dataclass(frozen=True, eq=False)
class PlayerMap(PlayerClustering):
    """The result of `map_players`.

    Attributes
    ----------
    names : the players, in the order of the samples.
    vectors : (players, patterns) the square root of each pattern's fraction of the player's moves.
    groups : (players,) each player's group, numbered from 1 along the first component.
    vectorizer, pca : the fitted transforms from samples to components.
    """

    def plot(self) -> Figure:
        """Plot the players on the first two components, with the shapes that load most on each side."""
        figure = new_figure(11, 8.5)
        grid = figure.add_gridspec(7, 9)
        patterns, loadings = self.vectorizer.patterns_, self.pca.loadings_
        margins = [
            (-loadings[:, 0], [grid[6, 1], grid[6, 2], grid[6, 3]], "← more often"),
            (loadings[:, 0], [grid[6, 8], grid[6, 7], grid[6, 6]], "more often →"),
            (loadings[:, 1], [grid[0, 0], grid[1, 0]], "↑ more often"),
            (-loadings[:, 1], [grid[5, 0], grid[4, 0]], "↓ more often"),
        ]
        for weights, cells, caption in margins:
            for cell, column in zip(cells, leading_patterns(patterns, weights, len(cells)), strict=False):
                draw_pattern(figure.add_subplot(cell), patterns[column], caption)
        ax = figure.add_subplot(grid[:6, 1:])
        ax.set(xticks=[], yticks=[])
        digit_count = len(str(self.groups.max()))  # zero padding makes the labels sort numerically
        labels = [f"group {group:0{digit_count}}" for group in self.groups]
        return plot_players(self.vectors, self.names, pca=self.pca, groups=labels, ax=ax)

    def plot_kohonen(self) -> Figure:
        """Plot the players on a Kohonen map of their leading components."""
        return plot_kohonen(*fit_kohonen_map(self), self.names)


def map_players(
    samples: Mapping[str, GameSource], n_groups: int | None = None, *, workers: int | None = None
) -> PlayerMap:
    """Project and cluster players by their pattern vectors.

    Parameters
    ----------
    samples : each player's sample, as `Games.by_player` returns them.
    n_groups : an upper bound on the number of groups. By default 1 to 7, by the number of players.
    workers : the number of threads. By default one for each core.

    Returns
    -------
    The fitted map, which has the plotting methods.

    Raises
    ------
    NoUsableGamesError : if fewer than three players have played a stone.
    """
    return PlayerMap(**vars(cluster_players(samples, n_groups, workers=workers)))
