"""The task `motion` on folders of hand-guided episodes: train on all but two, and start from those.

Usage: motion.py [--keep FOLDER] [--seeds 11 12 13] FOLDER...

Each seed holds out another two episodes. Distances are by dynamic time warping, of positions and
of angles separately: the mean over the pairs of the best alignment.
"""

import argparse
import tempfile
from itertools import combinations
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file
from scipy.spatial.transform import Rotation
from success import irl

from irl_nodes.demos.alignment import align
from irl_nodes.demos.finding import find_bags
from irl_nodes.demos.reader import read_bag
from irl_nodes.demos.resampling import resample
from irl_nodes.policy import Policy
from irl_nodes.runs.folder import load_run
from irl_sim.env import ArmEnv
from irl_sim.kinematics import angle_between
from irl_sim.state import State
from irl_sim.task import load_task

PUSHES = 0.05 * np.vstack([np.eye(3), -np.eye(3)])


def apart(a, b):
    """In cm and degrees."""
    first, second = align(a.tool, b.tool)
    distance = np.linalg.norm(a.tool[first] - b.tool[second], axis=1).mean()
    first, second = align(a.tool_rotation.reshape(-1, 9), b.tool_rotation.reshape(-1, 9))
    return 100 * distance, np.degrees(
        angle_between(a.tool_rotation[first], b.tool_rotation[second]).mean()
    )


def roll_out(env, policy, start, push=None):
    """Up to half a second after the path's end, so that standing there does not flatter it."""
    observation, states, last = (
        env.reset(options={"start": start})[0],
        [env.state],
        len(env.task.path) - 1,
    )
    for _ in range(env.task.steps):
        observation = env.step(policy.act(observation))[0]
        states.append(env.state)
        if push is not None and np.linalg.norm(env.state.tool - start.tool) > np.linalg.norm(
            env.state.tool - env.task.path.positions[-1]
        ):
            push = env.push(push)
    arrival = next(
        (step for step, state in enumerate(states) if state.progress == last), len(states)
    )
    return State.stack(states[: arrival + 5]), states[-1]


def row(folder, seed, keep):
    bags = np.random.default_rng(seed).permutation(find_bags([folder])).tolist()
    out = keep / folder.name / str(seed)
    if not out.exists():
        irl("train", *bags[2:], "--task", "motion", "--out", out, "--seed", seed)
    run, task = load_run(out), load_task("motion")
    episodes = [resample(read_bag(bag, task, run.robot), task, run.robot) for bag in bags]
    unseen, shown, env = episodes[:2], episodes[2:], ArmEnv(run.task, run.robot)
    end = np.mean([states.tool[-1] for states in shown], 0)
    turn = Rotation.from_matrix([states.tool_rotation[-1] for states in shown]).mean().as_matrix()

    def worst_end(rollouts):
        lasts = State.stack([last for _, last in rollouts])
        angle = np.degrees(angle_between(lasts.tool_rotation, turn))
        return 100 * np.linalg.norm(lasts.tool - end, axis=1).max(), angle.max()

    plain = [roll_out(env, run.policy, states[0]) for states in unseen]
    cloned = Policy.from_tensors(load_file(out / "cloned.safetensors"))
    cells = [
        worst_end(plain),
        worst_end([roll_out(env, run.policy, s[0], push) for s in unseen for push in PUSHES]),
        np.max([np.mean([apart(path, states) for states in shown], 0) for path, _ in plain], 0),
        np.mean([apart(a, b) for a, b in combinations(shown, 2)], 0),
        worst_end([roll_out(env, cloned, states[0]) for states in unseen]),
    ]
    figures = " | ".join("{:.1f} cm, {:.1f}°".format(*cell) for cell in cells)
    verdict = run.record.verdict
    rates = f"{verdict.success_rate:.0%} | {verdict.cloning_success_rate:.0%}"
    return f"| {folder.name} | {seed} | {figures} | {rates} | {run.record.seconds:.0f} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--seeds", nargs="+", type=int, default=[11, 12, 13])
    with tempfile.TemporaryDirectory() as scratch:
        parser.add_argument("--keep", type=Path, default=Path(scratch))
        options = parser.parse_args()
        print(
            "| motion | seed | end | end after a push | to the episodes | episodes to each other "
            "| cloning's end | success | cloning | seconds |"
        )
        for folder in options.folders:
            for seed in options.seeds:
                print(row(folder, seed, options.keep), flush=True)


if __name__ == "__main__":
    main()
