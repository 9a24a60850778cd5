"""After every kind of shutdown, the run is saved, the cause is logged, and no process remains."""

import os
import signal
import subprocess

import pytest
import torch

SHORT_EPISODES = "episodes: {max_steps: 15}\nvalidation: {episodes: 2}\n"


@pytest.fixture
def settings(tmp_path):
    (tmp_path / "settings.yaml").write_text(SHORT_EPISODES)
    return {"config": tmp_path / "settings.yaml", "out": tmp_path / "run"}


def read_saved_step(run):
    return torch.load(run / "checkpoint.pt", weights_only=True)["step"]


def test_ctrl_c_saves_and_the_run_resumes_to_its_end(launch, settings):
    first = launch(steps=150, **settings)
    first.wait_for_training()
    first.press_ctrl_c()
    assert first.wait_for_exit() != 0
    assert 0 < read_saved_step(settings["out"]) < 150
    assert f"resume:={settings['out']}" in first.output
    assert "Traceback" not in first.output
    assert launch(resume=settings["out"]).wait_for_exit() == 0
    assert read_saved_step(settings["out"]) == 150


@pytest.mark.parametrize(
    ("process_name", "signal_number", "cause"),
    [
        ("gazebo", signal.SIGKILL, "Gazebo died (Killed)"),
        ("gazebo", signal.SIGSTOP, "timed out after 10 s waiting for Gazebo"),
        ("container", signal.SIGKILL, "the container of the bridge and Nav2's planner died"),
        ("feedback_oracle", signal.SIGKILL, "the process of feedback_oracle died"),
        ("episode_supervisor", signal.SIGSTOP, "timed out after 30 s waiting for episode_supervisor"),
    ],
)
def test_killed_or_stopped_process_saves_run_and_fails_launch(launch, settings, process_name, signal_number, cause):
    running = launch(use_composition=str(process_name in ("gazebo", "container")).lower(), **settings)
    running.wait_for_training()
    (process := running.get_child(process_name)).send_signal(signal_number)
    if process_name == "episode_supervisor":  # frozen, it would use up all the time that a node is given to save
        running.wait_until(lambda: "sending signal" in running.output)
        process.resume()
    assert running.wait_for_exit() != 0
    assert cause in running.output
    assert read_saved_step(settings["out"]) > 0
    assert f"Saved at step {read_saved_step(settings['out'])}." in running.output


def test_planner_timeout_saves_run_and_fails_launch(launch, settings):
    running = launch(**settings)
    running.wait_for_training()
    deactivate = "/planner_server/change_state", "lifecycle_msgs/srv/ChangeState", "{transition: {label: deactivate}}"
    subprocess.run(["ros2", "service", "call", *deactivate], check=True, timeout=60)
    assert running.wait_for_exit() != 0
    assert "timed out after 10 s waiting for Nav2's planner" in running.output
    assert read_saved_step(settings["out"]) > 0


def test_killing_the_launch_itself_leaves_no_process(launch, settings):
    running = launch(**settings)
    running.wait_for_training()
    running.process.kill()
    running.wait_until(lambda: not running.get_running_children())
    assert read_saved_step(settings["out"]) > 0


def test_terminal_hangup_saves_the_run(launch, settings):
    running = launch(**settings)
    running.wait_for_training()
    os.killpg(running.process.pid, signal.SIGHUP)
    running.wait_until(lambda: not running.get_running_children())
    assert read_saved_step(settings["out"]) > 0
    assert not list(settings["out"].glob("*.partial"))


def test_invalid_input_starts_no_node(launch, settings):
    refused = launch(world="no such map.yaml", **settings)
    assert refused.wait_for_exit() != 0
    assert "husky-coach: unknown world" in refused.output
    assert refused.output.count("process started") == 1
    assert not settings["out"].exists()
