"""Bags to demonstrations."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from irl_nodes.demos.reader import Recording, UnusableBag, find_bags, read_bag
from irl_nodes.demos.resampling import first_reading, resample
from irl_nodes.demos.retiming import retime
from irl_nodes.demos.story import require_motion, require_task_done
from irl_nodes.episode import Episode
from irl_sim.actions import Actions
from irl_sim.errors import IrlError
from irl_sim.observation import Observer
from irl_sim.perception import Perception
from irl_sim.robot import Robot
from irl_sim.state import Reading, State
from irl_sim.task import Task


@dataclass(frozen=True)
class Demonstration:
    """Retimed states one `STEP` apart, and the episode that a learner sees of them."""

    states: State
    episode: Episode


def demonstration(recording: Recording, task: Task, robot: Robot) -> Demonstration:
    """Actions are inferred from measured motion, so joint states and object poses are enough."""
    recorded = resample(recording, task, robot)
    require_motion(recorded)
    readings, is_open = retime(recorded, task, robot)
    require_task_done(recorded, task, robot)
    states = Perception(task, robot, untracked=()).episode(readings)
    actions = Actions(task, robot).encode(states.velocity[1:], is_open)
    return Demonstration(states, Episode(Observer(task, robot)(states), actions))


def load_demonstrations(
    paths: Iterable[Path], task: Task, robot: Robot
) -> tuple[dict[Path, Demonstration], dict[Path, str]]:
    """The usable demonstrations under `paths`, and why each other bag was left out."""
    usable, left_out = {}, {}
    for bag in find_bags(paths):
        try:
            usable[bag] = demonstration(read_bag(bag, robot.joint_states), task, robot)
        except UnusableBag as error:
            left_out[bag] = str(error)
    if not usable:
        raise IrlError(f"no usable demonstration. {_summary(left_out)}")
    return usable, left_out


def load_starts(path: Path, task: Task, robot: Robot) -> list[Reading]:
    """The first state of each bag under `path`."""
    starts = []
    for bag in find_bags([path]):
        try:
            starts.append(first_reading(read_bag(bag, robot.joint_states), task, robot))
        except UnusableBag as error:
            raise IrlError(f"{bag}: {error}") from None
    return starts


def _summary(left_out: dict[Path, str]) -> str:
    by_reason = defaultdict(list)
    for bag, reason in left_out.items():
        by_reason[reason].append(bag)
    return "\n".join(
        f"{bags[0]}{f' and {len(bags) - 1} more' if bags[1:] else ''}: {reason}"
        for reason, bags in by_reason.items()
    )
