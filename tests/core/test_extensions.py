"""`safe`, `adaptive` and `social`."""

import math
import shutil

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from support import HUSKY, IDEAL_SIMULATION, NO_POINTS, SHORT, build_room, read_results, resume_training, run_training

from husky_coach_core.common.errors import InputError
from husky_coach_core.config import RunConfig
from husky_coach_core.control.policy import Policy
from husky_coach_core.evaluation.rollout import run_policy_episode
from husky_coach_core.features import context, motion
from husky_coach_core.features.compass import COMPASS_SIZE, DIRECTION_COUNT
from husky_coach_core.features.encoder import Featurizer
from husky_coach_core.geometry import Point, Pose, Velocity
from husky_coach_core.learners.base import Transition, load_learner_class
from husky_coach_core.learners.losses.context import compute_kl_divergence
from husky_coach_core.learners.models.context import LATENT_SIZE, Context, InferenceNetwork, Posterior
from husky_coach_core.report.budget import format_budget_summary
from husky_coach_core.report.pictures import draw_run
from husky_coach_core.robot.drivetrain import Drivetrain
from husky_coach_core.task.environment import simulated_env
from husky_coach_core.task.step import Outcome
from husky_coach_core.teachers.base import Situation, make_teacher
from husky_coach_core.training.run_folder import RunFolder
from husky_coach_core.training.settings import make_config
from husky_coach_core.training.trainer import Trainer
from husky_coach_core.world.episodes import Episode, Pedestrian

CONTEXT = Featurizer(context.ContextEncoder(HUSKY))
WORN = Drivetrain(speed_gain=1.2, turn_gain=0.8, imbalance=0.4, delay=0.5, acceleration=0.5, turn_acceleration=0.7)


def start_episode(episode):
    env = simulated_env(RunConfig(simulation=IDEAL_SIMULATION))
    return env, *env.reset(seed=0, options={"episode": episode})


def make_observation(points=NO_POINTS, goal=(4, 0), velocity=(0, 0)):
    return {"points": np.float32(points), "goal": np.float32(goal), "velocity": np.float32(velocity)}


@pytest.mark.parametrize("name", ["safe", "adaptive", "social"])
def test_a_run_resumes_exactly_draws_and_starts_another(name, tmp_path):
    config = make_config(name, **SHORT, learner={"critic_warmup": 20} | ({"dual_warmup": 0} if name == "safe" else {}))
    run_training(config, tmp_path / "whole")
    trainer = Trainer(config)
    with RunFolder.create(tmp_path / "broken", config) as run:
        assert not trainer.train(run, lambda progress: progress.step == 70 and trainer.stop())
    resume_training(tmp_path / "broken")
    assert read_results(tmp_path / "broken") == read_results(tmp_path / "whole")
    assert ("budget.png" in [path.name for path in draw_run(tmp_path / "whole")]) == (name == "safe")
    initial_policy = Trainer(make_config(name, start_from=tmp_path / "whole")).learner.policy
    assert all(
        map(torch.equal, initial_policy.parameters(), resume_training(tmp_path / "whole").learner.policy.parameters())
    )


def test_a_file_extends_a_shipped_config_and_hides_one_of_its_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "left.yaml").write_text("extends: social\npeople: {side: left}")
    config = make_config("left.yaml")
    assert (config.teacher, config.people.count, config.people.side) == ("courteous", (1, 6), "left")
    shutil.copy("left.yaml", "safe")
    assert make_config("safe") == config


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("extends: careful", "must be one of adaptive, jackal, safe, social"),
        ("people: {count: [6, 2]}", "lower end first"),
        ("simulation: {drivetrain: {delay: -1}}", "drivetrain.delay"),
        ("extends: safe\nlearner: {budget: 5}", "learner.budget"),
    ],
)
def test_bad_settings_are_named(tmp_path, text, cause):
    (tmp_path / "bad.yaml").write_text(text)
    with pytest.raises(InputError, match=cause):
        make_config(tmp_path / "bad.yaml")


