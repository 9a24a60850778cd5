import math
from itertools import groupby

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from support import HUSKY, run_training

from husky_coach_core.features.compass import BRAKING_PROXIMITY, CHANNEL_COUNT, DIRECTION_COUNT, CompassEncoder
from husky_coach_core.features.encoder import Featurizer
from husky_coach_core.learners.losses.corrections import compute_bound_loss, compute_overspeed_loss
from husky_coach_core.learners.models.compass import ActionMixture
from husky_coach_core.learners.storage.correction_buffer import UNBOUNDED, CorrectionBatch, compute_interval
from husky_coach_core.training.settings import make_config
from husky_coach_core.training.trainer import Trainer

FEATURES = Featurizer(CompassEncoder(HUSKY))


def compute_features(points, goal=(4, 0), velocities=((0, 0),)):
    observations = [
        {"points": np.float32(points), "goal": np.float32(goal), "velocity": np.float32(v)} for v in velocities
    ]
    return [FEATURES.reset(observations[0]), *(FEATURES.step(o, (0, 0)) for o in observations[1:])][-1]


def get_rows(vector):
    return vector[: CHANNEL_COUNT * DIRECTION_COUNT].reshape(CHANNEL_COUNT, DIRECTION_COUNT)


def test_features_match_values_worked_by_hand():
    proximity, ranges, narrow, wide, alignment, covered, directness, visits = get_rows(compute_features([[2, 0]]))
    assert proximity[0] == pytest.approx(math.exp(-2 * (2 - 0.495)))
    assert ranges[[0, 20]] == pytest.approx(np.tanh([10 / 4, 10 / 4]))  # the deepest of three sectors
    # The lanes clear the point from 11.98 and 17.4 degrees on. Directions 1 and 2 reach to 12 and 21.
    assert (narrow[:3] < 0.5).tolist() == [True, False, False]
    assert (wide[:3] < 0.5).tolist() == [True, True, False]
    assert narrow[0] == pytest.approx(math.tanh(2 / 4))
    assert alignment[[0, 20]] == pytest.approx([1, -1], abs=0.002)
    assert (covered[0], directness[0]) == pytest.approx((0.5, 1))
    assert not visits.any()


def test_crowding_looks_as_far_ahead_as_braking_takes():
    # From 1 m/s: 0.2 m in the period and 0.5 m of braking, which leaves 2 - 0.7 - 0.495 m.
    assert compute_features([[2, 0]], velocities=[(1, 0)])[BRAKING_PROXIMITY][7] == pytest.approx(
        1 - math.tanh(4 * 0.805), abs=1e-5
    )


def test_the_trail_lies_where_the_robot_has_been():
    east_then_turn_left = [(1, 0)] * 25 + [(0, math.pi / 2)] * 5
    assert get_rows(compute_features([[9, 9]], velocities=east_then_turn_left))[-1].argmax() == DIRECTION_COUNT // 4


@given(st.integers(0, 2**32))
def test_mirrored_features_are_those_of_the_mirrored_scene(seed):
    rng, flip = np.random.default_rng(seed), np.array([1, -1])
    scene = rng.uniform(-4, 4, (40, 2)), rng.uniform(-9, 9, 2), rng.uniform(-1, 1, (12, 2))
    expected = compute_features(*(part * flip for part in scene))
    mirrored = CompassEncoder(HUSKY).mirror_features(torch.tensor(compute_features(*scene))[None])
    assert mirrored[0].numpy() == pytest.approx(expected, abs=5e-3)  # a square root near 0 magnifies rounding


@pytest.mark.parametrize(
    ("action", "sign", "expected"),
    [
        (0.2, 1, (0.35, UNBOUNDED)),
        (0.2, -1, (-UNBOUNDED, 0.05)),
        (0.2, 0, (0.05, 0.35)),
        (0.2, None, (-UNBOUNDED, UNBOUNDED)),
        (0.95, 1, (1, UNBOUNDED)),
        (-0.95, 0, (-UNBOUNDED, -0.8)),
    ],
)
def test_a_correction_is_a_bound(action, sign, expected):
    assert compute_interval(action, sign) == pytest.approx(expected)


def test_the_loss_matches_values_worked_by_hand():
    def compute_loss(turns, outlier_probability=1e-30):
        """Two equally likely options, against "w is over 0.5"."""
        bounds = torch.tensor([[-UNBOUNDED, 0.5]]), torch.tensor([[UNBOUNDED, UNBOUNDED]])
        batch = CorrectionBatch(torch.zeros(1, 1), *bounds, torch.tensor([math.log(outlier_probability)]))
        return compute_bound_loss(batch, ActionMixture(torch.zeros(1, 2), torch.tensor([[[0.0, 0.0]], [turns]]))).item()

    assert compute_loss([1.0, 1.0]) == pytest.approx(0, abs=1e-5)
    assert compute_loss([-0.5, -0.5]) == pytest.approx(1)
    assert compute_loss([-0.5, 1.0]) == pytest.approx(0.1 * math.log(2), abs=1e-4)
    assert compute_loss([-0.5, -0.5], outlier_probability=0.05) == pytest.approx(0.1 * math.log(20), abs=1e-3)


def test_caution_counts_only_in_tight_spots():
    def compute_loss(proximity, v):
        batch = CorrectionBatch(
            torch.full((1, CompassEncoder.size), proximity), None, torch.tensor([[0.2, UNBOUNDED]]), None
        )
        return compute_overspeed_loss(batch, torch.tensor([[v, 0]])).item()

    assert [compute_loss(1.0, 1.0), compute_loss(0.5, 1.0), compute_loss(0.0, 1.0)] == pytest.approx([0.8, 0.8 / 16, 0])
    assert compute_loss(1.0, 0.1) == 0


def sample_perturbations(real_time):
    config = make_config(algorithm="coached", learner={"straying": {"after": 50, "chance": 0.2}})
    learner, state = Trainer(config.model_copy(update={"real_time": real_time})).learner, compute_features([[2, 0]])
    actions = np.array([learner.act(state, step) for step in range(400)])
    return actions - actions[0]


def test_a_run_strays_to_either_side_in_long_pushes():
    speeds, turns = sample_perturbations(real_time=False).T.round(3)
    assert not speeds.any()
    assert not turns[:50].any()
    assert np.unique(turns) == pytest.approx([-0.8, 0, 0.8])
    lengths = [len(list(steps)) for turn, steps in groupby(turns) if turn]
    assert min(lengths[:-1]) == 10


def test_a_run_with_a_person_never_strays():
    assert not sample_perturbations(real_time=True).any()


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in (1, 2))])
def test_every_seed_learns_to_drive(tmp_path, seed):
    trainer = run_training(
        make_config(
            algorithm="coached", world="simple", steps=2000, seed=seed, validation={"every": 2000, "episodes": 30}
        ),
        tmp_path,
    )
    assert trainer.progress.success_rate >= 0.8


def test_a_careless_person_does_not_undo_the_shipped_policy(tmp_path):
    config = make_config(
        algorithm="coached", teacher="simulated-human", start_from="shipped", steps=1000, validation={"episodes": 30}
    )
    assert run_training(config, tmp_path).progress.success_rate >= 0.85
