"""The simulated arm as the learning loop sees it."""

from collections.abc import Callable, Sequence

import numpy as np

from irl_nodes.demos.loading import Demonstration
from irl_nodes.episode import Episode, roll_out
from irl_nodes.learning.arena import Trial
from irl_nodes.learning.replay import Encoding
from irl_nodes.policy import ActionLayout, Policy
from irl_nodes.runs.evaluation import BATCH, Simulator
from irl_sim.actions import Actions
from irl_sim.observation import Observer
from irl_sim.robot import Robot
from irl_sim.starts import Purpose, as_starts
from irl_sim.state import STEP
from irl_sim.task import Task


class ArmArena(Simulator):
    """Half of the practice starts from a demonstrated state, so late stages are met early."""

    def __init__(self, task: Task, robot: Robot, demonstrations: Sequence[Demonstration]) -> None:
        super().__init__(task, robot)
        self._shown = [as_starts(task, robot, shown.states) for shown in demonstrations]
        typical = np.median([len(shown.episode) for shown in demonstrations])
        self._steps = round(min(typical, task.time_limit / STEP))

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
        starts = self.starts(Purpose.PRACTICE, seed, BATCH // 2)
        for episode in random.integers(len(self._shown), size=BATCH // 4):
            starts.append(self._shown[episode][random.integers(len(self._shown[episode]))])
        starts = [starts[index] for index in random.permutation(len(starts))]
        return roll_out(self.envs, act, options={"starts": starts, "steps": self._steps})

    def examine(self, policy: Policy, seed: int) -> Trial:
        rollouts = self.run(policy, self.starts(Purpose.SELECTION, seed, BATCH))
        return Trial(
            [rollout.episode for rollout in rollouts],
            successes=np.array([rollout.success for rollout in rollouts]),
            safe=not any(rollout.hit_hard for rollout in rollouts),
        )
