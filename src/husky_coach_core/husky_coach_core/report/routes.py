"""Driven routes, drawn on their maps."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from husky_coach_core.evaluation.result import EpisodeResult
from husky_coach_core.task.step import Outcome
from husky_coach_core.world.grid import World

COLOURS = {
    Outcome.SUCCESS: "#1b9e77",
    Outcome.COLLISION: "#d7301f",
    Outcome.TIMEOUT: "#e6a100",
    Outcome.ABORTED: "#b15928",
    Outcome.UNREACHABLE: "#808080",
}
FLOOR, OBSTACLE = "#ffffff", "#39404a"
MAX_COLUMNS = 4


def draw_world(axes: Axes, world: World) -> None:
    """Draw the map in metres. Everything outside it is an obstacle."""
    axes.set_facecolor(OBSTACLE)
    axes.imshow(world.blocked, ListedColormap([FLOOR, OBSTACLE]), vmin=0, vmax=1, origin="lower", extent=world.extent)


def plot_routes(results: Sequence[EpisodeResult]) -> Figure:
    """Plot the driven routes, with one panel for each world."""
    worlds: list[World] = list({result.episode.world: None for result in results if result.episode.world})
    column_count = min(len(worlds), MAX_COLUMNS)
    row_count, inches = math.ceil(len(worlds) / column_count), 3 if len(worlds) > 1 else 8
    figure = Figure(figsize=(inches * column_count, inches * row_count + 0.4), layout="constrained")
    for index, world in enumerate(worlds):
        axes = figure.add_subplot(row_count, column_count, index + 1)
        draw_world(axes, world)
        axes.tick_params(labelsize="small")
        for result in results:
            if result.episode.world is world:
                x, y, _ = np.transpose(result.poses)
                axes.plot(x, y, color=COLOURS[result.outcome], marker="o", markevery=[0], markersize=5)
                axes.plot(*result.episode.goal, color=COLOURS[result.outcome], marker="*", markersize=11)
    outcomes = sorted({result.outcome for result in results})
    handles = [Line2D([], [], color=COLOURS[outcome], label=outcome) for outcome in outcomes]
    handles += [
        Line2D([], [], color="grey", ls="", marker=m, label=name) for m, name in (("o", "start"), ("*", "goal"))
    ]
    figure.legend(handles=handles, loc="outside upper center", ncols=len(handles), frameon=False)
    return figure
