"""The picture and the tables of a survey."""

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.patheffects import withStroke

from husky_coach_core.evaluation.survey import NO_FIT, Passage, Survey
from husky_coach_core.report.figure_files import escape_missing_glyphs
from husky_coach_core.report.routes import FLOOR, draw_world

Row = dict[str, object]

# The colours of the two largest areas are not repeated.
AREA_COLOURS = ("#cfe6fa", "#fde3b8", "#e3d4f2", "#d5efc8", "#f9d0dc", "#f3f0a8", "#c5ece6")
MARKERS = {"passed both ways": ("o", "#1b9e77"), "fits, but was not passed": ("s", "#e67e00"), NO_FIT: ("X", "#d7301f")}
INCHES_RANGE, METRES_PER_INCH = (9.0, 20.0), 3.5  # of the map's longer side


def make_area_rows(survey: Survey) -> list[Row]:
    """Return one row for each reachable area."""
    free_size = survey.reachability.free_size
    return [
        {
            "area": f"A{area.number}",
            "x": round(area.position.x, 2),
            "y": round(area.position.y, 2),
            "square_metres": round(area.size, 1),
            "percent_of_floor": round(100 * area.size / free_size, 1),
        }
        for area in survey.reachability.areas
    ]


def make_bottleneck_rows(survey: Survey) -> list[Row]:
    """Return one row for each bottleneck. `forward` is the drive from (`from_x`, `from_y`) to (`to_x`, `to_y`)."""
    rows: list[Row] = []
    for passage in survey.passages:
        (x, y), width, (start, goal) = passage.bottleneck
        rows.append(
            {
                "bottleneck": passage.number,
                "x": round(x, 2),
                "y": round(y, 2),
                "width": round(width, 2),
                "areas": " ".join(f"A{number}" for number in dict.fromkeys(passage.area_numbers)),
                **dict(zip(("forward", "back"), passage.verdicts, strict=True)),
                **{
                    key: round(value, 2)
                    for key, value in zip(("from_x", "from_y", "to_x", "to_y"), (*start, *goal), strict=True)
                },
                "reason": "; ".join(result.reason for result in passage.results if result.reason) or None,
            }
        )
    return rows


def plot_survey(survey: Survey, title: str) -> Figure:
    """Plot the map with a colour for each area, and a numbered marker for each bottleneck."""
    left, right, bottom, top = survey.world.extent
    size = np.array([right - left, top - bottom])
    width, height = size / size.max() * np.clip(size.max() / METRES_PER_INCH, *INCHES_RANGE)
    figure = Figure(figsize=(max(width, INCHES_RANGE[0]) + 0.6, height + 1.5), layout="constrained")
    axes = figure.add_subplot(xlabel="x (m)", ylabel="y (m)")
    draw_world(axes, survey.world)
    labels = survey.reachability.labels
    colours = np.ma.array(np.where(labels <= 2, labels - 1, 2 + labels % (len(AREA_COLOURS) - 2)), mask=labels == 0)
    axes.imshow(
        colours,
        ListedColormap(AREA_COLOURS),
        vmin=0,
        vmax=len(AREA_COLOURS) - 1,
        origin="lower",
        extent=survey.world.extent,
        interpolation="nearest",
    )
    outline = [withStroke(linewidth=2.5, foreground="white")]
    for area in survey.reachability.areas:
        axes.text(*area.position, f"A{area.number}", ha="center", va="center", weight="bold", path_effects=outline)
    for passage in survey.passages:
        (marker, colour), position = MARKERS[_get_category(passage)], passage.bottleneck.position
        axes.plot(*position, marker=marker, color=colour, markersize=8, markeredgecolor="white")
        axes.annotate(str(passage.number), position, (5, 4), textcoords="offset points", size=8, path_effects=outline)
    handles = [
        Patch(color=AREA_COLOURS[0], label="reachable area"),
        Patch(facecolor=FLOOR, edgecolor="grey", label="other floor"),
        *(Line2D([], [], marker=marker, color=colour, ls="", label=name) for name, (marker, colour) in MARKERS.items()),
    ]
    figure.legend(handles=handles, loc="outside lower center", ncols=len(handles), frameon=False)
    axes.set_title(escape_missing_glyphs(title), parse_math=False)
    return figure


def _get_category(passage: Passage) -> str:
    if not passage.episodes:
        return NO_FIT
    return "passed both ways" if set(passage.verdicts) == {"passed"} else "fits, but was not passed"
