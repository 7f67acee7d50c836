"""Run a policy in the simulator and apply the task's success test."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from irl_nodes.episode import Episode, roll_out
from irl_nodes.policy import Policy
from irl_nodes.worker import Worker
from irl_sim.env import ArmVectorEnv
from irl_sim.robot import Robot
from irl_sim.starts import Purpose, seeded_starts
from irl_sim.state import Reading, State
from irl_sim.success import succeeded
from irl_sim.task import Task

BATCH = 16
EPISODES = 100
HARD_HIT = 50.0  # N


@dataclass(frozen=True)
class Rollout:
    episode: Episode
    states: State
    success: bool
    hit_hard: bool


class Simulator:
    """A batch of worlds. A `Worker`'s twin shares their memory with it."""

    def __init__(self, task: Task, robot: Robot) -> None:
        self.task, self.robot = task, robot
        self.envs = ArmVectorEnv(task, robot, BATCH)

    def starts(self, purpose: Purpose, seed: int, count: int) -> list[Reading]:
        return seeded_starts(self.task, self.robot, purpose, seed, count)

    def run(self, policy: Policy, starts: Sequence[Reading]) -> list[Rollout]:
        """One episode from each of at most `BATCH` starts."""
        episodes = roll_out(self.envs, policy.act, options={"starts": starts})
        states = State.stack(self.envs.states)
        successes, hits = succeeded(self.task, states), self.envs.impact > HARD_HIT
        return [
            Rollout(episode, states[:, index], bool(successes[index]), bool(hits[index]))
            for index, episode in enumerate(episodes)
        ]


def try_unseen(worker: Worker[Simulator], policy: Policy) -> list[Rollout]:
    """The episodes that a run's verdict is of."""
    return list(evaluate(worker, policy, worker.subject.starts(Purpose.EVALUATION, 0, EPISODES)))


def evaluate(
    worker: Worker[Simulator], policy: Policy, starts: Sequence[Reading]
) -> Iterator[Rollout]:
    """One episode from each start, on two cores."""
    for first in range(0, len(starts), 2 * BATCH):
        batch = starts[first : first + 2 * BATCH]
        middle = (len(batch) + 1) // 2
        halves = [(policy, half) for half in (batch[:middle], batch[middle:]) if half]
        for rollouts in worker.map(Simulator.run, halves):
            yield from rollouts
