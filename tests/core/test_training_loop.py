"""The trainer's side of the `TrainingLoop` protocol, with a loop whose step count jumps."""

import pytest
import torch
from support import make_short_config, resume_training, run_training

from husky_coach_core.learners.coached import Coached
from husky_coach_core.training.loop import ValidationResult
from husky_coach_core.training.loops import LOOPS
from husky_coach_core.training.metrics import read_metrics
from husky_coach_core.training.run_folder import RunFolder
from husky_coach_core.training.threads import set_thread_count
from husky_coach_core.training.trainer import Trainer

ROLLOUT_STEPS = 70
SCORES = {b"1": 0.2, b"2": 0.9, b"3": 0.9, b"4": 0.5}  # by policy file, which holds the number of rollouts


class RolloutLoop:
    learner = teacher = None
    thread_count = 2

    def __init__(self, context):
        self.context, self.rollout_count = context, 0

    def run_iteration(self):
        self.rollout_count += 1
        self.context.step += ROLLOUT_STEPS
        yield

    def estimate_step_cost(self, step):
        return 1.0

    def export_policy(self):
        return str(self.rollout_count).encode()

    def validate_policy(self, model):
        return ValidationResult(SCORES[model], {"success_rate": SCORES[model]})

    def state_dict(self):
        return {"rollout_count": self.rollout_count}

    def load_state_dict(self, state):
        self.rollout_count = state["rollout_count"]


@pytest.fixture
def config(monkeypatch):
    monkeypatch.setitem(LOOPS, "rollout", RolloutLoop)
    monkeypatch.setattr(Coached, "loop_name", "rollout")
    yield make_short_config(algorithm="coached", steps=250)
    set_thread_count(1)


def read_policies(directory):
    return (directory / "policy.onnx").read_bytes(), (directory / "best.onnx").read_bytes()


def test_each_jump_past_a_scheduled_step_is_validated_once(config, tmp_path):
    trainer = run_training(config, tmp_path)
    assert [row["step"] for row in read_metrics(tmp_path)] == [70, 140, 210, 280]
    assert (trainer.progress.step, torch.get_num_threads()) == (250, 2)


def test_the_later_of_two_equal_policies_is_the_best(config, tmp_path):
    run_training(config, tmp_path)
    assert read_policies(tmp_path) == (b"4", b"3")


def test_resuming_keeps_the_best_policy_and_repairs_its_file(config, tmp_path):
    trainer = Trainer(config)
    with RunFolder.create(tmp_path, config) as run:
        assert not trainer.train(run, lambda progress: progress.step == 210 and trainer.stop())
    (tmp_path / "best.onnx").write_bytes(b"2")  # as after a crash that directly followed the checkpoint
    resume_training(tmp_path)
    assert read_policies(tmp_path) == (b"4", b"3")
