import math

import numpy as np
import pytest
from support import NO_POINTS, build_room

from husky_coach_core.common.errors import UnplannableError
from husky_coach_core.geometry import STILL, Point, Pose, Velocity
from husky_coach_core.task.environment import simulated_env
from husky_coach_core.teachers.base import Correction, Situation, make_teacher
from husky_coach_core.teachers.reaction import assign_credit
from husky_coach_core.training.settings import make_config
from husky_coach_core.world.episodes import Episode

EASTWARDS = Episode(build_room(), Pose(0, 0, 0), Point(6, 0))


class StraightPlanner:
    def __init__(self):
        self.starts = []

    def plan(self, episode, start):
        self.starts.append(start)
        return np.linspace(start, episode.goal, 241)


def start_teacher(planner=None, **options):
    teacher = make_teacher(make_config(**options), planner or StraightPlanner())
    teacher.begin(EASTWARDS, 0)
    return teacher


def get_signs(teacher, action, pose=(0, 0, 0), velocity=STILL, points=NO_POINTS):
    (correction,) = teacher.correct(Situation(7, Pose(*pose), Velocity(*velocity), points, Velocity(*action)))
    assert correction.step == 7
    return correction.signs


@pytest.mark.parametrize(
    ("algorithm", "pose", "action", "expected"),
    [
        ("dcoach", (0, 0, 0), (1, 0), (1, 0)),  # 0.375 - 0.2 m, and no bearing
        ("dcoach", (0, 0, 0), (1, 0.125), (1, -1)),  # 0 - 0.025 rad, over table 4.3's 0.02
        ("hybrid", (0, 0, 0), (1, 0.125), (1, 0)),  # but under table 4.4's 0.028
        ("dcoach", (0, 0, -0.1), (0, 0.45), (1, 0)),  # 0.1 - 0.09 rad
        ("dcoach", (0, 0, -0.1), (0, 0.35), (1, 1)),  # 0.1 - 0.07 rad
        ("dcoach", (5.9, 0, 0), (1, 0), (-1, 0)),  # the goal is 0.1 m away
        ("dcoach", (5.9, 0, 0), (0.52, 0), (0, 0)),
    ],
)
def test_the_plan_teacher_matches_values_worked_by_hand(algorithm, pose, action, expected):
    teacher = start_teacher(algorithm=algorithm)
    get_signs(teacher, action, (pose[0] / 2, 0, 0))
    assert get_signs(teacher, action, pose) == expected


def test_the_lookahead_teacher_says_which_way_an_action_is_off():
    teacher = start_teacher()
    assert get_signs(teacher, (0.99, 0.1)) == (0, 0)
    assert get_signs(teacher, (0.9, 0.1)) == (1, 0)  # the way is clear
    assert get_signs(teacher, (0.8, 0.2)) == (1, -1)
    assert get_signs(teacher, (0.5, 0), pose=(0, 0, -math.pi / 2)) == (-1, 1)


def test_the_lookahead_teacher_brakes_for_what_is_not_on_the_plan():
    wall = np.column_stack([np.full(41, 1.3), np.linspace(-2, 2, 41)]).astype(np.float32)
    assert get_signs(start_teacher(), (1, 0), velocity=(1, 0), points=wall)[0] == -1


def test_the_lookahead_teacher_does_not_let_the_robot_creep_into_a_wall():
    wall = np.column_stack([np.full(41, 0.55), np.linspace(-2, 2, 41)]).astype(np.float32)
    assert [get_signs(start_teacher(), (v, 0), points=wall)[0] for v in (0, 0.12)] == [0, -1]


def test_a_teacher_replans_only_when_the_robot_strays():
    planner = StraightPlanner()
    teacher = start_teacher(planner)
    get_signs(teacher, STILL, pose=(1, 0.1, 0))
    get_signs(teacher, STILL, pose=(2, 0.5, 0))
    assert planner.starts == [(0, 0), (2, 0.5)]


def test_an_unreachable_goal_is_reported():
    with pytest.raises(UnplannableError):
        make_teacher(make_config()).begin(Episode(build_room((2, -8, 3, 8)), Pose(0, 0, 0), Point(6, 0)), 0)


def test_the_lookahead_teacher_drives_to_its_goals():
    config = make_config()
    env, teacher = simulated_env(config), make_teacher(config)
    for seed in range(40):
        (observation, info), ended = env.reset(seed=seed), False
        teacher.begin(env.episode, seed)
        while not ended:
            command = teacher.compute_command(info["pose"], Velocity(*observation["velocity"]), observation["points"])
            observation, _, ended, cut, info = env.step(command)
            assert not cut
        assert info["outcome"] == "success"


def test_a_press_is_shared_among_the_steps_reacted_to():
    assert assign_credit(10, (0, -1), 0.2) == [Correction(step, (None, -1), 0.25) for step in (9, 8, 7, 6)]
    assert assign_credit(10, (0, 0), 0.2) == []


def test_the_simulated_human_is_sparse_late_and_sometimes_wrong():
    teacher, presses = start_teacher(teacher="simulated-human"), []
    for step in range(20_000):
        action = Velocity(0, 0) if step % 5 == 0 else Velocity(1, 0)  # only every fifth step needs "faster"
        if corrections := teacher.correct(Situation(step, Pose(0, 0, 0), STILL, NO_POINTS, action)):
            presses.append((step % 5, *corrections[0].signs))
    lags, faster, more_left = zip(*presses, strict=True)
    assert len(presses) / 4000 == pytest.approx(0.15, abs=0.02)
    assert set(lags) == {1, 2, 3, 4}
    assert faster.count(-1) / len(presses) == pytest.approx(0.1, abs=0.04)
    assert set(more_left) == {None}
