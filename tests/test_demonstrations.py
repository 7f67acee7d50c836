import re
from dataclasses import replace

import numpy as np
import pytest
from helpers import PANDA, environment, perform

from irl_nodes.demos.loading import load_demonstrations, review
from irl_nodes.demos.reader import read_bag
from irl_nodes.demos.resampling import resample
from irl_nodes.demos.rollouts import write_episode
from irl_nodes.demos.series import Series
from irl_sim.success import succeeded
from irl_sim.task import load_task

STACK = load_task("stack")


def recorded(folder, states, task=STACK):
    return read_bag(write_episode(folder, task, PANDA, states), task, PANDA)


@pytest.fixture
def recording(tmp_path):
    return recorded(tmp_path, perform("stack", 0))


def demonstration(recording, task=STACK):
    return review([("bag", recording)], task, PANDA).usable["bag"]


def paced(recording, factor):
    def scale(series):
        return {name: Series(one.times * factor, one.values) for name, one in series.items()}

    return replace(
        recording,
        times=recording.times * factor,
        joints=scale(recording.joints),
        poses=scale(recording.poses),
    )


def first_poses_only(recording, shift=0.0):
    poses = {
        name: Series(one.times[:1], one.values[:1].copy()) for name, one in recording.poses.items()
    }
    poses["top"].values[0, 1] += shift
    return replace(recording, poses=poses)


@pytest.mark.parametrize(("manner", "pace"), [("scripted", 1), ("scripted", 0.4), ("hesitant", 1)])
def test_replaying_inferred_actions_follows_the_path_within_a_centimetre(tmp_path, manner, pace):
    task, original = load_task("pick_place"), perform("pick_place", 1, manner)
    recording = paced(recorded(tmp_path, original, task), pace)
    shown = demonstration(recording, task)
    env = environment("pick_place")
    env.reset(options={"start": shown.states[0], "steps": 1000})
    fine = np.linspace(original.tool[:-1], original.tool[1:], 10).reshape(-1, 3)
    for action, expected in zip(shown.episode.actions, shown.states.tool[1:], strict=True):
        env.step(action)
        assert np.linalg.norm(env.state.tool - expected) < 0.01
        assert np.linalg.norm(fine - env.state.tool, axis=1).min() < 0.01
    assert succeeded(task, env.state[None])
    assert np.linalg.norm(shown.states.velocity[:, :3], axis=1).max() < 0.25


def test_idle_time_is_dropped_but_the_wait_for_the_gripper_is_not(tmp_path):
    original = perform("stack", 0, "hesitant")
    shown = demonstration(recorded(tmp_path, original))
    assert len(shown.episode) < 0.5 * len(original)
    still = np.linalg.norm(shown.episode.actions[:, :3], axis=1) < 0.1
    assert not still[:5].any()
    assert still[shown.states.opening_rate[1:] < -0.05].sum() >= 2


def test_fingers_that_stop_on_the_cube_mean_close(recording):
    shown = demonstration(recording)
    gripper = shown.episode.actions[:, -1]
    assert gripper[np.flatnonzero(np.diff(gripper, prepend=0))].tolist() == [1, -1, 1]
    assert (gripper[shown.states.held[1:, 0]] == -1).all()


def test_fingers_that_never_open_fully_still_start_open(recording):
    clean = demonstration(recording).episode.actions[:, -1]
    fingers = recording.joints["panda_finger_joint1"].values
    fingers.clip(max=0.0365, out=fingers)
    narrow = demonstration(recording).episode.actions[:, -1]
    assert abs(narrow.argmin() - clean.argmin()) <= 1


def test_a_noisy_tracker_is_no_touch(tmp_path):
    task, states = load_task("detour"), perform("detour", 0)
    noise = np.random.default_rng(0).normal(0, 0.001, states.positions.shape)
    write_episode(tmp_path, task, PANDA, replace(states, positions=states.positions + noise))
    assert len(load_demonstrations([tmp_path], task, PANDA).usable) == 1


def test_an_untracked_cube_follows_the_grasp(recording):
    tracked = resample(recording, STACK, PANDA)
    inferred = resample(first_poses_only(recording), STACK, PANDA)
    assert np.abs(inferred.positions - tracked.positions).max() < 0.01
    assert succeeded(STACK, inferred)


def test_a_grasp_far_from_the_recorded_cube_is_explained(recording):
    loaded = review([("bag", first_poses_only(recording, shift=0.105))], STACK, PANDA)
    assert re.search(r"close on something.*top, is recorded 1\d cm away", loaded.left_out["bag"])
