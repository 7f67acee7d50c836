"""Success tests: geometric functions of an episode's states. Contacts play no part."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from irl_sim.calls import Call
from irl_sim.kinematics import angle_between
from irl_sim.state import State

if TYPE_CHECKING:
    from irl_sim.task import Task

REST_TOLERANCE, NUDGE = 0.005, 0.001  # m
JITTER = 0.01  # m that a tracker may add to a nudge, where there is slack
# Steps for which a resting object must have been in place, so that one in mid-fall does not count.
REST_STEPS = 3


@dataclass(frozen=True)
class Story:
    """States over time (first axis). `slack` multiplies every tolerance."""

    task: "Task"
    states: State
    slack: float

    def path(self, name: str) -> np.ndarray:
        if name not in self.task.objects:
            return self.states.tool
        return self.states.positions[..., self.task.names.index(name), :]

    def size(self, name: str) -> np.ndarray:
        body = self.task.objects.get(name)
        return np.array(body.extent if body else (0.0, 0.0, 0.0))


def near(story: Story, a: str, b: str, within: float) -> np.ndarray:
    """At the end, the centres of a and b are at most `within` metres apart."""
    return np.linalg.norm(story.path(a)[-1] - story.path(b)[-1], axis=-1) <= within * story.slack


def rests_on(story: Story, top: str, bottom: str) -> np.ndarray:
    """At the end, the centre of `top` is over `bottom` and their faces meet."""
    offset = (story.path(top) - story.path(bottom))[-REST_STEPS:]
    over = (
        np.linalg.norm(offset[..., :2], axis=-1) <= story.size(bottom)[:2].min() / 2 * story.slack
    )
    if (tray := story.task.objects.get(bottom)) and tray.shape == "tray":
        turn = story.states.rotations[-REST_STEPS:, ..., story.task.names.index(bottom), :, :]
        within = np.abs(offset[..., None, :] @ turn)[..., 0, :2]
        over = (within <= story.size(bottom)[:2] / 2).all(-1)
    gap = offset[..., 2] - story.task.rise(top, bottom)
    return (over & (np.abs(gap) <= REST_TOLERANCE * story.slack)).all(0)


def released(story: Story, name: str) -> np.ndarray:
    """At the end, the fingers are 1 cm wider than the object, or away from it."""
    size = story.size(name)
    away = np.linalg.norm(story.path(name)[-1] - story.states.tool[-1], axis=-1) > size.max() + 0.02
    return away | (story.states.opening[-1] > size[:2].min() + 0.01 / story.slack)


def untouched(story: Story, name: str) -> np.ndarray:
    """Throughout, the object stays where it started, and the tool point stays outside it."""
    path = story.path(name)
    still = np.linalg.norm(path - path[0], axis=-1) <= NUDGE + JITTER * (story.slack - 1)
    outside = (np.abs(story.states.tool - path) > story.size(name) / 2).any(-1)
    return (still & outside).all(0)


def closed(story: Story) -> np.ndarray:
    """Throughout, the fingers are less than 1 cm apart."""
    return np.asarray(story.states.opening.max(0) < 0.01 * story.slack)


def ends_as_shown(story: Story, within: float, degrees: float) -> np.ndarray:
    """At the end, the tool has followed a motion's path and is this close to its last pose."""
    path, last = story.task.path, story.states[-1]
    if not path:
        return np.zeros(last.tool.shape[:-1], bool)
    distance = np.linalg.norm(last.tool - path.positions[-1], axis=-1)
    angle = angle_between(last.tool_rotation, path.rotations[-1])
    close = (distance <= within * story.slack) & (angle <= np.radians(degrees) * story.slack)
    gripping = (last.is_open == path.is_open[-1]) | (story.task.tool.gripper != "free")
    # A path may pass through its last pose earlier, or begin there.
    return close & gripping & (last.progress >= path.arrival)


TESTS: dict[str, Callable[..., np.ndarray]] = {
    test.__name__: test for test in (near, rests_on, released, untouched, closed, ends_as_shown)
}


def checks(task: "Task", states: State, slack: float = 1.0) -> dict[str, np.ndarray]:
    """Whether each of the task's success tests holds, by its line in the task file."""
    story, names = Story(task, states, slack), ["tool", *task.objects]
    return {
        line: Call.parse(line).bind("success test", TESTS, names)(story) for line in task.success
    }


def succeeded(task: "Task", states: State) -> np.ndarray:
    """Whether they all hold."""
    return np.all(list(checks(task, states).values()), axis=0)
