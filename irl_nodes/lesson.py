"""What a training run learns from: demonstrations, or the reward of an earlier run."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from irl_nodes.demos.loading import Demonstration, load_demonstrations
from irl_nodes.episode import Episode
from irl_nodes.features.expectations import Features, discount_for
from irl_nodes.features.listed import task_features
from irl_nodes.learning.settings import Settings
from irl_nodes.runs.folder import load_run
from irl_nodes.runs.record import Reward
from irl_sim.calls import Call
from irl_sim.errors import IrlError
from irl_sim.restaging import in_scene_of, lowered_table
from irl_sim.robot import Robot
from irl_sim.task import Task


@dataclass(frozen=True)
class Lesson:
    """Every episode, used or not, goes by its bag's path."""

    task: Task
    robot: Robot
    features: Features
    gamma: float
    demonstrations: dict[str, Demonstration] = field(default_factory=dict)
    corrections: dict[str, Demonstration] = field(default_factory=dict)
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
    if settings.linear and not (task.is_motion or task_features(task, robot).names):
        raise IrlError(
            f"{settings.algo} needs features; list some in {task.name}, or use gail or bc"
        )
    loaded = load_demonstrations(paths, task, robot)
    task, episodes = loaded.task, [shown.episode for shown in loaded.usable.values()]
    return Lesson(
        task,
        robot,
        task_features(task, robot).normalised(episodes),
        settings.gamma or discount_for(episodes),
        {str(bag): shown for bag, shown in loaded.usable.items()},
        {str(bag): shown for bag, shown in loaded.corrections.items()},
        {str(bag): reason for bag, reason in loaded.left_out.items()},
        list(map(str, loaded.outliers)),
    )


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
    if source.task.path and task.is_motion:
        scene = lowered_table(task, min(task.table_height, source.task.table_height))
        task = in_scene_of(source.task, scene).model_copy(update={"features": task.features})
    listed = {str(Call.parse(line)): line for line in task.features}
    for call in map(Call.parse, source.task.features):
        if call.file and str(call) not in listed:
            raise IrlError(f"the reward uses the user's feature {call}; list it in {task.name} too")
    task = task.model_copy(
        update={"features": tuple(listed.get(name, name) for name in reward.features)}
    )
    features = reward.scaling(task_features(task, robot))
    return Lesson(task, robot, features, settings.gamma or source.record.gamma, reward=reward)
