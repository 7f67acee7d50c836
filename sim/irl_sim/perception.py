"""Readings to states: velocities, grasps, and the motion of objects that no camera tracks."""

from collections.abc import Collection

import numpy as np

from irl_sim.kinematics import turn_between
from irl_sim.robot import OPEN, STOPPED, Robot
from irl_sim.state import STEP, Reading, State
from irl_sim.task import Task

# How far outside an object the tool point may be in a grasp (m). Fingertips reach past that point,
# and typed-in placements are a little off.
GRASP_MARGIN = 0.02


class Perception:
    """An untracked object stays where it was first seen, follows the tool while it is held, and
    settles on whatever is under it when released."""

    def __init__(self, task: Task, robot: Robot, untracked: Collection[str] | None = None) -> None:
        """`untracked` replaces what the task file says."""
        self._chain, self._gripper = robot.chain, robot.gripper
        self._sizes, self._movable, self._table = task.sizes, task.movable, task.table_height
        self._surfaces = np.array([body.surface for body in task.objects.values()])
        self._narrowest = 0.5 * self._sizes[:, :2].min(-1)
        self._widest = np.minimum(
            1.02 * np.hypot(*self._sizes[:, :2].T), OPEN * robot.gripper.width
        )
        self._path = task.path
        unseen = task.untracked if untracked is None else untracked
        self._followed = [
            k for k, name in enumerate(task.names) if task.movable[k] and name in unseen
        ]

    def update(
        self, reading: Reading, previous: State | None = None, elapsed: float = STEP
    ) -> State:
        """The state at `reading`, `elapsed` seconds after `previous`; without one, at rest."""
        tool, rotation = self._chain.pose(reading.joints)
        positions, rotations = reading.positions, reading.rotations
        if previous is None:
            velocity, rate = np.zeros((*tool.shape[:-1], 6)), np.zeros_like(reading.opening)
        else:
            turn = turn_between(previous.tool_rotation, rotation)
            velocity = np.concatenate([tool - previous.tool, turn], -1) / elapsed
            rate = (reading.opening - previous.opening) / elapsed
        gripping = self.gripping(reading.opening, rate)
        if previous is not None and self._followed:
            positions, rotations = self._follow(reading, previous, tool, rotation, gripping)
        held = self._in_hand(gripping, positions, tool)
        if not self._path:
            progress = np.zeros(tool.shape[:-1], int)
        elif previous is None:
            progress = self._path.join(tool, rotation)
        else:
            progress = self._path.advance(previous.progress, tool, rotation)
        is_open = self._gripper.was_told_to_open(reading.opening, rate)
        return State(
            reading.joints, reading.opening, positions, rotations,
            tool, rotation, velocity, rate, held, is_open, progress,
        )  # fmt: skip

    def episode(self, readings: Reading, period: float = STEP) -> State:
        """The states of readings taken `period` seconds apart."""
        states = [self.update(readings[0])]
        for index in range(1, len(readings)):
            states.append(self.update(readings[index], states[-1], period))
        return State.stack(states)

    def gripping(self, opening: np.ndarray, rate: np.ndarray) -> np.ndarray:
        """Whether the fingers have stopped at about the width of each object, (..., K)."""
        opening, rate = np.asarray(opening)[..., None], np.asarray(rate)[..., None]
        stopped = np.abs(rate) < STOPPED * self._gripper.speed
        return self._movable & stopped & (self._narrowest < opening) & (opening < self._widest)

    def _in_hand(self, gripping: np.ndarray, positions: np.ndarray, tool: np.ndarray) -> np.ndarray:
        """Of the objects that the fingers fit and reach, the nearest."""
        offsets = positions - tool[..., None, :]
        held = gripping & ((np.abs(offsets) - self._sizes / 2).max(-1) < GRASP_MARGIN)
        if len(self._sizes) > 1 and held.any():
            distance = np.where(held, np.linalg.norm(offsets, axis=-1), np.inf)
            held &= distance == distance.min(-1, keepdims=True)
        return held

    def _follow(
        self,
        reading: Reading,
        previous: State,
        tool: np.ndarray,
        rotation: np.ndarray,
        gripping: np.ndarray,
    ) -> tuple[np.ndarray, np.ndarray]:
        positions, rotations = reading.positions.copy(), reading.rotations.copy()
        turn = rotation @ previous.tool_rotation.swapaxes(-1, -2)
        # Fingers are seen to be still only after they have been, so the grasp was made before.
        in_hand = self._in_hand(gripping, previous.positions, previous.tool)
        across = self._gripper.across(rotation)
        for k in self._followed:
            carried = in_hand[..., k, None]
            position, turned = previous.positions[..., k, :], previous.rotations[..., k, :, :]
            moved = tool + (turn @ (position - previous.tool)[..., None])[..., 0]
            # Two fingers centre what they close on.
            moved -= across * ((moved - tool) * across).sum(-1, keepdims=True)
            positions[..., k, :] = np.where(carried, moved, position)
            rotations[..., k, :, :] = np.where(carried[..., None], turn @ turned, turned)
        for k in self._followed:
            rest, height = self._resting_height(positions, k), positions[..., k, 2]
            carried = in_hand[..., k]
            released = previous.held[..., k] & ~carried
            # A held object that is pressed down slips in the fingers.
            slipped = np.where(carried, np.maximum(height, rest), height)
            positions[..., k, 2] = np.where(released, rest, slipped)
        return positions, rotations

    def _resting_height(self, positions: np.ndarray, k: int) -> np.ndarray:
        """The height of object k's centre on the highest surface below it."""
        offsets = positions[..., k, None, :] - positions
        over = (np.abs(offsets[..., :2]) < self._sizes[:, :2] / 2).all(-1)
        below = over & (offsets[..., 2] > self._surfaces)
        below[..., k] = False
        tops = np.where(below, positions[..., 2] + self._surfaces, self._table)
        return tops.max(-1) + self._sizes[k, 2] / 2
