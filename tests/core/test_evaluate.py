"""`husky-coach evaluate`, and the episodes that it runs through the LocalPlanner."""

import csv
import hashlib
import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support import build_room

from husky_coach_core.config import PlannerSettings, TaskConfig
from husky_coach_core.control.policy import Policy
from husky_coach_core.control.status import PlannerStatus, StatusReport
from husky_coach_core.evaluation.evaluator import Evaluator
from husky_coach_core.evaluation.planner_rollout import run_planner_episode
from husky_coach_core.evaluation.setup import make_setup
from husky_coach_core.evaluation.timeouts import compute_timeout
from husky_coach_core.geometry import Point, Pose
from husky_coach_core.policy.runtime import UNSEALED, policy_path
from husky_coach_core.task.environment import simulated_env
from husky_coach_core.task.step import Outcome
from husky_coach_core.world.episodes import Episode
from husky_coach_core.world.map_file import save_map

# A 0.9 m door at the origin, and a closed cupboard in the top right corner.
OFFICE = build_room((-0.1, -9, 0.1, -0.45), (-0.1, 0.45, 0.1, 9), (2, 2, 2.1, 9), (2, 2, 9, 2.1), side=8)
HEADER = "name,map,start_x,start_y,start_yaw,goal_x,goal_y,timeout\n"


class RecordingPlanner:
    """Drives on an arc, records its inputs, and aborts after `step_count` commands."""

    settings = PlannerSettings()

    def __init__(self, step_count):
        self.step_count, self.scans, self.calls = step_count, [], []

    def reset(self):
        self.calls.clear()

    def add_scan(self, lidar_index, scan, pose, timestamp):
        self.scans.append((lidar_index, timestamp))

    def compute_velocity_command(self, pose, velocity, goal, timestamp, path=None):
        self.calls.append((pose, goal, path))
        return 0.3, 0.5

    def get_report(self):
        return StatusReport(PlannerStatus.NO_PROGRESS, "no progress", has_failed=len(self.calls) >= self.step_count)


def write_suite(*rows):
    save_map(OFFICE, Path("office.yaml"))
    Path("suite.csv").write_text(HEADER + "\n".join(rows))


def write_policy(old, new):
    """The shipped policy with `old` replaced in its metadata by `new`, which has the same length."""
    digest = Policy.load().description["sha256"].encode()
    model = policy_path("shipped").read_bytes().replace(digest, UNSEALED.encode()).replace(old.encode(), new.encode())
    Path("policy.onnx").write_bytes(model.replace(UNSEALED.encode(), hashlib.sha256(model).hexdigest().encode()))


def test_the_goal_and_the_path_stay_right_while_odometry_drifts():
    env, planner = simulated_env(TaskConfig(simulation={"odometry_drift": 0.1})), RecordingPlanner(20)
    result = run_planner_episode(env, planner, 0, Episode(OFFICE, Pose(-2, -1, 0), Point(2, 0)), global_path=True)
    (pose, goal, path), true_pose = planner.calls[-1], result.poses[-2]
    assert abs(pose.yaw - true_pose.yaw) > 0.1
    assert pose.to_local(goal) == pytest.approx(true_pose.to_local(Point(2, 0)))
    assert path[-1] == pytest.approx(goal)
    assert planner.scans[:4] == [(0, 0), (1, 0), (0, 0.2), (1, 0.2)]
    assert (result.outcome, result.reason, result.duration) == (Outcome.ABORTED, "no progress", 4)


@pytest.mark.parametrize(
    ("episode", "settings", "rules", "expected"),
    [
        ({"route_length": 5}, {}, {}, 40),
        ({"route_length": 60}, {}, {}, 180 + 4 * np.pi),
        ({"route_length": 60}, {"speed_cap": 0.5}, {}, 360 + 8 * np.pi),
        ({"route_length": 60}, {}, {"max_steps": 50}, 10),
        ({"timeout": 120}, {}, {}, 120),
        ({"timeout": 120}, {"speed_limit": 0.5}, {}, 240),
    ],
)
def test_the_timeout_grows_with_the_route_and_with_a_lower_speed(episode, settings, rules, expected):
    episode = Episode(None, Pose(0, 0, 0), Point(5, 0), **episode)
    assert compute_timeout(episode, TaskConfig(episodes=rules), PlannerSettings(**settings)) == pytest.approx(expected)


def test_a_users_suite_gives_rows_pictures_and_the_episodes_without_a_route(cli):
    write_suite(
        "010,office.yaml,-1.5,0,0,1.5,0,",
        "=late,office,-3,-3,0,-3,3,1",
        "cupboard,office.yaml,2,-2,0,3,3,",
        "wall,office.yaml,0,2,0,2,0,",
    )
    code, output, _ = cli("evaluate", "expert", "--suite", "suite.csv", "--guard", "--out", "out")
    assert code == 0
    assert "no route for this robot (2): cupboard, wall" in output
    scores = json.loads(Path("out/scores.json").read_text())
    assert (scores["episodes"], scores["success_rate"], scores["timeout_rate"]) == (2, 0.5, 0.5)
    table = Path("out/episodes.csv").read_text()
    assert '\n"010","office",' in table
    rows = list(csv.DictReader(table.splitlines()))
    assert [row["outcome"] for row in rows] == ["success", "timeout", "unreachable", "unreachable"]
    assert 0 < float(rows[0]["min_clearance"]) <= 0.115
    assert (rows[0]["picture"], rows[1]["name"]) == ("", "'=late")
    assert "from the goal after 1 s" in rows[1]["reason"]
    for row in rows[1:]:
        with Image.open(Path("out", row["picture"])) as picture:
            assert picture.format == "PNG"

    code, _, error = cli("evaluate", "expert", "--suite", "suite.csv", "--out", "out")
    assert (code, Path("out/episodes.csv").read_text()) == (2, table)
    assert "not an empty directory" in error


