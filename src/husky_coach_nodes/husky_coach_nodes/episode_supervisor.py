"""The node that serves the core's navigation task on a simulated or real robot."""

from contextlib import closing

from husky_coach_interfaces.srv import ResetEpisode, StepEpisode
from rclpy.lifecycle import LifecycleState, TransitionCallbackReturn

from husky_coach_core.common.errors import InputError, LinkLostError
from husky_coach_core.config import NavigationSettings
from husky_coach_core.config.robot_file import DriverSettings, TeachingSettings
from husky_coach_core.control.expert import EXPERT
from husky_coach_core.task.environment import NavigationEnv
from husky_coach_nodes.common import messages, names
from husky_coach_nodes.common.background_node import BackgroundNode
from husky_coach_nodes.common.faults import NotReadyError
from husky_coach_nodes.common.managed_node import ManagedNode
from husky_coach_nodes.common.parameters import ParameterSection, forward_planner_settings
from husky_coach_nodes.common.run_config import HUMAN_TEACHER, read_config, require_same_settings
from husky_coach_nodes.hardware.driver import RobotDriver
from husky_coach_nodes.hardware.planner_loader import load_planner
from husky_coach_nodes.simulation.environment import SIMULATOR_TIMEOUTS, SIMULATORS, create_lockstep_env
from husky_coach_nodes.training.live_robot import LiveEnv, LiveRobot

LIVE = "none"


class EpisodeSupervisor(ManagedNode):
    """Serves `episode/reset` and `episode/step`."""

    def __init__(self) -> None:
        super().__init__("episode_supervisor", SIMULATOR_TIMEOUTS)
        self._config_file = self.declare("config", "", "A run's config.yaml: the world, robot, reward and rules.")
        self._simulator = self.declare_choice(
            "simulator",
            (*SIMULATORS, LIVE),
            f"The simulator. With '{LIVE}', the robot runs in real time behind the guard.",
        )
        self._driver_parameters = ParameterSection(self, DriverSettings)
        self._navigation_parameters = ParameterSection(self, NavigationSettings)
        self._teaching_parameters = ParameterSection(self, TeachingSettings)
        self._driver: RobotDriver | None = None

    def configure(self) -> None:
        self._config = read_config(self._config_file())
        live, self._last_wait_reason = self._simulator() == LIVE, ""
        if live != (self._config.teacher == HUMAN_TEACHER):
            raise InputError(
                f"teacher '{HUMAN_TEACHER}' and simulator '{LIVE}' require each other: other teachers need lockstep"
            )
        self._env = self._create_live_env() if live else self._create_lockstep_env()
        self._in_episode = False
        self.create_managed_service(ResetEpisode, names.RESET, self._reset)
        self.create_managed_service(StepEpisode, names.STEP, self._step)

    def on_deactivate(self, state: LifecycleState) -> TransitionCallbackReturn:
        if self._driver:
            self._driver.stop()
        return super().on_deactivate(state)

    def _create_lockstep_env(self) -> NavigationEnv:
        stamped = self._driver_parameters.read().stamped_commands
        return create_lockstep_env(self.open_sync_client(), self._config, self._simulator(), stamped=stamped)

    def _create_live_env(self) -> NavigationEnv:
        background = self.resources.enter_context(closing(BackgroundNode(self, "driver")))
        driver, teaching = self._driver_parameters.read(), self._teaching_parameters.read()
        # Only the planner's guard and speed limits are used: the commands come from the learner.
        planner = load_planner(EXPERT, self._config.robot, driver, self._navigation_parameters.read())
        robot = LiveRobot(background, planner, driver, teaching)
        self._driver = robot.driver
        self.resources.enter_context(forward_planner_settings(self, robot.driver.update_settings))
        return LiveEnv(background, self._config, robot, teaching.goals)

    def _reset(self, request: ResetEpisode.Request) -> ResetEpisode.Response:
        require_same_settings(request.settings, self._config, self.get_name())
        self._in_episode = False
        try:
            observation, info = self._env.reset(seed=request.seed)
        except NotReadyError as error:
            if str(error) != self._last_wait_reason:
                self._last_wait_reason = str(error)
                self.get_logger().info(f"standing: {error}")
            raise
        self._in_episode, self._last_wait_reason = True, ""
        return ResetEpisode.Response(
            episode=messages.to_episode_msg(self._env.episode),
            observation=messages.to_observation_msg(observation),
            pose=messages.to_pose2d_msg(info["pose"]),
            people=messages.to_float_array(info["people"]),
        )

    def _step(self, request: StepEpisode.Request) -> StepEpisode.Response:
        if not self._in_episode:  # this node was restarted during the client's episode
            raise LinkLostError(f"{self.get_name()} has no episode in progress: call {names.RESET} first")
        self._in_episode = False
        observation, reward, terminated, truncated, info = self._env.step(messages.from_velocity_msg(request.command))
        self._in_episode = not (terminated or truncated)
        return StepEpisode.Response(
            observation=messages.to_observation_msg(observation),
            pose=messages.to_pose2d_msg(info["pose"]),
            people=messages.to_float_array(info["people"]),
            applied=messages.to_velocity_msg(info["applied"]),
            outcome=info["outcome"].value,
            reward=reward,
            terminated=terminated,
            truncated=truncated,
            reward_terms=messages.to_named_values_msg(info["reward_terms"]),
            costs=messages.to_named_values_msg(info["costs"]),
        )
