"""Training with `real_time`: the setting, the snapshots of the weights, and the bounded queue."""

import shutil
import threading
from pathlib import Path

import numpy as np
import pytest
import torch
import yaml
from support import make_short_config

from husky_coach_core.learners.base import Transition, load_learner_class
from husky_coach_core.teachers.base import Correction
from husky_coach_core.training.manifest import RunManifest
from husky_coach_core.training.metrics import Metrics
from husky_coach_core.training.run_folder import RunFolder
from husky_coach_core.training.settings import make_config
from husky_coach_core.training.trainer import Trainer
from husky_coach_core.training.updaters import MAX_PENDING_REQUESTS, AsyncUpdater, UpdateRequest

RELEASED = Path(__file__).parent / "released"
TIMEOUT = 120  # seconds; only a deadlock reaches it


class BlockingUpdate:
    """A replacement for `Learner.update` that changes the weights, and then blocks until it is released."""

    def __init__(self, networks=()):
        self.networks, self.steps = networks, []
        self.started, self.released = threading.Event(), threading.Event()

    def __call__(self, step):
        for network in self.networks:
            for weights in network.parameters():
                weights.data.mul_(0.5)
        self.started.set()
        assert self.released.wait(TIMEOUT)
        self.steps.append(step)
        return {}


def make_learner(algorithm, **settings):
    return load_learner_class(algorithm)(make_short_config(algorithm=algorithm, real_time=True, learner=settings))


def make_request(learner, step):
    features = np.full(learner.encoder.size, 0.5, np.float32)
    transition = Transition(step, features, np.zeros(2, np.float32), 0.0, features, False, False, {}, {})
    return UpdateRequest(transition, [(transition, Correction(step, (1, 0)))])


def test_only_the_human_teacher_turns_real_time_on_by_default():
    assert make_config(teacher="human").real_time
    assert not make_config(teacher="simulated-human").real_time
    assert not make_config(teacher="human", real_time=False).real_time


@pytest.mark.parametrize(("stored", "given"), [("lookahead", "human"), ("human", "lookahead")])
def test_another_teacher_does_not_inherit_real_time_from_a_runs_config(tmp_path, stored, given):
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(make_config(teacher=stored).model_dump(mode="json")))
    assert make_config(tmp_path / "config.yaml", teacher=given).real_time == (given == "human")


@pytest.mark.parametrize("teacher", ["human", "lookahead"])
@pytest.mark.parametrize("version", [1, 2])
def test_a_released_run_is_in_real_time_if_a_person_taught_it(tmp_path, version, teacher):
    path = shutil.copytree(RELEASED / f"format-{version}/coached", tmp_path / "run") / "config.yaml"
    path.write_text(yaml.safe_dump(yaml.safe_load(path.read_text()) | {"teacher": teacher}))
    with RunFolder.reopen(path.parent) as run:
        assert run.config.real_time == (teacher == "human")
    settings = run.config.model_dump(mode="json", exclude={"real_time"}) | {"format_version": 2}
    RunManifest(settings=settings, digests={}).check_settings(run.config, "a manifest of format 2")


@pytest.mark.parametrize(
    ("algorithm", "settings"), [("coached", {}), ("adaptive", {}), ("sac", {"learning_starts": 0})]
)
def test_an_action_reads_the_weights_of_the_last_finished_update(algorithm, settings):
    learner = make_learner(algorithm, **settings)
    learner.update = update = BlockingUpdate(learner.list_acting_networks())
    updater, request = AsyncUpdater(learner, Metrics()), make_request(learner, 0)
    rng_state = learner.rng.bit_generator.state

    def compute_action():
        learner.rng.bit_generator.state = rng_state
        torch.manual_seed(0)
        updater.refresh_acting_weights()
        return learner.act(request.transition.features, 0).tolist()

    initial_action = compute_action()
    updater.submit(request)
    assert update.started.wait(TIMEOUT)
    assert compute_action() == initial_action

    update.started.clear()
    update.released.set()
    updater.submit(make_request(learner, 1))
    assert update.started.wait(TIMEOUT)  # so the first update has finished
    assert compute_action() != initial_action
    updater.wait_until_idle()


def test_a_full_queue_drops_the_oldest_steps_and_keeps_every_correction():
    learner, metrics, corrected_steps = make_learner("coached"), Metrics(), []
    learner.update = update = BlockingUpdate()
    learner.record_correction = lambda about, correction: corrected_steps.append((about.step, correction.step))
    updater, step_count = AsyncUpdater(learner, metrics), 1 + 3 * MAX_PENDING_REQUESTS
    for step in range(step_count):
        updater.submit(make_request(learner, step))
        assert update.started.wait(TIMEOUT)
    update.released.set()
    updater.wait_until_idle()
    assert update.steps == [0, *range(step_count - MAX_PENDING_REQUESTS, step_count)]
    assert corrected_steps == [(step, step) for step in range(step_count)]
    metrics.add_row({})
    assert metrics.rows == [{"training/dropped": 2 * MAX_PENDING_REQUESTS / step_count}]


def test_acting_continues_from_the_starting_policy_while_an_update_blocks(tmp_path):
    trainer = Trainer(make_short_config(steps=10, real_time=True, start_from=RELEASED / "format-2/coached"))
    learner = trainer.learner
    learner.update = update = BlockingUpdate()
    with RunFolder.create(tmp_path, trainer.config) as run:
        assert trainer.train(run, lambda progress: progress.step == 10 and update.released.set())
    assert update.steps == list(range(10))
    acting_actor = learner.get_acting_network(learner.actor)
    assert acting_actor is not learner.actor
    torch.testing.assert_close(acting_actor.state_dict(), learner.actor.state_dict(), rtol=0, atol=0)
