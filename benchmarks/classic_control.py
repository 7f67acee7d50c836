"""GAIL from scratch on Gymnasium's classic control tasks, from one trajectory of an expert.

The experts are programs. By default the learner keeps the checkpoint that is closest to the
demonstration. With --score it keeps the one with the best return on 20 episodes of their own.
"""

import argparse
import time
from functools import cache, partial

import gymnasium
import numpy as np
from scipy.ndimage import map_coordinates

from irl_nodes import Episode, learn

EPISODES = 100
LOW, HIGH, CELLS = np.array([-1.2, -0.07]), np.array([0.6, 0.07]), 300


def balance(observation):
    return int(observation @ [0.1, 0.3, 3.0, 1.0] > 0)


def swing(observation):
    """Pump energy in by pushing the elbow against the shoulder's swing."""
    return 2 if 0.2 * observation[5] - observation[4] > 0 else 0


def car_costs(steps_left, position, velocity):
    """Steps to the flag after each of the three actions."""
    costs = []
    for push in (-1, 0, 1):
        speed = np.clip(velocity + 0.001 * push - 0.0025 * np.cos(3 * position), LOW[1], HIGH[1])
        place = np.clip(position + speed, LOW[0], HIGH[0])
        speed = np.where(place == LOW[0], speed.clip(min=0), speed)
        cell = (np.stack([place, speed], -1) - LOW) / (HIGH - LOW) * (CELLS - 1)
        left = map_coordinates(steps_left, np.moveaxis(cell, -1, 0), order=1, mode="nearest")
        costs.append(1 + left * (place < 0.5))
    return np.array(costs)


@cache
def car_plan():
    states = np.meshgrid(*np.linspace(LOW, HIGH, CELLS).T, indexing="ij")
    steps_left = np.zeros((CELLS, CELLS))
    for _ in range(140):
        steps_left = car_costs(steps_left, *states).min(0)
    return steps_left


def drive(observation):
    """Near optimal, by value iteration on a grid."""
    return int(car_costs(car_plan(), *observation[:, None]).argmin())


EXPERTS = {"CartPole-v1": balance, "Acrobot-v1": swing, "MountainCar-v0": drive}


def play(name, act, seed):
    env = gymnasium.make(name)
    observations, actions, total, over = [env.reset(seed=seed)[0]], [], 0.0, False
    while not over:
        actions.append(act(observations[-1]))
        observation, reward, terminated, truncated, _ = env.step(actions[-1])
        observations.append(observation)
        total, over = total + reward, terminated or truncated
    return Episode(observations, actions), total


def mean_return(name, act, seeds=range(10_000, 10_000 + EPISODES)):
    return np.mean([play(name, act, seed)[1] for seed in seeds])


def validation_return(name, policy):
    return mean_return(name, policy.act, range(20_000, 20_020))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", nargs="+", type=int, default=[11, 12, 13])
    parser.add_argument("--score", action="store_true")
    options = parser.parse_args()
    print("| environment | seed | expert | its one trajectory | GAIL | cloning | steps | seconds |")
    for name, expert in EXPERTS.items():
        for seed in options.seeds:
            shown, earned = play(name, expert, seed)
            score = partial(validation_return, name) if options.score else None
            began = time.monotonic()
            policy = learn(
                partial(gymnasium.make, name), [shown], score=score, from_scratch=True, seed=seed
            )
            seconds, outcome = time.monotonic() - began, policy.outcome
            row = [mean_return(name, act) for act in (expert, policy.act, outcome.cloned.act)]
            print(
                f"| {name} | {seed} | {row[0]:.1f} | {earned:.0f} | {row[1]:.1f} | {row[2]:.1f} | "
                f"{outcome.history[-1].steps} | {seconds:.0f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
