"""Plots of players, shapes and learners. Drawing needs the `plot` extra.

Each function returns a matplotlib `Figure`, not registered with pyplot: call its `savefig`. Those that
take `ax` draw on the caller's axes instead. Components count from 0 in arguments, and from 1 in the plots.
"""

from gostyle.report.plots.learners import plot_clusters, plot_kohonen, plot_oob_error, plot_players
from gostyle.report.plots.player_map import PlayerMap, map_players
from gostyle.report.plots.shapes import plot_axis_shapes, plot_component_shapes

__all__ = [
    "PlayerMap",
    "map_players",
    "plot_axis_shapes",
    "plot_clusters",
    "plot_component_shapes",
    "plot_kohonen",
    "plot_oob_error",
    "plot_players",
]
