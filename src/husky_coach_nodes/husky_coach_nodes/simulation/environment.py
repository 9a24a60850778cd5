"""The core's navigation task on a simulator that runs in lockstep."""

from collections.abc import Callable

from husky_coach_core.config import RunConfig
from husky_coach_core.simulation.robot import Robot
from husky_coach_core.task.environment import NavigationEnv
from husky_coach_core.world.catalogue import load_fixed_world, make_episode_source
from husky_coach_nodes.common import names
from husky_coach_nodes.common.commands import CommandPublisher
from husky_coach_nodes.common.sync_client import SyncClient, Timeouts
from husky_coach_nodes.common.visualization import VisualizedEnv
from husky_coach_nodes.simulation.builtin import BuiltinRobot
from husky_coach_nodes.simulation.gazebo import GazeboRobot

SIMULATORS: dict[str, Callable[[SyncClient, RunConfig, CommandPublisher], Robot]] = {
    "gazebo": GazeboRobot,
    "builtin": BuiltinRobot,
}
SIMULATOR_TIMEOUTS = Timeouts(startup=120.0, response=10.0)


def create_lockstep_env(
    client: SyncClient, config: RunConfig, simulator: str, *, stamped: bool = True
) -> NavigationEnv:
    """All episodes are on one world, because Gazebo cannot replace its walls."""
    robot = SIMULATORS[simulator](client, config, CommandPublisher(client.node, stamped=stamped))
    episodes = make_episode_source(config, load_fixed_world(config, config.seed))
    return VisualizedEnv(config, robot, episodes, client.node, names.MAP_FRAME)