def test_the_multiplier_follows_the_cost_and_stays_in_its_range():
    config = make_config("safe", learner={"budget": 0.1, "dual_rate": 0.01, "dual_warmup": 0, "max_multiplier": 0.5})
    learner, state = load_learner_class("safe")(config), np.zeros(COMPASS_SIZE, np.float32)

    def after(near, steps):
        for _ in range(steps):
            learner.record(Transition(0, state, state[:2], 0, state, False, False, {}, {"near": near, "collision": 0}))
        return learner.multiplier

    assert [after(1, 2), after(0, 8), after(0, 50), after(1, 50)] == pytest.approx([0.18, 0.1, 0, 0.5])


@pytest.mark.parametrize(("cost", "verdict"), [(0.05, "within"), (0.07, "near"), (0.08, "OVER")])
def test_the_summary_says_whether_the_budget_was_kept(cost, verdict):
    rows = [{"step": 1000, "cost/near": 0.5}, {"step": 60_000, "cost/near": cost}]
    assert format_budget_summary(make_config("safe"), rows).endswith(f"{verdict} the budget of 6%.")


@pytest.mark.parametrize(("steps", "warmup"), [(20, 3000), (20, 0), (60_000, 60_000)])
def test_a_short_run_makes_no_claim_about_its_budget(steps, warmup):
    config = make_config("safe", steps=steps, learner={"dual_warmup": warmup})
    assert format_budget_summary(config, [{"step": steps, "cost/near": 0.0}]).startswith(
        "The run is too short to judge"
    )


@pytest.mark.slow
def test_a_tight_budget_makes_the_shipped_policy_keep_its_distance(tmp_path):
    def near_steps(budget):
        rates = {"budget": budget, "dual_warmup": 0, "dual_rate": 1e-3, "critic_warmup": 500}
        rules = {"validation": {"every": 5000, "episodes": 1}, "episodes": {"near_distance": 0.5}}
        config = make_config("safe", start_from="shipped", steps=5000, learner=rates, **rules)
        run_training(config, tmp_path / str(budget))
        env, policy = simulated_env(config), Policy.load(tmp_path / str(budget))
        # One stuck drive must not decide.
        return sum(min(run_policy_episode(env, policy, seed).near_steps, 15) for seed in range(40))

    assert near_steps(0.005) < 0.8 * near_steps(1.0)


def test_a_drivetrain_answers_late_slowly_and_askew():
    env, *_ = start_episode(Episode(build_room(), Pose(-6, -4, 0), Point(6, 0), WORN))
    velocities = np.array([env.step((0.5, 0.0))[0]["velocity"] for _ in range(10)])
    assert velocities[:4, 0] == pytest.approx([0, 0, 0.06, 0.18], abs=1e-6)  # 1.2 * 0.5 m/s2, from 0.5 s on
    assert velocities[-1] == pytest.approx([0.6, 0.24])
    assert WORN.compute_command(WORN.compute_velocity(Velocity(0.3, -0.7))) == pytest.approx((0.3, -0.7))


def test_the_teacher_drives_a_worn_robot_through_a_door():
    env, observation, info = start_episode(
        Episode(build_room((0, -8, 0.3, 1), (0, 2.6, 0.3, 8)), Pose(-5, -2, 2), Point(5, 0), WORN)
    )
    teacher = make_teacher(RunConfig(teacher="compensating"))
    teacher.begin(env.episode, 0)
    while info.get("outcome", Outcome.RUNNING) is Outcome.RUNNING:
        situation = Situation(0, info["pose"], Velocity(*observation["velocity"].tolist()), observation["points"], None)
        action = teacher.compute_target_action(teacher._predict_situation(situation))
        (correction,) = teacher.correct(Situation(**vars(situation) | {"action": action}))
        assert correction.signs[1] == 0
        observation, *_, info = env.step(action)
    assert info["outcome"] is Outcome.SUCCESS


