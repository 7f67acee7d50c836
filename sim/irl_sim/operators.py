"""Programs that stand in for a person at the controls, for tests and the demo.

They read the task's success tests to find out what to do. Training never imports them.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from irl_sim.calls import Call
from irl_sim.controller import shorten
from irl_sim.errors import IrlError, unknown
from irl_sim.robot import Robot
from irl_sim.squaring import turns_to_square
from irl_sim.state import STEP, State
from irl_sim.task import TOOL, Task

Motion = Iterator[np.ndarray]
HOVER = 0.07  # m above an object from which the tool comes down on it
SQUARE, TURNING_TIME = 0.2, 6.0  # rad, s
RETRIES = 3
STYLES = ("left", "right", "over")


@dataclass(frozen=True)
class Manner:
    speed: float  # m/s
    tremor: float  # m/s, new at every step
    drift: float = 0.0  # m/s, slowly changing
    idle: float = 0.0  # s, on average, at each end
    pause_rate: float = 0.0  # pauses per second
    miss_chance: float = 0.0  # of closing the fingers above the object at first


MANNERS = {
    "scripted": Manner(speed=0.225, tremor=0.015),
    "hesitant": Manner(0.075, tremor=0.01, drift=0.012, idle=2.0, pause_rate=0.2, miss_chance=0.25),
}


class Operator:
    """Performs one episode. Call `command` once per `STEP`."""

    def __init__(
        self,
        task: Task,
        robot: Robot,
        manner: Manner,
        random: np.random.Generator,
        style: str | None = None,
    ) -> None:
        self._task, self._robot, self._manner, self._random = task, robot, manner, random
        self._facing: str | None = None
        self._is_open = task.tool.gripper != "closed"
        self._drift = np.zeros(3)
        tests = [Call.parse(line) for line in task.success]
        self._obstacles = [test.arguments[0] for test in tests if test.function == "untouched"]
        styles = STYLES if self._obstacles else ()
        if style and style not in styles:
            raise IrlError(f"{task.name}: {unknown('style', style, styles)}")
        self._style = style or STYLES[0]
        self._jobs = [job for test in tests if (job := self._job(test))]
        if not self._jobs:
            raise IrlError(f"the scripted operators do not know how to do {task.name}")
        self._motion = self._episode()

    def command(self, state: State) -> tuple[np.ndarray, bool] | None:
        """A twist (m/s, rad/s) and whether the gripper is open, or None when done."""
        self._state = state
        velocity = next(self._motion, None)
        if velocity is None:
            return None
        turn = np.clip(4 * self._askew(), -4 * self._manner.speed, 4 * self._manner.speed)
        return np.array([*velocity, 0, 0, turn]), self._is_open

    def _askew(self) -> float:
        """The turn (rad) that would square the fingers with what they are about to grasp."""
        if not (self._facing and self._task.tool.free[5]):
            return 0.0
        turns = turns_to_square(self._task, self._robot, self._state)
        return float(turns[self._task.names.index(self._facing)])

    def _job(self, test: Call) -> Callable[[], Motion] | None:
        if test.function == "rests_on":
            return lambda: self._stack(*test.arguments)
        if test.function == "near":
            thing, place = test.arguments[:2]
            if thing == TOOL:
                return lambda: self._reach(place)
            if self._task.tool.gripper == "closed":
                return lambda: self._push(thing, place)
            return lambda: self._bring(thing, place)
        return None

    def _episode(self) -> Motion:
        yield from self._wait(self._manner.idle * self._random.uniform(0.5, 1.5))
        for job in self._jobs:
            yield from job()
        yield from self._wait(0.4 + self._manner.idle * self._random.uniform(0.5, 1.5))

    def _reach(self, place: str) -> Motion:
        for name in self._obstacles:
            centre, size = self._at(name), self._task.objects[name].extent
            side = {"left": 1, "right": -1, "over": 0}[self._style]
            height = self._at(place)[2] if side else centre[2] + size[2] / 2 + 0.07
            for along in (-0.11, 0.11):
                corner = np.array([centre[0] + along, centre[1] + side * 0.19, height])
                yield from self._move(corner.copy, tolerance=0.025)
        yield from self._move(lambda: self._at(place))

    def _push(self, thing: str, place: str) -> Motion:
        radius = self._task.objects[thing].extent[0] / 2

        def way() -> np.ndarray:
            return (self._at(place) - self._at(thing)) * [1, 1, 0]

        def behind(gap: float, above: float = -0.005) -> np.ndarray:
            return self._at(thing, above) - way() / np.linalg.norm(way()) * (radius + gap)

        def pressing() -> np.ndarray:
            """Just into the thing, and further to the side if it is turning away."""
            error = behind(0.012) - self._state.tool
            forward = way() / np.linalg.norm(way())
            sideways = error - forward * (error @ forward)
            if np.linalg.norm(way()) < 0.02 or np.linalg.norm(error) > 0.05:
                return self._state.tool
            push = min(0.025, 0.008 + 0.15 * float(np.linalg.norm(way())))
            return self._state.tool + 1.8 * sideways + forward * push

        for _ in range(2 * RETRIES):
            if np.linalg.norm(way()) < 0.025:
                return
            if self._state.tool[2] < self._at(thing, HOVER)[2] - 0.02:
                yield from self._move(self._at(TOOL, HOVER).copy, tolerance=0.02)
            yield from self._move(lambda: behind(0.04, HOVER), tolerance=0.015)
            yield from self._move(lambda: behind(0.04), tolerance=0.01)
            yield from self._move(pressing, patience=15.0)

    def _bring(self, thing: str, place: str) -> Motion:
        yield from self._pick(thing)
        yield from self._move(lambda: self._holding(thing, self._at(place)))

    def _stack(self, top: str, bottom: str) -> Motion:
        yield from self._pick(top)
        rise = self._task.rise(top, bottom)
        clear = sum(self._task.objects[name].extent[2] for name in (top, bottom)) / 2 + 0.03
        lifted = self._at(top)
        lifted[2] = self._at(bottom)[2] + clear
        yield from self._move(lambda: self._holding(top, lifted), tolerance=0.02)
        yield from self._move(lambda: self._holding(top, self._at(bottom, clear)), 0.01)
        yield from self._move(lambda: self._holding(top, self._at(bottom, rise + 0.002)))
        yield from self._set_gripper(is_open=True)
        yield from self._move(lambda: self._at(top, HOVER), tolerance=0.01)

    def _pick(self, thing: str) -> Motion:
        if self._random.random() < self._manner.miss_chance:
            too_high = self._task.objects[thing].extent[2] / 2 + 0.025
            yield from self._move(lambda: self._at(thing, too_high))
            yield from self._set_gripper(is_open=False)
        for _ in range(RETRIES):
            if not self._is_open:
                yield from self._set_gripper(is_open=True)
            self._facing = thing
            yield from self._move(lambda: self._at(thing, HOVER), tolerance=0.02)
            for _ in range(round(TURNING_TIME / STEP)):
                if abs(self._askew()) > SQUARE:
                    yield np.zeros(3)
            yield from self._move(lambda: self._at(thing))
            self._facing = None
            yield from self._set_gripper(is_open=False)
            if self._state.held[self._task.names.index(thing)]:
                return

    def _move(
        self, target: Callable[[], np.ndarray], tolerance: float = 0.005, patience: float = 3.0
    ) -> Motion:
        manner, random = self._manner, self._random
        patience += 2 * float(np.linalg.norm(target() - self._state.tool)) / manner.speed
        for _ in range(round(patience / STEP)):
            error = target() - self._state.tool
            if np.linalg.norm(error) < tolerance:
                return
            self._drift += 0.1 * (random.normal(0, 4 * manner.drift, 3) - self._drift)
            yield (
                shorten(5 * error, manner.speed) + self._drift + random.normal(0, manner.tremor, 3)
            )
            if random.random() < manner.pause_rate * STEP:
                yield from self._wait(random.uniform(0.5, 2.0))

    def _set_gripper(self, is_open: bool) -> Motion:
        self._is_open = is_open
        yield from self._wait(3 * STEP)
        while abs(self._state.opening_rate) > 0.01:
            yield np.zeros(3)

    def _wait(self, seconds: float) -> Motion:
        for _ in range(round(seconds / STEP)):
            yield np.zeros(3)

    def _at(self, name: str, above: float = 0.0) -> np.ndarray:
        if name == TOOL:
            return np.add(self._state.tool, [0, 0, above])
        return self._state.positions[self._task.names.index(name)] + [0, 0, above]

    def _holding(self, thing: str, place: np.ndarray) -> np.ndarray:
        """Where the tool must be for the thing in its fingers to be at `place`."""
        return place + self._state.tool - self._at(thing)
