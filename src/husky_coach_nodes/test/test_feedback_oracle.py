import numpy as np
import pytest
from nav2_msgs.action import ComputePathToPose
from visualization_msgs.msg import Marker, MarkerArray

from husky_coach_core.common.errors import InputError, LinkLostError, UnplannableError
from husky_coach_core.config import RunConfig
from husky_coach_core.geometry import STILL, Pose, Velocity
from husky_coach_core.task.environment import simulated_env
from husky_coach_core.teachers.base import Correction, Situation, make_teacher
from husky_coach_core.world.catalogue import make_episode_source
from husky_coach_nodes.common import names
from husky_coach_nodes.common.messages import from_correction_msg, from_pose_msg, to_correction_msg
from husky_coach_nodes.feedback_oracle import create_lockstep_teacher

Result = ComputePathToPose.Result
NO_POINTS = np.zeros((0, 2), np.float32)


@pytest.fixture
def episode(graph):
    return make_episode_source(graph.config).sample(np.random.default_rng(0))


@pytest.mark.parametrize("name", ["lookahead", "plan", "simulated-human"])
def test_remote_corrections_equal_local_corrections(graph, name):
    graph.set_config(RunConfig(world="simple", teacher=name))
    graph.start_oracle(planner="builtin")
    env, rng, correction_count = simulated_env(graph.config), np.random.default_rng(0), 0
    observation, info = env.reset(seed=0)
    remote, local = graph.create_teacher(), make_teacher(graph.config)
    for teacher in (remote, local):
        teacher.begin(env.episode, 7)
    for step in range(60):
        action = Velocity(*rng.uniform(-0.3, 0.3, 2).tolist())
        situation = Situation(
            step, info["pose"], Velocity(*observation["velocity"].tolist()), observation["points"], action
        )
        observation, *_, info = env.step(action)
        corrections = remote.correct(situation)
        assert corrections == list(local.correct(situation))
        correction_count += len(corrections)
    assert correction_count


def test_absent_sign_survives_message_round_trip():
    late = Correction(step=3, signs=(None, 0), weight=0.25)
    assert from_correction_msg(to_correction_msg(late)) == late


def test_oracle_replans_only_after_path_deviation(graph, episode):
    nav2, _, teacher = graph.start_nav2(), graph.start_oracle(), graph.create_teacher()
    teacher.begin(episode, 0)
    teacher.correct(Situation(0, episode.start, STILL, NO_POINTS, STILL))
    assert len(nav2.requests) == 1
    away = -0.3 * np.sign(np.subtract(episode.goal, episode.start.position))
    strayed = Pose(*(episode.start.position + away), 0.0)
    teacher.correct(Situation(1, strayed, STILL, NO_POINTS, STILL))
    starts = [from_pose_msg(request.start.pose).position for request in nav2.requests]
    assert starts == [episode.start.position, strayed.position]
    assert all(request.use_start and request.goal.header.frame_id == "map" for request in nav2.requests)


@pytest.mark.parametrize("failure", ["hang", "reject", Result.TIMEOUT])
def test_planner_request_is_retried_after_transient_failure(graph, episode, failure):
    nav2, _, teacher = graph.start_nav2(), graph.start_oracle(timeout=3.0), graph.create_teacher()
    nav2.script = [failure]
    teacher.begin(episode, 0)
    assert not nav2.script
    assert teacher.correct(Situation(0, episode.start, STILL, NO_POINTS, STILL))


@pytest.mark.parametrize("code", [Result.NO_VALID_PATH, Result.GOAL_OCCUPIED])
def test_no_path_raises_unplannable_error(graph, episode, code):
    graph.start_nav2().otherwise = code
    graph.start_oracle()
    with pytest.raises(UnplannableError, match="no route to the goal"):
        graph.create_teacher().begin(episode, 0)


def test_planner_timeout_names_the_action(graph, episode):
    nav2, _, teacher = graph.start_nav2(), graph.start_oracle(timeout=2.0), graph.create_teacher()
    teacher.begin(episode, 0)
    nav2.otherwise = "hang"
    with pytest.raises(LinkLostError, match="2 s waiting for Nav2's planner to respond on compute_path_to_pose"):
        teacher.begin(episode, 1)


def test_correction_is_published_as_markers(graph, episode):
    graph.start_oracle(planner="builtin")
    teacher, shown = graph.create_teacher(), []
    graph.client.node.create_subscription(MarkerArray, names.CORRECTIONS, shown.append, 10)
    teacher.begin(episode, 0)
    graph.client.spin_for(0.5)
    (correction,) = teacher.correct(Situation(0, episode.start, STILL, NO_POINTS, Velocity(-1.0, 0.0)))
    graph.client.wait_or_raise("the arrows", lambda: shown, 10)
    faster, turn = shown[0].markers
    assert (faster.action, faster.points[1].x, turn.points[1].y) == (Marker.ADD, 1, correction.signs[1])


def test_human_teacher_is_rejected_in_lockstep(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    with pytest.raises(InputError, match="teacher 'human' needs real time"):
        create_lockstep_teacher(RunConfig(teacher="human"))