def test_the_belief_is_a_product_of_gaussians_in_which_empty_steps_have_no_part():
    inference = InferenceNetwork()
    torch.nn.init.zeros_(inference.factors[-1].weight)
    inference.factors[-1].bias.data = torch.tensor(
        [2.0] * LATENT_SIZE + [math.log(math.e - 1)] * LATENT_SIZE
    )  # N(2, 1)
    features = torch.zeros(2, context.ContextEncoder.size)
    features[1, -context.HISTORY_LENGTH :][:3] = 1
    posterior = inference(Context.from_features(features))
    assert (posterior.mean[:, 0].tolist(), posterior.variance[:, 0].tolist()) == ([0, 1.5], [1, 0.25])
    assert compute_kl_divergence(Posterior(torch.ones(1, 2), torch.ones(1, 2))) == 1


def test_a_new_goal_keeps_the_context_and_a_new_robot_does_not(tmp_path):
    run_training(make_config("adaptive", **SHORT), tmp_path)

    def command(speed_gain, **reset):
        policy = Policy.load(tmp_path)
        for _ in range(20):
            policy.act([], (5, 0), (0.5 * speed_gain, 0), applied=(0.5, 0))
        policy.reset(**reset)
        return policy.act([], (1, 0.2), (0, 0))

    assert command(0.6) != command(1.3)
    assert command(0.6, new_robot=True) == command(1.3, new_robot=True)


@settings(max_examples=15)
@given(st.integers(0, 2**32))
def test_a_mirrored_context_is_that_of_the_mirrored_drive(seed):
    steps, encoder, ends = np.random.default_rng(seed).uniform(-1, 1, (8, 2, 2)), context.ContextEncoder(HUSKY), []
    for flip in ((1, 1), (1, -1)):
        CONTEXT.reset(make_observation())
        ends.append([CONTEXT.step(make_observation(velocity=v), command) for v, command in steps * flip][-1])
    newest = slice(COMPASS_SIZE, None)
    mirrored, expected = encoder.mirror_features(torch.tensor(ends[0])[None])[0].numpy(), ends[1]
    assert mirrored[newest].reshape(context.SERIES_COUNT, -1)[:, :8] == pytest.approx(
        expected[newest].reshape(context.SERIES_COUNT, -1)[:, :8]
    )


def compute_motion_features(pedestrians, command, side_sign=1.0, steps=10):
    """The last features of a short drive among pillars."""
    world = build_room((2, 2.5, 2.4, 2.9), (2, -2.9, 2.4, -2.5))
    env, observation, _ = start_episode(Episode(world, Pose(-2, 0, 0), Point(6, 0), pedestrians=pedestrians))
    features = Featurizer(motion.MotionEncoder(HUSKY, side_sign))
    features.reset(observation)
    return [features.step(env.step(command)[0], command) for _ in range(steps)][-1]


def get_motion_rows(features):
    return features[COMPASS_SIZE : COMPASS_SIZE + motion.ROW_COUNT * DIRECTION_COUNT].reshape(
        motion.ROW_COUNT, DIRECTION_COUNT
    )


@pytest.mark.parametrize("command", [(0, 0), (1, 0), (0.5, 1), (0, -1)])
def test_the_robots_own_motion_moves_nothing(command):
    assert not get_motion_rows(compute_motion_features((), command)).any()


def test_an_oncoming_person_is_met_ahead_and_the_hand_says_which_side_is_wrong():
    walker = Pedestrian(np.array([(4.5, 0.0), (-7, 0.0)]), 1.0, gives_way=False)
    right, left = (compute_motion_features((walker,), (0.5, 0), side_sign) for side_sign in (1.0, -1.0))
    meeting, _, passing, overtaking, _, here = get_motion_rows(right)
    assert (here.argmax(), meeting[0] > 0.4, meeting[10] < 0.1, overtaking[0] < 0.01) == (0, True, True, True)
    assert passing[3] > 5 * passing[-3]
    mirrored = motion.MotionEncoder(HUSKY, 1.0).mirror_features(torch.tensor(right)[None])[0].numpy()
    assert mirrored[COMPASS_SIZE:] == pytest.approx(left[COMPASS_SIZE:], abs=0.3)
    assert get_motion_rows(left)[2, -3] > 5 * get_motion_rows(left)[2, 3]
