"""Our simulator's speed beside panda-gym's, and what policies lose under finer physics.

Usage: simulator.py RUN...

The first run's policy drives our simulator for the timings, and the scripted operator panda-gym.
"""

import sys
import time
from unittest.mock import patch

import numpy as np
from problems import STEPS, PandaGym, Relative

from irl_nodes.runs.evaluation import BATCH, Simulator, evaluate
from irl_nodes.runs.folder import load_run
from irl_nodes.worker import Worker
from irl_sim.bullet import pybullet
from irl_sim.env import ArmVectorEnv
from irl_sim.starts import Purpose
from irl_sim.state import STEP

PANDA_GYM_STEP, BATCHES, FINE_RATE = 0.04, 4, 500
STARTS = 300  # on 100, chance alone moves a success rate by three points


def panda_gym_speed():
    env, random, seconds = Relative(), np.random.default_rng(0), 0.0
    for seed in range(2 * BATCH):
        observation = env.reset(seed=seed)[0]
        for _ in range(STEPS):
            action, began = PandaGym.operate(observation, random), time.perf_counter()
            stepped = env.env.step(action)[0]
            seconds += time.perf_counter() - began
            observation = env.observation(stepped)
    return 2 * BATCH * STEPS * PANDA_GYM_STEP / seconds


def simulated_seconds(simulator, policy, seed):
    rollouts = simulator.run(policy, simulator.starts(Purpose.EVALUATION, seed, BATCH))
    return STEP * sum(len(rollout.episode) for rollout in rollouts)


def speed(work):
    began = time.perf_counter()
    return sum(work()) / (time.perf_counter() - began)


def share_in_step(run):
    step, inside = pybullet.stepSimulation, []

    def timed(**client):
        began = time.perf_counter()
        step(**client)
        inside.append(time.perf_counter() - began)

    with patch.object(pybullet, "stepSimulation", timed):
        simulator, began = Simulator(run.task, run.robot), time.perf_counter()
        simulated_seconds(simulator, run.policy, 0)
        return sum(inside) / (time.perf_counter() - began)


def success(run, physics_rate):
    simulator = Simulator(run.task, run.robot)
    simulator.envs = ArmVectorEnv(run.task, run.robot, BATCH, physics_rate=physics_rate)
    with Worker(simulator) as worker:
        rollouts = evaluate(worker, run.policy, simulator.starts(Purpose.EVALUATION, 0, STARTS))
        return round(100 * np.mean([rollout.success for rollout in rollouts]), 1)


def main():
    run, theirs = load_run(sys.argv[1]), panda_gym_speed()
    simulator, calls = Simulator(run.task, run.robot), [(run.policy, k) for k in range(2 * BATCHES)]
    one = speed(lambda: [simulated_seconds(simulator, *call) for call in calls[:BATCHES]])
    with Worker(simulator) as worker:
        two = speed(lambda: worker.map(simulated_seconds, calls))
    print(f"simulated s per s: panda-gym {theirs:.0f}; ours {one:.0f} ({one / theirs:.1f}×)")
    print(f"on two cores: {two:.0f} ({two / one:.2f}×)")
    print(f"inside PyBullet's step: {share_in_step(run):.0%}")
    for path in sys.argv[1:]:
        run = load_run(path)
        print(f"{path}: {success(run, None)}%, and at {FINE_RATE} Hz {success(run, FINE_RATE)}%")


if __name__ == "__main__":
    main()
