"""What both sides are given: environments, demonstrations, observations and a referee."""

from functools import cached_property
from pathlib import Path
from types import SimpleNamespace

import gymnasium
import numpy as np
from gymnasium.vector import SyncVectorEnv

from irl_nodes.demos.loading import load_demonstrations
from irl_nodes.episode import Episode
from irl_nodes.runs.evaluation import BATCH, Simulator
from irl_sim.bullet import silenced
from irl_sim.env import ArmVectorEnv
from irl_sim.observation import COARSE, FINE
from irl_sim.robot import load_robot
from irl_sim.starts import Purpose
from irl_sim.task import load_task

SHOWN, CONFIRMING, GOAL = 10, 100, 0.9
PROMISING = 0.8  # of a first batch of starts
STEPS = 50  # panda-gym's time limit


class Problem:
    def successes(self, act, seed):
        """Of `BATCH` episodes, from starts that neither side trains or selects on."""
        raise NotImplementedError

    def rate(self, act, first_seed=1000, give_up=False):
        results = []
        for seed in range(first_seed, first_seed + -(-CONFIRMING // BATCH)):
            results = [*results, *self.successes(act, seed)][:CONFIRMING]
            if give_up and results.count(False) > round((1 - GOAL) * CONFIRMING):
                break
        return float(np.mean(results))

    def judge(self, act, number):
        """A checkpoint's success, and whether it is confirmed on starts that are fresh for it."""
        rate = float(np.mean(self.successes(act, 999)))
        if rate < PROMISING:
            return rate, False
        rate = self.rate(act, 1000 + 10 * number, give_up=True)
        return rate, rate >= GOAL


class PickPlace(Problem):
    """Our task, from the bags in a folder."""

    def __init__(self, bags):
        self.bags, self.task, self.robot = Path(bags), load_task("pick_place"), load_robot("panda")
        self._simulator = Simulator(self.task, self.robot)

    def envs(self, count):
        return ArmVectorEnv(self.task, self.robot, count)

    def demonstrations(self):
        loaded = load_demonstrations([self.bags], self.task, self.robot)
        return [shown.episode for shown in loaded.usable.values()]

    def successes(self, act, seed):
        starts = self._simulator.starts(Purpose.EVALUATION, seed, BATCH)
        return [one.success for one in self._simulator.run(SimpleNamespace(act=act), starts)]


class Relative(gymnasium.ObservationWrapper):
    """panda-gym's PickAndPlace, seen as we see our own tasks."""

    def __init__(self):
        with silenced(1), silenced(2):
            super().__init__(gymnasium.make("panda_gym:PandaPickAndPlace-v3"))
        self.observation_space = gymnasium.spaces.Box(-np.inf, np.inf, (21,), np.float32)

    def observation(self, observation):
        tool, velocity, opening = np.split(observation["observation"][:7], [3, 6])
        cube = observation["achieved_goal"]
        offsets = np.array([cube - tool, observation["desired_goal"] - cube])
        distances = np.linalg.norm(offsets, axis=1)
        parts = [
            offsets.ravel() / COARSE,
            np.tanh(offsets.ravel() / FINE),
            2 * np.exp(-distances / COARSE),
            2 * np.exp(-distances / FINE),
            tool[2:] / COARSE,
            velocity,
            opening / 0.08,
        ]
        return np.concatenate(parts, dtype=np.float32)


class FullLength(gymnasium.Wrapper):
    """Ending on success would hand the success test to the learners, and `imitation` asks for
    episodes of one length."""

    def step(self, action):
        observation, _, _, truncated, _ = self.env.step(action)
        return observation, 0.0, False, truncated, {}


class PandaGym(Problem):
    def __init__(self, seed):
        self.seed = seed

    @staticmethod
    def make_env():
        return FullLength(Relative())

    def envs(self, count):
        return SyncVectorEnv([self.make_env] * count)

    @cached_property
    def _env(self):
        return Relative()

    def demonstrations(self):
        """By a program, with noise on its actions. Those that fail are recorded again."""
        random, episodes = np.random.default_rng(self.seed), []
        while len(episodes) < SHOWN:
            seen, actions = [self._env.reset(seed=int(random.integers(10**6)))[0]], []
            for _ in range(STEPS):
                actions.append(self.operate(seen[-1], random))
                observation, _, success, _, _ = self._env.step(actions[-1])
                seen.append(observation)
            if success:
                episodes.append(Episode(np.array(seen), np.array(actions)))
        return episodes

    def successes(self, act, seed):
        return [self.succeeds(act, 10**7 + seed * BATCH + k) for k in range(BATCH)]

    def succeeds(self, act, seed):
        """By panda-gym's own test, which ends the episode."""
        observation, success, late = self._env.reset(seed=seed)[0], False, False
        while not (success or late):
            observation, _, success, late, _ = self._env.step(act(observation))
        return bool(success)

    @staticmethod
    def features(observations, actions):
        to_cube, to_goal = (
            COARSE * np.linalg.norm(observations[:, k : k + 3], axis=1) for k in (0, 3)
        )
        opening = 0.08 * observations[:, -1]
        held = (to_cube < 0.035) & (np.abs(opening - 0.04) < 0.008)
        ready = np.maximum(held, np.exp(-to_cube / 0.1) * (opening / 0.02 - 2).clip(0, 1))
        scales = (0.02, 0.06, 0.2)
        near = [np.exp(-to_cube / scale) for scale in scales]
        carried = [held * np.exp(-to_goal / scale) for scale in scales]
        return np.column_stack([*near, ready, held, *carried])

    @staticmethod
    def operate(observation, random):
        to_cube, to_goal = COARSE * observation[:3], COARSE * observation[3:6]
        distance, aside = np.linalg.norm(to_cube), np.linalg.norm(to_cube[:2])
        if distance < 0.04 and observation[-1] < 0.55:
            move, grip = to_goal, -1
        elif distance < 0.012:
            move, grip = to_cube, -1
        else:
            move, grip = to_cube + np.array([0, 0, min(aside, 0.05) * (aside > 0.012)]), 1
        noisy = (10 * move).clip(-0.6, 0.6) + random.normal(0, 0.1, 3)
        return np.append(noisy.clip(-1, 1), grip).astype(np.float32)


def problem_named(name, seed, bags):
    return PandaGym(seed) if name == "panda-gym" else PickPlace(bags)
