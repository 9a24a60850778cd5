"""`Policy`: any policy file behind one interface of points, a goal and a velocity."""

from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

from husky_coach_core.policy.end_to_end import EndToEndPolicy
from husky_coach_core.policy.runtime import PolicyFile

if TYPE_CHECKING:
    from husky_coach_core.control.point_driver import PointDriver


class Policy(PolicyFile):
    """Call `reset` at each new goal, and `act` once per control period."""

    def __init__(self, model: bytes, source: object = "policy") -> None:
        super().__init__(model, source)
        self._driver = EndToEndPolicy(self) if self.is_end_to_end else _make_point_driver(self)

    def reset(self, *, new_robot: bool = False) -> None:
        """Forget the route. What was inferred about the robot is kept, unless `new_robot`."""
        self._driver.reset(new_robot=new_robot)

    def act(
        self, points: ArrayLike, goal: ArrayLike, velocity: ArrayLike, applied: ArrayLike | None = None
    ) -> tuple[float, float]:
        """(v, w) for (N, 2) `points` and an (x, y) `goal` in `base_link`, at the measured (v, w) `velocity`.

        `applied` is the last command really sent, where that was not this policy's own.
        """
        return self._driver.act(points, goal, velocity, applied)


def _make_point_driver(file: PolicyFile) -> "PointDriver":
    """Imported here, so that an end-to-end policy does not load Numba."""
    from husky_coach_core.control.point_driver import PointDriver

    return PointDriver(file)
