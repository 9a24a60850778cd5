"""The node that computes corrections with a teacher on Nav2's plans, or reads them from a gamepad."""

from contextlib import closing

from husky_coach_interfaces.srv import BeginTeaching, Correct

from husky_coach_core.common.errors import InputError, LinkLostError
from husky_coach_core.config import RunConfig
from husky_coach_core.config.robot_file import TeachingSettings
from husky_coach_core.task.step import Outcome
from husky_coach_core.teachers.base import InteractiveTeacher, Situation, Teacher, make_teacher
from husky_coach_core.world.catalogue import load_fixed_world
from husky_coach_core.world.grid import World
from husky_coach_core.world.planner import Planner
from husky_coach_nodes.common import messages, names
from husky_coach_nodes.common.managed_node import ManagedNode
from husky_coach_nodes.common.parameters import ParameterSection
from husky_coach_nodes.common.run_config import HUMAN_TEACHER, read_config, require_same_settings
from husky_coach_nodes.common.sync_client import Timeouts
from husky_coach_nodes.common.visualization import CorrectionVisualizer
from husky_coach_nodes.training.gamepad import GamepadTeacher
from husky_coach_nodes.training.nav2_planner import Nav2Planner


def create_lockstep_teacher(config: RunConfig, planner: Planner | None = None) -> Teacher:
    """Create the configured teacher. Raises InputError for one that needs real time."""
    teacher = make_teacher(config, planner)
    if isinstance(teacher, InteractiveTeacher):
        raise InputError(f"teacher '{config.teacher}' needs real time, and the simulation here runs in lockstep")
    return teacher


class FeedbackOracle(ManagedNode):
    """Serves `teacher/begin` and `teacher/correct`."""

    def __init__(self) -> None:
        super().__init__("feedback_oracle", Timeouts(startup=120.0, response=10.0))
        self._config_file = self.declare("config", "", "A run's config.yaml: the teacher, robot and world.")
        self._planner = self.declare_choice("planner", ("nav2", "builtin"), "Where the teacher's plans come from.")
        self._teaching_parameters = ParameterSection(self, TeachingSettings)

    def configure(self) -> None:
        self._config = config = read_config(self._config_file())
        client = self.open_sync_client()
        self._world: World | None
        self._teacher: Teacher
        if config.teacher == HUMAN_TEACHER:
            self._world, frame = None, names.ODOMETRY_FRAME
            self._teacher = GamepadTeacher(client, config, self._teaching_parameters.read())
        else:
            self._world, frame = load_fixed_world(config, config.seed), names.MAP_FRAME
            planner = self.resources.enter_context(closing(Nav2Planner(client))) if self._planner() == "nav2" else None
            self._teacher = create_lockstep_teacher(config, planner)
        self._visualizer = CorrectionVisualizer(client.node, frame)
        self._in_episode = False
        self.create_managed_service(BeginTeaching, names.BEGIN_TEACHING, self._begin)
        self.create_managed_service(Correct, names.CORRECT, self._correct)

    def _begin(self, request: BeginTeaching.Request) -> BeginTeaching.Response:
        require_same_settings(request.settings, self._config, self.get_name())
        self._in_episode = False
        self._teacher.begin(messages.from_episode_msg(request.episode, self._world), request.seed)
        self._in_episode = True
        return BeginTeaching.Response()

    def _correct(self, request: Correct.Request) -> Correct.Response:
        if not self._in_episode:  # this node was restarted during the client's episode
            raise LinkLostError(f"{self.get_name()} has no episode in progress: call {names.BEGIN_TEACHING} first")
        if request.outcome not in list(Outcome):
            raise InputError(f"unknown outcome '{request.outcome}': choose from {', '.join(Outcome)}")
        situation = Situation(
            step=request.step,
            pose=messages.from_pose2d_msg(request.pose),
            velocity=messages.from_velocity_msg(request.velocity),
            points=messages.from_points_msg(request.points),
            action=messages.from_velocity_msg(request.action),
            outcome=Outcome(request.outcome),
            people=messages.from_people_msg(request.people),
        )
        corrections = self._teacher.correct(situation)
        self._visualizer.show(situation.pose, corrections)
        return Correct.Response(corrections=[messages.to_correction_msg(correction) for correction in corrections])
