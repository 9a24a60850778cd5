import pytest
import torch
from action_msgs.msg import GoalStatus
from husky_coach_interfaces.action import Train
from husky_coach_interfaces.msg import Fault
from nav2_msgs.action import ComputePathToPose
from rclpy.action import ActionClient

from husky_coach_core.control.policy import Policy
from husky_coach_core.training.metrics import read_metrics
from husky_coach_core.training.run_folder import RunFolder
from husky_coach_core.training.settings import make_config
from husky_coach_core.training.trainer import Trainer
from husky_coach_nodes.learner import Learner

MANY_STEPS = 1_000_000


class Training:
    def __init__(self, graph, **options):
        short = {"episodes": {"max_steps": 12}, "validation": {"episodes": 2}, "simulation": {"training_beams": 1081}}
        graph.set_config(make_config(world="simple", **short, **options))
        self.graph, self.run, self.feedback = graph, graph.directory / "run", []
        self.learner, self.action_client = graph.start(Learner()), ActionClient(graph.client.node, Train, "train")
        graph.stack.callback(self.action_client.destroy)

    def start_builtin_nodes(self):
        self.graph.start_supervisor(simulator="builtin")
        self.graph.start_oracle(planner="builtin")
        return self

    def wait_until(self, condition):
        self.graph.client.wait_or_raise("the test's condition", condition, 120)

    def send_goal(self, resume=False):
        new = {"config": str(self.graph.config_file), "out": str(self.run)}
        goal = Train.Goal(resume=str(self.run)) if resume else Train.Goal(**new)
        self.wait_until(self.action_client.server_is_ready)
        self.wait_until(
            (sent := self.action_client.send_goal_async(goal, lambda it: self.feedback.append(it.feedback))).done
        )
        return sent.result()

    def wait_for_result(self, handle):
        self.wait_until((finished := handle.get_result_async()).done)
        return finished.result().status, finished.result().result

    def wait_for_step(self, step):
        self.wait_until(lambda: self.feedback and self.feedback[-1].step >= step)

    def load_checkpoint(self):
        return torch.load(self.run / "checkpoint.pt", weights_only=True)


@pytest.mark.parametrize("algorithm", ["coached", "ddpg", "dcoach", "sequential", "hybrid"])
def test_each_algorithm_writes_the_run_that_the_command_line_writes(graph, algorithm):
    training = Training(graph, algorithm=algorithm, steps=40).start_builtin_nodes()
    status, result = training.wait_for_result(training.send_goal())
    assert (status, result.step, result.run) == (GoalStatus.STATUS_SUCCEEDED, 40, str(training.run))
    with RunFolder.create(graph.directory / "local", graph.config) as local:
        Trainer(graph.config).train(local)
    for name in ("config.yaml", "metrics.csv", "policy.onnx"):
        assert (training.run / name).read_bytes() == (local.path / name).read_bytes()
    assert (training.run / "routes.png").exists()


def test_coach_ppo_learns_from_the_oracle_and_then_from_rewards(graph):
    options = {"teacher": "lookahead", "people": {"count": 0}, "learner": {"corrections": {"steps": 24}}}
    training = Training(graph, algorithm="coach_ppo", steps=48, **options).start_builtin_nodes()
    status, result = training.wait_for_result(training.send_goal())
    assert (status, result.step) == (GoalStatus.STATUS_SUCCEEDED, 48)
    assert {"learner/correction_loss", "learner/entropy"} <= read_metrics(training.run)[-1].keys()
    assert not Policy.load(training.run).is_end_to_end


def test_cancelling_saves_and_the_run_resumes(graph):
    training = Training(graph, steps=MANY_STEPS).start_builtin_nodes()
    for resume in (False, True):
        before = training.load_checkpoint()["step"] if resume else 0
        training.feedback.clear()
        handle = training.send_goal(resume)
        training.wait_for_step(before + 1)
        handle.cancel_goal_async()
        status, result = training.wait_for_result(handle)
        assert (status, result.fault.code) == (GoalStatus.STATUS_CANCELED, Fault.NONE)
        assert training.load_checkpoint()["step"] == result.step > before


def test_deactivate_saves_and_activate_resumes(graph):
    training = Training(graph, steps=MANY_STEPS).start_builtin_nodes()
    handle = training.send_goal()
    training.wait_for_step(1)
    assert not training.send_goal().accepted  # it is busy
    training.learner.trigger_deactivate()
    step = training.load_checkpoint()["step"]
    training.wait_until(lambda: sum(feedback.paused for feedback in training.feedback) >= 3)
    assert {feedback.step for feedback in training.feedback if feedback.paused} == {step}
    training.learner.trigger_activate()
    training.wait_for_step(step + 1)
    training.learner.trigger_deactivate()
    training.learner.trigger_cleanup()
    status, result = training.wait_for_result(handle)
    assert (status, result.step) == (GoalStatus.STATUS_ABORTED, training.load_checkpoint()["step"])
    assert not training.send_goal().accepted  # it is not active


def test_gazebo_timeout_saves_run_and_reports_cause(graph):
    training = Training(graph, steps=MANY_STEPS)
    gazebo, *_ = graph.start_gazebo(), graph.start_nav2(), graph.start_supervisor(timeout=2.0), graph.start_oracle()
    handle = training.send_goal()
    training.wait_for_step(5)
    gazebo.muted = True
    status, result = training.wait_for_result(handle)
    assert (status, result.fault.code) == (GoalStatus.STATUS_ABORTED, Fault.LINK_LOST)
    assert "waiting for Gazebo" in result.fault.message
    assert training.load_checkpoint()["step"] == result.step >= 5
    Policy.load(training.run)


def test_an_unplannable_goal_skips_its_episode(graph):
    training = Training(graph, steps=1)
    graph.start_nav2().script = [ComputePathToPose.Result.NO_VALID_PATH] * 2
    graph.start_supervisor(simulator="builtin")
    graph.start_oracle()
    assert training.wait_for_result(training.send_goal())[0] == GoalStatus.STATUS_SUCCEEDED
    assert [(row["step"], row["episode"]) for row in read_metrics(training.run)] == [(1, 3)]


def test_nonempty_output_directory_is_not_modified(graph):
    training = Training(graph, steps=10)
    training.run.mkdir()
    (training.run / "notes.txt").write_text("mine")
    _, result = training.wait_for_result(training.send_goal())
    assert (result.fault.code, result.run) == (Fault.BAD_INPUT, "")
    assert "already exists" in result.fault.message
    assert [path.name for path in training.run.iterdir()] == ["notes.txt"]
