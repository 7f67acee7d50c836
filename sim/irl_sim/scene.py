"""The way back from observations to named quantities."""

from dataclasses import dataclass

import numpy as np

from irl_sim.errors import unknown
from irl_sim.observation import COARSE, Observer
from irl_sim.path import AS_LENGTHS
from irl_sim.task import TOOL


@dataclass(frozen=True)
class Scene:
    """A batch of observations and actions by name, for features to read.

    SI units, along the axes of the robot's base frame. A name is an object's or "tool".
    """

    observer: Observer
    observation: np.ndarray
    action: np.ndarray

    def offset(self, a: str, b: str) -> np.ndarray:
        """From the centre of a to the centre of b, (N, 3)."""
        return self._from_tool(b) - self._from_tool(a)

    def distance(self, a: str, b: str) -> np.ndarray:
        return np.linalg.norm(self.offset(a, b), axis=-1)

    def height(self, name: str) -> np.ndarray:
        """Of its centre above the table."""
        return self._part("height")[..., 0] * COARSE + self._from_tool(name)[..., 2]

    def size(self, name: str) -> np.ndarray:
        """Its bounding box, (3,); zero for the tool and for points."""
        return np.zeros(3) if name == TOOL else np.array(self.observer.task.objects[name].extent)

    def held(self, name: str) -> np.ndarray:
        """1 where the fingers have stopped on the object, else 0."""
        movable = [key for key, body in self.observer.task.objects.items() if body.movable]
        if name not in movable:
            raise ValueError(
                f"'{name}' cannot be held; choose from: {', '.join(movable) or 'none'}"
            )
        if self.observer.task.moves:
            return self._of(name, self._part("held"))
        return self._part("held")[..., movable.index(name)]

    def rise(self, top: str, bottom: str) -> float:
        """From the centre of `bottom` up to that of `top` when it rests there."""
        return self.observer.task.rise(top, bottom)

    def turn(self, name: str) -> np.ndarray:
        """About z (rad), until the fingers would close across it. The task must free yaw."""
        share = self._of(name, self._part("turns"))
        return share * np.pi / (self.observer.task.objects[name].symmetry or 1)

    @property
    def velocity(self) -> np.ndarray:
        """The tool's, (N, 3)."""
        return self._part("velocity") * self.observer.robot.tool.speed

    @property
    def opening(self) -> np.ndarray:
        """The gap between the fingers."""
        return self._part("opening")[..., 0] * self.observer.robot.gripper.width

    @property
    def move(self) -> np.ndarray:
        """The number of the move at hand, from 0, in a task that lists `moves`."""
        return self._part("move")[..., 0].astype(int)

    @property
    def path_error(self) -> np.ndarray:
        """From the tool to where it should be on a motion's path, (N, 6) in m and rad."""
        return self._part("error") * COARSE / AS_LENGTHS

    @property
    def grips_as_shown(self) -> np.ndarray:
        """Whether the gripper is open or closed as a motion's path has it."""
        return np.equal(*self._part("gripper").T)

    def _part(self, key: str) -> np.ndarray:
        if key not in self.observer.columns:
            raise ValueError(f"this kind of task does not observe the {key}")
        return self.observation[..., self.observer.columns[key]]

    def _from_tool(self, name: str) -> np.ndarray:
        if name == TOOL:
            return np.zeros((*self.observation.shape[:-1], 3), np.float32)
        return self._of(name, self._part("offsets").reshape(len(self.observation), -1, 3)) * COARSE

    def _of(self, name: str, rows: np.ndarray) -> np.ndarray:
        """An object's entry in each of `rows`, (N, objects, ...)."""
        task = self.observer.task
        if name not in task.names:
            raise ValueError(unknown("object", name, [TOOL, *task.names]))
        place = task.names.index(name)
        if task.moves:
            return rows[np.arange(len(rows)), self.observer.orders.argsort()[self.move, place]]
        return rows[:, place]
