"""The speed of the simulator, of updates and of `Policy.act`, and of peers at the same work."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, Self, cast

import numpy as np

from husky_coach_core.benchmark.experiment import TILED, Timings
from husky_coach_core.benchmark.jobs import Measurement, Metrics, compute_fingerprint
from husky_coach_core.common.plugins import import_extra
from husky_coach_core.config import RunConfig
from husky_coach_core.control.policy import Policy
from husky_coach_core.learners.base import Learner, Transition, load_learner_class
from husky_coach_core.simulation.simulator import Simulator
from husky_coach_core.task.environment import NavigationEnv
from husky_coach_core.teachers.base import Correction
from husky_coach_core.training.settings import make_config
from husky_coach_core.training.threads import set_thread_count
from husky_coach_core.world.catalogue import BUILT_IN_WORLDS, load_fixed_world, load_world
from husky_coach_core.world.grid import World
from husky_coach_core.world.map_file import compute_map_digest
from husky_coach_core.world.turnable_episodes import TurnableEpisodes

MEASUREMENT_DURATION = 0.6  # for each figure
TILE_COUNT = 5
TIMED_ALGORITHMS = ("coached", "ddpg", "dcoach", "hybrid")
FULL_UPDATE_STEP = 2000  # at which every learner does all of its work


@dataclass(frozen=True)
class TimingJob(Measurement):
    """Its metrics are the seconds of one call: `ours`, and `peer` where there is one."""

    kind: Literal["step", "update", "act"]
    label: str
    subject: str  # a world or an algorithm
    size: int  # beams for each lidar, or points
    seed: int

    @property
    def inputs(self) -> list[Path]:
        return [Path(self.subject)] if self.kind == "step" and self.subject not in (*BUILT_IN_WORLDS, TILED) else []

    def relocate(self, path_map: Mapping[Path, Path]) -> Self:
        return replace(
            self, directory=path_map[self.directory], subject=str(path_map.get(Path(self.subject), self.subject))
        )

    def measure(self) -> Metrics:
        set_thread_count(1)
        return {"step": self._time_step, "update": self._time_update, "act": self._time_act}[self.kind]()

    def _time_step(self) -> Metrics:
        """Both simulators follow the start of the shipped policy's episodes, with the same map, lidars and commands."""
        from husky_coach_core.baselines.ir_sim import make_ir_sim_stepper

        config, policy = RunConfig(), Policy.load()
        lidars = tuple(lidar.model_copy(update={"beams": self.size}) for lidar in config.robot.lidars)
        robot = config.robot.model_copy(update={"lidars": lidars})
        world = (
            _build_tiled_world()
            if self.subject == TILED
            else load_fixed_world(config.model_copy(update={"world": self.subject}), 0)
        )
        env = NavigationEnv(
            config, Simulator(robot, config.simulation), TurnableEpisodes(world, robot, config.episodes)
        )
        steps, seconds, episodes = 0, 0.0, []
        for seed in range(10 * self.seed, 10 * self.seed + 10):
            observation, is_done, actions = env.reset(seed=seed)[0], False, []
            policy.reset()
            while not is_done:
                actions.append(policy.act(**observation))
                observation, _, terminated, truncated, _ = env.step(actions[-1])
                is_done = terminated or truncated
            env.reset(seed=seed)  # the same episode again, with nothing between its steps
            start_time = time.perf_counter()
            for action in actions:
                env.step(action)
            steps, seconds = steps + len(actions), seconds + time.perf_counter() - start_time
            episodes.append((env.episode.start, actions))
        return {"ours": seconds / steps, "peer": _time_calls(make_ir_sim_stepper(world, robot, episodes), min_count=3)}

    def _time_update(self) -> Metrics:
        learner = cast(Learner, load_learner_class(self.subject)(make_config(algorithm=self.subject, seed=self.seed)))
        states, actions = (learner.rng.random((1001, size), np.float32) for size in (learner.encoder.size, 2))
        transitions = [
            Transition(i, states[i], actions[i], 1.0, states[i + 1], False, False, {}, {}) for i in range(1000)
        ]
        for transition in transitions:
            learner.record(transition)
            learner.record_correction(transition, Correction(transition.step, (1, -1)))

        def update() -> None:
            learner.record_correction(transitions[0], Correction(0, (1, -1)))
            learner.update(FULL_UPDATE_STEP + next(counter) % 100)

        counter = iter(range(10**9))
        metrics = {"ours": _time_calls(update)}
        if self.subject == "ddpg":
            from husky_coach_core.baselines.same_ddpg import make_sb3_ddpg_update

            metrics["peer"] = _time_calls(make_sb3_ddpg_update(learner.config, transitions))
        return metrics

    def _time_act(self) -> Metrics:
        policy, cloud = Policy.load(), np.random.default_rng(self.seed).uniform(-8, 8, (self.size, 2))
        return {"ours": _time_calls(lambda: policy.act(cloud, (4, 1), (0.5, 0)))}


def make_timing_jobs(timings: Timings, seeds: int, out: Path) -> list[TimingJob]:
    """Return a job for each case and seed. Raises InputError if a library or a map is missing."""
    for library in ("irsim", "stable_baselines3"):
        import_extra(library, "benchmark")
    map_paths = set(timings.worlds.values()) - {TILED, *BUILT_IN_WORLDS}
    for path in map_paths:
        load_world(path)  # refuses an invalid map before any job runs
    # A stored timing belongs to a map's content: it survives a move of the file, and not an edit.
    digests = {path: compute_map_digest(Path(path)) for path in map_paths}
    cases: list[tuple[Literal["step", "update", "act"], str, str, int]] = []
    for name, world in timings.worlds.items():
        cases += [("step", f"{name}, 2 x {beams:,} beams", world, beams) for beams in timings.beams]
    cases += [("update", algorithm, algorithm, 0) for algorithm in TIMED_ALGORITHMS]
    cases += [("act", f"{points:,} points", "", points) for points in timings.points]
    directory = out.absolute() / "timings"
    return [
        TimingJob(
            directory / compute_fingerprint(kind, label, digests.get(subject, subject), size),
            f"seed-{seed}",
            kind,
            label,
            subject,
            size,
            seed,
        )
        for seed in range(seeds)
        for kind, label, subject, size in cases
    ]


def _time_calls(call: Callable[[], object], min_count: int = 16) -> float:
    for _ in range(min_count // 2):  # compiles, and warms the caches
        call()
    call_count, start_time = 0, time.perf_counter()
    while call_count < min_count or time.perf_counter() - start_time < MEASUREMENT_DURATION:
        call()
        call_count += 1
    return (time.perf_counter() - start_time) / call_count


def _build_tiled_world() -> World:
    tile = load_world("complex")
    free = ~tile.blocked[1:-1, 1:-1]
    return World.from_free_cells(TILED, np.tile(free, (TILE_COUNT, TILE_COUNT)), tile.resolution, tile.origin)