def test_a_suite_that_the_robot_fits_nowhere_in_is_refused(cli):
    write_suite("door,office.yaml,-2,0,0,2,0,")
    Path("wide.yaml").write_text("robot: {width: 1.0}")
    code, _, error = cli("evaluate", "expert", "--suite", "suite.csv", "--config", "wide.yaml")
    assert code == 2
    assert "no episode has a route for this robot" in error


def test_a_robot_file_sets_the_speed_cap_of_the_evaluation(cli):
    write_suite("open,office.yaml,-2,-2,1.57,-2,-0.5,")
    Path("robot.yaml").write_text("urg_node: {lidar2d_0: {ip_address: 192.0.2.1}}\nnavigation: {allow_reverse: false}")
    Path("dust.yaml").write_text("simulation: {dust: 0.01}")
    arguments = "evaluate", "expert", "--suite", "suite.csv", "--config", "robot.yaml", "--config", "dust.yaml"
    scores = json.loads(cli(*arguments, "--json")[1])
    assert (scores["speed_cap"], scores["success_rate"]) == (0.3, 1)
    assert scores["success_seconds"] > 1.2 / (0.3 * 1.15)
    assert "speed cap of 0.3" in cli(*arguments)[1]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ({}, (0.3, 0.25)),
        ({"episodes": {"goal_tolerance": 0.15}}, (0.15, 0.1)),
        ({"navigation": {"goal_tolerance": 0.5}}, (0.55, 0.5)),
    ],
)
def test_the_planner_stops_inside_the_tolerance_of_a_success(values, expected):
    setup = make_setup("expert", values)
    assert (setup.task.episodes.goal_tolerance, setup.settings.goal_tolerance) == pytest.approx(expected)


def test_episodes_on_a_map_pass_its_doors_and_state_their_coverage(cli):
    write_suite()
    Path("short.yaml").write_text("episodes: {max_steps: 2, min_distance: 7}")
    arguments = "--world", "office.yaml", "--episodes", 3, "--config", "short.yaml", "--out", "out"
    assert "% of the floor that the robot fits through" in cli("evaluate", "expert", *arguments)[1]
    assert 0.9 < json.loads(Path("out/scores.json").read_text())["coverage"] < 1
    for row in csv.DictReader(Path("out/episodes.csv").read_text().splitlines()):
        assert float(row["start_x"]) * float(row["goal_x"]) < 0


def test_results_do_not_depend_on_the_number_of_cores():
    values = {"world": "tight", "episodes": {"max_steps": 8}, "simulation": {"dust": 0.01, "odometry_drift": 0.03}}
    evaluator = Evaluator(make_setup("expert", values), [None] * 10)
    serial, parallel = ([result.poses for result in evaluator.run_episodes(cores)] for cores in (1, 2))
    assert serial == parallel


def test_a_policy_whose_reward_is_not_installed_is_scored_without_the_return(cli):
    write_policy('"reward": "progress"', '"reward": "imported"')
    arguments = "evaluate", "policy.onnx", "--world", "simple", "--episodes", 2, "--bare"
    scores = json.loads(cli(*arguments, "--json")[1])
    assert (scores["episodes"], scores["mean_return"], scores["speed_cap"]) == (2, None, None)
    assert "reward 'imported' is not installed" in cli(*arguments)[1]


def test_the_output_says_how_many_steps_the_policy_had(cli):
    steps = str(Policy.load().description["steps"])
    write_policy(f'"steps": {steps}', f'"steps": {"0":>{len(steps)}}')
    _, output, error = cli("evaluate", "policy.onnx", "--world", "simple", "--episodes", 1, "--bare")
    assert "The policy had 0 training steps" in " ".join(output.split())
    assert "is untrained" in error


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("expert --suite doors --bare", "only inside the LocalPlanner"),
        ("shipped --suite doors --bare --guard", "either --bare or --guard"),
        ("shipped --suite doors --bare --global-path", "either --bare or --global-path"),
        ("shipped --suite doors --episodes 3", "leave out --episodes"),
        ("shipped --suite doors --world simple", "has its own maps"),
        ("shipped --suite doors --config jackal", "policy is for a robot with length"),
        ("expert --suite .", "BARN's world_0.world"),
    ],
)
def test_contradictory_options_are_refused(cli, arguments, cause):
    code, _, error = cli("evaluate", *arguments.split(), "--out", "out")
    assert (code, error.count("\n"), Path("out").exists()) == (2, 1, False)
    assert cause in error
