"""A policy's action: the free tool axes as shares of the speed limit, then the gripper if free."""

import numpy as np

from irl_sim.robot import STOPPED, Robot
from irl_sim.state import State
from irl_sim.task import Task


class Actions:
    """Converts between actions in [−1, 1] and (twist, open). A positive gripper value opens."""

    def __init__(self, task: Task, robot: Robot) -> None:
        self._free = task.tool.free
        self._scale = robot.tool.twist[self._free]
        self._still = STOPPED * robot.gripper.speed
        self._stays_open = task.tool.gripper == "open"
        self.has_gripper = task.tool.gripper == "free"
        self.size = len(self._scale) + self.has_gripper

    def decode(
        self, action: np.ndarray, state: State, was_open: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The twist (..., 6) in m/s and rad/s, and whether the gripper is to be open (...).

        Fingers finish one move before they take the next, as a real gripper's must.
        """
        twist = np.zeros((*action.shape[:-1], 6))
        twist[..., self._free] = action[..., : len(self._scale)].clip(-1, 1) * self._scale
        if self.has_gripper:
            busy = np.where(was_open, state.opening_rate, -state.opening_rate) > self._still
            return twist, np.where(busy, was_open, action[..., -1] > 0)
        return twist, np.full(action.shape[:-1], self._stays_open)

    def encode(self, twist: np.ndarray, is_open: np.ndarray | bool) -> np.ndarray:
        """The nearest action; locked axes are projected away."""
        parts = [(twist[..., self._free] / self._scale).clip(-1, 1)]
        if self.has_gripper:
            parts.append(np.where(is_open, 1.0, -1.0)[..., None])
        return np.concatenate(parts, -1).astype(np.float32)
