"""The picture of a failed episode."""

import textwrap

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from husky_coach_core.config import TaskConfig
from husky_coach_core.evaluation.result import EpisodeResult
from husky_coach_core.report.figure_files import escape_missing_glyphs
from husky_coach_core.report.routes import COLOURS, draw_world

MARGIN = 2.5  # metres around the route
TITLE_WIDTH = 85  # characters
PERSON_COLOUR, START_COLOUR = "#8e44ad", "#3b82d6"


def plot_failure(result: EpisodeResult, task: TaskConfig) -> Figure:
    """Plot the driven route with the first and last footprint, the people at the end, and the reason as the title."""
    episode, colour, corners = result.episode, COLOURS[result.outcome], np.array(task.robot.corners)
    assert episode.world is not None, "a picture needs a world"
    figure = Figure(figsize=(7.5, 8.6), layout="constrained")
    axes = figure.add_subplot(xlabel="x (m)", ylabel="y (m)")
    positions = np.array([*(pose.position for pose in result.poses), episode.goal])
    centre, half_side = (
        (positions.min(axis=0) + positions.max(axis=0)) / 2,
        np.ptp(positions, axis=0).max() / 2 + MARGIN,
    )
    draw_world(axes, episode.world)
    axes.set(xlim=(centre[0] - half_side, centre[0] + half_side), ylim=(centre[1] - half_side, centre[1] + half_side))
    axes.plot(*positions[:-1].T, color=colour, label="route")
    for pose, label, footprint_colour in ((episode.start, "start", START_COLOUR), (result.poses[-1], "end", colour)):
        axes.fill(*pose.to_outer(corners).T, color=footprint_colour, alpha=0.5, label=label)
        axes.plot(*pose.to_outer(np.array([(0, 0), (corners[:, 0].max(), 0)])).T, color="black")
    axes.plot(*episode.goal, color="#1b9e77", marker="*", markersize=15, linestyle="", label="goal")
    for index, (x, y) in enumerate(result.people[-1][:, :2]):
        axes.add_patch(Circle((x, y), task.people.radius, color=PERSON_COLOUR, label=None if index else "people"))
    figure.legend(loc="outside lower center", ncols=5, frameon=False)
    lines = [f"Episode {episode.name} on {episode.world.name}: {result.outcome}", result.reason]
    title = "\n".join(textwrap.fill(escape_missing_glyphs(line), TITLE_WIDTH, max_lines=3) for line in lines)
    figure.suptitle(title, fontsize="medium", parse_math=False)
    return figure
