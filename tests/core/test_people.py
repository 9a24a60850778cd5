"""Walking people, the norms, and the score of sides."""

import math

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from support import HUSKY, IDEAL_SIMULATION, build_footprint, build_room

from husky_coach_core.config import RunConfig
from husky_coach_core.evaluation.encounters import find_passing_sides
from husky_coach_core.geometry import Point, Pose, Velocity
from husky_coach_core.sensing.people import transform_people
from husky_coach_core.task.environment import simulated_env
from husky_coach_core.task.norms import violates_norm
from husky_coach_core.task.step import Outcome
from husky_coach_core.teachers.base import Situation, make_teacher
from husky_coach_core.world.episodes import Episode, NoSpaceError, Pedestrian

HALL = build_room()


def reset_env(*pedestrians, start=(-6, 0, 0), **config):
    env = simulated_env(RunConfig(simulation=IDEAL_SIMULATION, **config))
    episode = Episode(HALL, Pose(*start), Point(6, 0), pedestrians=pedestrians)
    return env, *env.reset(seed=0, options={"episode": episode})


def make_oncoming(y=0.0, **behaviour):
    return Pedestrian(np.array([(6, y), (-7.5, y)]), 0.9, **behaviour)


def test_a_person_is_seen_as_a_disc_that_hides_the_wall():
    _, observation, _ = reset_env(Pedestrian(np.array([(3.0, 0.0)]), 1.0), start=(0, 0, 0))
    ahead = observation["points"][(abs(observation["points"][:, 1]) < 0.15) & (observation["points"][:, 0] > 0)]
    assert len(ahead) > 4
    assert np.hypot(*(ahead - (3, 0)).T) == pytest.approx(0.25, abs=0.04)


def test_legs_swing_inside_the_body_and_stay_visible_when_the_person_stops():
    env, *_ = reset_env(make_oncoming(has_legs=True, gives_way=False, yield_delay=60), start=(0, 0, 0))
    leg_offsets = []
    for _ in range(50):
        observation, *_, info = env.step((0, 0))
        offsets = observation["points"] - info["people"][0, :2]
        offsets = offsets[np.hypot(*offsets.T) < 1]
        assert np.hypot(*offsets.T).max() < 0.29
        leg_offsets += [offsets[offsets[:, 1] > 0, 0].mean()] if (offsets[:, 1] > 0).any() else []
    assert np.ptp(leg_offsets) > 0.2
    assert 0.15 <= env.sensor_data.clearance < 0.35
    assert info["people"][0, 1:] == pytest.approx([0, 0, 0], abs=1e-9)
    assert abs(offsets[:, 1]) == pytest.approx(0.1, abs=0.08)


@pytest.mark.parametrize(("gives_way", "outcome"), [(True, Outcome.SUCCESS), (False, Outcome.COLLISION)])
def test_only_some_give_way_to_a_robot_that_drives_straight_at_them(gives_way, outcome):
    (env, *_), ended = reset_env(make_oncoming(gives_way=gives_way)), False
    while not ended:
        *_, terminated, truncated, info = env.step((0.6, 0))
        ended = terminated or truncated
    assert info["outcome"] is outcome
    assert env.sensor_data.person_contact == (not gives_way)


@settings(max_examples=12)
@given(st.integers(0, 2**32), st.sampled_from(["mixed", "passing", "overtaking", "crossing", "crowd"]))
def test_people_keep_walking_and_never_into_a_wall_or_a_standing_robot(seed, scene):
    env = simulated_env(RunConfig(people={"count": 6, "scene": scene, "stubborn": 0.5}))
    info = env.reset(seed=seed)[1]
    tracks = np.array([info["people"], *(env.step((0, 0))[4]["people"] for _ in range(120))])
    positions = tracks[..., :2].reshape(-1, 2)
    assert tracks.shape[1] == 6
    assert env.episode.world.get_clearance(positions).min() >= 0.25
    assert shapely.distance(build_footprint(info["pose"]), shapely.points(positions)).min() > 0.25
    assert np.hypot(*tracks[..., 2:].T).max() <= 1.2
    assert np.hypot(*tracks[-30:, :, 2:].T).mean() > 0.15
    env.reset(seed=seed)
    assert np.array_equal(env.step((0, 0))[4]["people"], tracks[1])


