"""The core's Teacher, implemented by the services of `feedback_oracle`."""

from husky_coach_interfaces.srv import BeginTeaching, Correct

from husky_coach_core.config import RunConfig
from husky_coach_core.teachers.base import Correction, Situation
from husky_coach_core.world.episodes import Episode
from husky_coach_nodes.common import messages, names
from husky_coach_nodes.common.run_config import TEACHER_SECTIONS, serialize_sections
from husky_coach_nodes.common.sync_client import SyncClient
from husky_coach_nodes.training.node_client import NodeClient


class RemoteTeacher:
    """Corrections are computed by the oracle."""

    def __init__(self, client: SyncClient, config: RunConfig) -> None:
        self._oracle = NodeClient(
            client, "feedback_oracle", {names.BEGIN_TEACHING: BeginTeaching, names.CORRECT: Correct}
        )
        self._settings = serialize_sections(config, TEACHER_SECTIONS)

    def begin(self, episode: Episode, seed: int) -> None:
        """Raises UnplannableError if the episode has no path."""
        request = BeginTeaching.Request(episode=messages.to_episode_msg(episode), seed=seed, settings=self._settings)
        self._oracle.call(names.BEGIN_TEACHING, request)

    def correct(self, situation: Situation) -> list[Correction]:
        """The corrections that are available after this step."""
        request = Correct.Request(
            step=situation.step,
            pose=messages.to_pose2d_msg(situation.pose),
            velocity=messages.to_velocity_msg(situation.velocity),
            points=messages.to_float_array(situation.points),
            people=messages.to_float_array(situation.people),
            action=messages.to_velocity_msg(situation.action),
            outcome=situation.outcome.value,
        )
        return [
            messages.from_correction_msg(message) for message in self._oracle.call(names.CORRECT, request).corrections
        ]
