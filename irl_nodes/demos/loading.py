"""Bags to demonstrations, and why any bag is not one."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from irl_nodes.demos.finding import find_bags
from irl_nodes.demos.motion import fit_motion, strays
from irl_nodes.demos.reader import Recording, read_bag
from irl_nodes.demos.resampling import first_reading, resample
from irl_nodes.demos.retiming import BRISK, UNFINISHED, Pace, retime
from irl_nodes.demos.storage import UnusableBag
from irl_nodes.demos.story import require_motion, require_task_done
from irl_nodes.demos.writer import CORRECTION, INTERRUPTED
from irl_nodes.episode import Episode
from irl_nodes.features.listed import task_features
from irl_nodes.features.styles import styles
from irl_nodes.progress import tracked
from irl_sim.actions import Actions
from irl_sim.errors import IrlError
from irl_sim.observation import Observer
from irl_sim.perception import Perception
from irl_sim.robot import Robot
from irl_sim.state import Reading, State
from irl_sim.task import Task

WAS_INTERRUPTED = "its recording was interrupted, and it was recovered only up to then"


@dataclass(frozen=True)
class Demonstration:
    """Retimed states one `STEP` apart, and the episode that a learner sees of them."""

    states: State
    episode: Episode


@dataclass
class Demonstrations:
    """All by bag. `task` is the one given, or for a motion, the one that was fitted to them.

    Each bag is `usable`, one of the `corrections` (fragments from a take-over), or `left_out`.
    `outliers` are those left out for being unlike the rest. `recorded` has the states before
    retiming, of every bag that got so far.
    """

    task: Task
    usable: dict[Path, Demonstration] = field(default_factory=dict)
    corrections: dict[Path, Demonstration] = field(default_factory=dict)
    left_out: dict[Path, str] = field(default_factory=dict)
    outliers: list[Path] = field(default_factory=list)
    recorded: dict[Path, State] = field(default_factory=dict)

    def set_apart(self, reasons: dict[Path, str]) -> None:
        self.left_out |= reasons
        self.outliers += reasons
        self.usable = {bag: shown for bag, shown in self.usable.items() if bag not in reasons}


def demonstration(
    readings: Reading, is_open: np.ndarray, task: Task, robot: Robot
) -> Demonstration:
    """Actions are inferred from measured motion, so joint states and object poses are enough."""
    states = Perception(task, robot, untracked=()).episode(readings)
    actions = Actions(task, robot).encode(states.velocity[1:], is_open)
    return Demonstration(states, Episode(Observer(task, robot)(states), actions))


def load_demonstrations(paths: Iterable[Path], task: Task, robot: Robot) -> Demonstrations:
    """Of which at least one is usable."""
    bags = find_bags(paths)
    recordings = ((bag, read_or_explain(bag, task, robot)) for bag in bags)
    loaded = review(tracked(recordings, len(bags), "bags"), task, robot)
    if not loaded.usable:
        only = "Corrections add to whole episodes; give those too. " * bool(loaded.corrections)
        raise IrlError(f"no usable demonstration. {only}{_summary(loaded.left_out)}".strip())
    return loaded


def read_or_explain(bag: Path, task: Task | None, robot: Robot | None) -> Recording | str:
    try:
        return read_bag(bag, task, robot)
    except UnusableBag as error:
        return str(error)


def review(
    recordings: Iterable[tuple[Path, Recording | str]], task: Task, robot: Robot
) -> Demonstrations:
    """Only the commonest style is kept, as the mean of left and right is straight ahead."""
    loaded, whole, fragments = Demonstrations(task), {}, {}
    for bag, recording in recordings:
        try:
            if isinstance(recording, str) or INTERRUPTED in recording.marks:
                raise UnusableBag(recording if isinstance(recording, str) else WAS_INTERRUPTED)
            states = loaded.recorded[bag] = resample(recording, task, robot)
            require_motion(states)
            if CORRECTION in recording.marks:
                fragments[bag] = states
            else:
                require_task_done(states, task, robot)
                whole[bag] = states
        except UnusableBag as error:
            loaded.left_out[bag] = str(error)

    def retimed(states: State, pace: Pace = BRISK) -> Demonstration:
        paced = retime(states, loaded.task, robot, pace)
        return demonstration(paced.readings, paced.is_open, loaded.task, robot)

    if whole and not task.is_motion:
        loaded.usable = {bag: retimed(states) for bag, states in whole.items()}
        loaded.set_apart(_other_styles(loaded.usable, task, robot))
    elif whole:
        loaded.set_apart(strays(whole, task, robot))
        whole = {bag: states for bag, states in whole.items() if bag not in loaded.outliers}
        try:
            loaded.task, shown = fit_motion(list(whole.values()), task, robot)
        except UnusableBag as error:
            loaded.left_out |= dict.fromkeys(whole, str(error))
            return loaded
        for bag, episode in zip(whole, shown, strict=True):
            loaded.usable[bag] = demonstration(*episode, loaded.task, robot)
    loaded.corrections = {bag: retimed(states, UNFINISHED) for bag, states in fragments.items()}
    return loaded


def load_starts(path: Path, task: Task, robot: Robot) -> list[Reading]:
    """The first state of each bag under `path`."""
    starts = []
    for bag in find_bags([path]):
        try:
            starts.append(first_reading(read_bag(bag, task, robot), task, robot))
        except UnusableBag as error:
            raise IrlError(f"{bag}: {error}") from None
    return starts


def _other_styles(usable: dict[Path, Demonstration], task: Task, robot: Robot) -> dict[Path, str]:
    episodes = {str(bag): shown.episode for bag, shown in usable.items()}
    kept, others = styles(task_features(task, robot).normalised(list(episodes.values())), episodes)
    return {
        Path(bag): f"it is in another style than the {len(kept)} that are used, going by {cause}"
        for bag, cause in others.items()
    }


def _summary(left_out: dict[Path, str]) -> str:
    by_reason = defaultdict(list)
    for bag, reason in left_out.items():
        by_reason[reason].append(bag)
    return "\n".join(
        f"{bags[0]}{f' and {len(bags) - 1} more' if bags[1:] else ''}: {reason}"
        for reason, bags in by_reason.items()
    )
