"""How runs fare through the nodes when the arm and the scene are not ideal. All in simulation.

Usage: robustness.py [--cases harsh moved untracked] RUN...

Each case is 100 episodes of policy_node against sim_node, in step in one process.
"""

import argparse
import os
from dataclasses import replace
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np

from irl_nodes.nodes.lockstep import Lockstep, deploy_episodes, private_graph
from irl_nodes.nodes.policy import PolicyNode
from irl_nodes.runs.folder import load_run
from irl_sim.success import succeeded

EPISODES, SEED, SHIFT, CLOSE = 100, 1, 0.1, 0.15


def shifted(task, positions, random):
    """The first object, 10 cm from where it was: in its start region, and clear of the others."""
    region = task.in_base_frame(task.objects[task.names[0]].start)[:, :2]
    for angle in random.uniform(0, 2 * np.pi, 200):
        moved = positions.copy()
        moved[0, :2] += SHIFT * np.array([np.cos(angle), np.sin(angle)])
        clear = (np.linalg.norm(moved[1:] - moved[0], axis=1) > 0.075).all()
        if clear and (moved[0, :2] == moved[0, :2].clip(*region)).all():
            break
    return moved


def moved(run):
    """The cube is moved when the tool has come within 15 cm of it."""
    with private_graph(run=str(run)) as graph:
        session, random = Lockstep(graph, seed=SEED), np.random.default_rng(SEED)
        policy, sim = session.add(PolicyNode), session.sim

        def far():
            tool = sim.robot.chain.pose(sim.reading.joints)[0]
            return policy.armed and np.linalg.norm(tool - sim.reading.positions[0]) > CLOSE

        for _ in range(EPISODES):
            session.wait_until(policy.not_ready)
            policy.start()
            session.episode(far)
            sim.reset(
                replace(sim.reading, positions=shifted(sim.task, sim.reading.positions, random))
            )
            yield session.episode(lambda: policy.armed)
            sim.reset()


CASES = {
    "ideal": lambda run: deploy_episodes(run, EPISODES, SEED),
    "harsh": lambda run: deploy_episodes(run, EPISODES, SEED, harsh=True),
    "moved": moved,
    "untracked": lambda run: deploy_episodes(run, EPISODES, SEED, untracked="all"),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="+", type=Path)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    options = parser.parse_args()
    for path in options.runs:
        run = load_run(path)
        rates = {
            case: sum(bool(succeeded(run.task, states)) for states in CASES[case](path))
            for case in options.cases
        }
        print(path, f"irl eval {run.record.verdict.success_rate:.0%}", rates, flush=True)
