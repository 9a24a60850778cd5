"""Learners and teachers that users write."""

from pathlib import Path

import pytest
import torch
from support import make_short_config, run_training
from torch import nn

from husky_coach_core import Policy
from husky_coach_core.common.errors import InputError
from husky_coach_core.learners.base import BUILT_IN, Learner
from husky_coach_core.learners.coached import Coached
from husky_coach_core.training.trainer import Trainer


def build_mlp(input_size, output_size=2):
    return nn.Sequential(nn.Linear(input_size, 8), nn.ReLU(), nn.Linear(8, output_size))


class MlpActor(Coached):
    def make_actor(self):
        return build_mlp(self.encoder.size)


class ReplacedActor(Coached):
    def __init__(self, config):
        super().__init__(config)
        self.actor = build_mlp(self.encoder.size)


class WrongOutputSize(Coached):
    def make_actor(self):
        return build_mlp(self.encoder.size, 3)


class WrongInputSize(Coached):
    def make_actor(self):
        return build_mlp(5)


class NoEncoder(Learner):
    def update(self, step):
        return {}


def test_a_coached_subclass_trains_a_plain_mlp(monkeypatch, tmp_path):
    monkeypatch.setitem(BUILT_IN, "custom", f"{__name__}:MlpActor")
    config = make_short_config(algorithm="custom", steps=40, learner={"critic_warmup": 10})
    initial, trained = Trainer(config).learner.policy, run_training(config, tmp_path).learner.policy
    assert not torch.equal(initial[0].weight, trained[0].weight)
    assert Policy.load(tmp_path).description["steps"] == 40


@pytest.mark.parametrize(
    ("entry_point", "cause"),
    [
        (f"{__name__}:ReplacedActor", "override make_actor"),
        (f"{__name__}:WrongOutputSize", r"to actions of shape \(N, 2\)"),
        (f"{__name__}:WrongInputSize", "must map features of shape"),
        (f"{__name__}:NoEncoder", "must set self.encoder"),
        ("uninstalled_module:Custom", "cannot be imported from uninstalled_module"),
    ],
)
def test_an_unusable_learner_is_refused_with_the_cause(monkeypatch, entry_point, cause):
    monkeypatch.setitem(BUILT_IN, "custom", entry_point)
    with pytest.raises(InputError, match=cause):
        Trainer(make_short_config(algorithm="custom"))


def test_the_current_example_trains(monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "examples/own_learner")
    monkeypatch.setitem(BUILT_IN, "nudged", "own_learner:Nudged")
    assert "learner/loss" in run_training(make_short_config(algorithm="nudged", steps=20), tmp_path).metrics.rows[-1]


def test_dagger_waits_for_its_first_demonstration(tmp_path):
    class SilentTeacher:
        def begin(self, episode, seed):
            pass

        def correct(self, situation):
            return []

    assert run_training(make_short_config(algorithm="dagger", steps=5), tmp_path, teacher=SilentTeacher()).step == 5
