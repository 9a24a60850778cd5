"""The robot, its lidar points and its goal, seen from above."""

import numpy as np
from PIL import Image, ImageColor, ImageDraw, ImageFont

from husky_coach_core.config import RobotConfig
from husky_coach_core.geometry import NOBODY, Floats, Point, Pose
from husky_coach_core.world.grid import World

PALETTE = {
    "floor": "#ffffff",
    "obstacle": "#39404a",
    "view": "#e3eefa",
    "point": "#ef4b3c",
    "trail": "#3b82d6",
    "goal": "#1b9e77",
    "person": "#8e44ad",
    "body": "#f6c61b",
    "wheel": "#111111",
}
COLOUR_INDICES = {name: index for index, name in enumerate(PALETTE)}


class SceneRenderer:
    """A square view that holds all of `positions` and `border` metres around them, drawn in a fixed palette."""

    def __init__(
        self,
        world: World | None,
        robot: RobotConfig,
        positions: Floats,
        pixels: int,
        border: float = 3.0,
        person_radius: float = 0.25,
    ) -> None:
        side = float(np.ptp(positions, axis=0).max()) + 2 * border
        left, bottom = (positions.min(axis=0) + positions.max(axis=0) - side) / 2
        self._robot, self._scale, self._top_left = robot, pixels / side, (left, bottom + side)
        self._person_radius = person_radius * self._scale
        self._font = ImageFont.load_default(pixels // 26)
        self._background = Image.new("P", (pixels, pixels), COLOUR_INDICES["floor"])
        self._background.putpalette([part for colour in PALETTE.values() for part in ImageColor.getrgb(colour)])
        self._walls = Image.new("1", (pixels, pixels))
        if world:
            offsets = (np.arange(pixels) + 0.5) / self._scale
            columns = ((left + offsets - world.origin.x) // world.resolution).astype(int)
            rows = ((bottom + side - offsets - world.origin.y) // world.resolution).astype(int)
            blocked = world.blocked.take(rows, axis=0, mode="clip").take(columns, axis=1, mode="clip")
            self._walls = Image.fromarray(blocked)

    def draw(
        self, pose: Pose, points: Floats, goal: Point, trail: Floats, caption: str = "", people: Floats = NOBODY
    ) -> Image.Image:
        """Everything is in the world's frame."""
        image = self._background.copy()
        canvas = ImageDraw.Draw(image)
        hits, (target,) = self._to_pixels(points), self._to_pixels(np.array([goal]))
        if len(hits) > 2:
            x, y = (points - pose.position).T
            canvas.polygon([hits[index] for index in np.arctan2(y, x).argsort()], COLOUR_INDICES["view"])
        image.paste(COLOUR_INDICES["obstacle"], mask=self._walls)
        for x, y in hits:
            canvas.rectangle((x - 1, y - 1, x + 1, y + 1), COLOUR_INDICES["point"])
        canvas.line(self._to_pixels(trail), COLOUR_INDICES["trail"], 3)
        canvas.circle(target, 0.3 * self._scale, COLOUR_INDICES["goal"])
        for position, heading in zip(
            self._to_pixels(people[:, :2]), self._to_pixels(people[:, :2] + 0.6 * people[:, 2:]), strict=True
        ):
            canvas.line([position, heading], COLOUR_INDICES["person"], 2)
            canvas.circle(position, self._person_radius, COLOUR_INDICES["person"])
        self._draw_robot(canvas, pose)
        if caption:
            left, top, right, bottom = canvas.textbbox((10, 8), caption, self._font)
            canvas.rectangle((left - 4, top - 4, right + 4, bottom + 4), COLOUR_INDICES["floor"])
            canvas.text((10, 8), caption, COLOUR_INDICES["wheel"], self._font)
        return image

    def _draw_robot(self, canvas: ImageDraw.ImageDraw, pose: Pose) -> None:
        """The footprint, with an arrow along the heading."""
        corners = np.array(self._robot.corners)
        arrow = np.array([(0.85, 0), (0.25, 0.4), (0.25, -0.4)]) * corners.max(axis=0)
        canvas.polygon(self._to_pixels(pose.to_outer(corners)), COLOUR_INDICES["body"], COLOUR_INDICES["wheel"])
        canvas.polygon(self._to_pixels(pose.to_outer(arrow)), COLOUR_INDICES["wheel"])

    def _to_pixels(self, positions: Floats) -> list[tuple[float, float]]:
        return [(x, y) for x, y in ((positions - self._top_left) * (self._scale, -self._scale)).tolist()]
