import json
import signal

import pytest
import torch
from husky_coach_interfaces.action import Train

from husky_coach_core.evaluation.evaluator import Evaluator
from husky_coach_core.evaluation.setup import make_setup
from husky_coach_core.evaluation.summary import Summary
from husky_coach_core.training.settings import make_config


def test_sighup_saves_the_run_and_evaluate_matches_the_command_line(graph, start):
    graph.set_config(make_config(world="simple", steps=1_000_000))
    run, scores, steps = graph.directory / "my run's $(folder)", graph.directory / "new" / "scores.json", [0]
    train_process = start("train", f"--config={graph.config_file}", f"--out={run}")  # before its server
    nodes = start("composed", autostart=True, config=graph.config_file, simulator="builtin", planner="builtin")
    feedback = Train.Impl.FeedbackMessage
    graph.client.node.create_subscription(
        feedback, "train/_action/feedback", lambda it: steps.append(it.feedback.step), 1
    )
    graph.client.wait_or_raise("some steps", lambda: steps[-1] > 10, 120)
    for process in (nodes, train_process):
        process.send_signal(signal.SIGHUP)
    log = nodes.communicate(timeout=60)[1]
    saved = torch.load(run / "checkpoint.pt", weights_only=True)["step"]
    assert (nodes.returncode, train_process.wait(60)) == (0, 130)
    assert saved >= steps[-1]
    assert f"Saved at step {saved:,}" in log
    assert "Traceback" not in log

    options = (
        f"--policy={run}",
        f"--config={graph.config_file}",
        "--simulator=builtin",
        "--episodes=2",
        f"--out={scores}",
    )
    assert start("evaluate", *options).wait(120) == 0
    evaluator = Evaluator(make_setup(str(run), graph.config.model_dump()), [None] * 2)
    expected = json.dumps(Summary.from_results(evaluator.run_episodes(), evaluator).as_dict())
    assert scores.read_text().strip() == expected
    assert start("evaluate", *options).wait(120) == 2  # the file exists now
    assert scores.read_text().strip() == expected


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [({"autostart": True, "config": "missing.yaml"}, "missing.yaml: No such file"), ({"timeout": "soon"}, "timeout")],
)
def test_startup_failure_prints_one_line(start, parameters, cause):
    process = start("episode_supervisor", **parameters)
    (line,) = process.communicate(timeout=60)[1].splitlines()
    assert cause in line
    assert process.returncode == 2
