"""The simulated arm as the learning loop sees it."""

from collections.abc import Callable, Sequence

import numpy as np

from irl_nodes.episode import Episode, roll_out
from irl_nodes.features.expectations import horizon_of
from irl_nodes.learning.arena import Trial
from irl_nodes.learning.replay import Encoding
from irl_nodes.policy import ActionLayout, Policy
from irl_nodes.runs.evaluation import BATCH, Simulator
from irl_sim.actions import Actions
from irl_sim.head_starts import after_moves, off_path, under_way, with_places_of
from irl_sim.observation import Observer
from irl_sim.robot import Robot
from irl_sim.starts import Purpose, as_starts
from irl_sim.state import Reading, State
from irl_sim.task import Task

PRACTICE_EPISODES, HEAD_STARTS, PUSHED_STARTS = 12, 4, 10
PUSHED_STEPS = 30


class ArmArena(Simulator):
    """Some of the practice gets a head start, so that late stages are met early: a demonstrated
    state, half of the time with new goals, or for want of one, a made-up state.

    A motion is practised in short stretches, most of which start off its path.
    """

    def __init__(
        self, task: Task, robot: Robot, shown: Sequence[State], gamma: float, variation: float = 1.0
    ) -> None:
        super().__init__(task, robot)
        self._variation = variation
        self._head_starts = PUSHED_STARTS if task.path else HEAD_STARTS * (1 if shown else 2)
        self.shown = [as_starts(task, robot, states) for states in shown]
        self._steps = min(horizon_of(gamma**task.repeats), task.steps)
        if task.path:
            self._steps = min(self._steps, PUSHED_STEPS)

    @property
    def encoding(self) -> Encoding:
        """Observations and actions are already of order one."""
        actions, size = Actions(self.task, self.robot), Observer(self.task, self.robot).size
        ones = np.ones(actions.size - actions.has_gripper, np.float32)
        choices = np.array([-1, 1] if actions.has_gripper else [], np.float32)
        layout = ActionLayout(-ones, ones, choices)
        return Encoding(np.zeros(size, np.float32), np.ones(size, np.float32), layout)

    def practise(self, act: Callable[[np.ndarray], np.ndarray], seed: int) -> list[Episode]:
        random = np.random.default_rng(seed)
        starts = self.starts(Purpose.PRACTICE, seed, PRACTICE_EPISODES)
        starts = [
            after_moves(self.task, one, k % self.task.repeats) for k, one in enumerate(starts)
        ]
        for index, start in enumerate(starts[: self._head_starts]):
            starts[index] = self._ahead(start, index, random)
        starts = [starts[index] for index in random.permutation(len(starts))]
        options = {"starts": starts, "steps": self._steps, "variation": self._variation}
        return roll_out(self.envs, act, seed=seed, options=options)

    def _ahead(self, start: Reading, index: int, random: np.random.Generator) -> Reading:
        task, robot = self.task, self.robot
        if task.path:
            return off_path(task, robot, start, random)
        if self.shown:
            episode = self.shown[random.integers(len(self.shown))]
            moment = episode[random.integers(len(episode))]
            return with_places_of(task, moment, start) if index % 2 else moment
        return under_way(task, robot, start, random, index >= HEAD_STARTS)

    def examine(self, policy: Policy, seed: int) -> Trial:
        rollouts = self.run(policy, self.starts(Purpose.SELECTION, seed, BATCH))
        return Trial(
            [rollout.episode for rollout in rollouts],
            float(np.mean([rollout.success for rollout in rollouts])),
            is_success_rate=True,
            safe=not any(rollout.hit_hard for rollout in rollouts),
        )