def test_too_many_people_for_the_map_are_refused():
    env = simulated_env(RunConfig(people={"count": 50, "scene": "passing", "radius": 0.6}))
    with pytest.raises(NoSpaceError, match="no room for 50 people"):
        env.reset(seed=0, options={"episode": Episode(build_room(side=8), Pose(-3, 0, 0), Point(3, 0))})


@pytest.mark.parametrize(
    ("person", "wrong"),
    [
        ((3, -0.5, -1, 0), True),  # oncoming, on the right
        ((3, 0.5, -1, 0), False),
        ((6, -0.5, -1, 0), False),
        ((2, 0.5, 0.4, 0), True),  # being overtaken, on the left
        ((2, -0.5, 0.4, 0), False),
        ((2, 0.5, 1.5, 0), False),
        ((0.5, 1.5, 0, -1), True),  # crossing from the left, behind the robot
        ((2, 0.5, 0, -1), False),
        ((3, -0.5, 0, 0), False),
    ],
)
def test_the_norms_and_their_mirror_images(person, wrong):
    x, y, vx, vy = map(float, person)
    assert violates_norm((x, y, vx, vy), 1.0, 8.0, 1.0) is wrong
    assert violates_norm((x, -y, vx, -vy), 1.0, 8.0, -1.0) is wrong
    assert not violates_norm((x, y, vx, vy), 1.0, 2.0, 1.0)  # near the goal


def test_people_are_turned_into_the_robots_frame():
    assert transform_people(np.array([[0.0, 3, 1, 0]]), (1.0, 1.0, math.pi / 2))[0] == pytest.approx([2, 1, 0, -1])


@pytest.mark.parametrize(("side", "penalty"), [("right", -0.1), ("left", 0)])
def test_the_reward_takes_its_hand_from_the_config(side, penalty):
    env, *_ = reset_env(make_oncoming(-1.0), start=(1.5, 0, 0), reward="social", people={"side": side})
    assert env.step((0, 0))[4]["reward_terms"]["norm"] == penalty


@pytest.mark.parametrize("y", [-0.4, 0.0, 0.4])
@pytest.mark.parametrize("side", ["right", "left"])
def test_the_teacher_passes_a_stubborn_person_on_the_chosen_side(side, y):
    env, observation, info = reset_env(make_oncoming(y, gives_way=False))
    teacher, poses, people = make_teacher(RunConfig(teacher="courteous", people={"side": side})), [], []
    teacher.begin(env.episode, 0)
    while info.get("outcome", Outcome.RUNNING) is Outcome.RUNNING:
        poses.append(info["pose"])
        people.append(info["people"])
        velocity = Velocity(*observation["velocity"].tolist())
        situation = Situation(0, info["pose"], velocity, observation["points"], velocity, people=info["people"])
        observation, *_, info = env.step(teacher.compute_target_action(situation))
    level = next(pose for pose, (person,) in zip(poses, people, strict=True) if pose.x > person[0])
    assert info["outcome"] is Outcome.SUCCESS
    assert (y - level.y) * (1 if side == "right" else -1) > HUSKY.width / 2 + 0.25 + 0.2


@given(st.floats(-math.pi, math.pi), st.sampled_from([-1, 1]))
def test_a_meeting_is_scored_once_by_the_side_kept(heading, swerve):
    frame, steps = Pose(2, -1, heading), np.arange(40)
    positions = frame.to_outer(np.column_stack([0.2 * steps, swerve * np.clip(0.1 * (steps - 12), 0, 1)]))
    walked = frame.to_outer(np.column_stack([9 - 0.2 * steps, 0 * steps]))
    people = [np.array([[x, y, -math.cos(heading), -math.sin(heading)]]) for x, y in walked]
    assert find_passing_sides([Pose(x, y, heading) for x, y in positions], people) == [swerve < 0]
    assert find_passing_sides([frame] * 40, people) == []
