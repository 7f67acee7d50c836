"""Hesitant episodes of pick_place that are made another way than by the `hesitant` operator.

This program moves like a beginner at a keyboard: along one axis at a time, in bursts, too far and
back again, with long stops. The bags have noisy joints and poses, and positions only.
"""

from dataclasses import replace

import numpy as np

from irl_nodes.demos.rollouts import write_episode
from irl_sim.env import ArmEnv
from irl_sim.state import State
from irl_sim.success import succeeded


def episode(env, random):
    env.reset(seed=int(random.integers(2**31)), options={"steps": 10_000})
    states, gripper = [env.state], 1.0

    def press(action, steps):
        for _ in range(steps):
            env.step(np.append(action, gripper))
            states.append(env.state)

    def go(way, tolerance):
        while np.abs(way()).max() > tolerance and len(states) < 1500:
            axis = np.abs(way() * random.uniform(0.5, 1, 3)).argmax()
            gap, speed = way()[axis], 0.4 if np.abs(way()).max() > 0.04 else 0.15
            steps = np.ceil(abs(gap) * random.uniform(0.4, 1.4) / (speed * 0.025))
            press(np.eye(3)[axis] * np.sign(gap) * speed, int(min(steps, 15)))
            press(np.zeros(3), random.integers(2, 12))

    press(np.zeros(3), random.integers(10, 50))
    go(lambda: env.state.positions[0] - env.state.tool + [0, 0, 0.12], 0.015)
    go(lambda: (env.state.positions[0] - env.state.tool) * [1, 1, 0], 0.006)
    go(lambda: env.state.positions[0] - env.state.tool + [0, 0, random.uniform(0, 0.01)], 0.009)
    gripper = -1.0
    press(np.zeros(3), random.integers(8, 25))
    press([0, 0, 0.4], 6)
    go(lambda: env.state.positions[1] - env.state.positions[0], 0.012)
    press(np.zeros(3), random.integers(10, 50))
    return State.stack(states)


def record_keyed(folder, episodes, seed):
    env, random = ArmEnv("pick_place"), np.random.default_rng([seed, 1])
    while len(list(folder.glob("episode_*"))) < episodes:
        if succeeded(env.task, states := episode(env, random)):
            joints, positions = (
                random.normal(states.joints, 5e-4),
                random.normal(states.positions, 1e-3),
            )
            write_episode(
                folder, env.task, env.robot, replace(states, joints=joints, positions=positions)
            )
