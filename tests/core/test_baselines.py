import numpy as np
import pytest
import torch
from support import HUSKY, build_room, make_short_config, run_training

from husky_coach_core.baselines.ablated import Ablated
from husky_coach_core.baselines.dynamic_window import DynamicWindow
from husky_coach_core.baselines.ir_sim import make_ir_sim_stepper
from husky_coach_core.common.errors import InputError
from husky_coach_core.config import RunConfig
from husky_coach_core.evaluation.rollout import run_policy_episode
from husky_coach_core.geometry import Point, Pose
from husky_coach_core.learners.base import Transition, load_learner_class
from husky_coach_core.task.environment import simulated_env
from husky_coach_core.training.settings import make_config
from husky_coach_core.world.episodes import Episode


def test_the_dynamic_window_drives_round_a_box_and_stops_at_a_wall():
    def get_outcome(box):
        episode = Episode(build_room(box), Pose(-4, 0, 0), Point(4, 0))
        return run_policy_episode(simulated_env(RunConfig()), DynamicWindow(RunConfig()), 0, episode).outcome

    assert (get_outcome((0, -0.3, 0.5, 0.6)), get_outcome((0, -8, 0.5, 8))) == ("success", "timeout")


def test_dagger_learns_to_drive(tmp_path):
    config = make_config(algorithm="dagger", world="simple", steps=1500, validation={"every": 1500, "episodes": 20})
    assert run_training(config, tmp_path).progress.success_rate >= 0.5


def test_dagger_refuses_mere_corrections(tmp_path):
    with pytest.raises(InputError, match="demonstrator"):
        run_training(make_short_config(algorithm="dagger", teacher="lookahead"), tmp_path)


@pytest.mark.parametrize("algorithm", ["sac", "td3"])
def test_the_librarys_learners_follow_the_reward(algorithm):
    torch.manual_seed(0)
    settings = {"net_arch": [32], "batch_size": 32, "learning_rate": 2e-3, "train_freq": 1}
    learner = load_learner_class(algorithm)(make_config(algorithm=algorithm, learner=settings))
    state = np.zeros(learner.encoder.size, np.float32)
    for step in range(500):
        action = learner.act(state, step).clip(-1, 1)
        learner.record(Transition(step, state, action, 5 * (action[0] - action[1]), state, True, False, {}, {}))
        learner.update(step)
    assert learner.policy(torch.tensor(state)[None])[0].tolist() == pytest.approx([1, -1], abs=0.4)


@pytest.mark.parametrize("without", Ablated.Settings.model_fields["without"].annotation.__args__)
def test_each_ablation_changes_what_is_learned(finished_run, tmp_path, without):
    ablated, whole = (
        run_training(make_short_config(algorithm="ablated", learner={"without": without}), tmp_path),
        finished_run[1],
    )
    assert ablated.metrics.rows[-1]["mean_return"] != whole.metrics.rows[-1]["mean_return"]


def test_ir_sim_is_given_the_same_map_and_lidars():
    robot = HUSKY.model_copy(update={"lidars": [lidar.model_copy(update={"beams": 19}) for lidar in HUSKY.lidars]})
    left, right = make_ir_sim_stepper(
        build_room((-1, 2, 1, 3), side=8, resolution=0.1), robot, [(Pose(0, 0, 0), [(0, 0)])]
    )()
    assert (left[9], right[9]) == pytest.approx((2 - 0.25, 4 - 0.25), abs=0.11)
