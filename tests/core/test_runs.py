import errno
import math
import os
import shutil
import signal
import subprocess
import time

import pytest
import torch
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from support import COMMAND, SHORT, make_short_config, read_results, resume_training, run_training
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from husky_coach_core import Policy
from husky_coach_core.common.errors import DivergedError, InputError, LinkLostError, UnplannableError
from husky_coach_core.training.metrics import read_metrics
from husky_coach_core.training.run_folder import RunFolder
from husky_coach_core.training.trainer import Trainer

SMALL_DDPG = {"batch_size": 8, "buffer_size": 40}
SMALL_BASELINE = {"batch_size": 8, "buffer_size": 70, "net_arch": [8], "learning_starts": 20, "n_steps": 3}
VARIANTS = {
    "ddpg": {"algorithm": "ddpg", "learner": {"ddpg": SMALL_DDPG}},
    "dcoach": {"algorithm": "dcoach", "learner": {"coach": {"batch_size": 8, "buffer_size": 30}}},
    "sequential": {"algorithm": "sequential", "learner": {"ddpg": SMALL_DDPG, "coached_steps": 90}},
    "hybrid": {"algorithm": "hybrid", "learner": {"ddpg": SMALL_DDPG, "alpha_steps": (20, 120)}},
    "sac": {"algorithm": "sac", "learner": SMALL_BASELINE},
    "td3": {"algorithm": "td3", "learner": SMALL_BASELINE},
    "dagger": {"algorithm": "dagger", "learner": {"batch_size": 8, "width": 8}},
    "simulated-human": {"teacher": "simulated-human"},
    "straying": {"learner": {"straying": {"after": 20, "chance": 0.5, "steps": 7}, "noise": {"sigma": 0.1}}},
}


class SimulatedCrashError(Exception):
    pass


def make_crash_callback(step):
    def on_step(progress):
        if progress.step == step:
            raise SimulatedCrashError

    return on_step


def run_until_error(config, directory, on_step, error=SimulatedCrashError):
    with RunFolder.create(directory, config) as run, pytest.raises(error) as raised:
        Trainer(config).train(run, on_step)
    return raised.value


def test_another_seed_gives_another_run(finished_run, tmp_path):
    run_training(make_short_config(seed=1), tmp_path)
    assert read_results(tmp_path)[1] != read_results(finished_run[0])[1]


@settings(max_examples=4)
@given(st.integers(1, SHORT["steps"]))
def test_a_crash_at_any_step_resumes_to_the_same_policy(finished_run, tmp_path_factory, step):
    directory = tmp_path_factory.mktemp("crashed")
    run_until_error(make_short_config(), directory, make_crash_callback(step))
    resume_training(directory)
    assert read_results(directory) == read_results(finished_run[0])


@pytest.mark.parametrize("variant", VARIANTS)
def test_every_learner_resumes_with_its_buffers_noise_and_schedules(tmp_path, variant):
    config = make_short_config(**VARIANTS[variant])
    run_training(config, tmp_path / "uninterrupted")
    run_until_error(config, tmp_path / "interrupted", make_crash_callback(135))
    resume_training(tmp_path / "interrupted")
    assert read_results(tmp_path / "interrupted") == read_results(tmp_path / "uninterrupted")


@pytest.mark.parametrize("successful_write_count", [1, 2, 6, 7, 8, 9, 12, 13])
def test_a_full_disk_loses_nothing(finished_run, tmp_path, monkeypatch, successful_write_count):
    writes = iter(range(successful_write_count))

    def fsync(descriptor):
        if next(writes, None) is None:
            os.ftruncate(descriptor, 10)
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fsync)
        assert str(tmp_path) in run_until_error(make_short_config(), tmp_path, lambda progress: None, OSError).filename
    resume_training(tmp_path)
    assert read_results(tmp_path) == read_results(finished_run[0])


@pytest.mark.parametrize(("signal_number", "code"), [(signal.SIGINT, 130), (signal.SIGHUP, 130), (signal.SIGKILL, -9)])
def test_a_signalled_process_resumes_to_the_same_policy(tmp_path, signal_number, code):
    overrides, directory = SHORT | {"steps": 300}, tmp_path / "run"
    (tmp_path / "short.yaml").write_text(yaml.safe_dump(overrides))
    command = ["env", "--default-signal", *COMMAND]  # under nohup, the tests would pass on an ignored SIGHUP
    with subprocess.Popen([*command, "train", "--config", tmp_path / "short.yaml", "--out", directory]) as process:
        while process.poll() is None and not ((directory / "metrics.csv").exists() and read_metrics(directory)):
            time.sleep(0.02)
        with pytest.raises(InputError, match="another process"):
            RunFolder(directory)
        process.send_signal(signal_number)
    assert process.returncode == code
    resume_training(directory)
    run_training(make_short_config(**overrides), tmp_path / "uninterrupted")
    assert read_results(directory) == read_results(tmp_path / "uninterrupted")


