"""What a training run learns from: demonstrations, or the reward of an earlier run."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from irl_nodes.demos.loading import Demonstration, load_demonstrations
from irl_nodes.episode import Episode
from irl_nodes.features.diagnoses import styles
from irl_nodes.features.expectations import Features, discount_for
from irl_nodes.features.listed import task_features
from irl_nodes.learning.settings import Settings
from irl_nodes.runs.folder import load_run
from irl_nodes.runs.record import Reward
from irl_sim.calls import Call
from irl_sim.errors import IrlError
from irl_sim.robot import Robot
from irl_sim.task import Task


@dataclass(frozen=True)
class Lesson:
    """Demonstrations, those `left_out` and those `in_other_styles` go by their bag's path."""

    task: Task
    robot: Robot
    features: Features
    gamma: float
    demonstrations: dict[str, Demonstration] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)
    in_other_styles: list[str] = field(default_factory=list)
    reward: Reward | None = None

    @property
    def episodes(self) -> dict[str, Episode]:
        return {bag: shown.episode for bag, shown in self.demonstrations.items()}

    @property
    def weights(self) -> np.ndarray | None:
        return self.reward.weights if self.reward else None


def from_demonstrations(
    paths: Sequence[Path], task: Task, robot: Robot, settings: Settings
) -> Lesson:
    """Only the commonest style is learned, as the mean of left and right is straight ahead."""
    features = task_features(task, robot)
    if settings.linear and not features.names:
        raise IrlError(
            f"{settings.algo} needs features; list some in {task.name}, or use gail or bc"
        )
    usable, unusable = load_demonstrations(paths, task, robot)
    episodes = {str(bag): shown.episode for bag, shown in usable.items()}
    features = features.normalised(list(episodes.values()))
    kept, others = styles(features, episodes)
    left_out = {str(bag): reason for bag, reason in unusable.items()}
    for bag, difference in others.items():
        left_out[bag] = (
            f"it is in another style than the {len(kept)} that are used, going by {difference}"
        )
    gamma = settings.gamma or discount_for([episodes[bag] for bag in kept])
    demonstrations = {bag: usable[Path(bag)] for bag in kept}
    return Lesson(task, robot, features, gamma, demonstrations, left_out, list(others))


def from_reward(path: Path, task: Task, robot: Robot, settings: Settings) -> Lesson:
    """The reward brings its own features. Code that is stored in the run is never executed."""
    source = load_run(path)
    reward = source.record.reward
    if reward is None:
        raise IrlError(
            f"{path} was trained with {source.record.settings['algo']}, which leaves no reward "
            "that can be moved; train it with apprenticeship, mwal, maxent or bayesian"
        )
    if not reward.weights.any():
        raise IrlError(f"the weights of the reward in {path} are all zero")
    listed = {str(Call.parse(line)): line for line in task.features}
    for call in map(Call.parse, source.task.features):
        if call.file and str(call) not in listed:
            raise IrlError(f"the reward uses the user's feature {call}; list it in {task.name} too")
    task = task.model_copy(
        update={"features": tuple(listed.get(name, name) for name in reward.features)}
    )
    features = reward.scaling(task_features(task, robot))
    return Lesson(task, robot, features, settings.gamma or source.record.gamma, reward=reward)
