"""The vector that a policy sees.

Positions are relative, apart from height, so what is shown in one place holds all over the table.
"""

from itertools import combinations

import numpy as np

from irl_sim.kinematics import turn_between
from irl_sim.path import LEVER, ToolPath
from irl_sim.robot import Robot
from irl_sim.squaring import turns_to_square
from irl_sim.state import State
from irl_sim.task import AXES, ROLES, TOOL, Task

# Each offset is given twice: in these units (m) to steer by, and squashed at this scale to aim by.
# With moves, only those among tool, load and base are given the second way.
COARSE, FINE = 0.2, 0.03
PLACED = 0.012  # m of play in height within which a load stands on its base

# The name of a group of columns to its values (..., n) and their n labels.
Parts = dict[str, tuple[np.ndarray, list[str]]]


class Observer:
    """Lays a state out as float32 values of order one. `columns` says which are which."""

    def __init__(self, task: Task, robot: Robot) -> None:
        self.task, self.robot = task, robot
        self._sizes = task.sizes
        self._graspable = np.flatnonzero(task.movable | bool(task.moves))
        self._limits = robot.tool.twist
        count, names = len(task.objects), [TOOL, *task.objects]
        pairs = list(combinations(range(count + 1), 2))
        self._detailed: slice | np.ndarray = slice(None)
        if task.moves:
            # Objects are seen by their part in the move at hand, so one move teaches the next.
            cast = [[task.names.index(n) for n in move.roles.values()] for move in task.moves]
            self.orders = np.array([[*two, *np.setdiff1d(range(count), two)] for two in cast])
            names = [TOOL, *ROLES, *["another object"] * (count - 2)]
            pairs, self._detailed = [*pairs[:count], (1, 2)], np.array([0, 1, count])
        self._pairs = np.array(pairs, int).reshape(-1, 2).T
        between = np.array([f"from {names[a]} to {names[b]}" for a, b in pairs], str)
        self._distances = [f"distance {pair}" for pair in between[self._detailed]]
        self._offsets, self._fine_offsets = (
            [f"{axis} offset {pair}" for pair in some for axis in "xyz"]
            for some in (between, between[self._detailed])
        )
        self._grasps = [f"grasp of {names[k + 1]}" for k in self._graspable]
        self._turns = [f"turn of {name} against the fingers" for name in names[1:]]
        self._symmetries = np.array([body.symmetry for body in task.objects.values()])
        self._rises = np.array([task.rise(move.load, move.base) for move in task.moves])

        self.labels: list[str] = []
        self.columns: dict[str, slice] = {}
        for key, (_, labels) in self._parts(State.blank(len(robot.joints), count)).items():
            self.columns[key] = slice(len(self.labels), len(self.labels) + len(labels))
            self.labels += labels
        self.size = len(self.labels)

    def __call__(self, state: State) -> np.ndarray:
        parts = [values for values, _ in self._parts(state).values()]
        return np.concatenate(parts, -1, dtype=np.float32)

    def _parts(self, state: State) -> Parts:
        if self.task.path:
            return self._along(self.task.path, state)
        batch, gripper = state.tool.shape[:-1], self.robot.gripper
        positions, held, staged = state.positions, state.held, {}
        order = np.arange(len(self._sizes))
        if self.task.moves:
            move = self._move(state)
            order = self.orders[move]
            positions = np.take_along_axis(positions, order[..., None], -2)
            held = np.take_along_axis(held, order, -1)
            staged = {"move": (move[..., None], ["number of the move"])}
        every = np.concatenate([state.tool[..., None, :], positions], -2)
        offsets = every[..., self._pairs[1], :] - every[..., self._pairs[0], :]
        detailed = offsets[..., self._detailed, :]
        distances = np.linalg.norm(detailed, axis=-1)
        closeness = [2 * np.exp(-distances / COARSE), 2 * np.exp(-distances / FINE)]
        rate = np.asarray(state.opening_rate)[..., None].clip(-gripper.speed, gripper.speed)
        parts: Parts = {
            "offsets": (offsets.reshape(*batch, -1) / COARSE, self._offsets),
            "fine_offsets": (np.tanh(detailed.reshape(*batch, -1) / FINE), self._fine_offsets),
            "closeness": (np.concatenate(closeness, -1), self._distances * 2),
            "height": ((state.tool[..., 2:] - self.task.table_height) / COARSE, ["tool's height"]),
            "velocity": self._velocity(state),
            "opening": (
                np.asarray(state.opening)[..., None] / gripper.width,
                ["gripper's opening"],
            ),
            "opening_rate": (rate / gripper.speed, ["fingers' velocity"]),
            "held": (held[..., self._graspable], self._grasps),
        }
        if self.task.tool.free[3:].any():
            parts["turning"] = self._turning(state)
            orientation = state.tool_rotation[..., :2].reshape(*batch, 6)
            parts["orientation"] = orientation, ["tool's orientation"] * 6
        return parts | staged | (self._squareness(state, order) if self.task.tool.free[5] else {})

    def _squareness(self, state: State, order: np.ndarray) -> Parts:
        """Each turn as a share of the largest there can be, and a cosine that is smooth there."""
        folded = turns_to_square(self.task, self.robot, state) * self._symmetries
        folded = np.take_along_axis(folded, np.broadcast_to(order, folded.shape), -1)
        return {
            "turns": (folded / np.pi, self._turns),
            "squareness": (np.cos(folded), self._turns),
        }

    def _move(self, state: State) -> np.ndarray:
        """The first move whose load has not been left on its base, or else the last."""
        loads, bases = self.orders[:-1, :2].T
        offsets = state.positions[..., loads, :] - state.positions[..., bases, :]
        over = (np.abs(offsets[..., :2]) < self._sizes[bases, :2] / 2).all(-1)
        gap = offsets[..., 2] - self._rises[:-1]
        done = over & (np.abs(gap) < PLACED) & ~state.held[..., loads]
        return np.asarray(done.cumprod(-1).sum(-1))

    def _along(self, path: ToolPath, state: State) -> Parts:
        """The fingers are seen only as open or not: in the simulator they close on nothing."""
        progress = np.asarray(state.progress)
        turn = turn_between(state.tool_rotation, path.rotations[progress])
        error = np.concatenate([path.positions[progress] - state.tool, LEVER * turn], -1)
        errors = [f"{axis} offset from the path" for axis in AXES]
        distance = np.linalg.norm(error, axis=-1, keepdims=True)
        return {
            "error": (error / COARSE, errors),
            "fine_error": (np.tanh(error / FINE), errors),
            "closeness": (2 * np.exp(-distance / [COARSE, FINE]), ["distance from the path"] * 2),
            "course": (path.twists[progress] / self._limits, [f"path's {axis}" for axis in AXES]),
            "velocity": self._velocity(state),
            "turning": self._turning(state),
            "gripper": (
                np.stack([state.is_open, path.is_open[progress]], -1),
                ["gripper's state", "path's gripper"],
            ),
            "progress": (progress[..., None] / (len(path) - 1), ["progress along the path"]),
        }

    def _velocity(self, state: State) -> tuple[np.ndarray, list[str]]:
        labels = [f"tool's velocity along {axis}" for axis in "xyz"]
        return state.velocity[..., :3] / self._limits[:3], labels

    def _turning(self, state: State) -> tuple[np.ndarray, list[str]]:
        return state.velocity[..., 3:] / self._limits[3:], ["tool's turning"] * 3
