"""The vector that a policy sees, and the way back from it to named quantities.

Positions are relative, apart from height, so what is shown in one place holds all over the table.
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from irl_sim.errors import unknown
from irl_sim.robot import Robot
from irl_sim.state import State
from irl_sim.task import TOOL, Task

# Each offset is given twice: in these units (m) to steer by, and squashed at this scale to aim by.
COARSE, FINE = 0.2, 0.03


class Observer:
    """Lays a state out as float32 values of order one. `columns` says which are which."""

    def __init__(self, task: Task, robot: Robot) -> None:
        self.task, self.robot = task, robot
        self._pairs = np.array(list(combinations(range(len(task.objects) + 1), 2))).T
        self._movable = np.flatnonzero(task.movable)
        self._turns = task.tool.free[3:].any()
        names = [TOOL, *task.objects]
        between = [f"from {names[a]} to {names[b]}" for a, b in self._pairs.T]
        offsets = [f"{axis} offset {pair}" for pair in between for axis in "xyz"]
        parts = {
            "offsets": offsets,
            "fine_offsets": offsets,
            "closeness": [f"distance {pair}" for pair in between] * 2,
            "height": ["tool's height"],
            "velocity": [f"tool's velocity along {axis}" for axis in "xyz"],
            "opening": ["gripper's opening"],
            "opening_rate": ["fingers' velocity"],
            "held": [f"grasp of {task.names[k]}" for k in self._movable],
            "turning": (["tool's turning"] * 3 + ["tool's orientation"] * 6) if self._turns else [],
        }
        self.labels: list[str] = []
        self.columns: dict[str, slice] = {}
        for key, labels in parts.items():
            self.columns[key] = slice(len(self.labels), len(self.labels) + len(labels))
            self.labels += labels
        self.size = len(self.labels)

    def __call__(self, state: State) -> np.ndarray:
        batch, gripper = state.tool.shape[:-1], self.robot.gripper
        points = np.concatenate([state.tool[..., None, :], state.positions], -2)
        offsets = points[..., self._pairs[1], :] - points[..., self._pairs[0], :]
        distances = np.linalg.norm(offsets, axis=-1)
        offsets = offsets.reshape(*batch, -1)
        parts = [
            offsets / COARSE,
            np.tanh(offsets / FINE),
            2 * np.exp(-distances / COARSE),
            2 * np.exp(-distances / FINE),
            (state.tool[..., 2:] - self.task.table_height) / COARSE,
            state.velocity[..., :3] / self.robot.tool.speed,
            np.asarray(state.opening)[..., None] / gripper.width,
            np.asarray(state.opening_rate)[..., None].clip(-gripper.speed, gripper.speed)
            / gripper.speed,
            state.held[..., self._movable],
        ]
        if self._turns:
            parts.append(state.velocity[..., 3:] / self.robot.tool.turn_speed)
            parts.append(state.tool_rotation[..., :2].reshape(*batch, 6))
        return np.concatenate(parts, -1, dtype=np.float32)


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
        return self._part("held")[..., movable.index(name)]

    @property
    def velocity(self) -> np.ndarray:
        """The tool's, (N, 3)."""
        return self._part("velocity") * self.observer.robot.tool.speed

    @property
    def opening(self) -> np.ndarray:
        """The gap between the fingers."""
        return self._part("opening")[..., 0] * self.observer.robot.gripper.width

    def _part(self, key: str) -> np.ndarray:
        return self.observation[..., self.observer.columns[key]]

    def _from_tool(self, name: str) -> np.ndarray:
        if name == TOOL:
            return np.zeros((*self.observation.shape[:-1], 3), np.float32)
        names = self.observer.task.names
        if name not in names:
            raise ValueError(unknown("object", name, [TOOL, *names]))
        first = 3 * names.index(name)
        return self._part("offsets")[..., first : first + 3] * COARSE