@pytest.mark.parametrize("open_output", [os.pipe, os.openpty], ids=["pipe", "terminal"])
def test_a_closed_output_saves_the_run(tmp_path, open_output):
    reader, writer = open_output()
    command = [*COMMAND, "train", "--world", "simple", "--out", tmp_path]
    with subprocess.Popen(command, stdout=writer, stderr=writer) as process:
        os.close(writer)
        while process.poll() is None and not (tmp_path / "metrics.csv").exists():
            time.sleep(0.02)
        os.close(reader)
    assert process.returncode == 130
    with RunFolder.reopen(tmp_path) as run:
        assert Trainer(run.config, resume=run).step == Policy.load(tmp_path).description["steps"] > 0
    assert not list(tmp_path.glob("*.partial"))


def test_a_run_is_never_overwritten(finished_run):
    before = read_results(finished_run[0])
    with pytest.raises(InputError, match="already exists"):
        RunFolder.create(finished_run[0], make_short_config(seed=5))
    resume_training(finished_run[0])
    assert read_results(finished_run[0]) == before


@pytest.mark.parametrize("real_time", [False, True])
def test_a_diverging_run_stops_and_keeps_its_last_good_policy(tmp_path, real_time):
    trainer = Trainer(make_short_config(algorithm="ddpg", learner={"ddpg": SMALL_DDPG}, real_time=real_time))

    def inject_nan(progress):
        if progress.step == 90:
            next(trainer.learner.ddpg.critic.parameters()).data.fill_(math.nan)

    with RunFolder.create(tmp_path, trainer.config) as run, pytest.raises(DivergedError, match="last good policy"):
        trainer.train(run, inject_nan)
    policy = Policy.load(tmp_path)
    assert 50 <= policy.description["steps"] <= 90
    assert math.isfinite(sum(policy.act([], (1, 0), (0, 0))))


def test_a_lost_link_saves_and_an_unplannable_episode_is_skipped(tmp_path):
    class FailingTeacher:
        episodes = 0

        def begin(self, episode, seed):
            self.episodes += 1
            if self.episodes == 1:
                raise UnplannableError

        def correct(self, situation):
            if situation.step == 7:
                raise LinkLostError
            return []

    with pytest.raises(LinkLostError):
        run_training(make_short_config(), tmp_path, teacher=FailingTeacher())
    with RunFolder.reopen(tmp_path) as run:
        progress = Trainer(run.config, resume=run).progress
    assert (progress.step, progress.episode) == (7, 2)


def test_a_new_run_can_start_from_an_earlier_one(finished_run):
    directory, earlier = finished_run
    learner = Trainer(make_short_config(start_from=directory, seed=3)).learner
    torch.testing.assert_close(learner.policy.state_dict(), earlier.learner.policy.state_dict(), rtol=0, atol=0)
    with pytest.raises(InputError, match="'coached' network does not fit 'ddpg'"):
        Trainer(make_short_config(start_from=directory, algorithm="ddpg"))


def test_a_checkpoint_cannot_run_code_or_be_used_damaged(finished_run, tmp_path):
    class PicklePayload:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "executed"),)

    checkpoint = shutil.copytree(finished_run[0], tmp_path / "run") / "checkpoint.pt"
    content = bytearray(checkpoint.read_bytes())
    middle = slice(len(content) // 2, len(content) // 2 + 400)
    content[middle] = bytes(byte ^ 1 for byte in content[middle])
    for corrupt_file in (
        lambda: checkpoint.write_bytes(content),
        lambda: torch.save({"format_version": PicklePayload()}, checkpoint),
    ):
        corrupt_file()
        with pytest.raises(InputError, match="damaged"):
            resume_training(tmp_path / "run")
    assert not (tmp_path / "executed").exists()


def test_tensorboard_shows_the_rows_of_the_table(finished_run):
    events, rows = EventAccumulator(str(finished_run[0])).Reload().Scalars("mean_return"), read_metrics(finished_run[0])
    assert [event.step for event in events] == [row["step"] for row in rows] == [50, 100, 150, 160]
    assert [event.value for event in events] == pytest.approx([row["mean_return"] for row in rows], abs=1e-4)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="PyTorch finds no GPU")
@pytest.mark.parametrize("algorithm", ["coached", "hybrid"])
def test_training_and_resuming_on_a_gpu(tmp_path, algorithm):
    run_until_error(make_short_config(device="cuda", algorithm=algorithm), tmp_path, make_crash_callback(120))
    assert resume_training(tmp_path).step == Policy.load(tmp_path).description["steps"] == SHORT["steps"]
